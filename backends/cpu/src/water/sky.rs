//! The sky, and the wooded headland along the horizon.

use fearless_simd::prelude::*;
use glam::{Vec3Swizzles, vec3};
use tidemark_layout::water::{HALO, HAZE, HIGHEST_LAND, HORIZON, SUNLIGHT, ZENITH};

use super::Scene;
use super::noise::{fractal, noise};
use crate::simd::*;

/// The glow round the sun, from the cosine of the angle to it. `core` is the strength of its innermost part.
#[inline(always)]
fn halo<S: Simd>(cosine: Floats<S>, core: f32) -> V3<S> {
    let log = log2(cosine.max(0.01));
    let (wide, near, inner) = (exp2(log * 6.0), exp2((log * 64.0).max(-60.0)), exp((cosine - 1.0) * 2400.0));
    V3::scaled(HALO, wide * 0.22 + near * 0.30 + inner * core)
}

/// `blur` is how far the direction's y varies within the pixel.
#[inline(always)]
pub(super) fn sky<S: Simd>(scene: &Scene<'_>, direction: V3<S>, blur: Floats<S>) -> V3<S> {
    let air = V3::mix(HORIZON, ZENITH, pow(saturate(direction.y), 0.42)) + halo(direction.dot(scene.view.sun), 1.6);
    let softness = blur.mul_add(1.2, 0.0002);
    if (direction.y - softness).simd_gt(HIGHEST_LAND).all_true() {
        return air;
    }
    blur.simd.vectorize(
        #[inline(always)]
        || {
            let azimuth = atan2(direction.z, direction.x);
            let ridge = skyline(scene, azimuth);
            V3::mix(air, land(scene, direction, azimuth, ridge), ease(-1.0, 1.0, (ridge - direction.y) / softness))
        },
    )
}

#[inline(always)]
fn skyline<S: Simd>(scene: &Scene<'_>, azimuth: Floats<S>) -> Floats<S> {
    let hills = sin(azimuth.mul_add(2.0, 0.7)) * 0.016
        + sin(azimuth.mul_add(5.0, 2.1)) * 0.011
        + sin(azimuth.mul_add(11.0, 0.3)) * 0.006
        + sin(azimuth.mul_add(23.0, 1.7)) * 0.003;
    let trees =
        (around(scene, azimuth * 260.0, 0.0) - 0.5) * 0.0045 + (around(scene, azimuth * 900.0, 3.0) - 0.5) * 0.002;
    hills + trees + 0.040
}

#[inline(always)]
fn around<S: Simd>(scene: &Scene<'_>, along: Floats<S>, row: f32) -> Floats<S> {
    noise(scene, V2::new(along, Floats::splat(along.simd, row)))
}

#[inline(always)]
fn land<S: Simd>(scene: &Scene<'_>, direction: V3<S>, azimuth: Floats<S>, ridge: Floats<S>) -> V3<S> {
    let at = V2::new(azimuth, direction.y) * 420.0;
    let foliage = fractal(scene, at);
    let forest = V3::scaled(vec3(0.045, 0.070, 0.042), foliage.mul_add(0.8, 0.6));
    let stone = V3::scaled(vec3(0.30, 0.28, 0.23), fractal(scene, at.mul_add(1.7, 5.0)).mul_add(0.7, 0.55));
    let low = ease(0.42, 0.18, saturate(direction.y / ridge) + (foliage - 0.5) * 0.25);
    let ground = V3::mix(forest, stone, low * ease(0.35, 0.75, around(scene, azimuth * 18.0, 1.0)));
    let backlight = ease(-0.3, 0.95, direction.xz().normalize().dot(scene.view.sun.xz().normalize_or_zero()));
    V3::mix(ground * backlight.mul_add(-0.55, 1.0), HORIZON * 0.92, backlight.mul_add(0.25, 0.38))
}

#[inline(always)]
pub(super) fn sun_disc<S: Simd>(scene: &Scene<'_>, direction: V3<S>) -> V3<S> {
    // The chord keeps its precision where a cosine so near to 1 does not.
    let chord = direction - scene.view.sun;
    V3::scaled(SUNLIGHT * 18.0, ease(8e-5, 3e-5, chord.dot(chord)))
}

/// The air between the eye and distant water.
#[inline(always)]
pub(super) fn haze<S: Simd>(scene: &Scene<'_>, direction: V3<S>) -> V3<S> {
    (halo(direction.xz().normalize().dot(scene.view.sun.xz()), 0.0) + HAZE) * 0.95
}
