// Prepares a layer for the water to reflect, refract or be shadowed by, as a `Region`.
//
// Inverse tone mapping turns display colour into radiance. Depth becomes reach, the view depth from the still surface
// to the object, which is also box-filtered onto a coarse grid.

#include "common/image.wgsl"
#include "common/layer.wgsl"
#include "water/ungrade.wgsl"

@group(0) @binding(0) var<uniform> params: Surround;
@group(0) @binding(1) var<storage> layer: array<vec2u>;
@group(0) @binding(2) var<storage> depths: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<vec2u>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn surround(@builtin(global_invocation_id) id: vec3u) {
    let region = params.region;
    if any(id.xy >= region.size) {
        return;
    }
    let index = id.y * region.size.x + id.x;
    let pixel = unpack_layer(layer[index]);
    out[region.first + index] =
        pack_channels(vec4(ungrade(pixel.rgb / max(1 - pixel.a, 1e-3)) * (1 - pixel.a), pixel.a));
    if region.has_depth != 0 {
        // A mostly transparent pixel has no depth. The weight reaches zero first, so the reach does not pop.
        let weight = saturate(1 - REACH_WEIGHT_FALLOFF * pixel.a);
        let to_surface = params.eye_height / max(dot(vec3(vec2f(id.xy), 1), params.fall), 1e-4);
        let reach = clamp(bitcast<f32>(min(depths[index], INFINITY_BITS - 1)) - to_surface, -MAX_EMERGED_REACH, MAX_REACH);
        out[region.first + region.size.x * region.size.y + index] = pack_channels(vec4(reach * weight, weight, 0, 0));
    }
}

var<workgroup> tap_sums: array<vec2f, 3 * COARSE_CELL_TAPS * COARSE_CELL_TAPS>;

// The weighted reach and its weight. `tap` counts from one cell outside the grid, and is clamped to the region.
fn reach_at(tap: vec2u) -> vec2f {
    let size = params.region.size;
    let all_taps = COARSE_CELL_TAPS * COARSE_SIDE;
    let clamped = clamp(tap, vec2(COARSE_CELL_TAPS), vec2(all_taps + COARSE_CELL_TAPS - 1));
    let at = (clamped - COARSE_CELL_TAPS) * size / all_taps;
    return unpack_channels(out[params.region.first + (size.y + at.y) * size.x + at.x]).xy;
}

// A workgroup averages a sparse grid of taps over one cell and its eight neighbours.
@compute @workgroup_size(3 * COARSE_CELL_TAPS, COARSE_CELL_TAPS)
fn surround_coarsely(
    @builtin(workgroup_id) cell: vec3u,
    @builtin(local_invocation_id) place: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    let tap = COARSE_CELL_TAPS * cell.xy + place.xy;
    let down = vec2(0, COARSE_CELL_TAPS);
    tap_sums[thread] = reach_at(tap) + reach_at(tap + down) + reach_at(tap + 2 * down);
    workgroupBarrier();
    if thread == 0 {
        var sum = vec2(USUAL_REACH, 1) * USUAL_REACH_WEIGHT;
        for (var other = 0u; other < 3 * COARSE_CELL_TAPS * COARSE_CELL_TAPS; other++) {
            sum += tap_sums[other];
        }
        let cells = params.region.first + 2 * params.region.size.x * params.region.size.y;
        out[cells + cell.y * COARSE_SIDE + cell.x] = pack_channels(vec4(sum.x / sum.y));
    }
}
