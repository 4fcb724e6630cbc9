//! Projects 3D Gaussians to 2D footprints by EWA splatting (Zwicker et al. 2002), a batch at a
//! time, and bins them.

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3};
use tidemark_graph::ScanDraw;
use tidemark_graph::scan::Plane;
use tidemark_graph::scan::sh::sh_basis;
use tidemark_layout::splats::*;

use super::Slot;
use super::optics::{Gaussians, Projected, in_camera};
use crate::bins::{Bins, Grid, Placed};
use crate::layer::block;
use crate::open_blocks::OpenBlocks;
use crate::simd::{Floats, Ints, LANES, Mask, V2, V3, Words, log2, prefetch, to_records};

struct Batch<'a, S> {
    simd: S,
    planes: &'a [Plane],
}

impl<S: Simd> Batch<'_, S> {
    #[inline(always)]
    fn words(&self, plane: u32) -> Ints<S> {
        Words::load_array(self.simd, self.planes[plane as usize].0).cast_signed()
    }

    #[inline(always)]
    fn floats(&self, plane: u32) -> Floats<S> {
        self.words(plane).bitcast()
    }

    /// The signed field of `bits` bits that starts at bit `lowest`.
    #[inline(always)]
    fn signed(&self, plane: u32, lowest: u32, bits: u32) -> Floats<S> {
        ((self.words(plane) << (32 - bits - lowest)) >> (32 - bits)).to_float()
    }
}

/// One chunk to project.
pub(super) struct Job<'a> {
    pub(super) draw: &'a ScanDraw,
    pub(super) visible: &'a VisibleChunk,
    pub(super) first_slot: usize,
    pub(super) grid: &'a Grid,
    /// `None` while every block is open.
    pub(super) open: Option<&'a OpenBlocks>,
}

#[inline(always)]
pub(super) fn chunk<S: Simd>(simd: S, job: &Job<'_>, out: &mut [Slot], bins: &mut Bins) {
    /// The prefetch distance, in batches. The hardware prefetcher loses track where SH bands are
    /// skipped, and at every page.
    const AHEAD: usize = 2;
    let view = &job.draw.view;
    let planes = job.draw.scan.chunk_planes(job.visible.index as usize);
    let stride = view.planes as usize;
    for (index, batch) in planes.chunks_exact(stride).enumerate() {
        for plane in 0..self::planes(view.sh_degree) {
            prefetch(planes, (index + AHEAD) * stride + plane);
        }
        let batch = Batch {
            simd,
            planes: batch,
        };
        if let Some(placed) = project(&batch, view, job, &mut out.as_chunks_mut().0[index]) {
            bins.add_batch(job.grid, &placed, job.first_slot + index * LANES);
        }
    }
}

