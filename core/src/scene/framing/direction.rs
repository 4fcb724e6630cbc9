//! The side from which to look: the front, unless a flat subject would be seen edge-on or from
//! behind.
//!
//! Flatness comes from the principal components of a sample of its points.

use glam::{DMat3, DVec3, FloatExt};
use hecs::World;

use super::extent::of_scan;
use super::sample::{kept, spread};
use crate::components::{GlobalTransform, MeshInstance, Splats};

/// In front, and a little above.
pub(super) const FROM_SUBJECT: DVec3 = DVec3::new(0.0, 0.35, 1.0);
/// Of two sides that are alike, the one toward this is shown: things lean back, and models are lit
/// from the right.
const PREFERRED_SIDE: DVec3 = DVec3::new(0.5, 1.0, 0.5);
/// A subject is flat if its least standard deviation is under this fraction of its middle one. A
/// horizontal subject must be flatter than an upright one, since the usual view already looks down
/// on it.
const FLAT_STANDING: f64 = 0.6;
const FLAT_LYING: f64 = 0.15;
/// A face is seen well enough at this cosine.
const FACING: f64 = 0.5;
/// How much of the usual direction is kept, so that the view is not square on.
const OBLIQUITY: f64 = 0.7;
/// The approximate number of splats and triangles that are sampled.
const SAMPLES: usize = 4096;

#[derive(Default)]
struct Sample {
    points: Vec<DVec3>,
    /// The area-weighted sum of the triangles' normals, and the sum of their areas.
    front: DVec3,
    area: f64,
}

/// The unit vector from the subject to the eye.
pub(super) fn best(world: &World) -> DVec3 {
    let usual = FROM_SUBJECT.normalize();
    let sample = Sample::of(world);
    let Some(normal) = flat_normal(&sample.points) else {
        return usual;
    };
    let has_front = sample.front.dot(normal).abs() > sample.area / 2.0;
    let side = if has_front {
        sample.front
    } else {
        PREFERRED_SIDE
    };
    let normal = normal * normal.dot(side).signum();
    let facing = if has_front {
        normal.dot(usual)
    } else {
        normal.dot(usual).abs()
    };
    if facing >= FACING {
        usual
    } else {
        (normal + usual.reject_from_normalized(normal) * OBLIQUITY).normalize()
    }
}

impl Sample {
    fn of(world: &World) -> Self {
        let mut scans = world.query::<(&Splats, &GlobalTransform)>();
        let mut meshes = world.query::<(&MeshInstance, &GlobalTransform)>();
        let each = (SAMPLES / (scans.iter().len() + meshes.iter().len()).max(1)).max(1);
        let mut sample = Self::default();
        for (splats, global) in &mut scans {
            let place = splats.world_from_scan(Some(global));
            let whole = of_scan(splats);
            let (sampled, _) = kept(splats.overview(), splats.crop, each);
            let centres = sampled.map(|splat| splat.centre);
            let inside = centres.filter(|centre| centre.distance(whole.centre) <= whole.radius);
            sample
                .points
                .extend(inside.map(|centre| place.transform_point3(centre)));
        }
        for (MeshInstance { mesh, .. }, global) in &mut meshes {
            let place = global.affine();
            let corner = |index: u32| {
                place.transform_point3(mesh.vertices()[index as usize].position.as_dvec3())
            };
            for index in spread(mesh.triangles().len(), each) {
                let [a, b, c] = mesh.triangles()[index].map(corner);
                let normal = (b - a).cross(c - a) * place.matrix3.determinant().signum();
                sample.points.extend([a, b, c]);
                sample.front += normal;
                sample.area += normal.length();
            }
        }
        sample
    }
}

/// The axis along which points are thinnest, if they are flat.
fn flat_normal(points: &[DVec3]) -> Option<DVec3> {
    let mean = points.iter().sum::<DVec3>() / points.len() as f64;
    let outer = |it: DVec3| DMat3::from_cols(it * it.x, it * it.y, it * it.z);
    let covariance: DMat3 = points.iter().map(|point| outer(point - mean)).sum();
    let DMat3 {
        x_axis,
        y_axis,
        z_axis,
    } = covariance;
    // The adjugate has the same eigenvectors, with the eigenvalues in reverse order.
    let thinnest = longest_axis(DMat3::from_cols(
        y_axis.cross(z_axis),
        z_axis.cross(x_axis),
        x_axis.cross(y_axis),
    ))?;
    let middle = thinnest.cross(longest_axis(covariance)?).try_normalize()?;
    let variance = |axis: DVec3| axis.dot(covariance * axis);
    let flat = FLAT_STANDING.lerp(FLAT_LYING, thinnest.y * thinnest.y);
    (variance(thinnest) < flat * flat * variance(middle)).then_some(thinnest)
}

/// The dominant eigenvector of a positive semidefinite matrix, by power iteration.
fn longest_axis(mut matrix: DMat3) -> Option<DVec3> {
    for _ in 0..8 {
        matrix /= matrix.diagonal().element_sum();
        matrix *= matrix;
    }
    matrix.col(matrix.diagonal().max_position()).try_normalize()
}
