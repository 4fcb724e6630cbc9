//! Light from an equirectangular picture: irradiance as spherical harmonics (Ramamoorthi and
//! Hanrahan 2001), and radiance prefiltered for the split sum (Karis 2013).
//!
//! A lobe has the same shape all along a row, so the prefilter is a circular convolution for each
//! pair of rows, done by FFT. Every texel counts, so a small sun leaves no fireflies.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3, Vec4};
use rustfft::num_complex::Complex32;
use tidemark_layout::materials::ROUGHNESS_LEVELS;

use super::bitmap::{Bitmap, Encoding, shared_exponent};
use super::material::{Map, Wrap};
use crate::memory::{self, OutOfMemory};
use crate::{Runtime, Versioned, box_taps};

/// The width of the level whose roughness is 1.
const COARSEST_WIDTH: u32 = 16;
/// A coarser level is convolved at this width and then reduced, so that a sun keeps its place.
const LEAST_CONVOLVED_WIDTH: u32 = 64;
/// At any finer level the lobe is narrower than a texel.
const MOST_CONVOLVED_WIDTH: u32 = 256;
const MAX_WIDTH: u32 = 4096;
/// Far above the sun's, and low enough that sums stay finite.
const MAX_RADIANCE: f32 = 1e9;

/// A picture of the surroundings, prefiltered for image-based lighting. Its top row is toward +y
/// and its middle column toward +x, and the columns to the right of that turn toward +z.
#[derive(Clone, Debug)]
pub struct Environment {
    /// Radiance with a shared exponent. Each mip is convolved with the GGX lobe that
    /// [`ROUGHNESS_LEVELS`] gives it.
    pub radiance: Versioned<Bitmap>,
    /// As [`EnvironmentLight`](tidemark_layout::materials::EnvironmentLight) has it.
    pub irradiance: [Vec3; 9],
}

impl Environment {
    /// The least width at which a picture is kept.
    pub const MIN_WIDTH: u32 = 2 * MOST_CONVOLVED_WIDTH;

    /// Prefilters a picture of linear radiance. `pixel` takes an index, row by row from the top.
    pub fn new(
        size: UVec2,
        pixel: &(dyn Fn(usize) -> Vec3 + Sync),
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        let width = size.x.min(MAX_WIDTH).next_power_of_two();
        let usable =
            |index| pixel(index).map(|it| if it > 0.0 { it.min(MAX_RADIANCE) } else { 0.0 });
        let finest = Panorama::resampled(size, &usable, width.max(Self::MIN_WIDTH), runtime)?;
        let mut levels = vec![finest];
        while let Some(last) = levels.last().filter(|it| it.width > LEAST_CONVOLVED_WIDTH) {
            levels.push(last.reduced(last.width / 2, runtime)?);
        }
        let coarse = levels.remove(levels.len() - 1);
        for level in levels
            .iter_mut()
            .filter(|it| it.width <= MOST_CONVOLVED_WIDTH)
        {
            *level = level.convolved(roughness_at(level.width), runtime);
        }
        for width in (COARSEST_WIDTH.ilog2()..=coarse.width.ilog2())
            .rev()
            .map(|it| 1 << it)
        {
            let convolved = coarse.convolved(roughness_at(width), runtime);
            levels.push(convolved.reduced(width, runtime)?);
        }

        let texel = |level: u32, at: UVec2| {
            let level = &levels[level as usize];
            shared_exponent(level.texels[(at.y * level.width + at.x) as usize])
        };
        let count = levels.len() as u32;
        let radiance = Bitmap::of_levels(
            levels[0].size(),
            count,
            Encoding::SharedExponent,
            texel,
            runtime,
        )?;
        Ok(Self {
            radiance: Versioned::new(radiance),
            irradiance: coarse.irradiance(),
        })
    }

    /// The direction that a texel's centre stands for, in a picture of this size.
    pub fn direction(texel: UVec2, size: UVec2) -> Vec3 {
        let uv = (texel.as_vec2() + 0.5) / size.as_vec2();
        let around = Vec2::from_angle(TAU * (uv.x - 0.5));
        let down = Vec2::from_angle(PI * uv.y);
        Vec3::new(around.x * down.y, down.x, around.y * down.y)
    }

