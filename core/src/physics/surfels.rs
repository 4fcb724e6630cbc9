//! A scan's surface as a mesh: one square surfel for each voxel that its splats cover.

use glam::{DMat3, DVec3};

use crate::mesh::{Material, Mesh, Vertex};
use crate::scan::{Crop, Scan};

/// The bits of a sample's index in a sort key, and of each coordinate of its voxel.
const INDEX_BITS: u32 = 19;
const VOXEL_BITS: u32 = 15;
/// Voxels in the radius of the scan's robust bounds.
const VOXELS_IN_RADIUS: f64 = 96.0;
/// A splat that is wider than this many voxels is haze or sky.
const WIDEST_SPLAT: f64 = 2.0;
/// A voxel has a surface if its splats cover this much of its side's area. Floaters do not.
const LEAST_COVER: f64 = 0.25;
/// Half a surfel's side, in voxels: enough to overlap its neighbours.
const HALF_SIDE: f64 = 0.8;

/// It is measured from the scan's origin.
pub(super) fn mesh_of(scan: &Scan, crop: &Crop) -> Mesh {
    let bounds = scan.robust_bounds();
    let voxel = (bounds.radius / VOXELS_IN_RADIUS).max(bounds.splat_size);
    let stride = scan.len().div_ceil(1 << INDEX_BITS).max(1);
    let key_of = |sample: usize| {
        let splat = scan.stored(sample * stride);
        let at = (splat.centre - bounds.centre) / voxel + f64::from(1u32 << (VOXEL_BITS - 1));
        let is_in_grid = at.min_element() >= 0.0 && at.max_element() < f64::from(1 << VOXEL_BITS);
        let is_small = trace(splat.covariance.as_dmat3()).sqrt() < WIDEST_SPLAT * voxel;
        let at = at.as_u64vec3();
        let cell = (at.x << VOXEL_BITS | at.y) << VOXEL_BITS | at.z;
        (is_in_grid && is_small && crop.contains(splat.centre))
            .then_some(cell << INDEX_BITS | sample as u64)
    };
    let mut keys = Vec::from_iter((0..scan.len().div_ceil(stride)).filter_map(key_of));
    keys.sort_unstable();

    let mut vertices = Vec::new();
    let mut triangles = Vec::new();
    for keys in keys.chunk_by(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
        let splats = keys
            .iter()
            .map(|key| *key as usize % (1 << INDEX_BITS) * stride);
        let (area, centre, covariance) = merged(scan, splats);
        if area * (stride as f64) < LEAST_COVER * voxel * voxel {
            continue;
        }
        let (u, v) = thinnest_axis(covariance).any_orthonormal_pair();
        let first = vertices.len() as u32;
        triangles.extend([[0, 1, 2], [0, 2, 3]].map(|corners| corners.map(|it| first + it)));
        vertices.extend([u + v, v - u, -u - v, u - v].map(|corner| Vertex {
            position: (centre + corner * (HALF_SIDE * voxel)).as_vec3(),
            ..Vertex::default()
        }));
    }
    let material = Material {
        double_sided: true,
        ..Material::default()
    };
    Mesh::new(vertices, triangles, material).expect("the corners are finite")
}

/// The opaque area of some splats, and their mean and covariance, weighted by it.
fn merged(scan: &Scan, splats: impl Iterator<Item = usize>) -> (f64, DVec3, DMat3) {
    let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
    let mut area = 0.0;
    let mut sum = DVec3::ZERO;
    let mut squares = DMat3::ZERO;
    for splat in splats.map(|index| scan.stored(index)) {
        let centre = splat.centre - scan.origin();
        let covariance = splat.covariance.as_dmat3();
        // Rounded, since the opacity has come through a maths library.
        let opacity = (f64::from(splat.opacity) * 16.0).round() / 16.0;
        let weight = opacity * std::f64::consts::TAU * trace(adjugate(covariance)).max(0.0).sqrt();
        area += weight;
        sum += centre * weight;
        squares += (covariance + outer(centre)) * weight;
    }
    let mean = sum / area;
    (area, mean, squares / area - outer(mean))
}

fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// Of a symmetric matrix. Its eigenvalues are the products of pairs of the matrix's own.
fn adjugate(matrix: DMat3) -> DMat3 {
    let [x, y, z] = [0, 1, 2].map(|axis| matrix.col(axis));
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// By power iteration on the adjugate.
fn thinnest_axis(covariance: DMat3) -> DVec3 {
    let mut power = adjugate(covariance);
    for _ in 0..3 {
        power /= trace(power);
        power *= power;
    }
    let diagonal = DVec3::new(power.x_axis.x, power.y_axis.y, power.z_axis.z);
    power.col(diagonal.max_position()).normalize_or(DVec3::Y)
}
