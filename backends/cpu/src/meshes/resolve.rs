//! Deferred shading from the visibility buffer, and the MSAA resolve.
//!
//! Each triangle of a pixel is one fragment, shaded at the pixel's centre, and the samples are
//! averaged as display colour. Where one draw has the first sample of all a block's pixels, those
//! fragments are shaded in place. Others are queued and shaded sixteen at a time, so that small
//! triangles waste no lanes.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::corners::Corners;
use super::placed::{Placed, draw_of};
use super::raster::{Job, Samples};
use super::shade::{Scene, shade};
use super::surface::Fragments;
use crate::layer::{BLOCK_PIXELS, BLOCKS, Block, POSITIONS};
use crate::simd::*;

const NO_TRIANGLE: u32 = u32::MAX;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Fragment {
    draw: u32,
    number: u32,
    block: u8,
    pixel: u8,
    samples: u8,
}

/// Room for a fragment in every sample of a tile.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Queue {
    fragments: [Fragment; 4 * BLOCKS * BLOCK_PIXELS],
    len: usize,
}

/// Shades a tile's fragments, and remembers the last draw and triangles that it loaded.
struct Shader<'a, S: Simd> {
    scene: &'a Scene<'a>,
    /// The draw that was last looked up, and its triangles.
    found: usize,
    found_numbers: Range<u32>,
    placed: Placed<'a>,
    corners: Option<Corners<S>>,
}

impl<S: Simd> Shader<'_, S> {
    /// The draw that holds a triangle.
    #[inline(always)]
    fn find(&mut self, number: u32) -> usize {
        if !self.found_numbers.contains(&number) {
            let draws = &self.scene.pass.seen.draws;
            self.found = draw_of(&self.scene.pass.seen, number);
            let next = draws.get(self.found + 1);
            let end = next.map_or(NO_TRIANGLE, |it| it.first_triangle);
            self.found_numbers = draws[self.found].first_triangle..end;
        }
        self.found
    }

    /// Whether every lane has a triangle, and all are of one draw.
    #[inline(always)]
    fn is_one_draw(&mut self, numbers: Words<S>) -> bool {
        let last = numbers.reduce_max();
        if last == NO_TRIANGLE {
            return false;
        }
        self.find(last);
        numbers.simd_ge(self.found_numbers.start).all_true()
    }

    /// The triangles must be of one draw.
    #[inline(never)]
    fn shade(&mut self, numbers: &[u32; LANES], at: &V2<S>) -> (V3<S>, Floats<S>) {
        if !self.placed.numbers.contains(&numbers[0]) {
            let draw = self.find(numbers[0]);
            self.placed = Placed::new(self.scene.graph, &self.scene.pass.seen, draw);
        }
        let simd = at.x.simd;
        let view = &self.scene.pass.seen.view;
        let corners = Corners::load(simd, view, &self.placed, numbers, &mut self.corners);
        outlined(
            simd,
            #[inline(always)]
            || {
                shade(
                    self.scene,
                    &Fragments::new(&self.placed, corners, *at, view.focal_px),
                )
            },
        )
    }
}

