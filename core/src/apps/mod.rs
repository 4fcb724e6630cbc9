//! The built-in apps. Each is a scene; no system or backend knows which one is running.

mod generated;

pub use generated::{amphora, still_life};

use crate::components::Light;
use crate::scene::{CameraSettings, Entity, Scene};

/// The seconds in which the camera turns once about a scan or a model.
const TURN: f64 = 15.0;

/// The names of the apps.
pub const NAMES: [&str; 4] = ["core", "scene", "water", "splat"];

/// A name that is not among [`NAMES`].
#[derive(Debug, thiserror::Error)]
#[error("{0}: no such app (the apps are {names})", names = NAMES.join(", "))]
pub struct NoSuchApp(String);

/// The app of this name.
pub fn named(name: &str) -> Result<Scene, NoSuchApp> {
    let text = match name {
        "core" => "version = 1\ntest_card = true",
        "scene" => tidemark_assets::CUBES,
        "water" => "version = 1\ncamera = { controls = 'look', sway = true }\n[water]",
        "splat" => return Ok(splat("builtin:still-life")),
        _ => return Err(NoSuchApp(name.into())),
    };
    Ok(Scene::from_toml(name, text.as_bytes()).expect("a valid built-in scene"))
}

/// One scan, under orbit controls.
pub fn splat(file: &str) -> Scene {
    turning(Entity { scan: Some(file.into()), ..Entity::default() })
}

/// One glTF model, under orbit controls, lit from the front.
pub fn model(file: &str) -> Scene {
    let light = Light { elevation: 50.0, azimuth: 140.0, ..Light::default() };
    Scene { light, ..turning(Entity { model: Some(file.into()), ..Entity::default() }) }
}

fn turning(entity: Entity) -> Scene {
    Scene {
        camera: CameraSettings { turn: Some(TURN), ..CameraSettings::default() },
        entities: vec![entity],
        ..Scene::default()
    }
}
