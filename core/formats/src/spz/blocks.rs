//! Reads a large SPZ file a block of splats at a time.
//!
//! A splat is spread over six arrays, so each array has a decoder of its own. Under one gzip, each
//! must first inflate all that comes before its array, so small files are better read whole.

use std::cell::RefCell;
use std::io::{self, BufReader, Read, SeekFrom};
use std::ops::Range;

use flate2::bufread::GzDecoder;
use tidemark_graph::scan::{SplatSink, Traits};

use super::{HEADER_BYTES, Header, Packed, read_extensions, read_table};
use crate::{Cause, Source, corrupt, read_bytes};

const BLOCK_SPLATS: usize = 1 << 17;
const BUFFER_BYTES: usize = 1 << 20;

/// A part of a file that several decoders share.
struct Section<'a, 'b> {
    file: &'a RefCell<&'b mut dyn Source>,
    range: Range<u64>,
}

impl Read for Section<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.borrow_mut();
        file.seek(SeekFrom::Start(self.range.start))?;
        let len = Read::take(&mut **file, self.range.end - self.range.start).read(buffer)?;
        self.range.start += len as u64;
        Ok(len)
    }
}

/// `header` is that of `file`, which is no tree, and is gzipped unless its version is 4.
pub(super) fn read(
    file: &mut dyn Source,
    len: u64,
    header: Header,
    sink: &mut impl SplatSink,
) -> Result<Traits, Cause> {
    let file = &RefCell::new(file);
    let section = |range| BufReader::with_capacity(BUFFER_BYTES, Section { file, range });
    let mut decoders = Vec::<Box<dyn Read>>::new();
    let mut extensions = None;
    if header.version == 4 {
        let table = read_table(&mut section(HEADER_BYTES..len), &header, len)?;
        let mut start = table.end;
        for (packed, size) in table.packed_sizes.into_iter().zip(header.array_sizes()) {
            let stream = section(start..start.saturating_add(packed));
            decoders.push(Box::new(zrip::FrameDecoder::with_limit(
                stream,
                size as usize,
            )));
            start += packed;
        }
        extensions = Some(table.extensions);
    } else {
        let mut start = HEADER_BYTES;
        for size in header.array_sizes() {
            let mut decoder = GzDecoder::new(section(0..len));
            io::copy(&mut (&mut decoder).take(start), &mut io::sink())?;
            decoders.push(Box::new(decoder));
            start += size;
        }
    }

    sink.begin(header.sh_degree);
    let mut packed = Packed::new(header, Default::default(), &[]);
    for first in (0..header.count).step_by(BLOCK_SPLATS) {
        let count = BLOCK_SPLATS.min(header.count - first);
        for (index, width) in header.widths().into_iter().enumerate() {
            packed.arrays[index] = read_bytes(&mut decoders[index], (count * width) as u64)?;
        }
        sink.push(count, None, |index| packed.splat(index))?;
    }

    let Some(extensions) = extensions else {
        return Ok(header.traits(&read_extensions(&mut decoders[5], &header)?));
    };
    // Reading to the end also makes a decoder verify its checksum.
    for (mut decoder, size) in decoders.into_iter().zip(header.array_sizes()) {
        if size > 0 && decoder.read(&mut [0])? > 0 {
            return Err(corrupt("a zstd stream of the SPZ data is too long"));
        }
    }
    Ok(header.traits(&extensions))
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use tidemark_graph::Runtime;
    use tidemark_graph::random::Random;
    use tidemark_graph::scan::{Splat, SplatTransform};

    use super::super::{FRAME_EXTENSION, HAS_EXTENSIONS};
    use super::*;

    /// Takes a hash of every splat.
    #[derive(Default, PartialEq)]
    struct Hashes(Vec<u64>);

    impl SplatSink for Hashes {
        fn begin(&mut self, _: u32) {}

        fn push(
            &mut self,
            count: usize,
            _: Option<&SplatTransform>,
            splat: impl Fn(usize) -> Splat + Sync,
        ) -> io::Result<()> {
            self.0.extend((0..count).map(splat).map(|it| {
                let sum = it.scale + it.colour + it.rotation.xyz() + it.opacity + it.sh[2][2];
                (it.centre + sum.as_dvec3()).element_sum().to_bits()
            }));
            Ok(())
        }
    }

    /// Random splats in more than one block, with z up.
    fn file(version: u32, sh_degree: u32) -> (Header, Vec<u8>) {
        let count = BLOCK_SPLATS + 5;
        let streams = if sh_degree > 0 { 6 } else { 5 };
        let header = Header {
            version,
            count,
            sh_degree,
            fraction_bits: 12,
            flags: HAS_EXTENSIONS,
            streams,
        };
        let mut random = Random::new(version);
        let mut array = |size| Vec::from_iter((0..size).map(|_| (random.unit() * 4.0) as u8));
        let arrays = header.array_sizes().map(&mut array);
        let word = u32::to_le_bytes;
        let start = [
            *b"NGSP",
            word(version),
            word(count as u32),
            [sh_degree as u8, 12, HAS_EXTENSIONS, streams],
        ];
        let frame = [FRAME_EXTENSION, 4, 12].map(word).concat();
        if version < 4 {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(&[start.concat(), arrays.concat(), frame].concat())
                .unwrap();
            return (header, gzip.finish().unwrap());
        }
        let mut table = Vec::new();
        let mut streams = Vec::new();
        for array in arrays.iter().filter(|array| !array.is_empty()) {
            let stream = zrip::compress(array, 1).unwrap();
            table.extend(
                [stream.len(), array.len()]
                    .map(|len| (len as u64).to_le_bytes())
                    .concat(),
            );
            streams.extend(stream);
        }
        let table_offset = [44, 0, 0, 0].map(word).concat();
        (
            header,
            [start.concat(), table_offset, frame, table, streams].concat(),
        )
    }

    #[test]
    fn blocks_give_what_a_whole_read_gives_and_notice_a_cut() {
        for (version, sh_degree) in [(3, 0), (3, 1), (4, 0), (4, 1)] {
            let (header, bytes) = file(version, sh_degree);
            let len = bytes.len() as u64;
            let mut whole = Hashes::default();
            let runtime = Runtime::default();
            let (expected, _) =
                super::super::read(&mut Cursor::new(&bytes), len, &runtime, &mut whole).unwrap();
            let mut blocks = Hashes::default();
            let traits = read(&mut Cursor::new(&bytes), len, header, &mut blocks).unwrap();
            assert!(blocks == whole && whole.0.len() == header.count);
            assert!(traits.is_up_stated && traits.upright == expected.upright);

            let cut = &bytes[..bytes.len() - 3];
            assert!(
                read(
                    &mut Cursor::new(cut),
                    len - 3,
                    header,
                    &mut Hashes::default()
                )
                .is_err()
            );
        }
    }
}
