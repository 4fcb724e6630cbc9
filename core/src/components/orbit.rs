//! Orbit controls: a camera that circles a target, or in the first person looks about.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::time::Duration;

use glam::{DVec2, DVec3};

use super::{Camera, Projection, Roll};
use crate::{Button, Event, Key, Size};

/// The factor by which a wheel notch, or 100 pixels of dolly, scales the distance.
const ZOOM_STEP: f64 = 0.95;
const ARROW_PAN_PX: f64 = 7.0;
/// The fraction of a damped motion that remains after 1/60 s.
const DAMPING: f64 = 0.95;
/// In multiples of the distance to the target, per second.
const FLIGHT_SPEED: f64 = 0.6;
/// How far zooming may go from the first distance, either way: from a kilometre to a millimetre.
const ZOOM_RANGE: f64 = 1e6;

/// Drives the [`Camera`] of its entity. The first button rotates, the second and the arrows pan,
/// and the middle button and the wheel zoom.
#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    /// The point in the middle of the picture.
    pub target: DVec3,
    /// From the eye to the target.
    pub distance: f64,
    /// The camera's yaw and pitch, as in [`Camera::orientation`].
    pub heading: DVec2,
    /// Whether rotations and pans ease out.
    pub damped: bool,
    /// Whether it rotates about the eye, and a zoom carries the target ahead. The distance then
    /// only sets the speed.
    pub first_person: bool,
    first_distance: f64,
    first_height: f64,
    /// The pointer is kept as a fraction of the frame, whose size may change in mid-drag.
    drag: Option<(Button, DVec2)>,
    coming_turn: DVec2,
    coming_pan: DVec3,
}

/// Rotates an [`Orbit`] about its target as the clock runs.
#[derive(Clone, Copy, Debug)]
pub struct Turntable {
    /// The time of one revolution.
    pub period: Duration,
}

impl Turntable {
    /// How far it has turned by a time, in radians.
    pub fn yaw(&self, clock: Duration) -> f64 {
        TAU * (clock.as_nanos().checked_rem(self.period.as_nanos()))
            .map_or(0.0, |part| part as f64 / self.period.as_nanos() as f64)
    }
}

impl Orbit {
    /// Damped controls that start from this view.
    pub fn new(eye: DVec3, target: DVec3) -> Self {
        let distance = eye.distance(target);
        Self {
            target,
            distance,
            heading: Camera::heading(target - eye).into(),
            damped: true,
            first_person: false,
            first_distance: distance,
            first_height: eye.y,
            drag: None,
            coming_turn: DVec2::ZERO,
            coming_pan: DVec3::ZERO,
        }
    }

    pub(crate) fn react(&mut self, event: Event, camera: &mut Camera, roll: Roll, size: Size) {
        let sides = size.sides().as_dvec2();
        match event {
            Event::PointerDown(at, button) => self.drag = Some((button, at.as_dvec2() / sides)),
            Event::PointerUp(..) | Event::PointerCancel => self.drag = None,
            Event::PointerMove(at) => {
                let Some((button, last)) = &mut self.drag else {
                    return;
                };
                let moved = at.as_dvec2() - std::mem::replace(last, at.as_dvec2() / sides) * sides;
                // The drag as a level camera would see it, so that a rolled view follows the pointer.
                let level = DVec2::from_angle(roll.0).rotate(moved);
                let turn = DVec2::new(level.x, -level.y);
                match button {
                    Button::First if self.first_person => {
                        let pixel_angle = camera.pixel_height(size, self.distance) / self.distance;
                        self.coming_turn -= turn * pixel_angle
                    }
                    Button::First => self.coming_turn += turn * TAU / f64::from(size.height()),
                    Button::Second => self.pan(moved, camera, size),
                    Button::Middle => self.zoom(ZOOM_STEP.powf(moved.y / 100.0), camera),
                }
            }
            Event::Wheel(notches) => self.zoom(ZOOM_STEP.powf(notches.into()), camera),
            Event::Pinch(ratio) => self.zoom(ratio.into(), camera),
            Event::KeyDown(Key::Up) => self.pan(DVec2::Y * ARROW_PAN_PX, camera, size),
            Event::KeyDown(Key::Down) => self.pan(DVec2::NEG_Y * ARROW_PAN_PX, camera, size),
            Event::KeyDown(Key::Left) => self.pan(DVec2::X * ARROW_PAN_PX, camera, size),
            Event::KeyDown(Key::Right) => self.pan(DVec2::NEG_X * ARROW_PAN_PX, camera, size),
            Event::KeyDown(_) | Event::KeyUp(_) => {}
        }
    }

