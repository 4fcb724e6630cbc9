//! Survives `fork`, whose child has all of its parent's memory but only one of its threads.

use std::cell::Cell;
use std::process;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU32, Ordering};

use pyo3::prelude::*;
use tidemark_core::memory;

/// The process that first loaded a GPU's driver, or 0.
static GPU_OWNER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static PAUSED_CLAIMS: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) };
}

/// Takes the one lock that all threads share, so that the child finds it in its own hands.
#[pyfunction]
pub(crate) fn before_fork(py: Python<'_>) {
    py.detach(|| PAUSED_CLAIMS.set(Some(memory::pause_claims())));
}

/// Gives that lock back, in the parent and in the child.
#[pyfunction]
pub(crate) fn after_fork() {
    PAUSED_CLAIMS.set(None);
}

/// Notes that this process is about to load the GPUs' drivers. False if it was forked from one that
/// had: the drivers would wait for threads that are gone.
pub(crate) fn claim_gpus() -> bool {
    let id = process::id();
    let claimed = GPU_OWNER.compare_exchange(0, id, Ordering::Relaxed, Ordering::Relaxed);
    claimed.is_ok() || claimed == Err(id)
}

/// A value that owns threads or a device. A forked child can neither use it nor drop it.
pub(crate) struct ProcessLocal<T> {
    value: Option<T>,
    owner: u32,
}

impl<T> ProcessLocal<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            value: Some(value),
            owner: process::id(),
        }
    }

    /// `None` in a forked child.
    pub(crate) fn get_mut(&mut self) -> Option<&mut T> {
        self.value.as_mut().filter(|_| self.owner == process::id())
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if self.owner != process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
