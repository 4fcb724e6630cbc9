//! Estimates the squared error that merging two splats adds to a picture, four pairs at a time.

use glam::{DVec3, Vec4};

use super::gaussian::Gaussian;

pub(super) const LANES: usize = 4;

const SHAPE: f32 = 0.0;
const CONTRAST: f32 = 0.1;
const FLAT: f32 = 0.0;
const SLOPE: f32 = 0.33;
const COLOUR: f32 = 1.0;
const FAR: f32 = 0.0;
const CAP: f64 = 1000.0;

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
    /// The integral of the square of its footprint, at unit mass.
    energy: Vec4,
}

impl Quad {
    pub(super) fn new(
        gaussians: &[Gaussian],
        origin: DVec3,
        filter: f64,
        mass_filter: f64,
    ) -> Self {
        let mut quad = Self::default();
        let per_area = filter.recip();
        let per_length = per_area.sqrt();
        for (lane, gaussian) in gaussians.iter().enumerate().take(LANES) {
            let centre = ((gaussian.centre - origin) * per_length).as_vec3();
            let [x, y, z] = (gaussian.covariance * per_area).to_cols_array_2d();
            // The second term keeps a needle's determinant above its rounding error.
            let blur = 1.0 + 1e-3 * (x[0] + y[1] + z[2]);
            let covariance = [x[0] + blur, y[1] + blur, z[2] + blur, x[1], x[2], y[2]];
            for (entry, value) in quad.covariance.iter_mut().zip(covariance) {
                entry[lane] = value as f32;
            }
            for axis in 0..3 {
                quad.centre[axis][lane] = centre[axis];
                quad.colour[axis][lane] = gaussian.colour[axis];
            }
            quad.mass[lane] = (gaussian.mass.at(mass_filter) * per_area) as f32;
        }
        quad.energy = 0.5 / area(quad.covariance);
        quad.mass = quad.mass.min(CAP as f32 * area(quad.covariance));
        quad
    }

    /// One of the splats, in every lane.
    pub(super) fn broadcast(&self, lane: usize) -> Self {
        let all = |lanes: Vec4| Vec4::splat(lanes[lane]);
        Self {
            centre: self.centre.map(all),
            covariance: self.covariance.map(all),
            colour: self.colour.map(all),
            mass: all(self.mass),
            energy: all(self.energy),
        }
    }

    #[inline(always)]
    pub(super) fn cost(&self, other: &Self) -> Vec4 {
        let apart = sub(other.centre, self.centre);
        let mass = self.mass + other.mass;
        let weight = other.mass / (mass + f32::MIN_POSITIVE);
        let reduced = self.mass * weight;
        let [r, g, b] = sub(other.colour, self.colour);
        let colour = (r * r + g * g + b * b) * COLOUR;
        let both = self.energy + other.energy;
        let (across, distance) = overlap(add(self.covariance, other.covariance), apart);
        let unlike = both - 2.0 * across + FAR * distance * both;
        let mut cost = reduced * reduced * ((CONTRAST + colour) * unlike + FLAT * colour * both);
        if SHAPE > 0.0 {
            let rest = 1.0 - weight;
            let [x, y, z] = apart;
            let outer = [x * x, y * y, z * z, x * y, x * z, y * z];
            let merged: Symmetric = std::array::from_fn(|i| {
                self.covariance[i] * rest + (other.covariance[i] + outer[i] * rest) * weight
            });
            let first = overlap(add(merged, self.covariance), apart.map(|it| it * weight)).0;
            let second = overlap(add(merged, other.covariance), apart.map(|it| it * rest)).0;
            let shape = rest * rest * self.energy
                + weight * weight * other.energy
                + 2.0 * rest * weight * across
                + 0.5 / area(merged)
                - 2.0 * (rest * first + weight * second);
            cost += SHAPE * mass * mass * shape.abs();
        }
        cost
    }
}

#[inline(always)]
fn add(a: Symmetric, b: Symmetric) -> Symmetric {
    std::array::from_fn(|index| a[index] + b[index])
}

#[inline(always)]
fn sub(a: [Vec4; 3], b: [Vec4; 3]) -> [Vec4; 3] {
    std::array::from_fn(|index| a[index] - b[index])
}

#[inline(always)]
fn area([xx, yy, zz, xy, xz, yz]: Symmetric) -> Vec4 {
    ((yy * zz - yz * yz) + (xx * zz - xz * xz) + (xx * yy - xy * xy)).sqrt()
}

#[inline(always)]
fn overlap(sum: Symmetric, [x, y, z]: [Vec4; 3]) -> (Vec4, Vec4) {
    let [xx, yy, zz, xy, xz, yz] = sum;
    let cofactor_xx = yy * zz - yz * yz;
    let cofactor_yy = xx * zz - xz * xz;
    let cofactor_zz = xx * yy - xy * xy;
    let cofactor_xy = xz * yz - xy * zz;
    let cofactor_xz = xy * yz - xz * yy;
    let cofactor_yz = xy * xz - xx * yz;
    let determinant = xx * cofactor_xx + xy * cofactor_xy + xz * cofactor_xz;
    let diagonal = x * x * cofactor_xx + y * y * cofactor_yy + z * z * cofactor_zz;
    let mixed = x * y * cofactor_xy + x * z * cofactor_xz + y * z * cofactor_yz;
    let distance = (diagonal + 2.0 * mixed) / determinant;
    let base = 1.0 + distance * (SLOPE / 4.0);
    let square = base * base;
    ((square * square * area(sum)).recip(), distance)
}
