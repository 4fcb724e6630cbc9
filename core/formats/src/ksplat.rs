//! `.ksplat`: sections of rows at one of three levels of compression. Above level 0, centres lie in
//! buckets.

use std::io::SeekFrom;

use glam::{U8Vec4, U16Vec3, Vec3, Vec4};
use half::f16;
use tidemark_graph::scan::{Splat, SplatSink, Traits, UpAxis};
use tidemark_layout::splats::sh_coefficients;

use super::{
    Cause, Format, Source, corrupt, field, quaternion_from_wxyz, read_bytes, read_rows, splat_count,
};

const HEADER_BYTES: u64 = 4096;
const SECTION_HEADER_BYTES: usize = 1024;

/// Checks for version 0.1, a plausible section count, and a valid compression level.
pub(super) fn is_header(start: &[u8]) -> bool {
    matches!(
        start,
        [
            0,
            1,
            0,
            0,
            _,
            _,
            0,
            0,
            _,
            _,
            0,
            0,
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            0..=2,
            0,
            ..
        ]
    )
}

struct Section {
    level: u16,
    sh_range: [f32; 2],
    splats: u32,
    /// The capacity in rows. Those past `splats` are unused.
    room: u32,
    bucket_splats: u32,
    buckets: u32,
    bucket_bytes: u16,
    full_buckets: u32,
    partial_buckets: u32,
    /// The quantised value of a bucket's centre, and the quantisation step.
    middle: f32,
    step: f32,
    sh_degree: u32,
}

pub(super) fn read(
    file: &mut dyn Source,
    len: u64,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let header = read_bytes(file, HEADER_BYTES)?;
    if header[..2] != [0, 1] {
        return Err(corrupt(format!(
            ".ksplat version {}.{} is not supported",
            header[0], header[1]
        )));
    }
    let table_bytes = u64::from(field::<u32>(&header, 4)) * SECTION_HEADER_BYTES as u64;
    let mut start = Some(HEADER_BYTES + table_bytes)
        .filter(|&end| end <= len)
        .ok_or(Cause::CutOff)?;
    let table = read_bytes(file, table_bytes)?;
    let sections = table
        .chunks(SECTION_HEADER_BYTES)
        .map(|own| Section::new(&header, own))
        .collect::<Result<Vec<_>, _>>()?;
    splat_count(sections.iter().map(|it| u64::from(it.splats)).sum())?;
    if sections
        .iter()
        .map(Section::bytes)
        .fold(start, u64::saturating_add)
        > len
    {
        return Err(Cause::CutOff);
    }
    sink.begin(sections.iter().map(|it| it.sh_degree).max().unwrap_or(0));
    for section in &sections {
        file.seek(SeekFrom::Start(start))?;
        section.read(file, sink)?;
        start += section.bytes();
    }
    Ok((
        Traits {
            upright: UpAxis::NegativeY.upright(),
            ..Traits::default()
        },
        Format::Ksplat,
    ))
}

impl Section {
    fn new(header: &[u8], own: &[u8]) -> Result<Self, Cause> {
        let or = |value: f32, default| if value == 0.0 { default } else { value };
        let middle = or(field::<u32>(own, 24) as f32, 32767.0);
        let section = Self {
            level: field(header, 20),
            sh_range: [or(field(header, 36), -1.5), or(field(header, 40), 1.5)],
            splats: field(own, 0),
            room: field(own, 4),
            bucket_splats: field(own, 8),
            buckets: field(own, 12),
            bucket_bytes: field(own, 20),
            full_buckets: field(own, 32),
            partial_buckets: field(own, 36),
            middle,
            step: field::<f32>(own, 16) / (2.0 * middle),
            sh_degree: field::<u16>(own, 40).into(),
        };
        let has_buckets = section.bucket_bytes >= 12
            && u64::from(section.full_buckets) + u64::from(section.partial_buckets)
                <= section.buckets.into();
        let is_sound = section.level <= 2
            && section.sh_degree <= 3
            && section.splats <= section.room
            && (section.level == 0 || section.splats == 0 || has_buckets);
        is_sound
            .then_some(section)
            .ok_or_else(|| corrupt("a section of the .ksplat file has a damaged header"))
    }

