//! Worlds, and their entities by number.

use std::path::PathBuf;
use std::time::Duration;

use glam::{DMat3, DMat4, DVec2, DVec3, Vec3};
use pyo3::prelude::*;
use tidemark_core::colour::Srgb;
use tidemark_core::components::{
    Camera, Clock, Float, GlobalTransform, Lens, Light, MeshInstance, Parent, Splats, Transform,
    Water, omissions, single,
};
use tidemark_core::hecs::{self, Component, Entity};
use tidemark_core::loader::Monitor;
use tidemark_core::scene::{self, CameraSettings, Library, Scene, ShapeKind};
use tidemark_core::water::{self, Ripples};
use tidemark_core::{Runtime, Size, apps, cameras, systems};

use crate::cameras::View;
use crate::failure::{Failure, Result};
use crate::model::Model;
use crate::scan::Scan;
use crate::{files, values, worker};

/// The time that is simulated between two checks for Ctrl-C. Many bodies simulate slower than real
/// time.
const SLICE: Duration = Duration::from_millis(100);
/// A longer way is taken in one jump, which replays only its end.
const MAX_SLICED: Duration = Duration::from_secs(900);

/// It owns no threads, so a forked child can use it.
#[pyclass(module = "tidemark._native")]
pub(crate) struct World {
    pub(crate) world: hecs::World,
    /// So that shapes share their meshes and textures.
    shapes: Library,
    /// `None` unless a scene spawned it.
    scene_size: Option<Size>,
    /// Whether something has changed since the last step.
    is_unsettled: bool,
    /// Whether there has been a pebble or a push, which a seek must undo.
    was_tapped: bool,
}

/// A local transform.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Pose {
    position: [f64; 3],
    /// By rows.
    rotation: [[f64; 3]; 3],
    scale: [f32; 3],
}

impl Pose {
    fn transform(&self) -> Result<Transform> {
        let transform = Transform {
            position: DVec3::from(self.position),
            rotation: values::rotation(self.rotation).as_quat(),
            scale: Vec3::from(self.scale),
        };
        transform.check()?;
        Ok(transform)
    }
}

/// What any new entity is given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Placement {
    pose: Pose,
    parent: Option<u64>,
    density: Option<f32>,
}

#[pymethods]
impl World {
    #[new]
    fn new() -> Result<Self> {
        let mut scene = Scene {
            background: Some(Default::default()),
            ..Scene::default()
        };
        let mut world = scene.spawn(&mut Library::without_files(&Runtime::default()), true)?;
        cameras::look_through(&mut world, Camera::default());
        Ok(Self::of(world, None))
    }

    /// Spawns an app, or else the scene that shows a file. Returns a warning too, if there is one.
    #[staticmethod]
    fn load(py: Python<'_>, app: &str, path: PathBuf) -> Result<(Self, Option<String>)> {
        worker::run(py, |monitor| {
            let (mut library, name) = files::library(&path, &worker::runtime(0)?, monitor);
            let mut scene = apps::named(app).or_else(|_| library.scene(&name))?;
            let mut world = Self::of(scene.spawn(&mut library, false)?, Some(scene.size));
            world.advance_to(Duration::from_secs_f64(scene.time), monitor)?;
            let warning = omissions(&world.world);
            Ok((world, warning))
        })
    }

    /// Makes a scan all that is drawn, in its file's coordinates. Its levels of detail last until
    /// another is drawn.
    fn show_only(&mut self, scan: &Scan) {
        let shown = self.world.query_mut::<hecs::With<Entity, &Splats>>();
        if let Some(id) = shown.into_iter().next() {
            _ = self.world.despawn(id);
        }
        let splats = Splats {
            upright: DMat3::IDENTITY,
            ..scan.splats.clone()
        };
        self.world.spawn((splats, GlobalTransform::default()));
    }

    #[getter]
    fn size(&self) -> [u32; 2] {
        self.scene_size.unwrap_or_default().sides().into()
    }

    #[getter]
    fn time(&self) -> f64 {
        self.clock().as_secs_f64()
    }

    fn step(&mut self, py: Python<'_>, seconds: f64) -> Result<()> {
        let to = self.clock().saturating_add(duration(seconds)?);
        worker::run(py, |monitor| self.advance_to(to, monitor))
    }

    fn seek(&mut self, py: Python<'_>, seconds: f64) -> Result<()> {
        let to = duration(seconds)?;
        worker::run(py, |monitor| {
            let must_replay = to < self.clock() || self.was_tapped;
            if must_replay {
                systems::seek(&mut self.world, Duration::ZERO, &Runtime::default());
                self.was_tapped = false;
            }
            self.advance_to(to, monitor)
        })
    }

