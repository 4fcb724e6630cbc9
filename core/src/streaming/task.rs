//! The work of one load: reading a part, merging levels of detail, or both.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tidemark_lod::Hierarchy;

use crate::formats::{Cause, LoadError};
use crate::memory::OutOfMemory;
use crate::place::Place;
use crate::scan::Scan;
use crate::{Runtime, Versioned};

/// Where a task's splats come from.
#[derive(Clone)]
pub(super) enum Input {
    Resident(Versioned<Scan>),
    Part(Arc<Place>, usize),
}

pub(super) struct Task {
    pub(super) input: Input,
    pub(super) merges: bool,
    /// Set once it has its splats, so that a long merge is not taken for a slow file.
    pub(super) has_read: Arc<AtomicBool>,
}

/// Splats that are ready for a cut.
#[derive(Clone)]
pub(crate) struct Levels {
    pub(crate) hierarchy: Arc<Hierarchy>,
    /// If not, each group can only be drawn whole.
    pub(crate) is_merged: bool,
}

impl Levels {
    pub(super) fn flat(scan: &Versioned<Scan>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            hierarchy: Arc::new(Hierarchy::flat(scan)?),
            is_merged: false,
        })
    }

    pub(crate) fn scan(&self) -> &Versioned<Scan> {
        self.hierarchy.scans()[0]
    }

    pub(super) fn bytes(&self) -> u64 {
        let pages = self.scan().pages().iter();
        let own: usize = pages.map(|page| size_of_val(page.planes())).sum();
        (own + self.hierarchy.bytes()) as u64
    }
}

pub(super) type Outcome = Result<Levels, LoadError>;

impl Task {
    pub(super) fn run(
        &self,
        runtime: &Runtime,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Outcome {
        let (scan, name) = match &self.input {
            Input::Resident(scan) => (scan.clone(), "levels of detail".into()),
            Input::Part(place, part) => {
                let scan = place.read_part(*part, runtime, is_cancelled)?;
                (Versioned::new(scan), place.part_name(*part))
            }
        };
        self.has_read.store(true, Ordering::Relaxed);
        let levels = if self.merges {
            // Nobody hears of a build that was cancelled.
            let built = Hierarchy::build(&scan, runtime, is_cancelled).map_err(|_| OutOfMemory);
            built.map(|hierarchy| Levels {
                hierarchy: Arc::new(hierarchy),
                is_merged: true,
            })
        } else {
            Levels::flat(&scan)
        };
        levels.map_err(|error| LoadError::new(&name, Cause::from(error)))
    }
}
