// Reads the opaque target: the meshes that are depth-composited with the splats. The including file binds `slice` and
// `opaque`.

// Colour and transmittance as bytes, then depth. The depth is that of the opaque surfaces, where there are any.
const NO_OPAQUE = vec2(0xff000000u, 0);

fn opaque_at(pixel: vec2u) -> vec2u {
    if all(pixel < slice.size) {
        return opaque[pixel.y * slice.size.x + pixel.x];
    }
    return NO_OPAQUE;
}

// The same for the transparent surfaces alone, which follow if there are any.
fn transparent_at(pixel: vec2u) -> vec2u {
    if slice.has_opaque == WITH_TRANSPARENT && all(pixel < slice.size) {
        return opaque[(slice.size.y + pixel.y) * slice.size.x + pixel.x];
    }
    return NO_OPAQUE;
}

// The meshes' transmittance, if there are any.
fn uncovered_at(pixel: vec2u) -> f32 {
    if slice.has_opaque != 0 {
        return unpack4x8unorm(opaque_at(pixel).x).a;
    }
    return 1;
}
