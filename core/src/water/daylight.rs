//! The sky's colours and its light, from noon down to sunset.
//!
//! Sunlight reddens by the Beer-Lambert law, over the air mass of Kasten and Young (1989). The sky
//! blends toward a set of colours for dusk as that mass grows. It stays bright enough to see by, as
//! it would to an eye that had adapted.

use glam::{FloatExt, Vec2, Vec3};
use tidemark_layout::water::sky::Sky;

use crate::components::{Light, within};

/// The sky with the sun at the default elevation, or higher.
const DAY: Sky = Sky {
    sunlight: Vec3::new(6.0, 5.4, 4.44),
    has_headland: 0,
    skylight: Vec3::new(0.4285, 0.4838, 0.5391),
    // This keeps radiance within a half float.
    max_glint: 10_000.0,
    horizon: Vec3::new(0.66, 0.78, 0.90),
    land_light: 1.0,
    zenith: Vec3::new(0.11, 0.27, 0.62),
    has_picture: 0,
    halo: Vec3::new(1.0, 0.86, 0.66),
    picture_level: 0,
    glow: Vec3::ZERO,
    picture_gain: 0.0,
    haze: Vec3::new(0.60, 0.71, 0.82),
    least_roughness: 0.000_12,
    picture_turn: Vec2::X,
    padding: Vec2::ZERO,
};

/// The sky at sunset.
const DUSK: Sky = Sky {
    skylight: Vec3::new(0.27, 0.26, 0.34),
    horizon: Vec3::new(0.50, 0.29, 0.24),
    land_light: 0.15,
    zenith: Vec3::new(0.01, 0.06, 0.20),
    halo: Vec3::new(1.1, 0.45, 0.12),
    glow: Vec3::new(1.3, 0.36, -0.08),
    haze: Vec3::new(0.42, 0.26, 0.23),
    ..DAY
};

/// The optical depth of one air mass.
const OPTICAL_DEPTH: Vec3 = Vec3::new(0.022, 0.058, 0.125);
/// The extra air masses over which the sky goes 63% of the way to dusk.
const DUSK_AIR_MASSES: f32 = 8.0;
/// A low sun's glints crowd where waves are too small to resolve, so that one pixel could flash
/// the whole glare. They are capped at this instead, and spread over a wider lobe.
const LOW_SUN_GLINT: f32 = 6.0;
const LOW_SUN_ROUGHNESS: f32 = 0.001;
/// The extra air masses over which that happens.
const LOW_SUN_AIR_MASSES: f32 = 1.5;

fn air_mass(degrees: f32) -> f32 {
    (degrees.to_radians().sin() + 0.505_72 * (degrees + 6.079_95).powf(-1.6364)).recip()
}

/// Without land or a picture.
pub(crate) fn sky(light: &Light) -> Sky {
    let elevation = within(light.elevation, Light::ELEVATIONS);
    let extra = (air_mass(elevation) - air_mass(Light::default().elevation)).max(0.0);
    let dusk = 1.0 - (-extra / DUSK_AIR_MASSES).exp();
    let lowness = (extra / LOW_SUN_AIR_MASSES).min(1.0);
    Sky {
        sunlight: DAY.sunlight * (-OPTICAL_DEPTH * extra).exp(),
        skylight: DAY.skylight.lerp(DUSK.skylight, dusk),
        max_glint: DAY.max_glint * (LOW_SUN_GLINT / DAY.max_glint).powf(lowness),
        horizon: DAY.horizon.lerp(DUSK.horizon, dusk),
        land_light: DAY.land_light.lerp(DUSK.land_light, dusk),
        zenith: DAY.zenith.lerp(DUSK.zenith, dusk),
        halo: DAY.halo.lerp(DUSK.halo, dusk),
        glow: DUSK.glow * dusk,
        haze: DAY.haze.lerp(DUSK.haze, dusk),
        least_roughness: DAY.least_roughness.lerp(LOW_SUN_ROUGHNESS, lowness),
        ..DAY
    }
}

/// What that sky multiplies the sun and the ambient light on meshes by.
pub(crate) fn tints(light: &Light) -> [Vec3; 2] {
    let sky = sky(light);
    [sky.sunlight / DAY.sunlight, sky.skylight / DAY.skylight]
}

/// Under a picture, whose irradiance from above is given, the sun is as the light says.
pub(crate) fn under_picture(light: &Light, irradiance: Vec3) -> Sky {
    /// The water's model takes this much of a sky's irradiance as its skylight.
    const SKYLIGHT_SHARE: f32 = 0.4;
    let strength = within(light.sun, Light::IRRADIANCES) / Light::default().sun;
    let own = sky(light);
    Sky {
        sunlight: DAY.sunlight * light.colour.linear() * strength,
        max_glint: own.max_glint / strength.max(1.0),
        skylight: irradiance * SKYLIGHT_SHARE,
        has_picture: 1,
        ..own
    }
}
