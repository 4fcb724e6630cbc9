//! Value noise from the tabulated lattice.

use fearless_simd::prelude::*;
use tidemark_layout::water::NOISE_SIDE;

use super::Scene;
use crate::simd::{Floats, Ints, LANES, V2, mix};

/// From 0 to 1.
#[inline(always)]
pub(super) fn noise<S: Simd>(scene: &Scene<'_>, at: V2<S>) -> Floats<S> {
    let (cell, last) = (at.floor(), NOISE_SIDE as i32 - 1);
    let index = (cell.y.to_int::<Ints<S>>() << NOISE_SIDE.ilog2()) | (cell.x.to_int::<Ints<S>>() & last);
    let mut corners = [0; LANES];
    for (corners, index) in corners.iter_mut().zip(*std::hint::black_box(&*index)) {
        *corners = i32::from_le_bytes(scene.lattice[index as usize % scene.lattice.len()]);
    }
    let (corners, part) = (Ints::load_array(at.x.simd, corners), at - cell);
    let eased = part * part * part.mul_add(-2.0, 3.0);
    mix(mix(byte(corners, 0), byte(corners, 1), eased.x), mix(byte(corners, 2), byte(corners, 3), eased.x), eased.y)
        * (1.0 / 255.0)
}

#[inline(always)]
pub(super) fn byte<S: Simd>(words: Ints<S>, index: u32) -> Floats<S> {
    ((words >> (8 * index)) & 255).to_float()
}

/// Four octaves.
#[inline(always)]
pub(super) fn fractal<S: Simd>(scene: &Scene<'_>, mut at: V2<S>) -> Floats<S> {
    let mut sum = Floats::splat(at.x.simd, 0.0);
    for weight in [0.5, 0.25, 0.125, 0.0625] {
        sum = noise(scene, at).mul_add(weight, sum);
        at = at.mul_add(2.03, 17.1);
    }
    sum
}
