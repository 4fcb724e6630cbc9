// Intersects a ray with the water's height field by fixed-point iteration, and finds the normal there.
//
// The ocean's one tile is sampled as three layers of different scales and rotations, which hides its period. Slopes too
// fine for the pixel become a variance, in an isotropic form of Olano and Baker's "LEAN Mapping" (2010). Magnified
// slopes use the cubic B-spline of Sigg and Hadwiger's "Fast Third-Order Texture Filtering" (GPU Gems 2).

#include "common/texture.wgsl"
#include "water/long_waves.wgsl"
#include "water/noise.wgsl"

struct Hit {
    distance: f32,
    // The distance along the view axis.
    depth: f32,
    point: vec3f,
    // On the eye's side.
    normal: vec3f,
    // The variance of the slopes that are too fine for the pixel.
    variance: f32,
    // From 0 to 1: how sharp a ripple's crest is here.
    crest: f32,
    footprint: FilterFootprint,
    // The shift of the ocean's first layer here, in tiles.
    tile_shift: vec2f,
}

// `side` and `angle` are those of the approach.
fn meet_surface(coming: Approach, angle: f32, side: f32) -> Hit {
    let ray = coming.ray;
    let least = coming.per_drop * MIN_EYE_CLEARANCE;
    var along = max(coming.distance, least);
    let long = along * angle * max(coming.per_drop, 1);
    var footprint = FilterFootprint(vec2(0), direction_of(ray.xz) * long, long, along * angle);
    let level = level_for(side_of(footprint) / TILE_METRES, OCEAN_LEVEL);
    let shift = tile_shift(view.eye.xz + ray.xz * along);
    for (var turn = 0u; turn < SURFACE_ITERATIONS; turn++) {
        let at = view.eye.xz + ray.xz * along;
        let height = trilinear(OCEAN, at / TILE_METRES + shift, level).x + ripples(at, side_of(footprint)).x;
        along = max(coming.distance - height * side * coming.per_drop, least);
    }
    let point = view.eye + ray * along;
    footprint.centre = point.xz;

    let first = slopes(smoothed(mapped(footprint, vec2(1 / TILE_METRES, 0), shift)));
    let second = slopes(smoothed(mapped(footprint, SECOND_LAYER, view.patterns.second_layer)));
    let fine = mapped(footprint, THIRD_LAYER, view.patterns.third_layer);
    let third = trilinear(OCEAN, fine.centre, level_for(side_of(fine), OCEAN_LEVEL)).yz;
    let rings = ripples(footprint.centre, side_of(footprint));
    let curvature = max(-rings.w, 0);
    let slope = first.xy + coming.slope
        + rotate(second.xy, SECOND_TURN * vec2(SECOND_SLOPE_WEIGHT, -SECOND_SLOPE_WEIGHT))
        + rotate(third, THIRD_TURN * vec2(THIRD_SLOPE_WEIGHT, -THIRD_SLOPE_WEIGHT)) * exp(along * -THIRD_SLOPE_FALLOFF)
        + rings.yz;

    // A back-facing normal is bent toward the eye until it is just front-facing.
    let normal = normalize(vec3(-slope.x, 1, -slope.y)) * side;
    let seen = normalize(normal - ray * max(dot(normal, ray) + MIN_VIEW_COSINE, 0));
    let crest = curvature / (curvature + CREST_CURVATURE);
    let variance = first.z + second.z * SECOND_VARIANCE_WEIGHT + coming.variance;
    return Hit(along, along * dot(ray, view.forward), point, seen, variance, crest, footprint, shift);
}

// The whole surface's height, filtered over `width` metres.
fn surface_height(at: vec2f, width: f32) -> f32 {
    let uv = at / TILE_METRES + tile_shift(at);
    return trilinear(OCEAN, uv, level_for(width / TILE_METRES, OCEAN_LEVEL)).x + ripples(at, width).x
        + long_height(at, width);
}

fn tile_shift(at: vec2f) -> vec2f {
    if view.tile_warp == 0 {
        return view.patterns.first_layer;
    }
    return vec2(warp(at + WARP_OFFSET), warp(at - WARP_OFFSET)) * view.tile_warp + view.patterns.first_layer;
}

fn warp(at: vec2f) -> f32 {
    return bed_noise(view.patterns.warp, at) + bed_noise(view.patterns.banks, at) * FINE_WARP_WEIGHT;
}

// The Fresnel reflectance of unpolarised light, from the cosine of the angle in the air.
fn fresnel(cosine: f32) -> f32 {
    let inside = sqrt(cosine * cosine + (WATER_INDEX * WATER_INDEX - 1));
    let outside = cosine * vec2(1, WATER_INDEX * WATER_INDEX);
    let amplitudes = (outside - inside) / (outside + inside);
    return dot(amplitudes, amplitudes) * 0.5;
}

// The two slopes, and their variance.
fn slopes(channels: vec4f) -> vec3f {
    return vec3(channels.yz, max(channels.w - dot(channels.yz, channels.yz), 0));
}

// The ripples' height, slopes and Laplacian, filtered over a footprint `side` metres wide.
fn ripples(at: vec2f, side: f32) -> vec4f {
    var sum = vec4f(0);
    for (var window = 0u; window < view.ripple_count; window++) {
        let uv = (at - view.ripple_corners[window].xy) / RIPPLE_METRES;
        let inside = saturate((0.5 - max(abs(uv.x - 0.5), abs(uv.y - 0.5))) * RIPPLE_EDGE_SHARPNESS);
        if inside > 0 {
            ripple_window = window;
            sum += trilinear(RIPPLES, uv, level_for(side / RIPPLE_METRES, RIPPLE_LEVEL)) * inside;
        }
    }
    return sum;
}

// Anisotropic filtering under minification. Under magnification, a cubic B-spline keeps the texels' facets out of the
// glints.
fn smoothed(footprint: FilterFootprint) -> vec4f {
    let minified = saturate(side_of(footprint) * f32(OCEAN_SIDE) - B_SPLINE_FADE_START);
    var sum = vec4f(0);
    if minified < 1 {
        sum += b_spline(footprint.centre) * (1 - minified);
    }
    if minified > 0 {
        sum += anisotropic(OCEAN, OCEAN_LEVEL, footprint) * minified;
    }
    return sum;
}

// A bicubic B-spline over sixteen texels, from four bilinear taps.
fn b_spline(uv: vec2f) -> vec4f {
    let at = uv * f32(OCEAN_SIDE) - 0.5;
    let t = at - floor(at);
    // Six times the weight of the last two texels together.
    let after = ((3 - 2 * t) * t + 3) * t + 1;
    let before = (floor(at) + 0.5 - (1 - t) * (1 - t) * (1 - t) / (6 - after)) / f32(OCEAN_SIDE);
    let beyond = (floor(at) + 1.5 + t * t * t / after) / f32(OCEAN_SIDE);
    let near = mix(bilinear(OCEAN, before, OCEAN_LEVEL), bilinear(OCEAN, vec2(beyond.x, before.y), OCEAN_LEVEL),
        after.x / 6);
    let far = mix(bilinear(OCEAN, vec2(before.x, beyond.y), OCEAN_LEVEL), bilinear(OCEAN, beyond, OCEAN_LEVEL),
        after.x / 6);
    return mix(near, far, after.y / 6);
}
