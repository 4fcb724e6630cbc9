//! Lossless WebP (RFC 9649) for images whose pixels are data.
//!
//! Such pixels are close to noise, and are related only to the one before. So this chooses between
//! two transforms, and then codes runs and literals in two passes, without holding the image. The
//! encoder of `image-webp` always predicts from the row above, and that makes a scan a fifth larger.

use std::io::{self, Write};

use super::huffman::{Code, codes};
use crate::error::Result;
use crate::job::Job;
use crate::spill::Spill;

/// Red, green, blue and alpha.
pub(super) type Pixel = [u8; 4];

const GREEN: usize = 1;
/// The alphabets of a pixel's channels, in the order in which they are written.
const CHANNEL_ORDER: [usize; 4] = [GREEN, 0, 2, 3];
/// Green's alphabet has the lengths of copies after its 256 values.
const GREEN_SYMBOLS: usize = 256 + 24;
/// The distance symbol that means the previous pixel.
const PREVIOUS_PIXEL: u32 = 1;
/// A shorter run is cheaper as literals.
const MIN_RUN: usize = 2;
const MAX_RUN: usize = 4096;
/// Pixels are coded in bands of this many rows.
const BAND_ROWS: usize = 16;
/// The transforms are tried on about this many bands.
const TRIAL_BANDS: usize = 4;

/// An encoded image.
pub(super) struct Webp {
    /// The VP8L bitstream.
    stream: Spill,
}

impl Webp {
    /// `pixels` holds whole rows, and neither side is over 16,384.
    pub(super) fn encode(pixels: &Spill, width: usize, job: &Job<'_>) -> Result<Self> {
        let image = Image { pixels, width };
        let transforms = image.best_transforms()?;
        let mut counts = Counts::new();
        for band in image.bands() {
            job.check()?;
            counts.add(&image.residuals(band, transforms)?);
        }

        let mut out = BitWriter::default();
        out.header(width, image.height());
        out.transforms(transforms);
        // No colour cache, and one set of codes for the whole image.
        out.put(0, 2);
        let mut tables: [Vec<Code>; 4] = Default::default();
        for channel in CHANNEL_ORDER {
            tables[channel] = out.prefix_code(&counts.0[channel]);
        }
        out.lone_symbol(PREVIOUS_PIXEL);

        let mut stream = Spill::new(&job.scratch);
        for band in image.bands() {
            job.check()?;
            tokenise(&image.residuals(band, transforms)?, |token| {
                out.token(token, &tables)
            });
            stream.append(&out.bytes)?;
            out.bytes.clear();
        }
        stream.append(&out.finish())?;
        Ok(Self { stream })
    }

    pub(super) fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let len = self.stream.len() as u32;
        let padding = len % 2;
        let riff_len = 12 + len + padding;
        let header = [
            *b"RIFF",
            riff_len.to_le_bytes(),
            *b"WEBP",
            *b"VP8L",
            len.to_le_bytes(),
        ];
        out.write_all(header.as_flattened())?;
        for piece in self.stream.pieces() {
            out.write_all(&piece?)?;
        }
        out.write_all(&[0][..padding as usize])
    }
}

#[derive(Clone, Copy, Default)]
struct Transforms {
    subtracts_green: bool,
    predicts_from_left: bool,
}

struct Image<'a> {
    pixels: &'a Spill,
    width: usize,
}

