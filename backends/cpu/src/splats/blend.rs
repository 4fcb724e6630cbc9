//! Blends one tile's splats from front to back.
//!
//! Splats go in rounds. A round drops those that touch only blocks which no longer let light through, lists each pair
//! of splat and live block, and then blends that flat list with no branch that depends on the data.
//!
//! Meshes go in as one more splat for each pixel. The tile starts with their colour, each splat in front trades some of
//! that for its own, and each one behind adds what the meshes let through.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x8};
use glam::{UVec2, Vec2};
use tidemark_core::Size;
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, Footprint, LOG2_MIN_ALPHA, MAX_ALPHA, STOP_TRANSMITTANCE};

use super::Slot;
use crate::bins::Entry;
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, Block, POSITIONS, TILE_BLOCKS, TILE_SIDE, Tile};
use crate::simd::{Floats, Ints, LANES, exp2, lane_indices, set_bits, transpose};

/// Splats in a round.
const ROUND: usize = 64;
/// Pairs are written this many at a time, and the surplus overwritten.
const PAIRS_AT_ONCE: usize = 6;
/// Pairs whose alphas are worked out before any is blended.
const PAIRS_IN_STEP: usize = 64;
/// With more live blocks than this in a splat's box, it pays to find those that its ellipse touches.
const MAX_BOXED_BLOCKS: u32 = 6;

pub(super) struct Job<'a> {
    /// Nearest first.
    pub(super) entries: &'a [Entry],
    pub(super) footprints: &'a [Slot],
    /// The tile's column and row.
    pub(super) at: UVec2,
    pub(super) size: Size,
    pub(super) keep_depth: bool,
    /// The meshes in this tile, if there are any.
    pub(super) solid: Option<&'a Tile>,
}

/// One field of every splat of a round.
type Field = [f32; ROUND];

/// A round's footprints, in the tile's own frame.
#[repr(align(64))]
struct Round {
    across: Field,
    shear: Field,
    down: Field,
    /// The two terms of the footprint's formula that are squared, at the tile's first pixel.
    origin: [Field; 2],
    log2_opacity: Field,
    colour: [Field; 3],
    depth: Field,
}

#[repr(align(64))]
pub(super) struct Blender {
    alphas: [[f32; BLOCK_PIXELS]; PAIRS_IN_STEP],
    round: Round,
    /// The slot of each splat of the round, and the live blocks that its box touches.
    chosen: [(usize, u64); ROUND],
    fetched: [Slot; ROUND],
    pairs: [Pair; ROUND * BLOCKS + PAIRS_AT_ONCE],
}

/// A splat's place in the round, times [`BLOCKS`], plus a block.
#[derive(Clone, Copy)]
struct Pair(u16);

impl Pair {
    #[inline(always)]
    fn splat(self) -> usize {
        usize::from(self.0) / BLOCKS % ROUND
    }

    #[inline(always)]
    fn block(self) -> usize {
        usize::from(self.0) % BLOCKS
    }
}

impl Default for Blender {
    fn default() -> Self {
        let (across, shear, down, log2_opacity, depth) = [[0.0; ROUND]; 5].into();
        Self {
            alphas: [[0.0; _]; _],
            round: Round { across, shear, down, origin: [[0.0; _]; _], log2_opacity, colour: [[0.0; _]; _], depth },
            chosen: [(0, 0); _],
            fetched: [Slot::default(); _],
            pairs: [Pair(0); _],
        }
    }
}

