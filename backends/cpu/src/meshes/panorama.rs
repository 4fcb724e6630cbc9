//! Shows the environment through what a layer leaves uncovered.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::UVec2;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::mesh::Map;
use tidemark_layout::materials::Panorama;

use super::lighting::radiance_toward;
use super::tone::{display, tone_mapped};
use crate::Machine;
use crate::layer::{BLOCKS, Block, Layer, POSITIONS, TILE_SIDE, Tile};
use crate::simd::*;

pub(crate) fn draw_panorama(
    machine: &Machine,
    map: &Map,
    params: &Panorama,
    layer: &mut Layer,
) -> Result<(), OutOfMemory> {
    let columns = params.size.x.div_ceil(TILE_SIDE as u32);
    let tiles = layer.tiles.iter_mut().zip(0..);
    machine.try_for_each_with(&mut Vec::new(), tiles, |(), (tile, index)| {
        if tile.blocks.is_empty() {
            tile.depth_sums.clear();
            memory::resize(&mut tile.blocks, BLOCKS, Block::CLEAR)?;
        }
        let corner = UVec2::new(index % columns, index / columns) * TILE_SIDE as u32;
        dispatch!(machine.level, simd => draw_tile(simd, map, params, corner, tile));
        Ok(())
    })
}

#[inline(always)]
fn draw_tile<S: Simd>(simd: S, map: &Map, params: &Panorama, corner: UVec2, tile: &mut Tile) {
    for (block, [x, y]) in tile.blocks.iter_mut().zip(&POSITIONS.0) {
        let transmittance = Floats::load_array(simd, block.transmittance);
        if transmittance.simd_le(0.0).all_true() {
            continue;
        }
        let at = V2::new(Floats::load_array(simd, *x), Floats::load_array(simd, *y));
        let at = at + corner.as_vec2();
        let ray = V3::scaled(params.per_column, at.x) + V3::scaled(params.per_row, at.y);
        let level = Floats::splat(simd, params.level);
        let light = radiance_toward(map, &params.light, &(ray + params.first_ray), &level);
        let colour = display(tone_mapped(light * params.exposure, params.tone_mapping));
        for (sum, behind) in block.colour.iter_mut().zip(colour.to_array()) {
            *sum = *transmittance.mul_add(behind, Floats::load_array(simd, *sum));
        }
    }
}
