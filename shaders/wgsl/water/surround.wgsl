// Turns a layer into a region of the water's surroundings.

#include "common/image.wgsl"
#include "common/layer.wgsl"

@group(0) @binding(0) var<uniform> params: Surround;
@group(0) @binding(1) var<storage> layer: array<vec2u>;
@group(0) @binding(2) var<storage> depths: array<u32>;
@group(0) @binding(3) var<storage, read_write> out: array<vec2u>;

// The radiance that the grade shows as a display colour. White would need no end of it, so it is held back.
fn ungrade(colour: vec3f) -> vec3f {
    let y = min(pow(max(colour, vec3(1e-30)), vec3(GAMMA)), vec3(0.92));
    let a = 2.51 - 2.43 * y;
    let b = 0.03 - 0.59 * y;
    return (sqrt(b * b + 0.56 * a * y) - b) / (a * (2 * EXPOSURE));
}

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
        // The weight fades to nothing before the depth ends, so that neither pops.
        let weight = saturate(1 - 2.5 * pixel.a);
        let to_surface = params.eye_height / max(dot(vec3(vec2f(id.xy), 1), params.fall), 1e-4);
        let reach = clamp(bitcast<f32>(min(depths[index], INFINITY_BITS - 1)) - to_surface, 0, 1000);
        out[region.first + region.size.x * region.size.y + index] = pack_channels(vec4(reach * weight, weight, 0, 0));
    }
}

// Each cell averages a sparse grid of taps over itself and its neighbours.
@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn surround_coarsely(@builtin(global_invocation_id) id: vec3u) {
    let size = params.region.size;
    let reaches = params.region.first + size.x * size.y;
    var sum = vec2(USUAL_REACH, 1) * 0.5;
    for (var tap = 0u; tap < 18 * 18; tap++) {
        let at = (clamp(6 * id.xy + vec2(tap % 18, tap / 18), vec2(6), vec2(6 * COARSE_SIDE + 5)) - 6)
            * size / (6 * COARSE_SIDE);
        sum += unpack_channels(out[reaches + at.y * size.x + at.x]).xy;
    }
    out[reaches + size.x * size.y + id.y * COARSE_SIDE + id.x] = pack_channels(vec4(sum.x / sum.y));
}
