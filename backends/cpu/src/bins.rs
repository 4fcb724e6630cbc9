//! Hierarchical binning of splats or triangles into three grids, each eight times as coarse as the
//! last.
//!
//! The finest cells are the tiles. A splat goes to the finest grid in which it covers few cells, so
//! the lists grow with the number of splats, however much of the screen each one fills.

use fearless_simd::prelude::*;
use glam::{U64Vec2, UVec2};
use tidemark_graph::Size;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_layout::splats::DEPTH_KEY_BITS;

use crate::layer::tiles_in;
use crate::simd::{Ints, LANES, Mask, lane_indices, set_bits};
use crate::{at_least, claim};

const GRIDS: usize = 3;
/// log₂ of the parts along a cell's side. A part is a cell of the grid below, or a block of a tile.
const PART_BITS: u32 = 3;
const LAST_PART: u32 = (1 << PART_BITS) - 1;
/// A splat that covers more cells than this moves up a grid.
const MAX_CELLS: u32 = 12;
const SLOT_BITS: u32 = 64 - DEPTH_KEY_BITS - 4 * PART_BITS;
/// The most splats that one layer can draw.
pub(crate) const MAX_SLOTS: usize = 1 << SLOT_BITS;

/// One splat in one cell. From the top bit down: its depth key, the parts of the cell that it
/// spans, and its slot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Zeroable)]
pub(crate) struct Entry(u64);

/// The first and last part on one axis of a cell.
#[inline(always)]
fn span<T: std::ops::Shl<u32, Output = T> + std::ops::BitOr<Output = T>>(first: T, last: T) -> T {
    first | last << PART_BITS
}

/// For each span, the parts of a cell that lie in those columns, and in those rows.
static SPAN_MASKS: [U64Vec2; 64] = {
    let mut masks = [U64Vec2::ZERO; 64];
    let mut span = 0;
    while span < 64 {
        let mut part = span % 8;
        while part <= span / 8 {
            masks[span].x |= 0x0101_0101_0101_0101 << part;
            masks[span].y |= 0xff << (8 * part);
            part += 1;
        }
        span += 1;
    }
    masks
};

impl Entry {
    /// `spans` has the [`span`] of columns, and above it the span of rows.
    #[inline(always)]
    pub(crate) fn new(key: u32, spans: u32, slot: usize) -> Self {
        Self(u64::from(key) << (64 - DEPTH_KEY_BITS) | u64::from(spans) << SLOT_BITS | slot as u64)
    }

    /// The low and the high word of a batch of entries.
    #[inline(always)]
    fn halves<S: Simd>(keys: Ints<S>, spans: Ints<S>, slots: Ints<S>) -> [Ints<S>; 2] {
        [
            spans << SLOT_BITS | slots,
            keys << (32 - DEPTH_KEY_BITS) | spans >> (32 - SLOT_BITS),
        ]
    }

    #[inline(always)]
    pub(crate) fn key(self) -> u32 {
        (self.0 >> (64 - DEPTH_KEY_BITS)) as u32
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> usize {
        self.0 as usize % MAX_SLOTS
    }

    /// One bit for each part of the cell that the splat's bounding box touches, row by row.
    #[inline(always)]
    pub(crate) fn parts(self) -> u64 {
        let spans = (self.0 >> SLOT_BITS) as usize;
        SPAN_MASKS[spans % 64].x & SPAN_MASKS[spans / 64 % 64].y
    }
}

/// The dimensions of the three grids over one frame.
pub(crate) struct Grid {
    cells: [UVec2; GRIDS],
    /// Where each grid's lists start, and where the last ends.
    first_list: [usize; GRIDS + 1],
}

/// What one run of chunks put in each cell.
pub(crate) struct Bins<T = Entry> {
    lists: Vec<Vec<T>>,
    /// A decaying peak of the entry count. The layers of a frame reuse the same bins.
    peak: usize,
    /// Entries that earlier waves held, since the bins were cleared.
    drained: usize,
    is_out_of_memory: bool,
}

impl<T> Default for Bins<T> {
    fn default() -> Self {
        Self {
            lists: Vec::new(),
            peak: 0,
            drained: 0,
            is_out_of_memory: false,
        }
    }
}

impl Grid {
    pub(crate) fn new(size: Size) -> Self {
        let cells =
            std::array::from_fn(|grid| ((tiles_in(size) - 1) >> (PART_BITS * grid as u32)) + 1);
        let before = |grid| {
            cells[..grid]
                .iter()
                .map(|cells: &UVec2| cells.element_product() as usize)
                .sum()
        };
        Self {
            cells,
            first_list: std::array::from_fn(before),
        }
    }

    pub(crate) fn tiles(&self) -> UVec2 {
        self.cells[0]
    }

    #[inline(always)]
    fn list(&self, grid: usize, cell: UVec2) -> usize {
        self.first_list[grid] + (cell.y * self.cells[grid].x + cell.x) as usize
    }

