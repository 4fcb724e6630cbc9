//! The view from under the water.

shared! {
    constants {
        /// No wave reaches the lens.
        pub const EYE_IN_AIR: u32 = 0;
        /// Each pixel must ask which side of the surface its part of the lens is on.
        pub const EYE_AT_SURFACE: u32 = 1;
        /// All of the lens is under the surface.
        pub const EYE_IN_WATER: u32 = 2;
        /// The radius of the dome in front of the lens, in metres.
        pub const DOME_RADIUS: f32 = 0.15;
        /// Half the height of the meniscus on it, in metres.
        pub const MENISCUS_HEIGHT: f32 = 0.0025;
        /// The fraction of the light that the meniscus takes.
        pub const MENISCUS_DARKENING: f32 = 0.6;

        /// The steps of a ray march toward the bed.
        pub const BED_STEPS: u32 = 12;
        /// The slope of the bed that those steps allow for, at the default depth.
        pub const BED_SLOPE_BOUND: f32 = 0.17;
        /// A ray that ends this near to the bed has met it, as a fraction of its length.
        pub const BED_TOLERANCE: f32 = 0.01;

        /// The slope variance that the sun's image in Snell's window has on flat water.
        pub const WINDOW_SUN_ROUGHNESS: f32 = 0.0006;
        /// Multiplies that image's radiance.
        pub const WINDOW_SUN_GAIN: f32 = 0.05;
        /// How far a unit of the surface's slope turns the ray toward what stands above it.
        pub const EMERGED_DISTORTION: f32 = 0.6;
        /// The least sine of depression of a ray that the surface has reflected.
        pub const MIN_REFLECTED_DESCENT: f32 = 0.02;

        /// Light is taken to scatter at most this far along a ray, in mean free paths.
        pub const SCATTERING_REACH: f32 = 0.4;
        /// Samples of the caustics along a ray, for the shafts of light.
        pub const SHAFT_SAMPLES: u32 = 10;
        /// How far their start moves from pixel to pixel, in 256ths of a step: the R2 sequence,
        /// whose pattern is too fine to see.
        pub const SHAFT_DITHER_X: u32 = 193;
        /// The same down a column.
        pub const SHAFT_DITHER_Y: u32 = 146;
        /// The length of the ray that they span, in metres.
        pub const SHAFT_METRES: f32 = 3.2;
        /// The caustics' level that they read.
        pub const SHAFT_LEVEL: u32 = 4;
        /// Multiplies their contrast.
        pub const SHAFT_CONTRAST: f32 = 2.4;
    }
}
