//! The meshes and scans that do not float. Bodies collide with them, and they may be the bed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};
use hecs::{Entity, Or, Without, World};

use super::bvh::Bvh;
use super::pieces::{Drawn, Piece, corners, pieces};
use super::{Bounds, overlap, placed};
use crate::components::{Float, GlobalTransform, Parent};
use crate::systems::PartOf;

/// The hierarchy of each piece that has been needed, by its key. It is only a cache.
#[derive(Clone, Default)]
pub(crate) struct Bvhs(Arc<Mutex<HashMap<u64, Cached>>>);

struct Cached {
    bvh: Arc<Bvh>,
    is_in_use: bool,
}

impl Bvhs {
    fn of(&self, piece: &Piece) -> Arc<Bvh> {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = cache.entry(piece.key()).or_insert_with(|| Cached {
            bvh: Arc::new(Bvh::new(piece.mesh())),
            is_in_use: false,
        });
        Arc::clone(&cached.bvh)
    }

    /// Drops those of pieces that have left the world.
    pub(crate) fn prune(&self, world: &World) {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.is_empty() {
            return;
        }
        for (_, piece) in world.query::<Drawn<'_>>().iter().flat_map(pieces) {
            if let Some(cached) = cache.get_mut(&piece.key()) {
                cached.is_in_use = true;
            }
        }
        cache.retain(|_, cached| std::mem::take(&mut cached.is_in_use));
    }
}

struct Obstacle {
    piece: Piece,
    world_from_piece: DAffine3,
    bounds: Bounds,
    bvh: OnceLock<Arc<Bvh>>,
}

/// They are all taken as surfaces, with nothing inside.
#[derive(Default)]
pub(crate) struct Ground {
    obstacles: Vec<Obstacle>,
    pub(crate) bvhs: Bvhs,
}

/// One triangle of the ground: its obstacle's index, over its own.
pub(crate) type TriangleId = u64;

impl Ground {
    /// An empty one that shares this one's cache.
    pub(crate) fn sibling(&self) -> Self {
        Self {
            obstacles: Vec::new(),
            bvhs: self.bvhs.clone(),
        }
    }

    /// Takes what a world has, where `place` puts each entity.
    pub(crate) fn gather(&mut self, world: &World, place: &dyn Fn(Entity) -> GlobalTransform) {
        self.clear();
        let mut query = world.query::<Without<(Entity, Drawn<'_>), Or<&Float, &PartOf>>>();
        for (entity, drawn) in &mut query {
            if matches!(drawn, (None, None, None)) || rides_a_float(world, entity) {
                continue;
            }
            let world_from_entity = place(entity).affine();
            for (entity_from_piece, piece) in pieces(drawn) {
                let world_from_piece = world_from_entity * entity_from_piece;
                self.obstacles.push(Obstacle {
                    bounds: placed(world_from_piece, piece.bounds()),
                    piece,
                    world_from_piece,
                    bvh: OnceLock::new(),
                });
            }
        }
    }

    /// Lets go of the world's meshes, so that editing one does not copy it.
    pub(crate) fn clear(&mut self) {
        self.obstacles.clear();
    }

    fn bvh<'a>(&self, obstacle: &'a Obstacle) -> &'a Bvh {
        obstacle.bvh.get_or_init(|| self.bvhs.of(&obstacle.piece))
    }

    /// The indices of the obstacles whose boxes meet a box.
    pub(crate) fn obstacles_in(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        (0..self.obstacles.len()).filter(move |&it| overlap(&self.obstacles[it].bounds, &bounds))
    }

    /// Visits each triangle of one obstacle that may meet a box.
    pub(crate) fn triangles_in(
        &self,
        index: usize,
        bounds: &Bounds,
        visit: &mut dyn FnMut(TriangleId),
    ) {
        let obstacle = &self.obstacles[index];
        if overlap(&obstacle.bounds, bounds) {
            let mut visit = |triangle| visit((index as u64) << 32 | u64::from(triangle));
            self.bvh(obstacle)
                .near(&obstacle.world_from_piece, bounds, &mut visit);
        }
    }

    pub(crate) fn corners(&self, id: TriangleId) -> [DVec3; 3] {
        let obstacle = &self.obstacles[(id >> 32) as usize];
        let mesh = &self.bvh(obstacle).mesh;
        corners(mesh, id as u32 as usize, &obstacle.world_from_piece)
    }

    /// The depth below y = 0 of the first surface under a point (x, z), or else `bed_depth`. On dry
    /// land it is negative. What only hangs over the water does not count.
    pub(crate) fn depth_at(&self, point: DVec2, bed_depth: f64) -> f64 {
        let line = [f64::MIN, f64::MAX].map(|y| DVec3::new(point.x, y, point.y));
        let mut below = -bed_depth;
        let mut above = (f64::INFINITY, Facing::Down);
        for index in self.obstacles_in(line) {
            self.triangles_in(index, &line, &mut |id| match self.crossing(id, point) {
                Some((y, _)) if y <= 0.0 => below = below.max(y),
                Some(crossing) if crossing.0 < above.0 => above = crossing,
                _ => {}
            });
        }
        match above {
            (y, Facing::Up) => -y,
            (y, Facing::Either) if below == -bed_depth => -y,
            _ => -below,
        }
    }

    /// The y at which a triangle crosses the vertical through a point (x, z).
    fn crossing(&self, id: TriangleId, point: DVec2) -> Option<(f64, Facing)> {
        let corners = self.corners(id);
        let [a, b, c] = corners.map(|corner| corner.xz() - point);
        let weights = DVec3::new(c.perp_dot(b), a.perp_dot(c), b.perp_dot(a));
        let area = weights.element_sum();
        let barycentrics = weights / area;
        if area == 0.0 || barycentrics.min_element() < 0.0 {
            return None;
        }
        let obstacle = &self.obstacles[(id >> 32) as usize];
        let facing = if self.bvh(obstacle).mesh.material.double_sided {
            Facing::Either
        } else if area * obstacle.world_from_piece.matrix3.determinant() > 0.0 {
            Facing::Up
        } else {
            Facing::Down
        };
        Some((barycentrics.dot(corners.map(|it| it.y).into()), facing))
    }
}

#[derive(Clone, Copy)]
enum Facing {
    Up,
    Down,
    Either,
}

fn rides_a_float(world: &World, entity: Entity) -> bool {
    Parent::lineage(world, entity)
        .skip(1)
        .any(|ancestor| world.satisfies::<&Float>(ancestor))
}
