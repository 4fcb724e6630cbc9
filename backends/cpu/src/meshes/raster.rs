//! Rasterises one tile into a visibility buffer with 4× MSAA: the nearest triangle at each sample.
//!
//! Transparent surfaces are found a layer at a time, by depth peeling (Everitt 2001).

use std::ops::{Add, Mul};

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3};
use tidemark_layout::materials::DECAL_BIAS;
use tidemark_layout::meshes::{MeshView, SAMPLES_X, SAMPLES_Y, Triangle};

use super::Draws;
use super::corners::Corners;
use super::placed::{Placed, draw_of};
use super::setup::{KEY_ALPHA_TESTED, KEY_RUN_SHIFT, Survivors};
use super::specks::Speck;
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
    /// Specks come out of order, so at equal depths the lower index wins. Integers keep the loop
    /// free of branches.
    #[inline(always)]
    fn add_specks(&mut self, specks: &[Speck], first_number: u32) {
        let rank = |depth: u32, number: u32| (u64::from(depth) << 32 | u64::from(!number)) as i64;
        let depths = self.inverse_depth.as_flattened_mut().as_flattened_mut();
        let depths: &mut [u32] = bytemuck::cast_slice_mut(depths);
        let numbers = self.numbers.as_flattened_mut().as_flattened_mut();
        let mut touched = self.touched;
        for speck in specks {
            let place = speck.place();
            let number = first_number + speck.index_in_run();
            let own = rank(speck.inverse_depth.to_bits(), number);
            let best = own.max(rank(depths[place], numbers[place]));
            depths[place] = (best >> 32) as u32;
            numbers[place] = !best as u32;
            touched |= 1 << speck.block();
        }
        self.touched = touched;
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
    /// The tile's index, and its first pixel.
    pub(super) tile: usize,
    pub(super) corner: Vec2,
    /// The near plane's inverse depth.
    pub(super) inverse_near: f32,
    /// Only samples in front of these are kept.
    pub(super) opaque: Option<&'a Samples>,
    /// Only samples behind these are kept.
    pub(super) peeled: Option<&'a Samples>,
}

impl Job<'_> {
    /// From a pixel's indices to its centre's offset from the view axis.
    #[inline(always)]
    pub(super) fn to_centre(self) -> Vec2 {
        0.5 - self.draws.seen.view.middle
    }

    /// The centres of a block's pixels, from the view axis.
    #[inline(always)]
    pub(super) fn centres<S: Simd>(&self, simd: S, block: usize) -> V2<S> {
        let [x, y] = POSITIONS.0[block];
        let in_tile = V2::new(Floats::load_array(simd, x), Floats::load_array(simd, y));
        in_tile + self.corner + self.to_centre()
    }
}

#[inline(always)]
pub(super) fn rasterise<S: Simd>(simd: S, job: &Job<'_>, samples: &mut Samples) {
    for block in set_bits(std::mem::take(&mut samples.touched)) {
        samples.inverse_depth[block] = [[0.0; _]; _];
    }
    let run_of = |entry: &Entry| &job.survivors[(entry.key() >> KEY_RUN_SHIFT) as usize];
    let mut corners = None;
    for (index, entry) in job.entries.iter().enumerate() {
        if let Some(later) = job.entries.get(index + AHEAD) {
            prefetch(&run_of(later).triangles, later.slot());
        }
        let triangle = &run_of(entry).triangles[entry.slot()];
        add_triangle(simd, job, *entry, triangle, &mut corners, samples);
    }
    // Every speck is opaque.
    if job.opaque.is_none() {
        for run in job.survivors {
            samples.add_specks(run.specks.of_tile(job.tile), run.first_number);
        }
    }
}

