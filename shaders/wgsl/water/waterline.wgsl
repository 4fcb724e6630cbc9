// Cuts the camera's layer where it meets the moving surface, by each pixel's expected depth.
//
// From the air, what is under the surface is left to the refracted layer, and what is just above it is wet. From the
// water, what is under the surface moves into the radiance, behind the veil.

#include "common/layer.wgsl"
#include "water/dive.wgsl"
#include "water/foam.wgsl"
#include "water/scene.wgsl"
#include "water/ungrade.wgsl"

@group(0) @binding(8) var<storage, read_write> layer: array<vec2u>;
@group(0) @binding(9) var<storage, read_write> layer_depths: array<u32>;

fn texel(texture: u32, index: u32) -> vec4f {
    return wave_texel(texture, index);
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn cut_at_waterline(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * view.size.x + id.x;
    if any(id.xy >= view.size) || unpack_layer(layer[index]).a == 1 {
        return;
    }
    let own = unpack_layer(layer[index]);
    let alpha = 1 - own.a;
    let depth = bitcast<f32>(layer_depths[expected_index(id.xy, view.size, view.layer_has_median)]);
    var light = unpack_light(image[index]);

    let pixel = vec2f(id.xy) + 0.5;
    let through = ray_through(pixel);
    let ray = through.xyz;
    let along = depth / dot(ray, view.forward);
    let point = view.eye + ray * along;
    let width = along * through.w + 1e-5;
    let gap = point.y - surface_height(point.xz, width);
    let per_edge = 1 / (width * WATERLINE_FILTER_WIDTH);
    let emerged = saturate(gap * per_edge + 0.5);
    var unhidden = 1.0;
    if view.long_waves.count > 0 && depths[index] != INFINITY_BITS {
        let bias = along * WAVE_OCCLUSION_BIAS.y + WAVE_OCCLUSION_BIAS.x;
        unhidden = saturate(2 - (depth - bitcast<f32>(depths[index])) / bias);
    }

    var kept = emerged * unhidden;
    if dome_clearance(ray) < 0 {
        kept = 0;
        var shown = alpha * (1 - emerged) * unhidden;
        if view.has_bed != 0 {
            shown *= saturate((point.y + bed_depth(point.xz)) * per_edge + 0.5);
        }
        let lit = lit_object(spot_at(point, ray, along, through.w), ungrade(own.rgb / max(alpha, 1e-3)), 1);
        light = light * (1 - shown) + veiled(pixel, ray, along, vec4(lit, 1) * shown);
        if shown > 0.5 {
            depths[index] = bitcast<u32>(depth);
        }
    }

    let foam = ease(view.wet_band * CONTACT_FOAM_HEIGHT, 0, gap) * view.contact_foam;
    if foam * kept > 0 {
        // The foam is drawn behind a hole in the layer, so that it is graded as the water's is.
        let cover = foam_cover(point.xz + point.y, width, foam);
        let hole = cover * kept * alpha;
        if kept * alpha > 0.5 && hole > 0 {
            depths[index] = bitcast<u32>(depth);
        }
        kept *= 1 - cover;
        light = mix(light, foam_light(view.sun.y, 1), hole / max(1 - kept * alpha, 1e-3));
    }
    let dry = ease(view.wet_band * WET_CORE, view.wet_band, gap);
    layer[index] = pack_layer(vec4(own.rgb * (mix(WET_DARKENING, 1, dry) * kept), 1 - alpha * kept));
    image[index] = pack_light(light);
    if view.layer_has_median != 0 && 1 - alpha * kept >= DEPTH_TRANSMITTANCE {
        layer_depths[index] = INFINITY_BITS;
    }
}
