//! Input, time, size, backends and timings.

use std::ffi::c_char;
use std::time::Duration;

use tidemark_core::{Adapter, Button, DeviceKind, Event, Key};

use super::lifetime::{backend_kind, frame_size};
use crate::boundary::{enter, status};
use crate::failure::{Failure, absent, argument, guard};
use crate::memory::{self, Extensible, c_text};
use crate::numbers::*;
use crate::platform::{self, Choice};
use crate::structs::*;
use crate::tm_app;

fn event(kind: i32, at: glam::Vec2, detail: i32) -> Option<Event> {
    let button = || {
        [Button::First, Button::Middle, Button::Second]
            .get(usize::try_from(detail).ok()?)
            .copied()
    };
    let key = || match detail {
        TM_KEY_SPACE..127 => Some(Key::Character(char::from(detail as u8))),
        TM_KEY_ARROW_UP..=TM_KEY_ARROW_RIGHT => {
            Some([Key::Up, Key::Down, Key::Left, Key::Right][(detail - TM_KEY_ARROW_UP) as usize])
        }
        _ => None,
    };
    match kind {
        TM_KEY_DOWN => key().map(Event::KeyDown),
        TM_KEY_UP => key().map(Event::KeyUp),
        TM_POINTER_DOWN => button().map(|button| Event::PointerDown(at, button)),
        TM_POINTER_UP => button().map(|button| Event::PointerUp(at, button)),
        TM_POINTER_MOVE => Some(Event::PointerMove(at)),
        TM_WHEEL => Some(Event::Wheel(detail as f32)),
        _ => None,
    }
}

fn describe(adapter: &Adapter) -> tm_adapter {
    let backend = TM_BACKEND_CPU + adapter.backend as i32;
    let is_software = (adapter.kind == DeviceKind::Software).into();
    tm_adapter {
        size: 0,
        backend,
        is_software,
        name: c_text(&adapter.name),
        detail: c_text(&adapter.driver),
    }
}

/// ---- Running ----
///
/// Reports input at a pixel of the frame. An event that the app has no use for is dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_event(app: *mut tm_app, kind: i32, x: i32, y: i32, detail: i32) {
    let event = event(kind, glam::ivec2(x, y).as_vec2(), detail);
    _ = unsafe { enter(app, |app| Ok(event.map(|event| app.engine.event(event)))) };
}

/// Moves the app on. A negative time is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_step(app: *mut tm_app, microseconds: i32) {
    let elapsed = u64::try_from(microseconds).map(Duration::from_micros);
    _ = unsafe { enter(app, |app| Ok(elapsed.map(|elapsed| app.step(elapsed)))) };
}

/// The frame's width, or 0 for a NULL app.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_width(app: *mut tm_app) -> i32 {
    unsafe { enter(app, |app| Ok(app.engine.size.width() as i32)) }.unwrap_or(0)
}

/// The frame's height, likewise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_height(app: *mut tm_app) -> i32 {
    unsafe { enter(app, |app| Ok(app.engine.size.height() as i32)) }.unwrap_or(0)
}

/// Gives 0, or 1 for a size that tm_create() would refuse. Of the view, only the aspect ratio changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_resize(app: *mut tm_app, width: i32, height: i32) -> i32 {
    unsafe {
        enter(app, |app| {
            frame_size(width, height).map(|size| app.engine.size = size)
        })
    }
    .is_err()
    .into()
}

/// Describes the adapters of TM_BACKEND_CPU, _WGPU or _VULKAN from index 0, the most wanted first. Gives
/// TM_ERROR_ABSENT past the last, or TM_ERROR_UNAVAILABLE with the cause in `detail`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_list_adapter(
    backend: i32,
    index: i32,
    adapter: *mut tm_adapter,
) -> tm_status {
    status(guard(|| {
        let kind = backend_kind(backend)?
            .filter(|_| backend != TM_BACKEND_DEFAULT)
            .ok_or_else(|| argument("name a backend"))?;
        let found = platform::adapters(kind).map_err(Failure::from);
        let described = || match &found {
            Ok(adapters) => adapters
                .get(index as usize)
                .map(describe)
                .ok_or_else(|| absent("such adapter")),
            Err(failure) => Ok(tm_adapter {
                backend,
                detail: c_text(&failure.text),
                ..tm_adapter::zeroed()
            }),
        };
        unsafe { memory::write(adapter, described) }.and(found.map(drop))
    }))
}

/// Describes what the app draws on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_adapter(app: *mut tm_app, adapter: *mut tm_adapter) -> tm_status {
    status(unsafe {
        enter(app, |app| {
            memory::write(adapter, || {
                app.mend().map(|()| describe(app.engine.adapter()))
            })
        })
    })
}

/// Carries on with another backend, and any window. `adapter` is part of a GPU's name, or NULL. After a failure the app
/// has the backend that it had.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_backend(
    app: *mut tm_app,
    backend: i32,
    adapter: *const c_char,
) -> tm_status {
    status(unsafe {
        enter(app, |app| {
            app.set_backend(Choice {
                backend: backend_kind(backend)?,
                adapter: memory::text(adapter)?.map(String::from),
            })
        })
    })
}

/// The times of the last frame that was finished, from index 0. Gives TM_ERROR_ABSENT past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_stage(
    app: *mut tm_app,
    index: i32,
    stage: *mut tm_stage,
) -> tm_status {
    let found = |app: &tm_app| {
        let (name, time) = app
            .stages
            .iter()
            .nth(index as usize)
            .ok_or_else(|| absent("such stage"))?;
        Ok(tm_stage {
            size: 0,
            milliseconds: time.as_secs_f32() * 1e3,
            name: c_text(name),
        })
    };
    status(unsafe { enter(app, |app| memory::write(stage, || found(app))) })
}

/// Listens for Tracy on the loopback address, for all apps. It cannot be stopped, and the library must then stay loaded.
/// Gives TM_ERROR_UNAVAILABLE unless the library was built with its `tracy` feature.
#[unsafe(no_mangle)]
pub extern "C" fn tm_start_tracy() -> tm_status {
    #[cfg(feature = "tracy")]
    {
        use tidemark_profiling::live::{Tracy, install};
        // A second start finds the first in place, which is as good.
        status(guard(|| Ok(install(vec![std::sync::Arc::new(Tracy::start())]))).map(drop))
    }
    #[cfg(not(feature = "tracy"))]
    TM_ERROR_UNAVAILABLE
}
