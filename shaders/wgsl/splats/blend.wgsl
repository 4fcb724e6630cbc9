// Tile-based alpha blending of one slice, from front to back, as in 3D Gaussian Splatting (Kerbl et al. 2023).
//
// One workgroup blends the first segment of each tile's list straight into the layer. Where the tile is not yet opaque,
// the later segments are then blended in parallel, each into a partial tile of its own, and `merge.wgsl` adds those up.

#include "common/image.wgsl"
#include "common/layer.wgsl"
#include "common/lists.wgsl"
#include "splats/opaque.wgsl"
#include "splats/walk.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
@group(0) @binding(1) var<storage> opaque: array<vec2u>;
@group(0) @binding(2) var<storage> ranges: CellRanges;
@group(0) @binding(3) var<storage> segments: array<Segment>;
@group(0) @binding(4) var<storage> pair_keys: array<u32>;
@group(0) @binding(5) var<storage> pair_items: array<u32>;
@group(0) @binding(6) var<storage> footprints: array<Footprint>;
// 1 for an open tile: one that is not yet opaque in every pixel.
@group(0) @binding(7) var<storage, read_write> open_tiles: array<u32>;
@group(0) @binding(8) var<storage, read_write> layer: array<vec2u>;
@group(0) @binding(9) var<storage, read_write> depths: array<u32>;
// For each segment and pixel, as half floats: its own colour and opacity. For the expected depth, as many again follow
// as floats: its own Σwz and transmittance.
@group(0) @binding(10) var<storage, read_write> partials: array<vec2u>;

// A prime above any number of tiles along a side. Stepping by it spreads the busy tiles evenly over a CPU's threads.
const TILE_STRIDE = 1031u;
// From a thread's first quad to its second.
const LOWER = vec2u(0, 2);

var<workgroup> was_open: u32;

