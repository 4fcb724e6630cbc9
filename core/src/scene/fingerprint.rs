//! Fingerprints a file, to tell it from another of the same name without reading all of a large
//! one.

use std::collections::BTreeMap;
use std::io::{self, SeekFrom};

use serde::{Deserialize, Serialize};

use super::File;

/// A file larger than these is sampled at even steps from its start to its end. PNGs rely on both
/// numbers.
const BLOCKS: u64 = 64;
const BLOCK_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) struct Fingerprint {
    bytes: u64,
    crc32: u32,
}

/// That of a file, and of each that it names, by its path from that file's folder.
pub(super) type Fingerprints = (Fingerprint, BTreeMap<String, Fingerprint>);

impl Fingerprint {
    pub(super) fn of(file: &mut dyn File) -> io::Result<Self> {
        let bytes = file.seek(SeekFrom::End(0))?;
        let is_sampled = bytes > BLOCKS * BLOCK_BYTES;
        let mut crc = flate2::Crc::new();
        let mut block = Vec::new();
        for index in 0..BLOCKS.min(bytes.div_ceil(BLOCK_BYTES)) {
            let start = if is_sampled {
                index * (bytes - BLOCK_BYTES) / (BLOCKS - 1)
            } else {
                index * BLOCK_BYTES
            };
            block.resize(BLOCK_BYTES.min(bytes - start) as usize, 0);
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut block)?;
            crc.update(&block);
        }
        Ok(Self {
            bytes,
            crc32: crc.sum(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn of(bytes: &[u8]) -> Fingerprint {
        Fingerprint::of(&mut Cursor::new(bytes)).unwrap()
    }

    #[test]
    fn a_small_file_has_its_crc_and_a_large_one_that_of_its_samples() {
        assert_eq!(
            of(b"123456789"),
            Fingerprint {
                bytes: 9,
                crc32: 0xcbf4_3926
            }
        );
        assert_eq!(of(b""), Fingerprint { bytes: 0, crc32: 0 });
        let large = Vec::from_iter((0..127 << 16).map(|index: u32| (index % 251) as u8));
        let every_other_block = Vec::from_iter(large.chunks(1 << 16).step_by(2).flatten().copied());
        assert_eq!(
            of(&large),
            Fingerprint {
                bytes: 127 << 16,
                ..of(&every_other_block)
            }
        );
    }
}
