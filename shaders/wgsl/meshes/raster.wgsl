// Finds the nearest triangle at each sample, one tile a workgroup and one pixel a thread.

#include "common/cells.wgsl"
#include "meshes/fetch.wgsl"

@group(0) @binding(4) var<storage> ranges: array<vec2u>;
@group(0) @binding(5) var<storage> pair_items: array<u32>;
@group(0) @binding(6) var<storage> boxes: array<TileBox>;
@group(0) @binding(7) var<storage> triangles: array<Triangle>;
@group(0) @binding(8) var<storage, read_write> samples: array<Samples>;

@compute @workgroup_size(TILE_SIDE, TILE_SIDE)
fn rasterise(@builtin(workgroup_id) tile: vec3u, @builtin(global_invocation_id) id: vec3u) {
    let range = ranges[range_index(tile.xy, run.tiles, ranges[0].x)];
    if any(id.xy >= run.size) || (range.y == 0 && run.first > 0) {
        return;
    }
    let index = id.y * run.size.x + id.x;
    var best = Samples();
    if run.first > 0 {
        best = samples[index];
    }
    let at = vec2f(id.xy + vec2(0, run.top)) + 0.5 - run.view.middle;
    let x = at.x + SAMPLES_X;
    let y = at.y + SAMPLES_Y;
    for (var pair = range.x; pair < range.y; pair++) {
        let item = pair_items[pair];
        if covers(boxes[item], tile.xy) {
            let it = triangles[item];
            let edges = min(min(plane(it, 0, x, y), plane(it, 1, x, y)), min(plane(it, 2, x, y), plane(it, 3, x, y)));
            let nearness = it.nearness.x * x + it.nearness.y * y + it.nearness.z;
            let wins = (edges >= vec4(0)) & (nearness > best.nearness) & (nearness * run.view.near < vec4(1));
            best = Samples(select(best.nearness, nearness, wins), select(best.numbers, vec4(it.number), wins));
        }
    }
    samples[index] = best;
}

fn plane(it: Triangle, index: u32, x: vec4f, y: vec4f) -> vec4f {
    return it.edges_x[index] * x + it.edges_y[index] * y + it.edges_1[index];
}
