//! Adds the components that follow from others, so that whatever a user spawns is drawn.
//!
//! | An entity with | Gets |
//! |---|---|
//! | `Water` | `Ocean`, `Ripples`, `Noise`, `Diffraction` and the built-in `Bed` |
//! | `MeshInstance`, `Splats`, `Model`, `Spin`, `Float` or `Parent` | A `Transform` at the origin, unless it is placed otherwise |
//! | `Transform` or `Offset` | A `GlobalTransform` |
//! | `Model` | A child for each part, which goes when the model does |
//! | `Float::with_density` | The box around what it draws, and its hull |
//!
//! A world with no `Clock` gets one, and one with a `Budget` or a streamed scan gets `Streaming`.
//! Nothing that is already there is replaced.

use hecs::{Component, Entity, Or, Query, With, Without, World};

use super::Collisions;
use super::animate::{Posed, offset};
use super::hulls::fit_floats;
use crate::Runtime;
use crate::components::{
    Bed, BedFile, Budget, Clock, EnvironmentMap, Float, GlobalTransform, MeshInstance, Model,
    Offset, Parent, Spin, Splats, Transform, Water, single,
};
use crate::lens::Diffraction;
use crate::streaming::Streaming;
use crate::water::sky_picture::SkyPicture;
use crate::water::{Noise, Ocean, Ripples};

/// On an entity whose model's parts have been spawned: that model's generation.
struct HasParts(u64);

/// On a part: the generation of its model.
pub(crate) struct PartOf(u64);

/// Completes the world's new entities, and gives true if there were any. A step or a seek starts
/// with it.
pub fn derive(world: &mut World, runtime: &Runtime) -> bool {
    type Drawn<'a> = Or<Or<&'a MeshInstance, &'a Splats>, &'a Model>;
    type Moved<'a> = Or<Or<&'a Spin, &'a Float>, &'a Parent>;
    let needs_clock = world.query_mut::<&Clock>().into_iter().next().is_none();
    if needs_clock {
        world.spawn((Clock::default(),));
    }
    let has_budget = world.query_mut::<&Budget>().into_iter().next().is_some();
    if has_budget
        || world
            .query_mut::<&Splats>()
            .into_iter()
            .any(Splats::is_streamed)
    {
        Streaming::of(world, runtime);
    }
    follow_environment(world, runtime);
    let changes = [
        needs_clock,
        add_missing::<&Water, _>(world, Ocean::default),
        add_missing::<&Water, _>(world, Ripples::default),
        add_missing::<&Water, _>(world, Diffraction::default),
        add_missing::<&Water, _>(world, || Noise::new(runtime)),
        add_missing::<&Water, _>(world, Collisions::default),
        add_beds(world, runtime),
        despawn_stale_parts(world),
        spawn_parts(world),
        add_missing::<Without<Drawn<'_>, Or<&GlobalTransform, &Offset>>, _>(
            world,
            Transform::default,
        ),
        add_missing::<Without<Moved<'_>, &Offset>, _>(world, Transform::default),
        add_missing::<Or<&Transform, &Offset>, _>(world, GlobalTransform::default),
        fit_floats(world),
    ];
    for collisions in &mut world.query::<&Collisions>() {
        collisions.ground.bvhs.prune(world);
    }
    changes.contains(&true)
}

/// Gives a `C` to each entity that matches `Q` and has none.
fn add_missing<Q: Query, C: Component>(world: &mut World, make: impl Fn() -> C) -> bool {
    let lacking: Vec<_> = world
        .query_mut::<Without<With<Entity, Q>, &C>>()
        .into_iter()
        .collect();
    for &entity in &lacking {
        _ = world.insert_one(entity, make());
    }
    !lacking.is_empty()
}

fn despawn_stale_parts(world: &mut World) -> bool {
    let owners = world
        .query_mut::<(Entity, &HasParts, Option<&Model>)>()
        .into_iter();
    let outdated: Vec<_> = owners
        .filter(|(_, has, model)| model.map(|it| it.parts.generation()) != Some(has.0))
        .map(|(owner, ..)| owner)
        .collect();
    for owner in outdated {
        _ = world.remove_one::<HasParts>(owner);
        _ = world.remove_one::<Posed>(owner);
    }
    let is_current = |parent: &Parent, part_of: &PartOf| {
        world
            .get::<&HasParts>(parent.0)
            .is_ok_and(|has| has.0 == part_of.0)
    };
    let stale: Vec<_> = world
        .query::<(Entity, &Parent, &PartOf)>()
        .iter()
        .filter(|(_, parent, part_of)| !is_current(parent, part_of))
        .map(|(part, ..)| part)
        .collect();
    for &part in &stale {
        _ = world.despawn(part);
    }
    !stale.is_empty()
}

fn add_beds(world: &mut World, runtime: &Runtime) -> bool {
    let lacking = world.query_mut::<Without<With<Entity, &Water>, &Bed>>();
    let lacking = Vec::from_iter(lacking);
    for &entity in &lacking {
        let bed = Bed::pebbles(runtime);
        _ = world.insert(entity, (BedFile::new(None, &bed), bed));
    }
    !lacking.is_empty()
}

/// Gives water the environment as its sky.
fn follow_environment(world: &mut World, runtime: &Runtime) {
    let map = single::<EnvironmentMap>(world);
    let wanted = map.as_ref().map(|it| it.picture.radiance.generation());
    let waters = world.query_mut::<With<(Entity, Option<&SkyPicture>), &Water>>();
    let outdated = waters
        .into_iter()
        .find(|(_, sky)| sky.map(|it| it.generation) != wanted);
    let Some((entity, _)) = outdated else {
        return;
    };
    match map {
        Some(map) => _ = world.insert_one(entity, SkyPicture::new(&map.picture, runtime)),
        None => _ = world.remove_one::<SkyPicture>(entity),
    }
}

fn spawn_parts(world: &mut World) -> bool {
    let models = world
        .query_mut::<Without<(Entity, &Model), &HasParts>>()
        .into_iter();
    let models: Vec<_> = models
        .map(|(entity, model)| (entity, model.clone()))
        .collect();
    for (entity, model) in &models {
        let generation = model.parts.generation();
        let parts = model.parts.iter().map(|part| {
            let instance = MeshInstance {
                mesh: part.mesh.clone(),
                colour: part.colour,
            };
            (
                instance,
                offset(part.model_from_mesh),
                Parent(*entity),
                GlobalTransform::default(),
                PartOf(generation),
            )
        });
        let parts = world.spawn_batch(parts).collect();
        _ = world.insert_one(*entity, HasParts(generation));
        if let Some(posed) = Posed::new(model, parts) {
            _ = world.insert_one(*entity, posed);
        }
    }
    !models.is_empty()
}
