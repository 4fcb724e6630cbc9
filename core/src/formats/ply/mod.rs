//! PLY: the container here, and the two ways in which splats are stored in it.

mod compressed;
mod header;
mod plain;
mod rows;

use header::{Column, Element, Header};
use rows::RowReader;

use super::{Cause, Format, Source, corrupt, sh_degree_of};
use crate::Runtime;
use crate::scan::{Scan, Traits, UpAxis};

pub(super) fn read(file: &mut dyn Source, len: u64, runtime: &Runtime) -> Result<(Scan, Format), Cause> {
    let header = Header::read(file)?;
    if header.least_data_bytes() > len.saturating_sub(file.stream_position()?) {
        return Err(Cause::CutOff);
    }
    let vertices = header.element("vertex").ok_or_else(|| corrupt("the PLY file has no vertex element"))?;
    let rows = RowReader::new(file, header.encoding);
    let (builder, format) = if vertices.column("packed_position").is_ok() {
        (compressed::read(&header, vertices, rows, runtime)?, Format::CompressedPly)
    } else {
        (plain::read(&header, vertices, rows, runtime)?, Format::Ply)
    };
    Ok((builder.finish(traits(&header.comments)), format))
}

/// Reads the hints that training tools leave in comments.
fn traits(comments: &[String]) -> Traits {
    let value = |key| comments.iter().find_map(|comment| comment.strip_prefix(key)).map(str::trim);
    let up_axis = value("vertical axis:").and_then(|axis| axis.parse().ok()).unwrap_or(UpAxis::NegativeY);
    let antialiased = value("splatrendermode:") == Some("mip") || value("postshot.anti_aliasing=") == Some("1");
    Traits { upright: up_axis.upright(), antialiased }
}

/// The SH degree of an element, and its columns in the order of [`Splat::sh`](crate::scan::Splat::sh).
fn sh_columns(element: &Element) -> Result<(u32, Vec<Column>), Cause> {
    let count = element.properties.iter().filter(|property| property.name.starts_with("f_rest_")).count();
    let degree = sh_degree_of(count / 3).filter(|_| count % 3 == 0);
    let degree = degree.ok_or_else(|| corrupt(format!("{count} f_rest properties make no whole SH bands")))?;
    // The file has all of red's coefficients first.
    let column = |index: usize| element.column(&format!("f_rest_{}", index % 3 * (count / 3) + index / 3));
    Ok((degree, (0..count).map(column).collect::<Result<_, _>>()?))
}
