//! The levels of detail that are built when a scan is opened.
//!
//! The tree is a k-d tree whose leaves are the scan's own chunks. Every other node is one chunk of
//! a second, coarse scan, merged from the splats of its children.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::{Chunk, ChunkWriter, Scan, ScanPacker, Stored};
use tidemark_graph::{Runtime, Versioned};
use tidemark_layout::splats::CHUNK_SPLATS;

use crate::distortion::Distortion;
use crate::mass::Mass;
use crate::merge::kd_order::{self, Point};
use crate::merge::{Effort, Gaussian, MergeOptions, Mixture};
use crate::tree::{Content, Node, Tree};

const CHUNK: usize = CHUNK_SPLATS as usize;
/// The children of a node. The coarse scan is `1 / (ARITY - 1)` of the size of the scan.
const ARITY: usize = 3;
/// The levels of a subtree that one thread merges at a time. Only the subtree's root is kept in
/// full precision until its parent is merged.
const JOB_LEVELS: u32 = 4;
/// A merged splat's opacity may exceed 1, which widens its opaque core, up to this.
const MAX_OPACITY: f64 = 8.0;

/// Why a [`Hierarchy`] was not built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// The system refused memory.
    #[error("out of memory for levels of detail")]
    OutOfMemory,
    /// The caller cancelled it.
    #[error("cancelled")]
    Cancelled,
}

impl From<OutOfMemory> for BuildError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// A scan and its levels of detail. Each of the scan's groups has a root, of the same index.
#[derive(Debug)]
pub struct Hierarchy {
    own: Versioned<Scan>,
    coarse: Versioned<Scan>,
    tree: Tree,
}

