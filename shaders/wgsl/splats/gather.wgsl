// Starts a slice of splats.

#include "common/cells.wgsl"
#include "splats/open_tiles.wgsl"

@group(0) @binding(0) var<uniform> slice: Slice;
// The number of visible splats, and their slots from front to back.
@group(0) @binding(1) var<storage> visible_count: u32;
@group(0) @binding(2) var<storage> order: array<u32>;
// For each slot.
@group(0) @binding(3) var<storage> boxes: array<TileBox>;
@group(0) @binding(4) var<storage> open_tiles: array<u32>;
@group(0) @binding(5) var<storage> page: array<Footprint>;
// The slice's own splats, from front to back.
@group(0) @binding(6) var<storage, read_write> items: array<Item>;
@group(0) @binding(7) var<storage, read_write> footprints: array<Footprint>;

// Finds the tiles of the slice's splats, and drops small splats that earlier slices hide.
@compute @workgroup_size(ITEM_GROUP_THREADS)
fn gather_splats(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= slice.items {
        return;
    }
    var item = Item(NO_TILES, id.x);
    if slice.first + id.x < visible_count {
        let slot = order[slice.first + id.x];
        item.tiles = boxes[slot];
        if slice.first > 0 && is_hidden(item.tiles, slice.tiles) {
            item.tiles = NO_TILES;
        }
        if slice.page_slots == 0 {
            item.index = slot;
        }
    }
    items[id.x] = item;
}

// Blending binds one buffer of footprints. Where a frame has several pages of them, this copies the slice's out of one.
@compute @workgroup_size(ITEM_GROUP_THREADS)
fn gather_footprints(@builtin(global_invocation_id) id: vec3u) {
    if id.x < slice.items && items[id.x].tiles != NO_TILES {
        let slot = order[slice.first + id.x] - slice.page_first_slot;
        if slot < slice.page_slots {
            footprints[id.x] = page[slot];
        }
    }
}