    /// Moves what lies at the target's depth by `moved_px` on the screen.
    fn pan(&mut self, moved_px: DVec2, camera: &Camera, size: Size) {
        self.coming_pan -= camera.world_from_camera
            * moved_px.extend(0.0)
            * camera.pixel_height(size, self.distance);
    }

    /// Flies for `seconds`, at a speed that suits the distance.
    pub(crate) fn fly(&mut self, direction: DVec3, seconds: f64) {
        self.target +=
            direction * seconds * FLIGHT_SPEED * self.distance.max(self.first_distance / 10.0);
    }

    /// Orbits another point from now on. It glides to the middle of the picture, and keeps its
    /// depth.
    pub(crate) fn aim(&mut self, point: DVec3, camera: &Camera) {
        let forward = camera.world_from_camera.z_axis;
        self.distance = camera.depth_of(point);
        self.target = camera.eye + forward * self.distance;
        self.coming_pan = point - self.target;
        self.damped |= std::mem::take(&mut self.first_person);
    }

    fn forward(&self) -> DVec3 {
        Camera::orientation(self.heading.x, self.heading.y).z_axis
    }

    fn zoom(&mut self, magnification: f64, camera: &mut Camera) {
        // Coming closer would not enlarge anything.
        if camera.projection == Projection::Orthographic {
            let height = (camera.frame_height() / magnification)
                .max(self.first_distance / ZOOM_RANGE)
                .min(self.first_distance * ZOOM_RANGE);
            camera.set_frame_height(height);
            return;
        }
        if self.first_person {
            let steps = magnification
                .abs()
                .clamp(ZOOM_RANGE.recip(), ZOOM_RANGE)
                .ln();
            self.coming_pan += self.forward() * self.distance * steps;
            return;
        }
        let distance = self.distance / magnification;
        self.distance = distance
            .max(self.first_distance / ZOOM_RANGE)
            .min(self.first_distance * ZOOM_RANGE);
    }

    /// Applies the pending motion. The eye goes no lower than `floor`, or than where it started if
    /// that is lower.
    pub(crate) fn advance(&mut self, elapsed: Duration, floor: f64) {
        let last_pitch = self.heading.y;
        let last_forward = self.forward();
        let part = if self.damped {
            1.0 - DAMPING.powf(60.0 * elapsed.as_secs_f64())
        } else {
            1.0
        };
        self.heading += self.coming_turn * part;
        self.heading.y = self.heading.y.clamp(-FRAC_PI_2, FRAC_PI_2);
        if self.first_person {
            self.target += (self.forward() - last_forward) * self.distance;
        }
        self.target += self.coming_pan * part;
        self.coming_turn *= 1.0 - part;
        self.coming_pan *= 1.0 - part;
        self.stay_above(floor.min(self.first_height), last_pitch);
    }

    /// A rotation stops where the eye meets the floor, so it keeps its distance. A pan, a flight or
    /// a zoom that looks down slides along the floor, and takes the target with it.
    fn stay_above(&mut self, floor: f64, last_pitch: f64) {
        let headroom = self.target.y - floor;
        if self.distance * self.heading.y.sin() > headroom {
            let touching = (headroom / self.distance).clamp(-1.0, 1.0).asin();
            self.heading.y = self.heading.y.min(touching.max(last_pitch.min(0.0)));
            self.target.y = self
                .target
                .y
                .max(floor + self.distance * self.heading.y.sin());
        }
    }

    pub(crate) fn place(&self, extra_yaw: f64, camera: &mut Camera) {
        camera.world_from_camera = Camera::orientation(self.heading.x + extra_yaw, self.heading.y);
        let to_target = if self.first_person {
            self.forward()
        } else {
            camera.world_from_camera.z_axis
        };
        camera.eye = self.target - to_target * self.distance;
    }
}
