// From radiance to display colour: exposure, tone mapping and the sRGB transfer function.

fn tone_mapped(light: vec3f, tone_mapping: u32) -> vec3f {
    if tone_mapping == TONE_NEUTRAL {
        return neutral(light);
    }
    if tone_mapping == TONE_ACES {
        return light * (light * 2.51 + 0.03) / (light * (light * 2.43 + 0.59) + 0.14);
    }
    return light;
}

// Khronos PBR Neutral.
fn neutral(light: vec3f) -> vec3f {
    let least = min(min(light.r, light.g), min(light.b, 2 * NEUTRAL_FRESNEL));
    let lowered = light - (least - least * least * (0.25 / NEUTRAL_FRESNEL));
    let peak = max(max(lowered.r, lowered.g), max(lowered.b, NEUTRAL_KNEE));
    let room = 1 - NEUTRAL_KNEE;
    let compressed = 1 - room * room / (peak + room - NEUTRAL_KNEE);
    let saturation = 1 / ((peak - compressed) * NEUTRAL_DESATURATION + 1);
    return mix(vec3(compressed), lowered * (compressed / peak), saturation);
}

// Clips at 1.
fn display(light: vec3f) -> vec3f {
    let clipped = clamp(light, vec3(1e-30), vec3(1));
    let curved = SRGB_SCALE * pow(clipped, vec3(1 / SRGB_GAMMA)) - SRGB_OFFSET;
    return select(curved, clipped * SRGB_TOE_SLOPE, clipped < vec3(SRGB_TOE_END));
}
