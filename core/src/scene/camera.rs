//! A scene's camera, and how any [`Camera`] is spelled as one.

use glam::{DMat3, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::{SceneError, is_default};
use crate::Size;
use crate::components::{Camera, Keyframe, OpenCvDistortion, Projection, SplatOrder};

/// How far a pose's axes may be from orthonormal: enough for a matrix written with four decimals.
const POSE_TOLERANCE: f64 = 1e-3;
/// A smaller roll, in radians, is only rounding.
const LEAST_ROLL: f64 = 1e-9;

/// A scene's camera. What is left out is chosen so that the entities fit the frame.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CameraSettings {
    /// Its position.
    pub eye: Option<DVec3>,
    /// The point that it looks at.
    pub target: Option<DVec3>,
    /// Tilts it up from level by this much without moving the eye, which moves the target.
    pub pitch: Option<f64>,
    /// Turns it clockwise about its axis, as seen from behind it.
    pub roll: Option<f64>,
    /// In place of `roll`: a direction that shows as straight up.
    pub up: Option<DVec3>,
    /// Its model.
    #[serde(skip_serializing_if = "is_default")]
    pub projection: ProjectionKind,
    /// The [coefficients](Projection::coefficients) of a pinhole or a fisheye, as far as they go.
    #[serde(skip_serializing_if = "is_default")]
    pub distortion: Vec<f64>,
    /// The vertical field of view. An orthographic camera shows as much at its target as a pinhole
    /// would.
    pub fov: Option<f64>,
    /// In place of `fov`: the height that an orthographic camera shows.
    pub ortho_height: Option<f64>,
    /// In place of either: a calibration.
    pub intrinsics: Option<Intrinsics>,
    /// What splats are sorted by.
    #[serde(skip_serializing_if = "is_default")]
    pub sort: SplatOrder,
    /// The depth of the near plane. Without one it follows the camera, in front of the nearest
    /// geometry.
    pub near: Option<f64>,
    /// How input moves it.
    pub controls: Controls,
    /// The period of an automatic orbit, in seconds. A still has none.
    pub turn: Option<f64>,
    /// Whether a camera that looks about drifts as if held in the hand, except in a still.
    #[serde(skip_serializing_if = "is_default")]
    pub sway: bool,
    /// Keyframes that it follows, in place of its eye, target and controls.
    #[serde(skip_serializing_if = "is_default")]
    pub path: Vec<Keyframe>,
}

/// How input moves a camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Controls {
    /// It orbits its target, and eases to a stop.
    #[default]
    Orbit,
    /// It orbits its target, and stops with the pointer.
    UndampedOrbit,
    /// It rotates in place, and a tap drops a pebble.
    Look,
    /// It rotates in place, and the wheel moves it ahead. A place opens with these.
    Fly,
}

/// A camera model, without its distortion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProjectionKind {
    /// A perspective camera.
    #[default]
    Pinhole,
    /// An equidistant fisheye.
    Fisheye,
    /// Parallel rays.
    Orthographic,
    /// A panorama of the whole sphere.
    Equirectangular,
}

/// A calibration. A frame of another size shows the same height, about the same middle.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Intrinsics {
    /// The frame in whose pixels it is given.
    pub size: Size,
    /// fx and fy.
    pub focal: DVec2,
    /// cx and cy, where the first pixel's centre is (0.5, 0.5). The default is the middle.
    pub principal: Option<DVec2>,
}

impl ProjectionKind {
    /// The number of coefficients that its distortion has.
    pub fn coefficient_count(self) -> usize {
        match self {
            Self::Pinhole => 8,
            Self::Fisheye => 4,
            Self::Orthographic | Self::Equirectangular => 0,
        }
    }

    /// The projection with these [coefficients](Projection::coefficients). Missing ones are 0.
    pub fn with_distortion(self, coefficients: &[f64]) -> Projection {
        let nth = |index: usize| coefficients.get(index).copied().unwrap_or(0.0);
        match self {
            Self::Pinhole if coefficients.iter().all(|&it| it == 0.0) => Projection::Pinhole,
            Self::Pinhole => Projection::OpenCv(OpenCvDistortion {
                k: [0, 1, 4, 5, 6, 7].map(nth),
                p: [2, 3].map(nth),
            }),
            Self::Fisheye => Projection::Fisheye {
                k: [0, 1, 2, 3].map(nth),
            },
            Self::Orthographic => Projection::Orthographic,
            Self::Equirectangular => Projection::Equirectangular,
        }
    }
}

