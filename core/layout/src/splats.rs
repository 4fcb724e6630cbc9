//! Gaussian splats: how a scan is stored, and what projection makes of it.
//!
//! A scan is a run of batches. A batch is a run of planes, and a plane holds one word for each of
//! [`BATCH_SPLATS`] splats: one SIMD load on a CPU, and two memory sectors on a GPU.

use glam::{Vec2, Vec3};

use crate::optics::Optics;

shared! {
    constants {
        /// Splats side by side in a plane.
        pub const BATCH_SPLATS: u32 = 16;
        /// Neighbouring splats that are culled together.
        pub const CHUNK_SPLATS: u32 = 256;
        /// Widens a footprint's bounds to cover rounding, in pixels.
        pub const FOOTPRINT_SLACK: f32 = 0.01;

        /// The normalisation of the real spherical harmonics of band 1.
        pub const SH_1: f32 = 0.488_602_5;
        /// The normalisation of the real spherical harmonics of band 2, order 0.
        pub const SH_2_0: f32 = 0.315_391_57;
        /// The normalisation of the real spherical harmonics of band 2, orders ±1 and −2.
        pub const SH_2_1: f32 = 1.092_548_4;
        /// The normalisation of the real spherical harmonics of band 2, order 2.
        pub const SH_2_2: f32 = 0.546_274_2;
        /// The normalisation of the real spherical harmonics of band 3, order 0.
        pub const SH_3_0: f32 = 0.373_176_33;
        /// The normalisation of the real spherical harmonics of band 3, orders ±1.
        pub const SH_3_1: f32 = 0.457_045_8;
        /// The normalisation of the real spherical harmonics of band 3, order 2.
        pub const SH_3_2: f32 = 1.445_305_7;
        /// The normalisation of the real spherical harmonics of band 3, order −2.
        pub const SH_3_MINUS_2: f32 = 2.890_611_4;
        /// The normalisation of the real spherical harmonics of band 3, orders ±3.
        pub const SH_3_3: f32 = 0.590_043_6;

        /// Three `f32` planes: the centre, relative to the scan's origin.
        pub const PLANE_CENTRE: u32 = 0;
        /// Six `f32` planes: the lower triangle, row by row, of the Cholesky factor L, where L·Lᵀ
        /// is the covariance. Unlike the covariance itself, it gives the footprint of a long, thin
        /// splat without cancellation.
        pub const PLANE_FACTOR: u32 = 3;
        /// One `f32` plane: log₂ of the opacity.
        pub const PLANE_OPACITY: u32 = 9;
        /// Two planes of 16-bit halves, low half first: red, green and blue in
        /// [`BASE_COLOUR_STEP`]s, then the top half of the `f32` that is the step of this splat's
        /// SH coefficients.
        pub const PLANE_COLOUR: u32 = 10;
        /// The remaining planes: SH coefficients as signed bytes, low byte first, as
        /// `r0 g0 b0 r1 …`.
        pub const PLANE_SH: u32 = 12;
        /// The unit of a stored base colour.
        pub const BASE_COLOUR_STEP: f32 = 1.0 / 1024.0;

        /// log₂ of 1/255. The alpha cutoff: a splat is skipped where its alpha is lower.
        pub const LOG2_MIN_ALPHA: f32 = -7.994_353_3;
        /// The value at which a splat's alpha is clamped.
        pub const MAX_ALPHA: f32 = 0.99;
        /// Blending may terminate early below this transmittance: the rest is under one 8-bit step.
        pub const STOP_TRANSMITTANCE: f32 = 1.0 / 256.0;
        /// A pixel's depth is where its transmittance first falls below this.
        pub const DEPTH_TRANSMITTANCE: f32 = 0.5;
        /// ½·log₂e, which turns a squared Mahalanobis distance into a power of two.
        pub const HALF_LOG2_E: f32 = 0.5 * std::f32::consts::LOG2_E;
        /// Footprints whose determinant, in px⁴, is larger would overflow, and are not drawn.
        pub const MAX_DETERMINANT: f32 = 1e36;
        /// The minimum fraction of its squared opacity that an antialiased splat keeps.
        pub const MIN_COVERAGE_SQUARED: f32 = 0.000_025;
        /// The width of the splats' depth sort keys, in bits.
        pub const DEPTH_KEY_BITS: u32 = 24;

        /// A splat has its own colour.
        pub const COLOUR_OWN: u32 = 0;
        /// A splat is grey, by its depth.
        pub const COLOUR_BY_DEPTH: u32 = 1;
        /// A splat is half its own colour, and half its level of detail's.
        pub const COLOUR_BY_LEVEL: u32 = 2;
        /// For each level of detail, an octal digit whose bits are red, green and blue. Level 0 and
        /// red are the lowest.
        pub const LEVEL_TINTS: u32 = 0o513_264;
        /// The number of levels after which the tints repeat.
        pub const LEVEL_TINT_COUNT: u32 = 6;
    }

    /// One scan as one camera sees it. Vectors are in the scan's frame, and positions are relative
    /// to its origin.
    pub struct ScanView {
        /// The camera's position.
        pub eye: Vec3,
        /// Splats at this depth or less are dropped.
        pub near: f32,
        /// The view matrix's x row (right), applied to an offset from the eye.
        pub right: Vec3,
        /// The focal length.
        pub focal_px: f32,
        /// The view matrix's y row (down).
        pub down: Vec3,
        /// The variance that is added to every footprint, in px².
        pub low_pass: f32,
        /// The view matrix's z row, which gives depth.
        pub forward: Vec3,
        /// 1 if opacity compensates for the low-pass filter.
        pub antialiased: u32,
        /// A splat is kept where `dot(clip_normal, offset from the eye) + clip_offset >= 0`.
        pub clip_normal: Vec3,
        /// See `clip_normal`.
        pub clip_offset: f32,
        /// The values at which x/z and y/z are clamped in the Jacobian.
        pub slope_limit: Vec2,
        /// The index of the last pixel on each axis.
        pub last_px: Vec2,
        /// The highest SH band to draw.
        pub sh_degree: u32,
        /// Planes in a batch.
        pub planes: u32,
        /// A depth's key is `(its bits - depth_base) >> depth_shift`.
        pub depth_base: u32,
        /// See `depth_base`.
        pub depth_shift: u32,
        /// The minimum corner of the crop's box.
        pub crop_min: Vec3,
        /// 1 if only the splats whose centres lie in the crop's box and sphere are kept.
        pub is_cropped: u32,
        /// The maximum corner of the crop's box.
        pub crop_max: Vec3,
        /// The focal length that sizes a footprint: `focal_px`, or 0 to draw points.
        pub size_px: f32,
        /// The centre of the crop's sphere.
        pub crop_centre: Vec3,
        /// Its squared radius.
        pub crop_radius_squared: f32,
        /// With [`COLOUR_BY_DEPTH`], grey is `x * log2(depth) + y`.
        pub grey_ramp: Vec2,
        /// [`COLOUR_OWN`], [`COLOUR_BY_DEPTH`] or [`COLOUR_BY_LEVEL`].
        pub colouring: u32,
        /// Multiplies display colours: a byte each for red, green and blue, from the lowest.
        pub tint: u32,
        /// The camera's model. Unless it is a pinhole, it replaces `right`, `down` and `slope_limit`.
        pub optics: Optics,
    }

    /// A chunk that a view draws.
    pub struct VisibleChunk {
        /// Its index in the scan.
        pub index: u32,
        /// Added to log₂ of its splats' opacities. It cross-fades levels of detail.
        pub log2_gain: f32,
        /// Its level of detail, for inspection. 0 is the scan's own splats.
        pub level: u32,
    }

    /// A splat on the screen. At the offset (dx, dy) from its centre,
    /// `log₂ alpha = log2_opacity - (across·dx + shear·dy)² - (down·dy)²`.
    pub struct Footprint {
        /// The centre's column, in pixel indices.
        pub x: f32,
        /// The centre's row.
        pub y: f32,
        /// See the formula.
        pub across: f32,
        /// See the formula.
        pub shear: f32,
        /// See the formula.
        pub down: f32,
        /// See the formula.
        pub log2_opacity: f32,
        /// Red, green and blue in ten bits each, low bits first, in 1023rds of 4 to the power of
        /// the top two bits.
        pub colour: u32,
        /// The distance along the view axis, or from the eye for a camera that can see behind itself.
        pub depth: f32,
    }

    /// What lies behind a layer.
    pub struct Backdrop {
        /// The display colour, 0 to 1.
        pub colour: Vec3,
        /// Pixels in a row of the frame.
        pub width: u32,
        /// Rows in the frame.
        pub height: u32,
        /// 1 to leave the colour out, and give the picture the layer's own alpha.
        pub transparent: u32,
    }
}

/// SH coefficients for each colour channel, beyond the base colour.
pub const fn sh_coefficients(degree: u32) -> usize {
    (degree * (degree + 2)) as usize
}

/// Planes in a batch of a scan of this SH degree.
pub const fn planes(degree: u32) -> usize {
    PLANE_SH as usize + (3 * sh_coefficients(degree)).div_ceil(4)
}
