//! The initial spectrum of an FFT ocean, after Jerry Tessendorf's "Simulating Ocean Water". A
//! backend's inverse FFT turns it into heights and slopes.
//!
//! Amplitudes are Gaussian draws from a directional spectrum: two log-normal peaks and a short-wave
//! tail, in place of the Phillips spectrum. Frequencies follow the deep-water gravity-capillary
//! dispersion relation, quantised so that the ocean loops.

use std::f64::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2};
use tidemark_layout::water::{Mode, OCEAN_SIDE, OceanTime, TILE_METRES, waves_in_tile};

use super::long_waves::Spectrum;
use crate::Versioned;
use crate::components::Water;
use crate::random::Random;
use crate::turns::circle;

const SEED: u32 = 7;
const RMS_SLOPE: f64 = 0.078;
pub(crate) const GRAVITY: f64 = 9.81;
/// The strongest wind whose waves fit the tile, in m/s.
pub(super) const MAX_TILE_WIND: f32 = 5.0;
/// The tile's heights hardly ever pass this many standard deviations.
const REACH_DEVIATIONS: f32 = 4.0;
/// Surface tension over density.
const CAPILLARITY: f64 = 7.4e-5;
/// Every frequency is a harmonic of this period, in wave time, so the ocean loops.
const LOOP_SECONDS: f64 = 60.0;
/// That period in clock time, in thirds of a nanosecond. Waves run at 0.9 of their true speed, so
/// it is 200/3 s.
const LOOP_THIRDS_OF_NS: u128 = 200_000_000_000;

/// The wave spectrum generated from a [`Water`]'s wind. `step` keeps it up to date.
#[derive(Clone, Debug, Default)]
pub struct Ocean {
    modes: Versioned<Vec<Mode>>,
    /// The standard deviation of the tile's height.
    pub(crate) tile_deviation: f32,
    pub(crate) long_waves: Spectrum,
    generated_for: Option<Water>,
}

impl Ocean {
    /// One mode for each wave number along x and then along z, the second fastest, both in FFT
    /// order.
    pub fn modes(&self) -> &Versioned<Vec<Mode>> {
        &self.modes
    }

    /// The phase of the ocean's loop at a time on the clock.
    pub fn time(clock: Duration) -> OceanTime {
        OceanTime {
            phase: (((3 * clock.as_nanos() % LOOP_THIRDS_OF_NS) << 32) / LOOP_THIRDS_OF_NS) as u32,
        }
    }

    /// The tile stays within this height of the long waves.
    pub(crate) fn tile_reach(&self) -> f32 {
        REACH_DEVIATIONS * self.tile_deviation
    }

    /// The complex amplitude, at one moment, of the mode with these signed numbers of waves across
    /// the tile; and its angular frequency on the clock. The height is twice the real part.
    pub(super) fn mode_at(&self, [x, z]: [i32; 2], time: OceanTime) -> (Vec2, f32) {
        let index = |waves: i32| waves.rem_euclid(OCEAN_SIDE as i32) as usize;
        let mode = self.modes.get(index(x) * OCEAN_SIDE as usize + index(z));
        let mode = mode.copied().unwrap_or_default();
        let turns = f64::from(mode.harmonic.wrapping_mul(time.phase)) / (1u64 << 32) as f64;
        let frequency = f64::from(mode.harmonic) * TAU * 3e9 / LOOP_THIRDS_OF_NS as f64;
        let amplitude = Vec2::new(mode.real, mode.imaginary);
        (amplitude.rotate(circle(turns)), frequency as f32)
    }

    pub(crate) fn follow(&mut self, water: &Water) {
        let water = water.within_ranges();
        let before = self.generated_for.replace(water);
        if before == Some(water) {
            return;
        }
        self.long_waves = Spectrum::new(&water);
        let of_tile = |it: Water| {
            let speed = it.wind_speed.min(MAX_TILE_WIND);
            [speed, it.wind_direction, it.wave_height]
        };
        if before.map(of_tile) != Some(of_tile(water)) {
            self.modes = Versioned::new(generate_spectrum(&water));
            let power = |it: &Mode| it.real * it.real + it.imaginary * it.imaginary;
            self.tile_deviation = (2.0 * self.modes.iter().map(power).sum::<f32>()).sqrt();
        }
    }
}

fn generate_spectrum(water: &Water) -> Vec<Mode> {
    let side = OCEAN_SIDE as usize;
    let mut random = Random::new(SEED);
    // Some wave vectors are exactly perpendicular to the default wind, (0.8, 0.6), so the last bit
    // decides whether they count as upwind. Rounding here makes that the same on every platform.
    let rounded = |value: f64| (value * 1e5).round() / 1e5;
    let wind = DVec2::from_angle(f64::from(water.wind_direction).to_radians()).map(rounded);
    let stretch = f64::from(water.wind_speed.min(MAX_TILE_WIND) / Water::default().wind_speed);
    let mut waves = vec![(DVec2::ZERO, 0.0); side * side];
    let mut slope_variance = 0.0;
    for (z, x) in (0..side).flat_map(|z| (0..side).map(move |x| (z, x))) {
        let k = DVec2::new(waves_in_tile(x).into(), waves_in_tile(z).into()) * TAU
            / rounded(TILE_METRES.into());
        let amplitude =
            DVec2::new(random.normal(), random.normal()) * (power(k, wind, stretch) / 2.0).sqrt();
        slope_variance += 2.0 * k.length_squared() * amplitude.length_squared();
        waves[x * side + z] = (amplitude, k.length());
    }
    let scale = RMS_SLOPE * f64::from(water.wave_height) / slope_variance.sqrt();
    let mode = |(amplitude, k): (DVec2, f64)| Mode {
        real: (amplitude.x * scale) as f32,
        imaginary: (amplitude.y * scale) as f32,
        harmonic: ((GRAVITY * k + CAPILLARITY * k.powi(3)).sqrt() * LOOP_SECONDS / TAU) as u32,
    };
    waves.into_iter().map(mode).collect()
}

/// The directional power spectrum: a wind peak, a swell and a short-wave tail, with upwind waves
/// damped.
fn power(wave_vector: DVec2, wind: DVec2, stretch: f64) -> f64 {
    let k = wave_vector.length();
    if k == 0.0 {
        return 0.0;
    }
    let wavelength = TAU / k;
    let peak = |metres: f64, width: f64| {
        (-(stretch * metres / wavelength).ln().powi(2) / (2.0 * width * width)).exp()
    };
    let tail = (-(wavelength / (0.62 * stretch)).powi(2) - (0.045 / wavelength).powi(2)).exp();
    let along = wave_vector.dot(wind) / k;
    let spread = (0.3 + 0.7 * along * along) * if along < 0.0 { 0.35 } else { 1.0 };
    (peak(0.62, 0.36) + 0.35 * peak(1.6, 0.30) + 0.035 * tail) * spread / k.powi(4)
}