    /// Appends every entry whose bounding box may touch a tile.
    pub(crate) fn gather(
        &self,
        runs: &[Bins],
        tile: UVec2,
        out: &mut Vec<Entry>,
    ) -> Result<(), OutOfMemory> {
        for list in self.own_lists(runs, tile) {
            memory::extend_from_slice(out, list)?;
        }
        self.gather_coarse(runs, tile, out)
    }

    /// Each run's entries in a tile's own cell.
    pub(crate) fn own_lists<'a>(
        &self,
        runs: &'a [Bins],
        tile: UVec2,
    ) -> impl Iterator<Item = &'a [Entry]> + Clone {
        let index = self.list(0, tile);
        runs.iter().map(move |run| &*run.lists[index])
    }

    /// Appends the entries of the coarse grids that may touch a tile. Fails if any run has dropped
    /// entries.
    pub(crate) fn gather_coarse(
        &self,
        runs: &[Bins],
        tile: UVec2,
        out: &mut Vec<Entry>,
    ) -> Result<(), OutOfMemory> {
        if runs.iter().any(|run| run.is_out_of_memory) {
            return Err(OutOfMemory);
        }
        let whole = span(0, LAST_PART) << (2 * PART_BITS) | span(0, LAST_PART);
        for grid in 1..GRIDS {
            let part = tile >> (PART_BITS * (grid as u32 - 1));
            let bit = 1 << ((part.y & LAST_PART) << PART_BITS | part.x & LAST_PART);
            for list in runs
                .iter()
                .map(|run| &run.lists[self.list(grid, part >> PART_BITS)])
            {
                memory::reserve(out, list.len())?;
                let entries = list.iter().filter(|it| it.parts() & bit != 0);
                out.extend(entries.map(|it| Entry::new(it.key(), whole, it.slot())));
            }
        }
        Ok(())
    }
}

/// The visibility, depth keys and screen bounds of a batch of splats.
#[derive(Clone, Copy)]
pub(crate) struct Placed<S: Simd> {
    pub(crate) visible: Mask<S>,
    pub(crate) keys: Ints<S>,
    /// The first and last block that each bounding box touches: columns, then rows.
    pub(crate) blocks: [[Ints<S>; 2]; 2],
}

/// Block ranges along one axis, split at tile boundaries.
struct Cut<S: Simd> {
    /// The number of tile boundaries that each crosses.
    crossings: Ints<S>,
    /// Its [`span`] in its first tile, and in its last if that is another.
    spans: [Ints<S>; 2],
}

impl<S: Simd> Cut<S> {
    #[inline(always)]
    fn new(first: Ints<S>, last: Ints<S>) -> Self {
        let part = LAST_PART as i32;
        let spans = [
            span(first & part, last.min(first | part) & part),
            (last & part) << PART_BITS,
        ];
        Self {
            crossings: (last >> PART_BITS) - (first >> PART_BITS),
            spans,
        }
    }
}

/// An allocation failure only sets a flag, which keeps error handling out of the kernels' loops.
/// After one, nothing more is allocated.
#[inline(always)]
fn push<T>(items: &mut Vec<T>, item: T, is_out_of_memory: &mut bool) {
    if items.len() < items.capacity() || (!*is_out_of_memory && memory::reserve(items, 1).is_ok()) {
        items.push(item);
    } else {
        *is_out_of_memory = true;
    }
}

impl<T: bytemuck::Zeroable> Bins<T> {
    /// Empties the lists for a frame of any size.
    pub(crate) fn clear(&mut self, grid: &Grid) {
        self.prepare(grid);
        self.drain(false);
    }

    /// Fits the lists to a frame, without emptying them. As the camera moves, each would otherwise
    /// keep the memory of its busiest frame.
    pub(crate) fn prepare(&mut self, grid: &Grid) {
        const SPARE_ENTRIES: usize = 1 << 19;
        let held: usize = self.lists.iter().map(Vec::capacity).sum();
        let used = self.drained + self.lists.iter().map(Vec::len).sum::<usize>();
        self.peak = used.max(self.peak - self.peak / 16);
        if held > 4 * self.peak + SPARE_ENTRIES {
            for list in &mut self.lists {
                list.shrink_to(2 * list.len());
            }
        }
        at_least(&mut self.lists, grid.first_list[GRIDS]);
        self.drained = 0;
        self.is_out_of_memory = false;
    }

    /// Empties the lists for the next wave.
    pub(crate) fn drain(&mut self, is_shared: bool) {
        for list in &mut self.lists {
            if is_shared {
                claim(list);
            }
            self.drained += list.len();
            list.clear();
        }
    }

    /// Adds to a tile's own list.
    #[inline(always)]
    pub(crate) fn push(&mut self, tile: usize, item: T) {
        push(&mut self.lists[tile], item, &mut self.is_out_of_memory);
    }

    pub(crate) fn of_tile(&self, tile: usize) -> &[T] {
        &self.lists[tile]
    }

