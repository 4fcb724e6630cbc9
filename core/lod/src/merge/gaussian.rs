//! A splat while it is being merged.

use glam::{DMat3, DVec3, Vec3};

use crate::mass::{Mass, area};

/// The renderer's low-pass filter, at the distance from which merged splats are meant to be seen.
#[derive(Clone, Copy, Debug)]
pub(super) struct Filter {
    /// In the scan's units.
    pub(super) variance: f64,
    pub(super) antialiased: bool,
}

impl Filter {
    /// The variance at which to take a [`Mass`]. The filter does not change an antialiased splat's.
    pub(super) fn for_mass(self) -> f64 {
        if self.antialiased { 0.0 } else { self.variance }
    }
}

/// One splat, or several whose moments have been matched. In `f64`, the fourth power of any length
/// that a scan can hold is finite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gaussian {
    pub(crate) centre: DVec3,
    pub(crate) covariance: DMat3,
    /// The mass of all the splats that it stands for, less their overlaps. Its opacity follows.
    pub(super) mass: Mass,
    pub(crate) colour: Vec3,
    /// Its row of SH coefficients.
    pub(crate) row: u32,
    /// Whether it stands for several splats.
    pub(crate) is_merged: bool,
}

impl Gaussian {
    /// Merges `other` into this one, and returns the weight that `other` had.
    pub(super) fn absorb(&mut self, other: &Self, filter: Filter) -> f32 {
        let own_mass = self.mass.at(filter.for_mass());
        let other_mass = other.mass.at(filter.for_mass());
        let total = (own_mass + other_mass).max(f64::MIN_POSITIVE);
        let weight = other_mass / total;
        let apart = other.centre - self.centre;

        // Blended, the two cover α₁ + α₂ − α₁α₂. This is the integral of the last term, over all
        // directions of view, with neither splat more than opaque.
        let sum = self.covariance + other.covariance + DMat3::IDENTITY * (2.0 * filter.variance);
        let distance = sum.try_inverse().map_or(0.0, |it| apart.dot(it * apart));
        let overlap = own_mass.min(area(&self.covariance, filter.variance))
            * other_mass.min(area(&other.covariance, filter.variance))
            * (-distance / 3.0).exp()
            / area(&sum, 0.0);
        let overlap = overlap.min(own_mass).min(other_mass);

        let spread = apart * (weight * (1.0 - weight));
        self.centre += apart * weight;
        self.covariance = self.covariance * (1.0 - weight)
            + other.covariance * weight
            + DMat3::from_cols(spread * apart.x, spread * apart.y, spread * apart.z);
        self.mass = Mass((self.mass + other.mass).0 * (1.0 - overlap / total));
        self.colour = self.colour.lerp(other.colour, weight as f32);
        self.is_merged = true;
        weight as f32
    }
}
