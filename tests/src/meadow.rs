//! A made-up place, as a streamed SOG: rolling ground with a fine pattern on it.

use std::collections::BTreeMap;

use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};
use tidemark_core::random::Random;
use tidemark_core::scan::Splat;
use tidemark_lod::{Effort, MergeOptions};

use crate::writers::sog_files;

/// Leaves along each side of the ground, which spans −2 to 2. A part has one level of one row.
pub const SIDE: usize = 4;
/// Level 0 is the finest, and each has half the splats of the last.
pub const LEVELS: usize = 4;
/// The splats of a leaf at level 0.
pub const LEAF_SPLATS: usize = 2048;
/// A scene's camera, which looks along the ground from one end. The file's y points down.
pub const CAMERA: &str =
    "camera = { eye = [0, 0.6, 2.6], target = [0, 0, 0], fov = 70, near = 0.01 }";

/// How the tree names its levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// As Tidemark writes it, with each level's distortion.
    Measured,
    /// As other writers do.
    Plain,
    /// Each row is an inner node, which has the coarsest level for all its leaves.
    Hierarchical,
}

fn leaf(row: usize, column: usize) -> Vec<Splat> {
    let mut random = Random::new((row * SIDE + column) as u32 + 1);
    let splat = |_| {
        let x = column as f32 - 2.0 + random.between(0.0, 1.0);
        let z = row as f32 - 2.0 + random.between(0.0, 1.0);
        let stripes = (9.0 * x).sin() * (7.0 * z).sin();
        Splat {
            centre: DVec3::new(x.into(), (0.1 * (2.0 * x + z).sin()).into(), z.into()),
            scale: Vec3::new(0.022, 0.006, 0.022),
            rotation: Quat::from_rotation_y(random.between(0.1, 3.0)),
            opacity: 0.9,
            colour: Vec3::new(0.5 + 0.4 * stripes, 0.6, 0.5 + 0.2 * x) * random.between(0.8, 1.0),
            sh: Default::default(),
        }
    };
    (0..LEAF_SPLATS).map(splat).collect()
}

fn bound(low: [f64; 2], high: [f64; 2]) -> Value {
    json!({ "min": [low[0] - 2.03, -0.13, low[1] - 2.03], "max": [high[0] - 1.97, 0.13, high[1] - 1.97] })
}

/// Its files by their paths: `lod-meta.json`, and each part in the folder `LEVEL_ROW`.
pub fn files(dialect: Dialect) -> BTreeMap<String, Vec<u8>> {
    let options = MergeOptions {
        effort: Effort::Quick,
        ..MergeOptions::default()
    };
    let mut files = BTreeMap::new();
    let mut filenames = Vec::new();
    let mut rows = Vec::new();
    for row in 0..SIDE {
        let mut parts: [Vec<Splat>; LEVELS] = Default::default();
        let mut leaves = Vec::new();
        for column in 0..SIDE {
            let finest = leaf(row, column);
            let coarser = tidemark_lod::levels(&finest, LEVELS - 1, options).unwrap();
            let coarser = coarser.into_iter().map(|it| (it.splats, it.distortion));
            let levels = [(finest, Default::default())].into_iter().chain(coarser);
            let mut lods = json!({});
            for (level, (splats, distortion)) in levels.enumerate() {
                let (file, offset) = (row * LEVELS + level, parts[level].len());
                let mut run = json!({ "file": file, "offset": offset, "count": splats.len() });
                if dialect == Dialect::Measured {
                    run["distortion"] = json!(distortion);
                }
                if dialect != Dialect::Hierarchical || level + 1 < LEVELS {
                    lods[level.to_string()] = run;
                }
                parts[level].extend(splats);
            }
            let low = [column as f64, row as f64];
            leaves.push(json!({ "bound": bound(low, low.map(|it| it + 1.0)), "lods": lods }));
        }
        let bound = bound([0.0, row as f64], [SIDE as f64, row as f64 + 1.0]);
        let mut node = json!({ "bound": bound, "children": leaves });
        if dialect == Dialect::Hierarchical {
            let top = LEVELS - 1;
            let run = json!({ "file": row * LEVELS + top, "count": parts[top].len() });
            node["lods"] = json!({ top.to_string(): run });
        }
        rows.push(node);
        for (level, splats) in parts.iter().enumerate() {
            filenames.push(format!("{level}_{row}/meta.json"));
            for (name, bytes) in sog_files(splats, 0, 2) {
                files.insert(format!("{level}_{row}/{name}"), bytes);
            }
        }
    }
    let tree = json!({
        "lodLevels": LEVELS,
        "hierarchical": dialect == Dialect::Hierarchical,
        "filenames": filenames,
        "tree": { "bound": bound([0.0; 2], [SIDE as f64; 2]), "children": rows },
    });
    files.insert("lod-meta.json".into(), tree.to_string().into_bytes());
    files
}
