//! A sample of a scan's splats, and what is measured on one.

use glam::DVec3;

/// A splat's centre, and its size: half its visible radius.
pub(super) type Sample = (DVec3, f64);

/// A bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its centre.
    pub centre: DVec3,
    /// Its radius.
    pub radius: f64,
}

/// The quantile at the fraction `part`, or zero if there is none.
pub(super) fn quantile(values: impl Iterator<Item = f64>, part: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    let rank = (values.len() as f64 * part) as usize;
    if rank < values.len() {
        *values.select_nth_unstable_by(rank, f64::total_cmp).1
    } else {
        0.0
    }
}
