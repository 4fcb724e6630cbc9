//! Blends one tile's splats from front to back.
//!
//! Splats go in rounds. A round drops those that touch only blocks which no longer let light through, lists each pair
//! of splat and live block, and then blends that flat list with no branch that depends on the data.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x8};
use glam::{UVec2, Vec2};
use tidemark_core::Size;
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, Footprint, LOG2_MIN_ALPHA, MAX_ALPHA, STOP_TRANSMITTANCE};

use super::bins::Entry;
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, Block, TILE_BLOCKS, TILE_SIDE, Tile};
use crate::simd::{Floats, Ints, exp2, set_bits};

/// Splats in a round.
const ROUND: usize = 64;
/// Pairs are written this many at a time, and the surplus overwritten.
const PAIRS_AT_ONCE: usize = 6;
/// With more live blocks than this in a splat's box, it pays to find those that its ellipse touches.
const MAX_BOXED_BLOCKS: u32 = 6;

/// The column and the row, in its tile, of each pixel of each block.
static POSITIONS: Positions = {
    let mut positions = [[[0.0; BLOCK_PIXELS]; 2]; BLOCKS];
    let mut index = 0;
    while index < BLOCKS * BLOCK_PIXELS {
        let (block, pixel) = (index / BLOCK_PIXELS, index % BLOCK_PIXELS);
        positions[block][0][pixel] = (block % TILE_BLOCKS * BLOCK_SIDE + pixel % BLOCK_SIDE) as f32;
        positions[block][1][pixel] = (block / TILE_BLOCKS * BLOCK_SIDE + pixel / BLOCK_SIDE) as f32;
        index += 1;
    }
    Positions(positions)
};

#[repr(align(64))]
struct Positions([[[f32; BLOCK_PIXELS]; 2]; BLOCKS]);

pub(super) struct Job<'a> {
    /// Nearest first.
    pub(super) entries: &'a [Entry],
    pub(super) footprints: &'a [Footprint],
    /// The tile's column and row.
    pub(super) at: UVec2,
    pub(super) size: Size,
    pub(super) keep_depth: bool,
}

/// A footprint in the tile's own frame.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Local {
    colour: [f32; 4],
    across: f32,
    shear: f32,
    down: f32,
    /// The two squared terms of the footprint's formula, at the tile's first pixel.
    origin: Vec2,
    log2_opacity: f32,
    depth: f32,
}

pub(super) struct Blender {
    splats: [Local; ROUND],
    /// A splat's place in the round, times [`BLOCKS`], plus a block.
    pairs: Vec<u16>,
}

impl Default for Blender {
    fn default() -> Self {
        Self { splats: [Local::default(); ROUND], pairs: vec![0; ROUND * BLOCKS + PAIRS_AT_ONCE] }
    }
}

impl Blender {
    #[inline(always)]
    pub(super) fn blend<S: Simd>(&mut self, simd: S, job: &Job<'_>, tile: &mut Tile) {
        tile.blocks.clear();
        if job.entries.is_empty() {
            return;
        }
        tile.blocks.resize(BLOCKS, Block::CLEAR);
        tile.depths.resize(if job.keep_depth { BLOCKS } else { 0 }, [0.0; BLOCK_PIXELS]);
        let Some(blocks) = tile.blocks.first_chunk_mut::<BLOCKS>() else { return };

        let corner = job.at * TILE_SIDE as u32;
        let (mut live, mut entries) = (blocks_in_frame(job.size.sides() - corner), job.entries);
        while live != 0 && !entries.is_empty() {
            let (pairs, touched) = self.next_round(simd, &mut entries, job.footprints, corner.as_vec2(), live);
            let pairs = self.pairs[..pairs]
                .iter()
                .map(|&pair| (usize::from(pair) / BLOCKS % ROUND, usize::from(pair) % BLOCKS));
            if job.keep_depth {
                for (splat, block) in pairs {
                    track_depth(simd, self.splats[splat].depth, &blocks[block], &mut tile.depths[block]);
                    blend_block(simd, &self.splats[splat], block, &mut blocks[block]);
                }
            } else {
                for (splat, block) in pairs {
                    blend_block(simd, &self.splats[splat], block, &mut blocks[block]);
                }
            }
            for block in set_bits(touched) {
                let is_dark =
                    f32x16::load_array(simd, blocks[block].transmittance).simd_lt(STOP_TRANSMITTANCE).all_true();
                live &= !(u64::from(is_dark) << block);
            }
        }
    }

    /// Takes splats off `entries`, and gives the number of pairs and the blocks that they touch.
    #[inline(always)]
    fn next_round<S: Simd>(
        &mut self,
        simd: S,
        entries: &mut &[Entry],
        footprints: &[Footprint],
        corner: Vec2,
        live: u64,
    ) -> (usize, u64) {
        let (mut chosen, mut count, mut seen) = ([(0, 0); ROUND], 0, 0);
        while count < ROUND && seen < entries.len() {
            let blocks = entries[seen].parts() & live;
            chosen[count] = (entries[seen].slot(), blocks);
            (count, seen) = (count + usize::from(blocks != 0), seen + 1);
        }
        *entries = &entries[seen..];

        // On its own, this loop lets the cache misses overlap.
        let mut fetched = [Footprint::default(); ROUND];
        for (footprint, &(slot, _)) in fetched.iter_mut().zip(&chosen[..count]) {
            *footprint = footprints[slot];
        }

        let (mut pairs, mut touched) = (0, 0);
        for (index, (footprint, &(_, mut blocks))) in fetched.iter().zip(&chosen[..count]).enumerate() {
            let centre = Vec2::new(footprint.x, footprint.y) - corner;
            if blocks.count_ones() > MAX_BOXED_BLOCKS {
                blocks &= blocks_in_ellipse(simd, footprint, centre);
            }
            self.splats[index] = localise(footprint, centre);
            touched |= blocks;
            let mut at = pairs;
            pairs += blocks.count_ones() as usize;
            loop {
                for pair in &mut self.pairs[at..at + PAIRS_AT_ONCE] {
                    *pair = (index * BLOCKS) as u16 + blocks.trailing_zeros() as u16;
                    blocks &= blocks.wrapping_sub(1);
                }
                if blocks == 0 {
                    break;
                }
                at += PAIRS_AT_ONCE;
            }
        }
        (pairs, touched)
    }
}

