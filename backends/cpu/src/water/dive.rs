//! The view from under the water: the bed, Snell's window with total internal reflection around it,
//! and a veil of scattered light in which the caustics show as shafts.

use std::f32::consts::PI;

use fearless_simd::prelude::*;
use tidemark_layout::water::dive::*;
use tidemark_layout::water::underwater::{ENDLESS_PATH, MIN_REFRACTED_DESCENT};
use tidemark_layout::water::{TILE_METRES, WATER_INDEX};

use super::Scene;
use super::bed::bed_depth;
use super::long_waves::approach;
use super::sky::sky;
use super::surface::{Hit, fresnel, meet_surface, surface_height, tile_shift};
use super::surroundings::{look_into, reach_at};
use super::underwater::{Spot, clear_over, glow, lit_bed, slant, sun_at};
use crate::simd::*;
use crate::texture::{FilterFootprint, bilinear};

/// How far above the surface a ray crosses the lens's dome, in metres.
#[inline(always)]
pub(super) fn dome_clearance<S: Simd>(scene: &Scene<'_>, ray: V3<S>) -> Floats<S> {
    let simd = ray.x.simd;
    match scene.view.medium {
        EYE_IN_AIR => Floats::splat(simd, 1.0),
        EYE_IN_WATER => Floats::splat(simd, -1.0),
        _ => {
            let point = ray.mul_add(DOME_RADIUS, scene.view.eye);
            point.y - surface_height(scene, point.xz(), Floats::splat(simd, 1e-3))
        }
    }
}

/// A pixel's radiance and its view depth, which is infinite where the ray meets nothing.
#[inline(always)]
pub(super) fn dive<S: Simd>(
    scene: &Scene<'_>,
    pixel: V2<S>,
    ray: V3<S>,
    angle: Floats<S>,
) -> (V3<S>, Floats<S>) {
    let simd = angle.simd;
    let view = scene.view;
    let eye = V3::simd_from(simd, view.eye);
    let to_bed = bed_distance(scene, &eye, &ray);
    let approach = approach(scene, ray, angle, -1.0);
    let sees_surface = approach.missing.simd_lt(0.5) & approach.distance.simd_lt(to_bed);

    // A ray ends on the bed either at once, or after the surface has reflected it.
    let mut last = Leg {
        start: eye,
        ray,
        before: Floats::splat(simd, 0.0),
        length: to_bed,
    };
    let mut path = to_bed;
    let mut hit = None;
    if sees_surface.any_true() {
        let met = hit.insert(meet_surface(scene, &approach, angle, -1.0));
        let mirrored = mirrored(ray, met);
        last = Leg {
            start: V3::select(sees_surface, met.point, eye),
            ray: V3::select(sees_surface, mirrored, ray),
            before: sees_surface.select(met.distance, last.before),
            length: sees_surface.select(bed_distance(scene, &met.point, &mirrored), to_bed),
        };
        path = sees_surface.select(met.distance, to_bed);
    }
    let mut light = at_end(scene, &last, angle);
    if let Some(hit) = &hit {
        let from_surface = underside(scene, ray, hit, angle, &last, light);
        light = V3::select(sees_surface, from_surface, light);
    }
    let depth = path * ray.dot(view.forward);
    let infinity = Floats::splat(simd, f32::INFINITY);
    (
        veiled(scene, pixel, ray, path, (light, Floats::splat(simd, 1.0))),
        path.simd_lt(ENDLESS_PATH).select(depth, infinity),
    )
}

/// A straight part of a ray's path.
struct Leg<S: Simd> {
    start: V3<S>,
    ray: V3<S>,
    /// The length of the path up to its start.
    before: Floats<S>,
    length: Floats<S>,
}

#[inline(always)]
fn mirrored<S: Simd>(ray: V3<S>, hit: &Hit<S>) -> V3<S> {
    let mirrored = hit.normal.mul_add(ray.dot(hit.normal) * -2.0, ray);
    V3::new(
        mirrored.x,
        mirrored.y.min(-MIN_REFLECTED_DESCENT),
        mirrored.z,
    )
    .normalize()
}

