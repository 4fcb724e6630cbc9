// Starts a slice of splats.

#include "common/cells.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
// The number of visible splats, and their slots from front to back.
@group(0) @binding(1) var<storage> item_count: u32;
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage> page: array<Footprint>;
@group(0) @binding(4) var<storage> open_tiles: array<u32>;
// The slice's own splats, from front to back.
@group(0) @binding(5) var<storage, read_write> footprints: array<Footprint>;
@group(0) @binding(6) var<storage, read_write> boxes: array<TileBox>;

// Covers rounding, in pixels.
const SLACK = 0.01;

// Copies the slice's footprints out of one page, and finds their tiles.
@compute @workgroup_size(BIN_GROUP_ITEMS)
fn gather_splats(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= slice.items || slice.first + id.x >= item_count {
        return;
    }
    let slot = order[slice.first + id.x] - slice.page_first_slot;
    if slot < slice.page_slots {
        let footprint = page[slot];
        let tiles = tile_box(footprint);
        boxes[id.x] = tiles;
        if tiles.x != NO_TILES.x {
            footprints[id.x] = footprint;
        }
    }
}

fn tile_box(footprint: Footprint) -> TileBox {
    let reach_y = sqrt(footprint.log2_opacity - LOG2_MIN_ALPHA) / footprint.down;
    let slant = sqrt(footprint.shear * footprint.shear + footprint.down * footprint.down);
    let reach = vec2(reach_y * slant / footprint.across, reach_y) + SLACK;
    let centre = vec2(footprint.x, footprint.y);
    let last = vec2u(clamp(floor(centre + reach), vec2(0), vec2f(slice.size - 1))) / TILE_SIDE;
    let first = min(vec2u(clamp(ceil(centre - reach), vec2(0), vec2f(slice.size - 1))) / TILE_SIDE, last);
    if slice.first > 0 && all(last - first <= vec2(1)) {
        let rows = vec2(first.y, last.y) * slice.tiles.x;
        let corners = rows.xxyy + vec4(first.x, last.x, first.x, last.x);
        if (open_tiles[corners.x] | open_tiles[corners.y] | open_tiles[corners.z] | open_tiles[corners.w]) == 0 {
            return NO_TILES;
        }
    }
    return tiles_between(first, last);
}
