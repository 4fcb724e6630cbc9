//! The default scenes for a bare scan or model.

use super::{CameraSettings, Entity, LightSettings, Scene};
use crate::components::ToneCurve;

/// The seconds in which the camera orbits a scan or a model once.
const TURN: f64 = 15.0;

/// One scan, under orbit controls.
pub fn splat(file: &str) -> Scene {
    turning(Entity {
        scan: Some(file.into()),
        ..Entity::default()
    })
}

/// One glTF model, under orbit controls, in the studio, with a weak sun for shadows.
pub fn model(file: &str) -> Scene {
    let light = LightSettings {
        elevation: 50.0,
        azimuth: 140.0,
        sun: 0.8,
        ambient: 0.0,
        environment: Some(LightSettings::STUDIO.into()),
        tone_mapping: Some(ToneCurve::Neutral),
        ..LightSettings::default()
    };
    Scene {
        light,
        ..turning(Entity {
            model: Some(file.into()),
            ..Entity::default()
        })
    }
}

fn turning(entity: Entity) -> Scene {
    Scene {
        camera: CameraSettings {
            turn: Some(TURN),
            ..CameraSettings::default()
        },
        entities: vec![entity],
        ..Scene::default()
    }
}
