//! Moves rigid bodies that may touch through one step of time.
//!
//! A [`Solver`] keeps nothing from call to call, so all state stays in the ECS and a replay is exact.
//! It takes plain arrays, so that it can live in a WebAssembly module of its own. Rapier's
//! `enhanced-determinism` gives the same bits on every CPU.

#![forbid(unsafe_code)]

#[cfg(feature = "built-in")]
mod built_in;

use std::sync::OnceLock;

/// A point or a vector.
pub type Vector = [f32; 3];

/// A convex body. The solver changes its first four fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Body {
    /// Its centre of mass.
    pub position: Vector,
    /// Only written: how the step has turned it, as a quaternion.
    pub turn: [f32; 4],
    /// In units a second.
    pub velocity: Vector,
    /// In radians a second.
    pub angular_velocity: Vector,
    /// In any unit that all bodies share.
    pub mass: f32,
    /// Its inertia tensor, in the world's axes.
    pub inertia: [f32; 9],
    /// How many of the points are its own. It is their convex hull, or with none a ball.
    pub point_count: u32,
    /// That ball's radius. A hull's is its least half extent.
    pub radius: f32,
}

/// Takes the step's seconds, the bodies, their points and the fixed triangles. Each body's points
/// are measured from its position, and follow those of the body before.
pub type Solver = fn(f32, &mut [Body], &[Vector], &[[Vector; 3]]);

static INSTALLED: OnceLock<Solver> = OnceLock::new();

/// Lends a solver to a program that has none built in. Only the first call counts.
pub fn install(solver: Solver) {
    _ = INSTALLED.set(solver);
}

/// `None` if the program has none.
pub fn solver() -> Option<Solver> {
    #[cfg(feature = "built-in")]
    return Some(built_in::solve);
    #[cfg(not(feature = "built-in"))]
    INSTALLED.get().copied()
}
