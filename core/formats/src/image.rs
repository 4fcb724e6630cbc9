//! Pictures of eight bits: JPEG and PNG, and in a model also WebP and KTX2.

use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::ops::RangeInclusive;

use glam::{USizeVec2, UVec2, Vec4};
use tidemark_graph::colour::{Srgb, root_bytes};
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::mesh::{Bitmap, Encoding};
use tidemark_graph::{Runtime, Texture, Versioned, box_taps};
use tidemark_layout::texture::{Texel, texels};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Cause, File, LoadError, corrupt, ktx2};

/// More than any phone's sensor has.
const MAX_PIXELS: u64 = 256_000_000;
const MAX_BED_LEVEL: u32 = 10;
const MIN_RESAMPLED_LEVEL: u32 = 9;
const MAX_MAP_LEVEL: u32 = 11;

pub(super) const PNG_MAGIC: &[u8] = b"\x89PNG";
const WEBP_MAGIC: &[u8] = b"RIFF";
const UNKNOWN: Cause = Cause::Unknown("not a JPEG or PNG picture");

pub(crate) struct Picture {
    /// Each pixel starts with red, green and blue.
    bytes: Vec<u8>,
    channels: usize,
    size: USizeVec2,
}

/// Reads a bed from the middle square of a picture, and makes it tile. `name` is only for messages.
pub fn load_bed(
    name: &str,
    mut file: impl Read + Seek,
    runtime: &Runtime,
) -> Result<Versioned<Texture>, LoadError> {
    let picture = decode(&mut file).map_err(|cause| LoadError::new(name, cause))?;
    let texture = picture.middle(
        USizeVec2::splat(picture.size.min_element()),
        0..=MAX_BED_LEVEL,
        runtime,
    );
    let mut texture = texture.map_err(|cause| LoadError::new(name, cause))?;
    hide_seams(&mut texture);
    texture.reduce();
    Ok(Versioned::new(texture))
}

/// Reads a shape's texture, resampled to a square. `name` is only for messages.
pub fn load_colour_map(
    name: &str,
    mut file: impl Read + Seek,
    runtime: &Runtime,
) -> Result<Versioned<Bitmap>, LoadError> {
    let bitmap = decode(&mut file).and_then(|picture| Ok(picture.square_bitmap(runtime)?));
    Ok(Versioned::new(
        bitmap.map_err(|cause| LoadError::new(name, cause))?,
    ))
}

/// RGBA pixels as a PNG file.
pub fn png_bytes(
    [width, height]: [u32; 2],
    pixels: &[[u8; 4]],
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder
        .write_header()?
        .write_image_data(pixels.as_flattened())?;
    Ok(bytes)
}

/// The width and height of a JPEG or PNG picture, from its header alone.
pub fn picture_size(file: &mut dyn File) -> Result<UVec2, Cause> {
    let mut file = BufReader::new(file);
    match file.fill_buf()? {
        [0xff, 0xd8, ..] => {
            let (width, height) = read_jpeg_header(file)?.dimensions().unwrap_or_default();
            Ok(USizeVec2::new(width, height).as_uvec2())
        }
        start if start.starts_with(PNG_MAGIC) => Ok(read_png_header(file)?.info().size().into()),
        _ => Err(UNKNOWN),
    }
}

/// Not generic, since the decoders are large and would be monomorphised for each file type.
fn decode(file: &mut dyn File) -> Result<Picture, Cause> {
    let mut file = BufReader::new(file);
    match file.fill_buf()? {
        [0xff, 0xd8, ..] => decode_jpeg(file),
        start if start.starts_with(PNG_MAGIC) => decode_png(file),
        _ => Err(UNKNOWN),
    }
}

fn checked_size(width: usize, height: usize) -> Result<USizeVec2, Cause> {
    if !(1..=MAX_PIXELS).contains(&(width as u64 * height as u64)) {
        return Err(corrupt(format!(
            "it is {width}x{height}, and the limit is {} megapixels",
            MAX_PIXELS / 1_000_000
        )));
    }
    Ok(USizeVec2::new(width, height))
}

fn damaged(error: impl ToString) -> Cause {
    corrupt(format!(
        "the picture is cut off or damaged ({})",
        error.to_string().trim()
    ))
}

fn read_jpeg_header<F: BufRead + Seek>(file: F) -> Result<JpegDecoder<F>, Cause> {
    // Unless it is strict, the decoder fills the rest of a cut-off picture with grey.
    let options = DecoderOptions::default()
        .jpeg_set_out_colorspace(ColorSpace::RGB)
        .set_strict_mode(true);
    let mut decoder =
        JpegDecoder::new_with_options(file, options.set_max_width(1 << 16).set_max_height(1 << 16));
    decoder.decode_headers().map_err(damaged)?;
    Ok(decoder)
}

