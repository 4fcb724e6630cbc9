//! How finely work is cut on each kind of device.

use tidemark_core::DeviceKind;
use tidemark_layout::dispatch::Shape;

/// Sizes that change a frame's speed, and never its picture.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The sizes that are built into the kernels.
    pub shape: Shape,
    /// Splats in a depth slice, or triangles in a run.
    pub slice_splats: u32,
    /// Room in the lists for each splat of a slice: at least 1.
    pub pairs_per_splat: u32,
    /// The most keys for one workgroup of the sort.
    pub sort_group_keys: u32,
    /// The size of a page of splats or of footprints, or of a band of samples: at least one chunk.
    pub page_bytes: u64,
}

impl Tuning {
    /// Few, wide dispatches. Pages fit the 128 MiB binding that WebGPU promises.
    pub const HARDWARE: Self = Self {
        shape: Shape::HARDWARE,
        slice_splats: 1 << 20,
        pairs_per_splat: 5,
        sort_group_keys: 2048,
        page_bytes: 128 << 20,
    };

    /// Slices stay in the CPU's cache and let later ones skip hidden splats. No tile's list then reaches the 65,535
    /// turns after which lavapipe 22 silently ends a loop.
    pub const SOFTWARE: Self = Self {
        shape: Shape::SOFTWARE,
        slice_splats: 48 << 10,
        pairs_per_splat: 24,
        sort_group_keys: 64 << 10,
        ..Self::HARDWARE
    };

    /// The tuning that suits a device.
    pub fn for_device(kind: DeviceKind) -> Self {
        if kind == DeviceKind::Software { Self::SOFTWARE } else { Self::HARDWARE }
    }
}
