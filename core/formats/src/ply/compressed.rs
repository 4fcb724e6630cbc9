//! PlayCanvas's compressed PLY: four words for each splat, within ranges that 256 splats share.

use std::f32::consts::SQRT_2;

use glam::DVec3;
use tidemark_graph::scan::{Splat, SplatSink};

use super::{Column, Element, Header, RowReader, sh_columns};
use crate::{BLOCK_BYTES, Cause, corrupt, quaternion_from_wxyz, smallest_three, splat_count};

const SPLATS_PER_RANGE: usize = 256;

pub(super) fn read(
    header: &Header,
    vertices: &Element,
    mut rows: RowReader<'_>,
    sink: &mut impl SplatSink,
) -> Result<(), Cause> {
    let count = splat_count(vertices.rows)?;
    let ranges = header
        .element("chunk")
        .filter(|ranges| ranges.rows >= count.div_ceil(SPLATS_PER_RANGE) as u64);
    let ranges = ranges
        .ok_or_else(|| corrupt("the compressed PLY file has too few chunks for its splats"))?;
    let harmonics = header.element("sh");
    if harmonics.is_some_and(|harmonics| harmonics.rows != vertices.rows) {
        return Err(corrupt(
            "the compressed PLY file has a different number of SH rows than of splats",
        ));
    }
    let words = vertices.columns([
        "packed_position",
        "packed_rotation",
        "packed_scale",
        "packed_color",
    ])?;
    let centre_range = ranges.columns(["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"])?;
    let scale_range = ranges.columns([
        "min_scale_x",
        "min_scale_y",
        "min_scale_z",
        "max_scale_x",
        "max_scale_y",
        "max_scale_z",
    ])?;
    let colour_range = ranges
        .columns(["min_r", "min_g", "min_b", "max_r", "max_g", "max_b"])
        .ok();
    let (sh_degree, sh) = harmonics.map(sh_columns).transpose()?.unwrap_or_default();

    let wanted = [Some(ranges), Some(vertices), harmonics];
    let strides = wanted.map(|element| element.map_or(0, Element::stride));
    let decode = |tables: &[Vec<u8>; 3], index: usize| {
        let row = |table: usize, index: usize| &tables[table][index * strides[table]..];
        let range = row(0, index / SPLATS_PER_RANGE);
        let [centre, rotation, scale, colour] =
            words.map(|column| column.f64(row(1, index)) as u32);
        let kept = (fractions(rotation, [(20, 10), (10, 10), (0, 10)]).as_vec3() - 0.5) * SQRT_2;
        let rgb = fractions(colour, [(24, 8), (16, 8), (8, 8)]);
        let mut splat = Splat {
            centre: within(centre_range, range, fractions(centre, VECTOR_FIELDS)),
            scale: within(scale_range, range, fractions(scale, VECTOR_FIELDS))
                .as_vec3()
                .map(f32::exp),
            rotation: quaternion_from_wxyz(smallest_three(kept, rotation >> 30)),
            opacity: (colour & 255) as f32 / 255.0,
            colour: colour_range
                .map_or(rgb, |columns| within(columns, range, rgb))
                .as_vec3(),
            sh: Default::default(),
        };
        for (value, column) in splat.sh.as_flattened_mut().iter_mut().zip(&sh) {
            *value = match column.f32(row(2, index)) {
                0.0 => -4.0,
                255.0 => 4.0,
                code => (code + 0.5) / 32.0 - 4.0,
            };
        }
        splat
    };

    // A splat has a row in each element, so blocks are read from each in turn.
    let mut positions = [0; 3];
    for element in &header.elements {
        let is_this = |it: &Option<&Element>| it.is_some_and(|it| std::ptr::eq(it, element));
        if let Some(table) = wanted.iter().position(is_this) {
            positions[table] = rows.position()?;
        }
        rows.skip(element)?;
    }
    let block_splats = (BLOCK_BYTES / (strides[1] + strides[2]))
        .max(1)
        .next_multiple_of(SPLATS_PER_RANGE);
    let mut tables: [Vec<u8>; 3] = Default::default();
    sink.begin(sh_degree);
    for first in (0..count).step_by(block_splats) {
        let len = block_splats.min(count - first);
        for (table, len) in [len.div_ceil(SPLATS_PER_RANGE), len, len]
            .into_iter()
            .enumerate()
        {
            if let Some(element) = wanted[table] {
                rows.seek(positions[table])?;
                rows.read(element, len, &mut tables[table])?;
                positions[table] = rows.position()?;
            }
        }
        sink.push(len, None, |index| decode(&tables, index))?;
    }
    Ok(())
}

/// The lowest bit and the width of x, y and z in a centre or a scale.
const VECTOR_FIELDS: [(u32, u32); 3] = [(21, 11), (11, 10), (0, 11)];

fn fractions(word: u32, fields: [(u32, u32); 3]) -> DVec3 {
    DVec3::from(
        fields.map(|(shift, bits)| {
            f64::from((word >> shift) % (1 << bits)) / f64::from((1 << bits) - 1)
        }),
    )
}

/// `limits` names three minima, then three maxima.
fn within(limits: [Column; 6], row: &[u8], fractions: DVec3) -> DVec3 {
    let limits = limits.map(|column| column.f64(row));
    let least = DVec3::from_slice(&limits);
    let greatest = DVec3::from_slice(&limits[3..]);
    least + (greatest - least) * fractions
}
