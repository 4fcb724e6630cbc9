//! The part of a scan that is kept.

use glam::DVec3;

use super::Sphere;

/// Keeps the splats whose centres lie in a box and in a sphere, both in the file's own coordinates.
/// The default keeps all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Crop {
    /// The box's minimum and maximum corner.
    pub corners: Option<[DVec3; 2]>,
    /// The sphere.
    pub sphere: Option<Sphere>,
}

impl Crop {
    /// From any two opposite corners as `x0, y0, z0, x1, y1, z1`, and a sphere as
    /// `x, y, z, radius`.
    pub fn new(corners: Option<[f64; 6]>, sphere: Option<[f64; 4]>) -> Self {
        let ordered = |[x0, y0, z0, x1, y1, z1]: [f64; 6]| {
            let first = DVec3::new(x0, y0, z0);
            let second = DVec3::new(x1, y1, z1);
            [first.min(second), first.max(second)]
        };
        Self {
            corners: corners.map(ordered),
            sphere: sphere.map(|[x, y, z, radius]| Sphere {
                centre: DVec3::new(x, y, z),
                radius,
            }),
        }
    }

    /// Whether a splat with this centre is kept.
    pub fn contains(&self, centre: DVec3) -> bool {
        let in_box = |[min, max]: [DVec3; 2]| centre.cmpge(min).all() && centre.cmple(max).all();
        let in_sphere = |sphere: Sphere| centre.distance(sphere.centre) <= sphere.radius;
        self.corners.is_none_or(in_box) && self.sphere.is_none_or(in_sphere)
    }
}
