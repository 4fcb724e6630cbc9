//! Upwelling radiance: the light that leaves the water along a ray refracted by Snell's law.
//!
//! It sums a Lambertian bed under caustics, single scattering with the Henyey-Greenstein phase
//! function, suspended motes and submerged objects. Each is attenuated by the Beer-Lambert law.

use std::f32::consts::{FRAC_1_PI, PI};

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use tidemark_layout::water::foam::CONTACT_FOAM_DEPTH;
use tidemark_layout::water::surroundings::EMERGED_FADE_HEIGHT;
use tidemark_layout::water::underwater::*;
use tidemark_layout::water::{MOTE_CELLS, TILE_METRES, WATER_INDEX};

use super::Scene;
use super::bed::{bed, bed_depth};
use super::surface::{Hit, ripples};
use super::surroundings::{look_into, reach_at, sunlit};
use crate::simd::*;
use crate::texture::{FilterFootprint, anisotropic};

/// The light that leaves the water, and the foam that submerged objects gather above them.
#[inline(always)]
pub(super) fn upwelling<S: Simd>(
    scene: &Scene<'_>,
    incoming: V3<S>,
    hit: &Hit<S>,
    angle: Floats<S>,
) -> (V3<S>, Floats<S>) {
    let view = scene.view;
    let ray = incoming.refract(hit.normal, WATER_INDEX);
    let per_drop = 1.0 / (-ray.y).max(MIN_REFRACTED_DESCENT);
    let mut at = hit.point.xz();
    let mut path = Floats::splat(angle.simd, ENDLESS_PATH);
    let mut column = Floats::splat(angle.simd, OPEN_WATER_COLUMN);
    for _ in 0..BED_ITERATIONS * view.has_bed {
        column = (bed_depth(scene, at) + hit.point.y).max(0.0);
        path = column * per_drop;
        at = ray.xz().mul_add(path, hit.point.xz());
    }

    // The ray cone's footprint on the bed. Refraction at flat water divides the cone's angle by the
    // refractive index, and in the plane of incidence also scales it by the ratio of the cosines.
    let spread = column * per_drop * angle;
    let width = spread.mul_add(WATER_INDEX.recip(), hit.footprint.width);
    let length = (spread * -incoming.y * per_drop * per_drop)
        .mul_add(WATER_INDEX.recip(), hit.footprint.length)
        .max(width);
    let spot = Spot {
        footprint: FilterFootprint {
            centre: at,
            axis: hit.footprint.axis * (length / hit.footprint.length),
            length,
            width,
        },
        column,
        view_depth: hit.depth,
        tile_shift: hit.tile_shift,
    };

    let sun_at_half_depth = sun_at(scene, column * 0.5);
    let glow = glow(scene, ray, column * 0.5, sun_at_half_depth);
    let mut light =
        motes(scene, hit, ray, path).mul_add(view.sky.sunlight * view.sun_entering, glow);
    if view.has_bed != 0 {
        let from_bed = lit_bed(scene, &spot, &(sun_at_half_depth * sun_at_half_depth));
        light = (from_bed - glow).mul_add(clear_over(scene, path), light);
    }
    let no_foam = Floats::splat(angle.simd, 0.0);
    if view.submerged.size.x == 0 {
        return (light, no_foam);
    }

    let onward = incoming + ray - incoming.refract(V3::simd_from(angle.simd, Vec3::Y), WATER_INDEX);
    let Some(seen) = look_into(scene, view.submerged, false, incoming, hit, onward) else {
        return (light, no_foam);
    };
    let below_level = reach_at(&seen) * -incoming.y / (incoming.dot(view.forward) * view.squash);
    let signed_depth = below_level + (hit.point.y - view.level);
    let depth = signed_depth.max(0.0);
    let clear = clear_over(scene, depth * per_drop);
    let on_it = Spot {
        footprint: FilterFootprint {
            centre: ray.xz().mul_add(depth * per_drop, hit.point.xz()),
            ..spot.footprint
        },
        column: depth,
        ..spot
    };
    let alpha = 1.0 - seen.transmittance;
    let sunlit = sunlit(scene, on_it.entry(scene), hit.depth);
    let layer =
        lit_object(scene, &on_it, &seen.light, sunlit) * clear + glow * (-clear + 1.0) * alpha;
    let buried = ease(0.0, BURIED_FADE_DEPTH, depth - path / per_drop);
    let shown = (1.0 - buried) * ease(-EMERGED_FADE_HEIGHT, 0.0, signed_depth);
    let contact = ease(view.wet_band * CONTACT_FOAM_DEPTH, 0.0, depth) * view.contact_foam;
    (
        V3::mix(light, light.mul_add(seen.transmittance, layer), shown),
        contact * alpha * shown,
    )
}

