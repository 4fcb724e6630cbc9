// Upwelling radiance: the light that leaves the water along a ray refracted by Snell's law.
//
// It sums a Lambertian bed under caustics, single scattering with the Henyey-Greenstein phase function, suspended motes
// and submerged objects. Each is attenuated by the Beer-Lambert law.

#include "water/bed.wgsl"
#include "water/surface.wgsl"
#include "water/surroundings.wgsl"

// A pixel's place under the surface.
struct Spot {
    footprint: FilterFootprint,
    // The water above it, in metres.
    column: f32,
    // Selects the cascades of shadow.
    view_depth: f32,
    tile_shift: vec2f,
}

// The light that leaves the water, and in the fourth channel the foam that submerged objects gather above them.
fn upwelling(incoming: vec3f, hit: Hit, angle: f32) -> vec4f {
    let ray = refract(incoming, hit.normal, 1 / WATER_INDEX);
    let per_drop = 1 / max(-ray.y, MIN_REFRACTED_DESCENT);
    var at = hit.point.xz;
    var path = ENDLESS_PATH;
    var column = OPEN_WATER_COLUMN;
    for (var turn = 0u; turn < BED_ITERATIONS * view.has_bed; turn++) {
        column = max(bed_depth(at) + hit.point.y, 0);
        path = column * per_drop;
        at = hit.point.xz + ray.xz * path;
    }

    // The ray cone's footprint on the bed. Refraction at flat water divides the cone's angle by the refractive index,
    // and in the plane of incidence also scales it by the ratio of the cosines.
    let spread = column * per_drop * angle;
    let width = hit.footprint.width + spread / WATER_INDEX;
    let long = max(hit.footprint.length + spread * -incoming.y * per_drop * per_drop / WATER_INDEX, width);
    let footprint = FilterFootprint(at, hit.footprint.axis * (long / hit.footprint.length), long, width);
    var spot = Spot(footprint, column, hit.depth, hit.tile_shift);

    let sun_at_half_depth = sun_at(column * 0.5);
    let scattered = glow(ray, column * 0.5, sun_at_half_depth);
    var light = scattered + motes(hit, ray, path) * view.sky.sunlight * view.sun_entering;
    if view.has_bed != 0 {
        light += (lit_bed(spot, sun_at_half_depth * sun_at_half_depth) - scattered) * clear_over(path);
    }
    if view.submerged.size.x == 0 {
        return vec4(light, 0);
    }

    let seen =
        look_into(view.submerged, false, incoming, hit, incoming + ray - refract(incoming, vec3(0, 1, 0), 1 / WATER_INDEX));
    if seen.light.a == 1 {
        return vec4(light, 0);
    }
    let below_level = reach_at(view.submerged, seen) * -incoming.y / (dot(incoming, view.forward) * view.squash);
    let signed_depth = below_level + (hit.point.y - view.level);
    let depth = max(signed_depth, 0);
    let clear = clear_over(depth * per_drop);
    spot.footprint.centre = hit.point.xz + ray.xz * depth * per_drop;
    spot.column = depth;
    let alpha = 1 - seen.light.a;
    let own = lit_object(spot, seen.light.rgb, sunlit(entry_of(spot), hit.depth)) * clear + scattered * (1 - clear) * alpha;
    let buried = ease(0, BURIED_FADE_DEPTH, depth - path / per_drop);
    let shown = (1 - buried) * ease(-EMERGED_FADE_HEIGHT, 0, signed_depth);
    let contact = ease(view.wet_band * CONTACT_FOAM_DEPTH, 0, depth) * view.contact_foam;
    return vec4(mix(light, own + light * seen.light.a, shown), contact * alpha * shown);
}

// Where a spot's sunlight came through the surface.
fn entry_of(spot: Spot) -> vec2f {
    return spot.footprint.centre - slant() * spot.column;
}

// The transmittance of a path through the water.
fn clear_over(path: f32) -> vec3f {
    return exp(-(view.absorption + view.scattering) * path);
}

// The part of the sunlight in the water that gets down to a depth.
fn sun_at(depth: f32) -> vec3f {
    return clear_over(depth / -view.sunbeam.y);
}

// The radiance of an endless path of water, all lit as it is at `depth`, which `sun` of the sunlight reaches.
fn glow(ray: vec3f, depth: f32, sun: vec3f) -> vec3f {
    // The Henyey-Greenstein phase function.
    let spread = max(dot(ray, view.sunbeam) * PHASE_COSINE_FACTOR + PHASE_BASE, LEAST_PHASE_SPREAD);
    let phase = PHASE_NUMERATOR / (4 * PI) / (spread * sqrt(spread)) + ISOTROPIC_PHASE;
    let ambient = exp(view.absorption * (-2 * INSCATTER_PATH_RATIO) * depth);
    let in_water = sun * view.sky.sunlight * view.sun_entering * phase + ambient * view.sky.skylight / (4 * PI);
    return in_water * view.scattering / (view.absorption + view.scattering) * INSCATTER_GAIN;
}

