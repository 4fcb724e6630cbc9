//! Reads PLY rows of any encoding into one form: little-endian, packed, and without their lists.

use std::io::{self, Read, SeekFrom};

use tidemark_graph::memory;

use super::header::{Element, Encoding, Scalar};
use crate::{BLOCK_BYTES, Cause, Source, corrupt};

/// Longer than any number needs.
const MAX_WORD_BYTES: usize = 400;

pub(super) struct RowReader<'a> {
    file: &'a mut dyn Source,
    encoding: Encoding,
    word: Vec<u8>,
}

impl<'a> RowReader<'a> {
    pub(super) fn new(file: &'a mut dyn Source, encoding: Encoding) -> Self {
        Self {
            file,
            encoding,
            word: Vec::new(),
        }
    }

    /// Reads the next element, calling `take` with each block of whole rows.
    pub(super) fn blocks(
        &mut self,
        element: &Element,
        mut take: impl FnMut(&[u8]) -> std::io::Result<()>,
    ) -> Result<(), Cause> {
        let mut left = if element.properties.is_empty() {
            0
        } else {
            element.rows
        };
        let mut block = Vec::new();
        while left > 0 {
            let rows = left.min((BLOCK_BYTES / element.stride().max(1)).max(1) as u64);
            self.read(element, rows as usize, &mut block)?;
            take(&block)?;
            left -= rows;
        }
        Ok(())
    }

    /// Steps over the next element.
    pub(super) fn skip(&mut self, element: &Element) -> Result<(), Cause> {
        if !self.is_packed(element) {
            return self.blocks(element, |_| Ok(()));
        }
        let end = self.position()? + element.rows * element.stride() as u64;
        self.seek(end)
    }

    pub(super) fn position(&mut self) -> Result<u64, Cause> {
        Ok(self.file.stream_position()?)
    }

    /// Goes back or on to the [position](Self::position) of a row.
    pub(super) fn seek(&mut self, position: u64) -> Result<(), Cause> {
        self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    /// Makes `block` the next `rows` rows.
    pub(super) fn read(
        &mut self,
        element: &Element,
        rows: usize,
        block: &mut Vec<u8>,
    ) -> Result<(), Cause> {
        if self.is_packed(element) {
            memory::resize(block, rows * element.stride(), 0)?;
            return Ok(self.file.read_exact(block)?);
        }
        block.clear();
        memory::reserve(block, rows * element.stride())?;
        (0..rows).try_for_each(|_| self.row(element, block))
    }

    /// Whether the file already has an element's rows in the form that is wanted.
    fn is_packed(&self, element: &Element) -> bool {
        self.encoding == Encoding::LittleEndian
            && element.properties.iter().all(|it| it.list.is_none())
    }

    fn row(&mut self, element: &Element, out: &mut Vec<u8>) -> Result<(), Cause> {
        for property in &element.properties {
            match property.list {
                None => property.scalar.encode(self.value(property.scalar)?, out),
                Some(length) => (0..self.value(length)? as u64)
                    .try_for_each(|_| self.value(property.scalar).map(drop))?,
            }
        }
        Ok(())
    }

    fn value(&mut self, scalar: Scalar) -> Result<f64, Cause> {
        if self.encoding == Encoding::Ascii {
            return self.number();
        }
        let bytes = &mut [0; 8][..scalar.size()];
        self.file.read_exact(bytes)?;
        if self.encoding == Encoding::BigEndian {
            bytes.reverse();
        }
        Ok(scalar.decode(bytes))
    }

    fn number(&mut self) -> Result<f64, Cause> {
        let is_space = |byte: &io::Result<u8>| byte.as_ref().is_ok_and(u8::is_ascii_whitespace);
        self.word.clear();
        for byte in self
            .file
            .bytes()
            .skip_while(is_space)
            .take_while(|byte| !is_space(byte))
            .take(MAX_WORD_BYTES)
        {
            self.word.push(byte?);
        }
        match String::from_utf8_lossy(&self.word) {
            word if word.is_empty() => Err(Cause::CutOff),
            // Microsoft's C library writes `nan(ind)` and the like.
            word if word.trim_start_matches('-').starts_with("nan(") => Ok(f64::NAN),
            word => word
                .parse()
                .map_err(|_| corrupt(format!("the PLY data has {word:?} where a number belongs"))),
        }
    }
}
