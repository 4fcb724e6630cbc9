//! An occupancy grid of an upright cloud, and ray marching through it.

use std::f64::consts::PI;

use glam::{DVec3, IVec3};

use super::cloud::Cloud;
use super::ground::Ground;

/// In cells. The grid is centred on the cloud in plan.
const SIZE: IVec3 = IVec3::new(112, 32, 112);
/// The layer in which the ground lies.
const GROUND_LAYER: f64 = 3.5;
/// The cells in the stature of what stands on the ground, if the grid then still spans the cloud's
/// middle.
const CELLS_PER_STATURE: f64 = 6.0;
/// The bounds of a cell's side, in radii.
const FINEST_CELL: f64 = 0.03;
const COARSEST_CELL: f64 = 0.1;
/// A large splat fills the cells around it, up to this many each way.
const WIDEST_SPLAT: f64 = 2.0;
/// The optical depth at which a ray stops.
const OPAQUE: f32 = 0.7;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// Its optical depth.
    density: f32,
    points: f32,
}

/// Where a ray stops.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    /// In radii.
    pub(super) distance: f64,
    /// The points that it has met. They are many where the capture is good.
    pub(super) detail: f64,
}

pub(super) struct Occupancy {
    cells: Vec<Cell>,
    /// A cell's side, in radii.
    pub(super) cell: f64,
    corner: DVec3,
}

impl Occupancy {
    pub(super) fn of(cloud: &Cloud, ground: &Ground) -> Self {
        let cell = (ground.stature / CELLS_PER_STATURE).clamp(FINEST_CELL, COARSEST_CELL);
        let mut grid = Self {
            cells: vec![Cell::default(); SIZE.element_product() as usize],
            cell,
            corner: (SIZE.as_dvec3() * cell / -2.0).with_y(ground.level - GROUND_LAYER * cell),
        };
        for point in &cloud.points {
            // The integral of a Gaussian over its plane, for all the splats that it stands for.
            let size = point.size / cell;
            let cover = 2.0 * PI * size * size * point.opacity * cloud.splats_per_point;
            let reach = size.min(WIDEST_SPLAT) as i32;
            let side = 2 * reach + 1;
            let density = (cover / f64::from(side.pow(3))) as f32;
            for index in 0..side.pow(3) {
                let offset = IVec3::new(index, index / side, index / side / side) % side - reach;
                if let Some(index) = grid.index(point.at + offset.as_dvec3() * cell) {
                    grid.cells[index].density += density;
                    grid.cells[index].points += f32::from(offset == IVec3::ZERO);
                }
            }
        }
        grid
    }

    /// The distance within which a ray may still be in the surface that it starts from.
    pub(super) fn thickness(&self) -> f64 {
        2.5 * self.cell
    }

    /// Marches along a unit vector. `None` if the ray leaves the grid.
    pub(super) fn cast(&self, from: DVec3, direction: DVec3) -> Option<Hit> {
        let mut met = Cell::default();
        let mut distance = 0.0;
        loop {
            let cell = self.cells[self.index(from + direction * distance)?];
            met.density += cell.density;
            met.points += cell.points;
            if met.density >= OPAQUE {
                let detail = met.points.into();
                return Some(Hit { distance, detail });
            }
            distance += self.cell;
        }
    }

    fn index(&self, at: DVec3) -> Option<usize> {
        let position = (at - self.corner) / self.cell;
        let is_inside = position.cmpge(DVec3::ZERO).all() && position.cmplt(SIZE.as_dvec3()).all();
        let IVec3 { x, y, z } = position.as_ivec3();
        is_inside.then(|| ((y * SIZE.z + z) * SIZE.x + x) as usize)
    }
}