    /// The water, the light and the lens, as JSON with the keys of a scene file.
    fn settings(&self) -> String {
        let settings = serde_json::json!({
            "water": single::<Water>(&self.world),
            "light": single::<Light>(&self.world).unwrap_or_default(),
            "lens": single::<Lens>(&self.world).unwrap_or_default(),
        });
        settings.to_string()
    }

    fn configure(&mut self, settings: &str) -> Result<()> {
        let scene: Scene = serde_json::from_str(settings).map_err(Failure::value)?;
        scene.check()?;
        self.set_single(scene.light.light());
        if let Some(water) = scene.water {
            let id = self.set_single(water);
            _ = self.world.insert_one(id, scene.lens);
        }
        self.is_unsettled = true;
        Ok(())
    }

    fn ripple(&mut self, py: Python<'_>, at: [f64; 2]) -> Result<()> {
        self.settle(py)?;
        let ripples = self.world.query_mut::<&mut Ripples>().into_iter().next();
        ripples.ok_or_else(no_water)?.drop_pebble(DVec2::from(at));
        self.was_tapped = true;
        Ok(())
    }

    fn water_height(&mut self, py: Python<'_>, at: [f64; 2]) -> Result<f32> {
        self.settle(py)?;
        water::height_at(&self.world, DVec2::from(at)).ok_or_else(no_water)
    }

    /// For each point: the height, the normal, the velocity and the bed's depth.
    fn water_surface(&mut self, py: Python<'_>, points: Vec<[f64; 2]>) -> Result<Vec<[f32; 8]>> {
        self.settle(py)?;
        let world = &mut self.world;
        worker::run(py, |monitor| {
            let surface = water::Surface::of(world).ok_or_else(no_water)?;
            let sample = |&point: &[f64; 2]| {
                worker::check(monitor)?;
                let found = surface.at(point.into());
                let mut row = [found.height; 8];
                found.normal.write_to_slice(&mut row[1..]);
                found.velocity.write_to_slice(&mut row[4..]);
                row[7] = found.bed_depth;
                Ok(row)
            };
            points.iter().map(sample).collect()
        })
    }

    fn push(&mut self, entity: u64, impulse: [f64; 3], at: Option<[f64; 3]>) -> Result<()> {
        let float = self.world.get::<&mut Float>(self.id(entity)?);
        let mut float = float.map_err(|_| Failure::value("only a floating body can be pushed"))?;
        match at {
            Some(point) => float.push_at(impulse.into(), point.into()),
            None => float.push(impulse.into()),
        }
        self.was_tapped = true;
        Ok(())
    }

    /// The scene's camera, or without a scene one that frames the entities.
    fn camera(&mut self, py: Python<'_>, width: u32, height: u32) -> Result<View> {
        self.settle(py)?;
        let size = values::size(width, height)?;
        let world = &mut self.world;
        let camera = match self.scene_size {
            Some(_) => single(world),
            None => worker::run(py, |_| {
                CameraSettings::default().spawn(world, size, true);
                let framed = single(world);
                cameras::look_through(world, Camera::default());
                Ok(framed)
            })?,
        };
        Ok(View::of(&camera.unwrap_or_default(), size))
    }

    /// Moves a camera from the coordinates of the first scan's file to the world's.
    fn place(&mut self, py: Python<'_>, view: View, width: u32, height: u32) -> Result<View> {
        self.settle(py)?;
        let size = values::size(width, height)?;
        let camera = cameras::in_world(&self.world, view.camera(size)?);
        Ok(View::of(&camera, size))
    }

    fn named_entities(&self) -> Vec<(String, u64)> {
        let named = scene::named_entities(&self.world).into_iter();
        named.map(|(name, id)| (name, id.to_bits().get())).collect()
    }

    fn add_scan(&mut self, scan: &Scan, up_axis: Option<&str>, at: Placement) -> Result<u64> {
        let mut splats = scan.splats.clone();
        if let Some(axis) = up_axis {
            splats.upright = values::up_axis(axis)?.upright();
        }
        self.add(splats, &at, false)
    }

    /// `colour` is a display colour.
    fn add_model(&mut self, model: &Model, colour: [u8; 3], at: Placement) -> Result<u64> {
        let tint = Srgb(colour).linear();
        self.add(model.0.adjusted(DMat3::IDENTITY, tint), &at, false)
    }

    fn add_shape(
        &mut self,
        py: Python<'_>,
        shape: &str,
        colour: [u8; 3],
        texture: Option<String>,
        at: Placement,
    ) -> Result<u64> {
        let kind: ShapeKind = serde_json::from_value(shape.into()).map_err(Failure::value)?;
        let shapes = &mut self.shapes;
        let mesh = worker::run(py, |_| Ok(shapes.shape(kind, texture.as_deref())?))?;
        let colour = Srgb(colour).linear();
        self.add(
            MeshInstance { mesh, colour },
            &at,
            kind == ShapeKind::Sphere,
        )
    }

