//! What to convert, and how to edit it.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use glam::{DQuat, DVec3};
use tidemark_graph::scan::{Crop, MAX_SH_DEGREE, UpAxis};

use crate::error::{Error, Result};

/// A scan to read.
#[derive(Clone, Debug)]
pub struct Input {
    /// A file, or the folder of a SOG scan.
    pub path: PathBuf,
    /// Which way is up in it, whatever the file says.
    pub up_axis: Option<UpAxis>,
}

impl Input {
    /// An input that is up as its file says.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            up_axis: None,
        }
    }
}

/// Edits, in the order in which they apply. The default changes nothing.
///
/// The scale, rotation and translation are in the first input's coordinates.
#[derive(Clone, Debug)]
pub struct Options {
    /// The part of each input to keep, in its own coordinates.
    pub crop: Crop,
    /// The highest SH band to keep.
    pub sh_degree: u32,
    /// A uniform scale about the origin.
    pub scale: f64,
    /// A rotation about the origin.
    pub rotation: DQuat,
    /// A translation.
    pub translation: DVec3,
    /// Removes floaters: splats that have fewer neighbours than this.
    pub floater_neighbours: Option<NonZeroUsize>,
    /// Merges splats until this many are left.
    pub keep: Option<Keep>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            crop: Crop::default(),
            sh_degree: MAX_SH_DEGREE,
            scale: 1.0,
            rotation: DQuat::IDENTITY,
            translation: DVec3::ZERO,
            floater_neighbours: None,
            keep: None,
        }
    }
}

impl Options {
    pub(crate) fn check(&self) -> Result<()> {
        let cause = if !(self.scale.is_normal() && self.scale > 0.0) {
            "the scale must be above 0"
        } else if !self.rotation.length().is_normal() {
            "the rotation must be finite, and not zero"
        } else if !self.translation.is_finite() {
            "the translation must be finite"
        } else if !self.keep.is_none_or(Keep::is_valid) {
            "the fraction to keep must be above 0, and at most 1"
        } else {
            return Ok(());
        };
        Err(Error::Options(cause))
    }
}

/// How many splats thinning leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    /// This fraction of those that the other edits leave, and at least one.
    Fraction(f64),
    /// At most this many.
    Count(NonZeroUsize),
}

impl Keep {
    fn is_valid(self) -> bool {
        match self {
            Self::Fraction(fraction) => fraction > 0.0 && fraction <= 1.0,
            Self::Count(_) => true,
        }
    }

    pub(crate) fn of(self, splats: usize) -> usize {
        match self {
            Self::Fraction(fraction) => ((splats as f64 * fraction).round() as usize).max(1),
            Self::Count(count) => count.get(),
        }
    }
}
