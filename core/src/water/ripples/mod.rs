//! Ripples on the water: the wave equation in a window of cells, which moves to wherever the water
//! is touched.
//!
//! It uses only additions, multiplications and divisions in a fixed order, so every CPU gives the
//! same bits.

mod pre_roll;

use glam::{DVec2, I64Vec2, IVec2, Vec2};
use tidemark_layout::water::{RIPPLE_LEVEL, RIPPLE_METRES};

use crate::components::Clock;
use crate::{Texture, Versioned};

const SIDE: usize = 1 << RIPPLE_LEVEL;
const CELL_METRES: f32 = RIPPLE_METRES / SIDE as f32;
/// Waves move √(this / 4) cells in a tick: 0.78 m/s.
const STIFFNESS: f32 = 0.9;
const SPEED_KEPT: f32 = 0.9955;
const HEIGHT_KEPT: f32 = 0.9985;
/// The width of the absorbing boundary, in cells.
const RIM: f32 = 0.06 * SIDE as f32;
/// Ticks after the last touch until the water counts as calm.
const LIFE: u32 = 900;
/// A pebble gets at least this many cells of room for its ripples.
const ROOM: i64 = 80;
/// Touches farther from the origin than this are ignored.
pub const MAX_METRES: f64 = 1e12;

/// A splash is a damped oscillator: the hole that a pebble leaves fills, overshoots and fills
/// again. Each swing sends out a ring.
const SPLASH_RADIUS: f32 = 0.085;
const SPLASH_PUSH: f32 = 0.02;
/// The splash's squared angular frequency, in radians a tick, and its damping factor per tick.
const SPLASH_SPRING: f32 = 0.17;
const SPLASH_KEPT: f32 = 0.925;
const SPLASH_TICKS: u32 = 100;

#[derive(Clone, Debug)]
struct Splash {
    at: DVec2,
    push: f32,
    change: f32,
    ticks_left: u32,
}

/// The ripples on one water. `step` advances them.
#[derive(Clone, Debug, Default)]
pub struct Ripples {
    /// Row by row. Both are empty until the water is first touched.
    heights: Vec<f32>,
    speeds: Vec<f32>,
    /// The window's first cell, counted from the origin.
    corner: I64Vec2,
    splashes: Vec<Splash>,
    ticks_left: u32,
    was_tapped: bool,
    field: Versioned<Texture>,
    /// The run that is about to replace this one, while `is_pre_rolling`. Otherwise it only keeps
    /// its memory.
    pre_roll: Option<Box<Self>>,
    is_pre_rolling: bool,
}

impl Ripples {
    /// Drops a pebble at a point (x, z).
    pub fn drop_pebble(&mut self, at: DVec2) {
        if self.make_room(at) {
            self.was_tapped = true;
            self.splashes.push(Splash {
                at,
                push: -SPLASH_PUSH,
                change: 0.0,
                ticks_left: SPLASH_TICKS,
            });
        }
        if let Some(pre_roll) = self.pre_roll_mut() {
            pre_roll.drop_pebble(at);
        }
    }

    /// Height, its slopes along x and z, and its Laplacian; with the point (x, z) at which the
    /// window starts. `None` while the water is calm.
    pub fn field(&self) -> Option<(&Versioned<Texture>, DVec2)> {
        (self.ticks_left > 0)
            .then(|| (&self.field, self.corner.as_dvec2() * f64::from(CELL_METRES)))
    }

    pub(super) fn height_at(&self, point: DVec2) -> f32 {
        self.sample(&self.heights, point)
    }

    pub(super) fn slope_at(&self, point: DVec2) -> Vec2 {
        let rise = |axis: DVec2| {
            let step = axis * f64::from(CELL_METRES);
            self.height_at(point + step) - self.height_at(point - step)
        };
        Vec2::new(rise(DVec2::X), rise(DVec2::Y)) / (2.0 * CELL_METRES)
    }

    /// In metres a second.
    pub(super) fn rise_at(&self, point: DVec2) -> f32 {
        self.sample(&self.speeds, point) * Clock::TICKS_PER_SECOND as f32
    }

    fn sample(&self, cells: &[f32], point: DVec2) -> f32 {
        let at = (point / f64::from(CELL_METRES) - self.corner.as_dvec2()).as_vec2() - 0.5;
        if self.ticks_left == 0
            || !(at.cmpge(Vec2::ZERO) & at.cmplt(Vec2::splat(SIDE as f32 - 1.0))).all()
        {
            return 0.0;
        }
        let cell = at.y as usize * SIDE + at.x as usize;
        let part = at.fract();
        let row = |cell: usize| cells[cell] + (cells[cell + 1] - cells[cell]) * part.x;
        row(cell) + (row(cell + SIDE) - row(cell)) * part.y
    }

    /// Wakes the water, and moves the window no farther than it must. Cells that enter the window
    /// are calm.
    pub(crate) fn make_room(&mut self, at: DVec2) -> bool {
        if !at.abs().cmplt(DVec2::splat(MAX_METRES)).all() {
            return false;
        }
        let cell = (at / f64::from(CELL_METRES)).floor().as_i64vec2();
        let side = SIDE as i64;
        if std::mem::replace(&mut self.ticks_left, LIFE) == 0 {
            self.corner = cell - side / 2;
            for values in [&mut self.heights, &mut self.speeds] {
                values.clear();
                values.resize(SIDE * SIDE, 0.0);
            }
            self.derive_field();
            return true;
        }
        let corner = self.corner.clamp(cell + ROOM - side, cell - ROOM);
        let shift = corner - std::mem::replace(&mut self.corner, corner);
        if shift != I64Vec2::ZERO {
            for values in [&mut self.heights, &mut self.speeds] {
                let shifted = |index: i64| {
                    let from = I64Vec2::new(index % side, index / side) + shift;
                    let is_inside = from.min_element() > 0 && from.max_element() < side;
                    if is_inside {
                        values[(from.y * side + from.x) as usize]
                    } else {
                        0.0
                    }
                };
                *values = (0..side * side).map(shifted).collect();
            }
            self.derive_field();
        }
        true
    }

