//! Clear, shallow water over pebbles.

use std::time::Duration;

use glam::DVec3;
use hecs::{EntityBuilder, World};

use super::Options;
use crate::components::{Bed, Camera, Clock, Look, Sway};
use crate::lens::Diffraction;
use crate::water::{Noise, Ocean, Ripples};
use crate::{Runtime, systems};

const EYE: DVec3 = DVec3::new(0.0, 1.55, 0.0);
const PITCH: f64 = -0.72;

/// Water, seen by somebody who stands in it. A tap drops a pebble.
pub fn water(options: &Options, runtime: &Runtime) -> World {
    let eye = options.eye.unwrap_or(EYE);
    let (yaw, pitch) = options.target.map_or((0.0, PITCH), |target| Camera::heading(target - eye));
    let mut viewer = EntityBuilder::new();
    viewer.add(Camera::new(options.fov_y.unwrap_or(64f64.to_radians()), options.near.unwrap_or(0.05)));
    viewer.add_bundle((Look::new(eye, yaw, options.pitch.unwrap_or(pitch)), options.lens, Diffraction::default()));
    if !options.still {
        viewer.add(Sway);
    }
    let bed = options.bed.clone().unwrap_or_else(|| Bed::pebbles(runtime));

    let mut world = World::new();
    world.spawn((Clock::default(), options.sun));
    world.spawn(viewer.build());
    world.spawn((options.water, Ocean::default(), Ripples::default(), bed, Noise::new(runtime)));
    systems::seek(&mut world, Duration::ZERO);
    world
}
