//! Sorts one tile's splats by depth: a stable radix sort over only the bits in which their keys
//! differ.

use tidemark_graph::memory::{self, OutOfMemory};

use crate::bins::Entry;

/// The widest digit. Its counters and their write positions still fit the L1 cache.
const MAX_DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << MAX_DIGIT_BITS;
/// Below this, a comparison sort is faster.
const MIN_RADIX_LEN: usize = 24;

pub(super) struct Sorter {
    spare: Vec<Entry>,
    /// Each digit's write offset in this pass, and the histogram for the next.
    counters: Box<[[u32; DIGITS]; 2]>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self {
            spare: Vec::new(),
            counters: bytemuck::zeroed_box(),
        }
    }
}

impl Sorter {
    /// `meanwhile` is called on the entries in each pass but the last, when memory would be idle.
    /// The result lies in `entries` or in the sorter.
    #[inline(always)]
    pub(super) fn sort<'a>(
        &'a mut self,
        mut entries: &'a mut [Entry],
        meanwhile: impl Fn(&Entry),
    ) -> Result<&'a mut [Entry], OutOfMemory> {
        if entries.len() < MIN_RADIX_LEN {
            entries.sort_by_key(|entry| entry.key());
            return Ok(entries);
        }
        let (least, greatest) = entries.iter().fold((u32::MAX, 0), |(low, high), it| {
            (low.min(it.key()), high.max(it.key()))
        });
        let bits = u32::BITS - (greatest - least).leading_zeros();
        let passes = bits.div_ceil((entries.len().ilog2() + 1).min(MAX_DIGIT_BITS));
        let room = entries.len().max(self.spare.len());
        memory::resize(&mut self.spare, room, Entry::default())?;
        let mut spare = &mut self.spare[..entries.len()];
        let digit_bits = bits.div_ceil(passes.max(1));
        let mask = ((1 << digit_bits) - 1) % DIGITS;
        let digit = |entry: &Entry, pass: u32| {
            ((entry.key() - least) >> (pass * digit_bits)) as usize & mask
        };
        let [starts, counts] = &mut *self.counters;
        counts[..=mask].fill(0);
        entries
            .iter()
            .for_each(|entry| counts[digit(entry, 0)] += 1);
        for pass in 0..passes {
            let places = starts[..=mask].iter_mut().zip(counts.iter_mut());
            places.fold(0, |before, (start, count)| {
                *start = before;
                before + std::mem::take(count)
            });
            for entry in entries.iter() {
                let start = &mut starts[digit(entry, pass)];
                spare[*start as usize] = *entry;
                *start += 1;
                if pass + 1 < passes {
                    meanwhile(entry);
                    counts[digit(entry, pass + 1)] += 1;
                }
            }
            std::mem::swap(&mut entries, &mut spare);
        }
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_a_stable_sort(keys in prop::collection::vec(0..1u32 << 24, 0..3000), dropped_bits in 0..=24u32) {
            let entry = |(slot, key): (usize, &u32)| Entry::new((1 << 24) - 1 - (key >> dropped_bits), 0, slot);
            let mut entries: Vec<_> = keys.iter().enumerate().map(entry).collect();
            let mut expected = entries.clone();
            expected.sort_by_key(|entry| entry.key());
            let mut sorter = Sorter::default();
            prop_assert_eq!(sorter.sort(&mut entries, |_| {}).unwrap(), &expected);
        }
    }
}
