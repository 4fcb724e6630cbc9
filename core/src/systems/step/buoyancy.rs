//! Buoyancy, drag and righting of a floating body, by semi-implicit Euler steps.

use glam::{Mat3, Vec3, Vec3Swizzles};

use crate::components::float::{Motion, State};
use crate::components::{Clock, Float, GlobalTransform, within};
use crate::water::{Ripples, Swell};

const GRAVITY: f32 = 9.81;
const TICK_SECONDS: f32 = 1.0 / Clock::TICKS_PER_SECOND as f32;
/// The linear drag coefficient, per second, on a body's velocity through the water.
const DRAG: f32 = 3.5;
/// The squared angular frequencies of the springs that tilt it toward the wave's slope, and pull it
/// back to its mooring.
const RIGHTING: f32 = 45.0;
const MOORING: f32 = 1.5;
/// Smaller bodies would bob faster than ticks can follow.
const MIN_REACH: f32 = 0.02;

impl Float {
    /// The submerged fraction of its volume, with the waterline at the fraction `level` of its
    /// height.
    fn submerged(&self, level: f32) -> f32 {
        if self.is_round {
            level * level * (3.0 - 2.0 * level)
        } else {
            level
        }
    }

    /// The waterline at rest, as a fraction of its height, by bisection.
    fn rest_level(&self) -> f32 {
        let density = within(self.density, Self::DENSITIES);
        let mut level = 0.5;
        for halvings in 2..16 {
            level += (1.0 / (1 << halvings) as f32).copysign(density - self.submerged(level));
        }
        level
    }

    /// `moored` is its global transform without the floating motion.
    pub(super) fn tick(&mut self, moored: &GlobalTransform, swell: &Swell, ripples: &mut Ripples) {
        let middle = self.middle(moored);
        let axes = moored.axes * Mat3::from_diagonal(self.half_size);
        let extent = |axis| {
            if self.is_round {
                axes.row(axis).length()
            } else {
                axes.row(axis).abs().element_sum()
            }
        };
        let reach = extent(1).max(MIN_REACH);
        let radius = ((extent(0) + extent(2)) / 2.0).max(MIN_REACH);
        let starting_at = |height: f32| Motion {
            offset: Vec3::Y * height,
            ..Motion::default()
        };
        let mut motion = match self.state {
            State::Held => starting_at(middle.y as f32),
            State::Settled => starting_at(reach * (1.0 - 2.0 * self.rest_level())),
            State::Moving(motion) => motion,
        };
        let at = middle.xz() + motion.offset.xz().as_dvec2();
        let (height, slope) = swell.at(at, radius);

        let level = ((height - motion.offset.y) / reach / 2.0 + 0.5).clamp(0.0, 1.0);
        let under = self.submerged(level);
        let lift = GRAVITY * (under / within(self.density, Self::DENSITIES) - 1.0);
        let slide = -slope * GRAVITY * under - motion.offset.xz() * MOORING;
        let drag = 1.0
            + if under > 0.0 {
                DRAG * TICK_SECONDS
            } else {
                0.0
            };
        let pushed = motion.speed + Vec3::new(slide.x, lift, slide.y) * TICK_SECONDS;
        let current = swell.velocity(at, radius);
        motion.speed = current + (pushed - current) / drag;
        motion.offset += motion.speed * TICK_SECONDS;
        motion.lean_speed = (motion.lean_speed + (slope - motion.lean) * RIGHTING * TICK_SECONDS)
            / (1.0 + DRAG * TICK_SECONDS);
        motion.lean += motion.lean_speed * TICK_SECONDS;

        // Raises the water that it now displaces, and lowers the water where it was.
        let swelling = 0.9 * reach.min(0.15);
        if let Some((was_at, was_under)) = motion.wake.replace((at, under)) {
            ripples.press(was_at, 1.15 * radius, -swelling * was_under);
            ripples.press(at, 1.15 * radius, swelling * under);
        }
        self.state = State::Moving(motion);
    }
}
