//! The sky's gradient, the sun, the haze and the land on the horizon. Angles are in radians,
//! colours in linear RGB.

use glam::{Vec2, Vec3, Vec4};

shared! {
    constants {
        /// The sky blends from horizon to zenith by the sine of the elevation to this power.
        pub const SKY_GRADIENT_EXPONENT: f32 = 0.42;

        /// The powers of the cosine to the sun in the halo's wide lobe, its narrow lobe and its
        /// core.
        pub const HALO_EXPONENTS: Vec3 = Vec3::new(6.0, 64.0, 2400.0);
        /// The peak radiance of those three, as multiples of [`Sky::halo`].
        pub const HALO_STRENGTHS: Vec3 = Vec3::new(0.22, 0.30, 1.6);
        /// The least cosine to the sun, which keeps its logarithm finite.
        pub const HALO_MIN_COSINE: f32 = 0.01;
        /// The radiance of the sun's disc over the sun's irradiance, in 1/sr.
        pub const SUN_DISC_GAIN: f32 = 18.0;
        /// The squared angles from the sun's centre over which its disc fades in.
        pub const SUN_DISC_EDGE: Vec2 = Vec2::new(8e-5, 3e-5);

        /// Multiplies the radiance of the haze and of the halo in it.
        pub const HAZE_GAIN: f32 = 0.95;
        /// The opacity of the haze over the farthest water.
        pub const HAZE_MAX_OPACITY: f32 = 0.8;

        /// No land stands higher above the horizon than this sine.
        pub const HIGHEST_LAND: f32 = 0.08;
        /// The skyline's mean height, as a sine of elevation.
        pub const SKYLINE_HEIGHT: f32 = 0.040;
        /// The half width of the skyline's antialiased edge, in pixel footprints.
        pub const SKYLINE_FILTER_WIDTH: f32 = 1.2;
        /// What is added to that half width, as a sine of elevation.
        pub const SKYLINE_MIN_SOFTNESS: f32 = 0.0002;
        /// The cycles round the horizon of the four sinusoids that make the hills.
        pub const HILL_FREQUENCIES: Vec4 = Vec4::new(2.0, 5.0, 11.0, 23.0);
        /// Their phases.
        pub const HILL_PHASES: Vec4 = Vec4::new(0.7, 2.1, 0.3, 1.7);
        /// Their amplitudes, as sines of elevation.
        pub const HILL_AMPLITUDES: Vec4 = Vec4::new(0.016, 0.011, 0.006, 0.003);
        /// The two octaves of noise in the treeline, in cells a radian.
        pub const TREE_FREQUENCIES: Vec2 = Vec2::new(260.0, 900.0);
        /// The rows of the noise lattice that they read.
        pub const TREE_NOISE_ROWS: Vec2 = Vec2::new(0.0, 3.0);
        /// Their heights from trough to peak, as sines of elevation.
        pub const TREE_HEIGHTS: Vec2 = Vec2::new(0.0045, 0.002);

        /// The frequency of the foliage's noise, in cells a radian.
        pub const FOLIAGE_FREQUENCY: f32 = 420.0;
        /// The forest's radiance at a brightness of 1.
        pub const FOREST_COLOUR: Vec3 = Vec3::new(0.045, 0.070, 0.042);
        /// The forest's brightness where the noise is 0.
        pub const FOREST_BRIGHTNESS: f32 = 0.6;
        /// What noise of 1 adds to that.
        pub const FOREST_VARIATION: f32 = 0.8;
        /// The radiance of bare rock at a brightness of 1.
        pub const CLIFF_COLOUR: Vec3 = Vec3::new(0.30, 0.28, 0.23);
        /// The rock's brightness where the noise is 0.
        pub const CLIFF_BRIGHTNESS: f32 = 0.55;
        /// What noise of 1 adds to that.
        pub const CLIFF_VARIATION: f32 = 0.7;
        /// The frequency of the rock's noise over that of the foliage.
        pub const CLIFF_NOISE_SCALE: f32 = 1.7;
        /// The offset of the rock's noise, in cells.
        pub const CLIFF_NOISE_OFFSET: f32 = 5.0;
        /// The heights over which forest gives way to rock, as fractions of the skyline's.
        pub const CLIFF_TOP: Vec2 = Vec2::new(0.42, 0.18);
        /// How far the foliage's noise moves that boundary, in the same unit.
        pub const CLIFF_TOP_VARIATION: f32 = 0.25;
        /// The frequency of the noise that places cliffs along the shore, in cells a radian.
        pub const CLIFF_PATCH_FREQUENCY: f32 = 18.0;
        /// The row of the noise lattice that it reads.
        pub const CLIFF_PATCH_NOISE_ROW: f32 = 1.0;
        /// The values of that noise over which a cliff fades in.
        pub const CLIFF_PATCH_EDGE: Vec2 = Vec2::new(0.35, 0.75);
        /// The cosines of the horizontal angle to the sun over which land becomes backlit.
        pub const BACKLIGHT_COSINES: Vec2 = Vec2::new(-0.3, 0.95);
        /// The fraction of its radiance that fully backlit land loses.
        pub const BACKLIGHT_DARKENING: f32 = 0.55;
        /// What full backlight adds to [`LAND_HAZE_OPACITY`].
        pub const BACKLIGHT_HAZE: f32 = 0.25;
        /// The opacity of the air in front of the land: its aerial perspective.
        pub const LAND_HAZE_OPACITY: f32 = 0.38;
        /// The radiance of that air, as a multiple of [`Sky::horizon`].
        pub const LAND_HAZE_GAIN: f32 = 0.92;

        /// A picture of the sky is a stereographic projection. This is the horizon's radius in it,
        /// as a fraction of its side.
        pub const SKY_PICTURE_RADIUS: f32 = 0.47;
        /// The angle over which that picture is blurred for the haze.
        pub const HAZE_BLUR: f32 = 0.06;
    }

    /// The sky at one height of the sun.
    pub struct Sky {
        /// The sun's irradiance.
        pub sunlight: Vec3,
        /// 1 if land stands on the horizon.
        pub has_headland: u32,
        /// The sky's irradiance.
        pub skylight: Vec3,
        /// The most that a glint multiplies sunlight.
        pub max_glint: f32,
        /// The radiance at the horizon.
        pub horizon: Vec3,
        /// Multiplies the radiance of the land.
        pub land_light: f32,
        /// The radiance overhead.
        pub zenith: Vec3,
        /// 1 if a picture replaces the gradient, the halo, the sun's disc and the land.
        pub has_picture: u32,
        /// The tint of the halo round the sun.
        pub halo: Vec3,
        /// The picture's largest level.
        pub picture_level: u32,
        /// What the horizon gains toward the sun.
        pub glow: Vec3,
        /// Multiplies the picture.
        pub picture_gain: f32,
        /// The radiance of distant air.
        pub haze: Vec3,
        /// The slope variance of water with no waves, which gives the sun's glint its size.
        pub least_roughness: f32,
        /// The picture's rotation, as a unit complex number.
        pub picture_turn: Vec2,
        /// Unused.
        pub padding: Vec2,
    }
}
