//! Rasterises triangles that are smaller than two pixels, sixteen at a time, into a list of samples
//! for each tile.

use fearless_simd::prelude::*;
use glam::Vec2;
use tidemark_layout::meshes::MeshView;

use super::raster::{evaluate, rise_to_sample, sample_offset};
use super::setup::{Bounds, Planes, Run};
use crate::layer::{BLOCK_PIXELS, BLOCK_SIDE, BLOCKS, TILE_BLOCKS, TILE_SIDE};
use crate::simd::*;

/// A box under two pixels wide has each sample in at most two columns. This leaves room for
/// rounding.
const MAX_EXTENT_PX: f32 = 1.99;

/// A place is an index among a tile's samples: by block, then sample, then pixel.
const BLOCK_SAMPLES: u32 = 4 * BLOCK_PIXELS as u32;
const PLACES: u32 = BLOCKS as u32 * BLOCK_SAMPLES;
/// A speck has room for the index of its triangle in a run of this many.
pub(super) const MAX_RUN_TRIANGLES: u32 = u32::MAX / PLACES + 1;

/// One sample that a small triangle covers.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Speck {
    pub(super) inverse_depth: f32,
    /// Its place, and above that its triangle's index in the run.
    packed: u32,
}

impl Speck {
    #[inline(always)]
    pub(super) fn place(self) -> usize {
        (self.packed % PLACES) as usize
    }

    #[inline(always)]
    pub(super) fn block(self) -> usize {
        self.place() / BLOCK_SAMPLES as usize
    }

    #[inline(always)]
    pub(super) fn index_in_run(self) -> u32 {
        self.packed / PLACES
    }
}

/// Whether each box is small enough, and far enough inside the frame, for [`bin_specks`].
#[inline(always)]
pub(super) fn is_small<S: Simd>(view: &MeshView, bounds: &Bounds<S>) -> Mask<S> {
    let Bounds { low, high } = *bounds;
    let last = view.size.as_vec2() - 3.0;
    (high.x - low.x).max(high.y - low.y).simd_lt(MAX_EXTENT_PX)
        & low.x.min(low.y).simd_ge(0.0)
        & low.x.simd_le(last.x)
        & low.y.simd_le(last.y)
}

/// The triangles must cross neither the near plane nor the clip plane.
#[inline(always)]
pub(super) fn bin_specks<S: Simd>(
    view: &MeshView,
    planes: &Planes<S>,
    bounds: &Bounds<S>,
    lanes: Mask<S>,
    run: &mut Run<'_>,
) {
    let indices = *((planes.numbers - run.survivors.first_number) * PLACES);
    let lanes = lanes.to_bitmask() * 0x0001_0001_0001_0001;
    for sample in 0..4 {
        let found = candidates(view, planes, bounds, run.grid.tiles().x, sample);
        for index in set_bits(found.covered & lanes) {
            let address = found.addresses.as_flattened()[index];
            let speck = Speck {
                inverse_depth: found.inverse_depths.as_flattened()[index],
                packed: indices[index % LANES] + address % PLACES,
            };
            run.survivors
                .specks
                .push((address / PLACES) as usize, speck);
        }
    }
}

/// One of the four samples, in the 2×2 pixels that may have it within each triangle's bounds.
struct Candidates {
    /// A bit for each pixel and lane.
    covered: u64,
    inverse_depths: [[f32; LANES]; 4],
    /// Each one's place, and above that its tile.
    addresses: [[u32; LANES]; 4],
}

#[inline(always)]
fn candidates<S: Simd>(
    view: &MeshView,
    planes: &Planes<S>,
    bounds: &Bounds<S>,
    tile_columns: u32,
    sample: usize,
) -> Candidates {
    let low = bounds.low - sample_offset(view, sample);
    let first = V2::new(low.x.ceil(), low.y.ceil());
    let to_centre = Vec2::splat(0.5) - view.middle;
    let near = first + to_centre;
    let far = first + 1.0 + to_centre;
    let centres = [near, V2::new(far.x, near.y), V2::new(near.x, far.y), far];

    let mut found = Candidates {
        covered: 0,
        inverse_depths: [[0.0; LANES]; 4],
        addresses: addresses(first, tile_columns, sample as u32),
    };
    let plane = planes.inverse_depth;
    let rise = rise_to_sample(view, sample, plane.x, plane.y);
    let mut is_covered = [Mask::splat(rise.simd, false); 4];
    for (pixel, &at) in centres.iter().enumerate() {
        let inverse_depth = evaluate(plane, at) + rise;
        found.inverse_depths[pixel] = *inverse_depth;
        is_covered[pixel] = inverse_depth.simd_lt(view.near.recip());
    }
    for &edge in &planes.edges[..3] {
        let least = -rise_to_sample(view, sample, edge.x, edge.y);
        for (is_covered, &at) in is_covered.iter_mut().zip(&centres) {
            *is_covered &= evaluate(edge, at).simd_ge(least);
        }
    }
    for (pixel, is_covered) in is_covered.into_iter().enumerate() {
        found.covered |= is_covered.to_bitmask() << (LANES * pixel);
    }
    found
}

/// An address is the sum of a part for its column and one for its row.
#[inline(always)]
fn addresses<S: Simd>(first: V2<S>, tile_columns: u32, sample: u32) -> [[u32; LANES]; 4] {
    let x = first.x.to_int::<Ints<S>>().cast_unsigned();
    let y = first.y.to_int::<Ints<S>>().cast_unsigned();
    let along_row = [1, BLOCK_SAMPLES, PLACES];
    let down_column = [
        BLOCK_SIDE as u32,
        BLOCK_SAMPLES * TILE_BLOCKS as u32,
        PLACES * tile_columns,
    ];
    let left = offset(x, along_row) + sample * BLOCK_PIXELS as u32;
    let right = offset(x + 1, along_row) + sample * BLOCK_PIXELS as u32;
    let top = offset(y, down_column);
    let bottom = offset(y + 1, down_column);
    [
        *(left + top),
        *(right + top),
        *(left + bottom),
        *(right + bottom),
    ]
}

/// `strides` are those of pixels in a block, of blocks in a tile, and of tiles.
#[inline(always)]
fn offset<S: Simd>(coordinate: Words<S>, strides: [u32; 3]) -> Words<S> {
    let pixel = coordinate & (BLOCK_SIDE as u32 - 1);
    let block = coordinate >> BLOCK_SIDE.ilog2() & (TILE_BLOCKS as u32 - 1);
    let tile = coordinate >> TILE_SIDE.ilog2();
    pixel * strides[0] + block * strides[1] + tile * strides[2]
}
