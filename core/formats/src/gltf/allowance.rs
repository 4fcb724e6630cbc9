//! A limit on the memory that a small file can make its reader take.

use std::sync::atomic::{AtomicU64, Ordering};

use tidemark_graph::memory;

use crate::{Cause, corrupt};

/// Counts bytes against a limit that grows with the file. Threads may share it.
pub(super) struct Allowance {
    what: &'static str,
    limit: u64,
    taken: AtomicU64,
}

impl Allowance {
    /// For vertices, instances and keyframes. Draco packs a smooth mesh about 200 to 1.
    pub(super) fn for_geometry(file_bytes: u64) -> Self {
        Self::new("geometry", (256 << 20) + 512 * file_bytes)
    }

    /// For texels. A picture of one colour packs without limit, so several at 4096² come free.
    pub(super) fn for_textures(file_bytes: u64) -> Self {
        Self::new("textures", (512 << 20) + 256 * file_bytes)
    }

    fn new(what: &'static str, limit: u64) -> Self {
        Self {
            what,
            limit,
            taken: AtomicU64::new(0),
        }
    }

    /// Call it before allocating `count` items of `item_bytes` each.
    pub(super) fn take(&self, count: usize, item_bytes: usize) -> Result<(), Cause> {
        let bytes = (count as u64).saturating_mul(item_bytes as u64);
        let bytes = bytes.min(self.limit + 1);
        if self.taken.fetch_add(bytes, Ordering::Relaxed) + bytes > self.limit {
            return Err(corrupt(format!(
                "it claims over {} MiB of {}, which is too much for a file of its length",
                self.limit >> 20,
                self.what
            )));
        }
        Ok(memory::claim(bytes.try_into().unwrap_or(usize::MAX))?)
    }
}