    /// Whether an allocation has failed, dropping entries, since the bins were cleared.
    pub(crate) fn is_out_of_memory(&self) -> bool {
        self.is_out_of_memory
    }
}

impl Bins {
    /// Ends a wave. The first of the bins is left with only the entries of all their coarse grids
    /// whose keys are from `end_key` up.
    pub(crate) fn carry_over(all: &mut [Self], grid: &Grid, end_key: u32) {
        let Some((carried, runs)) = all.split_first_mut() else {
            return;
        };
        let is_later = |entry: &Entry| entry.key() >= end_key;
        for index in grid.first_list[1]..grid.first_list[GRIDS] {
            let list = &mut carried.lists[index];
            carried.drained += list.len();
            list.retain(is_later);
            let entries = runs.iter().flat_map(|run| &run.lists[index]);
            for entry in entries.copied().filter(is_later) {
                push(list, entry, &mut carried.is_out_of_memory);
            }
        }
    }

    /// Adds to a list that entries point into. If there is no room, [`Grid::gather`] will fail.
    #[inline(always)]
    pub(crate) fn store<T>(&mut self, items: &mut Vec<T>, item: T) {
        push(items, item, &mut self.is_out_of_memory);
    }

    /// Adds the visible splats of a batch. Nearly all touch at most 2×2 tiles, and take no branch
    /// of their own.
    #[inline(always)]
    pub(crate) fn add_batch<S: Simd>(
        &mut self,
        grid: &Grid,
        placed: &Placed<S>,
        first_slot: usize,
    ) {
        let Placed {
            visible,
            keys,
            blocks: [[left, right], [top, bottom]],
        } = *placed;
        let simd = placed.keys.simd;
        let columns = Cut::new(left, right);
        let rows = Cut::new(top, bottom);
        let is_small = columns.crossings.max(rows.crossings).simd_le(1);
        let slots = lane_indices(simd).to_int::<Ints<S>>() + first_slot as i32;
        let first_tile = (top >> PART_BITS) * grid.tiles().x as i32 + (left >> PART_BITS);
        let mut words = [[[0; LANES]; 4]; 3];
        let small = (visible & is_small).to_bitmask();
        let wide = columns.crossings.simd_gt(0).to_bitmask() & small;
        let tall = rows.crossings.simd_gt(0).to_bitmask() & small;
        let touched = small | wide << LANES | tall << (2 * LANES) | (wide & tall) << (3 * LANES);
        for corner in 0..4 {
            let x = corner % 2;
            let y = corner / 2;
            let [low, high] = Entry::halves(
                keys,
                rows.spans[y] << (2 * PART_BITS) | columns.spans[x],
                slots,
            );
            for (words, lanes) in words.iter_mut().zip([
                first_tile + (y as i32 * grid.tiles().x as i32 + x as i32),
                low,
                high,
            ]) {
                words[corner] = *lanes.cast_unsigned();
            }
        }
        let [tiles, low, high] = [
            words[0].as_flattened(),
            words[1].as_flattened(),
            words[2].as_flattened(),
        ];
        for at in set_bits(touched).map(|at| at % tiles.len()) {
            let entry = Entry(u64::from(high[at]) << 32 | u64::from(low[at]));
            push(
                &mut self.lists[tiles[at] as usize],
                entry,
                &mut self.is_out_of_memory,
            );
        }
        for lane in set_bits((visible & !is_small).to_bitmask()).map(|lane| lane % LANES) {
            let first = UVec2::new(left[lane] as u32, top[lane] as u32);
            let last = UVec2::new(right[lane] as u32, bottom[lane] as u32);
            self.add(grid, first, last, keys[lane] as u32, first_slot + lane);
        }
    }

    /// Adds a splat whose bounding box runs from the block `first` to the block `last`.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        grids: &Grid,
        mut first: UVec2,
        mut last: UVec2,
        key: u32,
        slot: usize,
    ) {
        let mut grid = 0;
        while grid + 1 < GRIDS
            && ((last >> PART_BITS) - (first >> PART_BITS) + 1).element_product() > MAX_CELLS
        {
            first >>= PART_BITS;
            last >>= PART_BITS;
            grid += 1;
        }
        let within = |cell: u32, first: u32, last: u32| {
            span(
                first.saturating_sub(cell << PART_BITS),
                (last - (cell << PART_BITS)).min(LAST_PART),
            )
        };
        for y in first.y >> PART_BITS..(last.y >> PART_BITS) + 1 {
            for x in first.x >> PART_BITS..(last.x >> PART_BITS) + 1 {
                let spans =
                    within(y, first.y, last.y) << (2 * PART_BITS) | within(x, first.x, last.x);
                let list = &mut self.lists[grids.list(grid, UVec2::new(x, y))];
                push(
                    list,
                    Entry::new(key, spans, slot),
                    &mut self.is_out_of_memory,
                );
            }
        }
    }
}
