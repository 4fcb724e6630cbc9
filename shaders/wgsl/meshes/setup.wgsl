// Turns triangles into planes on the screen, and finds their tiles.

#include "common/cells.wgsl"
#include "meshes/fetch.wgsl"

@group(0) @binding(4) var<storage, read_write> triangles: array<Triangle>;
@group(0) @binding(5) var<storage, read_write> boxes: array<TileBox>;

@compute @workgroup_size(BIN_GROUP_ITEMS)
fn set_up_triangles(@builtin(global_invocation_id) id: vec3u) {
    if id.x < run.triangles {
        boxes[id.x] = set_up(id.x);
    }
}

// The normal of the plane through the eye and an edge. Both triangles at an edge take its ends in the same order, so
// they get exactly opposite planes, and no sample falls between them.
fn edge(start: vec3f, end: vec3f) -> vec3f {
    let is_swapped =
        start.x > end.x || (start.x == end.x && (start.y > end.y || (start.y == end.y && start.z > end.z)));
    let first = select(start, end, is_swapped);
    return cross(first, select(end, start, is_swapped) - first) * select(1.0, -1.0, is_swapped);
}

// Widens a box of slopes, least then greatest, by the start of an edge and by where it crosses the near plane.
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

fn set_up(index: u32) -> TileBox {
    let fetched = fetch(run.first + index);
    let a = fetched.seen[0];
    let b = fetched.seen[1];
    let c = fetched.seen[2];
    let normal = cross(b - a, c - a);
    let volume = dot(a, normal);
    let faces_us = volume * run.view.handedness * handedness(fetched.instance) < 0;
    if volume == 0 || !(faces_us || (fetched.place.flags & DOUBLE_SIDED) != 0) {
        return NO_TILES;
    }
    let slopes = include(include(include(vec4(1e30, 1e30, -1e30, -1e30), a, b), b, c), c, a);
    let pixels = slopes * run.view.focal_px + (run.view.middle - vec2(0, f32(run.top))).xyxy;
    let first = max(floor(pixels.xy + 0.1), vec2(0));
    let last = min(floor(pixels.zw - 0.1), vec2f(run.size - 1));
    if !all(first <= last) {
        return NO_TILES;
    }
    let nearness = normal / volume;
    let clip = run.view.clip_normal + nearness * run.view.clip_offset;
    let edges =
        transpose(mat4x3(edge(b, c) * sign(volume), edge(c, a) * sign(volume), edge(a, b) * sign(volume), clip));
    let scale = 1 / run.view.focal_px;
    triangles[index] =
        Triangle(edges[0] * scale, edges[1] * scale, edges[2], nearness * vec3(scale, scale, 1), run.first + index);
    return tiles_between(vec2u(first) / TILE_SIDE, vec2u(last) / TILE_SIDE);
}
