//! A model as its file describes it: meshes on a hierarchy of nodes, and all that moves them.

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3};
use tidemark_graph::Versioned;
use tidemark_graph::mesh::Mesh;

/// One primitive of one node, in one pose.
#[derive(Clone, Debug)]
pub struct ModelPart {
    /// The triangles, which nodes may share.
    pub mesh: Versioned<Mesh>,
    /// Multiplies the mesh's linear colour.
    pub colour: Vec3,
    /// The node's global transform.
    pub model_from_mesh: DAffine3,
}

/// What a model's file holds. Every index in it is in range.
#[derive(Debug, Default)]
pub struct Rig {
    /// Each comes after its parent.
    pub nodes: Vec<Node>,
    /// The weights of all morph targets, at rest.
    pub weights: Vec<f32>,
    /// What is drawn.
    pub attachments: Vec<Attachment>,
    /// The meshes that are skinned or morphed.
    pub deformations: Vec<Deformation>,
    /// The skins that those name.
    pub skins: Vec<Vec<Joint>>,
    /// In the file's order. One that cannot be played has no tracks.
    pub clips: Vec<Clip>,
    /// Its punctual lights.
    pub lights: Vec<NodeLight>,
    /// What the file has that is not drawn or played, each once.
    pub left_out: Vec<String>,
}

/// A node of the hierarchy.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its parent's index.
    pub parent: Option<usize>,
    /// Its local transform at rest, as tracks move it.
    pub rest: Trs,
    /// If its file gave a matrix, that stands for `rest` until a track moves the node.
    pub matrix: Option<DAffine3>,
}

/// A translation, after a rotation, after a scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// Applied last.
    pub translation: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// Applied first.
    pub scale: DVec3,
}

impl Trs {
    /// The same as a matrix.
    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// One instance of a mesh on a node.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// The mesh as it is stored, which attachments may share.
    pub mesh: Versioned<Mesh>,
    /// The index of its node, whose transform does not count if the mesh is skinned.
    pub node: usize,
    /// The identity, but for GPU instancing.
    pub node_from_mesh: DAffine3,
    /// The index of its deformation.
    pub deformation: Option<usize>,
}

/// A mesh with the skin and the morph weights that shape it.
#[derive(Clone, Debug)]
pub struct Deformation {
    /// The mesh as it is stored.
    pub mesh: Versioned<Mesh>,
    /// How its vertices move.
    pub motion: Arc<VertexMotion>,
    /// The index of its skin.
    pub skin: Option<usize>,
    /// Its part of [`Rig::weights`].
    pub weights: Range<usize>,
}

/// How the vertices of a mesh follow joints and morph targets.
#[derive(Debug, Default)]
pub struct VertexMotion {
    /// The same number for each vertex in turn, or none. Each vertex's weights sum to 1.
    pub influences: Vec<Influence>,
    /// For each morph target, the vertices that it moves.
    pub targets: Vec<Vec<Displacement>>,
}

/// Four of a vertex's joints.
#[derive(Clone, Copy, Debug)]
pub struct Influence {
    /// Indices into a skin.
    pub joints: [u16; 4],
    /// Their weights.
    pub weights: [f32; 4],
}

/// What a morph target of weight 1 adds to one vertex.
#[derive(Clone, Copy, Debug)]
pub struct Displacement {
    /// The vertex's index.
    pub vertex: u32,
    /// Added to its position.
    pub position: Vec3,
    /// Added to its normal.
    pub normal: Vec3,
    /// Added to its tangent.
    pub tangent: Vec3,
}

/// A joint of a skin.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    /// The index of its node.
    pub node: usize,
    /// Its inverse bind matrix.
    pub joint_from_mesh: DAffine3,
}

/// An animation.
#[derive(Debug, Default)]
pub struct Clip {
    /// It may be empty.
    pub name: String,
    /// The time of its last keyframe, in seconds.
    pub duration: f64,
    /// What it moves.
    pub tracks: Vec<Track>,
}

/// The keyframes of one property.
#[derive(Debug)]
pub struct Track {
    /// What it moves.
    pub property: Property,
    /// How it moves between keyframes.
    pub interpolation: Interpolation,
    /// In seconds. There is at least one, and none is less than the one before.
    pub times: Arc<[f32]>,
    /// The property's numbers at each time. A cubic spline has an in-tangent before each value,
    /// and an out-tangent after it.
    pub values: Arc<[f32]>,
}

/// What a track moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Property {
    /// The translation of the node at this index.
    Translation(usize),
    /// Its rotation.
    Rotation(usize),
    /// Its scale.
    Scale(usize),
    /// This part of [`Rig::weights`].
    Weights(Range<usize>),
}

impl Property {
    /// The numbers in one value.
    pub fn width(&self) -> usize {
        match self {
            Self::Translation(_) | Self::Scale(_) => 3,
            Self::Rotation(_) => 4,
            Self::Weights(range) => range.len(),
        }
    }
}

/// How a track moves between keyframes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// It holds each value.
    Step,
    /// In a line, or for a rotation along the shorter arc.
    Linear,
    /// Along a cubic Hermite spline.
    CubicSpline,
}

/// A light of `KHR_lights_punctual`. It shines along its node's −z.
#[derive(Clone, Copy, Debug)]
pub struct NodeLight {
    /// The index of its node.
    pub node: usize,
    /// Its linear colour, times its candelas or, if it is directional, its lux.
    pub intensity: Vec3,
    /// Whether it is infinitely far away.
    pub is_directional: bool,
    /// The distance at which it has faded out.
    pub range: Option<f32>,
    /// For a spot light, the cosines of the angles at which it starts and ends its falloff.
    pub cone: Option<[f32; 2]>,
}
