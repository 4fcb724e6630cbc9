//! Rasterises one tile into a visibility buffer with 4× MSAA: the nearest triangle at each sample.
//!
//! Transparent surfaces are found a layer at a time, by depth peeling (Everitt 2001).

use fearless_simd::prelude::*;
use glam::{Vec2, Vec4};
use tidemark_layout::materials::DECAL_BIAS;
use tidemark_layout::meshes::Triangle;

use super::Draws;
use super::corners::Corners;
use super::placed::{Placed, draw_of};
use super::setup::{
    KEY_ALPHA_TESTED, KEY_PLACE, KEY_RUN_SHIFT, KEY_SPECK, Speck, Survivors, sample_offset,
};
use super::surface::passes_alpha_test;
use crate::bins::Entry;
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, POSITIONS};
use crate::simd::*;

/// The prefetch distance, in triangles.
const AHEAD: usize = 6;

/// Indexed by block, sample and pixel: the inverse depth, or zero if empty, and the triangle's
/// index.
#[repr(C, align(64))]
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Samples {
    pub(super) inverse_depth: [[[f32; BLOCK_PIXELS]; 4]; BLOCKS],
    pub(super) numbers: [[[u32; BLOCK_PIXELS]; 4]; BLOCKS],
    /// The blocks that hold anything but zeros.
    pub(super) touched: u64,
}

impl Samples {
    /// Specks are binned out of order, so at equal depths the lower index wins.
    #[inline(always)]
    fn add_speck(&mut self, entry: Entry, speck: Speck) {
        let block = entry.parts().trailing_zeros() as usize % BLOCKS;
        let place = (entry.key() & KEY_PLACE) as usize;
        let best = &mut self.inverse_depth[block].as_flattened_mut()[place];
        let number = &mut self.numbers[block].as_flattened_mut()[place];
        let is_first = (speck.inverse_depth == *best) & (speck.number < *number);
        let wins = (speck.inverse_depth > *best) | is_first;
        *number = std::hint::select_unpredictable(wins, speck.number, *number);
        *best = std::hint::select_unpredictable(wins, speck.inverse_depth, *best);
        self.touched |= 1 << block;
    }

    pub(super) fn by_pixel(&self) -> impl Iterator<Item = [f32; 4]> {
        self.inverse_depth.iter().flat_map(|[a, b, c, d]| {
            (0..BLOCK_PIXELS).map(|pixel| [a[pixel], b[pixel], c[pixel], d[pixel]])
        })
    }
}

/// The triangles that may reach one tile.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) draws: &'a Draws<'a>,
    /// For each run.
    pub(super) survivors: &'a [Survivors],
    pub(super) entries: &'a [Entry],
    /// The centre of the tile's first pixel, from the view axis.
    pub(super) origin: Vec2,
    /// Only samples in front of these are kept.
    pub(super) opaque: Option<&'a Samples>,
    /// Only samples behind these are kept.
    pub(super) peeled: Option<&'a Samples>,
}

