//! Cameras with any pose, intrinsics and lens.

use glam::{DMat3, DVec2, DVec3};
use tidemark_core::components::{
    Camera, FittedNear, SplatOrder, camera_target, check_camera, single,
};
use tidemark_core::scene::{CameraSettings, ProjectionKind};

use crate::boundary::{enter, status};
use crate::failure::{Result, argument};
use crate::memory;
use crate::numbers::*;
use crate::structs::*;
use crate::tm_app;

const PROJECTIONS: [(i32, ProjectionKind); 4] = [
    (TM_PROJECTION_PINHOLE, ProjectionKind::Pinhole),
    (TM_PROJECTION_FISHEYE, ProjectionKind::Fisheye),
    (TM_PROJECTION_ORTHOGRAPHIC, ProjectionKind::Orthographic),
    (
        TM_PROJECTION_EQUIRECTANGULAR,
        ProjectionKind::Equirectangular,
    ),
];

/// What `given` leaves at zero comes from `camera`.
fn to_camera(given: &tm_view, mut camera: Camera, app: &tm_app) -> Result<Camera> {
    let kind = PROJECTIONS.iter().find(|it| it.0 == given.projection);
    let &(_, kind) = kind.ok_or_else(|| argument("projection must be a TM_PROJECTION_ number"))?;
    let count = kind.coefficient_count();
    if given.distortion[count..].iter().any(|&it| it != 0.0) {
        return Err(argument(format_args!(
            "this projection's distortion has {count} coefficients, and the rest must be 0"
        )));
    }
    camera.projection = kind.with_distortion(&given.distortion);
    camera.order = match given.sort {
        TM_SORT_DEPTH => SplatOrder::Depth,
        TM_SORT_DISTANCE => SplatOrder::Distance,
        _ => return Err(argument("sort must be a TM_SORT_ number")),
    };
    if given.pose != [0.0; 12] {
        let column = |first: usize| DVec3::from([0, 4, 8].map(|row| given.pose[row + first]));
        camera.world_from_camera = DMat3::from_cols(column(0), column(1), column(2));
        camera.eye = column(3);
    }
    if given.focal != [0.0; 2] {
        if !given.focal.iter().all(|it| it.is_finite() && *it > 0.0) {
            return Err(argument("focal must be finite and above 0"));
        }
        let size = app.engine.size;
        let middle = size.sides().as_dvec2() / 2.0;
        let principal = Some(DVec2::from(given.principal)).filter(|&it| it != DVec2::ZERO);
        camera.set_intrinsics(size, given.focal.into(), principal.unwrap_or(middle));
    } else if given.principal != [0.0; 2] {
        return Err(argument("principal needs focal"));
    }
    if given.near_plane != 0.0 {
        camera.near = given.near_plane.into();
    }
    Ok(camera)
}

/// ---- Calibrated cameras and lenses ----
///
/// The whole of the camera as it is now, in the pixels of the present frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_view(app: *mut tm_app, view: *mut tm_view) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        app.has_read_camera = true;
        let camera = single::<Camera>(&app.engine.world).unwrap_or_default();
        let (focal, principal) = camera.intrinsics(app.engine.size);
        let kind = PROJECTIONS
            .iter()
            .find(|it| it.1 == camera.projection.into());
        let row = |index: usize| {
            camera
                .world_from_camera
                .row(index)
                .extend(camera.eye[index])
        };
        Ok(tm_view {
            size: 0,
            projection: kind.map_or(TM_PROJECTION_PINHOLE, |it| it.0),
            sort: match camera.order {
                SplatOrder::Depth => TM_SORT_DEPTH,
                SplatOrder::Distance => TM_SORT_DISTANCE,
            },
            near_plane: camera.near as f32,
            pose: std::array::from_fn(|index| row(index / 4)[index % 4]),
            focal: focal.into(),
            principal: principal.into(),
            distortion: camera.projection.coefficients(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(view, || found(app))) })
}

/// As tm_set_camera(), for any camera. Only an undistorted pinhole draws water, and only that or an orthographic camera
/// draws meshes: anything else is TM_ERROR_ARGUMENT, here or in the frame after a mesh is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_view(app: *mut tm_app, view: *const tm_view) -> tm_status {
    let set = |app: &mut tm_app| {
        let given = unsafe { memory::read(view) }?;
        app.settle();
        let world = &app.engine.world;
        let old = single::<Camera>(world).unwrap_or_default();
        let camera = to_camera(&given, old, app)?;
        check_camera(&camera, world).map_err(argument)?;
        let to_target = old.eye.distance(camera_target(world));
        let target = camera.eye + camera.world_from_camera.z_axis * to_target;
        let mut settings =
            CameraSettings::of(&camera, target, app.engine.size).map_err(argument)?;
        if given.near_plane == 0.0 && single::<FittedNear>(world).is_some() {
            settings.near = None;
        }
        settings.check(app.has_water()).map_err(argument)?;
        // A pose that is left alone belongs to the place as it was turned.
        app.has_read_camera |= given.pose == [0.0; 12];
        app.set_camera(settings);
        Ok(())
    };
    status(unsafe { enter(app, set) })
}
