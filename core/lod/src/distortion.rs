//! How a coarse version of some splats differs from the finest, at any size on screen.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::mass::Mass;

/// Keeps every number finite, which JSON needs.
const LARGEST: f64 = 1e30;
/// A level that is seen far from the size that it was merged for is corrected by at most this.
const MAX_LOG2_GAIN: f32 = 2.0;
/// Splats overlap more as the filter grows, so only this power of a shortfall in mass is made good.
const SHORTFALL_POWER: f32 = 0.6;
/// A filter hides half of a level's error when its variance is this part of the level's `detail`.
const HALF_HIDDEN: f32 = 0.25;
/// For [`Distortion::estimate`]: the mean squared error of a surface after each halving.
const ERROR_PER_HALVING: f32 = 0.02;

/// How a level of detail differs from the finest. The default is no difference. Lengths are in the
/// scan's units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Distortion {
    /// The squared error in colour, integrated over the projected area.
    error: f32,
    /// The variance of the filter that the splats were merged for.
    detail: f32,
    /// The mass of the finest splats, less their overlaps.
    finest_mass: Vec3,
    /// The mass of this level's splats.
    mass: Vec3,
}

impl Distortion {
    pub(crate) fn new(error: f64, detail: f64, finest_mass: Mass, mass: Mass) -> Self {
        let narrow = |mass: Mass| mass.0.min(DVec3::splat(LARGEST)).as_vec3();
        Self {
            error: error.min(LARGEST) as f32,
            detail: detail.min(LARGEST) as f32,
            finest_mass: narrow(finest_mass),
            mass: narrow(mass),
        }
    }

    /// A guess for a level whose file does not say. It takes the splats to be spread over a surface
    /// that spans `bounds`.
    pub fn estimate(bounds: [Vec3; 2], count: usize, finest_count: usize) -> Self {
        let sides = (bounds[1] - bounds[0]).abs();
        let area = sides.x * sides.y + sides.y * sides.z + sides.z * sides.x;
        let count = count.max(1) as f32;
        let halvings = (finest_count as f32 / count).log2().max(0.0);
        Self::new(
            (area * halvings * ERROR_PER_HALVING).into(),
            (area / count).into(),
            Mass::default(),
            Mass::default(),
        )
    }

    /// The part of this distortion that a finer level does not have.
    pub(crate) fn beyond(self, finer: &Self) -> Self {
        // However poor a file's figures, a step that looks useless must not bar the way to others.
        let error = (self.error - finer.error).max(self.error / 4.0);
        Self { error, ..self }
    }

    /// The error that shows through a filter of this variance.
    pub(crate) fn error(&self, filter: f32) -> f32 {
        self.error * (self.detail / (self.detail + filter / HALF_HIDDEN))
    }

    /// log₂ of the factor on opacity that gives this level the finest's mass under a filter.
    pub(crate) fn log2_gain(&self, filter: f32) -> f32 {
        let at = |mass: Vec3| Mass(mass.as_dvec3()).at(filter.into());
        let ratio = (at(self.finest_mass) / at(self.mass)) as f32;
        if ratio.is_normal() {
            let log2 = ratio.log2();
            log2.min(log2 * SHORTFALL_POWER)
                .clamp(-MAX_LOG2_GAIN, MAX_LOG2_GAIN)
        } else {
            0.0
        }
    }
}
