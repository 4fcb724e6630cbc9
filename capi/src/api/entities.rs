//! Adding, finding and changing entities.

use std::ffi::c_char;

use glam::DVec2;
use tidemark_core::components::{Float, MeshInstance, Model, Parent};
use tidemark_core::hecs::Entity;
use tidemark_core::loader::Monitor;
use tidemark_core::scene::ShapeKind;
use tidemark_core::{Versioned, pick};
use tidemark_layout::materials::MAP_COLOUR;

use super::resources::progress_of;
use crate::boundary::{enter, status};
use crate::convert::*;
use crate::entities::{Style, Waiting, announce, fill};
use crate::failure::{Failure, Result, absent, argument};
use crate::memory::{self, Extensible, c_text};
use crate::numbers::*;
use crate::resources::{self, Object, Resource};
use crate::source::Source;
use crate::structs::*;
use crate::{looks, tm_app};

const SHAPES: [ShapeKind; 3] = [ShapeKind::Box, ShapeKind::Sphere, ShapeKind::Plane];

enum Content {
    Ready(Box<Object>),
    Loading {
        resource: tm_resource,
        owns_it: bool,
    },
}

unsafe fn to_content(app: &mut tm_app, desc: &tm_entity_desc) -> Result<Content> {
    let given = [
        !desc.file.is_null(),
        desc.shape != 0,
        !desc.positions.is_null(),
        desc.resource != 0,
        desc.is_pivot != 0,
    ];
    if given.iter().filter(|&&it| it).count() != 1 {
        return Err(argument(
            "give exactly one of a file, a TM_SHAPE_ number, positions, a resource and is_pivot",
        ));
    }
    let texture = app.resources.texture(desc.texture)?;
    let mut object = Object::default();
    if !desc.file.is_null() {
        let runtime = app.engine.runtime();
        let source = unsafe { Source::read(desc.file) }?.streaming(app.detail.streams());
        if desc.in_background != 0 {
            let resource = app
                .resources
                .start(TM_RESOURCE_OBJECT, source, runtime.threads())?;
            return Ok(Content::Loading {
                resource,
                owns_it: true,
            });
        }
        if let Resource::Object(loaded) =
            resources::load(TM_RESOURCE_OBJECT, source, runtime, &Monitor::default())?
        {
            object = *loaded;
        }
    } else if desc.resource != 0 {
        let resource = desc.resource;
        if app.resources.outcome(resource)?.is_none() {
            return Ok(Content::Loading {
                resource,
                owns_it: false,
            });
        }
        object = app.resources.object(resource)?.unwrap_or_default();
    } else if desc.shape != 0 {
        let kind = SHAPES.get(desc.shape.wrapping_sub(TM_SHAPE_BOX) as usize);
        let kind = *kind.ok_or_else(|| argument(format_args!("{} is not a shape", desc.shape)))?;
        object.mesh = Some(app.shapes.shape(kind, None)?);
    } else if !desc.positions.is_null() {
        let mesh = tm_mesh {
            vertex_count: desc.vertex_count,
            positions: desc.positions,
            normals: desc.normals,
            uvs: desc.uvs,
            indices: desc.indices,
            triangle_count: desc.triangle_count.into(),
            ..tm_mesh::zeroed()
        };
        object.mesh = Some(Versioned::new(unsafe { to_mesh(&mesh) }?));
    }
    if let Some(mesh) = object.mesh.as_mut().filter(|_| texture.is_some()) {
        mesh.edit().material.maps[MAP_COLOUR as usize] = texture;
    }
    Ok(Content::Ready(Box::new(object)))
}

/// Fails if `child` would be its own ancestor, or have too many.
fn to_parent(app: &tm_app, parent: tm_entity, child: Option<Entity>) -> Result<Option<Parent>> {
    let parent = app.entities.optional_id(parent)?;
    let ancestors = parent
        .into_iter()
        .flat_map(|it| Parent::lineage(&app.engine.world, it));
    if (1..)
        .zip(ancestors)
        .any(|(count, it)| Some(it) == child || count >= Parent::MAX_DEPTH)
    {
        return Err(argument(format_args!(
            "its parents would form a loop, or a line of more than {}",
            Parent::MAX_DEPTH - 1
        )));
    }
    Ok(parent.map(Parent))
}

