//! The header's functions, by task. Their comments are its manual.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each block rests on the one contract in the crate's docs"
)]

pub mod lifetime;

pub mod running;

pub mod drawing;

pub mod world;

pub mod camera;

pub mod resources;

pub mod entities;

pub mod transforms;

pub mod water;

pub mod settings;

pub mod detail;

pub mod host_gpu;

pub mod own_gpu;
