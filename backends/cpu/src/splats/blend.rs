//! Alpha blending of one tile's splats, from front to back, with early termination.
//!
//! Splats are processed in rounds, which skip those that touch only opaque blocks. Each block then
//! blends its own splats of the round, accumulating in registers.
//!
//! Meshes act as one more splat for each pixel. The tile starts with their colour, each splat in
//! front replaces some of that with its own, and each one behind is weighted by the meshes'
//! transmittance. The sum for the expected depth is blended as a fourth channel of colour.

use fearless_simd::prelude::*;
use glam::UVec2;
use tidemark_graph::DepthKinds;
use tidemark_layout::splats::{DEPTH_TRANSMITTANCE, LOG2_MIN_ALPHA, MAX_ALPHA, STOP_TRANSMITTANCE};

use super::Slot;
use super::round::{BIAS, List, NOBODY, Round};
use crate::bins::Entry;
use crate::layer::{
    BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, Block, POSITIONS, TILE_BLOCKS, TILE_SIDE, Tile,
};
use crate::simd::set_bits;

/// Splats whose alphas are evaluated together. One alone is a dependency chain that would stall the
/// CPU.
const IN_STEP: usize = 4;

pub(super) struct Job<'a> {
    /// Nearest first.
    pub(super) entries: &'a [Entry],
    pub(super) footprints: &'a [Slot],
    /// The tile's column and row.
    pub(super) at: UVec2,
    pub(super) depths: DepthKinds,
    /// The meshes in this tile, if there are any.
    pub(super) opaque: Option<&'a Tile>,
}

pub(super) struct Blender {
    round: Box<Round>,
    list: List,
}

impl Default for Blender {
    fn default() -> Self {
        Self {
            round: bytemuck::zeroed_box(),
            list: [0; _],
        }
    }
}

impl Blender {
    /// Blends splats under what the tile holds, and takes the blocks that become opaque out of
    /// `open`.
    #[inline(always)]
    pub(super) fn blend<S: Simd>(
        &mut self,
        simd: S,
        job: &Job<'_>,
        tile: &mut Tile,
        open: &mut u64,
    ) {
        if tile.blocks.is_empty() {
            start_tile(job, tile);
        }
        let Some(blocks) = tile.blocks.first_chunk_mut::<BLOCKS>() else {
            return;
        };

        let corner = job.at * TILE_SIDE as u32;
        let mut live = *open;
        let mut entries = job.entries;
        while live != 0 && !entries.is_empty() {
            let touched =
                self.round
                    .take(simd, &mut entries, job.footprints, live, corner.as_vec2());
            for block in set_bits(touched) {
                let round = &*self.round;
                let set = self.round.touching(simd, block);
                let meshes = job.opaque.map(|it| (&it.blocks[block], &it.depths[block]));
                let mut is_closed = true;
                for first in (0..BLOCK_PIXELS).step_by(S::f32s::LEN) {
                    let strip = Strip { simd, block, first };
                    let sums = &mut blocks[block];
                    let transmittance = strip.load(&sums.transmittance);
                    if is_opaque::<S>(transmittance) {
                        continue;
                    }
                    let line = block / TILE_BLOCKS * BLOCK_SIDE + first / BLOCK_SIDE;
                    let len = round.list(simd, &set, line, &mut self.list);
                    self.list[len..][..IN_STEP].fill(NOBODY);
                    let places = self.list[..len.next_multiple_of(IN_STEP)].as_chunks().0;
                    // The median is settled once every pixel is half hidden.
                    let is_settled = transmittance.simd_lt(DEPTH_TRANSMITTANCE).all_true();
                    let depths = tile.depths.get_mut(block).filter(|_| !is_settled);
                    let depth_sums = tile.depth_sums.get_mut(block);
                    // In the common cases, the compiler drops what is absent from the innermost
                    // loop.
                    is_closed &= match (depths, depth_sums, meshes) {
                        (None, None, None) => strip.blend(round, places, sums, None, None, None),
                        (depths, depth_sums, None) => {
                            strip.blend(round, places, sums, depths, depth_sums, None)
                        }
                        (depths, depth_sums, _) => {
                            strip.blend(round, places, sums, depths, depth_sums, meshes)
                        }
                    };
                }
                live &= !(u64::from(is_closed) << block);
            }
        }
        *open = live;
    }
}

/// Before the first splat, gives the tile the meshes' colour.
fn start_tile(job: &Job<'_>, tile: &mut Tile) {
    let meshes = job.opaque.iter().flat_map(|it| &it.blocks);
    tile.blocks.extend(meshes.map(|it| Block {
        colour: it.colour,
        ..Block::CLEAR
    }));
    tile.blocks.resize(BLOCKS, Block::CLEAR);
    let depth_blocks = if job.depths.median { BLOCKS } else { 0 };
    tile.depths.resize(depth_blocks, [0.0; BLOCK_PIXELS]);
    start_depth_sums(job.opaque, job.depths, tile);
}

