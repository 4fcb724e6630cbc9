//! Chooses the nodes that a view draws within a budget.
//!
//! A node's priority is log₂ of the error on screen that its children remove, for each chunk that
//! they add. A threshold sweeps down from the highest priority and opens the nodes that it passes,
//! until the budget is spent. An open node is cross-faded with its children while the threshold is
//! within [`FADE_BAND`] of its priority, and is then retired. Priorities and the threshold are
//! continuous in the camera, so nothing pops, and no state is kept between frames.

use std::collections::{BinaryHeap, VecDeque};

use glam::Vec3;
use tidemark_graph::scan::{Chunk, Frustum};
use tidemark_layout::splats::{CHUNK_SPLATS, ScanView, VisibleChunk};

use crate::tree::{Content, Node, Tree};

/// The range of priority over which a node fades into its children.
const FADE_BAND: f32 = 0.5;
/// A child's priority is at least this far below its parent's.
const GENERATION_GAP: f32 = 0.25;
/// Opacity is scaled by this power of a fade, since two half-opaque layers let light through.
const FADE_POWER: f32 = 0.8;
/// A node that fits only because another has just retired holds the threshold near its own priority.
/// It lets go this many times as fast as the margin between the two grows.
const RELEASE_RATE: f32 = 4.0;
/// Priorities from errors are clamped to this magnitude.
const PRIORITY_LIMIT: f32 = 64.0;
/// Added to the priority of showing a root at all, so that every root comes before any refinement.
const ROOT_PRIORITY: f32 = 4.0 * PRIORITY_LIMIT;
/// A node's distance is measured this far from its nearest point to its middle.
const MIDDLE_WEIGHT: f32 = 0.3;

/// How much a cut may draw.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most splats. A chunk counts as full.
    pub splats: usize,
    /// Whether to blend each switch of level. A node and its children then both count.
    pub cross_fade: bool,
}

/// One of a tree's groups, and how to draw it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Root {
    /// The group's index.
    pub group: u32,
    /// Its weight in a cross-fade, from 0 to 1.
    pub fade: f32,
    /// Added to log₂ of its opacities.
    pub log2_gain: f32,
    /// Added to its nodes' levels.
    pub level: u32,
}

impl Root {
    /// A group, drawn as it is.
    pub fn whole(group: u32) -> Self {
        Self {
            group,
            fade: 1.0,
            log2_gain: 0.0,
            level: 0,
        }
    }
}

/// A tree as one camera sees it.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    /// The tree.
    pub tree: &'a Tree,
    /// The camera, in the frame of the tree's bounds.
    pub view: &'a ScanView,
    /// The groups to draw, each at most once. `None` is all of them.
    pub roots: Option<&'a [Root]>,
}

/// A level that a cut has chosen from a [chain](Tree::push_chain).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    /// The chain, the level, and how to draw it.
    pub root: Root,
    /// The higher it is, the more the picture gains from this level.
    pub priority: f32,
}

/// Tells a cut how much of a node can be seen.
pub trait VisibleFraction {
    /// The fraction, from 0 to 1, of the splats in `bounds` that nothing hides. It should be
    /// continuous in the view.
    fn visible_fraction(&self, view: &ScanView, bounds: &Chunk) -> f32;
}

/// A node in view that the sweep has reached.
#[derive(Clone, Copy)]
struct Entry {
    /// An index into [`Cut::roots`].
    root: u32,
    node: u32,
    /// The entry that it replaces. An entry with none draws nothing: it stands for the absence of
    /// its node, which is its only child.
    parent: Option<u32>,
    priority: f32,
    /// What it takes of the budget.
    chunk_count: u64,
    /// The part of its weight that goes to its children.
    opening: f32,
    /// The weight that it shares with its children.
    weight: f32,
}

/// What a cut draws of one instance.
#[derive(Default)]
struct Drawn {
    chunks: [Vec<VisibleChunk>; 2],
    levels: Vec<Choice>,
}

/// The nodes that a view draws. Keep it between frames only to reuse its memory.
#[derive(Default)]
pub struct Cut {
    frustums: Vec<Frustum>,
    /// Each root to draw, and its instance.
    roots: Vec<(usize, Root)>,
    /// Parents come before their children.
    entries: Vec<Entry>,
    /// The entries that may open: their priorities' bits, and their indices.
    closed: BinaryHeap<(u32, u32)>,
    /// The open entries that are not retired, from the highest priority.
    fading: VecDeque<u32>,
    drawn: Vec<Drawn>,
    chunk_count: u64,
    is_exact: bool,
}

