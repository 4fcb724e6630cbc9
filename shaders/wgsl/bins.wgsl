// Lists a slice's items, splats or triangles, by cell, in lists of a fixed total size and with no readback.
//
// The pairs of cell and item are counted for every size of cell at once. The cheapest size whose pairs fit is taken,
// and the largest always fits. So items that fill the screen make the lists coarse, and none is ever lost.

#include "common/prefix.wgsl"
#include "common/cells.wgsl"

struct ByLevel {
    low: vec4u,
    high: vec4u,
}

@group(0) @binding(0) var<uniform> slice: Slice;
// The number of items in all slices.
@group(0) @binding(1) var<storage> item_count: u32;
@group(0) @binding(2) var<storage> boxes: array<TileBox>;
// For each workgroup: the pairs that it would write, and where it does write them.
@group(0) @binding(3) var<storage, read_write> group_pairs: array<ByLevel>;
@group(0) @binding(4) var<storage, read_write> group_starts: array<u32>;
@group(0) @binding(5) var<storage, read_write> level: u32;
@group(0) @binding(6) var<storage, read_write> pair_count: u32;
@group(0) @binding(7) var<storage, read_write> pair_cells: array<u32>;
@group(0) @binding(8) var<storage, read_write> pair_items: array<u32>;
// The cells' shift and an unused word. Then for each cell, the start and the end of its pairs once they are sorted.
@group(0) @binding(9) var<storage, read_write> ranges: array<u32>;

const THREAD_ITEMS = BIN_GROUP_ITEMS / GROUP_THREADS;
// Writing and sorting one pair costs as much as this many tiles stepping over it.
const PAIR_COST = 8.0;

fn items_in_slice() -> u32 {
    return min(max(item_count, slice.first) - slice.first, slice.items);
}

// The cells that a box covers, for four sizes of cell.
fn cells_covered(tiles: TileBox, shifts: vec4u) -> vec4u {
    let first = unpack_tile(tiles.x);
    let last = unpack_tile(tiles.y);
    let columns = (last.xxxx >> shifts) - (first.xxxx >> shifts) + 1;
    let rows = (last.yyyy >> shifts) - (first.yyyy >> shifts) + 1;
    return select(columns * rows, vec4(0), tiles.x == NO_TILES.x);
}

fn own_items(global_thread: u32) -> vec2u {
    return min(vec2(global_thread, global_thread + 1) * THREAD_ITEMS, vec2(items_in_slice()));
}

@compute @workgroup_size(GROUP_THREADS)
fn bin_count(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = own_items(id.x);
    var sum = ByLevel();
    for (var item = own.x; item < own.y; item++) {
        let tiles = boxes[item];
        sum.low += cells_covered(tiles, LOW_SHIFTS);
        sum.high += cells_covered(tiles, HIGH_SHIFTS);
    }
    let low = prefix_sum(thread, sum.low).total;
    let high = prefix_sum(thread, sum.high).total;
    if thread == 0 {
        group_pairs[id.x / GROUP_THREADS] = ByLevel(saturate_excess(low), saturate_excess(high));
    }
}

fn saturate_excess(pairs: vec4u) -> vec4u {
    return select(pairs, vec4(SATURATED), pairs > vec4(BIN_GROUP_PAIRS));
}

// One workgroup.
@compute @workgroup_size(GROUP_THREADS)
fn bin_plan(@builtin(local_invocation_index) thread: u32) {
    let own = share((slice.items + BIN_GROUP_ITEMS - 1) / BIN_GROUP_ITEMS, thread, GROUP_THREADS);
    var sum = ByLevel();
    for (var group = own.x; group < own.y; group++) {
        sum = ByLevel(add_saturating(sum.low, group_pairs[group].low),
            add_saturating(sum.high, group_pairs[group].high));
    }
    let low = prefix_sum(thread, sum.low);
    let high = prefix_sum(thread, sum.high);
    let chosen = cheapest_level(ByLevel(low.total, high.total));
    var before = of_level(low.before, high.before, chosen);
    for (var group = own.x; group < own.y; group++) {
        group_starts[group] = before;
        before += of_level(group_pairs[group].low, group_pairs[group].high, chosen);
    }
    if thread == 0 {
        level = chosen;
        pair_count = of_level(low.total, high.total, chosen);
    }
}

fn cheapest_level(totals: ByLevel) -> u32 {
    var best = BIN_LEVELS - 1;
    var least_cost = 1e30;
    for (var candidate = 0u; candidate < BIN_LEVELS; candidate++) {
        let pairs = of_level(totals.low, totals.high, candidate);
        let cells = cells_in(slice.tiles, cell_shift(candidate));
        let cell_tiles = min(slice.tiles, vec2(1u << cell_shift(candidate)));
        let cost = f32(pairs) * (PAIR_COST + f32(cell_tiles.x * cell_tiles.y));
        if pairs <= slice.max_pairs && cells.x * cells.y <= MAX_CELLS && cost < least_cost {
            best = candidate;
            least_cost = cost;
        }
    }
    return best;
}

// Writes the pairs in the items' order, which the stable sort by cell then keeps.
@compute @workgroup_size(GROUP_THREADS)
fn bin_pairs(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_workgroups) groups: vec3u,
) {
    let shift = cell_shift(level);
    let cells = cells_in(slice.tiles, shift);
    if id.x == 0 {
        ranges[0] = shift;
    }
    for (var cell = id.x; cell < cells.x * cells.y; cell += groups.x * GROUP_THREADS) {
        ranges[2 + 2 * cell + 1] = 0;
    }

    let own = own_items(id.x);
    var sum = 0u;
    for (var item = own.x; item < own.y; item++) {
        sum += cells_covered(boxes[item], vec4(shift)).x;
    }
    var place = group_starts[id.x / GROUP_THREADS] + prefix_sum(thread, vec4(sum, 0, 0, 0)).before.x;
    for (var item = own.x; item < own.y; item++) {
        let tiles = boxes[item];
        let first = unpack_tile(tiles.x) >> vec2(shift);
        let last = unpack_tile(tiles.y) >> vec2(shift);
        for (var cell =
            first; cell.y <= last.y; cell = select(vec2(first.x, cell.y + 1), cell + vec2(1, 0), cell.x < last.x)) {
            pair_cells[place] = cell.y * cells.x + cell.x;
            pair_items[place] = item;
            place++;
        }
    }
}

@compute @workgroup_size(GROUP_THREADS)
fn bin_ranges(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_workgroups) groups: vec3u,
) {
    let count = pair_count;
    let own = share(count, group.x, groups.x);
    for (var pair = own.x + thread; pair < own.y; pair += GROUP_THREADS) {
        let cell = pair_cells[pair];
        let previous = pair_cells[max(pair, 1) - 1];
        if pair == 0 || cell != previous {
            ranges[2 + 2 * cell] = pair;
        }
        if cell != previous {
            ranges[2 + 2 * previous + 1] = pair;
        }
        if pair == count - 1 {
            ranges[2 + 2 * cell + 1] = count;
        }
    }
}
