//! Triangle setup, sixteen at a time: edge functions in 2D homogeneous coordinates (Olano and Greer
//! 1997), and the blocks that each covers. A triangle whose box holds no sample is dropped, and one
//! that is smaller than two pixels is rasterised here, into [`Speck`]s.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{UVec2, Vec2, Vec3};
use tidemark_layout::materials::{ALPHA_TESTED, CASTS_SHADOW, DOUBLE_SIDED, TRANSPARENT};
use tidemark_layout::meshes::{MeshView, SAMPLE_SLACK, SAMPLES_X, SAMPLES_Y, Triangle};

use super::Draws;
use super::placed::{Placed, draw_of, words};
use crate::bins::{Bins, Grid};
use crate::layer::BLOCK_SIDE;
use crate::simd::*;

/// The fields of an entry's key, from the lowest bit. A triangle has a bit for each sample that its
/// box holds, and a speck its pixel of the block and then its sample. Flags and the run follow.
pub(super) const KEY_PLACE: u32 = 63;
pub(super) const KEY_ALPHA_TESTED: u32 = 64;
pub(super) const KEY_TRANSPARENT: u32 = 128;
pub(super) const KEY_SPECK: u32 = 256;
pub(super) const KEY_RUN_SHIFT: u32 = 9;

/// A box under two pixels wide has each sample in at most two columns. This leaves room for rounding.
const SPECK_EXTENT: f32 = 1.99;

/// One sample that a small triangle covers.
#[derive(Clone, Copy)]
pub(super) struct Speck {
    pub(super) inverse_depth: f32,
    pub(super) number: u32,
}

/// What one run of triangles leaves for the tiles. An entry's slot indexes one of the lists.
#[derive(Default)]
pub(super) struct Survivors {
    pub(super) triangles: Vec<Triangle>,
    pub(super) specks: Vec<Speck>,
}

/// Where one run of triangles goes.
pub(super) struct Run<'a> {
    pub(super) index: u32,
    pub(super) grid: &'a Grid,
    pub(super) bins: &'a mut Bins,
    pub(super) survivors: &'a mut Survivors,
}

#[inline(always)]
pub(super) fn set_up_triangles<S: Simd>(
    simd: S,
    draws: &Draws<'_>,
    numbers: Range<u32>,
    run: &mut Run<'_>,
) {
    let view = &draws.seen.view;
    for draw in draw_of(draws.seen, numbers.start)..=draw_of(draws.seen, numbers.end - 1) {
        let placed = Placed::new(draws.graph, draws.seen, draw);
        let has = |flag: u32| placed.flags & flag != 0;
        if draws.is_shadow && !has(CASTS_SHADOW) {
            continue;
        }
        let front = match (has(DOUBLE_SIDED), placed.axes.determinant() < 0.0) {
            (true, _) => 0.0,
            (false, true) => -view.handedness,
            (false, false) => view.handedness,
        };
        let mut key = run.index << KEY_RUN_SHIFT;
        if has(ALPHA_TESTED) {
            key |= KEY_ALPHA_TESTED;
        }
        if has(TRANSPARENT) && !draws.is_shadow {
            key |= KEY_TRANSPARENT;
        }
        let end = placed.numbers.end.min(numbers.end);
        for first in (placed.numbers.start.max(numbers.start)..end).step_by(LANES) {
            let lanes = lane_indices(simd).to_int::<Ints<S>>().cast_unsigned() + first;
            let batch = lanes.min(end - 1);
            let vertices = placed.vertices(&batch);
            let mut corners = [V3::simd_from(simd, 0.0); 3];
            for (corner, vertices) in corners.iter_mut().zip(&vertices) {
                *corner = V3::rgb(words(simd, vertices, 0));
            }
            let corners = placed.in_view(view, &corners, batch);
            set_up(view, &corners, front, lanes.simd_lt(end), (batch, key), run);
        }
    }
}

