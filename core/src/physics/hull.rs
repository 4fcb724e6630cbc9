//! The volume with which a body displaces water, and the convex hull with which it collides.
//!
//! Its surface is voxelised, and water floods in from the sides and from below, but never
//! downward. So an open boat holds air up to its gunwale, and a ring keeps its hole.
//!
//! Coordinates run from −1 to 1 across the body's bounding box.

use std::sync::LazyLock;

use glam::{DAffine3, DMat3, DVec3, IVec3};

use super::pieces::{Piece, corners};
use crate::components::float::Moments;

/// Voxels along each axis, with y up, and those in each of a hull's cells.
const GRID: IVec3 = IVec3::new(32, 64, 32);
const BLOCK: IVec3 = IVec3::new(8, 4, 8);
/// The share of a voxel that counts, where a surface bounds no air: a sail, or a rope.
const SHEET_SHARE: f64 = 0.05;
/// A hull that fills this much of its box is taken as the box.
const NEARLY_FULL: f64 = 0.995;

/// A part of the volume, as a box with the same centroid and variances.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    /// From the hull's centroid.
    pub(crate) centre: DVec3,
    pub(crate) half_size: DVec3,
    /// Its share of the volume.
    pub(crate) share: f64,
}

#[derive(Clone)]
pub(crate) struct Hull {
    pub(crate) moments: Moments,
    /// None for an ellipsoid.
    pub(crate) cells: Vec<Cell>,
    /// The vertices of its convex hull, from its centroid.
    pub(crate) corners: Vec<DVec3>,
}

pub(crate) static BOX: LazyLock<Hull> = LazyLock::new(|| {
    let cell = |at: IVec3| Cell {
        centre: (at.as_dvec3() - 1.5) / 2.0,
        half_size: DVec3::splat(0.25),
        share: 1.0 / 64.0,
    };
    let corner = |at: IVec3| (2 * at - 1).as_dvec3();
    Hull {
        moments: Moments::BOX,
        cells: lattice(IVec3::splat(4)).map(cell).collect(),
        corners: lattice(IVec3::splat(2)).map(corner).collect(),
    }
});

pub(crate) static ELLIPSOID: LazyLock<Hull> = LazyLock::new(|| Hull {
    moments: Moments::ELLIPSOID,
    cells: Vec::new(),
    corners: directions().map(DVec3::normalize).collect(),
});

fn lattice(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product())
        .map(move |it| IVec3::new(it % size.x, it / size.x % size.y, it / (size.x * size.y)))
}

/// Fifty, spread over the sphere.
fn directions() -> impl Iterator<Item = DVec3> {
    let all = lattice(IVec3::splat(5)).map(|it| it - 2);
    all.filter(|it| (2..=3).contains(&it.abs().element_sum()))
        .map(|it| it.as_dvec3())
}

