//! Why a conversion failed.

use std::io;

use tidemark_formats::LoadError;
use tidemark_graph::memory::OutOfMemory;

/// Why a conversion failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The output's name gives no format.
    #[error(
        "the name must end in .ply, .compressed.ply, .spz, .sog or .glb, or be DIR/meta.json or DIR/lod-meta.json"
    )]
    UnknownFormat,
    /// An option has a value that makes no sense.
    #[error("{0}")]
    Options(&'static str),
    /// An input could not be read.
    #[error(transparent)]
    Input(#[from] LoadError),
    /// The output is an input, or a part of one.
    #[error("the output would replace the input")]
    OutputIsInput,
    /// No splat is left, for this reason.
    #[error("there is nothing to write: {0}")]
    Empty(&'static str),
    /// The scan is beyond this limit of the format.
    #[error("{0}")]
    TooLarge(String),
    /// The output, or a temporary file beside it, could not be written.
    #[error(transparent)]
    Output(#[from] io::Error),
    /// The system refused memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The [`Observer`](crate::Observer) asked to stop.
    #[error("interrupted")]
    Cancelled,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