/// A pixel's place under the surface.
#[derive(Clone, Copy)]
pub(super) struct Spot<S: Simd> {
    pub(super) footprint: FilterFootprint<S>,
    /// The water above it, in metres.
    pub(super) column: Floats<S>,
    /// Selects the cascades of shadow.
    pub(super) view_depth: Floats<S>,
    pub(super) tile_shift: V2<S>,
}

impl<S: Simd> Spot<S> {
    /// Where its sunlight came through the surface.
    #[inline(always)]
    fn entry(&self, scene: &Scene<'_>) -> V2<S> {
        self.footprint.centre - slant(self.column.simd, scene) * self.column
    }
}

/// The transmittance of a path through the water.
#[inline(always)]
pub(super) fn clear_over<S: Simd>(scene: &Scene<'_>, path: Floats<S>) -> V3<S> {
    V3::scaled(-(scene.view.absorption + scene.view.scattering), path).exp()
}

/// The part of the sunlight in the water that gets down to a depth.
#[inline(always)]
pub(super) fn sun_at<S: Simd>(scene: &Scene<'_>, depth: Floats<S>) -> V3<S> {
    clear_over(scene, depth * (-scene.view.sunbeam.y).recip())
}

/// The radiance of an endless path of water, all lit as it is at `depth`, which `sun` of the
/// sunlight reaches.
#[inline(always)]
pub(super) fn glow<S: Simd>(scene: &Scene<'_>, ray: V3<S>, depth: Floats<S>, sun: V3<S>) -> V3<S> {
    let view = scene.view;
    // The Henyey-Greenstein phase function.
    let spread = ray
        .dot(view.sunbeam)
        .mul_add(PHASE_COSINE_FACTOR, PHASE_BASE)
        .max(LEAST_PHASE_SPREAD);
    let phase = (PHASE_NUMERATOR / (4.0 * PI)) / (spread * spread.sqrt()) + ISOTROPIC_PHASE;
    let ambient = V3::scaled(view.absorption * (-2.0 * INSCATTER_PATH_RATIO), depth).exp();
    let in_water = sun * (view.sky.sunlight * view.sun_entering) * phase
        + ambient * (view.sky.skylight / (4.0 * PI));
    in_water * (view.scattering / (view.absorption + view.scattering) * INSCATTER_GAIN)
}

/// The bed's radiance, where `sun` of the sunlight reaches it.
#[inline(always)]
pub(super) fn lit_bed<S: Simd>(scene: &Scene<'_>, spot: &Spot<S>, sun: &V3<S>) -> V3<S> {
    let simd = spot.column.simd;
    outlined(
        simd,
        #[inline(always)]
        || {
            let view = scene.view;
            let ground = bed(scene, spot.footprint);
            let open = mix(
                CREVICE_VISIBILITY,
                1.0,
                ease_over(OCCLUSION_RELIEF, ground.relief),
            );
            let rise = (ground.relief - MEAN_RELIEF) * RELIEF_METRES;
            let direct = *sun
                * caustics(scene, spot, view.focus_depth - rise)
                * sunlit(scene, spot.entry(scene), spot.view_depth)
                * (view.sky.sunlight * view.sun_entering * -view.sunbeam.y);
            let extinction = view.absorption + view.scattering * AMBIENT_SCATTERING_LOSS;
            let ambient =
                V3::scaled(extinction * -AMBIENT_PATH_RATIO, spot.column).exp() * view.sky.skylight;
            let sun_visibility = open.mul_add(SUN_OCCLUSION_WEIGHT, 1.0 - SUN_OCCLUSION_WEIGHT);
            ground.colour * FRAC_1_PI * (direct * sun_visibility + ambient * open)
        },
    )
}