    /// Whether a pebble has fallen since the start: the one thing that seeking cannot replay.
    pub(crate) fn was_tapped(&self) -> bool {
        self.was_tapped
    }

    pub(crate) fn is_calm(&self) -> bool {
        self.ticks_left == 0
    }

    /// Keeps active water from going calm, for floating bodies.
    pub(crate) fn keep_awake(&mut self) {
        if !self.is_calm() {
            self.ticks_left = LIFE;
        }
    }

    /// Advances by `ticks` with nothing touching the water.
    pub(crate) fn run_alone(&mut self, ticks: u64) {
        for _ in 0..ticks.min(self.ticks_left.into()) {
            self.tick();
        }
    }

    /// Call [`derive_field`](Self::derive_field) after the last of a run of ticks.
    pub(crate) fn tick(&mut self) {
        if self.ticks_left == 0 {
            return;
        }
        self.ticks_left -= 1;
        // Indices, since a build for size does not inline a chain of iterators.
        let rows = self.heights.len() / SIDE;
        for row in 1..rows.saturating_sub(1) {
            let heights = &self.heights[(row - 1) * SIDE..][..3 * SIDE];
            let speeds = &mut self.speeds[row * SIDE..][..SIDE];
            for column in 1..SIDE - 1 {
                let across = heights[SIDE + column - 1] + heights[SIDE + column + 1];
                let along = heights[column] + heights[2 * SIDE + column];
                let pull = 0.25 * (across + along) - heights[SIDE + column];
                speeds[column] = SPEED_KEPT * (speeds[column] + STIFFNESS * pull);
            }
        }
        let rim: [f32; SIDE] = std::array::from_fn(|index| {
            let inside = (index.min(SIDE - 1 - index) as f32 / RIM).min(1.0);
            0.9 + 0.1 * inside * inside * (3.0 - 2.0 * inside)
        });
        for (row, &row_rim) in rim[..rows].iter().enumerate() {
            let heights = &mut self.heights[row * SIDE..][..SIDE];
            let speeds = &mut self.speeds[row * SIDE..][..SIDE];
            for column in 0..SIDE {
                let kept = if row_rim < rim[column] {
                    row_rim
                } else {
                    rim[column]
                };
                heights[column] = HEIGHT_KEPT * (heights[column] + speeds[column]) * kept;
                speeds[column] *= kept;
            }
        }
        let mut splashes = std::mem::take(&mut self.splashes);
        splashes.retain_mut(|splash| {
            self.press(splash.at, SPLASH_RADIUS, splash.push);
            splash.change = SPLASH_KEPT * (splash.change - SPLASH_SPRING * splash.push);
            splash.push += splash.change;
            splash.ticks_left -= 1;
            splash.ticks_left > 0
        });
        self.splashes = splashes;
    }

    /// Raises a smooth bump.
    pub(crate) fn press(&mut self, at: DVec2, radius: f32, height: f32) {
        if self.heights.is_empty() {
            return;
        }
        let centre = (at / f64::from(CELL_METRES) - self.corner.as_dvec2()).as_vec2() - 0.5;
        let reach = radius / CELL_METRES;
        let first = (centre - reach).as_ivec2().max(IVec2::ONE);
        let last = (centre + reach + 1.0)
            .as_ivec2()
            .min(IVec2::splat(SIDE as i32 - 2));
        for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
            let inside = (1.0
                - IVec2::new(x, y).as_vec2().distance_squared(centre) / (reach * reach))
                .max(0.0);
            self.heights[y as usize * SIDE + x as usize] += height * inside * inside;
        }
    }

    pub(crate) fn derive_field(&mut self) {
        if self.ticks_left == 0 {
            return;
        }
        let field = self.field.edit();
        if field.top() != RIPPLE_LEVEL {
            *field = Texture::new(RIPPLE_LEVEL);
        }
        for (texels, rows) in field
            .rows_mut()
            .skip(1)
            .zip(self.heights.windows(3 * SIDE).step_by(SIDE))
        {
            for (texel, [here, west, east, north, south]) in
                texels[1..].iter_mut().zip(stencils(rows))
            {
                let laplacian = (west + east + north + south - 4.0 * here) * CELL_METRES.powi(-2);
                *texel = [
                    here,
                    (east - west) * (0.5 / CELL_METRES),
                    (south - north) * (0.5 / CELL_METRES),
                    laplacian,
                ];
            }
        }
        field.reduce();
    }
}

/// For each inner cell of the middle of three rows: its height, then its neighbours'.
fn stencils(rows: &[f32]) -> impl Iterator<Item = [f32; 5]> {
    let rows = &rows[..3 * SIDE];
    (SIDE + 1..2 * SIDE - 1).map(move |at| {
        [
            rows[at],
            rows[at - 1],
            rows[at + 1],
            rows[at - SIDE],
            rows[at + SIDE],
        ]
    })
}
