//! A stable radix sort whose number of keys only the GPU knows.

use tidemark_core::RenderError;
use tidemark_layout::dispatch::{RADIX, RADIX_BITS, SortPass};
use tidemark_shaders::launch::{SortCount, SortScan, SortScatter};

use crate::{BufferId, Recorder};

/// WebGPU's limit along one axis.
const MAX_GROUPS: u32 = 65_535;

/// Keys with their values.
#[derive(Clone, Copy, Debug)]
pub struct Lists {
    /// One word: how many there are.
    pub count: BufferId,
    /// The keys.
    pub keys: BufferId,
    /// The values.
    pub values: BufferId,
    /// The most that there can be.
    pub capacity: u32,
    name: &'static str,
}

impl Lists {
    /// Lists, and as many again for the sort to move them to and fro.
    pub fn two(recorder: &mut Recorder<'_, '_>, name: &'static str, capacity: usize) -> Result<[Self; 2], RenderError> {
        let mut lists = |first: usize| {
            let mut words = |index: usize, len| recorder.nth_buffer::<u32>(name, first + index, len);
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

    /// Workgroups that share the keys.
    pub(crate) fn groups(&self, recorder: &Recorder<'_, '_>) -> u32 {
        self.capacity.div_ceil(recorder.tuning.sort_group_keys).min(MAX_GROUPS)
    }
}

/// Sorts `from` by the lowest `bits` of its keys, and gives whichever of the two then holds the result.
///
/// With `is_fresh`, `from` has only keys, as many as its capacity. Each one's value is its index, and those that are
/// `NO_KEY` are dropped.
pub fn sort(
    recorder: &mut Recorder<'_, '_>,
    [mut from, mut to]: [Lists; 2],
    bits: u32,
    is_fresh: bool,
) -> Result<Lists, RenderError> {
    let groups = from.groups(recorder);
    let counts = recorder.nth_buffer::<u32>(from.name, 6, (RADIX * groups) as usize)?;
    let totals = recorder.buffer::<u32>("digit totals", RADIX as usize)?;
    for shift in (0..bits).step_by(RADIX_BITS as usize) {
        let params = SortPass { shift, groups, unsorted: if is_fresh && shift == 0 { from.capacity } else { 0 } };
        let Lists { count: key_count, keys, values, .. } = from;
        let Lists { count: sorted_count, keys: sorted_keys, values: sorted_values, .. } = to;
        recorder.dispatch(groups, SortCount { params, key_count, keys, counts });
        recorder.dispatch(RADIX, SortScan { params, counts, totals });
        let scatter =
            SortScatter { params, key_count, keys, values, counts, totals, sorted_count, sorted_keys, sorted_values };
        recorder.dispatch(groups, scatter);
        (from, to) = (to, from);
    }
    Ok(from)
}