impl Image<'_> {
    fn row_bytes(&self) -> u64 {
        (self.width * size_of::<Pixel>()) as u64
    }

    fn height(&self) -> usize {
        (self.pixels.len() / self.row_bytes()) as usize
    }

    /// The first row of each band.
    fn bands(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        (0..self.height()).step_by(BAND_ROWS)
    }

    fn best_transforms(&self) -> io::Result<Transforms> {
        let mut best = (u64::MAX, Transforms::default());
        for choice in 0..4 {
            let transforms = Transforms {
                subtracts_green: choice & 1 != 0,
                predicts_from_left: choice & 2 != 0,
            };
            let mut counts = Counts::new();
            for band in self
                .bands()
                .step_by(self.bands().len().div_ceil(TRIAL_BANDS))
            {
                counts.add(&self.residuals(band, transforms)?);
            }
            let bits = counts.coded_bits();
            if bits < best.0 {
                best = (bits, transforms);
            }
        }
        Ok(best.1)
    }

    /// The transformed pixels of the band that starts at `first_row`.
    fn residuals(&self, first_row: usize, transforms: Transforms) -> io::Result<Vec<Pixel>> {
        // A row's first pixel is predicted from the one above it, so one more row is read.
        let rows =
            first_row.saturating_sub(1) as u64..self.height().min(first_row + BAND_ROWS) as u64;
        let bytes = self
            .pixels
            .read(rows.start * self.row_bytes()..rows.end * self.row_bytes())?;
        let mut pixels = bytes.as_chunks().0.to_vec();
        if transforms.subtracts_green {
            for pixel in &mut pixels {
                *pixel = subtract(*pixel, [pixel[GREEN], 0, pixel[GREEN], 0]);
            }
        }
        if transforms.predicts_from_left {
            let mut above = [0, 0, 0, 255];
            for row in pixels.chunks_mut(self.width) {
                let mut predicted = std::mem::replace(&mut above, row[0]);
                for pixel in row {
                    (predicted, *pixel) = (*pixel, subtract(*pixel, predicted));
                }
            }
        }
        if first_row > 0 {
            pixels.drain(..self.width);
        }
        Ok(pixels)
    }
}

fn subtract(pixel: Pixel, other: Pixel) -> Pixel {
    std::array::from_fn(|channel| pixel[channel].wrapping_sub(other[channel]))
}

#[derive(Clone, Copy)]
enum Token {
    Literal(Pixel),
    /// Repeats of the previous pixel: the length's symbol in green's alphabet, and its extra bits.
    Run(usize, Code),
}

fn tokenise(pixels: &[Pixel], mut emit: impl FnMut(Token)) {
    for equal in pixels.chunk_by(|a, b| a == b) {
        emit(Token::Literal(equal[0]));
        for run in equal[1..].chunks(MAX_RUN) {
            if run.len() < MIN_RUN {
                emit(Token::Literal(run[0]));
                continue;
            }
            // The symbol gives the top two bits of the length less one.
            let value = run.len() as u32 - 1;
            let len = value.ilog2().saturating_sub(1);
            let symbol = 256 + 2 * len + (value >> len);
            emit(Token::Run(
                symbol as usize,
                Code {
                    bits: value % (1 << len),
                    len,
                },
            ));
        }
    }
}

/// How often each symbol occurs in each channel's alphabet.
struct Counts([Vec<u64>; 4]);

impl Counts {
    fn new() -> Self {
        Self([256, GREEN_SYMBOLS, 256, 256].map(|symbols| vec![0; symbols]))
    }

    fn add(&mut self, residuals: &[Pixel]) {
        tokenise(residuals, |token| match token {
            Token::Literal(pixel) => {
                for (counts, value) in self.0.iter_mut().zip(pixel) {
                    counts[usize::from(value)] += 1;
                }
            }
            Token::Run(symbol, _) => self.0[GREEN][symbol] += 1,
        });
    }

    fn coded_bits(&self) -> u64 {
        let pairs = self
            .0
            .iter()
            .flat_map(|counts| codes(counts, MAX_CODE_BITS).into_iter().zip(counts));
        pairs.map(|(code, count)| u64::from(code.len) * count).sum()
    }
}

const MAX_CODE_BITS: u32 = 15;

#[derive(Default)]
struct BitWriter {
    bytes: Vec<u8>,
    /// Bits that are not yet in `bytes`, of which there are under 32.
    pending: u64,
    pending_len: u32,
}

