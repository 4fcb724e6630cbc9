// Post-processing from radiance to display colour: lateral chromatic aberration, bloom and glare, vignette, tone
// mapping, gamma and film grain.
//
// The tone curve is Krzysztof Narkowicz's fit, from "ACES Filmic Tone Mapping Curve" (2016).

#include "common/image.wgsl"
#include "common/layer.wgsl"
#include "common/maths.wgsl"
#include "common/sample.wgsl"

@group(0) @binding(0) var<uniform> params: Grade;
@group(0) @binding(1) var<storage> radiance: array<vec2u>;
@group(0) @binding(2) var<storage> bloom: array<vec2u>;
@group(0) @binding(3) var<storage> veil: array<vec2u>;
@group(0) @binding(4) var<storage> glare: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> picture: array<u32>;
@group(0) @binding(6) var<storage> layer: array<vec2u>;
// For float output: colour and alpha, packed as a layer is.
@group(0) @binding(7) var<storage, read_write> colours: array<vec2u>;

const RADIANCE = 0u;
const BLOOM = 1u;
const VEIL = 2u;
const GLARE = 3u;

fn image_texel(image: u32, index: u32) -> vec4f {
    switch image {
        case RADIANCE { return unpack_channels(radiance[index]); }
        case BLOOM { return unpack_channels(bloom[index]); }
        case VEIL { return unpack_channels(veil[index]); }
        default { return unpack_channels(glare[index]); }
    }
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_grade(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < params.size) {
        picture[id.y * params.size.x + id.x] = pack4x8unorm(vec4(grade(id.xy), 1));
    }
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_grade_with_colour(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < params.size) {
        let index = id.y * params.size.x + id.x;
        let graded = vec4(grade(id.xy), 1);
        picture[index] = pack4x8unorm(graded);
        colours[index] = pack_layer(graded);
    }
}

fn grade(pixel: vec2u) -> vec3f {
    let uv = (vec2f(pixel) + 0.5) / vec2f(params.size);
    let outward = uv - 0.5;
    let fringe = outward * (dot(outward, outward) * LATERAL_COLOUR);
    let red = sample_image(RADIANCE, 0, params.size, uv + fringe).r;
    let blue = sample_image(RADIANCE, 0, params.size, uv - fringe).b;
    let direct = vec3(red, image_texel(RADIANCE, pixel.y * params.size.x + pixel.x).g, blue) * params.radiance;
    let glow = sample_image(BLOOM, 0, params.bloom_size, uv).rgb + sample_image(VEIL, 0, params.veil_size, uv).rgb;
    let flare = glow * params.bloom + sample_image(GLARE, 0, params.glare_size, uv).rgb * params.glare;
    let exposure = (1 - VIGNETTE * dot(outward * outward, VIGNETTE_AXIS_WEIGHTS)) * params.exposure;
    var colour = tone((direct + flare) * exposure);
    if params.has_layer != 0 {
        colour = overlay(colour, unpack_layer(layer[pixel.y * params.size.x + pixel.x]), flare * exposure);
    }

    let noise = f32(hash(pixel, params.tick) >> 16) / 65536 - 0.5;
    return colour + (1 - GRAIN_HIGHLIGHT_FALLOFF * colour) * (noise * params.grain);
}

// Tone mapping by the ACES fit, then desaturation, a cool tint in the shadows, and gamma encoding.
fn tone(light: vec3f) -> vec3f {
    let mapped = saturate(light * (light * ACES_A + ACES_B) / (light * (light * ACES_C + ACES_D) + ACES_E));
    let luminance = dot(mapped, REC_709_LUMINANCE);
    let muted = mix(vec3(luminance), mapped, SATURATION);
    let tint = mix(SHADOW_TINT, vec3(1), ease(0, SHADOW_TINT_LUMINANCE, luminance));
    return pow(max(muted * tint, vec3(1e-30)), vec3(1 / GAMMA));
}

// Composites a layer over the graded water. The layer is not tone mapped, and takes bloom and glare by a screen blend.
fn overlay(water: vec3f, pixel: vec4f, flare: vec3f) -> vec3f {
    if pixel.a == 1 {
        return water;
    }
    let own = pow(clamp(pixel.rgb / max(1 - pixel.a, 1e-3), vec3(1e-30), vec3(1)), vec3(GAMMA));
    let lit = own + (1 - own) * pow(tone(flare), vec3(GAMMA));
    return mix(pow(max(lit, vec3(1e-30)), vec3(1 / GAMMA)), water, pixel.a);
}
