//! SIMD versions of WGSL's built-ins and of `common/maths.wgsl`.

use std::f32::consts::{FRAC_PI_2, LOG2_E, PI, TAU};

use fearless_simd::prelude::*;
use glam::Vec2;
use tidemark_layout::optics::{ATAN_HIGH_TERMS, ATAN_LOW_TERMS};

use super::{Floats, Ints, Words};

/// Adding this leaves the nearest integer in the lowest bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// 2ˣ within 0.011%, for x from −126 to 127.
#[inline(always)]
pub(crate) fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let rounded = x + ROUNDER;
    let rest = x - (rounded - ROUNDER);
    let power = rest
        .mul_add(0.055_008_93, 0.242_210_96)
        .mul_add(rest, 0.693_282_9)
        .mul_add(rest, 1.0);
    Floats::from_bits(power.to_bits() + (rounded.to_bits() << 23))
}

/// log₂x within 0.0001, for a positive normal x.
#[inline(always)]
pub(crate) fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits = x.bitcast::<Ints<S>>();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = (bits - (exponent << 23)).bitcast::<Floats<S>>();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    (ratio * ratio)
        .mul_add(0.979_12, 2.885_228_6)
        .mul_add(ratio, exponent.to_float::<Floats<S>>())
}

/// eˣ for x up to 88. It stays above zero, and avoids slow denormals.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: Floats<S>) -> Floats<S> {
    exp2((x * LOG2_E).max(-60.0))
}

/// A power of a non-negative `x`, for exponents that do not overflow.
#[inline(always)]
pub(crate) fn pow<S: Simd>(x: Floats<S>, exponent: f32) -> Floats<S> {
    exp2((log2(x.max(1e-30)) * exponent).max(-60.0))
}

/// Within 0.0001.
#[inline(always)]
pub(crate) fn sin<S: Simd>(x: Floats<S>) -> Floats<S> {
    let turns = x * TAU.recip();
    let turns = turns - turns.round_ties_even();
    let folded = (0.25 - (turns.abs() - 0.25).abs()).copysign(turns);
    let square = folded * folded;
    square
        .mul_add(73.585_5, -41.095_27)
        .mul_add(square, 6.281_28)
        * folded
}

/// Within 0.000 02.
#[inline(always)]
pub(crate) fn atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    atan2_by(
        [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1],
        y,
        x,
    )
}

/// Within 0.000 000 5.
#[inline(always)]
pub(crate) fn fine_atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let mut terms = [1.0; 9];
    ATAN_LOW_TERMS.write_to_slice(&mut terms[1..]);
    ATAN_HIGH_TERMS.write_to_slice(&mut terms[5..]);
    atan2_by(terms, y, x)
}

/// `terms` are those of atan(x) / x as a polynomial in x², from 0 to 1.
#[inline(always)]
fn atan2_by<S: Simd, const N: usize>(terms: [f32; N], y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let ratio = y.abs().min(x.abs()) / y.abs().max(x.abs()).max(1e-30);
    let square = ratio * ratio;
    let mut series = Floats::splat(x.simd, terms[N - 1]);
    for &term in terms[..N - 1].iter().rev() {
        series = series.mul_add(square, term);
    }
    let octant = series * ratio;
    let quadrant = y.abs().simd_gt(x.abs()).select(FRAC_PI_2 - octant, octant);
    x.simd_lt(0.0).select(PI - quadrant, quadrant).copysign(y)
}

#[inline(always)]
pub(crate) fn saturate<S: Simd>(x: Floats<S>) -> Floats<S> {
    x.max(0.0).min(1.0)
}

#[inline(always)]
pub(crate) fn mix<S: Simd>(
    from: impl SimdInto<Floats<S>, S>,
    to: impl SimdInto<Floats<S>, S>,
    part: Floats<S>,
) -> Floats<S> {
    let from = from.simd_into(part.simd);
    let to = to.simd_into(part.simd);
    (to - from).mul_add(part, from)
}

/// Smoothstep from 0 at `from` to 1 at `to`, which may be the smaller.
#[inline(always)]
pub(crate) fn ease<S: Simd>(from: f32, to: f32, x: Floats<S>) -> Floats<S> {
    let part = saturate((x - from) * (to - from).recip());
    part * part * part.mul_add(-2.0, 3.0)
}

/// [`ease`] from `range.x` to `range.y`.
#[inline(always)]
pub(crate) fn ease_over<S: Simd>(range: Vec2, x: Floats<S>) -> Floats<S> {
    ease(range.x, range.y, x)
}

/// One byte of each word.
#[inline(always)]
pub(crate) fn byte<S: Simd>(words: Ints<S>, index: u32) -> Floats<S> {
    ((words >> (8 * index)) & 255).to_float()
}

/// Hashes three integers.
#[inline(always)]
pub(crate) fn hash<S: Simd>(x: Ints<S>, y: Ints<S>, z: u32) -> Words<S> {
    let mut bits = x.cast_unsigned() * 0x9e37_79b1
        + y.cast_unsigned() * 0x85eb_ca77
        + z.wrapping_mul(0xc2b2_ae3d);
    bits = (bits ^ (bits >> 16)) * 0x7feb_352d;
    bits = (bits ^ (bits >> 15)) * 0x846c_a68b;
    bits ^ (bits >> 16)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::simd_levels;

    #[test]
    fn each_function_keeps_its_stated_error_at_every_level() {
        for level in simd_levels() {
            for x in (-4000..4000).map(|step| step as f32 * 0.0137) {
                let power = dispatch!(level, simd => exp2(Floats::splat(simd, x))[0]);
                let logarithm = dispatch!(level, simd => log2(Floats::splat(simd, x.exp2()))[0]);
                assert!(
                    (power / x.exp2() - 1.0).abs() < 1.1e-4,
                    "2^{x} gave {power}"
                );
                let sine = dispatch!(level, simd => sin(Floats::splat(simd, x))[0]);
                let angle = dispatch!(level, simd => atan2(Floats::splat(simd, x.sin()), Floats::splat(simd, x.cos()))[0]);
                let fine = dispatch!(level, simd => fine_atan2(Floats::splat(simd, x.sin()), Floats::splat(simd, x.cos()))[0]);
                assert!(
                    (fine - x.sin().atan2(x.cos())).abs() < 5e-7,
                    "the angle {x} gave {fine}"
                );
                assert!((sine - x.sin()).abs() < 1e-4, "the sine of {x} gave {sine}");
                assert!(
                    (angle - x.sin().atan2(x.cos())).abs() < 2e-5,
                    "the angle {x} gave {angle}"
                );
                assert!(
                    (logarithm - x).abs() < 1e-4,
                    "log2 of 2^{x} gave {logarithm}"
                );
            }
        }
    }
}
