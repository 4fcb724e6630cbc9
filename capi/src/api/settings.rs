//! The light, the background, the clock, and the camera's own motion.

use std::time::Duration;

use tidemark_core::Engine;
use tidemark_core::components::*;
use tidemark_core::hecs::{Component, Entity, With, World};
use tidemark_core::scene::{CameraSettings, Controls, LightSettings, Scene};

use crate::boundary::{enter, status};
use crate::convert::{nth, number_of, of_colour, to_colour};
use crate::failure::{Result, argument};
use crate::numbers::*;
use crate::resources::Resource;
use crate::structs::*;
use crate::{looks, memory, tm_app};

const TONE_CURVES: [ToneCurve; 3] = [ToneCurve::None, ToneCurve::Neutral, ToneCurve::Aces];
const CONTROLS: [Controls; 4] = [
    Controls::Orbit,
    Controls::UndampedOrbit,
    Controls::Look,
    Controls::Fly,
];
const INSPECTIONS: [Option<Inspection>; 4] = [
    None,
    Some(Inspection::Points),
    Some(Inspection::Depth),
    Some(Inspection::Lod),
];

/// Sets a component of which a world has at most one, or takes it away.
fn set_single<C: Component>(world: &mut World, value: Option<C>) {
    let owner = world.query_mut::<With<Entity, &C>>().into_iter().next();
    match owner {
        Some(owner) => {
            looks::set_optional(world, owner, value);
            if world.entity(owner).is_ok_and(|it| it.is_empty()) {
                _ = world.despawn(owner);
            }
        }
        None => world.extend(value.map(|it| (it,))),
    }
}

fn set_light(app: &mut tm_app, given: &tm_light) -> Result<()> {
    let tone = ToneMapping {
        curve: nth(&TONE_CURVES, given.tone_mapping, "a tone mapping")?,
        exposure: given.exposure,
    };
    let light = LightSettings {
        elevation: given.elevation,
        azimuth: given.azimuth,
        sun: given.sun,
        colour: to_colour(given.colour),
        ambient: given.ambient,
        shadows: given.shadows != 0,
        environment: Some(String::new()),
        environment_strength: Some(given.environment_strength),
        environment_rotation: Some(given.environment_rotation),
        exposure: Some(tone.exposure),
        ..LightSettings::default()
    };
    let scene = Scene {
        light,
        ..Scene::default()
    };
    scene.check().map_err(argument)?;
    let world = &mut app.engine.world;
    let picture = match given.environment {
        TM_RESOURCE_CURRENT => single::<EnvironmentMap>(world).map(|it| it.picture),
        handle => app
            .resources
            .get(handle, "an environment", |resource| match resource {
                Resource::Environment(picture) => Some(picture),
                _ => None,
            })?,
    };
    let map = picture.map(|picture| EnvironmentMap {
        picture,
        strength: given.environment_strength,
        rotation: given.environment_rotation,
        is_background: given.environment_background != 0,
    });
    set_single(world, Some(scene.light.light()));
    set_single(world, map);
    set_single(world, Some(tone));
    app.is_unsettled = true;
    Ok(())
}

unsafe fn to_path(given: &tm_camera_motion) -> Result<Vec<Keyframe>> {
    if given.keyframe_count == 0 {
        return Ok(Vec::new());
    }
    let keyframe = |it: &tm_keyframe| Keyframe {
        time: it.time,
        eye: it.eye.into(),
        target: it.target.into(),
        fov: Some(it.fov_degrees).filter(|&it| it != 0.0),
    };
    Ok(
        unsafe { memory::array(given.keyframes, given.keyframe_count) }?
            .iter()
            .map(keyframe)
            .collect(),
    )
}

/// ---- Light, time and the camera's motion ----
///
/// Gives the light.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_light(app: *mut tm_app, light: *mut tm_light) -> tm_status {
    let found = |app: &mut tm_app| {
        let world = &app.engine.world;
        let light = single::<Light>(world).unwrap_or_default();
        let tone = single::<ToneMapping>(world).unwrap_or_default();
        let map = single::<EnvironmentMap>(world);
        Ok(tm_light {
            size: 0,
            elevation: light.elevation,
            azimuth: light.azimuth,
            sun: light.sun,
            colour: of_colour(light.colour),
            ambient: light.ambient,
            shadows: light.shadows.into(),
            environment: if map.is_some() {
                TM_RESOURCE_CURRENT
            } else {
                0
            },
            environment_strength: map.as_ref().map_or(1.0, |it| it.strength),
            environment_rotation: map.as_ref().map_or(0.0, |it| it.rotation),
            environment_background: map.is_some_and(|it| it.is_background).into(),
            tone_mapping: number_of(&TONE_CURVES, tone.curve),
            exposure: tone.exposure,
        })
    };
    status(unsafe { enter(app, |app| memory::write(light, || found(app))) })
}

