//! Converts scans from file to file.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use glam::DVec3;
use pyo3::prelude::*;
use tidemark_convert::{Input, Keep, Note, Options, Report};
use tidemark_core::scan::Crop;

use crate::failure::{Failure, Result};
use crate::values;
use crate::worker::{self, Observer};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Edits {
    crop: Option<[f64; 6]>,
    crop_sphere: Option<[f64; 4]>,
    sh_degree: u32,
    scale: f64,
    /// By rows.
    rotation: [[f64; 3]; 3],
    translation: [f64; 3],
    floater_neighbours: Option<NonZeroUsize>,
    keep_fraction: Option<f64>,
    keep_count: Option<NonZeroUsize>,
}

/// Each input is a path and its up axis. Returns the output's splats and SH degree, and any
/// warnings.
#[pyfunction]
pub(crate) fn convert(
    py: Python<'_>,
    inputs: Vec<(PathBuf, Option<String>)>,
    output: PathBuf,
    edits: Edits,
    threads: usize,
) -> Result<(usize, u32, Vec<String>)> {
    let input = |(path, axis): (PathBuf, Option<String>)| {
        let up_axis = axis.as_deref().map(values::up_axis).transpose()?;
        Ok(Input { path, up_axis })
    };
    let inputs = inputs.into_iter().map(input).collect::<Result<Vec<_>>>()?;
    let keep_fraction = edits.keep_fraction.map(Keep::Fraction);
    let options = Options {
        crop: Crop::new(edits.crop, edits.crop_sphere),
        sh_degree: edits.sh_degree,
        scale: edits.scale,
        rotation: values::rotation(edits.rotation),
        translation: DVec3::from(edits.translation),
        floater_neighbours: edits.floater_neighbours,
        keep: keep_fraction.or(edits.keep_count.map(Keep::Count)),
    };
    let report = worker::run(py, |monitor| {
        let runtime = worker::runtime(threads)?;
        tidemark_convert::convert(&inputs, &output, &options, &runtime, &Observer(monitor))
            .map_err(|error| Failure::converting(&output.to_string_lossy(), error))
    })?;
    Ok((report.splats, report.sh_degree, warnings(&report)))
}

/// The notes on what the user did not ask for.
pub(crate) fn warnings(report: &Report) -> Vec<String> {
    let notes = report.notes.iter();
    let surprises = notes.filter(|note| !matches!(note, Note::Floaters(_)));
    surprises.map(Note::to_string).collect()
}
