//! Local and global transforms, and the hierarchy.

use std::time::Duration;

use glam::{DAffine3, DVec3, Mat3, Quat, Vec3};

use crate::turns::circle;

/// An entity's local transform, relative to its parent or else the world. `step` writes the result
/// to its [`GlobalTransform`].
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    /// Applied last.
    pub position: DVec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Applied first.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self {
            position: DVec3::ZERO,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        }
    }
}

impl Transform {
    /// A translation, with no rotation or scale.
    pub fn from_position(position: DVec3) -> Self {
        Self {
            position,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn at(&self, spin: Option<&Spin>, clock: Duration) -> GlobalTransform {
        let rotation = spin.map_or(self.rotation, |spin| {
            let half = circle(clock.as_secs_f64() * spin.turns_per_second / 2.0);
            self.rotation * Quat::from_vec4((spin.axis * half.y).extend(half.x))
        });
        let Mat3 {
            x_axis,
            y_axis,
            z_axis,
        } = Mat3::from_quat(rotation);
        GlobalTransform {
            axes: Mat3::from_cols(
                x_axis * self.scale.x,
                y_axis * self.scale.y,
                z_axis * self.scale.z,
            ),
            origin: self.position,
        }
    }
}

/// Rotates a [`Transform`] about a local axis as the clock runs.
#[derive(Clone, Copy, Debug)]
pub struct Spin {
    /// A unit vector.
    pub axis: Vec3,
    /// Anticlockwise, seen from the axis's tip.
    pub turns_per_second: f64,
}

/// The entity in whose frame this one's [`Transform`] is.
#[derive(Clone, Copy, Debug)]
pub struct Parent(pub hecs::Entity);

impl Parent {
    /// Ancestors beyond this many are ignored, so a loop of parents does no harm.
    pub const MAX_DEPTH: usize = 64;

    /// An entity, and then its ancestors.
    pub fn lineage(world: &hecs::World, id: hecs::Entity) -> impl Iterator<Item = hecs::Entity> {
        let parent = |&it: &hecs::Entity| world.get::<&Self>(it).ok().map(|parent| parent.0);
        std::iter::successors(Some(id), parent).take(Self::MAX_DEPTH + 1)
    }
}

/// A fixed affine transform relative to an entity's [`Parent`], instead of a [`Transform`]. It may
/// shear.
#[derive(Clone, Copy, Debug)]
pub struct Offset(pub GlobalTransform);

/// An entity's local-to-world transform.
#[derive(Clone, Copy, Debug, Default)]
pub struct GlobalTransform {
    /// The linear part: its axes in world space.
    pub axes: Mat3,
    /// The translation: its origin in world space.
    pub origin: DVec3,
}

impl GlobalTransform {
    /// The same, all in `f64`.
    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.axes.as_dmat3(), self.origin)
    }

    /// Composes this transform with `inner`, which is applied first.
    pub(crate) fn then(&self, inner: &Self) -> Self {
        Self {
            axes: self.axes * inner.axes,
            origin: self.affine().transform_point3(inner.origin),
        }
    }
}
