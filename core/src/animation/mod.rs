//! Poses a model's rig. A pose is a pure function of the time. It uses no maths library and no
//! fused multiply-add, so it has the same bits on every CPU.

mod deform;
mod pose;
mod tracks;

use deform::Deformer;
use glam::DAffine3;
use pose::Pose;

use crate::formats::model::{Attachment, Clip, Rig};
use crate::mesh::Mesh;
use crate::{Runtime, Versioned};

/// A rig in one pose. It keeps its memory from one pose to the next, and every method must be given
/// the rig that it was made for.
pub(crate) struct Puppet {
    pose: Pose,
    deformers: Vec<Deformer>,
}

impl Puppet {
    /// Its nodes are at rest, and its meshes are as they are stored until it is first posed.
    pub(crate) fn new(rig: &Rig) -> Self {
        let mut pose = Pose::default();
        pose.set(rig, None, 0.0);
        Self {
            pose,
            deformers: rig.deformations.iter().map(Deformer::new).collect(),
        }
    }

    /// Poses it at a time in a clip, which loops, or else at rest.
    pub(crate) fn pose(&mut self, rig: &Rig, clip: Option<&Clip>, seconds: f64, runtime: &Runtime) {
        self.pose.set(rig, clip, seconds);
        for (deformer, deformation) in self.deformers.iter_mut().zip(&rig.deformations) {
            deformer.follow(&self.pose, deformation, rig, runtime);
        }
    }

    /// A node's transform in the model.
    pub(crate) fn model_from_node(&self, node: usize) -> DAffine3 {
        self.pose.globals[node]
    }

    /// An attachment's mesh, and that mesh's transform in the model.
    pub(crate) fn part<'a>(&'a self, part: &'a Attachment) -> (&'a Versioned<Mesh>, DAffine3) {
        let deformer = part.deformation.map(|index| &self.deformers[index]);
        let frame = deformer.and_then(Deformer::skin_frame);
        (
            deformer.map_or(&part.mesh, Deformer::mesh),
            frame.unwrap_or(self.pose.globals[part.node]) * part.node_from_mesh,
        )
    }
}
