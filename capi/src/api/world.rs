//! Files, the camera, entities and the water's surface.

use glam::{DVec2, DVec3, Quat, Vec3, Vec4};
use tidemark_core::Versioned;
use tidemark_core::colour::Srgb;
use tidemark_core::components::{
    Camera, FittedNear, Float, MeshInstance, Transform, camera_target, single,
};
use tidemark_core::memory::claim;
use tidemark_core::mesh::{Material, Mesh, Vertex};
use tidemark_core::scan::UpAxis;
use tidemark_core::scene::{CameraSettings, Entity, Scene, ShapeKind};
use tidemark_core::water::{self, Ripples};

use crate::boundary::{enter, status};
use crate::entities::Content;
use crate::failure::{Result, absent, argument};
use crate::memory::{self, Extensible};
use crate::numbers::*;
use crate::source::Source;
use crate::structs::*;
use crate::tm_app;

fn to_transform(given: &tm_transform) -> Result<Transform> {
    let rotation = if given.rotation == [0.0; 4] {
        Some(Vec4::W)
    } else {
        Vec4::from(given.rotation).try_normalize()
    };
    let transform = Transform {
        position: DVec3::from(given.position),
        rotation: Quat::from_vec4(rotation.ok_or_else(|| argument("rotation must be finite"))?),
        scale: Vec3::from(given.scale.map(|it| if it == 0.0 { 1.0 } else { it })),
    };
    transform.check().map_err(argument)?;
    Ok(transform)
}

unsafe fn to_mesh(desc: &tm_entity_desc) -> Result<Mesh> {
    let vectors =
        |start: *const f32| unsafe { memory::array(start.cast::<[f32; 3]>(), desc.vertex_count) };
    let normals = if desc.normals.is_null() {
        &[]
    } else {
        vectors(desc.normals)?
    };
    let vertex = |(index, &position): (usize, &[f32; 3])| {
        let normal = normals
            .get(index)
            .map_or(Vec3::ZERO, |&it| Vec3::from(it).normalize_or_zero());
        Vertex {
            position: position.into(),
            normal,
            uv: Default::default(),
            colour: [255; 4],
        }
    };
    if desc.indices.is_null() {
        return Err(argument("a mesh needs indices"));
    }
    let triangles = unsafe { memory::array(desc.indices.cast::<[u32; 3]>(), desc.triangle_count) }?;
    let positions = vectors(desc.positions)?;
    claim(
        positions
            .len()
            .saturating_mul(size_of::<Vertex>())
            .saturating_add(size_of_val(triangles)),
    )?;
    let mesh = Mesh::new(
        positions.iter().enumerate().map(vertex).collect(),
        triangles.to_vec(),
        Material::default(),
    );
    mesh.filter(|_| !triangles.is_empty()).ok_or_else(|| {
        argument("a mesh needs triangles, finite positions, and indices within its vertices")
    })
}

unsafe fn to_content(app: &tm_app, desc: &tm_entity_desc) -> Result<Content> {
    let [_, red, green, blue] = if desc.colour == 0 {
        [255; 4]
    } else {
        desc.colour.to_be_bytes()
    };
    let colour = Srgb([red, green, blue]);
    let float = Some(desc.density).filter(|&it| it != 0.0);
    if float.is_some_and(|it| !app.has_water() || !Float::DENSITIES.contains(&it)) {
        return Err(argument(format_args!(
            "density needs water, and must be within {:?}",
            Float::DENSITIES
        )));
    }
    let up_axis = [2, -2, 3, -3]
        .iter()
        .position(|&it| it == desc.up_axis)
        .map(|index| UpAxis::ALL[index]);
    if up_axis.is_none() && desc.up_axis != 0 {
        return Err(argument(format_args!("{} is not an up axis", desc.up_axis)));
    }
    let entity = Entity {
        colour: Some(colour),
        float,
        up_axis,
        ..Entity::default()
    };
    match (desc.shape, desc.file.is_null(), desc.positions.is_null()) {
        (TM_SHAPE_BOX..=TM_SHAPE_PLANE, true, true) => {
            let shape = [ShapeKind::Box, ShapeKind::Sphere, ShapeKind::Plane]
                [(desc.shape - TM_SHAPE_BOX) as usize];
            Ok(Content::Shape(Entity {
                shape: Some(shape),
                ..entity
            }))
        }
        (0, false, true) => Ok(Content::File {
            entity,
            source: unsafe { Source::read(desc.file) }?.streaming(app.detail.streams()),
            in_background: desc.in_background != 0,
        }),
        (0, true, false) if float.is_some() => Err(argument("only a file or a shape can float")),
        (0, true, false) => Ok(Content::Mesh(MeshInstance {
            mesh: Versioned::new(unsafe { to_mesh(desc) }?),
            colour: colour.linear(),
        })),
        _ => Err(argument(
            "give exactly one of a file, a TM_SHAPE_ number and positions",
        )),
    }
}

fn on_water(x: f64, z: f64) -> Result<DVec2> {
    Some(DVec2::new(x, z))
        .filter(|at| at.abs().cmplt(DVec2::splat(water::MAX_METRES)).all())
        .ok_or_else(|| argument("a point on the water must be within 1e12 m of the origin"))
}

