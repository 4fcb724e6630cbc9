//! Filtering, with mip levels and taps from footprints that the caller works out.
//!
//! There is no gather. Whole texels are blended for two lanes at a time, and a transpose turns lanes into channels.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4};
use glam::Vec2;
use tidemark_core::Texture;
use tidemark_layout::texture::{MIP_BLEND, Texel};
use tidemark_layout::water::Swatch;

use crate::Machine;
use crate::simd::{Floats, Ints, LANES, V2, V3, lane_indices, log2, mix, saturate, swizzle, transpose_halves};

pub(crate) type Channels<S> = [Floats<S>; 4];

/// A form in which texels are kept.
pub(crate) trait Stored: Copy {
    fn load<S: Simd>(self, simd: S) -> f32x4<S>;
}

impl Stored for Texel {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S) -> f32x4<S> {
        f32x4::load_array(simd, self)
    }
}

/// Square roots.
impl Stored for [u8; 4] {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S) -> f32x4<S> {
        let roots =
            f32x4::load_array(simd, [self[0].into(), self[1].into(), self[2].into(), self[3].into()]) * (1.0 / 255.0);
        roots * roots
    }
}

/// What a pixel covers of a plane: an ellipse.
#[derive(Clone, Copy)]
pub(crate) struct Spot<S: Simd> {
    pub(crate) centre: V2<S>,
    /// The direction of its long axis, as long as that axis.
    pub(crate) axis: V2<S>,
    pub(crate) length: Floats<S>,
    pub(crate) width: Floats<S>,
}

impl<S: Simd> Spot<S> {
    /// Turned and scaled as by [`V2::rotate`], then moved.
    #[inline(always)]
    pub(crate) fn mapped(self, by: Vec2, shift: impl SimdInto<V2<S>, S>) -> Self {
        let (length, width) = (self.length * by.length(), self.width * by.length());
        Self { centre: self.centre.rotate(by) + shift, axis: self.axis.rotate(by), length, width }
    }

    #[inline(always)]
    pub(crate) fn widened(self, factor: f32) -> Self {
        Self { centre: self.centre, axis: self.axis * factor, length: self.length * factor, width: self.width * factor }
    }

    /// The side of a square that stands for it, where one tap has to do.
    #[inline(always)]
    pub(crate) fn side(self) -> Floats<S> {
        self.width.max(self.length * 0.5)
    }
}

#[inline(always)]
pub(crate) fn mix_channels<S: Simd>(from: Channels<S>, to: Channels<S>, part: Floats<S>) -> Channels<S> {
    [mix(from[0], to[0], part), mix(from[1], to[1], part), mix(from[2], to[2], part), mix(from[3], to[3], part)]
}

/// Blends the texels at `upper` and `lower` with those after them.
#[inline(always)]
pub(crate) fn blend_quads<S: Simd, T: Stored>(
    texels: &[T],
    upper: Ints<S>,
    lower: Ints<S>,
    part: V2<S>,
) -> Channels<S> {
    // Indices come back from memory faster than they can be taken out of a vector.
    let indices = [*upper.cast_unsigned(), *lower.cast_unsigned()];
    let ([upper, lower], mut blended) = (std::hint::black_box(&indices), [part.x; 4]);
    for (lane, blended) in blended.iter_mut().enumerate() {
        let (across, down) = (swizzle(part.x, [lane as u8; 4]), swizzle(part.y, [lane as u8; 4]));
        let (upper, lower) = ([upper[lane], upper[lane + 4]], [lower[lane], lower[lane + 4]]);
        *blended = mix(blend_pairs(texels, upper, across), blend_pairs(texels, lower, across), down);
    }
    transpose_halves(blended)
}

/// Two texels, each blended with the one after it.
#[inline(always)]
fn blend_pairs<S: Simd, T: Stored>(texels: &[T], [low, high]: [u32; 2], part: Floats<S>) -> Floats<S> {
    let (simd, low, high) =
        (part.simd, &texels[low as usize..low as usize + 2], &texels[high as usize..high as usize + 2]);
    let first = low[0].load(simd).combine(high[0].load(simd));
    mix(first, low[1].load(simd).combine(high[1].load(simd)), part)
}

