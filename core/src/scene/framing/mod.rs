//! The default camera: inside a place, or else one that shows all of a world's objects, from a side
//! that shows them well. A scan is judged by its overview, so the view is the same with any budget.

mod direction;
mod extent;
pub(super) mod place;
mod sample;

use direction::FROM_SUBJECT;
use glam::{DMat3, DVec3};
use hecs::{Entity, Or, With, World};
use sample::WITHIN_SKY;

use super::{CameraSettings, Controls, ProjectionKind};
use crate::Size;
use crate::components::{Camera, GlobalTransform, MeshInstance, Model, Splats, Water, single};
use crate::scan::Sphere;

/// Vertical fields of view, in degrees: for a subject, the most to which that widens under a low
/// sky, and for water.
const FOV: f64 = 50.0;
const WIDEST_FOV: f64 = 75.0;
const WADER_FOV: f64 = 64.0;
/// A fisheye's, in degrees.
const FISHEYE_FOV: f64 = 180.0;
/// A fisheye or a panorama stands where a pinhole with at most this field of view would.
const WIDEST_FITTING_FOV: f64 = 120.0;
/// The view of somebody who stands in the water, and looks down at it.
const WADER_EYE: DVec3 = DVec3::new(0.0, 1.55, 0.0);
const WADER_PITCH: f64 = -0.72;
/// In a place: the vertical field of view in degrees, and the near plane in eye heights, which keeps
/// floaters out of the face.
const PLACE_FOV: f64 = 70.0;
const PLACE_NEAR: f64 = 0.1;
/// Over water, the eye's height is at least this fraction of its distance.
const HEIGHT_OVER_WATER: f64 = 0.3;

/// Fills in the eye, target and field of view that the settings leave out, and returns that camera
/// with its target.
pub(super) fn frame(settings: &mut CameraSettings, size: Size, world: &World) -> (Camera, DVec3) {
    let is_inside = settings.is_unplaced() && step_inside(settings, world);
    let subject = extent::subject(world);
    let (eye, target, fov) = match subject {
        Some(subject) => view_of(subject, settings, size, world),
        None => {
            let eye = settings.eye.unwrap_or(WADER_EYE);
            (
                eye,
                settings
                    .target
                    .unwrap_or(eye + Camera::orientation(0.0, WADER_PITCH).z_axis),
                WADER_FOV,
            )
        }
    };
    // Only one of the two was given, and it fell on the other's default.
    let target = match subject {
        _ if eye != target => target,
        Some(subject) => eye - FROM_SUBJECT.normalize() * subject.radius,
        None => eye + Camera::orientation(0.0, WADER_PITCH).z_axis,
    };
    let tilted = |degrees: f64| {
        Camera::orientation(Camera::heading(target - eye).0, degrees.to_radians()).z_axis
    };
    let target = settings.pitch.take().map_or(target, |degrees| {
        eye + tilted(degrees) * eye.distance(target)
    });
    settings.eye = Some(eye);
    settings.target = Some(target);
    let fov = if is_inside { PLACE_FOV } else { fov };
    fill_in_focal_length(settings, fov, eye.distance(target));

    let mut camera = settings.lens(fov);
    // An unset near plane stays unset, and the next step fits it.
    camera.near = settings.near.unwrap_or(eye.distance(target) / 1000.0);
    camera.look_at(eye, target);
    if let Some(up) = settings.up.take() {
        let seen = camera.world_from_camera.transpose() * up;
        settings.roll = Some(seen.x.atan2(-seen.y).to_degrees());
    }
    if let Some(degrees) = settings.roll {
        camera.world_from_camera *= DMat3::from_rotation_z(degrees.to_radians());
    }
    (camera, target)
}

