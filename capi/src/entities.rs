//! The world's entities by handle: a scene's, and those that a host has added.

use std::collections::{BTreeSet, HashMap};

use glam::DMat3;
use tidemark_core::colour::Srgb;
use tidemark_core::components::{Float, MeshInstance, Parent, Transform};
use tidemark_core::hecs::{Entity, World};
use tidemark_core::scan::UpAxis;
use tidemark_core::scene::spawned_entities;

use crate::failure::{Failure, Result, argument};
use crate::numbers::*;
use crate::resources::{Object, Resources};
use crate::ring::Ring;
use crate::structs::{tm_entity, tm_resource};

/// What a new entity adds to the object that it draws.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) colour: Srgb,
    pub(crate) up_axis: Option<UpAxis>,
    pub(crate) density: Option<f32>,
    pub(crate) is_round: bool,
}

/// An entity whose object is still loading.
pub(crate) struct Waiting {
    pub(crate) resource: tm_resource,
    /// Whether the load is for it alone.
    pub(crate) owns_it: bool,
    pub(crate) style: Style,
}

#[derive(Default)]
pub(crate) struct Entities {
    /// By handle, from 1.
    ids: Vec<Option<Entity>>,
    handles: HashMap<Entity, tm_entity>,
    names: HashMap<Entity, String>,
    by_name: HashMap<String, Entity>,
    /// The scene's. They get their handles when a host first asks for one.
    unlisted: Vec<Entity>,
    waiting: Vec<(tm_entity, Waiting)>,
}

impl Entities {
    /// Makes every handle stale, and takes the entities of a new world.
    pub(crate) fn start_anew(&mut self, world: &World, resources: &mut Resources) {
        for (_, waiting) in self.waiting.iter().filter(|(_, it)| it.owns_it) {
            _ = resources.release(waiting.resource);
        }
        *self = Self {
            ids: vec![None; self.ids.len()],
            ..Self::default()
        };
        for (name, id) in spawned_entities(world) {
            self.unlisted.push(id);
            _ = self.rename(id, name.as_deref());
        }
    }

    #[inline]
    pub(crate) fn id(&self, handle: tm_entity) -> Result<Entity> {
        let id = self.ids.get((handle as usize).wrapping_sub(1));
        id.copied().flatten().ok_or_else(|| {
            Failure::new(TM_ERROR_STALE, format_args!("there is no entity {handle}"))
        })
    }

    /// `None` for 0.
    pub(crate) fn optional_id(&self, handle: tm_entity) -> Result<Option<Entity>> {
        (handle != 0).then(|| self.id(handle)).transpose()
    }

    pub(crate) fn register(&mut self, id: Entity) -> tm_entity {
        self.ids.push(Some(id));
        let handle = self.ids.len() as tm_entity;
        self.handles.insert(id, handle);
        handle
    }

    fn list_scene(&mut self) {
        for id in std::mem::take(&mut self.unlisted) {
            self.register(id);
        }
    }

    /// That of an entity, or of the model of which it is a part. 0 if there is none.
    pub(crate) fn handle(&mut self, id: Entity, world: &World) -> tm_entity {
        self.list_scene();
        Parent::lineage(world, id)
            .find_map(|id| self.handles.get(&id).copied())
            .unwrap_or(0)
    }

    pub(crate) fn all(&mut self) -> BTreeSet<tm_entity> {
        self.list_scene();
        self.handles.values().copied().collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<Entity> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn name(&self, id: Entity) -> &str {
        self.names.get(&id).map_or("", String::as_str)
    }

    /// Fails if another entity has that name.
    pub(crate) fn rename(&mut self, id: Entity, name: Option<&str>) -> Result<()> {
        if let Some(name) = name.filter(|name| self.find(name).is_some_and(|it| it != id)) {
            return Err(argument(format_args!("another entity is named `{name}`")));
        }
        if let Some(old) = self.names.remove(&id) {
            self.by_name.remove(&old);
        }
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            self.names.insert(id, name.into());
            self.by_name.insert(name.into(), id);
        }
        Ok(())
    }

