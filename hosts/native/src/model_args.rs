//! The options of models, and of the light on meshes.

use anyhow::{Result, bail};
use clap::Args;
use tidemark_core::components::{Animation, ToneCurve};
use tidemark_core::scene::Scene;

use crate::usage::UsageError;

#[derive(Args)]
#[command(next_help_heading = "Models and their light")]
pub(crate) struct ModelArgs {
    /// What a model plays: a name, an index from 0, or false [default: 0]
    #[arg(long, value_name = "WHICH")]
    animation: Option<Animation>,
    /// Turn on a model's own lights
    #[arg(long)]
    model_lights: bool,
    /// Light meshes with this .exr or .hdr picture alone, or with builtin:studio
    #[arg(long, value_name = "FILE")]
    environment: Option<String>,
    /// Multiplies the environment's light
    #[arg(long, value_name = "FACTOR", allow_hyphen_values = true)]
    environment_strength: Option<f32>,
    /// Turns the environment anticlockwise, seen from above
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true)]
    environment_rotation: Option<f32>,
    /// Show the environment behind everything
    #[arg(long, conflicts_with_all = ["background", "transparent"])]
    environment_background: bool,
    /// The curve for meshes: none, neutral or aces [default: neutral for a bare model]
    #[arg(long, value_name = "CURVE", value_parser = tone_curve)]
    tone_mapping: Option<ToneCurve>,
}

fn tone_curve(text: &str) -> Result<ToneCurve, &'static str> {
    match text {
        "none" => Ok(ToneCurve::None),
        "neutral" => Ok(ToneCurve::Neutral),
        "aces" => Ok(ToneCurve::Aces),
        _ => Err("expected none, neutral or aces"),
    }
}

impl ModelArgs {
    /// The scene checks the ranges.
    pub(crate) fn apply(&self, scene: &mut Scene) -> Result<()> {
        let has_model = scene.entities.iter().any(|it| it.model.is_some());
        if !has_model && (self.animation.is_some() || self.model_lights) {
            bail!(UsageError(
                "--animation and --model-lights need a subject that has a model".into()
            ));
        }
        for entity in scene.entities.iter_mut().filter(|it| it.model.is_some()) {
            entity.animation = self.animation.clone().or(entity.animation.take());
            entity.lights = self.model_lights.then_some(true).or(entity.lights);
        }
        let light = &mut scene.light;
        if self.environment.is_some() {
            // The picture has a sun and a sky of its own. Water still needs the scene's.
            light.environment.clone_from(&self.environment);
            light.ambient = 0.0;
            if scene.water.is_none() {
                light.sun = 0.0;
                light.shadows = false;
            }
        }
        light.environment_strength = self.environment_strength.or(light.environment_strength);
        light.environment_rotation = self.environment_rotation.or(light.environment_rotation);
        if self.environment_background {
            light.environment_background = Some(true);
        }
        light.tone_mapping = self.tone_mapping.or(light.tone_mapping);
        Ok(())
    }
}
