//! SOG 1 to 3: a `meta.json` and lossless images whose pixels are splats, in a zip or a folder.

mod image;
mod members;
mod meta;
mod streamed;
mod tree;

use std::f32::consts::{FRAC_PI_2, SQRT_2};
use std::io::Read;

use glam::{DVec3, Quat, U8Vec4, Vec3};
use image::Image;
use members::{Bundle, Members, read_member};
use meta::Meta;
pub use streamed::StreamedSog;
use tidemark_graph::scan::{Splat, SplatSink, Traits, UpAxis};
use tidemark_graph::{Runtime, memory};
pub use tree::{Home, Leaf, Level};

use super::{
    Cause, Format, Siblings, Source, base_colour, corrupt, quaternion_from_wxyz, read_up_to,
    sh_degree_of, sigmoid, smallest_three,
};

/// The names of the index file that represents a whole folder.
pub const SOG_FILES: [&str; 2] = ["meta.json", "lod-meta.json"];
/// Palette entries in a row of the centroid image.
const PALETTE_ROW: usize = 64;

pub(super) fn read_zip(
    file: &mut dyn Source,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let mut bundle = Bundle::open(file)?;
    let json = meta::parse(&bundle.read(bundle.index, meta::MAX_BYTES)?)?;
    read(
        json,
        &mut |name, most| bundle.read(name, most),
        runtime,
        sink,
    )
}

/// The program that wrote a zipped SOG, if the file is one and says so.
pub fn sog_generator(file: impl Read + std::io::Seek) -> Option<String> {
    let mut bundle = Bundle::open(file).ok()?;
    let text = bundle.read(bundle.index, meta::MAX_BYTES).ok()?;
    let json = meta::parse(&text).ok()?;
    Some(json["asset"]["generator"].as_str()?.into())
}

pub(super) fn read_folder(
    index: &mut dyn Read,
    siblings: Siblings<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    read(
        read_index(index)?,
        &mut |name, most| read_member(&mut siblings(name)?, most),
        runtime,
        sink,
    )
}

fn read_index(file: &mut dyn Read) -> Result<serde_json::Value, Cause> {
    meta::parse(&read_up_to(file, meta::MAX_BYTES + 1)?)
}

/// A scan's images, or a streamed scan's parts.
pub(super) fn named_files(index: &mut dyn Read) -> Result<Vec<String>, Cause> {
    let json = read_index(index)?;
    if meta::is_tree(&json) {
        return streamed::named_files(json);
    }
    Ok(Meta::new(json)?
        .files()?
        .into_iter()
        .map(String::from)
        .collect())
}

fn read(
    json: serde_json::Value,
    member: Members<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    if meta::is_tree(&json) {
        return streamed::read(json, member, runtime, sink);
    }
    let meta = Meta::new(json)?;
    let decoder = decode_images(&meta, member, runtime)?;
    sink.begin(decoder.sh_degree());
    sink.push(meta.count()?, None, |index| decoder.splat(index))?;
    let traits = traits(meta.model.as_ref(), meta.up_axis.as_ref());
    Ok((traits, Format::Sog(meta.version)))
}

/// From the keys `model` and `upAxis`.
fn traits(model: Option<&String>, up_axis: Option<&String>) -> Traits {
    let up_axis = up_axis.and_then(|text| text.parse::<UpAxis>().ok());
    Traits {
        upright: up_axis.unwrap_or(UpAxis::NegativeY).upright(),
        is_up_stated: up_axis.is_some(),
        antialiased: model.is_some_and(|model| model == "antialiased"),
    }
}

fn decode_images(meta: &Meta, member: Members<'_>, runtime: &Runtime) -> Result<Decoder, Cause> {
    let count = meta.count()?;
    // Images are padded to a rectangle, and a palette has up to 24 pixels for each splat, or for
    // each 16-bit label.
    let per_splat = count..=2 * count + (1 << 20);
    let palette = 0..=24 * (count + PALETTE_ROW).max(1 << 16);
    let mut files = Vec::new();
    for (index, name) in meta.files()?.into_iter().enumerate() {
        let pixels = if index == 5 {
            palette.clone()
        } else {
            per_splat.clone()
        };
        let bytes = member(name, 8 * *pixels.end() as u64).map_err(|cause| cause.in_part(name))?;
        files.push((name, bytes, pixels));
    }
    // They are decoded at the same time.
    memory::claim(count.saturating_mul(image::DECODING_BYTES * files.len()))?;
    let images = runtime.map(files.into_iter(), |(name, bytes, pixels)| {
        Image::decode(&bytes, pixels).map_err(|cause| cause.in_part(name))
    });
    Decoder::new(meta, count, images.into_iter().collect::<Result<_, _>>()?)
}

/// The value of each byte.
type Table = [f32; 256];

struct Palette {
    sh_degree: u32,
    coefficients: usize,
    values: Table,
}