#[inline(always)]
fn project<S: Simd>(
    batch: &Batch<'_, S>,
    view: &ScanView,
    job: &Job<'_>,
    out: &mut [Slot; LANES],
) -> Option<Placed<S>> {
    let chunk = job.visible;
    let centre = V3::new(
        batch.floats(PLANE_CENTRE),
        batch.floats(PLANE_CENTRE + 1),
        batch.floats(PLANE_CENTRE + 2),
    );
    let offset = centre - view.eye;
    let mut log2_opacity = batch.floats(PLANE_OPACITY) + chunk.log2_gain;
    let gaussians = Gaussians {
        offset,
        factor: [
            batch.floats(PLANE_FACTOR),
            batch.floats(PLANE_FACTOR + 1),
            batch.floats(PLANE_FACTOR + 2),
            batch.floats(PLANE_FACTOR + 3),
            batch.floats(PLANE_FACTOR + 4),
            batch.floats(PLANE_FACTOR + 5),
        ],
        reach_squared: reach_squared(log2_opacity),
    };
    let Projected {
        centre: V2 { x, y },
        depth,
        across,
        down,
    } = gaussians.project(view);
    let xx = across.dot(across) + view.low_pass;
    let xy = across.dot(down);
    let yy = down.dot(down) + view.low_pass;
    let normal = across.cross(down);
    let sharp_determinant = normal.dot(normal);
    let determinant = (xx + yy - view.low_pass).mul_add(view.low_pass, sharp_determinant);

    if view.antialiased != 0 {
        log2_opacity += log2((sharp_determinant / determinant).max(MIN_COVERAGE_SQUARED)) * 0.5;
    }
    let reach_squared = reach_squared(log2_opacity);
    let columns = pixels(x, xx * reach_squared, view.last_px.x);
    let rows = pixels(y, yy * reach_squared, view.last_px.y);
    let mut visible = depth.simd_gt(view.near)
        & offset.dot(view.clip_normal).simd_ge(-view.clip_offset)
        & reach_squared.simd_ge(0.0)
        & determinant.simd_lt(MAX_DETERMINANT)
        & columns[0].simd_le(columns[1])
        & rows[0].simd_le(rows[1]);
    if view.is_cropped != 0 {
        visible &= is_in_crop(centre, view);
    }
    if visible.all_false() {
        return None;
    }
    let blocks = [
        [block(columns[0]), block(columns[1])],
        [block(rows[0]), block(rows[1])],
    ];
    if let Some(open) = job.open
        && !meets_open_block(visible, blocks, open)
    {
        return None;
    }

    let inverse_yy = 1.0 / yy;
    let falloff = (yy * HALF_LOG2_E / determinant).sqrt();
    let mut colour = shade(batch, offset, view.sh_degree);
    if view.tint != u32::MAX {
        let [red, green, blue, _] = view.tint.to_le_bytes().map(f32::from);
        colour = colour * (Vec3::new(red, green, blue) / 255.0);
    }
    if view.colouring != COLOUR_OWN {
        colour = inspect(colour, depth, view, chunk.level);
    }
    let colour = pack_colour(colour).bitcast();
    let halves = bytemuck::cast_mut::<_, [[[f32; 4]; 2]; LANES]>(out);
    to_records([x, y, falloff, -xy * inverse_yy * falloff], |lane, half| {
        halves[lane][0] = half
    });
    to_records(
        [
            (inverse_yy * HALF_LOG2_E).sqrt(),
            log2_opacity,
            colour,
            depth,
        ],
        |lane, half| halves[lane][1] = half,
    );
    let mut order = depth;
    if view.optics.sorts_by_distance != 0 {
        let seen = in_camera(offset, view);
        order = seen.dot(seen).sqrt();
    }
    let keys = ((order.bitcast::<Ints<S>>() - view.depth_base as i32) >> view.depth_shift).max(0);
    Some(Placed {
        visible,
        keys: keys.min((1 << DEPTH_KEY_BITS) - 1),
        blocks,
    })
}

/// The squared Mahalanobis distance at which alpha falls to the cutoff.
#[inline(always)]
fn reach_squared<S: Simd>(log2_opacity: Floats<S>) -> Floats<S> {
    (log2_opacity - LOG2_MIN_ALPHA) * HALF_LOG2_E.recip()
}

/// Tests the rectangle round all of a batch's visible splats.
#[inline(always)]
fn meets_open_block<S: Simd>(
    visible: Mask<S>,
    blocks: [[Ints<S>; 2]; 2],
    open: &OpenBlocks,
) -> bool {
    let [[left, right], [top, bottom]] = blocks;
    let most = Ints::splat(left.simd, i32::MAX);
    let least = Ints::splat(left.simd, 0);
    let first = UVec2::new(
        visible.select(left, most).reduce_min() as u32,
        visible.select(top, most).reduce_min() as u32,
    );
    let last = UVec2::new(
        visible.select(right, least).reduce_max() as u32,
        visible.select(bottom, least).reduce_max() as u32,
    );
    open.any_between(first, last)
}

