//! A scan whose file has its own levels of detail, in parts that are read when a view needs them.

use std::io;
use std::sync::Arc;

use glam::Vec3;
use serde::Deserialize;
use tidemark_layout::splats::CHUNK_SPLATS;
use tidemark_lod::{Distortion, Tree};

use crate::formats::{self, Cause, File, Home, Leaf, LoadError, StreamedSog};
use crate::memory::OutOfMemory;
use crate::scan::{Chunk, Frustum, Scan};
use crate::{Runtime, Versioned};

/// A leaf's box holds each splat to one standard deviation, so none is wider than half its
/// diagonal, and none shows beyond 3.4 of them.
const MAX_REACH_DIAGONALS: f32 = 1.7;
/// Nearly all of a leaf's splats show only this near its box.
const USUAL_REACH_DIAGONALS: f32 = 0.1;

/// A chunk of a leaf is likely to be in view if one of its splats is this near to the frustum.
const CHUNK_DIAGONALS: f32 = 0.18;
const LEAF_SAMPLES: usize = 16;

/// Opens a file by its name in a library.
pub(crate) type Open = Arc<dyn Fn(&str) -> io::Result<Box<dyn File>> + Send + Sync>;

/// A streamed SOG: its tree and its coarsest level, and the way to its other parts.
pub struct Place {
    /// Its index file or zip.
    name: String,
    /// The length of the folder in that name.
    folder_len: usize,
    open: Open,
    sog: StreamedSog,
    pub(crate) overview: Versioned<Scan>,
    pub(crate) environment: Option<Versioned<Scan>>,
    /// Each leaf's levels, relative to the overview's origin.
    pub(crate) chains: Tree,
    samples: Vec<Option<[Vec3; LEAF_SAMPLES]>>,
    /// For each leaf, likewise: bounds outside which none of its splats can show.
    pub(crate) outer_bounds: Vec<Chunk>,
    /// Whether the file says how far each level is from the finest. Other writers' levels are too
    /// poor to be drawn as they are.
    pub(crate) is_measured: bool,
    /// The splats of each part, and of the finest level, with their padding.
    pub(crate) part_slots: Vec<usize>,
    pub(crate) finest_slots: usize,
    /// What could not be read on opening.
    pub(crate) failures: Vec<String>,
}

/// What a group of this many splats takes of a budget, or of memory.
pub(crate) fn slots(count: usize) -> usize {
    count.saturating_add(CHUNK_SPLATS as usize - 1) & !(CHUNK_SPLATS as usize - 1)
}

impl Place {
    /// `name` starts with `folder`. `None` unless it is a streamed SOG of which some level can be
    /// read.
    pub(crate) fn open(name: &str, folder: &str, open: &Open, runtime: &Runtime) -> Option<Self> {
        let in_folder = |file: &str| open(&format!("{folder}{file}"));
        let mut sog = StreamedSog::open(&name[folder.len()..], &in_folder)?;
        let mut failures = Vec::new();
        let overview = sog.read_overview(&in_folder, runtime, &mut failures).ok()?;
        let environment = sog.read_environment(&in_folder, runtime).transpose();
        let environment = environment.unwrap_or_else(|cause| {
            failures.push(cause);
            None
        });
        let describe = |cause| LoadError::new(name, cause).to_string();
        let mut place = Self {
            name: name.into(),
            folder_len: folder.len(),
            open: Arc::clone(open),
            overview: Versioned::new(formats::drawable(name, overview).ok()?),
            environment: environment.map(Versioned::new),
            chains: Tree::default(),
            samples: Vec::new(),
            outer_bounds: Vec::new(),
            is_measured: true,
            part_slots: vec![0; sog.parts().len()],
            finest_slots: 0,
            failures: failures.into_iter().map(describe).collect(),
            sog,
        };
        place.measure().ok()?;
        Some(place)
    }

    fn measure(&mut self) -> Result<(), OutOfMemory> {
        let mut chain = Vec::new();
        for leaf in self.sog.leaves() {
            let mut bounds = self.bounds(leaf);
            self.outer_bounds.push(bounds);
            bounds.reach *= USUAL_REACH_DIAGONALS / MAX_REACH_DIAGONALS;
            let finest = leaf.levels[0].count;
            self.finest_slots = self.finest_slots.saturating_add(slots(finest));
            chain.clear();
            for level in &leaf.levels {
                let json = level.distortion.as_ref();
                let stated = json.and_then(|json| Distortion::deserialize(json).ok());
                self.is_measured &= stated.is_some() || chain.is_empty() || level.count == 0;
                let estimate = Distortion::estimate([bounds.min, bounds.max], level.count, finest);
                chain.push((level.count, stated.unwrap_or(estimate)));
                if let Home::Part { part, .. } = level.home {
                    let total = &mut self.part_slots[part];
                    *total = total.saturating_add(slots(level.count));
                }
            }
            self.chains.push_chain(bounds, &chain)?;
            self.samples.push(self.sample(leaf));
        }
        Ok(())
    }

