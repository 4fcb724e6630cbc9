//! Idle detection: whether another frame would show nothing new.

use std::time::Duration;

use hecs::World;

use crate::components::{Camera, camera_target, single};
use crate::systems::is_animated;

/// Drawing goes on for this long and this many frames after a change, so that the label has figures
/// to show.
const LINGER: Duration = Duration::from_millis(1200);
const LINGER_FRAMES: u32 = 4;
/// A camera that moves by less in a step, in radians, has stopped. A hundredth of a pixel is about
/// this.
const STILL_RADIANS: f64 = 1e-5;

#[derive(Default)]
pub(super) struct Rest {
    quiet: Duration,
    frames: u32,
    camera: Camera,
}

impl Rest {
    pub(super) fn disturb(&mut self) {
        self.quiet = Duration::ZERO;
        self.frames = 0;
    }

    /// Call it after each step.
    pub(super) fn watch(&mut self, world: &World, elapsed: Duration) {
        let camera = single::<Camera>(world).unwrap_or_default();
        let before = std::mem::replace(&mut self.camera, camera);
        let is_in_place = before.eye.distance(camera.eye)
            <= STILL_RADIANS * camera.eye.distance(camera_target(world))
            && before
                .world_from_camera
                .abs_diff_eq(camera.world_from_camera, STILL_RADIANS)
            && before.fov_y == camera.fov_y;
        self.quiet += elapsed;
        if !is_in_place || is_animated(world) {
            self.disturb();
        }
    }

    pub(super) fn count_frame(&mut self) {
        self.frames = self.frames.saturating_add(1);
    }

    pub(super) fn is_idle(&self) -> bool {
        self.quiet >= LINGER && self.frames >= LINGER_FRAMES
    }
}