unsafe fn add(app: &mut tm_app, desc: &tm_entity_desc) -> Result<tm_entity> {
    let transform = unsafe { memory::read_optional(desc.transform) }?;
    let transform = to_transform(&transform.unwrap_or(tm_transform::zeroed()))?;
    let style = Style {
        colour: to_colour(desc.colour),
        up_axis: to_up_axis(desc.up_axis)?,
        density: to_density(desc.density, &app.engine.world)?,
        is_round: desc.shape == TM_SHAPE_SPHERE,
    };
    let parent = to_parent(app, desc.parent, None)?;
    let name = unsafe { memory::text(desc.name) }?;
    let id = app.engine.world.spawn((transform,));
    let named = app.entities.rename(id, name);
    let content = named
        .and_then(|()| unsafe { to_content(app, desc) })
        .inspect_err(|_| {
            _ = app.entities.rename(id, None);
            _ = app.engine.world.despawn(id);
        })?;
    let handle = app.entities.register(id);
    looks::set_optional(&mut app.engine.world, id, parent);
    match content {
        Content::Ready(object) => {
            if !desc.file.is_null() {
                announce(handle, &object, &mut app.ring);
            }
            fill(id, *object, style, &mut app.engine.world);
        }
        Content::Loading { resource, owns_it } => {
            app.entities.wait_for(
                handle,
                Waiting {
                    resource,
                    owns_it,
                    style,
                },
            );
        }
    }
    app.is_unsettled = true;
    Ok(handle)
}

/// ---- Entities ----
///
/// Adds an entity, and puts its handle in `*entity` unless that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_add(
    app: *mut tm_app,
    desc: *const tm_entity_desc,
    entity: *mut tm_entity,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let handle = unsafe { add(app, &memory::read(desc)?) }?;
        unsafe { memory::put(entity, handle) };
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Removes an entity and its descendants. If it is still loading, no message will come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_remove(app: *mut tm_app, entity: tm_entity) -> tm_status {
    let call = |app: &mut tm_app| {
        app.entities
            .remove(entity, &mut app.engine.world, &mut app.resources)
    };
    status(unsafe { enter(app, call) })
}

/// Finds the entity that a scene file or a host has given this name. Gives TM_ERROR_ABSENT if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_find(
    app: *mut tm_app,
    name: *const c_char,
    entity: *mut tm_entity,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let name = unsafe { memory::text(name) }?.ok_or_else(|| argument("the name is NULL"))?;
        let out = unsafe { memory::array_mut(entity, 1) }?;
        let id = app
            .entities
            .find(name)
            .ok_or_else(|| absent(&format!("entity named `{name}`")))?;
        out[0] = app.entities.handle(id, &app.engine.world);
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Puts the number of entities in `*count` unless that is NULL, and as many of their handles as fit in `entities`, from
/// the lowest. With a `capacity` of 0 that may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_list(
    app: *mut tm_app,
    entities: *mut tm_entity,
    capacity: i32,
    count: *mut i32,
) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let all = app.entities.all();
        if capacity != 0 {
            let capacity =
                usize::try_from(capacity).map_err(|_| argument("the capacity is negative"))?;
            let out = unsafe { memory::array_mut(entities, capacity.min(all.len())) }?;
            out.iter_mut()
                .zip(&all)
                .for_each(|(out, &handle)| *out = handle);
        }
        unsafe { memory::put(count, all.len() as i32) };
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Puts as much of an entity's name as fits in `name_size` bytes in `name`. It is empty if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_name(
    app: *mut tm_app,
    entity: tm_entity,
    name: *mut c_char,
    name_size: i32,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let out = unsafe { memory::array_mut(name, name_size.max(0) as usize) }?;
        memory::put_text(app.entities.name(app.entities.id(entity)?), out);
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// No two entities may have one name. NULL takes its name away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_name(
    app: *mut tm_app,
    entity: tm_entity,
    name: *const c_char,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let id = app.entities.id(entity)?;
        app.entities.rename(id, unsafe { memory::text(name) }?)
    };
    status(unsafe { enter(app, call) })
}

/// How far an entity's load has come. After a failure the entity is stale, and a TM_MESSAGE_LOADED has the cause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_entity_progress(
    app: *mut tm_app,
    entity: tm_entity,
    progress: *mut tm_progress,
) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        app.entities.id(entity)?;
        let finished = tm_progress {
            part: 1.0,
            ..tm_progress::zeroed()
        };
        app.entities
            .awaited(entity)
            .map_or(Ok(finished), |resource| progress_of(app, resource))
    };
    status(unsafe { enter(app, |app| memory::write(progress, || found(app))) })
}

/// Describes an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_entity(
    app: *mut tm_app,
    entity: tm_entity,
    info: *mut tm_entity_info,
) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        let id = app.entities.id(entity)?;
        let world = &app.engine.world;
        let parent = Parent::lineage(world, id)
            .nth(1)
            .map_or(0, |it| app.entities.handle(it, world));
        Ok(tm_entity_info {
            parent,
            ..looks::info(world, id)
        })
    };
    status(unsafe { enter(app, |app| memory::write(info, || found(app))) })
}