    /// Its radiance, as a map.
    pub fn map(&self) -> Map {
        Map {
            wrap: [Wrap::Repeat, Wrap::Clamp],
            ..Map::new(self.radiance.clone())
        }
    }
}

/// The perceptual roughness of the level of this width.
fn roughness_at(width: u32) -> f32 {
    (1.0 - (width / COARSEST_WIDTH).ilog2() as f32 / ROUGHNESS_LEVELS).powi(2)
}

/// An equirectangular picture, twice as wide as it is high.
struct Panorama {
    width: u32,
    texels: Vec<Vec3>,
}

impl Panorama {
    fn size(&self) -> UVec2 {
        UVec2::new(self.width, self.width / 2)
    }

    /// By a box filter, which keeps the energy of a small light.
    fn resampled(
        size: UVec2,
        pixel: &(impl Fn(usize) -> Vec3 + Sync),
        width: u32,
        runtime: &Runtime,
    ) -> Result<Self, OutOfMemory> {
        let taps = |texel: u32, texels: u32, pixels: u32| {
            let scale = pixels as f32 / texels as f32;
            box_taps((texel as f32 + 0.5) * scale, scale.max(1.0), pixels as f32)
                .filter(move |&(pixel, _)| pixel < pixels as usize)
        };
        let columns: Vec<Vec<_>> = (0..width)
            .map(|x| taps(x, width, size.x).collect())
            .collect();
        let mut texels = memory::zeroed::<Vec3>((width * width / 2) as usize)?;
        runtime.for_each(texels.chunks_mut(width as usize).zip(0..), |(row, y)| {
            for (source_y, weight) in taps(y, width / 2, size.y) {
                for (texel, column) in row.iter_mut().zip(&columns) {
                    for &(source_x, share) in column {
                        *texel += pixel(source_y * size.x as usize + source_x) * (share * weight);
                    }
                }
            }
        });
        Ok(Self { width, texels })
    }

    fn reduced(&self, width: u32, runtime: &Runtime) -> Result<Self, OutOfMemory> {
        Self::resampled(self.size(), &|index| self.texels[index], width, runtime)
    }

    /// Convolves it with GGX's lobe for a view along the normal, weighted by N·L.
    fn convolved(&self, roughness: f32, runtime: &Runtime) -> Self {
        let width = self.width as usize;
        let mut planner = crate::fft::Planner::default();
        let forward = planner.forward(width);
        let inverse = planner.inverse(width);
        // A lobe's spectrum is real, so two channels can share a complex number. The fourth
        // channel is 1, and sums the weights.
        let mut low = Vec::from_iter(self.texels.iter().map(|it| Complex32::new(it.x, it.y)));
        let mut high = Vec::from_iter(self.texels.iter().map(|it| Complex32::new(it.z, 0.0)));
        forward.process(&mut low);
        forward.process(&mut high);
        let spectra = low.iter().zip(&high);
        let spectra = Vec::from_iter(spectra.map(|(a, b)| Vec4::new(a.re, a.im, b.re, b.im)));

        let alpha_squared = roughness.powi(4);
        let step = TAU / width as f32;
        let cosines = Vec::from_iter((0..width).map(|x| (step * x as f32).cos()));
        let polar =
            Vec::from_iter((0..width / 2).map(|y| Vec2::from_angle(step * (y as f32 + 0.5))));
        let mut texels = vec![Vec3::ZERO; self.texels.len()];
        runtime.for_each(texels.chunks_mut(width).zip(&polar), |(row, own)| {
            let mut lobe = vec![Complex32::ZERO; width];
            let mut scratch = vec![Complex32::ZERO; forward.get_inplace_scratch_len()];
            let mut sums = vec![Vec4::ZERO; width];
            let mut total = 0.0;
            for (spectrum, other) in spectra.chunks(width).zip(&polar) {
                // No texel of that row is above this one's horizon.
                if own.dot(*other) <= 0.0 {
                    continue;
                }
                for (weight, around) in lobe.iter_mut().zip(&cosines) {
                    let cosine = (own.x * other.x + own.y * other.y * around).min(1.0);
                    let half_squared = 0.5 + 0.5 * cosine;
                    let root =
                        alpha_squared / (half_squared * alpha_squared + (1.0 - half_squared));
                    *weight = (root * root * cosine.max(0.0) * other.y).into();
                }
                forward.process_with_scratch(&mut lobe, &mut scratch);
                total += lobe[0].re;
                for ((sum, &term), weight) in sums.iter_mut().zip(spectrum).zip(&lobe) {
                    *sum += term * weight.re;
                }
            }
            let mut low = Vec::from_iter(sums.iter().map(|it| Complex32::new(it.x, it.y)));
            let mut high = Vec::from_iter(sums.iter().map(|it| Complex32::new(it.z, it.w)));
            inverse.process(&mut low);
            inverse.process(&mut high);
            for ((texel, low), high) in row.iter_mut().zip(low).zip(high) {
                *texel = Vec3::new(low.re, low.im, high.re) / (total * width as f32);
            }
        });
        Self {
            width: self.width,
            texels,
        }
    }

