//! Tidemark's simulation core. Its goals, in order:
//!
//! 1. The same picture on every backend.
//! 2. Speed.
//! 3. A core that never drives: a host feeds it events and time, asks for frames, and is never called back.
//!
//! All lasting state is in a [`hecs::World`] of [`components`]. The [`systems`] move it on and pack
//! it into a [`graph::FrameGraph`], which a [`Backend`] draws. An [`Engine`] is a world and a
//! backend; an app, from [`apps`], is a [`scene::Scene`] that is built in, and a scene spawns
//! entities.
//!
//! A frame, as far as the core takes it. `tidemark-backends` has the example that draws one.
//!
//! ```
//! use tidemark_core::scene::Library;
//! use tidemark_core::{Readback, Runtime, apps, systems};
//!
//! let runtime = Runtime::default();
//! let mut scene = apps::named("scene")?;
//! let mut world = scene.spawn(&mut Library::without_files(&runtime), false)?;
//! let mut packed = systems::Packed::default();
//!
//! systems::step(&mut world, std::time::Duration::from_millis(16), &runtime);
//! systems::sort(&world, scene.size, &mut packed);
//! systems::glare(&mut world, scene.size, &runtime);
//! let graph = systems::pack(&world, &mut packed, Readback::Pixels);
//! assert_eq!(graph.passes.last().map(|pass| pass.name()), Some("composite"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod animation;
pub mod apps;
#[cfg(not(target_arch = "wasm32"))]
mod batch;
pub mod cameras;
pub mod components;
mod engine;
mod event;
mod generated;
pub mod lens;
pub mod loader;
mod physics;
mod pick;
mod place;
pub mod scene;
pub mod streaming;
pub mod supervisor;
pub mod systems;
mod text;
mod turns;
pub mod viewer;
pub mod water;

#[cfg(not(target_arch = "wasm32"))]
pub use batch::Batch;
pub use engine::Engine;
pub use event::{Button, Event, Key};
pub use glam;
pub use hecs;
pub use pick::{Hit, pick};
pub use place::Place;
pub use text::one_line;
pub use tidemark_formats as formats;
pub use tidemark_graph as graph;
use tidemark_graph::boxes;
pub use tidemark_graph::{
    Adapter, Backend, BackendKind, Counts, DepthKinds, DeviceKind, Frame, FrameId, GpuCounts,
    Helpers, Label, Readback, RenderError, Runtime, Screen, SendNatively, Size, SizeError, Stages,
    Stopwatch, Target, Texture, Timer, Versioned, Wait, box_taps, colour, fft, fnv1a, memory, mesh,
    random, scan, trace,
};
