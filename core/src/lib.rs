//! Tidemark's simulation core. Its goals, in order:
//!
//! 1. The same picture on every backend.
//! 2. Speed.
//! 3. A core that never drives: a host feeds it events and time, asks for frames, and is never called back.
//!
//! All lasting state is in a [`hecs::World`] of [`components`]. The [`systems`] move it on and pack it into a
//! [`graph::FrameGraph`], which a [`Backend`] draws. An [`Engine`] is a world and a backend; an app, from [`apps`], is
//! a [`scene::Scene`] that is built in, and a scene spawns entities.

#![forbid(unsafe_code)]

pub mod apps;
mod backend;
mod boxes;
pub mod colour;
pub mod components;
mod engine;
mod event;
pub mod fft;
pub mod formats;
mod frame;
pub mod graph;
pub mod lens;
pub mod mesh;
pub mod random;
mod runtime;
pub mod scan;
pub mod scene;
mod screen;
pub mod systems;
mod text;
mod texture;
pub mod trace;
mod turns;
mod versioned;
pub mod viewer;
pub mod water;

pub use backend::{Adapter, Backend, BackendKind, DeviceKind, RenderError, SendNatively, Wait};
pub use engine::Engine;
pub use event::{Button, Event, Key};
pub use frame::{Frame, FrameId, Readback, Size, SizeError, Stages, fnv1a};
pub use hecs;
pub use runtime::{Helpers, Runtime, Stopwatch, Timer};
pub use screen::{Label, Screen};
pub use text::one_line;
pub use texture::{Texture, box_taps};
pub use versioned::Versioned;
