//! The options of the water, its sun and its lens.

use anyhow::{Result, bail};
use clap::Args;
use tidemark_core::components::Diagnostic;
use tidemark_core::scene::Scene;

use crate::usage::UsageError;
use crate::values;

#[derive(Args)]
#[command(next_help_heading = "Water")]
pub(crate) struct WaterArgs {
    /// The camera's tilt, positive upward [default: -0.72]
    #[arg(long, value_name = "RADIANS", value_parser = values::pitch, allow_hyphen_values = true)]
    pub(crate) pitch: Option<f64>,
    /// A picture of the stones on the bed
    #[arg(long, value_name = "FILE.jpg")]
    bed: Option<String>,
    /// From 0.5 to 20; waves grow with it [default: 2]
    #[arg(long, value_name = "M/S", allow_hyphen_values = true)]
    wind_speed: Option<f32>,
    /// Where the wind blows to, from +x toward +z
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    wind_direction: Option<f32>,
    /// Multiplies the height of the waves
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    wave_height: Option<f32>,
    /// The depth near the origin [default: 1.6]
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    water_depth: Option<f32>,
    /// Multiplies how far light gets
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    clarity: Option<f32>,
    /// Leave out the bed of stones, for open water
    #[arg(long)]
    no_seabed: bool,
    /// Leave out the land on the horizon
    #[arg(long)]
    no_headland: bool,
    /// The sun above the horizon
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    sun_elevation: Option<f32>,
    /// The sun to the right of -z
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    sun_azimuth: Option<f32>,
    /// Multiplies the brightness of water, or else of meshes
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    exposure: Option<f32>,
    /// Multiplies the glow round bright light
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    bloom: Option<f32>,
    /// Multiplies the streaks that glints throw
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    glare: Option<f32>,
    /// Multiplies the film grain
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    grain: Option<f32>,
    /// Turns the streaks anticlockwise
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    aperture_angle: Option<f32>,
    /// Show one stage: caustics, plain (no bloom or glare) or glare
    #[arg(long, value_name = "STAGE")]
    diagnostic: Option<Diagnostic>,
}

impl WaterArgs {
    /// The scene checks the ranges.
    pub(crate) fn apply(&self, scene: &mut Scene) -> Result<()> {
        let mut water = scene.water.unwrap_or_default();
        let mut lens = scene.lens;
        let settings = [
            (self.wind_speed, &mut water.wind_speed),
            (self.wind_direction, &mut water.wind_direction),
            (self.wave_height, &mut water.wave_height),
            (self.water_depth, &mut water.depth),
            (self.clarity, &mut water.clarity),
            (self.sun_elevation, &mut scene.light.elevation),
            (self.sun_azimuth, &mut scene.light.azimuth),
            (self.bloom, &mut lens.bloom),
            (self.glare, &mut lens.glare),
            (self.grain, &mut lens.grain),
            (self.aperture_angle, &mut lens.aperture_angle),
        ];
        for (given, setting) in settings {
            *setting = given.unwrap_or(*setting);
        }
        water.seabed &= !self.no_seabed;
        water.headland &= !self.no_headland;
        let has_meshes = scene
            .entities
            .iter()
            .any(|it| it.model.is_some() || it.shape.is_some());
        if scene.water.is_none() && has_meshes {
            scene.light.exposure = self.exposure.or(scene.light.exposure);
        } else {
            lens.exposure = self.exposure.unwrap_or(lens.exposure);
        }
        lens.diagnostic = self.diagnostic.or(lens.diagnostic);
        if scene.water.is_none() && (water != Default::default() || lens != scene.lens) {
            bail!(UsageError(
                "the options of the water and its lens need a subject that has water".into()
            ));
        }
        scene.water = scene.water.and(Some(water));
        scene.lens = lens;
        scene.bed = self.bed.clone().or(scene.bed.take());
        scene.camera.pitch = self.pitch.or(scene.camera.pitch);
        Ok(())
    }
}
