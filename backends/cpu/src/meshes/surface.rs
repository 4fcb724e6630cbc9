//! Evaluates a material at a pixel: its factors, its maps and the vertices' attributes.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::Vec3;
use tidemark_layout::materials::*;

use super::Draws;
use super::corners::{Barycentrics, Corners, blend};
use super::placed::{Placed, transform};
use super::sampler::{in_map, sample_map};
use crate::simd::*;
use crate::texture::Channels;

/// One point on each of sixteen triangles of a draw.
pub(super) struct Fragments<'a, S: Simd> {
    pub(super) placed: &'a Placed<'a>,
    pub(super) corners: &'a Corners<S>,
    barycentrics: Barycentrics<S>,
    /// The barycentrics at which attributes are read.
    weights: V3<S>,
}

/// The inputs of glTF's BRDF.
pub(super) struct Surface<S: Simd> {
    pub(super) diffuse: V3<S>,
    /// The specular reflectance at normal incidence, and at grazing angles.
    pub(super) reflectance: V3<S>,
    pub(super) grazing: Floats<S>,
    /// The greatest channel of the first, were it no metal.
    pub(super) dielectric: Floats<S>,
    pub(super) roughness: Floats<S>,
    pub(super) occlusion: Floats<S>,

    /// The fraction of the light from behind that passes, before Fresnel's losses.
    pub(super) transmittance: Floats<S>,
    pub(super) coat: Floats<S>,
    pub(super) coat_roughness: Floats<S>,
    pub(super) sheen: V3<S>,
}

/// The pixels in which a masked or blended triangle is kept.
#[inline(always)]
pub(super) fn passes_alpha_test<S: Simd>(
    draws: &Draws<'_>,
    placed: &Placed<'_>,
    corners: &Corners<S>,
    at: V2<S>,
) -> Mask<S> {
    let cutoff = match (placed.flags & ALPHA_BLENDED != 0, draws.is_shadow) {
        (false, _) => placed.mesh.material.factors.alpha_cutoff,
        (true, false) => LEAST_ALPHA,
        (true, true) => SHADOW_ALPHA,
    };
    let mut fragments = Fragments::new(placed, corners, at, draws.seen.view.focal_px);
    fragments.weights = fragments.barycentrics.exact;
    fragments.base_colour()[3].simd_ge(cutoff - CUTOFF_SLACK)
}

impl<'a, S: Simd> Fragments<'a, S> {
    /// A pixel's centre may lie outside its triangle, so attributes are read at its edge.
    #[inline(always)]
    pub(super) fn new(
        placed: &'a Placed<'a>,
        corners: &'a Corners<S>,
        at: V2<S>,
        focal_px: f32,
    ) -> Self {
        let barycentrics = corners.barycentrics(at, focal_px);
        let clamped = barycentrics.exact.saturate();
        Self {
            placed,
            corners,
            barycentrics,
            weights: clamped * (1.0 / (clamped.x + clamped.y + clamped.z).max(1e-6)),
        }
    }

    /// All ones if the material has no such map. Only these channels are filtered.
    #[inline(always)]
    fn map(&self, kind: u32, channels: Range<usize>) -> Channels<S> {
        match &self.placed.mesh.material.maps[kind as usize] {
            Some(map) => sample_map(
                map,
                self.corners,
                &self.weights,
                &self.barycentrics,
                channels,
            ),
            None => [Floats::splat(self.weights.x.simd, 1.0); 4],
        }
    }

    /// A factor, times one channel of its map.
    #[inline(always)]
    fn scalar(&self, factor: f32, kind: u32, channel: usize) -> Floats<S> {
        if !self.has_map(kind) {
            return Floats::splat(self.weights.x.simd, factor);
        }
        self.map(kind, channel..channel + 1)[channel] * factor
    }

    /// A colour, times its map.
    #[inline(always)]
    fn colour(&self, factor: Vec3, kind: u32) -> V3<S> {
        if !self.has_map(kind) {
            return V3::simd_from(self.weights.x.simd, factor);
        }
        V3::rgb(self.map(kind, 0..3)) * factor
    }

    #[inline(always)]
    fn has_map(&self, kind: u32) -> bool {
        self.placed.mesh.material.maps[kind as usize].is_some()
    }

    /// Linear red, green and blue, and alpha unless the material ignores it.
    #[inline(always)]
    pub(super) fn base_colour(&self) -> Channels<S> {
        outlined(
            self.weights.x.simd,
            #[inline(always)]
            || {
                let instance = self.placed.instance;
                let tint = Vec3::new(instance.red, instance.green, instance.blue).extend(1.0);
                let factor = self.placed.mesh.material.factors.colour * tint;
                let [a, b, c] = self.corners.colours;
                let has_alpha = self.placed.flags & ALPHA_TESTED != 0;
                let mut colour = self.map(MAP_COLOUR, 0..3 + usize::from(has_alpha));
                for (channel, value) in (0..).zip(&mut colour) {
                    *value *= factor[channel as usize];
                    if self.placed.mesh.has_colours() {
                        let roots = V3::new(byte(a, channel), byte(b, channel), byte(c, channel));
                        *value *= (roots * roots).dot(self.weights) * 255f32.powi(-2);
                    }
                }
                colour
            },
        )
    }

    /// The emitted radiance.
    #[inline(always)]
    pub(super) fn emission(&self) -> V3<S> {
        self.colour(self.placed.mesh.material.factors.emission, MAP_EMISSION)
    }

    /// Relative to the anchor.
    #[inline(always)]
    pub(super) fn position(&self) -> V3<S> {
        let local = blend(&self.corners.positions, self.weights);
        self.placed.in_world(local)
    }

