//! How work is partitioned on each kind of device.

use tidemark_graph::DeviceKind;
use tidemark_layout::dispatch::{MAX_SEGMENT_ENTRIES, WorkgroupConfig};

/// Sizes that change a frame's speed, and never its picture.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The sizes that are built into the kernels.
    pub config: WorkgroupConfig,
    /// Chunks of splats in the first wave of occlusion culling.
    pub wave_chunks: u32,
    /// The factor by which each further wave multiplies the chunks so far: at least 2.
    pub wave_growth: u32,
    /// Splats in a depth slice, or triangles in a run.
    pub slice_items: u32,
    /// Room in the lists for each item of a slice: at least 1.
    pub pairs_per_item: u32,
    /// More room for each tile, since large items make pairs in proportion to the frame.
    pub pairs_per_tile: u32,
    /// The cost of writing and sorting a pair, relative to a tile's stepping over one.
    pub pair_cost: f32,
    /// The usual length of a segment of a tile's list, up to `MAX_SEGMENT_ENTRIES`.
    pub segment_entries: u32,
    /// The number of pairs for which one segment is allocated.
    pub pairs_per_segment: u32,
    /// The fewest keys for one workgroup of the sort.
    pub sort_group_keys: u32,
    /// The size of a page of splats or of footprints, or of a band of samples: at least one chunk.
    /// A device whose buffers cannot be so large gets smaller pages.
    pub page_bytes: u64,
}

impl Tuning {
    /// Few, wide dispatches, and short segments so that no tile is left running alone.
    pub const HARDWARE: Self = Self {
        config: WorkgroupConfig::HARDWARE,
        wave_chunks: 3072,
        wave_growth: 3,
        slice_items: 1 << 22,
        pairs_per_item: 2,
        pairs_per_tile: 384,
        pair_cost: 2.0,
        segment_entries: 1024,
        pairs_per_segment: 256,
        sort_group_keys: 2048,
        page_bytes: 512 << 20,
    };

    /// Slices stay in the CPU's cache and let later ones skip hidden splats. No thread's loops
    /// reach the 65,535 iterations after which lavapipe 22 silently ends them.
    pub const SOFTWARE: Self = Self {
        config: WorkgroupConfig::SOFTWARE,
        wave_chunks: 1536,
        wave_growth: 2,
        slice_items: 60 << 10,
        pairs_per_item: 16,
        pairs_per_tile: 32,
        pair_cost: 8.0,
        segment_entries: MAX_SEGMENT_ENTRIES,
        pairs_per_segment: 32,
        sort_group_keys: 256 << 10,
        page_bytes: 128 << 20,
    };

    /// The tuning that suits a device.
    pub fn for_device(kind: DeviceKind) -> Self {
        if kind == DeviceKind::Software {
            Self::SOFTWARE
        } else {
            Self::HARDWARE
        }
    }
}
