//! All the light that falls on meshes, but for its shadows.

use std::f32::consts::FRAC_1_PI;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use hecs::{With, World};
use tidemark_layout::materials::{
    EnvironmentLight, PunctualLight, TONE_ACES, TONE_CLIP, TONE_NEUTRAL,
};
use tidemark_layout::meshes::Lighting;

use crate::components::{
    EnvironmentMap, GlobalTransform, Light, Model, ModelLights, ToneCurve, ToneMapping, Water,
    single, within,
};
use crate::formats::model::NodeLight;
use crate::graph::FrameGraph;
use crate::systems::animate::Posed;
use crate::water::daylight;

/// Also gives the graph its environment.
pub(super) fn pack(world: &World, light: Light, anchor: DVec3, graph: &mut FrameGraph) -> Lighting {
    let tone = single::<ToneMapping>(world).unwrap_or_default();
    let map = single::<EnvironmentMap>(world);
    let is_under_sky = map.is_none() && single::<Water>(world).is_some();
    let [sun_tint, ambient_tint] = if is_under_sky {
        daylight::tints(&light)
    } else {
        [Vec3::ONE; 2]
    };
    let mut lighting = Lighting {
        sun: light.direction(),
        direct: light.colour.linear() * light.sun * FRAC_1_PI * sun_tint,
        ambient: light.ambient * FRAC_1_PI * ambient_tint,
        environment: map.as_ref().map(environment).unwrap_or_default(),
        exposure: within(tone.exposure, ToneMapping::EXPOSURES),
        tone_mapping: match tone.curve {
            ToneCurve::None => TONE_CLIP,
            ToneCurve::Neutral => TONE_NEUTRAL,
            ToneCurve::Aces => TONE_ACES,
        },
        ..Lighting::default()
    };
    graph.environment = map.map(|it| it.picture);

    let mut lit = world.query::<With<(&Model, &Posed, &GlobalTransform), &ModelLights>>();
    for (model, posed, global) in &mut lit {
        for light in &model.rig().lights {
            let place = global.affine() * model.turn * posed.puppet.model_from_node(light.node);
            add(&mut lighting, punctual(light, place, anchor));
        }
    }
    lighting
}

fn environment(map: &EnvironmentMap) -> EnvironmentLight {
    EnvironmentLight {
        irradiance: map.picture.irradiance.map(|it| it.extend(0.0)),
        turn: Vec2::from_angle(within(map.rotation, f32::MIN..=f32::MAX).to_radians()),
        gain: within(map.strength, EnvironmentMap::STRENGTHS),
        ..EnvironmentLight::default()
    }
}

fn punctual(light: &NodeLight, place: DAffine3, anchor: DVec3) -> PunctualLight {
    /// The narrowest falloff, as the extension's specification has it.
    const LEAST_PENUMBRA: f32 = 0.001;
    let (cone_scale, cone_offset) = light.cone.map_or((0.0, 1.0), |[inner, outer]| {
        let scale = (inner - outer).max(LEAST_PENUMBRA).recip();
        (scale, -outer * scale)
    });
    PunctualLight {
        position: (place.translation - anchor).as_vec3(),
        inverse_range: match light.range {
            _ if light.is_directional => -1.0,
            Some(range) => range.recip(),
            None => 0.0,
        },
        radiance: light.intensity * FRAC_1_PI,
        direction: (-place.matrix3.z_axis).as_vec3().normalize_or(Vec3::NEG_Z),
        cone_scale,
        cone_offset,
    }
}

/// Where there is no room, it replaces the weakest light if it is stronger. The camera plays no
/// part in that, so lights do not flicker as it moves.
fn add(lighting: &mut Lighting, light: PunctualLight) {
    let strength = |light: &PunctualLight| light.radiance.element_sum();
    let lights = &mut lighting.lights;
    if let Some(free) = lights.get_mut(lighting.light_count as usize) {
        *free = light;
        lighting.light_count += 1;
    } else if let Some(weakest) = lights
        .iter_mut()
        .min_by(|a, b| strength(a).total_cmp(&strength(b)))
        && strength(weakest) < strength(&light)
    {
        *weakest = light;
    }
}
