//! Lights a surface: by the sun and punctual lights, and by the ambient light and the environment,
//! with the split-sum approximation (Karis 2013) and multiple scattering (Fdez-Agüera 2019).

use std::f32::consts::{FRAC_1_PI, TAU};

use fearless_simd::prelude::*;
use glam::Vec3;
use tidemark_graph::mesh::Map;
use tidemark_layout::materials::*;
use tidemark_layout::meshes::Lighting;

use super::brdf::{Cosines, albedo, schlick};
use super::sampler::trilinear;
use super::surface::Surface;
use crate::simd::*;

/// All the light at a point.
pub(super) struct Lights<'a, S: Simd> {
    pub(super) lighting: &'a Lighting,
    pub(super) environment: Option<&'a Map>,
    /// Relative to the anchor.
    pub(super) position: V3<S>,
    /// The sun's visibility.
    pub(super) sunlit: Floats<S>,
}

/// Unit vectors at a point of a surface.
pub(super) struct Directions<S: Simd> {
    pub(super) to_eye: V3<S>,
    pub(super) normal: V3<S>,
    /// The normal without its map, which a clear coat has.
    pub(super) smooth: V3<S>,
}

impl<S: Simd> Lights<'_, S> {
    /// The radiance of a white Lambertian surface.
    #[inline(always)]
    pub(super) fn matt(&self, normal: V3<S>) -> V3<S> {
        let mut sum = self.irradiance(normal);
        for index in 0..=self.lighting.light_count as usize {
            let (to_light, radiance) = self.direct(index);
            sum = radiance.mul_add(normal.dot(to_light).max(0.0), sum);
        }
        sum
    }

    /// A surface's radiance, and its transmittance.
    #[inline(always)]
    pub(super) fn physical(
        &self,
        factors: &Factors,
        surface: &Surface<S>,
        it: &Directions<S>,
    ) -> (V3<S>, Floats<S>) {
        outlined(
            self.sunlit.simd,
            #[inline(always)]
            || {
                let facing = saturate(it.normal.dot(it.to_eye));
                let (energy, at_grazing) = specular_albedo(surface.roughness, facing);
                let single = surface
                    .reflectance
                    .mul_add(energy - at_grazing, surface.grazing * at_grazing);
                let lost = 1.0 - energy;
                let mean = surface.reflectance.mul_add(20.0 / 21.0, 1.0 / 21.0) * lost;
                let multiple = single * mean / (-mean + 1.0);
                let entering = 1.0
                    - surface
                        .dielectric
                        .mul_add(energy - at_grazing, at_grazing * factors.specular);
                let irradiance = self.irradiance(it.normal) * surface.occlusion;
                let mirrored =
                    self.mirrored(it.normal, it.to_eye, surface.roughness) * surface.occlusion;
                let scattered = surface.diffuse.mul_add(entering, multiple);
                let mut base = mirrored.mul_add(single, irradiance * scattered);

                let has_sheen = factors.sheen_colour != Vec3::ZERO;
                let has_coat = factors.clear_coat > 0.0;
                let sheen_roughness = factors.sheen_roughness.max(MIN_ROUGHNESS);
                let compensation = surface.reflectance.mul_add(lost / energy, 1.0);
                let mut sheen = V3::simd_from(facing.simd, 0.0);
                let mut coat = sheen;
                for index in usize::from(self.lighting.direct == Vec3::ZERO)
                    ..=self.lighting.light_count as usize
                {
                    let (to_light, radiance) = self.direct(index);
                    let half = (to_light + it.to_eye).normalize();
                    let fresnel = schlick(saturate(half.dot(it.to_eye)));
                    let cosines = Cosines::new(it.normal, it.to_eye, to_light, half);
                    let reflectance = V3::mix(surface.reflectance, surface.grazing, fresnel);
                    let diffuse = surface.diffuse
                        * (1.0 - mix(surface.dielectric, factors.specular, fresnel));
                    let lobes = (reflectance * compensation)
                        .mul_add(cosines.ggx(surface.roughness), diffuse);
                    base = (radiance * cosines.light).mul_add(lobes, base);
                    if has_sheen {
                        sheen =
                            radiance.mul_add(cosines.light * cosines.sheen(sheen_roughness), sheen);
                    }
                    if has_coat {
                        let cosines = Cosines::new(it.smooth, it.to_eye, to_light, half);
                        let lobe = cosines.ggx(surface.coat_roughness)
                            * mix(COAT_REFLECTANCE, 1.0, fresnel);
                        coat = radiance.mul_add(cosines.light * lobe, coat);
                    }
                }

                if has_sheen {
                    let roughness = Floats::splat(facing.simd, sheen_roughness);
                    let albedo = albedo(&ALBEDO_FITS.sheen, facing, roughness);
                    let uncovered = 1.0 - surface.sheen.max_element() * albedo;
                    base =
                        base.mul_add(uncovered, irradiance.mul_add(albedo, sheen) * surface.sheen);
                }
                let mut radiance = base;
                if has_coat {
                    let facing = saturate(it.smooth.dot(it.to_eye));
                    let (energy, at_grazing) = specular_albedo(surface.coat_roughness, facing);
                    let single = (energy - at_grazing).mul_add(COAT_REFLECTANCE, at_grazing);
                    let mirrored = self.mirrored(it.smooth, it.to_eye, surface.coat_roughness);
                    let coat = mirrored.mul_add(single * surface.occlusion, coat);
                    let uncovered =
                        1.0 - surface.coat * mix(COAT_REFLECTANCE, 1.0, schlick(facing));
                    radiance = radiance.mul_add(uncovered, coat * surface.coat);
                }
                (radiance, surface.transmittance * entering)
            },
        )
    }

    /// The direction to a light, and the radiance of a white surface that faces it. The sun is 0.
    #[inline(always)]
    fn direct(&self, index: usize) -> (V3<S>, V3<S>) {
        outlined(
            self.sunlit.simd,
            #[inline(always)]
            || {
                let simd = self.sunlit.simd;
                let Some(light) = index.checked_sub(1).map(|it| &self.lighting.lights[it]) else {
                    let radiance = V3::scaled(self.lighting.direct, self.sunlit);
                    return (V3::simd_from(simd, self.lighting.sun), radiance);
                };
                if light.inverse_range < 0.0 {
                    let radiance = V3::simd_from(simd, light.radiance);
                    return (V3::simd_from(simd, -light.direction), radiance);
                }
                let offset = -self.position + light.position;
                let distance_squared = offset.dot(offset).max(1e-12);
                let to_light = offset * (1.0 / distance_squared.sqrt());
                let reach = distance_squared * light.inverse_range.powi(2);
                let window = saturate(reach.mul_add(-reach, 1.0));
                let cosine = to_light.dot(-light.direction);
                let cone = saturate(cosine.mul_add(light.cone_scale, light.cone_offset));
                let falloff = window * cone * cone / distance_squared;
                (to_light, V3::scaled(light.radiance, falloff))
            },
        )
    }

    /// The radiance of a white surface, from the ambient light and the environment.
    #[inline(always)]
    fn irradiance(&self, normal: V3<S>) -> V3<S> {
        outlined(
            self.sunlit.simd,
            #[inline(always)]
            || {
                let light = &self.lighting.environment;
                let mut sum = V3::simd_from(normal.x.simd, 0.0);
                if self.environment.is_some() {
                    let y = normal.y;
                    let V2 { x, y: z } = normal.xz().rotate(light.turn);
                    let one = Floats::splat(y.simd, 1.0);
                    let basis = [one, x, y, z, x * y, y * z, z * x, x * x - z * z, y * y];
                    for (term, coefficient) in basis.into_iter().zip(light.irradiance) {
                        sum = V3::simd_from(y.simd, term).mul_add(coefficient.truncate(), sum);
                    }
                }
                let positive = V3::new(sum.x.max(0.0), sum.y.max(0.0), sum.z.max(0.0));
                positive.mul_add(light.gain, self.lighting.ambient)
            },
        )
    }

    /// The mean radiance in a specular lobe, from the ambient light and the environment.
    #[inline(always)]
    fn mirrored(&self, normal: V3<S>, to_eye: V3<S>, roughness: Floats<S>) -> V3<S> {
        outlined(
            self.sunlit.simd,
            #[inline(always)]
            || {
                let Some(map) = self.environment else {
                    return V3::simd_from(roughness.simd, self.lighting.ambient);
                };
                // A rough lobe leans toward the normal.
                let reflection = normal.mul_add(2.0 * normal.dot(to_eye), -to_eye);
                let alpha = roughness * roughness;
                let direction = V3::mix(reflection, normal, alpha * alpha);
                let coarsest = (map.bitmap.levels().len() - 1) as f32;
                let level = roughness
                    .sqrt()
                    .mul_add(ROUGHNESS_LEVELS, coarsest - ROUGHNESS_LEVELS);
                radiance_toward(map, &self.lighting.environment, &direction, &level)
                    + self.lighting.ambient
            },
        )
    }
}

/// The directional albedo of a white specular lobe, and the part of it that Schlick's term weights.
#[inline(always)]
fn specular_albedo<S: Simd>(roughness: Floats<S>, facing: Floats<S>) -> (Floats<S>, Floats<S>) {
    let energy = albedo(&ALBEDO_FITS.specular, facing, roughness);
    (energy, albedo(&ALBEDO_FITS.grazing, facing, roughness))
}

/// The environment in a direction, which need not be a unit vector.
#[inline(always)]
pub(super) fn radiance_toward<S: Simd>(
    map: &Map,
    light: &EnvironmentLight,
    direction: &V3<S>,
    level: &Floats<S>,
) -> V3<S> {
    outlined(
        level.simd,
        #[inline(always)]
        || {
            let flat = direction.xz().rotate(light.turn);
            let u = atan2(flat.y, flat.x).mul_add(TAU.recip(), 0.5);
            let v = atan2(flat.dot(flat).sqrt(), direction.y) * FRAC_1_PI;
            V3::rgb(trilinear(map, &map.sampler(), &V2::new(u, v), level, 0..3)) * light.gain
        },
    )
}
