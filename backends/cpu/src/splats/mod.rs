//! 3D Gaussian Splatting (Kerbl et al. 2023), with a sort for each tile and no global one.
//!
//! Chunks are drawn in [`waves`], each in two phases. First, runs of chunks are projected a batch at
//! a time, and each splat is dropped into the bins that it covers. Then each [`tile`] sorts its own
//! bin and blends it from front to back, until all its blocks are opaque.

mod blend;
mod meshes;
mod optics;
mod partition;
mod project;
mod round;
mod sort;
mod tile;
mod waves;

use std::time::Duration;

use fearless_simd::dispatch;
pub(crate) use meshes::{lone_meshes, take_tiles};
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::{RenderError, Size, SplatsPass, Stages};
use tidemark_layout::splats::{CHUNK_SPLATS, Footprint};
use tile::{TileState, Wave, Worker};
use waves::{Queued, Waves};

use crate::bins::{self, Bins, Grid};
use crate::layer::{Layer, MeshTile, Tile};
use crate::open_blocks::OpenBlocks;
use crate::{Machine, at_least, claim, no_room};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;
/// Runs of chunks for each thread: enough that they finish together.
const RUNS_PER_THREAD: usize = 4;
/// Beyond this many chunks, a wave's footprints have left every cache before the next frame.
const CACHED_CHUNKS: usize = 2048;
/// Entries that the tiles may keep room for between passes, besides one for each splat in view.
const SPARE_WAITING: usize = 1 << 20;

/// A footprint that never straddles two cache lines.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Slot(Footprint);

/// Buffers reused across frames.
#[derive(Default)]
pub(crate) struct Renderer {
    /// The chunks in a wave, if not the default.
    pub(crate) wave_chunks: Option<usize>,
    /// Splats that occlusion culling has skipped, since this was last reset.
    pub(crate) occluded: u64,
    waves: Waves,
    footprints: Vec<Slot>,
    /// The first holds the large splats that wait from earlier waves. Each run has one of the rest.
    bins: Vec<Bins>,
    open: OpenBlocks,
    tiles: Vec<TileState>,
    workers: Vec<Worker>,
}

impl Renderer {
    pub(crate) fn draw(
        &mut self,
        machine: &Machine,
        pass: &SplatsPass,
        size: Size,
        opaque: Option<&[MeshTile]>,
        layer: &mut Layer,
        stages: &mut Stages,
    ) -> Result<(), RenderError> {
        if pass.slots() > bins::MAX_SLOTS {
            return Err(RenderError::TooLarge {
                what: "splats in view".into(),
                needed: pass.slots() as u64,
                limit: bins::MAX_SLOTS as u64,
            });
        }
        let grid = Grid::new(size);
        let mut stopwatch = machine.runtime.stopwatch();
        let mut tile_time = Duration::ZERO;
        self.open.reset(size);
        self.start(machine, pass, &grid, layer).map_err(no_room)?;
        while !self.waves.is_last() {
            let runs = self.project(machine, pass, &grid).map_err(no_room)?;
            stages.add(pass.stage("project"), stopwatch.lap());
            let wave = Wave {
                machine,
                waves: &self.waves,
                grid: &grid,
                bins: &self.bins[..=runs],
                footprints: &self.footprints,
                depths: pass.depths,
                opaque,
            };
            let tiles = &mut self.tiles[..layer.tiles.len()];
            sort_and_blend(&wave, tiles, &mut self.workers).map_err(no_room)?;
            for state in tiles {
                self.open.set(state.index, state.open);
            }
            Bins::carry_over(&mut self.bins[..=runs], &grid, self.waves.end_key);
            tile_time += stopwatch.lap();
        }
        self.finish(pass, layer);
        self.report(pass, tile_time, stages);
        Ok(())
    }

    fn start(
        &mut self,
        machine: &Machine,
        pass: &SplatsPass,
        grid: &Grid,
        layer: &mut Layer,
    ) -> Result<(), OutOfMemory> {
        for bins in at_least(&mut self.bins, 1 + most_runs(machine)) {
            bins.prepare(grid);
        }
        self.bins[0].drain(false);
        let tile_count = grid.tiles().element_product() as usize;
        layer.tiles.resize_with(tile_count, Tile::default);
        let states = at_least(&mut self.tiles, tile_count);
        for (index, (state, tile)) in states.iter_mut().zip(&mut layer.tiles).enumerate() {
            state.index = index;
            state.open = self.open.get(index);
            state.tile = std::mem::take(tile);
            state.tile.blocks.clear();
            state.waiting.clear();
        }
        self.waves
            .start(&machine.runtime, pass, self.wave_chunks, most_runs(machine))
    }

