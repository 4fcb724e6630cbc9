// Samples a material's maps and the environment. The including file binds `texels`.

// A map at a point, filtered over a pixel. `across` and `down` are the screen-space derivatives of the coordinates.
fn filtered(map: MapSampler, centre: vec2f, across: vec2f, down: vec2f) -> vec4f {
    let size = vec2f(map.size);
    let squares = vec2(dot(across * size, across * size), dot(down * size, down * size));
    let length_squared = max(max(squares.x, squares.y), 1e-12);
    var level = level_for(length_squared);
    var apart = vec2f(0);
    var taps = 1u;
    if (map.flags & ANISOTROPIC) != 0 {
        let width_squared = min(squares.x, squares.y);
        level = level_for(max(width_squared, length_squared * (ANISOTROPIC_TAP_WIDTH * ANISOTROPIC_TAP_WIDTH)));
        let axis = select(down, across, squares.x > squares.y);
        apart = axis * (ANISOTROPIC_TAP_OFFSET * (1 - sqrt(width_squared / length_squared)));
        taps = 2;
    }
    var sum = vec4f(0);
    for (var tap = 0u; tap < taps; tap++) {
        sum += trilinear(map, centre + select(-apart, apart, tap == 1), level);
    }
    return sum / f32(taps);
}

// The mip level for a filter's squared width in texels. It has a fraction only near the middle between two, so that
// most pixels need one tap and still no seam shows.
fn level_for(width_squared: f32) -> f32 {
    let exact = log2(width_squared) / 2;
    return floor(exact) + saturate((exact - floor(exact) - 0.5) / MIP_BLEND + 0.5);
}

fn trilinear(map: MapSampler, uv: vec2f, wanted: f32) -> vec4f {
    let level = clamp(wanted, 0, f32(map.levels - 1));
    let flags = vec2(map.flags, map.flags >> 1);
    let is_mirrored = (flags & vec2(MIRROR_U)) != vec2(0);
    let is_repeated = (flags & vec2(CLAMP_U | MIRROR_U)) == vec2(0);
    let folded = select(uv, 2 * abs(uv / 2 - round(uv / 2)), is_mirrored);
    let wrapped = saturate(select(folded, fract(uv), is_repeated));

    let unused_filter = select(NEAREST_MINIFIED, NEAREST, wanted > 0);
    var start = map.first_texel;
    var size = map.size;
    var sum = vec4f(0);
    for (var index = 0u; index <= min(u32(ceil(level)), map.levels - 1); index++) {
        let weight = 1 - abs(level - f32(index));
        if weight > 0 {
            let at = wrapped * vec2f(size) - 0.5;
            let inside = select(clamp(at, vec2(0), vec2f(size - 1)), at, is_repeated);
            sum += weight * bilinear(start, size, map.flags & ~unused_filter, inside);
        }
        start += (size.x + 1) * (size.y + 1);
        size = max(size / 2, vec2(1));
    }
    return sum;
}

// `at` is in texels from the centre of the level's first, and is at least −1.
fn bilinear(start: u32, size: vec2u, flags: u32, at: vec2f) -> vec4f {
    let first = floor(at);
    let part = select(at - first, floor(at - first + 0.5), (flags & (NEAREST | NEAREST_MINIFIED)) != 0);
    let corner = select(vec2u(first), size - 1, first < vec2(0));
    let upper = start + corner.y * (size.x + 1) + corner.x;
    let lower = upper + size.x + 1;
    let left = mix(decoded(upper, flags), decoded(lower, flags), part.y);
    return mix(left, mix(decoded(upper + 1, flags), decoded(lower + 1, flags), part.y), part.x);
}

fn decoded(index: u32, flags: u32) -> vec4f {
    let word = texels[index];
    let bytes = unpack4x8unorm(word);
    if (flags & SHARED_EXPONENT) != 0 {
        return bytes * bitcast<f32>((word >> 24) << 23);
    }
    return select(bytes, bytes * bytes, (flags & SQUARE_ROOTS) != 0);
}