/// Undoes the logarithmic warp of one coordinate, sign(w)·(e^|w| − 1). Each byte of its 16-bit code
/// gives one factor of e^w, which saves an exponential for each splat.
struct Unwarp {
    low: [f64; 256],
    high: [f64; 256],
}

impl Unwarp {
    fn new(least: f64, greatest: f64) -> Self {
        let step = (greatest - least) / 65535.0;
        Self {
            low: std::array::from_fn(|byte| (step * byte as f64).exp()),
            high: std::array::from_fn(|byte| (least + 256.0 * step * byte as f64).exp()),
        }
    }

    #[inline]
    fn coordinate(&self, low: u8, high: u8) -> f64 {
        let power = self.low[usize::from(low)] * self.high[usize::from(high)];
        (power - 1.0) / power.min(1.0)
    }
}

struct Decoder {
    version: u32,
    /// In the order of [`Meta::files`].
    images: Vec<Image>,
    centres: [Unwarp; 3],
    scales: [Table; 3],
    colours: [Table; 3],
    opacities: Table,
    palette: Option<Palette>,
}

impl Decoder {
    fn new(meta: &Meta, count: usize, images: Vec<Image>) -> Result<Self, Cause> {
        let channels =
            |part: &meta::Part| Ok::<_, Cause>([part.table(0)?, part.table(1)?, part.table(2)?]);
        let palette = |part: &meta::Part| {
            let coefficients = images[5].width / PALETTE_ROW;
            let sh_degree = sh_degree_of(coefficients)
                .filter(|&it| it > 0 && images[5].width.is_multiple_of(PALETTE_ROW));
            let sh_degree = sh_degree
                .ok_or_else(|| corrupt("the SH palette's width makes no whole SH bands"))?;
            Ok::<_, Cause>(Palette {
                sh_degree,
                coefficients,
                values: part.table(0)?,
            })
        };
        let [least, greatest] = meta.means.range()?;
        let decoder = Self {
            version: meta.version,
            centres: [0, 1, 2].map(|axis| Unwarp::new(least[axis], greatest[axis])),
            scales: channels(&meta.scales)?.map(|table| table.map(f32::exp)),
            colours: channels(&meta.sh0)?,
            opacities: match meta.version {
                1 => meta.sh0.table(3)?.map(sigmoid),
                2 => std::array::from_fn(|code| code as f32 / 255.0),
                _ => std::array::from_fn(|code| (code as f32 / 204.0).powi(2).min(1.0)),
            },
            palette: meta.sh.as_ref().map(palette).transpose()?,
            images,
        };
        if let Some(palette) = &decoder.palette {
            let entries = decoder.images[5].len() / palette.coefficients;
            if (0..count).any(|index| decoder.label(index) >= entries) {
                return Err(corrupt(
                    "a splat names an entry past the end of the SH palette",
                ));
            }
        }
        Ok(decoder)
    }

    fn sh_degree(&self) -> u32 {
        self.palette.as_ref().map_or(0, |palette| palette.sh_degree)
    }

    fn label(&self, index: usize) -> usize {
        let U8Vec4 { x, y, z, .. } = self.images[6].pixel(index);
        u32::from_le_bytes([x, y, if self.version >= 3 { z } else { 0 }, 0]) as usize
    }

    fn rotation(&self, pixel: U8Vec4) -> Quat {
        let codes = pixel.truncate().as_vec3();
        if self.version < 3 {
            return quaternion_from_wxyz(smallest_three(
                (codes / 255.0 - 0.5) * SQRT_2,
                pixel.w.into(),
            ));
        }
        let vector = (codes - 128.0) / 127.0;
        let (sine, cosine) = (FRAC_PI_2 * vector.length()).sin_cos();
        Quat::from_vec4((vector.normalize_or_zero() * sine).extend(cosine))
    }

    #[inline]
    fn centre(&self, index: usize) -> DVec3 {
        let [low, high] = [0, 1].map(|image| self.images[image].pixel(index));
        DVec3::from([0, 1, 2].map(|axis| self.centres[axis].coordinate(low[axis], high[axis])))
    }

    fn splat(&self, index: usize) -> Splat {
        let [scale, rotation, colour] = [2, 3, 4].map(|image| self.images[image].pixel(index));
        let look_up = |tables: &[Table; 3], pixel: U8Vec4| {
            Vec3::from([0, 1, 2].map(|it| tables[it][usize::from(pixel[it])]))
        };
        let mut splat = Splat {
            centre: self.centre(index),
            scale: look_up(&self.scales, scale),
            rotation: self.rotation(rotation),
            opacity: self.opacities[usize::from(colour.w)],
            colour: base_colour(look_up(&self.colours, colour)),
            sh: Default::default(),
        };
        if let Some(palette) = &self.palette {
            let first = self.label(index) * palette.coefficients;
            for (value, pixel) in splat.sh.iter_mut().zip(first..first + palette.coefficients) {
                *value = self.images[5]
                    .pixel(pixel)
                    .truncate()
                    .to_array()
                    .map(|code| palette.values[usize::from(code)]);
            }
        }
        splat
    }
}
