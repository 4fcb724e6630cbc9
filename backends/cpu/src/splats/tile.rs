//! One tile's part in each wave: it gathers the splats that are due, sorts them and blends them.

use std::time::Duration;

use fearless_simd::dispatch;
use glam::UVec2;
use tidemark_graph::memory::{self, OutOfMemory};

use super::waves::Waves;
use super::{Slot, blend, sort};
use crate::Machine;
use crate::bins::{Bins, Entry, Grid};
use crate::layer::{Layer, Tile};
use crate::simd::{CAN_PREFETCH, prefetch};

/// What all tiles read in a wave.
pub(super) struct Wave<'a> {
    pub(super) machine: &'a Machine,
    pub(super) waves: &'a Waves,
    pub(super) grid: &'a Grid,
    pub(super) bins: &'a [Bins],
    pub(super) footprints: &'a [Slot],
    pub(super) keep_depth: bool,
    pub(super) opaque: Option<&'a Layer>,
}

/// A tile, from one wave to the next.
#[derive(Default)]
pub(super) struct TileState {
    pub(super) index: usize,
    /// An estimate of its work in this wave, for scheduling.
    pub(super) cost: usize,
    /// Its blocks that are not yet opaque.
    pub(super) open: u64,
    pub(super) tile: Tile,
    /// Splats from its own bins that lie behind the waves so far.
    pub(super) waiting: Vec<Entry>,
}

/// One thread's buffers and times.
#[derive(Default)]
pub(super) struct Worker {
    entries: Vec<Entry>,
    later: Vec<Entry>,
    sorter: sort::Sorter,
    blender: blend::Blender,
    pub(super) sorting: Duration,
    pub(super) blending: Duration,
}

impl Worker {
    pub(super) fn draw(
        &mut self,
        wave: &Wave<'_>,
        state: &mut TileState,
    ) -> Result<(), OutOfMemory> {
        let columns = wave.grid.tiles().x;
        let at = UVec2::new(state.index as u32 % columns, state.index as u32 / columns);
        let mut stopwatch = wave.machine.runtime.stopwatch();
        self.entries.clear();
        if state.open != 0 {
            tracing::trace_span!("sort").in_scope(|| self.sort(wave, state, at))?;
        }
        self.sorting += stopwatch.lap();

        let _span = tracing::trace_span!("blend").entered();
        let opaque = wave.opaque.map(|layer| &layer.tiles[state.index]);
        let job = blend::Job {
            entries: &self.entries,
            footprints: wave.footprints,
            at,
            keep_depth: wave.keep_depth,
            opaque: opaque.filter(|tile| !tile.blocks.is_empty()),
        };
        if !job.entries.is_empty() || job.opaque.is_some() {
            state
                .tile
                .reserve(wave.keep_depth || job.opaque.is_some())?;
        }
        if !job.entries.is_empty() {
            let TileState { tile, open, .. } = state;
            dispatch!(wave.machine.level, simd => self.blender.blend(simd, &job, tile, open));
        }
        if let Some(opaque) = job.opaque.filter(|_| wave.waves.is_last()) {
            blend::close_tile(opaque, &mut state.tile);
        }
        self.blending += stopwatch.lap();
        Ok(())
    }

    /// Leaves the splats that are due in `entries`, nearest first.
    fn sort(
        &mut self,
        wave: &Wave<'_>,
        state: &mut TileState,
        at: UVec2,
    ) -> Result<(), OutOfMemory> {
        memory::extend_from_slice(&mut self.entries, &state.waiting)?;
        let own = wave.grid.gather(wave.bins, at, &mut self.entries)?;
        let is_only_wave = wave.waves.is_first() && wave.waves.is_last();
        let is_in_order = is_only_wave && own == self.entries.len();
        if !is_only_wave {
            self.keep_due(own, wave.waves.end_key, state)?;
        }

        // Unsorted entries are in memory order, which is the quickest way to cache their footprints.
        if !CAN_PREFETCH {
            let touch = |all, entry: &Entry| all ^ wave.footprints[entry.slot()].0.colour;
            std::hint::black_box(self.entries.iter().fold(0, touch));
        }
        let fetch = |entry: &Entry| prefetch(wave.footprints, entry.slot());
        dispatch!(wave.machine.level, _simd => self.sorter.sort(&mut self.entries, fetch))?;
        if !is_in_order {
            wave.waves.settle_ties(&mut self.entries);
        }
        Ok(())
    }

    /// Drops the entries that touch no open block, and sets aside those that are not yet due. After
    /// the first `own`, entries come from coarse bins, which keep them.
    fn keep_due(
        &mut self,
        own: usize,
        end_key: u32,
        state: &mut TileState,
    ) -> Result<(), OutOfMemory> {
        let len = self.entries.len();
        if self.later.len() < len {
            memory::resize(&mut self.later, len, Entry::default())?;
        }
        let mut due = 0;
        let mut later = 0;
        // Each entry is written to both lists, since a branch would be unpredictable.
        for index in 0..len {
            let entry = self.entries[index];
            let is_seen = entry.parts() & state.open != 0;
            let is_due = entry.key() < end_key;
            self.entries[due] = entry;
            self.later[later] = entry;
            due += usize::from(is_seen & is_due);
            later += usize::from(is_seen & !is_due & (index < own));
        }
        self.entries.truncate(due);
        state.waiting.clear();
        memory::extend_from_slice(&mut state.waiting, &self.later[..later])
    }
}