/// Writes the blocks that the samples touch.
#[inline(always)]
pub(super) fn resolve<S: Simd>(
    simd: S,
    scene: &Scene<'_>,
    job: &Job<'_>,
    samples: &Samples,
    queue: &mut Queue,
    blocks: &mut [Block],
) {
    let mut shader = Shader {
        scene,
        found: 0,
        found_numbers: 0..0,
        placed: Placed::new(scene.graph, &scene.pass.seen, 0),
        corners: None,
    };
    queue.len = 0;
    for block in set_bits(samples.touched) {
        let mut numbers = [Words::splat(simd, NO_TRIANGLE); 4];
        for (sample, numbers) in numbers.iter_mut().enumerate() {
            let is_covered =
                Floats::load_array(simd, samples.inverse_depth[block][sample]).simd_gt(0.0);
            *numbers = is_covered.select(
                Words::load_array(simd, samples.numbers[block][sample]),
                *numbers,
            );
        }
        let [first, b, c, d] = numbers;
        if !shader.is_one_draw(first) {
            blocks[block] = Block::CLEAR;
            queue.add_block(block, &numbers, 0, &mut shader);
            continue;
        }
        let (colour, alpha) = shader.shade(&first, &job.centres(simd, block));
        let mut share = Floats::splat(simd, 0.25);
        for other in [b, c, d] {
            share = other.simd_eq(first).select(share + 0.25, share);
        }
        let colour = colour * share;
        blocks[block] = Block {
            colour: [*colour.x, *colour.y, *colour.z],
            transmittance: *(1.0 - alpha * share),
        };
        if share.simd_lt(1.0).any_true() {
            queue.add_block(block, &numbers, 1, &mut shader);
        }
    }

    let fragments = &mut queue.fragments[..queue.len];
    fragments.sort_unstable_by_key(|fragment| fragment.draw);
    for of_draw in fragments.chunk_by(|a, b| a.draw == b.draw) {
        for batch in of_draw.chunks(LANES) {
            shade_batch(simd, &mut shader, batch, job, blocks);
        }
    }
}

impl Queue {
    /// Adds each triangle of each pixel once, for the first sample that it has there, unless that
    /// is one of the `shaded` first.
    #[inline(always)]
    fn add_block<S: Simd>(
        &mut self,
        block: usize,
        numbers: &[Words<S>; 4],
        shaded: usize,
        shader: &mut Shader<'_, S>,
    ) {
        for (sample, &own) in numbers.iter().enumerate() {
            if sample < shaded {
                continue;
            }
            let mut is_first = own.simd_ne(NO_TRIANGLE);
            for &earlier in &numbers[..sample] {
                is_first &= own.simd_ne(earlier);
            }
            let mut samples = Words::splat(own.simd, 1);
            for &later in &numbers[sample + 1..] {
                samples = own.simd_eq(later).select(samples + 1, samples);
            }
            for pixel in set_bits(is_first.to_bitmask()).map(|lane| lane % LANES) {
                self.fragments[self.len] = Fragment {
                    draw: shader.find(own[pixel]) as u32,
                    number: own[pixel],
                    block: block as u8,
                    pixel: pixel as u8,
                    samples: samples[pixel] as u8,
                };
                self.len += 1;
            }
        }
    }
}

/// Adds each fragment to its pixel, weighted by its samples.
#[inline(always)]
fn shade_batch<S: Simd>(
    simd: S,
    shader: &mut Shader<'_, S>,
    batch: &[Fragment],
    job: &Job<'_>,
    blocks: &mut [Block],
) {
    let mut numbers = [0; LANES];
    let mut places = [[0.0; LANES]; 2];
    for lane in 0..LANES {
        let fragment = batch[lane.min(batch.len() - 1)];
        numbers[lane] = fragment.number;
        for (place, positions) in places
            .iter_mut()
            .zip(&POSITIONS.0[usize::from(fragment.block) % BLOCKS])
        {
            place[lane] = positions[usize::from(fragment.pixel) % BLOCK_PIXELS];
        }
    }
    let [x, y] = places;
    let in_tile = V2::new(Floats::load_array(simd, x), Floats::load_array(simd, y));
    let at = in_tile + job.corner + job.to_centre();
    let (colour, alpha) = shader.shade(&numbers, &at);
    let colour = [*colour.x, *colour.y, *colour.z];
    for (lane, fragment) in (0..LANES).zip(batch) {
        let block = &mut blocks[usize::from(fragment.block)];
        let pixel = usize::from(fragment.pixel) % BLOCK_PIXELS;
        let share = f32::from(fragment.samples) / 4.0;
        for (sums, values) in block.colour.iter_mut().zip(&colour) {
            sums[pixel] += share * values[lane];
        }
        block.transmittance[pixel] -= share * alpha[lane];
    }
}