impl Hierarchy {
    /// Merges each group's splats down to one chunk. `is_cancelled` is asked before each node.
    pub fn build(
        scan: &Versioned<Scan>,
        runtime: &Runtime,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self, BuildError> {
        let mut plan = Plan::of(scan)?;
        let mut packer = ScanPacker::new(scan, plan.inner_nodes.len())?;
        let mut slots = Vec::new();
        let writers = packer.writers()?.into_iter();
        memory::extend(&mut slots, writers.map(Slot::new))?;
        let merger = Merger {
            scan,
            tree: &plan.tree,
            slots: &slots,
            is_cancelled,
        };
        let top = plan.tree.nodes.iter().map(|node| node.level).max();
        for wave in 0..top.unwrap_or(0).div_ceil(JOB_LEVELS) {
            let jobs = plan.jobs.iter().filter(|job| job.wave == wave);
            let jobs = Vec::from_iter(jobs);
            let results = runtime.map(jobs.into_iter(), |job| merger.run(job));
            results.into_iter().collect::<Result<(), _>>()?;
        }

        // Children come before their parents in the coarse scan.
        for (&index, slot) in plan.inner_nodes.iter().zip(slots) {
            let slot = slot.into_inner().unwrap_or_else(PoisonError::into_inner);
            let children = plan.tree.node(index).children.clone();
            let bounds = children.map(|child| plan.tree.node(child).bounds);
            let bounds = bounds.fold(slot.bounds, union);
            let node = &mut plan.tree.nodes[index as usize];
            node.bounds = bounds;
            node.distortion = slot.distortion;
        }
        Ok(Self {
            own: scan.clone(),
            coarse: Versioned::new(packer.finish(scan)),
            tree: plan.tree,
        })
    }

    /// Merges nothing: each group is drawn whole or not at all.
    pub fn flat(scan: &Versioned<Scan>) -> Result<Self, OutOfMemory> {
        let mut tree = Tree::default();
        // The leaves have the indices of their chunks.
        memory::extend(
            &mut tree.nodes,
            (0..scan.chunks().len() as u32).map(|it| leaf(scan, it)),
        )?;
        for group in scan.groups() {
            let children = chunks_of(group);
            let bounds = children.clone().map(|child| tree.node(child).bounds);
            let bounds = bounds.reduce(union).unwrap_or_default();
            let root = tree.grow(1)?;
            tree.nodes[root as usize] = Node {
                bounds,
                children,
                ..Node::default()
            };
            memory::extend_from_slice(&mut tree.roots, &[root])?;
        }
        Ok(Self {
            own: scan.clone(),
            coarse: Versioned::new(ScanPacker::new(scan, 0)?.finish(scan)),
            tree,
        })
    }

    /// The scan itself, and the coarse scan, which may be empty. They have the same origin, traits
    /// and SH degree, so one view serves both.
    pub fn scans(&self) -> [&Versioned<Scan>; 2] {
        [&self.own, &self.coarse]
    }

    /// Its nodes, for a [`Cut`](crate::Cut).
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The memory that it takes besides the scan itself.
    pub fn bytes(&self) -> usize {
        let pages = self.coarse.pages().iter();
        pages.map(|page| size_of_val(page.planes())).sum::<usize>()
            + size_of_val(self.coarse.chunks())
            + size_of_val(&*self.tree.nodes)
    }
}

fn chunks_of(group: &Range<usize>) -> Range<u32> {
    (group.start / CHUNK) as u32..group.end.div_ceil(CHUNK) as u32
}

fn leaf(scan: &Scan, chunk: u32) -> Node {
    Node {
        bounds: scan.chunks()[chunk as usize],
        content: Content::Own(chunk),
        ..Node::default()
    }
}

fn union(a: Chunk, b: Chunk) -> Chunk {
    Chunk {
        min: a.min.min(b.min),
        max: a.max.max(b.max),
        reach: a.reach.max(b.reach),
    }
}

/// A subtree that one thread merges, after all jobs of earlier waves.
struct Job {
    node: u32,
    wave: u32,
    /// Whether a later job needs its splats.
    has_parent: bool,
}

/// The shape of a tree, before any splats are merged.
#[derive(Default)]
struct Plan {
    tree: Tree,
    /// The node of each chunk of the coarse scan.
    inner_nodes: Vec<u32>,
    jobs: Vec<Job>,
}

impl Plan {
    fn of(scan: &Scan) -> Result<Self, OutOfMemory> {
        let mut plan = Self::default();
        let mut points = Vec::new();
        for group in scan.groups() {
            let point = |index: u32| {
                let chunk = &scan.chunks()[index as usize];
                (chunk.min.midpoint(chunk.max), index)
            };
            points.clear();
            memory::extend(&mut points, chunks_of(group).map(point))?;
            let root = plan.tree.grow(1)?;
            memory::extend_from_slice(&mut plan.tree.roots, &[root])?;
            plan.split(scan, root, &mut points, None)?;
        }
        Ok(plan)
    }

    /// Makes the node at `index` the root of a subtree over some chunks.
    fn split(
        &mut self,
        scan: &Scan,
        index: u32,
        mut chunks: &mut [Point],
        parent_wave: Option<u32>,
    ) -> Result<(), OutOfMemory> {
        if chunks.len() <= 1 {
            if let [(_, chunk)] = *chunks {
                self.tree.nodes[index as usize] = leaf(scan, chunk);
            }
            return Ok(());
        }
        // All children but the last are full trees.
        let level = (chunks.len() - 1).ilog(ARITY) + 1;
        let span = ARITY.pow(level - 1);
        let count = chunks.len().div_ceil(span);
        let first = self.tree.grow(count)?;
        let children = first..first + count as u32;
        let wave = (level - 1) / JOB_LEVELS;
        for child in children.clone() {
            if chunks.len() > span {
                kd_order::partition(chunks, span);
            }
            let (part, rest) = chunks.split_at_mut(span.min(chunks.len()));
            self.split(scan, child, part, Some(wave))?;
            chunks = rest;
        }

        self.tree.nodes[index as usize] = Node {
            content: Content::Coarse(self.inner_nodes.len() as u32),
            children,
            level,
            ..Node::default()
        };
        memory::extend_from_slice(&mut self.inner_nodes, &[index])?;
        if parent_wave != Some(wave) {
            memory::reserve(&mut self.jobs, 1)?;
            self.jobs.push(Job {
                node: index,
                wave,
                has_parent: parent_wave.is_some(),
            });
        }
        Ok(())
    }
}

/// A chunk of the coarse scan, and what is learnt in merging it. One job at a time uses it.
struct Slot<'a> {
    writer: ChunkWriter<'a>,
    bounds: Chunk,
    distortion: Distortion,
    /// Its splats, between the job that merges them and its parent's.
    kept: Option<Mixture>,
}