    /// Projects the next wave, and returns the number of runs.
    fn project(
        &mut self,
        machine: &Machine,
        pass: &SplatsPass,
        grid: &Grid,
    ) -> Result<usize, OutOfMemory> {
        self.waves.advance(&self.open)?;
        let missing_slots = self.waves.slots().saturating_sub(self.footprints.len());
        memory::reserve(&mut self.footprints, missing_slots)?;
        let chunks = &self.waves.chunks;
        let runs = chunks.chunks(chunks.len().div_ceil(most_runs(machine)).max(1));
        let run_count = runs.len();

        // Each run takes the slots from the end of the last run's to the end of its own.
        let mut rest = at_least(&mut self.footprints, self.waves.slots());
        let mut taken = 0;
        let with_slots = |run: &'_ [Queued]| {
            let end = run.last().map_or(taken, |it| it.first_slot + CHUNK_SLOTS);
            let (slots, after) = std::mem::take(&mut rest).split_at_mut(end - taken);
            rest = after;
            (slots, std::mem::replace(&mut taken, end))
        };
        let jobs = runs
            .clone()
            .map(with_slots)
            .zip(runs)
            .zip(&mut self.bins[1..]);
        let is_shared = machine.runtime.threads() > 1;
        let may_be_cached = is_shared && chunks.len() <= CACHED_CHUNKS;
        let open = (!self.waves.is_first()).then_some(&self.open);
        machine
            .runtime
            .for_each(jobs, |(((slots, first_slot), run), bins)| {
                let _span = tracing::trace_span!("project").entered();
                bins.drain(is_shared);
                for chunk in run {
                    let out = &mut slots[chunk.first_slot - first_slot..][..CHUNK_SLOTS];
                    if may_be_cached {
                        claim(out);
                    }
                    let (draw, visible) = chunk.id.find(pass);
                    let job = project::Job {
                        draw,
                        visible,
                        first_slot: chunk.first_slot,
                        grid,
                        open,
                    };
                    dispatch!(machine.level, simd => project::chunk(simd, &job, out, bins));
                }
            });
        Ok(run_count)
    }

    fn finish(&mut self, pass: &SplatsPass, layer: &mut Layer) {
        let states = &mut self.tiles[..layer.tiles.len()];
        // In this order, each tile finds its own list again in the next frame.
        states.sort_unstable_by_key(|state| state.index);
        for (state, tile) in states.iter_mut().zip(&mut layer.tiles) {
            *tile = std::mem::take(&mut state.tile);
        }
        self.occluded += (self.waves.occluded * CHUNK_SLOTS) as u64;

        // As the camera moves, each tile would otherwise keep the memory of its busiest frame.
        let held: usize = states.iter().map(|state| state.waiting.capacity()).sum();
        if !self.waves.is_first() && held > 2 * pass.slots() + SPARE_WAITING {
            for state in states {
                state.waiting = Vec::new();
            }
        }
    }

    /// Sorting and blending alternate on every thread, so their wall time is split between them in
    /// proportion.
    fn report(&mut self, pass: &SplatsPass, wall: Duration, stages: &mut Stages) {
        let mut sorting = Duration::ZERO;
        let mut blending = Duration::ZERO;
        for worker in &mut self.workers {
            sorting += std::mem::take(&mut worker.sorting);
            blending += std::mem::take(&mut worker.blending);
        }
        let both = (sorting + blending).max(Duration::from_nanos(1));
        let sort = wall.mul_f64(sorting.div_duration_f64(both));
        stages.add(pass.stage("sort"), sort);
        stages.add(pass.stage("blend"), wall.saturating_sub(sort));
    }
}

fn sort_and_blend(
    wave: &Wave<'_>,
    tiles: &mut [TileState],
    workers: &mut Vec<Worker>,
) -> Result<(), OutOfMemory> {
    for state in tiles.iter_mut().filter(|state| state.open != 0) {
        let binned: usize = wave
            .bins
            .iter()
            .map(|it| it.of_tile(state.index).len())
            .sum();
        state.cost = binned + state.waiting.len();
    }
    tiles.sort_unstable_by_key(|state| std::cmp::Reverse(state.cost));
    let jobs = tiles
        .iter_mut()
        .filter(|state| state.open != 0 || wave.waves.is_last());
    wave.machine
        .try_for_each_with(workers, jobs, |worker, state| worker.draw(wave, state))
}

fn most_runs(machine: &Machine) -> usize {
    match machine.runtime.threads() {
        1 => 1,
        threads => threads * RUNS_PER_THREAD,
    }
}
