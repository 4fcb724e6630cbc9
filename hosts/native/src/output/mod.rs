//! Where frames go, and in which format.

mod args;
mod encode;
mod formats;

use std::io::{self, IsTerminal, Write};
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
pub(crate) use args::OutputArgs;
pub(crate) use encode::SIGNATURE;
use formats::Format;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{DepthKinds, Frame, Readback, Runtime, memory};

use crate::files::Files;
use crate::stored_path::stored_path;
use crate::usage::UsageError;

/// The peak memory of encoding, in multiples of the samples' size: their copy, the compressor's
/// output as that doubles, and the file's bytes.
const ENCODING_COPIES: usize = 4;

const BYTE_FORMATS: &[Format] = &[Format::Png, Format::Ppm];
const COLOUR_FORMATS: &[Format] = &[Format::Png, Format::Ppm, Format::Npy, Format::Exr];
const PLANE_FORMATS: &[Format] = &[Format::Npy, Format::Exr, Format::Pfm, Format::Png];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Colour,
    Alpha,
    MedianDepth,
    ExpectedDepth,
}

/// One file for each frame.
struct Output {
    pattern: PathBuf,
    content: Content,
    format: Format,
}

impl Output {
    fn new(pattern: &Path, content: Content, formats: &[Format]) -> Result<Self> {
        let Some(&format) = formats.iter().find(|it| it.is_named_by(pattern)) else {
            let endings: Vec<_> = formats.iter().map(|it| it.extension()).collect();
            bail!(UsageError(format!(
                "{}: the name must end in .{}",
                pattern.display(),
                endings.join(" or .")
            )));
        };
        Ok(Self {
            pattern: pattern.into(),
            content,
            format,
        })
    }

    fn has_float_colour(&self) -> bool {
        self.content == Content::Colour && self.format.holds_floats()
    }
}

/// All that is written of each frame.
#[derive(Default)]
pub(crate) struct Outputs {
    list: Vec<Output>,
    /// Whether raw RGBA goes to standard output.
    is_piped: bool,
    is_transparent: bool,
    /// A depth PNG's steps in one unit of the world.
    depth_scale: f64,
    /// Keeps the fingerprints of a scene's files from one picture to the next.
    library: OnceLock<Library>,
}

impl Outputs {
    pub(crate) fn new(args: &OutputArgs) -> Result<Self> {
        let mut outputs = Self {
            is_piped: args.output == Path::new("-"),
            depth_scale: args.depth_scale,
            ..Self::default()
        };
        if !outputs.is_piped {
            outputs.add(Output::new(&args.output, Content::Colour, COLOUR_FORMATS)?)?;
        } else if io::stdout().is_terminal() {
            bail!(UsageError(
                "-o - writes raw RGBA: send it to a file or a pipe".into()
            ));
        }
        for (pattern, content) in [
            (&args.alpha, Content::Alpha),
            (&args.depth, Content::MedianDepth),
            (&args.expected_depth, Content::ExpectedDepth),
        ] {
            if let Some(pattern) = pattern {
                outputs.add(Output::new(pattern, content, PLANE_FORMATS)?)?;
            }
        }
        Ok(outputs)
    }

    /// Only the picture, as bytes.
    pub(crate) fn picture(path: &Path) -> Result<Self> {
        Ok(Self {
            list: vec![Output::new(path, Content::Colour, BYTE_FORMATS)?],
            ..Self::default()
        })
    }

    fn add(&mut self, output: Output) -> Result<()> {
        let place = path::absolute(&output.pattern)?;
        if self
            .patterns()
            .any(|other| path::absolute(other).is_ok_and(|it| it == place))
        {
            bail!(UsageError(format!(
                "{}: two outputs have this name",
                output.pattern.display()
            )));
        }
        self.list.push(output);
        Ok(())
    }

    /// The name of each file, as it was given.
    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Path> {
        self.list.iter().map(|output| output.pattern.as_path())
    }

    /// Whether raw RGBA goes to standard output.
    pub(crate) fn is_piped(&self) -> bool {
        self.is_piped
    }

    /// Says whether the scene's background is transparent.
    pub(crate) fn set_transparent(&mut self, is_transparent: bool) -> Result<()> {
        if is_transparent && self.list.iter().any(|it| it.format == Format::Ppm) {
            bail!(UsageError(
                "PPM has no alpha: write a PNG, or give a --background".into()
            ));
        }
        self.is_transparent = is_transparent;
        Ok(())
    }

    /// The least that a frame must bring back.
    pub(crate) fn readback(&self) -> Readback {
        let has = |content| self.list.iter().any(|it| it.content == content);
        let depths = DepthKinds {
            median: has(Content::MedianDepth),
            expected: has(Content::ExpectedDepth),
        };
        if depths.expected || has(Content::Alpha) || self.list.iter().any(Output::has_float_colour)
        {
            Readback::Floats(depths)
        } else if depths.median {
            Readback::PixelsAndDepth
        } else {
            Readback::Pixels
        }
    }

    /// Writes each output to the path that `fill_in` makes of its pattern. A PNG of the picture
    /// carries `scene`.
    pub(crate) fn write(
        &self,
        frame: &Frame,
        fill_in: impl Fn(&Path) -> PathBuf,
        scene: Option<&Scene>,
        files: &Files,
    ) -> Result<()> {
        if self.is_piped {
            let mut out = io::stdout().lock();
            out.write_all(frame.pixels.as_flattened())
                .and_then(|()| out.flush())
                .context("standard output")?;
        }
        for output in &self.list {
            let path = fill_in(&output.pattern);
            let texts = match (scene, output.content, output.format) {
                (Some(scene), Content::Colour, Format::Png) => {
                    // A path that cannot be written would otherwise bring a warning before its
                    // error.
                    files.check(&path)?;
                    let on_disk = || Library::on_disk(&Runtime::default());
                    scene_chunks(scene, &path, self.library.get_or_init(on_disk), files)
                }
                _ => Vec::new(),
            };
            // Encoded first, so that Ctrl-C has next to no time in which to leave a stray file.
            let bytes = self
                .encode(output, frame, &texts)
                .context(path.display().to_string())?;
            files.replace(&path, |out| out.write_all(&bytes))?;
        }
        Ok(())
    }

    fn encode(&self, output: &Output, frame: &Frame, texts: &[(&str, String)]) -> Result<Vec<u8>> {
        let pixel_bytes = if output.has_float_colour() || output.format == Format::Exr {
            size_of::<[f32; 4]>()
        } else {
            size_of::<f32>()
        };
        memory::claim(ENCODING_COPIES * pixel_bytes * frame.size.area())?;
        let depth = |depths| encode::depth(frame.size, depths, output.format, self.depth_scale);
        Ok(match output.content {
            Content::Colour => encode::colour(frame, output.format, self.is_transparent, texts),
            Content::Alpha => encode::alpha(frame, output.format),
            Content::MedianDepth => depth(&frame.depth),
            Content::ExpectedDepth => depth(&frame.expected_depth),
        }?)
    }
}

/// The picture is worth more than its scene, so a failure here is only a warning.
fn scene_chunks(
    scene: &Scene,
    picture: &Path,
    library: &Library,
    files: &Files,
) -> Vec<(&'static str, String)> {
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
pub(crate) fn numbered(pattern: &Path, number: u32) -> Option<PathBuf> {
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