/// Gives the tile the meshes' depth, weighted by their coverage, if it keeps the expected depth.
fn start_depth_sums(opaque: Option<&Tile>, kinds: DepthKinds, tile: &mut Tile) {
    tile.depth_sums.clear();
    if !kinds.expected {
        return;
    }
    let meshes = opaque
        .iter()
        .flat_map(|it| it.blocks.iter().zip(&it.depths));
    tile.depth_sums.extend(meshes.map(|(block, depths)| {
        std::array::from_fn(|pixel| {
            let coverage = 1.0 - block.transmittance[pixel];
            // An uncovered pixel's depth is infinite.
            coverage * depths[pixel].min(f32::MAX)
        })
    }));
    tile.depth_sums.resize(BLOCKS, [0.0; BLOCK_PIXELS]);
}

/// As many of a block's pixels as fill one register.
#[derive(Clone, Copy)]
struct Strip<S> {
    simd: S,
    block: usize,
    first: usize,
}

impl<S: Simd> Strip<S> {
    #[inline(always)]
    fn load(self, pixels: &[f32; BLOCK_PIXELS]) -> S::f32s {
        S::f32s::from_slice(self.simd, &pixels[self.first..][..S::f32s::LEN])
    }

    #[inline(always)]
    fn store(self, values: S::f32s, pixels: &mut [f32; BLOCK_PIXELS]) {
        values.store_slice(&mut pixels[self.first..][..S::f32s::LEN]);
    }

    /// Returns true once the strip is opaque.
    #[inline(always)]
    fn blend(
        self,
        round: &Round,
        places: &[[u8; IN_STEP]],
        block: &mut Block,
        mut depths: Option<&mut [f32; BLOCK_PIXELS]>,
        depth_sums: Option<&mut [f32; BLOCK_PIXELS]>,
        meshes: Option<(&Block, &[f32; BLOCK_PIXELS])>,
    ) -> bool {
        let [red, green, blue] = &block.colour;
        let mut transmittance = self.load(&block.transmittance);
        let mut sums = [self.load(red), self.load(green), self.load(blue)];
        let mut depth_sum = depth_sums.as_deref().map(
            #[inline(always)]
            |it| self.load(it),
        );
        let mut is_closed = false;
        for places in places {
            let mut weights = self.alphas(round, places);
            let mut before = [transmittance; IN_STEP];
            for (weight, before) in weights.iter_mut().zip(&mut before) {
                *before = transmittance;
                *weight *= transmittance;
                transmittance -= *weight;
            }
            is_closed = is_opaque::<S>(transmittance);
            if is_closed {
                // It stops at the very splat that closes it, so that the grouping changes no pixel.
                for (weight, &before) in weights.iter_mut().zip(&before).rev() {
                    if is_opaque::<S>(before) {
                        *weight = S::f32s::splat(self.simd, 0.0);
                        transmittance = before;
                    }
                }
            }
            let places = places.map(usize::from);
            if let Some(depths) = &mut depths {
                let mut median = self.load(depths);
                for (before, place) in before.into_iter().zip(places) {
                    let depth = S::f32s::splat(self.simd, round.depth[place]);
                    median = before.simd_ge(DEPTH_TRANSMITTANCE).select(depth, median);
                }
                self.store(median, depths);
            }
            if let Some(sum) = &mut depth_sum {
                for (weight, place) in weights.into_iter().zip(places) {
                    *sum = weight.mul_add(self.depth_term(round.depth[place], meshes), *sum);
                }
            }
            for (index, place) in places.into_iter().enumerate() {
                for (channel, sum) in sums.iter_mut().enumerate() {
                    let mut colour = S::f32s::splat(self.simd, round.colour[channel][place]);
                    if let Some((own, depths)) = meshes {
                        let is_behind = self.load(depths).simd_lt(round.depth[place]);
                        colour = is_behind.select(
                            colour * self.load(&own.transmittance),
                            colour - self.load(&own.colour[channel]),
                        );
                    }
                    *sum = weights[index].mul_add(colour, *sum);
                }
            }
            if is_closed {
                break;
            }
        }
        self.store(transmittance, &mut block.transmittance);
        for (sum, channel) in sums.into_iter().zip(&mut block.colour) {
            self.store(sum, channel);
        }
        if let Some((sum, stored)) = depth_sum.zip(depth_sums) {
            self.store(sum, stored);
        }
        is_closed
    }

