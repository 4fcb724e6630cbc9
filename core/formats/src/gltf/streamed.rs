//! Buffer views that stay on disk and are read a block at a time, as those of splats are.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::SeekFrom;
use std::ops::Range;

use super::accessors::{Column, Views};
use super::container::{Container, Slice, open_uri};
use crate::{Cause, File, Siblings, read_bytes};

pub(super) struct Reader<'a> {
    pub(super) container: &'a Container,
    own: &'a mut dyn File,
    siblings: Siblings<'a>,
    /// Each with its length.
    opened: HashMap<usize, (Box<dyn File>, u64)>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        container: &'a Container,
        own: &'a mut dyn File,
        siblings: Siblings<'a>,
    ) -> Self {
        Self {
            container,
            own,
            siblings,
            opened: HashMap::new(),
        }
    }

    /// A buffer's file, and the part of it that is the buffer.
    fn buffer(&mut self, index: usize) -> Result<(&mut dyn File, Range<u64>), Cause> {
        let Some(uri) = self.container.json["buffers"][index]["uri"].as_str() else {
            return Ok((self.own, self.container.own_buffer.clone()));
        };
        let (file, len) = match self.opened.entry(index) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut file = open_uri(uri, self.siblings)?;
                let len = file.seek(SeekFrom::End(0))?;
                new.insert((file, len))
            }
        };
        Ok((file, 0..*len))
    }

    /// A view's file, and the part of it that is the view.
    fn view(&mut self, index: usize) -> Result<(&mut dyn File, Range<u64>), Cause> {
        let slice = Slice::read(&self.container.json["bufferViews"][index])?;
        let (file, buffer) = self.buffer(slice.buffer)?;
        Ok((file, slice.within(buffer)?))
    }

    /// The rows of `len` splats, for [`Column::get`].
    pub(super) fn block(
        &mut self,
        column: &Column,
        first: usize,
        len: usize,
    ) -> Result<Vec<u8>, Cause> {
        match column.span(first, len) {
            Some(span) => self.copy(span.view, span.start, span.len),
            None => Ok(Vec::new()),
        }
    }

    pub(super) fn column(
        &mut self,
        name: &str,
        index: &serde_json::Value,
        shapes: &[&str],
    ) -> Result<Column, Cause> {
        let name = format!("its splats' attribute {name}");
        Column::read(&self.container.json, index, &name, shapes, self)
    }
}

impl Views for Reader<'_> {
    fn len(&mut self, view: usize) -> Result<u64, Cause> {
        let (_, range) = self.view(view)?;
        Ok(range.end - range.start)
    }

    fn copy(&mut self, view: usize, start: u64, len: u64) -> Result<Vec<u8>, Cause> {
        let (file, range) = self.view(view)?;
        file.seek(SeekFrom::Start(range.start + start))?;
        read_bytes(file, len)
    }
}
