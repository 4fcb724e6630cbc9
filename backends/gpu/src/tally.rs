//! Counts a frame's work: what the host knows as it records, and what only the GPU finds out.

use tidemark_graph::{Counts, GpuCounts};
use tidemark_layout::dispatch::ListCounts;
use tidemark_layout::splats::CHUNK_SPLATS;

use crate::BufferId;

/// The memory traffic of one slice's kernels that scales with its lists, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ListBytes {
    /// For each pair of cell and item.
    pub(crate) pair: u64,
    /// For each tile that steps over a pair.
    pub(crate) entry: u64,
    /// For each tile that an item's bounding box covers.
    pub(crate) hit: u64,
}

/// A frame's counts, as far as they are known before it runs.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub(crate) known: GpuCounts,
    /// One for each slice. Their [`ListCounts`] end the frame's downloads.
    pub(crate) slices: Vec<ListBytes>,
    /// For each pass with occlusion culling: its counter of chunks, which is downloaded before
    /// those, and the traffic that each saves.
    pub(crate) occlusion: Vec<(BufferId, u64)>,
}

impl Tally {
    /// `threads` is `None` for an indirect dispatch.
    pub(crate) fn add_dispatch(&mut self, threads: Option<u64>) {
        let known = &mut self.known;
        known.dispatches += 1;
        if let Some(threads) =
            threads.filter(|&threads| known.dispatches == 1 || threads < known.narrowest_dispatch)
        {
            known.narrowest_dispatch = threads;
        }
    }

    /// Completes a frame's counts from the end of its downloads, and returns the other downloads.
    pub(crate) fn complete<'a>(&self, downloaded: &'a [u8], all: &mut Counts) -> &'a [u8] {
        let (others, lists) =
            downloaded.split_at(downloaded.len() - self.slices.len() * size_of::<ListCounts>());
        let lists = lists
            .chunks(size_of::<ListCounts>())
            .map(bytemuck::pod_read_unaligned::<ListCounts>);
        let mut counts = self.known;
        for (list, bytes) in lists.zip(&self.slices) {
            counts.longest_list = counts.longest_list.max(list.longest);
            counts.bytes_moved +=
                u64::from(list.pairs) * (bytes.pair + u64::from(list.cell_tiles) * bytes.entry);
            counts.bytes_moved += u64::from(list.tile_pairs) * bytes.hit;
        }
        let (others, counters) =
            others.split_at(others.len() - self.occlusion.len() * size_of::<u32>());
        for (&counter, (_, chunk_bytes)) in counters.as_chunks().0.iter().zip(&self.occlusion) {
            let chunks = u64::from(u32::from_le_bytes(counter));
            counts.bytes_moved = counts.bytes_moved.saturating_sub(chunks * chunk_bytes);
            all.splats = all.splats.saturating_sub(chunks * u64::from(CHUNK_SPLATS));
        }
        all.gpu = Some(counts);
        others
    }
}
