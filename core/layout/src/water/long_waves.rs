//! The waves of open water, which are longer than the ocean's tile: a sum of waves with sharp
//! crests. Their lengths and directions share no period, so the sum does not repeat.
//!
//! A wave's height is its amplitude times [`WAVE_MEAN`] − √([`WAVE_ROUNDING`] − cos θ), which is
//! close to a trochoid and needs no horizontal displacement.

use glam::Vec2;

shared! {
    constants {
        /// The most waves in the sum.
        pub const MAX_LONG_WAVES: u32 = 28;
        /// At 1, a crest would be a cusp.
        pub const WAVE_ROUNDING: f32 = 1.15;
        /// The mean of the root, which keeps the sea's level at 0.
        pub const WAVE_MEAN: f32 = 1.007_13;
        /// A wave is left out once it is shorter than this many filter widths, and fades from twice
        /// that.
        pub const WAVE_FILTER_WIDTHS: f32 = 2.0;

        /// The most steps of a ray march.
        pub const MARCH_STEPS: u32 = 28;
        /// The least rate at which a ray is taken to close on the surface, in metres a metre.
        pub const MARCH_LEAST_RATE: f32 = 0.2;
        /// What a step of a level ray adds while it is far from the surface, as a fraction of its
        /// distance.
        pub const MARCH_GROWTH: f32 = 0.15;
        /// The gap at which a march ends, in pixel footprints.
        pub const MARCH_TOLERANCE: f32 = 0.3;
        /// A march has ended once this little of its steps is taken.
        pub const MARCH_ENDED: f32 = 0.001;
        /// The least sine of the angle at which a ray is taken to meet a wave.
        pub const WAVE_LEAST_GRAZING: f32 = 0.02;
        /// The longest filter footprint on the waves, over its width.
        pub const WAVE_MAX_ANISOTROPY: f32 = 4.0;
    }

    /// One wave. Its phase θ at a point is `dot(point, vector) + phase`.
    pub struct LongWave {
        /// In radians a metre.
        pub vector: Vec2,
        /// In radians.
        pub phase: f32,
        /// In metres.
        pub amplitude: f32,
        /// In metres.
        pub wavelength: f32,
        /// Its mean squared slope.
        pub variance: f32,
        /// Its part in breaking: the sum of these times the waves' shapes has a variance of 1.
        pub breaking: f32,
        /// Unused.
        pub padding: f32,
    }

    /// All of them, at one moment.
    pub struct LongWaves {
        /// From the longest.
        pub waves: [LongWave; MAX_LONG_WAVES as usize],
        /// Those in use.
        pub count: u32,
        /// Their sum stays within this height of the sea's level.
        pub reach: f32,
        /// Crests break from this many standard deviations.
        pub breaking_threshold: f32,
        /// Unused.
        pub padding: f32,
    }
}