/// `fov` is what a pinhole would take, in degrees.
fn fill_in_focal_length(settings: &mut CameraSettings, fov: f64, to_target: f64) {
    if settings.intrinsics.is_some() || settings.ortho_height.is_some() {
        return;
    }
    match settings.projection {
        ProjectionKind::Pinhole => _ = settings.fov.get_or_insert(fov),
        ProjectionKind::Fisheye => _ = settings.fov.get_or_insert(FISHEYE_FOV),
        ProjectionKind::Orthographic => {
            let pinhole = Camera::new(settings.fov.take().unwrap_or(fov).to_radians(), 0.0);
            let on_path = settings.path.first().map(|it| it.eye.distance(it.target));
            settings.ortho_height = Some(pinhole.frame_height() * on_path.unwrap_or(to_target));
        }
        ProjectionKind::Equirectangular => {}
    }
}

/// The field of view, in radians, of the pinhole whose distance from a subject suits these settings.
fn fitting_fov(settings: &CameraSettings) -> f64 {
    let widest = WIDEST_FITTING_FOV.to_radians();
    match settings.projection {
        ProjectionKind::Pinhole => settings.lens(FOV).fov_y,
        ProjectionKind::Fisheye => settings.lens(FISHEYE_FOV).frame_height().min(widest),
        ProjectionKind::Orthographic => settings.fov.unwrap_or(FOV).to_radians(),
        ProjectionKind::Equirectangular => widest,
    }
}

/// The entity of a scan that is all that a world draws. With more, somebody has arranged them in
/// the coordinates that they have.
pub(super) fn lone_scan(world: &World) -> Option<Entity> {
    type Drawn<'a> = Or<Or<&'a Splats, &'a Water>, Or<&'a MeshInstance, &'a Model>>;
    let is_alone = world.query::<Drawn<'_>>().iter().len() == 1;
    let mut scans = world.query::<With<Entity, &Splats>>();
    scans.iter().next().filter(|_| is_alone)
}

/// Puts the camera inside the world's scan and returns true, if that is a place.
fn step_inside(settings: &mut CameraSettings, world: &World) -> bool {
    let start = lone_scan(world).and_then(|id| {
        let mut query = world.query_one::<(&Splats, &GlobalTransform)>(id);
        let (splats, global) = query.get().ok()?;
        place::start(
            splats.overview(),
            splats.crop,
            splats.world_from_scan(Some(global)),
        )
    });
    let Some(start) = start else {
        return false;
    };
    settings.eye = Some(start.eye);
    settings.target = Some(start.target);
    settings.near.get_or_insert(PLACE_NEAR * start.height);
    if settings.controls == Controls::Orbit {
        settings.controls = Controls::Fly;
    }
    true
}

/// The eye, the target, and the field of view for a camera that gives none.
fn view_of(
    subject: Sphere,
    settings: &CameraSettings,
    size: Size,
    world: &World,
) -> (DVec3, DVec3, f64) {
    let target = settings.target.unwrap_or(subject.centre);
    if let Some(eye) = settings.eye {
        return (eye, target, FOV);
    }
    let narrowing = f64::from(size.sides().min_element()) / f64::from(size.height());
    let slope = (fitting_fov(settings) / 2.0).tan() * narrowing;
    let fitting = subject.radius / slope.atan().sin();

    let direction = direction::best(world);
    let to_sky = extent::skies(world)
        .into_iter()
        .filter_map(|sky| distance_to_leave(sky, target, direction));
    let distance = to_sky.fold(fitting, f64::min);
    // A path's keyframes take this field of view too, though they are no nearer.
    let fov = if distance < fitting && settings.path.is_empty() {
        let slope = (subject.radius / distance).min(1.0).asin().tan();
        (2.0 * (slope / narrowing).atan())
            .to_degrees()
            .min(WIDEST_FOV)
    } else {
        FOV
    };

    let mut eye = target + direction * distance;
    if single::<Water>(world).is_some() {
        eye.y = eye.y.max(HEIGHT_OVER_WATER * distance);
    }
    (eye, target, fov)
}

/// How far a ray goes before it comes too close to a sky. `None` unless it starts well inside.
fn distance_to_leave(sky: Sphere, start: DVec3, direction: DVec3) -> Option<f64> {
    let offset = start - sky.centre;
    let along = offset.dot(direction);
    let room = (WITHIN_SKY * sky.radius).powi(2) - offset.length_squared();
    (offset.length() < sky.radius / 2.0).then(|| (along * along + room).sqrt() - along)
}
