//! Finds camera files and Nerfstudio's runs on disk, where the tools leave them.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::alignment::RUN_FILE;
use super::colmap;
use super::listing::failure;
use crate::formats::{Cause, LoadError, SOG_FILES};
use crate::scene::open_path;

const JSON_FILES: [&str; 2] = ["cameras.json", "transforms.json"];
/// A synthetic scene has a file for each split.
const SPLIT_FILES: [&str; 3] = [
    "transforms_train.json",
    "transforms_val.json",
    "transforms_test.json",
];
/// Where COLMAP's model may be in a dataset. Each may hold numbered models in its turn.
const MODEL_FOLDERS: [&str; 5] = ["", "sparse", "colmap/sparse", "colmap", "dense/sparse"];
/// A run's settings, which name its dataset.
const CONFIG_FILE: &str = "config.yml";
const CONFIG_BYTES: u64 = 1 << 20;
/// How many folders up a project's root may be: `outputs/EXPERIMENT/METHOD/TIME` is four.
const LEVELS: usize = 5;
/// No more of a folder's entries are looked at.
const MAX_ENTRIES: usize = 1000;

pub(super) struct Found {
    pub(super) first: PathBuf,
    /// The other splits of a synthetic scene.
    pub(super) more: Vec<PathBuf>,
    /// Nerfstudio's run, if the cameras were found through it.
    pub(super) run: Option<PathBuf>,
}

pub(super) fn holds_cameras(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_lowercase();
    let is_json = |word| name.contains(word) && name.ends_with(".json");
    if path.is_dir() {
        let is_scan = SOG_FILES.iter().any(|file| path.join(file).exists());
        !is_scan && camera_files(path).is_ok()
    } else {
        is_json("cameras") || is_json("transforms") || colmap::is_named(path)
    }
}

pub(super) fn camera_files(path: &Path) -> Result<Found, LoadError> {
    let metadata = path.metadata().map_err(|error| failure(path, error))?;
    let is_of_run = path.ends_with(RUN_FILE) || path.ends_with(CONFIG_FILE);
    let folder = match path.parent() {
        _ if metadata.is_dir() => path,
        Some(folder) if is_of_run => folder,
        _ => return Ok(alone(path.into())),
    };
    let through_run = || {
        let data = dataset_of(folder)?;
        let found = if data.is_dir() {
            in_dataset(&data)?
        } else {
            alone(data)
        };
        let run = Some(folder.join(RUN_FILE)).filter(|it| it.is_file());
        Some(Found { run, ..found })
    };
    in_dataset(folder).or_else(through_run).ok_or_else(|| {
        let cause = if folder.join(RUN_FILE).exists() {
            "this is a run of Nerfstudio's, and its dataset was not found: give transforms.json"
        } else {
            "it holds no cameras.json, transforms.json or COLMAP model (such as sparse/0)"
        };
        failure(path, Cause::Unknown(cause))
    })
}

fn alone(first: PathBuf) -> Found {
    Found {
        first,
        more: Vec::new(),
        run: None,
    }
}

fn in_dataset(folder: &Path) -> Option<Found> {
    let existing = |name: &str| Some(folder.join(name)).filter(|it| it.is_file());
    if let Some(file) = JSON_FILES.into_iter().find_map(existing) {
        return Some(alone(file));
    }
    let mut splits = SPLIT_FILES.into_iter().filter_map(existing);
    if let Some(first) = splits.next() {
        let more = splits.collect();
        return Some(Found {
            more,
            ..alone(first)
        });
    }
    let numbers = ["", "0", "1", "2", "3"];
    let models = MODEL_FOLDERS.map(|models| numbers.map(|number| Path::new(models).join(number)));
    let mut files = models
        .as_flattened()
        .iter()
        .flat_map(|model| ["cameras.bin", "cameras.txt"].map(|name| folder.join(model).join(name)));
    files.find(|file| file.is_file()).map(alone)
}

/// The folders that hold a path, from the nearest up.
fn ancestors(path: &Path) -> Vec<PathBuf> {
    let whole = path.canonicalize().unwrap_or_default();
    let folders = whole.ancestors().skip(1).take(LEVELS);
    folders.map(PathBuf::from).collect()
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = entries.take(MAX_ENTRIES).map(|entry| entry.path());
    paths.filter(|path| path.is_dir())
}

