//! What an entity remembers of the scene that spawned it.

use glam::{DMat3, Vec3};

use super::Entity;
use crate::colour::Srgb;
use crate::components::{MeshInstance, Model, Parent, Spin, Splats};
use crate::scan::Crop;

/// On an entity that a scene spawned.
pub(crate) struct Source {
    /// Its index in that scene.
    pub(crate) index: usize,
    /// How it was spelt there.
    pub(crate) entity: Entity,
    /// What that spelling stands for.
    pub(crate) content: Content,
}

/// The entities that a scene spawned and named, in its order.
pub fn named_entities(world: &hecs::World) -> Vec<(String, hecs::Entity)> {
    let all = spawned_entities(world).into_iter();
    all.filter_map(|(name, id)| Some((name?, id))).collect()
}

/// All the entities that a scene spawned, in its order, each with its name if it has one.
pub fn spawned_entities(world: &hecs::World) -> Vec<(Option<String>, hecs::Entity)> {
    let mut query = world.query::<(hecs::Entity, &Source)>();
    let mut sources = Vec::from_iter(&mut query);
    sources.sort_unstable_by_key(|(_, source)| source.index);
    let named = |(id, source): (_, &Source)| (source.entity.name.clone(), id);
    sources.into_iter().map(named).collect()
}

/// The parts of an entity that a snapshot cannot spell anew, in a form that can be compared. Assets
/// go by their generations.
#[derive(PartialEq)]
pub(crate) struct Content {
    scan: Option<(u64, u32, DMat3, Crop, Srgb)>,
    model: Option<u64>,
    mesh: Option<(u64, Vec3)>,
    spin: Option<(Vec3, f64)>,
    parent: Option<hecs::Entity>,
}

impl Content {
    /// Of an entity as it is now.
    pub(crate) fn read(world: &hecs::World, entity: hecs::Entity) -> Self {
        let mut query = world.query_one::<(
            Option<&Splats>,
            Option<&Model>,
            Option<&MeshInstance>,
            Option<&Spin>,
            Option<&Parent>,
        )>(entity);
        let (splats, model, instance, spin, parent) = query.get().unwrap_or_default();
        Self {
            scan: splats.map(|it| {
                (
                    it.scan.generation(),
                    it.sh_degree,
                    it.upright,
                    it.crop,
                    it.tint,
                )
            }),
            model: model.map(|it| it.parts.generation()),
            mesh: instance.map(|it| (it.mesh.generation(), it.colour)),
            spin: spin.map(|it| (it.axis, it.turns_per_second)),
            parent: parent.map(|it| it.0),
        }
    }
}
