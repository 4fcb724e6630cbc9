//! Triangle setup, sixteen at a time: edge functions in 2D homogeneous coordinates (Olano and Greer
//! 1997), and the blocks that each covers. A triangle whose box holds no sample is dropped, and one
//! that is smaller than two pixels is rasterised here, into [`Speck`]s.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3};
use tidemark_layout::materials::{ALPHA_TESTED, CASTS_SHADOW, DOUBLE_SIDED, TRANSPARENT};
use tidemark_layout::meshes::{MeshView, SAMPLE_SLACK, SAMPLES_X, Triangle};

use super::Draws;
use super::placed::{Placed, draw_of, words};
use super::raster::sample_offset;
use super::specks::{Speck, bin_specks, is_small};
use crate::bins::{Bins, Grid};
use crate::layer::block;
use crate::simd::*;

/// The fields of an entry's key, from the lowest bit: two flags, and the run.
pub(super) const KEY_ALPHA_TESTED: u32 = 1;
pub(super) const KEY_TRANSPARENT: u32 = 2;
pub(super) const KEY_RUN_SHIFT: u32 = 2;

/// What one run of triangles leaves for the tiles. The alignment keeps threads from sharing a cache
/// line.
#[repr(align(128))]
#[derive(Default)]
pub(super) struct Survivors {
    /// The index of the run's first triangle in the view.
    pub(super) first_number: u32,
    /// An entry's slot indexes these.
    pub(super) triangles: Vec<Triangle>,
    pub(super) specks: Bins<Speck>,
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
    let mut faces_us = is_present
        & volume.abs().simd_ge(f32::MIN_POSITIVE)
        & volume.abs().simd_le(f32::MAX)
        & (volume * front).simd_le(0.0);
    if faces_us.all_false() {
        return;
    }
    let is_beyond_near = a.z.min(b.z).min(c.z).simd_gt(view.near);
    let mut is_whole = is_beyond_near;
    if view.clip_normal != Vec3::ZERO || view.clip_offset != 0.0 {
        let normal = view.clip_normal;
        let heights = V3::new(a.dot(normal), b.dot(normal), c.dot(normal)) + view.clip_offset;
        faces_us &= heights.max_element().simd_ge(0.0);
        is_whole &= (-heights).max_element().simd_le(0.0);
    }
    let slopes = if (is_beyond_near | !faces_us).all_true() {
        slopes(corners)
    } else {
        outlined(
            volume.simd,
            #[inline(always)]
            || clipped_slopes(view, corners),
        )
    };
    let bounds = Bounds::new(view, slopes);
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
    let may_be_specks = key & (KEY_ALPHA_TESTED | KEY_TRANSPARENT) == 0;
    let is_small = is_whole & is_small(view, &bounds) & Mask::splat(volume.simd, may_be_specks);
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
            || bin_specks(view, &planes, &bounds, kept & is_small, run),
        );
    }
}

/// Sixteen of [`Triangle`].
pub(super) struct Planes<S: Simd> {
    pub(super) edges: [V3<S>; 4],
    pub(super) inverse_depth: V3<S>,
    pub(super) numbers: Words<S>,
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
    let [first, last] = bounds.blocks(view);
    let triangles = &mut run.survivors.triangles;
    for lane in set_bits(lanes.to_bitmask()).map(|lane| lane % LANES) {
        let first = UVec2::new(first[0][lane] as u32, first[1][lane] as u32);
        let last = UVec2::new(last[0][lane] as u32, last[1][lane] as u32);
        run.bins.add(run.grid, first, last, key, triangles.len());
        run.bins.store(triangles, bytemuck::cast(records[lane]));
    }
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

/// The least and greatest (x/z, y/z).
#[inline(always)]
fn slopes<S: Simd>(&[a, b, c]: &[V3<S>; 3]) -> [V2<S>; 2] {
    let a = a * (1.0 / a.z);
    let b = b * (1.0 / b.z);
    let c = c * (1.0 / c.z);
    [
        V2::new(a.x.min(b.x).min(c.x), a.y.min(b.y).min(c.y)),
        V2::new(a.x.max(b.x).max(c.x), a.y.max(b.y).max(c.y)),
    ]
}

/// The same, of what lies beyond the near plane.
#[inline(always)]
fn clipped_slopes<S: Simd>(view: &MeshView, corners: &[V3<S>; 3]) -> [V2<S>; 2] {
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
pub(super) struct Bounds<S: Simd> {
    pub(super) low: V2<S>,
    pub(super) high: V2<S>,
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
        let offset = sample_offset(view, sample);
        Self::pixels(view, self.low - offset, self.high - offset)
    }

    /// The column and row of the first and the last block that may have a sample within the box.
    #[inline(always)]
    fn blocks(&self, view: &MeshView) -> [[Ints<S>; 2]; 2] {
        let reach = SAMPLES_X.max_element();
        let Self { low, high } = Self::pixels(view, self.low - reach, self.high + reach);
        [[block(low.x), block(low.y)], [block(high.x), block(high.y)]]
    }

    #[inline(always)]
    fn pixels(view: &MeshView, low: V2<S>, high: V2<S>) -> Self {
        let high = high.floor();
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
