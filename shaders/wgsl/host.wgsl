// Joins a frame with a host's own colour and depth images. Only a GPU has those, so it has no twin in Rust.
//
// The host's depth first cuts off the camera's meshes and splats. What is left of them goes over the host's colour
// wherever the host's geometry is in front of the water, and the finished picture replaces the rest.

#include "common/image.wgsl"
#include "common/layer.wgsl"

@group(0) @binding(0) var<uniform> params: HostFrame;
@group(0) @binding(1) var<storage, read_write> host_depth: array<u32>;
@group(0) @binding(2) var<storage, read_write> host_colour: array<u32>;
// As `splats/opaque.wgsl` reads it.
@group(0) @binding(3) var<storage, read_write> opaque: array<vec2u>;
// 1 where the host's colour shows.
@group(0) @binding(4) var<storage, read_write> shows_host: array<u32>;
@group(0) @binding(5) var<storage> layer: array<vec2u>;
@group(0) @binding(6) var<storage> depths: array<u32>;
@group(0) @binding(7) var<storage> picture: array<u32>;
@group(0) @binding(8) var<storage> radiance: array<vec2u>;

const CLEAR = 0xff000000u;

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn cut_by_host(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= params.size) {
        return;
    }
    let index = id.y * params.size.x + id.x;
    let behind = view_depth(id.xy);
    var meshes = vec2(CLEAR, bitcast<u32>(NO_DEPTH));
    var front = meshes;
    if params.mesh_planes > 0 {
        meshes = opaque[index];
    }
    if params.mesh_planes == WITH_TRANSPARENT {
        let at = index + params.size.x * params.size.y;
        if bitcast<f32>(opaque[at].y) > behind {
            opaque[at].x = CLEAR;
        }
        front = opaque[at];
    }
    let has_opaque_in_front = bitcast<f32>(meshes.y) <= behind && meshes.y != front.y;
    if behind < NO_DEPTH && !has_opaque_in_front {
        meshes = vec2(front.x, bitcast<u32>(-behind));
    }
    opaque[index] = meshes;
}

// It runs before a background is added to the layer, and while `depths` are the water's alone.
@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn draw_over_host(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= params.size) {
        return;
    }
    let index = id.y * params.size.x + id.x;
    var hidden_beyond = NO_DEPTH;
    if params.water_exposure >= 0 {
        hidden_beyond = own_depth(index);
    }
    let shows = view_depth(id.xy) < hidden_beyond || params.is_transparent != 0;
    shows_host[index] = u32(shows);
    if shows && params.has_layer != 0 {
        store(id.xy, over(unpack_layer(layer[index]), load(id.xy)));
    }
}

@compute @workgroup_size(PIXEL_GROUP_SIDE, PIXEL_GROUP_SIDE)
fn give_to_host(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= params.size) {
        return;
    }
    let index = id.y * params.size.x + id.x;
    let may_show_host = params.reads_depth != 0 || params.is_transparent != 0;
    if !may_show_host || shows_host[index] == 0 {
        store(id.xy, own_colour(index));
    }
    if params.writes_depth != 0 {
        let depth = own_depth(index);
        if params.reads_depth == 0 || depth < view_depth(id.xy) {
            host_depth[id.y * params.depth_stride + id.x] = stored_depth(depth);
        }
    }
}

// In linear light, the water is its radiance: before bloom, glare and tone mapping.
fn own_colour(index: u32) -> vec4f {
    let shown = unpack4x8unorm(picture[index]);
    if params.format != HOST_RGBA16F {
        return shown;
    }
    var background = linear(select(shown.rgb, params.backdrop, params.has_layer != 0));
    if params.water_exposure >= 0 {
        background = unpack_light(radiance[index]) * params.water_exposure;
    }
    if params.has_layer == 0 {
        return vec4(background, 1);
    }
    let pixel = unpack_layer(layer[index]);
    if params.water_exposure < 0 {
        return vec4(linear(pixel.rgb + pixel.a * params.backdrop), 1);
    }
    return over(pixel, vec4(background, 1));
}

// A layer's pixel over a premultiplied colour of the host's format.
fn over(pixel: vec4f, behind: vec4f) -> vec4f {
    let alpha = 1 - pixel.a;
    var colour = pixel.rgb;
    if params.format == HOST_RGBA16F {
        colour = linear(colour / max(alpha, 1e-4)) * alpha;
    }
    return vec4(colour, alpha) + behind * pixel.a;
}

fn linear(display: vec3f) -> vec3f {
    let curved = pow((saturate(display) + SRGB_OFFSET) / SRGB_SCALE, vec3(SRGB_GAMMA));
    return select(curved, display / SRGB_TOE_SLOPE, display < vec3(SRGB_TOE_END * SRGB_TOE_SLOPE));
}

fn load(pixel: vec2u) -> vec4f {
    let row = pixel.y * params.colour_stride;
    if params.format == HOST_RGBA16F {
        return unpack_channels(vec2(host_colour[row + 2 * pixel.x], host_colour[row + 2 * pixel.x + 1]));
    }
    let colour = unpack4x8unorm(host_colour[row + pixel.x]);
    return select(colour, colour.bgra, params.format == HOST_BGRA8);
}

fn store(pixel: vec2u, colour: vec4f) {
    let row = pixel.y * params.colour_stride;
    if params.format == HOST_RGBA16F {
        let words = pack_channels(colour);
        host_colour[row + 2 * pixel.x] = words.x;
        host_colour[row + 2 * pixel.x + 1] = words.y;
    } else {
        host_colour[row + pixel.x] = pack4x8unorm(select(colour, colour.bgra, params.format == HOST_BGRA8));
    }
}

fn own_depth(index: u32) -> f32 {
    if params.has_depths == 0 {
        return NO_DEPTH;
    }
    return bitcast<f32>(min(depths[index], bitcast<u32>(NO_DEPTH)));
}

// The depth of the host's geometry along the view axis.
fn view_depth(pixel: vec2u) -> f32 {
    if params.reads_depth == 0 {
        return NO_DEPTH;
    }
    let word = host_depth[pixel.y * params.depth_stride + pixel.x];
    var stored = bitcast<f32>(min(word, bitcast<u32>(NO_DEPTH)));
    if params.is_unorm24 != 0 {
        stored = f32(word & 0xffffff) / 16777215;
    }
    let x = (stored - params.depth_bias) / params.depth_scale;
    if abs(stored - params.empty_depth) < 1e-30 || x <= 0 {
        return NO_DEPTH;
    }
    return min(select(x, 1 / x, params.is_inverse != 0), NO_DEPTH);
}

fn stored_depth(depth: f32) -> u32 {
    var stored = params.empty_depth;
    if depth < NO_DEPTH {
        let x = select(depth, 1 / depth, params.is_inverse != 0);
        stored = clamp(params.depth_bias + params.depth_scale * x, 0, max(params.empty_depth, 1));
    }
    return select(bitcast<u32>(stored), u32(stored * 16777215), params.is_unorm24 != 0);
}
