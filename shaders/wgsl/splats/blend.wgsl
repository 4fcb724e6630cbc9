// Blends one slice into the layer from front to back, one tile a workgroup.
//
// A thread owns one or two quads: columns of four pixels, which share the terms of a footprint that depend on x.
//
// Meshes go in as one more splat for each pixel. The layer starts with their colour, each splat in front trades some of
// that for its own, and each one behind adds what the meshes let through.

#include "common/layer.wgsl"
#include "common/cells.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
@group(0) @binding(1) var<storage> solid: array<vec2u>;
@group(0) @binding(2) var<storage> ranges: array<vec2u>;
@group(0) @binding(3) var<storage> pair_items: array<u32>;
@group(0) @binding(4) var<storage> boxes: array<TileBox>;
@group(0) @binding(5) var<storage> footprints: array<Footprint>;
// 1 for a tile that still lets light through somewhere.
@group(0) @binding(6) var<storage, read_write> open_tiles: array<u32>;
@group(0) @binding(7) var<storage, read_write> layer: array<vec2u>;
@group(0) @binding(8) var<storage, read_write> depths: array<u32>;

const THREAD_ROWS = 4 * BLEND_QUADS;
const BLEND_THREADS = TILE_SIDE * TILE_SIDE / THREAD_ROWS;
// A prime above any number of tiles along a side. Stepping by it spreads the busy tiles evenly over a CPU's threads.
const TILE_STRIDE = 1031u;

struct Quad {
    rows: vec4f,
    red: vec4f,
    green: vec4f,
    blue: vec4f,
    transmittance: vec4f,
    // The depth of the last splat in this slice that met at least half the light, or zero.
    depth: vec4f,
    // The meshes' red, green, blue and transmittance, and their depth.
    solid: mat4x4f,
    solid_depth: vec4f,
}

// Each entry point sets it first, so it is folded away, and scans alone pay nothing for meshes.
var<private> has_solid: bool;
var<private> column: f32;
var<private> upper: Quad;
var<private> lower: Quad;

var<workgroup> staged: array<Footprint, BLEND_THREADS>;
var<workgroup> was_open: u32;
var<workgroup> dark_threads: atomic<u32>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn clear_layer(@builtin(global_invocation_id) id: vec3u) {
    has_solid = slice.has_solid != 0;
    if all(id.xy < slice.size) {
        layer[id.y * slice.size.x + id.x] = pack_layer(vec4(unpack4x8unorm(solid_at(id.xy).x).rgb, 1));
        if slice.keep_depth != 0 {
            depths[id.y * slice.size.x + id.x] = INFINITY_BITS;
        }
    }
    if all(id.xy < slice.tiles) {
        open_tiles[id.y * slice.tiles.x + id.x] = 1;
    }
}

// Colour and transmittance as bytes, then depth.
fn solid_at(pixel: vec2u) -> vec2u {
    if has_solid && all(pixel < slice.size) {
        return solid[pixel.y * slice.size.x + pixel.x];
    }
    return vec2(0xff000000, 0);
}