#[inline(always)]
pub(super) fn rasterise<S: Simd>(simd: S, job: &Job<'_>, samples: &mut Samples) {
    for block in set_bits(std::mem::take(&mut samples.touched)) {
        samples.inverse_depth[block] = [[0.0; _]; _];
    }
    let open = job.peeled.map_or(u64::MAX, |peeled| peeled.touched);
    let run_of = |entry: &Entry| &job.survivors[(entry.key() >> KEY_RUN_SHIFT) as usize];
    let mut corners = None;
    for (index, entry) in job.entries.iter().enumerate() {
        if entry.key() & KEY_SPECK != 0 {
            samples.add_speck(*entry, run_of(entry).specks[entry.slot()]);
            continue;
        }
        if let Some(later) = job.entries.get(index + AHEAD) {
            prefetch(&run_of(later).triangles, later.slot());
        }
        let triangle = &run_of(entry).triangles[entry.slot()];
        // The edge functions' constant terms, plus the most that each can rise from a block's
        // centre.
        let rise = (triangle.edges_x.abs() + triangle.edges_y.abs()) * (BLOCK_SIDE as f32 / 2.0)
            + triangle.edges_1;
        for block in set_bits(entry.parts() & open) {
            let [x, y] = &POSITIONS.0[block];
            let middle = job.origin + Vec2::new(x[0], y[0]) + (BLOCK_SIDE - 1) as f32 / 2.0;
            let most = triangle.edges_x * middle.x + triangle.edges_y * middle.y + rise;
            if !most.cmpge(Vec4::ZERO).all() {
                continue;
            }
            let at = V2::new(Floats::load_array(simd, *x), Floats::load_array(simd, *y));
            let at = at + job.origin;
            let mut kept = None;
            for sample in set_bits((entry.key() & KEY_PLACE).into()).map(|it| it % 4) {
                let (mut wins, inverse_depth) = test(job, triangle, at, (block, sample), samples);
                if entry.key() & KEY_ALPHA_TESTED != 0 && wins.any_true() {
                    let number = triangle.number;
                    wins &= *kept.get_or_insert_with(|| alpha_test(job, number, at, &mut corners));
                }
                let best = &mut samples.inverse_depth[block][sample];
                *best = *wins.select(inverse_depth, Floats::load_array(simd, *best));
                let numbers = &mut samples.numbers[block][sample];
                let own = Words::splat(simd, triangle.number);
                *numbers = *wins.select(own, Words::load_array(simd, *numbers));
                samples.touched |= u64::from(wins.any_true()) << block;
            }
        }
    }
}

/// The pixels of a block in which a triangle wins one sample, and its inverse depth there.
#[inline(always)]
fn test<S: Simd>(
    job: &Job<'_>,
    it: &Triangle,
    at: V2<S>,
    (block, sample): (usize, usize),
    samples: &Samples,
) -> (Mask<S>, Floats<S>) {
    let simd = at.x.simd;
    let at = at + sample_offset(&job.draws.seen.view, sample);
    let edges = plane(it, 0, at).min(plane(it, 1, at));
    let edges = edges.min(plane(it, 2, at).min(plane(it, 3, at)));
    let by_row = at.y.mul_add(it.inverse_depth.y, it.inverse_depth.z);
    let inverse_depth = at.x.mul_add(it.inverse_depth.x, by_row);
    let mut back = Floats::load_array(simd, samples.inverse_depth[block][sample]);
    let mut front = Floats::splat(simd, job.draws.seen.view.near.recip());
    if let Some(opaque) = job.opaque {
        back = back.max(Floats::load_array(simd, opaque.inverse_depth[block][sample]) * DECAL_BIAS);
    }
    if let Some(peeled) = job.peeled {
        front = Floats::load_array(simd, peeled.inverse_depth[block][sample]);
    }
    let wins = edges.simd_ge(0.0) & inverse_depth.simd_gt(back) & inverse_depth.simd_lt(front);
    (wins, inverse_depth)
}

#[inline(always)]
fn plane<S: Simd>(it: &Triangle, index: usize, at: V2<S>) -> Floats<S> {
    let by_row = at.y.mul_add(it.edges_y[index], it.edges_1[index]);
    at.x.mul_add(it.edges_x[index], by_row)
}

/// The pixels that a triangle's alpha keeps.
#[inline(never)]
fn alpha_test<S: Simd>(
    job: &Job<'_>,
    number: u32,
    at: V2<S>,
    corners: &mut Option<Corners<S>>,
) -> Mask<S> {
    let Draws { graph, seen, .. } = *job.draws;
    let placed = Placed::new(graph, seen, draw_of(seen, number));
    let corners = Corners::load(at.x.simd, &seen.view, &placed, &[number; LANES], corners);
    outlined(
        at.x.simd,
        #[inline(always)]
        || passes_alpha_test(job.draws, &placed, corners, at),
    )
}