    /// The interpolated unit normal in the mesh's space, or else the face's.
    #[inline(always)]
    pub(super) fn local_normal(&self) -> V3<S> {
        outlined(
            self.weights.x.simd,
            #[inline(always)]
            || {
                let smooth = blend(&self.corners.normals, self.weights);
                let is_flat = smooth.dot(smooth).simd_eq(0.0);
                if is_flat.any_true() {
                    return V3::select(is_flat, self.corners.face(), smooth.normalize());
                }
                smooth.normalize()
            },
        )
    }

    /// A normal in the mesh's space, as a unit vector in the world on the side that is seen.
    #[inline(always)]
    pub(super) fn in_world(&self, normal: V3<S>) -> V3<S> {
        transform(&self.placed.normal_axes, normal).normalize() * self.corners.side
    }

    /// Tilts a unit normal in the mesh's space by the normal map. `None` without one.
    #[inline(always)]
    pub(super) fn mapped_normal(&self, normal: V3<S>) -> Option<V3<S>> {
        let material = &self.placed.mesh.material;
        let map = material.maps[MAP_NORMAL as usize].as_ref()?;
        let [a, b, c] = self.corners.tangents;
        let mut tangents = [normal; 3];
        for (tangent, bytes) in tangents.iter_mut().zip([a, b, c]) {
            *tangent = V3::new(signed(bytes, 0), signed(bytes, 1), signed(bytes, 2));
        }
        let mut tangent = blend(&tangents, self.weights).normalize();
        let mut bitangent = normal.cross(tangent) * (signed(a, 3) * 127f32.recip());
        let is_missing = a.simd_eq(0);
        if is_missing.any_true() {
            let [along_u, along_v] = self.cotangents(&map.sampler(), normal);
            tangent = V3::select(is_missing, along_u, tangent);
            bitangent = V3::select(is_missing, -along_v, bitangent);
        }
        let texel = V3::rgb(self.map(MAP_NORMAL, 0..3)).mul_add(2.0, -1.0);
        let tilt = tangent.mul_add(texel.x, bitangent * texel.y);
        Some(tilt.mul_add(material.factors.normal_scale, normal * texel.z))
    }

    /// The gradients of a map's u and v, of which the longer is a unit vector (Schüler 2013).
    #[inline(always)]
    fn cotangents(&self, sampler: &MapSampler, normal: V3<S>) -> [V3<S>; 2] {
        outlined(
            self.weights.x.simd,
            #[inline(always)]
            || {
                let [a, b, c] = self.corners.positions;
                let uvs = &self.corners.uv_sets[usize::from(sampler.flags & SECOND_UV != 0)];
                let first = in_map(sampler, uvs[1] - uvs[0]);
                let second = in_map(sampler, uvs[2] - uvs[0]);
                let across_first = normal.cross(b - a);
                let across_second = (c - a).cross(normal);
                let along_u = across_second.mul_add(first.x, across_first * second.x);
                let along_v = across_second.mul_add(first.y, across_first * second.y);
                let longest = along_u.dot(along_u).max(along_v.dot(along_v)).max(1e-36);
                let scale = (1.0 / longest.sqrt()).copysign(across_first.dot(c - a));
                [along_u * scale, along_v * scale]
            },
        )
    }

    #[inline(always)]
    pub(super) fn surface(&self, colour: V3<S>) -> Surface<S> {
        outlined(
            self.weights.x.simd,
            #[inline(always)]
            || {
                let factors = &self.placed.mesh.material.factors;
                let across = blend(&self.corners.normals, self.barycentrics.steps[0]);
                let down = blend(&self.corners.normals, self.barycentrics.steps[1]);
                let curvature = across.dot(across).max(down.dot(down)).sqrt() * CURVATURE_ROUGHNESS;
                let [_, roughness, metallic, _] = self.map(MAP_METAL_ROUGH, 1..3);
                let metallic = metallic * factors.metallic;
                let dielectric = self.colour(factors.specular_colour, MAP_SPECULAR_COLOUR);
                let dielectric = dielectric.saturate() * factors.specular;

                let entering = colour * (1.0 - metallic);
                let transmission = self.scalar(factors.transmission, MAP_TRANSMISSION, 0);
                let tint = entering + (-entering).max_element();
                let coat_roughness = factors.clear_coat_roughness.max(MIN_ROUGHNESS);
                Surface {
                    diffuse: V3::mix(entering, tint * TINT_SCATTERING, transmission),
                    reflectance: V3::mix(dielectric, colour, metallic),
                    dielectric: dielectric.max_element(),
                    grazing: mix(factors.specular, 1.0, metallic),
                    roughness: ((roughness * factors.roughness).max(MIN_ROUGHNESS) + curvature)
                        .min(1.0),
                    occlusion: (self.scalar(1.0, MAP_OCCLUSION, 0) - 1.0)
                        .mul_add(factors.occlusion_strength, 1.0),

                    transmittance: entering.dot(1.0 / 3.0) * transmission,
                    coat: self.scalar(factors.clear_coat, MAP_CLEAR_COAT, 0),
                    coat_roughness: (curvature + coat_roughness).min(1.0),
                    sheen: self.colour(factors.sheen_colour, MAP_SHEEN_COLOUR),
                }
            },
        )
    }
}

/// One signed byte of each word.
#[inline(always)]
fn signed<S: Simd>(words: Ints<S>, index: u32) -> Floats<S> {
    ((words << (24 - 8 * index)) >> 24).to_float()
}
