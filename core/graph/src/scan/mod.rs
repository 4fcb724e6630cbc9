//! A scan: Gaussian splats, stored once in the form that every backend reads.
//!
//! `tidemark_layout::splats` gives the layout. Splats are stored in Morton order, so that a chunk
//! is compact in space.

mod builder;
mod crop;
mod decode;
mod encode;
mod frustum;
mod lens_bounds;
mod packer;
mod page;
mod robust_bounds;
mod sample;
pub mod sh;
mod sink;
mod sky;
mod transform;
mod up_axis;

use std::ops::Range;

pub use builder::ScanBuilder;
pub use crop::Crop;
pub use decode::Stored;
pub use encode::Splat;
pub use frustum::Frustum;
use glam::{DMat3, DVec3, Vec3};
pub use packer::{ChunkWriter, ScanPacker};
pub use page::{PAGE_CHUNKS, Page, Plane};
pub use robust_bounds::RobustBounds;
pub use sample::Sphere;
pub use sink::SplatSink;
use tidemark_layout::splats::{BATCH_SPLATS, CHUNK_SPLATS, planes};
pub use transform::SplatTransform;
pub use up_axis::UpAxis;

use crate::Versioned;
use crate::boxes::around;

/// The most splats in a scan. WebAssembly's 4 GiB run out before its limit is reached.
pub const MAX_SPLATS: usize = if cfg!(target_arch = "wasm32") {
    32_000_000
} else {
    100_000_000
};
/// The highest SH band that is kept and drawn.
pub const MAX_SH_DEGREE: u32 = 3;

/// The bounds of one chunk's splats, relative to the scan's origin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chunk {
    /// The minimum corner of their centres' bounding box.
    pub min: Vec3,
    /// The maximum corner.
    pub max: Vec3,
    /// The largest visible radius of any of them.
    pub reach: f32,
}

/// What a file says about how to draw its splats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Rotates the file's frame so that y is up.
    pub upright: DMat3,
    /// Whether the file itself says which way is up. If not, `upright` is its format's habit.
    pub is_up_stated: bool,
    /// Whether the scan was trained with an antialiasing filter.
    pub antialiased: bool,
}

/// Splats in their file's own frame. [`ScanBuilder`] makes one.
pub struct Scan {
    /// How to draw them.
    pub traits: Traits,
    pages: Vec<Versioned<Page>>,
    chunks: Vec<Chunk>,
    groups: Vec<Range<usize>>,
    len: usize,
    dropped: usize,
    sh_degree: u32,
    origin: DVec3,
    robust: RobustBounds,
}

impl Scan {
    /// The number of splats, with the padding between its [groups](Self::groups).
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no splats.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Splats that were left out because they hold a NaN, an infinity or a zero quaternion.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// The highest SH band.
    pub fn sh_degree(&self) -> u32 {
        self.sh_degree
    }

    /// The point from which centres are measured. It lies among the splats, so `f32` holds them
    /// wherever they are.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// A sphere that holds most of the splats.
    pub fn robust_bounds(&self) -> RobustBounds {
        self.robust
    }

    /// The minimum and maximum corner of all centres' bounding box.
    pub fn bounds(&self) -> [DVec3; 2] {
        let boxes = self.chunks.iter().map(|chunk| [chunk.min, chunk.max]);
        let corners = around(boxes).unwrap_or_default();
        corners.map(|corner| self.origin + corner.as_dvec3())
    }

    /// The bounds of each chunk.
    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// The indices of each group's splats. A group starts a chunk. There is one, unless
    /// [`ScanBuilder::finish_groups`] made the scan.
    pub fn groups(&self) -> &[Range<usize>] {
        &self.groups
    }

    /// Its storage. A group's last chunk is padded with invisible splats.
    pub fn pages(&self) -> &[Versioned<Page>] {
        &self.pages
    }

    /// The batches of one chunk.
    pub fn chunk_planes(&self, chunk: usize) -> &[Plane] {
        let len = planes_per_chunk(self.sh_degree);
        &self.pages[chunk / PAGE_CHUNKS].planes()[chunk % PAGE_CHUNKS * len..][..len]
    }

    /// The planes of each batch, in order.
    pub fn batches(&self) -> impl Iterator<Item = &[Plane]> {
        self.pages
            .iter()
            .flat_map(|page| page.planes().chunks(planes(self.sh_degree)))
    }

    /// A scan of some of the pages, chosen by index. It shares their memory, on a GPU too, and
    /// keeps this scan's origin and robust bounds. It is one group.
    pub fn select_pages(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        const PAGE_SPLATS: usize = PAGE_CHUNKS * CHUNK_SPLATS as usize;
        let mut part = Self {
            pages: Vec::new(),
            chunks: Vec::new(),
            groups: Vec::new(),
            len: 0,
            ..*self
        };
        for (index, chunks) in self.chunks.chunks(PAGE_CHUNKS).enumerate() {
            if is_kept(index) {
                part.pages.push(self.pages[index].clone());
                part.chunks.extend(chunks);
                part.len += PAGE_SPLATS.min(self.len - index * PAGE_SPLATS);
            }
        }
        part.groups.push(0..part.len);
        part
    }
}

impl std::fmt::Debug for Scan {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "Scan({} splats, SH degree {})",
            self.len, self.sh_degree
        )
    }
}

fn planes_per_chunk(sh_degree: u32) -> usize {
    planes(sh_degree) * (CHUNK_SPLATS / BATCH_SPLATS) as usize
}
