//! Canonical Huffman codes of limited length.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A symbol's code, with its first bit lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Code {
    pub(super) bits: u32,
    pub(super) len: u32,
}

/// The code of each symbol. One that does not occur, or is the only one that does, has no bits.
pub(super) fn codes(counts: &[u64], max_len: u32) -> Vec<Code> {
    // Raising the rarest counts flattens the tree.
    let mut floor = 1;
    let mut lengths = depths(counts, floor);
    while lengths.iter().any(|&len| len > max_len) {
        floor *= 2;
        lengths = depths(counts, floor);
    }

    let mut codes = vec![Code::default(); counts.len()];
    let mut next = 0u32;
    for len in 1..=max_len {
        for symbol in (0..counts.len()).filter(|&symbol| lengths[symbol] == len) {
            codes[symbol] = Code {
                bits: next.reverse_bits() >> (32 - len),
                len,
            };
            next += 1;
        }
        next <<= 1;
    }
    codes
}

fn depths(counts: &[u64], floor: u64) -> Vec<u32> {
    let occurring = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
    let mut heap =
        BinaryHeap::from_iter(occurring.map(|(node, &count)| Reverse((count.max(floor), node))));
    let mut parents = vec![None; counts.len()];
    while let (Some(Reverse(first)), Some(Reverse(second))) = (heap.pop(), heap.pop()) {
        let parent = parents.len();
        parents.push(None);
        parents[first.1] = Some(parent);
        parents[second.1] = Some(parent);
        heap.push(Reverse((first.0 + second.0, parent)));
    }
    let depth =
        |symbol: usize| std::iter::successors(parents[symbol], |&node| parents[node]).count();
    (0..counts.len())
        .map(|symbol| depth(symbol) as u32)
        .collect()
}
