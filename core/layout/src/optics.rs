//! Camera models other than the plain pinhole.

use glam::{Vec2, Vec3, Vec4};

shared! {
    constants {
        /// A pinhole without distortion. The view's own axes and focal length describe it.
        pub const PROJECTION_PINHOLE: u32 = 0;
        /// (x/z, y/z), and then the distortion.
        pub const PROJECTION_OPEN_CV: u32 = 1;
        /// (x, y).
        pub const PROJECTION_ORTHOGRAPHIC: u32 = 2;
        /// The angle from the axis as a radius, and then the distortion.
        pub const PROJECTION_FISHEYE: u32 = 3;
        /// Longitude and latitude.
        pub const PROJECTION_EQUIRECTANGULAR: u32 = 4;

        /// A point on a projection's polar axis has no azimuth, so it is moved off that axis by this
        /// fraction of its distance.
        pub const POLE_OFFSET: f32 = 1e-6;
        /// The most that a fisheye stretches a footprint round its axis. θ / sin θ reaches this at
        /// 171°, and beyond it a straight footprint could not follow the circle anyway.
        pub const MAX_FISHEYE_STRETCH: f32 = 20.0;
        /// The horizontal deviation of a splat that surrounds a pole, in frame widths: enough to be
        /// even all round.
        pub const RING_WIDTHS: f32 = 100.0;

        /// atan(x) / x as a polynomial in x², less its constant 1, from 0 to 1 (Abramowitz and Stegun
        /// 4.4.49). WGSL's own may be off by several tenths of a pixel.
        pub const ATAN_LOW_TERMS: Vec4 =
            Vec4::new(-0.333_331_47, 0.199_935_51, -0.142_089, 0.106_562_64);
        /// The next four terms.
        pub const ATAN_HIGH_TERMS: Vec4 =
            Vec4::new(-0.075_289_64, 0.042_909_615, -0.016_165_737, 0.002_866_225_7);
    }

    /// A camera's model, in a scan's frame. All zeros are a pinhole that sorts by depth.
    pub struct Optics {
        /// The view matrix's x row, with no intrinsics folded in.
        pub right: Vec3,
        /// A `PROJECTION_` constant.
        pub projection: u32,
        /// Its y row.
        pub down: Vec3,
        /// 1 if splats are sorted by their distance from the eye.
        pub sorts_by_distance: u32,
        /// The radial gain's numerator: the coefficients of r², r⁴, r⁶ and r⁸.
        pub numerator: Vec4,
        /// Its denominator: those of r², r⁴ and r⁶.
        pub denominator: Vec3,
        /// Past this undistorted radius the distortion is continued linearly, so it never folds back.
        pub max_radius: f32,
        /// OpenCV's p₁ and p₂.
        pub tangential: Vec2,
        /// A bound on how much the distortion magnifies.
        pub max_stretch: f32,
        /// 1 to draw what overhangs one side of a panorama at its other side.
        pub is_wrapped: u32,
        /// fx and fy.
        pub focal_px: Vec2,
        /// The principal point, in pixel indices.
        pub principal_px: Vec2,
        /// The least x/z and y/z at which the Jacobian of a distorted pinhole is evaluated.
        pub slope_min: Vec2,
        /// The greatest.
        pub slope_max: Vec2,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: Vec3,
        /// The distortion's least radial gain, by whose inverse those limits are wider than an
        /// undistorted pinhole's.
        pub min_gain: f32,
    }
}

impl Optics {
    /// Whether it can see behind itself, so that a point's depth is its distance from the eye.
    pub fn is_spherical(&self) -> bool {
        matches!(
            self.projection,
            PROJECTION_FISHEYE | PROJECTION_EQUIRECTANGULAR
        )
    }
}