/// `front` has the sign of a back face's signed volume, or is zero to disable back-face culling.
#[inline(always)]
fn set_up<S: Simd>(
    view: &MeshView,
    corners: &[V3<S>; 3],
    front: f32,
    is_present: Mask<S>,
    (numbers, key): (Words<S>, u32),
    run: &mut Run<'_>,
) {
    let [a, b, c] = *corners;
    let normal = (b - a).cross(c - a);
    let volume = a.dot(normal);
    let faces_us = is_present
        & volume.abs().simd_ge(f32::MIN_POSITIVE)
        & volume.abs().simd_le(f32::MAX)
        & (volume * front).simd_le(0.0);
    if faces_us.all_false() {
        return;
    }
    let bounds = Bounds::new(view, slopes(view, corners));
    let mut is_held = Mask::splat(volume.simd, false);
    for sample in 0..4 {
        is_held |= bounds.of_sample(view, sample).holds_any();
    }
    let kept = faces_us & is_held;
    if kept.all_false() {
        return;
    }

    let per_pixel = Vec3::new(view.focal_px.recip(), view.focal_px.recip(), 1.0);
    let inverse_depth = normal * (1.0 / volume);
    let clip = inverse_depth.mul_add(view.clip_offset, view.clip_normal) * per_pixel;
    let inverse_depth = inverse_depth * per_pixel;
    let scale = V3::scaled(per_pixel, Floats::splat(volume.simd, 1.0).copysign(volume));
    let planes = Planes {
        edges: [
            edge(b, c) * scale,
            edge(c, a) * scale,
            edge(a, b) * scale,
            clip,
        ],
        inverse_depth,
        numbers,
    };
    let extent = bounds.high - bounds.low;
    let may_be_specks = key & (KEY_ALPHA_TESTED | KEY_TRANSPARENT) == 0;
    let is_small = extent
        .x
        .max(extent.y)
        .simd_lt(if may_be_specks { SPECK_EXTENT } else { 0.0 });
    if (kept & !is_small).any_true() {
        outlined(
            volume.simd,
            #[inline(always)]
            || bin_triangles(view, &planes, &bounds, kept & !is_small, key, run),
        );
    }
    if (kept & is_small).any_true() {
        outlined(
            volume.simd,
            #[inline(always)]
            || bin_specks(view, &planes, &bounds, kept & is_small, key, run),
        );
    }
}

/// Sixteen of [`Triangle`].
struct Planes<S: Simd> {
    edges: [V3<S>; 4],
    inverse_depth: V3<S>,
    numbers: Words<S>,
}

#[inline(always)]
fn bin_triangles<S: Simd>(
    view: &MeshView,
    it: &Planes<S>,
    bounds: &Bounds<S>,
    lanes: Mask<S>,
    key: u32,
    run: &mut Run<'_>,
) {
    let [a, b, c, clip] = it.edges;
    let depth = it.inverse_depth;
    let fields = [
        [a.x, b.x, c.x, clip.x],
        [a.y, b.y, c.y, clip.y],
        [a.z, b.z, c.z, clip.z],
        [depth.x, depth.y, depth.z, it.numbers.bitcast()],
    ];
    let mut records = [[[0.0; 4]; 4]; LANES];
    for (field, planes) in fields.into_iter().enumerate() {
        to_records(planes, |lane, record| records[lane][field] = record);
    }
    let (samples, [first, last]) = sampled_blocks(view, bounds);
    let triangles = &mut run.survivors.triangles;
    for lane in set_bits(lanes.to_bitmask()).map(|lane| lane % LANES) {
        let first = UVec2::new(first[0][lane] as u32, first[1][lane] as u32);
        let last = UVec2::new(last[0][lane] as u32, last[1][lane] as u32);
        run.bins.add(
            run.grid,
            first,
            last,
            key | samples[lane] as u32,
            triangles.len(),
        );
        run.bins.store(triangles, bytemuck::cast(records[lane]));
    }
}

/// Tests each sample in the 2×2 pixels that may have it within a small triangle's bounds.
#[inline(always)]
fn bin_specks<S: Simd>(
    view: &MeshView,
    it: &Planes<S>,
    bounds: &Bounds<S>,
    lanes: Mask<S>,
    key: u32,
    run: &mut Run<'_>,
) {
    let specks = &mut run.survivors.specks;
    for sample in 0..4 {
        let pixels = bounds.of_sample(view, sample);
        for step in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE] {
            let pixel = pixels.low + step;
            let is_held = lanes & pixel.x.simd_le(pixels.high.x) & pixel.y.simd_le(pixels.high.y);
            if is_held.all_false() {
                continue;
            }
            let at = pixel + (0.5 - view.middle) + sample_offset(view, sample);
            let inverse_depth = evaluate(it.inverse_depth, at);
            let mut is_covered =
                is_held & inverse_depth.simd_gt(0.0) & inverse_depth.simd_lt(view.near.recip());
            for edge in it.edges {
                is_covered &= evaluate(edge, at).simd_ge(0.0);
            }
            let columns = *pixel.x.to_int::<Ints<S>>();
            let rows = *pixel.y.to_int::<Ints<S>>();
            for lane in set_bits(is_covered.to_bitmask()).map(|lane| lane % LANES) {
                const SIDE: u32 = BLOCK_SIDE as u32;
                let pixel = UVec2::new(columns[lane] as u32, rows[lane] as u32);
                let place = (sample as u32 * SIDE + pixel.y % SIDE) * SIDE + pixel.x % SIDE;
                run.bins.add_in_block(
                    run.grid,
                    pixel / SIDE,
                    key | KEY_SPECK | place,
                    specks.len(),
                );
                let speck = Speck {
                    inverse_depth: inverse_depth[lane],
                    number: it.numbers[lane],
                };
                run.bins.store(specks, speck);
            }
        }
    }
}

/// A plane equation, rounded as the rasteriser rounds it.
#[inline(always)]
fn evaluate<S: Simd>(plane: V3<S>, at: V2<S>) -> Floats<S> {
    at.x.mul_add(plane.x, at.y.mul_add(plane.y, plane.z))
}

