// Starts and ends a layer, around the blending of its slices.

#include "common/layer.wgsl"
#include "splats/opaque.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
@group(0) @binding(1) var<storage> opaque: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> open_tiles: array<u32>;
@group(0) @binding(3) var<storage, read_write> layer: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> depths: array<u32>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn clear_layer(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < slice.size) {
        var meshes = NO_OPAQUE;
        if slice.has_opaque != 0 {
            meshes = opaque_at(id.xy);
        }
        layer[id.y * slice.size.x + id.x] = pack_layer(vec4(unpack4x8unorm(meshes.x).rgb, 1));
        if slice.keep_depth != 0 {
            depths[id.y * slice.size.x + id.x] = INFINITY_BITS;
        }
        if slice.keep_expected != 0 {
            let mean = mean_depth(meshes, transparent_at(id.xy));
            depths[expected_index(id.xy, slice.size, slice.keep_depth)] = bitcast<u32>(mean);
        }
    }
    if all(id.xy < slice.tiles) {
        open_tiles[id.y * slice.tiles.x + id.x] = 1;
    }
}

// The meshes' depth, weighted by what shows of each, or zero.
fn mean_depth(meshes: vec2u, front: vec2u) -> f32 {
    let coverage = 1 - unpack4x8unorm(meshes.x).a;
    if coverage == 0 {
        return 0;
    }
    let front_share = (1 - unpack4x8unorm(front.x).a) / coverage;
    return (1 - front_share) * bitcast<f32>(meshes.y) + front_share * bitcast<f32>(front.y);
}

// After the last slice, merges the meshes' transmittance and depth into the layer.
@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn close_layer(@builtin(global_invocation_id) id: vec3u) {
    let meshes = opaque_at(id.xy);
    let uncovered = unpack4x8unorm(meshes.x).a;
    if uncovered < 1 {
        let index = id.y * slice.size.x + id.x;
        let splats = unpack_layer(layer[index]);
        if slice.keep_expected != 0 && splats.a < STOP_TRANSMITTANCE {
            drop_hidden_depth(id.xy, splats.a, uncovered, mean_depth(meshes, transparent_at(id.xy)));
        }
        let pixel = splats * vec4(1, 1, 1, uncovered);
        layer[index] = pack_layer(pixel);
        if slice.keep_depth != 0 && pixel.a < DEPTH_TRANSMITTANCE {
            let front = transparent_at(id.xy);
            let is_hidden = unpack4x8unorm(front.x).a < DEPTH_TRANSMITTANCE;
            depths[index] = min(depths[index], select(meshes.y, front.y, is_hidden));
        }
    }
}

// Where blending may have terminated early, takes the remaining weight away from the meshes. It belongs to splats that
// were skipped, and a distant mesh would pull the expected depth far back.
fn drop_hidden_depth(pixel: vec2u, rest: f32, uncovered: f32, mesh_depth: f32) {
    let index = expected_index(pixel, slice.size, slice.keep_depth);
    let depth_sum = bitcast<f32>(depths[index]) * (1 - rest * uncovered);
    depths[index] = bitcast<u32>((depth_sum - rest * (1 - uncovered) * mesh_depth) / (1 - rest));
}
