//! A layer in tiles of 8×8 blocks of 4×4 pixels: a tile stays in the L1 cache, and a mask of its
//! blocks is one word.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;
use glam::UVec2;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::{DepthKinds, Size};
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, STOP_TRANSMITTANCE};

use crate::simd::{Floats, Ints, LANES, V3, join};

pub(crate) const BLOCK_SIDE: usize = 4;
pub(crate) const BLOCK_PIXELS: usize = BLOCK_SIDE * BLOCK_SIDE;
/// Blocks along a tile's side.
pub(crate) const TILE_BLOCKS: usize = 8;
pub(crate) const TILE_SIDE: usize = TILE_BLOCKS * BLOCK_SIDE;
pub(crate) const BLOCKS: usize = TILE_BLOCKS * TILE_BLOCKS;
/// The memory of a tile with its depths.
pub(crate) const TILE_BYTES: usize =
    BLOCKS * (size_of::<Block>() + size_of::<[f32; BLOCK_PIXELS]>());

/// The column and the row, in its tile, of each pixel of each block.
pub(crate) static POSITIONS: Positions = {
    let mut positions = [[[0.0; BLOCK_PIXELS]; 2]; BLOCKS];
    let mut index = 0;
    while index < BLOCKS * BLOCK_PIXELS {
        let block = index / BLOCK_PIXELS;
        let pixel = index % BLOCK_PIXELS;
        positions[block][0][pixel] = (block % TILE_BLOCKS * BLOCK_SIDE + pixel % BLOCK_SIDE) as f32;
        positions[block][1][pixel] = (block / TILE_BLOCKS * BLOCK_SIDE + pixel / BLOCK_SIDE) as f32;
        index += 1;
    }
    Positions(positions)
};

#[repr(align(64))]
pub(crate) struct Positions(pub(crate) [[[f32; BLOCK_PIXELS]; 2]; BLOCKS]);

#[repr(align(64))]
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(crate) struct Block {
    /// Premultiplied red, green and blue.
    pub(crate) colour: [[f32; BLOCK_PIXELS]; 3],
    pub(crate) transmittance: [f32; BLOCK_PIXELS],
}

impl Block {
    pub(crate) const CLEAR: Self = Self {
        colour: [[0.0; BLOCK_PIXELS]; 3],
        transmittance: [1.0; BLOCK_PIXELS],
    };
}

/// Allocated on first use.
#[derive(Clone, Default)]
pub(crate) struct Tile {
    /// Empty where the tile is clear.
    pub(crate) blocks: Vec<Block>,
    /// For each pixel, the median depth: that of the last splat blended while transmittance was at
    /// least a half.
    pub(crate) depths: Vec<[f32; BLOCK_PIXELS]>,
    /// For each pixel, Σwz: the numerator of the expected depth.
    pub(crate) depth_sums: Vec<[f32; BLOCK_PIXELS]>,
}

/// The meshes in a tile.
#[derive(Default)]
pub(crate) struct MeshTile {
    /// Every surface, at the depth of the opaque ones where there are any.
    pub(crate) all: Tile,
    /// The transparent surfaces, at the depth of the nearest.
    pub(crate) transparent: Tile,
}

