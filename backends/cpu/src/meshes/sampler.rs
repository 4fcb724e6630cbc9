//! Samples a material's maps and the environment, with a mip level for each lane.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::Vec2;
use tidemark_graph::mesh::{Map, MipLevel};
use tidemark_layout::materials::*;
use tidemark_layout::texture::{ANISOTROPIC_TAP_OFFSET, ANISOTROPIC_TAP_WIDTH, MIP_BLEND};

use super::corners::{Barycentrics, Corners, blend_uv};
use crate::simd::*;
use crate::texture::{Channels, indices};

/// A map at a point of each triangle, filtered over a pixel.
#[inline(always)]
pub(super) fn sample_map<S: Simd>(
    map: &Map,
    corners: &Corners<S>,
    weights: &V3<S>,
    barycentrics: &Barycentrics<S>,
    channels: Range<usize>,
) -> Channels<S> {
    outlined(
        weights.x.simd,
        #[inline(always)]
        || {
            let sampler = map.sampler();
            let uvs = &corners.uv_sets[usize::from(map.uses_second_uv)];
            let offset = Vec2::new(sampler.u_row.z, sampler.v_row.z);
            let centre = in_map(&sampler, blend_uv(uvs, *weights)) + offset;
            let across = in_map(&sampler, blend_uv(uvs, barycentrics.steps[0]));
            let down = in_map(&sampler, blend_uv(uvs, barycentrics.steps[1]));
            filtered(map, &sampler, centre, [across, down], channels)
        },
    )
}

/// Applies the linear part of a map's transform.
#[inline(always)]
pub(super) fn in_map<S: Simd>(sampler: &MapSampler, uv: V2<S>) -> V2<S> {
    V2::new(
        uv.dot(sampler.u_row.truncate()),
        uv.dot(sampler.v_row.truncate()),
    )
}

/// `across` and `down` are the screen-space derivatives of the texture coordinates.
#[inline(always)]
fn filtered<S: Simd>(
    map: &Map,
    sampler: &MapSampler,
    centre: V2<S>,
    [across, down]: [V2<S>; 2],
    channels: Range<usize>,
) -> Channels<S> {
    let size = sampler.size.as_vec2();
    let across_squared = (across * size).dot(across * size);
    let down_squared = (down * size).dot(down * size);
    let length_squared = across_squared.max(down_squared).max(1e-12);
    if sampler.flags & ANISOTROPIC == 0 {
        return trilinear(map, sampler, &centre, &level_for(length_squared), channels);
    }

    let width_squared = across_squared.min(down_squared);
    let level = level_for(width_squared.max(length_squared * ANISOTROPIC_TAP_WIDTH.powi(2)));
    let is_wide = across_squared.simd_gt(down_squared);
    let axis = V2::new(
        is_wide.select(across.x, down.x),
        is_wide.select(across.y, down.y),
    );
    let apart = axis * (ANISOTROPIC_TAP_OFFSET * (1.0 - (width_squared / length_squared).sqrt()));
    let mut mean = trilinear(map, sampler, &(centre - apart), &level, channels.clone());
    let other = trilinear(map, sampler, &(centre + apart), &level, channels);
    for (mean, other) in mean.iter_mut().zip(other) {
        *mean = (*mean + other) * 0.5;
    }
    mean
}

/// The mip level for a filter's squared width in texels. It has a fraction only near the middle
/// between two, so that most pixels need one tap and still no seam shows.
#[inline(always)]
fn level_for<S: Simd>(width_squared: Floats<S>) -> Floats<S> {
    let exact = log2(width_squared) * 0.5;
    exact.floor() + saturate((exact - exact.floor() - 0.5).mul_add(MIP_BLEND.recip(), 0.5))
}

