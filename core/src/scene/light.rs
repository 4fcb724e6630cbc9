//! A scene's `[light]` table, which stands for three components.

use hecs::World;
use serde::{Deserialize, Serialize};

use crate::colour::Srgb;
use crate::components::{EnvironmentFile, EnvironmentMap, Light, ToneCurve, ToneMapping, single};
use crate::formats::LoadError;
use crate::mesh::Environment;

/// A scene's [`Light`], its [`EnvironmentMap`] and its [`ToneMapping`].
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct LightSettings {
    /// See [`Light::elevation`].
    pub elevation: f32,
    /// See [`Light::azimuth`].
    pub azimuth: f32,
    /// See [`Light::sun`].
    pub sun: f32,
    /// See [`Light::colour`].
    #[serde(alias = "color")]
    pub colour: Srgb,
    /// See [`Light::ambient`].
    pub ambient: f32,
    /// See [`Light::shadows`].
    pub shadows: bool,
    /// An equirectangular `.exr` or `.hdr` file, or [`STUDIO`](Self::STUDIO).
    pub environment: Option<String>,
    /// See [`EnvironmentMap::strength`].
    pub environment_strength: Option<f32>,
    /// See [`EnvironmentMap::rotation`].
    pub environment_rotation: Option<f32>,
    /// See [`EnvironmentMap::is_background`].
    pub environment_background: Option<bool>,
    /// See [`ToneMapping::curve`].
    pub tone_mapping: Option<ToneCurve>,
    /// See [`ToneMapping::exposure`].
    pub exposure: Option<f32>,
}

impl Default for LightSettings {
    fn default() -> Self {
        Light::default().into()
    }
}

impl From<Light> for LightSettings {
    fn from(light: Light) -> Self {
        Self {
            elevation: light.elevation,
            azimuth: light.azimuth,
            sun: light.sun,
            colour: light.colour,
            ambient: light.ambient,
            shadows: light.shadows,
            environment: None,
            environment_strength: None,
            environment_rotation: None,
            environment_background: None,
            tone_mapping: None,
            exposure: None,
        }
    }
}

impl LightSettings {
    /// The environment that is built in.
    pub const STUDIO: &str = "builtin:studio";

    /// The sun, and the ambient light.
    pub fn light(&self) -> Light {
        Light {
            elevation: self.elevation,
            azimuth: self.azimuth,
            sun: self.sun,
            colour: self.colour,
            ambient: self.ambient,
            shadows: self.shadows,
        }
    }

    /// Gives a world its environment and its tone mapping, if it has either.
    pub(super) fn spawn_extras(
        &self,
        world: &mut World,
        load: impl FnOnce(&str) -> Result<Environment, LoadError>,
    ) -> Result<(), LoadError> {
        if let Some(name) = &self.environment {
            let mut map = EnvironmentMap::new(load(name)?);
            map.strength = self.environment_strength.unwrap_or(map.strength);
            map.rotation = self.environment_rotation.unwrap_or(map.rotation);
            map.is_background = self.environment_background.unwrap_or(map.is_background);
            let file = EnvironmentFile {
                name: name.clone(),
                generation: map.picture.radiance.generation(),
            };
            world.spawn((map, file));
        }
        if self.tone_mapping.is_some() || self.exposure.is_some() {
            let mut tone = ToneMapping::default();
            tone.curve = self.tone_mapping.unwrap_or(tone.curve);
            tone.exposure = self.exposure.unwrap_or(tone.exposure);
            world.spawn((tone,));
        }
        Ok(())
    }

    /// Those of a world. `None` if it has an environment that no scene gave it.
    pub(super) fn of(world: &World) -> Option<Self> {
        let mut settings = Self::from(single::<Light>(world).unwrap_or_default());
        if let Some(map) = single::<EnvironmentMap>(world) {
            let is_current =
                |it: &EnvironmentFile| it.generation == map.picture.radiance.generation();
            settings.environment = Some(single(world).filter(is_current)?.name);
            settings.environment_strength = Some(map.strength).filter(|&it| it != 1.0);
            settings.environment_rotation = Some(map.rotation).filter(|&it| it != 0.0);
            settings.environment_background = map.is_background.then_some(true);
        }
        if let Some(tone) = single::<ToneMapping>(world) {
            settings.tone_mapping = Some(tone.curve);
            settings.exposure = Some(tone.exposure).filter(|&it| it != 1.0);
        }
        Some(settings)
    }
}
