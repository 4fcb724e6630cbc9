// Composites a tile's partial tiles under the layer, in order. A thread takes one pixel.

#include "common/cells.wgsl"
#include "common/image.wgsl"
#include "common/layer.wgsl"
#include "splats/opaque.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
@group(0) @binding(1) var<storage> segments: array<Segment>;
// If the layer keeps depth, each becomes the transmittance in front of its segment where the pixel's depth lies in that
// segment, and else zero.
@group(0) @binding(2) var<storage, read_write> partials: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> open_tiles: array<u32>;
@group(0) @binding(4) var<storage, read_write> layer: array<vec2u>;
@group(0) @binding(5) var<storage> opaque: array<vec2u>;
@group(0) @binding(6) var<storage, read_write> depths: array<u32>;

var<workgroup> open_pixels: atomic<u32>;

// The workgroup of a tile's first segment merges them all.
@compute @workgroup_size(TILE_SIDE, TILE_SIDE)
fn merge_segments(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    let first = segments[group.x];
    if first.count == 0 {
        return;
    }
    let is_leader = all(thread == vec3(0));
    if is_leader {
        atomicStore(&open_pixels, 0);
    }
    workgroupBarrier();
    let at = first.list.tile * TILE_SIDE + thread.xy;
    let tile = first.list.tile.y * slice.tiles.x + first.list.tile.x;
    // A closed tile's partials were not written.
    let is_lit = all(at < slice.size) && open_tiles[tile] != 0;
    var pixel = vec4f(0);
    if is_lit {
        pixel = unpack_layer(layer[at.y * slice.size.x + at.x]);
    }
    let has_expected = is_lit && slice.keep_expected != 0;
    let expected_at = expected_index(at, slice.size, slice.keep_depth);
    var depth_sum = 0.0;
    if has_expected {
        depth_sum = bitcast<f32>(depths[expected_at]) * (1 - pixel.a * uncovered_at(at));
    }
    for (var segment = group.x; segment < group.x + first.count; segment++) {
        let before = pixel.a;
        if before >= STOP_TRANSMITTANCE {
            var own = unpack_channels(partials[partial_index(segment, at)]);
            if has_expected {
                // The weights must add up more exactly than half floats can.
                let exact = bitcast<vec2f>(partials[partial_index(slice.max_segments + segment, at)]);
                depth_sum += before * exact.x;
                own.a = 1 - exact.y;
            }
            pixel += before * vec4(own.rgb, -own.a);
        } else if slice.keep_depth == 0 {
            break;
        }
        if slice.keep_depth != 0 {
            let is_crossing = before >= DEPTH_TRANSMITTANCE && pixel.a < DEPTH_TRANSMITTANCE;
            partials[partial_index(segment, at)].x = bitcast<u32>(select(0, before, is_crossing));
        }
    }
    if is_lit {
        layer[at.y * slice.size.x + at.x] = pack_layer(pixel);
    }
    if has_expected {
        depths[expected_at] = bitcast<u32>(expected_depth(depth_sum, 1 - pixel.a * uncovered_at(at)));
    }
    if pixel.a >= STOP_TRANSMITTANCE {
        atomicAdd(&open_pixels, 1);
    }
    workgroupBarrier();
    if is_leader && atomicLoad(&open_pixels) == 0 {
        open_tiles[tile] = 0;
    }
}