impl Hull {
    /// Each piece comes with the transform into the box. `up` is the axis of the box that is nearest
    /// to the world's up.
    pub(crate) fn measure(pieces: impl Iterator<Item = (DAffine3, Piece)>, up: DVec3) -> Self {
        let (side, other) = up.any_orthonormal_pair();
        let box_from_upright = DMat3::from_cols(side, up, other);
        let grid_from_box = DAffine3::from_scale(GRID.as_dvec3() / 2.0)
            * DAffine3::from_mat3_translation(box_from_upright.transpose(), DVec3::ONE);
        let mut voxels = Voxels(vec![Voxel::Air; GRID.element_product() as usize]);
        let mut extremes = Vec::from_iter(directions().map(|it| (it, DVec3::ZERO, f64::MIN)));
        let mut is_scanned = false;
        for (box_from_piece, piece) in pieces {
            is_scanned |= matches!(piece, Piece::Scan(..));
            let mesh = piece.mesh();
            let grid_from_piece = grid_from_box * box_from_piece;
            for triangle in 0..mesh.triangles().len() {
                voxels.draw(corners(&mesh, triangle, &grid_from_piece));
            }
            let points = mesh.vertices().iter().map(|it| it.position.as_dvec3());
            let points = points.map(|it| box_from_piece.transform_point3(it));
            for point in points.filter(|it| it.abs().max_element() < 1.05) {
                for (direction, farthest, reach) in &mut extremes {
                    if point.dot(*direction) > *reach {
                        (*farthest, *reach) = (point, point.dot(*direction));
                    }
                }
            }
        }
        // A scan seldom has an underside.
        voxels.flood(!is_scanned);

        let blocks = voxels.blocks();
        let mut whole = Sums::default();
        blocks.iter().for_each(|block| whole.merge(block));
        let fill = whole.volume / f64::from(GRID.element_product());
        if fill == 0.0 || fill > NEARLY_FULL {
            return BOX.clone();
        }
        let box_from_grid = grid_from_box.inverse();
        let (centroid, spread) = whole.as_box(&box_from_grid);
        let cell = |block: &Sums| {
            let (centre, half_size) = block.as_box(&box_from_grid);
            Cell {
                centre: centre - centroid,
                half_size,
                share: block.volume / whole.volume,
            }
        };
        let mut corners = Vec::new();
        for corner in extremes.iter().map(|(_, point, _)| point - centroid) {
            if !corners.contains(&corner) {
                corners.push(corner);
            }
        }
        Self {
            moments: Moments {
                fill,
                centroid,
                spread,
            },
            cells: blocks
                .iter()
                .filter(|it| it.volume > 0.0)
                .map(cell)
                .collect(),
            corners,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Voxel {
    Air,
    Surface,
    Water,
}

struct Voxels(Vec<Voxel>);

/// `None` outside the lattice.
fn index_in(size: IVec3, at: IVec3) -> Option<usize> {
    let is_inside = (at.cmpge(IVec3::ZERO) & at.cmplt(size)).all();
    is_inside.then(|| ((at.z * size.y + at.y) * size.x + at.x) as usize)
}

impl Voxels {
    /// Marks the voxels of a triangle, from points half a voxel apart.
    fn draw(&mut self, mut corners: [DVec3; 3]) {
        let steps = |a: DVec3, b: DVec3| (2.0 * a.distance(b)).min(200.0) as u32 + 1;
        // Rows run along the shortest side, so that a sliver takes few points.
        let sides = [0, 1, 2].map(|it| corners[(it + 1) % 3].distance(corners[(it + 2) % 3]));
        corners.rotate_left(DVec3::from(sides).min_position());
        let [apex, left, right] = corners;
        let rows = steps(apex, left).max(steps(apex, right));
        for row in 0..=rows {
            let [from, to] =
                [left, right].map(|it| apex.lerp(it, f64::from(row) / f64::from(rows)));
            let columns = steps(from, to);
            for column in 0..=columns {
                let point = from.lerp(to, f64::from(column) / f64::from(columns));
                // This brings the box's own faces just inside.
                let middle = GRID.as_dvec3() / 2.0;
                let at = (middle + (point - middle) * 0.999).floor().as_ivec3();
                if let Some(index) = index_in(GRID, at) {
                    self.0[index] = Voxel::Surface;
                }
            }
        }
    }

    fn flood(&mut self, rises: bool) {
        let is_open = |at: &IVec3| {
            at.x % (GRID.x - 1) == 0 || at.z % (GRID.z - 1) == 0 || (rises && at.y == 0)
        };
        let mut reached = Vec::from_iter(lattice(GRID).filter(is_open));
        let ways = [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z, IVec3::Y];
        while let Some(at) = reached.pop() {
            if let Some(index) = index_in(GRID, at).filter(|&it| self.0[it] == Voxel::Air) {
                self.0[index] = Voxel::Water;
                reached.extend(ways[..4 + usize::from(rises)].iter().map(|way| at + way));
            }
        }
    }

    /// The part of a voxel that displaces water.
    fn volume(&self, at: IVec3) -> f64 {
        let kind = |at| index_in(GRID, at).map(|index| self.0[index]);
        let touches = |wanted| lattice(IVec3::splat(3)).any(|it| kind(at + it - 1) == wanted);
        match kind(at) {
            Some(Voxel::Air) => 1.0,
            Some(Voxel::Surface) if !touches(Some(Voxel::Air)) => SHEET_SHARE,
            // A surface lies halfway through a voxel, unless it is a face of the box.
            Some(Voxel::Surface) if touches(Some(Voxel::Water)) => 0.5,
            Some(Voxel::Surface) => 1.0,
            _ => 0.0,
        }
    }

    fn blocks(&self) -> Vec<Sums> {
        let size = GRID / BLOCK;
        let block = |corner: IVec3| {
            let mut sums = Sums::default();
            for at in lattice(BLOCK).map(|it| corner * BLOCK + it) {
                let volume = self.volume(at);
                let centre = at.as_dvec3() + 0.5;
                sums.merge(&Sums {
                    volume,
                    first: centre * volume,
                    second: (centre * centre + 1.0 / 12.0) * volume,
                });
            }
            sums
        };
        lattice(size).map(block).collect()
    }
}

/// A volume, and its first and second moments along each axis.
#[derive(Default)]
struct Sums {
    volume: f64,
    first: DVec3,
    second: DVec3,
}

impl Sums {
    fn merge(&mut self, other: &Self) {
        self.volume += other.volume;
        self.first += other.first;
        self.second += other.second;
    }

    /// The centre and the half size of the box with these moments, transformed.
    fn as_box(&self, place: &DAffine3) -> (DVec3, DVec3) {
        let mean = self.first / self.volume;
        let variance = self.second / self.volume - mean * mean;
        let half_size = (3.0 * variance).map(f64::sqrt);
        (
            place.transform_point3(mean),
            place.matrix3.abs() * half_size,
        )
    }
}
