// A procedural sky: an elevation gradient, cosine-power lobes for the sun's halo, and the sun's disc. A headland of
// sinusoids and value noise, with aerial perspective, stands on the horizon. A picture may replace it all.

#include "common/texture.wgsl"
#include "water/noise.wgsl"

// The sun's halo, and then the horizon's glow, from the cosine of the angle to the sun. `core` is the strength of the
// halo's innermost lobe.
fn halo(cosine: f32, core: f32) -> mat2x3f {
    let logarithm = log2(max(cosine, HALO_MIN_COSINE));
    let wide = exp2(logarithm * HALO_EXPONENTS.x);
    let near = exp2(logarithm * HALO_EXPONENTS.y);
    let inner = exp((cosine - 1) * HALO_EXPONENTS.z);
    let lobes = wide * HALO_STRENGTHS.x + near * HALO_STRENGTHS.y + inner * core;
    return mat2x3(view.sky.halo * lobes, view.sky.glow * wide);
}

fn sky_picture(direction: vec3f, blur: f32) -> vec3f {
    let scale = SKY_PICTURE_RADIUS / (1 + abs(direction.y));
    let uv = rotate(direction.xz, view.sky.picture_turn) * scale + 0.5;
    return trilinear(SKY, uv, level_for(blur * scale, view.sky.picture_level)).rgb * view.sky.picture_gain;
}

// The sky's radiance without the sun's disc. `blur` is the pixel's footprint in `direction.y`.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    if view.sky.has_picture != 0 {
        return sky_picture(direction, blur);
    }
    let lights = halo(dot(direction, view.sun), HALO_STRENGTHS.z);
    let height = pow(clamp(direction.y, 1e-30, 1), SKY_GRADIENT_EXPONENT);
    let air = mix(view.sky.horizon + lights[1], view.sky.zenith, height) + lights[0];
    let softness = blur * SKYLINE_FILTER_WIDTH + SKYLINE_MIN_SOFTNESS;
    if view.sky.has_headland == 0 || direction.y - softness > HIGHEST_LAND {
        return air;
    }
    let azimuth = atan2(direction.z, direction.x);
    let ridge = skyline(azimuth);
    return mix(air, land(direction, azimuth, ridge), ease(-1, 1, (ridge - direction.y) / softness));
}

fn skyline(azimuth: f32) -> f32 {
    let hills = dot(sin(azimuth * HILL_FREQUENCIES + HILL_PHASES), HILL_AMPLITUDES);
    let trees = (noise(vec2(azimuth * TREE_FREQUENCIES.x, TREE_NOISE_ROWS.x)) - 0.5) * TREE_HEIGHTS.x
        + (noise(vec2(azimuth * TREE_FREQUENCIES.y, TREE_NOISE_ROWS.y)) - 0.5) * TREE_HEIGHTS.y;
    return hills + trees + SKYLINE_HEIGHT;
}

fn land(direction: vec3f, azimuth: f32, ridge: f32) -> vec3f {
    let at = vec2(azimuth, direction.y) * FOLIAGE_FREQUENCY;
    let foliage = fractal(at);
    let forest = FOREST_COLOUR * (foliage * FOREST_VARIATION + FOREST_BRIGHTNESS);
    let stone =
        CLIFF_COLOUR * (fractal(at * CLIFF_NOISE_SCALE + CLIFF_NOISE_OFFSET) * CLIFF_VARIATION + CLIFF_BRIGHTNESS);
    let low = ease_over(CLIFF_TOP, saturate(direction.y / ridge) + (foliage - 0.5) * CLIFF_TOP_VARIATION);
    let cliff = ease_over(CLIFF_PATCH_EDGE, noise(vec2(azimuth * CLIFF_PATCH_FREQUENCY, CLIFF_PATCH_NOISE_ROW)));
    let ground = mix(forest, stone, low * cliff);
    let backlight = ease_over(BACKLIGHT_COSINES, dot(direction_of(direction.xz), direction_of(view.sun.xz)));
    let opacity = backlight * BACKLIGHT_HAZE + LAND_HAZE_OPACITY;
    let lit = ground * ((1 - backlight * BACKLIGHT_DARKENING) * view.sky.land_light);
    return mix(lit, view.sky.horizon * LAND_HAZE_GAIN, opacity);
}

fn sun_disc(direction: vec3f) -> vec3f {
    // The chord keeps its precision where a cosine so near to 1 does not.
    let chord = direction - view.sun;
    return view.sky.sunlight * select(SUN_DISC_GAIN, 0, view.sky.has_picture != 0) * ease_over(SUN_DISC_EDGE, dot(chord, chord));
}

// The radiance of the haze between the eye and distant water.
fn haze(direction: vec3f) -> vec3f {
    let level = direction_of(direction.xz);
    if view.sky.has_picture != 0 {
        return sky_picture(vec3(level.x, HAZE_BLUR, level.y), HAZE_BLUR);
    }
    let lights = halo(dot(level, view.sun.xz), 0);
    return (lights[0] + lights[1] + view.sky.haze) * HAZE_GAIN;
}
