//! Scans, from files and from arrays, and back.

use std::path::PathBuf;

use pyo3::prelude::*;
use tidemark_convert::{OutputFormat, OwnSplats, Unpacked};
use tidemark_core::Versioned;
use tidemark_core::components::Splats;
use tidemark_core::scan::{ScanBuilder, Traits, UpAxis};

use crate::arrays::{Arrays, Columns, NumPyColumns};
use crate::failure::{Failure, Result};
use crate::worker::{self, Observer};
use crate::{convert, files, values};

/// Splats that are packed between two checks for Ctrl-C.
const SPLATS_AT_ONCE: usize = 1 << 18;

/// A scan, packed for drawing. It never changes, so threads and forked children share it.
#[pyclass(frozen, module = "tidemark._native")]
pub(crate) struct Scan {
    pub(crate) splats: Splats,
    /// If not, it is only y-up for want of a better guess.
    knows_up: bool,
}

#[pymethods]
impl Scan {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, threads: usize) -> Result<Self> {
        let splats = worker::run(py, |monitor| {
            let (mut library, name) = files::library(&path, &worker::runtime(threads)?, monitor);
            Ok(library.splats(&name)?)
        })?;
        Ok(Self {
            splats,
            knows_up: true,
        })
    }

    #[staticmethod]
    fn pack(
        py: Python<'_>,
        arrays: Arrays<'_>,
        up_axis: Option<&str>,
        antialiased: bool,
    ) -> Result<Self> {
        let up_axis = up_axis.map(values::up_axis).transpose()?;
        let traits = Traits {
            upright: up_axis.unwrap_or(UpAxis::Y).upright(),
            is_up_stated: up_axis.is_some(),
            antialiased,
        };
        let rows = arrays.rows()?;
        let scan = worker::run(py, |monitor| {
            let runtime = worker::runtime(0)?;
            let mut builder = ScanBuilder::new(rows.sh_degree(), &runtime);
            for first in (0..rows.len()).step_by(SPLATS_AT_ONCE) {
                worker::check(monitor)?;
                let count = SPLATS_AT_ONCE.min(rows.len() - first);
                builder.extend(count, |index| rows.splat(first + index))?;
            }
            Ok(builder.finish(traits)?)
        })?;
        Ok(Self {
            splats: Splats::new(Versioned::new(scan)),
            knows_up: up_axis.is_some(),
        })
    }

    /// Writes `arrays`, which are this scan's splats at full precision. Returns any warnings.
    fn save(&self, py: Python<'_>, arrays: Arrays<'_>, path: PathBuf) -> Result<Vec<String>> {
        let mut traits = self.splats.scan.traits;
        if let Some(format @ OutputFormat::Ply) = OutputFormat::of(&path) {
            traits.is_up_stated |= self.knows_up && traits.upright != format.up_axis().upright();
        }
        let rows = arrays.rows()?;
        let report = worker::run(py, |monitor| {
            let splats = OwnSplats {
                count: rows.len(),
                splat: &|index| rows.splat(index),
                sh_degree: rows.sh_degree(),
                traits,
            };
            tidemark_convert::save(&splats, &path, &worker::runtime(0)?, &Observer(monitor))
                .map_err(|error| Failure::converting(&path.to_string_lossy(), error))
        })?;
        let mut warnings = convert::warnings(&report);
        let is_turned = |format: &OutputFormat| {
            *format != OutputFormat::Ply && traits.upright != format.up_axis().upright()
        };
        if self.knows_up && OutputFormat::of(&path).is_some_and(|it| is_turned(&it)) {
            warnings.push(format!(
                "{}: the coordinates are kept, and this format has another up axis, so viewers \
                 will show the scan turned; tidemark.convert keeps it upright instead",
                path.display()
            ));
        }
        Ok(warnings)
    }

    #[getter]
    fn count(&self) -> u64 {
        self.splats.splat_count()
    }

    #[getter]
    fn dropped(&self) -> usize {
        self.splats.scan.dropped()
    }

    #[getter]
    fn sh_degree(&self) -> u32 {
        self.splats.scan.sh_degree()
    }

    #[getter]
    fn antialiased(&self) -> bool {
        self.splats.scan.traits.antialiased
    }

    #[getter]
    fn up(&self) -> [f64; 3] {
        self.splats.upright.row(1).to_array()
    }

    #[getter]
    fn bounds(&self) -> [[f64; 3]; 2] {
        self.splats.scan.bounds().map(Into::into)
    }
}

/// A file's splats, in its order and at its precision.
#[pyfunction]
pub(crate) fn read_arrays(py: Python<'_>, path: PathBuf) -> Result<NumPyColumns<'_>> {
    let columns = worker::run(py, |monitor| {
        let failure = |error| Failure::converting(&path.to_string_lossy(), error);
        let observer = Observer(monitor);
        let splats = Unpacked::read(&path, &worker::runtime(0)?, &observer).map_err(failure)?;
        let mut columns = Columns::with_capacity(splats.splat_count(), splats.sh_degree())?;
        splats
            .for_each(|splat| columns.push(splat))
            .map_err(failure)?;
        Ok(columns)
    })?;
    Ok(columns.into_numpy(py))
}