/// A submerged object's radiance, from what it would be in air. Caustics are blended in with depth, as
/// is the sun's visibility.
#[inline(always)]
pub(super) fn lit_object<S: Simd>(
    scene: &Scene<'_>,
    spot: &Spot<S>,
    light: &V3<S>,
    sunlit: Floats<S>,
) -> V3<S> {
    outlined(
        spot.column.simd,
        #[inline(always)]
        || {
            let weight = ease(0.0, SUBMERGED_CAUSTIC_DEPTH, spot.column) * SUBMERGED_CAUSTIC_WEIGHT;
            let focused = V3::mix(1.0, caustics(scene, spot, spot.column) * sunlit, weight);
            let dimmed = *light / light.mul_add(SUBMERGED_KNEE, WATER_INDEX * WATER_INDEX);
            dimmed * focused * sun_at(scene, spot.column)
        },
    )
}

/// The horizontal distance that sunlight travels for each metre of depth.
#[inline(always)]
pub(super) fn slant<S: Simd>(simd: S, scene: &Scene<'_>) -> V2<S> {
    V2::simd_from(simd, scene.view.sunbeam.xz() / -scene.view.sunbeam.y)
}

/// The factor by which waves and ripples scale sunlight. The caustic texture is projected
/// along the sunbeam to `pattern_depth`.
#[inline(always)]
fn caustics<S: Simd>(scene: &Scene<'_>, spot: &Spot<S>, pattern_depth: Floats<S>) -> V3<S> {
    let Spot {
        footprint, column, ..
    } = *spot;
    let slant = slant(column.simd, scene);
    let shift = slant.mul_add(pattern_depth * -TILE_METRES.recip(), spot.tile_shift);
    let in_tile = footprint
        .widened(CAUSTIC_BLUR)
        .mapped(Vec2::X / TILE_METRES, shift);
    let waves = V3::from(anisotropic(scene.caustics, in_tile));
    let curvature = ripples(scene, spot.entry(scene), footprint.side())[3];
    waves
        / (column * curvature)
            .mul_add(RIPPLE_FOCUSING, 1.0)
            .max(1.0 / RIPPLE_FOCUS_RANGE.y)
            .min(1.0 / RIPPLE_FOCUS_RANGE.x)
}

/// Suspended particles: drifting horizontal grids, in which a hash picks the few cells that hold a
/// mote.
#[inline(always)]
fn motes<S: Simd>(scene: &Scene<'_>, hit: &Hit<S>, ray: V3<S>, path: Floats<S>) -> V3<S> {
    let blur = (hit.footprint.width + hit.footprint.length) * MOTE_CELLS;
    let mut light = V3::simd_from(path.simd, 0.0);
    for sheet in 0..MOTE_SHEETS {
        let distance = (MOTE_SHEET_DEPTH + MOTE_SHEET_SPACING * sheet as f32)
            / (-ray.y).max(MIN_REFRACTED_DESCENT);
        let drift = vec2(MOTE_DRIFT.x + MOTE_DRIFT_STEP * sheet as f32, MOTE_DRIFT.y)
            * scene.view.mote_time;
        let at = ray
            .xz()
            .mul_add(distance, hit.point.xz())
            .mul_add(MOTE_CELLS, drift);
        let cell = at.floor();
        let last = MOTE_PERIOD_CELLS as i32 - 1;
        let bits = hash(
            cell.x.to_int::<Ints<S>>() & last,
            cell.y.to_int::<Ints<S>>() & last,
            sheet,
        )
        .cast_signed();
        let holds_one = byte(bits, 0).simd_lt(MOTES_IN_256_CELLS as f32)
            & distance.simd_lt(path)
            & blur.simd_lt(MOTE_FADE.x);
        if holds_one.any_true() {
            let offset = at
                - cell
                - V2::new(byte(bits, 1), byte(bits, 2)).mul_add(MOTE_JITTER / 255.0, MOTE_MARGIN);
            let shape = ease(1.0, 0.0, offset.dot(offset).sqrt() / (blur + MOTE_RADIUS))
                * ease_over(MOTE_FADE, blur)
                * exp(distance * -MOTE_EXTINCTION);
            let colour = V3::mix(PALE_MOTE_COLOUR, DULL_MOTE_COLOUR, byte(bits, 0).min(1.0));
            light = colour.mul_add(
                holds_one.select(shape * MOTE_BRIGHTNESS, Floats::splat(path.simd, 0.0)),
                light,
            );
        }
    }
    light
}
