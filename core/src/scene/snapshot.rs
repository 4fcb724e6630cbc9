//! Turns a world back into a scene.

use glam::{EulerRot, Vec3};
use hecs::{Or, Without, World};

use super::source::{Content, Source};
use super::{CameraSettings, Entity, LightSettings, Scale, Scene, SceneError};
use crate::Size;
use crate::components::*;
use crate::systems::PartOf;

/// What a snapshot can spell anew of an entity.
type Settings<'a> = (
    &'a Source,
    &'a Transform,
    Option<&'a Float>,
    Option<&'a Animation>,
    Option<&'a ModelLights>,
);

impl Scene {
    /// The scene whose still is what a world shows now: its clock, camera, light, water and lens,
    /// and its entities' transforms, densities and animations. It fails for anything else that no scene spawned
    /// or that has been changed, and for a camera whose axes are not a rotation.
    pub fn snapshot(world: &World, size: Size) -> Result<Self, SceneError> {
        type Drawn<'a> = Or<Or<&'a Splats, &'a Model>, Without<&'a MeshInstance, &'a PartOf>>;
        let is_changed = |(id, source): (_, &Source)| source.content != Content::read(world, id);
        if world.query::<Without<Drawn<'_>, &Source>>().iter().len() > 0
            || world
                .query::<(hecs::Entity, &Source)>()
                .iter()
                .any(is_changed)
        {
            return Err(nameless("an entity"));
        }
        if single::<ClipPlane>(world).is_some() {
            return Err(nameless("a clip plane"));
        }
        if world.query::<&Float>().iter().any(Float::is_adrift) {
            return Err(nameless("a body adrift"));
        }
        let mut sources = world.query::<Settings<'_>>();
        let mut entities = Vec::from_iter(&mut sources);
        entities.sort_by_key(|(source, ..)| source.index);
        let background = single::<Background>(world).map_or(Some(Default::default()), |it| it.0);
        let water = single::<Water>(world);
        let scene = Self {
            time: single::<Clock>(world)
                .unwrap_or_default()
                .elapsed
                .as_secs_f64(),
            size,
            background,
            transparent: background.is_none(),
            test_card: single::<TestCard>(world).is_some(),
            inspect: single(world),
            budget: single::<Budget>(world).map(|it| it.splats),
            memory: single::<MemoryLimit>(world).map(|it| it.megabytes),
            bed: bed_file(world)?,
            camera: camera(world, size)?,
            light: LightSettings::of(world).ok_or_else(|| nameless("an environment"))?,
            water,
            lens: water.and(single(world)).unwrap_or_default(),
            entities: entities.into_iter().map(entity).collect(),
        };
        scene.check()?;
        Ok(scene)
    }
}

fn nameless(what: &str) -> SceneError {
    SceneError::Invalid {
        place: String::new(),
        cause: format!("the world has {what} that no scene file can name"),
    }
}

fn bed_file(world: &World) -> Result<Option<String>, SceneError> {
    let Some(bed) = single::<Bed>(world) else {
        return Ok(None);
    };
    let file = single::<BedFile>(world).filter(|file| file.generation == bed.0.generation());
    Ok(file.ok_or_else(|| nameless("a bed"))?.name)
}

fn camera(world: &World, size: Size) -> Result<CameraSettings, SceneError> {
    let spawned = single::<CameraSettings>(world).unwrap_or_default();
    let camera = single::<Camera>(world).unwrap_or_default();
    let mut settings = CameraSettings {
        controls: spawned.controls,
        turn: spawned.turn,
        sway: spawned.sway,
        near: single::<FittedNear>(world).is_none().then_some(camera.near),
        ..CameraSettings::of(&camera, camera_target(world), size)?
    };
    if let Some(path) = single::<CameraPath>(world) {
        settings.eye = spawned.eye;
        settings.target = spawned.target;
        settings.path = path.keyframes().to_vec();
        // A path adds its own roll and zoom again.
        settings.roll = single::<Roll>(world).map(|it| it.0.to_degrees());
        settings.fov = settings.fov.and(Some(path.fov()));
    }
    Ok(settings)
}

/// What has not changed keeps its spelling, since Euler angles do not come back to the bit.
fn entity((source, transform, float, animation, lights): Settings<'_>) -> Entity {
    let mut entity = source.entity.clone();
    let spawned = entity.transform();
    if transform.position != spawned.position {
        entity.position = Some(transform.position);
    }
    if transform.rotation != spawned.rotation {
        let radians = Vec3::from(transform.rotation.to_euler(EulerRot::XYZ));
        entity.rotation = Some(radians.map(f32::to_degrees));
    }
    if transform.scale != spawned.scale {
        entity.scale = Some(Scale::ByAxis(transform.scale));
    }
    entity.animation = animation.cloned();
    entity.lights = lights.map(|_| true);
    entity.float = float.map(|float| float.density);
    entity
}
