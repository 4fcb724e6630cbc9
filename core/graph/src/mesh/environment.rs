//! Light from an equirectangular picture.

use glam::Vec3;

use super::{Bitmap, Map, Wrap};
use crate::Versioned;

/// A picture of the surroundings, prefiltered for image-based lighting. Its top row is toward +y
/// and its middle column toward +x, and the columns to the right of that turn toward +z.
#[derive(Clone, Debug)]
pub struct Environment {
    /// Radiance with a shared exponent. Each mip is convolved with the GGX lobe that
    /// [`ROUGHNESS_LEVELS`](tidemark_layout::materials::ROUGHNESS_LEVELS) gives it.
    pub radiance: Versioned<Bitmap>,
    /// As [`EnvironmentLight`](tidemark_layout::materials::EnvironmentLight) has it.
    pub irradiance: [Vec3; 9],
}

impl Environment {
    /// Its radiance, as a map.
    pub fn map(&self) -> Map {
        Map {
            wrap: [Wrap::Repeat, Wrap::Clamp],
            ..Map::new(self.radiance.clone())
        }
    }
}
