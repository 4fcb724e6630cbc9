//! A floating origin for the water: the phase, worked out in `f64`, that each repeating pattern has
//! near the camera.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use tidemark_layout::water::underwater::MOTE_PERIOD_CELLS;
use tidemark_layout::water::{
    COARSE_METRES, FINE_METRES, FractalMap, LACUNARITY, MOTE_CELLS, NOISE_SIDE, NoiseMap,
    OCTAVE_SHIFT, Patterns, RIDGE_WAVE, SECOND_LAYER, THIRD_LAYER, TILE_METRES,
};

use crate::water::bed::{BANKS, BUMPS, SHELF_EDGE};

/// The local origin is a multiple of this. Within half of it, `f32` holds a point to four
/// micrometres.
const ORIGIN_STEP_METRES: u32 = 128;
const _: () = assert!(
    (ORIGIN_STEP_METRES * MOTE_CELLS as u32).is_multiple_of(MOTE_PERIOD_CELLS),
    "the motes need no shift"
);

/// The world position (x, z) that the kernels use as their origin.
pub(super) fn local_origin(eye: DVec3) -> DVec2 {
    (eye.xz() / f64::from(ORIGIN_STEP_METRES)).round() * f64::from(ORIGIN_STEP_METRES)
}

pub(super) fn patterns(origin: DVec2) -> Patterns {
    let turned = origin.perp();
    let tile = f64::from(TILE_METRES);
    Patterns {
        banks: noise(origin, BANKS.0, BANKS.1),
        bumps: noise(origin, BUMPS.0, BUMPS.1),
        coarseness: fractal(origin, 0.21, 40.0),
        fine_choice: noise(origin, 0.85, 0.0),
        coarse_choice: noise(turned, 0.85, 0.0),
        sand: fractal(origin, 0.16, 3.0),
        sand_edge: noise(origin, 2.5, 0.0),
        ridge_bends: noise(origin, 0.8, 0.0),
        grains: noise(origin, 40.0, 0.0),
        patches: noise(origin, 0.45, 0.0),
        mottling: noise(origin, 1.3, 3.1),
        weed: noise(origin, 0.32, 11.0),
        foam: fractal(origin, 2.2, 23.0),
        warp: noise(origin, 0.07, 61.0),
        first_layer: wrapped(origin / tile, 1.0).as_vec2(),
        second_layer: wrapped(SECOND_LAYER.as_dvec2().rotate(origin), 1.0).as_vec2() + 0.37,
        third_layer: wrapped(THIRD_LAYER.as_dvec2().rotate(origin), 1.0).as_vec2() + 0.71,
        fine_stones: wrapped(origin / f64::from(FINE_METRES), 1.0).as_vec2(),
        coarse_stones: wrapped(turned / f64::from(COARSE_METRES), 1.0).as_vec2(),
        ridge_phase: origin.dot(RIDGE_WAVE.as_dvec2()).rem_euclid(TAU) as f32,
        shelf_edge: (SHELF_EDGE - origin.y) as f32,
    }
}

/// Wraps a position in a periodic pattern to the equivalent nearest to zero.
fn wrapped(at: DVec2, period: f64) -> DVec2 {
    at - (at / period).round() * period
}

fn noise(origin: DVec2, frequency: f32, shift: f32) -> NoiseMap {
    let shift = wrapped(origin * f64::from(frequency), NOISE_SIDE.into()) + f64::from(shift);
    NoiseMap {
        shift: shift.as_vec2(),
        frequency,
        padding: 0.0,
    }
}

fn fractal(origin: DVec2, frequency: f32, shift: f32) -> FractalMap {
    let lacunarity = f64::from(LACUNARITY);
    let mut exact = origin * f64::from(frequency);
    // A kernel scales the wrapped position, which differs from wrapping the scaled one. The shift
    // corrects for that.
    let mut next_shift = || {
        let magnified = wrapped(exact, NOISE_SIDE.into()) * lacunarity;
        exact *= lacunarity;
        (wrapped(exact, NOISE_SIDE.into()) - magnified).as_vec2() + OCTAVE_SHIFT
    };
    FractalMap {
        first: noise(origin, frequency, shift),
        second: next_shift(),
        third: next_shift(),
        fourth: next_shift(),
        padding: Vec2::ZERO,
    }
}
