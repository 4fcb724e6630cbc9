//! The PLY that training tools write: one row of numbers for each splat.

use glam::{DVec3, Vec3, Vec4};

use super::header::Scalar;
use super::{Column, Element, RowReader, sh_columns};
use crate::Runtime;
use crate::formats::{Cause, base_colour, corrupt, quaternion_from_wxyz, sigmoid};
use crate::scan::{ScanBuilder, Splat};

pub(super) fn read<'a>(
    vertices: &Element,
    mut rows: RowReader<'_>,
    runtime: &'a Runtime,
) -> Result<ScanBuilder<'a>, Cause> {
    let (sh_degree, sh) = sh_columns(vertices)?;
    let columns = Columns::find(vertices, sh)?;
    let (mut builder, stride) = (ScanBuilder::new(sh_degree, runtime), vertices.stride());
    rows.blocks(vertices, |block| builder.extend(block.len() / stride, |row| columns.decode(&block[row * stride..])))?;
    Ok(builder)
}

struct Columns {
    centre: [Column; 3],
    log_scale: [Column; 2],
    /// Scans of flat discs have none.
    log_thickness: Option<Column>,
    rotation: [Column; 4],
    opacity: Column,
    opacity_is_logit: bool,
    colour: [Column; 3],
    sh: Vec<Column>,
}

impl Columns {
    fn find(vertices: &Element, sh: Vec<Column>) -> Result<Self, Cause> {
        let linear_opacity = vertices.column("opacity_linear");
        let columns = Self {
            centre: vertices.columns(["x", "y", "z"])?,
            log_scale: vertices.columns(["scale_0", "scale_1"])?,
            log_thickness: vertices.column("scale_2").ok(),
            rotation: vertices.columns(["rot_0", "rot_1", "rot_2", "rot_3"])?,
            opacity_is_logit: linear_opacity.is_err(),
            opacity: linear_opacity.or_else(|_| vertices.column("opacity"))?,
            colour: vertices.columns(["f_dc_0", "f_dc_1", "f_dc_2"])?,
            sh,
        };
        // Integers there are half floats, or quantised by a rule that the file does not give.
        let mut reals =
            columns.log_scale.iter().chain(&columns.colour).chain(&columns.sh).chain(std::iter::once(&columns.opacity));
        if !reals.all(|column| matches!(column.scalar, Scalar::F32 | Scalar::F64)) {
            return Err(corrupt(
                "the PLY file stores scales, colours or opacities as integers, which have no set meaning",
            ));
        }
        Ok(columns)
    }

    fn decode(&self, row: &[u8]) -> Splat {
        let [width, height] = self.log_scale.map(|column| column.f32(row).exp());
        let opacity = self.opacity.f32(row);
        let mut splat = Splat {
            centre: DVec3::from(self.centre.map(|column| column.f64(row))),
            scale: Vec3::new(width, height, self.log_thickness.map_or(0.0, |column| column.f32(row).exp())),
            rotation: quaternion_from_wxyz(Vec4::from(self.rotation.map(|column| column.f32(row)))),
            opacity: if self.opacity_is_logit { sigmoid(opacity) } else { opacity },
            colour: base_colour(Vec3::from(self.colour.map(|column| column.f32(row)))),
            sh: Default::default(),
        };
        splat.sh.as_flattened_mut().iter_mut().zip(&self.sh).for_each(|(value, column)| *value = column.f32(row));
        splat
    }
}
