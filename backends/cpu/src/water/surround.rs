//! Prepares a layer for the water to reflect, refract or be shadowed by, as a `Region`.
//!
//! Inverse tone mapping turns display colour into radiance. Depth becomes reach, the view depth
//! from the still surface to the object, which is also box-filtered onto a coarse grid.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{UVec2, Vec2, Vec3Swizzles};
use tidemark_layout::lens::{ACES_A, ACES_B, ACES_C, ACES_D, ACES_E, EXPOSURE, GAMMA};
use tidemark_layout::texture::Texel;
use tidemark_layout::water::surroundings::*;
use tidemark_layout::water::{COARSE_SIDE, Surround};

use crate::Machine;
use crate::layer::Layer;
use crate::lens::Image;
use crate::simd::*;

pub(crate) fn surround(machine: &Machine, layer: &Layer, params: &Surround, out: &mut Image) {
    let region = params.region;
    let width = params.region.size.x as usize;
    let area = region.size.element_product() as usize;
    let (colours, rest) =
        out.texels_mut()[region.first as usize..region.end() as usize].split_at_mut(area);
    let (reaches, coarse) = rest.split_at_mut(area * region.has_depth as usize);
    let reach_rows = reaches
        .chunks_mut(width)
        .map(Some)
        .chain(std::iter::repeat_with(|| None));
    machine.runtime.for_each(colours.chunks_mut(width).zip(reach_rows).enumerate(), |(y, (colours, reaches))| {
        dispatch!(machine.level, simd => surround_row(simd, layer, params, y, colours, reaches));
    });
    machine.runtime.for_each(
        coarse.chunks_mut(COARSE_SIDE as usize).zip(0..),
        |(row, y)| {
            row.iter_mut().zip(0..).for_each(|(texel, x)| {
                *texel = [surround_coarsely(reaches, region.size, UVec2::new(x, y)); 4]
            });
        },
    );
}

#[inline(always)]
fn surround_row<S: Simd>(
    simd: S,
    layer: &Layer,
    params: &Surround,
    y: usize,
    colours: &mut [Texel],
    mut reaches: Option<&mut [Texel]>,
) {
    colours.fill([0.0, 0.0, 0.0, 1.0]);
    for row in reaches.iter_mut() {
        row.fill([0.0; 4]);
    }
    for (batch, out) in colours.chunks_mut(LANES).enumerate() {
        let Some(pixels) = layer.read(simd, params.region.size.x, batch, y) else {
            continue;
        };
        let alpha = 1.0 - pixels.transmittance;
        let light = ungrade(pixels.colour / alpha.max(1e-3)) * alpha;
        store_channels(out, [light.x, light.y, light.z, pixels.transmittance]);
        if let Some(reaches) = &mut reaches {
            // A mostly transparent pixel has no depth. The weight reaches zero first, so the reach
            // does not pop.
            let weight = saturate(pixels.transmittance.mul_add(-REACH_WEIGHT_FALLOFF, 1.0));
            let fall = (pixel_centres(simd, batch, y) - 0.5).dot(params.fall.xy()) + params.fall.z;
            let reach = (pixels.depth - params.eye_height / fall.max(1e-4))
                .max(-MAX_EMERGED_REACH)
                .min(MAX_REACH);
            store_channels(
                &mut reaches[batch * LANES..][..out.len()],
                [reach * weight, weight, weight, weight],
            );
        }
    }
}

/// Inverts the gamma, the ACES fit and the standard exposure. The inverse is steep near white, so
/// its input is clamped.
#[inline(always)]
pub(super) fn ungrade<S: Simd>(colour: V3<S>) -> V3<S> {
    let mut channels = colour.saturate().pow(GAMMA).to_array();
    for channel in &mut channels {
        let y = (*channel).min(MAX_UNGRADED);
        let a = y.mul_add(-ACES_C, ACES_A);
        let b = y.mul_add(-ACES_D, ACES_B);
        *channel = (b.mul_add(b, a * y * (4.0 * ACES_E)).sqrt() - b) / (a * (2.0 * EXPOSURE));
    }
    channels.into()
}

/// Each cell averages a sparse grid of taps over itself and its neighbours.
fn surround_coarsely(reaches: &[Texel], size: UVec2, cell: UVec2) -> f32 {
    let all_taps = COARSE_CELL_TAPS * COARSE_SIDE;
    let taps = |axis: usize| -> [u32; 3 * COARSE_CELL_TAPS as usize] {
        std::array::from_fn(|tap| {
            let tap = COARSE_CELL_TAPS * cell[axis] + tap as u32;
            let clamped = tap.clamp(COARSE_CELL_TAPS, all_taps + COARSE_CELL_TAPS - 1);
            (clamped - COARSE_CELL_TAPS) * size[axis] / all_taps
        })
    };
    let columns = taps(0);
    let row = |y: u32| {
        columns
            .iter()
            .map(|x| Vec2::from_slice(&reaches[(y * size.x + x) as usize]))
            .sum::<Vec2>()
    };
    let sum = Vec2::new(USUAL_REACH, 1.0) * USUAL_REACH_WEIGHT
        + taps(1).into_iter().map(row).sum::<Vec2>();
    sum.x / sum.y
}
