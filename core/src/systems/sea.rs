//! Where the camera stands to the water's surface, in one frame.

use glam::Vec3Swizzles;
use hecs::World;
use tidemark_layout::water::dive::{DOME_RADIUS, EYE_AT_SURFACE, EYE_IN_AIR, EYE_IN_WATER};

use crate::components::{Camera, Clock, camera_target};
use crate::water::{Ocean, RIPPLE_REACH, Ripples};

/// Even flat water overlaps the layers on its two sides by this much, in metres.
const LEAST_REACH: f32 = 0.01;

#[derive(Clone, Copy, Default)]
pub(super) struct Sea {
    /// [`EYE_IN_AIR`], or one of the two constants after it.
    pub(super) medium: u32,
    /// The height of the plane that stands for the surface in reflections and refractions: that of
    /// the long waves where the camera looks.
    pub(super) level: f64,
    /// The most that the tile and the ripples move the surface, and that the long waves do.
    pub(super) short_reach: f64,
    pub(super) long_reach: f64,
}

impl Sea {
    pub(super) fn of(world: &World, camera: &Camera, clock: Clock) -> Self {
        let mut query = world.query::<(&Ocean, &Ripples)>();
        let Some((ocean, ripples)) = query.iter().next() else {
            return Self::default();
        };
        let of_ripples = if ripples.is_calm() { 0.0 } else { RIPPLE_REACH };
        let short_reach = f64::from(ocean.tile_reach() + of_ripples + LEAST_REACH);
        let height = |at| f64::from(ocean.long_waves.at(at, clock.elapsed, 0.0).height);
        let clearance = camera.eye.y - height(camera.eye.xz());
        let margin = short_reach + f64::from(DOME_RADIUS);
        let level = height(camera_target(world).xz());
        let (medium, level) = if clearance > margin {
            (EYE_IN_AIR, level.min(camera.eye.y - margin))
        } else if clearance < -margin {
            (EYE_IN_WATER, level.max(camera.eye.y + margin))
        } else {
            (EYE_AT_SURFACE, camera.eye.y - clearance)
        };
        Self {
            medium,
            level,
            short_reach,
            long_reach: ocean.long_waves.reach().into(),
        }
    }
}
