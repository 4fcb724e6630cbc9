//! The bed's depth, as the kernels' `bed_depth` has it.

use glam::{DVec2, DVec3, Vec3Swizzles};
use tidemark_layout::water::bed::*;

use super::Noise;
use crate::components::Water;
use crate::physics::Bounds;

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

/// Visits the bed's triangles under a box that may reach them. A body whose centre is under the bed
/// gets none, so that it can rise through it.
pub(crate) fn triangles_near(
    water: &Water,
    noise: &Noise,
    centre: DVec3,
    [low, high]: Bounds,
    mut visit: impl FnMut([DVec3; 3]),
) {
    /// The finest grid's spacing in metres, and the most cells that a box spans in a coarser one.
    const FINEST: f64 = 0.25;
    const MOST_CELLS: f64 = 8.0;
    let height = |point| -f64::from(depth_at(water, noise, point));
    let shallowest = depth(water, 0.0, 0.0, 0.0);
    if low.y > -f64::from(shallowest) || centre.y < height(centre.xz()) {
        return;
    }
    let mut spacing = FINEST;
    while spacing * MOST_CELLS < (high - low).xz().max_element() {
        spacing *= 2.0;
    }
    let [first, last] = [low, high].map(|it| (it.xz() / spacing).floor().as_i64vec2());
    for (x, z) in (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| (x, z))) {
        let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]].map(|corner| {
            let point = (DVec2::new(x as f64, z as f64) + DVec2::from(corner)) * spacing;
            DVec3::new(point.x, height(point), point.y)
        });
        if corners.iter().any(|corner| corner.y > low.y) {
            let [a, b, c, d] = corners;
            visit([a, b, c]);
            visit([a, c, d]);
        }
    }
}

fn depth(water: &Water, shelf: f32, bank: f32, bump: f32) -> f32 {
    if !water.seabed {
        return f32::INFINITY;
    }
    let unscaled = SHORE_DEPTH + shelf * SHELF_SLOPE + bank * BANK_HEIGHT + bump * BUMP_HEIGHT;
    unscaled * depth_scale(water)
}
