//! The point of view.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec2, DVec3};

use super::{Projection, SplatOrder};
use crate::Size;
use crate::graph::{Distortion, Extremes};

/// The slope x/z of a ray at 89.4°, past which no distortion is followed.
const STEEPEST_SLOPE: f64 = 100.0;
/// Distortion is followed to this multiple of the radius of the frame's farthest corner.
const CORNER_MARGIN: f64 = 1.05;

/// A camera with any pose, intrinsics and projection. Its own frame has x right, y down and z
/// forward, as in OpenCV.
///
/// A point's depth is its z. For a fisheye and a panorama, which can see behind themselves, it is
/// the point's distance from the eye.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// Its position.
    pub eye: DVec3,
    /// Its right, down and forward directions, as columns.
    pub world_from_camera: DMat3,
    /// Gives fy, whatever the projection: the vertical field of view of a pinhole with that focal
    /// length and no `shift`, in radians. See also [`set_fov`](Self::set_fov).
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

/// Rolls the [`Camera`] that an orbit, a look or a path drives: clockwise as seen from behind it, in
/// radians.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roll(pub f64);

impl Camera {
    /// A Jacobian is evaluated at most this many half frames from the middle of the frame.
    pub(crate) const PADDED_FRAME: f64 = 1.3;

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

    /// (fx, fy) and (cx, cy), in the pixels of a frame of this size.
    pub fn intrinsics(&self, size: Size) -> (DVec2, DVec2) {
        let sides = size.sides().as_dvec2();
        let focal_px = self.focal_px(size);
        match self.projection {
            Projection::Equirectangular => (sides / DVec2::new(TAU, PI), sides / 2.0),
            _ => (
                DVec2::new(self.focal_ratio, 1.0) * focal_px,
                sides / 2.0 + self.shift * focal_px,
            ),
        }
    }

    /// The frame's height over fy: for an orthographic camera, in world units.
    pub fn frame_height(&self) -> f64 {
        2.0 * (self.fov_y / 2.0).tan()
    }

    /// Sets fy by the [`frame_height`](Self::frame_height).
    pub fn set_frame_height(&mut self, height: f64) {
        self.fov_y = 2.0 * (height / 2.0).atan();
    }

    /// The vertical field of view in radians, without distortion or `shift`. An orthographic camera
    /// and a panorama have none to choose.
    pub fn fov(&self) -> Option<f64> {
        match self.projection {
            Projection::Pinhole | Projection::OpenCv(_) => Some(self.fov_y),
            Projection::Fisheye { .. } => Some(self.frame_height()),
            Projection::Orthographic | Projection::Equirectangular => None,
        }
    }

    /// Sets its [`fov`](Self::fov), if its present projection has one.
    pub fn set_fov(&mut self, radians: f64) {
        match self.projection {
            Projection::Pinhole | Projection::OpenCv(_) => self.fov_y = radians,
            Projection::Fisheye { .. } => self.set_frame_height(radians),
            Projection::Orthographic | Projection::Equirectangular => {}
        }
    }

    /// The intrinsics as a scale and a shear, after which a pinhole has square pixels and a centred
    /// principal point. Folded into its axes, they cost the kernels nothing. An orthographic
    /// camera's shift does not grow with depth, and is left out.
    pub(crate) fn centred_from_camera(&self) -> DMat3 {
        let shear = match self.projection {
            Projection::Orthographic => DVec2::ZERO,
            _ => self.shift,
        };
        DMat3::from_cols(DVec3::X * self.focal_ratio, DVec3::Y, shear.extend(1.0))
    }

    /// The vertical focal length, in pixels.
    pub fn focal_px(&self, size: Size) -> f64 {
        let height = match self.projection {
            Projection::Equirectangular => PI,
            _ => self.frame_height(),
        };
        f64::from(size.height()) / height
    }

    /// The height in the world of a pixel on the view axis, at a depth.
    pub fn pixel_height(&self, size: Size, depth: f64) -> f64 {
        match self.projection {
            Projection::Orthographic => self.focal_px(size).recip(),
            _ => depth / self.focal_px(size),
        }
    }

