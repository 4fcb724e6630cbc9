//! `tidemark._native`, the extension module beneath the Python package.
//!
//! The package, in `python/tidemark`, is the public interface. It checks arguments, lays arrays out
//! as this module wants them, and lets one thread at a time use a world or a renderer.
//! `_native.pyi` describes this module to it.

#![forbid(unsafe_code)]

mod arrays;
mod cameras;
mod convert;
mod failure;
mod files;
mod fork;
mod model;
mod overrides;
mod renderer;
mod scan;
mod values;
mod worker;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::cameras::read_cameras;
    #[pymodule_export]
    use crate::convert::convert;
    #[pymodule_export]
    use crate::fork::{after_fork, before_fork};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::renderer::{Renderer, check_size, is_device_select_noisy};
    #[pymodule_export]
    use crate::scan::{Scan, read_arrays};
    #[pymodule_export]
    use crate::world::World;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
