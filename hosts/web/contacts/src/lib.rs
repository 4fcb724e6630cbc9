//! The contact solver, as a module of its own for `page/contacts.js` to fetch on need.

#![cfg(target_arch = "wasm32")]
#![forbid(unsafe_code)]

use bytemuck::{cast_slice, cast_slice_mut};
use wasm_bindgen::prelude::*;

/// A [`tidemark_contacts::Solver`], on the words of its arrays.
#[wasm_bindgen]
pub fn solve(seconds: f32, bodies: &mut [u32], points: &[u32], triangles: &[u32]) {
    if let Some(solver) = tidemark_contacts::solver() {
        let bodies = cast_slice_mut(bodies);
        solver(seconds, bodies, cast_slice(points), cast_slice(triangles));
    }
}
