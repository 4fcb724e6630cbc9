//! Trees of levels of detail, without their splats. A node's children replace it.

use std::ops::Range;

use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::Chunk;
use tidemark_layout::splats::CHUNK_SPLATS;

use crate::distortion::Distortion;

/// What a node draws.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Content {
    /// Nothing: its children are drawn in its place.
    #[default]
    Children,
    /// A chunk of the scan itself.
    Own(u32),
    /// A chunk of the coarse scan.
    Coarse(u32),
    /// One of a file's levels, which fills this many chunks.
    Level(u32),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// Bounds its own splats and those of all its descendants.
    pub(crate) bounds: Chunk,
    pub(crate) content: Content,
    pub(crate) children: Range<u32>,
    /// The steps from it to the finest level.
    pub(crate) level: u32,
    /// Its error is only what its children do not have.
    pub(crate) distortion: Distortion,
}

impl Node {
    /// What it takes of a budget.
    pub(crate) fn chunk_count(&self) -> u64 {
        match self.content {
            Content::Children => 0,
            Content::Own(_) | Content::Coarse(_) => 1,
            Content::Level(chunks) => chunks.into(),
        }
    }
}

/// Levels of detail for some groups of splats, with a root for each group.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
    pub(crate) roots: Vec<u32>,
}

impl Tree {
    /// Adds a group whose levels each replace the next as a whole, as in a leaf of a streamed SOG.
    /// `levels` has the number of splats and the distortion of each, finest first.
    pub fn push_chain(
        &mut self,
        bounds: Chunk,
        levels: &[(usize, Distortion)],
    ) -> Result<(), OutOfMemory> {
        let first = self.grow(levels.len().max(1))?;
        let mut finer = Distortion::default();
        for (level, &(count, distortion)) in (0..).zip(levels) {
            let index = first + level;
            let chunks = count.div_ceil(CHUNK_SPLATS as usize);
            self.nodes[index as usize] = Node {
                bounds,
                content: Content::Level(chunks.try_into().unwrap_or(u32::MAX)),
                children: index - level.min(1)..index,
                level,
                distortion: distortion.beyond(&finer),
            };
            finer = distortion;
        }
        memory::extend_from_slice(&mut self.roots, &[self.nodes.len() as u32 - 1])
    }

    /// Adds `count` empty nodes, and returns the index of the first.
    pub(crate) fn grow(&mut self, count: usize) -> Result<u32, OutOfMemory> {
        let first = self.nodes.len();
        u32::try_from(first + count).map_err(|_| OutOfMemory)?;
        memory::resize(&mut self.nodes, first + count, Node::default())?;
        Ok(first as u32)
    }

    pub(crate) fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }
}