/// From a pixel's centre.
#[inline(always)]
pub(super) fn sample_offset(view: &MeshView, sample: usize) -> Vec2 {
    Vec2::new(SAMPLES_X[sample], SAMPLES_Y[sample] * view.sample_sign)
}

/// The normal of the plane through the eye and an edge. Triangles that share an edge order its ends
/// alike, so their planes are exactly opposite and rasterisation is watertight.
#[inline(always)]
fn edge<S: Simd>(start: V3<S>, end: V3<S>) -> V3<S> {
    let by_y = start.y.simd_gt(end.y) | start.y.simd_eq(end.y) & start.z.simd_gt(end.z);
    let is_swapped = start.x.simd_gt(end.x) | start.x.simd_eq(end.x) & by_y;
    // Negating the difference is exact, so only the first end need be chosen.
    V3::select(is_swapped, end, start).cross(end - start)
}

/// The least and greatest (x/z, y/z) of what lies beyond the near plane.
#[inline(always)]
fn slopes<S: Simd>(view: &MeshView, corners: &[V3<S>; 3]) -> [V2<S>; 2] {
    let simd = corners[0].x.simd;
    let mut bounds = [V2::simd_from(simd, 1e30), V2::simd_from(simd, -1e30)];
    for (start, end) in [(0, 1), (1, 2), (2, 0)] {
        let start = corners[start];
        let end = corners[end];
        let is_beyond = start.z.simd_gt(view.near);
        include(&mut bounds, is_beyond, start * (1.0 / start.z));
        let crosses = is_beyond ^ end.z.simd_gt(view.near);
        if crosses.any_true() {
            let crossing = V3::mix(start, end, (view.near - start.z) / (end.z - start.z));
            include(&mut bounds, crosses, crossing * view.near.recip());
        }
    }
    bounds
}

#[inline(always)]
fn include<S: Simd>([least, most]: &mut [V2<S>; 2], lanes: Mask<S>, slope: V3<S>) {
    least.x = lanes.select(least.x.min(slope.x), least.x);
    least.y = lanes.select(least.y.min(slope.y), least.y);
    most.x = lanes.select(most.x.max(slope.x), most.x);
    most.y = lanes.select(most.y.max(slope.y), most.y);
}

/// A box on screen, in pixel indices.
struct Bounds<S: Simd> {
    low: V2<S>,
    high: V2<S>,
}

impl<S: Simd> Bounds<S> {
    #[inline(always)]
    fn new(view: &MeshView, [least, most]: [V2<S>; 2]) -> Self {
        Self {
            low: least.mul_add(view.focal_px, view.middle - (0.5 + SAMPLE_SLACK)),
            high: most.mul_add(view.focal_px, view.middle - (0.5 - SAMPLE_SLACK)),
        }
    }

    /// The first and last pixel of the frame that have this sample within the box.
    #[inline(always)]
    fn of_sample(&self, view: &MeshView, sample: usize) -> Self {
        let low = self.low - sample_offset(view, sample);
        let high = (self.high - sample_offset(view, sample)).floor();
        let edge = view.size.as_vec2() - 1.0;
        Self {
            low: V2::new(low.x.ceil().max(0.0), low.y.ceil().max(0.0)),
            high: V2::new(high.x.min(edge.x), high.y.min(edge.y)),
        }
    }

    #[inline(always)]
    fn holds_any(&self) -> Mask<S> {
        self.low.x.simd_le(self.high.x) & self.low.y.simd_le(self.high.y)
    }
}

/// A bit for each of a pixel's samples that falls within the bounds somewhere in the frame, and the
/// column and row of the first and the last block where one does.
#[inline(always)]
fn sampled_blocks<S: Simd>(view: &MeshView, bounds: &Bounds<S>) -> (Ints<S>, [[Ints<S>; 2]; 2]) {
    let simd = bounds.low.x.simd;
    let mut samples = Ints::splat(simd, 0);
    let mut first = V2::simd_from(simd, view.size.as_vec2() - 1.0);
    let mut last = V2::simd_from(simd, 0.0);
    for sample in 0..4 {
        let pixels = bounds.of_sample(view, sample);
        let is_held = pixels.holds_any();
        samples = is_held.select(samples | 1 << sample, samples);
        first.x = is_held.select(first.x.min(pixels.low.x), first.x);
        first.y = is_held.select(first.y.min(pixels.low.y), first.y);
        last.x = is_held.select(last.x.max(pixels.high.x), last.x);
        last.y = is_held.select(last.y.max(pixels.high.y), last.y);
    }
    let first = [block(first.x), block(first.y)];
    (samples, [first, [block(last.x), block(last.y)]])
}

#[inline(always)]
fn block<S: Simd>(pixel: Floats<S>) -> Ints<S> {
    pixel.to_int::<Ints<S>>() >> BLOCK_SIDE.ilog2()
}
