//! Reads scans, models and pictures. A format is recognised by its first bytes. A name only helps
//! to say what is wrong.

#![forbid(unsafe_code)]

mod foreign;
mod gltf;
mod image;
mod ksplat;
mod ktx2;
pub mod model;
pub mod ply;
mod radiance;
mod sog;
mod splat;
mod spz;

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

pub use foreign::in_folder as foreign_folder;
use glam::{Vec3, Vec4};
pub use gltf::{is_gltf, load_model, model_contents};
pub use image::{load_bed, load_colour_map, picture_size, png_bytes};
pub use model::ModelPart;
pub use radiance::load_environment;
pub use sog::{Home, Leaf, Level, SOG_FILES, StreamedSog, sog_generator};
pub use tidemark_codecs as codecs;
use tidemark_graph::Runtime;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::{MAX_SPLATS, Scan, ScanBuilder, SplatSink, Traits};

/// An open file.
pub trait File: Read + Seek {}

impl<T: Read + Seek> File for T {}

/// Rows are read in blocks of about this size, so that a large file is never whole in memory.
const BLOCK_BYTES: usize = 16 << 20;

const UNKNOWN: &str =
    "not a scan (SPZ, PLY, SOG, .splat, .ksplat or glTF), nor any other file that can be used here";

/// Opens a file by its path relative to the one being loaded.
pub type Siblings<'a> = &'a dyn Fn(&str) -> io::Result<Box<dyn File>>;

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
    /// A tree of SOG scans at several levels of detail.
    StreamedSog,
    /// PLY with only positions, and perhaps colours.
    PointCloud,
    /// antimatter15's `.splat`.
    Splat,
    /// GaussianSplats3D's `.ksplat`.
    Ksplat,
    /// glTF or GLB with `KHR_gaussian_splatting`.
    Gltf,
}