#[inline(always)]
fn is_in_crop<S: Simd>(centre: V3<S>, view: &ScanView) -> Mask<S> {
    let past_min = (-centre + view.crop_min).max_element();
    let past_max = (centre - view.crop_max).max_element();
    let radial = centre - view.crop_centre;
    past_min.max(past_max).simd_le(0.0) & radial.dot(radial).simd_le(view.crop_radius_squared)
}

/// A splat's colour by its depth, or by its level of detail.
#[inline(always)]
fn inspect<S: Simd>(own: V3<S>, depth: Floats<S>, view: &ScanView, level: u32) -> V3<S> {
    if view.colouring == COLOUR_BY_DEPTH {
        let grey = log2(depth).mul_add(view.grey_ramp.x, view.grey_ramp.y);
        return V3::new(grey, grey, grey).saturate();
    }
    let bits = LEVEL_TINTS >> (level % LEVEL_TINT_COUNT * 3);
    let tint = Vec3::from([0, 1, 2].map(|channel| (bits >> channel & 1) as f32));
    (own + tint) * 0.5
}

/// The first and last pixel of the frame, on one axis, that lie within reach of a centre.
#[inline(always)]
fn pixels<S: Simd>(centre: Floats<S>, reach_squared: Floats<S>, last: f32) -> [Floats<S>; 2] {
    let reach = reach_squared.sqrt();
    [
        (centre - reach).ceil().max_precise(0.0),
        (centre + reach).floor().min_precise(last),
    ]
}

/// Each splat's view-dependent colour, from its spherical harmonics.
#[inline(always)]
fn shade<S: Simd>(batch: &Batch<'_, S>, offset: V3<S>, sh_degree: u32) -> V3<S> {
    let base = [
        batch.signed(PLANE_COLOUR, 0, 16),
        batch.signed(PLANE_COLOUR, 16, 16),
        batch.signed(PLANE_COLOUR + 1, 0, 16),
    ];
    let base = V3::from(base) * BASE_COLOUR_STEP;
    if sh_degree == 0 {
        return base;
    }
    let V3 { x, y, z } = offset.normalize();
    let basis = sh_basis(x, y, z);
    let mut sum = [Floats::splat(batch.simd, 0.0); 3];
    add_band::<S, 1>(batch, &basis, &mut sum);
    if sh_degree >= 2 {
        add_band::<S, 2>(batch, &basis, &mut sum);
    }
    if sh_degree >= 3 {
        add_band::<S, 3>(batch, &basis, &mut sum);
    }
    let step = (batch.words(PLANE_COLOUR + 1) & (-1 << 16)).bitcast::<Floats<S>>();
    V3::from(sum).mul_add(step, base)
}

#[inline(always)]
fn add_band<S: Simd, const BAND: u32>(
    batch: &Batch<'_, S>,
    basis: &[Floats<S>; 15],
    sum: &mut [Floats<S>; 3],
) {
    let batch = Batch {
        planes: &batch.planes[..planes(BAND)],
        ..*batch
    };
    for index in BAND * BAND - 1..BAND * (BAND + 2) {
        for (byte, sum) in (3 * index..).zip(sum.iter_mut()) {
            *sum = basis[index as usize]
                .mul_add(batch.signed(PLANE_SH + byte / 4, byte % 4 * 8, 8), *sum);
        }
    }
}

/// As [`Footprint::colour`] describes.
#[inline(always)]
fn pack_colour<S: Simd>(colour: V3<S>) -> Ints<S> {
    let brightest = colour.max_element().bitcast::<Ints<S>>();
    let range = (((brightest.max(0) >> 23) - 125) >> 1).max(0).min(3);
    let steps = (1023f32.to_bits() as i32 - (range << 24)).bitcast::<Floats<S>>();
    let mut packed = range << 30;
    for (channel, value) in (0..).zip(colour.to_array()) {
        packed |= value
            .mul_add(steps, 0.5)
            .min(1023.0)
            .to_int::<Ints<S>>()
            .max(0)
            << (10 * channel as u32);
    }
    packed
}