    /// What a splat adds to the sum of depths, for each unit of its weight.
    #[inline(always)]
    fn depth_term(self, depth: f32, meshes: Option<(&Block, &[f32; BLOCK_PIXELS])>) -> S::f32s {
        let depth = S::f32s::splat(self.simd, depth);
        let Some((own, own_depths)) = meshes else {
            return depth;
        };
        let uncovered = self.load(&own.transmittance);
        let own_depth = self.load(own_depths);
        let own_term = (-uncovered + 1.0) * own_depth.min(f32::MAX);
        own_depth
            .simd_lt(depth)
            .select(depth * uncovered, depth - own_term)
    }

    #[inline(always)]
    fn alphas(self, round: &Round, places: &[u8; IN_STEP]) -> [S::f32s; IN_STEP] {
        let x = self.load(&POSITIONS.0[self.block][0]);
        let y = self.load(&POSITIONS.0[self.block][1]);
        let mut alphas = [x; IN_STEP];
        for (biased, place) in alphas.iter_mut().zip(places.map(usize::from)) {
            let u = x.mul_add(
                round.across[place],
                y.mul_add(round.shear[place], round.origin[0][place]),
            );
            let v = y.mul_add(round.down[place], round.origin[1][place]);
            *biased = u.mul_add(u, v.mul_add(v, round.opacity[place]));
        }
        for biased in &mut alphas {
            *biased = alpha::<S>(*biased);
        }
        alphas
    }
}

/// Whether every pixel's transmittance is below the early-termination threshold.
#[inline(always)]
fn is_opaque<S: Simd>(transmittance: S::f32s) -> bool {
    transmittance.simd_lt(STOP_TRANSMITTANCE).all_true()
}

/// A fast exp2: alpha from its log₂ plus [`BIAS`], negated. The integer part beyond 256 becomes the
/// exponent, so that an alpha below the cutoff is zero, and a cubic fits the fraction within
/// 0.008%. It uses only what plain WebAssembly does in one instruction, which rules out float
/// conversion and clamping.
#[inline(always)]
fn alpha<S: Simd>(biased: S::f32s) -> S::f32s {
    const WHOLE: u32 = u32::MAX << 15;
    // An exponent of 1 encodes the minimum alpha, and the shift leaves a minus sign.
    let scale = -(126.0 + LOG2_MIN_ALPHA).exp2();
    let least = (-256f32).to_bits();
    let most = (-BIAS - MAX_ALPHA.log2()).to_bits();
    let bits = biased.bitcast::<S::u32s>().max(least).min(most);
    let rest = bits.bitcast::<S::f32s>() - (bits & WHOLE).bitcast::<S::f32s>();
    let [a, b, c, d] = [
        -0.078_025 * scale,
        0.226_068 * scale,
        -0.695_834 * scale,
        0.999_926 * scale,
    ];
    rest.mul_add(a, b).mul_add(rest, c).mul_add(rest, d)
        * ((bits & WHOLE) << 8).bitcast::<S::f32s>()
}

/// After the last splat, merges the meshes' transmittance and depth into the tile.
pub(super) fn close_tile(opaque: &Tile, kinds: DepthKinds, tile: &mut Tile) {
    if tile.blocks.is_empty() {
        tile.blocks.clone_from(&opaque.blocks);
        tile.depths.clone_from(&opaque.depths);
        start_depth_sums(Some(opaque), kinds, tile);
        return;
    }
    for ((depths, block), meshes) in tile.depths.iter_mut().zip(&tile.blocks).zip(&opaque.depths) {
        for ((depth, transmittance), mesh) in depths.iter_mut().zip(block.transmittance).zip(meshes)
        {
            *depth = if transmittance < DEPTH_TRANSMITTANCE {
                depth.min(*mesh)
            } else {
                *mesh
            };
        }
    }
    if kinds.expected {
        drop_hidden_depths(opaque, tile);
    }
    for (block, meshes) in tile.blocks.iter_mut().zip(&opaque.blocks) {
        block
            .transmittance
            .iter_mut()
            .zip(meshes.transmittance)
            .for_each(|(own, uncovered)| *own *= uncovered);
    }
}

/// Where blending may have terminated early, takes the remaining weight away from the meshes. It
/// belongs to splats that were skipped, and a distant mesh would pull the expected depth far back.
fn drop_hidden_depths(opaque: &Tile, tile: &mut Tile) {
    let blocks = tile.depth_sums.iter_mut().zip(&tile.blocks);
    for ((sums, block), (meshes, depths)) in blocks.zip(opaque.blocks.iter().zip(&opaque.depths)) {
        for (pixel, sum) in sums.iter_mut().enumerate() {
            let rest = block.transmittance[pixel];
            let uncovered = meshes.transmittance[pixel];
            if rest < STOP_TRANSMITTANCE && uncovered < 1.0 {
                let expected = (*sum - rest * (1.0 - uncovered) * depths[pixel]) / (1.0 - rest);
                *sum = expected * (1.0 - rest * uncovered);
            }
        }
    }
}
