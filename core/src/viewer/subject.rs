//! A scene that is on show, with the files that it has loaded.

use std::time::Duration;

use hecs::{Entity, World};

use crate::components::{
    Animation, Camera, CameraPath, Clock, Flight, Float, Inspection, Model, Orbit, Splats,
    Turntable, camera_entity, camera_target, single,
};
use crate::scan::UpAxis;
use crate::scene::source::Source;
use crate::scene::upright::set_up_axis;
use crate::scene::{CameraSettings, Controls, Library, ProjectionKind, Scene, SceneError};
use crate::{Engine, Size, one_line};

/// In degrees. A wider view would stretch its edges more than it would help.
const WIDEST_FOV: f64 = 110.0;

/// A scene and its files. It can be loaded on one thread and shown on another.
pub struct Subject {
    pub(super) name: String,
    /// As it was asked for.
    pub(super) given_camera: CameraSettings,
    /// With what that left out filled in, and the size that it was fitted to.
    framed_camera: (CameraSettings, Size),
    /// The clock at which it is first shown.
    pub(super) start: Duration,
    pub(super) library: Library,
    is_still: bool,
    /// Whether a camera that the scene has placed is widened on an upright screen, and the shape
    /// that it was placed for.
    pub(super) widens: bool,
    given_size: Size,
    /// Until it is shown.
    world: World,
}

impl Subject {
    /// Loads all that `scene` needs. `name` is for people. A still starts paused, and its camera
    /// has no motion of its own.
    pub fn load(
        name: &str,
        mut scene: Scene,
        mut library: Library,
        is_still: bool,
    ) -> Result<Self, SceneError> {
        let given_camera = scene.camera.clone();
        let world = scene.spawn(&mut library, is_still)?;
        Ok(Self {
            name: name.into(),
            given_camera,
            framed_camera: (scene.camera, scene.size),
            start: Duration::from_secs_f64(scene.time),
            library,
            is_still,
            widens: false,
            given_size: scene.size,
            world,
        })
    }

    /// Whether any of its bodies floats, and so may collide.
    pub fn has_floats(&self) -> bool {
        self.world.query::<&Float>().iter().len() > 0
    }

    /// Hands the world to an engine, framed for `size`.
    pub(super) fn show(&mut self, engine: &mut Engine, size: Size) {
        engine.world = std::mem::take(&mut self.world);
        // The start in a place suits any size, and there the view should not turn until asked to.
        let is_in_place = self.is_in_place();
        if !is_in_place {
            self.frame(&mut engine.world, size);
        }
        for clock in engine.world.query_mut::<&mut Clock>() {
            clock.paused = self.is_still || is_in_place;
        }
        engine.seek(self.start);
        give_flight(&mut engine.world);
    }

    fn is_in_place(&self) -> bool {
        self.framed_camera.0.controls == Controls::Fly
            && self.given_camera.controls != Controls::Fly
    }

    /// Fits the camera to the world as it stands.
    fn frame(&mut self, world: &mut World, size: Size) {
        let mut camera = self.given_camera.clone();
        camera.spawn(world, size, self.is_still);
        let factor = uprightness(size) / uprightness(self.given_size);
        let is_placed = self.given_camera.eye.is_some() || !camera.path.is_empty();
        if self.widens && is_placed && factor > 1.0 {
            widen(&mut camera, factor);
            camera.spawn(world, size, self.is_still);
        }
        self.framed_camera = (camera, size);
    }

    /// Frames it again if the screen has become more or less upright.
    pub(super) fn refit(&mut self, engine: &mut Engine, size: Size) {
        if uprightness(size) != uprightness(self.framed_camera.1) && !self.is_in_place() {
            self.widens = true;
            self.frame(&mut engine.world, size);
            give_flight(&mut engine.world);
        }
    }

    /// Puts the camera back where it started, however far its turntable has gone.
    pub(super) fn reset_view(&mut self, world: &mut World) {
        let (camera, size) = &mut self.framed_camera;
        camera.spawn(world, *size, self.is_still);
        let clock = single::<Clock>(world).unwrap_or_default();
        for (orbit, turntable) in world.query_mut::<(&mut Orbit, &Turntable)>() {
            orbit.heading.x -= turntable.yaw(clock.elapsed);
        }
        give_flight(world);
    }

