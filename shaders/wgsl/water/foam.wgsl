// Foam: a lace of ridged noise, which grows with the amount of foam until it covers the water.

#include "common/maths.wgsl"
#include "water/noise.wgsl"

// The part of a pixel that foam covers. `amount` is from 0 to 1, and `width` is the pixel's footprint.
fn foam_cover(at: vec2f, width: f32, amount: f32) -> f32 {
    let ridge = abs(bed_fractal(view.patterns.foam, at) - LACE_LEVEL) * LACE_CONTRAST;
    let lace = mix(0.5, ridge, ease_over(LACE_FADE, width));
    let bubbles = (bed_noise(view.patterns.grains, at) - 0.5) * ease_over(BUBBLE_FADE, width);
    let gaps = lace + bubbles * BUBBLE_CONTRAST;
    return saturate((amount - gaps) / FOAM_SOFTNESS + 0.5) * saturate(amount * 2);
}

// Its radiance, where the sun meets it at this cosine and has this visibility.
fn foam_light(cosine: f32, sun_visibility: f32) -> vec3f {
    let direct = view.sky.sunlight * mix(max(cosine, 0), 1, FOAM_WRAP) * sun_visibility;
    return (direct + view.sky.skylight * FOAM_SKYLIGHT_GAIN) * (FOAM_ALBEDO / PI);
}
