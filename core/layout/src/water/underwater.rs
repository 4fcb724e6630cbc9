//! Light under the surface: on the bed, scattered by the water, on motes and on submerged objects.

use glam::{Vec2, Vec3};

/// The asymmetry g of the phase function. In `f64`, so that each term made from it is rounded once.
const ASYMMETRY: f64 = 0.8;

shared! {
    constants {
        /// The fixed-point iterations that intersect a refracted ray with the bed.
        pub const BED_ITERATIONS: u32 = 3;
        /// The least sine of depression of a refracted ray, which bounds its path.
        pub const MIN_REFRACTED_DESCENT: f32 = 0.05;

        /// The ambient visibility in the deepest gaps between stones.
        pub const CREVICE_VISIBILITY: f32 = 0.55;
        /// The reliefs over which the visibility rises from that to 1.
        pub const OCCLUSION_RELIEF: Vec2 = Vec2::new(0.08, 0.42);
        /// The fraction of the sunlight on the bed that ambient occlusion dims.
        pub const SUN_OCCLUSION_WEIGHT: f32 = 0.25;
        /// The fraction of scattering that removes skylight on its way to the bed.
        pub const AMBIENT_SCATTERING_LOSS: f32 = 0.4;
        /// The mean path of skylight to the bed, over the bed's depth.
        pub const AMBIENT_PATH_RATIO: f32 = 1.25;

        /// The term 1 − g² of the Henyey-Greenstein phase function.
        pub const PHASE_NUMERATOR: f32 = (1.0 - ASYMMETRY * ASYMMETRY) as f32;
        /// Its term 1 + g².
        pub const PHASE_BASE: f32 = (1.0 + ASYMMETRY * ASYMMETRY) as f32;
        /// Its factor 2g.
        pub const PHASE_COSINE_FACTOR: f32 = (2.0 * ASYMMETRY) as f32;
        /// The least that 1 + g² − 2g cos θ counts as. Multiple scattering blunts the forward peak.
        pub const LEAST_PHASE_SPREAD: f32 = 0.45;
        /// What is added to the phase function in every direction, in 1/sr.
        pub const ISOTROPIC_PHASE: f32 = 0.02;
        /// The mean path of skylight to where it is scattered, over the bed's depth.
        pub const INSCATTER_PATH_RATIO: f32 = 0.6;
        /// Multiplies the in-scattered radiance.
        pub const INSCATTER_GAIN: f32 = 3.2;

        /// Water with no bed glows as a column of this depth does, in metres.
        pub const OPEN_WATER_COLUMN: f32 = 6.0;
        /// The path that stands for no end, in metres.
        pub const ENDLESS_PATH: f32 = 2000.0;

        /// The relief at which caustics have no parallax.
        pub const MEAN_RELIEF: f32 = 0.35;
        /// The height of a unit of relief, for that parallax, in metres.
        pub const RELIEF_METRES: f32 = 0.05;
        /// The width of the filter that reads the caustics, in pixel footprints.
        pub const CAUSTIC_BLUR: f32 = 2.0;
        /// The relative change in a sunbeam's area for a unit of depth times ripple curvature.
        pub const RIPPLE_FOCUSING: f32 = 0.12;
        /// The least and the most that ripples multiply sunlight.
        pub const RIPPLE_FOCUS_RANGE: Vec2 = Vec2::new(0.45, 3.0);

        /// The greatest fraction of a submerged object's light that caustics modulate.
        pub const SUBMERGED_CAUSTIC_WEIGHT: f32 = 0.7;
        /// The depth at which that is reached, in metres.
        pub const SUBMERGED_CAUSTIC_DEPTH: f32 = 0.5;
        /// The depth below the bed at which an object has faded out, in metres.
        pub const BURIED_FADE_DEPTH: f32 = 0.2;
        /// Radiance that leaves the water falls by the square of its index. That of a layer also
        /// levels off toward one over this, since the grade would show anything brighter as white,
        /// and hide the water's tint.
        pub const SUBMERGED_KNEE: f32 = 0.9;

        /// The horizontal sheets of motes.
        pub const MOTE_SHEETS: u32 = 3;
        /// The depth of the first sheet, in metres.
        pub const MOTE_SHEET_DEPTH: f32 = 0.22;
        /// The distance between sheets, in metres.
        pub const MOTE_SHEET_SPACING: f32 = 0.38;
        /// The drift of the first sheet along x and z, in cells a second.
        pub const MOTE_DRIFT: Vec2 = Vec2::new(0.05, 0.02);
        /// What each further sheet adds to the drift along x, in cells a second.
        pub const MOTE_DRIFT_STEP: f32 = 0.03;
        /// The cells after which a sheet repeats: a power of two.
        pub const MOTE_PERIOD_CELLS: u32 = 1024;
        /// How many of 256 cells hold a mote. One of those motes is pale, and the rest are dull.
        pub const MOTES_IN_256_CELLS: u32 = 3;
        /// The least distance from a mote's centre to its cell's edge, in cells.
        pub const MOTE_MARGIN: f32 = 0.2;
        /// The range of its position along each axis, in cells.
        pub const MOTE_JITTER: f32 = 0.6;
        /// A mote's radius before filtering, in cells.
        pub const MOTE_RADIUS: f32 = 0.1;
        /// The pixel footprints over which motes fade in, in cells.
        pub const MOTE_FADE: Vec2 = Vec2::new(1.2, 0.3);
        /// The extinction coefficient for their light, in 1/m.
        pub const MOTE_EXTINCTION: f32 = 0.252;
        /// The colour of a pale mote, in linear RGB.
        pub const PALE_MOTE_COLOUR: Vec3 = Vec3::new(0.9, 1.0, 0.95);
        /// The colour of a dull one.
        pub const DULL_MOTE_COLOUR: Vec3 = Vec3::new(0.4, 0.35, 0.3);
        /// The radiance of a white mote over the sun's irradiance, in 1/sr.
        pub const MOTE_BRIGHTNESS: f32 = 0.022;
    }
}
