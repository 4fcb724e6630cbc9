//! Puts the output in its place in one step, so that a failure leaves the old one whole.

mod format;
mod parts;
mod temporary;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use format::OutputFormat;
pub(crate) use parts::Parts;
pub use temporary::temporary_beside;

use crate::error::{Error, Result};
use crate::job::Job;

pub(crate) struct Output {
    /// Absolute, and with no symbolic link, unless it is the index of a folder.
    path: PathBuf,
    format: OutputFormat,
    /// The canonical paths of the files that have been read.
    inputs: HashSet<PathBuf>,
    /// The folders that were made for it, innermost first.
    new_folders: Vec<PathBuf>,
}

impl Output {
    /// Fails now if the output could not be written later, after a long run.
    pub(crate) fn prepare(path: &Path, format: OutputFormat) -> Result<Self> {
        let path = match path.canonicalize() {
            Ok(target) if !target.is_file() => {
                return Err(io::Error::other("it exists, and is not a regular file").into());
            }
            Ok(target) if !format.is_folder() => target,
            _ => std::path::absolute(path)?,
        };
        let mut output = Self {
            path,
            format,
            inputs: HashSet::new(),
            new_folders: Vec::new(),
        };
        if format.is_folder() {
            let missing = output
                .folder()
                .ancestors()
                .take_while(|folder| !folder.exists());
            output.new_folders = missing.map(PathBuf::from).collect();
            fs::create_dir_all(output.folder())?;
        }
        output.folder().metadata()?;
        temporary_beside(&output.path)?;
        Ok(output)
    }

    pub(crate) fn format(&self) -> OutputFormat {
        self.format
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Ensures that a file is neither replaced nor removed.
    pub(crate) fn protect(&mut self, input: &Path) -> Result<()> {
        if let Ok(input) = input.canonicalize() {
            if self.path.canonicalize().is_ok_and(|output| output == input) {
                return Err(Error::OutputIsInput);
            }
            self.inputs.insert(input);
        }
        Ok(())
    }

    /// Replaces the output by the file that `write` fills.
    pub(crate) fn replace(
        &self,
        job: &Job<'_>,
        write: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let mut file = temporary_beside(&self.path)?;
        write(file.as_file_mut())?;
        // Some file systems report a full disk only now.
        file.as_file().sync_all()?;
        job.check()?;
        file.persist(&self.path).map_err(io::Error::from)?;
        Ok(())
    }

    /// Replaces a scan of several files. The new parts take names that are free, so the old scan is
    /// whole until its index is replaced; only then are its parts removed.
    ///
    /// `index` is given the suffix that the parts' names got.
    pub(crate) fn replace_folder(
        &self,
        mut parts: Parts,
        job: &Job<'_>,
        index: impl FnOnce(&str) -> Vec<u8>,
    ) -> Result<()> {
        let old_parts = parts::named_by(&self.path);
        let suffix = parts.move_out()?;
        self.replace(job, |file| Ok(file.write_all(&index(&suffix))?))?;
        parts.keep();
        let spent = old_parts
            .into_iter()
            .filter(|part| !self.inputs.contains(part));
        parts::remove(spent, self.folder());
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // This removes only what is empty.
        for folder in &self.new_folders {
            _ = fs::remove_dir(folder);
        }
    }
}
