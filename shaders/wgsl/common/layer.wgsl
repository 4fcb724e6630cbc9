// A layer's pixel: premultiplied display colour, then transmittance, in 16 bits each. Colour only ever grows and is
// shown clamped, so clamping it here loses nothing.

fn pack_layer(pixel: vec4f) -> vec2u {
    return vec2(pack2x16unorm(pixel.rg), pack2x16unorm(pixel.ba));
}

fn unpack_layer(words: vec2u) -> vec4f {
    return vec4(unpack2x16unorm(words.x), unpack2x16unorm(words.y));
}
