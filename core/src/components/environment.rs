//! Image-based light, and how the light on meshes is shown.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::mesh::Environment;

/// A picture of the surroundings that lights meshes, beside the world's [`Light`](super::Light).
/// Over water it is the sky.
#[derive(Clone, Debug)]
pub struct EnvironmentMap {
    /// The prefiltered picture.
    pub picture: Environment,
    /// Multiplies its radiance.
    pub strength: f32,
    /// Turns it about +y, anticlockwise from above, in degrees.
    pub rotation: f32,
    /// Whether it is also seen behind everything, in a world that has no water.
    pub is_background: bool,
}

impl EnvironmentMap {
    /// The range of its strength.
    pub const STRENGTHS: RangeInclusive<f32> = 0.0..=1e6;

    /// The picture as it is, for light alone.
    pub fn new(picture: Environment) -> Self {
        Self {
            picture,
            strength: 1.0,
            rotation: 0.0,
            is_background: false,
        }
    }
}

/// The name by which a scene gave an [`EnvironmentMap`] its picture, and that picture's generation.
#[derive(Clone)]
pub(crate) struct EnvironmentFile {
    pub(crate) name: String,
    pub(crate) generation: u64,
}

/// How the radiance of meshes becomes display colour. Scans are display colour already, and water
/// has its [`Lens`](super::Lens).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneMapping {
    /// The curve.
    pub curve: ToneCurve,
    /// Multiplies radiance before the curve.
    pub exposure: f32,
}

impl ToneMapping {
    /// The range of the exposure.
    pub const EXPOSURES: RangeInclusive<f32> = 0.0..=1e6;
}

impl Default for ToneMapping {
    fn default() -> Self {
        Self {
            curve: ToneCurve::None,
            exposure: 1.0,
        }
    }
}

/// A tone mapping curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ToneCurve {
    /// Radiance is clipped at 1.
    #[default]
    None,
    /// Khronos PBR Neutral, which keeps base colours and rolls highlights off.
    Neutral,
    /// ACES, which has the contrast of film.
    Aces,
}
