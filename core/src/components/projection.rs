//! Camera models, and the orders in which a camera can blend splats.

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

/// The coefficients of OpenCV's rational model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OpenCvDistortion {
    /// k₁ to k₆. The radius r is scaled by (1 + k₁r² + k₂r⁴ + k₃r⁶) / (1 + k₄r² + k₅r⁴ + k₆r⁶).
    pub k: [f64; 6],
    /// The tangential coefficients p₁ and p₂.
    pub p: [f64; 2],
}

/// What splats are sorted by.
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