fn decode_jpeg(file: impl BufRead + Seek) -> Result<Picture, Cause> {
    let mut decoder = read_jpeg_header(file)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = checked_size(width, height)?;
    // Beside the result, the decoder may keep two bytes for each coefficient of up to four
    // channels.
    memory::claim(size.element_product().saturating_mul(3 + 2 * 4))?;
    let bytes = decoder.decode().map_err(damaged)?;
    if bytes.len() != 3 * size.element_product() {
        return Err(corrupt("the JPEG's colours cannot be turned into RGB"));
    }
    Ok(Picture {
        bytes,
        channels: 3,
        size,
    })
}

fn decode_png(file: impl BufRead + Seek) -> Result<Picture, Cause> {
    let mut reader = read_png_header(file)?;
    let size = checked_size(reader.info().width as usize, reader.info().height as usize)?;
    let (bytes, channels) = decode_png_frame(&mut reader)?;
    Ok(Picture {
        bytes,
        channels,
        size,
    })
}

pub(super) fn read_png_header<F: BufRead + Seek>(file: F) -> Result<png::Reader<F>, Cause> {
    let mut decoder = png::Decoder::new(file);
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.read_info().map_err(damaged)
}

/// Returns RGB or RGBA bytes, and the number of channels.
pub(super) fn decode_png_frame(
    reader: &mut png::Reader<impl BufRead + Seek>,
) -> Result<(Vec<u8>, usize), Cause> {
    let mut bytes = memory::zeroed(reader.output_buffer_size().unwrap_or_default())?;
    let channels = reader
        .next_frame(&mut bytes)
        .map_err(damaged)?
        .color_type
        .samples();
    if channels >= 3 {
        return Ok((bytes, channels));
    }
    let from_grey = |pixel: &[u8]| {
        [
            pixel[0],
            pixel[0],
            pixel[0],
            pixel.get(1).copied().unwrap_or(255),
        ]
    };
    let mut rgba = Vec::new();
    memory::extend(&mut rgba, bytes.chunks(channels).map(from_grey))?;
    Ok((rgba.into_flattened(), 4))
}

/// The size of a model's texture, from its header alone, if a [`Bitmap`] can have that size.
pub(crate) fn texture_size(file: &[u8]) -> Result<UVec2, Cause> {
    let size = if file.starts_with(ktx2::MAGIC) {
        ktx2::size(file)?
    } else if file.starts_with(WEBP_MAGIC) {
        read_webp_header(file)?.dimensions().into()
    } else {
        picture_size(&mut Cursor::new(file))?
    };
    if size.min_element() == 0 || size.max_element() > Bitmap::MAX_SIDE {
        return Err(corrupt(format!(
            "it is {}x{}, and a side must be from 1 to {}",
            size.x,
            size.y,
            Bitmap::MAX_SIDE
        )));
    }
    Ok(size)
}

pub(super) type WebpDecoder<'a> = image_webp::WebPDecoder<Cursor<&'a [u8]>>;

/// The peak bytes per pixel while a WebP is decoded: the result, and the decoder's own copy.
pub(super) const WEBP_DECODING_BYTES: usize = 8;

fn damaged_webp(error: image_webp::DecodingError) -> Cause {
    corrupt(format!("not a whole WebP image ({error})"))
}

pub(super) fn read_webp_header(file: &[u8]) -> Result<WebpDecoder<'_>, Cause> {
    WebpDecoder::new(Cursor::new(file)).map_err(damaged_webp)
}

/// Returns RGB or RGBA bytes, and the number of channels. Check its size first.
pub(super) fn decode_webp_frame(decoder: &mut WebpDecoder<'_>) -> Result<(Vec<u8>, usize), Cause> {
    let area = UVec2::from(decoder.dimensions())
        .as_usizevec2()
        .element_product();
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    memory::claim(area.saturating_mul(WEBP_DECODING_BYTES))?;
    let mut bytes = memory::zeroed(area * channels)?;
    decoder.read_image(&mut bytes).map_err(damaged_webp)?;
    Ok((bytes, channels))
}

impl Picture {
    /// Decodes a model's texture.
    pub(crate) fn of_texture(file: &[u8]) -> Result<Self, Cause> {
        let size = texture_size(file)?.as_usizevec2();
        let (bytes, channels) = if file.starts_with(ktx2::MAGIC) {
            (ktx2::decode(file)?, 4)
        } else if file.starts_with(WEBP_MAGIC) {
            decode_webp_frame(&mut read_webp_header(file)?)?
        } else {
            return decode(&mut Cursor::new(file));
        };
        Ok(Self {
            bytes,
            channels,
            size,
        })
    }

    pub(crate) fn size(&self) -> UVec2 {
        self.size.as_uvec2()
    }