    /// The bytes before a row's SH, and those of each SH value.
    fn widths(&self) -> (usize, usize) {
        [(44, 4), (24, 2), (24, 1)][usize::from(self.level)]
    }

    fn row_bytes(&self) -> usize {
        self.widths().0 + self.widths().1 * 3 * sh_coefficients(self.sh_degree)
    }

    fn bucket_table_bytes(&self) -> [u64; 2] {
        [
            4 * u64::from(self.partial_buckets),
            u64::from(self.buckets) * u64::from(self.bucket_bytes),
        ]
    }

    fn bytes(&self) -> u64 {
        self.bucket_table_bytes().iter().sum::<u64>()
            + u64::from(self.room) * self.row_bytes() as u64
    }

    fn read(&self, file: &mut dyn Source, sink: &mut impl SplatSink) -> Result<(), Cause> {
        let [lengths, centres] = self
            .bucket_table_bytes()
            .map(|bytes| read_bytes(file, bytes));
        let lengths = lengths?;
        let centres = centres?;
        let in_full = u64::from(self.full_buckets) * u64::from(self.bucket_splats);
        let partial_ends =
            Vec::from_iter(lengths.as_chunks().0.iter().scan(in_full, |end, &length| {
                *end = end.saturating_add(u32::from_le_bytes(length).into());
                Some(*end)
            }));
        if self.level > 0 && partial_ends.last().copied().unwrap_or(in_full) < self.splats.into() {
            return Err(corrupt(
                "a section of the .ksplat file has more splats than its buckets",
            ));
        }
        let bucket_centre = |splat: usize| {
            let partial = || {
                self.full_buckets as usize
                    + partial_ends.partition_point(|&end| end <= splat as u64)
            };
            let bucket = if (splat as u64) < in_full {
                splat / self.bucket_splats as usize
            } else {
                partial()
            };
            field::<Vec3>(&centres, bucket * usize::from(self.bucket_bytes))
        };
        let row_bytes = self.row_bytes();
        read_rows(file, self.splats as usize, row_bytes, |first, block| {
            sink.push(block.len() / row_bytes, None, |row| {
                self.decode(&block[row * row_bytes..], || bucket_centre(first + row))
            })
        })
    }

    fn decode(&self, row: &[u8], bucket_centre: impl Fn() -> Vec3) -> Splat {
        let (sh_start, sh_bytes) = self.widths();
        let half = |at| field::<f16>(row, at).to_f32();
        let (centre, scale, rotation) = if self.level == 0 {
            (
                field::<Vec3>(row, 0).as_dvec3(),
                field(row, 12),
                field(row, 24),
            )
        } else {
            let offset =
                (U16Vec3::from(field::<[u16; 3]>(row, 0)).as_vec3() - self.middle) * self.step;
            (
                bucket_centre().as_dvec3() + offset.as_dvec3(),
                [6, 8, 10].map(half).into(),
                [12, 14, 16, 18].map(half),
            )
        };
        let colour = U8Vec4::from(field::<[u8; 4]>(row, sh_start - 4)).as_vec4() / 255.0;
        let rotation = quaternion_from_wxyz(Vec4::from(rotation));
        let mut splat = Splat {
            centre,
            scale,
            rotation,
            opacity: colour.w,
            colour: colour.truncate(),
            sh: Default::default(),
        };
        // Within each band, all of red's coefficients come first.
        let places = (1..=self.sh_degree).flat_map(|band| {
            (0..3).flat_map(move |channel| {
                (sh_coefficients(band - 1)..sh_coefficients(band))
                    .map(move |index| (index, channel))
            })
        });
        for ((index, channel), at) in places.zip((sh_start..).step_by(sh_bytes)) {
            splat.sh[index][channel] = match self.level {
                0 => field(row, at),
                1 => half(at),
                _ => {
                    self.sh_range[0]
                        + (self.sh_range[1] - self.sh_range[0]) * f32::from(row[at]) / 255.0
                }
            };
        }
        splat
    }
}
