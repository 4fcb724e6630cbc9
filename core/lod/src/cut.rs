//! Chooses the nodes that a view draws within a budget.
//!
//! A node's priority is log₂ of the error on screen that its children remove, for each chunk that
//! they add. A threshold sweeps down from the highest priority and opens the nodes that it passes,
//! until the budget is spent. An open node is cross-faded with its children while the threshold is
//! within [`FADE_BAND`] of its priority, and is then retired. Priorities and the threshold are
//! continuous in the camera, so nothing pops, and no state is kept between frames.

use std::collections::{BinaryHeap, VecDeque};

use tidemark_graph::random::Random;
use tidemark_graph::scan::Chunk;
use tidemark_layout::splats::{CHUNK_SPLATS, ScanView, VisibleChunk};

use crate::projection::Projection;
use crate::tree::{Content, Node, Tree};

/// The range of priority over which a node fades into its children.
const FADE_BAND: f32 = 0.3;
/// A child's priority is at least this far below its parent's.
const GENERATION_GAP: f32 = 0.2;
/// A node that fits only because another has just retired holds the threshold near its own priority.
/// It lets go this many times as fast as the margin between the two grows.
const RELEASE_RATE: f32 = 4.0;
/// Priorities from errors are clamped to this magnitude.
const PRIORITY_LIMIT: f32 = 64.0;
/// Added to the priority of showing a root at all, so that every root comes before any refinement.
const ROOT_PRIORITY: f32 = (ROOT_SHARPNESS + 2.0) * PRIORITY_LIMIT;
/// Roots fade this many times as fast as other nodes, since nothing takes their place.
const ROOT_SHARPNESS: f32 = 4.0;

/// How much a cut may draw.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most splats. A chunk counts as full.
    pub splats: usize,
    /// Whether to blend each switch of level. A node and its children then both count.
    pub cross_fade: bool,
}

impl Budget {
    fn chunk_count(self) -> u64 {
        (self.splats / CHUNK_SPLATS as usize) as u64
    }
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
    /// For a [chain](Tree::push_chain), the fraction of its chunks that is expected in view. Only
    /// that much of a level counts toward the budget.
    pub in_view: f32,
}

