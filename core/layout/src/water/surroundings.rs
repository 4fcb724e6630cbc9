//! The layers that the water reflects, refracts and is shadowed by. [`Region`](super::Region)
//! defines reach.

shared! {
    constants {
        /// The brightest linear display value that is inverse tone mapped, which bounds the
        /// radiance.
        pub const MAX_UNGRADED: f32 = 0.92;
        /// The weight that a pixel's reach loses for a unit of transmittance.
        pub const REACH_WEIGHT_FALLOFF: f32 = 2.5;
        /// The greatest reach, in metres, which keeps it within a half float.
        pub const MAX_REACH: f32 = 1000.0;
        /// The farthest in front of the still surface that a reach goes, in metres.
        pub const MAX_EMERGED_REACH: f32 = 2.0;
        /// Taps along the side of a cell of the coarse grid.
        pub const COARSE_CELL_TAPS: u32 = 6;
        /// The reach that is assumed where a region shows nothing nearby.
        pub const USUAL_REACH: f32 = 0.6;
        /// Its weight in a coarse cell's mean, where an opaque tap weighs 1.
        pub const USUAL_REACH_WEIGHT: f32 = 0.5;
        /// The weight of the coarse grid's reach, where an opaque pixel's own weighs 1.
        pub const COARSE_REACH_WEIGHT: f32 = 0.01;
        /// Shadows fade out at a cascade's edge, over one part in this many of its side.
        pub const CASCADE_EDGE_SHARPNESS: f32 = 100.0;
        /// The height above the waves at which what a refracted layer holds has faded out, in
        /// metres.
        pub const EMERGED_FADE_HEIGHT: f32 = 0.08;
    }
}
