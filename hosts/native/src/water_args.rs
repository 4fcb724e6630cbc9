//! The options of the water, its sun and its lens.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use tidemark_core::apps::Options;
use tidemark_core::components::{Diagnostic, Lens, Sun, Water};
use tidemark_core::{Runtime, formats};

use crate::values::{self, within};

#[derive(Args)]
#[command(next_help_heading = "Water")]
pub(crate) struct WaterArgs {
    /// The camera's tilt, positive upward [default: -0.72]
    #[arg(long, value_name = "RADIANS", value_parser = values::pitch, allow_hyphen_values = true)]
    pitch: Option<f64>,
    /// A picture of the stones on the bed
    #[arg(long, value_name = "FILE.jpg")]
    bed: Option<PathBuf>,
    /// Wavelengths grow with it
    #[arg(long, value_name = "M/S", default_value_t = Water::default().wind_speed, value_parser = within(Water::WIND_SPEEDS), allow_hyphen_values = true)]
    wind_speed: f32,
    /// Where the wind blows to, from +x toward +z
    #[arg(long, value_name = "DEGREES", default_value_t = Water::default().wind_direction, value_parser = within(-360.0..=360.0), allow_hyphen_values = true)]
    wind_direction: f32,
    /// Multiplies the height of the waves
    #[arg(long, value_name = "FACTOR", default_value_t = Water::default().wave_height, value_parser = within(Water::WAVE_HEIGHTS), allow_hyphen_values = true)]
    wave_height: f32,
    /// The depth near the camera
    #[arg(long, value_name = "METRES", default_value_t = Water::default().depth, value_parser = within(Water::DEPTHS), allow_hyphen_values = true)]
    water_depth: f32,
    /// Multiplies how far light gets
    #[arg(long, value_name = "FACTOR", default_value_t = Water::default().clarity, value_parser = within(Water::CLARITIES), allow_hyphen_values = true)]
    clarity: f32,
    /// The sun above the horizon
    #[arg(long, value_name = "DEGREES", default_value_t = Sun::default().elevation, value_parser = within(Sun::ELEVATIONS), allow_hyphen_values = true)]
    sun_elevation: f32,
    /// The sun to the right of -z
    #[arg(long, value_name = "DEGREES", default_value_t = Sun::default().azimuth, value_parser = within(-360.0..=360.0), allow_hyphen_values = true)]
    sun_azimuth: f32,
    /// Multiplies the brightness
    #[arg(long, value_name = "FACTOR", default_value_t = Lens::default().exposure, value_parser = within(Lens::AMOUNTS), allow_hyphen_values = true)]
    exposure: f32,
    /// Multiplies the glow round bright light
    #[arg(long, value_name = "FACTOR", default_value_t = Lens::default().bloom, value_parser = within(Lens::AMOUNTS), allow_hyphen_values = true)]
    bloom: f32,
    /// Multiplies the streaks that glints throw
    #[arg(long, value_name = "FACTOR", default_value_t = Lens::default().glare, value_parser = within(Lens::AMOUNTS), allow_hyphen_values = true)]
    glare: f32,
    /// Multiplies the film grain
    #[arg(long, value_name = "FACTOR", default_value_t = Lens::default().grain, value_parser = within(Lens::AMOUNTS), allow_hyphen_values = true)]
    grain: f32,
    /// Turns the streaks anticlockwise
    #[arg(long, value_name = "DEGREES", default_value_t = Lens::default().aperture_angle, value_parser = within(-360.0..=360.0), allow_hyphen_values = true)]
    aperture_angle: f32,
    /// Show one stage: caustics, plain (no bloom or glare) or glare
    #[arg(long, value_name = "STAGE")]
    diagnostic: Option<Diagnostic>,
}

impl WaterArgs {
    pub(crate) fn options(&self, runtime: &Runtime) -> Result<Options> {
        let Self { pitch, wind_speed, wind_direction, wave_height, water_depth: depth, clarity, .. } = *self;
        let Self { exposure, bloom, glare, grain, aperture_angle, diagnostic, .. } = *self;
        let load = |path: &PathBuf| {
            let name = path.display().to_string();
            anyhow::Ok(formats::load_bed(&name, File::open(path).context(name.clone())?, runtime)?)
        };
        Ok(Options {
            pitch,
            water: Water { wind_speed, wind_direction, wave_height, depth, clarity },
            bed: self.bed.as_ref().map(load).transpose()?,
            sun: Sun { elevation: self.sun_elevation, azimuth: self.sun_azimuth },
            lens: Lens { exposure, bloom, glare, grain, aperture_angle, diagnostic },
            ..Options::default()
        })
    }
}
