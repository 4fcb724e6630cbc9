//! Takes a splat's shape through any linear map, such as a glTF node's, by a one-sided Jacobi SVD
//! (Hestenes 1958).

use glam::{DMat3, DQuat, DVec3};
use tidemark_graph::scan::Splat;

/// Convergence is quadratic, and a 3×3 matrix needs about four.
const MAX_SWEEPS: usize = 12;
/// Axes count as perpendicular when their cosine is below this.
const TOLERANCE: f64 = 1e-9;

/// Gives `splat` the rotation and scale whose covariance is its own, transformed by `map`.
pub(crate) fn deform(splat: &mut Splat, map: DMat3) {
    let rotation = DMat3::from_quat(splat.rotation.as_dquat().normalize());
    let mut axes = [0, 1, 2].map(|axis| map * rotation.col(axis) * f64::from(splat.scale[axis]));
    // Rotating two axes within their plane leaves the covariance as it is.
    for _ in 0..MAX_SWEEPS {
        let mut is_orthogonal = true;
        for (i, j) in [(0, 1), (0, 2), (1, 2)] {
            let (a, b) = (axes[i], axes[j]);
            if a.dot(b).abs() > TOLERANCE * a.length() * b.length() {
                let tangent = 2.0 * a.dot(b) / (a.length_squared() - b.length_squared());
                let (sine, cosine) = (tangent.atan() / 2.0).sin_cos();
                axes[i] = a * cosine + b * sine;
                axes[j] = b * cosine - a * sine;
                is_orthogonal = false;
            }
        }
        if is_orthogonal {
            break;
        }
    }

    // The longest come first, since an axis of no length has no direction.
    axes.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let x = axes[0].normalize_or(DVec3::X);
    let z = x.cross(axes[1]).normalize_or(x.any_orthonormal_vector());
    splat.rotation = DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).as_quat();
    splat.scale = DVec3::from(axes.map(DVec3::length)).as_vec3();
}

#[cfg(test)]
mod tests {
    use glam::{Quat, Vec3};

    use super::*;

    fn covariance(splat: &Splat) -> DMat3 {
        let rotation = DMat3::from_quat(splat.rotation.as_dquat().normalize());
        let shape = rotation.mul_diagonal_scale(splat.scale.as_dvec3());
        shape * shape.transpose()
    }

    #[test]
    fn the_covariance_follows_a_shear_and_a_reflection() {
        let map = DMat3::from_cols_array(&[2.0, 0.5, 0.0, 0.3, -1.0, 0.2, 0.0, 0.7, 3.0]);
        for scale in [
            Vec3::new(0.1, 0.5, 2.0),
            Vec3::ONE,
            Vec3::Y,
            Vec3::new(1.0, 0.0, 1.0),
        ] {
            let rotation = Quat::from_xyzw(0.3, -0.2, 0.9, 0.5);
            let mut splat = Splat {
                scale,
                rotation,
                ..Splat::default()
            };
            let expected = map * covariance(&splat) * map.transpose();
            deform(&mut splat, map);
            assert!(covariance(&splat).abs_diff_eq(expected, 1e-4), "{scale}");
        }
    }
}