impl Blender {
    #[inline(always)]
    pub(super) fn blend<S: Simd>(&mut self, simd: S, job: &Job<'_>, tile: &mut Tile) {
        tile.blocks.clear();
        if job.entries.is_empty() {
            return job.solid.into_iter().for_each(|solid| {
                tile.blocks.clone_from(&solid.blocks);
                tile.depths.clone_from(&solid.depths);
            });
        }
        tile.blocks
            .extend(job.solid.iter().flat_map(|it| &it.blocks).map(|it| Block { colour: it.colour, ..Block::CLEAR }));
        tile.blocks.resize(BLOCKS, Block::CLEAR);
        tile.depths.resize(if job.keep_depth { BLOCKS } else { 0 }, [0.0; BLOCK_PIXELS]);
        let Some(blocks) = tile.blocks.first_chunk_mut::<BLOCKS>() else { return };

        let corner = job.at * TILE_SIDE as u32;
        let (mut live, mut entries) = (blocks_in_frame(job.size.sides() - corner), job.entries);
        while live != 0 && !entries.is_empty() {
            let splats = self.choose(&mut entries, live);
            self.fetch(simd, splats, job.footprints, corner.as_vec2());
            let (pairs, touched) = self.list_pairs(simd, splats, corner.as_vec2());
            for pairs in self.pairs[..pairs].chunks(PAIRS_IN_STEP) {
                // Two short loops run faster than one, whose chain of dependent steps would stall the CPU.
                let alphas = &mut self.alphas[..pairs.len()];
                for (out, &pair) in alphas.iter_mut().zip(pairs) {
                    *out = *alpha(log2_alpha(simd, &self.round, pair));
                }
                for (alpha, &pair) in alphas.iter().zip(pairs) {
                    if let Some(depths) = tile.depths.first_chunk_mut::<BLOCKS>() {
                        track_depth(
                            simd,
                            self.round.depth[pair.splat()],
                            &blocks[pair.block()],
                            &mut depths[pair.block()],
                        );
                    }
                    accumulate(
                        f32x16::load_array(simd, *alpha),
                        &self.round,
                        pair,
                        job.solid,
                        &mut blocks[pair.block()],
                    );
                }
            }
            for block in set_bits(touched) {
                let transmittance = f32x16::load_array(simd, blocks[block].transmittance);
                live &= !(u64::from(transmittance.simd_lt(STOP_TRANSMITTANCE).all_true()) << block);
            }
        }
        job.solid.into_iter().for_each(|solid| close_tile(solid, tile));
    }

    /// Takes a round's splats off `entries`, and gives their number.
    #[inline(always)]
    fn choose(&mut self, entries: &mut &[Entry], live: u64) -> usize {
        let (mut count, mut seen) = (0, 0);
        while count < ROUND && seen < entries.len() {
            let blocks = entries[seen].parts() & live;
            self.chosen[count] = (entries[seen].slot(), blocks);
            (count, seen) = (count + usize::from(blocks != 0), seen + 1);
        }
        *entries = &entries[seen..];
        count
    }

    #[inline(always)]
    fn fetch<S: Simd>(&mut self, simd: S, splats: usize, footprints: &[Slot], corner: Vec2) {
        // On its own, this loop lets the cache misses overlap.
        for (footprint, &(slot, _)) in self.fetched.iter_mut().zip(&self.chosen[..splats]) {
            *footprint = footprints[slot];
        }
        for (batch, fetched) in self.fetched.as_chunks::<LANES>().0.iter().take(splats.div_ceil(LANES)).enumerate() {
            let mut fields = [Floats::splat(simd, 0.0); LANES];
            for (field, footprint) in fields.iter_mut().zip(fetched) {
                *field = Floats::load_array(simd, bytemuck::cast(*footprint));
            }
            let [x, y, across, shear, down, log2_opacity, colour, depth] = transpose(fields);
            let (dx, dy, round) = (corner.x - x, corner.y - y, &mut self.round);
            let store = |field: &mut Field, values: [f32; LANES]| field.as_chunks_mut().0[batch] = values;
            store(&mut round.across, *across);
            store(&mut round.shear, *shear);
            store(&mut round.down, *down);
            store(&mut round.origin[0], *across.mul_add(dx, shear * dy));
            store(&mut round.origin[1], *(down * dy));
            store(&mut round.log2_opacity, *log2_opacity);
            store(&mut round.depth, *depth);
            for (channel, field) in (0..).zip(&mut round.colour) {
                store(field, *unpack_colour(colour.bitcast(), channel));
            }
        }
    }

