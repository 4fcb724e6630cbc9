//! Blends one tile's splats from front to back.
//!
//! Splats go in rounds, which leave out those that touch only blocks that no longer let light through. Each block then
//! takes its own splats of the round, with its sums in registers.
//!
//! Meshes go in as one more splat for each pixel. The tile starts with their colour, each splat in front trades some of
//! that for its own, and each one behind adds what the meshes let through.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use glam::UVec2;
use tidemark_core::Size;
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, LOG2_MIN_ALPHA, MAX_ALPHA, STOP_TRANSMITTANCE};

use super::Slot;
use super::round::{List, NOBODY, Round, to_bits};
use crate::bins::Entry;
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, Block, POSITIONS, TILE_BLOCKS, TILE_SIDE, Tile};
use crate::simd::{prefetch, set_bits};

/// Splats whose alphas are worked out side by side. One alone is a chain of steps that would stall the CPU.
const IN_STEP: usize = 4;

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

pub(super) struct Blender {
    round: Box<Round>,
    list: List,
}

impl Default for Blender {
    fn default() -> Self {
        Self { round: bytemuck::zeroed_box(), list: [0; _] }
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
            let touched = self.round.take(simd, &mut entries, job.footprints, live, corner.as_vec2());
            let mut upcoming = entries.iter().take(NOBODY.into());
            for block in set_bits(touched) {
                let len = self.round.list(simd, block, &mut self.list);
                self.list[len..][..IN_STEP].fill(NOBODY);
                let (round, places) = (&*self.round, self.list[..len.next_multiple_of(IN_STEP)].as_chunks().0);
                let mut read_ahead = || upcoming.by_ref().take(2).for_each(|it| prefetch(job.footprints, it.slot()));
                let meshes = job.solid.map(|it| (&it.blocks[block], &it.depths[block]));
                // With neither depth nor meshes, the compiler drops their tests from the innermost loop.
                let is_closed = match (tile.depths.get_mut(block), meshes) {
                    (None, None) => {
                        blend_block(simd, round, places, block, (&mut blocks[block], None), None, &mut read_ahead)
                    }
                    (depths, _) => {
                        blend_block(simd, round, places, block, (&mut blocks[block], depths), meshes, &mut read_ahead)
                    }
                };
                live &= !(u64::from(is_closed) << block);
            }
        }
        job.solid.into_iter().for_each(|solid| close_tile(solid, tile));
    }
}

/// `room` is the pixels from the tile's corner to the frame's far edges.
fn blocks_in_frame(room: UVec2) -> u64 {
    let blocks = room.map(|pixels| pixels.div_ceil(BLOCK_SIDE as u32).min(TILE_BLOCKS as u32));
    (((1 << blocks.x) - 1) * 0x0101_0101_0101_0101) & (u64::MAX >> (64 - 8 * blocks.y))
}

/// Gives true once the block lets no light through.
#[inline(always)]
fn blend_block<S: Simd>(
    simd: S,
    round: &Round,
    places: &[[u8; IN_STEP]],
    index: usize,
    (block, mut depths): (&mut Block, Option<&mut [f32; BLOCK_PIXELS]>),
    meshes: Option<(&Block, &[f32; BLOCK_PIXELS])>,
    read_ahead: &mut impl FnMut(),
) -> bool {
    let load = |values| f32x16::load_array(simd, values);
    let [x, y] = POSITIONS.0[index];
    let (mut transmittance, mut sums) =
        (load(block.transmittance), [load(block.colour[0]), load(block.colour[1]), load(block.colour[2])]);
    let mut is_closed = false;
    for places in places {
        read_ahead();
        for (alpha, place) in alphas(round, places, load(x), load(y)).into_iter().zip(places.map(usize::from)) {
            if let Some(depths) = &mut depths {
                let is_open = transmittance.simd_ge(DEPTH_TRANSMITTANCE);
                **depths = *is_open.select(f32x16::splat(simd, round.depth[place]), load(**depths));
            }
            let weight = alpha * transmittance;
            for (channel, sum) in sums.iter_mut().enumerate() {
                let mut colour = f32x16::splat(simd, round.colour[channel][place]);
                if let Some((own, depths)) = meshes {
                    let is_behind = load(*depths).simd_lt(round.depth[place]);
                    colour = is_behind.select(colour * load(own.transmittance), colour - load(own.colour[channel]));
                }
                *sum = weight.mul_add(colour, *sum);
            }
            transmittance -= weight;
        }
        is_closed = transmittance.simd_lt(STOP_TRANSMITTANCE).all_true();
        if is_closed {
            break;
        }
    }
    *block = Block { colour: [*sums[0], *sums[1], *sums[2]], transmittance: *transmittance };
    is_closed
}

#[inline(always)]
fn alphas<S: Simd>(round: &Round, places: &[u8; IN_STEP], x: f32x16<S>, y: f32x16<S>) -> [f32x16<S>; IN_STEP] {
    let mut alphas = [x; IN_STEP];
    for (bits, place) in alphas.iter_mut().zip(places.map(usize::from)) {
        let u = x.mul_add(round.across[place], y.mul_add(round.shear[place], round.origin[0][place]));
        let v = y.mul_add(round.down[place], round.origin[1][place]);
        *bits = (-u).mul_add(u, (-v).mul_add(v, round.opacity[place]));
    }
    for bits in &mut alphas {
        *bits = alpha(*bits);
    }
    alphas
}

/// The bits hold the whole power of two as an exponent, and the rest as a mantissa, which a cubic raises within 0.008%.
#[inline(always)]
fn alpha<S: Simd>(bits: f32x16<S>) -> f32x16<S> {
    const MANTISSA: i32 = (1 << 23) - 1;
    let word = bits.to_int::<i32x16<S>>();
    let rest = ((word & MANTISSA) | 1f32.to_bits() as i32).bitcast::<f32x16<S>>();
    let raised = rest.mul_add(0.078_025, -0.008_007).mul_add(rest, 0.477_773).mul_add(rest, 0.452_135);
    let alpha = (raised * (word & !MANTISSA).bitcast::<f32x16<S>>()).min(MAX_ALPHA);
    bits.simd_ge(to_bits(LOG2_MIN_ALPHA)).select(alpha, f32x16::splat(bits.simd, 0.0))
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