// After the last slice, gives the layer the meshes' transmittance and depth.
@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn close_layer(@builtin(global_invocation_id) id: vec3u) {
    has_solid = true;
    let meshes = solid_at(id.xy);
    let uncovered = unpack4x8unorm(meshes.x).a;
    if uncovered < 1 {
        let index = id.y * slice.size.x + id.x;
        let pixel = unpack_layer(layer[index]) * vec4(1, 1, 1, uncovered);
        layer[index] = pack_layer(pixel);
        if slice.keep_depth != 0 && pixel.a < DEPTH_TRANSMITTANCE {
            depths[index] = min(depths[index], meshes.y);
        }
    }
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_splats(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_solid = false;
    blend_tile(group, thread);
}

@compute @workgroup_size(BLEND_THREADS)
fn blend_splats_with_solid(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    has_solid = true;
    blend_tile(group, thread);
}

fn blend_tile(group: vec3u, thread: u32) {
    let tile = vec2(group.x, group.y * TILE_STRIDE % slice.tiles.y);
    let range = ranges[range_index(tile, slice.tiles, ranges[0].x)];
    if range.y == 0 {
        return;
    }
    if thread == 0 {
        was_open = open_tiles[tile.y * slice.tiles.x + tile.x];
        atomicStore(&dark_threads, 0);
    }
    if workgroupUniformLoad(&was_open) == 0 {
        return;
    }

    let top = tile * TILE_SIDE + vec2(thread % TILE_SIDE, thread / TILE_SIDE * THREAD_ROWS);
    column = f32(top.x);
    upper = load_quad(top);
    if BLEND_QUADS > 1 {
        lower = load_quad(top + vec2(0, 4));
    }
    if BLEND_STAGED != 0 {
        blend_together(tile, range, thread);
    } else {
        blend_alone(tile, range);
    }
    store_quad(top, upper);
    if BLEND_QUADS > 1 {
        store_quad(top + vec2(0, 4), lower);
    }
    workgroupBarrier();
    if thread == 0 && atomicLoad(&dark_threads) == BLEND_THREADS {
        open_tiles[tile.y * slice.tiles.x + tile.x] = 0;
    }
}

// Each thread fetches every footprint for itself.
fn blend_alone(tile: vec2u, range: vec2u) {
    for (var pair = range.x; pair < range.y; pair++) {
        let splat = pair_items[pair];
        if covers(boxes[splat], tile) {
            blend(footprints[splat]);
            if is_dark() {
                atomicAdd(&dark_threads, 1);
                break;
            }
        }
    }
}

// The threads fetch one footprint each, and then all blend all of them.
fn blend_together(tile: vec2u, range: vec2u, thread: u32) {
    var is_done = false;
    for (var first =
        range.x; first < range.y && workgroupUniformLoad(&dark_threads) < BLEND_THREADS; first += BLEND_THREADS) {
        let splat = pair_items[min(first + thread, range.y - 1)];
        staged[thread].depth = 0;
        if covers(boxes[splat], tile) {
            staged[thread] = footprints[splat];
        }
        workgroupBarrier();
        if !is_done {
            for (var index = 0u; index < min(range.y - first, BLEND_THREADS); index++) {
                if staged[index].depth > 0 {
                    blend(staged[index]);
                }
            }
            is_done = is_dark();
            if is_done {
                atomicAdd(&dark_threads, 1);
            }
        }
    }
}

fn is_dark() -> bool {
    return all(max(upper.transmittance, lower.transmittance) < vec4(STOP_TRANSMITTANCE));
}

fn blend(footprint: Footprint) {
    let colour = unpack_colour(footprint.colour);
    blend_quad(&upper, footprint, colour);
    if BLEND_QUADS > 1 {
        blend_quad(&lower, footprint, colour);
    }
}

fn blend_quad(quad: ptr<private, Quad>, footprint: Footprint, colour: vec3f) {
    let dy = quad.rows - footprint.y;
    let u = footprint.across * (column - footprint.x) + footprint.shear * dy;
    let v = footprint.down * dy;
    let log2_alpha = footprint.log2_opacity - u * u - v * v;
    let alpha = select(vec4(0), min(exp2(log2_alpha), vec4(MAX_ALPHA)), log2_alpha >= vec4(LOG2_MIN_ALPHA));
    quad.depth = select(quad.depth, vec4(footprint.depth), quad.transmittance >= vec4(DEPTH_TRANSMITTANCE));
    let weight = alpha * quad.transmittance;
    if has_solid {
        let is_behind = vec4(footprint.depth) > quad.solid_depth;
        quad.red += weight * select(colour.r - quad.solid[0], colour.r * quad.solid[3], is_behind);
        quad.green += weight * select(colour.g - quad.solid[1], colour.g * quad.solid[3], is_behind);
        quad.blue += weight * select(colour.b - quad.solid[2], colour.b * quad.solid[3], is_behind);
    } else {
        quad.red += weight * colour.r;
        quad.green += weight * colour.g;
        quad.blue += weight * colour.b;
    }
    quad.transmittance -= weight;
}

fn unpack_colour(packed: u32) -> vec3f {
    return vec3f((vec3(packed) >> vec3(0, 10, 20)) & vec3(1023)) * (f32(1u << (2 * (packed >> 30))) / 1023);
}

// A pixel outside the frame starts dark, so that it keeps no tile open.
fn load_pixel(pixel: vec2u) -> vec4f {
    if all(pixel < slice.size) {
        return unpack_layer(layer[pixel.y * slice.size.x + pixel.x]);
    }
    return vec4(0);
}

fn load_quad(top: vec2u) -> Quad {
    let pixels = mat4x4(load_pixel(top), load_pixel(top + vec2(0, 1)), load_pixel(top + vec2(0, 2)),
        load_pixel(top + vec2(0, 3)));
    let channels = transpose(pixels);
    let near = vec4(solid_at(top), solid_at(top + vec2(0, 1)));
    let far = vec4(solid_at(top + vec2(0, 2)), solid_at(top + vec2(0, 3)));
    let meshes = transpose(mat4x4(unpack4x8unorm(near.x), unpack4x8unorm(near.z), unpack4x8unorm(far.x),
        unpack4x8unorm(far.z)));
    let rows = f32(top.y) + vec4f(0, 1, 2, 3);
    return Quad(rows, channels[0], channels[1], channels[2], channels[3], vec4(0), meshes,
        bitcast<vec4f>(vec4(near.yw, far.yw)));
}

fn store_pixel(pixel: vec2u, value: vec4f, depth: f32) {
    if all(pixel < slice.size) {
        let words = pack_layer(value);
        layer[pixel.y * slice.size.x + pixel.x] = words;
        if slice.keep_depth != 0 && depth > 0 && unpack_layer(words).a < DEPTH_TRANSMITTANCE {
            depths[pixel.y * slice.size.x + pixel.x] = bitcast<u32>(depth);
        }
    }
}

fn store_quad(top: vec2u, quad: Quad) {
    let pixels = transpose(mat4x4(quad.red, quad.green, quad.blue, quad.transmittance));
    store_pixel(top, pixels[0], quad.depth[0]);
    store_pixel(top + vec2(0, 1), pixels[1], quad.depth[1]);
    store_pixel(top + vec2(0, 2), pixels[2], quad.depth[2]);
    store_pixel(top + vec2(0, 3), pixels[3], quad.depth[3]);
}
