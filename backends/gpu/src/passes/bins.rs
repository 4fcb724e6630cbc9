//! Bins a slice's items by cell, and splits long lists into segments. `bins.wgsl` says how the
//! lists stay bounded.

use glam::UVec2;
use tidemark_graph::RenderError;
use tidemark_layout::dispatch::{
    BIN_GROUP_PAIRS, BIN_LEVELS, MAX_CELLS, PIXEL_GROUP_SIDE, RADIX_BITS, Slice, Table,
};
use tidemark_shaders::launch::{BinCount, BinPairs, BinRanges, ScanRows, SplitLists};

use super::sort::{Lists, PASS_BYTES, sort};
use crate::tally::ListBytes;
use crate::{BufferId, Groups, Recorder};

/// Well within what an indirect dispatch may have along one axis.
const MAX_SEGMENTS: u32 = 1 << 15;

/// The kernels' `Item`.
pub(super) type Item = [u32; 2];
/// The kernels' `Segment`.
type Segment = [u32; 8];

/// A slice's lists.
#[derive(Clone, Copy)]
pub(super) struct Binned {
    pub(super) ranges: BufferId,
    pub(super) pair_keys: BufferId,
    pub(super) pair_items: BufferId,
    /// `None` if no list can be longer than one segment.
    pub(super) later: Option<LaterSegments>,
}

/// The segments that follow the tiles' first.
#[derive(Clone, Copy)]
pub(super) struct LaterSegments {
    pub(super) segments: BufferId,
    /// One workgroup for each.
    pub(super) groups: Groups,
}

/// Sizes the lists for slices of up to `items` items, in a frame of this size.
pub(super) fn plan(recorder: &Recorder<'_, '_>, size: UVec2, items: u32) -> Slice {
    let tuning = recorder.tuning;
    let tiles = size.map(|side| side.div_ceil(tuning.config.tile_side));
    let tile_count = tiles.element_product();
    let most_pairs = items.saturating_mul(tile_count);
    let room = items * tuning.pairs_per_item + tile_count * tuning.pairs_per_tile;
    let max_pairs = room
        .min(most_pairs)
        .min(recorder.max_len::<u32>())
        .max(items);
    // Cells that overhang the frame's edges count their tiles up to four times.
    let most_segments = (most_pairs / tuning.segment_entries).saturating_mul(4);
    // The expected depth takes a second partial tile for each segment.
    let max_partials = recorder.max_len::<[[u16; 4]; 2]>() / tuning.config.tile_side.pow(2);
    let max_segments = (room / tuning.pairs_per_segment)
        .min(most_segments)
        .min(max_partials)
        .clamp(1, MAX_SEGMENTS);
    Slice {
        size,
        tiles,
        items,
        groups: items
            .div_ceil(tuning.config.bin_group_items)
            .next_multiple_of(4),
        max_pairs,
        pair_cost: tuning.pair_cost,
        segment_entries: tuning.segment_entries,
        max_segments,
        ..Slice::default()
    }
}

/// `record_bytes` is what a tile fetches for each item that covers it.
pub(super) fn bin(
    recorder: &mut Recorder<'_, '_>,
    slice: Slice,
    items: BufferId,
    record_bytes: usize,
) -> Result<Binned, RenderError> {
    let cells = slice.tiles.element_product().min(MAX_CELLS);
    let cell_bits = cells.next_power_of_two().ilog2();
    let (list_counts, number) = count(recorder, slice, cell_bits, record_bytes)?;
    let params = Slice { number, ..slice };

    let group_pairs =
        recorder.buffer::<u32>("group pairs", (BIN_LEVELS * slice.groups) as usize)?;
    let level_pairs = recorder.buffer::<u32>("level pairs", BIN_LEVELS as usize)?;
    recorder.dispatch(
        slice.groups,
        BinCount {
            params,
            items,
            group_pairs,
        },
    );
    let table = Table {
        columns: slice.groups,
    };
    recorder.dispatch(
        BIN_LEVELS,
        ScanRows {
            params: table,
            table: group_pairs,
            totals: level_pairs,
        },
    );

    let ranges = recorder.buffer::<[u32; 2]>("cell ranges", 1 + cells as usize)?;
    let pairs = Lists::two(recorder, "pairs", slice.max_pairs as usize)?;
    let write_pairs = BinPairs {
        params,
        items,
        group_starts: group_pairs,
        level_pairs,
        pair_count: pairs[0].count,
        pair_keys: pairs[0].keys,
        pair_items: pairs[0].values,
        ranges,
        list_counts,
    };
    recorder.dispatch(
        slice.groups + slice.max_pairs / BIN_GROUP_PAIRS,
        write_pairs,
    );
    let sorted = sort(recorder, pairs, cell_bits, None)?;

    let segments = recorder.buffer::<Segment>("segments", slice.max_segments as usize)?;
    let segment_groups = recorder.buffer::<u32>("segment groups", 3)?;
    let find_ranges = BinRanges {
        params,
        ranges,
        sorted_count: sorted.count,
        sorted_keys: sorted.keys,
        segment_groups,
    };
    recorder.dispatch(sorted.groups(recorder), find_ranges);
    let tile_groups = slice.tiles.map(|side| side.div_ceil(PIXEL_GROUP_SIDE));
    recorder.dispatch_grid(
        tile_groups,
        SplitLists {
            params,
            ranges,
            segment_groups,
            segments,
            list_counts,
        },
    );

    let later = LaterSegments {
        segments,
        groups: Groups::Indirect(segment_groups),
    };
    let can_be_long = slice.items > slice.segment_entries;
    Ok(Binned {
        ranges,
        pair_keys: sorted.keys,
        pair_items: sorted.values,
        later: can_be_long.then_some(later),
    })
}

fn count(
    recorder: &mut Recorder<'_, '_>,
    slice: Slice,
    cell_bits: u32,
    record_bytes: usize,
) -> Result<(BufferId, u32), RenderError> {
    // An item is written once and read twice. A pair is written, sorted, and has its key read for
    // the ranges.
    recorder.count_bytes(slice.items as usize * 3 * size_of::<Item>());
    let pair = 8 + cell_bits.div_ceil(RADIX_BITS) as usize * PASS_BYTES + 4;
    recorder.count_lists(ListBytes {
        pair: pair as u64,
        entry: 8,
        hit: record_bytes as u64,
    })
}
