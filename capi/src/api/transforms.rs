//! Where entities are, and how floating bodies move.

use tidemark_core::components::{Float, GlobalTransform, Transform};

use crate::boundary::{enter, status};
use crate::convert::{as_given, is_normalised, of_transform, to_transform, to_vector};
use crate::entities::place;
use crate::failure::{Result, absent, argument};
use crate::memory;
use crate::numbers::*;
use crate::structs::*;
use crate::tm_app;

/// A shear is lost.
fn decomposed(global: &GlobalTransform) -> Transform {
    let (scale, rotation, position) = global.affine().to_scale_rotation_translation();
    Transform {
        position,
        rotation: rotation.normalize().as_quat(),
        scale: scale.as_vec3(),
    }
}

fn with_float<T>(
    app: &mut tm_app,
    entity: tm_entity,
    act: impl FnOnce(&mut Float, &GlobalTransform) -> T,
) -> Result<T> {
    app.settle();
    let parts = app
        .engine
        .world
        .query_one_mut::<(&mut Float, &GlobalTransform)>(app.entities.id(entity)?);
    let (float, global) = parts.map_err(|_| absent("floating body in that entity"))?;
    Ok(act(float, global))
}

/// ---- Transforms and floating bodies ----
///
/// Gives an entity a transform in its parent's frame, even while it is loading.
///
/// A floating body is moored there. At the height that it last had, the move tows it over the water. A new height lifts it
/// there and lets it fall, as does any move of a body that is adrift.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_move(
    app: *mut tm_app,
    entity: tm_entity,
    transform: *const tm_transform,
) -> tm_status {
    unsafe { tm_set_transforms(app, &entity, 1, transform) }
}

/// Moves many entities, as tm_move() does. The first transform's size is the stride of them all. After a failure, those
/// before the one at fault have moved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_transforms(
    app: *mut tm_app,
    entities: *const tm_entity,
    count: i32,
    transforms: *const tm_transform,
) -> tm_status {
    let call = |app: &mut tm_app| {
        if count == 0 {
            return Ok(());
        }
        let handles = unsafe { memory::array(entities, count) }?;
        app.entities.id(handles[0])?;
        let stride = unsafe { memory::stride(transforms) }?;
        app.is_unsettled = true;
        let mut view = app
            .engine
            .world
            .view_mut::<(&mut Transform, Option<&mut Float>)>();
        for (index, &handle) in handles.iter().enumerate() {
            let id = app.entities.id(handle)?;
            let given = unsafe { memory::read_sized(transforms.byte_add(index * stride), stride) }?;
            match view.get_mut(id) {
                Some((transform, None)) if is_normalised(&given) => *transform = as_given(&given),
                Some((transform, float)) => place(transform, float, to_transform(&given)?),
                None => _ = to_transform(&given)?,
            }
        }
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Where an entity is drawn now, in the world: with its parents, its spin and its floating.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_transform(
    app: *mut tm_app,
    entity: tm_entity,
    transform: *mut tm_transform,
) -> tm_status {
    unsafe { tm_get_transforms(app, TM_SPACE_WORLD, &entity, 1, transform) }
}

/// The transforms of many entities, in a TM_SPACE_. Only the first needs its size, which is the stride of them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_transforms(
    app: *mut tm_app,
    space: i32,
    entities: *const tm_entity,
    count: i32,
    transforms: *mut tm_transform,
) -> tm_status {
    let call = |app: &mut tm_app| {
        if !matches!(space, TM_SPACE_WORLD | TM_SPACE_LOCAL) {
            return Err(argument(format_args!("{space} is not a space")));
        }
        if count == 0 {
            return Ok(());
        }
        let handles = unsafe { memory::array(entities, count) }?;
        let stride = unsafe { memory::stride(transforms) }?;
        app.settle();
        let view = app
            .engine
            .world
            .view_mut::<(&Transform, &GlobalTransform)>();
        for (index, &handle) in handles.iter().enumerate() {
            let (local, global) = view
                .get(app.entities.id(handle)?)
                .ok_or_else(|| absent("transform"))?;
            let found = if space == TM_SPACE_WORLD {
                decomposed(global)
            } else {
                *local
            };
            unsafe {
                let out = transforms.byte_add(index * stride);
                out.cast::<u32>().write_unaligned(stride as u32);
                memory::write(out, || Ok(of_transform(&found)))?;
            }
        }
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Takes a floating body back to its transform, at that height too, and lets it fall. It is then moored again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_drop(app: *mut tm_app, entity: tm_entity) -> tm_status {
    let call = |app: &mut tm_app| {
        with_float(app, entity, |float, _| float.release())?;
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Describes a floating body. Gives TM_ERROR_ABSENT for an entity that does not float, as the next two do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_body(
    app: *mut tm_app,
    entity: tm_entity,
    body: *mut tm_body,
) -> tm_status {
    let found = |app: &mut tm_app| {
        with_float(app, entity, |float, global| tm_body {
            size: 0,
            is_adrift: float.is_adrift().into(),
            mass: float.mass(global),
            velocity: float.velocity().into(),
            angular_velocity: float.angular_velocity().into(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(body, || found(app))) })
}

/// Gives a body an impulse at the next tick: three numbers, in newton seconds. It acts at a `point` of the world, or with
/// NULL at the centre of mass. For a steady force, push before each step with the force times the step's seconds. A push
/// casts the body off from its mooring.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_push(
    app: *mut tm_app,
    entity: tm_entity,
    impulse: *const f64,
    point: *const f64,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let impulse =
            unsafe { to_vector(impulse) }?.ok_or_else(|| argument("the impulse is NULL"))?;
        let point = unsafe { to_vector(point) }?;
        with_float(app, entity, |float, _| match point {
            Some(point) => float.push_at(impulse, point),
            None => float.push(impulse),
        })
    };
    status(unsafe { enter(app, call) })
}

/// Sets a body's velocity and angular velocity at the next tick, and casts it off. Each is three numbers, or NULL to stay
/// as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_velocity(
    app: *mut tm_app,
    entity: tm_entity,
    linear: *const f64,
    angular: *const f64,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let (linear, angular) = unsafe { (to_vector(linear)?, to_vector(angular)?) };
        with_float(app, entity, |float, _| {
            float.set_velocities(
                linear.unwrap_or(float.velocity()),
                angular.unwrap_or(float.angular_velocity()),
            );
        })
    };
    status(unsafe { enter(app, call) })
}