    /// x/z and y/z at a pinhole's edges, with square pixels and a centred principal point.
    pub fn edge_slopes(&self, size: Size) -> DVec2 {
        size.sides().as_dvec2() / (2.0 * self.focal_px(size))
    }

    /// The least and the greatest corner of the padded frame, at unit focal length.
    pub(crate) fn padded_frame(&self, size: Size) -> [DVec2; 2] {
        let (focal_px, principal_px) = self.intrinsics(size);
        let middle = size.sides().as_dvec2() / 2.0;
        [-Self::PADDED_FRAME, Self::PADDED_FRAME]
            .map(|halves| (middle * (1.0 + halves) - principal_px) / focal_px)
    }

    /// Its distortion, confined to the frame.
    pub(crate) fn distortion(&self, size: Size) -> Option<(Distortion, Extremes)> {
        let mut distortion = Distortion::default();
        let limit = match self.projection {
            Projection::OpenCv(lens) => {
                distortion.numerator = DVec3::from_slice(&lens.k).extend(0.0);
                distortion.denominator = DVec3::from_slice(&lens.k[3..]);
                distortion.tangential = lens.p.into();
                STEEPEST_SLOPE
            }
            Projection::Fisheye { k } => {
                distortion.numerator = k.into();
                PI
            }
            _ => return None,
        };
        let (focal_px, principal_px) = self.intrinsics(size);
        let corner = principal_px.max(size.sides().as_dvec2() - principal_px) / focal_px;
        let extremes = distortion.confine(corner.length() * CORNER_MARGIN, limit);
        Some((distortion, extremes))
    }

    /// The depth of a point of the world.
    pub fn depth_of(&self, point: DVec3) -> f64 {
        if self.projection.is_spherical() {
            self.eye.distance(point)
        } else {
            self.world_from_camera.z_axis.dot(point - self.eye)
        }
    }

    /// Where a point of the world shows in a frame of this size, or outside it. `None` unless it is
    /// past the near plane.
    pub fn pixel_of(&self, size: Size, point: DVec3) -> Option<DVec2> {
        let seen = self.world_from_camera.transpose() * (point - self.eye);
        let mut on_plane = self.projection.undistorted(seen);
        if let Some((distortion, _)) = self.distortion(size) {
            on_plane = distortion.apply(on_plane);
        }
        let (focal_px, principal_px) = self.intrinsics(size);
        (self.depth_of(point) > self.near).then_some(on_plane * focal_px + principal_px)
    }

    /// From the eye to what shows at a point of the frame, at a depth.
    pub fn offset_at(&self, size: Size, at_px: DVec2, depth: f64) -> DVec3 {
        let (focal_px, principal_px) = self.intrinsics(size);
        let mut on_plane = (at_px - principal_px) / focal_px;
        if let Some((distortion, _)) = self.distortion(size) {
            on_plane = distortion.undo(on_plane);
        }
        self.world_from_camera * self.projection.at_depth(on_plane, depth)
    }

    /// The direction of the ray through a point of the frame, as long as makes a depth of
    /// [`focal_px`](Self::focal_px). It starts at [`offset_at`](Self::offset_at) a depth of 0.
    pub fn ray(&self, size: Size, at_px: DVec2) -> DVec3 {
        match self.projection {
            Projection::Orthographic => self.world_from_camera.z_axis * self.focal_px(size),
            _ => self.offset_at(size, at_px, self.focal_px(size)),
        }
    }

    /// Its roll from level, as a [`Roll`] gives it, for a camera that faces along `forward`. Straight
    /// up or down, that depends on the last digits of `forward`.
    pub fn roll_along(&self, forward: DVec3) -> f64 {
        let (yaw, pitch) = Self::heading(forward);
        let right = Self::orientation(yaw, pitch).transpose() * self.world_from_camera.x_axis;
        right.y.atan2(right.x)
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self::new(50f64.to_radians(), 0.1)
    }
}
