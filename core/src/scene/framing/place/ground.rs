//! The ground or floor of an upright cloud, and the measure of what stands on it.

use glam::DVec3;

use super::cloud::{Cloud, REACH};
use crate::scene::framing::sample::{quantile, quantile_point};

/// The width of the bins in which the ground is looked for, in radii.
const BIN: f64 = 0.0125;
/// A point stands on the ground if it is over this fraction of the way to the top.
const LEAST_STANDING: f64 = 0.12;

/// Lengths are in radii of the cloud.
pub(super) struct Ground {
    /// Its y.
    pub(super) level: f64,
    /// The median height over it of the points that stand on it. In a room that is near a person's
    /// chest.
    pub(super) stature: f64,
    /// Their median distance in plan from their own middle.
    pub(super) spread: f64,
    /// The fraction of the points that lie on it.
    pub(super) share: f64,
}

impl Ground {
    /// The sharpest layer of those that lie low. `None` if nothing stands on it.
    pub(super) fn of(cloud: &Cloud) -> Option<Self> {
        let [low, top] = cloud.range(DVec3::Y);
        let mut best = (low, 0.0);
        for (index, bin) in cloud.histogram(DVec3::Y, BIN).into_iter().enumerate() {
            let level = index as f64 * BIN - REACH;
            let score = bin * (top - level.max(low)).powi(3);
            if score > best.1 {
                best = (level, score);
            }
        }
        let level = best.0;
        let clearance = LEAST_STANDING * (top - level);
        let standing: Vec<DVec3> = cloud
            .points
            .iter()
            .map(|point| point.at)
            .filter(|at| at.y - level > clearance)
            .collect();
        let middle = quantile_point(&standing, 0.5);
        let from_middle = |at: &DVec3| (at - middle).with_y(0.0).length();
        let lies = |at: DVec3| (at.y - level).abs() <= clearance;
        let lying = cloud.points.iter().filter(|it| lies(it.at)).count();
        (!standing.is_empty()).then(|| Self {
            level,
            stature: middle.y - level,
            spread: quantile(standing.iter().map(from_middle).collect(), 0.5),
            share: lying as f64 / cloud.points.len() as f64,
        })
    }
}
