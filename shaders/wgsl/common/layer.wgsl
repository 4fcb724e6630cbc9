// Packs a layer's pixels as RGBA16 unorm: premultiplied display colour, then transmittance. Colour is shown clamped, so
// it is stored clamped.
//
// A layer's `depths` are a plane of median depths and then one of expected depths, either of which may be absent. The
// expected depth is stored as Σwz / Σw, and not as Σwz, since 16 bits of transmittance are too coarse to divide by.

fn pack_layer(pixel: vec4f) -> vec2u {
    return vec2(pack2x16unorm(pixel.rg), pack2x16unorm(pixel.ba));
}

fn unpack_layer(words: vec2u) -> vec4f {
    return vec4(unpack2x16unorm(words.x), unpack2x16unorm(words.y));
}

// Where a pixel's expected depth lies among the `depths`.
fn expected_index(pixel: vec2u, size: vec2u, has_median: u32) -> u32 {
    return (has_median * size.y + pixel.y) * size.x + pixel.x;
}

// Σwz / Σw, or zero where a pixel is empty.
fn expected_depth(depth_sum: f32, alpha: f32) -> f32 {
    return select(0, depth_sum / alpha, alpha > 0);
}
