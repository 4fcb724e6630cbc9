//! Shades the water and the sky by casting one ray a pixel. There is no mesh.
//!
//! The exact Fresnel reflectance of a dielectric blends reflection with upwelling light. The sun's
//! glint is a microfacet BRDF: a Beckmann distribution with height-correlated Smith masking.
//! Exponential haze covers the result.

use std::f32::consts::PI;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use tidemark_graph::{RadiancePass, Texture};
use tidemark_layout::texture::Texel;
use tidemark_layout::water::BRIGHTEST_CAUSTIC;
use tidemark_layout::water::dive::{EYE_AT_SURFACE, MENISCUS_DARKENING, MENISCUS_HEIGHT};
use tidemark_layout::water::foam::{MOST_WHITECAP_FOAM, WHITECAP_RANGE};
use tidemark_layout::water::radiance::*;
use tidemark_layout::water::sky::HAZE_MAX_OPACITY;

use super::Scene;
use super::dive::{dive, dome_clearance};
use super::foam::{foam_cover, foam_light};
use super::long_waves::{Approach, approach};
use super::sky::{haze, sky, sun_disc};
use super::surface::{Hit, fresnel, meet_surface};
use super::surroundings::{look_into, sunlit};
use super::tables::{Colours, Heights, Slopes};
use super::underwater::upwelling;
use super::waterline::cut_at_waterline;
use crate::Machine;
use crate::layer::Layer;
use crate::lens::Image;
use crate::simd::*;

/// Rows that one thread takes at a time, so that it finds the last row's texels in its cache.
const BAND_ROWS: usize = 4;

/// The tables, which last from frame to frame.
#[derive(Default)]
pub(crate) struct Radiance {
    heights: Heights,
    slopes: Slopes,
    caustics: Colours,
    stones: Colours,
    /// The generation of the bed texture that `stones` holds.
    generation: Option<u64>,
}

impl Radiance {
    /// Writes each pixel's depth to its fourth channel.
    pub(crate) fn draw_radiance(
        &mut self,
        machine: &Machine,
        pass: &RadiancePass,
        textures: &[Texture],
        images: &mut [Image],
        layers: &mut [Layer],
    ) {
        self.heights.fill(machine, &textures[pass.surface.index()]);
        self.slopes.fill(machine, &textures[pass.surface.index()]);
        self.caustics
            .fill(machine, &textures[pass.caustics.index()], BRIGHTEST_CAUSTIC);
        if self.generation.replace(pass.bed.generation()) != Some(pass.bed.generation()) {
            self.stones.fill(machine, &pass.bed, 1.0);
        }
        let (earlier, rest) = images.split_at_mut(pass.radiance.index());
        let out = &mut rest[0];
        let scene = Scene {
            view: &pass.view,
            heights: &self.heights,
            slopes: &self.slopes,
            ripples: &pass.ripples,
            sky: pass.sky.as_deref(),
            caustics: &self.caustics,
            stones: &self.stones,
            surroundings: pass.surroundings.map(|image| &earlier[image.index()]),
            lattice: pass.noise.first_chunk().expect("a whole table of noise"),
        };
        let width = pass.view.size.x as usize;
        machine.runtime.for_each(
            out.texels_mut().chunks_mut(BAND_ROWS * width).enumerate(),
            |(band, rows)| {
                for (y, row) in (band * BAND_ROWS..).zip(rows.chunks_mut(width)) {
                    dispatch!(machine.level, simd => shade_row(simd, &scene, y, row));
                }
            },
        );
        if let Some(layer) = pass.layer {
            cut_at_waterline(machine, &scene, &mut layers[layer.index()], out);
        }
    }
}

#[inline(always)]
fn shade_row<S: Simd>(simd: S, scene: &Scene<'_>, y: usize, row: &mut [Texel]) {
    for (batch, out) in row.chunks_mut(LANES).enumerate() {
        let (light, depth) = radiance(scene, pixel_centres(simd, batch, y));
        store_channels(out, [light.x, light.y, light.z, depth]);
    }
}

/// A pixel's radiance, and its view depth, which is infinite for the sky.
#[inline(always)]
fn radiance<S: Simd>(scene: &Scene<'_>, pixel: V2<S>) -> (V3<S>, Floats<S>) {
    let (ray, angle) = scene.ray(pixel);
    let clearance = dome_clearance(scene, ray);
    let is_under = clearance.simd_lt(0.0);
    let mut light = V3::simd_from(angle.simd, 0.0);
    let mut depth = angle;
    if !is_under.all_true() {
        (light, depth) = from_air(scene, ray, angle);
    }
    if is_under.any_true() {
        let (own, own_depth) = outlined(
            angle.simd,
            #[inline(always)]
            || dive(scene, pixel, ray, angle),
        );
        light = V3::select(is_under, own, light);
        depth = is_under.select(own_depth, depth);
    }
    if scene.view.medium == EYE_AT_SURFACE {
        light = light * (1.0 - ease(MENISCUS_HEIGHT, 0.0, clearance.abs()) * MENISCUS_DARKENING);
    }
    (light, depth)
}

