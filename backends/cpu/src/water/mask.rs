//! An occlusion mask for bloom and glare: multiplies radiance by a layer's transmittance, so that
//! hidden glints throw no glare.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use tidemark_layout::texture::Texel;
use tidemark_layout::water::Mask;

use crate::Machine;
use crate::layer::{Layer, Pixels};
use crate::lens::Image;
use crate::simd::{Floats, LANES, store};

/// Also fills `expected_depth`, unless it is empty.
pub(crate) fn mask_radiance(
    machine: &Machine,
    layer: &Layer,
    params: &Mask,
    (source, out): (&Image, &mut Image),
    expected_depth: &mut [f32],
) {
    let mut depth_rows = expected_depth.chunks_mut(params.size.x as usize);
    let rows = out.rows_mut().map(|row| (row, depth_rows.next()));
    machine.runtime.for_each(rows, |((y, row), mut depths)| {
        row.copy_from_slice(source.row(y));
        dispatch!(machine.level, simd => {
            for (batch, texels) in row.chunks_mut(LANES).enumerate() {
                let pixels = layer.read(simd, params.size.x, batch, y);
                if let Some(depths) = &mut depths {
                    let out = &mut depths[batch * LANES..][..texels.len()];
                    merge_depths(pixels.as_ref().unwrap_or(&Pixels::clear(simd)), texels, out);
                }
                if let Some(pixels) = &pixels {
                    mask(pixels, texels);
                }
            }
        });
    });
}

#[inline(always)]
fn mask<S: Simd>(pixels: &Pixels<S>, texels: &mut [Texel]) {
    for ((texel, kept), depth) in texels
        .iter_mut()
        .zip(*pixels.transmittance)
        .zip(*pixels.depth)
    {
        *texel = [
            texel[0] * kept,
            texel[1] * kept,
            texel[2] * kept,
            texel[3].min(depth),
        ];
    }
}

/// The expected depth of the layer over the water's surface.
#[inline(always)]
fn merge_depths<S: Simd>(pixels: &Pixels<S>, texels: &[Texel], out: &mut [f32]) {
    let mut surface = [0.0; LANES];
    for (depth, texel) in surface.iter_mut().zip(texels) {
        *depth = texel[3];
    }
    let surface = Floats::load_array(pixels.depth.simd, surface);
    store(out, *pixels.expected_depth(surface));
}