    /// RGBA, by its index, row by row from the top.
    #[inline]
    pub(crate) fn pixel(&self, index: usize) -> [u8; 4] {
        let bytes = &self.bytes[index * self.channels..][..self.channels];
        let alpha = bytes.get(3).copied().unwrap_or(255);
        [bytes[0], bytes[1], bytes[2], alpha]
    }

    fn square_bitmap(&self, runtime: &Runtime) -> Result<Bitmap, OutOfMemory> {
        // Unless its pixels and the texels line up, a small palette needs many texels to keep its
        // colours apart.
        let lines_up = self.size.x == self.size.y && self.size.x.is_power_of_two();
        let levels = if lines_up { 0 } else { MIN_RESAMPLED_LEVEL }..=MAX_MAP_LEVEL;
        let mut texture = self.middle(self.size, levels, runtime)?;
        texture.reduce();
        let top = texture.top();
        let mips = (0..=top).rev().map(|level| texture.level(level).collect());
        let mips: Vec<Vec<_>> = mips.collect();
        let texel = |level: u32, at: UVec2| {
            let [red, green, blue, _] = mips[level as usize][at.y as usize][at.x as usize];
            root_bytes(Vec4::new(red, green, blue, 1.0))
        };
        let size = UVec2::splat(1 << top);
        Bitmap::of_levels(size, top + 1, Encoding::SquareRoots, texel, runtime)
    }

    /// The central `crop` pixels, resampled to a square.
    fn middle(
        &self,
        crop: USizeVec2,
        levels: RangeInclusive<u32>,
        runtime: &Runtime,
    ) -> Result<Texture, OutOfMemory> {
        let linear: [f32; 256] = std::array::from_fn(|code| Srgb([code as u8; 3]).linear().x);
        let top = crop
            .max_element()
            .next_power_of_two()
            .ilog2()
            .clamp(*levels.start(), *levels.end());
        // With room for its copy as bytes.
        memory::claim(texels(top) * (size_of::<Texel>() + 4))?;
        let mut texture = Texture::new(top);
        let side = (1 << top) as f32;
        // The pixels under a texel, each with its box-filter weight.
        let taps = |texel: usize, axis: usize| {
            let scale = crop[axis] as f32 / side;
            let margin = (self.size[axis] - crop[axis]) / 2;
            let width = scale.max(1.0);
            box_taps((texel as f32 + 0.5) * scale, width, crop[axis] as f32)
                .map(move |(pixel, share)| (margin + pixel, share))
        };
        let columns: Vec<Vec<_>> = (0..side as usize).map(|x| taps(x, 0).collect()).collect();
        runtime.for_each(texture.rows_mut().enumerate(), |(y, row)| {
            for (source_y, weight) in taps(y, 1) {
                for (texel, column) in row.iter_mut().zip(&columns) {
                    let colours = column.iter().map(|&(source_x, share)| {
                        let pixel =
                            &self.bytes[(source_y * self.size.x + source_x) * self.channels..][..3];
                        let [red, green, blue] =
                            [0, 1, 2].map(|channel| linear[usize::from(pixel[channel])]);
                        Vec4::new(red, green, blue, 0.0) * share
                    });
                    *texel = (Vec4::from(*texel) + colours.sum::<Vec4>() * weight).into();
                }
            }
        });
        Ok(texture)
    }
}

/// A photograph does not tile. Where its opposite edges differ far more than neighbouring lines do,
/// they are cross-faded with the picture shifted by half, which is continuous across them.
fn hide_seams(texture: &mut Texture) {
    const FADE: f32 = 0.08;
    let mut rows: Vec<_> = texture.rows_mut().collect();
    let side = rows.len();
    for is_vertical in [false, true] {
        let place = |line: usize, along: usize| {
            if is_vertical {
                (along, line)
            } else {
                (line, along)
            }
        };
        let texel =
            |rows: &[&mut [[f32; 4]]], (y, x): (usize, usize)| Vec4::from(rows[y % side][x % side]);
        let step = |line: usize| -> f32 {
            (0..side)
                .map(|along| {
                    texel(&rows, place(line, along)).distance(texel(&rows, place(line + 1, along)))
                })
                .sum()
        };
        // JPEG's blocks leave small steps of their own at every eighth line, so those are the fair
        // comparison.
        if side < 64
            || step(side - 1)
                < 2.0
                    * (1..8)
                        .map(|eighth| step(eighth * side / 8 - 1))
                        .sum::<f32>()
                    / 7.0
        {
            continue;
        }
        for line in 0..side {
            let own = ((line.min(side - 1 - line) as f32) / (FADE * side as f32)).min(1.0);
            for along in (0..side).filter(|_| own < 1.0) {
                let (y, x) = place(line, along);
                rows[y][x] = texel(&rows, place(line + side / 2, along))
                    .lerp(texel(&rows, (y, x)), own)
                    .into();
            }
        }
    }
}
