//! Where things are, and a camera that fits them.

use glam::{DAffine3, DVec3};
use hecs::World;

use super::Scene;
use crate::boxes::around;
use crate::components::{Camera, Float, Parent, Placement, Shape, Splats};

const FROM_SUBJECT: DVec3 = DVec3::new(0.0, 0.35, 1.0);
/// Somebody who stands in the water, and looks down at it.
const WADER_EYE: DVec3 = DVec3::new(0.0, 1.55, 0.0);
const WADER_PITCH: f64 = -0.72;

/// The middle and half size of the box round a box that has been moved.
pub(super) fn moved_box(place: DAffine3, [low, high]: [DVec3; 2]) -> (DVec3, DVec3) {
    (place.transform_point3(low.midpoint(high)), place.matrix3.abs() * (high - low) / 2.0)
}

/// A sphere round every mesh, and the bulk of every scan. What floats counts where it will come to rest.
fn subject(world: &World) -> Option<(DVec3, f64)> {
    let settled = |entity: hecs::Entity, centre: DVec3| {
        let line = std::iter::successors(Some(entity), |&it| world.get::<&Parent>(it).ok().map(|parent| parent.0));
        let fall =
            |it| world.query_one::<(&Float, &Placement)>(it).get().ok().map(|(float, placement)| float.fall(placement));
        centre - DVec3::Y * line.take(Parent::MAX_DEPTH).find_map(fall).unwrap_or(0.0)
    };
    let of_scan = |(entity, splats, placement): (hecs::Entity, &Splats, &Placement)| {
        let (bulk, longest) =
            (splats.scan.bulk(), (0..3).map(|axis| placement.axes.col(axis).length()).fold(0.0, f32::max));
        (
            settled(entity, placement.affine().transform_point3(splats.upright * bulk.centre)),
            bulk.radius * f64::from(longest),
        )
    };
    let of_mesh = |(entity, shape, placement): (hecs::Entity, &Shape, &Placement)| {
        let (middle, half) = moved_box(placement.affine(), shape.mesh.bounds().map(|corner| corner.as_dvec3()));
        (settled(entity, middle), half.length())
    };
    let mut spheres: Vec<_> = world.query::<(hecs::Entity, &Splats, &Placement)>().iter().map(of_scan).collect();
    spheres.extend(
        world.query::<(hecs::Entity, &Shape, &Placement)>().iter().map(of_mesh).filter(|&(_, radius)| radius > 0.0),
    );
    let boxes = spheres.iter().map(|&(centre, radius)| [centre - radius, centre + radius]);
    let [low, high] = around(boxes)?;
    let middle = low.midpoint(high);
    Some((middle, spheres.iter().map(|(centre, radius)| centre.distance(middle) + radius).fold(1e-9, f64::max)))
}

/// Fills in what the scene's camera leaves out, and gives that camera with its target.
pub(super) fn frame(scene: &mut Scene, world: &World) -> (Camera, DVec3) {
    let (subject, settings) = (subject(world), &mut scene.camera);
    let fov = *settings.fov.get_or_insert(if subject.is_some() { 50.0 } else { 64.0 });
    let mut camera =
        Camera::new(fov.to_radians(), *settings.near.get_or_insert(subject.map_or(0.05, |(_, radius)| radius / 100.0)));
    let (eye, target) = match subject {
        Some((middle, radius)) => {
            let (target, distance) =
                (settings.target.unwrap_or(middle), radius / camera.edge_slopes(scene.size).min_element().atan().sin());
            let eye = target + FROM_SUBJECT.normalize() * distance;
            (
                settings.eye.unwrap_or(if scene.water.is_some() { eye.with_y(eye.y.max(0.3 * distance)) } else { eye }),
                target,
            )
        }
        None => {
            let eye = settings.eye.unwrap_or(WADER_EYE);
            (eye, settings.target.unwrap_or(eye + Camera::orientation(0.0, WADER_PITCH).z_axis))
        }
    };
    // Only one of the two was given, and it fell on the other's default.
    let target = match subject {
        _ if eye != target => target,
        Some((_, radius)) => eye - FROM_SUBJECT.normalize() * radius,
        None => eye + Camera::orientation(0.0, WADER_PITCH).z_axis,
    };
    let tilted = |degrees: f64| Camera::orientation(Camera::heading(target - eye).0, degrees.to_radians()).z_axis;
    let target = settings.pitch.take().map_or(target, |degrees| eye + tilted(degrees) * eye.distance(target));
    (settings.eye, settings.target) = (Some(eye), Some(target));
    camera.look_at(eye, target);
    (camera, target)
}
