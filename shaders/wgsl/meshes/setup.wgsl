// Triangle setup: edge functions in 2D homogeneous coordinates (Olano and Greer 1997), so no triangle is clipped.
//
// Triangles are then classified by size. One that covers no sample is dropped, a small one gets a thread, and the rest
// go into the tiles' lists.

#include "common/cells.wgsl"
#include "meshes/fetch.wgsl"
#include "meshes/samples.wgsl"

@group(0) @binding(5) var<storage, read_write> triangles: array<Triangle>;
@group(0) @binding(6) var<storage, read_write> items: array<Item>;
@group(0) @binding(7) var<storage, read_write> small_boxes: array<PixelBox>;
@group(0) @binding(8) var<storage, read_write> cutouts: array<Cutout>;

const NOTHING = vec4f(1, 1, 0, 0);

@compute @workgroup_size(ITEM_GROUP_THREADS)
fn set_up_triangles(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= run.triangles {
        return;
    }
    let pixels = set_up(id.x);
    var tiles = NO_TILES;
    var small = NO_PIXELS;
    if all(pixels.xy <= pixels.zw) {
        let first = vec2u(pixels.xy);
        let last = vec2u(pixels.zw);
        if all(last - first < vec2(SMALL_SIDE)) {
            small = pixels_between(first, last);
        } else {
            tiles = tiles_between(first / TILE_SIDE, last / TILE_SIDE);
        }
    }
    items[id.x] = Item(tiles, id.x);
    small_boxes[id.x] = small;
}

// The normal of the plane through the eye and an edge. Triangles that share an edge order its ends alike, so their
// planes are exactly opposite and rasterisation is watertight.
fn edge(start: vec3f, end: vec3f) -> vec3f {
    let is_swapped =
        start.x > end.x || (start.x == end.x && (start.y > end.y || (start.y == end.y && start.z > end.z)));
    let first = select(start, end, is_swapped);
    return cross(first, select(end, start, is_swapped) - first) * select(1.0, -1.0, is_swapped);
}

// Grows a bounding box of (x/z, y/z), minimum then maximum, by the start of an edge and by its near-plane crossing.
fn include(slopes: vec4f, start: vec3f, end: vec3f) -> vec4f {
    var grown = slopes;
    if start.z > run.view.near {
        grown = vec4(min(grown.xy, start.xy / start.z), max(grown.zw, start.xy / start.z));
    }
    if (start.z > run.view.near) != (end.z > run.view.near) {
        let crossing = mix(start.xy, end.xy, (run.view.near - start.z) / (end.z - start.z)) / run.view.near;
        grown = vec4(min(grown.xy, crossing), max(grown.zw, crossing));
    }
    return grown;
}

// One copy does all three edges, for the reason that `fetch` gives.
fn edges_of(seen: mat3x3f) -> mat3x3f {
    var corners = seen;
    var edges = mat3x3f();
    for (var turn = 0u; turn < run.corners; turn++) {
        edges = mat3x3(edges[1], edges[2], edge(corners[0], corners[1]) * vec3(vec2(1 / run.view.focal_px), 1));
        corners = mat3x3(corners[1], corners[2], corners[0]);
    }
    return edges;
}

// The first and last pixel that have a sample within a bounding box, which is given as minimum then maximum.
fn sampled_pixels(bounds: vec4f) -> vec4f {
    let first_x = max(ceil(bounds.x - (0.5 + SAMPLE_SLACK) - SAMPLES_X), vec4(0));
    let first_y = max(ceil(bounds.y - (0.5 + SAMPLE_SLACK) - SAMPLES_Y * run.view.sample_sign), vec4(0));
    let last_x = min(floor(bounds.z - (0.5 - SAMPLE_SLACK) - SAMPLES_X), vec4(f32(run.size.x - 1)));
    let last_y = min(floor(bounds.w - (0.5 - SAMPLE_SLACK) - SAMPLES_Y * run.view.sample_sign), vec4(f32(run.size.y - 1)));
    if !any((first_x <= last_x) & (first_y <= last_y)) {
        return NOTHING;
    }
    return vec4(least(first_x), least(first_y), -least(-last_x), -least(-last_y));
}

fn least(values: vec4f) -> f32 {
    return min(min(values.x, values.y), min(values.z, values.w));
}

// Writes a triangle that survives culling, and returns its first and last pixel.
fn set_up(index: u32) -> vec4f {
    let found = find(run.first + index);
    if !is_in_page(found) || !is_in_layer(places[found.instance.mesh].flags) {
        return NOTHING;
    }
    let fetched = fetch(found);
    let seen = fetched.seen;
    let a = seen[0];
    let b = seen[1];
    let c = seen[2];
    let normal = cross(b - a, c - a);
    let volume = dot(a, normal);
    let faces_us = volume * run.view.handedness * handedness(fetched.instance) < 0;
    if volume == 0 || !(faces_us || (fetched.flags & DOUBLE_SIDED) != 0) {
        return NOTHING;
    }
    let slopes = include(include(include(vec4(1e30, 1e30, -1e30, -1e30), a, b), b, c), c, a);
    let pixels = sampled_pixels(slopes * run.view.focal_px + (run.view.middle - vec2(0, f32(run.top))).xyxy);
    if all(pixels.xy <= pixels.zw) {
        let per_pixel = vec3(vec2(1 / run.view.focal_px), 1);
        let inverse_depth = normal / volume;
        let clip = run.view.clip_normal + inverse_depth * run.view.clip_offset;
        let sides = edges_of(seen) * sign(volume);
        let planes = transpose(mat4x3(sides[0], sides[1], sides[2], clip * per_pixel));
        var number = run.first + index;
        if (fetched.flags & ALPHA_TESTED) != 0 {
            number |= HAS_CUTOUT;
            cutouts[index] = cutout_of(fetched);
        }
        triangles[index] = Triangle(planes[0], planes[1], planes[2], inverse_depth * per_pixel, number);
    }
    return pixels;
}

fn is_in_layer(flags: u32) -> bool {
    if run.is_shadow != 0 {
        return (flags & CASTS_SHADOW) != 0;
    }
    return ((flags & TRANSPARENT) != 0) == (run.is_transparent != 0);
}

// −1 if an instance is mirrored, else 1.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, dot(cross(instance.x_axis, instance.y_axis), instance.z_axis) < 0);
}

fn cutout_of(it: Fetched) -> Cutout {
    let place = &places[it.instance.mesh];
    let map = place.maps[MAP_COLOUR];
    var cutoff = place.factors.alpha_cutoff;
    if (it.flags & ALPHA_BLENDED) != 0 {
        cutoff = select(LEAST_ALPHA, SHADOW_ALPHA, run.is_shadow != 0);
    }
    let planes = barycentric_planes(it.seen);
    let opposite = mat3x3(planes[0], planes[1], planes[2]);
    let uv = opposite * transpose(map_corners(it, map));
    let alpha = opposite * transpose(vertex_colours(it))[3] * place.factors.colour.a;
    return Cutout(uv[0], cutoff - CUTOFF_SLACK, uv[1], map.flags | (map.levels << 16), alpha, map.first_texel, planes[3],
        map.size.x | (map.size.y << 16));
}
