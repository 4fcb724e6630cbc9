// Shades the water and the sky by casting one ray a pixel. There is no mesh.
//
// The exact Fresnel reflectance of a dielectric blends reflection with upwelling light. The sun's glint is a microfacet
// BRDF: a Beckmann distribution with height-correlated Smith masking. Exponential haze covers the result.

#include "water/dive.wgsl"
#include "water/foam.wgsl"
#include "water/scene.wgsl"

// The stones, and after them the sky's picture.
@group(0) @binding(8) var<storage> pictures: array<vec2u>;

fn texel(texture: u32, index: u32) -> vec4f {
    switch texture {
        case STONES { return unpack_channels(pictures[index]); }
        case SKY { return unpack_channels(pictures[texel_index(view.bed_level + 1, vec2(0)) + index]); }
        default { return wave_texel(texture, index); }
    }
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_radiance(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < view.size) {
        let light = radiance(vec2f(id.xy) + 0.5);
        image[id.y * view.size.x + id.x] = pack_light(light.rgb);
        if view.keep_depth != 0 {
            depths[id.y * view.size.x + id.x] = select(INFINITY_BITS, bitcast<u32>(light.a), light.a > 0);
        }
    }
}

// A pixel's radiance, and its view depth, which is zero for the sky.
fn radiance(pixel: vec2f) -> vec4f {
    let through = ray_through(pixel);
    let clearance = dome_clearance(through.xyz);
    var light: vec4f;
    if clearance < 0 {
        light = dive(pixel, through.xyz, through.w);
    } else {
        light = from_air(through.xyz, through.w);
    }
    return vec4(light.rgb * (1 - ease(MENISCUS_HEIGHT, 0, abs(clearance)) * MENISCUS_DARKENING), light.a);
}

fn from_air(ray: vec3f, angle: f32) -> vec4f {
    let coming = approach(ray, angle, 1);
    let sky_part = coming.missing;
    var light = vec3f(0);
    var depth = 0.0;
    if sky_part < 1 {
        let hit = meet_surface(coming, angle, 1);
        light = water(coming, hit, angle);
        depth = select(0, hit.depth, sky_part < 0.5);
    }
    if sky_part > 0 {
        light = mix(light, sky(ray, angle) + sun_disc(ray), sky_part);
    }
    return vec4(light, depth);
}

fn water(coming: Approach, hit: Hit, angle: f32) -> vec3f {
    let ray = coming.ray;
    let facing = -dot(ray, hit.normal);
    // At grazing angles the visible microfacets mostly face the eye, so slope variance raises the effective cosine.
    let seen_facing = sqrt(min(facing * facing + hit.variance * FACING_BIAS, 1));
    let mirrored = reflect(ray, normalize(hit.normal + ray * (facing - seen_facing)));
    let above = look_into(view.mirrored, true, ray, hit, vec3(mirrored.x, -abs(mirrored.y), mirrored.z)).light;
    let blur = sqrt(hit.variance) + angle;
    let reflected =
        above.rgb + above.a * sky(vec3(mirrored.x, abs(mirrored.y), mirrored.z), blur) * SKY_REFLECTION_GAIN;
    let reflectance = mix(fresnel(seen_facing), 1, hit.crest * CREST_SHEEN);
    let from_below = upwelling(ray, hit, angle);
    let sun_visibility = sunlit(hit.point.xz, hit.depth);
    var light = mix(from_below.rgb, reflected, reflectance) + glint(ray, hit, facing) * (above.a * sun_visibility);
    let foam = max(saturate(coming.breaking / WHITECAP_RANGE) * MOST_WHITECAP_FOAM, from_below.a);
    if foam > 0 {
        let cover = foam_cover(hit.point.xz, side_of(hit.footprint), foam);
        light = mix(light, foam_light(dot(hit.normal, view.sun), sun_visibility), cover);
    }
    return mix(light, haze(ray), (1 - exp(hit.distance * -view.haze_extinction)) * HAZE_MAX_OPACITY);
}

// The sun's specular reflection. The roughness comes from the slope variance that the pixel cannot resolve.
fn glint(ray: vec3f, hit: Hit, facing: f32) -> vec3f {
    let roughness = min(hit.variance * GLINT_VARIANCE_GAIN + view.sky.least_roughness, 1);
    let halfway = normalize(view.sun - ray);
    let lit = max(dot(hit.normal, view.sun), 0);
    let cosine = max(dot(hit.normal, halfway), GLINT_MIN_COSINE);
    let sine = cross(hit.normal, halfway);
    let square = cosine * cosine;
    let lobe = exp(-dot(sine, sine) / (square * roughness)) / (roughness * square * square * PI);
    let masking =
        0.5 / (lit * sqrt(mix(facing * facing, 1, roughness)) + facing * sqrt(mix(lit * lit, 1, roughness)) + 1e-5);
    return view.sky.sunlight * min(lobe * masking * fresnel(-dot(halfway, ray)) * lit, view.sky.max_glint);
}
