//! PLY: the container here, and the ways in which splats and points are stored in it.

mod comments;
mod compressed;
mod header;
mod parameters;
mod plain;
mod points;
mod rows;

use std::io::{BufReader, Seek, SeekFrom};

use header::{Column, Element, Header};
pub use parameters::{ParameterSink, Parameters};
use rows::RowReader;
use tidemark_graph::Runtime;
use tidemark_graph::scan::{SplatSink, Traits};

use super::{Cause, File, Format, Source, corrupt, sh_degree_of, splat_count};

pub(super) fn read(
    file: &mut dyn Source,
    len: u64,
    runtime: &Runtime,
    sink: &mut impl SplatSink,
) -> Result<(Traits, Format), Cause> {
    let header = Header::read(file)?;
    let (vertices, format) = find_vertices(&header, len.saturating_sub(file.stream_position()?))?;
    match format {
        Format::Ply => plain::read(vertices, vertex_rows(file, &header)?, sink)?,
        Format::PointCloud => points::read(vertices, vertex_rows(file, &header)?, runtime, sink)?,
        _ => compressed::read(
            &header,
            vertices,
            RowReader::new(file, header.encoding),
            sink,
        )?,
    }
    Ok((traits(&header, vertices, format), format))
}

/// Reads a file of [`Format::Ply`] with its [`Parameters`]. For any other file it returns `None`,
/// and gives the sink nothing.
pub fn read_parameters(
    file: &mut dyn File,
    sink: &mut impl ParameterSink,
) -> Result<Option<Traits>, Cause> {
    let len = file.seek(SeekFrom::End(0))?;
    let file = &mut BufReader::new(file);
    file.rewind()?;
    let Ok(header) = Header::read(file) else {
        return Ok(None);
    };
    let (vertices, format) = find_vertices(&header, len.saturating_sub(file.stream_position()?))?;
    if format != Format::Ply {
        return Ok(None);
    }
    plain::read_parameters(vertices, vertex_rows(file, &header)?, sink)?;
    Ok(Some(traits(&header, vertices, format)))
}

/// The element of splats or points, and the way in which it stores them.
fn find_vertices(header: &Header, data_bytes: u64) -> Result<(&Element, Format), Cause> {
    if header.least_data_bytes() > data_bytes {
        return Err(Cause::CutOff);
    }
    let vertices = header
        .element("vertex")
        .ok_or_else(|| corrupt("the PLY file has no vertex element"))?;
    splat_count(vertices.rows)?;
    let is_faces = |it: &Element| matches!(&*it.name, "face" | "tristrips") && it.rows > 0;
    let format = if vertices.has("packed_position") {
        Format::CompressedPly
    } else if vertices.has("f_anchor_feat_0") {
        return Err(Cause::Foreign(
            "a Scaffold-GS model, whose splats come from a neural network",
        ));
    } else if vertices.has("scale_0") || vertices.has("rot_0") {
        Format::Ply
    } else if header.elements.iter().any(is_faces) {
        return Err(Cause::Unknown(
            "this PLY file is a mesh, not Gaussian splats; a mesh can be opened as glTF",
        ));
    } else {
        Format::PointCloud
    };
    Ok((vertices, format))
}

/// A reader that has stepped over the elements before the vertices.
fn vertex_rows<'a>(file: &'a mut dyn Source, header: &Header) -> Result<RowReader<'a>, Cause> {
    let mut rows = RowReader::new(file, header.encoding);
    for element in header.elements.iter().take_while(|it| it.name != "vertex") {
        rows.skip(element)?;
    }
    Ok(rows)
}

fn traits(header: &Header, vertices: &Element, format: Format) -> Traits {
    let mut traits = comments::traits(&header.comments);
    traits.antialiased |= format == Format::Ply && vertices.has(plain::SMOOTHING_FILTER);
    traits
}

/// The SH degree of an element, and its columns in the order of
/// [`Splat::sh`](tidemark_graph::scan::Splat::sh).
fn sh_columns(element: &Element) -> Result<(u32, Vec<Column>), Cause> {
    let count = element
        .properties
        .iter()
        .filter(|property| property.name.starts_with("f_rest_"))
        .count();
    let degree = sh_degree_of(count / 3).filter(|_| count % 3 == 0);
    let degree = degree
        .ok_or_else(|| corrupt(format!("{count} f_rest properties make no whole SH bands")))?;
    // The file has all of red's coefficients first.
    let column =
        |index: usize| element.column(&format!("f_rest_{}", index % 3 * (count / 3) + index / 3));
    Ok((degree, (0..count).map(column).collect::<Result<_, _>>()?))
}
