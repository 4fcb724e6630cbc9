//! Post-processing from radiance to display colour: lateral chromatic aberration, bloom and glare,
//! vignette, tone mapping, gamma and film grain.
//!
//! The tone curve is Krzysztof Narkowicz's fit, from "ACES Filmic Tone Mapping Curve" (2016).

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use tidemark_graph::{Frame, GradePass};
use tidemark_layout::lens::*;

use super::Image;
use crate::Machine;
use crate::layer::{Layer, Pixels};
use crate::simd::*;

pub(crate) fn draw_grade(
    machine: &Machine,
    pass: &GradePass,
    images: &[Image],
    layers: &[Layer],
    frame: &mut Frame,
) {
    let images =
        [pass.radiance, pass.bloom, pass.veil, pass.glare].map(|handle| &images[handle.index()]);
    let width = pass.params.size.x;
    let mut float_rows = frame.colour.chunks_mut(width as usize);
    let rows = frame
        .pixels
        .chunks_mut(width as usize)
        .map(|row| (row, float_rows.next()));
    machine
        .runtime
        .for_each(rows.enumerate(), |(y, (row, mut floats))| {
            dispatch!(machine.level, simd => {
                for (batch, out) in row.chunks_mut(LANES).enumerate() {
                    let above = match pass.layer {
                        Some(layer) => layers[layer.index()].read(simd, width, batch, y),
                        None => None,
                    };
                    let colour = grade(&pass.params, images, above, pixel_centres(simd, batch, y));
                    store(out, colour.to_pixels());
                    if let Some(floats) = &mut floats {
                        let V3 { x, y, z } = colour.saturate();
                        let out = &mut floats[batch * LANES..][..out.len()];
                        store_channels(out, [x, y, z, Floats::splat(simd, 1.0)]);
                    }
                }
            });
        });
}

#[inline(always)]
fn grade<S: Simd>(
    params: &Grade,
    [radiance, bloom, veil, glare]: [&Image; 4],
    above: Option<Pixels<S>>,
    pixel: V2<S>,
) -> V3<S> {
    let uv = pixel * params.size.as_vec2().recip();
    let outward = uv - 0.5;
    let fringe = outward * (outward.dot(outward) * LATERAL_COLOUR);
    let direct = V3::new(
        radiance.sample(uv + fringe).x,
        radiance.sample(uv).y,
        radiance.sample(uv - fringe).z,
    );
    let flare =
        (bloom.sample(uv) + veil.sample(uv)) * params.bloom + glare.sample(uv) * params.glare;
    let exposure = (outward * outward)
        .dot(VIGNETTE_AXIS_WEIGHTS)
        .mul_add(-VIGNETTE, 1.0)
        * params.exposure;
    let mut colour = tone(direct.mul_add(params.radiance, flare) * exposure);
    if let Some(pixels) = above {
        colour = overlay(colour, &pixels, flare * exposure);
    }

    let noise = (hash(pixel.x.to_int(), pixel.y.to_int(), params.tick) >> 16)
        .cast_signed()
        .to_float::<Floats<S>>();
    colour
        .mul_add(-GRAIN_HIGHLIGHT_FALLOFF, 1.0)
        .mul_add(noise.mul_add(1.0 / 65_536.0, -0.5) * params.grain, colour)
}

/// Tone mapping by the ACES fit, then desaturation, a cool tint in the shadows, and gamma encoding.
#[inline(always)]
fn tone<S: Simd>(light: V3<S>) -> V3<S> {
    let mapped = (light * light.mul_add(ACES_A, ACES_B)
        / light.mul_add(light.mul_add(ACES_C, ACES_D), ACES_E))
    .saturate();
    let luminance = mapped.dot(REC_709_LUMINANCE);
    let muted = mapped.mul_add(SATURATION, luminance * (1.0 - SATURATION));
    (muted
        * V3::mix(
            SHADOW_TINT,
            1.0,
            ease(0.0, SHADOW_TINT_LUMINANCE, luminance),
        ))
    .pow(GAMMA.recip())
}

/// Composites a layer over the graded water. The layer is not tone mapped, and takes bloom and
/// glare by a screen blend.
#[inline(always)]
fn overlay<S: Simd>(water: V3<S>, pixels: &Pixels<S>, flare: V3<S>) -> V3<S> {
    let own = (pixels.colour / (1.0 - pixels.transmittance).max(1e-3))
        .saturate()
        .pow(GAMMA);
    let lit = (-own + 1.0).mul_add(tone(flare).pow(GAMMA), own);
    V3::mix(lit.pow(GAMMA.recip()), water, pixels.transmittance)
}
