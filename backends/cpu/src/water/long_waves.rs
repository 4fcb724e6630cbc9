//! Sums the long waves of open water, and marches a ray to them by the secant method.

use std::f32::consts::FRAC_PI_2;

use fearless_simd::prelude::*;
use tidemark_layout::water::long_waves::*;
use tidemark_layout::water::radiance::{HORIZON_BLEND, MIN_RAY_DESCENT};

use super::Scene;
use crate::simd::*;

/// Where a ray meets the surface, before the ocean's tile and the ripples are added to it.
#[derive(Clone, Copy)]
pub(super) struct Approach<S: Simd> {
    /// The ray, turned toward the surface if it would miss.
    pub(super) ray: V3<S>,
    /// The part of the pixel that misses.
    pub(super) missing: Floats<S>,
    pub(super) distance: Floats<S>,
    /// The length of ray that closes a metre of the gap to the surface.
    pub(super) per_drop: Floats<S>,
    pub(super) slope: V2<S>,
    /// The variance of the slopes that are too fine for the pixel.
    pub(super) variance: Floats<S>,
    /// How far the crest is past breaking, in standard deviations.
    pub(super) breaking: Floats<S>,
}

/// `side` is 1 for a ray in the air, and −1 for one in the water. `angle` is the pixel's angular
/// width, in radians.
#[inline(always)]
pub(super) fn approach<S: Simd>(
    scene: &Scene<'_>,
    ray: V3<S>,
    angle: Floats<S>,
    side: f32,
) -> Approach<S> {
    let zero = Floats::splat(angle.simd, 0.0);
    let aimed = V3::new(ray.x, (ray.y * side).min(-MIN_RAY_DESCENT) * side, ray.z).normalize();
    let per_drop = -side / aimed.y;
    let mut found = Approach {
        ray: aimed,
        missing: ease_over(HORIZON_BLEND, ray.y * side),
        distance: per_drop * (scene.view.eye.y * side),
        per_drop,
        slope: V2::new(zero, zero),
        variance: zero,
        breaking: zero,
    };
    if scene.view.long_waves.count > 0 {
        outlined(
            angle.simd,
            #[inline(always)]
            || march(scene, ray, angle, side, &mut found),
        );
    }
    found
}

/// A march ends by degrees, so that rounding cannot change a result by a whole step.
#[inline(always)]
fn march<S: Simd>(
    scene: &Scene<'_>,
    ray: V3<S>,
    angle: Floats<S>,
    side: f32,
    found: &mut Approach<S>,
) {
    let eye = scene.view.eye;
    let reach = scene.view.long_waves.reach;
    let descent = ray.y * -side;
    let growth = saturate(1.0 - descent / MARCH_LEAST_RATE) * MARCH_GROWTH;
    let mut distance = found.per_drop * (eye.y * side - reach).max(0.0);
    let mut live = Floats::splat(angle.simd, 1.0);
    let mut gap = live;
    let mut step = live;
    for index in 0..MARCH_STEPS {
        let point = ray.mul_add(distance, eye);
        let has_left = (point.y * side).simd_gt(reach) & descent.simd_le(0.0);
        let is_done = live.simd_lt(MARCH_ENDED) | has_left;
        if is_done.all_true() {
            break;
        }
        let width = distance * angle + 1e-3;
        let now = (point.y - long_height(scene, point.xz(), width)) * side;
        let rate = match index {
            0 => descent + MARCH_LEAST_RATE,
            _ => (gap - now) / (step + 1e-9),
        };
        let stride = saturate(now / reach * 4.0) * growth * distance;
        let is_far = saturate(now.abs() / (width * MARCH_TOLERANCE) - 0.5);
        live = is_done.select(live, live * is_far);
        step = (now / rate.max(MARCH_LEAST_RATE) + stride) * live;
        gap = is_done.select(gap, now);
        distance = is_done.select(distance, (distance + step).max(0.0));
    }

    // What has not met a wave by now meets the level sea.
    let is_met = live.simd_lt(0.5) | gap.simd_lt(0.0);
    found.ray = V3::select(is_met, ray, found.ray);
    found.missing = is_met.select(live * 0.0, found.missing);
    found.distance = is_met.select(distance, distance.max(found.distance));
    let length = (found.per_drop * 0.5).max(1.0).min(WAVE_MAX_ANISOTROPY);
    let at = found.ray.mul_add(found.distance, eye).xz();
    add_slopes(scene, at, found.distance * angle * length + 1e-3, found);
    let grazing = (found.slope.dot(found.ray.xz()) - found.ray.y) * side;
    found.per_drop = 1.0 / grazing.max(descent * 0.5).max(WAVE_LEAST_GRAZING);
}

fn waves<'a>(scene: &Scene<'a>) -> &'a [LongWave] {
    let all = &scene.view.long_waves;
    &all.waves[..all.count as usize]
}

/// How much of a wave a filter leaves.
#[inline(always)]
fn kept<S: Simd>(wave: &LongWave, per_width: Floats<S>) -> Floats<S> {
    saturate(per_width.mul_add(wave.wavelength / WAVE_FILTER_WIDTHS, -1.0))
}

#[inline(always)]
fn root<S: Simd>(phase: Floats<S>) -> Floats<S> {
    (WAVE_ROUNDING - sin(phase + FRAC_PI_2)).sqrt()
}

/// The long waves' height, filtered over `width` metres.
#[inline(always)]
pub(super) fn long_height<S: Simd>(scene: &Scene<'_>, at: V2<S>, width: Floats<S>) -> Floats<S> {
    outlined(
        width.simd,
        #[inline(always)]
        || {
            let per_width = 1.0 / width;
            let finest = width.reduce_min() * WAVE_FILTER_WIDTHS;
            let mut sum = Floats::splat(width.simd, 0.0);
            for wave in waves(scene) {
                if wave.wavelength < finest {
                    break;
                }
                let shape = WAVE_MEAN - root(at.dot(wave.vector) + wave.phase);
                sum = shape.mul_add(kept(wave, per_width) * wave.amplitude, sum);
            }
            sum
        },
    )
}

#[inline(always)]
fn add_slopes<S: Simd>(scene: &Scene<'_>, at: V2<S>, width: Floats<S>, sums: &mut Approach<S>) {
    let per_width = 1.0 / width;
    sums.breaking -= scene.view.long_waves.breaking_threshold;
    for wave in waves(scene) {
        let kept = kept(wave, per_width);
        let phase = at.dot(wave.vector) + wave.phase;
        let root = root(phase);
        let rise = sin(phase) / root * kept * (-0.5 * wave.amplitude);
        sums.slope = V2::new(rise, rise).mul_add(wave.vector, sums.slope);
        sums.variance += (1.0 - kept * kept) * wave.variance;
        sums.breaking += (WAVE_MEAN - root) * kept * wave.breaking;
    }
}