impl From<Projection> for ProjectionKind {
    fn from(projection: Projection) -> Self {
        match projection {
            Projection::Pinhole | Projection::OpenCv(_) => Self::Pinhole,
            Projection::Fisheye { .. } => Self::Fisheye,
            Projection::Orthographic => Self::Orthographic,
            Projection::Equirectangular => Self::Equirectangular,
        }
    }
}

impl CameraSettings {
    /// The settings that give this camera in a frame of this size. `target` is any point ahead on
    /// its axis. It fails if the camera's axes are not a rotation.
    pub fn of(camera: &Camera, target: DVec3, size: Size) -> Result<Self, SceneError> {
        let axes = camera.world_from_camera;
        let is_orthonormal = (axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, POSE_TOLERANCE);
        if !is_orthonormal || axes.determinant() < 0.0 {
            return Err(SceneError::Invalid {
                place: String::new(),
                cause: "the camera's axes must be a rotation: finite, unscaled and unmirrored"
                    .into(),
            });
        }
        let roll = camera.roll_along(target - camera.eye);
        Ok(Self {
            eye: Some(camera.eye),
            target: Some(target),
            roll: (roll.abs() > LEAST_ROLL).then(|| roll.to_degrees()),
            near: Some(camera.near),
            ..Self::lens_of(camera, size)
        })
    }

    /// The settings of a camera's projection, intrinsics and order alone.
    pub fn lens_of(camera: &Camera, size: Size) -> Self {
        let coefficients = camera.projection.coefficients();
        let last = coefficients.iter().rposition(|&it| it != 0.0);
        let mut settings = Self {
            projection: camera.projection.into(),
            distortion: coefficients[..last.map_or(0, |last| last + 1)].to_vec(),
            sort: camera.order,
            ..Self::default()
        };
        let is_plain = camera.focal_ratio == 1.0 && camera.shift == DVec2::ZERO;
        let fovs = Projection::NARROWEST_FOV..=camera.projection.widest_fov();
        match (camera.projection, camera.fov().map(f64::to_degrees)) {
            (Projection::Equirectangular, _) => {}
            (_, Some(fov)) if is_plain && fovs.contains(&fov) => settings.fov = Some(fov),
            (_, None) if is_plain => settings.ortho_height = Some(camera.frame_height()),
            _ => {
                let (focal, principal) = camera.intrinsics(size);
                settings.intrinsics = Some(Intrinsics {
                    size,
                    focal,
                    principal: Some(principal),
                });
            }
        }
        settings
    }

    /// Whether it names no point, so that nothing in it depends on the world's coordinates.
    pub fn is_unplaced(&self) -> bool {
        self.eye.is_none() && self.target.is_none() && self.path.is_empty()
    }

    /// Its projection, with its distortion.
    pub fn model(&self) -> Projection {
        self.projection.with_distortion(&self.distortion)
    }

    /// Drops each key that gives the focal length, so that another may.
    pub fn forget_focal_length(&mut self) {
        self.fov = None;
        self.ortho_height = None;
        self.intrinsics = None;
        for key in &mut self.path {
            key.fov = None;
        }
    }

    /// Changes the projection, and drops what described the old one.
    pub fn set_projection(&mut self, projection: ProjectionKind) {
        if std::mem::replace(&mut self.projection, projection) != projection {
            self.distortion.clear();
            self.forget_focal_length();
        }
    }

    /// A camera at the origin with its projection, intrinsics and order. `fov` is in degrees, and
    /// serves if it gives no focal length.
    pub(super) fn lens(&self, fov: f64) -> Camera {
        let mut camera = Camera::new(self.fov.unwrap_or(fov).to_radians(), 0.0);
        camera.projection = self.model();
        camera.order = self.sort;
        camera.set_fov(camera.fov_y);
        if let Some(height) = self.ortho_height {
            camera.set_frame_height(height);
        }
        if let Some(it) = self.intrinsics {
            let middle = it.size.sides().as_dvec2() / 2.0;
            camera.set_intrinsics(it.size, it.focal, it.principal.unwrap_or(middle));
        }
        camera
    }
}
