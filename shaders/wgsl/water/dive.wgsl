// The view from under the water: the bed, Snell's window with total internal reflection around it, and a veil of
// scattered light in which the caustics show as shafts.

#include "water/sky.wgsl"
#include "water/underwater.wgsl"

// A straight part of a ray's path.
struct Leg {
    start: vec3f,
    ray: vec3f,
    // The length of the path up to its start.
    before: f32,
    length: f32,
}

// How far above the surface a ray crosses the lens's dome, in metres.
fn dome_clearance(ray: vec3f) -> f32 {
    if view.medium != EYE_AT_SURFACE {
        return select(-1.0, 1.0, view.medium == EYE_IN_AIR);
    }
    let point = view.eye + ray * DOME_RADIUS;
    return point.y - surface_height(point.xz, 1e-3);
}

// A pixel's radiance and its view depth, which is zero where the ray meets nothing.
fn dive(pixel: vec2f, ray: vec3f, angle: f32) -> vec4f {
    var path = bed_distance(view.eye, ray);
    let coming = approach(ray, angle, -1);
    let sees_surface = coming.missing < 0.5 && coming.distance < path;

    // A ray ends on the bed either at once, or after the surface has reflected it.
    var last = Leg(view.eye, ray, 0, path);
    var hit: Hit;
    if sees_surface {
        hit = meet_surface(coming, angle, -1);
        let mirrored = reflect(ray, hit.normal);
        let downward = normalize(vec3(mirrored.x, min(mirrored.y, -MIN_REFLECTED_DESCENT), mirrored.z));
        last = Leg(hit.point, downward, hit.distance, bed_distance(hit.point, downward));
        path = hit.distance;
    }
    var light = at_end(last, angle);
    if sees_surface {
        light = underside(ray, hit, angle, last, light);
    }
    return vec4(veiled(pixel, ray, path, vec4(light, 1)), select(0, path * dot(ray, view.forward), path < ENDLESS_PATH));
}

// By sphere tracing. `ENDLESS_PATH` where the ray misses.
fn bed_distance(start: vec3f, ray: vec3f) -> f32 {
    if view.has_bed == 0 {
        return ENDLESS_PATH;
    }
    let slope = BED_SLOPE_BOUND * view.depth_scale;
    let per_gap = 1 / (max(-ray.y, 0) + slope);
    var along = 0.0;
    var gap = 0.0;
    for (var turn = 0u; turn < BED_STEPS; turn++) {
        along = max(along + gap * per_gap, 0);
        let point = start + ray * along;
        gap = point.y + bed_depth(point.xz);
    }
    let rest = gap / max(-ray.y, select(1e-6, slope, gap < along * BED_TOLERANCE));
    return clamp(along + rest, 0, ENDLESS_PATH);
}

// The bed's radiance at the end of a leg.
fn at_end(leg: Leg, angle: f32) -> vec3f {
    if view.has_bed == 0 {
        return vec3(0);
    }
    let spot = spot_at(leg.start + leg.ray * leg.length, leg.ray, leg.before + leg.length, angle);
    return lit_bed(spot, sun_at(spot.column));
}

// The footprint of a ray cone on level ground.
fn spot_at(point: vec3f, ray: vec3f, along: f32, angle: f32) -> Spot {
    let width = along * angle + 1e-5;
    let long = width / max(abs(ray.y), MIN_REFRACTED_DESCENT);
    let footprint = FilterFootprint(point.xz, direction_of(ray.xz) * long, long, width);
    return Spot(footprint, max(-point.y, 0), along, tile_shift(point.xz));
}

// The surface from below. `from_bed` is the radiance at the end of the reflected ray.
fn underside(ray: vec3f, hit: Hit, angle: f32, reflection: Leg, from_bed: vec3f) -> vec3f {
    let depth = scattering_depth(reflection.start, reflection.ray, reflection.length);
    let scattered = glow(reflection.ray, depth, sun_at(depth));
    var reflected = mix(scattered, from_bed, clear_over(reflection.length));
    let seen = look_into(view.mirrored_below, true, ray, hit, reflection.ray * vec3(1, -1, 1));
    if seen.light.a < 1 {
        let clear = clear_over(max(reach_at(view.mirrored_below, seen), 0));
        let own = seen.light.rgb / (WATER_INDEX * WATER_INDEX) * sun_at(depth) * clear;
        reflected = reflected * seen.light.a + own + scattered * (1 - clear) * (1 - seen.light.a);
    }

    // Beyond the critical angle the cosine outside is zero, where the reflectance is 1.
    let inside = -dot(ray, hit.normal);
    let outside = sqrt(max(1 - (1 - inside * inside) * (WATER_INDEX * WATER_INDEX), 0));
    if outside == 0 {
        return reflected;
    }
    let bent = normalize(ray * WATER_INDEX + hit.normal * (inside * WATER_INDEX - outside));
    let upward = vec3(bent.x, abs(bent.y), bent.z);
    let roughness = hit.variance + WINDOW_SUN_ROUGHNESS;
    let chord = upward - view.sun;
    let lobe = exp(-dot(chord, chord) / roughness) / roughness * (WINDOW_SUN_GAIN / PI);
    let heavens = sky(upward, sqrt(hit.variance) + angle * WATER_INDEX) + view.sky.sunlight * lobe;
    let tilt = hit.normal * vec3(EMERGED_DISTORTION, 0, EMERGED_DISTORTION);
    let standing = look_into(view.emerged, false, ray, hit, ray + tilt).light;
    let above = standing.rgb + heavens * standing.a;
    return mix(above * (WATER_INDEX * WATER_INDEX), reflected, fresnel(outside));
}

// The depth whose light stands for that along a path.
fn scattering_depth(start: vec3f, ray: vec3f, path: f32) -> f32 {
    let reach = min(path * 0.5, SCATTERING_REACH / (view.absorption.y + view.scattering.y));
    return max(-(start.y + ray.y * reach), 0);
}

// Radiance as it reaches the eye along a path. Its fourth channel is the part of the pixel that it covers.
fn veiled(pixel: vec2f, ray: vec3f, path: f32, light: vec4f) -> vec3f {
    let depth = scattering_depth(view.eye, ray, path);
    let scattered = glow(ray, depth, sun_at(depth) * shafts(pixel, ray, path)) * light.a;
    return mix(scattered, light.rgb, clear_over(path));
}

// The factor by which the waves focus sunlight on the start of a ray, from jittered samples.
fn shafts(pixel: vec2f, ray: vec3f, path: f32) -> f32 {
    let jitter = f32((u32(pixel.x) * SHAFT_DITHER_X + u32(pixel.y) * SHAFT_DITHER_Y) & 255) / 256;
    let spacing = min(path, SHAFT_METRES) / f32(SHAFT_SAMPLES);
    var sum = 0.0;
    for (var index = 0u; index < SHAFT_SAMPLES; index++) {
        let point = view.eye + ray * ((jitter + f32(index)) * spacing);
        let entry = point.xz + slant() * point.y;
        sum += bilinear(CAUSTICS, entry / TILE_METRES + view.patterns.first_layer, SHAFT_LEVEL).g;
    }
    return max((sum / f32(SHAFT_SAMPLES) - 1) * SHAFT_CONTRAST + 1, 0);
}