/// Changes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_light(app: *mut tm_app, light: *const tm_light) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        set_light(app, &unsafe { memory::read(light) }?)
    };
    status(unsafe { enter(app, call) })
}

/// Gives the background, the clock and the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_scene(app: *mut tm_app, scene: *mut tm_scene) -> tm_status {
    let found = |app: &mut tm_app| {
        let world = &app.engine.world;
        let clock = single::<Clock>(world).unwrap_or_default();
        let background = single::<Background>(world).map_or(Some(Default::default()), |it| it.0);
        Ok(tm_scene {
            size: 0,
            background: background.map_or(0, of_colour),
            inspect: number_of(&INSPECTIONS, single(world)),
            test_card: single::<TestCard>(world).is_some().into(),
            paused: clock.paused.into(),
            time: clock.elapsed.as_secs_f64(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(scene, || found(app))) })
}

/// Changes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_scene(app: *mut tm_app, scene: *const tm_scene) -> tm_status {
    let call = |app: &mut tm_app| {
        let given = unsafe { memory::read(scene) }?;
        let inspection = nth(&INSPECTIONS, given.inspect, "an inspection")?;
        let scene = Scene {
            time: given.time,
            ..Scene::default()
        };
        scene.check().map_err(argument)?;
        let world = &mut app.engine.world;
        let clock = single::<Clock>(world).unwrap_or_default();
        let card = single::<TestCard>(world).unwrap_or_default();
        let background = Some(given.background).filter(|&it| it != 0).map(to_colour);
        set_single(world, Some(Background(background)));
        set_single(world, inspection);
        set_single(world, (given.test_card != 0).then_some(card));
        set_single(
            world,
            Some(Clock {
                paused: given.paused != 0,
                ..clock
            }),
        );
        if given.time != clock.elapsed.as_secs_f64() {
            app.engine.seek(Duration::from_secs_f64(given.time));
        }
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Gives how the camera moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_camera_motion(
    app: *mut tm_app,
    motion: *mut tm_camera_motion,
) -> tm_status {
    let found = |app: &mut tm_app| {
        let world = &app.engine.world;
        let path = single::<CameraPath>(world);
        let keyframe = |it: &Keyframe| tm_keyframe {
            time: it.time,
            eye: it.eye.into(),
            target: it.target.into(),
            fov_degrees: it.fov.unwrap_or(0.0),
        };
        app.keyframes.clear();
        app.keyframes
            .extend(path.iter().flat_map(CameraPath::keyframes).map(keyframe));
        let controls = single::<CameraSettings>(world).unwrap_or_default().controls;
        Ok(tm_camera_motion {
            size: 0,
            controls: number_of(&CONTROLS, controls),
            sway: single::<Sway>(world).is_some().into(),
            keyframe_count: app.keyframes.len() as i32,
            turn_seconds: single::<Turntable>(world).map_or(0.0, |it| it.period.as_secs_f64()),
            keyframes: app.keyframes.as_ptr(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(motion, || found(app))) })
}

/// Changes that. The camera keeps its lens, and without a path starts from where it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_camera_motion(
    app: *mut tm_app,
    motion: *const tm_camera_motion,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let given = unsafe { memory::read(motion) }?;
        app.settle();
        let has_water = app.has_water();
        let Engine { world, size, .. } = &mut app.engine;
        let camera = single::<Camera>(world).unwrap_or_default();
        let mut settings = CameraSettings {
            controls: nth(&CONTROLS, given.controls, "a kind of controls")?,
            sway: given.sway != 0,
            turn: Some(given.turn_seconds).filter(|&it| it != 0.0),
            path: unsafe { to_path(&given) }?,
            near: single::<FittedNear>(world).is_none().then_some(camera.near),
            ..CameraSettings::of(&camera, camera_target(world), *size).map_err(argument)?
        };
        settings.check(has_water).map_err(argument)?;
        settings.spawn(world, *size, false);
        let clock = single::<Clock>(world).unwrap_or_default();
        for (orbit, turntable) in world.query_mut::<(&mut Orbit, &Turntable)>() {
            orbit.heading.x -= turntable.yaw(clock.elapsed);
        }
        app.camera.controls = settings.controls;
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}
