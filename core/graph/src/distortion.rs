//! Radial and tangential lens distortion (Brown 1966), in OpenCV's rational form.

use glam::{DMat2, DVec2, DVec3, DVec4};
use tidemark_layout::optics::Optics;

/// The search for a fold starts at this fraction of the frame's radius, and grows by this factor.
const FIRST_RADIUS: f64 = 1.0 / 256.0;
const RADIUS_GROWTH: f64 = 1.02;
/// A radius that grows more slowly than this is about to fold back.
const MIN_STRETCH: f64 = 0.01;
const NEWTON_STEPS: usize = 32;

/// A map of the image plane at unit focal length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Distortion {
    /// The radial gain's numerator: the coefficients of r², r⁴, r⁶ and r⁸.
    pub numerator: DVec4,
    /// Its denominator: those of r², r⁴ and r⁶.
    pub denominator: DVec3,
    /// p₁ and p₂.
    pub tangential: DVec2,
    /// Past this radius the map is continued linearly along each ray from the centre.
    pub max_radius: f64,
}

/// How a [`Distortion`] behaves up to its `max_radius`.
#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    /// The least ratio of a distorted radius to its undistorted one.
    pub min_gain: f64,
    /// A bound on how much any small step is magnified.
    pub max_stretch: f64,
}

impl Distortion {
    /// Sets `max_radius`. A calibration says nothing outside its frame, where polynomials explode
    /// or fold back and would draw ghosts. So they are followed only until they reach
    /// `frame_radius` or are about to fold, and at most to the undistorted radius `limit`.
    pub fn confine(&mut self, frame_radius: f64, limit: f64) -> Extremes {
        let mut min_gain = 1f64;
        let mut max_stretch = 1f64;
        let mut last_radius = 0.0;
        let mut last_distorted = 0.0;
        let mut radius = (FIRST_RADIUS * frame_radius).clamp(1e-9, FIRST_RADIUS);
        while last_distorted < frame_radius && last_radius < limit {
            let gain = self.gain(radius * radius);
            let stretch = (radius * gain - last_distorted) / (radius - last_radius);
            if !(MIN_STRETCH..f64::INFINITY).contains(&stretch) {
                break;
            }
            min_gain = min_gain.min(gain);
            max_stretch = max_stretch.max(stretch);
            last_radius = radius;
            last_distorted = radius * gain;
            radius = (radius * RADIUS_GROWTH).min(limit);
        }
        self.max_radius = last_radius.max(1e-9);
        Extremes {
            min_gain,
            // The margin covers the steps of the search.
            max_stretch: 1.1 * max_stretch + 3.0 * self.tangential_bound(),
        }
    }

    /// The radial gain, at a squared radius within `max_radius`.
    fn gain(&self, square: f64) -> f64 {
        let powers = DVec4::new(square, square.powi(2), square.powi(3), square.powi(4));
        (1.0 + self.numerator.dot(powers)) / (1.0 + self.denominator.dot(powers.truncate()))
    }

    /// The most that the tangential terms move a point, over its radius.
    fn tangential_bound(&self) -> f64 {
        3.0 * self.tangential.length() * self.max_radius
    }

    /// The least radius at which a point at this radius, or a larger one, lands.
    pub fn least_radius(&self, radius: f64) -> f64 {
        radius * (self.gain(radius.min(self.max_radius).powi(2)) - self.tangential_bound())
    }

    /// Where a point lands.
    pub fn apply(&self, point: DVec2) -> DVec2 {
        let shrink = (self.max_radius / point.length()).min(1.0);
        let inner = point * shrink;
        let square = inner.length_squared();
        let swapped = DVec2::new(self.tangential.y, self.tangential.x);
        (inner * (self.gain(square) + 2.0 * swapped.dot(inner)) + swapped * square) / shrink
    }

    /// The point that lands at `distorted`, by Newton's method with backtracking.
    pub fn undo(&self, distorted: DVec2) -> DVec2 {
        let miss = |point| self.apply(point) - distorted;
        let mut point = distorted;
        for _ in 0..NEWTON_STEPS {
            let error = miss(point);
            let delta = 1e-7 * (1.0 + point.length());
            let slope = |axis: DVec2| (miss(point + axis * delta) - error) / delta;
            let step = DMat2::from_cols(slope(DVec2::X), slope(DVec2::Y)).inverse() * error;
            let mut tries = (0..8).map(|halvings| point - step * 0.5f64.powi(halvings));
            match tries.find(|&it| miss(it).length() < error.length()) {
                Some(better) => point = better,
                None => break,
            }
        }
        point
    }
}

impl From<&Optics> for Distortion {
    fn from(optics: &Optics) -> Self {
        Self {
            numerator: optics.numerator.as_dvec4(),
            denominator: optics.denominator.as_dvec3(),
            tangential: optics.tangential.as_dvec2(),
            max_radius: optics.max_radius.into(),
        }
    }
}