type Instances<'a, 'b> = &'b dyn Fn(usize) -> Instance<'a>;

impl Cut {
    /// Chooses from `instance(0)` to `instance(count - 1)`, in time that follows the budget and the
    /// number of roots.
    pub fn choose<'a>(
        &mut self,
        count: usize,
        instance: &dyn Fn(usize) -> Instance<'a>,
        budget: Budget,
        visibility: &dyn VisibleFraction,
    ) {
        self.gather_roots(count, instance);
        let limit = (budget.splats / CHUNK_SPLATS as usize) as u64;
        self.clear_drawn(count);
        self.is_exact = self.draw_finest(instance, limit);
        if !self.is_exact {
            self.clear_drawn(count);
            self.offer_roots(instance, visibility);
            let threshold = self.sweep(instance, limit, budget.cross_fade, visibility);
            self.draw_entries(instance, threshold);
        }
        for Drawn { chunks, levels } in &mut self.drawn {
            for chunks in chunks {
                chunks.sort_unstable_by_key(|chunk| chunk.index);
            }
            levels.sort_unstable_by_key(|choice| (choice.root.group, choice.root.level));
        }
    }

    /// The chunks to draw of a hierarchy's [two scans](crate::Hierarchy::scans), in ascending order.
    pub fn chunks(&self, instance: usize) -> [&[VisibleChunk]; 2] {
        self.drawn[instance].chunks.each_ref().map(Vec::as_slice)
    }

    /// The levels to draw of a tree's chains, in ascending order of chain and level.
    pub fn levels(&self, instance: usize) -> &[Choice] {
        &self.drawn[instance].levels
    }

    /// What it takes of the budget.
    pub fn splats(&self) -> usize {
        self.chunk_count as usize * CHUNK_SPLATS as usize
    }

    /// Whether all that is in view fits at its finest level.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    fn gather_roots(&mut self, count: usize, instance: Instances<'_, '_>) {
        self.frustums.clear();
        self.roots.clear();
        for index in 0..count {
            let Instance { tree, view, roots } = instance(index);
            self.frustums.push(Frustum::new(view));
            let groups = 0..tree.roots.len() as u32;
            match roots {
                None => self.roots.extend(groups.map(|it| (index, Root::whole(it)))),
                Some(roots) => {
                    let shown = |root: &&Root| root.fade > 0.0 && groups.contains(&root.group);
                    let roots = roots.iter().filter(shown);
                    self.roots.extend(roots.map(|&root| (index, root)));
                }
            }
        }
    }

    fn clear_drawn(&mut self, count: usize) {
        self.chunk_count = 0;
        if self.drawn.len() < count {
            self.drawn.resize_with(count, Drawn::default);
        }
        for Drawn { chunks, levels } in &mut self.drawn {
            chunks.iter_mut().for_each(Vec::clear);
            levels.clear();
        }
    }

    /// Draws the leaves that are in view, unless they take more than `limit` chunks.
    fn draw_finest(&mut self, instance: Instances<'_, '_>, limit: u64) -> bool {
        (0..self.roots.len()).all(|root| {
            let (index, Root { group, .. }) = self.roots[root];
            let Instance { tree, view, .. } = instance(index);
            self.draw_leaves(tree, view, root, tree.roots[group as usize], limit)
        })
    }

    fn draw_leaves(
        &mut self,
        tree: &Tree,
        view: &ScanView,
        root: usize,
        node: u32,
        limit: u64,
    ) -> bool {
        let node = tree.node(node);
        if self.frustums[self.roots[root].0]
            .depths(&node.bounds)
            .is_none()
        {
            return true;
        }
        if node.children.is_empty() {
            let priority = match node.content {
                Content::Level(_) => coverage(view, node).log2(),
                _ => 0.0,
            };
            self.draw(view, root, node, 1.0, priority);
            return self.chunk_count <= limit;
        }
        let mut children = node.children.clone();
        children.all(|child| self.draw_leaves(tree, view, root, child, limit))
    }

    /// Makes an entry for the absence of each root that is in view.
    fn offer_roots(&mut self, instance: Instances<'_, '_>, visibility: &dyn VisibleFraction) {
        self.entries.clear();
        self.closed.clear();
        self.fading.clear();
        for (root, &(index, Root { group, fade, .. })) in (0..).zip(&self.roots) {
            let Instance { tree, view, .. } = instance(index);
            let node = tree.roots[group as usize];
            let bounds = &tree.node(node).bounds;
            if self.frustums[index].depths(bounds).is_some() {
                let seen = fade * visibility.visible_fraction(view, bounds);
                let priority =
                    ROOT_PRIORITY + 2.0 * priority(seen * coverage(view, tree.node(node)));
                self.closed.push((key(priority), self.entries.len() as u32));
                self.entries.push(Entry {
                    root,
                    node,
                    parent: None,
                    priority,
                    chunk_count: 0,
                    opening: 0.0,
                    weight: 1.0,
                });
            }
        }
    }

    /// Opens entries in order of priority while they fit in `limit` chunks. Returns the threshold.
    fn sweep(
        &mut self,
        instance: Instances<'_, '_>,
        limit: u64,
        cross_fade: bool,
        visibility: &dyn VisibleFraction,
    ) -> f32 {
        let mut used = 0;
        let mut threshold = f32::NEG_INFINITY;
        // The threshold at which the latest entry to retire had faded out.
        let mut retired_at = f32::INFINITY;
        while let Some((_, index)) = self.closed.pop() {
            let entry = self.entries[index as usize];
            if entry.priority <= threshold {
                break;
            }
            let Instance { tree, view, .. } = instance(self.roots[entry.root as usize].0);
            let first_child = self.entries.len();
            let children = match entry.parent {
                Some(_) => tree.node(entry.node).children.clone(),
                None => entry.node..entry.node + 1,
            };
            let added: u64 = children.map(|it| self.admit(tree, index, it)).sum();

            if cross_fade {
                // Entries retire only when their room is needed, to learn by what margin it came.
                while used + added > limit {
                    let oldest = self
                        .fading
                        .front()
                        .map(|&it| &mut self.entries[it as usize]);
                    let Some(oldest) =
                        oldest.filter(|it| it.priority - FADE_BAND >= entry.priority)
                    else {
                        self.entries.truncate(first_child);
                        return entry.priority;
                    };
                    oldest.opening = 1.0;
                    used -= oldest.chunk_count;
                    retired_at = oldest.priority - FADE_BAND;
                    self.fading.pop_front();
                }
                let margin = retired_at - entry.priority;
                threshold = threshold.max(entry.priority - RELEASE_RATE * margin);
                self.fading.push_back(index);
            } else if used + added - entry.chunk_count <= limit {
                self.entries[index as usize].opening = 1.0;
                used -= entry.chunk_count;
            } else {
                self.entries.truncate(first_child);
                continue;
            }
            used += added;
            for child in first_child..self.entries.len() {
                self.rank(tree, view, child, entry.priority, visibility);
            }
        }
        threshold
    }

    /// Makes an entry for a node if it is in view, and returns the chunks that this adds.
    fn admit(&mut self, tree: &Tree, parent: u32, index: u32) -> u64 {
        let root = self.entries[parent as usize].root;
        let node = tree.node(index);
        let frustum = &self.frustums[self.roots[root as usize].0];
        if frustum.depths(&node.bounds).is_none() {
            return 0;
        }
        if let Content::Children = node.content {
            let children = node.children.clone();
            return children.map(|it| self.admit(tree, parent, it)).sum();
        }
        self.entries.push(Entry {
            root,
            node: index,
            parent: Some(parent),
            priority: 0.0,
            chunk_count: node.chunk_count(),
            opening: 0.0,
            weight: 0.0,
        });
        node.chunk_count()
    }

    /// Gives an entry its priority, if it has children.
    fn rank(
        &mut self,
        tree: &Tree,
        view: &ScanView,
        index: usize,
        parent_priority: f32,
        visibility: &dyn VisibleFraction,
    ) {
        let entry = &mut self.entries[index];
        let node = tree.node(entry.node);
        if node.children.is_empty() {
            return;
        }
        let children = node.children.clone().map(|it| tree.node(it).chunk_count());
        let added = children
            .sum::<u64>()
            .saturating_sub(entry.chunk_count)
            .max(1);
        let pixel_area = pixel_size(view, &node.bounds).powi(2);
        let error = node
            .distortion
            .screen_error(pixel_area, view.low_pass * pixel_area);
        let fade = self.roots[entry.root as usize].1.fade;
        let seen = fade * visibility.visible_fraction(view, &node.bounds);
        entry.priority =
            priority(seen * error / added as f32).min(parent_priority - GENERATION_GAP);
        self.closed.push((key(entry.priority), index as u32));
    }

    /// Shares each root's weight among its entries, and draws those that have any.
    fn draw_entries(&mut self, instance: Instances<'_, '_>, threshold: f32) {
        for &index in &self.fading {
            let entry = &mut self.entries[index as usize];
            entry.opening = ((entry.priority - threshold) / FADE_BAND).clamp(0.0, 1.0);
        }
        for index in 0..self.entries.len() {
            let entry = self.entries[index];
            let Some(parent) = entry.parent.map(|it| self.entries[it as usize]) else {
                continue;
            };
            let weight = parent.weight * parent.opening;
            self.entries[index].weight = weight;
            let own_weight = weight * (1.0 - entry.opening);
            if own_weight > 0.0 {
                let root = entry.root as usize;
                let Instance { tree, view, .. } = instance(self.roots[root].0);
                self.draw(
                    view,
                    root,
                    tree.node(entry.node),
                    own_weight,
                    parent.priority,
                );
            }
        }
    }

    fn draw(&mut self, view: &ScanView, root: usize, node: &Node, weight: f32, priority: f32) {
        let (instance, mut root) = self.roots[root];
        root.fade *= weight;
        root.level += node.level;
        // An antialiased splat's mass does not depend on the filter.
        if node.level > 0 && view.antialiased == 0 {
            let filter = view.low_pass * pixel_size(view, &node.bounds).powi(2);
            root.log2_gain += node.distortion.log2_gain(filter);
        }
        let chunk = |index: u32| VisibleChunk {
            index,
            log2_gain: root.log2_gain + FADE_POWER * root.fade.log2(),
            level: root.level,
        };
        let drawn = &mut self.drawn[instance];
        match node.content {
            Content::Children => {}
            Content::Own(index) => drawn.chunks[0].push(chunk(index)),
            Content::Coarse(index) => drawn.chunks[1].push(chunk(index)),
            Content::Level(_) => drawn.levels.push(Choice { root, priority }),
        }
        self.chunk_count += node.chunk_count();
    }
}

