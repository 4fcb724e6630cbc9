//! Puts a camera that is in a scan file's coordinates into a world.

use glam::{DAffine3, DMat3};
use hecs::{Entity, World};

use super::view::orthonormal;

use crate::components::{
    Camera, CameraPath, FittedNear, GlobalTransform, Look, Model, Orbit, Projection, Splats, Sway,
    Turntable, camera_entity,
};
use crate::scan::UpAxis;
use crate::scene::source::Source;
use crate::scene::{CameraSettings, Controls};

/// Moves a camera from the file's coordinates of a world's first scan, or else of its first model,
/// to the world's. It then sees that scan as before, whatever its up axis, place and uniform scale.
/// The world must have been stepped since the scan was last moved.
pub fn in_world(world: &World, mut camera: Camera) -> Camera {
    let world_from_file = world_from_file(world);
    let scale = world_from_file.matrix3.determinant().abs().cbrt();
    if !scale.is_normal() {
        return camera;
    }
    camera.eye = world_from_file.transform_point3(camera.eye);
    camera.world_from_camera = orthonormal(world_from_file.matrix3 * camera.world_from_camera);
    camera.near *= scale;
    if camera.projection == Projection::Orthographic {
        camera.set_frame_height(camera.frame_height() * scale);
    }
    camera
}

fn world_from_file(world: &World) -> DAffine3 {
    // An entity that no scene spawned comes after those that one did.
    let rank = |id: Entity, source: Option<&Source>| (source.map_or(usize::MAX, |it| it.index), id);
    let mut scans = world.query::<(Entity, Option<&Source>, &Splats, Option<&GlobalTransform>)>();
    if let Some((.., splats, global)) = scans.iter().min_by_key(|it| rank(it.0, it.1)) {
        return splats.world_from_scan(global);
    }
    let mut models = world.query::<(Entity, Option<&Source>, &Model, &GlobalTransform)>();
    let first = models.iter().min_by_key(|it| rank(it.0, it.1));
    first.map_or(DAffine3::IDENTITY, |(_, source, _, global)| {
        let up_axis = source.and_then(|it| it.entity.up_axis);
        global.affine() * DAffine3::from_mat3(up_axis.map_or(DMat3::IDENTITY, UpAxis::upright))
    })
}

/// Gives a world this camera, and takes away all that would move it or its near plane.
pub fn look_through(world: &mut World, camera: Camera) {
    let id = camera_entity(world).unwrap_or_else(|| world.spawn(()));
    // A snapshot takes its controls from these, for a viewer that opens it.
    let settings = CameraSettings {
        controls: Controls::Fly,
        ..CameraSettings::default()
    };
    _ = world.insert(id, (camera, settings));
    _ = world.remove_one::<Orbit>(id);
    _ = world.remove_one::<Look>(id);
    _ = world.remove_one::<CameraPath>(id);
    _ = world.remove_one::<Turntable>(id);
    _ = world.remove_one::<Sway>(id);
    _ = world.remove_one::<FittedNear>(id);
}
