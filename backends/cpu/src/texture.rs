//! Texture filtering, with mip levels and taps from footprints that the caller works out.
//!
//! There is no gather: each lane loads whole records, and a transpose turns those into planes.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;
use glam::Vec2;
use tidemark_graph::Texture;
use tidemark_layout::texture::{ANISOTROPIC_TAP_OFFSET, ANISOTROPIC_TAP_WIDTH, MIP_BLEND, Texel};

use crate::simd::*;

pub(crate) type Channels<S, const N: usize = 4> = [Floats<S>; N];

/// Mips of `N` channels, laid out as `tidemark_layout::texture` says.
pub(crate) trait Mips<const N: usize> {
    /// The finest mip level.
    fn top(&self) -> u32;

    /// Blends the texels at `upper` with those after them, and with those `stride` further on.
    fn blend<S: Simd>(&self, upper: &Ints<S>, stride: Ints<S>, part: V2<S>) -> Channels<S, N>;
}

impl Mips<4> for Texture {
    #[inline(always)]
    fn top(&self) -> u32 {
        Texture::top(self)
    }

    #[inline(always)]
    fn blend<S: Simd>(&self, upper: &Ints<S>, stride: Ints<S>, part: V2<S>) -> Channels<S> {
        blend_quads(self.texels(), *upper, *upper + stride, part)
    }
}

/// A pixel's elliptical filter footprint on a plane.
#[derive(Clone, Copy)]
pub(crate) struct FilterFootprint<S: Simd> {
    pub(crate) centre: V2<S>,
    /// The major axis, as a vector of that length.
    pub(crate) axis: V2<S>,
    pub(crate) length: Floats<S>,
    pub(crate) width: Floats<S>,
}

impl<S: Simd> FilterFootprint<S> {
    /// Rotated and scaled as by [`V2::rotate`], then translated.
    #[inline(always)]
    pub(crate) fn mapped(self, by: Vec2, shift: impl SimdInto<V2<S>, S>) -> Self {
        let length = self.length * by.length();
        let width = self.width * by.length();
        Self {
            centre: self.centre.rotate(by) + shift,
            axis: self.axis.rotate(by),
            length,
            width,
        }
    }

    #[inline(always)]
    pub(crate) fn widened(self, factor: f32) -> Self {
        Self {
            centre: self.centre,
            axis: self.axis * factor,
            length: self.length * factor,
            width: self.width * factor,
        }
    }

    /// The side of the square that approximates it, for a single isotropic tap.
    #[inline(always)]
    pub(crate) fn side(self) -> Floats<S> {
        self.width.max(self.length * 0.5)
    }
}

#[inline(always)]
pub(crate) fn mix_channels<S: Simd, const N: usize>(
    mut from: Channels<S, N>,
    to: Channels<S, N>,
    part: Floats<S>,
) -> Channels<S, N> {
    for (from, to) in from.iter_mut().zip(to) {
        *from = mix(*from, to, part);
    }
    from
}

/// Bilinear interpolation. The upper two corners come first.
#[inline(always)]
pub(crate) fn blend_corners<S: Simd>([a, b, c, d]: [Floats<S>; 4], part: V2<S>) -> Floats<S> {
    let rest = -part + 1.0;
    a.mul_add(rest.x * rest.y, b * (part.x * rest.y))
        + c.mul_add(rest.x * part.y, d * (part.x * part.y))
}

/// Reloading indices from memory is faster than extracting them from a vector.
#[inline(always)]
pub(crate) fn indices<S: Simd>(lanes: &Ints<S>) -> &[u32; LANES] {
    std::hint::black_box(bytemuck::cast_ref(&**lanes))
}

/// A texel and the one after it.
#[inline(always)]
pub(crate) fn pair<T>(texels: &[T], index: u32) -> &[T; 2] {
    &texels[index as usize..index as usize + 2].as_chunks().0[0]
}

/// Blends the texels at `upper` and `lower` with those after them. Whole texels are blended, and
/// only the result is transposed.
#[inline(always)]
pub(crate) fn blend_quads<S: Simd>(
    texels: &[Texel],
    upper: Ints<S>,
    lower: Ints<S>,
    part: V2<S>,
) -> Channels<S> {
    let upper = indices(&upper);
    let lower = indices(&lower);
    let mut blended = [part.x; 4];
    for (first, blended) in blended.iter_mut().enumerate() {
        let across = swizzle(part.x, [first as u8; 4]);
        let down = swizzle(part.y, [first as u8; 4]);
        *blended = mix(
            blend_pairs(texels, &upper[first..], across),
            blend_pairs(texels, &lower[first..], across),
            down,
        );
    }
    transpose(blended)
}

