//! A lossless image whose pixels are data: WebP, or PNG.

use std::io::Cursor;
use std::ops::RangeInclusive;

use glam::U8Vec4;

use crate::image::{
    PNG_MAGIC, WEBP_DECODING_BYTES, decode_png_frame, decode_webp_frame, read_png_header,
    read_webp_header,
};
use crate::{Cause, corrupt};

/// The peak bytes per pixel during decoding.
pub(super) const DECODING_BYTES: usize = WEBP_DECODING_BYTES;

pub(super) struct Image {
    pub(super) width: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl Image {
    /// Decodes an image, if its header gives a number of pixels that the scan can use.
    pub(super) fn decode(file: &[u8], pixels: RangeInclusive<usize>) -> Result<Self, Cause> {
        let checked_area = |(width, height): (u32, u32)| {
            let area = (width as usize)
                .checked_mul(height as usize)
                .filter(|area| pixels.contains(area));
            area.ok_or_else(|| {
                corrupt(format!(
                    "its size, {width}x{height}, does not suit the number of splats"
                ))
            })
        };
        if file.starts_with(PNG_MAGIC) {
            let mut reader = read_png_header(Cursor::new(file))?;
            checked_area(reader.info().size())?;
            let (bytes, channels) = decode_png_frame(&mut reader)?;
            return Ok(Self {
                width: reader.info().width as usize,
                channels,
                bytes,
            });
        }
        let mut decoder = read_webp_header(file)?;
        checked_area(decoder.dimensions())?;
        let (bytes, channels) = decode_webp_frame(&mut decoder)?;
        Ok(Self {
            width: decoder.dimensions().0 as usize,
            channels,
            bytes,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len() / self.channels
    }

    #[inline]
    pub(super) fn pixel(&self, index: usize) -> U8Vec4 {
        let bytes = &self.bytes[index * self.channels..][..self.channels];
        U8Vec4::new(
            bytes[0],
            bytes[1],
            bytes[2],
            bytes.get(3).copied().unwrap_or(255),
        )
    }
}
