//! Streamed SOG: reads the runs of splats that a [`Tree`] names, all at once or part by part.

use std::io::{BufReader, Cursor, Seek};
use std::ops::Range;

use tidemark_graph::scan::{MAX_SH_DEGREE, Scan, ScanBuilder, SplatSink, Traits};
use tidemark_graph::{Runtime, memory};

use super::members::{Bundle, Members, ZIP_MAGIC, read_member};
use super::meta::{self, Meta};
use super::tree::{Home, Leaf, Level, Run, Tree};
use super::{Decoder, decode_images, read_index, traits};
use crate::{
    Cause, Format, Siblings, Source, corrupt, inner_path, read_up_to, splat_count, without_bom,
};

/// The size limit of a zipped part. Writers keep parts to about half a million splats, which take a
/// hundredth of this.
const MAX_BUNDLE_BYTES: u64 = 1 << 30;
/// A leaf that lacks the file's coarsest level, and has at most this many splats at its own, has
/// been thinned to nothing.
const SPARSE_SPLATS: usize = 256;

/// One of the SOG scans that a tree names, with only its `meta.json` read.
struct Part {
    path: String,
    meta: Meta,
    /// If it is a zip, and not a folder.
    bundle: Option<Bundle<Cursor<Vec<u8>>>>,
}

impl Part {
    /// Checks that it has each of the runs.
    fn open(path: &str, runs: &[&Run], member: Members<'_>) -> Result<Self, Cause> {
        let path = inner_path(path)?;
        let mut open = || {
            let mut bytes = member(&path, MAX_BUNDLE_BYTES)?;
            let mut bundle = None;
            if bytes.starts_with(ZIP_MAGIC) {
                let bundle = bundle.insert(Bundle::open(Cursor::new(bytes))?);
                bytes = bundle.read(bundle.index, meta::MAX_BYTES)?;
            }
            let meta = Meta::new(meta::parse(&bytes)?)?;
            let mut runs = runs.to_vec();
            sort(&mut runs);
            let starts = runs.iter().skip(1).map(|run| run.splats.start);
            let limits = starts.chain([meta.count()? as u64]);
            if runs.iter().zip(limits).any(|(run, at)| run.splats.end > at) {
                return Err(corrupt(
                    "the tree names splats that it does not have, or names some twice",
                ));
            }
            Ok((meta, bundle))
        };
        let (meta, bundle) = open().map_err(|cause| cause.in_part(&path))?;
        Ok(Self { path, meta, bundle })
    }

    fn sh_degree(&self) -> u32 {
        self.meta
            .sh
            .as_ref()
            .map_or(0, |sh| sh.bands.unwrap_or(MAX_SH_DEGREE))
    }

    fn decode(mut self, member: Members<'_>, runtime: &Runtime) -> Result<Decoder, Cause> {
        let folder = &self.path[..self.path.rfind('/').map_or(0, |at| at + 1)];
        let image: Members<'_> = &mut |name, most| match &mut self.bundle {
            Some(bundle) => bundle.read(name, most),
            None => member(&format!("{folder}{name}"), most),
        };
        decode_images(&self.meta, image, runtime).map_err(|cause| cause.in_part(&self.path))
    }
}

/// Puts runs in the order of their parts, and of their splats.
fn sort(runs: &mut [&Run]) {
    runs.sort_unstable_by_key(|run| (run.part, run.splats.start));
}

fn indices(run: &Run) -> Range<u32> {
    run.splats.start as u32..run.splats.end as u32
}

/// Opens parts, and sends the splats of their runs to a sink.
struct Reader<'a> {
    tree: &'a Tree,
    member: Members<'a>,
    runtime: &'a Runtime,
    /// The part that was last opened or decoded.
    part: usize,
}

impl<'a> Reader<'a> {
    fn new(tree: &'a Tree, member: Members<'a>, runtime: &'a Runtime) -> Self {
        Self {
            tree,
            member,
            runtime,
            part: 0,
        }
    }

