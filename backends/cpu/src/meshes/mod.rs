//! Mesh rendering, in two phases. Runs of triangles are set up and binned; then each tile is
//! rasterised into a visibility buffer with 4× MSAA, and shaded.

mod raster;
mod setup;
mod shade;
mod shadows;

use fearless_simd::dispatch;
use glam::UVec2;
use raster::Samples;
pub(crate) use shadows::ShadowMap;
use tidemark_graph::{Cascades, FrameGraph, MeshDraws, MeshesPass, RenderError, Size, memory};
use tidemark_layout::meshes::Triangle;

use crate::bins::{Bins, Entry, Grid};
use crate::layer::{Layer, TILE_BYTES, TILE_SIDE};
use crate::{Machine, at_least, no_room};

/// Fewer triangles than this are not worth a thread.
const MIN_RUN_TRIANGLES: u32 = 2048;
const RUNS_PER_THREAD: u32 = 4;

/// Buffers reused across frames.
#[derive(Default)]
pub(crate) struct Renderer {
    /// For each run, the triangles that survive culling. An entry's key indexes the run, and its
    /// slot the triangle.
    triangles: Vec<Vec<Triangle>>,
    bins: Vec<Bins>,
    workers: Vec<(Vec<Entry>, Box<Samples>)>,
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
            self.each_tile(machine, graph, seen, size, tiles, |samples, _, tile| {
                tile.clear();
                tile.extend(samples.into_iter().flat_map(Samples::by_pixel));
            })?;
        }
        Ok(())
    }

    /// An opaque target is a layer in which every pixel that the meshes touch has its depth.
    pub(crate) fn draw(
        &mut self,
        machine: &Machine,
        graph: &FrameGraph,
        pass: &MeshesPass,
        shadows: Option<&ShadowMap>,
        opaque: &mut Layer,
    ) -> Result<(), RenderError> {
        let scene = shade::Scene {
            graph,
            pass,
            shadows,
        };
        self.each_tile(
            machine,
            graph,
            &pass.seen,
            graph.opaque_targets[pass.opaque.index()],
            &mut opaque.tiles,
            |samples, corner, tile| {
                tile.blocks.clear();
                if let Some(samples) = samples {
                    dispatch!(machine.level, simd => shade::shade_tile(simd, &scene, samples, corner, tile));
                }
            },
        )
    }

    /// Calls `finish` with each tile's samples, if any triangle reached them, and its first pixel.
    fn each_tile<T: Default + Send>(
        &mut self,
        machine: &Machine,
        graph: &FrameGraph,
        seen: &MeshDraws,
        size: Size,
        tiles: &mut Vec<T>,
        finish: impl Fn(Option<&Samples>, UVec2, &mut T) + Sync,
    ) -> Result<(), RenderError> {
        let grid = Grid::new(size);
        let total = seen.numbered()?;
        let run_len = total
            .div_ceil(RUNS_PER_THREAD * machine.runtime.threads() as u32)
            .clamp(MIN_RUN_TRIANGLES, 1 << 24);
        let runs = total.div_ceil(run_len) as usize;
        let triangles = at_least(&mut self.triangles, runs);
        let bins = at_least(&mut self.bins, runs);
        machine.runtime.for_each(triangles.iter_mut().zip(&mut *bins).zip(0..), |((triangles, bins), run)| {
            triangles.clear();
            bins.clear(&grid);
            let numbers = run * run_len..total.min((run + 1).saturating_mul(run_len));
            dispatch!(machine.level, _simd => setup::set_up_triangles(graph, seen, numbers, |triangle, first, last| {
                bins.add(&grid, first, last, run, triangles.len());
                bins.store(triangles, triangle);
            }));
        });

        let new_tiles = (grid.tiles().element_product() as usize).saturating_sub(tiles.len());
        memory::claim(new_tiles * TILE_BYTES).map_err(no_room)?;
        tiles.resize_with(grid.tiles().element_product() as usize, T::default);
        let columns = grid.tiles().x;
        machine.try_for_each_with(&mut self.workers, tiles.iter_mut().zip(0..), |(entries, samples), (tile, index)| {
            let at = UVec2::new(index % columns, index / columns);
            entries.clear();
            grid.gather(bins, at, entries)?;
            let corner = at * TILE_SIDE as u32;
            dispatch!(machine.level, simd => raster::rasterise(simd, &seen.view, triangles, entries, corner, samples));
            finish((samples.touched != 0).then_some(samples), corner, tile);
            Ok(())
        })
        .map_err(no_room)
    }
}
