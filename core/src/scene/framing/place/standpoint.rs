//! What somebody who stands on the ground would see: a coarse isovist (Benedikt 1979), and its best
//! direction.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use glam::DVec3;

use super::ground::Ground;
use super::occupancy::{Hit, Occupancy};
use crate::scene::framing::sample::quantile;

const AZIMUTHS: usize = 24;
/// The rays of each azimuth, as rise over run. The first is level.
const SLOPES: [f64; 4] = [0.0, -0.45, -0.18, 0.25];
/// The weights of the azimuths in a picture, from its left edge to its right.
const PICTURE: [f64; 7] = [0.5, 0.8, 1.2, 1.5, 1.2, 0.8, 0.5];
/// The weight of every azimuth, in the picture or not: a good start is good all round.
const ALL_ROUND: f64 = 0.2;

/// In eye heights: what is nearer than the first blocks the view, and at the second a sight line has
/// half of its worth.
const TOO_NEAR: f64 = 0.8;
const HALF_FAR: f64 = 3.0;

/// A standing person's eyes, in metres.
const EYE_METRES: f64 = 1.6;
/// The heights that an eye may have: in statures, and indoors as a fraction of the headroom.
const IN_THE_OPEN: RangeInclusive<f64> = 0.4..=1.3;
const INDOORS: RangeInclusive<f64> = 0.52..=0.62;
/// In cells. Only a survey from the air has things so low that this raises the eye.
const LOWEST_EYE: f64 = 3.0;

/// Lengths are in radii of the cloud.
pub(super) struct Standpoint {
    pub(super) eye: DVec3,
    /// The level unit vector of the best view, and that view's score.
    pub(super) ahead: DVec3,
    pub(super) score: f64,
    /// The fraction of the azimuths in which something stands, and not too near.
    pub(super) surround: f64,
}

impl Standpoint {
    /// Looks round from over a spot on the ground.
    pub(super) fn at(spot: DVec3, height: f64, grid: &Occupancy) -> Self {
        let eye = spot + DVec3::Y * height;
        let mut worths = [0.0; AZIMUTHS];
        let mut surround = 0.0;
        for (azimuth, sum) in worths.iter_mut().enumerate() {
            let hits =
                SLOPES.map(|slope| grid.cast(eye, heading(azimuth).with_y(slope).normalize()));
            *sum = hits.iter().flatten().map(|hit| worth(hit, height)).sum();
            if hits[0].is_some_and(|hit| hit.distance > grid.thickness()) {
                surround += 1.0 / AZIMUTHS as f64;
            }
        }
        let all_round = ALL_ROUND * worths.iter().sum::<f64>();
        let mut best = (0, f64::NEG_INFINITY);
        for left in 0..AZIMUTHS {
            let seen = PICTURE.iter().zip(worths.iter().cycle().skip(left));
            let score = all_round + seen.map(|(weight, worth)| weight * worth).sum::<f64>();
            if score > best.1 {
                best = (left + PICTURE.len() / 2, score);
            }
        }
        Self {
            eye,
            ahead: heading(best.0),
            score: best.1,
            surround,
        }
    }
}

fn heading(azimuth: usize) -> DVec3 {
    let (sin, cos) = (azimuth as f64 * TAU / AZIMUTHS as f64).sin_cos();
    DVec3::new(sin, 0.0, -cos)
}

/// A sight line is worth more if it is long and ends on detail, and less than none if it is blocked.
fn worth(hit: &Hit, eye_height: f64) -> f64 {
    let distance = hit.distance / eye_height;
    let blocking = (1.0 - distance / TOO_NEAR).max(0.0);
    distance / (distance + HALF_FAR) * (2.0 + hit.detail).ln() - 2.0 * blocking
}

/// The eye's height over the ground. The scan bounds it, and within those bounds a unit is taken
/// for a metre, as it is in most scans from phones and lidar. `unit` is its length in radii.
pub(super) fn eye_height(spots: &[DVec3], ground: &Ground, grid: &Occupancy, unit: f64) -> f64 {
    let headroom = |spot: &DVec3| {
        let hit = grid.cast(spot + DVec3::Y * ground.stature, DVec3::Y);
        hit.map_or(f64::INFINITY, |hit| ground.stature + hit.distance)
    };
    let headroom = quantile(spots.iter().map(headroom).collect(), 0.5);
    let (measure, range) = if headroom.is_finite() {
        (headroom, INDOORS)
    } else {
        (ground.stature, IN_THE_OPEN)
    };
    let height = measure * (EYE_METRES * unit / measure).clamp(*range.start(), *range.end());
    height.max(LOWEST_EYE * grid.cell)
}