    /// `runs` has each part's together. Returns the range of the sink's splats that each leaf under
    /// each run has, and then that of the environment if one is given.
    fn read(
        &mut self,
        runs: &[&Run],
        environment: Option<&str>,
        sink: &mut impl SplatSink,
    ) -> Result<(Traits, Vec<Range<usize>>), Cause> {
        let mut parts = Vec::new();
        let mut total = 0;
        for runs in runs.chunk_by(|a, b| a.part == b.part) {
            self.part = runs[0].part;
            let part = Part::open(&self.tree.parts[self.part], runs, self.member)?;
            total += runs.iter().map(|it| indices(it).len() as u64).sum::<u64>();
            parts.push((part, runs));
        }
        if let Some(path) = environment {
            let part = Part::open(path, &[], self.member)?;
            total += part.meta.count()? as u64;
            parts.push((part, &[]));
        }
        splat_count(total)?;
        let (Part { meta, .. }, _) = parts
            .first()
            .ok_or_else(|| corrupt("the tree has no splats"))?;
        let model = self.tree.model.as_ref().or(meta.model.as_ref());
        let traits = traits(model, self.tree.up_axis.as_ref());
        let degrees = parts.iter().map(|(part, _)| part.sh_degree());
        sink.begin(degrees.max().unwrap_or(0));

        let mut groups: Vec<Range<usize>> = Vec::new();
        for (part, runs) in parts {
            self.part = runs.first().map_or(self.part, |run| run.part);
            let count = part.meta.count()?;
            let decoder = part.decode(self.member, self.runtime)?;
            let mut wanted = Vec::new();
            let mut add_group = |splats: &mut dyn ExactSizeIterator<Item = u32>| {
                let start = groups.last().map_or(0, |group| group.end);
                groups.push(start..start + splats.len());
                memory::extend(&mut wanted, splats)
            };
            if runs.is_empty() {
                add_group(&mut (0..count as u32))?;
            }
            for run in runs {
                if self.tree.nodes[run.node].leaves.len() == 1 {
                    add_group(&mut indices(run))?;
                } else {
                    for share in self.share_out(run, &decoder)? {
                        add_group(&mut share.into_iter())?;
                    }
                }
            }
            sink.push(wanted.len(), None, |index| {
                decoder.splat(wanted[index] as usize)
            })?;
        }
        Ok((traits, groups))
    }

    /// Divides an inner node's run among the leaves under it, so that each can change its level
    /// alone.
    fn share_out(&self, run: &Run, decoder: &Decoder) -> Result<Vec<Vec<u32>>, Cause> {
        let leaves = &self.tree.nodes[run.node].leaves;
        let mut shares = vec![Vec::new(); leaves.len()];
        for index in indices(run) {
            let leaf = self.tree.leaf_at(run.node, decoder.centre(index as usize));
            memory::extend_from_slice(&mut shares[leaf - leaves.start], &[index])?;
        }
        Ok(shares)
    }

    /// As [`read`](Self::read), into a scan that has those ranges as its groups.
    fn scan(&mut self, runs: &[&Run], environment: Option<&str>) -> Result<Scan, Cause> {
        let mut builder = ScanBuilder::new(0, self.runtime);
        let (traits, groups) = self.read(runs, environment, &mut builder)?;
        Ok(builder.finish_groups(traits, &groups)?)
    }
}

pub(super) fn named_files(json: serde_json::Value) -> Result<Vec<String>, Cause> {
    let tree = Tree::new(json)?;
    Ok(tree.parts.into_iter().chain(tree.environment).collect())
}

/// Reads the finest level of each leaf, and the environment.
pub(super) fn read(
    json: serde_json::Value,
    member: Members<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let tree = Tree::new(json)?;
    let finest = tree.leaves.iter().map(|it| &tree.runs[it.levels[0].run]);
    let mut runs = Vec::from_iter(finest);
    sort(&mut runs);
    let mut reader = Reader::new(&tree, member, runtime);
    let (traits, _) = reader.read(&runs, tree.environment.as_deref(), sink)?;
    Ok((traits, Format::StreamedSog))
}

/// A streamed SOG whose parts are read one at a time. Each method takes the way to the files in its
/// folder.
pub struct StreamedSog {
    tree: Tree,
    /// The name of the zip that holds it all, if it is not a folder.
    zip: Option<String>,
}

impl StreamedSog {
    /// Reads the tree in the file `name`. `None` if that is not a valid streamed SOG with bounds and
    /// several levels: [`load`](crate::load) then reads it whole, or says what is wrong.
    pub fn open(name: &str, folder: Siblings<'_>) -> Option<Self> {
        let mut file = BufReader::new(folder(name).ok()?);
        let start = read_up_to(&mut file, 256).ok()?;
        file.rewind().ok()?;
        let is_zip = start.starts_with(ZIP_MAGIC);
        let json = if is_zip {
            let mut bundle = Bundle::open(&mut file as &mut dyn Source).ok()?;
            meta::parse(&bundle.read(bundle.index, meta::MAX_BYTES).ok()?)
        } else if without_bom(&start).trim_ascii_start().starts_with(b"{") {
            read_index(&mut file)
        } else {
            return None;
        };
        let tree = Tree::new(json.ok().filter(meta::is_tree)?).ok()?;
        let is_bounded = |leaf: &Leaf| leaf.bounds.iter().all(|corner| corner.is_finite());
        let has_levels = tree.leaves.iter().any(|leaf| leaf.levels.len() > 1);
        let zip = is_zip.then(|| name.into());
        (has_levels && tree.leaves.iter().all(is_bounded)).then_some(Self { tree, zip })
    }

    /// Its regions.
    pub fn leaves(&self) -> &[Leaf] {
        &self.tree.leaves
    }

    /// Each part's path.
    pub fn parts(&self) -> &[String] {
        &self.tree.parts
    }

