//! Streamed SOG, in its flat form: a k-d tree whose leaves each have every level of detail.
//!
//! A level of a leaf is a run of splats in a unit, which is a SOG scan of neighbouring leaves at
//! that level. Each level has half the splats of the one before.

use std::io::Write;

use glam::{DMat3, DVec3};
use serde_json::{Map, Value, json};
use tidemark_graph::boxes::{Corner, around};
use tidemark_graph::scan::Traits;
use tidemark_layout::splats::CHUNK_SPLATS;
use tidemark_lod::{Distortion, MergeOptions};

use super::images::{Images, Order, preamble};
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::output::{Output, Parts};
use crate::space::{Buckets, KdTree, Point, morton_sort};
use crate::store::Store;

/// The splats of a full leaf at the coarsest level. The renderer pads each run to a multiple of it.
const COARSEST_LEAF_SPLATS: usize = CHUNK_SPLATS as usize;
const MIN_LEAF_SPLATS: usize = 2048;
/// It holds the coarsest level, which a viewer loads first, to 262,144 splats.
const MAX_LEAVES: usize = 1024;
/// A unit is decoded whole, so a view loads less if units are small.
const UNIT_SPLATS: usize = if cfg!(test) { 1 << 11 } else { 1 << 17 };

pub(crate) fn write(store: Store, traits: Traits, output: &Output, job: &Job<'_>) -> Result<()> {
    let count = store.len();
    let sh_degree = store.sh_degree();
    let leaf_splats = count
        .div_ceil(MAX_LEAVES)
        .next_power_of_two()
        .max(MIN_LEAF_SPLATS);
    let level_count = count
        .min(leaf_splats)
        .div_ceil(COARSEST_LEAF_SPLATS)
        .ilog2() as usize
        + 1;
    let options = MergeOptions {
        sh_degree,
        antialiased: traits.antialiased,
        ..MergeOptions::default()
    };

    let buckets = Buckets::new(store, job)?;
    let mut units = Units::new(level_count, sh_degree, traits, output, job)?;
    let mut subtrees = Vec::new();
    buckets.for_each(job, Stage::Writing, |splats| {
        let mut points = Point::all(&splats)?;
        let tree = KdTree::build(&mut points, leaf_splats);
        let mut nodes = Vec::new();
        // A unit's worth at a time, which bounds the memory of their levels.
        let batch_leaves = (UNIT_SPLATS / leaf_splats).max(job.runtime.threads());
        for batch in points.chunks(batch_leaves * leaf_splats) {
            let leaves = job.runtime.map(batch.chunks(leaf_splats), |points| {
                job.check()?;
                Leaf::new(
                    points.iter().map(|it| splats[it.index]).collect(),
                    level_count,
                    options,
                )
            });
            for leaf in leaves {
                nodes.push(units.add(leaf?)?);
            }
        }
        subtrees.push(tree.fold(&mut |leaf| std::mem::take(&mut nodes[leaf]), &Node::join));
        units.write_full()
    })?;
    units.write_rest()?;
    let root = buckets.tree.fold(
        &mut |bucket| std::mem::take(&mut subtrees[bucket]),
        &Node::join,
    );

    let mut meta = preamble(1, count, traits);
    meta["counts"] = json!(units.level_splats);
    meta["lodLevels"] = json!(level_count);
    meta["environment"] = Value::Null;
    output.replace_folder(units.parts, job, |suffix| {
        let names = units
            .names
            .iter()
            .map(|name| Parts::renamed(&format!("{name}/meta.json"), suffix));
        meta["filenames"] = names.collect();
        meta["tree"] = root.json;
        meta.to_string().into_bytes()
    })
}

struct Leaf {
    /// As the format has it, around one standard deviation of each splat.
    bounds: [DVec3; 2],
    /// The finest comes first. Each is in Morton order.
    levels: Vec<(Vec<Gaussian>, Distortion)>,
}

impl Leaf {
    fn new(finest: Vec<Gaussian>, level_count: usize, options: MergeOptions) -> Result<Self> {
        let bounds = around(finest.iter().map(bounds)).unwrap_or_default();
        let splats = Vec::from_iter(finest.iter().map(Gaussian::splat));
        let mut levels = vec![(in_morton_order(&finest)?, Distortion::default())];
        for level in tidemark_lod::levels(&splats, level_count - 1, options)? {
            let splats = Vec::from_iter(level.splats.iter().map(Gaussian::from));
            levels.push((in_morton_order(&splats)?, level.distortion));
        }
        Ok(Self { bounds, levels })
    }
}

