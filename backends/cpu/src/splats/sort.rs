//! Orders one tile's splats by depth: a stable radix sort over only the bits in which their keys differ.

use crate::bins::Entry;

/// The widest digit. Its counters and their write positions still fit the first cache.
const MAX_DIGIT_BITS: u32 = 11;
/// Below this, comparing beats counting.
const MIN_RADIX_LEN: usize = 24;

#[derive(Default)]
pub(super) struct Sorter {
    spare: Vec<Entry>,
}

impl Sorter {
    #[inline(always)]
    pub(super) fn sort(&mut self, entries: &mut Vec<Entry>) {
        if entries.len() < MIN_RADIX_LEN {
            return entries.sort_by_key(|entry| entry.key());
        }
        let (least, greatest) =
            entries.iter().fold((u32::MAX, 0), |(low, high), it| (low.min(it.key()), high.max(it.key())));
        let bits = u32::BITS - (greatest - least).leading_zeros();
        let passes = bits.div_ceil((entries.len().ilog2() + 1).min(MAX_DIGIT_BITS));
        self.spare.resize(entries.len(), Entry::default());
        let mut starts = [0u32; 1 << MAX_DIGIT_BITS];
        for pass in 0..passes {
            let digit_bits = bits.div_ceil(passes);
            let mask = ((1 << digit_bits) - 1) % (1 << MAX_DIGIT_BITS);
            let digit = |entry: &Entry| ((entry.key() - least) >> (pass * digit_bits)) as usize & mask;
            starts[..=mask].fill(0);
            entries.iter().for_each(|entry| starts[digit(entry)] += 1);
            starts[..=mask].iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
            for entry in entries.iter() {
                let start = &mut starts[digit(entry)];
                self.spare[*start as usize] = *entry;
                *start += 1;
            }
            std::mem::swap(entries, &mut self.spare);
        }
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
            Sorter::default().sort(&mut entries);
            prop_assert_eq!(entries, expected);
        }
    }
}
