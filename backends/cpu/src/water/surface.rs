//! Intersects a ray with the water's height field by fixed-point iteration, and finds the normal
//! there.
//!
//! The ocean's one tile is sampled as three layers of different scales and rotations, which hides
//! its period. Slopes too fine for the pixel become a variance, in an isotropic form of Olano and
//! Baker's "LEAN Mapping" (2010). Magnified slopes use the cubic B-spline of Sigg and Hadwiger's
//! "Fast Third-Order Texture Filtering" (GPU Gems 2).

use fearless_simd::prelude::*;
use glam::{Vec2, vec2};
use tidemark_layout::water::surface::*;
use tidemark_layout::water::{
    OCEAN_LEVEL, OCEAN_SIDE, RIPPLE_LEVEL, RIPPLE_METRES, SECOND_LAYER, THIRD_LAYER, TILE_METRES,
    WATER_INDEX,
};

use super::Scene;
use super::long_waves::{Approach, long_height};
use super::noise::bed_noise;
use super::tables::Slopes;
use crate::simd::*;
use crate::texture::{
    Channels, FilterFootprint, anisotropic, bilinear, level_for, mix_channels, trilinear,
};

#[derive(Clone, Copy)]
pub(super) struct Hit<S: Simd> {
    pub(super) distance: Floats<S>,
    /// The distance along the view axis.
    pub(super) depth: Floats<S>,
    pub(super) point: V3<S>,
    /// On the eye's side.
    pub(super) normal: V3<S>,
    /// The variance of the slopes that are too fine for the pixel.
    pub(super) variance: Floats<S>,
    /// From 0 to 1: how sharp a ripple's crest is here.
    pub(super) crest: Floats<S>,
    pub(super) footprint: FilterFootprint<S>,
    /// The shift of the ocean's first layer here, in tiles.
    pub(super) tile_shift: V2<S>,
}

/// `side` and `angle` are those of the approach.
#[inline(always)]
pub(super) fn meet_surface<S: Simd>(
    scene: &Scene<'_>,
    approach: &Approach<S>,
    angle: Floats<S>,
    side: f32,
) -> Hit<S> {
    let eye = scene.view.eye;
    let Approach { ray, per_drop, .. } = *approach;
    let patterns = &scene.view.patterns;
    let least = per_drop * MIN_EYE_CLEARANCE;
    let mut distance = approach.distance.max(least);
    let width = distance * angle;
    let length = width * per_drop.max(1.0);
    let mut footprint = FilterFootprint {
        centre: ray.xz(),
        axis: ray.xz().normalize() * length,
        length,
        width,
    };
    let level = level_for(footprint.side() * TILE_METRES.recip(), OCEAN_LEVEL);
    let tile_shift = tile_shift(scene, ray.mul_add(distance, eye).xz());
    for _ in 0..SURFACE_ITERATIONS {
        footprint.centre = ray.mul_add(distance, eye).xz();
        let uv = footprint.centre.mul_add(TILE_METRES.recip(), tile_shift);
        let height = trilinear(scene.heights, uv, level)[0]
            + ripples(scene, footprint.centre, footprint.side())[0];
        distance = (height * -side)
            .mul_add(per_drop, approach.distance)
            .max(least);
    }
    let point = ray.mul_add(distance, eye);
    footprint.centre = point.xz();

    let (first, first_variance) = slopes(smoothed(
        scene.slopes,
        footprint.mapped(Vec2::X / TILE_METRES, tile_shift),
    ));
    let (second, second_variance) = slopes(smoothed(
        scene.slopes,
        footprint.mapped(SECOND_LAYER, patterns.second_layer),
    ));
    let fine = footprint.mapped(THIRD_LAYER, patterns.third_layer);
    let third = V2::from(trilinear(
        scene.slopes,
        fine.centre,
        level_for(fine.side(), OCEAN_LEVEL),
    ));
    let rings = ripples(scene, footprint.centre, footprint.side());
    let curvature = (-rings[3]).max(0.0);
    let slope = first
        + approach.slope
        + second.rotate(SECOND_TURN * vec2(SECOND_SLOPE_WEIGHT, -SECOND_SLOPE_WEIGHT))
        + third.rotate(THIRD_TURN * vec2(THIRD_SLOPE_WEIGHT, -THIRD_SLOPE_WEIGHT))
            * exp(distance * -THIRD_SLOPE_FALLOFF)
        + V2::new(rings[1], rings[2]);

    // A back-facing normal is bent toward the eye until it is just front-facing.
    let normal = V3::new(-slope.x, Floats::splat(angle.simd, 1.0), -slope.y).normalize() * side;
    let normal = ray
        .mul_add(-(normal.dot(ray) + MIN_VIEW_COSINE).max(0.0), normal)
        .normalize();
    Hit {
        distance,
        depth: distance * ray.dot(scene.view.forward),
        point,
        normal,
        variance: second_variance.mul_add(SECOND_VARIANCE_WEIGHT, first_variance)
            + approach.variance,
        crest: curvature / (curvature + CREST_CURVATURE),
        footprint,
        tile_shift,
    }
}

