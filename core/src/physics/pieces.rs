//! What an entity draws, as meshes and scans in its own frame.

use glam::{DAffine3, DVec3};

use super::{Bounds, surfels};
use crate::components::{MeshInstance, Model, Splats};
use crate::mesh::Mesh;
use crate::scan::{Crop, Scan};
use crate::{Versioned, fnv1a};

pub(crate) type Drawn<'a> = (
    Option<&'a MeshInstance>,
    Option<&'a Splats>,
    Option<&'a Model>,
);

#[derive(Clone)]
pub(crate) enum Piece {
    Mesh(Versioned<Mesh>),
    /// Its frame is the scan's, moved to the scan's origin.
    Scan(Versioned<Scan>, Crop),
}

/// Each piece, with the transform from its frame to the entity's. A model is at rest.
pub(crate) fn pieces(
    (instance, splats, model): Drawn<'_>,
) -> impl Iterator<Item = (DAffine3, Piece)> {
    let shape = instance.map(|it| (DAffine3::IDENTITY, &it.mesh));
    let parts = model.into_iter().flat_map(|it| it.parts.iter());
    let parts = parts.map(|it| (it.model_from_mesh, &it.mesh));
    let meshes = shape.into_iter().chain(parts);
    let scan = splats.map(|splats| {
        let scan = splats.overview();
        let origin = DAffine3::from_translation(scan.origin());
        (
            DAffine3::from_mat3(splats.upright) * origin,
            Piece::Scan(scan.clone(), splats.crop),
        )
    });
    meshes
        .map(|(place, mesh)| (place, Piece::Mesh(mesh.clone())))
        .chain(scan)
}

impl Piece {
    /// Equal keys mean equal pieces.
    pub(crate) fn key(&self) -> u64 {
        let (scan, crop) = match self {
            Self::Mesh(mesh) => return mesh.generation(),
            Self::Scan(scan, crop) => (scan, crop),
        };
        let [low, high] = crop.corners.unwrap_or_default();
        let (centre, radius) = crop
            .sphere
            .map_or(Default::default(), |it| (it.centre, it.radius));
        let rest = DVec3::new(radius, scan.generation() as f64, 0.0);
        fnv1a(bytemuck::cast_slice(&[low, high, centre, rest]))
    }

    pub(crate) fn bounds(&self) -> Bounds {
        match self {
            Self::Mesh(mesh) => mesh.bounds().map(|corner| corner.as_dvec3()),
            Self::Scan(scan, _) => scan.bounds().map(|corner| corner - scan.origin()),
        }
    }

    /// A scan's is made anew at each call.
    pub(super) fn mesh(&self) -> Mesh {
        match self {
            Self::Mesh(mesh) => Mesh::clone(mesh),
            Self::Scan(scan, crop) => surfels::mesh_of(scan, crop),
        }
    }
}

/// The corners of one of a mesh's triangles, transformed.
pub(crate) fn corners(mesh: &Mesh, triangle: usize, place: &DAffine3) -> [DVec3; 3] {
    mesh.triangles()[triangle]
        .map(|vertex| place.transform_point3(mesh.vertices()[vertex as usize].position.as_dvec3()))
}
