// The sky, and the wooded headland along the horizon.

#include "common/maths.wgsl"
#include "water/noise.wgsl"

// The glow round the sun, from the cosine of the angle to it. `core` is the strength of its innermost part.
fn halo(cosine: f32, core: f32) -> vec3f {
    let logarithm = log2(max(cosine, 0.01));
    return HALO * (exp2(logarithm * 6) * 0.22 + exp2(logarithm * 64) * 0.30 + exp((cosine - 1) * 2400) * core);
}

// `blur` is how far the direction's y varies within the pixel.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    let air = mix(HORIZON, ZENITH, pow(clamp(direction.y, 1e-30, 1), 0.42)) + halo(dot(direction, view.sun), 1.6);
    let softness = blur * 1.2 + 0.0002;
    if direction.y - softness > HIGHEST_LAND {
        return air;
    }
    let azimuth = atan2(direction.z, direction.x);
    let ridge = skyline(azimuth);
    return mix(air, land(direction, azimuth, ridge), ease(-1, 1, (ridge - direction.y) / softness));
}

fn skyline(azimuth: f32) -> f32 {
    let hills = dot(sin(azimuth * vec4(2, 5, 11, 23) + vec4(0.7, 2.1, 0.3, 1.7)), vec4(0.016, 0.011, 0.006, 0.003));
    let trees = (noise(vec2(azimuth * 260, 0)) - 0.5) * 0.0045 + (noise(vec2(azimuth * 900, 3)) - 0.5) * 0.002;
    return hills + trees + 0.040;
}

fn land(direction: vec3f, azimuth: f32, ridge: f32) -> vec3f {
    let at = vec2(azimuth, direction.y) * 420;
    let foliage = fractal(at);
    let forest = vec3(0.045, 0.070, 0.042) * (foliage * 0.8 + 0.6);
    let stone = vec3(0.30, 0.28, 0.23) * (fractal(at * 1.7 + 5) * 0.7 + 0.55);
    let low = ease(0.42, 0.18, saturate(direction.y / ridge) + (foliage - 0.5) * 0.25);
    let ground = mix(forest, stone, low * ease(0.35, 0.75, noise(vec2(azimuth * 18, 1))));
    let backlight = ease(-0.3, 0.95, dot(direction_of(direction.xz), direction_of(view.sun.xz)));
    return mix(ground * (1 - backlight * 0.55), HORIZON * 0.92, backlight * 0.25 + 0.38);
}

fn sun_disc(direction: vec3f) -> vec3f {
    // The chord keeps its precision where a cosine so near to 1 does not.
    let chord = direction - view.sun;
    return SUNLIGHT * 18 * ease(8e-5, 3e-5, dot(chord, chord));
}

// The air between the eye and distant water.
fn haze(direction: vec3f) -> vec3f {
    return (halo(dot(direction_of(direction.xz), view.sun.xz), 0) + HAZE) * 0.95;
}
