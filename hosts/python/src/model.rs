//! glTF models.

use std::path::PathBuf;

use pyo3::prelude::*;
use tidemark_core::components;

use crate::failure::Result;
use crate::{files, worker};

/// A model's meshes, which entities share.
#[pyclass(frozen, module = "tidemark._native")]
pub(crate) struct Model(pub(crate) components::Model);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Self> {
        worker::run(py, |monitor| {
            let (mut library, name) = files::library(&path, &worker::runtime(0)?, monitor);
            Ok(Self(library.model(&name)?))
        })
    }

    #[getter]
    fn triangles(&self) -> usize {
        let parts = self.0.parts.iter();
        parts.map(|part| part.mesh.triangles().len()).sum()
    }
}