impl<'a> Slot<'a> {
    fn new(writer: ChunkWriter<'a>) -> Mutex<Self> {
        Mutex::new(Self {
            writer,
            bounds: Chunk::default(),
            distortion: Distortion::default(),
            kept: None,
        })
    }
}

struct Merger<'a, 'b> {
    scan: &'a Scan,
    tree: &'a Tree,
    slots: &'a [Mutex<Slot<'b>>],
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Merger<'_, '_> {
    fn run(&self, job: &Job) -> Result<(), BuildError> {
        let node = self.tree.node(job.node);
        if let Content::Coarse(chunk) = node.content {
            let merged = self.merge(node, chunk)?;
            if job.has_parent {
                let mut kept = self.mixture(CHUNK)?;
                kept.append(&merged);
                self.with_slot(chunk, |slot| slot.kept = Some(kept));
            }
        }
        Ok(())
    }

    fn with_slot<T>(&self, chunk: u32, job: impl FnOnce(&mut Slot<'_>) -> T) -> T {
        let slot = self.slots[chunk as usize].lock();
        job(&mut slot.unwrap_or_else(PoisonError::into_inner))
    }

    fn mixture(&self, capacity: usize) -> Result<Mixture, OutOfMemory> {
        let options = MergeOptions {
            sh_degree: self.scan.sh_degree(),
            antialiased: self.scan.traits.antialiased,
            effort: Effort::Quick,
        };
        Mixture::new(options, capacity)
    }

    /// Merges a node and those below it, and returns its splats.
    fn merge(&self, node: &Node, chunk: u32) -> Result<Mixture, BuildError> {
        if let Some(kept) = self.with_slot(chunk, |slot| slot.kept.take()) {
            return Ok(kept);
        }
        if (self.is_cancelled)() {
            return Err(BuildError::Cancelled);
        }
        let mut mixture = self.mixture(node.children.len() * CHUNK)?;
        for child in node.children.clone().map(|child| self.tree.node(child)) {
            match child.content {
                Content::Own(chunk) => self.decode(chunk, &mut mixture),
                Content::Coarse(chunk) => mixture.append(&self.merge(child, chunk)?),
                Content::Children | Content::Level(_) => {}
            }
        }
        mixture.reduce(CHUNK, &Runtime::default())?;
        let mass = |it: &Gaussian| Mass::of(mixture.opacity(it), &it.covariance);
        let mass = mixture.gaussians().iter().map(mass).sum();
        self.with_slot(chunk, |slot| {
            let splats = mixture.gaussians().iter().map(|it| stored(&mixture, it));
            slot.bounds = slot.writer.write(splats);
            slot.distortion = mixture.distortion(mass);
        });
        Ok(mixture)
    }

    fn decode(&self, chunk: u32, mixture: &mut Mixture) {
        let first = chunk as usize * CHUNK;
        let groups = self.scan.groups();
        let group = &groups[groups.partition_point(|group| group.end <= first)];
        for index in first..group.end.min(first + CHUNK) {
            let splat = self.scan.stored(index);
            let covariance = splat.covariance.as_dmat3();
            mixture.push(
                splat.centre,
                covariance,
                splat.opacity,
                splat.colour,
                &splat.sh,
            );
        }
    }
}

fn stored(mixture: &Mixture, gaussian: &Gaussian) -> Stored {
    Stored {
        centre: gaussian.centre,
        covariance: gaussian.covariance.as_mat3(),
        opacity: mixture.opacity(gaussian).min(MAX_OPACITY) as f32,
        colour: gaussian.colour,
        sh: mixture.sh(gaussian),
    }
}
