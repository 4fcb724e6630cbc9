//! Pictures of radiance, for lighting: OpenEXR, and Radiance's RGBE (Ward 1991).

use glam::{UVec2, Vec3};
use tidemark_codecs::Codec;
use tidemark_graph::mesh::Environment;
use tidemark_graph::{Runtime, memory};

use crate::{Cause, File, LoadError, corrupt, decode_with, field, read_up_to};

const EXR_MAGIC: &[u8] = b"\x76\x2f\x31\x01";
const MAX_FILE_BYTES: u64 = 2 << 30;
/// 16384×8192.
const MAX_PIXELS: usize = 1 << 27;
/// A file may have this many pixels, and so many more for each of its bytes.
const FREE_PIXELS: usize = 1 << 23;
const PIXELS_PER_BYTE: usize = 256;

/// Reads an equirectangular picture, and prefilters it. `name` is only for messages.
pub fn load_environment(
    name: &str,
    file: &mut dyn File,
    runtime: &Runtime,
) -> Result<Environment, LoadError> {
    let _span = tracing::info_span!("load").entered();
    read(file, runtime).map_err(|cause| LoadError::new(name, cause))
}

fn read(file: &mut dyn File, runtime: &Runtime) -> Result<Environment, Cause> {
    let bytes = read_up_to(file, MAX_FILE_BYTES)?;
    let allowed = bytes.len().saturating_mul(PIXELS_PER_BYTE);
    let most_pixels = allowed.saturating_add(FREE_PIXELS).min(MAX_PIXELS);
    if bytes.starts_with(EXR_MAGIC) {
        let pixels = decode_with(Codec::Exr, &[most_pixels as u32], &bytes)?;
        let size = field(&pixels, pixels.len() - size_of::<UVec2>());
        let pixel = |index| field(&pixels, index * size_of::<Vec3>());
        Ok(Environment::new(size, &pixel, runtime)?)
    } else if bytes.starts_with(b"#?") {
        let (size, pixels) = read_rgbe(&bytes, most_pixels)?;
        Ok(Environment::new(
            size,
            &|index| from_rgbe(pixels[index]),
            runtime,
        )?)
    } else {
        Err(Cause::Unknown("not an OpenEXR or Radiance (.hdr) picture"))
    }
}

fn from_rgbe([red, green, blue, exponent]: [u8; 4]) -> Vec3 {
    // The exponent's bias is 128, and a mantissa has eight bits. An `f32`'s bias is 127.
    let scale = f32::from_bits(u32::from(exponent.saturating_sub(128 + 8 - 127)) << 23);
    Vec3::from([red, green, blue].map(f32::from)) * scale
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8], Cause> {
    rest.split_off(..len).ok_or(Cause::CutOff)
}

fn take_line<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], Cause> {
    let end = rest.iter().position(|&byte| byte == b'\n');
    Ok(take(rest, end.ok_or(Cause::CutOff)? + 1)?.trim_ascii())
}

fn read_rgbe(mut rest: &[u8], most_pixels: usize) -> Result<(UVec2, Vec<[u8; 4]>), Cause> {
    loop {
        match take_line(&mut rest)? {
            b"" => break,
            b"FORMAT=32-bit_rle_xyze" => return Err(corrupt("its colours are XYZ, not RGB")),
            _ => {}
        }
    }
    let line = String::from_utf8_lossy(take_line(&mut rest)?);
    let size = match Vec::from_iter(line.split_whitespace())[..] {
        ["-Y", height, "+X", width] => width.parse().ok().zip(height.parse().ok()),
        _ => None,
    };
    let size = UVec2::from(size.ok_or_else(|| corrupt("its size is not given as -Y and +X"))?);
    let area = size.as_u64vec2().element_product();
    if !(1..=most_pixels as u64).contains(&area) {
        return Err(corrupt(format!(
            "it claims {}x{} pixels, which does not suit its length",
            size.x, size.y
        )));
    }
    let mut pixels = memory::zeroed(area as usize)?;
    for row in pixels.chunks_mut(size.x as usize) {
        read_row(&mut rest, row)?;
    }
    Ok((size, pixels))
}

/// A row is flat, or has each channel in turn run-length encoded.
fn read_row(rest: &mut &[u8], row: &mut [[u8; 4]]) -> Result<(), Cause> {
    let [high, low] = (row.len() as u16).to_be_bytes();
    if !(8..0x8000).contains(&row.len()) || !rest.starts_with(&[2, 2, high, low]) {
        row.copy_from_slice(take(rest, 4 * row.len())?.as_chunks().0);
        return Ok(());
    }
    take(rest, 4)?;
    for channel in 0..4 {
        let mut unfilled = &mut *row;
        while !unfilled.is_empty() {
            let (len, bytes) = match usize::from(take(rest, 1)?[0]) {
                code @ 129.. => (code - 128, take(rest, 1)?),
                code => (code, take(rest, code)?),
            };
            let run = unfilled.split_off_mut(..len);
            let run = run.ok_or_else(|| corrupt("a run of pixels overruns its row"))?;
            for (pixel, &byte) in run.iter_mut().zip(bytes.iter().cycle()) {
                pixel[channel] = byte;
            }
        }
    }
    Ok(())
}
