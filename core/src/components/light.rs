//! The one light of a world.

use std::ops::RangeInclusive;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::within;
use crate::colour::Srgb;

/// The sun, and ambient light. Over water, the sky follows the sun's elevation, and tints both.
/// Scans carry their own light.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    /// The sun above the horizon, in degrees.
    pub elevation: f32,
    /// The sun to the right of −z, in degrees.
    pub azimuth: f32,
    /// The sun's irradiance. At π, a surface that faces it shows its own colour.
    pub sun: f32,
    /// The sun's colour.
    #[serde(alias = "color")]
    pub colour: Srgb,
    /// The irradiance that reaches every surface.
    pub ambient: f32,
    /// Whether the sun casts shadows.
    pub shadows: bool,
}

impl Light {
    /// The range of the sun's elevation: from sunset to overhead.
    pub const ELEVATIONS: RangeInclusive<f32> = 0.0..=90.0;
    /// The range of the sun's and the ambient irradiance.
    pub const IRRADIANCES: RangeInclusive<f32> = 0.0..=100.0;

    /// The unit vector toward the sun.
    pub fn direction(&self) -> Vec3 {
        let (up, level) = within(self.elevation, Self::ELEVATIONS)
            .to_radians()
            .sin_cos();
        let (right, ahead) = within(self.azimuth, f32::MIN..=f32::MAX)
            .to_radians()
            .sin_cos();
        Vec3::new(level * right, up, -level * ahead)
    }
}

impl Default for Light {
    fn default() -> Self {
        Self {
            elevation: 31.0,
            azimuth: 6.0,
            sun: 2.4,
            colour: Srgb([255; 3]),
            ambient: 1.2,
            shadows: true,
        }
    }
}
