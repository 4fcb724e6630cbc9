//! The exception for each error.

use std::fmt::Display;
use std::io::{self, ErrorKind};

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use tidemark_core::RenderError;
use tidemark_core::formats::{Cause, LoadError};
use tidemark_core::memory::OutOfMemory;
use tidemark_core::scene::SceneError;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// An exception that is still to be raised. Making one does not need the GIL.
pub(crate) struct Failure(PyErr);

impl Failure {
    pub(crate) fn value(message: impl Display) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    pub(crate) fn runtime(message: impl Display) -> Self {
        Self(PyRuntimeError::new_err(message.to_string()))
    }

    /// As `open` would raise it: of the subclass for its number, and with the file's name.
    pub(crate) fn os(name: &str, error: &io::Error) -> Self {
        let text = error.to_string();
        if let Some(errno) = error.raw_os_error().filter(|_| cfg!(unix)) {
            let text = text.replace(&format!(" (os error {errno})"), "");
            return Self(PyOSError::new_err((errno, text, name.to_owned())));
        }
        let message = format!("{name}: {text}");
        match error.kind() {
            // This is how a decompressor reports a damaged file.
            ErrorKind::InvalidData | ErrorKind::InvalidInput => Self::value(message),
            kind => Self(io::Error::new(kind, message).into()),
        }
    }

    /// `output` is the name of the file that was to be written.
    pub(crate) fn converting(output: &str, error: tidemark_convert::Error) -> Self {
        use tidemark_convert::Error;
        match error {
            Error::Input(error) => error.into(),
            Error::Output(error) => Self::os(output, &error),
            Error::OutOfMemory(error) => error.into(),
            error => Self::value(format_args!("{output}: {error}")),
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<numpy::AsSliceError> for Failure {
    fn from(error: numpy::AsSliceError) -> Self {
        Self(error.into())
    }
}

impl From<OutOfMemory> for Failure {
    fn from(error: OutOfMemory) -> Self {
        Self(PyMemoryError::new_err(error.to_string()))
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match &error.cause {
            Cause::Io(cause) => Self::os(&error.name, cause),
            Cause::OutOfMemory(_) => Self(PyMemoryError::new_err(error.to_string())),
            _ => Self::value(error),
        }
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        match error {
            SceneError::File(error) => error.into(),
            SceneError::Lost {
                has_changed: false, ..
            } => Self(io::Error::new(ErrorKind::NotFound, error.to_string()).into()),
            error => Self::value(error),
        }
    }
}

impl From<RenderError> for Failure {
    fn from(error: RenderError) -> Self {
        match error {
            RenderError::OutOfMemory => Self(PyMemoryError::new_err(error.to_string())),
            RenderError::Unreadable(cause) => Self(PyOSError::new_err(cause)),
            RenderError::Unavailable(..) | RenderError::Device(_) | RenderError::Busy => {
                Self::runtime(error)
            }
            RenderError::TooLarge { .. } | RenderError::Unsupported(_) => Self::value(error),
        }
    }
}
