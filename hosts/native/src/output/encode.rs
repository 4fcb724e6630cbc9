//! Turns a frame's colour, alpha or depth into a file's bytes, by each format's conventions.

use std::io;
use std::sync::Once;

use glam::{Vec3, Vec4, Vec4Swizzles};
use png::{BitDepth, ColorType};
use tidemark_core::colour::linear_from_display;
use tidemark_core::{Frame, Size};

use super::formats::{self, Format};

/// The keyword and the text by which a PNG of depth or alpha, which carries no scene, is known as
/// ours.
pub(crate) const SIGNATURE: (&str, &str) = ("Software", "Tidemark");

fn signature() -> [(&'static str, String); 1] {
    [(SIGNATURE.0, SIGNATURE.1.into())]
}

/// `texts` go only into a PNG.
pub(super) fn colour(
    frame: &Frame,
    format: Format,
    is_transparent: bool,
    texts: &[(&str, String)],
) -> io::Result<Vec<u8>> {
    let size = frame.size;
    let rgb_bytes = || {
        let pixels = frame
            .pixels
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue]);
        pixels.collect::<Vec<_>>().into_flattened()
    };
    let names: &[&str] = if is_transparent {
        &["R", "G", "B", "A"]
    } else {
        &["R", "G", "B"]
    };
    let floats = |convert: fn(Vec3, f32) -> Vec3| {
        let mut samples = Vec::with_capacity(names.len() * size.area());
        for &pixel in &frame.colour {
            let (colour, alpha) = straight(pixel.into(), is_transparent);
            let converted = convert(colour, alpha).extend(alpha).to_array();
            samples.extend_from_slice(&converted[..names.len()]);
        }
        samples
    };
    match format {
        Format::Npy => Ok(formats::npy(size, &floats(|colour, _| colour))),
        // EXR holds linear light, premultiplied.
        Format::Exr => {
            let samples = floats(|colour, alpha| colour.map(linear_from_display) * alpha);
            formats::exr(size, names, &samples)
        }
        Format::Ppm => Ok(formats::ppm(size, &rgb_bytes())),
        _ if frame.pixels.iter().all(|pixel| pixel[3] == u8::MAX) => {
            formats::png(size, ColorType::Rgb, BitDepth::Eight, &rgb_bytes(), texts)
        }
        _ => {
            let samples = frame.pixels.as_flattened();
            formats::png(size, ColorType::Rgba, BitDepth::Eight, samples, texts)
        }
    }
}

/// A pixel's colour, not premultiplied, and the picture's alpha.
fn straight(pixel: Vec4, is_transparent: bool) -> (Vec3, f32) {
    if !is_transparent {
        return (pixel.xyz(), 1.0);
    }
    let colour = pixel.xyz() / pixel.w.max(f32::MIN_POSITIVE);
    (colour.min(Vec3::ONE), pixel.w)
}

pub(super) fn alpha(frame: &Frame, format: Format) -> io::Result<Vec<u8>> {
    let alphas = frame.colour.iter().map(|pixel| pixel[3]);
    if format.holds_floats() {
        return plane(frame.size, format, &["Y"], &alphas.collect::<Vec<_>>());
    }
    let bytes: Vec<_> = alphas.map(|alpha| (alpha * 255.0).round() as u8).collect();
    formats::png(
        frame.size,
        ColorType::Grayscale,
        BitDepth::Eight,
        &bytes,
        &signature(),
    )
}

/// A PNG holds depth times `scale`. As from a depth camera, 0 means that there is no reading: a
/// clamped depth would pass for a wall.
pub(super) fn depth(size: Size, depths: &[f32], format: Format, scale: f64) -> io::Result<Vec<u8>> {
    if format.holds_floats() {
        return plane(size, format, &["Y", "Z"], depths);
    }
    let mut samples = Vec::with_capacity(2 * depths.len());
    for &depth in depths {
        let steps = (f64::from(depth) * scale).round();
        let sample = if depth == 0.0 || depth.is_infinite() {
            0
        } else if steps > f64::from(u16::MAX) {
            warn_of_range(scale);
            0
        } else {
            (steps as u16).max(1)
        };
        samples.extend(sample.to_be_bytes());
    }
    formats::png(
        size,
        ColorType::Grayscale,
        BitDepth::Sixteen,
        &samples,
        &signature(),
    )
}

fn warn_of_range(scale: f64) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        crate::warn(format_args!(
            "depths beyond {} do not fit a 16-bit PNG, and are written as 0: lower --depth-scale, or write .npy or .exr",
            f64::from(u16::MAX) / scale
        ));
    });
}

/// One channel of floats, which an EXR holds under each of `names`. OpenCV reads a lone channel
/// only if it is Y: for Z, the usual name of depth, it gives zeros.
fn plane(size: Size, format: Format, names: &[&str], samples: &[f32]) -> io::Result<Vec<u8>> {
    match format {
        Format::Exr => {
            let repeated = samples
                .iter()
                .flat_map(|&it| std::iter::repeat_n(it, names.len()));
            formats::exr(size, names, &Vec::from_iter(repeated))
        }
        Format::Npy => Ok(formats::npy(size, samples)),
        _ => Ok(formats::pfm(size, samples)),
    }
}
