//! Tells a place from an object.
//!
//! From inside, a hollow object such as a mug looks much like a bare room, and a tray like a field.
//! So a place must also hide things from the outside, as furnished rooms and woods do, or else be of
//! a size to walk in if its unit is a metre.

use std::f64::consts::PI;

use glam::DVec3;

use super::cloud::Cloud;
use super::ground::Ground;
use super::occupancy::Occupancy;
use crate::scene::framing::sample::{quantile, spread};

/// The spread of what stands on the ground, in statures: under the first it is one subject, and
/// over the second a landscape.
const ONE_SUBJECT: f64 = 0.7;
const LANDSCAPE: f64 = 2.2;
/// The least fraction of a landscape's points that lie on its ground.
const LANDSCAPE_GROUND: f64 = 0.22;
/// What stands on a landscape is at least this many splats tall, unlike the grain of a painting.
const LANDSCAPE_RELIEF: f64 = 8.0;
/// The least radius, in the scan's units, of a place that hides little.
const LIFE_SIZE: f64 = 1.25;
/// At that size, the fraction of the points that lie on the ground of a yard, and that a furnished
/// room hides.
const YARD_GROUND: f64 = 0.5;
const FURNISHED: f64 = 0.18;

/// The fraction of the points that a place of any size hides, if it is a landscape and if not.
const HIDDEN_IN_LANDSCAPE: f64 = 0.15;
const HIDDEN: f64 = 0.3;
/// The fraction of the horizon that is filled from a typical standpoint: in a landscape of life
/// size, in another place of that size, and in a place of any size.
const OPEN: f64 = 0.2;
const HALF_ENCLOSED: f64 = 0.45;
const ENCLOSED: f64 = 0.55;
/// Where much is hidden, many standpoints lie in walls and furniture, so this quantile is typical.
const CLEAR_STANDPOINT: f64 = 0.7;

/// Whether all that stands on the ground stands together, like a statue on a lawn.
pub(super) fn is_one_subject(ground: &Ground) -> bool {
    ground.spread < ONE_SUBJECT * ground.stature
}

/// Whether it is that, on so much level ground that no other way up is worth a search.
pub(super) fn is_upright_subject(ground: &Ground) -> bool {
    is_one_subject(ground) && ground.share > YARD_GROUND
}

/// `sparse` is a smaller sample of the same splats as `cloud`. `surround` has the fraction of the
/// horizon that is filled from each standpoint.
pub(super) fn is_place(
    cloud: &Cloud,
    sparse: &Cloud,
    ground: &Ground,
    grid: &Occupancy,
    surround: Vec<f64>,
) -> bool {
    let is_landscape = ground.spread > LANDSCAPE * ground.stature
        && ground.share > LANDSCAPE_GROUND
        && ground.stature > LANDSCAPE_RELIEF * cloud.splat_size;
    let (least_surround, least_hidden) = if is_landscape {
        (OPEN, HIDDEN_IN_LANDSCAPE)
    } else {
        (HALF_ENCLOSED, HIDDEN)
    };
    let hidden = hidden(cloud, grid);
    let hides_things =
        quantile(surround.clone(), CLEAR_STANDPOINT) > ENCLOSED && hidden > least_hidden;
    let is_life_size = quantile(surround, 0.5) > least_surround && cloud.radius > LIFE_SIZE;
    let is_open_air = is_landscape || ground.share > YARD_GROUND;
    let is_room = || hidden > FURNISHED || has_straight_walls(sparse);
    hides_things || (is_life_size && (is_open_air || is_room()))
}

/// Whether the points bunch much more in narrow slabs than in wide ones, along some level direction.
fn has_straight_walls(cloud: &Cloud) -> bool {
    const DIRECTIONS: u32 = 60;
    const NARROW: f64 = 0.03;
    const WIDE: f64 = 0.3;
    const SHARPNESS: f64 = 1.6;
    (0..DIRECTIONS).any(|index| {
        let (sin, cos) = (PI * f64::from(index) / f64::from(DIRECTIONS)).sin_cos();
        let density = |width| cloud.layering(DVec3::new(cos, 0.0, sin), width) / width;
        density(NARROW) > SHARPNESS * density(WIDE)
    })
}

/// The fraction of the points that cannot be seen from above or from any of four sides.
fn hidden(cloud: &Cloud, grid: &Occupancy) -> f64 {
    const TESTED: usize = 1024;
    const OUTWARD: [DVec3; 5] = [DVec3::Y, DVec3::X, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Z];
    let is_hidden = |&index: &usize| {
        let from = cloud.points[index].at;
        let is_blocked = |way: DVec3| grid.cast(from + way * grid.thickness(), way).is_some();
        OUTWARD.into_iter().all(is_blocked)
    };
    let count = spread(cloud.points.len(), TESTED).filter(is_hidden).count();
    count as f64 / TESTED.min(cloud.points.len()) as f64
}
