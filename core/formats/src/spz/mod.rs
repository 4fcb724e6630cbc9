//! SPZ 1 to 4: six arrays of quantised values, under one gzip or, from version 4, one zstd stream
//! each.

mod blocks;

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::{self, Read, SeekFrom};
use std::ops::RangeInclusive;

use flate2::bufread::GzDecoder;
use glam::{DMat3, DVec3, Quat, Vec3};
use half::f16;
use tidemark_graph::scan::{Splat, SplatSink, Traits};
use tidemark_graph::{Runtime, memory};
use tidemark_layout::splats::sh_coefficients;

use super::{
    Cause, Format, Source, base_colour, corrupt, is_suspect, read_bytes, read_up_to,
    smallest_three, splat_count,
};

const ANTIALIASED: u8 = 0x01;
const HAS_EXTENSIONS: u8 = 0x02;
/// Spark's level-of-detail tree. After the SH come each splat's number of children as a `u16`, then
/// its first child as a `u32`. Opacities are halved, so that a parent's may pass 1.
const HAS_DETAIL_LEVELS: u8 = 0x80;
const FRAME_EXTENSION: u32 = 0xADBE_0003;
/// Extensions can hold an environment map, but nothing near this size.
const MAX_EXTENSION_BYTES: u64 = 64 << 20;

const HEADER_BYTES: u64 = 16;
/// A file whose arrays take more is read in blocks.
const MAX_WHOLE_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy)]
struct Header {
    version: u32,
    count: usize,
    sh_degree: u32,
    fraction_bits: u8,
    flags: u8,
    streams: u8,
}

/// Centres, opacities, colours, scales, rotations and SH.
type Arrays = [Vec<u8>; 6];

/// A file's splats, still quantised.
pub(super) struct Packed {
    header: Header,
    arrays: Arrays,
    scales: [f32; 256],
    opacities: [f32; 256],
    pub(super) traits: Traits,
}

pub(super) fn read(
    file: &mut dyn Source,
    len: u64,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    if let Some(header) = large_header(file, len)? {
        let traits = blocks::read(file, len, header, sink)?;
        return Ok((traits, Format::Spz(header.version)));
    }
    let packed = Packed::read(file, len, runtime)?;
    sink.begin(packed.sh_degree());
    sink.push(packed.count(), None, |index| packed.splat(index))?;
    Ok((packed.traits, Format::Spz(packed.header.version)))
}

/// The header of a file that is to be read in blocks. Any other file is left at its start.
fn large_header(file: &mut dyn Source, len: u64) -> Result<Option<Header>, Cause> {
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f]);
    let header = if is_gzip {
        Header::read(&mut GzDecoder::new(&mut *file))?
    } else {
        Header::read(file)?
    };
    file.rewind()?;
    let bytes = *header.plain_bytes().start();
    let is_usual = is_gzip == (header.version < 4) && !header.is_tree() && !is_suspect(len, bytes);
    Ok((is_usual && bytes > MAX_WHOLE_BYTES).then_some(header))
}

impl Packed {
    pub(super) fn read(file: &mut dyn Source, len: u64, runtime: &Runtime) -> Result<Self, Cause> {
        let is_gzip = file.fill_buf()?.starts_with(&[0x1f]);
        let most_bytes = if is_gzip { check_gzip(file, len)? } else { len };
        let source: &mut dyn Read = if is_gzip {
            &mut GzDecoder::new(file)
        } else {
            file
        };
        let mut header = Header::read(source)?;
        let (arrays, extensions) = match header.version {
            4 if header.is_tree() => return Err(Cause::Foreign("a level-of-detail tree in SPZ 4")),
            4 => read_streams(source, &header, most_bytes, runtime)?,
            _ if *header.plain_bytes().start() > most_bytes => return Err(Cause::CutOff),
            _ => read_plain(source, &mut header)?,
        };
        Ok(Self::new(header, arrays, &extensions))
    }

