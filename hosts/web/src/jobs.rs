//! Hands a load's job to the worker that runs it, through the shared memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use js_sys::Function;
use tidemark_core::loader::{Job, Monitor};
use wasm_bindgen::prelude::*;

use crate::files::{self, Blobs};

struct Waiting {
    id: u32,
    job: Job,
    monitor: Monitor,
}

/// Jobs that no worker has taken up yet.
fn waiting() -> MutexGuard<'static, Vec<Waiting>> {
    static WAITING: Mutex<Vec<Waiting>> = Mutex::new(Vec::new());
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn leave(id: u32, job: Job, monitor: Monitor) {
    waiting().push(Waiting { id, job, monitor });
}

/// Whether a job that has not been run is no longer wanted.
#[wasm_bindgen]
#[allow(unreachable_pub, reason = "JavaScript reaches it")]
pub fn is_cancelled(id: u32) -> bool {
    waiting()
        .iter()
        .any(|it| it.id == id && it.monitor.is_cancelled())
}

/// Runs a load's job on this worker. `find(name)` gives a `Blob` if there is one, or `null` if it
/// is still to be downloaded. `on_read()` hears of each read, and `decode` is that of `codecs.js`.
#[wasm_bindgen]
#[allow(unreachable_pub, reason = "JavaScript reaches it")]
pub fn run_job(id: u32, find: Function, on_read: Function, decode: Function) {
    let taken = waiting().extract_if(.., |it| it.id == id).next();
    if let Some(Waiting { job, .. }) = taken {
        files::lend(
            Blobs {
                find,
                on_read: Some(on_read),
                decode: Some(decode),
            },
            job,
        );
    }
}