/// By sphere tracing. [`ENDLESS_PATH`] where the ray misses.
#[inline(always)]
fn bed_distance<S: Simd>(scene: &Scene<'_>, start: &V3<S>, ray: &V3<S>) -> Floats<S> {
    let simd = ray.x.simd;
    let endless = Floats::splat(simd, ENDLESS_PATH);
    if scene.view.has_bed == 0 {
        return endless;
    }
    outlined(
        simd,
        #[inline(always)]
        || {
            let slope = BED_SLOPE_BOUND * scene.view.depth_scale;
            let per_gap = 1.0 / ((-ray.y).max(0.0) + slope);
            let mut distance = Floats::splat(simd, 0.0);
            let mut gap = distance;
            for _ in 0..BED_STEPS {
                distance = gap.mul_add(per_gap, distance).max(0.0);
                let point = ray.mul_add(distance, *start);
                gap = point.y + bed_depth(scene, point.xz());
            }
            let is_met = gap.simd_lt(distance * BED_TOLERANCE);
            let rest = gap / is_met.select((-ray.y).max(slope), (-ray.y).max(1e-6));
            (distance + rest).max(0.0).min(endless)
        },
    )
}

/// The bed's radiance at the end of a leg.
#[inline(always)]
fn at_end<S: Simd>(scene: &Scene<'_>, leg: &Leg<S>, angle: Floats<S>) -> V3<S> {
    if scene.view.has_bed == 0 {
        return V3::simd_from(angle.simd, 0.0);
    }
    let point = leg.ray.mul_add(leg.length, leg.start);
    let distance = leg.before + leg.length;
    let spot = spot_at(scene, point, leg.ray, distance, angle);
    lit_bed(scene, &spot, &sun_at(scene, spot.column))
}

/// The footprint of a ray cone on level ground.
#[inline(always)]
pub(super) fn spot_at<S: Simd>(
    scene: &Scene<'_>,
    point: V3<S>,
    ray: V3<S>,
    distance: Floats<S>,
    angle: Floats<S>,
) -> Spot<S> {
    let width = distance.mul_add(angle, 1e-5);
    let length = width / ray.y.abs().max(MIN_REFRACTED_DESCENT);
    Spot {
        footprint: FilterFootprint {
            centre: point.xz(),
            axis: ray.xz().normalize() * length,
            length,
            width,
        },
        column: (-point.y).max(0.0),
        view_depth: distance,
        tile_shift: tile_shift(scene, point.xz()),
    }
}

/// The surface from below. `from_bed` is the radiance at the end of the reflected ray.
#[inline(always)]
fn underside<S: Simd>(
    scene: &Scene<'_>,
    ray: V3<S>,
    hit: &Hit<S>,
    angle: Floats<S>,
    reflection: &Leg<S>,
    from_bed: V3<S>,
) -> V3<S> {
    let view = scene.view;
    let depth = scattering_depth(scene, reflection.start, reflection.ray, reflection.length);
    let glow = glow(scene, reflection.ray, depth, sun_at(scene, depth));
    let mut reflected = (from_bed - glow).mul_add(clear_over(scene, reflection.length), glow);
    let onward = reflection.ray * glam::Vec3::new(1.0, -1.0, 1.0);
    if let Some(seen) = look_into(scene, view.mirrored_below, true, ray, hit, onward) {
        let clear = clear_over(scene, reach_at(&seen).max(0.0));
        let own = seen.light * WATER_INDEX.powi(-2) * sun_at(scene, depth) * clear;
        let scattered = glow * (-clear + 1.0) * (1.0 - seen.transmittance);
        reflected = reflected.mul_add(seen.transmittance, own + scattered);
    }

    // Beyond the critical angle the cosine outside is zero, where the reflectance is 1.
    let inside = -ray.dot(hit.normal);
    let sine_squared = inside.mul_add(-inside, 1.0) * (WATER_INDEX * WATER_INDEX);
    let outside = (1.0 - sine_squared).max(0.0).sqrt();
    if outside.simd_eq(0.0).all_true() {
        return reflected;
    }
    let bend = inside.mul_add(WATER_INDEX, -outside);
    let upward = hit.normal.mul_add(bend, ray * WATER_INDEX).normalize();
    let upward = V3::new(upward.x, upward.y.abs(), upward.z);
    let roughness = hit.variance + WINDOW_SUN_ROUGHNESS;
    let chord = upward - view.sun;
    let lobe = exp(-chord.dot(chord) / roughness) / roughness * (WINDOW_SUN_GAIN / PI);
    let mut above = sky(scene, upward, hit.variance.sqrt() + angle * WATER_INDEX)
        + V3::scaled(view.sky.sunlight, lobe);
    let tilt = hit.normal * glam::Vec3::new(EMERGED_DISTORTION, 0.0, EMERGED_DISTORTION);
    if let Some(seen) = look_into(scene, view.emerged, false, ray, hit, ray + tilt) {
        above = above.mul_add(seen.transmittance, seen.light);
    }
    V3::mix(
        above * (WATER_INDEX * WATER_INDEX),
        reflected,
        fresnel(outside),
    )
}

