//! A layer in tiles of 8×8 blocks of 4×4 pixels: a tile stays in the first cache, and a mask of its blocks is one word.

use glam::UVec2;
use tidemark_core::Size;
use tidemark_layout::splats::DEPTH_TRANSMITTANCE;

pub(crate) const BLOCK_SIDE: usize = 4;
pub(crate) const BLOCK_PIXELS: usize = BLOCK_SIDE * BLOCK_SIDE;
/// Blocks along a tile's side.
pub(crate) const TILE_BLOCKS: usize = 8;
pub(crate) const TILE_SIDE: usize = TILE_BLOCKS * BLOCK_SIDE;
pub(crate) const BLOCKS: usize = TILE_BLOCKS * TILE_BLOCKS;

#[repr(align(64))]
#[derive(Clone, Copy)]
pub(crate) struct Block {
    /// Premultiplied red, green and blue.
    pub(crate) colour: [[f32; BLOCK_PIXELS]; 3],
    pub(crate) transmittance: [f32; BLOCK_PIXELS],
}

impl Block {
    pub(crate) const CLEAR: Self = Self { colour: [[0.0; BLOCK_PIXELS]; 3], transmittance: [1.0; BLOCK_PIXELS] };
}

/// Its memory is taken when something first lands on it.
#[derive(Clone, Default)]
pub(crate) struct Tile {
    /// Empty where the tile is clear.
    pub(crate) blocks: Vec<Block>,
    /// For each pixel, the depth of the last splat that met it with at least half its light left.
    pub(crate) depths: Vec<[f32; BLOCK_PIXELS]>,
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

impl Layer {
    pub(crate) fn read_depth(&self, size: Size, out: &mut Vec<f32>) {
        let (width, columns) = (size.width() as usize, tiles_in(size).x as usize);
        out.extend((0..size.area()).map(|index| {
            let (x, y) = (index % width, index / width);
            let tile = &self.tiles[y / TILE_SIDE * columns + x / TILE_SIDE];
            let block = y % TILE_SIDE / BLOCK_SIDE * TILE_BLOCKS + x % TILE_SIDE / BLOCK_SIDE;
            let pixel = y % BLOCK_SIDE * BLOCK_SIDE + x % BLOCK_SIDE;
            let is_hidden = tile.blocks.get(block).is_some_and(|it| it.transmittance[pixel] < DEPTH_TRANSMITTANCE);
            if is_hidden { tile.depths[block][pixel] } else { f32::INFINITY }
        }));
    }
}
