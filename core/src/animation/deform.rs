//! Morph targets, and then linear blend skinning.

use glam::{DAffine3, DVec3, I8Vec4, Mat3A, Vec3, Vec3A};

use super::pose::Pose;
use crate::formats::model::{Deformation, Displacement, Influence, Joint, Rig};
use crate::mesh::{Mesh, Vertex};
use crate::{Runtime, Versioned};

/// Vertices that one thread takes at a time.
const BATCH: usize = 4096;

/// Keeps one mesh in a pose's shape.
pub(super) struct Deformer {
    /// The current one, and the one before. A frame may still hold the current one, so the next
    /// shape is written over the other, and nothing is copied.
    meshes: [Versioned<Mesh>; 2],
    /// What gave the current one its shape, and room for the next.
    shapes: [Shape; 2],
    skin_frame: Option<DAffine3>,
}

#[derive(Default, PartialEq)]
struct Shape {
    joints: Vec<JointMatrix>,
    weights: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
struct JointMatrix {
    axes: Mat3A,
    origin: Vec3A,
}

impl Deformer {
    pub(super) fn new(deformation: &Deformation) -> Self {
        Self {
            meshes: [deformation.mesh.clone(), deformation.mesh.clone()],
            shapes: Default::default(),
            skin_frame: None,
        }
    }

    pub(super) fn mesh(&self) -> &Versioned<Mesh> {
        &self.meshes[0]
    }

    /// The transform of a skinned mesh in its model.
    pub(super) fn skin_frame(&self) -> Option<DAffine3> {
        self.skin_frame
    }

    /// A mesh whose shape has not changed keeps its generation.
    pub(super) fn follow(
        &mut self,
        pose: &Pose,
        source: &Deformation,
        rig: &Rig,
        runtime: &Runtime,
    ) {
        let [current, next] = &mut self.shapes;
        next.weights.clear();
        next.weights.extend(&pose.weights[source.weights.clone()]);
        self.skin_frame = source
            .skin
            .map(|skin| place_joints(&rig.skins[skin], pose, &mut next.joints));
        if next == current {
            return;
        }
        self.shapes.swap(0, 1);
        self.meshes.swap(0, 1);
        let shape = &self.shapes[0];
        self.meshes[0]
            .edit()
            .deform(|vertices| shape.apply(source, vertices, runtime));
    }
}

/// Returns the frame that the matrices lead to. It follows the first joint, so that `f32` keeps its
/// precision far from the origin, and is mirrored if that is, so that faces keep their sides.
fn place_joints(skin: &[Joint], pose: &Pose, matrices: &mut Vec<JointMatrix>) -> DAffine3 {
    let global = |joint: &Joint| pose.globals[joint.node] * joint.joint_from_mesh;
    let first = skin.first().map_or(DAffine3::IDENTITY, global);
    let mirror = if first.matrix3.determinant() < 0.0 {
        -1.0
    } else {
        1.0
    };
    let frame = DAffine3::from_translation(first.translation)
        * DAffine3::from_scale(DVec3::new(mirror, 1.0, 1.0));
    let frame_from_model = frame.inverse();
    matrices.clear();
    matrices.extend(skin.iter().map(|joint| {
        let matrix = frame_from_model * global(joint);
        JointMatrix {
            axes: matrix.matrix3.as_mat3().into(),
            origin: matrix.translation.as_vec3a(),
        }
    }));
    frame
}

impl Shape {
    fn apply(&self, source: &Deformation, vertices: &mut [Vertex], runtime: &Runtime) {
        let stored = source.mesh.vertices();
        let sets = source.motion.influences.len() / stored.len().max(1);
        // Threads are woken only for more than one batch.
        let runtime = if stored.len() > BATCH {
            runtime
        } else {
            &Runtime::default()
        };
        runtime.for_each(vertices.chunks_mut(BATCH).enumerate(), |(index, batch)| {
            let first = index * BATCH;
            batch.copy_from_slice(&stored[first..][..batch.len()]);
            for (target, &weight) in source.motion.targets.iter().zip(&self.weights) {
                if weight != 0.0 {
                    morph(batch, first, target, weight);
                }
            }
            if !self.joints.is_empty() && sets > 0 {
                let influences = source.motion.influences[first * sets..].chunks(sets);
                for (vertex, influences) in batch.iter_mut().zip(influences) {
                    self.skin(vertex, influences);
                }
            }
            for vertex in batch {
                vertex.normal = vertex.normal.normalize_or_zero();
            }
        });
    }

    #[inline]
    fn skin(&self, vertex: &mut Vertex, influences: &[Influence]) {
        let mut axes = Mat3A::ZERO;
        let mut origin = Vec3A::ZERO;
        for influence in influences {
            for (joint, weight) in influence.joints.into_iter().zip(influence.weights) {
                let matrix = &self.joints[usize::from(joint)];
                axes += matrix.axes * weight;
                origin += matrix.origin * weight;
            }
        }
        vertex.position = axes * vertex.position + Vec3::from(origin);
        // The inverse transpose, at any scale: a joint may be stretched.
        let cofactors = Mat3A::from_cols(
            axes.y_axis.cross(axes.z_axis),
            axes.z_axis.cross(axes.x_axis),
            axes.x_axis.cross(axes.y_axis),
        );
        vertex.normal = cofactors * vertex.normal * cofactors.x_axis.dot(axes.x_axis).signum();
        edit_tangent(vertex, |tangent| axes * tangent);
    }
}

/// `batch` starts at the vertex `first`.
fn morph(batch: &mut [Vertex], first: usize, target: &[Displacement], weight: f32) {
    let start = target.partition_point(|it| (it.vertex as usize) < first);
    for displacement in &target[start..] {
        let Some(vertex) = batch.get_mut(displacement.vertex as usize - first) else {
            break;
        };
        vertex.position += displacement.position * weight;
        // Zero stands for the face's normal.
        if vertex.normal != Vec3::ZERO {
            vertex.normal += displacement.normal * weight;
        }
        if displacement.tangent != Vec3::ZERO {
            edit_tangent(vertex, |tangent| tangent + displacement.tangent * weight);
        }
    }
}

#[inline]
fn edit_tangent(vertex: &mut Vertex, edit: impl FnOnce(Vec3) -> Vec3) {
    let stored = I8Vec4::from(vertex.tangent);
    if stored != I8Vec4::ZERO {
        let unit = edit(stored.truncate().as_vec3() / 127.0).normalize_or_zero();
        let rounded = (unit * 127.0 + unit.signum() * 0.5).as_i8vec3();
        vertex.tangent = rounded.extend(stored.w).into();
    }
}
