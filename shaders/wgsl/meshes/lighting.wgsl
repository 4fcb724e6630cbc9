// Lights a surface: by the sun and punctual lights, and by the ambient light and the environment, with the split-sum
// approximation (Karis 2013) and multiple scattering (Fdez-Agüera 2019).

#include "meshes/brdf.wgsl"
#include "meshes/environment.wgsl"
#include "meshes/surface.wgsl"

// A point that is lit. Its directions are unit vectors.
struct Lit {
    // Relative to the anchor.
    position: vec3f,
    // The sun's visibility.
    sunlit: f32,
    to_eye: vec3f,
    normal: vec3f,
    // The normal without its map, which a clear coat has.
    smoothed: vec3f,
}

struct DirectLight {
    to_light: vec3f,
    // Of a white surface that faces it.
    radiance: vec3f,
}

// The radiance of a white Lambertian surface.
fn matt(it: Lit) -> vec3f {
    var sum = irradiance_at(it.normal);
    for (var index = 0u; index <= run.lighting.light_count; index++) {
        let light = direct_light(it, index);
        sum += light.radiance * max(dot(it.normal, light.to_light), 0);
    }
    return sum;
}

// A surface's radiance, and its transmittance.
fn physical(factors: Factors, surface: Surface, it: Lit) -> vec4f {
    let facing = saturate(dot(it.normal, it.to_eye));
    let energy = albedo(run.albedos.specular, facing, surface.roughness);
    let at_grazing = albedo(run.albedos.grazing, facing, surface.roughness);
    let single = surface.reflectance * (energy - at_grazing) + surface.grazing * at_grazing;
    let lost = 1 - energy;
    let mean = (surface.reflectance * 20 + 1) / 21 * lost;
    let multiple = single * mean / (1 - mean);
    let entering = 1 - (surface.dielectric * (energy - at_grazing) + factors.specular * at_grazing);
    let irradiance = irradiance_at(it.normal) * surface.occlusion;
    let mirror = mirrored(it.normal, it.to_eye, surface.roughness) * surface.occlusion;
    var base = mirror * single + irradiance * (surface.diffuse * entering + multiple);

    let has_sheen = any(factors.sheen_colour != vec3(0));
    let has_coat = factors.clear_coat > 0;
    let sheen_roughness = max(factors.sheen_roughness, MIN_ROUGHNESS);
    let compensation = surface.reflectance * (lost / energy) + 1;
    var sheen = vec3f(0);
    var coat = vec3f(0);
    for (var index = 0u; index <= run.lighting.light_count; index++) {
        let light = direct_light(it, index);
        let half = unit(light.to_light + it.to_eye);
        let fresnel = schlick(saturate(dot(half, it.to_eye)));
        let cosines = cosines_of(it.normal, it.to_eye, light.to_light, half);
        let reflectance = mix(surface.reflectance, vec3(surface.grazing), fresnel);
        let diffuse = surface.diffuse * (1 - mix(surface.dielectric, factors.specular, fresnel));
        base += light.radiance * cosines.light * (reflectance * compensation * ggx(cosines, surface.roughness) + diffuse);
        if has_sheen {
            sheen += light.radiance * (cosines.light * charlie(cosines, sheen_roughness));
        }
        if has_coat {
            let own = cosines_of(it.smoothed, it.to_eye, light.to_light, half);
            coat += light.radiance * (own.light * ggx(own, surface.coat_roughness) * mix(COAT_REFLECTANCE, 1, fresnel));
        }
    }

    if has_sheen {
        let share = albedo(run.albedos.sheen, facing, sheen_roughness);
        base = base * (1 - greatest(surface.sheen) * share) + (irradiance * share + sheen) * surface.sheen;
    }
    var radiance = base;
    if has_coat {
        let coat_facing = saturate(dot(it.smoothed, it.to_eye));
        let coat_grazing = albedo(run.albedos.grazing, coat_facing, surface.coat_roughness);
        let share = mix(coat_grazing, albedo(run.albedos.specular, coat_facing, surface.coat_roughness), COAT_REFLECTANCE);
        coat += mirrored(it.smoothed, it.to_eye, surface.coat_roughness) * (share * surface.occlusion);
        radiance = radiance * (1 - surface.coat * mix(COAT_REFLECTANCE, 1, schlick(coat_facing))) + coat * surface.coat;
    }
    return vec4(radiance, surface.transmittance * entering);
}

// The sun is 0.
fn direct_light(it: Lit, index: u32) -> DirectLight {
    if index == 0 {
        return DirectLight(run.lighting.sun, run.lighting.direct * it.sunlit);
    }
    let light = run.lighting.lights[index - 1];
    if light.inverse_range < 0 {
        return DirectLight(-light.direction, light.radiance);
    }
    let offset = light.position - it.position;
    let distance_squared = max(dot(offset, offset), 1e-12);
    let to_light = offset * inverseSqrt(distance_squared);
    let reach = distance_squared * light.inverse_range * light.inverse_range;
    let cone = saturate(dot(to_light, -light.direction) * light.cone_scale + light.cone_offset);
    return DirectLight(to_light, light.radiance * (saturate(1 - reach * reach) * cone * cone / distance_squared));
}

// The radiance of a white surface, from the ambient light and the environment.
fn irradiance_at(normal: vec3f) -> vec3f {
    let light = &run.lighting.environment;
    let flat = rotate(normal.xz, light.turn);
    let n = vec3(flat.x, normal.y, flat.y);
    let linear = mat4x4(light.irradiance[0], light.irradiance[1], light.irradiance[2], light.irradiance[3]) * vec4(1, n);
    let mixed = mat3x4(light.irradiance[4], light.irradiance[5], light.irradiance[6]) * (n * n.yzx);
    let squared = light.irradiance[7] * (n.x * n.x - n.z * n.z) + light.irradiance[8] * (n.y * n.y);
    return max((linear + mixed + squared).rgb, vec3(0)) * light.gain + run.lighting.ambient;
}

// The mean radiance in a specular lobe, from the ambient light and the environment.
fn mirrored(normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    if run.environment.levels == 0 {
        return run.lighting.ambient;
    }
    // A rough lobe leans toward the normal.
    let alpha = roughness * roughness;
    let direction = mix(reflect(-to_eye, normal), normal, alpha * alpha);
    let level = f32(run.environment.levels - 1) - ROUGHNESS_LEVELS * (1 - sqrt(roughness));
    return radiance_toward(run.environment, run.lighting.environment, direction, level) + run.lighting.ambient;
}