    /// Gives the number of pairs, and the blocks that they touch.
    #[inline(always)]
    fn list_pairs<S: Simd>(&mut self, simd: S, splats: usize, corner: Vec2) -> (usize, u64) {
        let is_large =
            |(splat, &(_, blocks)): (usize, &(usize, u64))| u64::from(blocks.count_ones() > MAX_BOXED_BLOCKS) << splat;
        for splat in set_bits(self.chosen[..splats].iter().enumerate().map(is_large).sum()) {
            self.chosen[splat].1 &= blocks_in_ellipse(simd, &self.fetched[splat].0, corner);
        }
        let (mut pairs, mut touched) = (0, 0);
        for (splat, &(_, mut blocks)) in self.chosen[..splats].iter().enumerate() {
            touched |= blocks;
            let mut at = pairs;
            pairs += blocks.count_ones() as usize;
            loop {
                for pair in &mut self.pairs[at..][..PAIRS_AT_ONCE] {
                    *pair = Pair((splat * BLOCKS) as u16 + blocks.trailing_zeros() as u16);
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
fn blocks_in_ellipse<S: Simd>(simd: S, footprint: &Footprint, corner: Vec2) -> u64 {
    /// Covers rounding, in pixels.
    const SLACK: f32 = 0.01;
    let Footprint { across, shear, down, log2_opacity, .. } = *footprint;
    let centre = Vec2::new(footprint.x, footprint.y) - corner;
    let headroom = log2_opacity - LOG2_MIN_ALPHA;
    let top = lane_indices(simd).mul_add(BLOCK_SIDE as f32, -centre.y);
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
fn unpack_colour<S: Simd>(packed: Ints<S>, channel: u32) -> Floats<S> {
    let step = ((packed >> 6) & (3 << 24)) + (1f32 / 1023.0).to_bits() as i32;
    ((packed >> (10 * channel)) & 1023).to_float::<Floats<S>>() * step.bitcast::<Floats<S>>()
}

#[inline(always)]
fn log2_alpha<S: Simd>(simd: S, round: &Round, pair: Pair) -> f32x16<S> {
    let (splat, [x, y]) = (pair.splat(), POSITIONS.0[pair.block()]);
    let (x, y) = (f32x16::load_array(simd, x), f32x16::load_array(simd, y));
    let u = x.mul_add(round.across[splat], y.mul_add(round.shear[splat], round.origin[0][splat]));
    let v = y.mul_add(round.down[splat], round.origin[1][splat]);
    (-u).mul_add(u, (-v).mul_add(v, round.log2_opacity[splat]))
}

#[inline(always)]
fn alpha<S: Simd>(log2_alpha: f32x16<S>) -> f32x16<S> {
    log2_alpha.simd_ge(LOG2_MIN_ALPHA).select(exp2(log2_alpha).min(MAX_ALPHA), f32x16::splat(log2_alpha.simd, 0.0))
}

#[inline(always)]
fn accumulate<S: Simd>(alpha: f32x16<S>, round: &Round, pair: Pair, solid: Option<&Tile>, block: &mut Block) {
    let transmittance = f32x16::load_array(alpha.simd, block.transmittance);
    let weight = alpha * transmittance;
    for (channel, sum) in block.colour.iter_mut().enumerate() {
        let mut colour = f32x16::splat(alpha.simd, round.colour[channel][pair.splat()]);
        if let Some(solid) = solid {
            let is_behind =
                f32x16::load_array(alpha.simd, solid.depths[pair.block()]).simd_lt(round.depth[pair.splat()]);
            let Block { colour: own, transmittance } = solid.blocks[pair.block()];
            colour = is_behind.select(
                colour * f32x16::load_array(alpha.simd, transmittance),
                colour - f32x16::load_array(alpha.simd, own[channel]),
            );
        }
        *sum = *weight.mul_add(colour, f32x16::load_array(alpha.simd, *sum));
    }
    block.transmittance = *(transmittance - weight);
}

#[inline(always)]
fn track_depth<S: Simd>(simd: S, depth: f32, block: &Block, depths: &mut [f32; BLOCK_PIXELS]) {
    let is_open = f32x16::load_array(simd, block.transmittance).simd_ge(DEPTH_TRANSMITTANCE);
    *depths = *is_open.select(f32x16::splat(simd, depth), f32x16::load_array(simd, *depths));
}

/// After the last splat, gives the tile the meshes' transmittance and depth.
fn close_tile(solid: &Tile, tile: &mut Tile) {
    for ((depths, block), meshes) in tile.depths.iter_mut().zip(&tile.blocks).zip(&solid.depths) {
        for ((depth, transmittance), mesh) in depths.iter_mut().zip(block.transmittance).zip(meshes) {
            *depth = if transmittance < DEPTH_TRANSMITTANCE { depth.min(*mesh) } else { *mesh };
        }
    }
    for (block, meshes) in tile.blocks.iter_mut().zip(&solid.blocks) {
        block.transmittance.iter_mut().zip(meshes.transmittance).for_each(|(own, uncovered)| *own *= uncovered);
    }
}
