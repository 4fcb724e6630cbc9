//! The files that each view is written to.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use tidemark_core::cameras::View;

use crate::files::Files;
use crate::output::Outputs;
use crate::usage::UsageError;

/// Replaces `{name}` and `{index}`. A view's name is a plain relative path, so it stays where the
/// pattern puts it.
pub(super) fn fill_in(pattern: &Path, index: usize, view: &View) -> PathBuf {
    let fill = |text: &str| {
        // The name goes in last, since it may itself hold braces.
        let text = text.replace("{index}", &format!("{index:05}"));
        PathBuf::from(text.replace("{name}", &view.name))
    };
    let parts = pattern.iter();
    parts
        .map(|part| part.to_str().map_or_else(|| part.into(), fill))
        .collect()
}

/// Every file that will be written. No two may be the same, even where case is ignored.
pub(super) fn of_all(outputs: &Outputs, views: &[(usize, &View)]) -> Result<Vec<PathBuf>> {
    if outputs.is_piped() && views.len() > 1 {
        bail!(UsageError(
            "-o - takes one view: pick it with --views, or write files as 'DIR/{name}.png'".into()
        ));
    }
    let mut paths = Vec::new();
    let mut writers = HashMap::new();
    for pattern in outputs.patterns() {
        for &(index, view) in views {
            let path = fill_in(pattern, index, view);
            let folded = path::absolute(&path)?.to_string_lossy().to_lowercase();
            if let Some((other_pattern, other)) = writers.insert(folded, (pattern, &view.name)) {
                let advice = if other_pattern == pattern {
                    "put {name} in it, as in 'DIR/{name}.png'"
                } else {
                    "give each kind of output a folder of its own"
                };
                bail!(UsageError(format!(
                    "{}: the views {other} and {} would share this file; {advice}",
                    path.display(),
                    view.name
                )));
            }
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Makes the folders of these files, and fails now if one cannot be written to.
pub(super) fn make_folders(paths: &[PathBuf], files: &Files) -> Result<()> {
    let folders = paths.iter().filter_map(|path| Some((path.parent()?, path)));
    for (folder, path) in BTreeMap::from_iter(folders) {
        fs::create_dir_all(folder).context(folder.display().to_string())?;
        files.check(path)?;
    }
    Ok(())
}
