//! Takes a scene's camera off its path.

use std::time::Duration;

use super::{Entity, Library, Scene, SceneError, ShapeKind};
use crate::components::{Camera, camera_target, single};
use crate::{Runtime, systems};

impl Scene {
    /// Replaces the camera's path, if it has one, by the eye, the target and the field of view that
    /// it has at the scene's time.
    pub fn leave_path(&mut self) -> Result<(), SceneError> {
        if self.camera.path.is_empty() {
            return Ok(());
        }
        // A box stands in for the subject, whose presence sets the field of view of keyframes that
        // give none.
        let has_subject = self
            .entities
            .iter()
            .any(|it| it.scan.is_some() || it.model.is_some() || it.shape.is_some());
        let entities = Vec::from_iter(has_subject.then(|| Entity {
            shape: Some(ShapeKind::Box),
            ..Entity::default()
        }));
        let mut stage = Self {
            time: self.time,
            camera: self.camera.clone(),
            entities,
            ..Self::default()
        };
        let runtime = Runtime::default();
        let mut world = stage.spawn(&mut Library::without_files(&runtime), true)?;
        systems::seek(&mut world, Duration::from_secs_f64(self.time), &runtime);

        let camera = single::<Camera>(&world).unwrap_or_default();
        self.camera.path.clear();
        self.camera.pitch = None;
        self.camera.eye = Some(camera.eye);
        self.camera.target = Some(camera_target(&world));
        if self.camera.intrinsics.is_none() {
            self.camera.fov = camera.fov().map(f64::to_degrees);
            self.camera.ortho_height = stage.camera.ortho_height;
        }
        Ok(())
    }
}
