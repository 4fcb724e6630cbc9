//! The surface as it is drawn, at any point.

use std::f32::consts::TAU;
use std::time::Duration;

use glam::{DVec2, Vec2, Vec3};
use hecs::World;
use tidemark_layout::water::TILE_METRES;

use super::long_waves::Spectrum;
use super::{Noise, Ocean, RIPPLE_REACH, Ripples, bed};
use crate::components::{Clock, GlobalTransform, Water, single};
use crate::physics::ground::Ground;
use crate::systems::Collisions;
use crate::turns::circle;

/// The highest wave number that is summed, in waves per tile. The rest are shorter than 7 cm.
const REACH: i32 = 64;
const SIDE: usize = 2 * REACH as usize + 1;

/// The water at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    /// The surface's y.
    pub height: f32,
    /// Its unit normal.
    pub normal: Vec3,
    /// In metres a second: y is the rate at which the surface rises, and x and z are the waves'
    /// orbital velocity.
    pub velocity: Vec3,
    /// The depth below y = 0 of the bed, or of the first fixed mesh or scan on the way down. It is
    /// negative on dry land, and infinite if there is nothing under the water.
    pub bed_depth: f32,
}

/// One mode of the tile, and the factors that turn its height into a slope and a velocity.
#[derive(Clone, Copy)]
struct Wave {
    amplitude: Vec2,
    vector: Vec2,
    frequency: f32,
    drift: Vec2,
}

/// A world's water at one moment. It is the same on every backend.
///
/// ```
/// use tidemark_core::scene::Library;
/// use tidemark_core::water::Surface;
/// use tidemark_core::{Runtime, apps};
///
/// let mut library = Library::without_files(&Runtime::default());
/// let world = apps::named("water")?.spawn(&mut library, true)?;
/// let surface = Surface::of(&world).ok_or("no water")?;
/// let point = surface.at([2.0, -3.0].into());
/// assert!(point.height.abs() < 0.1 && point.bed_depth > 1.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Surface<'a> {
    world: &'a World,
    entity: hecs::Entity,
    water: Water,
    tile: Vec<Wave>,
    long_waves: Spectrum,
    clock: Duration,
    ground: Ground,
    reach: f32,
}

impl<'a> Surface<'a> {
    /// `None` for a world with no water, or one that has not been stepped since it got some.
    pub fn of(world: &'a World) -> Option<Self> {
        let clock = single::<Clock>(world).unwrap_or_default().elapsed;
        let mut query = world.query::<(hecs::Entity, &Water, &Ocean, &Collisions)>();
        let (entity, water, ocean, collisions) = query.iter().next()?;
        let mut ground = collisions.ground.sibling();
        ground.gather(world, &|entity| {
            let global = world.get::<&GlobalTransform>(entity);
            global.map_or(GlobalTransform::default(), |it| *it)
        });
        let time = Ocean::time(clock);
        let wave = |index: usize| {
            let waves = [index / SIDE, index % SIDE].map(|it| it as i32 - REACH);
            let (amplitude, frequency) = ocean.mode_at(waves, time);
            let vector = Vec2::from(waves.map(|it| it as f32)) * (TAU / TILE_METRES);
            Wave {
                amplitude: 2.0 * amplitude,
                vector,
                frequency,
                // A mode travels against its wave vector.
                drift: -vector.normalize_or_zero() * frequency,
            }
        };
        Some(Self {
            world,
            entity,
            water: water.within_ranges(),
            tile: (0..SIDE * SIDE).map(wave).collect(),
            long_waves: ocean.long_waves,
            clock,
            ground,
            reach: ocean.tile_reach() + ocean.long_waves.reach() + RIPPLE_REACH,
        })
    }

    /// It stays within this height of y = 0.
    pub(crate) fn reach(&self) -> f64 {
        self.reach.into()
    }

    /// At a point (x, z).
    pub fn at(&self, point: DVec2) -> SurfacePoint {
        let mut sum = self.long_waves.at(point, self.clock, 0.0);
        let phasors = |along: f64| -> [Vec2; SIDE] {
            let tiles = (along / f64::from(TILE_METRES)).fract();
            std::array::from_fn(|index| circle((index as f64 - f64::from(REACH)) * tiles))
        };
        let along_z = phasors(point.y);
        for (column, along_x) in self.tile.chunks(SIDE).zip(phasors(point.x)) {
            for (wave, &along_z) in column.iter().zip(&along_z) {
                let value = wave.amplitude.rotate(along_x).rotate(along_z);
                let drift = wave.drift * value.x;
                sum.height += value.x;
                sum.slope -= wave.vector * value.y;
                sum.velocity += Vec3::new(drift.x, -wave.frequency * value.y, drift.y);
            }
        }
        let mut bed_depth = f32::INFINITY;
        if let Ok((ripples, noise)) = self
            .world
            .query_one::<(&Ripples, &Noise)>(self.entity)
            .get()
        {
            sum.height += ripples.height_at(point);
            sum.slope += ripples.slope_at(point);
            sum.velocity.y += ripples.rise_at(point);
            bed_depth = bed::depth_at(&self.water, noise, point);
        }
        SurfacePoint {
            height: sum.height,
            normal: Vec3::new(-sum.slope.x, 1.0, -sum.slope.y).normalize(),
            velocity: sum.velocity,
            bed_depth: self.ground.depth_at(point, bed_depth.into()) as f32,
        }
    }
}
