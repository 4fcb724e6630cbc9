//! The water's settings, and the lens through which it is seen.

use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::within;
use crate::{Texture, Versioned};

/// Water whose still surface is y = 0. A setting outside its range is clamped.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Water {
    /// In metres a second. Up to 5, wavelengths grow in proportion. Beyond that, long waves rise as
    /// far as the depth allows, and break.
    pub wind_speed: f32,
    /// Where the wind blows to, in degrees from +x toward +z.
    pub wind_direction: f32,
    /// Multiplies the waves' height; 0 is flat calm.
    pub wave_height: f32,
    /// The depth a few metres from the origin, in metres. The bed slopes down toward −z.
    pub depth: f32,
    /// Scales the distance that light travels in the water.
    pub clarity: f32,
    /// Whether there is a bed of stones. Without one it is deep blue water, unless a scan or a mesh
    /// lies under it.
    pub seabed: bool,
    /// Whether land stands on the horizon.
    pub headland: bool,
}

impl Water {
    /// From light air to a gale.
    pub const WIND_SPEEDS: RangeInclusive<f32> = 0.5..=20.0;
    /// Higher waves would break.
    pub const WAVE_HEIGHTS: RangeInclusive<f32> = 0.0..=3.0;
    /// In metres.
    pub const DEPTHS: RangeInclusive<f32> = 0.1..=20.0;
    /// From a murky pond to a clear spring.
    pub const CLARITIES: RangeInclusive<f32> = 0.05..=20.0;

    pub(crate) fn within_ranges(self) -> Self {
        Self {
            wind_speed: within(self.wind_speed, Self::WIND_SPEEDS),
            wind_direction: within(self.wind_direction, f32::MIN..=f32::MAX),
            wave_height: within(self.wave_height, Self::WAVE_HEIGHTS),
            depth: within(self.depth, Self::DEPTHS),
            clarity: within(self.clarity, Self::CLARITIES),
            ..self
        }
    }
}

impl Default for Water {
    fn default() -> Self {
        Self {
            wind_speed: 2.0,
            wind_direction: 36.869_9,
            wave_height: 1.0,
            depth: 1.6,
            clarity: 1.0,
            seabed: true,
            headland: true,
        }
    }
}

/// The stones under the water, in linear light. [`load_bed`](crate::formats::load_bed) reads one.
#[derive(Clone, Debug)]
pub struct Bed(pub Versioned<Texture>);

/// The file of the water's bed, and the generation that was read from it.
#[derive(Clone)]
pub(crate) struct BedFile {
    /// `None` for the built-in one.
    pub(crate) name: Option<String>,
    pub(crate) generation: u64,
}

impl BedFile {
    pub(crate) fn new(name: Option<String>, bed: &Bed) -> Self {
        Self {
            name,
            generation: bed.0.generation(),
        }
    }
}

impl Bed {
    /// The built-in one.
    pub(crate) fn pebbles(runtime: &crate::Runtime) -> Self {
        let picture = std::io::Cursor::new(tidemark_assets::PEBBLES);
        Self(
            crate::formats::load_bed("pebbles", picture, runtime)
                .expect("there is memory for the built-in bed"),
        )
    }
}

/// How the water's radiance becomes a picture. Each number multiplies the standard amount, which a
/// world with no lens has.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lens {
    /// Brightness.
    pub exposure: f32,
    /// The soft glow around bright light.
    pub bloom: f32,
    /// The streaks that a glint throws.
    pub glare: f32,
    /// Film grain.
    pub grain: f32,
    /// How far the aperture is rotated anticlockwise, in degrees, and the streaks with it.
    pub aperture_angle: f32,
    /// Shows one stage in place of the picture.
    pub diagnostic: Option<Diagnostic>,
}

impl Lens {
    /// The range of each amount.
    pub const AMOUNTS: RangeInclusive<f32> = 0.0..=100.0;

    pub(crate) fn within_ranges(self) -> Self {
        let [exposure, bloom, glare, grain] =
            [self.exposure, self.bloom, self.glare, self.grain].map(|it| within(it, Self::AMOUNTS));
        Self {
            exposure,
            bloom,
            glare,
            grain,
            aperture_angle: within(self.aperture_angle, f32::MIN..=f32::MAX),
            ..self
        }
    }
}

impl Default for Lens {
    fn default() -> Self {
        Self {
            exposure: 1.0,
            bloom: 1.0,
            glare: 1.0,
            grain: 1.0,
            aperture_angle: 0.0,
            diagnostic: None,
        }
    }
}

/// One stage of the water's picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Diagnostic {
    /// The caustics' tile at a quarter of its brightness, ungraded.
    Caustics,
    /// The picture without bloom and glare.
    Plain,
    /// The glare alone, brightened.
    Glare,
}

impl FromStr for Diagnostic {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "caustics" => Ok(Self::Caustics),
            "plain" => Ok(Self::Plain),
            "glare" => Ok(Self::Glare),
            _ => Err("expected caustics, plain or glare"),
        }
    }
}
