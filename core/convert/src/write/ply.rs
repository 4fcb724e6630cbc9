//! PLY with the properties that 3D Gaussian Splatting's trainer writes (Kerbl et al. 2023), in its
//! order. Strict importers expect even its unused normals.

use std::io::Write;

use tidemark_graph::scan::Traits;

use super::ply_header::{Header, channel_major};
use super::quantise::wxyz;
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::output::Output;
use crate::store::Store;

/// Where a scan needs more than the usual properties.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) has_double_centres: bool,
    /// For opacities above 1, which have no logit.
    pub(super) has_linear_opacity: bool,
}

pub(super) fn write(
    store: &Store,
    traits: Traits,
    layout: Layout,
    output: &Output,
    job: &Job<'_>,
) -> Result<()> {
    let sh_degree = store.sh_degree();
    let mut header = Header::new(traits);
    header.element("vertex", store.len());
    header.properties(
        if layout.has_double_centres {
            "double"
        } else {
            "float"
        },
        &["x", "y", "z"],
    );
    header.properties("float", &["nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2"]);
    header.sh_properties("float", sh_degree);
    header.properties("float", &["opacity", "scale_0", "scale_1", "scale_2"]);
    header.properties("float", &["rot_0", "rot_1", "rot_2", "rot_3"]);
    if layout.has_linear_opacity {
        header.properties("float", &["opacity_linear"]);
    }

    let encode = |splats: Vec<Gaussian>| {
        let mut rows = Vec::with_capacity(size_of_val(&splats[..]));
        for splat in &splats {
            encode_row(splat, sh_degree, layout, &mut rows);
        }
        rows
    };
    output.replace(job, |file| {
        file.write_all(&header.finish())?;
        store.map(job, Stage::Writing, encode, |rows| {
            Ok(file.write_all(&rows)?)
        })
    })
}

fn encode_row(splat: &Gaussian, sh_degree: u32, layout: Layout, rows: &mut Vec<u8>) {
    for coordinate in splat.centre.to_array() {
        if layout.has_double_centres {
            rows.extend(coordinate.to_le_bytes());
        } else {
            rows.extend((coordinate as f32).to_le_bytes());
        }
    }
    let normal = [0.0; 3];
    let values = normal
        .into_iter()
        .chain(splat.dc.to_array())
        .chain(channel_major(&splat.sh, sh_degree))
        .chain([splat.logit])
        .chain(splat.log_scale.to_array())
        .chain(wxyz(splat.rotation).to_array())
        .chain(layout.has_linear_opacity.then_some(splat.opacity));
    values.for_each(|value| rows.extend(value.to_le_bytes()));
}
