// Rasterises a run of triangles into the visibility buffer. Of two at the same depth, the lower index wins.
//
// First one workgroup for each tile walks the first segment of its list, with a thread for each pixel. Later segments
// and small triangles then share samples through atomics. WGSL has no 64-bit atomics, so they run twice: once to find
// each sample's depth, and once for the triangle that has that depth.
//
// Transparent surfaces are found a layer at a time, by depth peeling (Everitt 2001).

#include "common/lists.wgsl"
#include "meshes/sampler.wgsl"
#include "meshes/samples.wgsl"

// `Samples` as atomics, with each float stored as its bits.
struct SharedSamples {
    inverse_depth: array<atomic<u32>, 4>,
    numbers: array<atomic<u32>, 4>,
}

@group(0) @binding(0) var<uniform> run: MeshRun;
@group(0) @binding(1) var<storage> ranges: CellRanges;
@group(0) @binding(2) var<storage> segments: array<Segment>;
@group(0) @binding(3) var<storage> pair_keys: array<u32>;
@group(0) @binding(4) var<storage> pair_items: array<u32>;
@group(0) @binding(5) var<storage> small_boxes: array<PixelBox>;
@group(0) @binding(6) var<storage> triangles: array<Triangle>;
@group(0) @binding(7) var<storage> cutouts: array<Cutout>;
@group(0) @binding(8) var<storage> texels: array<u32>;
@group(0) @binding(9) var<storage, read_write> samples: array<Samples>;
@group(0) @binding(10) var<storage, read_write> shared_samples: array<SharedSamples>;

const TILE_PIXELS = TILE_SIDE * TILE_SIDE;

// The inverse depths between which a layer keeps each of a pixel's samples.
struct Slab {
    back: vec4f,
    front: vec4f,
}

// The triangles of a batch that reach the tile, in any order.
var<workgroup> candidates: array<u32, TILE_PIXELS>;
var<workgroup> candidate_count: atomic<u32>;

@compute @workgroup_size(TILE_SIDE, TILE_SIDE)
fn rasterise_tiles(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let list = nth_segment(whole_list(tile.xy, run.tiles), 0);
    if list.end == 0 && run.continues != 0 {
        return;
    }
    var slab = Slab(vec4(0), vec4(1 / run.view.near));
    if run.is_transparent != 0 {
        slab.back = samples[index_of(id.xy)].inverse_depth * DECAL_BIAS;
        if run.layers_in_front > 0 {
            slab.front = samples[run.first_peeled + index_of(id.xy)].inverse_depth;
        }
    }
    var best = walk(list, id.xy, slab, thread);
    if all(id.xy < run.size) {
        let index = run.first_pixel + index_of(id.xy);
        if run.continues != 0 {
            best = nearer(samples[index], best);
        }
        samples[index] = best;
    }
}

@compute @workgroup_size(TILE_SIDE, TILE_SIDE)
fn rasterise_segments(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) in_tile: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let list = segments[group.x].list;
    let pixel = list.tile * TILE_SIDE + in_tile.xy;
    let best = walk(list, pixel, shared_slab(pixel), thread);
    if all(pixel < run.size) {
        offer(pixel, best);
    }
}

@compute @workgroup_size(ITEM_GROUP_THREADS)
fn rasterise_small(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= run.triangles || small_boxes[id.x] == NO_PIXELS {
        return;
    }
    let it = triangles[id.x];
    let corners = pixels_of(small_boxes[id.x]);
    var pixel = corners.xy;
    while pixel.y <= corners.w {
        offer(pixel, test_pixel(it, id.x, pixel, shared_slab(pixel)));
        pixel = select(vec2(corners.x, pixel.y + 1), pixel + vec2(1, 0), pixel.x < corners.z);
    }
}

// A pixel's index in a layer. One past the band's edge has that of its nearest.
fn index_of(pixel: vec2u) -> u32 {
    let inside = min(pixel, run.size - 1);
    return inside.y * run.size.x + inside.x;
}

fn shared_slab(pixel: vec2u) -> Slab {
    var slab = Slab(vec4(0), vec4(1 / run.view.near));
    if run.is_transparent != 0 {
        slab.back = shared_inverse_depths(index_of(pixel)) * DECAL_BIAS;
        if run.layers_in_front > 0 {
            slab.front = shared_inverse_depths(run.first_peeled + index_of(pixel));
        }
    }
    return slab;
}

fn shared_inverse_depths(index: u32) -> vec4f {
    let bits = &shared_samples[index].inverse_depth;
    return bitcast<vec4f>(vec4(atomicLoad(&bits[0]), atomicLoad(&bits[1]), atomicLoad(&bits[2]), atomicLoad(&bits[3])));
}

fn from_middle(pixel: vec2u) -> vec2f {
    return vec2f(pixel + vec2(0, run.top)) + 0.5 - run.view.middle;
}

