//! SIMD types, and the functions on them that `fearless_simd` lacks.
//!
//! Whatever takes lanes is `#[inline(always)]`, so that it is compiled for the level that
//! `dispatch!` chose.

mod lanes;
mod maths;
mod rows;
mod vector;

use fearless_simd::prelude::*;
use fearless_simd::{Level, mask8x64, u8x64};
pub(crate) use lanes::*;
pub(crate) use maths::*;
pub(crate) use rows::*;
pub(crate) use vector::{V2, V3};

/// Every level that this CPU can run, the best last.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lower = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lower = [None];
    let mut levels: Vec<_> = lower.into_iter().flatten().chain([best]).collect();
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

pub(crate) fn name(level: Level) -> String {
    format!("{level:?}")
        .split('(')
        .next()
        .unwrap_or_default()
        .replace('_', ".")
        .to_uppercase()
}

/// Compiles `body` as a function of its own, for this SIMD level. A kernel that is inlined whole
/// can take minutes to compile.
#[inline(never)]
pub(crate) fn outlined<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then_some(mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        place
    })
}

/// Whether [`prefetch`] does anything. Stable Rust has no prefetch intrinsic for other CPUs.
pub(crate) const CAN_PREFETCH: bool = cfg!(target_arch = "x86_64");

/// Prefetches an item that will soon be read.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index).cast::<i8>();
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

        fearless_simd::kernel!(
            #[inline(always)]
            fn ask(_sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        ask(sse2, _address);
    }
}

/// For each byte, the indices of its set bits, as bytes.
static PLACES: [u64; 256] = {
    let mut places = [0; 256];
    let mut index = 0usize;
    while index < 256 * 8 {
        let byte = index / 8;
        let bit = index % 8;
        places[byte] |=
            ((byte >> bit & 1) * bit) as u64 * (1 << (8 * (byte % (1 << bit)).count_ones()));
        index += 1;
    }
    places
};

/// Writes `first` plus the index of each set bit, and returns their count. The rest of `out` is
/// overwritten too.
#[inline(always)]
pub(crate) fn list_places<S: Simd>(simd: S, bits: u64, first: u8, out: &mut [u8; 64]) -> usize {
    let mut len = 0;
    // `compress` is one instruction at the full width. Emulated, it is slower than the table.
    if S::u8s::LEN == 64 {
        *out = *(u8x64::load_array(simd, std::array::from_fn(|place| place as u8)) + first)
            .compress(mask8x64::from_bitmask(simd, bits));
    } else if bits != 0 {
        for (byte, first) in bits
            .to_le_bytes()
            .into_iter()
            .zip((u64::from(first)..).step_by(8))
        {
            let places = PLACES[usize::from(byte)] + first * 0x0101_0101_0101_0101;
            out[len.min(56)..][..8].copy_from_slice(&places.to_le_bytes());
            len += byte.count_ones() as usize;
        }
    }
    bits.count_ones() as usize
}
