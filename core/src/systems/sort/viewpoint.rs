//! A camera, with a clip plane and a vertical scale that are applied to the world.

use glam::{DMat3, DVec3};
use tidemark_layout::water::WATER_INDEX;

use crate::Size;
use crate::components::{Camera, ClipPlane};

#[derive(Clone, Copy)]
pub(in crate::systems) struct Viewpoint {
    pub(in crate::systems) camera: Camera,
    pub(in crate::systems) size: Size,
    /// In unscaled world space.
    pub(super) clip: Option<ClipPlane>,
    /// Multiplies every height.
    pub(in crate::systems) squash: f64,
}

impl Viewpoint {
    pub(super) fn new(camera: Camera, size: Size, clip: Option<ClipPlane>) -> Self {
        Self {
            camera,
            size,
            clip,
            squash: 1.0,
        }
    }

    /// The camera's position in unscaled world space.
    pub(super) fn eye(&self) -> DVec3 {
        self.camera.eye / DVec3::new(1.0, self.squash, 1.0)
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

/// The ratio of apparent to true depth under flat water, in the lower part of the frame.
pub(super) fn apparent_depth(camera: &Camera) -> f64 {
    let (_, pitch) = Camera::heading(camera.world_from_camera.z_axis);
    let cosine = (camera.fov_y / 6.0 - pitch).clamp(0.3, 1.57).sin();
    let index = f64::from(WATER_INDEX);
    cosine / (cosine * cosine + index * index - 1.0).sqrt()
}