    fn new(header: Header, arrays: Arrays, extensions: &[u8]) -> Self {
        let scales = std::array::from_fn(|code| (code as f32 / 16.0 - 10.0).exp());
        let full_opacity = if header.is_tree() { 127.5 } else { 255.0 };
        let opacities = std::array::from_fn(|code| (code as f32 / full_opacity).min(1.0));
        Self {
            header,
            arrays,
            scales,
            opacities,
            traits: header.traits(extensions),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.header.count
    }

    pub(super) fn sh_degree(&self) -> u32 {
        self.header.sh_degree
    }

    pub(super) fn splat(&self, index: usize) -> Splat {
        self.header
            .decode(&self.arrays, &self.scales, &self.opacities, index)
    }
}

fn too_long() -> Cause {
    corrupt("the SPZ data is longer than its header says")
}

/// Rejects a large gzip that cannot hold what its header declares, before memory is allocated for
/// it. Returns the most bytes that it may inflate to.
fn check_gzip(file: &mut dyn Source, len: u64) -> Result<u64, Cause> {
    let header = Header::read(&mut GzDecoder::new(&mut *file))?;
    let (least, most) = header.plain_bytes().into_inner();
    if header.version < 4 && is_suspect(0, least) {
        // The last word is the low 32 bits of the inflated length.
        file.seek(SeekFrom::End(-4))?;
        let surplus = u32::from_le_bytes(read_array(file)?).wrapping_sub(least as u32);
        if u64::from(surplus) > most - least {
            return Err(corrupt(
                "the file is cut off, or its SPZ data is not as long as its header says",
            ));
        }
        if is_suspect(len, least) {
            file.rewind()?;
            match io::copy(
                &mut GzDecoder::new(&mut *file).take(most + 1),
                &mut io::sink(),
            )? {
                found if found < least => return Err(Cause::CutOff),
                found if found > most => return Err(too_long()),
                _ => {}
            }
        }
    }
    file.rewind()?;
    // Version 4 is already compressed.
    Ok(if header.version < 4 { most } else { 2 * len })
}

impl Header {
    fn read(source: &mut dyn Read) -> Result<Self, Cause> {
        if read_array(source)? != *b"NGSP" {
            return Err(Cause::Unknown("this gzip file does not hold an SPZ scan"));
        }
        let version = u32::from_le_bytes(read_array(source)?);
        if !(1..=4).contains(&version) {
            return Err(Cause::Version("SPZ", version));
        }
        let count = splat_count(u32::from_le_bytes(read_array(source)?).into())?;
        let [sh_degree, fraction_bits, flags, streams] = read_array(source)?;
        if sh_degree > 4 {
            return Err(corrupt(format!(
                "the SPZ header gives SH degree {sh_degree}, and the highest is 4"
            )));
        }
        Ok(Self {
            version,
            count,
            sh_degree: sh_degree.into(),
            fraction_bits,
            flags,
            streams,
        })
    }

    fn traits(&self, extensions: &[u8]) -> Traits {
        let stated = stored_frame(extensions);
        Traits {
            upright: stated.unwrap_or_default(),
            is_up_stated: stated.is_some(),
            antialiased: self.flags & ANTIALIASED != 0,
        }
    }

    fn is_tree(&self) -> bool {
        self.flags & HAS_DETAIL_LEVELS != 0
    }

    /// The bytes that one splat has in each array.
    fn widths(&self) -> [usize; 6] {
        let centre = if self.version == 1 { 6 } else { 9 };
        let rotation = if self.version < 3 { 3 } else { 4 };
        [
            centre,
            1,
            3,
            3,
            rotation,
            3 * sh_coefficients(self.sh_degree),
        ]
    }

    fn array_sizes(&self) -> [u64; 6] {
        self.widths().map(|width| width as u64 * self.count as u64)
    }

    /// The length of a file of version 1 to 3, without its gzip.
    fn plain_bytes(&self) -> RangeInclusive<u64> {
        let least = HEADER_BYTES + self.array_sizes().iter().sum::<u64>();
        let allows = |flag, bytes| if self.flags & flag != 0 { bytes } else { 0 };
        least
            ..=least
                + allows(HAS_DETAIL_LEVELS, 6 * self.count as u64)
                + allows(HAS_EXTENSIONS, MAX_EXTENSION_BYTES)
    }