    /// Gives every scan and model another up axis, and frames them again. `turn` gives each new
    /// axis, from the index of the old one in [`UpAxis::ALL`].
    pub(super) fn turn_up_axes(
        &mut self,
        turn: &dyn Fn(usize) -> UpAxis,
        engine: &mut Engine,
        size: Size,
    ) -> Result<(), SceneError> {
        let mut sources = engine
            .world
            .query::<(Entity, &Source, Option<&Splats>, Option<&mut Model>)>();
        let mut turned = Vec::new();
        for (id, source @ Source { entity, .. }, splats, model) in &mut sources {
            if splats.is_none() && model.is_none() {
                continue;
            }
            let axis = turn(up_axis_index(source, splats));
            if let Some((model, name)) = model.zip(entity.model.as_ref()) {
                *model = self
                    .library
                    .model(name)?
                    .adjusted(axis.upright(), entity.tint());
            }
            turned.push((id, axis));
        }
        drop(sources);
        for (id, axis) in turned {
            set_up_axis(&mut engine.world, id, Some(axis));
        }
        let clock = single::<Clock>(&engine.world).unwrap_or_default();
        engine.seek(Duration::ZERO);
        self.frame(&mut engine.world, size);
        engine.seek(clock.elapsed);
        Ok(())
    }
}

/// A frame's height over its width, but at least 1.
fn uprightness(size: Size) -> f64 {
    (f64::from(size.height()) / f64::from(size.width())).max(1.0)
}

/// Makes a pinhole or an orthographic camera show `factor` times as much.
fn widen(camera: &mut CameraSettings, factor: f64) {
    if camera.projection == ProjectionKind::Pinhole {
        let of_keys = camera.path.iter_mut().map(|key| &mut key.fov);
        for fov in of_keys.chain([&mut camera.fov]).flatten() {
            let half_height = (fov.to_radians() / 2.0).tan() * factor;
            *fov = (2.0 * half_height.atan().to_degrees()).min(WIDEST_FOV.max(*fov));
        }
    }
    if let Some(height) = &mut camera.ortho_height {
        *height *= factor;
    }
}

/// The index in [`UpAxis::ALL`] of a scan's or a model's up axis.
fn up_axis_index(source: &Source, splats: Option<&Splats>) -> usize {
    let upright = splats
        .map(|it| it.upright)
        .or(source.entity.up_axis.map(UpAxis::upright));
    let is_up = |axis: &UpAxis| upright.is_some_and(|it| it.row(1) == axis.upright().row(1));
    UpAxis::ALL.iter().position(is_up).unwrap_or(0)
}

/// The up axis of the scene's first scan or model.
pub(super) fn up_axis(world: &World) -> Option<UpAxis> {
    let mut sources = world.query::<(&Source, Option<&Splats>, Option<&Model>)>();
    let (source, splats, _) = sources
        .iter()
        .filter(|(_, splats, model)| splats.is_some() || model.is_some())
        .min_by_key(|(source, ..)| source.index)?;
    Some(UpAxis::ALL[up_axis_index(source, splats)])
}

/// Moves on to the next way to inspect scans, or back to none.
pub(super) fn next_inspection(world: &mut World) -> Option<Inspection> {
    let mut holders = world.query::<hecs::With<Entity, &Inspection>>();
    let holder = holders.iter().next();
    drop(holders);
    let next = Inspection::after(holder.and_then(|id| world.remove_one(id).ok()));
    if let Some(id) = holder.filter(|&id| world.entity(id).is_ok_and(|it| it.is_empty())) {
        _ = world.despawn(id);
    }
    world.extend(next.map(|inspection| (inspection,)));
    next
}

/// Moves every model on to its next animation, or after its last to rest. Returns a line for the
/// user.
pub(super) fn next_animation(engine: &mut Engine) -> String {
    let mut chosen = Vec::new();
    for (id, model, choice) in engine
        .world
        .query_mut::<(Entity, &Model, Option<&Animation>)>()
    {
        let clips = &model.rig().clips;
        let next = model.playing(choice).map_or(0, |index| index + 1);
        if let Some(clip) = clips.get(next) {
            let line = format!("animation {next} plays: {}", one_line(&clip.name));
            chosen.push((
                id,
                Animation::Index(next),
                line.trim_end_matches([':', ' ']).into(),
            ));
        } else if !clips.is_empty() {
            chosen.push((id, Animation::Default(false), "no animation plays".into()));
        }
    }
    let mut first_line = None;
    for (id, choice, line) in chosen {
        _ = engine.world.insert_one(id, choice);
        first_line.get_or_insert(line);
    }
    engine.step(Duration::ZERO);
    first_line.unwrap_or_else(|| "there is no animation".into())
}

pub(super) fn give_flight(world: &mut World) {
    if let Some(entity) = camera_entity(world) {
        _ = world.insert_one(entity, Flight::default());
    }
}

/// A camera that follows a path goes under orbit controls where it stands.
pub(super) fn leave_path(world: &mut World) -> Option<()> {
    let entity = camera_entity(world)?;
    let camera = single::<Camera>(world)?;
    let target = camera_target(world);
    world.remove_one::<CameraPath>(entity).ok()?;
    _ = world.remove_one::<Turntable>(entity);
    world
        .insert_one(entity, Orbit::new(camera.eye, target))
        .ok()
}
