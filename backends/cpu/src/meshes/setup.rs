//! Triangle setup, sixteen at a time: edge functions in 2D homogeneous coordinates (Olano and Greer
//! 1997), and the blocks that each covers. A triangle whose box holds no sample is dropped.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3};
use tidemark_layout::materials::{ALPHA_TESTED, CASTS_SHADOW, DOUBLE_SIDED, TRANSPARENT};
use tidemark_layout::meshes::{MeshView, SAMPLE_SLACK, SAMPLES_X, SAMPLES_Y, Triangle};

use super::Draws;
use super::placed::{Placed, draw_of, words};
use crate::bins::{Bins, Grid};
use crate::layer::BLOCK_SIDE;
use crate::simd::*;

/// The fields of an entry's key, from the lowest bit: the samples that the triangle's box holds,
/// two flags, and the index of its run.
pub(super) const KEY_SAMPLES: u32 = 15;
pub(super) const KEY_ALPHA_TESTED: u32 = 16;
pub(super) const KEY_TRANSPARENT: u32 = 32;
pub(super) const KEY_RUN_SHIFT: u32 = 6;

/// Where one run of triangles goes.
pub(super) struct Run<'a> {
    pub(super) index: u32,
    pub(super) grid: &'a Grid,
    pub(super) bins: &'a mut Bins,
    pub(super) triangles: &'a mut Vec<Triangle>,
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
        let key = run.index << KEY_RUN_SHIFT
            | u32::from(has(ALPHA_TESTED)) * KEY_ALPHA_TESTED
            | u32::from(has(TRANSPARENT) && !draws.is_shadow) * KEY_TRANSPARENT;
        let end = placed.numbers.end.min(numbers.end);
        for first in (placed.numbers.start.max(numbers.start)..end).step_by(LANES) {
            let lanes = lane_indices(simd).to_int::<Ints<S>>().cast_unsigned() + first;
            let batch = lanes.min(end - 1);
            let vertices = placed.vertices(&batch);
            let mut corners = [V3::simd_from(simd, 0.0); 3];
            for (corner, vertices) in corners.iter_mut().zip(&vertices) {
                *corner = V3::rgb(words(simd, vertices, 0));
            }
            let corners = placed.in_view(view, corners, batch);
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
    let (samples, [first, last]) = sampled_blocks(view, slopes(view, corners));
    let kept = faces_us & samples.simd_gt(0);
    if kept.all_false() {
        return;
    }

    let per_pixel = Vec3::new(view.focal_px.recip(), view.focal_px.recip(), 1.0);
    let inverse_depth = normal * (1.0 / volume);
    let clip = inverse_depth.mul_add(view.clip_offset, view.clip_normal) * per_pixel;
    let inverse_depth = inverse_depth * per_pixel;
    let scale = V3::scaled(per_pixel, Floats::splat(volume.simd, 1.0).copysign(volume));
    let sides = [edge(b, c) * scale, edge(c, a) * scale, edge(a, b) * scale];
    let planes = [
        [sides[0].x, sides[1].x, sides[2].x, clip.x],
        [sides[0].y, sides[1].y, sides[2].y, clip.y],
        [sides[0].z, sides[1].z, sides[2].z, clip.z],
        [
            inverse_depth.x,
            inverse_depth.y,
            inverse_depth.z,
            numbers.bitcast(),
        ],
    ];
    let mut records = [[[0.0; 4]; 4]; LANES];
    for (field, planes) in planes.into_iter().enumerate() {
        to_records(planes, |lane, record| records[lane][field] = record);
    }
    for lane in set_bits(kept.to_bitmask()).map(|lane| lane % LANES) {
        let first = UVec2::new(first[0][lane] as u32, first[1][lane] as u32);
        let last = UVec2::new(last[0][lane] as u32, last[1][lane] as u32);
        let key = key | samples[lane] as u32;
        run.bins
            .add(run.grid, first, last, key, run.triangles.len());
        run.bins.store(run.triangles, bytemuck::cast(records[lane]));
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

/// A bit for each of a pixel's samples that falls within the slopes somewhere in the frame, and the
/// column and row of the first and the last block where one does.
#[inline(always)]
fn sampled_blocks<S: Simd>(view: &MeshView, slopes: [V2<S>; 2]) -> (Ints<S>, [[Ints<S>; 2]; 2]) {
    let simd = slopes[0].x.simd;
    let low = slopes[0].mul_add(view.focal_px, view.middle - (0.5 + SAMPLE_SLACK));
    let high = slopes[1].mul_add(view.focal_px, view.middle - (0.5 - SAMPLE_SLACK));
    let edge = view.size.as_vec2() - 1.0;
    let mut samples = Ints::splat(simd, 0);
    let mut first = V2::simd_from(simd, edge);
    let mut last = V2::simd_from(simd, 0.0);
    for sample in 0..4 {
        let left = (low.x - SAMPLES_X[sample]).ceil().max(0.0);
        let top = (low.y - SAMPLES_Y[sample] * view.sample_sign)
            .ceil()
            .max(0.0);
        let right = (high.x - SAMPLES_X[sample]).floor().min(edge.x);
        let bottom = (high.y - SAMPLES_Y[sample] * view.sample_sign)
            .floor()
            .min(edge.y);
        let is_held = left.simd_le(right) & top.simd_le(bottom);
        samples = is_held.select(samples | 1 << sample, samples);
        first.x = is_held.select(first.x.min(left), first.x);
        first.y = is_held.select(first.y.min(top), first.y);
        last.x = is_held.select(last.x.max(right), last.x);
        last.y = is_held.select(last.y.max(bottom), last.y);
    }
    let first = [block(first.x), block(first.y)];
    (samples, [first, [block(last.x), block(last.y)]])
}

#[inline(always)]
fn block<S: Simd>(pixel: Floats<S>) -> Ints<S> {
    pixel.to_int::<Ints<S>>() >> BLOCK_SIDE.ilog2()
}
