//! The blocks of a layer that are not yet opaque.

use glam::UVec2;
use tidemark_graph::Size;

use crate::layer::{BLOCK_SIDE, TILE_BLOCKS, tiles_in};

const SIDE: u32 = TILE_BLOCKS as u32;

/// For each tile, a bit for each block, row by row.
#[derive(Default)]
pub(crate) struct OpenBlocks {
    tiles: Vec<u64>,
    columns: u32,
    /// The blocks in the frame.
    total: u32,
}

impl OpenBlocks {
    /// Opens every block that has a pixel in a frame of this size.
    pub(crate) fn reset(&mut self, size: Size) {
        let tiles = tiles_in(size);
        let last = (size.sides() - 1) / BLOCK_SIDE as u32;
        self.columns = tiles.x;
        self.total = (last + 1).element_product();
        self.tiles.clear();
        for y in 0..tiles.y {
            let row = (0..tiles.x).map(|x| blocks_between(UVec2::new(x, y), UVec2::ZERO, last));
            self.tiles.extend(row);
        }
    }

    pub(crate) fn get(&self, tile: usize) -> u64 {
        self.tiles[tile]
    }

    pub(crate) fn set(&mut self, tile: usize, open: u64) {
        self.tiles[tile] = open;
    }

    pub(crate) fn closed_fraction(&self) -> f32 {
        let open: u32 = self.tiles.iter().map(|tile| tile.count_ones()).sum();
        1.0 - open as f32 / self.total as f32
    }

    /// Whether any is open in the rectangle from the block `first` to the block `last`.
    #[inline(always)]
    pub(crate) fn any_between(&self, first: UVec2, last: UVec2) -> bool {
        for y in first.y / SIDE..last.y / SIDE + 1 {
            for x in first.x / SIDE..last.x / SIDE + 1 {
                let open = self.tiles[(y * self.columns + x) as usize];
                if open != 0 && open & blocks_between(UVec2::new(x, y), first, last) != 0 {
                    return true;
                }
            }
        }
        false
    }
}

/// The blocks of a tile that lie in a rectangle of the frame's blocks, which must touch it.
#[inline(always)]
fn blocks_between(tile: UVec2, first: UVec2, last: UVec2) -> u64 {
    let corner = tile * SIDE;
    let first = first.saturating_sub(corner);
    let last = (last - corner).min(UVec2::splat(SIDE - 1));
    let columns = ((2 << last.x) - (1 << first.x)) * 0x0101_0101_0101_0101;
    let rows = u64::MAX << (SIDE * first.y) & u64::MAX >> (SIDE * (SIDE - 1 - last.y));
    columns & rows
}
