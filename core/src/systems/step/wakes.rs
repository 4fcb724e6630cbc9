//! The ripples that floating bodies make.

use glam::DVec2;

use crate::components::Float;
use crate::components::float::Wake;
use crate::water::Ripples;

/// A long body is a row of at most this many round bumps.
const MAX_BUMPS: f64 = 4.0;
/// A bump's radius over that of the part of the body that makes it.
const SPREAD: f64 = 1.15;

/// Raises the water that a body now displaces, and lowers the water where it was.
pub(super) fn press(float: &Float, ripples: &mut Ripples) {
    let Some([Some(now), Some(last)]) = float.motion().map(|it| it.wakes) else {
        return;
    };
    if now.height == 0.0 && last.height == 0.0 {
        return;
    }
    let Some(window) = ripples.claim(now.centre, now.half_size.max_element()) else {
        return;
    };
    for (wake, sign) in [(last, -1.0), (now, 1.0)] {
        for (centre, radius) in bumps(wake) {
            window.press(centre, radius as f32, (sign * wake.height) as f32);
        }
    }
}

fn bumps(wake: Wake) -> impl Iterator<Item = (DVec2, f64)> {
    let [length, breadth] = wake.half_size.to_array();
    let count = (length / breadth).round().clamp(1.0, MAX_BUMPS);
    let radius = SPREAD * (length / count).midpoint(breadth);
    (0..count as u32).map(move |index| {
        let along = (2.0 * f64::from(index) + 1.0 - count) / count * length;
        (wake.centre + wake.heading * along, radius)
    })
}
