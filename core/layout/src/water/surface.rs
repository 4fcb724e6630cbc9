//! The intersection of a ray with the surface, and the layers of waves that make its normal.

use glam::Vec2;

shared! {
    constants {
        /// The fixed-point iterations that intersect a ray with the height field.
        pub const SURFACE_ITERATIONS: u32 = 3;
        /// The least height of the eye above a wave, in metres.
        pub const MIN_EYE_CLEARANCE: f32 = 0.01;
        /// The cosine between the normal and the view below which the normal is bent toward the
        /// eye.
        pub const MIN_VIEW_COSINE: f32 = 0.02;

        /// The rotation of the ocean's second layer, as a unit complex number.
        pub const SECOND_TURN: Vec2 = Vec2::new(0.8, -0.6);
        /// The weight of its slopes.
        pub const SECOND_SLOPE_WEIGHT: f32 = 0.1;
        /// The weight of its slope variance: the square of that.
        pub const SECOND_VARIANCE_WEIGHT: f32 = 0.01;
        /// The rotation of the third layer, as a unit complex number.
        pub const THIRD_TURN: Vec2 = Vec2::new(0.28, 0.96);
        /// The weight of its slopes at the eye.
        pub const THIRD_SLOPE_WEIGHT: f32 = 0.13;
        /// The exponential decay of that weight with distance, in 1/m.
        pub const THIRD_SLOPE_FALLOFF: f32 = 0.18;
        /// The footprint, in texels, at which the B-spline starts to give way to anisotropic
        /// filtering.
        pub const B_SPLINE_FADE_START: f32 = 0.75;

        /// The distance between the two places at which noise gives the tile's warp, in metres.
        pub const WARP_OFFSET: f32 = 173.0;
        /// The weight of its finer octave, which breaks up the rows of the tile's longest waves.
        pub const FINE_WARP_WEIGHT: f32 = 0.4;

        /// Ripples fade out at their window's edge, over one part in this many of its side.
        pub const RIPPLE_EDGE_SHARPNESS: f32 = 32.0;
        /// The curvature, in 1/m, at which a crest has half of
        /// [`CREST_SHEEN`](super::radiance::CREST_SHEEN).
        pub const CREST_CURVATURE: f32 = 6.0;
    }
}