/// The dataset's path in a run's settings. YAML spells a Python path as a list of its parts.
fn configured_dataset(run: &Path) -> Option<PathBuf> {
    let mut config = String::new();
    let file = open_path(&run.join(CONFIG_FILE)).ok()?;
    file.take(CONFIG_BYTES).read_to_string(&mut config).ok()?;
    let mut lines = config.lines().map(str::trim);
    while lines.any(|line| line.starts_with("data:") && line.contains("pathlib")) {
        let parts = lines.clone().map_while(|line| line.strip_prefix("- "));
        let path = PathBuf::from_iter(parts.map(yaml_string));
        if path.file_name().is_some() {
            return Some(path);
        }
    }
    None
}

/// PyYAML quotes a name that is not plain ASCII, and escapes its other characters.
fn yaml_string(text: &str) -> String {
    if let Some(quoted) = text.strip_prefix('\'') {
        let inner = quoted.strip_suffix('\'').unwrap_or(quoted);
        return inner.replace("''", "'");
    }
    if !text.starts_with('"') {
        return text.into();
    }
    let mut decoded = String::new();
    let mut characters = text.trim_matches('"').chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            decoded.push(character);
            continue;
        }
        let digits = match characters.next() {
            Some('x') => 2,
            Some('u') => 4,
            Some('U') => 8,
            other => {
                decoded.extend(other);
                continue;
            }
        };
        let hex = String::from_iter(characters.by_ref().take(digits));
        decoded.extend(u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32));
    }
    decoded
}

/// A relative path in the settings starts where training did, which is above the run.
fn dataset_of(run: &Path) -> Option<PathBuf> {
    let data = configured_dataset(run)?;
    let roots = ancestors(&run.join(CONFIG_FILE));
    let mut paths = roots.iter().rev().map(|root| root.join(&data));
    paths.find(|path| path.exists())
}

/// The transform of the run that the scan lies in, or else of the newest run on these cameras'
/// dataset, in an `outputs` folder above the scan or the cameras.
pub(super) fn run_of(cameras: &Path, scan: Option<&Path>) -> Option<PathBuf> {
    let above_scan = scan.map(ancestors).unwrap_or_default();
    let mut around_scan = above_scan.iter().take(3).map(|it| it.join(RUN_FILE));
    if let Some(file) = around_scan.find(|file| file.is_file()) {
        return Some(file);
    }

    let above_cameras = ancestors(cameras);
    let is_in_model = |name: &OsStr| ["0", "sparse", "colmap"].iter().any(|it| name == *it);
    let mut names = above_cameras.iter().filter_map(|it| it.file_name());
    let dataset = Path::new(names.find(|name| !is_in_model(name))?);
    let is_on_dataset = |run: &Path| match configured_dataset(run) {
        Some(data) if data.extension() == Some("json".as_ref()) => {
            data.parent().is_some_and(|it| it.ends_with(dataset))
        }
        Some(data) => data.ends_with(dataset),
        // An experiment is named after its dataset.
        None => run.iter().nth_back(2) == dataset.file_stem(),
    };
    let rank = |run: &PathBuf| {
        let method = run.iter().nth_back(1).unwrap_or_default();
        let makes_splats = method.to_string_lossy().contains("splat");
        (makes_splats, run.file_name().map(OsStr::to_owned))
    };
    let newest = above_scan.iter().chain(&above_cameras).find_map(|root| {
        subfolders(&root.join("outputs"))
            .flat_map(|experiment| subfolders(&experiment))
            .flat_map(|method| subfolders(&method))
            .filter(|run| run.join(RUN_FILE).is_file() && is_on_dataset(run))
            .max_by_key(rank)
    });
    Some(newest?.join(RUN_FILE))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_read_as_pyyaml_writes_them() {
        let written = ["plain", "'it''s'", r#""caf\xE9""#, r#""\u6559\U0001F600""#];
        let read = written.map(super::yaml_string);
        assert_eq!(read, ["plain", "it's", "café", "教😀"]);
    }
}
