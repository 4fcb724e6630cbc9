//! Foam: a lace of ridged noise, which grows with the amount of foam until it covers the water.

use std::f32::consts::FRAC_1_PI;

use fearless_simd::prelude::*;
use tidemark_layout::water::foam::*;

use super::Scene;
use super::noise::{bed_fractal, bed_noise};
use crate::simd::*;

/// The part of a pixel that foam covers. `amount` is from 0 to 1, and `width` is the pixel's
/// footprint.
#[inline(always)]
pub(super) fn foam_cover<S: Simd>(
    scene: &Scene<'_>,
    at: V2<S>,
    width: Floats<S>,
    amount: Floats<S>,
) -> Floats<S> {
    outlined(
        width.simd,
        #[inline(always)]
        || {
            let patterns = &scene.view.patterns;
            let ridge = (bed_fractal(scene, &patterns.foam, at) - LACE_LEVEL).abs() * LACE_CONTRAST;
            let lace = mix(0.5, ridge, ease_over(LACE_FADE, width));
            let bubbles =
                (bed_noise(scene, &patterns.grains, at) - 0.5) * ease_over(BUBBLE_FADE, width);
            let gaps = bubbles.mul_add(BUBBLE_CONTRAST, lace);
            saturate((amount - gaps) * FOAM_SOFTNESS.recip() + 0.5) * saturate(amount * 2.0)
        },
    )
}

/// Its radiance, where the sun meets it at this cosine and has this visibility.
#[inline(always)]
pub(super) fn foam_light<S: Simd>(
    scene: &Scene<'_>,
    cosine: Floats<S>,
    sunlit: Floats<S>,
) -> V3<S> {
    let sky = &scene.view.sky;
    let direct = V3::scaled(
        sky.sunlight,
        cosine.max(0.0).mul_add(1.0 - FOAM_WRAP, FOAM_WRAP) * sunlit,
    );
    (direct + sky.skylight * FOAM_SKYLIGHT_GAIN) * (FOAM_ALBEDO * FRAC_1_PI)
}
