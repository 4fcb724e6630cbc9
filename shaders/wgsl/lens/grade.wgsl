// Adds bloom and glare to the radiance, and turns it into display colour.

#include "common/image.wgsl"
#include "common/maths.wgsl"

@group(0) @binding(0) var<uniform> params: Grade;
@group(0) @binding(1) var<storage> radiance: array<vec2u>;
@group(0) @binding(2) var<storage> bloom: array<vec2u>;
@group(0) @binding(3) var<storage> veil: array<vec2u>;
@group(0) @binding(4) var<storage> glare: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> picture: array<u32>;

const RADIANCE = 0u;
const BLOOM = 1u;
const VEIL = 2u;
const GLARE = 3u;

fn light_at(image: u32, index: u32) -> vec3f {
    switch image {
        case RADIANCE { return unpack_light(radiance[index]); }
        case BLOOM { return unpack_light(bloom[index]); }
        case VEIL { return unpack_light(veil[index]); }
        default { return unpack_light(glare[index]); }
    }
}

// Bilinear, and clamped at the edges.
fn sample_image(image: u32, size: vec2u, uv: vec2f) -> vec3f {
    let at = clamp(uv * vec2f(size) - 0.5, vec2(0), vec2f(size - 1));
    let first = vec2u(at);
    let next = min(first + 1, size - 1);
    let part = at - vec2f(first);
    let upper = mix(light_at(image, first.y * size.x + first.x), light_at(image, first.y * size.x + next.x), part.x);
    return mix(upper, mix(light_at(image, next.y * size.x + first.x), light_at(image, next.y * size.x + next.x), part.x), part.y);
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_grade(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < params.size) {
        picture[id.y * params.size.x + id.x] = pack4x8unorm(vec4(grade(id.xy), 1));
    }
}

fn grade(pixel: vec2u) -> vec3f {
    let uv = (vec2f(pixel) + 0.5) / vec2f(params.size);
    let outward = uv - 0.5;
    let fringe = outward * (dot(outward, outward) * LATERAL_COLOUR);
    let red = sample_image(RADIANCE, params.size, uv + fringe).r;
    let blue = sample_image(RADIANCE, params.size, uv - fringe).b;
    let light = vec3(red, light_at(RADIANCE, pixel.y * params.size.x + pixel.x).g, blue) * params.radiance
        + (sample_image(BLOOM, params.bloom_size, uv) + sample_image(VEIL, params.veil_size, uv)) * params.bloom
        + sample_image(GLARE, params.glare_size, uv) * params.glare;
    let vignette = 1 - VIGNETTE * dot(outward * outward, vec2(1, 0.64));
    let colour = tone(light * (vignette * params.exposure));

    let noise = f32(hash(pixel, params.tick) >> 16) / 65536 - 0.5;
    return colour + (1 - 0.6 * colour) * (noise * params.grain);
}

// Narkowicz's fit of the ACES curve, a little less saturation, cool shadows, and the display's gamma.
fn tone(light: vec3f) -> vec3f {
    let mapped = saturate(light * (light * 2.51 + 0.03) / (light * (light * 2.43 + 0.59) + 0.14));
    let luminance = dot(mapped, vec3(0.2126, 0.7152, 0.0722));
    let muted = mix(vec3(luminance), mapped, SATURATION);
    return pow(max(muted * mix(vec3(0.96, 1, 1.05), vec3(1), ease(0, 0.35, luminance)), vec3(1e-30)), vec3(1 / GAMMA));
}