/// The texels at every fourth index, each blended with the one after it.
#[inline(always)]
fn blend_pairs<S: Simd>(texels: &[Texel], indices: &[u32], part: Floats<S>) -> Floats<S> {
    let mut sides = [part; 2];
    for (side, texel) in sides.iter_mut().enumerate() {
        *texel = join(
            #[inline(always)]
            |lane| f32x4::load_array(part.simd, pair(texels, indices[lane])[side]),
        );
    }
    mix(sides[0], sides[1], part)
}

/// Bilinear taps at `K` positions of one mip level. All addresses are computed before any is read,
/// so that the loads need not wait.
#[inline(always)]
pub(crate) fn bilinear<S: Simd, const N: usize, const K: usize>(
    texture: &impl Mips<N>,
    places: [V2<S>; K],
    level: Ints<S>,
) -> [Channels<S, N>; K] {
    // Neither SSE nor WebAssembly shifts each lane by its own count.
    let side = ((level + 127) << 23)
        .bitcast::<Floats<S>>()
        .to_int::<Ints<S>>();
    let start = ((side * side - 1) & 0x5555_5555) + side + side - 2 + level;
    let mut uppers = [level; K];
    let mut parts = places;
    for (upper, part) in uppers.iter_mut().zip(&mut parts) {
        let at = part.mul_add(side.to_float::<Floats<S>>(), -0.5);
        let first = at.floor();
        let x = first.x.to_int::<Ints<S>>() & (side - 1);
        let y = first.y.to_int::<Ints<S>>() & (side - 1);
        *upper = start + x + y * (side + 1);
        *part = at - first;
    }
    let mut taps = [[places[0].x; N]; K];
    for ((tap, upper), part) in taps
        .iter_mut()
        .zip(std::hint::black_box(&uppers))
        .zip(parts)
    {
        *tap = texture.blend(upper, side + 1, part);
    }
    taps
}

/// The mip level whose texels have a given side. It has a fraction only near the middle between
/// two, so that most pixels need one tap and still no seam shows.
#[inline(always)]
pub(crate) fn level_for<S: Simd>(side: Floats<S>, top: u32) -> Floats<S> {
    let exact = (-log2(side.max(1e-9))).max(0.0).min(top as f32);
    exact.floor() + saturate((exact - exact.floor() - 0.5).mul_add(MIP_BLEND.recip(), 0.5))
}

#[inline(always)]
pub(crate) fn trilinear<S: Simd, const N: usize>(
    texture: &impl Mips<N>,
    uv: V2<S>,
    level: Floats<S>,
) -> Channels<S, N> {
    mean_of_taps(texture, [uv], level)
}

/// The mean of trilinear taps.
#[inline(always)]
fn mean_of_taps<S: Simd, const N: usize, const K: usize>(
    texture: &impl Mips<N>,
    places: [V2<S>; K],
    level: Floats<S>,
) -> Channels<S, N> {
    level.simd.vectorize(
        #[inline(always)]
        || {
            let finer = level.ceil().to_int::<Ints<S>>();
            let coarseness = level.ceil() - level;
            let levels = [(finer, 1.0 - coarseness), ((finer - 1).max(0), coarseness)];
            let mut sums = [Floats::splat(level.simd, 0.0); N];
            for &(level, weight) in &levels[..1 + usize::from(coarseness.simd_gt(0.0).any_true())] {
                for tap in bilinear(texture, places, level) {
                    for (sum, channel) in sums.iter_mut().zip(tap) {
                        *sum = channel.mul_add(weight / K as f32, *sum);
                    }
                }
            }
            sums
        },
    )
}

/// Two trilinear taps along the footprint, which move apart as its anisotropy grows.
#[inline(always)]
pub(crate) fn anisotropic<S: Simd, const N: usize>(
    texture: &impl Mips<N>,
    footprint: FilterFootprint<S>,
) -> Channels<S, N> {
    let level = level_for(
        footprint
            .width
            .max(footprint.length * ANISOTROPIC_TAP_WIDTH),
        texture.top(),
    );
    let apart =
        footprint.axis * (ANISOTROPIC_TAP_OFFSET * (1.0 - footprint.width / footprint.length));
    mean_of_taps(
        texture,
        [footprint.centre - apart, footprint.centre + apart],
        level,
    )
}
