//! A splat while it is being merged.

use glam::{DMat3, DVec3, Vec3};

use crate::mass::Mass;

/// One splat, or several whose moments have been matched. In `f64`, the fourth power of any length
/// that a scan can hold is finite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gaussian {
    pub(crate) centre: DVec3,
    pub(crate) covariance: DMat3,
    /// The mass of all the splats that it stands for. Its opacity follows from this.
    pub(crate) mass: Mass,
    pub(crate) colour: Vec3,
    /// Its row of SH coefficients.
    pub(crate) row: u32,
    /// Whether it stands for several splats.
    pub(crate) is_merged: bool,
}

impl Gaussian {
    /// The opacity that conserves mass under a filter of this variance. It may exceed 1.
    pub(crate) fn opacity(&self, filter: f64) -> f64 {
        let area = Mass::of(1.0, &self.covariance).at(filter);
        self.mass.at(filter) / area.max(f64::MIN_POSITIVE)
    }

    /// Merges `other` into this one, and returns the weight that `other` had.
    pub(super) fn absorb(&mut self, other: &Self, filter: f64) -> f32 {
        let own_mass = self.mass.at(filter);
        let other_mass = other.mass.at(filter);
        let weight = other_mass / (own_mass + other_mass).max(f64::MIN_POSITIVE);
        let apart = other.centre - self.centre;
        let spread = apart * (weight * (1.0 - weight));
        self.centre += apart * weight;
        self.covariance = self.covariance * (1.0 - weight)
            + other.covariance * weight
            + DMat3::from_cols(spread * apart.x, spread * apart.y, spread * apart.z);
        self.mass = self.mass + other.mass;
        self.colour = self.colour.lerp(other.colour, weight as f32);
        self.is_merged = true;
        weight as f32
    }
}
