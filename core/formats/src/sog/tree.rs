//! The `lod-meta.json` of a streamed SOG: a tree whose nodes name runs of splats in other SOG scans.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;
use serde::Deserialize;
use serde_json::Value;

use super::meta;
use crate::{Cause, corrupt};

#[derive(Deserialize)]
struct TreeJson {
    filenames: Vec<String>,
    environment: Option<String>,
    model: Option<String>,
    #[serde(rename = "upAxis")]
    up_axis: Option<String>,
    /// Whether inner nodes have splats too, which their children's replace.
    #[serde(default)]
    hierarchical: bool,
    tree: NodeJson,
}

#[derive(Deserialize)]
struct NodeJson {
    /// Writers leave `null` for the infinite corners of an empty node.
    #[serde(default)]
    bound: Value,
    #[serde(default)]
    children: Vec<NodeJson>,
    #[serde(default)]
    lods: BTreeMap<u32, RunJson>,
}

#[derive(Deserialize)]
struct RunJson {
    file: usize,
    #[serde(default)]
    offset: u32,
    count: u32,
    distortion: Option<Value>,
}

/// Where the splats of a [`Level`] are once they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In a group of a part's scan.
    Part {
        /// The part's index.
        part: usize,
        /// The group's index.
        group: usize,
    },
    /// In this group of the overview.
    Overview(usize),
    /// The level has no splats.
    Nowhere,
}

/// One level of detail of a [`Leaf`].
#[derive(Clone, Debug)]
pub struct Level {
    /// Where its splats are.
    pub home: Home,
    /// How many there are. For a leaf's share of an ancestor's splats it is an estimate.
    pub count: usize,
    /// How far it is from the finest level, if the file says.
    pub distortion: Option<Value>,
    /// An index into [`Tree::runs`].
    pub(super) run: usize,
}

/// A region of a streamed scan, of which one level is drawn.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// Two corners of a box that holds its splats out to one standard deviation.
    pub bounds: [DVec3; 2],
    /// Finest first. There is at least one.
    pub levels: Vec<Level>,
}

/// Some splats of one part, which stand for all the leaves under a node.
pub(super) struct Run {
    pub(super) part: usize,
    pub(super) splats: Range<u64>,
    pub(super) node: usize,
    /// Its level's number in the file, where 0 is the finest.
    pub(super) level: u32,
}

pub(super) struct Node {
    bounds: [DVec3; 2],
    /// Those that have any leaves.
    children: Vec<usize>,
    pub(super) leaves: Range<usize>,
}

#[derive(Default)]
pub(super) struct Tree {
    /// Each part's path from the tree's folder, unchecked.
    pub(super) parts: Vec<String>,
    /// The sky and the far surroundings: a scan that is drawn whole, at every level.
    pub(super) environment: Option<String>,
    pub(super) model: Option<String>,
    pub(super) up_axis: Option<String>,
    pub(super) is_hierarchical: bool,
    /// A part's groups follow the order of its runs here, with one for each leaf under a run.
    pub(super) runs: Vec<Run>,
    pub(super) nodes: Vec<Node>,
    pub(super) leaves: Vec<Leaf>,
    group_counts: Vec<usize>,
}

impl Tree {
    pub(super) fn new(json: Value) -> Result<Self, Cause> {
        let version = json.get("version").map_or(Ok(1), u32::deserialize);
        let json = match version.map_err(meta::bad)? {
            1 => TreeJson::deserialize(json).map_err(meta::bad)?,
            version => return Err(Cause::Version("streamed SOG", version)),
        };
        let mut tree = Self {
            group_counts: vec![0; json.filenames.len()],
            parts: json.filenames,
            environment: json.environment.filter(|path| !path.is_empty()),
            model: json.model,
            up_axis: json.up_axis,
            is_hierarchical: json.hierarchical,
            ..Self::default()
        };
        tree.add_node(json.tree)?;
        Ok(tree)
    }

    /// Returns the node's index, unless there are no splats under it. The JSON parser has limited
    /// the depth.
    fn add_node(&mut self, json: NodeJson) -> Result<Option<usize>, Cause> {
        let corner = |key: &str| DVec3::deserialize(&json.bound[key]).unwrap_or(DVec3::NAN);
        let bounds = [corner("min"), corner("max")];
        let is_leaf = json.children.is_empty();
        let first_leaf = self.leaves.len();
        let mut children = Vec::new();
        for child in json.children {
            children.extend(self.add_node(child)?);
        }
        if is_leaf && json.lods.values().any(|run| run.count > 0) {
            let levels = Vec::new();
            self.leaves.push(Leaf { bounds, levels });
        }
        let leaves = first_leaf..self.leaves.len();
        if leaves.is_empty() {
            return Ok(None);
        }
        let node = self.nodes.len();
        self.nodes.push(Node {
            bounds,
            children,
            leaves,
        });
        if is_leaf || self.is_hierarchical {
            for (level, run) in json.lods {
                self.add_run(node, level, run)?;
            }
        }
        Ok(Some(node))
    }

    /// Gives each leaf under a node one more level.
    fn add_run(&mut self, node: usize, level: u32, json: RunJson) -> Result<(), Cause> {
        let leaves = &mut self.leaves[self.nodes[node].leaves.clone()];
        let part = json.file;
        let splats = json.offset.into()..u64::from(json.offset) + u64::from(json.count);
        let is_repeated =
            |last: &Run| (last.node, last.part, &last.splats) == (node, part, &splats);
        if splats.is_empty() || self.runs.last().is_some_and(is_repeated) {
            return Ok(());
        }
        let Some(group) = self.group_counts.get_mut(part) else {
            return if leaves[0].levels.is_empty() {
                Err(corrupt("the tree names a file that is not listed"))
            } else {
                Ok(())
            };
        };
        let weight = |leaf: &Leaf| leaf.levels.first().map_or(1, |it| it.count as u64);
        let total_weight: u64 = leaves.iter().map(weight).sum();
        let mut distortion = json.distortion.filter(|_| !self.is_hierarchical);
        for leaf in leaves {
            let count = (u64::from(json.count) * weight(leaf)).div_ceil(total_weight);
            leaf.levels.push(Level {
                home: Home::Part {
                    part,
                    group: *group,
                },
                count: count as usize,
                distortion: distortion.take(),
                run: self.runs.len(),
            });
            *group += 1;
        }
        self.runs.push(Run {
            part,
            splats,
            node,
            level,
        });
        Ok(())
    }

    /// The leaf under a node to which a point belongs.
    pub(super) fn leaf_at(&self, node: usize, point: DVec3) -> usize {
        let distance = |&child: &usize| {
            let [low, high] = self.nodes[child].bounds;
            // The middle decides where boxes overlap.
            point.distance(point.max(low).min(high)) + 1e-3 * point.distance(low.midpoint(high))
        };
        let children = self.nodes[node].children.iter();
        match children.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            Some(&child) => self.leaf_at(child, point),
            None => self.nodes[node].leaves.start,
        }
    }
}