    /// The file in its folder at which the reading of a part starts.
    pub fn first_file(&self, part: usize) -> Option<String> {
        let in_folder = || inner_path(&self.tree.parts[part]).ok();
        self.zip.clone().or_else(in_folder)
    }

    /// Reads each leaf's coarsest level into one scan, which becomes that level's [`Home`]. Where a
    /// part cannot be read, a finer one serves, and the cause is added to `failures`.
    pub fn read_overview(
        &mut self,
        folder: Siblings<'_>,
        runtime: &Runtime,
        failures: &mut Vec<Cause>,
    ) -> Result<Scan, Cause> {
        self.thin_sparse_leaves();
        loop {
            let runs = self.coarsest_runs();
            let mut last_part = None;
            let result = self.with_reader(folder, runtime, &mut |reader| {
                let runs = Vec::from_iter(runs.iter().map(|&run| &self.tree.runs[run]));
                let scan = reader.scan(&runs, None);
                last_part = Some(reader.part);
                scan
            });
            match (result, last_part) {
                (Ok(scan), _) => {
                    self.move_to_overview(&runs);
                    return Ok(scan);
                }
                (Err(cause @ Cause::Corrupt(_)), Some(part)) if self.do_without(part) => {
                    failures.push(cause);
                }
                (Err(cause), _) => return Err(cause),
            }
        }
    }

    /// Reads a part, with a group for each [`Home`] in it.
    pub fn read_part(
        &self,
        part: usize,
        folder: Siblings<'_>,
        runtime: &Runtime,
    ) -> Result<Scan, Cause> {
        let runs = Vec::from_iter(self.tree.runs.iter().filter(|run| run.part == part));
        self.with_reader(folder, runtime, &mut |reader| reader.scan(&runs, None))
    }

    /// Reads the sky and the far surroundings, which are drawn at every level.
    pub fn read_environment(
        &self,
        folder: Siblings<'_>,
        runtime: &Runtime,
    ) -> Option<Result<Scan, Cause>> {
        let path = self.tree.environment.as_deref()?;
        Some(self.with_reader(folder, runtime, &mut |reader| reader.scan(&[], Some(path))))
    }

    fn with_reader(
        &self,
        folder: Siblings<'_>,
        runtime: &Runtime,
        read: &mut dyn FnMut(&mut Reader<'_>) -> Result<Scan, Cause>,
    ) -> Result<Scan, Cause> {
        let mut read = |member: Members<'_>| read(&mut Reader::new(&self.tree, member, runtime));
        let Some(zip) = &self.zip else {
            return read(&mut |name, most| read_member(&mut folder(name)?, most));
        };
        let mut file = BufReader::new(folder(zip)?);
        let mut bundle = Bundle::open(&mut file as &mut dyn Source)?;
        read(&mut |name, most| bundle.read(name, most))
    }

    /// Gives an empty coarsest level to the leaves that the writer has thinned to nothing.
    fn thin_sparse_leaves(&mut self) {
        let runs = &self.tree.runs;
        let top = runs.iter().map(|run| run.level).max().unwrap_or(0);
        for Leaf { levels, .. } in &mut self.tree.leaves {
            if let Some(last) = levels.last()
                && !self.tree.is_hierarchical
                && runs[last.run].level < top
                && last.count <= SPARSE_SPLATS
            {
                levels.push(Level {
                    home: Home::Nowhere,
                    count: 0,
                    distortion: None,
                    run: last.run,
                });
            }
        }
    }

    /// The indices of the runs that are some leaf's coarsest level, with each part's together.
    fn coarsest_runs(&self) -> Vec<usize> {
        let mut by_part = vec![Vec::new(); self.tree.parts.len()];
        for level in self.tree.leaves.iter().filter_map(|it| it.levels.last()) {
            // The leaves under a run are neighbours.
            if let Home::Part { part, .. } = level.home
                && by_part[part].last() != Some(&level.run)
            {
                by_part[part].push(level.run);
            }
        }
        by_part.concat()
    }

    /// Drops the coarsest levels that are in a part. False if a leaf has no other, or none is there.
    fn do_without(&mut self, lost: usize) -> bool {
        let mut has_dropped = false;
        for Leaf { levels, .. } in &mut self.tree.leaves {
            if matches!(levels[levels.len() - 1].home, Home::Part { part, .. } if part == lost) {
                if levels.len() == 1 {
                    return false;
                }
                levels.pop();
                has_dropped = true;
            }
        }
        has_dropped
    }

    fn move_to_overview(&mut self, runs: &[usize]) {
        let tree = &mut self.tree;
        let under = |&run: &usize| tree.nodes[tree.runs[run].node].leaves.clone();
        for (group, leaf) in runs.iter().flat_map(under).enumerate() {
            if let Some(level) = tree.leaves[leaf].levels.last_mut() {
                level.home = Home::Overview(group);
            }
        }
    }
}
