//! Samples a track between its keyframes, by appendix C of the glTF specification.

use glam::{DQuat, DVec3, DVec4};

use crate::formats::model::{Interpolation, Track};

/// A track at one time. Before its first keyframe and after its last, it holds their values.
pub(super) struct Sample<'a> {
    track: &'a Track,
    /// The keyframes before and after the time.
    keys: [usize; 2],
    /// The seconds between them.
    span: f64,
    /// How far the time is through those, from 0 to 1.
    fraction: f64,
}

impl<'a> Sample<'a> {
    pub(super) fn new(track: &'a Track, time: f64) -> Self {
        // In the keyframes' own precision, so that a time of 0.1 s has reached the one at 0.1 s.
        let reached = track.times.partition_point(|&key| key <= time as f32);
        let keys = [
            reached.saturating_sub(1),
            reached.min(track.times.len() - 1),
        ];
        let [start, end] = keys.map(|key| f64::from(track.times[key]));
        let span = end - start;
        Self {
            track,
            keys,
            span,
            fraction: if span > 0.0 {
                (time - start).max(0.0) / span
            } else {
                0.0
            },
        }
    }

    fn stored(&self, element: usize, component: usize) -> f64 {
        self.track.values[element * self.track.property.width() + component].into()
    }

    pub(super) fn number(&self, component: usize) -> f64 {
        let stored = |element| self.stored(element, component);
        let [before, after] = self.keys;
        let t = self.fraction;
        match self.track.interpolation {
            Interpolation::Step => stored(before),
            Interpolation::Linear => stored(before) * (1.0 - t) + stored(after) * t,
            Interpolation::CubicSpline => {
                let eased = t * t * (3.0 - 2.0 * t);
                let values = stored(3 * before + 1) * (1.0 - eased) + stored(3 * after + 1) * eased;
                let tangents = stored(3 * before + 2) * (1.0 - t) - stored(3 * after) * t;
                values + tangents * self.span * t * (1.0 - t)
            }
        }
    }

    pub(super) fn vector(&self) -> DVec3 {
        std::array::from_fn(|component| self.number(component)).into()
    }

    pub(super) fn rotation(&self) -> DQuat {
        let unit = |numbers: [f64; 4]| DVec4::from(numbers).normalize_or(DVec4::W);
        DQuat::from_vec4(if self.track.interpolation == Interpolation::Linear {
            let key = |key| unit(std::array::from_fn(|component| self.stored(key, component)));
            slerp(key(self.keys[0]), key(self.keys[1]), self.fraction)
        } else {
            unit(std::array::from_fn(|component| self.number(component)))
        })
    }
}

/// Bisects the shorter arc until a chord is within 10⁻⁶ radians of it, which needs only square
/// roots.
fn slerp(mut from: DVec4, mut to: DVec4, mut fraction: f64) -> DVec4 {
    const STRAIGHT_COSINE: f64 = 0.9996;
    if from.dot(to) < 0.0 {
        to = -to;
    }
    while from.dot(to) < STRAIGHT_COSINE {
        let middle = (from + to).normalize();
        fraction *= 2.0;
        if fraction < 1.0 {
            to = middle;
        } else {
            from = middle;
            fraction -= 1.0;
        }
    }
    (from * (1.0 - fraction) + to * fraction).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_turns_at_an_even_rate() {
        let about_x = |angle| DVec4::from(DQuat::from_rotation_x(angle));
        for fraction in (0..=100).map(|step| f64::from(step) / 100.0) {
            let found = slerp(about_x(0.1), -about_x(3.1), fraction);
            assert!(found.abs_diff_eq(about_x(0.1 + 3.0 * fraction), 1e-6));
        }
    }
}
