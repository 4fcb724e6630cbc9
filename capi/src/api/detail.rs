//! Budgets and streaming.

use tidemark_core::components::{Budget, MemoryLimit, single};

use crate::boundary::{enter, status};
use crate::memory;
use crate::structs::*;
use crate::tm_app;

/// ---- Levels of detail ----
///
/// Limits the detail of scans from the next frame on, or with NULL makes frames exact again. It outlasts tm_open(), and
/// overrules a scene's own budget.
///
/// A streamed SOG that is opened or added while there is a budget is read part by part, as frames need it. A part that
/// is missing, slow or damaged leaves a coarser level on show, and a TM_MESSAGE_LOG that names it; an exact frame gives
/// TM_ERROR_FILE instead. Any other scan has its levels merged when a budget first needs them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_budget(app: *mut tm_app, budget: *const tm_budget) -> tm_status {
    let set = |app: &mut tm_app| {
        let budget = unsafe { memory::read_optional(budget) }?;
        app.detail.set(budget, &mut app.engine);
        Ok(())
    };
    status(unsafe { enter(app, set) })
}

/// Gives the limits that hold, whether a scene or tm_set_budget() set them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_budget(app: *mut tm_app, budget: *mut tm_budget) -> tm_status {
    let found = |app: &mut tm_app| {
        let world = &app.engine.world;
        let splats = single::<Budget>(world)
            .map(|it| it.splats)
            .filter(|&it| it != Budget::UNLIMITED.splats);
        Ok(tm_budget {
            size: 0,
            splats: splats.unwrap_or(0),
            megabytes: single::<MemoryLimit>(world).unwrap_or_default().megabytes,
            in_background: app.engine.streaming().in_background.into(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(budget, || found(app))) })
}

/// Describes the last frame that was drawn since tm_set_budget().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_detail(app: *mut tm_app, detail: *mut tm_detail) -> tm_status {
    let found = |app: &mut tm_app| {
        let streaming = app.engine.streaming();
        let saturated = |number: u64| number.try_into().unwrap_or(u32::MAX);
        Ok(tm_detail {
            size: 0,
            splats: saturated(streaming.drawn().splats),
            megabytes: saturated(streaming.resident_bytes().div_ceil(1_000_000)),
            is_loading: (streaming.pending() > 0 || streaming.is_changing()).into(),
        })
    };
    status(unsafe { enter(app, |app| memory::write(detail, || found(app))) })
}