// The bed's radiance, where `sun` of the sunlight reaches it.
fn lit_bed(spot: Spot, sun: vec3f) -> vec3f {
    let ground = bed(spot.footprint);
    let open = mix(CREVICE_VISIBILITY, 1, ease_over(OCCLUSION_RELIEF, ground.a));
    let rise = (ground.a - MEAN_RELIEF) * RELIEF_METRES;
    let direct = sun * caustics(spot, view.focus_depth - rise) * sunlit(entry_of(spot), spot.view_depth)
        * view.sky.sunlight * view.sun_entering * -view.sunbeam.y;
    let extinction = view.absorption + view.scattering * AMBIENT_SCATTERING_LOSS;
    let ambient = exp(extinction * -AMBIENT_PATH_RATIO * spot.column) * view.sky.skylight;
    let sun_visibility = open * SUN_OCCLUSION_WEIGHT + (1 - SUN_OCCLUSION_WEIGHT);
    return ground.rgb / PI * (direct * sun_visibility + ambient * open);
}

// A submerged object's radiance, from what it would be in air. Caustics are blended in with depth, as is the sun's
// visibility.
fn lit_object(spot: Spot, light: vec3f, sun_visibility: f32) -> vec3f {
    let weight = SUBMERGED_CAUSTIC_WEIGHT * ease(0, SUBMERGED_CAUSTIC_DEPTH, spot.column);
    let focused = mix(vec3(1), caustics(spot, spot.column) * sun_visibility, weight);
    let dimmed = light / (light * SUBMERGED_KNEE + WATER_INDEX * WATER_INDEX);
    return dimmed * focused * sun_at(spot.column);
}

// The horizontal distance that sunlight travels for each metre of depth.
fn slant() -> vec2f {
    return view.sunbeam.xz / -view.sunbeam.y;
}

// The factor by which waves and ripples scale sunlight. The caustic texture is projected along the sunbeam to
// `pattern_depth`.
fn caustics(spot: Spot, pattern_depth: f32) -> vec3f {
    let shift = spot.tile_shift - slant() * pattern_depth / TILE_METRES;
    let in_tile = mapped(widened(spot.footprint, CAUSTIC_BLUR), vec2(1 / TILE_METRES, 0), shift);
    let waves = anisotropic(CAUSTICS, view.caustic_level, in_tile).rgb;
    let curvature = ripples(entry_of(spot), side_of(spot.footprint)).w;
    return waves / clamp(1 + spot.column * curvature * RIPPLE_FOCUSING, 1 / RIPPLE_FOCUS_RANGE.y, 1 / RIPPLE_FOCUS_RANGE.x);
}

// Suspended particles: drifting horizontal grids, in which a hash picks the few cells that hold a mote.
fn motes(hit: Hit, ray: vec3f, path: f32) -> vec3f {
    let blur = (hit.footprint.width + hit.footprint.length) * MOTE_CELLS;
    var light = vec3f(0);
    for (var sheet = 0u; sheet < MOTE_SHEETS; sheet++) {
        let along = (MOTE_SHEET_DEPTH + MOTE_SHEET_SPACING * f32(sheet)) / max(-ray.y, MIN_REFRACTED_DESCENT);
        let drift = vec2(MOTE_DRIFT.x + MOTE_DRIFT_STEP * f32(sheet), MOTE_DRIFT.y) * view.mote_time;
        let at = (hit.point.xz + ray.xz * along) * MOTE_CELLS + drift;
        let bits = hash(bitcast<vec2u>(vec2i(floor(at))) & vec2(MOTE_PERIOD_CELLS - 1), sheet);
        if (bits & 255) < MOTES_IN_256_CELLS && along < path && blur < MOTE_FADE.x {
            let offset = at - floor(at) - (unpack4x8unorm(bits).yz * MOTE_JITTER + MOTE_MARGIN);
            let shape = ease(1, 0, length(offset) / (blur + MOTE_RADIUS)) * ease_over(MOTE_FADE, blur)
                * exp(along * -MOTE_EXTINCTION);
            light += select(PALE_MOTE_COLOUR, DULL_MOTE_COLOUR, (bits & 255) > 0) * shape * MOTE_BRIGHTNESS;
        }
    }
    return light;
}
