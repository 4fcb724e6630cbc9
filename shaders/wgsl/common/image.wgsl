// An image's pixel: linear red, green and blue as half floats.

fn pack_light(light: vec3f) -> vec2u {
    let limited = min(light, vec3(65000));
    return vec2(pack2x16float(limited.rg), pack2x16float(limited.bb));
}

fn unpack_light(words: vec2u) -> vec3f {
    return vec3(unpack2x16float(words.x), unpack2x16float(words.y).x);
}

// The same with a fourth channel.
fn pack_channels(channels: vec4f) -> vec2u {
    return vec2(pack2x16float(min(channels.rg, vec2(65000))), pack2x16float(channels.ba));
}

fn unpack_channels(words: vec2u) -> vec4f {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}
