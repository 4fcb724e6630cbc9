//! Composites a layer over a solid colour, and quantises to 8 bits.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16};
use tidemark_layout::splats::Backdrop;

use crate::Machine;
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, Block, Layer, TILE_BLOCKS, TILE_SIDE, Tile};

pub(crate) fn draw(machine: &Machine, layer: &Layer, backdrop: &Backdrop, pixels: &mut [[u8; 4]]) {
    let width = backdrop.width as usize;
    let bands = pixels
        .chunks_mut(width * TILE_SIDE)
        .zip(layer.tiles.chunks(width.div_ceil(TILE_SIDE)));
    machine.runtime.for_each(
        bands,
        |(rows, tiles)| dispatch!(machine.level, simd => band(simd, tiles, backdrop, rows)),
    );
}

#[inline(always)]
fn band<S: Simd>(simd: S, tiles: &[Tile], backdrop: &Backdrop, rows: &mut [[u8; 4]]) {
    let width = backdrop.width as usize;
    let clear = composite(simd, &Block::CLEAR, backdrop);
    let mut drawn = [clear; TILE_BLOCKS];
    let mut right = 0;
    for run in tiles.chunk_by(|a, b| a.blocks.is_empty() && b.blocks.is_empty()) {
        let tile = &run[0];
        let left = right;
        right = width.min(left + run.len() * TILE_SIDE);
        if tile.blocks.is_empty() {
            for row in rows.chunks_mut(width) {
                row[left..right].fill(clear[0][0]);
            }
        }
        for (blocks, rows) in tile
            .blocks
            .as_chunks::<TILE_BLOCKS>()
            .0
            .iter()
            .zip(rows.chunks_mut(width * BLOCK_SIDE))
        {
            for (out, block) in drawn.iter_mut().zip(blocks) {
                *out = composite(simd, block, backdrop);
            }
            for (y, row) in rows.chunks_mut(width).enumerate() {
                let line = drawn.map(|block| block[y % BLOCK_SIDE]);
                match row[left..].first_chunk_mut::<TILE_SIDE>() {
                    Some(whole) => whole.copy_from_slice(line.as_flattened()),
                    None => row[left..].copy_from_slice(&line.as_flattened()[..width - left]),
                }
            }
        }
    }
}

/// A block's pixels, row by row.
#[inline(always)]
fn composite<S: Simd>(
    simd: S,
    block: &Block,
    backdrop: &Backdrop,
) -> [[[u8; 4]; BLOCK_SIDE]; BLOCK_SIDE] {
    let transmittance = f32x16::load_array(simd, block.transmittance);
    let alpha = transmittance.mul_add(-(backdrop.transparent as f32), 1.0);
    let mut packed = alpha.mul_add(255.0, 0.5).to_int::<i32x16<S>>() << 24;
    let mut scale = alpha;
    if backdrop.transparent != 0 {
        scale = 1.0 / alpha.max(1.0 / 255.0);
    }
    for channel in 0..3 {
        let colour = transmittance.mul_add(
            backdrop.colour[channel],
            f32x16::load_array(simd, block.colour[channel]),
        );
        packed |= (colour * scale)
            .max(0.0)
            .min(1.0)
            .mul_add(255.0, 0.5)
            .to_int::<i32x16<S>>()
            << (8 * channel as u32);
    }
    bytemuck::cast::<[i32; BLOCK_PIXELS], _>(*packed)
}
