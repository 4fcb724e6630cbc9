//! Errors and panics, each as a status and a line of text.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tidemark_core::formats::{Cause, LoadError};
use tidemark_core::memory::OutOfMemory;
use tidemark_core::scene::SceneError;
use tidemark_core::{RenderError, one_line};

use crate::numbers::*;
use crate::structs::tm_status;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: tm_status,
    /// One line, with no NUL.
    pub(crate) text: String,
    /// The cause, if it was a backend that failed.
    pub(crate) render_error: Option<RenderError>,
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(crate) fn new(status: tm_status, text: impl ToString) -> Self {
        Self {
            status,
            text: one_line(&text.to_string()),
            render_error: None,
        }
    }
}

pub(crate) fn argument(text: impl ToString) -> Failure {
    Failure::new(TM_ERROR_ARGUMENT, text)
}

pub(crate) fn absent(what: &str) -> Failure {
    Failure::new(TM_ERROR_ABSENT, format_args!("there is no {what}"))
}

impl From<RenderError> for Failure {
    fn from(error: RenderError) -> Self {
        let status = match error {
            RenderError::Unavailable(..) => TM_ERROR_UNAVAILABLE,
            RenderError::OutOfMemory => TM_ERROR_MEMORY,
            RenderError::Unreadable(_) => TM_ERROR_FILE,
            RenderError::Unsupported(_) => TM_ERROR_ARGUMENT,
            _ => TM_ERROR_DEVICE,
        };
        Self {
            render_error: Some(error.clone()),
            ..Self::new(status, error)
        }
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        match error {
            SceneError::File(error) => error.into(),
            _ => Self::new(TM_ERROR_FILE, error),
        }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::new(
            if matches!(error.cause, Cause::OutOfMemory(_)) {
                TM_ERROR_MEMORY
            } else {
                TM_ERROR_FILE
            },
            error,
        )
    }
}

impl From<OutOfMemory> for Failure {
    fn from(error: OutOfMemory) -> Self {
        Self::new(TM_ERROR_MEMORY, error)
    }
}

/// Turns a panic into a failure.
pub(crate) fn guard<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    // The default hook prints. The library has a copy of `std` to itself, so no other code loses
    // its hook.
    static SILENCE: std::sync::Once = std::sync::Once::new();
    SILENCE.call_once(|| std::panic::set_hook(Box::new(|_| {})));
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
        let cause = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Failure::new(
            TM_ERROR_PANIC,
            format_args!(
                "a fault in Tidemark: {}",
                cause.unwrap_or("no cause was given")
            ),
        ))
    })
}