    /// The clamped cosine, up to its second band, is `1/4 + c/2 + 5/32 (3c² − 1)` in the cosine c.
    fn irradiance(&self) -> [Vec3; 9] {
        const SQUARE: f32 = 15.0 / 32.0;
        let mut sums = [Vec3::ZERO; 9];
        let mut total = 0.0;
        for (index, &radiance) in (0..).zip(&self.texels) {
            let at = UVec2::new(index % self.width, index / self.width);
            let Vec3 { x, y, z } = Environment::direction(at, self.size());
            let level_squared = x * x + z * z;
            let terms = [
                0.25 - 5.0 / 32.0 + SQUARE * level_squared / 2.0,
                x / 2.0,
                y / 2.0,
                z / 2.0,
                SQUARE * 2.0 * x * y,
                SQUARE * 2.0 * y * z,
                SQUARE * 2.0 * z * x,
                SQUARE * (x * x - z * z) / 2.0,
                SQUARE * (y * y - level_squared / 2.0),
            ];
            let area = level_squared.sqrt();
            total += area;
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += radiance * (term * area);
            }
        }
        // The sphere has 4π steradians, and a white surface reflects its irradiance over π.
        sums.map(|sum| sum * (4.0 / total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: UVec2 = UVec2::new(128, 64);

    fn panorama(radiance: impl Fn(Vec3) -> f32) -> Panorama {
        let directions = (0..SIZE.element_product())
            .map(|index| Environment::direction(UVec2::new(index % SIZE.x, index / SIZE.x), SIZE));
        Panorama {
            width: SIZE.x,
            texels: directions.map(|it| Vec3::splat(radiance(it))).collect(),
        }
    }

    #[test]
    fn each_band_is_scaled_as_the_clamped_cosine_scales_it() {
        let terms = panorama(|it| 2.0 + 0.9 * it.z + 0.8 * it.x * it.y).irradiance();
        let expected = [2.0, 0.0, 0.0, 0.6, 0.2, 0.0, 0.0, 0.0, 0.0];
        for (term, expected) in terms.iter().zip(expected) {
            assert!((term.x - expected).abs() < 2e-3, "{terms:?}");
        }
    }

    #[test]
    fn a_sun_of_one_texel_falls_off_steadily_and_an_even_sky_stays_even() {
        let runtime = Runtime::default();
        let even = panorama(|_| 3.0).convolved(0.25, &runtime);
        assert!(
            even.texels
                .iter()
                .all(|it| it.abs_diff_eq(Vec3::splat(3.0), 1e-3))
        );

        let mut sunny = panorama(|_| 0.0);
        let sun = (20 * SIZE.x + 40) as usize;
        sunny.texels[sun] = Vec3::splat(1e5);
        let blurred = sunny.convolved(0.44, &runtime).texels;
        assert!(blurred[sun..sun + 30].is_sorted_by(|a, b| a.x > b.x));
        assert!(blurred[sun - 30..sun].is_sorted_by(|a, b| a.x < b.x));
    }
}
