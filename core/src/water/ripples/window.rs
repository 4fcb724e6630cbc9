//! The wave equation in one square window of cells.
//!
//! It uses only additions, multiplications and divisions in a fixed order, so every CPU gives the
//! same bits.

use glam::{DVec2, I64Vec2, IVec2, Vec2};
use tidemark_layout::water::{RIPPLE_LEVEL, RIPPLE_METRES};

use crate::{Texture, Versioned};

const SIDE: usize = 1 << RIPPLE_LEVEL;
pub(super) const CELL_METRES: f32 = RIPPLE_METRES / SIDE as f32;
/// Waves move √(this / 4) cells in a tick: 0.78 m/s.
const STIFFNESS: f32 = 0.9;
const SPEED_KEPT: f32 = 0.9955;
const HEIGHT_KEPT: f32 = 0.9985;
/// The width of the absorbing boundary, in cells.
const RIM: f32 = 0.06 * SIDE as f32;
/// Ticks after the last claim until the water counts as calm.
const LIFE: u32 = 900;

/// The first and the last cell of a rectangle, counted from the origin.
pub(super) type Cells = [I64Vec2; 2];

#[derive(Clone, Debug, Default)]
pub(crate) struct Window {
    /// Row by row.
    pub(super) heights: Vec<f32>,
    pub(super) speeds: Vec<f32>,
    /// Its first cell, counted from the origin.
    corner: I64Vec2,
    /// Zero if it is calm, and only keeps its memory.
    pub(super) ticks_left: u32,
    /// What it must still hold if it moves in this tick.
    claimed: Option<Cells>,
    field: Versioned<Texture>,
}

impl Window {
    pub(super) fn field(&self) -> (&Versioned<Texture>, DVec2) {
        (&self.field, self.corner.as_dvec2() * f64::from(CELL_METRES))
    }

    /// Whether nothing has claimed it in this tick or the last.
    pub(super) fn is_spare(&self) -> bool {
        self.ticks_left < LIFE - 1
    }

    /// Starts anew, with calm water around a cell.
    pub(super) fn open(&mut self, middle: I64Vec2) {
        self.corner = middle - SIDE as i64 / 2;
        self.claimed = None;
        for values in [&mut self.heights, &mut self.speeds] {
            values.clear();
            values.resize(SIDE * SIDE, 0.0);
        }
    }

    fn with_claims(&self, [first, last]: Cells) -> Cells {
        let [low, high] = self.claimed.unwrap_or([first, last]);
        [first.min(low), last.max(high)]
    }

    /// How far it must move to hold some cells as well as its claims. `None` if it cannot, or if
    /// their middle is outside it.
    pub(super) fn shift_for(&self, cells: Cells) -> Option<I64Vec2> {
        let side = SIDE as i64;
        let middle = (cells[0] + cells[1]) / 2 - self.corner;
        let [first, last] = self.with_claims(cells);
        let can_hold = middle.min_element() >= 0
            && middle.max_element() < side
            && (last - first).max_element() < side;
        can_hold.then(|| self.corner.clamp(last + 1 - side, first) - self.corner)
    }

    /// Moves no farther than it must to hold some cells, and stays awake.
    pub(super) fn claim(&mut self, cells: Cells) {
        let shift = self.shift_for(cells).unwrap_or_default();
        self.claimed = Some(self.with_claims(cells));
        self.ticks_left = LIFE;
        self.corner += shift;
        if shift != I64Vec2::ZERO {
            scroll(&mut self.heights, shift.as_ivec2());
            scroll(&mut self.speeds, shift.as_ivec2());
        }
    }

    /// Interpolates one of its arrays at a point (x, z).
    pub(super) fn sample(&self, cells: &[f32], point: DVec2) -> f32 {
        let at = (point / f64::from(CELL_METRES) - self.corner.as_dvec2()).as_vec2() - 0.5;
        if !(at.cmpge(Vec2::ZERO) & at.cmplt(Vec2::splat(SIDE as f32 - 1.0))).all() {
            return 0.0;
        }
        let cell = at.y as usize * SIDE + at.x as usize;
        let part = at.fract();
        let row = |cell: usize| cells[cell] + (cells[cell + 1] - cells[cell]) * part.x;
        row(cell) + (row(cell + SIDE) - row(cell)) * part.y
    }

    /// Call [`derive_field`](Self::derive_field) after the last of a run of ticks.
    pub(super) fn tick(&mut self) {
        self.ticks_left -= 1;
        self.claimed = None;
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
    }

    /// Raises a smooth bump.
    pub(crate) fn press(&mut self, at: DVec2, radius: f32, height: f32) {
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

    pub(super) fn derive_field(&mut self) {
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

    /// How many cells lie between its corner and another's, along the longer axis.
    pub(super) fn distance(&self, other: &Self) -> u64 {
        self.corner.chebyshev_distance(other.corner)
    }

    /// Interpolates toward another window's water by the fraction `part`.
    pub(super) fn fade_to(&mut self, other: &Self, part: f32) {
        let side = SIDE as i64;
        let shift = self.corner - other.corner;
        let pairs = [
            (&mut self.heights, &other.heights),
            (&mut self.speeds, &other.speeds),
        ];
        for (own, other) in pairs {
            for (index, value) in (0..).zip(own) {
                let at = I64Vec2::new(index % side, index / side) + shift;
                let is_inside = at.min_element() >= 0 && at.max_element() < side;
                let goal = if is_inside {
                    other[(at.y * side + at.x) as usize]
                } else {
                    0.0
                };
                *value += (goal - *value) * part;
            }
        }
    }
}

/// Gives each cell the value of the one that is `shift` from it. Cells that enter are calm.
fn scroll(values: &mut [f32], shift: IVec2) {
    let side = SIDE as i32;
    let step = shift.y * side + shift.x;
    let count = (step.unsigned_abs() as usize).min(values.len());
    if step > 0 {
        values.copy_within(count.., 0);
    } else {
        values.copy_within(..values.len() - count, count);
    }
    let kept =
        |shift: i32| (-shift).clamp(0, side) as usize..(side - shift).clamp(0, side) as usize;
    let columns = kept(shift.x);
    for (index, row) in values.chunks_mut(SIDE).enumerate() {
        if kept(shift.y).contains(&index) {
            row[..columns.start].fill(0.0);
            row[columns.end..].fill(0.0);
        } else {
            row.fill(0.0);
        }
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