#[inline(always)]
pub(crate) fn bilinear<S: Simd, T: Stored>(texture: &Texture<T>, uv: V2<S>, level: Ints<S>) -> Channels<S> {
    let side = Ints::splat(level.simd, 1) << level;
    let at = uv.mul_add(side.to_float::<Floats<S>>(), -0.5);
    let first = at.floor();
    let (x, y) = (first.x.to_int::<Ints<S>>() & (side - 1), first.y.to_int::<Ints<S>>() & (side - 1));
    let start = (((side << level) - 1) & 0x5555_5555) + side + side - 2 + level;
    let upper = start + (y << level) + y + x;
    blend_quads(texture.texels(), upper, upper + side + 1, at - first)
}

/// The level whose texels have a given side. It has a fraction only near the middle between two, so that most pixels
/// need one tap and still no seam shows.
#[inline(always)]
pub(crate) fn level_for<S: Simd>(side: Floats<S>, top: u32) -> Floats<S> {
    let exact = (-log2(side.max(1e-9))).max(0.0).min(top as f32);
    exact.floor() + saturate((exact - exact.floor() - 0.5).mul_add(MIP_BLEND.recip(), 0.5))
}

#[inline(always)]
pub(crate) fn trilinear<S: Simd, T: Stored>(texture: &Texture<T>, uv: V2<S>, level: Floats<S>) -> Channels<S> {
    level.simd.vectorize(
        #[inline(always)]
        || {
            let (finer, coarseness) = (level.ceil(), level.ceil() - level);
            let sharp = bilinear(texture, uv, finer.to_int());
            if coarseness.simd_eq(0.0).all_true() {
                return sharp;
            }
            mix_channels(sharp, bilinear(texture, uv, (finer.to_int::<Ints<S>>() - 1).max(0)), coarseness)
        },
    )
}

/// Two trilinear taps along the spot, which part as it grows longer than it is wide.
#[inline(always)]
pub(crate) fn anisotropic<S: Simd, T: Stored>(texture: &Texture<T>, spot: Spot<S>) -> Channels<S> {
    let level = level_for(spot.width.max(spot.length * 0.35), texture.top());
    let apart = spot.axis * (0.35 * (1.0 - spot.width / spot.length));
    let (near, far) = (trilinear(texture, spot.centre - apart, level), trilinear(texture, spot.centre + apart, level));
    mix_channels(near, far, Floats::splat(level.simd, 0.5))
}

/// Stores as many of eight values as there is room for.
#[inline(always)]
pub(crate) fn store<T: Copy>(out: &mut [T], values: [T; LANES]) {
    match out.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => out.copy_from_slice(&values[..out.len()]),
    }
}

/// As [`store`], turning channels into texels.
#[inline(always)]
pub(crate) fn store_channels<S: Simd>(out: &mut [Texel], channels: Channels<S>) {
    let mut texels = [[0.0; 4]; LANES];
    for (lane, pair) in transpose_halves(channels).into_iter().enumerate() {
        (texels[lane], texels[lane + 4]) = (*pair.split().0, *pair.split().1);
    }
    store(out, texels);
}

/// The centres of eight pixels of a row.
#[inline(always)]
pub(crate) fn pixel_centres<S: Simd>(simd: S, batch: usize, y: usize) -> V2<S> {
    V2::new(lane_indices(simd) + (batch * LANES) as f32 + 0.5, Floats::splat(simd, y as f32 + 0.5))
}

pub(crate) fn draw_swatch(machine: &Machine, texture: &Texture, params: &Swatch, pixels: &mut [[u8; 4]]) {
    machine.runtime.for_each(pixels.chunks_mut(params.size.x as usize).enumerate(), |(y, row)| {
        dispatch!(machine.level, simd => {
            let side = (params.size.y as f32).recip();
            let level = level_for(Floats::splat(simd, side), params.level);
            for (batch, out) in row.chunks_mut(LANES).enumerate() {
                store(out, (V3::rgb(trilinear(texture, pixel_centres(simd, batch, y) * side, level)) * params.gain).to_pixels());
            }
        });
    });
}
