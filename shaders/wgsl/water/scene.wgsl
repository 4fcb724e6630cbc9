// The parameters and textures that shading reads, and the ray through a pixel.
//
// The including file defines `texel` for the textures that it needs. A kernel may bind only eight storage buffers.

#include "common/image.wgsl"

@group(0) @binding(0) var<uniform> view: WaterView;
@group(0) @binding(1) var<storage> surface: array<vec4f>;
@group(0) @binding(2) var<storage> ripple_field: array<vec4f>;
@group(0) @binding(3) var<storage> caustic_tile: array<vec2u>;
@group(0) @binding(4) var<storage> lattice: array<u32>;
@group(0) @binding(5) var<storage, read_write> image: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> depths: array<u32>;
@group(0) @binding(7) var<storage> surroundings: array<vec2u>;

const OCEAN = 0u;
const RIPPLES = 1u;
const CAUSTICS = 2u;
const STONES = 3u;
const SKY = 4u;

// The window of ripples that `RIPPLES` stands for.
var<private> ripple_window: u32;

// The first three textures.
fn wave_texel(texture: u32, index: u32) -> vec4f {
    switch texture {
        case OCEAN { return surface[index]; }
        case RIPPLES { return ripple_field[ripple_window * texel_index(RIPPLE_LEVEL + 1, vec2(0)) + index]; }
        default { return unpack_channels(caustic_tile[index]); }
    }
}

fn image_texel(image: u32, index: u32) -> vec4f {
    return unpack_channels(surroundings[index]);
}

// The unit vector through a point of the frame, and in the fourth component a pixel's angular width there.
fn ray_through(pixel: vec2f) -> vec4f {
    let offset = pixel - (vec2f(view.size) / 2 + view.shift_px);
    let through = view.right / view.focal_ratio * offset.x + view.down * offset.y + view.forward * view.focal_px;
    return vec4(through, 1) / length(through);
}
