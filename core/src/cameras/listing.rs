//! What the readers share: their way to files, and what they give back.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use glam::DAffine3;

use super::view::View;
use crate::formats::{Cause, File, LoadError, Siblings};
use crate::one_line;

/// A file may list this many views, and as many sets of intrinsics.
pub(super) const MAX_VIEWS: usize = 1 << 20;
/// A message quotes this many characters of a file.
const QUOTED_CHARS: usize = 80;

/// The tool whose conventions a camera file follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The `cameras.json` of INRIA's 3D Gaussian Splatting.
    Inria,
    /// A COLMAP model, text or binary.
    Colmap,
    /// The `transforms.json` of Nerfstudio, Instant NGP or the synthetic NeRF scenes.
    Nerfstudio,
}

/// Views in their file's own coordinates, with no names yet.
pub(super) struct Listing {
    pub(super) views: Vec<View>,
    pub(super) format: Format,
    /// From the coordinates of the reconstruction to the file's.
    pub(super) applied: DAffine3,
    /// The scale that followed it.
    pub(super) applied_scale: f64,
    /// Whether the file is of the Blender kind, whose poses Nerfstudio trains on as they are.
    pub(super) is_synthetic: bool,
    /// The path of a point cloud that is in the file's own coordinates.
    pub(super) points: Option<String>,
}

impl Listing {
    pub(super) fn new(format: Format, views: Vec<View>) -> Self {
        Self {
            views,
            format,
            applied: DAffine3::IDENTITY,
            applied_scale: 1.0,
            is_synthetic: false,
            points: None,
        }
    }
}

/// Opens files, and remembers which it has read.
pub(super) struct Inputs<'a> {
    open: Siblings<'a>,
    opened: RefCell<Vec<PathBuf>>,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(open: Siblings<'a>) -> Self {
        Self {
            open,
            opened: RefCell::default(),
        }
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        (self.open)(&path.to_string_lossy()).is_ok()
    }

    /// Any error of `parse` is given the file's name.
    pub(super) fn read<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(Box<dyn File>) -> Result<T, Cause>,
    ) -> Result<T, LoadError> {
        let file = (self.open)(&path.to_string_lossy()).map_err(|error| failure(path, error))?;
        self.opened.borrow_mut().push(path.into());
        parse(file).map_err(|cause| failure(path, cause))
    }

    pub(super) fn into_opened(self) -> Vec<PathBuf> {
        self.opened.into_inner()
    }
}

pub(super) fn failure(path: &Path, cause: impl Into<Cause>) -> LoadError {
    LoadError::new(&one_line(&path.to_string_lossy()), cause)
}

pub(super) fn corrupt(cause: impl Display) -> Cause {
    Cause::Corrupt(cause.to_string())
}

/// Text from a file, made fit for a message.
pub(super) fn quoted(text: &str) -> String {
    let start = String::from_iter(text.chars().take(QUOTED_CHARS));
    format!("\"{}\"", one_line(&start))
}

/// Fails if a list of this length is full.
pub(super) fn check_room(len: usize) -> Result<(), Cause> {
    if len >= MAX_VIEWS {
        return Err(corrupt(format_args!(
            "it lists more than {MAX_VIEWS} cameras"
        )));
    }
    Ok(())
}
