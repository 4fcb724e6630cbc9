// Inverse tone mapping, from display colour to radiance.

// Inverts the gamma, the ACES fit and the standard exposure. The inverse is steep near white, so its input is clamped.
fn ungrade(colour: vec3f) -> vec3f {
    let y = min(pow(max(colour, vec3(1e-30)), vec3(GAMMA)), vec3(MAX_UNGRADED));
    let a = ACES_A - ACES_C * y;
    let b = ACES_B - ACES_D * y;
    return (sqrt(b * b + 4 * ACES_E * a * y) - b) / (a * (2 * EXPOSURE));
}