    /// The box that the file gives a leaf, widened to hold its splats in the overview, since the
    /// parts may have been moved after the tree was written.
    fn bounds(&self, leaf: &Leaf) -> Chunk {
        let origin = self.overview.origin();
        let [mut min, mut max] = leaf.bounds.map(|corner| (corner - origin).as_vec3());
        if let Some(Home::Overview(group)) = leaf.levels.last().map(|level| level.home) {
            let splats = &self.overview.groups()[group];
            let chunks = [splats.start, splats.end].map(|it| it.div_ceil(CHUNK_SPLATS as usize));
            for chunk in &self.overview.chunks()[chunks[0]..chunks[1]] {
                min = min.min(chunk.min);
                max = max.max(chunk.max);
            }
        }
        let reach = MAX_REACH_DIAGONALS * min.distance(max);
        Chunk { min, max, reach }
    }

    /// Some centres of a leaf's coarsest level, relative to the overview's origin.
    fn sample(&self, leaf: &Leaf) -> Option<[Vec3; LEAF_SAMPLES]> {
        let Home::Overview(group) = leaf.levels.last()?.home else {
            return None;
        };
        let splats = self
            .overview
            .groups()
            .get(group)
            .filter(|it| !it.is_empty())?;
        Some(std::array::from_fn(|sample| {
            let index = splats.start + (2 * sample + 1) * splats.len() / (2 * LEAF_SAMPLES);
            (self.overview.stored(index).centre - self.overview.origin()).as_vec3()
        }))
    }

    /// The fraction of a leaf's chunks that is likely to be in view.
    pub(crate) fn fraction_in_view(&self, leaf: usize, frustum: &Frustum) -> f32 {
        let bounds = &self.outer_bounds[leaf];
        let Some(samples) = &self.samples[leaf] else {
            return 1.0;
        };
        if frustum.surrounds(bounds) {
            return 1.0;
        }
        let reach = CHUNK_DIAGONALS * bounds.min.distance(bounds.max);
        let is_seen = |&&centre: &&Vec3| {
            let chunk = Chunk {
                min: centre,
                max: centre,
                reach,
            };
            frustum.sees(&chunk)
        };
        samples.iter().filter(is_seen).count() as f32 / LEAF_SAMPLES as f32
    }

    pub(crate) fn leaves(&self) -> &[Leaf] {
        self.sog.leaves()
    }

    /// The number of splats at its finest level, with its environment.
    pub fn splat_count(&self) -> u64 {
        let finest = self.leaves().iter().map(|it| it.levels[0].count as u64);
        finest.sum::<u64>() + self.environment.as_ref().map_or(0, |it| it.len() as u64)
    }

    fn folder(&self) -> &str {
        &self.name[..self.folder_len]
    }

    /// A part's name in messages.
    pub(crate) fn part_name(&self, part: usize) -> String {
        format!("{}: {:?}", self.name, self.sog.parts()[part])
    }

    /// The name of the file at which the reading of a part starts.
    pub(crate) fn first_file(&self, part: usize) -> Option<String> {
        Some(format!("{}{}", self.folder(), self.sog.first_file(part)?))
    }

    pub(crate) fn error(&self, cause: impl Into<Cause>) -> LoadError {
        LoadError::new(&self.name, cause)
    }

    /// `is_cancelled` is asked before each file.
    pub(crate) fn read_part(
        &self,
        part: usize,
        runtime: &Runtime,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Scan, LoadError> {
        let in_folder = |file: &str| {
            if is_cancelled() {
                return Err(io::Error::other("the load was cancelled"));
            }
            (self.open)(&format!("{}{file}", self.folder()))
        };
        let scan = self.sog.read_part(part, &in_folder, runtime);
        scan.map_err(|cause| self.error(cause))
    }

    /// Reads all of its finest level as one scan.
    pub fn read_whole(&self, runtime: &Runtime) -> Result<Scan, LoadError> {
        let file = (self.open)(&self.name).map_err(|error| self.error(error))?;
        let in_folder = |file: &str| (self.open)(&format!("{}{file}", self.folder()));
        Ok(formats::load(&self.name, file, &in_folder, runtime)?.0)
    }
}

impl std::fmt::Debug for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Place({})", self.name)
    }
}
