//! Estimates the squared error that merging two splats adds to a picture, four pairs at a time.
//!
//! Merging moves the pair's reduced mass, m₁m₂ / (m₁ + m₂), from each footprint to the other. The
//! error follows that mass, the squared difference between the footprints, and the contrast in
//! colour. The constants were fitted to pictures of several real scans.

use glam::{DVec3, Vec4};

use super::gaussian::{Filter, Gaussian};

pub(super) const LANES: usize = 4;

/// The squared contrast with whatever lies behind, which even splats of one colour have.
const BACKGROUND_CONTRAST: f32 = 0.3;
/// The difference between two footprints stops growing once they are apart, but their merger goes
/// on spreading. This weights their squared Mahalanobis distance, as in Ward's clustering.
const DISTANCE_WEIGHT: f32 = 1.0;
/// The errors of overlapping faint splats add up coherently, so each counts as this much denser.
const COHERENT_OPACITY: f32 = 0.2;
/// The part of its trace that is added to a covariance, which keeps a needle's determinant above
/// the rounding error of `f32`.
const ROUNDING_MARGIN: f64 = 0.001;

/// A symmetric 3×3 matrix in each lane: xx, yy, zz, xy, xz, yz.
type Symmetric = [Vec4; 6];

/// Four filtered splats, as a structure of arrays. The filter's variance is the unit of area, which
/// keeps determinants within the range of `f32`.
#[derive(Clone, Copy, Default)]
pub(super) struct Quad {
    centre: [Vec4; 3],
    covariance: Symmetric,
    colour: [Vec4; 3],
    mass: Vec4,
    /// The integral of the square of a footprint of unit mass.
    energy: Vec4,
}

impl Quad {
    pub(super) fn new(gaussians: &[Gaussian], origin: DVec3, filter: Filter) -> Self {
        let mut quad = Self::default();
        let per_area = filter.variance.recip();
        let per_length = per_area.sqrt();
        for (lane, gaussian) in gaussians.iter().enumerate().take(LANES) {
            let centre = ((gaussian.centre - origin) * per_length).as_vec3();
            let [x, y, z] = (gaussian.covariance * per_area).to_cols_array_2d();
            let blur = 1.0 + ROUNDING_MARGIN * (x[0] + y[1] + z[2]);
            let covariance = [x[0] + blur, y[1] + blur, z[2] + blur, x[1], x[2], y[2]];
            for (entry, value) in quad.covariance.iter_mut().zip(covariance) {
                entry[lane] = value as f32;
            }
            for axis in 0..3 {
                quad.centre[axis][lane] = centre[axis];
                quad.colour[axis][lane] = gaussian.colour[axis];
            }
            quad.mass[lane] = (gaussian.mass.at(filter.for_mass()) * per_area) as f32;
        }
        quad.energy = 0.5 / area(quad.covariance);
        quad
    }

    /// One of the splats, in every lane.
    #[inline(always)]
    pub(super) fn broadcast(&self, lane: usize) -> Self {
        let all = |lanes: &Vec4| Vec4::splat(lanes.as_ref()[lane]);
        Self {
            centre: self.centre.each_ref().map(all),
            covariance: self.covariance.each_ref().map(all),
            colour: self.colour.each_ref().map(all),
            mass: all(&self.mass),
            energy: all(&self.energy),
        }
    }

    /// The error of merging the splats in each lane.
    #[inline(always)]
    pub(super) fn cost(&self, other: &Self) -> Vec4 {
        let sum = std::array::from_fn(|it| self.covariance[it] + other.covariance[it]);
        let apart = std::array::from_fn(|axis| other.centre[axis] - self.centre[axis]);
        let distance = mahalanobis_squared(sum, apart);
        // About exp(-distance / 3): a projection hides one of three dimensions.
        let root = 1.0 + distance * (1.0 / 12.0);
        let overlap = (root * root * (root * root) * area(sum)).recip();
        let energy = self.energy + other.energy;
        let difference = energy * (1.0 + DISTANCE_WEIGHT * distance) - 2.0 * overlap;

        let [red, green, blue] = std::array::from_fn(|it| other.colour[it] - self.colour[it]);
        let contrast = BACKGROUND_CONTRAST + red * red + green * green + blue * blue;
        let moved = self.mass * other.mass / (self.mass + other.mass + f32::MIN_POSITIVE);
        moved * (moved + COHERENT_OPACITY / energy) * difference * contrast
    }
}

/// The projected area, as [`Mass`](crate::mass::Mass) measures it.
#[inline(always)]
fn area([xx, yy, zz, xy, xz, yz]: Symmetric) -> Vec4 {
    ((yy * zz - yz * yz) + (xx * zz - xz * xz) + (xx * yy - xy * xy)).sqrt()
}

#[inline(always)]
fn mahalanobis_squared([xx, yy, zz, xy, xz, yz]: Symmetric, [x, y, z]: [Vec4; 3]) -> Vec4 {
    let cofactor_xx = yy * zz - yz * yz;
    let cofactor_yy = xx * zz - xz * xz;
    let cofactor_zz = xx * yy - xy * xy;
    let cofactor_xy = xz * yz - xy * zz;
    let cofactor_xz = xy * yz - xz * yy;
    let cofactor_yz = xy * xz - xx * yz;
    let determinant = xx * cofactor_xx + xy * cofactor_xy + xz * cofactor_xz;
    let diagonal = x * x * cofactor_xx + y * y * cofactor_yy + z * z * cofactor_zz;
    let mixed = x * y * cofactor_xy + x * z * cofactor_xz + y * z * cofactor_yz;
    (diagonal + 2.0 * mixed) / determinant
}
