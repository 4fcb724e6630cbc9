//! Fills a file in which each property of the splats has an array of its own.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::store::Store;

/// Writes `header`, and then arrays of these `lengths` in bytes. `encode` gives a block's part of
/// each array.
pub(super) fn write(
    file: &mut File,
    header: &[u8],
    lengths: &[u64],
    store: &Store,
    job: &Job<'_>,
    encode: impl Fn(Vec<Gaussian>) -> Vec<Vec<u8>> + Sync,
) -> Result<()> {
    file.write_all(header)?;
    let mut positions = Vec::new();
    let mut start = header.len() as u64;
    for length in lengths {
        positions.push(start);
        start += length;
    }
    store.map(job, Stage::Writing, encode, |parts| {
        for (position, part) in positions.iter_mut().zip(parts) {
            file.seek(SeekFrom::Start(*position))?;
            file.write_all(&part)?;
            *position += part.len() as u64;
        }
        Ok(())
    })
}