/// The depth whose light stands for that along a path.
#[inline(always)]
fn scattering_depth<S: Simd>(
    scene: &Scene<'_>,
    start: V3<S>,
    ray: V3<S>,
    path: Floats<S>,
) -> Floats<S> {
    let free_path = (scene.view.absorption.y + scene.view.scattering.y).recip();
    let reach = (path * 0.5).min(free_path * SCATTERING_REACH);
    (-ray.y.mul_add(reach, start.y)).max(0.0)
}

/// Radiance as it reaches the eye along a path. `alpha` is the part of the pixel that it covers.
#[inline(always)]
pub(super) fn veiled<S: Simd>(
    scene: &Scene<'_>,
    pixel: V2<S>,
    ray: V3<S>,
    path: Floats<S>,
    (light, alpha): (V3<S>, Floats<S>),
) -> V3<S> {
    outlined(
        path.simd,
        #[inline(always)]
        || {
            let eye = V3::simd_from(path.simd, scene.view.eye);
            let depth = scattering_depth(scene, eye, ray, path);
            let sun = sun_at(scene, depth) * shafts(scene, pixel, ray, path);
            let glow = glow(scene, ray, depth, sun) * alpha;
            (light - glow).mul_add(clear_over(scene, path), glow)
        },
    )
}

/// The factor by which the waves focus sunlight on the start of a ray, from jittered samples.
#[inline(always)]
fn shafts<S: Simd>(scene: &Scene<'_>, pixel: V2<S>, ray: V3<S>, path: Floats<S>) -> Floats<S> {
    let simd = path.simd;
    let view = scene.view;
    let dither = pixel.x.to_int::<Ints<S>>() * SHAFT_DITHER_X as i32
        + pixel.y.to_int::<Ints<S>>() * SHAFT_DITHER_Y as i32;
    let jitter = byte(dither, 0) / 256.0;
    let step = path.min(SHAFT_METRES) / SHAFT_SAMPLES as f32;
    let level = Ints::splat(simd, SHAFT_LEVEL as i32);
    let mut sum = Floats::splat(simd, 0.0);
    for sample in 0..SHAFT_SAMPLES {
        let point = ray.mul_add((jitter + sample as f32) * step, view.eye);
        let entry = slant(simd, scene).mul_add(point.y, point.xz());
        let uv = entry.mul_add(TILE_METRES.recip(), view.patterns.first_layer);
        let [[_, green, _]] = bilinear(scene.caustics, [uv], level);
        sum += green;
    }
    (sum / SHAFT_SAMPLES as f32 - 1.0)
        .mul_add(SHAFT_CONTRAST, 1.0)
        .max(0.0)
}
