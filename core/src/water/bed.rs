//! The bed's depth, as the kernels' `bed_depth` has it.

use glam::DVec2;
use tidemark_layout::water::bed::*;

use super::Noise;
use crate::components::Water;

/// The frequency, in cells a metre, and the shift of the noise in the bed's broad and small rises.
pub(crate) const BANKS: (f32, f32) = (0.22, 0.0);
pub(crate) const BUMPS: (f32, f32) = (0.9, 7.0);
/// The z from which the bed slopes down.
pub(crate) const SHELF_EDGE: f64 = 1.5;

/// Multiplies the default bed's depth.
pub(crate) fn depth_scale(water: &Water) -> f32 {
    water.depth / Water::default().depth
}

/// Below the still surface, at a point (x, z). Infinite where there is no bed.
pub(crate) fn depth_at(water: &Water, noise: &Noise, point: DVec2) -> f32 {
    let rises =
        |(frequency, shift): (f32, f32)| noise.at(point * f64::from(frequency) + f64::from(shift));
    let shelf = ((SHELF_EDGE - point.y) as f32).clamp(0.0, SHELF_WIDTH);
    depth(water, shelf, rises(BANKS), rises(BUMPS))
}

/// Nowhere is the bed deeper.
pub(crate) fn greatest_depth(water: &Water) -> f32 {
    depth(water, SHELF_WIDTH, 1.0, 1.0)
}

fn depth(water: &Water, shelf: f32, bank: f32, bump: f32) -> f32 {
    if !water.seabed {
        return f32::INFINITY;
    }
    let unscaled = SHORE_DEPTH + shelf * SHELF_SLOPE + bank * BANK_HEIGHT + bump * BUMP_HEIGHT;
    unscaled * depth_scale(water)
}
