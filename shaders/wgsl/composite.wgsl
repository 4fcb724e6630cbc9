// Composites a layer over a solid colour, and quantises to 8 bits, or to 16 for float output.

#include "common/layer.wgsl"

@group(0) @binding(0) var<uniform> backdrop: Backdrop;
@group(0) @binding(1) var<storage> layer: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> picture: array<u32>;
// Colour and alpha, packed as a layer is.
@group(0) @binding(3) var<storage, read_write> colours: array<vec2u>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn composite(@builtin(global_invocation_id) id: vec3u) {
    if id.x < backdrop.width && id.y < backdrop.height {
        let index = id.y * backdrop.width + id.x;
        let pixel = unpack_layer(layer[index]);
        let alpha = select(1, 1 - pixel.a, backdrop.transparent != 0);
        picture[index] = pack4x8unorm(vec4((pixel.rgb + pixel.a * backdrop.colour) / max(alpha, 1 / 255.0), alpha));
    }
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn composite_colour(@builtin(global_invocation_id) id: vec3u) {
    if id.x < backdrop.width && id.y < backdrop.height {
        let index = id.y * backdrop.width + id.x;
        let pixel = unpack_layer(layer[index]);
        colours[index] = pack_layer(vec4(pixel.rgb + pixel.a * backdrop.colour, 1 - pixel.a));
    }
}
