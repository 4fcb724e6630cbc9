//! The lattice of the value noise that places sand, weed and trees. It is tabulated, so every
//! backend has the same.

use glam::{DVec2, FloatExt};
use tidemark_layout::water::NOISE_SIDE;

use crate::{Runtime, Versioned};

/// For each cell of the lattice, row by row: its four corners as bytes, x first, so that one load
/// serves a lookup.
#[derive(Clone, Debug)]
pub struct Noise(pub Versioned<Vec<[u8; 4]>>);

impl Noise {
    /// Builds the table, which is always the same.
    pub fn new(runtime: &Runtime) -> Self {
        const SIDE: usize = NOISE_SIDE as usize;
        let fractions: Vec<_> = (0..=SIDE)
            .map(|index| {
                fraction(0.1031 * (((index + SIDE / 2) % SIDE) as f32 - (SIDE / 2) as f32))
            })
            .collect();
        let rows = runtime.map(fractions.iter(), |&b| {
            Vec::from_iter(fractions.iter().map(|&a| hash(a, b)))
        });
        let mut cells = Vec::with_capacity(SIDE * SIDE);
        for pair in rows.windows(2) {
            cells.extend(
                pair[0]
                    .windows(2)
                    .zip(pair[1].windows(2))
                    .map(|(near, far)| [near[0], near[1], far[0], far[1]]),
            );
        }
        Self(Versioned::new(cells))
    }

    /// From 0 to 1, at a point of the lattice.
    pub(super) fn at(&self, point: DVec2) -> f32 {
        let cell = point.floor().as_i64vec2() & i64::from(NOISE_SIDE - 1);
        let index = cell.y * i64::from(NOISE_SIDE) + cell.x;
        let [a, b, c, d] = self.0[index as usize].map(f32::from);
        let part = point.fract_gl().as_vec2();
        let eased = part * part * (3.0 - 2.0 * part);
        a.lerp(b, eased.x).lerp(c.lerp(d, eased.x), eased.y) / 255.0
    }
}

fn fraction(value: f32) -> f32 {
    let rest = value - value as i32 as f32;
    if rest < 0.0 { rest + 1.0 } else { rest }
}

/// The last bits matter: another order of operations, or a fused multiply-add, moves the sand.
fn hash(a: f32, b: f32) -> u8 {
    let d = a * (b + 33.33) + b * (a + 33.33) + a * (a + 33.33);
    (fraction(((a + d) + (b + d)) * (a + d)) * 255.0 + 0.5) as u8
}
