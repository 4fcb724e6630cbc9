//! 3D Gaussian Splatting (Kerbl et al. 2023), in two phases, with a sort for each tile and no
//! global one.
//!
//! First, runs of chunks are projected a batch at a time, and each splat is dropped into the bins
//! that it covers. Then each tile sorts its own bin and blends it from front to back, until all its
//! blocks are opaque.

mod blend;
mod project;
mod round;
mod sort;

use std::time::Duration;

use fearless_simd::dispatch;
use glam::UVec2;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::{RenderError, Size, SplatsPass, Stages};
use tidemark_layout::splats::{CHUNK_SPLATS, Footprint};

use crate::bins::{self, Bins, Entry, Grid};
use crate::layer::{Layer, Tile};
use crate::simd::{CAN_PREFETCH, prefetch};
use crate::{Machine, at_least, no_room};

/// Runs of chunks for each thread: enough that they finish together.
const RUNS_PER_THREAD: usize = 4;

/// A footprint that never straddles two cache lines.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Slot(Footprint);

/// Buffers reused across frames.
#[derive(Default)]
pub(crate) struct Renderer {
    /// A slot for every splat of every visible chunk.
    footprints: Vec<Slot>,
    /// One for each run. Taken in order, they hold the splats in the order of their slots.
    bins: Vec<Bins>,
    /// Tiles with their estimated costs, the costliest first.
    schedule: Vec<(usize, usize, Tile)>,
    workers: Vec<Worker>,
}

#[derive(Default)]
struct Worker {
    entries: Vec<Entry>,
    sorter: sort::Sorter,
    blender: blend::Blender,
    sorting: Duration,
    blending: Duration,
}

impl Renderer {
    pub(crate) fn draw(
        &mut self,
        machine: &Machine,
        pass: &SplatsPass,
        size: Size,
        opaque: Option<&Layer>,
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
        let missing_slots = pass.slots().saturating_sub(self.footprints.len());
        memory::reserve(&mut self.footprints, missing_slots).map_err(no_room)?;
        let runs = self.project(machine, pass, &grid);
        stages.add(pass.stage("project"), stopwatch.lap());
        self.sort_and_blend(machine, runs, size, pass.keep_depth, opaque, layer)
            .map_err(no_room)?;

        // Sorting and blending alternate on every thread, so the wall time is split between them in
        // proportion.
        let wall = stopwatch.lap();
        let sorting: Duration = self
            .workers
            .iter_mut()
            .map(|worker| std::mem::take(&mut worker.sorting))
            .sum();
        let blending: Duration = self
            .workers
            .iter_mut()
            .map(|worker| std::mem::take(&mut worker.blending))
            .sum();
        let sort = wall
            .mul_f64(sorting.div_duration_f64((sorting + blending).max(Duration::from_nanos(1))));
        stages.extend([
            (pass.stage("sort"), sort),
            (pass.stage("blend"), wall.saturating_sub(sort)),
        ]);
        Ok(())
    }

    /// Returns the number of runs.
    fn project(&mut self, machine: &Machine, pass: &SplatsPass, grid: &Grid) -> usize {
        let chunks = pass.slots() / CHUNK_SPLATS as usize;
        let is_shared = machine.runtime.threads() > 1;
        let runs = if is_shared {
            machine.runtime.threads() * RUNS_PER_THREAD
        } else {
            1
        };
        let run_chunks = chunks.div_ceil(runs).max(1);
        let chunk_slots = CHUNK_SPLATS as usize;
        let runs = chunks.div_ceil(run_chunks);

        let jobs = at_least(&mut self.footprints, chunks * chunk_slots)
            .chunks_mut(run_chunks * chunk_slots)
            .zip(at_least(&mut self.bins, runs));
        machine.runtime.for_each(jobs.enumerate(), |(run, (footprints, bins))| {
            let _span = tracing::trace_span!("project").entered();
            if is_shared {
                bins.lists_mut().for_each(claim);
            }
            bins.clear(grid);
            let all = pass.scans.iter().flat_map(|draw| draw.chunks.iter().map(move |chunk| (draw, chunk)));
            for ((rank, (draw, chunk)), out) in
                all.enumerate().skip(run * run_chunks).zip(footprints.chunks_mut(chunk_slots))
            {
                if is_shared {
                    claim(out);
                }
                let first_slot = rank * chunk_slots;
                dispatch!(machine.level, simd => project::chunk(simd, draw, chunk, first_slot, out, grid, bins));
            }
        });
        runs
    }

    fn sort_and_blend(
        &mut self,
        machine: &Machine,
        runs: usize,
        size: Size,
        keep_depth: bool,
        opaque: Option<&Layer>,
        layer: &mut Layer,
    ) -> Result<(), OutOfMemory> {
        let bins = &self.bins[..runs];
        let footprints = &self.footprints;
        let grid = Grid::new(size);
        let tiles = grid.tiles();
        layer
            .tiles
            .resize_with(tiles.element_product() as usize, Tile::default);
        let weight = |index| bins.iter().map(|bins| bins.weight(index)).sum();
        self.schedule.extend(
            layer
                .tiles
                .iter_mut()
                .enumerate()
                .map(|(index, tile)| (weight(index), index, std::mem::take(tile))),
        );
        self.schedule
            .sort_unstable_by_key(|&(weight, ..)| std::cmp::Reverse(weight));

        let jobs = self.schedule.iter_mut();
        let outcome = machine.try_for_each_with(&mut self.workers, jobs, |worker, (_, index, tile)| {
            let at = UVec2::new(*index as u32 % tiles.x, *index as u32 / tiles.x);
            let mut stopwatch = machine.runtime.stopwatch();
            tracing::trace_span!("sort").in_scope(|| {
                grid.gather(bins, at, &mut worker.entries)?;
                // Unsorted entries are in memory order, which is the quickest way to cache their
                // footprints.
                if !CAN_PREFETCH {
                    std::hint::black_box(worker.entries.iter().fold(0, |all, it| all ^ footprints[it.slot()].0.colour));
                }
                let fetch = |entry: &Entry| prefetch(footprints, entry.slot());
                dispatch!(machine.level, _simd => worker.sorter.sort(&mut worker.entries, fetch))
            })?;
            worker.sorting += stopwatch.lap();
            let _span = tracing::trace_span!("blend").entered();
            let job = blend::Job {
                entries: &worker.entries,
                footprints,
                at,
                size,
                keep_depth,
                opaque: opaque.map(|it| &it.tiles[*index]).filter(|it| !it.blocks.is_empty()),
            };
            if !job.entries.is_empty() || job.opaque.is_some() {
                tile.reserve(keep_depth || job.opaque.is_some())?;
            }
            dispatch!(machine.level, simd => worker.blender.blend(simd, &job, tile));
            worker.blending += stopwatch.lap();
            Ok(())
        });
        self.schedule
            .drain(..)
            .for_each(|(_, index, tile)| layer.tiles[index] = tile);
        outcome
    }
}

/// Takes ownership of cache lines from the cores that last read them, before they are written. A
/// fill requests many lines at once, where scattered writes would stall on each: 200 ns, between
/// cores that share no cache.
fn claim<T: bytemuck::Zeroable>(items: &mut [T]) {
    bytemuck::fill_zeroes(items);
}
