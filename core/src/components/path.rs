//! A camera that follows keyframes.

use std::time::Duration;

use glam::{DMat3, DVec3, FloatExt};
use serde::{Deserialize, Serialize};

use super::overhead::{self, Turn};
use super::{Camera, Projection};

/// Where the camera is at one time.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    /// In seconds.
    pub time: f64,
    /// The camera's position.
    pub eye: DVec3,
    /// The point that it looks at.
    pub target: DVec3,
    /// The vertical field of view, in degrees, if it is not the camera's own.
    pub fov: Option<f64>,
}

/// Drives the [`Camera`] of its entity along a smooth curve. It starts and ends at rest, unless its
/// last keyframe repeats its first: then it loops. It stays level, except where it rolls to pass
/// straight over or under its target.
#[derive(Clone, Debug)]
pub struct CameraPath {
    keyframes: Vec<Keyframe>,
    fov: f64,
    turns: Vec<Turn>,
}

impl CameraPath {
    /// Its keyframes.
    pub fn keyframes(&self) -> &[Keyframe] {
        &self.keyframes
    }

    /// The field of view, in degrees, of keyframes that give none.
    pub fn fov(&self) -> f64 {
        self.fov
    }

    /// `keyframes` are at rising times. `fov` is the field of view, in degrees, of those that give
    /// none.
    pub fn new(keyframes: Vec<Keyframe>, fov: f64) -> Self {
        let mut path = Self {
            keyframes,
            fov,
            turns: Vec::new(),
        };
        let times: Vec<_> = path.keyframes.iter().map(|key| key.time).collect();
        let sight = |time| {
            path.at(path.within_lap(time))
                .map_or(DVec3::ZERO, |[eye, target, _]| target - eye)
        };
        path.turns = overhead::find_turns(&times, path.lap().is_some(), &sight);
        path
    }

    /// Poses the camera at a time, and returns its target.
    pub(crate) fn place(&self, clock: Duration, camera: &mut Camera) -> Option<DVec3> {
        let time = self.within_lap(clock.as_secs_f64());
        let [eye, target, fov] = self.at(time)?;
        camera.look_at(eye, target);
        if let Some(roll) = overhead::roll(&self.turns, time, target - eye) {
            camera.world_from_camera *= DMat3::from_rotation_z(roll);
        }
        let fov = fov
            .x
            .clamp(Projection::NARROWEST_FOV, camera.projection.widest_fov());
        camera.set_fov(fov.to_radians());
        Some(target)
    }

    /// All that is interpolated: the eye, the target and the field of view.
    fn values(&self, key: &Keyframe) -> [DVec3; 3] {
        [
            key.eye,
            key.target,
            DVec3::splat(key.fov.unwrap_or(self.fov)),
        ]
    }

    /// The seconds after which it repeats, if it loops.
    fn lap(&self) -> Option<f64> {
        let [first, _, .., last] = &self.keyframes[..] else {
            return None;
        };
        (self.values(first) == self.values(last)).then_some(last.time - first.time)
    }

    fn within_lap(&self, time: f64) -> f64 {
        self.lap().map_or(time, |lap| {
            self.keyframes[0].time + (time - self.keyframes[0].time).rem_euclid(lap)
        })
    }

    /// The [`values`](Self::values) at a time within the first lap.
    fn at(&self, time: f64) -> Option<[DVec3; 3]> {
        let keys = &self.keyframes[..];
        let first = keys.first()?;
        let last = keys.last()?;
        let values = |key: &Keyframe| self.values(key);
        let loops = self.lap().is_some();

        let velocity = |index: usize, part: usize| {
            let is_end = index == 0 || index + 1 == keys.len();
            let (before, after, lap) = match (is_end, loops) {
                (true, false) => return DVec3::ZERO,
                (true, true) => (&keys[keys.len() - 2], &keys[1], last.time - first.time),
                (false, _) => (&keys[index - 1], &keys[index + 1], 0.0),
            };
            let [from, here, to] = [before, &keys[index], after].map(|key| values(key)[part]);
            let velocity = (to - from) / (after.time - before.time + lap);
            // Heights never overshoot their keyframes, so a low glide stays out of the water and
            // the ground.
            let (arrival, departure) = if is_end {
                (last.time, first.time)
            } else {
                (keys[index].time, keys[index].time)
            };
            let rise_in = (here.y - from.y) / (arrival - before.time);
            let rise_out = (to.y - here.y) / (after.time - departure);
            let most = if rise_in * rise_out > 0.0 {
                3.0 * rise_in.abs().min(rise_out.abs())
            } else {
                0.0
            };
            velocity.with_y(velocity.y.clamp(-most, most))
        };
        let to = keys
            .partition_point(|key| key.time <= time)
            .min(keys.len() - 1);
        let from = to.saturating_sub(1);
        let span = keys[to].time - keys[from].time;
        let t = if span > 0.0 {
            ((time - keys[from].time) / span).clamp(0.0, 1.0)
        } else {
            0.0
        };
        Some([0, 1, 2].map(|part| {
            let bend = (velocity(from, part) * (1.0 - t) - velocity(to, part) * t)
                * (span * t * (1.0 - t));
            values(&keys[from])[part].lerp(values(&keys[to])[part], t.smoothstep(0.0, 1.0)) + bend
        }))
    }
}