    pub(crate) fn wait_for(&mut self, handle: tm_entity, waiting: Waiting) {
        self.waiting.push((handle, waiting));
    }

    /// The resource for which an entity is waiting.
    pub(crate) fn awaited(&self, handle: tm_entity) -> Option<tm_resource> {
        let found = self.waiting.iter().find(|(own, _)| *own == handle);
        found.map(|(_, it)| it.resource)
    }

    /// Fills the entities whose loads have ended, and gives true if there were any.
    pub(crate) fn finish_loads(
        &mut self,
        world: &mut World,
        resources: &mut Resources,
        ring: &mut Ring,
    ) -> bool {
        resources.poll();
        let has_ended =
            |it: &mut (_, Waiting)| !matches!(resources.outcome(it.1.resource), Ok(None));
        let ended = Vec::from_iter(self.waiting.extract_if(.., has_ended));
        for (handle, waiting) in &ended {
            match (self.id(*handle), resources.object(waiting.resource)) {
                (Ok(id), Ok(object)) => {
                    let object = object.unwrap_or_default();
                    announce(*handle, &object, ring);
                    fill(id, object, waiting.style, world);
                }
                (Ok(_), Err(failure)) => {
                    ring.push(TM_MESSAGE_LOADED, *handle, Err(&failure));
                    _ = self.remove(*handle, world, resources);
                }
                (Err(_), _) => {}
            }
            if waiting.owns_it {
                _ = resources.release(waiting.resource);
            }
        }
        !ended.is_empty()
    }

    /// Removes its descendants too.
    pub(crate) fn remove(
        &mut self,
        handle: tm_entity,
        world: &mut World,
        resources: &mut Resources,
    ) -> Result<()> {
        let root = self.id(handle)?;
        let mut doomed = vec![root];
        for (id, parent) in &mut world.query::<(Entity, &Parent)>() {
            if Parent::lineage(world, parent.0).any(|it| it == root) {
                doomed.push(id);
            }
        }
        self.unlisted.retain(|id| !doomed.contains(id));
        for id in doomed {
            _ = world.despawn(id);
            _ = self.rename(id, None);
            let Some(handle) = self.handles.remove(&id) else {
                continue;
            };
            self.ids[handle as usize - 1] = None;
            for (_, waiting) in self.waiting.extract_if(.., |(own, _)| *own == handle) {
                if waiting.owns_it {
                    _ = resources.release(waiting.resource);
                }
            }
        }
        Ok(())
    }
}

/// Tells the host that an entity's file has been loaded.
pub(crate) fn announce(handle: tm_entity, object: &Object, ring: &mut Ring) {
    if let Some(name) = &object.name {
        ring.log(handle, object.omissions.clone());
        ring.push(TM_MESSAGE_LOADED, handle, Ok(name));
    }
}

/// Makes an entity draw an object.
pub(crate) fn fill(id: Entity, object: Object, style: Style, world: &mut World) {
    let colour = style.colour.linear();
    let upright = style.up_axis.map(UpAxis::upright);
    if let Some(mut splats) = object.splats {
        splats.upright = upright.unwrap_or(splats.upright);
        splats.tint = style.colour;
        _ = world.insert_one(id, splats);
    }
    if let Some(model) = object.model {
        _ = world.insert_one(
            id,
            model.adjusted(upright.unwrap_or(DMat3::IDENTITY), colour),
        );
    }
    if let Some(mesh) = object.mesh {
        _ = world.insert_one(id, MeshInstance { mesh, colour });
    }
    if let Some(density) = style.density {
        let mut float = Float::with_density(density);
        float.is_round = style.is_round;
        _ = world.insert_one(id, float);
    }
}

/// A new height lifts a floating body there, and so does any move of one that is adrift.
#[inline]
pub(crate) fn place(transform: &mut Transform, float: Option<&mut Float>, to: Transform) {
    if let Some(float) = float
        && (to.position.y != transform.position.y || float.is_adrift())
    {
        float.release();
    }
    *transform = to;
}
