//! Shades sixteen fragments of one draw.

use fearless_simd::prelude::*;
use tidemark_graph::mesh::Map;
use tidemark_graph::{FrameGraph, MeshesPass};
use tidemark_layout::materials::*;
use tidemark_layout::meshes::SRGB_GAMMA;

use super::lighting::{Directions, Lights};
use super::shadows::{ShadowMap, unshadowed};
use super::surface::Fragments;
use super::tone::{display, tone_mapped};
use crate::simd::*;

pub(super) struct Scene<'a> {
    pub(super) graph: &'a FrameGraph,
    pub(super) pass: &'a MeshesPass,
    pub(super) shadows: Option<&'a ShadowMap>,
    pub(super) environment: Option<Map>,
}

/// Premultiplied display colour, and alpha.
#[inline(always)]
pub(super) fn shade<S: Simd>(scene: &Scene<'_>, it: &Fragments<'_, S>) -> (V3<S>, Floats<S>) {
    let flags = it.placed.flags;
    let lighting = &scene.pass.lighting;
    let base = it.base_colour();
    let mut light = V3::rgb(base);
    let mut transmittance = Floats::splat(light.x.simd, 0.0);
    if flags & UNLIT == 0 {
        (light, transmittance) = lit(scene, it, light);
        // Emission is shown as it was authored, like an unlit colour.
        light = tone_mapped(light * lighting.exposure, lighting.tone_mapping) + it.emission();
    }
    let mut colour = display(light + transmittance * TYPICAL_BACKDROP);
    let mut alpha = 1.0 - transmittance;
    if transmittance.simd_gt(0.0).any_true() {
        // Less shows through a highlight, where display colour is compressed.
        let glare = saturate(colour.max_element() - TYPICAL_BACKDROP_DISPLAY);
        let passing = pow(transmittance, 1.0 / SRGB_GAMMA) * (1.0 - glare);
        colour = (colour - passing * TYPICAL_BACKDROP_DISPLAY).saturate();
        alpha = 1.0 - passing;
    }
    if flags & ALPHA_BLENDED != 0 {
        return (colour * saturate(base[3]), alpha * saturate(base[3]));
    }
    (colour, alpha)
}

/// The radiance and the transmittance.
#[inline(always)]
fn lit<S: Simd>(scene: &Scene<'_>, it: &Fragments<'_, S>, colour: V3<S>) -> (V3<S>, Floats<S>) {
    let simd = colour.x.simd;
    let view = &scene.pass.seen.view;
    let local_normal = it.local_normal();
    let smooth = it.in_world(local_normal);
    let mut normal = smooth;
    if let Some(mapped) = it.mapped_normal(local_normal) {
        normal = it.in_world(mapped);
    }
    let mut lights = Lights {
        lighting: &scene.pass.lighting,
        environment: scene.environment.as_ref(),
        position: it.position(),
        sunlit: Floats::splat(simd, 1.0),
    };
    let sun = lights.lighting.sun;
    if let Some(map) = scene.shadows
        && normal.dot(sun).max(smooth.dot(sun)).simd_gt(0.0).any_true()
    {
        let face = it.in_world(it.corners.face());
        lights.sunlit = unshadowed(scene.pass, map, lights.position, face);
    }
    if it.placed.flags & MATT != 0 {
        return (colour * lights.matt(normal), Floats::splat(simd, 0.0));
    }

    let mut to_eye = -lights.position + view.eye;
    if view.far > 0.0 {
        to_eye = V3::simd_from(simd, -view.forward);
    }
    let directions = Directions {
        to_eye: to_eye.normalize(),
        normal,
        smooth,
    };
    let factors = &it.placed.mesh.material.factors;
    lights.physical(factors, &it.surface(colour), &directions)
}
