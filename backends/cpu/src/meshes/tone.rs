//! From radiance to display colour: exposure, tone mapping and the sRGB transfer function.

use fearless_simd::prelude::*;
use tidemark_layout::materials::*;
use tidemark_layout::meshes::{SRGB_GAMMA, SRGB_OFFSET, SRGB_SCALE, SRGB_TOE_END, SRGB_TOE_SLOPE};

use crate::simd::*;

#[inline(always)]
pub(super) fn tone_mapped<S: Simd>(light: V3<S>, tone_mapping: u32) -> V3<S> {
    match tone_mapping {
        TONE_NEUTRAL => neutral(light),
        TONE_ACES => {
            light * light.mul_add(2.51, 0.03) / light.mul_add(light.mul_add(2.43, 0.59), 0.14)
        }
        _ => light,
    }
}

/// Khronos PBR Neutral.
#[inline(always)]
fn neutral<S: Simd>(light: V3<S>) -> V3<S> {
    outlined(
        light.x.simd,
        #[inline(always)]
        || {
            let least = (-(-light).max_element()).min(2.0 * NEUTRAL_FRESNEL);
            let light = light - (least - least * least * (0.25 / NEUTRAL_FRESNEL));
            let peak = light.max_element().max(NEUTRAL_KNEE);
            let room = 1.0 - NEUTRAL_KNEE;
            let compressed = 1.0 - room * room / (peak + (room - NEUTRAL_KNEE));
            let saturation = 1.0 / (peak - compressed).mul_add(NEUTRAL_DESATURATION, 1.0);
            V3::mix(compressed, light * (compressed / peak), saturation)
        },
    )
}

/// Clips at 1.
#[inline(always)]
pub(super) fn display<S: Simd>(light: V3<S>) -> V3<S> {
    outlined(
        light.x.simd,
        #[inline(always)]
        || {
            let V3 { x, y, z } = light.saturate();
            V3::new(encode(x), encode(y), encode(z))
        },
    )
}

#[inline(always)]
fn encode<S: Simd>(light: Floats<S>) -> Floats<S> {
    light.simd_lt(SRGB_TOE_END).select(
        light * SRGB_TOE_SLOPE,
        pow(light, 1.0 / SRGB_GAMMA).mul_add(SRGB_SCALE, -SRGB_OFFSET),
    )
}
