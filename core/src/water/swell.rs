//! The ocean's long waves, on the CPU: what floating bodies ride, whichever backend draws the rest.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2, Vec3};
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
    tile: [[Vec2; SIDE]; SIDE],
    long_waves: Spectrum,
    clock: Duration,
}

impl Swell {
    /// Flat, if `step` has not yet generated the ocean's spectrum.
    pub fn new(ocean: &Ocean, clock: Duration) -> Self {
        let time = Ocean::time(clock);
        let wave = |x, z| ocean.mode_at([x as i32 - REACH, z as i32 - REACH], time).0;
        Self {
            tile: std::array::from_fn(|x| std::array::from_fn(|z| wave(x, z))),
            long_waves: ocean.long_waves,
            clock,
        }
    }

    /// The velocity with which the waves of open water carry a body of this radius.
    pub(crate) fn velocity(&self, point: DVec2, radius: f32) -> Vec3 {
        self.long_waves.at(point, self.clock, radius).velocity
    }

    /// The height and the slopes at a point (x, z), as a body of this radius feels them.
    pub fn at(&self, point: DVec2, radius: f32) -> (f32, Vec2) {
        let waves = |at: usize| at as f32 - REACH as f32;
        // A body averages away the waves that are shorter than itself.
        let phasors = |along: f64| -> [Vec2; SIDE] {
            let felt = |at| waves(at) * (TAU / TILE_METRES) * radius / 3.0;
            std::array::from_fn(|at| {
                circle(f64::from(waves(at)) * along / f64::from(TILE_METRES))
                    / (1.0 + felt(at) * felt(at))
            })
        };
        let along_x = phasors(point.x);
        let along_z = phasors(point.y);
        let mut height = 0.0;
        let mut slope = Vec2::ZERO;
        for (x, column) in self.tile.iter().enumerate() {
            for (z, wave) in column.iter().enumerate() {
                let wave = wave.rotate(along_x[x]).rotate(along_z[z]);
                height += 2.0 * wave.x;
                slope -= Vec2::new(waves(x), waves(z)) * wave.y;
            }
        }
        let long = self.long_waves.at(point, self.clock, radius);
        let slope = slope * (2.0 * TAU / TILE_METRES);
        (height + long.height, slope + long.slope)
    }
}
