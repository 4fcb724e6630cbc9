//! The water's kernels: an FFT ocean, caustics from a wavefront mesh, and ray-cast shading.

mod bed;
mod caustics;
mod dive;
mod foam;
mod long_waves;
mod mask;
mod noise;
mod ocean;
mod radiance;
mod sky;
mod surface;
mod surround;
mod surroundings;
mod tables;
mod underwater;
mod waterline;

pub(crate) use caustics::Caustics;
use fearless_simd::prelude::*;
pub(crate) use mask::mask_radiance;
pub(crate) use ocean::Ocean;
pub(crate) use radiance::Radiance;
pub(crate) use surround::surround;
use tidemark_graph::{Texture, Versioned};
use tidemark_layout::water::{NOISE_SIDE, WaterView};

use crate::simd::{Floats, V2, V3};

/// The parameters and textures that shading reads.
struct Scene<'a> {
    view: &'a WaterView,
    heights: &'a tables::Heights,
    slopes: &'a tables::Slopes,
    ripples: &'a [Option<Versioned<Texture>>],
    sky: Option<&'a Texture>,
    caustics: &'a tables::Colours,
    stones: &'a tables::Colours,
    surroundings: Option<&'a crate::lens::Image>,
    lattice: &'a [[u8; 4]; (NOISE_SIDE * NOISE_SIDE) as usize],
}

impl Scene<'_> {
    /// The unit vector through a point of the frame, and a pixel's angular width there.
    #[inline(always)]
    fn ray<S: Simd>(&self, pixel: V2<S>) -> (V3<S>, Floats<S>) {
        let view = self.view;
        let offset = pixel - (view.size.as_vec2() / 2.0 + view.shift_px);
        let through = V3::scaled(view.right / view.focal_ratio, offset.x)
            + V3::scaled(view.down, offset.y)
            + view.forward * view.focal_px;
        let angle = 1.0 / through.dot(through).sqrt();
        (through * angle, angle)
    }
}
