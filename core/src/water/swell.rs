//! The ocean's long waves, on the CPU: what floating bodies ride, whichever backend draws the rest.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2, Vec3Swizzles};
use tidemark_layout::water::TILE_METRES;

use super::Ocean;
use super::long_waves::Spectrum;
use crate::turns::circle;

/// The highest wave number that is kept, in waves per tile. Those up to it hold nearly all of the
/// height.
const REACH: i32 = 12;
const SIDE: usize = 2 * REACH as usize + 1;

/// The long waves at one moment.
pub struct Swell {
    /// The real and the imaginary parts of the tile's modes, by z and then x.
    tile: [[[f32; SIDE]; 2]; SIDE],
    long_waves: Spectrum,
    clock: Duration,
}

impl Swell {
    /// Flat, if `step` has not yet generated the ocean's spectrum.
    pub fn new(ocean: &Ocean, clock: Duration) -> Self {
        let time = Ocean::time(clock);
        let mut tile = [[[0.0; SIDE]; 2]; SIDE];
        for (z, [real, imaginary]) in tile.iter_mut().enumerate() {
            for x in 0..SIDE {
                let (mode, _) = ocean.mode_at([x as i32 - REACH, z as i32 - REACH], time);
                [real[x], imaginary[x]] = mode.into();
            }
        }
        Self {
            tile,
            long_waves: ocean.long_waves,
            clock,
        }
    }

    /// The velocity (x, z) with which the waves of open water carry a body of this radius.
    pub(crate) fn current(&self, point: DVec2, radius: f32) -> Vec2 {
        self.long_waves.at(point, self.clock, radius).velocity.xz()
    }

    /// The height at a point (x, z), as a body of this radius feels it.
    pub(crate) fn height(&self, point: DVec2, radius: f32) -> f32 {
        let mut real = [0.0; SIDE];
        let mut imaginary = [0.0; SIDE];
        for (row, phasor) in self.tile.iter().zip(phasors(point.y, radius)) {
            for x in 0..SIDE {
                real[x] += row[0][x] * phasor.x - row[1][x] * phasor.y;
                imaginary[x] += row[0][x] * phasor.y + row[1][x] * phasor.x;
            }
        }
        let along_x = phasors(point.x, radius);
        let waves = (0..SIDE).map(|x| real[x] * along_x[x].x - imaginary[x] * along_x[x].y);
        2.0 * waves.sum::<f32>() + self.long_waves.at(point, self.clock, radius).height
    }

    /// That height, and the slopes there.
    pub fn at(&self, point: DVec2, radius: f32) -> (f32, Vec2) {
        const STEP: f64 = 0.005;
        let slope = |axis: DVec2| {
            let rise =
                self.height(point + axis * STEP, radius) - self.height(point - axis * STEP, radius);
            rise / (2.0 * STEP as f32)
        };
        let slopes = Vec2::new(slope(DVec2::X), slope(DVec2::Y));
        (self.height(point, radius), slopes)
    }
}

/// The phase of each wave number along one axis. A body averages away the waves that are shorter
/// than itself.
fn phasors(along: f64, radius: f32) -> [Vec2; SIDE] {
    let middle = REACH as usize;
    let step = circle(along / f64::from(TILE_METRES));
    let mut phasors = [Vec2::X; SIDE];
    let mut phasor = Vec2::X;
    for waves in 1..=middle {
        phasor = phasor.rotate(step);
        let felt = waves as f32 * (TAU / TILE_METRES) * radius / 3.0;
        phasors[middle + waves] = phasor / (1.0 + felt * felt);
        phasors[middle - waves] = phasors[middle + waves] * Vec2::new(1.0, -1.0);
    }
    phasors
}
