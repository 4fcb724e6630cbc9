//! What is resident of one scan, and what the last frame wanted of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tidemark_layout::splats::planes;

use super::task::{Input, Levels, Task};
use crate::Versioned;
use crate::place::{Place, slots};
use crate::scan::Scan;

/// A part takes this long to fade in.
pub(super) const FADE_TIME: Duration = Duration::from_millis(300);

/// How much a frame wants a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    #[default]
    Unwanted,
    /// It is coarser than what is needed, and stands in until that arrives or once the view moves.
    Spare,
    Needed,
}

pub(super) struct Running {
    pub(super) since: Duration,
    has_read: Arc<AtomicBool>,
}

/// What is loaded and evicted as one: a part of a place, or the levels of a resident scan.
pub(crate) struct Unit {
    pub(super) input: Input,
    pub(crate) levels: Option<Levels>,
    pub(super) demand: Demand,
    /// The greatest is loaded first.
    pub(super) priority: f32,
    /// Whether it is wanted with a merged hierarchy.
    pub(super) merges: bool,
    /// When it was last wanted or drawn.
    pub(super) last_used: Duration,
    /// Whether the last frame drew it.
    pub(super) is_shown: bool,
    /// When it arrived, until it has faded in.
    pub(super) fading_since: Option<Duration>,
    pub(super) running: Option<Running>,
    /// When its last load failed, and why.
    pub(super) failure: Option<(Duration, String)>,
    /// Whether the user has been told that it is slow.
    pub(super) is_slow: bool,
}

impl Unit {
    fn new(input: Input) -> Self {
        Self {
            input,
            levels: None,
            demand: Demand::Unwanted,
            priority: 0.0,
            merges: false,
            last_used: Duration::ZERO,
            is_shown: false,
            fading_since: None,
            running: None,
            failure: None,
            is_slow: false,
        }
    }

    pub(crate) fn want(&mut self, demand: Demand, priority: f32, merges: bool) {
        self.demand = self.demand.max(demand);
        self.priority += priority;
        self.merges = merges;
    }

    /// Its weight against the level that it replaces, from 0 to 1. Asking counts as a use.
    pub(crate) fn presence(&mut self, now: Duration) -> f32 {
        self.last_used = now;
        self.is_shown = true;
        let elapsed = self.fading_since.map(|since| now.saturating_sub(since));
        elapsed.map_or(1.0, |time| time.div_duration_f32(FADE_TIME).min(1.0))
    }

    pub(crate) fn is_needed(&self) -> bool {
        self.demand == Demand::Needed
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn is_part(&self) -> bool {
        matches!(self.input, Input::Part(..))
    }

    /// Whether it is wanted, and not resident as it is wanted.
    pub(super) fn is_lacking(&self) -> bool {
        let will_do = |levels: &Levels| levels.is_merged || !self.merges;
        self.demand > Demand::Unwanted && !self.levels.as_ref().is_some_and(will_do)
    }

    /// For how long its job has been reading, if it still is.
    pub(super) fn reading_time(&self, now: Duration) -> Option<Duration> {
        let running = self.running.as_ref()?;
        (!running.has_read.load(Ordering::Relaxed)).then(|| now.saturating_sub(running.since))
    }

    pub(super) fn start(&mut self, now: Duration) -> Task {
        let has_read = Arc::default();
        self.running = Some(Running {
            since: now,
            has_read: Arc::clone(&has_read),
        });
        Task {
            input: self.input.clone(),
            merges: self.merges,
            has_read,
        }
    }
}

/// One scan, however many entities draw it.
pub(crate) struct Asset {
    pub(super) generation: u64,
    /// If the scan is its overview.
    pub(crate) place: Option<Arc<Place>>,
    /// The scan itself, and then each of the place's parts.
    pub(crate) units: Vec<Unit>,
    /// The highest of the parts that have been read, since finer levels may have more bands.
    pub(super) sh_degree: u32,
    pub(super) is_in_world: bool,
}

impl Asset {
    pub(super) fn new(scan: &Versioned<Scan>, place: Option<&Arc<Place>>) -> Self {
        let mut units = vec![Unit::new(Input::Resident(scan.clone()))];
        units[0].levels = Levels::flat(scan).ok();
        if let Some(place) = place {
            let part = |part| Unit::new(Input::Part(Arc::clone(place), part));
            units.extend((0..place.part_slots.len()).map(part));
        }
        Self {
            generation: scan.generation(),
            place: place.cloned(),
            units,
            sh_degree: scan.sh_degree(),
            is_in_world: true,
        }
    }

    /// The memory that a part will take, at most.
    pub(crate) fn part_bytes(&self, part: usize) -> u64 {
        let Some(place) = &self.place else { return 0 };
        let own = place.part_slots[part] as u64 * planes(self.sh_degree) as u64 * 4;
        // Merged levels add about half, and a tree's nodes under a hundredth.
        own * if place.is_measured { 102 } else { 160 } / 100
    }

    /// The same for all its parts together.
    pub(crate) fn all_bytes(&self) -> u64 {
        (1..self.units.len())
            .map(|it| self.part_bytes(it - 1))
            .sum()
    }

    /// The memory that a unit takes of the limit, or will once its job ends.
    pub(super) fn bytes_taken(&self, index: usize) -> u64 {
        let unit = &self.units[index];
        match &unit.levels {
            _ if !unit.is_part() => 0,
            Some(levels) => levels.bytes().min(self.part_bytes(index - 1)),
            None if unit.running.is_some() => self.part_bytes(index - 1),
            None => 0,
        }
    }
}

/// The splats of a scan at its finest level, with their padding.
pub(crate) fn finest_slots(scan: &Scan, place: Option<&Arc<Place>>) -> u64 {
    place.map_or(slots(scan.len()), |place| place.finest_slots) as u64
}
