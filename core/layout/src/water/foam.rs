//! Foam on breaking crests and at the waterline, and the wet band above that.

use glam::Vec2;

shared! {
    constants {
        /// The albedo of foam.
        pub const FOAM_ALBEDO: f32 = 0.8;
        /// Multiplies the skylight on it, since bubbles scatter light from every side.
        pub const FOAM_SKYLIGHT_GAIN: f32 = 3.0;
        /// The part of the sunlight that reaches it however it faces.
        pub const FOAM_WRAP: f32 = 0.25;
        /// The pixel footprints over which its lace fades in, in metres.
        pub const LACE_FADE: Vec2 = Vec2::new(0.6, 0.1);
        /// The same for its bubbles.
        pub const BUBBLE_FADE: Vec2 = Vec2::new(0.03, 0.008);
        /// The weight of the bubbles in its pattern.
        pub const BUBBLE_CONTRAST: f32 = 0.55;
        /// The mean of the fractal noise, along whose contour the lace runs.
        pub const LACE_LEVEL: f32 = 0.47;
        /// Multiplies the distance from that contour.
        pub const LACE_CONTRAST: f32 = 4.5;
        /// The range of amounts over which a point goes from clear to covered.
        pub const FOAM_SOFTNESS: f32 = 0.55;
        /// The standard deviations past the threshold at which a crest has its most foam.
        pub const WHITECAP_RANGE: f32 = 1.0;
        /// That amount, which still leaves holes in it.
        pub const MOST_WHITECAP_FOAM: f32 = 0.66;
        /// The depth down to which an object gathers foam above it, in wet bands.
        pub const CONTACT_FOAM_DEPTH: f32 = 1.0;
        /// The height up to which foam clings to it, in wet bands.
        pub const CONTACT_FOAM_HEIGHT: f32 = 0.4;

        /// Multiplies the display colour of what is wet.
        pub const WET_DARKENING: f32 = 0.76;
        /// The part of the wet band that is fully wet.
        pub const WET_CORE: f32 = 0.6;
        /// The width of the waterline's antialiased edge, in pixel footprints.
        pub const WATERLINE_FILTER_WIDTH: f32 = 1.5;
        /// An object is hidden once it is this much farther than a long wave: in metres, and as a
        /// fraction of the distance.
        pub const WAVE_OCCLUSION_BIAS: Vec2 = Vec2::new(0.5, 0.04);
    }
}
