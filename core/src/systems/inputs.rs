//! The components that a world has only one of, gathered once for a frame.

use hecs::World;

use super::sea::Sea;
use crate::components::{Camera, Clock, Lens, Light, Water, single};

/// Each has its default where the world has none, and is within its ranges.
#[derive(Clone, Copy, Default)]
pub(super) struct Inputs {
    pub(super) clock: Clock,
    pub(super) camera: Camera,
    pub(super) light: Light,
    pub(super) water: Option<Water>,
    pub(super) sea: Sea,
    pub(super) lens: Lens,
}

impl Inputs {
    pub(super) fn gather(world: &World) -> Self {
        let clock = single(world).unwrap_or_default();
        let camera = single(world).unwrap_or_default();
        Self {
            clock,
            camera,
            sea: Sea::of(world, &camera, clock),
            light: single(world).unwrap_or_default(),
            water: single(world).map(Water::within_ranges),
            lens: single::<Lens>(world).unwrap_or_default().within_ranges(),
        }
    }
}
