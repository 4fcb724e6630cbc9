//! Reads scans, models and pictures. A format is recognised by its first bytes, never by its name.

mod gltf;
mod image;
mod ply;
mod sog;
mod spz;

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use glam::{Vec3, Vec4};
pub use gltf::load_model;
pub use image::{load_bed, load_colour_map};

use crate::Runtime;
use crate::scan::{MAX_SPLATS, Scan};

/// Opens a file that lies beside the one being loaded, given its path from there.
pub type Siblings<'a> = &'a dyn Fn(&str) -> io::Result<Box<dyn Read>>;

/// A format and its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Niantic's SPZ.
    Spz(u32),
    /// PLY with one row of numbers for each splat, as training tools write it.
    Ply,
    /// PlayCanvas's compressed PLY.
    CompressedPly,
    /// PlayCanvas's SOG, as a zip or a folder.
    Sog(u32),
}

impl Format {
    /// A name for scripts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spz(_) => "spz",
            Self::Ply => "ply",
            Self::CompressedPly => "compressed-ply",
            Self::Sog(_) => "sog",
        }
    }

    /// Its version, if the format has them.
    pub fn version(self) -> Option<u32> {
        match self {
            Self::Spz(version) | Self::Sog(version) => Some(version),
            Self::Ply | Self::CompressedPly => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())?;
        self.version().map_or(Ok(()), |version| write!(out, " {version}"))
    }
}

/// A file that could not be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {cause}")]
pub struct LoadError {
    /// The file's name.
    pub name: String,
    /// What is wrong.
    pub cause: Cause,
}

impl LoadError {
    pub(crate) fn new(name: &str, cause: impl Into<Cause>) -> Self {
        Self { name: name.into(), cause: cause.into() }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// It is in no format that is read here.
    #[error("{0}")]
    Unknown(&'static str),
    /// Its version is not read here.
    #[error("{0} version {1} is not supported")]
    Version(&'static str, u32),
    /// It ends before its data does.
    #[error("the file is cut off")]
    CutOff,
    /// It breaks its format's rules.
    #[error("{0}")]
    Corrupt(String),
    /// It promises more than [`MAX_SPLATS`].
    #[error("it claims {0} splats, and the limit is {MAX_SPLATS}")]
    TooMany(u64),
    /// It could not be read or unpacked.
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Io(error) }
    }
}

/// Reads a scan. `name` is only for messages.
pub fn load(
    name: &str,
    file: impl Read + Seek,
    siblings: Siblings<'_>,
    runtime: &Runtime,
) -> Result<(Scan, Format), LoadError> {
    let _span = tracing::info_span!("load").entered();
    read(&mut BufReader::new(file), siblings, runtime).map_err(|cause| LoadError::new(name, cause))
}

trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

fn read(file: &mut dyn Source, siblings: Siblings<'_>, runtime: &Runtime) -> Result<(Scan, Format), Cause> {
    let len = file.seek(SeekFrom::End(0))?;
    file.rewind()?;
    let start = read_bytes(file, len.min(256))?;
    file.rewind()?;
    let text = without_bom(&start).trim_ascii_start();
    match &start[..] {
        [] => Err(Cause::Unknown("the file is empty")),
        [0x1f, 0x8b, ..] => spz::read(&mut flate2::bufread::GzDecoder::new(file), runtime),
        [b'N', b'G', b'S', b'P', ..] => spz::read(file, runtime),
        [b'P', b'K', 3, 4, ..] => sog::read_zip(file, runtime),
        _ if text.starts_with(b"ply\n") || text.starts_with(b"ply\r") => ply::read(file, len, runtime),
        _ if text.starts_with(b"{") => sog::read_folder(file, siblings, runtime),
        _ if text.starts_with(b"<") => Err(Cause::Unknown("this is a web page or other markup, not a scan")),
        _ if text.starts_with(b"version https://git-lfs") => {
            Err(Cause::Unknown("this is a Git LFS pointer, not the scan itself: run `git lfs pull`"))
        }
        [b'g', b'l', b'T', b'F', ..] => Err(Cause::Unknown("this is a glTF model, not a scan")),
        _ => Err(Cause::Unknown("not a scan (SPZ, PLY or SOG), nor any other file that can be used here")),
    }
}

/// Whether a name from inside a file can only mean a file beside it.
pub(crate) fn is_bare_name(name: &str) -> bool {
    !name.contains(['/', '\\', ':']) && !matches!(name, "" | "." | "..")
}

pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Reads exactly `len` bytes. Memory follows the data that arrives, not the number that a header promised.
fn read_bytes(source: &mut dyn Read, len: u64) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    source.take(len).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == len { Ok(bytes) } else { Err(Cause::CutOff) }
}

fn corrupt(cause: impl Into<String>) -> Cause {
    Cause::Corrupt(cause.into())
}

fn splat_count(claimed: u64) -> Result<usize, Cause> {
    usize::try_from(claimed).ok().filter(|&count| count <= MAX_SPLATS).ok_or(Cause::TooMany(claimed))
}

/// The degree that has this many SH coefficients for each channel.
fn sh_degree_of(coefficients: usize) -> Option<u32> {
    (0..=4).find(|&degree| tidemark_layout::splats::sh_coefficients(degree) == coefficients)
}

fn base_colour(coefficient: Vec3) -> Vec3 {
    0.5 + crate::scan::sh::SH_0 * coefficient
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Rebuilds a unit quaternion whose component `omitted` was left out, and is not negative.
fn smallest_three(kept: Vec3, omitted: u32) -> Vec4 {
    let (Vec3 { x: a, y: b, z: c }, rest) = (kept, (1.0 - kept.length_squared()).max(0.0).sqrt());
    Vec4::from([[rest, a, b, c], [a, rest, b, c], [a, b, rest, c], [a, b, c, rest]][omitted as usize % 4])
}

fn quaternion_from_wxyz(wxyz: Vec4) -> glam::Quat {
    glam::Quat::from_xyzw(wxyz.y, wxyz.z, wxyz.w, wxyz.x)
}