@compute @workgroup_size(BLEND_THREADS)
fn blend_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    blend_tile(group, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_tiles_with_depth(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_depth = true;
    blend_tile(group, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_tiles_with_opaque(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_depth = true;
    has_opaque = true;
    blend_tile(group, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_tiles_with_expected(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_depth = slice.keep_depth != 0;
    has_opaque = slice.has_opaque != 0;
    has_expected = true;
    blend_tile(group, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_segments(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    blend_segment(group.x, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_segments_with_opaque(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_opaque = true;
    blend_segment(group.x, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_segments_with_expected(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_opaque = slice.has_opaque != 0;
    has_expected = true;
    blend_segment(group.x, thread);
}

// Walks again the segments in which `merge_segments` found that transmittance falls below a half, to find those splats'
// depths.
@compute @workgroup_size(BLEND_THREADS)
fn find_segment_depths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_depth = true;
    let list = segments[group.x].list;
    // A tile that the merge has closed has crossings too.
    _ = start_tile(list.tile, thread);
    let corner = first_pixel(list.tile, thread);
    upper = load_crossings(group.x, corner);
    if BLEND_QUADS > 1 {
        lower = load_crossings(group.x, corner + LOWER);
    }
    walk(list, thread);
    store_depths(corner, upper.depth);
    if BLEND_QUADS > 1 {
        store_depths(corner + LOWER, lower.depth);
    }
}

// Returns whether the tile is open. Every thread must call it.
fn start_tile(tile: vec2u, thread: u32) -> bool {
    if thread == 0 {
        atomicStore(&dark_threads, 0);
        was_open = open_tiles[tile.y * slice.tiles.x + tile.x];
    }
    return workgroupUniformLoad(&was_open) != 0;
}

fn blend_tile(group: vec3u, thread: u32) {
    let tile = vec2(group.x, group.y * TILE_STRIDE % slice.tiles.y);
    let list = nth_segment(whole_list(tile, slice.tiles), 0);
    if list.end == 0 || !start_tile(tile, thread) {
        return;
    }
    let corner = first_pixel(tile, thread);
    upper = resume_quad(corner);
    if BLEND_QUADS > 1 {
        lower = resume_quad(corner + LOWER);
    }
    walk(list, thread);
    store_quad(corner, upper);
    if BLEND_QUADS > 1 {
        store_quad(corner + LOWER, lower);
    }
    workgroupBarrier();
    if thread == 0 && atomicLoad(&dark_threads) == BLEND_THREADS {
        open_tiles[tile.y * slice.tiles.x + tile.x] = 0;
    }
}

fn blend_segment(segment: u32, thread: u32) {
    let list = segments[segment].list;
    if !start_tile(list.tile, thread) {
        return;
    }
    let corner = first_pixel(list.tile, thread);
    upper = start_partial(corner);
    if BLEND_QUADS > 1 {
        lower = start_partial(corner + LOWER);
    }
    walk(list, thread);
    store_partial(segment, corner, upper);
    if BLEND_QUADS > 1 {
        store_partial(segment, corner + LOWER, lower);
    }
}

fn pixel_of(corner: vec2u, index: u32) -> vec2u {
    return corner + vec2(index % 2, index / 2);
}

// A pixel outside the frame starts with zero transmittance, so that it keeps no tile open.
fn load_pixel(pixel: vec2u) -> vec4f {
    if all(pixel < slice.size) {
        return unpack_layer(layer[pixel.y * slice.size.x + pixel.x]);
    }
    return vec4(0);
}

fn load_quad(corner: vec2u) -> Quad {
    let channels = transpose(mat4x4(load_pixel(corner), load_pixel(pixel_of(corner, 1)),
        load_pixel(pixel_of(corner, 2)), load_pixel(pixel_of(corner, 3))));
    var quad = Quad();
    quad.corner = vec2f(corner);
    quad.red = channels[0];
    quad.green = channels[1];
    quad.blue = channels[2];
    quad.transmittance = channels[3];
    if has_opaque {
        let meshes = array(opaque_at(corner), opaque_at(pixel_of(corner, 1)), opaque_at(pixel_of(corner, 2)),
            opaque_at(pixel_of(corner, 3)));
        quad.opaque = channels_of(meshes);
        quad.opaque_depth = depths_of(meshes);
        let front = array(transparent_at(corner), transparent_at(pixel_of(corner, 1)), transparent_at(pixel_of(corner, 2)),
            transparent_at(pixel_of(corner, 3)));
        quad.transparent = channels_of(front);
        quad.transparent_depth = depths_of(front);
    }
    return quad;
}

fn channels_of(meshes: array<vec2u, 4>) -> mat4x4f {
    return transpose(mat4x4(unpack4x8unorm(meshes[0].x), unpack4x8unorm(meshes[1].x), unpack4x8unorm(meshes[2].x),
        unpack4x8unorm(meshes[3].x)));
}

fn depths_of(meshes: array<vec2u, 4>) -> vec4f {
    return bitcast<vec4f>(vec4(meshes[0].y, meshes[1].y, meshes[2].y, meshes[3].y));
}

// A quad as earlier slices left it.
fn resume_quad(corner: vec2u) -> Quad {
    var quad = load_quad(corner);
    if has_expected {
        let means = vec4(load_expected(corner), load_expected(pixel_of(corner, 1)), load_expected(pixel_of(corner, 2)),
            load_expected(pixel_of(corner, 3)));
        quad.depth_sum = means * alphas_of(quad);
    }
    return quad;
}

// Σw, with the meshes.
fn alphas_of(quad: Quad) -> vec4f {
    return 1 - quad.transmittance * select(vec4(1), quad.opaque[3], has_opaque);
}

fn load_expected(pixel: vec2u) -> f32 {
    if all(pixel < slice.size) {
        return bitcast<f32>(depths[expected_index(pixel, slice.size, slice.keep_depth)]);
    }
    return 0;
}

fn store_expected(pixel: vec2u, depth_sum: f32, alpha: f32) {
    if all(pixel < slice.size) {
        depths[expected_index(pixel, slice.size, slice.keep_depth)] = bitcast<u32>(expected_depth(depth_sum, alpha));
    }
}

// A column for each pixel.
fn pixels_of(quad: Quad) -> mat4x4f {
    return transpose(mat4x4(quad.red, quad.green, quad.blue, quad.transmittance));
}

fn store_quad(corner: vec2u, quad: Quad) {
    let pixels = pixels_of(quad);
    store_pixel(corner, pixels[0], quad.depth[0]);
    store_pixel(pixel_of(corner, 1), pixels[1], quad.depth[1]);
    store_pixel(pixel_of(corner, 2), pixels[2], quad.depth[2]);
    store_pixel(pixel_of(corner, 3), pixels[3], quad.depth[3]);
    if has_expected {
        for (var index = 0u; index < 4; index++) {
            store_expected(pixel_of(corner, index), quad.depth_sum[index], alphas_of(quad)[index]);
        }
    }
}

fn store_pixel(pixel: vec2u, value: vec4f, depth: f32) {
    if all(pixel < slice.size) {
        let words = pack_layer(value);
        layer[pixel.y * slice.size.x + pixel.x] = words;
        // Tests the transmittance as it is stored, since that is what later segments and slices see.
        if has_depth && slice.keep_depth != 0 && depth > 0 && unpack_layer(words).a < DEPTH_TRANSMITTANCE {
            depths[pixel.y * slice.size.x + pixel.x] = bitcast<u32>(depth);
        }
    }
}

// Leaves alone the pixels whose depth is zero.
fn store_depths(corner: vec2u, depth: vec4f) {
    for (var index = 0u; index < 4; index++) {
        let pixel = pixel_of(corner, index);
        if depth[index] > 0 {
            depths[pixel.y * slice.size.x + pixel.x] = bitcast<u32>(depth[index]);
        }
    }
}

// No colour yet, and full transmittance in each pixel that the layer has left open.
fn start_partial(corner: vec2u) -> Quad {
    var quad = load_quad(corner);
    quad.red = vec4(0);
    quad.green = vec4(0);
    quad.blue = vec4(0);
    quad.transmittance = step(vec4(STOP_TRANSMITTANCE), quad.transmittance);
    return quad;
}

fn store_partial(segment: u32, corner: vec2u, quad: Quad) {
    for (var index = 0u; index < 4; index++) {
        let channels = pixels_of(quad)[index];
        partials[partial_index(segment, pixel_of(corner, index))] = pack_channels(vec4(channels.rgb, 1 - channels.a));
        if has_expected {
            let sums = vec2(quad.depth_sum[index], channels.a);
            partials[partial_index(slice.max_segments + segment, pixel_of(corner, index))] = bitcast<vec2u>(sums);
        }
    }
}

fn load_crossings(segment: u32, corner: vec2u) -> Quad {
    var quad = Quad();
    quad.corner = vec2f(corner);
    quad.transmittance = bitcast<vec4f>(vec4(
        partials[partial_index(segment, corner)].x,
        partials[partial_index(segment, pixel_of(corner, 1))].x,
        partials[partial_index(segment, pixel_of(corner, 2))].x,
        partials[partial_index(segment, pixel_of(corner, 3))].x,
    ));
    return quad;
}
