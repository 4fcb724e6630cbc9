//! Streamed SOG: a tree whose leaves each name a run of some SOG scan's splats for each level. The finest is taken.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use super::meta::{self, Meta};
use super::{Members, decode_images, traits};
use crate::Runtime;
use crate::formats::{Cause, Format, corrupt, inner_path, splat_count};
use crate::scan::{MAX_SH_DEGREE, Scan, ScanBuilder};

#[derive(Deserialize)]
struct Tree {
    filenames: Vec<String>,
    tree: Node,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    children: Vec<Node>,
    #[serde(default)]
    lods: BTreeMap<u32, Run>,
}

#[derive(Deserialize)]
struct Run {
    file: usize,
    offset: u32,
    count: u32,
}

impl Node {
    /// The JSON parser has limited the depth.
    fn gather(&self, runs: &mut BTreeMap<usize, Vec<Range<u64>>>) {
        if let Some(run) = self.lods.values().find(|run| run.count > 0).filter(|_| self.children.is_empty()) {
            runs.entry(run.file).or_default().push(run.offset.into()..u64::from(run.offset) + u64::from(run.count));
        }
        self.children.iter().for_each(|child| child.gather(runs));
    }
}

pub(super) fn read(json: serde_json::Value, member: Members<'_>, runtime: &Runtime) -> Result<(Scan, Format), Cause> {
    let (Tree { filenames, tree }, mut runs) = (Tree::deserialize(json).map_err(meta::bad)?, BTreeMap::new());
    tree.gather(&mut runs);
    splat_count(runs.values().flatten().map(|run| run.end - run.start).sum())?;
    let in_file = |path: &str, cause: Cause| corrupt(format!("{path:?}: {cause}"));
    let mut parts = Vec::new();
    for (file, mut runs) in runs {
        let path = inner_path(filenames.get(file).ok_or_else(|| corrupt("the tree names a file that is not listed"))?)?;
        let meta =
            member(&path, meta::MAX_BYTES).map_err(Cause::from).and_then(|bytes| Meta::new(meta::parse(&bytes)?));
        let meta = meta.map_err(|cause| in_file(&path, cause))?;
        runs.sort_by_key(|run| run.start);
        let starts = runs.iter().skip(1).map(|run| run.start).chain([meta.count()? as u64]);
        if runs.iter().zip(starts).any(|(run, next)| run.end > next) {
            return Err(in_file(&path, corrupt("the tree names splats that it does not have, or names some twice")));
        }
        parts.push((path, meta, runs));
    }
    let degree = |meta: &Meta| meta.sh.as_ref().map_or(0, |sh| sh.bands.unwrap_or(MAX_SH_DEGREE));
    let (_, first, _) = parts.first().ok_or_else(|| corrupt("the tree has no splats"))?;
    let mut builder = ScanBuilder::new(parts.iter().map(|part| degree(&part.1)).max().unwrap_or(0), runtime);
    for (path, meta, runs) in &parts {
        let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
        let decoder = decode_images(meta, &mut |name, most| member(&format!("{folder}{name}"), most), runtime);
        let decoder = decoder.map_err(|cause| in_file(path, cause))?;
        let wanted = Vec::from_iter(runs.iter().flat_map(|run| run.start as u32..run.end as u32));
        builder.extend(wanted.len(), |index| decoder.splat(wanted[index] as usize));
    }
    Ok((builder.finish(traits(first)), Format::StreamedSog))
}