/// log₂ of a benefit, which is finite even for a NaN.
fn priority(benefit: f32) -> f32 {
    let limit = PRIORITY_LIMIT.exp2();
    benefit.max(limit.recip()).min(limit).log2()
}

/// An integer that sorts as a priority does.
fn key(priority: f32) -> u32 {
    let bits = priority.to_bits();
    if priority.is_sign_negative() {
        !bits
    } else {
        bits | 1 << 31
    }
}

/// The side of a pixel, in the scan's units, at the depth of some splats.
fn pixel_size(view: &ScanView, bounds: &Chunk) -> f32 {
    let middle = bounds.min.midpoint(bounds.max) - view.eye;
    let half = (bounds.max - bounds.min) / 2.0;
    let forward = view.forward.normalize();
    let gap = (middle.abs() - half).max(Vec3::ZERO).length();
    // What is in the frame is at least this deep for its distance, however far its bounds reach to
    // the side.
    let least_cosine = view.focal_px / (view.last_px / 2.0).extend(view.focal_px).length();
    let half_depth = forward.abs().dot(half);
    let front = (forward.dot(middle) - half_depth).max(gap * least_cosine);
    (front + MIDDLE_WEIGHT * half_depth) / view.focal_px
}

/// Roughly the pixels that a node covers, for each chunk that it takes.
fn coverage(view: &ScanView, node: &Node) -> f32 {
    let Chunk { min, max, reach } = node.bounds;
    let width_px = (min.distance(max) + reach) / pixel_size(view, &node.bounds);
    let chunk_count = match node.content {
        Content::Children => node.children.len() as u64,
        _ => node.chunk_count(),
    };
    width_px * width_px / chunk_count.max(1) as f32
}
