//! Calls the contact solver, which the page fetches as a module of its own.

use std::cell::RefCell;

use bytemuck::{cast_slice, cast_slice_mut};
use js_sys::{Function, Uint32Array};
use tidemark_contacts::{Body, Vector};
use wasm_bindgen::prelude::*;

thread_local! {
    /// Only the worker that draws steps a world.
    static SOLVE: RefCell<Option<Function>> = const { RefCell::new(None) };
}

/// Takes the `solve` of `tidemark_contacts.js`.
#[wasm_bindgen]
#[allow(unreachable_pub, reason = "JavaScript reaches it")]
pub fn install_contacts(function: Function) {
    SOLVE.set(Some(function));
    tidemark_contacts::install(solve);
}

fn solve(seconds: f32, bodies: &mut [Body], points: &[Vector], triangles: &[[Vector; 3]]) {
    let words = |words: &[u32]| Uint32Array::from(words);
    let moved = words(cast_slice(bodies));
    let solve = SOLVE.with_borrow(Clone::clone).unwrap_throw();
    let [points, triangles] = [cast_slice(points), cast_slice(triangles)].map(words);
    solve
        .call4(&JsValue::NULL, &seconds.into(), &moved, &points, &triangles)
        .unwrap_throw();
    moved.copy_to(cast_slice_mut(bodies));
}
