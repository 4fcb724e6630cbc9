//! Lists a slice's items by cell. `bins.wgsl` says how the lists stay bounded.

use tidemark_core::RenderError;
use tidemark_layout::dispatch::{BIN_GROUP_ITEMS, BIN_LEVELS, MAX_CELLS, Slice};
use tidemark_shaders::launch::{BinCount, BinPairs, BinPlan, BinRanges};

use super::sort::{Lists, sort};
use crate::{BufferId, Recorder, Tuning};

/// A slice of few items gets room as if it had this many, since those few may be large.
const MIN_ROOM_ITEMS: u32 = 1 << 16;

/// Room in the lists for a slice of so many items.
pub(super) fn max_pairs(tuning: &Tuning, items: u32) -> u32 {
    items.max(MIN_ROOM_ITEMS.min(tuning.slice_splats)) * tuning.pairs_per_splat
}

/// Gives each cell's range of pairs, and each pair's item.
pub(super) fn bin(
    recorder: &mut Recorder<'_, '_>,
    params: Slice,
    item_count: BufferId,
    boxes: BufferId,
) -> Result<[BufferId; 2], RenderError> {
    let groups = params.items.div_ceil(BIN_GROUP_ITEMS);
    let group_pairs = recorder.buffer::<[u32; BIN_LEVELS as usize]>("group pairs", groups as usize)?;
    let group_starts = recorder.buffer::<u32>("group starts", groups as usize)?;
    let level = recorder.buffer::<u32>("cell level", 1)?;
    let cells = params.tiles.element_product().min(MAX_CELLS);
    let ranges = recorder.buffer::<[u32; 2]>("cell ranges", 1 + cells as usize)?;
    let pairs = Lists::two(recorder, "pairs", params.max_pairs as usize)?;
    let Lists { count: pair_count, keys: pair_cells, values: pair_items, .. } = pairs[0];

    recorder.dispatch(groups, BinCount { params, item_count, boxes, group_pairs });
    recorder.dispatch(1, BinPlan { params, group_pairs, group_starts, level, pair_count });
    recorder
        .dispatch(groups, BinPairs { params, item_count, boxes, group_starts, level, pair_cells, pair_items, ranges });
    let sorted = sort(recorder, pairs, cells.next_power_of_two().ilog2(), false)?;
    recorder.dispatch(
        sorted.groups(recorder),
        BinRanges { params, pair_count: sorted.count, pair_cells: sorted.keys, ranges },
    );
    Ok([ranges, sorted.values])
}
