//! Reflection at the surface, and the blend of water into sky at the horizon.

use glam::Vec2;

shared! {
    constants {
        /// The sines of elevation over which water gives way to sky.
        pub const HORIZON_BLEND: Vec2 = Vec2::new(-0.0005, 0.0015);
        /// The least sine of depression of a ray that is intersected with the water.
        pub const MIN_RAY_DESCENT: f32 = 0.0015;
        /// Multiplies the radiance of the reflected sky.
        pub const SKY_REFLECTION_GAIN: f32 = 1.25;
        /// How much of the unresolved slope variance tilts distant water toward the eye.
        pub const FACING_BIAS: f32 = 0.5;
        /// The sky that the crest of a ripple mirrors beyond what Fresnel says, so that rings show
        /// from above too.
        pub const CREST_SHEEN: f32 = 0.22;

        /// The squared Beckmann roughness that a unit of unresolved slope variance adds.
        pub const GLINT_VARIANCE_GAIN: f32 = 1.2;
        /// The least cosine between the normal and the half vector.
        pub const GLINT_MIN_COSINE: f32 = 0.01;
    }
}
