//! A WebP image whose pixels are data.

use std::io::Cursor;
use std::ops::RangeInclusive;

use glam::U8Vec4;

pub(super) struct Image {
    pub(super) width: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl Image {
    /// Decodes an image, if its header gives a number of pixels that the scan can use.
    pub(super) fn decode(file: &[u8], pixels: RangeInclusive<usize>) -> Result<Self, String> {
        let damaged = |error| format!("not a whole WebP image ({error})");
        let mut decoder = image_webp::WebPDecoder::new(Cursor::new(file)).map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        let area = (width as usize).checked_mul(height as usize).filter(|area| pixels.contains(area));
        let area = area.ok_or_else(|| format!("its size, {width}x{height}, does not suit the number of splats"))?;
        let channels = if decoder.has_alpha() { 4 } else { 3 };
        let mut bytes = vec![0; area * channels];
        decoder.read_image(&mut bytes).map_err(damaged)?;
        Ok(Self { width: width as usize, channels, bytes })
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len() / self.channels
    }

    pub(super) fn pixel(&self, index: usize) -> U8Vec4 {
        let bytes = &self.bytes[index * self.channels..][..self.channels];
        U8Vec4::new(bytes[0], bytes[1], bytes[2], bytes.get(3).copied().unwrap_or(255))
    }
}