/// Changes an entity. It keeps its transform, now in the frame of any new parent. Gives TM_ERROR_ABSENT while it is
/// loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_entity(
    app: *mut tm_app,
    entity: tm_entity,
    info: *const tm_entity_info,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let id = app.entities.id(entity)?;
        let info = unsafe { memory::read(info) }?;
        if app.entities.awaited(entity).is_some() {
            return Err(Failure::new(
                TM_ERROR_ABSENT,
                format_args!("entity {entity} is still loading"),
            ));
        }
        let parent = to_parent(app, info.parent, Some(id))?;
        let world = &mut app.engine.world;
        let sphere = app.shapes.shape(ShapeKind::Sphere, None)?;
        let is_sphere = |it: &MeshInstance| it.mesh.triangles() == sphere.triangles();
        let is_round = info.density != 0.0
            && world
                .get::<&MeshInstance>(id)
                .is_ok_and(|it| is_sphere(&it));
        looks::set_info(world, id, &info, is_round)?;
        looks::set_optional(world, id, parent);
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Describes the animations of an entity's model, from index 0. Gives TM_ERROR_ABSENT past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_animation(
    app: *mut tm_app,
    entity: tm_entity,
    index: i32,
    animation: *mut tm_animation,
) -> tm_status {
    let found = |app: &mut tm_app| {
        let model = app
            .engine
            .world
            .get::<&Model>(app.entities.id(entity)?)
            .ok();
        let clip = model
            .as_ref()
            .and_then(|it| it.rig().clips.get(index as usize));
        let clip = clip.ok_or_else(|| absent("such animation"))?;
        Ok(tm_animation {
            size: 0,
            seconds: clip.duration as f32,
            name: c_text(&clip.name),
        })
    };
    status(unsafe { enter(app, |app| memory::write(animation, || found(app))) })
}

/// Describes the materials of a mesh or a model, from index 0. Gives TM_ERROR_ABSENT past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_material(
    app: *mut tm_app,
    entity: tm_entity,
    index: i32,
    material: *mut tm_material,
) -> tm_status {
    let found =
        |app: &mut tm_app| looks::material(&app.engine.world, app.entities.id(entity)?, index);
    status(unsafe { enter(app, |app| memory::write(material, || found(app))) })
}

/// Changes one of them, for this entity alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_material(
    app: *mut tm_app,
    entity: tm_entity,
    index: i32,
    material: *const tm_material,
) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let id = app.entities.id(entity)?;
        let given = unsafe { memory::read(material) }?;
        app.is_unsettled = true;
        looks::set_material(&app.engine.world, &app.resources, id, index, &given)
    };
    status(unsafe { enter(app, call) })
}

/// Replaces the triangles of a TM_KIND_MESH, for this entity alone. It keeps its material, and floats by its new hull.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_mesh(
    app: *mut tm_app,
    entity: tm_entity,
    mesh: *const tm_mesh,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let id = app.entities.id(entity)?;
        let mut new = unsafe { to_mesh(&memory::read(mesh)?) }?;
        let parts = app
            .engine
            .world
            .query_one_mut::<(&mut MeshInstance, Option<&mut Float>)>(id);
        let (instance, float) = parts.map_err(|_| absent("mesh in that entity"))?;
        new.material = instance.mesh.material.clone();
        // A GPU then keeps it apart from the meshes that stay.
        new.deform(|_| {});
        instance.mesh = Versioned::new(new);
        if let Some(float) = float {
            float.is_round = false;
        }
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Finds what shows at a point of the frame, where the first pixel's centre is (0.5, 0.5). A scan is met where it hides
/// half of what is behind it, and a mesh whatever its alpha. Gives TM_ERROR_ABSENT if nothing is there. It draws no frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_pick(app: *mut tm_app, x: f64, y: f64, hit: *mut tm_hit) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        let at = DVec2::new(x, y);
        if !(at.cmpge(DVec2::ZERO) & at.cmple(app.engine.size.sides().as_dvec2())).all() {
            return Err(argument("the point must be within the frame"));
        }
        let world = &app.engine.world;
        let hit =
            pick(world, app.engine.size, at).ok_or_else(|| absent("surface at that point"))?;
        Ok(tm_hit {
            size: 0,
            entity: hit.entity.map_or(0, |id| app.entities.handle(id, world)),
            point: hit.point.into(),
            depth: hit.depth,
        })
    };
    status(unsafe { enter(app, |app| memory::write(hit, || found(app))) })
}
