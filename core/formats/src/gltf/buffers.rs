//! A model's buffers, whole in memory and with meshopt's compression undone, so that any thread
//! can read any accessor.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::SeekFrom;
use std::ops::Range;

use glam::{Vec3, Vec4};
use serde_json::Value;
use tidemark_codecs::{Codec, MESHOPT_FILTERS, MESHOPT_MODES};
use tidemark_graph::{Runtime, memory};

use super::accessors::{Column, Views};
use super::allowance::Allowance;
use super::container::{Container, Slice, bad, items, open_uri, read_whole, required};
use super::extensions::MESHOPT;
use crate::{Cause, File, Siblings, codec_threads, corrupt, decode_with, read_bytes};

pub(super) struct Buffers<'a> {
    pub(super) json: &'a Value,
    pub(super) allowance: Allowance,
    /// The lengths of the model's file and of its buffers' files, together.
    pub(super) file_bytes: u64,
    /// Files, and then decoded views.
    blocks: Vec<Vec<u8>>,
    /// For each view, its block and its part of that.
    views: Vec<(usize, Range<usize>)>,
}

/// An accessor with its bytes.
pub(super) struct Elements<'a> {
    pub(super) column: Column,
    pub(super) bytes: &'a [u8],
}

impl Elements<'_> {
    pub(super) fn len(&self) -> usize {
        self.column.count
    }

    /// A missing fourth component is 1.
    #[inline]
    pub(super) fn vec4(&self, index: usize) -> Vec4 {
        self.column.get(self.bytes, 0, index)
    }

    #[inline]
    pub(super) fn vec3(&self, index: usize) -> Vec3 {
        self.vec4(index).truncate()
    }
}

/// The extension object of a view that is compressed.
fn compression(view: &Value) -> Option<&Value> {
    MESHOPT.iter().find_map(|it| view["extensions"].get(it))
}

impl<'a> Buffers<'a> {
    /// Reads each file that a view needs, once.
    pub(super) fn read(
        container: &'a Container,
        own: &mut dyn File,
        siblings: Siblings<'_>,
        runtime: &Runtime,
    ) -> Result<Self, Cause> {
        let json = &container.json;
        let mut file_bytes = own.seek(SeekFrom::End(0))?;
        let mut blocks = Vec::new();
        let mut block_of_uri = HashMap::new();
        let mut block_of_buffer = HashMap::new();
        let mut views = Vec::new();
        for view in items(&json["bufferViews"]) {
            let slice = Slice::read(compression(view).unwrap_or(view))?;
            // A data URI is too long to hash for every view.
            if let Entry::Vacant(new) = block_of_buffer.entry(slice.buffer) {
                let uri =
                    required(&json["buffers"], &slice.buffer.into(), "buffer")?["uri"].as_str();
                let block = *block_of_uri.entry(uri).or_insert(blocks.len());
                if block == blocks.len() {
                    blocks.push(match uri {
                        Some(uri) => read_whole(open_uri(uri, siblings)?)?,
                        None => read_own(own, &container.own_buffer)?,
                    });
                    file_bytes += uri.map_or(0, |_| blocks[block].len() as u64);
                }
                new.insert(block);
            }
            let block = block_of_buffer[&slice.buffer];
            let range = slice.within(0..blocks[block].len() as u64)?;
            views.push((block, range.start as usize..range.end as usize));
        }
        let mut buffers = Self {
            json,
            allowance: Allowance::for_geometry(file_bytes),
            file_bytes,
            blocks,
            views,
        };
        buffers.decompress(runtime)?;
        Ok(buffers)
    }

    fn decompress(&mut self, runtime: &Runtime) -> Result<(), Cause> {
        let mut jobs = Vec::new();
        for (index, view) in items(&self.json["bufferViews"]).enumerate() {
            if let Some(settings) = compression(view) {
                let parameters = meshopt_parameters(settings)
                    .ok_or_else(|| bad(format_args!("view {index} has wrong meshopt settings")))?;
                let [.., count, stride] = parameters;
                self.allowance.take(count as usize, stride as usize)?;
                jobs.push((index, parameters));
            }
        }
        let decoded = codec_threads(runtime).map(jobs.iter(), |(index, parameters)| {
            decode_with(Codec::Meshopt, parameters, self.view(*index)?)
        });
        for ((index, _), bytes) in jobs.into_iter().zip(decoded) {
            let bytes = bytes?;
            self.views[index] = (self.blocks.len(), 0..bytes.len());
            self.blocks.push(bytes);
        }
        Ok(())
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8], Cause> {
        let missing = || corrupt(format!("it names buffer view {index}, which is not there"));
        let (block, range) = self.views.get(index).ok_or_else(missing)?;
        Ok(&self.blocks[*block][range.clone()])
    }

    /// The accessor at `index`, whose type must be one of `shapes`.
    pub(super) fn elements(&self, index: &Value, shapes: &[&str]) -> Result<Elements<'_>, Cause> {
        let name = format!("accessor {index}");
        let column = Column::read(self.json, index, &name, shapes, &mut &*self)?;
        let bytes = match column.span(0, column.count) {
            Some(span) => &self.view(span.view)?[span.start as usize..],
            None => &[],
        };
        Ok(Elements { column, bytes })
    }

    /// All the numbers of an accessor, in order.
    pub(super) fn numbers(&self, index: &Value, shapes: &[&str]) -> Result<Vec<f32>, Cause> {
        let Elements { column, bytes } = self.elements(index, shapes)?;
        self.allowance.take(column.count, 4 * column.components)?;
        let mut numbers = memory::zeroed(column.count * column.components)?;
        for (row, out) in numbers.chunks_mut(column.components).enumerate() {
            column.decode(bytes, 0, row, out);
        }
        Ok(numbers)
    }
}

impl Views for &Buffers<'_> {
    fn len(&mut self, view: usize) -> Result<u64, Cause> {
        Ok(self.view(view)?.len() as u64)
    }

    fn copy(&mut self, view: usize, start: u64, len: u64) -> Result<Vec<u8>, Cause> {
        self.allowance.take(len as usize, 1)?;
        Ok(self.view(view)?[start as usize..][..len as usize].to_vec())
    }
}

fn read_own(file: &mut dyn File, range: &Range<u64>) -> Result<Vec<u8>, Cause> {
    if range.is_empty() {
        return Err(corrupt("a buffer has no data"));
    }
    file.seek(SeekFrom::Start(range.start))?;
    read_bytes(file, range.end - range.start)
}

fn meshopt_parameters(settings: &Value) -> Option<[u32; 4]> {
    let place = |names: &[&str], name| names.iter().position(|it| *it == name);
    let mode = place(&MESHOPT_MODES, settings["mode"].as_str()?)?;
    let filter = settings["filter"].as_str().unwrap_or(MESHOPT_FILTERS[0]);
    let filter = place(&MESHOPT_FILTERS, filter)?;
    let count = settings["count"].as_u64()?.try_into().ok()?;
    let stride = settings["byteStride"].as_u64()?.try_into().ok()?;
    Some([mode as u32, filter as u32, count, stride])
}
