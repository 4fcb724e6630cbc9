//! The point of view.

use glam::{DMat3, DVec2, DVec3};

use super::{Projection, SplatOrder};
use crate::Size;

/// A pinhole camera with any pose and intrinsics. Its own frame has x right, y down and z forward,
/// as in OpenCV.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// Its position.
    pub eye: DVec3,
    /// Its right, down and forward directions, as columns.
    pub world_from_camera: DMat3,
    /// The vertical field of view that it would have with no `shift`, in radians.
    pub fov_y: f64,
    /// fx over fy: 1 for square pixels.
    pub focal_ratio: f64,
    /// The principal point's offset from the middle of the frame, over fy. So it holds at any size.
    pub shift: DVec2,
    /// Nothing is drawn at this depth or less.
    pub near: f64,
    /// Its camera model.
    pub projection: Projection,
    /// What it sorts splats by.
    pub order: SplatOrder,
}

/// Makes each step set the near plane of its entity's [`Camera`], well in front of the nearest
/// geometry.
#[derive(Clone, Copy, Debug, Default)]
pub struct FittedNear;

impl Camera {
    /// A level camera at the origin, looking along −z.
    pub fn new(fov_y: f64, near: f64) -> Self {
        Self {
            eye: DVec3::ZERO,
            world_from_camera: Self::orientation(0.0, 0.0),
            fov_y,
            focal_ratio: 1.0,
            shift: DVec2::ZERO,
            near,
            projection: Projection::Pinhole,
            order: SplatOrder::Depth,
        }
    }

    /// The default lens, at `eye`, level, and facing `target`.
    pub fn looking(eye: DVec3, target: DVec3) -> Self {
        let mut camera = Self::default();
        camera.look_at(eye, target);
        camera
    }

    /// The axes of a camera that is rotated right from −z by `yaw`, then up by `pitch`.
    pub fn orientation(yaw: f64, pitch: f64) -> DMat3 {
        let forward = DVec3::new(
            yaw.sin() * pitch.cos(),
            pitch.sin(),
            -yaw.cos() * pitch.cos(),
        );
        let right = DVec3::new(yaw.cos(), 0.0, yaw.sin());
        DMat3::from_cols(right, forward.cross(right), forward)
    }

    /// The yaw and pitch that look along `direction`.
    pub fn heading(direction: DVec3) -> (f64, f64) {
        // Subtracting from zero never gives −0, so a view straight up or down has a yaw of 0 and
        // not π.
        (
            direction.x.atan2(0.0 - direction.z),
            direction.y.atan2(direction.x.hypot(direction.z)),
        )
    }

    /// Puts it at `eye`, level, and facing `target`.
    pub fn look_at(&mut self, eye: DVec3, target: DVec3) {
        let (yaw, pitch) = Self::heading(target - eye);
        self.eye = eye;
        self.world_from_camera = Self::orientation(yaw, pitch);
    }

    /// Sets (fx, fy) and (cx, cy), in the pixels of a frame of this size. The first pixel's centre
    /// is (0.5, 0.5), as in COLMAP.
    pub fn set_intrinsics(&mut self, size: Size, focal_px: DVec2, principal_px: DVec2) {
        let middle = size.sides().as_dvec2() / 2.0;
        self.fov_y = 2.0 * (middle.y / focal_px.y).atan();
        self.focal_ratio = focal_px.x / focal_px.y;
        self.shift = (principal_px - middle) / focal_px.y;
    }

    /// The intrinsics as a scale and a shear, after which the camera has square pixels and a
    /// centred principal point. Folded into its axes, they cost the kernels nothing.
    pub(crate) fn centred_from_camera(&self) -> DMat3 {
        DMat3::from_cols(
            DVec3::X * self.focal_ratio,
            DVec3::Y,
            self.shift.extend(1.0),
        )
    }

    /// The vertical focal length, in pixels.
    pub fn focal_px(&self, size: Size) -> f64 {
        f64::from(size.height()) / (2.0 * (self.fov_y / 2.0).tan())
    }

    /// The unnormalised direction of the ray through a point of the frame.
    pub fn ray(&self, size: Size, at_px: DVec2) -> DVec3 {
        let centred = (at_px - size.sides().as_dvec2() / 2.0).extend(self.focal_px(size));
        self.world_from_camera * (self.centred_from_camera().inverse() * centred)
    }

    /// x/z and y/z at the frame's edges, with square pixels and a centred principal point.
    pub fn edge_slopes(&self, size: Size) -> DVec2 {
        size.sides().as_dvec2() / (2.0 * self.focal_px(size))
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(50f64.to_radians(), 0.1)
    }
}
