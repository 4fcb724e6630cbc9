//! One tile's part in each wave: it gathers the splats that are due, sorts them and blends them.

use std::time::Duration;

use fearless_simd::dispatch;
use glam::UVec2;
use tidemark_graph::DepthKinds;
use tidemark_graph::memory::{self, OutOfMemory};

use super::partition::Partition;
use super::sort::Sorter;
use super::waves::Waves;
use super::{Slot, blend, meshes};
use crate::Machine;
use crate::bins::{Bins, Entry, Grid};
use crate::layer::{MeshTile, Tile};
use crate::simd::{CAN_PREFETCH, prefetch};

/// What all tiles read in a wave.
pub(super) struct Wave<'a> {
    pub(super) machine: &'a Machine,
    pub(super) waves: &'a Waves,
    pub(super) grid: &'a Grid,
    pub(super) bins: &'a [Bins],
    pub(super) footprints: &'a [Slot],
    pub(super) depths: DepthKinds,
    pub(super) opaque: Option<&'a [MeshTile]>,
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
    order: Order,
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
        let mut entries: &[Entry] = &[];
        if state.open != 0 {
            let _span = tracing::trace_span!("sort").entered();
            entries = self.order.sort(wave, state, at)?;
        }
        self.sorting += stopwatch.lap();

        let _span = tracing::trace_span!("blend").entered();
        let opaque = wave.opaque.map(|tiles| &tiles[state.index]);
        let job = blend::Job {
            entries,
            footprints: wave.footprints,
            at,
            depths: wave.depths,
            opaque: opaque.filter(|tile| !tile.all.blocks.is_empty()),
        };
        if !job.entries.is_empty() || job.opaque.is_some() {
            state.tile.reserve(DepthKinds {
                median: wave.depths.median || job.opaque.is_some(),
                ..wave.depths
            })?;
        }
        if !job.entries.is_empty() {
            let TileState { tile, open, .. } = state;
            dispatch!(wave.machine.level, simd => self.blender.blend(simd, &job, tile, open));
        }
        if let Some(opaque) = job.opaque.filter(|_| wave.waves.is_last()) {
            meshes::close_tile(opaque, wave.depths, &mut state.tile);
        }
        self.blending += stopwatch.lap();
        Ok(())
    }
}

/// The buffers in which a tile's splats are put in order.
#[derive(Default)]
struct Order {
    coarse: Vec<Entry>,
    partition: Partition,
    sorter: Sorter,
}

impl Order {
    /// The splats that are due, nearest first.
    fn sort(
        &mut self,
        wave: &Wave<'_>,
        state: &mut TileState,
        at: UVec2,
    ) -> Result<&[Entry], OutOfMemory> {
        self.gather(wave, state, at)?;
        let entries = self.partition.due();

        // Unsorted entries are in memory order, which is the quickest way to cache their footprints.
        if !CAN_PREFETCH {
            let touch = |all, entry: &Entry| all ^ wave.footprints[entry.slot()].0.colour;
            std::hint::black_box(entries.iter().fold(0, touch));
        }
        let fetch = |entry: &Entry| prefetch(wave.footprints, entry.slot());
        let sorter = &mut self.sorter;
        let sorted = dispatch!(wave.machine.level, _simd => Sorter::sort(sorter, entries, fetch))?;
        dispatch!(wave.machine.level, _simd => wave.waves.settle_ties(sorted));
        Ok(sorted)
    }

    /// Partitions the tile's entries, and leaves those that are not yet due with the tile.
    fn gather(
        &mut self,
        wave: &Wave<'_>,
        state: &mut TileState,
        at: UVec2,
    ) -> Result<(), OutOfMemory> {
        self.coarse.clear();
        wave.grid.gather_coarse(wave.bins, at, &mut self.coarse)?;
        let own = wave.grid.own_lists(wave.bins, at);
        let own_len: usize = own.clone().map(<[_]>::len).sum();
        let partition = &mut self.partition;
        partition.reset(state.waiting.len() + own_len + self.coarse.len())?;
        if wave.waves.is_last() && state.open == u64::MAX || wave.waves.is_only() {
            for list in own.chain([&*self.coarse, &state.waiting]) {
                partition.add_due(list);
            }
            return Ok(());
        }

        for list in [&*state.waiting].into_iter().chain(own) {
            partition.add(list, state.open, wave.waves.end_key);
        }
        state.waiting.clear();
        memory::extend_from_slice(&mut state.waiting, partition.later())?;
        // The coarse bins keep their own entries for later waves.
        partition.add(&self.coarse, state.open, wave.waves.end_key);
        Ok(())
    }
}