impl Format {
    /// A name for scripts.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spz(_) => "spz",
            Self::Ply => "ply",
            Self::CompressedPly => "compressed-ply",
            Self::Sog(_) => "sog",
            Self::StreamedSog => "streamed-sog",
            Self::PointCloud => "point-cloud",
            Self::Splat => "splat",
            Self::Ksplat => "ksplat",
            Self::Gltf => "gltf",
        }
    }

    /// Its version, if the format has them.
    pub fn version(self) -> Option<u32> {
        match self {
            Self::Spz(version) | Self::Sog(version) => Some(version),
            _ => None,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())?;
        self.version()
            .map_or(Ok(()), |version| write!(out, " {version}"))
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
    /// An error for the file of this name.
    pub fn new(name: &str, cause: impl Into<Cause>) -> Self {
        Self {
            name: name.into(),
            cause: cause.into(),
        }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// It is in no format that is read here.
    #[error("{0}")]
    Unknown(&'static str),
    /// It is in a recognised but unsupported format.
    #[error("this is {0}, which Tidemark does not read")]
    Foreign(&'static str),
    /// Its version is not read here.
    #[error("{0} version {1} is not supported")]
    Version(&'static str, u32),
    /// It ends before its data does.
    #[error("the file is cut off")]
    CutOff,
    /// It breaks its format's rules.
    #[error("{0}")]
    Corrupt(String),
    /// It declares more than [`MAX_SPLATS`].
    #[error("it claims {0} splats, and the limit is {MAX_SPLATS}")]
    TooMany(u64),
    /// It could not be read or unpacked.
    #[error("{0}")]
    Io(io::Error),
    /// There is no memory to hold it.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl Cause {
    /// Attributes this cause to one `part` of a file.
    fn in_part(self, part: &str) -> Self {
        match self {
            Self::OutOfMemory(_) => self,
            _ => corrupt(format!("{part:?}: {self}")),
        }
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutOff,
            io::ErrorKind::OutOfMemory => OutOfMemory.into(),
            _ => Self::Io(error),
        }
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
    build(name, &mut BufReader::new(file), siblings, runtime)
        .map_err(|cause| LoadError::new(name, cause))
}

/// Not generic, so that the readers are compiled once, in this crate.
fn build(
    name: &str,
    file: &mut dyn Source,
    siblings: Siblings<'_>,
    runtime: &Runtime,
) -> Result<(Scan, Format), Cause> {
    let mut builder = ScanBuilder::new(0, runtime);
    let (traits, format) = read(name, file, siblings, runtime, &mut builder)?;
    Ok((builder.finish(traits)?, format))
}

/// Reads a scan's splats into a sink, with nothing packed, reordered or dropped. `name` is only for
/// messages.
pub fn read_splats(
    name: &str,
    file: impl Read + Seek,
    siblings: Siblings<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), LoadError> {
    read(name, &mut BufReader::new(file), siblings, runtime, sink)
        .map_err(|cause| LoadError::new(name, cause))
}

/// Refuses a scan with nothing to draw, which [`load`] accepts so that it can be described.
pub fn drawable(name: &str, scan: Scan) -> Result<Scan, LoadError> {
    if scan.is_empty() {
        let cause = format!(
            "it has no splats that can be drawn ({} were dropped)",
            scan.dropped()
        );
        return Err(LoadError::new(name, Cause::Corrupt(cause)));
    }
    Ok(scan)
}

trait Source: BufRead + File {}
impl<T: BufRead + Seek> Source for T {}

fn read(
    name: &str,
    file: &mut dyn Source,
    siblings: Siblings<'_>,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let len = file.seek(SeekFrom::End(0))?;
    file.rewind()?;
    let start = read_bytes(file, len.min(256))?;
    file.rewind()?;
    // A file of bare numbers may start with any byte, so text must be text throughout.
    let is_text = start
        .iter()
        .all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    let text = without_bom(&start).trim_ascii_start();
    let name = name.to_lowercase();
    if let Some(format) = foreign::by_magic(&start) {
        return Err(Cause::Foreign(format));
    }
    match &start[..] {
        [] => Err(Cause::Unknown("the file is empty")),
        [0x1f, 0x8b, 8, ..] | [b'N', b'G', b'S', b'P', ..] => spz::read(file, len, runtime, sink),
        [b'P', b'K', 3, 4, ..] => sog::read_zip(file, runtime, sink),
        [b'g', b'l', b'T', b'F', ..] => gltf::read_splats(file, siblings, runtime, sink),
        _ if text.starts_with(b"ply\n") || text.starts_with(b"ply\r") => {
            ply::read(file, len, runtime, sink)
        }
        _ if is_text && text.starts_with(b"{") && gltf::is_gltf(file)? => {
            gltf::read_splats(file, siblings, runtime, sink)
        }
        _ if is_text && text.starts_with(b"{") => sog::read_folder(file, siblings, runtime, sink),
        _ if is_text && text.starts_with(b"<") => Err(Cause::Unknown(
            "this is a web page or other markup, not a scan",
        )),
        _ if text.starts_with(b"version https://git-lfs") => Err(Cause::Unknown(
            "this is a Git LFS pointer, not the scan itself: run `git lfs pull`",
        )),
        _ if ksplat::is_header(&start)
            || (name.ends_with(".ksplat") && !splat::are_rows(&start)) =>
        {
            ksplat::read(file, len, sink)
        }
        _ if splat::are_rows(&start) => splat::read(file, len, sink),
        _ if name.ends_with(".splat") && len < 32 => Err(Cause::CutOff),
        _ => Err(foreign::by_extension(&name).map_or(Cause::Unknown(UNKNOWN), Cause::Foreign)),
    }
}

/// The files that a glTF or SOG file names, by their paths from its folder, whether or not loading
/// it reads them. A file that is damaged, or of another kind, names none.
pub fn named_files(file: &mut dyn File) -> Vec<String> {
    let start = read_up_to(file, 256).unwrap_or_default();
    if start.starts_with(b"glTF") {
        return gltf::named_files(file).unwrap_or_default();
    }
    if !without_bom(&start).trim_ascii_start().starts_with(b"{") || file.rewind().is_err() {
        return Vec::new();
    }
    let names = if is_gltf(file).unwrap_or(false) {
        gltf::named_files(file)
    } else {
        sog::named_files(file)
    };
    names.unwrap_or_default()
}

/// Whether a file starts with the magic number of a scan format.
pub fn has_scan_magic(start: &[u8]) -> bool {
    [
        &b"\x1f\x8b\x08"[..],
        b"NGSP",
        b"PK\x03\x04",
        b"ply\n",
        b"ply\r",
    ]
    .iter()
    .any(|magic| start.starts_with(magic))
        || ksplat::is_header(start)
}

/// Whether a name from inside a file can only mean a file beside it.
fn is_bare_name(name: &str) -> bool {
    !name.contains(['/', '\\', ':']) && !matches!(name, "" | "." | "..")
}

/// A path from inside a file, if it stays in that file's folder or below.
pub fn inner_path(path: &str) -> Result<String, Cause> {
    let parts = Vec::from_iter(path.split(['/', '\\']).filter(|&part| part != "."));
    let is_inside = !parts.is_empty() && parts.iter().all(|part| is_bare_name(part));
    is_inside
        .then(|| parts.join("/"))
        .ok_or_else(|| corrupt(format!("it names {path:?}, which is outside its folder")))
}

/// Whether data is large, and claims a far higher compression ratio than any real scan has. No
/// memory is allocated on such a claim alone.
fn is_suspect(packed_bytes: u64, plain_bytes: u64) -> bool {
    plain_bytes > (8 << 20).max(packed_bytes.saturating_mul(16))
}

/// Calls `take` with each block of whole rows, and the index of its first row.
fn read_rows(
    file: &mut dyn Read,
    rows: usize,
    row_bytes: usize,
    mut take: impl FnMut(usize, &[u8]) -> io::Result<()>,
) -> Result<(), Cause> {
    let block_rows = (BLOCK_BYTES / row_bytes).max(1);
    let mut block = Vec::new();
    for first in (0..rows).step_by(block_rows) {
        memory::resize(&mut block, block_rows.min(rows - first) * row_bytes, 0)?;
        file.read_exact(&mut block)?;
        take(first, &block)?;
    }
    Ok(())
}

/// The little-endian value at an offset that has been checked.
fn field<T: bytemuck::Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

/// UTF-8 text without its byte order mark.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// Reads exactly `len` bytes.
fn read_bytes(source: &mut dyn Read, len: u64) -> Result<Vec<u8>, Cause> {
    // A file may lie about the length, so only this much is allocated up front.
    const TRUSTED_BYTES: u64 = 32 << 20;
    let bytes = read_growing(source, len.min(TRUSTED_BYTES), len)?;
    if bytes.len() as u64 == len {
        Ok(bytes)
    } else {
        Err(Cause::CutOff)
    }
}

/// Reads to the end, but no more than `most` bytes.
pub fn read_up_to(source: &mut dyn Read, most: u64) -> Result<Vec<u8>, Cause> {
    read_growing(source, most.min(1 << 16), most)
}

/// Reads in steps, the first of `step` bytes, and each doubling what has been read.
fn read_growing(source: &mut dyn Read, mut step: u64, most: u64) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::new();
    while step > 0 {
        memory::reserve(&mut bytes, step as usize)?;
        if (source.take(step).read_to_end(&mut bytes)? as u64) < step {
            break;
        }
        let len = bytes.len() as u64;
        step = len.min(most - len);
    }
    Ok(bytes)
}

fn corrupt(cause: impl Into<String>) -> Cause {
    Cause::Corrupt(cause.into())
}

/// Runs one of the large decoders.
fn decode_with(codec: codecs::Codec, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>, Cause> {
    codecs::decode(codec, parameters, input).map_err(corrupt)
}

/// The threads on which [`decode_with`] may be called.
fn codec_threads(runtime: &Runtime) -> Runtime {
    if codecs::IS_BUILT_IN {
        runtime.clone()
    } else {
        Runtime::default()
    }
}

fn splat_count(claimed: u64) -> Result<usize, Cause> {
    usize::try_from(claimed)
        .ok()
        .filter(|&count| count <= MAX_SPLATS)
        .ok_or(Cause::TooMany(claimed))
}

/// The degree that has this many SH coefficients for each channel.
fn sh_degree_of(coefficients: usize) -> Option<u32> {
    (0..=4).find(|&degree| tidemark_layout::splats::sh_coefficients(degree) == coefficients)
}

fn base_colour(coefficient: Vec3) -> Vec3 {
    0.5 + tidemark_graph::scan::sh::SH_0 * coefficient
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Decodes a smallest-three unit quaternion, whose component `omitted` is not negative.
fn smallest_three(kept: Vec3, omitted: u32) -> Vec4 {
    let Vec3 { x: a, y: b, z: c } = kept;
    let rest = (1.0 - kept.length_squared()).max(0.0).sqrt();
    Vec4::from(
        [
            [rest, a, b, c],
            [a, rest, b, c],
            [a, b, rest, c],
            [a, b, c, rest],
        ][omitted as usize % 4],
    )
}

fn quaternion_from_wxyz(wxyz: Vec4) -> glam::Quat {
    glam::Quat::from_xyzw(wxyz.y, wxyz.z, wxyz.w, wxyz.x)
}
