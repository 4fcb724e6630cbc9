//! Builds meshes from a primitive, each with the joints and morph targets that move its vertices.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use serde_json::Value;
use tidemark_graph::Versioned;
use tidemark_graph::colour::root_bytes;
use tidemark_graph::mesh::{Material, Mesh, Shading, Vertex};

use super::allowance::Allowance;
use super::buffers::{Buffers, Elements};
use super::primitives::Attributes;
use super::topology::{self, Piece};
use crate::model::{Displacement, Influence, VertexMotion};
use crate::{Cause, corrupt};

/// A primitive, or a piece of a large one.
pub(super) struct Geometry {
    pub(super) mesh: Versioned<Mesh>,
    pub(super) motion: Arc<VertexMotion>,
    /// The highest joint that any vertex follows, if it has joints.
    pub(super) last_joint: Option<u16>,
}

impl Geometry {
    /// The same vertices in the material of another primitive, which has the same accessors.
    pub(super) fn with_material(&self, primitive: &Value, material: Material) -> Self {
        let mut mesh = Mesh::clone(&self.mesh);
        mesh.material = for_primitive(primitive, material);
        Self {
            mesh: Versioned::new(mesh),
            motion: Arc::clone(&self.motion),
            last_joint: self.last_joint,
        }
    }
}

/// Lines and points that have no normals are not lit.
fn for_primitive(json: &Value, mut material: Material) -> Material {
    if !topology::is_surface(json) && json["attributes"].get("NORMAL").is_none() {
        material.shading = Shading::Unlit;
    }
    material
}

pub(super) fn read(
    json: &Value,
    material: Material,
    uv_sets: [Option<u64>; 2],
    buffers: &Buffers<'_>,
) -> Result<Vec<Geometry>, Cause> {
    let allowance = &buffers.allowance;
    let mut decoded = Vec::new();
    let mut attributes = Attributes::read(json, uv_sets, buffers, &mut decoded)?;
    let material = for_primitive(json, material);
    let indices = std::mem::take(&mut attributes.indices);
    let count = attributes.positions.len();
    let build = |piece: Piece| {
        let influences = influences(&attributes, &piece.vertices, allowance)?;
        let last_joint = influences.iter().flat_map(|it| it.joints).max();
        let targets = attributes.targets.iter();
        let targets = targets.map(|it| displacements(it, &piece.vertices, allowance));
        let motion = VertexMotion {
            influences,
            targets: targets.collect::<Result<_, _>>()?,
        };
        allowance.take(piece.vertices.len(), size_of::<Vertex>())?;
        Ok(Geometry {
            mesh: Versioned::new(mesh(&attributes, piece, material.clone())?),
            motion: Arc::new(motion),
            last_joint,
        })
    };
    let pieces = topology::pieces(&json["mode"], indices, count, allowance)?;
    pieces.into_iter().map(build).collect()
}

fn mesh(attributes: &Attributes<'_>, piece: Piece, material: Material) -> Result<Mesh, Cause> {
    let vertices = piece.vertices.iter();
    let vertices = vertices
        .map(|&it| vertex(attributes, it as usize))
        .collect();
    let mesh = match piece.corners {
        1 => Mesh::points(vertices, &piece.indices, material),
        2 => Mesh::lines(vertices, piece.indices.as_chunks().0, material),
        _ => Mesh::new(vertices, piece.indices.as_chunks().0.to_vec(), material),
    };
    mesh.ok_or_else(|| corrupt("a mesh has a position that is not finite"))
}

fn vertex(attributes: &Attributes<'_>, index: usize) -> Vertex {
    let get = |elements: &Option<Elements<'_>>| elements.as_ref().map(|it| it.vec4(index));
    let uv = |set| get(set).map(Vec4::xy).filter(|it| it.is_finite());
    let normal = get(&attributes.normals).map(|it| it.xyz().normalize_or_zero());
    // The specification ignores tangents that come without normals.
    let tangent = normal.and(get(&attributes.tangents)).map(|it| {
        let unit = it.xyz().normalize_or_zero().extend(it.w.signum());
        (unit * 127.0).round().as_i8vec4().into()
    });
    Vertex {
        position: attributes.positions.vec3(index),
        normal: normal.unwrap_or_default(),
        uv: uv(&attributes.uvs[0]).unwrap_or(Vec2::ZERO),
        second_uv: uv(&attributes.uvs[1]).unwrap_or(Vec2::ZERO),
        colour: get(&attributes.colours).map_or([255; 4], root_bytes),
        tangent: tangent.unwrap_or_default(),
    }
}

fn influences(
    attributes: &Attributes<'_>,
    vertices: &[u32],
    allowance: &Allowance,
) -> Result<Vec<Influence>, Cause> {
    let sets = &attributes.joints;
    if sets.is_empty() {
        return Ok(Vec::new());
    }
    allowance.take(vertices.len(), sets.len() * size_of::<Influence>())?;
    let mut influences = Vec::with_capacity(vertices.len() * sets.len());
    for &vertex in vertices {
        let usable = |weight: f32| {
            if weight.is_finite() {
                weight.max(0.0)
            } else {
                0.0
            }
        };
        let weights = |set: &[Elements<'_>; 2]| set[1].vec4(vertex as usize).to_array().map(usable);
        let total: f32 = sets.iter().flat_map(weights).sum();
        for (index, set) in sets.iter().enumerate() {
            let weights = match (total > 0.0, index) {
                (true, _) => weights(set).map(|weight| weight / total),
                (false, 0) => [1.0, 0.0, 0.0, 0.0],
                (false, _) => [0.0; 4],
            };
            // Writers leave any number in a slot that has no weight.
            let joints = set[0].vec4(vertex as usize);
            let joint = |slot: usize| {
                if weights[slot] > 0.0 {
                    joints[slot] as u16
                } else {
                    0
                }
            };
            influences.push(Influence {
                joints: std::array::from_fn(joint),
                weights,
            });
        }
    }
    Ok(influences)
}

fn displacements(
    target: &[Option<Elements<'_>>; 3],
    vertices: &[u32],
    allowance: &Allowance,
) -> Result<Vec<Displacement>, Cause> {
    // A target that moves nothing still takes time to look through.
    allowance.take(vertices.len(), 1)?;
    let mut moved = Vec::new();
    for (vertex, &source) in (0..).zip(vertices) {
        let offsets = target.each_ref().map(|elements| {
            let offset = elements.as_ref().map(|it| it.vec3(source as usize));
            offset.filter(|it| it.is_finite()).unwrap_or_default()
        });
        if offsets != [Vec3::ZERO; 3] {
            let [position, normal, tangent] = offsets;
            moved.push(Displacement {
                vertex,
                position,
                normal,
                tangent,
            });
        }
    }
    allowance.take(moved.len(), size_of::<Displacement>())?;
    moved.shrink_to_fit();
    Ok(moved)
}
