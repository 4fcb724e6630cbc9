//! One input on disk.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use tidemark_core::scene::open_path;
use tidemark_formats::{self as formats, Cause, Format, LoadError, SOG_FILES, ply};
use tidemark_graph::scan::Traits;

use super::sink::Sink;
use crate::error::Result;
use crate::job::Job;
use crate::output::Output;

pub(super) struct Source {
    index: PathBuf,
}

impl Source {
    /// A folder stands for the SOG scan in it.
    pub(super) fn find(path: &Path) -> Result<Self, LoadError> {
        let mut index = path.to_owned();
        if path.is_dir() {
            let has = |name: &str| path.join(name).exists();
            let name = SOG_FILES.into_iter().find(|name| has(name));
            if let (None, Some(format)) = (name, formats::foreign_folder(has)) {
                return Err(LoadError::new(
                    &path.to_string_lossy(),
                    Cause::Foreign(format),
                ));
            }
            index.push(name.unwrap_or(SOG_FILES[0]));
        }
        let source = Self { index };
        source.open()?;
        Ok(source)
    }

    /// The scan's only file, or the one that names the others.
    pub(super) fn index(&self) -> &Path {
        &self.index
    }

    pub(super) fn name(&self) -> String {
        self.index.to_string_lossy().into()
    }

    fn open(&self) -> Result<Box<dyn formats::File>, LoadError> {
        open_path(&self.index).map_err(|error| LoadError::new(&self.name(), error))
    }

    /// Sends the splats to `sink`, and protects every file that they came from against `output`.
    pub(super) fn read(
        &self,
        sink: &mut Sink<'_>,
        output: Option<&mut Output>,
        job: &Job<'_>,
    ) -> Result<(Traits, Format)> {
        let opened = RefCell::new(Vec::new());
        let siblings = |name: &str| {
            let path = self.index.with_file_name(name);
            opened.borrow_mut().push(path.clone());
            open_path(&path)
        };
        let name = self.name();
        let mut file = self.open()?;
        let read = match ply::read_parameters(&mut file, sink) {
            Ok(Some(traits)) => Ok((traits, Format::Ply)),
            Ok(None) => formats::read_splats(&name, file, &siblings, &job.runtime, sink),
            Err(cause) => Err(LoadError::new(&name, cause)),
        };
        if let Some(error) = sink.failure.take() {
            return Err(error);
        }
        if let Some(output) = output {
            for path in opened.take() {
                output.protect(&path)?;
            }
        }
        Ok(read?)
    }

    /// Whether a glTF file has more than splats to draw.
    pub(super) fn has_meshes(&self) -> bool {
        self.open().is_ok_and(|mut file| {
            formats::model_contents(&mut file).is_ok_and(|(_, has_meshes)| has_meshes)
        })
    }
}