/// Reads each mip level that any lane needs. Neighbouring pixels seldom need more than two. The
/// other channels are zero.
#[inline(always)]
pub(super) fn trilinear<S: Simd>(
    map: &Map,
    sampler: &MapSampler,
    uv: &V2<S>,
    level: &Floats<S>,
    channels: Range<usize>,
) -> Channels<S> {
    outlined(
        level.simd,
        #[inline(always)]
        || {
            let is_minified = level.simd_gt(0.0);
            let filters = is_minified.select(
                Words::splat(level.simd, NEAREST_MINIFIED),
                Words::splat(level.simd, NEAREST),
            );
            let is_nearest = (filters & sampler.flags).simd_ne(0);
            let coarsest = sampler.levels - 1;
            let level = level.max_precise(0.0).min(coarsest as f32);
            let uv = V2::new(
                wrapped(uv.x, sampler.flags),
                wrapped(uv.y, sampler.flags >> 1),
            );
            let mut sums = [Floats::splat(level.simd, 0.0); 4];
            for index in level.reduce_min() as usize..=level.reduce_max().ceil() as usize {
                let weight = (1.0 - (level - index as f32).abs()).max(0.0);
                if weight.simd_gt(0.0).any_true() {
                    let level = map.bitmap.levels()[index];
                    let texels = map.bitmap.texels();
                    let taps = Taps::new(texels, level, sampler.flags, is_nearest, uv, weight);
                    for channel in channels.clone() {
                        sums[channel] += taps.sum(channel as u32, sampler.flags);
                    }
                }
            }
            sums
        },
    )
}

/// From 0 to 1, even for a NaN.
#[inline(always)]
fn wrapped<S: Simd>(coordinate: Floats<S>, flags: u32) -> Floats<S> {
    let mut folded = coordinate;
    if flags & MIRROR_U != 0 {
        folded = (coordinate * 0.5 - (coordinate * 0.5).round_ties_even()).abs() * 2.0;
    } else if flags & CLAMP_U == 0 {
        folded = coordinate - coordinate.floor();
    }
    folded.max_precise(0.0).min(1.0)
}

/// On one axis, the first of the two texels and the share of the second.
#[inline(always)]
fn texel_pair<S: Simd>(coordinate: Floats<S>, side: u32, flags: u32) -> (Ints<S>, Floats<S>) {
    let last = (side - 1) as f32;
    let mut at = coordinate.mul_add(side as f32, -0.5);
    if flags & (CLAMP_U | MIRROR_U) != 0 {
        at = at.max(0.0).min(last);
    }
    let first = at.floor();
    let wrapped = first.simd_lt(0.0).select(first + side as f32, first);
    (wrapped.to_int(), at - first)
}

/// The four texels of a bilinear sample, and their weights.
struct Taps<S: Simd> {
    texels: [Floats<S>; 4],
    shares: [Floats<S>; 4],
}

impl<S: Simd> Taps<S> {
    #[inline(always)]
    fn new(
        texels: &[[u8; 4]],
        level: MipLevel,
        flags: u32,
        is_nearest: Mask<S>,
        uv: V2<S>,
        weight: Floats<S>,
    ) -> Self {
        let (column, mut right) = texel_pair(uv.x, level.size.x, flags);
        let (row, mut below) = texel_pair(uv.y, level.size.y, flags >> 1);
        if flags & (NEAREST | NEAREST_MINIFIED) != 0 {
            right = is_nearest.select((right + 0.5).floor(), right);
            below = is_nearest.select((below + 0.5).floor(), below);
        }
        let upper = row * level.stride() as i32 + column;
        let upper = indices(&upper);
        let own = &texels[level.start..];
        let stride = level.stride() as u32 as usize;
        let texels = from_records(
            weight.simd,
            #[inline(always)]
            |lane| {
                // One bounds check serves all four.
                let first = upper[lane] as usize;
                let span = &own[first..first + stride + 2];
                bytemuck::cast([span[0], span[1], span[stride], span[stride + 1]])
            },
        );

        let is_squared = flags & SQUARE_ROOTS != 0;
        let weight = weight * 255f32.powi(if is_squared { -2 } else { -1 });
        let lower = weight * below;
        let upper = weight - lower;
        let mut shares = [
            upper - upper * right,
            upper * right,
            lower - lower * right,
            lower * right,
        ];
        if flags & SHARED_EXPONENT != 0 {
            for (share, texel) in shares.iter_mut().zip(texels) {
                *share *= (texel.bitcast::<Ints<S>>() >> 1 & 255 << 23).bitcast::<Floats<S>>();
            }
        }
        Self { texels, shares }
    }

    #[inline(always)]
    fn sum(&self, channel: u32, flags: u32) -> Floats<S> {
        let mut sum = Floats::splat(self.shares[0].simd, 0.0);
        for (texel, &share) in self.texels.iter().zip(&self.shares) {
            let mut value = byte(texel.bitcast(), channel);
            if flags & SQUARE_ROOTS != 0 {
                value *= value;
            }
            sum = value.mul_add(share, sum);
        }
        sum
    }
}