/// ---- The world ----
///
/// A JPEG replaces the water's bed. A scan, known by its first bytes, replaces the app's first scan and is framed. Gives
/// 0, or 1 with the app unchanged, which a file that the app has no use for also gets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_asset(app: *mut tm_app, bytes: *const u8, length: i32) -> i32 {
    unsafe { enter(app, |app| app.take_asset(memory::array(bytes, length)?)) }
        .is_err()
        .into()
}

/// Replaces the world with a scan, a glTF model, a scene file, or a PNG that carries a scene. The frame keeps its size,
/// and every tm_entity goes stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_open(app: *mut tm_app, file: *const tm_file) -> tm_status {
    let open = |app: &mut tm_app| {
        let source = unsafe { Source::read(file) }?.streaming(app.detail.streams());
        let name = source.name.clone();
        let (scene, library) = source.scene(app.engine.runtime())?;
        app.open(
            Scene {
                size: app.engine.size,
                ..scene
            },
            library,
        )?;
        app.ring.push(TM_MESSAGE_LOADED, 0, Ok(&name));
        Ok(())
    };
    status(unsafe { enter(app, open) })
}

/// Where the camera is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_camera(app: *mut tm_app, camera: *mut tm_camera) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        app.has_read_camera = true;
        let camera = single::<Camera>(&app.engine.world).unwrap_or_default();
        let target = camera_target(&app.engine.world);
        Ok(tm_camera {
            size: 0,
            fov_degrees: camera.fov().unwrap_or(0.0).to_degrees() as f32,
            eye: camera.eye.into(),
            target: target.into(),
            near_plane: camera.near,
        })
    };
    status(unsafe { enter(app, |app| memory::write(camera, || found(app))) })
}

/// Puts the camera there, level, with the lens that it has. It stops any turning, sway or path of its own. Events still
/// move it: in "water" a drag looks about and a tap drops a pebble, and in the others it orbits the target. The "core" app
/// shows no entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_camera(app: *mut tm_app, camera: *const tm_camera) -> tm_status {
    let set = |app: &mut tm_app| {
        let given = unsafe { memory::read(camera) }?;
        let old = single::<Camera>(&app.engine.world).unwrap_or_default();
        let or = |value: f64, old| Some(if value == 0.0 { old } else { value });
        let stays_fitted =
            given.near_plane == 0.0 && single::<FittedNear>(&app.engine.world).is_some();
        let mut camera = CameraSettings {
            eye: Some(given.eye.into()),
            target: Some(given.target.into()),
            near: or(given.near_plane, old.near).filter(|_| !stays_fitted),
            ..CameraSettings::lens_of(&old, app.engine.size)
        };
        if given.fov_degrees != 0.0 {
            camera.forget_focal_length();
            camera.fov = Some(given.fov_degrees.into());
        }
        camera.check(app.has_water()).map_err(argument)?;
        app.set_camera(camera);
        Ok(())
    };
    status(unsafe { enter(app, set) })
}

/// Adds a scan or a mesh, and puts its handle in `*entity` unless that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_add(
    app: *mut tm_app,
    desc: *const tm_entity_desc,
    entity: *mut tm_entity,
) -> tm_status {
    let add = |app: &mut tm_app| unsafe {
        let desc = memory::read(desc)?;
        let transform = to_transform(
            &memory::read_optional(desc.transform)?.unwrap_or(tm_transform::zeroed()),
        )?;
        let content = to_content(app, &desc)?;
        let runtime = app.engine.runtime().clone();
        let handle = app.entities.add(
            content,
            transform,
            &mut app.engine.world,
            &runtime,
            &mut app.ring,
        )?;
        if let Ok(out) = memory::array_mut(entity, 1) {
            out[0] = handle;
        }
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, add) })
}

/// Moves an entity, even while it is loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_move(
    app: *mut tm_app,
    entity: tm_entity,
    transform: *const tm_transform,
) -> tm_status {
    let place = |app: &mut tm_app| {
        let id = app.entities.id(entity)?;
        let transform = to_transform(&unsafe { memory::read(transform) }?)?;
        app.is_unsettled = app.engine.world.insert_one(id, transform).is_ok();
        Ok(())
    };
    status(unsafe { enter(app, place) })
}

/// Removes an entity. If it is still loading, no message will come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_remove(app: *mut tm_app, entity: tm_entity) -> tm_status {
    status(unsafe {
        enter(app, |app| {
            app.entities.remove(entity, &mut app.engine.world)
        })
    })
}

/// Drops a pebble on the water, whose rings spread as the app is stepped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_ripple(app: *mut tm_app, x: f64, z: f64) -> tm_status {
    let drop_pebble = |app: &mut tm_app| {
        let ripples = app
            .engine
            .world
            .query_mut::<&mut Ripples>()
            .into_iter()
            .next()
            .ok_or_else(|| absent("water"))?;
        on_water(x, z).map(|at| ripples.drop_pebble(at))
    };
    status(unsafe { enter(app, drop_pebble) })
}

/// The water's height at a point: its ripples, and the waves longer than 0.38 m that floating bodies ride. It is the same
/// on every backend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_water_height(
    app: *mut tm_app,
    x: f64,
    z: f64,
    height: *mut f32,
) -> tm_status {
    let found = |app: &tm_app| {
        water::height_at(&app.engine.world, on_water(x, z)?).ok_or_else(|| absent("water"))
    };
    status(unsafe {
        enter(app, |app| {
            found(app).and_then(|found| memory::array_mut(height, 1).map(|out| out[0] = found))
        })
    })
}
