//! Turns a scene into entities.

use std::collections::HashMap;
use std::time::Duration;

use glam::{DMat3, EulerRot, Quat, Vec3};
use hecs::{EntityBuilder, World};

use super::check::check_animation;
use super::framing::frame;
use super::source::{Content, Source};
use super::upright::{GuessedUp, guess_up};
use super::{CameraSettings, Controls, Entity, Library, Scene, SceneError, ShapeKind};
use crate::colour::Srgb;
use crate::components::*;
use crate::scan::{Crop, UpAxis};
use crate::{Size, systems};

const BACKGROUND: Srgb = Srgb([0x07, 0x08, 0x0f]);

impl Scene {
    /// Makes the world at clock 0, and fills in what the scene left out: its camera, and which way
    /// is up in a place. A `still` has no motion of the camera's own.
    pub fn spawn(&mut self, library: &mut Library, still: bool) -> Result<World, SceneError> {
        self.check()?;
        let mut world = World::new();
        let background =
            Background((!self.transparent).then(|| *self.background.get_or_insert(BACKGROUND)));
        world.spawn((Clock::default(), background, self.light.light()));
        self.light
            .spawn_extras(&mut world, |name| library.environment(name))?;
        world.extend(self.test_card.then(|| (TestCard::default(),)));
        world.extend(self.inspect.map(|inspection| (inspection,)));
        world.extend(self.budget.map(|splats| (Budget { splats },)));
        world.extend(self.memory.map(|megabytes| (MemoryLimit { megabytes },)));
        library.is_streaming |= self.budget.is_some();
        if let Some(water) = self.water {
            let bed = library.bed(self.bed.as_deref())?;
            let file = BedFile::new(self.bed.clone(), &bed);
            world.spawn((water, self.lens, bed, file));
        }

        let ids: Vec<_> = self.entities.iter().map(|_| world.spawn(())).collect();
        let named: HashMap<_, _> = self
            .entities
            .iter()
            .zip(&ids)
            .filter_map(|(it, &id)| Some((it.name.as_ref()?, id)))
            .collect();
        for (index, (entity, &id)) in self.entities.iter().zip(&ids).enumerate() {
            entity.spawn_at(id, &mut world, library)?;
            if let Some(name) = &entity.parent {
                _ = world.insert_one(id, Parent(named[name]));
            }
            let source = Source {
                index,
                entity: entity.clone(),
                content: Content::read(&world, id),
            };
            _ = world.insert_one(id, source);
        }
        if let [entity] = &mut self.entities[..]
            && self.camera.is_unplaced()
        {
            guess_up(&mut world);
            if let Some(guess) = single::<GuessedUp>(&world) {
                entity.up_axis = Some(guess.up_axis);
                entity.rotation = guess.rotation;
            }
        }
        systems::seek(&mut world, Duration::ZERO, &library.runtime);
        self.spawn_camera(&mut world, still);
        systems::seek(&mut world, Duration::ZERO, &library.runtime);
        Ok(world)
    }

    /// Gives a world the scene's camera in place of its own, and fills in what the scene left out.
    pub fn spawn_camera(&mut self, world: &mut World, still: bool) {
        self.camera.spawn(world, self.size, still);
    }
}

impl CameraSettings {
    /// Gives a world this camera in place of its own. What was left out is filled in, to show the
    /// world's objects in a frame of this size. A `still` has no motion of its own.
    pub fn spawn(&mut self, world: &mut World, size: Size, still: bool) {
        let (camera, target) = frame(self, size, world);
        let mut viewer = EntityBuilder::new();
        viewer.add_bundle((camera, self.clone()));
        if self.near.is_none() {
            viewer.add(FittedNear);
        }
        if let Some(degrees) = self.roll {
            viewer.add(Roll(degrees.to_radians()));
        }
        if !self.path.is_empty() {
            let fov = camera.fov().unwrap_or(camera.fov_y);
            viewer.add(CameraPath::new(self.path.clone(), fov.to_degrees()));
        } else if self.controls == Controls::Look {
            let (yaw, pitch) = Camera::heading(target - camera.eye);
            let mut look = Look::new(camera.eye, yaw, pitch);
            look.distance = camera.eye.distance(target);
            viewer.add(look);
        } else {
            let mut orbit = Orbit::new(camera.eye, target);
            orbit.damped = self.controls == Controls::Orbit;
            orbit.first_person = self.controls == Controls::Fly;
            viewer.add(orbit);
        }
        if self.sway && !still {
            viewer.add(Sway);
        }
        if let Some(seconds) = self.turn.filter(|_| !still) {
            viewer.add(Turntable {
                period: Duration::from_secs_f64(seconds),
            });
        }
        match camera_entity(world) {
            Some(old) => world.spawn_at(old, viewer.build()),
            None => _ = world.spawn(viewer.build()),
        }
    }
}

impl Entity {
    /// Makes `id` this entity, without its parent. The next step computes its global transform.
    pub fn spawn_at(
        &self,
        id: hecs::Entity,
        world: &mut World,
        library: &mut Library,
    ) -> Result<(), SceneError> {
        let mut builder = self.components(library)?;
        world.spawn_at(id, builder.build());
        Ok(())
    }

    pub(super) fn transform(&self) -> Transform {
        let [x, y, z] = self
            .rotation
            .unwrap_or_default()
            .to_array()
            .map(f32::to_radians);
        Transform {
            position: self.position.unwrap_or_default(),
            rotation: Quat::from_euler(EulerRot::XYZ, x, y, z),
            scale: self.scale.map_or(Vec3::ONE, |it| it.by_axis()),
        }
    }

    /// Its linear colour.
    pub(crate) fn tint(&self) -> Vec3 {
        self.colour.map_or(Vec3::ONE, Srgb::linear)
    }

    fn components(&self, library: &mut Library) -> Result<EntityBuilder, SceneError> {
        let mut builder = EntityBuilder::new();
        builder.add_bundle((self.transform(), GlobalTransform::default()));
        if let Some((axis, degrees)) = self
            .spin
            .map(Vec3::normalize_and_length)
            .filter(|it| it.1 > 0.0)
        {
            builder.add(Spin {
                axis,
                turns_per_second: f64::from(degrees) / 360.0,
            });
        }

        let colour = self.tint();
        let upright = self.up_axis.map(UpAxis::upright);
        if let Some(name) = &self.scan {
            let mut splats = library.splats(name)?;
            splats.sh_degree = self.sh_degree.unwrap_or(splats.sh_degree);
            splats.upright = upright.unwrap_or(splats.upright);
            splats.crop = Crop::new(self.crop, self.crop_sphere);
            splats.tint = self.colour.unwrap_or(splats.tint);
            builder.add(splats);
        } else if let Some(kind) = self.shape {
            builder.add(MeshInstance {
                mesh: library.shape(kind, self.texture.as_deref())?,
                colour,
            });
        } else if let Some(name) = &self.model {
            let model = library.model(name)?;
            if let Some(animation) = &self.animation {
                check_animation(name, &model, animation)?;
                builder.add(animation.clone());
            }
            if self.lights == Some(true) {
                builder.add(ModelLights);
            }
            builder.add(model.adjusted(upright.unwrap_or(DMat3::IDENTITY), colour));
        }
        if let Some(density) = self.float {
            let mut float = Float::with_density(density);
            float.is_round = self.shape == Some(ShapeKind::Sphere);
            builder.add(float);
        }
        Ok(builder)
    }
}