impl Root {
    /// A group, drawn as it is.
    pub fn whole(group: u32) -> Self {
        Self {
            group,
            fade: 1.0,
            log2_gain: 0.0,
            level: 0,
            in_view: 1.0,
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
    projections: Vec<Projection>,
    /// Each root that is in view, and its instance.
    roots: Vec<(usize, Root)>,
    /// Parents come before their children.
    entries: Vec<Entry>,
    /// The [`key`] of each entry that may open.
    closed: BinaryHeap<u64>,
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

        self.clear_drawn(count);
        self.is_exact = self.draw_finest(instance, budget.chunk_count());
        if !self.is_exact {
            self.clear_drawn(count);
            self.offer_roots(instance, visibility);
            let threshold = self.sweep(instance, budget, visibility);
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

    /// Whether every root in view is drawn at its full weight, at some level.
    pub fn has_all_roots(&self) -> bool {
        let mut absences = self.entries.iter().filter(|it| it.parent.is_none());
        self.is_exact || absences.all(|it| it.opening >= 1.0)
    }

    fn gather_roots(&mut self, count: usize, instance: Instances<'_, '_>) {
        self.projections.clear();
        self.roots.clear();
        for index in 0..count {
            let Instance { tree, view, roots } = instance(index);
            let projection = Projection::new(view);
            let gather = |root: Root| {
                let node = tree.roots.get(root.group as usize);
                if root.fade > 0.0 && node.is_some_and(|&it| projection.sees(tree.node(it))) {
                    self.roots.push((index, root));
                }
            };
            match roots {
                Some(roots) => roots.iter().copied().for_each(gather),
                None => (0..tree.roots.len() as u32)
                    .map(Root::whole)
                    .for_each(gather),
            }
            self.projections.push(projection);
        }
    }

    fn projection(&self, root: u32) -> &Projection {
        &self.projections[self.roots[root as usize].0]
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
        (0..self.roots.len() as u32).all(|root| {
            let (index, Root { group, .. }) = self.roots[root as usize];
            let tree = instance(index).tree;
            self.draw_leaves(tree, root, tree.roots[group as usize], limit)
        })
    }

    fn draw_leaves(&mut self, tree: &Tree, root: u32, node: u32, limit: u64) -> bool {
        let node = tree.node(node);
        let projection = self.projection(root);
        if !projection.sees(node) {
            return true;
        }
        if node.children.is_empty() {
            let priority = match node.content {
                Content::Level(_) => priority(projection.coverage(node)),
                _ => 0.0,
            };
            self.draw(root, node, 1.0, priority);
            return self.chunk_count <= limit;
        }
        let mut children = node.children.clone();
        children.all(|child| self.draw_leaves(tree, root, child, limit))
    }

    /// Makes an entry for the absence of each root.
    fn offer_roots(&mut self, instance: Instances<'_, '_>, visibility: &dyn VisibleFraction) {
        self.entries.clear();
        self.closed.clear();
        self.fading.clear();
        for (root, &(index, Root { group, fade, .. })) in (0..).zip(&self.roots) {
            let Instance { tree, view, .. } = instance(index);
            let node = tree.roots[group as usize];
            let seen = fade * visibility.visible_fraction(view, &tree.node(node).bounds);
            let coverage = self.projections[index].coverage(tree.node(node));
            // Equal roots would all sit at the threshold, and vanish together.
            let tie_break = Random::new(group.wrapping_add((index as u32) << 16)).unit() as f32;
            let priority = ROOT_PRIORITY + ROOT_SHARPNESS * (priority(seen * coverage) + tie_break);
            self.closed.push(key(priority, root));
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

    /// Opens entries in order of priority while they fit in the budget. Returns the threshold.
    fn sweep(
        &mut self,
        instance: Instances<'_, '_>,
        budget: Budget,
        visibility: &dyn VisibleFraction,
    ) -> f32 {
        let mut room = budget.chunk_count();
        let mut threshold = f32::NEG_INFINITY;
        // The threshold at which the latest entry to retire had faded out.
        let mut retired_at = f32::INFINITY;
        while let Some(index) = self.closed.pop().map(|key| key as u32) {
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

            if budget.cross_fade {
                // Entries retire only when their room is needed, to learn by what margin it came.
                while added > room {
                    let Some(retired) = self.retire_oldest(entry.priority) else {
                        self.entries.truncate(first_child);
                        return entry.priority;
                    };
                    room += retired.chunk_count;
                    retired_at = retired.priority - FADE_BAND;
                }
                let margin = retired_at - entry.priority;
                threshold = threshold.max(entry.priority - RELEASE_RATE * margin);
                self.fading.push_back(index);
            } else if added <= room + entry.chunk_count {
                self.entries[index as usize].opening = 1.0;
                room += entry.chunk_count;
            } else {
                self.entries.truncate(first_child);
                continue;
            }
            room -= added;
            for child in first_child..self.entries.len() {
                self.rank(tree, view, child, entry.priority, visibility);
            }
        }
        threshold
    }

    /// Retires the entry that opened first, if it has faded out at this threshold.
    fn retire_oldest(&mut self, threshold: f32) -> Option<Entry> {
        let entry = &mut self.entries[*self.fading.front()? as usize];
        if entry.priority - FADE_BAND < threshold {
            return None;
        }
        entry.opening = 1.0;
        self.fading.pop_front();
        Some(*entry)
    }

    /// Makes an entry for a node if it is in view, and returns the chunks that this adds.
    fn admit(&mut self, tree: &Tree, parent: u32, index: u32) -> u64 {
        let root = self.entries[parent as usize].root;
        let node = tree.node(index);
        if !self.projection(root).sees(node) {
            return 0;
        }
        if let Content::Children = node.content {
            let children = node.children.clone();
            return children.map(|it| self.admit(tree, parent, it)).sum();
        }
        // The chunks that straddle the frustum grow as the root of their number.
        let chunks = node.chunk_count() as f32;
        let expected = chunks * self.roots[root as usize].1.in_view + chunks.sqrt() / 2.0;
        let chunk_count = node.chunk_count().min(expected as u64 + 1);
        self.entries.push(Entry {
            root,
            node: index,
            parent: Some(parent),
            priority: 0.0,
            chunk_count,
            opening: 0.0,
            weight: 0.0,
        });
        chunk_count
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
        let entry = self.entries[index];
        let node = tree.node(entry.node);
        if node.children.is_empty() {
            return;
        }
        let children = node.children.clone().map(|it| tree.node(it).chunk_count());
        let added = children
            .sum::<u64>()
            .saturating_sub(node.chunk_count())
            .max(1);
        let error = self.projection(entry.root).error(node);
        let fade = self.roots[entry.root as usize].1.fade;
        let seen = fade * visibility.visible_fraction(view, &node.bounds);
        let priority = priority(seen * error / added as f32).min(parent_priority - GENERATION_GAP);
        self.entries[index].priority = priority;
        self.closed.push(key(priority, index as u32));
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
                let tree = instance(self.roots[entry.root as usize].0).tree;
                self.draw(
                    entry.root,
                    tree.node(entry.node),
                    own_weight,
                    parent.priority,
                );
            }
        }
    }

    fn draw(&mut self, root: u32, node: &Node, weight: f32, priority: f32) {
        let (instance, mut root) = self.roots[root as usize];
        root.fade *= weight;
        root.level += node.level;
        root.log2_gain += self.projections[instance].log2_gain(node);
        let chunk = |index: u32| VisibleChunk {
            index,
            log2_gain: root.log2_gain + root.fade.log2(),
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

/// An integer that sorts as a priority does, with an entry's index in its low half.
fn key(priority: f32, index: u32) -> u64 {
    let bits = priority.to_bits();
    let ordered = if priority.is_sign_negative() {
        !bits
    } else {
        bits | 1 << 31
    };
    u64::from(ordered) << 32 | u64::from(index)
}
