//! The bed: stones at two sizes, with sand rising through their gaps, and weed.

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3, vec2, vec3};

use super::Scene;
use super::noise::{fractal, noise};
use crate::simd::*;
use crate::texture::{Spot, anisotropic, level_for, trilinear};

const BRIGHTNESS: Vec3 = vec3(0.3, 0.55, 0.15);
/// The width of the stones' tile in the fine and the coarse layer.
const FINE_METRES: f32 = 0.78;
const COARSE_METRES: f32 = 1.326;

#[derive(Clone, Copy)]
pub(super) struct Ground<S: Simd> {
    pub(super) colour: V3<S>,
    /// Low in the gaps between stones.
    pub(super) relief: Floats<S>,
}

#[inline(always)]
fn mix_ground<S: Simd>(from: Ground<S>, to: Ground<S>, part: Floats<S>) -> Ground<S> {
    Ground { colour: V3::mix(from.colour, to.colour, part), relief: mix(from.relief, to.relief, part) }
}

#[inline(always)]
pub(super) fn bed_depth<S: Simd>(scene: &Scene<'_>, at: V2<S>) -> Floats<S> {
    let slope = (1.5 - at.y).max(0.0).min(14.0).mul_add(0.17, 0.75);
    (slope + noise(scene, at * 0.22) * 0.30 + noise(scene, at.mul_add(0.9, 7.0)) * 0.10) * scene.view.depth_scale
}

/// Its albedo and relief.
#[inline(always)]
pub(super) fn bed<S: Simd>(scene: &Scene<'_>, spot: Spot<S>) -> Ground<S> {
    let at = spot.centre;
    let coarseness = ease(0.45, 0.62, fractal(scene, at.mul_add(0.21, 40.0)));
    let turned = spot.mapped(Vec2::Y, 5.3);
    let mut ground = if coarseness.simd_eq(1.0).all_true() {
        stones(scene, turned, COARSE_METRES)
    } else if coarseness.simd_eq(0.0).all_true() {
        stones(scene, spot, FINE_METRES)
    } else {
        mix_ground(stones(scene, spot, FINE_METRES), stones(scene, turned, COARSE_METRES), coarseness)
    };
    let sand_level = (fractal(scene, at.mul_add(0.16, 3.0)) + noise(scene, at * 2.5) * 0.1 - 0.51) * 1.6;
    let cover = ease(0.02, 0.16, sand_level - ground.relief);
    if cover.simd_gt(0.0).any_true() {
        ground = mix_ground(ground, sand(scene, spot), cover);
    }

    let muted =
        V3::mix(ground.colour.dot(BRIGHTNESS), ground.colour, Floats::splat(cover.simd, 0.8)) * vec3(1.10, 1.0, 0.86);
    let patches = mix(0.62, 1.22, noise(scene, at * 0.45) * 0.65 + noise(scene, at.mul_add(1.3, 3.1)) * 0.35);
    let weed = V3::mix(1.0, vec3(0.55, 0.62, 0.40), ease(0.55, 0.85, noise(scene, at.mul_add(0.32, 11.0))) * 0.7);
    ground.colour = (muted * patches * weed).pow(1.2).mul_add(0.6 * 0.72, vec3(0.30, 0.29, 0.27) * (0.6 * 0.28));
    ground
}

/// Noise chooses among eight shifts of the tile and blends each into the next, so that it never visibly repeats.
#[inline(always)]
fn stones<S: Simd>(scene: &Scene<'_>, spot: Spot<S>, tile_metres: f32) -> Ground<S> {
    spot.width.simd.vectorize(
        #[inline(always)]
        || {
            let choice = noise(scene, spot.centre * 0.85) * 8.0;
            let (first, second) = (
                shifted(scene, spot, tile_metres, choice.floor()),
                shifted(scene, spot, tile_metres, choice.floor() + 1.0),
            );
            let brighter = (first.colour - second.colour).dot(0.1);
            mix_ground(first, second, ease(0.2, 0.8, choice - choice.floor() - brighter))
        },
    )
}

#[inline(always)]
fn shifted<S: Simd>(scene: &Scene<'_>, spot: Spot<S>, tile_metres: f32, shift: Floats<S>) -> Ground<S> {
    let spot = spot.mapped(Vec2::X / tile_metres, V2::new(sin(shift * 3.0), sin(shift * 7.0)));
    let blurred = trilinear(scene.stones, spot.centre, level_for(spot.side() * 6.0, scene.view.bed_level));
    Ground { colour: V3::from(anisotropic(scene.stones, spot)), relief: V3::from(blurred).dot(BRIGHTNESS) }
}

/// Grains and ridges fade out as they become too small for the pixel.
#[inline(always)]
fn sand<S: Simd>(scene: &Scene<'_>, spot: Spot<S>) -> Ground<S> {
    let at = spot.centre;
    let wave = sin(at.dot(vec2(0.93, 0.37) * 16.0) + noise(scene, at * 0.8) * 3.0);
    let ridges = (wave * ease(0.25, 0.08, spot.side())).mul_add(0.5, 0.5);
    let grains = mix(0.5, noise(scene, at * 40.0), ease(0.04, 0.012, spot.side()));
    let tone = V3::scaled(vec3(0.60, 0.55, 0.44), grains * 0.22 + ridges * 0.10 + 0.82);
    Ground { colour: tone * tone * 1.4, relief: ridges.mul_add(0.05, 0.42) }
}
