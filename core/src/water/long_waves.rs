//! The waves that a strong wind raises beyond the ocean's tile. `tidemark_layout::water::long_waves`
//! gives their shape.
//!
//! From the spectrum's peak down, every wave is equally steep, as in Phillips's equilibrium range.
//! They are summed with no maths library, so floating bodies ride them alike on every CPU.

use std::f64::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2, Vec3};
use tidemark_layout::water::long_waves::*;

use super::ocean::{GRAVITY, MAX_TILE_WIND};
use crate::components::Water;
use crate::random::Random;
use crate::turns::circle;

const SEED: u32 = 11;
/// The wavelength at the spectrum's peak over the wind's speed squared, in s²/m: a young sea's.
const PEAK_WAVELENGTH: f64 = 0.2;
/// Over a bed, that wavelength is at most this many depths.
const PEAK_DEPTHS: f64 = 6.0;
/// The length of each wave over that of the last.
const SHRINK: f64 = 0.875;
/// The waves that are longer than the peak's, and fade toward the first.
const BEFORE_PEAK: usize = 2;
/// The tile has what is shorter, in metres.
const SHORTEST: f64 = 1.0;
/// A wave's amplitude times its wave number.
const STEEPNESS: f64 = 0.075;
/// The wind, in m/s, over which they grow to that.
const RISING_WIND: f32 = 3.0;
/// Steeper waves would fold over.
const MAX_HEIGHT_FACTOR: f32 = 1.4;
/// The most that the first and the last wave turn from the wind, in turns.
const SPREAD: [f64; 2] = [0.08, 0.22];
/// The standard deviation of a wave's shape, and the mean square of its slope.
const SHAPE_DEVIATION: f32 = 0.368;
const SHAPE_SLOPE_VARIANCE: f32 = 0.1455;
/// The sum hardly ever passes this many standard deviations.
const REACH_DEVIATIONS: f32 = 4.2;
/// Crests break from this many standard deviations, at the least and the greatest wind.
const BREAKING: [f32; 2] = [2.7, 1.25];

#[derive(Clone, Copy, Debug, Default)]
struct Wave {
    /// In turns a metre, turns a second, and turns.
    vector: DVec2,
    frequency: f64,
    phase: f64,
    amplitude: f32,
    wavelength: f32,
}

/// From the longest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spectrum {
    waves: [Wave; MAX_LONG_WAVES as usize],
    count: usize,
    breaking_threshold: f32,
}

/// The long waves at one point.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sample {
    pub(crate) height: f32,
    pub(crate) slope: Vec2,
    pub(crate) velocity: Vec3,
}

impl Spectrum {
    pub(crate) fn new(water: &Water) -> Self {
        let excess = water.wind_speed - MAX_TILE_WIND;
        let growth = (excess / RISING_WIND).min(1.0) * water.wave_height.min(MAX_HEIGHT_FACTOR);
        let mut spectrum = Self::default();
        if growth <= 0.0 {
            return spectrum;
        }
        let gale = excess / (Water::WIND_SPEEDS.end() - MAX_TILE_WIND);
        spectrum.breaking_threshold =
            (BREAKING[0] + (BREAKING[1] - BREAKING[0]) * gale.sqrt()) / growth.min(1.0);
        let mut wavelength = PEAK_WAVELENGTH * f64::from(water.wind_speed * water.wind_speed);
        if water.seabed {
            wavelength = wavelength.min(PEAK_DEPTHS * f64::from(water.depth));
        }
        for _ in 0..BEFORE_PEAK {
            wavelength /= SHRINK;
        }
        let mut random = Random::new(SEED);
        for (index, wave) in spectrum.waves.iter_mut().enumerate() {
            if wavelength < SHORTEST {
                break;
            }
            let along = index as f64 / f64::from(MAX_LONG_WAVES);
            // Turning to each side in turn keeps neighbours in the spectrum apart.
            let side = if index % 2 == 0 { 1.0 } else { -1.0 };
            let turn = side * random.unit() * (SPREAD[0] + (SPREAD[1] - SPREAD[0]) * along);
            let direction = circle(f64::from(water.wind_direction) / 360.0 + turn).as_dvec2();
            let rise = ((index + 1) as f64 / (BEFORE_PEAK + 1) as f64).min(1.0);
            *wave = Wave {
                vector: direction / wavelength,
                frequency: (GRAVITY / (TAU * wavelength)).sqrt(),
                phase: random.unit(),
                amplitude: (STEEPNESS * rise * wavelength / TAU) as f32 * growth,
                wavelength: wavelength as f32,
            };
            spectrum.count += 1;
            wavelength *= SHRINK;
        }
        spectrum
    }

    fn waves(&self) -> &[Wave] {
        &self.waves[..self.count]
    }

    /// Their sum stays within this height of the sea's level.
    pub(crate) fn reach(&self) -> f32 {
        let squares = self.waves().iter().map(|it| it.amplitude * it.amplitude);
        REACH_DEVIATIONS * SHAPE_DEVIATION * squares.fold(0.0, |sum, it| sum + it).sqrt()
    }

    /// As a body of this radius feels them.
    pub(crate) fn at(&self, point: DVec2, clock: Duration, radius: f32) -> Sample {
        let mut sum = Sample::default();
        for wave in self.waves() {
            let felt = 2.0 * radius / wave.wavelength;
            let amplitude = wave.amplitude / (1.0 + felt * felt);
            let phasor = circle(wave.turns(point, clock));
            let root = (WAVE_ROUNDING - phasor.x).sqrt();
            let height = amplitude * (WAVE_MEAN - root);
            let per_turn = -amplitude * phasor.y / root * std::f32::consts::PI;
            let onward = wave.vector.as_vec2() * wave.wavelength;
            let drift = onward * (height * (TAU * wave.frequency) as f32);
            sum.height += height;
            sum.slope += wave.vector.as_vec2() * per_turn;
            sum.velocity += Vec3::new(drift.x, -per_turn * wave.frequency as f32, drift.y);
        }
        sum
    }

    /// For kernels that measure from `origin`.
    pub(crate) fn pack(&self, origin: DVec2, clock: Duration) -> LongWaves {
        let mut packed = LongWaves {
            count: self.count as u32,
            reach: self.reach(),
            breaking_threshold: self.breaking_threshold,
            ..LongWaves::default()
        };
        // Short waves break, on the crests of long ones.
        let weight = |wave: &Wave| wave.wavelength.sqrt().sqrt();
        let squares: f32 = self.waves().iter().map(|it| weight(it).powi(2)).sum();
        for (packed, wave) in packed.waves.iter_mut().zip(self.waves()) {
            let vector = (wave.vector * TAU).as_vec2();
            *packed = LongWave {
                vector,
                phase: (wave.turns(origin, clock).rem_euclid(1.0) * TAU) as f32,
                amplitude: wave.amplitude,
                wavelength: wave.wavelength,
                variance: SHAPE_SLOPE_VARIANCE * (vector * wave.amplitude).length_squared(),
                breaking: weight(wave) / (SHAPE_DEVIATION * squares.sqrt()),
                padding: 0.0,
            };
        }
        packed
    }
}

impl Wave {
    fn turns(&self, point: DVec2, clock: Duration) -> f64 {
        point.dot(self.vector) - self.frequency * clock.as_secs_f64() + self.phase
    }
}
