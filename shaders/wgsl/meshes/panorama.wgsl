// Shows the environment through what a layer leaves uncovered.

#include "common/layer.wgsl"
#include "meshes/environment.wgsl"
#include "meshes/tone.wgsl"

@group(0) @binding(0) var<uniform> panorama: Panorama;
@group(0) @binding(1) var<storage> texels: array<u32>;
@group(0) @binding(2) var<storage, read_write> layer: array<vec2u>;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_panorama(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < panorama.size) {
        let ray = mat3x3(panorama.per_column, panorama.per_row, panorama.first_ray) * vec3(vec2f(id.xy), 1);
        let light = radiance_toward(panorama.map, panorama.light, ray, panorama.level);
        let colour = display(tone_mapped(light * panorama.exposure, panorama.tone_mapping));
        let index = id.y * panorama.size.x + id.x;
        let pixel = unpack_layer(layer[index]);
        layer[index] = pack_layer(pixel + vec4(pixel.a * colour, 0));
    }
}
