//! Any JPEG, as a seamless square texture in linear light.

use std::io::{BufReader, Read, Seek};

use glam::Vec4;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Cause, LoadError, corrupt};
use crate::components::Bed;
use crate::{Runtime, Texture, Versioned};

/// More than any phone's sensor has.
const MAX_PIXELS: usize = 256_000_000;
const MAX_LEVEL: u32 = 10;

/// Reads a bed from the middle square of a JPEG. `name` is only for messages.
pub fn load_bed(name: &str, file: impl Read + Seek, runtime: &Runtime) -> Result<Bed, LoadError> {
    let (rgb, width, height) = decode(file).map_err(|cause| LoadError { name: name.into(), cause })?;
    let mut texture = middle_square(rgb.as_chunks().0, width, height, runtime);
    hide_seams(&mut texture);
    texture.reduce();
    Ok(Bed(Versioned::new(texture)))
}

fn decode(file: impl Read + Seek) -> Result<(Vec<u8>, usize, usize), Cause> {
    // Unless it is strict, the decoder fills the rest of a cut-off picture with grey.
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB).set_strict_mode(true);
    let options = options.set_max_width(u16::MAX.into()).set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(BufReader::new(file), options);
    decoder
        .decode_headers()
        .map_err(|error| corrupt(format!("not a JPEG that can be read ({})", error.to_string().trim())))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    if !(1..=MAX_PIXELS).contains(&(width * height)) {
        return Err(corrupt(format!("it is {width}x{height}, and the limit is {} megapixels", MAX_PIXELS / 1_000_000)));
    }
    let rgb = decoder
        .decode()
        .map_err(|error| corrupt(format!("the JPEG is cut off or damaged ({})", error.to_string().trim())))?;
    if rgb.len() != 3 * width * height {
        return Err(corrupt("the JPEG's colours cannot be turned into RGB"));
    }
    Ok((rgb, width, height))
}

fn middle_square(pixels: &[[u8; 3]], width: usize, height: usize, runtime: &Runtime) -> Texture {
    let linear: [f32; 256] = std::array::from_fn(|code| crate::colour::linear_from_srgb(code as f32 / 255.0));
    let crop = width.min(height);
    let mut texture = Texture::new(crop.next_power_of_two().ilog2().min(MAX_LEVEL));
    let scale = crop as f32 / (1 << texture.top()) as f32;
    // The pixels under a texel, each with its share.
    let taps = |texel: usize, margin: usize| {
        let (middle, reach) = ((texel as f32 + 0.5) * scale, scale.max(1.0) / 2.0);
        let (start, end) = ((middle - reach).max(0.0), (middle + reach).min(crop as f32));
        let share = move |pixel: usize| (end.min(pixel as f32 + 1.0) - start.max(pixel as f32)) / (end - start);
        (start as usize..end.ceil() as usize).map(move |pixel| (margin + pixel, share(pixel)))
    };
    runtime.for_each(texture.rows_mut().enumerate(), |(y, row)| {
        for (source_y, weight) in taps(y, (height - crop) / 2) {
            for (x, texel) in row.iter_mut().enumerate() {
                let colours = taps(x, (width - crop) / 2).map(|(source_x, share)| {
                    let [red, green, blue] = pixels[source_y * width + source_x].map(|code| linear[usize::from(code)]);
                    Vec4::new(red, green, blue, 0.0) * share
                });
                *texel = (Vec4::from(*texel) + colours.sum::<Vec4>() * weight).into();
            }
        }
    });
    texture
}

/// A photograph does not tile. Where its opposite edges differ far more than neighbouring lines do, they fade into the
/// same picture shifted by half, which runs on across them.
fn hide_seams(texture: &mut Texture) {
    const FADE: f32 = 0.08;
    let mut rows: Vec<_> = texture.rows_mut().collect();
    let side = rows.len();
    for is_vertical in [false, true] {
        let place = |line: usize, along: usize| if is_vertical { (along, line) } else { (line, along) };
        let texel = |rows: &[&mut [[f32; 4]]], (y, x): (usize, usize)| Vec4::from(rows[y % side][x % side]);
        let step = |line: usize| -> f32 {
            (0..side).map(|along| texel(&rows, place(line, along)).distance(texel(&rows, place(line + 1, along)))).sum()
        };
        // JPEG's blocks leave small steps of their own at every eighth line, so those are the fair comparison.
        if side < 64 || step(side - 1) < 2.0 * (1..8).map(|eighth| step(eighth * side / 8 - 1)).sum::<f32>() / 7.0 {
            continue;
        }
        for line in 0..side {
            let own = ((line.min(side - 1 - line) as f32) / (FADE * side as f32)).min(1.0);
            for along in (0..side).filter(|_| own < 1.0) {
                let (y, x) = place(line, along);
                rows[y][x] = texel(&rows, place(line + side / 2, along)).lerp(texel(&rows, (y, x)), own).into();
            }
        }
    }
}
