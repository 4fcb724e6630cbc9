//! All that a backend sees: the [`FrameGraph`], the scans, meshes and textures that its passes
//! read, and the [`Backend`] trait.
//!
//! It knows no file format and no entity, so a change to either rebuilds no backend. Programs reach
//! it through `tidemark-core`.

#![forbid(unsafe_code)]

mod backend;
pub mod boxes;
pub mod colour;
pub mod convolution;
mod distortion;
mod dot;
pub mod fft;
mod frame;
mod frame_graph;
mod handle;
pub mod memory;
pub mod mesh;
mod pass;
mod purpose;
pub mod random;
mod runtime;
pub mod scan;
mod screen;
mod size;
mod target;
mod texture;
pub mod trace;
mod uses;
mod versioned;

pub use backend::{Adapter, Backend, BackendKind, DeviceKind, RenderError, SendNatively, Wait};
pub use distortion::{Distortion, Extremes};
pub use frame::{Counts, DepthKinds, Frame, FrameId, GpuCounts, Readback, Stages, fnv1a};
pub use frame_graph::{Depth, FrameGraph};
pub use handle::{Handle, Image, Layer, OpaqueTarget, ShadowMap};
pub use pass::*;
pub use purpose::Purpose;
pub use runtime::{Helpers, Runtime, Stopwatch, Timer};
pub use screen::{Label, Screen};
pub use size::{Size, SizeError};
pub use target::Target;
pub use texture::{Texture, box_taps};
pub use uses::{GraphError, Resource, Uses};
pub use versioned::Versioned;