// Evaluates a plane equation. Explicit `fma` fixes the rounding, since the two triangles at an edge may be rasterised
// by different kernels.
fn plane(factors: vec3f, x: vec4f, y: vec4f) -> vec4f {
    return fma(factors.xxxx, x, fma(factors.yyyy, y, factors.zzzz));
}

// `item` is the triangle's index in the run.
fn test_pixel(it: Triangle, item: u32, pixel: vec2u, slab: Slab) -> Samples {
    let x = from_middle(pixel).x + SAMPLES_X;
    let y = from_middle(pixel).y + SAMPLES_Y * run.view.sample_sign;
    let edges = transpose(mat3x4(it.edges_x, it.edges_y, it.edges_1));
    let least = min(min(plane(edges[0], x, y), plane(edges[1], x, y)), min(plane(edges[2], x, y), plane(edges[3], x, y)));
    let inverse_depth = plane(it.inverse_depth, x, y);
    let is_covered = (least >= vec4(0)) & (inverse_depth > slab.back) & (inverse_depth < slab.front);
    if (it.number & HAS_CUTOUT) != 0 && any(is_covered) && !passes_alpha_test(cutouts[item], from_middle(pixel)) {
        return Samples();
    }
    return Samples(select(vec4(0), inverse_depth, is_covered), vec4(it.number & ~HAS_CUTOUT));
}

fn passes_alpha_test(it: Cutout, at: vec2f) -> bool {
    let planes = mat4x3(it.u, it.v, it.alpha, it.whole);
    let volumes = vec3(at, run.view.focal_px) * planes;
    let whole = select(volumes.w, 1, volumes.w == 0);
    let uv = volumes.xy / whole;
    var alpha = volumes.z / whole;
    if it.flags >> 16 != 0 {
        var map: MapSampler;
        map.flags = it.flags;
        map.levels = it.flags >> 16;
        map.first_texel = it.first_texel;
        map.size = vec2(it.size & 0xffff, it.size >> 16);
        let slopes = transpose(planes);
        let across = (slopes[0].xy - uv * slopes[0].w) / whole;
        let down = (slopes[1].xy - uv * slopes[1].w) / whole;
        alpha *= filtered(map, uv, across, down).a;
    }
    return alpha >= it.cutoff;
}

fn nearer(a: Samples, b: Samples) -> Samples {
    let b_wins = (b.inverse_depth > a.inverse_depth) | ((b.inverse_depth == a.inverse_depth) & (b.numbers < a.numbers));
    return Samples(max(a.inverse_depth, b.inverse_depth), select(a.numbers, b.numbers, b_wins));
}

// Whether no edge has the whole tile outside it.
fn reaches(it: Triangle, tile: vec2u) -> bool {
    let middle = from_middle(tile * TILE_SIDE) + f32(TILE_SIDE - 1) / 2;
    let rise = (abs(it.edges_x) + abs(it.edges_y)) * (f32(TILE_SIDE) / 2);
    return all(it.edges_x * middle.x + it.edges_y * middle.y + it.edges_1 + rise >= vec4(0));
}

// The threads cull one triangle each against the tile, and then all test those that are left.
fn walk(list: TileList, pixel: vec2u, slab: Slab, thread: u32) -> Samples {
    var best = Samples();
    for (var first = list.start; first < list.end; first += TILE_PIXELS) {
        if thread == 0 {
            atomicStore(&candidate_count, 0);
        }
        workgroupBarrier();
        let pair = min(first + thread, list.end - 1);
        if pair == first + thread && covers(pair_keys[pair], list) && reaches(triangles[pair_items[pair]], list.tile) {
            candidates[atomicAdd(&candidate_count, 1)] = pair_items[pair];
        }
        workgroupBarrier();
        let count = atomicLoad(&candidate_count);
        for (var index = 0u; index < count; index++) {
            let item = candidates[index];
            best = nearer(best, test_pixel(triangles[item], item, pixel, slab));
        }
        workgroupBarrier();
    }
    return best;
}

// An atomic depth test. Positive floats sort as their bits do.
fn offer(pixel: vec2u, found: Samples) {
    let index = run.first_pixel + index_of(pixel);
    for (var sample = 0; sample < 4; sample++) {
        let bits = bitcast<u32>(found.inverse_depth[sample]);
        if bits == 0 {
            continue;
        }
        if run.finds_numbers == 0 {
            if atomicMax(&shared_samples[index].inverse_depth[sample], bits) < bits {
                atomicStore(&shared_samples[index].numbers[sample], NO_TRIANGLE);
            }
        } else if atomicLoad(&shared_samples[index].inverse_depth[sample]) == bits {
            atomicMin(&shared_samples[index].numbers[sample], found.numbers[sample]);
        }
    }
}
