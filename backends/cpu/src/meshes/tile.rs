//! Draws one tile: its opaque surfaces, and over them its transparent ones, from front to back.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use tidemark_layout::materials::TRANSPARENT_LAYERS;
use tidemark_layout::meshes::MeshView;

use super::raster::{Job, Samples, rasterise};
use super::resolve::{Queue, resolve};
use super::setup::KEY_TRANSPARENT;
use super::shade::Scene;
use crate::bins::Entry;
use crate::layer::{BLOCK_PIXELS, BLOCKS, Block, MeshTile, Tile};
use crate::simd::*;

const FAR: [f32; BLOCK_PIXELS] = [f32::INFINITY; _];

/// One thread's buffers.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Scratch {
    pub(super) opaque: Samples,
    /// The last layer that was peeled, and the next.
    peeled: [Samples; 2],
    layer: [Block; BLOCKS],
    queue: Queue,
}

/// Not generic, so that each kernel is compiled once for each SIMD level.
pub(super) fn rasterise_at(level: Level, job: &Job<'_>, samples: &mut Samples) {
    dispatch!(level, simd => rasterise(simd, job, samples));
}

fn resolve_at(
    level: Level,
    scene: &Scene<'_>,
    job: &Job<'_>,
    samples: &Samples,
    queue: &mut Queue,
    blocks: &mut [Block],
) {
    dispatch!(level, simd => resolve(simd, scene, job, samples, queue, blocks));
}

/// Moves the entries of transparent triangles to a list of their own.
pub(super) fn take_transparent(entries: &mut Vec<Entry>, transparent: &mut Vec<Entry>) {
    transparent.extend(entries.extract_if(.., |it| it.key() & KEY_TRANSPARENT != 0));
}

pub(super) fn draw(
    level: Level,
    scene: &Scene<'_>,
    job: &Job<'_>,
    transparent: &[Entry],
    scratch: &mut Scratch,
    out: &mut MeshTile,
) {
    out.transparent.blocks.clear();
    let view = &scene.pass.seen.view;
    let opaque = &mut scratch.opaque;
    rasterise_at(level, job, opaque);
    if opaque.touched == 0 {
        out.all.blocks.clear();
    } else {
        dispatch!(level, simd => start(simd, view, opaque, &mut out.all));
        resolve_at(
            level,
            scene,
            job,
            opaque,
            &mut scratch.queue,
            &mut out.all.blocks,
        );
    }

    let [mut last, mut next] = scratch.peeled.each_mut();
    for index in (0..TRANSPARENT_LAYERS).take_while(|_| !transparent.is_empty()) {
        let job = Job {
            entries: transparent,
            opaque: Some(opaque),
            peeled: (index > 0).then_some(last),
            ..*job
        };
        rasterise_at(level, &job, next);
        if next.touched == 0 {
            break;
        }
        if index == 0 {
            dispatch!(level, simd => start(simd, view, next, &mut out.transparent));
        }
        resolve_at(
            level,
            scene,
            &job,
            next,
            &mut scratch.queue,
            &mut scratch.layer,
        );
        for block in set_bits(next.touched) {
            let sum = &mut out.transparent.blocks[block];
            *sum = over(sum, &scratch.layer[block]);
        }
        std::mem::swap(&mut last, &mut next);
    }
    cover(&out.transparent, &mut out.all);
}

/// Clears the blocks that will not be shaded, and gives each pixel the depth of its nearest sample.
#[inline(always)]
fn start<S: Simd>(simd: S, view: &MeshView, samples: &Samples, tile: &mut Tile) {
    tile.blocks.resize(BLOCKS, Block::CLEAR);
    tile.depths.resize(BLOCKS, FAR);
    for block in set_bits(!samples.touched) {
        tile.blocks[block] = Block::CLEAR;
        tile.depths[block] = FAR;
    }
    for block in set_bits(samples.touched) {
        let mut nearest = Floats::splat(simd, 0.0);
        for inverse_depth in samples.inverse_depth[block] {
            nearest = nearest.max(Floats::load_array(simd, inverse_depth));
        }
        let mut depth = 1.0 / nearest;
        if view.far > 0.0 {
            depth = nearest
                .simd_gt(0.0)
                .select((1.0 - nearest) * view.far, depth);
        }
        tile.depths[block] = *depth;
    }
}

fn over(front: &Block, back: &Block) -> Block {
    let mut sum = *front;
    for pixel in 0..BLOCK_PIXELS {
        let passing = front.transmittance[pixel];
        for (sums, behind) in sum.colour.iter_mut().zip(&back.colour) {
            sums[pixel] += passing * behind[pixel];
        }
        sum.transmittance[pixel] *= back.transmittance[pixel];
    }
    sum
}

/// Lays the transparent surfaces over the opaque ones.
fn cover(transparent: &Tile, all: &mut Tile) {
    if all.blocks.is_empty() && !transparent.blocks.is_empty() {
        all.blocks.resize(BLOCKS, Block::CLEAR);
        all.depths.clear();
        all.depths.resize(BLOCKS, FAR);
    }
    for (block, front) in transparent.blocks.iter().enumerate() {
        all.blocks[block] = over(front, &all.blocks[block]);
        for (depth, &front) in all.depths[block].iter_mut().zip(&transparent.depths[block]) {
            if depth.is_infinite() {
                *depth = front;
            }
        }
    }
}
