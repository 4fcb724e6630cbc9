//! Camera models, and the orders in which a camera can blend splats.

use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// How a camera maps a point (x, y, z) of its own frame to a point (u, v), whose pixel is
/// (fx·u + cx, fy·v + cy). `docs/lenses.md` has every formula.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Projection {
    /// (x/z, y/z).
    #[default]
    Pinhole,
    /// A pinhole, and then OpenCV's radial and tangential distortion.
    OpenCv(OpenCvDistortion),
    /// A ray at the angle θ from the axis lands at the radius θ(1 + k₁θ² + k₂θ⁴ + k₃θ⁶ + k₄θ⁸), as in
    /// OpenCV's fisheye model (Kannala and Brandt 2006). It can see behind itself.
    Fisheye {
        /// k₁ to k₄. Zeros give an equidistant fisheye.
        k: [f64; 4],
    },
    /// (x, y), so a focal length is in pixels to a world unit.
    Orthographic,
    /// Longitude and latitude. The frame always holds the whole sphere, whatever the intrinsics.
    Equirectangular,
}

impl Projection {
    /// The narrowest vertical field of view that a scene may give, in degrees.
    pub(crate) const NARROWEST_FOV: f64 = 0.01;

    /// Whether it is a pinhole, and distorts nothing.
    pub fn is_pinhole(&self) -> bool {
        *self == Self::Pinhole || *self == Self::OpenCv(OpenCvDistortion::default())
    }

    /// Whether it can see behind itself.
    pub fn is_spherical(&self) -> bool {
        matches!(self, Self::Fisheye { .. } | Self::Equirectangular)
    }

    /// The widest vertical field of view that a scene may give it, in degrees.
    pub(crate) fn widest_fov(&self) -> f64 {
        if self.is_spherical() { 360.0 } else { 179.0 }
    }

    /// Its coefficients of distortion, in OpenCV's order: k₁, k₂, p₁, p₂ and k₃ to k₆, or a
    /// fisheye's k₁ to k₄. The rest are zeros.
    pub fn coefficients(&self) -> [f64; 8] {
        match *self {
            Self::OpenCv(OpenCvDistortion { k, p }) => {
                [k[0], k[1], p[0], p[1], k[2], k[3], k[4], k[5]]
            }
            Self::Fisheye { k } => [k[0], k[1], k[2], k[3], 0.0, 0.0, 0.0, 0.0],
            _ => [0.0; 8],
        }
    }

    /// Says why it cannot draw a world, if that is so. Triangles are rasterised as straight lines,
    /// and the water's reflections are drawn through a pinhole.
    pub(crate) fn refusal(&self, has_water: bool, has_meshes: bool) -> Option<String> {
        let name = match self {
            _ if self.is_pinhole() => return None,
            Self::Pinhole | Self::OpenCv(_) => "a camera with distortion",
            Self::Fisheye { .. } => "a fisheye camera",
            Self::Orthographic => "an orthographic camera",
            Self::Equirectangular => "an equirectangular camera",
        };
        if has_water {
            Some(format!(
                "{name} cannot draw water: only an undistorted pinhole can"
            ))
        } else if has_meshes && *self != Self::Orthographic {
            Some(format!(
                "{name} cannot draw meshes: only an undistorted pinhole or an orthographic one can"
            ))
        } else {
            None
        }
    }

    /// Where a point of the camera's frame lands at unit focal length, before any distortion.
    pub(super) fn undistorted(&self, point: DVec3) -> DVec2 {
        match self {
            Self::Pinhole | Self::OpenCv(_) => point.xy() / point.z,
            Self::Fisheye { .. } => {
                point.xy().normalize_or(DVec2::Y) * point.xy().length().atan2(point.z)
            }
            Self::Orthographic => point.xy(),
            Self::Equirectangular => {
                DVec2::new(point.x.atan2(point.z), point.y.atan2(point.xz().length()))
            }
        }
    }

    /// The point at a depth whose [`undistorted`](Self::undistorted) image is `at`.
    pub(super) fn at_depth(&self, at: DVec2, depth: f64) -> DVec3 {
        match self {
            Self::Pinhole | Self::OpenCv(_) => at.extend(1.0) * depth,
            Self::Fisheye { .. } => {
                let (sine, cosine) = at.length().sin_cos();
                (at.normalize_or_zero() * sine).extend(cosine) * depth
            }
            Self::Orthographic => at.extend(depth),
            Self::Equirectangular => {
                let (sine, cosine) = at.y.sin_cos();
                DVec3::new(at.x.sin() * cosine, sine, at.x.cos() * cosine) * depth
            }
        }
    }
}

/// The coefficients of OpenCV's rational model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OpenCvDistortion {
    /// k₁ to k₆. The radius r is scaled by (1 + k₁r² + k₂r⁴ + k₃r⁶) / (1 + k₄r² + k₅r⁴ + k₆r⁶).
    pub k: [f64; 6],
    /// The tangential coefficients p₁ and p₂.
    pub p: [f64; 2],
}

/// What a pinhole sorts splats by, with or without distortion. A fisheye and a panorama always sort
/// by distance, and an orthographic camera by depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SplatOrder {
    /// The depth of their centres, with which scans are trained.
    #[default]
    Depth,
    /// The distance of their centres from the eye. That does not change as the camera turns, so
    /// nothing pops then (see StopThePop, Radl et al. 2024).
    Distance,
}
