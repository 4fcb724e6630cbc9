//! The geometry that the simulation needs of meshes and scans: the hulls of floating bodies, and the
//! fixed ground that they meet.
//!
//! It uses scalar `f64` and no maths library, so every CPU gives the same bits.

mod bvh;
pub(crate) mod ground;
pub(crate) mod hull;
pub(crate) mod pieces;
mod surfels;

use glam::DVec3;

/// The minimum and maximum corner of a box.
pub(crate) type Bounds = [DVec3; 2];

pub(crate) fn overlap(a: &Bounds, b: &Bounds) -> bool {
    (a[0].cmple(b[1]) & b[0].cmple(a[1])).all()
}

/// The box around a transformed box.
pub(crate) fn placed(place: glam::DAffine3, bounds: Bounds) -> Bounds {
    let (middle, half) = crate::boxes::moved(place, bounds);
    [middle - half, middle + half]
}