    fn decode(
        &self,
        arrays: &Arrays,
        scales: &[f32; 256],
        opacities: &[f32; 256],
        index: usize,
    ) -> Splat {
        let widths = self.widths();
        let [centre, opacity, colour, scale, rotation, sh] =
            std::array::from_fn(|array| &arrays[array][index * widths[array]..][..widths[array]]);
        let triple = |bytes: &[u8]| Vec3::new(bytes[0].into(), bytes[1].into(), bytes[2].into());
        let coordinate = |axis: usize| match self.version {
            1 => f16::from_le_bytes([centre[2 * axis], centre[2 * axis + 1]]).to_f64(),
            _ => {
                let fixed = i32::from_le_bytes([
                    0,
                    centre[3 * axis],
                    centre[3 * axis + 1],
                    centre[3 * axis + 2],
                ]) >> 8;
                f64::from(fixed) * f64::from_bits((1023 - u64::from(self.fraction_bits)) << 52)
            }
        };
        let rotation = match *rotation {
            [a, b, c, d] => {
                let word = u32::from_le_bytes([a, b, c, d]);
                let field = |shift: u32| {
                    let magnitude = (word >> shift & 511) as f32 * (FRAC_1_SQRT_2 / 511.0);
                    f32::from_bits(magnitude.to_bits() | (word >> shift & 512) << 22)
                };
                smallest_three(Vec3::new(field(20), field(10), field(0)), word >> 30)
            }
            _ => smallest_three(triple(rotation) / 127.5 - 1.0, 3),
        };
        let mut splat = Splat {
            centre: DVec3::new(coordinate(0), coordinate(1), coordinate(2)),
            scale: Vec3::from([0, 1, 2].map(|axis| scales[usize::from(scale[axis])])),
            rotation: Quat::from_vec4(rotation),
            opacity: opacities[usize::from(opacity[0])],
            colour: base_colour((triple(colour) / 255.0 - 0.5) / 0.15),
            sh: Default::default(),
        };
        let values = splat.sh.as_flattened_mut().iter_mut();
        values
            .zip(sh)
            .for_each(|(value, &code)| *value = (f32::from(code) - 128.0) / 128.0);
        splat
    }
}

fn read_array<const N: usize>(source: &mut dyn Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map(|()| bytes)
}

/// Versions 1 to 3: the arrays back to back, then the extensions. Of a tree, only the leaves are
/// kept and counted.
fn read_plain(source: &mut dyn Read, header: &mut Header) -> Result<(Arrays, Vec<u8>), Cause> {
    let mut arrays = Arrays::default();
    for (array, size) in arrays.iter_mut().zip(header.array_sizes()) {
        *array = read_bytes(source, size)?;
    }
    if header.is_tree() {
        let tree = read_bytes(source, 6 * header.count as u64)?;
        let child_counts = &tree.as_chunks().0[..header.count];
        for (array, width) in arrays.iter_mut().zip(header.widths()) {
            keep_leaves(array, width, child_counts);
        }
        header.count = child_counts
            .iter()
            .filter(|&&count| count == [0; 2])
            .count();
    }
    Ok((arrays, read_extensions(source, header)?))
}

/// What follows the arrays. Reading to the end also makes the gzip decoder verify its checksum.
fn read_extensions(source: &mut dyn Read, header: &Header) -> Result<Vec<u8>, Cause> {
    let allowed = if header.flags & HAS_EXTENSIONS != 0 {
        MAX_EXTENSION_BYTES
    } else {
        0
    };
    let extensions = read_up_to(source, allowed + 1)?;
    if extensions.len() as u64 > allowed {
        return Err(too_long());
    }
    Ok(extensions)
}

/// Keeps a tree's leaves. An interior splat approximates its children, and would be drawn over
/// them.
fn keep_leaves(array: &mut Vec<u8>, width: usize, child_counts: &[[u8; 2]]) {
    let mut len = 0;
    for leaf in (0..child_counts.len()).filter(|&index| child_counts[index] == [0; 2]) {
        array.copy_within(leaf * width..(leaf + 1) * width, len);
        len += width;
    }
    array.truncate(len);
}

/// What comes between the header of version 4 and its streams.
struct Table {
    extensions: Vec<u8>,
    /// The length of each array's zstd stream. An empty array has none.
    packed_sizes: [u64; 6],
    /// Where the first stream starts.
    end: u64,
}

fn read_table(source: &mut dyn Read, header: &Header, len: u64) -> Result<Table, Cause> {
    let table_offset = u64::from(u32::from_le_bytes(read_array(source)?));
    read_array::<12>(source)?;
    let extension_bytes = table_offset
        .checked_sub(32)
        .ok_or_else(|| corrupt("the SPZ table overlaps the header"))?;
    if table_offset > len {
        return Err(Cause::CutOff);
    }
    let extensions = read_bytes(source, extension_bytes)?;
    let table = read_bytes(source, 16 * u64::from(header.streams))?;
    let mut table = table
        .as_chunks::<8>()
        .0
        .iter()
        .map(|&bytes| u64::from_le_bytes(bytes));

    if table
        .clone()
        .step_by(2)
        .fold(table_offset, u64::saturating_add)
        > len
    {
        return Err(Cause::CutOff);
    }
    let mut packed_sizes = [0; 6];
    for (packed_size, size) in packed_sizes.iter_mut().zip(header.array_sizes()) {
        match (size > 0).then(|| (table.next(), table.next())) {
            None => {}
            Some((Some(packed), Some(plain))) if plain == size => *packed_size = packed,
            Some(_) => {
                return Err(corrupt(
                    "the SPZ table of streams does not match the number of splats",
                ));
            }
        }
    }
    Ok(Table {
        extensions,
        packed_sizes,
        end: table_offset + 16 * u64::from(header.streams),
    })
}

/// Version 4: the extensions, a table of sizes, then a zstd stream for each array that is not
/// empty.
fn read_streams(
    source: &mut dyn Read,
    header: &Header,
    len: u64,
    runtime: &Runtime,
) -> Result<(Arrays, Vec<u8>), Cause> {
    let Table {
        extensions,
        packed_sizes,
        ..
    } = read_table(source, header, len)?;
    let [sizes @ .., sh_size] = header.array_sizes();
    let streams = packed_sizes
        .into_iter()
        .zip(sizes)
        .map(|(packed, size)| Ok((read_bytes(source, packed)?, size)))
        .collect::<Result<Vec<_>, Cause>>()?;
    // The SH come last, and take as long as the rest.
    let (rest, sh) = runtime.join(
        || runtime.map(streams.into_iter(), |(packed, size)| unpack(&packed, size)),
        || unpack(&read_bytes(source, packed_sizes[5])?, sh_size),
    );
    let mut arrays = Arrays::default();
    for (array, bytes) in arrays.iter_mut().zip(rest.into_iter().chain([sh])) {
        *array = bytes?;
    }
    Ok((arrays, extensions))
}

fn unpack(packed: &[u8], size: u64) -> Result<Vec<u8>, Cause> {
    if size == 0 {
        return Ok(Vec::new());
    }
    let damaged = || corrupt("a zstd stream of the SPZ data is damaged");
    let decoder = || zrip::FrameDecoder::with_limit(packed, size as usize).take(size + 1);
    if is_suspect(packed.len() as u64, size)
        && io::copy(&mut decoder(), &mut io::sink()).ok() != Some(size)
    {
        return Err(damaged());
    }
    let mut bytes = Vec::new();
    memory::reserve(&mut bytes, size as usize + 1)?;
    // The decoder keeps a window of up to that size.
    memory::claim(size as usize)?;
    decoder()
        .read_to_end(&mut bytes)
        .ok()
        .filter(|&found| found as u64 == size)
        .map(|_| bytes)
        .ok_or_else(damaged)
}

/// The rotation or reflection from the coordinate system that an extension names to right-up-back,
/// which is the default without one.
fn stored_frame(mut records: &[u8]) -> Option<DMat3> {
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    while let (Some(kind), Some(len)) = (word(records, 0), word(records, 4)) {
        if let (FRAME_EXTENSION, Some(frame @ 1..=16)) = (kind, word(records, 8)) {
            let sign = |bit: u32| if (frame - 1) & bit != 0 { 1.0 } else { -1.0 };
            let (y, z) = if frame <= 8 {
                (DVec3::Y, DVec3::NEG_Z)
            } else {
                (DVec3::Z, DVec3::Y)
            };
            let (y_sign, z_sign) = if frame <= 8 {
                (sign(2), sign(4))
            } else {
                (sign(4), sign(2))
            };
            return Some(DMat3::from_cols(DVec3::X * sign(1), y * y_sign, z * z_sign));
        }
        records = records[8..].get(len as usize..).unwrap_or_default();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_of_the_extension_points_where_its_letters_say() {
        let direction = |letter| match letter {
            'R' => DVec3::X,
            'L' => DVec3::NEG_X,
            'U' => DVec3::Y,
            'D' => DVec3::NEG_Y,
            'B' => DVec3::Z,
            _ => DVec3::NEG_Z,
        };
        let frames = "LDB RDB LUB RUB LDF RDF LUF RUF LFD RFD LFU RFU LBD RBD LBU RBU";
        for (number, letters) in (1..).zip(frames.split(' ')) {
            let records = [7, 4, 0, FRAME_EXTENSION, 4, number].map(u32::to_le_bytes);
            let found = stored_frame(records.as_flattened()).unwrap();
            assert!(
                (0..3)
                    .map(|axis| found.col(axis))
                    .eq(letters.chars().map(direction)),
                "{letters}"
            );
        }
    }
}
