//! A stable radix sort whose number of keys only the GPU knows.

use tidemark_graph::RenderError;
use tidemark_layout::dispatch::{RADIX, RADIX_BITS, SortPass, Table};
use tidemark_shaders::launch::{ScanRows, SortCount, SortScatter};

use crate::{BufferId, Recorder};

/// Enough to fill the largest GPU. More would only lengthen the histogram table.
const MAX_GROUPS: u32 = 2048;
/// A pass reads each key twice and its value once, and writes both.
pub(super) const PASS_BYTES: usize = 20;

/// Keys with their values.
#[derive(Clone, Copy, Debug)]
pub struct Lists {
    /// One word: the number of keys.
    pub count: BufferId,
    /// The keys.
    pub keys: BufferId,
    /// The values.
    pub values: BufferId,
    /// The maximum number of keys.
    pub capacity: u32,
    name: &'static str,
}

impl Lists {
    /// Two sets of lists, for the sort to ping-pong between.
    pub fn two(
        recorder: &mut Recorder<'_, '_>,
        name: &'static str,
        capacity: usize,
    ) -> Result<[Self; 2], RenderError> {
        let mut lists = |first: usize| {
            let mut words =
                |index: usize, len| recorder.nth_buffer::<u32>(name, first + index, len);
            Ok(Self {
                count: words(0, 1)?,
                keys: words(1, capacity)?,
                values: words(2, capacity)?,
                capacity: capacity as u32,
                name,
            })
        };
        Ok([lists(0)?, lists(3)?])
    }

    /// Workgroups that share the keys: a multiple of four.
    pub(crate) fn groups(&self, recorder: &Recorder<'_, '_>) -> u32 {
        self.capacity
            .div_ceil(recorder.tuning.sort_group_keys)
            .next_multiple_of(4)
            .min(MAX_GROUPS)
    }
}

/// Sorts `from` by the lowest `bits` of its keys, and returns whichever of the two then holds the
/// result.
///
/// With `is_argsort`, `from` has only keys, as many as its capacity, and the result only values:
/// the keys' indices. Keys that are `NO_KEY` are dropped.
pub fn sort(
    recorder: &mut Recorder<'_, '_>,
    [mut from, mut to]: [Lists; 2],
    bits: u32,
    is_argsort: bool,
) -> Result<Lists, RenderError> {
    let groups = from.groups(recorder);
    let config = recorder.tuning.config;
    let teams = groups * (config.group_threads / config.sort_team_threads);
    let counts = recorder.nth_buffer::<u32>(from.name, 6, (RADIX * teams) as usize)?;
    let totals = recorder.buffer::<u32>("digit totals", RADIX as usize)?;
    for shift in (0..bits).step_by(RADIX_BITS as usize) {
        let params = SortPass {
            shift,
            teams,
            unsorted: if is_argsort && shift == 0 {
                from.capacity
            } else {
                0
            },
            keeps_keys: (!is_argsort || shift + RADIX_BITS < bits).into(),
            first_key: 0,
            end_key: tidemark_layout::dispatch::NO_KEY,
        };
        recorder.dispatch(
            groups,
            SortCount {
                params,
                key_count: from.count,
                keys: from.keys,
                counts,
            },
        );
        recorder.dispatch(
            RADIX,
            ScanRows {
                params: Table { columns: teams },
                table: counts,
                totals,
            },
        );
        let scatter = SortScatter {
            params,
            key_count: from.count,
            keys: from.keys,
            values: from.values,
            starts: counts,
            totals,
            sorted_count: to.count,
            sorted_keys: to.keys,
            sorted_values: to.values,
        };
        recorder.dispatch(groups, scatter);
        // The histogram table is written, scanned and read.
        recorder.count_bytes(4 * size_of::<u32>() * (RADIX * teams) as usize);
        (from, to) = (to, from);
    }
    Ok(from)
}