/// `room` is the pixels from the tile's corner to the frame's far edges.
fn blocks_in_frame(room: UVec2) -> u64 {
    let blocks = room.map(|pixels| pixels.div_ceil(BLOCK_SIDE as u32).min(TILE_BLOCKS as u32));
    (((1 << blocks.x) - 1) * 0x0101_0101_0101_0101) & (u64::MAX >> (64 - 8 * blocks.y))
}

/// Finds, for all rows of blocks at once, how far left and right the footprint shows.
#[inline(always)]
fn blocks_in_ellipse<S: Simd>(simd: S, footprint: &Footprint, centre: Vec2) -> u64 {
    /// Covers rounding, in pixels.
    const SLACK: f32 = 0.01;
    let Footprint { across, shear, down, log2_opacity, .. } = *footprint;
    let headroom = log2_opacity - LOG2_MIN_ALPHA;
    let top = Floats::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).mul_add(BLOCK_SIDE as f32, -centre.y);
    let bottom = top + (BLOCK_SIDE - 1) as f32;

    // The outline is convex, so within a row it is widest at the dy nearest to that of its own widest point.
    let widest_dy = shear / down * (headroom / (shear * shear + down * down)).sqrt();
    let (left_dy, right_dy) = (top.max(widest_dy).min(bottom), top.max(-widest_dy).min(bottom));
    let left_room = (left_dy * down).mul_add(left_dy * -down, headroom);
    let right_room = (right_dy * down).mul_add(right_dy * -down, headroom);
    let left = left_dy.mul_add(shear, left_room.max(0.0).sqrt()).mul_add(-across.recip(), centre.x - SLACK);
    let right = right_dy.mul_add(-shear, right_room.max(0.0).sqrt()).mul_add(across.recip(), centre.x + SLACK);

    let first = left.ceil().max(0.0).min(TILE_SIDE as f32).to_int::<Ints<S>>() >> BLOCK_SIDE.ilog2();
    let end = (right + BLOCK_SIDE as f32).max(0.0).min(TILE_SIDE as f32).to_int::<Ints<S>>() >> BLOCK_SIDE.ilog2();
    let columns = (Ints::splat(simd, -1) << first) & !(Ints::splat(simd, -1) << end);
    let rows = left_room.max(right_room).simd_ge(-SLACK).select(columns, Ints::splat(simd, 0)).bitcast::<u32x8<S>>();
    let (upper, lower) = (rows << u32x8::load_array(simd, [0, 8, 16, 24, 0, 8, 16, 24])).split();
    u64::from(upper.reduce_sum()) | u64::from(lower.reduce_sum()) << 32
}

#[inline(always)]
fn localise(footprint: &Footprint, centre: Vec2) -> Local {
    let Footprint { across, shear, down, log2_opacity, colour, depth, .. } = *footprint;
    let origin = -Vec2::new(across * centre.x + shear * centre.y, down * centre.y);
    Local { colour: unpack_colour(colour), across, shear, down, origin, log2_opacity, depth }
}

#[inline(always)]
fn unpack_colour(packed: u32) -> [f32; 4] {
    let step = f32::from_bits((1f32 / 1023.0).to_bits() + (packed >> 30 << 24));
    [0, 10, 20, 20].map(|shift| (packed >> shift & 1023) as i32 as f32 * step)
}

#[inline(always)]
fn blend_block<S: Simd>(simd: S, splat: &Local, index: usize, block: &mut Block) {
    let (x, y) = (f32x16::load_array(simd, POSITIONS.0[index][0]), f32x16::load_array(simd, POSITIONS.0[index][1]));
    let u = x.mul_add(splat.across, y.mul_add(splat.shear, splat.origin.x));
    let v = y.mul_add(splat.down, splat.origin.y);
    let log2_alpha = (-u).mul_add(u, (-v).mul_add(v, splat.log2_opacity));
    let alpha = log2_alpha.simd_ge(LOG2_MIN_ALPHA).select(exp2(log2_alpha).min(MAX_ALPHA), f32x16::splat(simd, 0.0));

    let transmittance = f32x16::load_array(simd, block.transmittance);
    let weight = alpha * transmittance;
    for (sum, colour) in block.colour.iter_mut().zip(splat.colour) {
        *sum = *weight.mul_add(colour, f32x16::load_array(simd, *sum));
    }
    block.transmittance = *(transmittance - weight);
}

#[inline(always)]
fn track_depth<S: Simd>(simd: S, depth: f32, block: &Block, depths: &mut [f32; BLOCK_PIXELS]) {
    let is_open = f32x16::load_array(simd, block.transmittance).simd_ge(DEPTH_TRANSMITTANCE);
    *depths = *is_open.select(f32x16::splat(simd, depth), f32x16::load_array(simd, *depths));
}
