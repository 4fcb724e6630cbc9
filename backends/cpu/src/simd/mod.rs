//! Lanes, and the functions on them that `fearless_simd` lacks.
//!
//! Whatever takes lanes is `#[inline(always)]`, so that it is compiled for the level that `dispatch!` chose.

mod maths;
mod vector;

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, i32x8};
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

/// Turns eight planes of eight lanes into eight records of eight fields, or back.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(mut rows: [Floats<S>; LANES]) -> [Floats<S>; LANES] {
    for _ in 0..3 {
        let [a, b, c, d, e, f, g, h] = rows;
        let ((a, e), (b, f), (c, g), (d, h)) = (a.interleave(e), b.interleave(f), c.interleave(g), d.interleave(h));
        rows = [a, e, b, f, c, g, d, h];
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
