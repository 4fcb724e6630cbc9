//! Lanes, and the functions on them that `fearless_simd` lacks.
//!
//! Whatever takes lanes is `#[inline(always)]`, so that it is compiled for the level that `dispatch!` chose.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, i32x8};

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

/// 2ˣ within 0.011%, for x from −126 to 127.
#[inline(always)]
pub(crate) fn exp2<S: Simd, V: SimdFloat<S, Element = f32>>(x: V) -> V {
    // Adding this leaves the nearest integer in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    let power = rest.mul_add(0.055_008_93, 0.242_210_96).mul_add(rest, 0.693_282_9).mul_add(rest, 1.0);
    V::from_bits(power.to_bits() + (rounded.to_bits() << 23))
}

/// log₂x within 0.0001, for a positive normal x.
#[inline(always)]
pub(crate) fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits = x.bitcast::<Ints<S>>();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = (bits - (exponent << 23)).bitcast::<Floats<S>>();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    (ratio * ratio).mul_add(0.979_12, 2.885_228_6).mul_add(ratio, exponent.to_float::<Floats<S>>())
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

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn powers_and_logarithms_keep_their_stated_error_at_every_level() {
        for level in simd_levels() {
            for x in (-4000..4000).map(|step| step as f32 * 0.0137) {
                let power = dispatch!(level, simd => exp2(Floats::splat(simd, x))[0]);
                let logarithm = dispatch!(level, simd => log2(Floats::splat(simd, x.exp2()))[0]);
                assert!((power / x.exp2() - 1.0).abs() < 1.1e-4, "2^{x} gave {power}");
                assert!((logarithm - x).abs() < 1e-4, "log2 of 2^{x} gave {logarithm}");
            }
        }
    }
}
