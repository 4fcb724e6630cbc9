// Value noise from the tabulated lattice.

// From 0 to 1.
fn noise(at: vec2f) -> f32 {
    let cell = bitcast<vec2u>(vec2i(floor(at))) % NOISE_SIDE;
    let corners = unpack4x8unorm(lattice[cell.y * NOISE_SIDE + cell.x]);
    let part = at - floor(at);
    let eased = part * part * (3 - 2 * part);
    let rows = mix(corners.xz, corners.yw, eased.x);
    return mix(rows.x, rows.y, eased.y);
}

// Four octaves.
fn fractal(at: vec2f) -> f32 {
    let second = at * 2.03 + 17.1;
    let third = second * 2.03 + 17.1;
    return noise(at) * 0.5 + noise(second) * 0.25 + noise(third) * 0.125 + noise(third * 2.03 + 17.1) * 0.0625;
}
