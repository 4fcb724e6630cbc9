//! One scan, under orbit controls.

use std::time::Duration;

use glam::{DAffine3, DVec3};
use hecs::World;

use super::Options;
use crate::components::{Background, Camera, Clock, Orbit, Splats, Transform, Turntable};
use crate::scan::{Scan, UpAxis};
use crate::{Versioned, systems};

const FROM_SUBJECT: DVec3 = DVec3::new(0.0, 0.35, 1.0);
const BACKGROUND: [u8; 3] = [0x07, 0x08, 0x0f];
const TURN: Duration = Duration::from_secs(15);

/// Stands a scan upright, frames its bulk, and turns about it.
pub fn splat(scan: Versioned<Scan>, options: &Options) -> World {
    let upright = options.up_axis.map_or(scan.traits.upright, UpAxis::upright);
    let bulk = scan.bulk();
    let camera = Camera::new(options.fov_y.unwrap_or(50f64.to_radians()), options.near.unwrap_or(bulk.radius / 100.0));
    let distance = bulk.radius / camera.edge_slopes(options.size).min_element().atan().sin();
    let target = options.target.unwrap_or(upright * bulk.centre);
    let eye = options.eye.unwrap_or(target + FROM_SUBJECT.normalize() * distance);

    let mut world = World::new();
    world.spawn((Clock::default(), Background(options.background.unwrap_or(BACKGROUND))));
    let viewer = world.spawn((camera, Orbit::new(eye, target)));
    if !options.still {
        world.insert_one(viewer, Turntable { period: TURN }).expect("the entity was just spawned");
    }
    let mut splats = Splats::new(scan);
    splats.sh_degree = options.sh_degree.unwrap_or(splats.sh_degree);
    world.spawn((splats, Transform(DAffine3::from_mat3(upright))));
    systems::seek(&mut world, Duration::ZERO);
    world
}
