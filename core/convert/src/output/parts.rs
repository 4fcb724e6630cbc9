//! The files of a SOG scan in a folder, other than its index.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tidemark_formats::{inner_path, named_files};

use super::temporary::PREFIX;
use crate::error::Result;

/// New parts, which are removed again unless they are [kept](Self::keep).
pub(crate) struct Parts {
    folder: PathBuf,
    staging: TempDir,
    moved: Vec<PathBuf>,
}

impl Parts {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        let staging = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder)?;
        Ok(Self {
            folder: folder.into(),
            staging,
            moved: Vec::new(),
        })
    }

    /// Adds the file that `write` fills. `name` is as the index will give it, but for a suffix.
    pub(crate) fn add(
        &self,
        name: &str,
        write: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let path = self.staging.path().join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        let mut file = File::create_new(path)?;
        write(&mut file)?;
        Ok(file.sync_all()?)
    }

    /// `name` with `suffix` on the stem of its first component.
    pub(crate) fn renamed(name: &str, suffix: &str) -> String {
        let (stem, rest) = name.split_at(name.find(['/', '.']).unwrap_or(name.len()));
        format!("{stem}{suffix}{rest}")
    }

    /// Moves the parts into the folder, with the first suffix that makes all their names free, and
    /// returns it.
    pub(super) fn move_out(&mut self) -> io::Result<String> {
        let mut names = Vec::new();
        for entry in self.staging.path().read_dir()? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        let target = |name: &str, suffix: &str| self.folder.join(Self::renamed(name, suffix));
        let mut suffix = String::new();
        let mut number = 1;
        while names
            .iter()
            .any(|name| target(name, &suffix).symlink_metadata().is_ok())
        {
            number += 1;
            suffix = format!("-{number}");
        }
        for name in &names {
            let target = target(name, &suffix);
            fs::rename(self.staging.path().join(name), &target)?;
            self.moved.push(target);
        }
        Ok(suffix)
    }

    pub(super) fn keep(mut self) {
        self.moved.clear();
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        for path in &self.moved {
            _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        }
    }
}

/// The canonical paths of the files that an index names, and of those that they name.
pub(super) fn named_by(index: &Path) -> Vec<PathBuf> {
    let folder = index.with_file_name("").canonicalize().unwrap_or_default();
    let mut parts = named_directly(&folder.join(index.file_name().unwrap_or_default()));
    let units = parts.iter().filter(|part| part.ends_with("meta.json"));
    let images = Vec::from_iter(units.flat_map(|unit| named_directly(unit)));
    parts.extend(images);
    parts
}

/// What lies behind a symbolic link may be shared with another scan, and is left out.
fn named_directly(index: &Path) -> Vec<PathBuf> {
    let names = File::open(index).map_or(Vec::new(), |mut file| named_files(&mut file));
    let inside = names.iter().filter_map(|name| inner_path(name).ok());
    let paths = inside.map(|name| {
        index
            .with_file_name("")
            .join(PathBuf::from_iter(name.split('/')))
    });
    paths
        .filter(|path| path.is_file() && path.canonicalize().is_ok_and(|it| it == *path))
        .collect()
}

/// Removes files, and the folders below `root` that this empties. The new scan is in place by now,
/// so a failure is no error.
pub(super) fn remove(files: impl Iterator<Item = PathBuf>, root: &Path) {
    let root = root.canonicalize().unwrap_or_default();
    for file in files {
        _ = fs::remove_file(&file);
        for folder in file
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != root)
        {
            _ = fs::remove_dir(folder);
        }
    }
}