impl Tile {
    /// Makes room for every block.
    pub(crate) fn reserve(&mut self, kinds: DepthKinds) -> Result<(), OutOfMemory> {
        let missing_blocks = BLOCKS - self.blocks.len();
        memory::reserve(&mut self.blocks, missing_blocks)?;
        for (depths, is_kept) in [
            (&mut self.depths, kinds.median),
            (&mut self.depth_sums, kinds.expected),
        ] {
            if is_kept {
                memory::reserve(depths, BLOCKS - depths.len())?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Layer {
    /// Row by row.
    pub(crate) tiles: Vec<Tile>,
}

/// Tiles along each side of a frame.
pub(crate) fn tiles_in(size: Size) -> UVec2 {
    size.sides().map(|side| side.div_ceil(TILE_SIDE as u32))
}

/// A pixel's tile, its block in the tile, and its index in the block.
#[inline(always)]
pub(crate) fn locate(pixel: UVec2, width: u32) -> (usize, usize, usize) {
    let x = pixel.x as usize;
    let y = pixel.y as usize;
    let columns = (width as usize).div_ceil(TILE_SIDE);
    let block = y % TILE_SIDE / BLOCK_SIDE * TILE_BLOCKS + x % TILE_SIDE / BLOCK_SIDE;
    (
        y / TILE_SIDE * columns + x / TILE_SIDE,
        block,
        y % BLOCK_SIDE * BLOCK_SIDE + x % BLOCK_SIDE,
    )
}

/// The column or the row of the block that holds each pixel.
#[inline(always)]
pub(crate) fn block<S: Simd>(pixel: Floats<S>) -> Ints<S> {
    pixel.to_int::<Ints<S>>() >> BLOCK_SIDE.ilog2()
}

/// A batch of pixels in a row.
pub(crate) struct Pixels<S: Simd> {
    pub(crate) colour: V3<S>,
    pub(crate) transmittance: Floats<S>,
    /// Infinite where a pixel has no depth, or the layer stores none.
    pub(crate) depth: Floats<S>,
    /// Σwz, or zero if the layer stores none.
    pub(crate) depth_sum: Floats<S>,
}

impl<S: Simd> Pixels<S> {
    #[inline(always)]
    pub(crate) fn clear(simd: S) -> Self {
        Self {
            colour: V3::simd_from(simd, 0.0),
            transmittance: Floats::splat(simd, 1.0),
            depth: Floats::splat(simd, f32::INFINITY),
            depth_sum: Floats::splat(simd, 0.0),
        }
    }

    /// Σwz / Σw, with an opaque surface behind the layer wherever `behind` is finite. Zero where
    /// there is neither. What early termination leaves of the transmittance is no weight for it.
    #[inline(always)]
    pub(crate) fn expected_depth(&self, behind: Floats<S>) -> Floats<S> {
        let alpha = 1.0 - self.transmittance;
        let alone = self.depth_sum / alpha.max(f32::MIN_POSITIVE);
        let covered = self.transmittance.mul_add(behind, self.depth_sum);
        let is_seen =
            behind.simd_lt(f32::INFINITY) & self.transmittance.simd_ge(STOP_TRANSMITTANCE);
        is_seen.select(covered, alone)
    }
}

impl Layer {
    /// `None` where all are clear.
    #[inline(always)]
    pub(crate) fn read<S: Simd>(
        &self,
        simd: S,
        width: u32,
        batch: usize,
        y: usize,
    ) -> Option<Pixels<S>> {
        let (tile, block, pixel) = locate(UVec2::new((batch * LANES) as u32, y as u32), width);
        let tile = &self.tiles[tile];
        let row = pixel / BLOCK_SIDE;
        let blocks = tile
            .blocks
            .get(block..)?
            .first_chunk::<{ LANES / BLOCK_SIDE }>()?;
        let transmittance = row_of(simd, row, |block| &blocks[block].transmittance);
        if transmittance.simd_eq(1.0).all_true() {
            return None;
        }
        let mut colour = [transmittance; 3];
        for (channel, values) in colour.iter_mut().enumerate() {
            *values = row_of(simd, row, |block| &blocks[block].colour[channel]);
        }
        let mut depth = Floats::splat(simd, f32::INFINITY);
        if let Some(depths) = tile.depths.get(block..block + blocks.len()) {
            depth = transmittance
                .simd_lt(DEPTH_TRANSMITTANCE)
                .select(row_of(simd, row, |block| &depths[block]), depth);
        }
        let mut depth_sum = Floats::splat(simd, 0.0);
        if let Some(sums) = tile.depth_sums.get(block..block + blocks.len()) {
            depth_sum = row_of(simd, row, |block| &sums[block]);
        }
        Some(Pixels {
            colour: colour.into(),
            transmittance,
            depth,
            depth_sum,
        })
    }
}

/// One pixel row across horizontally adjacent blocks.
#[inline(always)]
fn row_of<'a, S: Simd>(
    simd: S,
    row: usize,
    block: impl Fn(usize) -> &'a [f32; BLOCK_PIXELS],
) -> Floats<S> {
    join(
        #[inline(always)]
        |lane| f32x4::load_array(simd, block(lane / BLOCK_SIDE).as_chunks().0[row]),
    )
}
