//! The file formats of outputs. Samples are interleaved, and the top row comes first.

use std::io::{self, Cursor};
use std::path::Path;

use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, WritableImage};
use png::{BitDepth, ColorType};
use tidemark_core::Size;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Png,
    Ppm,
    Pfm,
    Npy,
    Exr,
}

impl Format {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Ppm => "ppm",
            Self::Pfm => "pfm",
            Self::Npy => "npy",
            Self::Exr => "exr",
        }
    }

    pub(super) fn is_named_by(self, path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case(self.extension()))
    }

    pub(super) fn holds_floats(self) -> bool {
        matches!(self, Self::Pfm | Self::Npy | Self::Exr)
    }
}

/// 16-bit samples are big-endian. `texts` become iTXt chunks.
pub(super) fn png(
    size: Size,
    colour: ColorType,
    bits: BitDepth,
    samples: &[u8],
    texts: &[(&str, String)],
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.width(), size.height());
    encoder.set_color(colour);
    encoder.set_depth(bits);
    encoder.set_compression(png::Compression::Fast);
    for (keyword, text) in texts {
        encoder.add_itxt_chunk((*keyword).into(), text.clone())?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(bytes)
}

pub(super) fn ppm(size: Size, rgb: &[u8]) -> Vec<u8> {
    let header = format!("P6\n{} {}\n255\n", size.width(), size.height());
    [header.as_bytes(), rgb].concat()
}

/// One channel.
pub(super) fn pfm(size: Size, samples: &[f32]) -> Vec<u8> {
    // A negative scale means little-endian, and the bottom row comes first.
    let mut bytes = format!("Pf\n{} {}\n-1.0\n", size.width(), size.height()).into_bytes();
    let rows = samples.chunks(size.width() as usize).rev();
    bytes.extend(rows.flatten().flat_map(|it| it.to_le_bytes()));
    bytes
}

/// NumPy's format 1.0. The shape is (height, width) for one channel, and else (height, width,
/// channels).
pub(super) fn npy(size: Size, samples: &[f32]) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    /// With the magic and its own length, this puts the samples at a multiple of 64 bytes.
    const HEADER_BYTES: u16 = 118;
    let shape = match samples.len() / size.area() {
        1 => format!("{}, {}", size.height(), size.width()),
        channels => format!("{}, {}, {channels}", size.height(), size.width()),
    };
    let fields = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape}), }}");
    let header = format!("{fields:width$}\n", width = usize::from(HEADER_BYTES) - 1);
    let mut bytes = [MAGIC, &HEADER_BYTES.to_le_bytes(), header.as_bytes()].concat();
    bytes.extend(samples.iter().flat_map(|it| it.to_le_bytes()));
    bytes
}

/// OpenEXR, as ZIP-compressed scan lines of 32-bit floats, with one name for each channel.
pub(super) fn exr(size: Size, names: &[&str], samples: &[f32]) -> io::Result<Vec<u8>> {
    let channels = names.iter().enumerate().map(|(index, &name)| {
        let plane = samples[index..].iter().step_by(names.len()).copied();
        AnyChannel::new(name, FlatSamples::F32(plane.collect()))
    });
    let image = Image::from_encoded_channels(
        (size.width() as usize, size.height() as usize),
        Encoding::SMALL_LOSSLESS,
        AnyChannels::sort(channels.collect()),
    );
    let mut bytes = Cursor::new(Vec::new());
    image
        .write()
        .to_buffered(&mut bytes)
        .map_err(io::Error::other)?;
    Ok(bytes.into_inner())
}