    /// Removes its descendants too.
    fn remove(&mut self, entity: u64) -> Result<()> {
        let mut doomed = vec![self.id(entity)?];
        while let Some(id) = doomed.pop() {
            _ = self.world.despawn(id);
            for (child, parent) in self.world.query_mut::<(Entity, &Parent)>() {
                if parent.0 == id {
                    doomed.push(child);
                }
            }
        }
        self.is_unsettled = true;
        Ok(())
    }

    fn pose(&self, entity: u64) -> Result<Pose> {
        let transform = self.world.get::<&Transform>(self.id(entity)?);
        let transform = transform.map(|it| *it).unwrap_or_default();
        let rotation = DMat3::from_quat(transform.rotation.as_dquat().normalize());
        Ok(Pose {
            position: transform.position.into(),
            rotation: rotation.transpose().to_cols_array_2d(),
            scale: transform.scale.into(),
        })
    }

    fn set_pose(&mut self, entity: u64, pose: Pose) -> Result<()> {
        _ = self.world.insert_one(self.id(entity)?, pose.transform()?);
        self.is_unsettled = true;
        Ok(())
    }

    /// From the coordinates of the entity's file to the world's, by rows.
    fn matrix(&mut self, py: Python<'_>, entity: u64) -> Result<[[f64; 4]; 4]> {
        self.settle(py)?;
        let id = self.id(entity)?;
        let global = self.world.get::<&GlobalTransform>(id);
        let global = global.map(|it| *it).unwrap_or_default();
        let splats = self.world.get::<&Splats>(id);
        let upright = splats.map_or(DMat3::IDENTITY, |it| it.upright);
        let matrix = DMat4::from(global.affine()) * DMat4::from_mat3(upright);
        Ok(matrix.transpose().to_cols_array_2d())
    }
}

impl World {
    fn of(world: hecs::World, scene_size: Option<Size>) -> Self {
        Self {
            world,
            shapes: Library::on_disk(&Runtime::default()),
            scene_size,
            is_unsettled: false,
            was_tapped: false,
        }
    }

    /// Places whatever has been added or moved.
    pub(crate) fn settle(&mut self, py: Python<'_>) -> Result<()> {
        if !self.is_unsettled {
            return Ok(());
        }
        worker::run(py, |monitor| self.advance_to(self.clock(), monitor))
    }

    fn clock(&self) -> Duration {
        single::<Clock>(&self.world).unwrap_or_default().elapsed
    }

    fn advance_to(&mut self, to: Duration, monitor: &Monitor) -> Result<()> {
        loop {
            let left = to.saturating_sub(self.clock());
            let slice = if left > MAX_SLICED {
                left
            } else {
                left.min(SLICE)
            };
            systems::step(&mut self.world, slice, &Runtime::default());
            self.is_unsettled = false;
            if slice == left {
                return Ok(());
            }
            worker::check(monitor)?;
        }
    }

    fn id(&self, entity: u64) -> Result<Entity> {
        let id = Entity::from_bits(entity).filter(|&id| self.world.contains(id));
        id.ok_or_else(|| Failure::value("the entity has been removed"))
    }

    fn add(&mut self, content: impl Component, at: &Placement, is_round: bool) -> Result<u64> {
        let mut builder = hecs::EntityBuilder::new();
        builder.add(content).add(at.pose.transform()?);
        if let Some(parent) = at.parent {
            builder.add(Parent(self.id(parent)?));
        }
        if let Some(density) = at.density {
            if single::<Water>(&self.world).is_none() || !Float::DENSITIES.contains(&density) {
                let (least, most) = Float::DENSITIES.into_inner();
                let rule = format!("density needs water, and must be from {least} to {most}");
                return Err(Failure::value(rule));
            }
            let mut float = Float::with_density(density);
            float.is_round = is_round;
            builder.add(float);
        }
        self.is_unsettled = true;
        Ok(self.world.spawn(builder.build()).to_bits().get())
    }

    /// Sets a component of which a world has at most one, and returns its entity.
    fn set_single<T: Component>(&mut self, value: T) -> Entity {
        let owners = self.world.query_mut::<hecs::With<Entity, &T>>();
        let owner = owners.into_iter().next();
        let id = owner.unwrap_or_else(|| self.world.spawn(()));
        _ = self.world.insert_one(id, value);
        id
    }
}

fn duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(Failure::value)
}

fn no_water() -> Failure {
    Failure::value("the world has no water: call set_water first")
}