#[inline(always)]
fn add_triangle<S: Simd>(
    simd: S,
    job: &Job<'_>,
    entry: Entry,
    it: &Triangle,
    corners: &mut Option<Corners<S>>,
    samples: &mut Samples,
) {
    let view = &job.draws.seen.view;
    let mut least = [[0.0; 4]; 4];
    let mut depth_rises = [0.0; 4];
    for sample in 0..4 {
        least[sample] = (-rise_to_sample(view, sample, it.edges_x, it.edges_y)).into();
        depth_rises[sample] = rise_to_sample(view, sample, it.inverse_depth.x, it.inverse_depth.y);
    }
    // The most that each edge function can change from a block's centre.
    let change = (it.edges_x.abs() + it.edges_y.abs()) * (BLOCK_SIDE as f32 / 2.0);
    let first_middle = job.corner + job.to_centre() + (BLOCK_SIDE - 1) as f32 / 2.0;
    let open = job.peeled.map_or(u64::MAX, |peeled| peeled.touched);
    for block in set_bits(entry.parts() & open) {
        let [x, y] = &POSITIONS.0[block];
        let middle = first_middle + Vec2::new(x[0], y[0]);
        let at_middle = it.edges_x * middle.x + it.edges_y * middle.y + it.edges_1;
        if !at_middle.cmpge(-change).all() {
            continue;
        }
        let at = job.centres(simd, block);
        let mut wins = [Mask::splat(simd, true); 4];
        if !at_middle.cmpge(change).all() {
            for edge in 0..4 {
                let plane = Vec3::new(it.edges_x[edge], it.edges_y[edge], it.edges_1[edge]);
                let at_centres = evaluate(V3::simd_from(simd, plane), at);
                for (wins, least) in wins.iter_mut().zip(&least) {
                    *wins &= at_centres.simd_ge(least[edge]);
                }
            }
        }
        let at_centres = evaluate(V3::simd_from(simd, it.inverse_depth), at);
        for (sample, wins) in wins.iter_mut().enumerate() {
            let inverse_depth = at_centres + depth_rises[sample];
            *wins &= passes_depth_test(job, samples, (block, sample), inverse_depth);
        }
        if entry.key() & KEY_ALPHA_TESTED != 0 && any(&wins) {
            let kept = alpha_test(job, it.number, at, corners);
            for wins in &mut wins {
                *wins &= kept;
            }
        }
        samples.touched |= u64::from(any(&wins)) << block;
        for (sample, wins) in wins.into_iter().enumerate() {
            let best = &mut samples.inverse_depth[block][sample];
            let inverse_depth = at_centres + depth_rises[sample];
            // A select here would compile to a masked store, which is slow on AMD's CPUs.
            let won = wins.select(inverse_depth, Floats::splat(simd, 0.0));
            *best = *won.max(Floats::load_array(simd, *best));
            let numbers = &mut samples.numbers[block][sample];
            let own = Words::splat(simd, it.number);
            *numbers = *wins.select(own, Words::load_array(simd, *numbers));
        }
    }
}

#[inline(always)]
fn any<S: Simd>(&[a, b, c, d]: &[Mask<S>; 4]) -> bool {
    (a | b | c | d).any_true()
}

#[inline(always)]
fn passes_depth_test<S: Simd>(
    job: &Job<'_>,
    samples: &Samples,
    (block, sample): (usize, usize),
    inverse_depth: Floats<S>,
) -> Mask<S> {
    let simd = inverse_depth.simd;
    let mut back = Floats::load_array(simd, samples.inverse_depth[block][sample]);
    let mut front = Floats::splat(simd, job.inverse_near);
    if let Some(opaque) = job.opaque {
        back = back.max(Floats::load_array(simd, opaque.inverse_depth[block][sample]) * DECAL_BIAS);
    }
    if let Some(peeled) = job.peeled {
        front = Floats::load_array(simd, peeled.inverse_depth[block][sample]);
    }
    inverse_depth.simd_gt(back) & inverse_depth.simd_lt(front)
}

/// A plane equation at pixels' centres. Specks use this and [`rise_to_sample`] too, so that both
/// sides of an edge round alike.
#[inline(always)]
pub(super) fn evaluate<S: Simd>(plane: V3<S>, at: V2<S>) -> Floats<S> {
    at.x.mul_add(plane.x, at.y.mul_add(plane.y, plane.z))
}

/// How much a plane with these slopes rises from a pixel's centre to one of its samples.
#[inline(always)]
pub(super) fn rise_to_sample<T>(view: &MeshView, sample: usize, along_x: T, along_y: T) -> T
where
    T: Mul<f32, Output = T> + Add<Output = T>,
{
    let offset = sample_offset(view, sample);
    along_x * offset.x + along_y * offset.y
}

/// From a pixel's centre.
#[inline(always)]
pub(super) fn sample_offset(view: &MeshView, sample: usize) -> Vec2 {
    Vec2::new(SAMPLES_X[sample], SAMPLES_Y[sample] * view.sample_sign)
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
