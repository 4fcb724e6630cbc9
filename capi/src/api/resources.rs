//! Loading files and meshes once, to be shared.

use glam::IVec2;
use tidemark_core::loader::Monitor;
use tidemark_core::mesh::{Bitmap, Map};
use tidemark_core::{Runtime, Versioned};

use crate::boundary::{enter, status};
use crate::convert::to_mesh;
use crate::failure::{Result, argument};
use crate::memory::{self, Extensible, c_text};
use crate::numbers::*;
use crate::resources::{self, Object, Resource};
use crate::source::Source;
use crate::structs::*;
use crate::tm_app;

/// No GPU takes a larger texture.
const MAX_TEXTURE_SIDE: i32 = 16384;

unsafe fn to_texture(desc: &tm_resource_desc, runtime: &Runtime) -> Result<Resource> {
    let size = IVec2::new(desc.width, desc.height);
    if size.min_element() < 1 || size.max_element() > MAX_TEXTURE_SIDE {
        return Err(argument(format_args!(
            "a texture's sides must be from 1 to {MAX_TEXTURE_SIDE}"
        )));
    }
    let pixels = unsafe { memory::array(desc.pixels.cast::<[u8; 4]>(), size.element_product()) }?;
    let bitmap = Bitmap::of_colours(size.as_uvec2(), |index| pixels[index], runtime)?;
    Ok(Resource::Texture(Map::new(Versioned::new(bitmap))))
}

unsafe fn load(app: &mut tm_app, desc: &tm_resource_desc) -> Result<tm_resource> {
    let runtime = app.engine.runtime();
    let given = [
        desc.file.is_null(),
        desc.mesh.is_null(),
        desc.pixels.is_null(),
    ]
    .map(|it| !it);
    let resource = match (desc.kind, given) {
        (TM_RESOURCE_OBJECT..=TM_RESOURCE_BED, [true, false, false]) => {
            let source = unsafe { Source::read(desc.file) }?.streaming(app.detail.streams());
            if desc.in_background != 0 {
                return app.resources.start(desc.kind, source, runtime.threads());
            }
            resources::load(desc.kind, source, runtime, &Monitor::default())?
        }
        (TM_RESOURCE_OBJECT, [false, true, false]) => Resource::Object(Box::new(Object {
            mesh: Some(Versioned::new(unsafe {
                to_mesh(&memory::read(desc.mesh)?)
            }?)),
            ..Object::default()
        })),
        (TM_RESOURCE_TEXTURE, [false, false, true]) => unsafe { to_texture(desc, runtime) }?,
        _ => {
            return Err(argument(
                "give a TM_RESOURCE_ kind, and exactly one of a file, an object's mesh and a texture's pixels",
            ));
        }
    };
    app.resources.insert(resource)
}

pub(super) fn progress_of(app: &tm_app, resource: tm_resource) -> Result<tm_progress> {
    let mut progress = tm_progress {
        part: 1.0,
        ..tm_progress::zeroed()
    };
    match app.resources.outcome(resource)? {
        None => {
            progress.is_loading = 1;
            progress.part = app.resources.part(resource) as f32;
        }
        Some(Err(failure)) => {
            progress.status = failure.status;
            progress.text = c_text(&failure.text);
        }
        Some(Ok(_)) => {}
    }
    Ok(progress)
}

/// ---- Resources ----
///
/// Loads something once, and puts its handle in `*resource`. All that use it share its memory. It outlasts tm_open().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_load(
    app: *mut tm_app,
    desc: *const tm_resource_desc,
    resource: *mut tm_resource,
) -> tm_status {
    let call = |app: &mut tm_app| {
        let out = unsafe { memory::array_mut(resource, 1) }?;
        out[0] = unsafe { load(app, &memory::read(desc)?) }?;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// How far a load has come. It never waits. A resource that has failed keeps its handle until it is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_progress(
    app: *mut tm_app,
    resource: tm_resource,
    progress: *mut tm_progress,
) -> tm_status {
    let found = |app: &mut tm_app| {
        app.settle();
        progress_of(app, resource)
    };
    status(unsafe { enter(app, |app| memory::write(progress, || found(app))) })
}

/// Makes a handle stale, and cancels its load. The memory is freed once no entity or setting uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_release(app: *mut tm_app, resource: tm_resource) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        app.resources.release(resource)
    };
    status(unsafe { enter(app, call) })
}
