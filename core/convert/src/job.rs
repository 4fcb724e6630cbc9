//! What every step of a conversion needs: threads, a place for temporary files, and someone to tell.

use std::path::{Path, PathBuf};

use tidemark_graph::Runtime;

use crate::error::{Error, Result};

/// Follows a conversion, and may stop it. `()` does neither.
pub trait Observer: Sync {
    /// Called often, on the thread that started the conversion.
    fn progress(&self, _progress: Progress) {}

    /// Polled on any thread. Once it is true, the conversion soon ends with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// How far one pass over the splats has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What the pass is for.
    pub stage: Stage,
    /// Splats so far.
    pub done: usize,
    /// Splats in all, which is not known while they are read.
    pub total: Option<usize>,
}

/// What a pass over the splats is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Reading and cropping the inputs.
    Reading,
    /// Moving, turning and scaling.
    Transforming,
    /// Putting neighbours together.
    Sorting,
    /// Removing floaters.
    Filtering,
    /// Merging splats.
    Thinning,
    /// Finding the ranges and palettes that the format needs.
    Measuring,
    /// Encoding and writing.
    Writing,
    /// Compressing what was encoded.
    Compressing,
}

impl Stage {
    /// A word for a progress bar.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reading => "reading",
            Self::Transforming => "transforming",
            Self::Sorting => "sorting",
            Self::Filtering => "filtering",
            Self::Thinning => "thinning",
            Self::Measuring => "measuring",
            Self::Writing => "writing",
            Self::Compressing => "compressing",
        }
    }
}

pub(crate) struct Job<'a> {
    pub(crate) runtime: Runtime,
    /// The folder for temporary files.
    pub(crate) scratch: PathBuf,
    observer: &'a dyn Observer,
    shows_progress: bool,
}

impl<'a> Job<'a> {
    pub(crate) fn new(runtime: &Runtime, scratch: &Path, observer: &'a dyn Observer) -> Self {
        Self {
            runtime: runtime.clone(),
            scratch: scratch.into(),
            observer,
            shows_progress: true,
        }
    }

    /// A job for one of several tasks that run side by side: it has one thread, and shows no
    /// progress.
    pub(crate) fn subtask(&self) -> Self {
        Self {
            shows_progress: false,
            ..Self::new(&Runtime::default(), &self.scratch, self.observer)
        }
    }

    /// Fails if the conversion has been cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.observer.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Shows progress, and then [checks](Self::check).
    pub(crate) fn advance(&self, stage: Stage, done: usize, total: Option<usize>) -> Result<()> {
        if self.shows_progress {
            self.observer.progress(Progress { stage, done, total });
        }
        self.check()
    }
}
