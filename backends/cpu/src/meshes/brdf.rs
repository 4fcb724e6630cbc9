//! The lobes of glTF's BRDF: GGX with height-correlated Smith visibility (Heitz 2014) and Schlick's
//! Fresnel term, and Charlie sheen (Estevez and Kulla 2017). Each is given times π.

use fearless_simd::prelude::*;
use glam::Vec4;

use crate::simd::*;

/// The cosines between a normal, the direction to the eye, that to a light, and their half vector.
#[derive(Clone, Copy)]
pub(super) struct Cosines<S: Simd> {
    pub(super) eye: Floats<S>,
    pub(super) light: Floats<S>,
    half: Floats<S>,
}

impl<S: Simd> Cosines<S> {
    #[inline(always)]
    pub(super) fn new(normal: V3<S>, to_eye: V3<S>, to_light: V3<S>, half: V3<S>) -> Self {
        Self {
            eye: saturate(normal.dot(to_eye)),
            light: saturate(normal.dot(to_light)),
            half: saturate(normal.dot(half)),
        }
    }

    /// Without the Fresnel term.
    #[inline(always)]
    pub(super) fn ggx(self, roughness: Floats<S>) -> Floats<S> {
        outlined(
            roughness.simd,
            #[inline(always)]
            || {
                let alpha = roughness * roughness;
                let alpha_squared = alpha * alpha;
                let rest = 1.0 - alpha_squared;
                let masking =
                    self.light * (self.eye * self.eye).mul_add(rest, alpha_squared).sqrt();
                let shadowing = self.eye
                    * (self.light * self.light)
                        .mul_add(rest, alpha_squared)
                        .sqrt();
                let spread = (self.half * self.half).mul_add(-rest, 1.0);
                0.5 * alpha_squared / ((masking + shadowing).max(1e-6) * spread * spread)
            },
        )
    }

    #[inline(always)]
    pub(super) fn sheen(self, roughness: f32) -> Floats<S> {
        let sharpness = roughness.powi(-2);
        let sine_squared = self.half.mul_add(-self.half, 1.0).max(1e-3);
        let distribution = pow(sine_squared, 0.5 * sharpness) * (1.0 + 0.5 * sharpness);
        distribution / (4.0 * (self.light + self.eye - self.light * self.eye)).max(1.0)
    }
}

/// The weight of the grazing reflectance.
#[inline(always)]
pub(super) fn schlick<S: Simd>(cosine: Floats<S>) -> Floats<S> {
    let rest = 1.0 - cosine;
    let square = rest * rest;
    square * square * rest
}

/// One of the [`AlbedoFits`](tidemark_layout::materials::AlbedoFits), for the cosine to the eye.
#[inline(always)]
pub(super) fn albedo<S: Simd>(
    fit: &[Vec4; 4],
    cosine: Floats<S>,
    roughness: Floats<S>,
) -> Floats<S> {
    let slant = (1.0 - cosine) * (1.0 - cosine);
    let mut sum = Floats::splat(cosine.simd, 0.0);
    for row in fit.iter().rev() {
        let upper = roughness.mul_add(row.w, row.z).mul_add(roughness, row.y);
        sum = sum.mul_add(slant, upper.mul_add(roughness, row.x));
    }
    saturate(sum)
}
