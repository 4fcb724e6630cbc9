// The visibility buffer, with 4× MSAA.

// A pixel's four samples: the inverse depth of each, or zero if empty, and its triangle's index.
struct Samples {
    inverse_depth: vec4f,
    numbers: vec4u,
}

// The bounding box of a small triangle: its first column and row in 13 bits each, then its width and height minus one
// in three bits each.
alias PixelBox = u32;
const NO_PIXELS = 0xffffffffu;
const SMALL_SIDE = 8u;

fn pixels_between(first: vec2u, last: vec2u) -> PixelBox {
    return first.x | (first.y << 13) | ((last.x - first.x) << 26) | ((last.y - first.y) << 29);
}

// The first pixel in xy, and the last in zw.
fn pixels_of(small: PixelBox) -> vec4u {
    let first = vec2(small, small >> 13) & vec2(8191);
    return vec4(first, first + (vec2(small >> 26, small >> 29) & vec2(SMALL_SIDE - 1)));
}

const NO_TRIANGLE = 0xffffffffu;
// Set in a `Triangle`'s number if it has a `Cutout`.
const HAS_CUTOUT = 0x80000000u;

// What the alpha test needs of a triangle. Its map's coordinates and its own alpha are each the dot product of a plane
// and a pixel's ray, over that of `whole`.
struct Cutout {
    u: vec3f,
    cutoff: f32,
    v: vec3f,
    // The sampler's flags, and from bit 16 up its levels.
    flags: u32,
    alpha: vec3f,
    first_texel: u32,
    whole: vec3f,
    // The map's width, and from bit 16 up its height.
    size: u32,
}
