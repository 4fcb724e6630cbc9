//! Files, and a level camera.

use tidemark_core::components::{Camera, FittedNear, camera_target, single};
use tidemark_core::scene::{CameraSettings, Scene};

use crate::boundary::{enter, status};
use crate::failure::argument;
use crate::memory;
use crate::numbers::*;
use crate::source::Source;
use crate::structs::*;
use crate::tm_app;

/// ---- The world ----
///
/// A JPEG replaces the water's bed. A scan, known by its first bytes, replaces the app's first scan and is framed. Gives
/// 0, or 1 with the app unchanged, which a file that the app has no use for also gets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_asset(app: *mut tm_app, bytes: *const u8, length: i32) -> i32 {
    unsafe { enter(app, |app| app.take_asset(memory::array(bytes, length)?)) }
        .is_err()
        .into()
}

/// Replaces the world with a scan, a glTF model, a scene file, or a PNG that carries a scene. The frame keeps its size,
/// and every tm_entity goes stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_open(app: *mut tm_app, file: *const tm_file) -> tm_status {
    let open = |app: &mut tm_app| {
        let source = unsafe { Source::read(file) }?.streaming(app.detail.streams());
        let name = source.name.clone();
        let (scene, library) = source.scene(app.engine.runtime())?;
        app.open(
            Scene {
                size: app.engine.size,
                ..scene
            },
            library,
        )?;
        app.ring.push(TM_MESSAGE_LOADED, 0, Ok(&name));
        Ok(())
    };
    status(unsafe { enter(app, open) })
}

/// Where the camera is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_camera(app: *mut tm_app, camera: *mut tm_camera) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        app.has_read_camera = true;
        let camera = single::<Camera>(&app.engine.world).unwrap_or_default();
        let target = camera_target(&app.engine.world);
        Ok(tm_camera {
            size: 0,
            fov_degrees: camera.fov().unwrap_or(0.0).to_degrees() as f32,
            eye: camera.eye.into(),
            target: target.into(),
            near_plane: camera.near,
        })
    };
    status(unsafe { enter(app, |app| memory::write(camera, || found(app))) })
}

/// Puts the camera there, level, with the lens that it has. It stops any turning, sway or path of its own. Events still
/// move it: in "water" a drag looks about and a tap drops a pebble, and in the others it orbits the target. The "core" app
/// shows no entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_camera(app: *mut tm_app, camera: *const tm_camera) -> tm_status {
    let set = |app: &mut tm_app| {
        let given = unsafe { memory::read(camera) }?;
        let old = single::<Camera>(&app.engine.world).unwrap_or_default();
        let or = |value: f64, old| Some(if value == 0.0 { old } else { value });
        let stays_fitted =
            given.near_plane == 0.0 && single::<FittedNear>(&app.engine.world).is_some();
        let mut camera = CameraSettings {
            eye: Some(given.eye.into()),
            target: Some(given.target.into()),
            near: or(given.near_plane, old.near).filter(|_| !stays_fitted),
            ..CameraSettings::lens_of(&old, app.engine.size)
        };
        if given.fov_degrees != 0.0 {
            camera.forget_focal_length();
            camera.fov = Some(given.fov_degrees.into());
        }
        camera.check(app.has_water()).map_err(argument)?;
        app.set_camera(camera);
        Ok(())
    };
    status(unsafe { enter(app, set) })
}
