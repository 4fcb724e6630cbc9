//! Places: scans that are seen from inside, such as a room, a street or a garden.
//!
//! A scan is a place if it has ground to stand on, and things all round whoever stands there. In
//! doubt it is an object, since a view from outside at least shows all of it.

mod cloud;
mod ground;
mod occupancy;
mod standpoint;
mod up;
mod verdict;

use cloud::Cloud;
use glam::{DAffine3, DMat3, DVec3};
use ground::Ground;
use occupancy::Occupancy;
use standpoint::{Standpoint, eye_height};

use super::sample::spread;
use crate::scan::{Crop, Scan};

/// The splats that are sampled to find planes, and to fill the occupancy grid.
const FEW_SAMPLES: usize = 2048;
const MANY_SAMPLES: usize = 32_768;
/// A smaller scan shows too little to be taken for a place.
const FEWEST_SPLATS: usize = 8192;
/// The points of the ground that are tried as standpoints, and their greatest distance in plan from
/// the cloud's centre, in radii.
const SPOTS: usize = 64;
const SPOT_REACH: f64 = 1.5;
/// The target is at least this many eye heights away, and this many radii.
const TARGET_HEIGHTS: f64 = 1.7;
const TARGET_RADII: f64 = 0.5;

/// The first view of a place.
pub(super) struct Start {
    pub(super) eye: DVec3,
    /// Level with the eye. Its distance sets the flying speed.
    pub(super) target: DVec3,
    /// The eye's, over the ground.
    pub(super) height: f64,
}

/// The unit vector that would point up if the scan were a place, in its own frame. `None` if it
/// is plainly no place.
pub(in crate::scene) fn likely_up(scan: &Scan) -> Option<DVec3> {
    let habit = DAffine3::from_mat3(scan.traits.upright);
    let ground = Ground::of(&sparse_cloud(scan, Crop::default(), habit)?);
    if ground.is_some_and(|ground| verdict::is_upright_subject(&ground)) {
        return None;
    }
    let cloud = sparse_cloud(scan, Crop::default(), DAffine3::IDENTITY)?;
    Some(up::find(&cloud, scan.traits.upright.row(1)))
}

/// Whether a scan is a place when it is turned so.
pub(in crate::scene) fn is_place(scan: &Scan, upright: DMat3) -> bool {
    start(scan, Crop::default(), DAffine3::from_mat3(upright)).is_some()
}

/// Where to stand in what a crop keeps of a scan. `None` unless that is an upright place.
pub(super) fn start(scan: &Scan, crop: Crop, world_from_scan: DAffine3) -> Option<Start> {
    let sparse = sparse_cloud(scan, crop, world_from_scan)?;
    if verdict::is_one_subject(&Ground::of(&sparse)?) {
        return None;
    }
    let cloud = Cloud::of(scan, crop, world_from_scan, MANY_SAMPLES)?;
    let ground = Ground::of(&cloud)?;
    let grid = Occupancy::of(&cloud, &ground);
    let spots = spots(&cloud, &ground, &grid);
    let height = eye_height(&spots, &ground, &grid, cloud.radius.recip());
    let standpoints = Vec::from_iter(spots.iter().map(|&it| Standpoint::at(it, height, &grid)));
    let best = standpoints
        .iter()
        .max_by(|a, b| a.score.total_cmp(&b.score))?;
    let surround = Vec::from_iter(standpoints.iter().map(|it| it.surround));
    if !verdict::is_place(&cloud, &sparse, &ground, &grid, surround) {
        return None;
    }
    let eye = cloud.centre + best.eye * cloud.radius;
    let distance = (TARGET_HEIGHTS * height).max(TARGET_RADII) * cloud.radius;
    Some(Start {
        eye,
        target: eye + best.ahead * distance,
        height: height * cloud.radius,
    })
}

/// `None` for a scan with too few splats to be a place.
fn sparse_cloud(scan: &Scan, crop: Crop, place: DAffine3) -> Option<Cloud> {
    // A crop, haze and the sky may leave out half of them.
    let is_enough = |cloud: &Cloud| {
        2.0 * cloud.points.len() as f64 * cloud.splats_per_point >= FEWEST_SPLATS as f64
    };
    Cloud::of(scan, crop, place, FEW_SAMPLES)
        .filter(|cloud| scan.len() >= FEWEST_SPLATS && is_enough(cloud))
}

/// Points of the ground, which lie thickest where the camera went. The midpoints between them stand
/// in for a plain floor that has few splats.
fn spots(cloud: &Cloud, ground: &Ground, grid: &Occupancy) -> Vec<DVec3> {
    let is_spot = |at: &DVec3| {
        (at.y - ground.level).abs() < grid.cell && at.with_y(0.0).length() < SPOT_REACH
    };
    let all = Vec::from_iter(cloud.points.iter().map(|it| it.at).filter(is_spot));
    let mut spots = Vec::from_iter(spread(all.len(), SPOTS).map(|index| all[index]));
    for index in 1..spots.len() {
        spots.push(spots[index - 1].midpoint(spots[index]));
    }
    spots
}
