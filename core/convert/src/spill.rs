//! A growing array of bytes that moves to disk when it is large.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tidemark_graph::memory;

/// A dozen spills may be alive at once.
const MEMORY_BYTES: u64 = if cfg!(test) { 1 << 16 } else { 16 << 20 };
const COPY_BYTES: u64 = 1 << 20;

pub(crate) struct Spill {
    folder: PathBuf,
    len: u64,
    place: Place,
}

enum Place {
    Memory(Vec<u8>),
    /// It has no name, so even a killed process does not leave it behind.
    Disk(Mutex<File>),
}

impl Spill {
    pub(crate) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            len: 0,
            place: Place::Memory(Vec::new()),
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_at(self.len, bytes)
    }

    /// `start` is at most the length.
    pub(crate) fn write_at(&mut self, start: u64, bytes: &[u8]) -> io::Result<()> {
        self.len = self.len.max(start + bytes.len() as u64);
        if let Place::Memory(held) = &self.place
            && self.len > MEMORY_BYTES
        {
            let mut file = tempfile::tempfile_in(&self.folder)?;
            file.write_all(held)?;
            self.place = Place::Disk(Mutex::new(file));
        }
        match &mut self.place {
            Place::Memory(held) => {
                memory::resize(held, self.len as usize, 0)?;
                held[start as usize..][..bytes.len()].copy_from_slice(bytes);
                Ok(())
            }
            Place::Disk(file) => {
                let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))?;
                file.write_all(bytes)
            }
        }
    }

    pub(crate) fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = memory::zeroed((range.end - range.start) as usize)?;
        match &self.place {
            Place::Memory(held) => {
                bytes.copy_from_slice(&held[range.start as usize..range.end as usize]);
            }
            Place::Disk(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(range.start))?;
                file.read_exact(&mut bytes)?;
            }
        }
        Ok(bytes)
    }

    /// All of it, in pieces of `len` bytes and a remainder.
    pub(crate) fn chunks(&self, len: u64) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        (0..self.len)
            .step_by(len as usize)
            .map(move |start| self.read(start..self.len.min(start + len)))
    }

    /// All of it, in pieces of a size that suits copying.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        self.chunks(COPY_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_survive_the_move_to_disk_and_leave_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let mut spill = Spill::new(folder.path());
        let mut expected = Vec::new();
        for round in 0..100 {
            spill.append(&[round; 1000]).unwrap();
            expected.extend([round; 1000]);
            spill.write_at(7, &[round]).unwrap();
            expected[7] = round;
        }
        assert!(matches!(spill.place, Place::Disk(_)));
        assert_eq!(
            Vec::from_iter(spill.chunks(999).flat_map(Result::unwrap)),
            expected
        );
        drop(spill);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
