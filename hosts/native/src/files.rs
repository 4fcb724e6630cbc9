//! Files on disk. Whatever was read is remembered, so that no output replaces an input.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tidemark_convert::temporary_beside;
use tidemark_core::Runtime;
use tidemark_core::scene::{self, Library};

/// A file this large shows its progress while it is read.
pub(crate) const PROGRESS_BYTES: u64 = 32 << 20;

/// A file's length, and when it was last written.
pub(crate) type Stamp = Option<(u64, SystemTime)>;

/// Clones share what they remember.
#[derive(Clone, Default)]
pub(crate) struct Files {
    /// Where else to look for the files of a PNG's scene.
    search_folders: Vec<String>,
    inputs: Arc<Mutex<HashMap<PathBuf, Stamp>>>,
}

impl Files {
    pub(crate) fn new(search_folders: &[String]) -> Self {
        Self {
            search_folders: search_folders.into(),
            ..Self::default()
        }
    }

    /// By their canonical paths, as they were when they were last opened.
    fn inputs(&self) -> MutexGuard<'_, HashMap<PathBuf, Stamp>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a file as an input.
    pub(crate) fn remember(&self, path: &Path) {
        if let Ok(path) = path.canonicalize() {
            let stamp = stamp(&path);
            self.inputs().insert(path, stamp);
        }
    }

    /// Whether an input has been written since it was read, as a trainer's output is while a window
    /// shows it.
    pub(crate) fn has_changed(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| {
            self.inputs()
                .get(&path)
                .is_some_and(|read| *read != stamp(&path))
        })
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.remember(path);
        fs::read(path).context(path.display().to_string())
    }

    /// `subject` is found even if its name is not Unicode.
    pub(crate) fn library(&self, subject: &Path, runtime: &Runtime) -> Library {
        let files = self.clone();
        let subject = subject.to_owned();
        Library::concurrent(runtime, move |name| {
            let path = if name == subject.to_string_lossy() {
                &subject
            } else {
                Path::new(name)
            };
            files.remember(path);
            let file = scene::open_path(path)?;
            let len = path.metadata()?.len();
            if len < PROGRESS_BYTES {
                return Ok(file);
            }
            let style = ProgressStyle::with_template("loading {wide_bar} {bytes}/{total_bytes}")
                .map_err(io::Error::other)?;
            let bar = ProgressBar::new(len)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear);
            Ok(Box::new(bar.wrap_read(file)))
        })
        .with_search_folders(self.search_folders.clone())
        .with_picture_root("/")
    }

    /// Writes beside `path` and then renames, so that a failure leaves what was there.
    pub(crate) fn replace(
        &self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let target = self.target(path)?;
        let written = temporary_beside(&target).and_then(|mut file| {
            write(file.as_file_mut())?;
            Ok(file.persist(&target).map(drop)?)
        });
        written.context(path.display().to_string())
    }

    /// Fails now if [`replace`](Self::replace) would fail later, after a long run.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        temporary_beside(&self.target(path)?)
            .map(drop)
            .context(path.display().to_string())
    }

    fn target(&self, path: &Path) -> Result<PathBuf> {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        ensure!(
            !self.inputs().contains_key(&target),
            "{}: the output would replace the input",
            path.display()
        );
        Ok(target)
    }
}

pub(crate) fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// `tidemark.png` in this folder, or the first such name with a number that is free.
pub(crate) fn free_picture_name() -> PathBuf {
    let name = |number| {
        PathBuf::from(if number == 1 {
            "tidemark.png".into()
        } else {
            format!("tidemark-{number}.png")
        })
    };
    (1u64..)
        .map(name)
        .find(|path| !path.exists())
        .unwrap_or_default()
}
