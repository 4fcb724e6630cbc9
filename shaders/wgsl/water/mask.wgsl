// An occlusion mask for bloom and glare: multiplies radiance by a layer's transmittance, so that hidden glints throw no
// glare.

#include "common/image.wgsl"
#include "common/layer.wgsl"

@group(0) @binding(0) var<uniform> params: Mask;
@group(0) @binding(1) var<storage> source: array<vec2u>;
@group(0) @binding(2) var<storage> layer: array<vec2u>;
@group(0) @binding(3) var<storage> layer_depths: array<u32>;
@group(0) @binding(4) var<storage, read_write> out: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> depths: array<u32>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn mask_radiance(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < params.size) {
        let index = id.y * params.size.x + id.x;
        let transmittance = unpack_layer(layer[index]).a;
        out[index] = pack_light(unpack_light(source[index]) * transmittance);
        if params.keep_expected != 0 {
            merge_expected(id.xy, depths[index], transmittance);
        }
        if params.keep_depth != 0 {
            depths[index] = min(depths[index], layer_depths[index]);
        }
    }
}

// The expected depth of the layer over the water's surface. The sky has no weight, and nor has what early
// termination leaves of the transmittance.
fn merge_expected(pixel: vec2u, surface_bits: u32, transmittance: f32) {
    let index = expected_index(pixel, params.size, params.keep_depth);
    var depth = bitcast<f32>(layer_depths[index]);
    if surface_bits != INFINITY_BITS && transmittance >= STOP_TRANSMITTANCE {
        depth = (1 - transmittance) * depth + transmittance * bitcast<f32>(surface_bits);
    }
    depths[index] = bitcast<u32>(depth);
}
