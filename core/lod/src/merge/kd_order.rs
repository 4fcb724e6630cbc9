//! Orders points as the leaves of a k-d tree, so that neighbours in the order are near in space.

use glam::Vec3;
use tidemark_graph::{Runtime, boxes};

/// A position, and the index of what is there.
pub(crate) type Point = (Vec3, u32);

/// Runs this short are left in any order.
const LEAF_POINTS: usize = 4;
/// Runs this short are not worth sharing among threads.
const SERIAL_POINTS: usize = 4096;

/// Moves the `count` points that are lowest along the longest axis to the front.
pub(crate) fn partition(points: &mut [Point], count: usize) {
    let corners = points.iter().map(|point| [point.0; 2]);
    let [low, high] = boxes::around(corners).unwrap_or_default();
    let axis = (high - low).max_position();
    points.select_nth_unstable_by(count, |a, b| a.0[axis].total_cmp(&b.0[axis]));
}

fn halve(points: &mut [Point]) -> [&mut [Point]; 2] {
    let half = (points.len() / 2).next_multiple_of(LEAF_POINTS);
    partition(points, half);
    points.split_at_mut(half).into()
}

fn sort_serially(points: &mut [Point]) {
    if points.len() > LEAF_POINTS {
        halve(points).into_iter().for_each(sort_serially);
    }
}

pub(super) fn sort(points: &mut [Point], runtime: &Runtime) {
    let mut parts = vec![points];
    while parts.len() < 4 * runtime.threads() && parts[0].len() > SERIAL_POINTS {
        parts = runtime.map(parts.into_iter(), halve).into_flattened();
    }
    runtime.for_each(parts.into_iter(), sort_serially);
}
