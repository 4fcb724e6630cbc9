//! The C ABI: a thin adapter over an `Engine`. `include/tidemark.h` is generated from this crate,
//! and is its manual.
//!
//! The `api` modules are the header's functions, in its order. Every one goes through `boundary`,
//! which holds the one place where a panic is caught, and reads the host's memory through `memory`.
//!
//! All functions are unsafe for one reason: each pointer must be NULL or valid for what the header
//! says, and a handle must be in no other call.

#![allow(unsafe_code, reason = "C hands over raw pointers")]
#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(
    clippy::missing_safety_doc,
    reason = "the one contract is stated above, and at the top of the header"
)]

pub mod api;
mod app;
mod boundary;
mod convert;
mod detail;
mod entities;
mod failure;
mod looks;
mod memory;
pub mod numbers;
mod platform;
mod resources;
mod ring;
mod source;
mod splat_arrays;
mod stream;
pub mod structs;
mod water_parts;

pub use app::tm_app;
