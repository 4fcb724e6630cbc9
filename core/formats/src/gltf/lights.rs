//! `KHR_lights_punctual`.

use std::f32::consts::FRAC_PI_4;

use glam::Vec3;
use serde_json::Value;

use super::container::{item, number, numbers};
use super::hierarchy::Shown;
use crate::model::NodeLight;

const EXTENSION: &str = "KHR_lights_punctual";

/// A node's light, if it has one.
pub(super) fn read(shown: &Shown<'_>, root: &Value) -> Option<NodeLight> {
    let index = &shown.json["extensions"][EXTENSION]["light"];
    let json = item(&root["extensions"][EXTENSION]["lights"], index)?;
    let intensity = Vec3::from(numbers(&json["color"], [1.0; 3])) * number(&json["intensity"], 1.0);
    let inner = number(&json["spot"]["innerConeAngle"], 0.0);
    let outer = number(&json["spot"]["outerConeAngle"], FRAC_PI_4);
    Some(NodeLight {
        node: shown.node,
        intensity: intensity.clamp(Vec3::ZERO, Vec3::splat(1e12)),
        is_directional: json["type"] == "directional",
        range: Some(number(&json["range"], 0.0)).filter(|&range| range > 0.0),
        cone: (json["type"] == "spot").then(|| [inner.cos(), outer.cos()]),
    })
}
