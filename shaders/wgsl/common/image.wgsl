// An image's pixel: linear red, green and blue as half floats.

fn pack_light(light: vec3f) -> vec2u {
    let limited = min(light, vec3(65000));
    return vec2(pack2x16float(limited.rg), pack2x16float(limited.bb));
}

fn unpack_light(words: vec2u) -> vec3f {
    return vec3(unpack2x16float(words.x), unpack2x16float(words.y).x);
}
