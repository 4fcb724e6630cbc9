//! A stable radix sort whose number of keys only the GPU knows.

use std::ops::Range;

use tidemark_graph::RenderError;
use tidemark_layout::dispatch::{NO_KEY, RADIX, RADIX_BITS, SortPass, Table};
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

    /// The same buffers, for fewer keys.
    pub(crate) fn limited_to(self, capacity: u32) -> Self {
        Self { capacity, ..self }
    }

    /// Workgroups that share the keys.
    pub(crate) fn groups(&self, recorder: &Recorder<'_, '_>) -> u32 {
        groups_for(self.capacity, recorder)
    }
}

/// Keys whose values are their indices.
#[derive(Clone, Debug)]
pub struct Unsorted {
    /// The keys. Unless they are the first lists' own, the sort leaves them as they are.
    pub keys: BufferId,
    /// Their number.
    pub len: u32,
    /// Keys outside this range are dropped.
    pub kept: Range<u32>,
}

/// A multiple of four.
fn groups_for(keys: u32, recorder: &Recorder<'_, '_>) -> u32 {
    keys.div_ceil(recorder.tuning.sort_group_keys)
        .next_multiple_of(4)
        .min(MAX_GROUPS)
}

/// Sorts `from` by the lowest `bits` of its keys, and returns whichever of the two then holds the
/// result.
///
/// With `argsort`, its keys are sorted in place of those of `from`, and the result has only values.
pub fn sort(
    recorder: &mut Recorder<'_, '_>,
    [mut from, mut to]: [Lists; 2],
    bits: u32,
    argsort: Option<Unsorted>,
) -> Result<Lists, RenderError> {
    let config = recorder.tuning.config;
    let totals = recorder.buffer::<u32>("digit totals", RADIX as usize)?;
    for shift in (0..bits).step_by(RADIX_BITS as usize) {
        let unsorted = argsort.as_ref().filter(|_| shift == 0);
        let keys = unsorted.map_or(from.keys, |it| it.keys);
        let kept = unsorted.map_or(0..NO_KEY, |it| it.kept.clone());
        let groups = groups_for(unsorted.map_or(from.capacity, |it| it.len), recorder);
        let teams = groups * (config.group_threads / config.sort_team_threads);
        let counts = recorder.nth_buffer::<u32>(from.name, 6, (RADIX * teams) as usize)?;
        let params = SortPass {
            shift,
            teams,
            unsorted: unsorted.map_or(0, |it| it.len),
            keeps_keys: (argsort.is_none() || shift + RADIX_BITS < bits).into(),
            first_key: kept.start,
            end_key: kept.end,
        };
        recorder.dispatch(
            groups,
            SortCount {
                params,
                key_count: from.count,
                keys,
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
            keys,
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
