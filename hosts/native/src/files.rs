//! Files on disk. Whatever was read is remembered, so that no output replaces an input.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use tidemark_core::Runtime;
use tidemark_core::scene::{self, Library};

/// A file this large shows a bar on a terminal while it is read.
const PROGRESS_BYTES: u64 = 32 << 20;

/// Clones share what they remember.
#[derive(Clone, Default)]
pub(crate) struct Files {
    inputs: Arc<Mutex<Vec<PathBuf>>>,
    /// Of the last large file that was opened.
    progress: Arc<Mutex<WeakProgressBar>>,
}

impl Files {
    /// By their canonical paths.
    fn inputs(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.inputs().extend(path.canonicalize());
        fs::read(path).context(path.display().to_string())
    }

    /// `subject` is found even if its name is not Unicode.
    pub(crate) fn library(&self, subject: &Path, runtime: &Runtime) -> Library {
        let (files, subject) = (self.clone(), subject.to_owned());
        Library::new(runtime, move |name| {
            let path = if name == subject.to_string_lossy() { &subject } else { Path::new(name) };
            files.inputs().extend(path.canonicalize());
            let (file, len) = (scene::open_path(path)?, path.metadata()?.len());
            if len < PROGRESS_BYTES {
                return Ok(file);
            }
            let style =
                ProgressStyle::with_template("loading {wide_bar} {bytes}/{total_bytes}").map_err(io::Error::other)?;
            let bar = ProgressBar::new(len).with_style(style).with_finish(ProgressFinish::AndClear);
            *files.progress.lock().unwrap_or_else(PoisonError::into_inner) = bar.downgrade();
            Ok(Box::new(bar.wrap_read(file)))
        })
    }

    /// How much of a large file has been read, in percent, while it is open.
    pub(crate) fn percent_read(&self) -> Option<u64> {
        let bar = self.progress.lock().unwrap_or_else(PoisonError::into_inner).upgrade()?;
        Some(100 * bar.position() / bar.length()?)
    }

    /// Writes beside `path` and then renames, so that a failure leaves what was there.
    pub(crate) fn replace(&self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let target = self.target(path)?;
        let written = beside(&target).and_then(|mut file| {
            write(file.as_file_mut())?;
            Ok(file.persist(&target).map(drop)?)
        });
        written.context(path.display().to_string())
    }

    /// Fails now if [`replace`](Self::replace) would fail later, after a long run.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        beside(&self.target(path)?).map(drop).context(path.display().to_string())
    }

    fn target(&self, path: &Path) -> Result<PathBuf> {
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        ensure!(!self.inputs().contains(&target), "{}: the output would replace the input", path.display());
        Ok(target)
    }
}

fn beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(".tidemark").make_in(path.parent().unwrap_or(Path::new("")), create)
}

/// `tidemark.png` in this folder, or the first such name with a number that is free.
pub(crate) fn free_picture_name() -> PathBuf {
    let name =
        |number| PathBuf::from(if number == 1 { "tidemark.png".into() } else { format!("tidemark-{number}.png") });
    (1u64..).map(name).find(|path| !path.exists()).unwrap_or_default()
}
