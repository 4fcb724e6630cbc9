//! Mesh rendering, in two phases. Runs of triangles are set up and binned; then each [`tile`] is
//! rasterised into a visibility buffer with 4× MSAA, and shaded.

mod brdf;
mod corners;
mod lighting;
mod panorama;
mod placed;
mod raster;
mod resolve;
mod sampler;
mod setup;
mod shade;
mod shadows;
mod specks;
mod surface;
mod tile;
mod tone;

use fearless_simd::dispatch;
use glam::UVec2;
pub(crate) use panorama::draw_panorama;
use setup::{Survivors, set_up_triangles};
pub(crate) use shadows::ShadowMap;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::mesh::Environment;
use tidemark_graph::{Cascades, FrameGraph, MeshDraws, MeshesPass, RenderError, Size};

use crate::bins::{Bins, Entry, Grid};
use crate::layer::{MeshTile, TILE_BYTES, TILE_SIDE};
use crate::{Machine, at_least, no_room};

/// Fewer triangles than this are not worth a thread.
const MIN_RUN_TRIANGLES: u32 = 2048;
const RUNS_PER_THREAD: u32 = 4;

/// What one view draws.
#[derive(Clone, Copy)]
struct Draws<'a> {
    graph: &'a FrameGraph,
    seen: &'a MeshDraws,
    is_shadow: bool,
}

struct Worker {
    entries: Vec<Entry>,
    transparent: Vec<Entry>,
    scratch: Box<tile::Scratch>,
}

impl Default for Worker {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            transparent: Vec::new(),
            scratch: bytemuck::zeroed_box(),
        }
    }
}

/// Buffers reused across frames.
#[derive(Default)]
pub(crate) struct Renderer {
    /// For each run. An entry's key gives the run.
    survivors: Vec<Survivors>,
    bins: Vec<Bins>,
    workers: Vec<Worker>,
}

impl Renderer {
    pub(crate) fn draw_shadows(
        &mut self,
        machine: &Machine,
        graph: &FrameGraph,
        cascades: &Cascades,
        size: Size,
        map: &mut ShadowMap,
    ) -> Result<(), RenderError> {
        for (seen, tiles) in cascades.iter().flatten().zip(&mut map.cascades) {
            let draws = Draws {
                graph,
                seen,
                is_shadow: true,
            };
            self.each_tile(machine, &draws, size, tiles, |job, _, scratch, tile| {
                tile::rasterise_at(machine.level, job, &mut scratch.opaque);
                tile.clear();
                if scratch.opaque.touched != 0 {
                    tile.extend(scratch.opaque.by_pixel());
                }
            })?;
        }
        Ok(())
    }

    pub(crate) fn draw(
        &mut self,
        machine: &Machine,
        graph: &FrameGraph,
        pass: &MeshesPass,
        shadows: Option<&ShadowMap>,
        tiles: &mut Vec<MeshTile>,
    ) -> Result<(), RenderError> {
        let environment = graph.environment.as_ref();
        let environment = environment.filter(|_| pass.lighting.environment.gain > 0.0);
        let scene = shade::Scene {
            graph,
            pass,
            shadows,
            environment: environment.map(Environment::map),
        };
        let draws = Draws {
            graph,
            seen: &pass.seen,
            is_shadow: false,
        };
        let size = graph.opaque_targets[pass.opaque.index()];
        self.each_tile(
            machine,
            &draws,
            size,
            tiles,
            |job, transparent, scratch, tile| {
                tile::draw(machine.level, &scene, job, transparent, scratch, tile);
            },
        )
    }

    /// Calls `draw` with each tile's opaque triangles, and the entries of its transparent ones.
    fn each_tile<T: Default + Send>(
        &mut self,
        machine: &Machine,
        draws: &Draws<'_>,
        size: Size,
        tiles: &mut Vec<T>,
        draw: impl Fn(&raster::Job<'_>, &[Entry], &mut tile::Scratch, &mut T) + Sync,
    ) -> Result<(), RenderError> {
        let grid = Grid::new(size);
        let runs = self.set_up(machine, draws, &grid)?;
        let tile_count = grid.tiles().element_product() as usize;
        memory::claim(tile_count.saturating_sub(tiles.len()) * TILE_BYTES).map_err(no_room)?;
        tiles.resize_with(tile_count, T::default);

        let columns = grid.tiles().x;
        let draw_tile = |worker: &mut Worker, (tile, index): (&mut T, u32)| {
            let at = UVec2::new(index % columns, index / columns);
            worker.entries.clear();
            worker.transparent.clear();
            grid.gather(&self.bins[..runs], at, &mut worker.entries)?;
            memory::reserve(&mut worker.transparent, worker.entries.len())?;
            tile::take_transparent(&mut worker.entries, &mut worker.transparent);
            let job = raster::Job {
                draws,
                survivors: &self.survivors[..runs],
                tile: index as usize,
                entries: &worker.entries,
                corner: (at * TILE_SIDE as u32).as_vec2(),
                inverse_near: draws.seen.view.near.recip(),
                opaque: None,
                peeled: None,
            };
            draw(&job, &worker.transparent, &mut worker.scratch, tile);
            Ok::<_, OutOfMemory>(())
        };
        machine
            .try_for_each_with(&mut self.workers, tiles.iter_mut().zip(0..), draw_tile)
            .map_err(no_room)
    }

    /// Returns the number of runs.
    fn set_up(
        &mut self,
        machine: &Machine,
        draws: &Draws<'_>,
        grid: &Grid,
    ) -> Result<usize, RenderError> {
        let total = draws.seen.numbered()?;
        let run_len = total
            .div_ceil(RUNS_PER_THREAD * machine.runtime.threads() as u32)
            .clamp(MIN_RUN_TRIANGLES, specks::MAX_RUN_TRIANGLES);
        let runs = total.div_ceil(run_len) as usize;
        let survivors = at_least(&mut self.survivors, runs);
        let jobs = survivors
            .iter_mut()
            .zip(at_least(&mut self.bins, runs))
            .zip(0..);
        let set_up_run = |((survivors, bins), index): ((&mut Survivors, &mut Bins), u32)| {
            survivors.triangles.clear();
            survivors.specks.clear(grid);
            survivors.first_number = index * run_len;
            bins.clear(grid);
            let numbers = index * run_len..total.min((index + 1).saturating_mul(run_len));
            let mut run = setup::Run {
                index,
                grid,
                bins,
                survivors,
            };
            dispatch!(machine.level, simd => set_up_triangles(simd, draws, numbers, &mut run));
        };
        machine.runtime.for_each(jobs, set_up_run);
        if survivors.iter().any(|run| run.specks.is_out_of_memory()) {
            return Err(RenderError::OutOfMemory);
        }
        Ok(runs)
    }
}