#[inline(always)]
fn from_air<S: Simd>(scene: &Scene<'_>, ray: V3<S>, angle: Floats<S>) -> (V3<S>, Floats<S>) {
    let approach = approach(scene, ray, angle, 1.0);
    let sky_part = approach.missing;
    let mut light = V3::simd_from(angle.simd, 0.0);
    let mut depth = Floats::splat(angle.simd, f32::INFINITY);
    if sky_part.simd_lt(1.0).any_true() {
        let hit = meet_surface(scene, &approach, angle, 1.0);
        light = water(scene, &approach, &hit, angle);
        depth = sky_part.simd_lt(0.5).select(hit.depth, depth);
    }
    if sky_part.simd_gt(0.0).any_true() {
        let sky = sky(scene, ray, angle) + sun_disc(scene, ray);
        light = V3::mix(light, sky, sky_part);
    }
    (light, depth)
}

#[inline(always)]
fn water<S: Simd>(
    scene: &Scene<'_>,
    approach: &Approach<S>,
    hit: &Hit<S>,
    angle: Floats<S>,
) -> V3<S> {
    let ray = approach.ray;
    let facing = -ray.dot(hit.normal);
    // At grazing angles the visible microfacets mostly face the eye, so slope variance raises the
    // effective cosine.
    let seen_facing = facing
        .mul_add(facing, hit.variance * FACING_BIAS)
        .min(1.0)
        .sqrt();
    let seen_normal = ray.mul_add(facing - seen_facing, hit.normal).normalize();
    let mirrored = seen_normal.mul_add(ray.dot(seen_normal) * -2.0, ray);
    let blur = hit.variance.sqrt() + angle;
    let mut reflected = sky(
        scene,
        V3::new(mirrored.x, mirrored.y.abs(), mirrored.z),
        blur,
    ) * SKY_REFLECTION_GAIN;
    let sunlit = sunlit(scene, hit.point.xz(), hit.depth);
    let mut sunlight = sunlit;
    if let Some(above) = look_into(
        scene,
        scene.view.mirrored,
        true,
        ray,
        hit,
        V3::new(mirrored.x, -mirrored.y.abs(), mirrored.z),
    ) {
        reflected = reflected.mul_add(above.transmittance, above.light);
        sunlight *= above.transmittance;
    }
    let (from_below, contact_foam) = upwelling(scene, ray, hit, angle);
    let mut light = V3::mix(
        from_below,
        reflected,
        mix(fresnel(seen_facing), 1.0, hit.crest * CREST_SHEEN),
    ) + glint(scene, ray, hit, facing) * sunlight;
    let whitecap = saturate(approach.breaking * WHITECAP_RANGE.recip()) * MOST_WHITECAP_FOAM;
    let foam = whitecap.max(contact_foam);
    if foam.simd_gt(0.0).any_true() {
        let cover = foam_cover(scene, hit.point.xz(), hit.footprint.side(), foam);
        let cosine = hit.normal.dot(scene.view.sun);
        light = V3::mix(light, foam_light(scene, cosine, sunlit), cover);
    }
    V3::mix(
        light,
        haze(scene, ray),
        (1.0 - exp(hit.distance * -scene.view.haze_extinction)) * HAZE_MAX_OPACITY,
    )
}

/// The sun's specular reflection. The roughness comes from the slope variance that the pixel cannot
/// resolve.
#[inline(always)]
fn glint<S: Simd>(scene: &Scene<'_>, ray: V3<S>, hit: &Hit<S>, facing: Floats<S>) -> V3<S> {
    let roughness = hit
        .variance
        .mul_add(GLINT_VARIANCE_GAIN, scene.view.sky.least_roughness)
        .min(1.0);
    let half = (-ray + scene.view.sun).normalize();
    let lit = hit.normal.dot(scene.view.sun).max(0.0);
    let cosine = hit.normal.dot(half).max(GLINT_MIN_COSINE);
    let sine = hit.normal.cross(half);
    let square = cosine * cosine;
    let lobe = exp(-sine.dot(sine) / (square * roughness)) / (roughness * square * square * PI);
    let masking = 0.5
        / (lit * mix(facing * facing, 1.0, roughness).sqrt()
            + facing * mix(lit * lit, 1.0, roughness).sqrt()
            + 1e-5);
    V3::scaled(
        scene.view.sky.sunlight,
        (lobe * masking * fresnel(-half.dot(ray)) * lit).min(scene.view.sky.max_glint),
    )
}
