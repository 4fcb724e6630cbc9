//! The entities that a host has added, by handle.

use std::collections::HashMap;

use tidemark_core::Runtime;
use tidemark_core::components::{MeshInstance, Parent, Transform, omissions};
use tidemark_core::hecs::{self, World};
use tidemark_core::loader::{Loader, Monitor};
use tidemark_core::scene::{Entity, Library};

use crate::failure::{Failure, Result, argument, guard};
use crate::numbers::*;
use crate::platform::{self, JobThreads};
use crate::ring::Ring;
use crate::source::Source;
use crate::structs::tm_entity;

pub(crate) enum Content {
    Mesh(MeshInstance),
    Shape(Entity),
    /// Whether it is a scan or a model is still to be found.
    File {
        entity: Entity,
        source: Source,
        in_background: bool,
    },
}

/// An entity whose files are all in its library.
struct Loaded {
    entity: Entity,
    /// The splats of a glTF file that has meshes too.
    part: Option<Entity>,
    library: Library,
    dropped: Option<String>,
}

pub(crate) struct Entities {
    ids: HashMap<tm_entity, hecs::Entity>,
    last: tm_entity,
    /// So that all boxes share one mesh.
    shapes: Library,
    /// Dropped before the threads, so that their jobs are cancelled before they are waited for.
    loader: Loader<tm_entity, Result<Loaded>>,
    threads: JobThreads,
}

impl Entities {
    pub(crate) fn new(runtime: &Runtime) -> Self {
        Self {
            ids: HashMap::new(),
            last: 0,
            shapes: Library::without_files(runtime),
            loader: Loader::default(),
            threads: JobThreads::default(),
        }
    }

    pub(crate) fn forget_all(&mut self) {
        self.ids.clear();
        self.loader.cancel_all();
    }

    pub(crate) fn id(&self, handle: tm_entity) -> Result<hecs::Entity> {
        self.ids.get(&handle).copied().ok_or_else(|| {
            Failure::new(TM_ERROR_STALE, format_args!("there is no entity {handle}"))
        })
    }

    pub(crate) fn add(
        &mut self,
        content: Content,
        transform: Transform,
        world: &mut World,
        runtime: &Runtime,
        ring: &mut Ring,
    ) -> Result<tm_entity> {
        let handle = self
            .last
            .checked_add(1)
            .ok_or_else(|| argument("this app has used every handle"))?;
        let id = world.spawn((transform,));
        let filled = match content {
            Content::Mesh(shape) => {
                _ = world.insert_one(id, shape);
                Ok(())
            }
            Content::Shape(entity) => fill(id, &entity, world, &mut self.shapes),
            Content::File {
                entity,
                source,
                in_background: true,
            } => self.start_load(handle, entity, source, runtime.threads()),
            Content::File { entity, source, .. } => {
                load(entity, source, runtime, &Monitor::default())
                    .and_then(|loaded| loaded.finish(handle, id, world, ring))
            }
        };
        filled.inspect_err(|_| _ = world.despawn(id))?;
        self.ids.insert(handle, id);
        self.last = handle;
        Ok(handle)
    }

    /// A load has threads of its own, or it would hold up the frames.
    fn start_load(
        &mut self,
        handle: tm_entity,
        entity: Entity,
        source: Source,
        threads: usize,
    ) -> Result<()> {
        let job = self.loader.start(handle, move |monitor| {
            guard(|| load(entity, source, &platform::runtime(threads)?, monitor))
        });
        self.threads.run(job)
    }

    /// Gives true if any has finished.
    pub(crate) fn finish_loads(&mut self, world: &mut World, ring: &mut Ring) -> bool {
        self.threads.join_finished();
        let mut has_any = false;
        while let Some((handle, loaded)) = self.loader.poll() {
            has_any = true;
            let finished =
                loaded.and_then(|loaded| loaded.finish(handle, self.id(handle)?, world, ring));
            if let Err(failure) = finished {
                ring.push(TM_MESSAGE_LOADED, handle, Err(&failure));
                _ = self.remove(handle, world);
            }
        }
        has_any
    }

    pub(crate) fn remove(&mut self, handle: tm_entity, world: &mut World) -> Result<()> {
        let id = self.id(handle)?;
        let children = world
            .query_mut::<(hecs::Entity, &Parent)>()
            .into_iter()
            .filter(|(_, parent)| parent.0 == id);
        let gone: Vec<_> = children.map(|(part, _)| part).chain([id]).collect();
        for entity in gone {
            _ = world.despawn(entity);
        }
        self.ids.remove(&handle);
        self.loader.cancel(&handle);
        Ok(())
    }
}

fn load(entity: Entity, source: Source, runtime: &Runtime, monitor: &Monitor) -> Result<Loaded> {
    let name = source.name.clone();
    let (scene, library) = source.scene(runtime)?;
    let mut library = monitor.watch(library);
    let is_it = |file: &Option<String>| file.as_ref() == Some(&name);
    let (entity, part) = match &scene.entities[..] {
        [Entity { scan, model, .. }] if is_it(scan) || is_it(model) => (
            Entity {
                scan: scan.clone(),
                model: model.clone(),
                ..entity
            },
            None,
        ),
        [Entity { scan, .. }, Entity { model, .. }] if is_it(scan) && is_it(model) => {
            let part = Entity {
                scan: scan.clone(),
                up_axis: entity.up_axis,
                ..Entity::default()
            };
            (
                Entity {
                    model: model.clone(),
                    ..entity
                },
                Some(part),
            )
        }
        _ => {
            return Err(Failure::new(
                TM_ERROR_FILE,
                format_args!("{name}: this is a whole scene, for tm_open"),
            ));
        }
    };
    let mut scratch = World::new();
    part.iter()
        .chain([&entity])
        .try_for_each(|it| it.spawn_at(scratch.spawn(()), &mut scratch, &mut library))?;
    Ok(Loaded {
        entity,
        part,
        library,
        dropped: omissions(&scratch),
    })
}

impl Loaded {
    fn finish(
        mut self,
        handle: tm_entity,
        id: hecs::Entity,
        world: &mut World,
        ring: &mut Ring,
    ) -> Result<()> {
        fill(id, &self.entity, world, &mut self.library)?;
        if let Some(part) = self.part {
            let child = world.spawn(());
            part.spawn_at(child, world, &mut self.library)?;
            _ = world.insert_one(child, Parent(id));
        }
        ring.log(handle, self.dropped);
        ring.push(
            TM_MESSAGE_LOADED,
            handle,
            Ok(&self.entity.scan.or(self.entity.model).unwrap_or_default()),
        );
        Ok(())
    }
}

/// The entity keeps the transform that it has.
fn fill(id: hecs::Entity, entity: &Entity, world: &mut World, library: &mut Library) -> Result<()> {
    let transform = world
        .get::<&Transform>(id)
        .map(|it| *it)
        .unwrap_or_default();
    entity.spawn_at(id, world, library)?;
    _ = world.insert_one(id, transform);
    Ok(())
}