fn bounds(splat: &Gaussian) -> [DVec3; 2] {
    let rotation = DMat3::from_quat(splat.unit_rotation().as_dquat());
    let shape = rotation.mul_diagonal_scale(splat.scale().as_dvec3());
    let deviation = DVec3::from([0, 1, 2].map(|axis| shape.row(axis).length()));
    [splat.centre - deviation, splat.centre + deviation]
}

fn in_morton_order(splats: &[Gaussian]) -> Result<Vec<Gaussian>> {
    let mut points = Point::all(splats)?;
    morton_sort(&mut points);
    Ok(points.iter().map(|point| splats[point.index]).collect())
}

/// A node of the tree, as it is written.
#[derive(Default)]
struct Node {
    bounds: [DVec3; 2],
    json: Value,
}

impl Node {
    fn new(bounds: [DVec3; 2], key: &str, contents: Value) -> Self {
        let mut json = json!({ "bound": { "min": bounds[0], "max": bounds[1] } });
        json[key] = contents;
        Self { bounds, json }
    }

    fn join([first, second]: [Self; 2]) -> Self {
        let bounds = Corner::union(first.bounds, second.bounds);
        Self::new(
            bounds,
            "children",
            Value::Array(vec![first.json, second.json]),
        )
    }
}

struct Unit {
    /// Its index in the list of names.
    file: usize,
    store: Store,
}

/// Gathers leaves into units, and writes those.
struct Units<'a> {
    job: &'a Job<'a>,
    sh_degree: u32,
    traits: Traits,
    parts: Parts,
    /// The folder of each unit: its level, and its number within that.
    names: Vec<String>,
    /// For each level, the unit that is being filled, and the units and splats so far.
    open: Vec<Option<Unit>>,
    level_units: Vec<usize>,
    level_splats: Vec<usize>,
    full: Vec<Unit>,
}

impl<'a> Units<'a> {
    fn new(
        level_count: usize,
        sh_degree: u32,
        traits: Traits,
        output: &Output,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        Ok(Self {
            job,
            sh_degree,
            traits,
            parts: Parts::new(output.folder())?,
            names: Vec::new(),
            open: (0..level_count).map(|_| None).collect(),
            level_units: vec![0; level_count],
            level_splats: vec![0; level_count],
            full: Vec::new(),
        })
    }

    fn add(&mut self, leaf: Leaf) -> Result<Node> {
        let mut lods = Map::new();
        for (level, (splats, distortion)) in leaf.levels.into_iter().enumerate() {
            let overflows = |unit: &mut Unit| unit.store.len() + splats.len() > UNIT_SPLATS;
            self.full.extend(self.open[level].take_if(overflows));
            let unit = self.open[level].get_or_insert_with(|| {
                self.names
                    .push(format!("{level}_{}", self.level_units[level]));
                self.level_units[level] += 1;
                Unit {
                    file: self.names.len() - 1,
                    store: Store::new(self.job),
                }
            });
            let run = json!({
                "file": unit.file,
                "offset": unit.store.len(),
                "count": splats.len(),
                "distortion": distortion,
            });
            lods.insert(level.to_string(), run);
            unit.store.push(&splats, self.sh_degree)?;
            self.level_splats[level] += splats.len();
        }
        Ok(Node::new(leaf.bounds, "lods", Value::Object(lods)))
    }

    fn write_full(&mut self) -> Result<()> {
        let full = std::mem::take(&mut self.full);
        self.job
            .runtime
            .map(full.into_iter(), |unit| self.write(unit))
            .into_iter()
            .collect()
    }

    fn write_rest(&mut self) -> Result<()> {
        self.full.extend(self.open.drain(..).flatten());
        self.write_full()
    }

    fn write(&self, unit: Unit) -> Result<()> {
        let folder = &self.names[unit.file];
        let images = Images::encode(unit.store, Order::Kept, &self.job.subtask())?;
        for (name, image) in images.files() {
            self.parts.add(
                &format!("{folder}/{name}"),
                |file| Ok(image.write_to(file)?),
            )?;
        }
        let meta = images.meta(self.traits, "");
        self.parts.add(&format!("{folder}/meta.json"), |file| {
            Ok(file.write_all(&meta)?)
        })
    }
}