impl BitWriter {
    fn put(&mut self, bits: u32, len: u32) {
        self.pending |= u64::from(bits) << self.pending_len;
        self.pending_len += len;
        if self.pending_len >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_len -= 32;
        }
    }

    fn code(&mut self, code: Code) {
        self.put(code.bits, code.len);
    }

    fn finish(mut self) -> Vec<u8> {
        self.bytes
            .extend(&self.pending.to_le_bytes()[..self.pending_len.div_ceil(8) as usize]);
        self.bytes
    }

    fn header(&mut self, width: usize, height: usize) {
        const SIGNATURE: u32 = 0x2f;
        self.put(SIGNATURE, 8);
        self.put(width as u32 - 1, 14);
        self.put(height as u32 - 1, 14);
        // Alpha is used, and the version is 0.
        self.put(1, 4);
    }

    fn transforms(&mut self, transforms: Transforms) {
        const PREDICTOR: u32 = 0;
        const SUBTRACT_GREEN: u32 = 2;
        const FROM_LEFT: u32 = 1;
        if transforms.subtracts_green {
            self.put(1, 1);
            self.put(SUBTRACT_GREEN, 2);
        }
        if transforms.predicts_from_left {
            self.put(1, 1);
            self.put(PREDICTOR, 2);
            // The largest blocks, then an image of their modes. That has no colour cache, and its
            // five alphabets have one symbol each, so its pixels take no bits.
            self.put(7, 3);
            self.put(0, 1);
            for symbol in [FROM_LEFT, 0, 0, 0, 0] {
                self.lone_symbol(symbol);
            }
        }
        self.put(0, 1);
    }

    /// A simple code, of one symbol of eight bits.
    fn lone_symbol(&mut self, symbol: u32) {
        self.put(0b101, 3);
        self.put(symbol, 8);
    }

    /// Describes the best code for `counts`, and returns it.
    fn prefix_code(&mut self, counts: &[u64]) -> Vec<Code> {
        const LENGTH_ORDER: [usize; 19] = [
            17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
        ];
        const MAX_LENGTH_CODE_BITS: u32 = 7;
        let table = codes(counts, MAX_CODE_BITS);
        if table.iter().all(|code| code.len == 0) {
            self.lone_symbol(counts.iter().position(|&count| count > 0).unwrap_or(0) as u32);
            return table;
        }
        // The lengths have a code of their own. Length 0 always counts, so that it has two symbols.
        let mut length_counts = [0; LENGTH_ORDER.len()];
        length_counts[0] = 1;
        for code in &table {
            length_counts[code.len as usize] += 1;
        }
        let length_codes = codes(&length_counts, MAX_LENGTH_CODE_BITS);
        self.put(0, 1);
        self.put(LENGTH_ORDER.len() as u32 - 4, 4);
        for length in LENGTH_ORDER {
            self.put(length_codes[length].len, 3);
        }
        // Every symbol of the alphabet follows.
        self.put(0, 1);
        for code in &table {
            self.code(length_codes[code.len as usize]);
        }
        table
    }

    fn token(&mut self, token: Token, tables: &[Vec<Code>; 4]) {
        match token {
            Token::Literal(pixel) => {
                // Two codes fit one write, which halves the unpredictable flushes.
                let code = |channel: usize| tables[channel][usize::from(pixel[channel])];
                for &[first, second] in CHANNEL_ORDER.as_chunks().0 {
                    let [first, second] = [code(first), code(second)];
                    self.put(
                        first.bits | second.bits << first.len,
                        first.len + second.len,
                    );
                }
            }
            Token::Run(symbol, extra) => {
                self.code(tables[GREEN][symbol]);
                self.code(extra);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use tidemark_graph::Runtime;
    use tidemark_graph::random::Random;

    use super::*;

    #[test]
    fn another_decoder_gives_back_every_kind_of_image() {
        let mut random = Random::new(3);
        let noise = Vec::from_iter((0..60_000).map(|_| (random.unit() * 2f64.powi(32)) as u32));
        let kinds: [&dyn Fn(usize) -> Pixel; 7] = [
            &|_| [9, 8, 7, 0],
            &|index| noise[index].to_le_bytes(),
            &|index| [noise[index] as u8; 4],
            &|index| (index as u32).to_le_bytes(),
            &|index| [index as u8; 4],
            &|index| noise[index.isqrt()].to_le_bytes(),
            // So skewed that the best code is too long.
            &|index| {
                [
                    (index + 1).trailing_zeros() as u8,
                    0,
                    noise[index].leading_zeros() as u8,
                    255,
                ]
            },
        ];
        let folder = tempfile::tempdir().unwrap();
        let job = Job::new(&Runtime::default(), folder.path(), &());
        for (number, kind) in kinds.into_iter().enumerate() {
            for (width, height) in [(1, 1), (4, 4), (3, 50), (1000, 60)] {
                let expected = Vec::from_iter((0..width * height).flat_map(kind));
                let mut pixels = Spill::new(folder.path());
                pixels.append(&expected).unwrap();
                let mut file = Vec::new();
                Webp::encode(&pixels, width, &job)
                    .unwrap()
                    .write_to(&mut file)
                    .unwrap();
                let mut found = vec![0; expected.len()];
                let mut decoder = image_webp::WebPDecoder::new(Cursor::new(file)).unwrap();
                decoder.read_image(&mut found).unwrap();
                assert!(found == expected, "kind {number} at {width}x{height}");
            }
        }
    }
}
