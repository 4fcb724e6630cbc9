//! How much of the picture splats cover, once the renderer's low-pass filter has widened them.
//!
//! The filter makes a sub-pixel splat cover far more than its own area. Merging by stored area
//! would therefore thin out distant foliage.

use std::iter::Sum;
use std::ops::Add;

use glam::{DMat3, DVec3};

/// Opacity times projected area, summed over splats, as a function of the filter's variance.
///
/// A splat's root-mean-square projected area is proportional to √e₂, where e₂ is the sum of its
/// covariance's principal minors. A filter of variance f makes that √(e₂ + 2f·trace + 3f²). The
/// three components sum opacity times √e₂, √trace and 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mass(pub(crate) DVec3);

impl Mass {
    pub(crate) fn of(opacity: f64, covariance: &DMat3) -> Self {
        let trace = covariance.diagonal().element_sum();
        Self(DVec3::new(minors(covariance).sqrt(), trace.sqrt(), 1.0) * opacity)
    }

    /// The mass under a filter of this variance. It is exact for splats of one shape and size.
    pub(crate) fn at(self, filter: f64) -> f64 {
        let weights = DVec3::new(1.0, 2.0 * filter, 3.0 * filter * filter);
        (self.0 * self.0).dot(weights).sqrt()
    }
}

/// The mass of one splat of unit opacity, under a filter of this variance.
pub(crate) fn area(covariance: &DMat3, filter: f64) -> f64 {
    let trace = covariance.diagonal().element_sum();
    (minors(covariance) + filter * (2.0 * trace + 3.0 * filter)).sqrt()
}

fn minors(covariance: &DMat3) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|index| covariance.col(index));
    (x.x * y.y + x.x * z.z + y.y * z.z - x.y * x.y - x.z * x.z - y.z * y.z).max(0.0)
}

impl Add for Mass {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sum for Mass {
    fn sum<I: Iterator<Item = Self>>(masses: I) -> Self {
        masses.fold(Self::default(), Self::add)
    }
}
