//! Lanes, and the functions on them that `fearless_simd` lacks.
//!
//! Whatever takes lanes is `#[inline(always)]`, so that it is compiled for the level that `dispatch!` chose.

mod maths;
mod vector;

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, i32x8, mask32x8, u8x32};
pub(crate) use maths::*;
pub(crate) use vector::{V2, V3};

pub(crate) const LANES: usize = 8;
pub(crate) type Floats<S> = f32x8<S>;
pub(crate) type Ints<S> = i32x8<S>;

/// Every level that this CPU can run, the best last.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lower = [best.as_sse2().map(Level::Sse2), best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lower = [None];
    let mut levels: Vec<_> = lower.into_iter().flatten().chain([best]).collect();
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

pub(crate) fn name(level: Level) -> String {
    format!("{level:?}").split('(').next().unwrap_or_default().replace('_', ".").to_uppercase()
}

/// 0, 1, 2 and so on.
#[inline(always)]
pub(crate) fn lane_indices<S: Simd>(simd: S) -> Floats<S> {
    Floats::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
}

/// Picks the same four lanes within each half. The compiler makes one instruction of a constant pattern.
#[inline(always)]
pub(crate) fn swizzle<S: Simd>(lanes: Floats<S>, pattern: [u8; 4]) -> Floats<S> {
    let bytes: [[u8; 4]; LANES] = std::array::from_fn(|lane| [0, 1, 2, 3].map(|byte| 4 * pattern[lane % 4] + byte));
    lanes.swizzle_dyn_within_blocks(u8x32::load_array(lanes.simd, bytemuck::cast(bytes)))
}

/// Transposes the 4×4 in the low halves, and that in the high halves.
#[inline(always)]
pub(crate) fn transpose_halves<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    let ([a, b], [c, d]) = (trade(a, b, 0b0101_0101, [1, 0, 3, 2]), trade(c, d, 0b0101_0101, [1, 0, 3, 2]));
    let ([a, c], [b, d]) = (trade(a, c, 0b0011_0011, [2, 3, 0, 1]), trade(b, d, 0b0011_0011, [2, 3, 0, 1]));
    [a, b, c, d]
}

/// `a` keeps the lanes in `kept` and `b` keeps the others. The rest change sides, and are moved by `pattern`.
#[inline(always)]
fn trade<S: Simd>(a: Floats<S>, b: Floats<S>, kept: u64, pattern: [u8; 4]) -> [Floats<S>; 2] {
    let kept = mask32x8::from_bitmask(a.simd, kept);
    let traded = swizzle(kept.select(b, a), pattern);
    [kept.select(a, traded), kept.select(traded, b)]
}

/// Turns eight planes of eight lanes into eight records of eight fields, or back.
#[inline(always)]
pub(crate) fn transpose<S: Simd>([a, b, c, d, e, f, g, h]: [Floats<S>; LANES]) -> [Floats<S>; LANES] {
    let (upper, lower, mut rows) = (transpose_halves([a, b, c, d]), transpose_halves([e, f, g, h]), [a; LANES]);
    for row in 0..4 {
        let (upper, lower) = (upper[row].split(), lower[row].split());
        (rows[row], rows[row + 4]) = (upper.0.combine(lower.0), upper.1.combine(lower.1));
    }
    rows
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then_some(mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        place
    })
}
