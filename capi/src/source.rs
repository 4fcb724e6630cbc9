//! A file that a host names, on disk or in memory.

use std::collections::HashMap;
use std::sync::Arc;

use tidemark_core::Runtime;
use tidemark_core::memory::claim;
use tidemark_core::scene::{Library, Scene};

use crate::failure::{Result, argument};
use crate::memory::{array, read, read_optional, text};
use crate::structs::tm_file;

/// A file's name, and copies of any files that came in memory.
pub(crate) struct Source {
    pub(crate) name: String,
    /// Whether a streamed SOG is read part by part.
    streams: bool,
    in_memory: HashMap<String, Arc<[u8]>>,
}

impl Source {
    pub(crate) unsafe fn read(first: *const tm_file) -> Result<Self> {
        // SAFETY: the caller's promise, which covers the whole list.
        unsafe {
            let name = |file: &tm_file| {
                text(file.name)?
                    .map(String::from)
                    .ok_or_else(|| argument("a file needs a name"))
            };
            let first = read(first)?;
            let mut source = Self {
                name: name(&first)?,
                streams: false,
                in_memory: HashMap::new(),
            };
            let mut next = Some(first).filter(|it| !it.bytes.is_null());
            while let Some(file) = next {
                let bytes = array(file.bytes, file.length)?;
                claim(bytes.len())?;
                let earlier = source.in_memory.insert(name(&file)?, bytes.into());
                if earlier.is_some() {
                    return Err(argument("two files have one name"));
                }
                next = read_optional(file.next)?;
            }
            Ok(source)
        }
    }

    pub(crate) fn streaming(self, streams: bool) -> Self {
        Self { streams, ..self }
    }

    /// Where the file and its parts are found.
    pub(crate) fn library(self, runtime: &Runtime) -> Library {
        let library = if self.in_memory.is_empty() {
            Library::on_disk(runtime)
        } else {
            Library::in_memory(runtime, self.in_memory)
        };
        if self.streams {
            library.streaming()
        } else {
            library
        }
    }

    /// The scene that shows the file, and its library.
    pub(crate) fn scene(self, runtime: &Runtime) -> Result<(Scene, Library)> {
        let name = self.name.clone();
        let library = self.library(runtime);
        Ok((library.scene(&name)?, library))
    }
}