/// The whole surface's height, filtered over `width` metres.
#[inline(always)]
pub(super) fn surface_height<S: Simd>(scene: &Scene<'_>, at: V2<S>, width: Floats<S>) -> Floats<S> {
    outlined(
        width.simd,
        #[inline(always)]
        || {
            let uv = at.mul_add(TILE_METRES.recip(), tile_shift(scene, at));
            let level = level_for(width * TILE_METRES.recip(), OCEAN_LEVEL);
            trilinear(scene.heights, uv, level)[0]
                + ripples(scene, at, width)[0]
                + long_height(scene, at, width)
        },
    )
}

#[inline(always)]
pub(super) fn tile_shift<S: Simd>(scene: &Scene<'_>, at: V2<S>) -> V2<S> {
    let view = scene.view;
    if view.tile_warp == 0.0 {
        return V2::simd_from(at.x.simd, view.patterns.first_layer);
    }
    outlined(
        at.x.simd,
        #[inline(always)]
        || {
            let x = warp(scene, at + WARP_OFFSET);
            let z = warp(scene, at - WARP_OFFSET);
            V2::new(x, z).mul_add(view.tile_warp, view.patterns.first_layer)
        },
    )
}

#[inline(always)]
fn warp<S: Simd>(scene: &Scene<'_>, at: V2<S>) -> Floats<S> {
    let patterns = &scene.view.patterns;
    let broad = bed_noise(scene, &patterns.warp, at);
    bed_noise(scene, &patterns.banks, at).mul_add(FINE_WARP_WEIGHT, broad)
}

/// The Fresnel reflectance of unpolarised light, from the cosine of the angle in the air.
#[inline(always)]
pub(super) fn fresnel<S: Simd>(cosine: Floats<S>) -> Floats<S> {
    let inside = cosine
        .mul_add(cosine, WATER_INDEX * WATER_INDEX - 1.0)
        .sqrt();
    let scaled = cosine * (WATER_INDEX * WATER_INDEX);
    let amplitudes = V2::new(
        (cosine - inside) / (cosine + inside),
        (scaled - inside) / (scaled + inside),
    );
    amplitudes.dot(amplitudes) * 0.5
}

#[inline(always)]
fn slopes<S: Simd>([x, z, square]: Channels<S, 3>) -> (V2<S>, Floats<S>) {
    let slope = V2::new(x, z);
    (slope, (square - slope.dot(slope)).max(0.0))
}

/// The ripples' height, slopes and Laplacian, filtered over a footprint `side` metres wide.
#[inline(always)]
pub(super) fn ripples<S: Simd>(scene: &Scene<'_>, at: V2<S>, side: Floats<S>) -> Channels<S> {
    let mut sum = [Floats::splat(side.simd, 0.0); 4];
    let fields = scene.ripples.iter().map_while(Option::as_deref);
    for (field, corner) in fields.zip(&scene.view.ripple_corners) {
        let uv = (at - vec2(corner.x, corner.y)) * RIPPLE_METRES.recip();
        let inside =
            saturate((0.5 - (uv.x - 0.5).abs().max((uv.y - 0.5).abs())) * RIPPLE_EDGE_SHARPNESS);
        if inside.simd_gt(0.0).any_true() {
            let level = level_for(side * RIPPLE_METRES.recip(), RIPPLE_LEVEL);
            let own: Channels<S> = trilinear(field, uv, level);
            for channel in 0..4 {
                sum[channel] = own[channel].mul_add(inside, sum[channel]);
            }
        }
    }
    sum
}

/// Anisotropic filtering under minification. Under magnification, a cubic B-spline keeps the
/// texels' facets out of the glints.
#[inline(always)]
fn smoothed<S: Simd>(ocean: &Slopes, footprint: FilterFootprint<S>) -> Channels<S, 3> {
    let minified = saturate(
        footprint
            .side()
            .mul_add(OCEAN_SIDE as f32, -B_SPLINE_FADE_START),
    );
    if minified.simd_eq(1.0).all_true() {
        return anisotropic(ocean, footprint);
    }
    let spline = b_spline(ocean, footprint.centre);
    if minified.simd_eq(0.0).all_true() {
        spline
    } else {
        mix_channels(spline, anisotropic(ocean, footprint), minified)
    }
}

/// A bicubic B-spline over sixteen texels, from four bilinear taps.
#[inline(always)]
fn b_spline<S: Simd>(ocean: &Slopes, uv: V2<S>) -> Channels<S, 3> {
    uv.x.simd.vectorize(
        #[inline(always)]
        || {
            let at = uv.mul_add(OCEAN_SIDE as f32, -0.5);
            let cell = at.floor();
            let t = at - at.floor();
            let rest = -t + 1.0;
            // Six times the weights of the first and the last texel, and of the last two together.
            let first = rest * rest * rest;
            let last = t * t * t;
            let after = t.mul_add(-2.0, 3.0).mul_add(t, 3.0).mul_add(t, 1.0);
            let before = (cell + 0.5 - first / (-after + 6.0)) * (OCEAN_SIDE as f32).recip();
            let beyond = (cell + 1.5 + last / after) * (OCEAN_SIDE as f32).recip();
            let level = Ints::splat(t.x.simd, OCEAN_LEVEL as i32);
            let part = after * (1.0 / 6.0);
            let corners = [
                before,
                V2::new(beyond.x, before.y),
                V2::new(before.x, beyond.y),
                beyond,
            ];
            let [a, b, c, d] = bilinear(ocean, corners, level);
            mix_channels(
                mix_channels(a, b, part.x),
                mix_channels(c, d, part.x),
                part.y,
            )
        },
    )
}
