//! The PLY that training tools write: one row of numbers for each splat.

use glam::{DVec3, Vec3, Vec4};
use tidemark_graph::scan::{Splat, SplatSink};

use super::header::Scalar;
use super::{Column, Element, ParameterSink, Parameters, RowReader, sh_columns};
use crate::{Cause, base_colour, corrupt, quaternion_from_wxyz, sigmoid};

/// Mip-Splatting's 3D smoothing filter (Yu et al. 2024), as a standard deviation. Such a scan is
/// antialiased too.
pub(super) const SMOOTHING_FILTER: &str = "filter_3d";

pub(super) fn read(
    vertices: &Element,
    mut rows: RowReader<'_>,
    sink: &mut impl SplatSink,
) -> Result<(), Cause> {
    let (sh_degree, sh) = sh_columns(vertices)?;
    let columns = Columns::find(vertices, sh)?;
    let stride = vertices.stride();
    sink.begin(sh_degree);
    rows.blocks(vertices, |block| {
        sink.push(block.len() / stride, None, |row| {
            columns.decode(&block[row * stride..])
        })
    })
}

pub(super) fn read_parameters(
    vertices: &Element,
    mut rows: RowReader<'_>,
    sink: &mut impl ParameterSink,
) -> Result<(), Cause> {
    let (sh_degree, sh) = sh_columns(vertices)?;
    let columns = Columns::find(vertices, sh)?;
    let stride = vertices.stride();
    sink.begin(sh_degree);
    rows.blocks(vertices, |block| {
        sink.push_parameters(block.len() / stride, |row| {
            let row = &block[row * stride..];
            (columns.decode(row), columns.parameters(row))
        })
    })
}

struct Columns {
    centre: [Column; 3],
    log_scale: [Column; 2],
    /// The log of the third scale. Scans of flat discs have none.
    log_thickness: Option<Column>,
    smoothing_filter: Option<Column>,
    rotation: [Column; 4],
    opacity: Column,
    opacity_is_logit: bool,
    colour: [Column; 3],
    /// If the colour is RGB and not SH coefficients, the value that means 1.
    white: Option<f32>,
    sh: Vec<Column>,
}

impl Columns {
    fn find(vertices: &Element, sh: Vec<Column>) -> Result<Self, Cause> {
        let log_scale = vertices.columns(["scale_0", "scale_1"])?;
        // PLY has no type for half floats, so writers declare them `ushort`. No logarithm of a
        // scale is unsigned.
        let has_halves = log_scale[0].scalar == Scalar::U16;
        let as_half = |mut column: Column| {
            if column.scalar == Scalar::U16 {
                column.scalar = Scalar::F16;
            }
            column
        };
        let half_like_the_scales = |column| if has_halves { as_half(column) } else { column };
        let (colour, white) = match vertices.rgb() {
            Some(rgb) if !vertices.has("f_dc_0") => {
                let rgb = rgb.map(half_like_the_scales);
                (rgb, Some(white(rgb[0].scalar)))
            }
            _ => (
                vertices
                    .columns(["f_dc_0", "f_dc_1", "f_dc_2"])?
                    .map(as_half),
                None,
            ),
        };
        let opacity_is_logit = !vertices.has("opacity_linear");
        let opacity = vertices.column(if opacity_is_logit {
            "opacity"
        } else {
            "opacity_linear"
        })?;
        let columns = Self {
            centre: vertices.columns(["x", "y", "z"])?.map(half_like_the_scales),
            log_scale: log_scale.map(as_half),
            log_thickness: vertices.column("scale_2").ok().map(as_half),
            smoothing_filter: vertices.column(SMOOTHING_FILTER).ok().map(as_half),
            rotation: vertices
                .columns(["rot_0", "rot_1", "rot_2", "rot_3"])?
                .map(as_half),
            opacity: as_half(opacity),
            opacity_is_logit,
            colour,
            white,
            sh: sh.into_iter().map(as_half).collect(),
        };
        if columns.are_quantised() {
            return Err(corrupt(
                "the PLY file stores scales, rotations, colours or opacities as integers, which have no set meaning",
            ));
        }
        Ok(columns)
    }

    /// Whether values are quantised by a mapping that the file does not give. A signed quaternion
    /// needs none.
    fn are_quantised(&self) -> bool {
        let coefficients = self
            .colour
            .iter()
            .filter(|_| self.white.is_none())
            .chain(&self.sh);
        let sizes = self
            .log_scale
            .iter()
            .chain(&self.log_thickness)
            .chain(&self.smoothing_filter);
        let mut reals = sizes.chain(coefficients).chain([&self.opacity]);
        reals.any(|column| !column.scalar.is_float())
            || self
                .rotation
                .iter()
                .any(|column| matches!(column.scalar, Scalar::U8 | Scalar::U32))
    }

    fn parameters(&self, row: &[u8]) -> Parameters {
        let read = |column: Column| column.f32(row);
        let dc = self
            .white
            .is_none()
            .then(|| Vec3::from(self.colour.map(read)));
        if self.smoothing_filter.is_some() {
            return Parameters {
                dc,
                ..Parameters::default()
            };
        }
        let [width, height] = self.log_scale.map(read);
        Parameters {
            log_scale: [Some(width), Some(height), self.log_thickness.map(read)],
            logit: self.opacity_is_logit.then(|| read(self.opacity)),
            dc,
        }
    }

    fn decode(&self, row: &[u8]) -> Splat {
        let [width, height] = self.log_scale.map(|column| column.f32(row).exp());
        let opacity = self.opacity.f32(row);
        let colour = Vec3::from(self.colour.map(|column| column.f32(row)));
        let mut splat = Splat {
            centre: DVec3::from(self.centre.map(|column| column.f64(row))),
            scale: Vec3::new(
                width,
                height,
                self.log_thickness
                    .map_or(0.0, |column| column.f32(row).exp()),
            ),
            rotation: quaternion_from_wxyz(Vec4::from(self.rotation.map(|column| column.f32(row)))),
            opacity: if self.opacity_is_logit {
                sigmoid(opacity)
            } else {
                opacity
            },
            colour: self
                .white
                .map_or_else(|| base_colour(colour), |white| colour / white),
            sh: Default::default(),
        };
        splat
            .sh
            .as_flattened_mut()
            .iter_mut()
            .zip(&self.sh)
            .for_each(|(value, column)| *value = column.f32(row));
        if let Some(filter) = self.smoothing_filter {
            smooth(
                &mut splat,
                filter.f32(row),
                if self.log_thickness.is_some() { 3 } else { 2 },
            );
        }
        splat
    }
}

fn white(scalar: Scalar) -> f32 {
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => 1.0,
        Scalar::U16 => 65535.0,
        _ => 255.0,
    }
}

/// Convolves a splat's first `axes` with a Gaussian of standard deviation `filter`, which keeps its
/// integral.
fn smooth(splat: &mut Splat, filter: f32, axes: usize) {
    if filter == 0.0 {
        return;
    }
    for axis in 0..axes {
        let widened = splat.scale[axis].hypot(filter);
        splat.opacity *= splat.scale[axis] / widened;
        splat.scale[axis] = widened;
    }
}
