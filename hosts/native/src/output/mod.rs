//! Where frames go, and in which format.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{Frame, Runtime, memory};

use crate::files::Files;
use crate::stored_path::stored_path;
use crate::usage::UsageError;

/// The peak bytes per pixel during encoding: its copy, the compressor's output as that doubles, and
/// the file's bytes.
const ENCODING_BYTES: usize = 16;

#[derive(Clone, Copy)]
enum Encoding {
    Png,
    Ppm,
    Pfm,
}

pub(crate) struct Output(Option<(PathBuf, Encoding)>);

impl Output {
    pub(crate) fn pictures(path: &Path, is_sequence: bool) -> Result<Self> {
        if path != "-" {
            return Self::file(
                path,
                is_sequence,
                &[("png", Encoding::Png), ("ppm", Encoding::Ppm)],
                ".png or .ppm",
            );
        }
        if io::stdout().is_terminal() {
            bail!(UsageError(
                "-o - writes raw RGBA: send it to a file or a pipe".into()
            ));
        }
        Ok(Self(None))
    }

    pub(crate) fn depths(path: &Path, is_sequence: bool) -> Result<Self> {
        Self::file(path, is_sequence, &[("pfm", Encoding::Pfm)], ".pfm")
    }

    fn file(
        path: &Path,
        is_sequence: bool,
        encodings: &[(&str, Encoding)],
        endings: &str,
    ) -> Result<Self> {
        let name = path.display();
        let ends_in = |ending| {
            path.extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(ending))
        };
        let Some(&(_, encoding)) = encodings.iter().find(|(ending, _)| ends_in(ending)) else {
            bail!(UsageError(format!(
                "{name}: the name must end in {endings}"
            )));
        };
        if is_sequence && numbered(path, 0).is_none() {
            bail!(UsageError(format!(
                "{name}: a range of frames needs a place for the number, such as f%04d"
            )));
        }
        Ok(Self(Some((path.into(), encoding))))
    }

    pub(crate) fn check_alpha(&self, is_transparent: bool) -> Result<()> {
        if is_transparent && matches!(self.0, Some((_, Encoding::Ppm))) {
            bail!(UsageError(
                "PPM has no alpha: write a PNG, or give a --background".into()
            ));
        }
        Ok(())
    }

    /// Writes a still with its scene, or one frame of a range.
    pub(crate) fn write(
        &self,
        frame: &Frame,
        number: Option<u32>,
        scene: Option<&Scene>,
        files: &Files,
    ) -> Result<()> {
        let Some((path, encoding)) = &self.0 else {
            let mut out = io::stdout().lock();
            return out
                .write_all(frame.pixels.as_flattened())
                .and_then(|()| out.flush())
                .context("standard output");
        };
        let path = number
            .and_then(|number| numbered(path, number))
            .unwrap_or_else(|| path.clone());
        let chunks = match scene {
            Some(scene) if matches!(encoding, Encoding::Png) => {
                // A path that cannot be written would otherwise bring a warning before its error.
                files.check(&path)?;
                scene_chunks(scene, &path, files)
            }
            _ => Vec::new(),
        };
        // Encoded first, so that Ctrl-C has next to no time in which to leave a stray file.
        let mut bytes = Vec::new();
        memory::claim(ENCODING_BYTES * frame.size.area()).context(path.display().to_string())?;
        encode(frame, *encoding, &chunks, &mut bytes)?;
        files.replace(&path, |out| out.write_all(&bytes))
    }
}

/// The picture is worth more than its scene, so a failure here is only a warning.
fn scene_chunks(scene: &Scene, picture: &Path, files: &Files) -> Vec<(&'static str, String)> {
    let library = Library::on_disk(&Runtime::default());
    let chunks = library.png_chunks(scene, |name| {
        if files.has_changed(name.as_ref()) {
            return Err(io::Error::other("it has changed since it was loaded"));
        }
        stored_path(picture, name.as_ref())
    });
    chunks.unwrap_or_else(|cause| {
        crate::warn(format_args!(
            "the picture will not carry its scene: {cause}"
        ));
        Vec::new()
    })
}

/// Fills in the first `%d` or `%04d` of a file's name.
fn numbered(pattern: &Path, number: u32) -> Option<PathBuf> {
    let name = pattern.file_name()?.to_str()?;
    name.match_indices('%').find_map(|(at, _)| {
        let (digits, after) = name[at + 1..].split_once('d')?;
        let width = if digits.is_empty() {
            0
        } else {
            usize::from(digits.parse::<u8>().ok()?)
        };
        Some(pattern.with_file_name(format!("{}{number:0width$}{after}", &name[..at])))
    })
}

fn encode(
    frame: &Frame,
    encoding: Encoding,
    chunks: &[(&str, String)],
    out: &mut dyn Write,
) -> io::Result<()> {
    let width = frame.size.width();
    let height = frame.size.height();
    let rgb = || {
        frame
            .pixels
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue])
            .collect::<Vec<_>>()
            .into_flattened()
    };
    match encoding {
        Encoding::Png => {
            let mut encoder = png::Encoder::new(out, width, height);
            let is_opaque = frame.pixels.iter().all(|pixel| pixel[3] == 255);
            encoder.set_color(if is_opaque {
                png::ColorType::Rgb
            } else {
                png::ColorType::Rgba
            });
            for (keyword, text) in chunks {
                encoder.add_itxt_chunk((*keyword).into(), text.clone())?;
            }
            encoder.set_compression(png::Compression::Fast);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&if is_opaque {
                rgb()
            } else {
                frame.pixels.concat()
            })?;
            Ok(writer.finish()?)
        }
        Encoding::Ppm => {
            write!(out, "P6\n{width} {height}\n255\n")?;
            out.write_all(&rgb())
        }
        // A negative scale means little-endian, and the bottom row comes first.
        Encoding::Pfm => {
            write!(out, "Pf\n{width} {height}\n-1.0\n")?;
            frame
                .depth
                .chunks(width as usize)
                .rev()
                .flatten()
                .try_for_each(|depth| out.write_all(&depth.to_le_bytes()))
        }
    }
}
