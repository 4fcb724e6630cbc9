//! One photo's pose and intrinsics.

use glam::{DAffine3, DMat3, DVec2, DVec3, UVec2};

use crate::Size;
use crate::components::{Camera, Projection};

/// The near plane of a calibrated camera, in its scan's units. It is gsplat's. INRIA's 0.2 would
/// cut into a scan that Nerfstudio has scaled to a unit box.
pub const NEAR: f64 = 0.01;
/// The longest side of a photo, in pixels.
const MAX_SIDE: f64 = 1e6;
/// How far from right angles a pose's axes may be, as a cosine. It allows for two decimals.
const MAX_SKEW: f64 = 0.03;

/// The camera that took one photo.
#[derive(Clone, Debug)]
pub struct View {
    /// The photo's name less its extension, made safe as a relative path on any system. No two
    /// views of a file have the same, whatever their case. Folders are parted by `/`.
    pub name: String,
    /// The photo's path, as the file gives it. It may be any text.
    pub photo: String,
    /// The photo's size in pixels, which may be past a frame's limits.
    pub size: UVec2,
    /// A rigid transform from OpenCV's axes to the coordinates of the scan's file.
    pub scan_from_camera: DAffine3,
    /// (fx, fy), at `size`.
    pub focal_px: DVec2,
    /// (cx, cy), at `size`. The first pixel's centre is (0.5, 0.5).
    pub principal_px: DVec2,
    /// The lens.
    pub projection: Projection,
}

/// A camera's intrinsics as a file gives them, still to be checked.
#[derive(Clone, Copy)]
pub(super) struct Intrinsics {
    pub(super) size: DVec2,
    pub(super) focal_px: DVec2,
    pub(super) principal_px: DVec2,
    pub(super) projection: Projection,
}

impl Intrinsics {
    /// A panorama of the whole sphere.
    pub(super) fn equirectangular(size: DVec2) -> Self {
        Self {
            size,
            focal_px: size / DVec2::new(std::f64::consts::TAU, std::f64::consts::PI),
            principal_px: size / 2.0,
            projection: Projection::Equirectangular,
        }
    }
}

impl View {
    /// Checks what a file gives. A scale in the pose's axes, as Blender may leave, is dropped.
    pub(super) fn new(photo: String, pose: DAffine3, lens: Intrinsics) -> Result<Self, String> {
        let size = lens.size.round();
        if !(size.cmpge(DVec2::ONE) & size.cmple(DVec2::splat(MAX_SIDE))).all() {
            return Err(format!("its width and height must be 1 to {MAX_SIDE}"));
        }
        // Kernels work in `f32`.
        let focal_px = lens.focal_px.as_vec2();
        if !(focal_px.is_finite() && focal_px.min_element() > 0.0) {
            return Err("its focal length must be a positive number".into());
        }
        if !lens.principal_px.as_vec2().is_finite() {
            return Err("its principal point is not a number".into());
        }
        if !pose.is_finite() {
            return Err("its pose holds a NaN or an infinity".into());
        }
        let axes = rotation(pose.matrix3).ok_or("its pose is not a rotation")?;
        Ok(Self {
            name: String::new(),
            photo,
            size: size.as_uvec2(),
            scan_from_camera: DAffine3::from_mat3_translation(axes, pose.translation),
            focal_px: lens.focal_px,
            principal_px: lens.principal_px,
            projection: lens.projection,
        })
    }

    /// The view of the same photo, stretched to another size.
    pub fn resized(&self, size: UVec2) -> Self {
        let factors = size.as_dvec2() / self.size.as_dvec2();
        Self {
            size,
            focal_px: self.focal_px * factors,
            principal_px: self.principal_px * factors,
            ..self.clone()
        }
    }

    /// The photo's size times `scale`, or if that is past a frame's limits the largest within them.
    pub fn frame_size(&self, scale: f64) -> Size {
        let scale = scale.min(Size::MAX_SIDE.into());
        Size::fitting((self.size.as_dvec2() * scale).round().as_vec2())
    }

    /// The camera that draws the photo's field of view in a frame of this size, in the coordinates
    /// of the scan's file.
    pub fn camera(&self, size: Size) -> Camera {
        let view = self.resized(size.sides());
        let mut camera = posed(self.scan_from_camera);
        camera.projection = self.projection;
        camera.set_intrinsics(size, view.focal_px, view.principal_px);
        camera
    }

    /// Follows a scan that has been rotated, moved or uniformly scaled.
    pub fn transform(&mut self, new_from_old: DAffine3) {
        let pose = new_from_old * self.scan_from_camera;
        self.scan_from_camera =
            DAffine3::from_mat3_translation(orthonormal(pose.matrix3), pose.translation);
        if self.projection == Projection::Orthographic {
            self.focal_px /= pose.matrix3.x_axis.length();
        }
    }
}

/// A camera with this rigid pose and the near plane [`NEAR`], whose intrinsics are still to be set.
pub fn posed(scan_from_camera: DAffine3) -> Camera {
    Camera {
        eye: scan_from_camera.translation,
        world_from_camera: scan_from_camera.matrix3,
        near: NEAR,
        ..Camera::default()
    }
}

/// The rotation in a matrix that may also scale, unless it mirrors, shears or flattens.
pub(super) fn rotation(matrix: DMat3) -> Option<DMat3> {
    let unit = |axis| DVec3::normalize_or_zero(matrix.col(axis));
    let rotation = orthonormal(matrix);
    let is_close = |axis| unit(axis).abs_diff_eq(rotation.col(axis), MAX_SKEW);
    (0..3).all(is_close).then_some(rotation)
}

/// Right-handed unit axes that keep a matrix's z, and as much of its y as they can.
pub(super) fn orthonormal(matrix: DMat3) -> DMat3 {
    let forward = matrix.z_axis.normalize();
    let right = matrix.y_axis.cross(forward).normalize();
    DMat3::from_cols(right, forward.cross(right), forward)
}
