//! `.splat`: rows of 32 bytes, and no header.

use glam::{U8Vec4, Vec3, Vec4};
use tidemark_graph::scan::{Splat, SplatSink, Traits, UpAxis};

use super::{Cause, Format, Source, field, quaternion_from_wxyz, read_rows, splat_count};

const ROW_BYTES: usize = 32;

fn decode(row: &[u8]) -> Splat {
    let colour = U8Vec4::from(field::<[u8; 4]>(row, 24)).as_vec4() / 255.0;
    Splat {
        centre: field::<Vec3>(row, 0).as_dvec3(),
        scale: field(row, 12),
        rotation: quaternion_from_wxyz(
            (U8Vec4::from(field::<[u8; 4]>(row, 28)).as_vec4() - 128.0) / 128.0,
        ),
        opacity: colour.w,
        colour: colour.truncate(),
        sh: Default::default(),
    }
}

/// Whether most of a file's first rows have plausible scales and a unit quaternion, which other
/// bytes almost never do.
pub(super) fn are_rows(start: &[u8]) -> bool {
    let is_sound = |splat: &Splat| {
        let length = Vec4::from(splat.rotation).length();
        let scale = splat.scale;
        (length - 1.0).abs() < 0.05
            && scale.min_element() >= 0.0
            && (1e-12..1e9).contains(&scale.max_element())
    };
    2 * start
        .chunks_exact(ROW_BYTES)
        .map(decode)
        .filter(is_sound)
        .count()
        >= (start.len() / ROW_BYTES).max(1)
}

pub(super) fn read(
    file: &mut dyn Source,
    len: u64,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    if !len.is_multiple_of(ROW_BYTES as u64) {
        return Err(Cause::CutOff);
    }
    sink.begin(0);
    read_rows(
        file,
        splat_count(len / ROW_BYTES as u64)?,
        ROW_BYTES,
        |_, block| {
            sink.push(block.len() / ROW_BYTES, None, |row| {
                decode(&block[row * ROW_BYTES..])
            })
        },
    )?;
    Ok((
        Traits {
            upright: UpAxis::NegativeY.upright(),
            ..Traits::default()
        },
        Format::Splat,
    ))
}
