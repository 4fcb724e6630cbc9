//! A camera, with a clip plane and a vertical scale that are applied to the world.

use glam::{DMat3, DVec3};

use crate::Size;
use crate::components::{Camera, ClipPlane};

#[derive(Clone, Copy)]
pub(in crate::systems) struct Viewpoint {
    pub(in crate::systems) camera: Camera,
    pub(in crate::systems) size: Size,
    /// In unscaled world space.
    pub(super) clip: Option<ClipPlane>,
    /// Multiplies every height above `level`.
    pub(in crate::systems) squash: f64,
    pub(super) level: f64,
}

impl Viewpoint {
    pub(super) fn new(camera: Camera, size: Size, clip: Option<ClipPlane>) -> Self {
        Self {
            camera,
            size,
            clip,
            squash: 1.0,
            level: 0.0,
        }
    }

    /// The camera's position in unscaled world space.
    pub(super) fn eye(&self) -> DVec3 {
        let eye = self.camera.eye;
        eye.with_y(self.level + (eye.y - self.level) / self.squash)
    }

    /// Its columns give the camera's x, y and z of an offset from [`eye`](Self::eye), with its
    /// intrinsics folded in.
    pub(super) fn axes(&self) -> DMat3 {
        self.plain_axes() * self.camera.centred_from_camera().transpose()
    }

    /// The same without its intrinsics.
    pub(super) fn plain_axes(&self) -> DMat3 {
        DMat3::from_diagonal(DVec3::new(1.0, self.squash, 1.0)) * self.camera.world_from_camera
    }

    /// The clip plane's normal, and its value at the eye.
    pub(super) fn clip(&self) -> (DVec3, f64) {
        self.clip.map_or((DVec3::ZERO, 0.0), |plane| {
            (plane.normal, plane.normal.dot(self.eye() - plane.point))
        })
    }
}
