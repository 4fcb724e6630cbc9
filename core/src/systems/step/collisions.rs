//! Keeps floating bodies out of each other, the fixed meshes and scans, and the bed.
//!
//! Sweep and prune joins the bodies that may have touched in this tick into islands. The contact
//! solver then takes each island through the tick again, with the triangles that lie near it. It
//! works in `f32` from the island's own origin. A body that is near nothing costs it nothing.

use glam::{DMat3, DQuat, DVec3, Vec3, Vec3Swizzles};
use hecs::{Entity, World};
use tidemark_contacts::{Solver, Vector};

use super::Tick;
use super::buoyancy::{Body, turn_in_tick};
use crate::boxes::{Corner, around};
use crate::components::float::State;
use crate::components::{Float, GlobalTransform, Water};
use crate::physics::ground::{Ground, TriangleId};
use crate::physics::{Bounds, overlap};
use crate::systems::hulls::FittedHull;
use crate::water::{Noise, bed};

/// Things that are closer than this, in metres, may touch.
const MARGIN: f64 = 0.01;

/// The ground, and memory that each tick reuses. It is only a cache.
#[derive(Default)]
pub(crate) struct Collisions {
    pub(crate) ground: Ground,
    sweeps: Vec<Sweep>,
    /// Indices of `sweeps`, each under a sort key.
    order: Vec<u64>,
    near_obstacles: Vec<usize>,
    island: Island,
}

/// The space that a body has passed through in this tick.
struct Sweep {
    entity: Entity,
    centre: DVec3,
    radius: f64,
    bounds: Bounds,
    /// Its parent in a union-find forest.
    joined_to: usize,
}

/// The solver's input.
#[derive(Default)]
struct Island {
    bodies: Vec<tidemark_contacts::Body>,
    points: Vec<Vector>,
    triangle_ids: Vec<TriangleId>,
    triangles: Vec<[Vector; 3]>,
}

type Floating<'a> = (&'a mut Float, Option<&'a FittedHull>, &'a GlobalTransform);

impl Collisions {
    /// Each body's global transform must be its moored one.
    pub(super) fn resolve(&mut self, world: &World, water: &Water, noise: &Noise) {
        self.sweep(world);
        self.join_neighbours();
        let all = around(self.sweeps.iter().map(|it| it.bounds)).unwrap_or_default();
        self.near_obstacles.clear();
        self.near_obstacles.extend(self.ground.obstacles_in(all));

        let island = &mut self.island;
        for keys in self.order.chunk_by(|a, b| a >> 32 == b >> 32) {
            let members = keys.iter().map(|&key| &self.sweeps[key as u32 as usize]);
            let origin = self.sweeps[keys[0] as u32 as usize].centre;
            island.find_ground(members.clone(), &self.ground, &self.near_obstacles, origin);
            for sweep in members.clone() {
                bed::triangles_near(water, noise, sweep.centre, sweep.bounds, |corners| {
                    island.triangles.push(measured_from(origin, corners));
                });
            }
            if keys.len() > 1 || !island.triangles.is_empty() {
                let entities = members.map(|it| it.entity);
                if let Some(solver) = tidemark_contacts::solver() {
                    island.solve(solver, world, entities, origin);
                }
            }
        }
    }

    fn sweep(&mut self, world: &World) {
        self.sweeps.clear();
        for (entity, (float, fitted, moored)) in &mut world.query::<(Entity, Floating<'_>)>() {
            let Some(motion) = float.motion() else {
                continue;
            };
            let body = Body::new(float, fitted, moored, motion);
            let (extent, radius) = extent(&body);
            let turned = (motion.angular_velocity.length() * Tick::SECONDS).min(1.0) * radius;
            let slack = motion.travel.length() + turned + MARGIN;
            if (body.centre + radius + slack).is_finite() {
                self.sweeps.push(Sweep {
                    entity,
                    centre: body.centre,
                    radius: radius + slack,
                    bounds: [extent[0] - slack, extent[1] + slack].map(|it| body.centre + it),
                    joined_to: self.sweeps.len(),
                });
            }
        }
    }

    /// Leaves `order` sorted by island.
    fn join_neighbours(&mut self) {
        let Self { sweeps, order, .. } = self;
        // Rounding to `f32` keeps the order, and its bits can be made to sort as integers.
        let rank = |x: f64| {
            let bits = (x as f32).to_bits();
            u64::from(if bits >> 31 == 1 {
                !bits
            } else {
                bits | 1 << 31
            })
        };
        order.clear();
        order.extend(
            (0..)
                .zip(&*sweeps)
                .map(|(index, it)| rank(it.bounds[0].x) << 32 | index),
        );
        order.sort_unstable();
        for (position, &key) in order.iter().enumerate() {
            let index = key as u32 as usize;
            let end = rank(sweeps[index].bounds[1].x);
            for &other in order[position + 1..]
                .iter()
                .take_while(|&key| key >> 32 <= end)
            {
                let other = other as u32 as usize;
                let [a, b] = [&sweeps[index], &sweeps[other]];
                if overlap(&a.bounds, &b.bounds)
                    && a.centre.distance(b.centre) < a.radius + b.radius
                {
                    let roots = [root(sweeps, index), root(sweeps, other)];
                    sweeps[roots[1]].joined_to = roots[0];
                }
            }
        }
        for (index, key) in order.iter_mut().enumerate() {
            *key = (root(sweeps, index) as u64) << 32 | index as u64;
        }
        order.sort_unstable();
    }
}

fn root(sweeps: &mut [Sweep], mut index: usize) -> usize {
    while sweeps[index].joined_to != index {
        sweeps[index].joined_to = sweeps[sweeps[index].joined_to].joined_to;
        index = sweeps[index].joined_to;
    }
    index
}

/// Its bounding box and the radius of its bounding sphere, from its centre.
fn extent(body: &Body<'_>) -> (Bounds, f64) {
    if body.is_round() {
        let half = DVec3::from([0, 1, 2].map(|axis| body.axes.row(axis).length()));
        return ([-half, half], half_sizes(body.axes).max_element());
    }
    let corners = body.hull.corners.iter().map(|&it| body.axes * it);
    corners.fold(Default::default(), |(bounds, radius), corner| {
        (
            Corner::union(bounds, [corner; 2]),
            corner.length().max(radius),
        )
    })
}

fn half_sizes(axes: DMat3) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()))
}

fn measured_from(origin: DVec3, corners: [DVec3; 3]) -> [Vector; 3] {
    corners.map(|corner| narrow(corner - origin))
}

fn narrow(vector: DVec3) -> Vector {
    vector.as_vec3().into()
}

fn widen(vector: Vector) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

/// Whether a triangle has an area, and both its box and its plane meet a box.
fn may_meet(corners: [DVec3; 3], bounds: &Bounds) -> bool {
    let [a, b, c] = corners;
    let normal = (b - a).cross(c - a);
    let reach = normal.abs().dot(bounds[1] - bounds[0]) / 2.0;
    overlap(&[a.min(b).min(c), a.max(b).max(c)], bounds)
        && normal.dot(bounds[0].midpoint(bounds[1]) - a).abs() < reach
}

impl Island {
    fn find_ground<'a>(
        &mut self,
        members: impl Iterator<Item = &'a Sweep>,
        ground: &Ground,
        obstacles: &[usize],
        origin: DVec3,
    ) {
        self.triangle_ids.clear();
        for sweep in members {
            for &obstacle in obstacles {
                ground.triangles_in(obstacle, &sweep.bounds, &mut |id| {
                    if may_meet(ground.corners(id), &sweep.bounds) {
                        self.triangle_ids.push(id);
                    }
                });
            }
        }
        self.triangle_ids.sort_unstable();
        self.triangle_ids.dedup();
        let triangles = self.triangle_ids.iter().map(|&id| ground.corners(id));
        self.triangles.clear();
        self.triangles
            .extend(triangles.map(|corners| measured_from(origin, corners)));
    }

    fn solve(
        &mut self,
        solver: Solver,
        world: &World,
        entities: impl Iterator<Item = Entity> + Clone,
        origin: DVec3,
    ) {
        self.bodies.clear();
        self.points.clear();
        for entity in entities.clone() {
            if let Ok(floating) = world.query_one::<Floating<'_>>(entity).get() {
                self.add(floating, origin);
            }
        }
        let seconds = Tick::SECONDS as f32;
        solver(seconds, &mut self.bodies, &self.points, &self.triangles);
        for (entity, solved) in entities.zip(&self.bodies) {
            if let Ok(floating) = world.query_one::<Floating<'_>>(entity).get() {
                take_result(floating, solved, origin);
            }
        }
    }

    /// Adds a body as it was at the start of the tick.
    fn add(&mut self, (float, fitted, moored): Floating<'_>, origin: DVec3) {
        let mut motion = float.motion().copied().unwrap_or_default();
        motion.offset -= motion.travel;
        motion.rotation = turn_in_tick(-motion.angular_velocity) * motion.rotation;
        let body = Body::new(float, fitted, moored, &motion);
        let half_sizes = half_sizes(body.axes);
        let is_ball = body.is_round() && half_sizes.max_element() < 1.01 * half_sizes.min_element();
        let corners = if is_ball { &[][..] } else { &body.hull.corners };
        self.points
            .extend(corners.iter().map(|&corner| narrow(body.axes * corner)));
        let mass = float.mass(moored);
        self.bodies.push(tidemark_contacts::Body {
            position: narrow(body.centre - origin),
            turn: [0.0; 4],
            velocity: narrow(float.velocity()),
            angular_velocity: narrow(motion.angular_velocity),
            mass: mass as f32,
            inertia: (body.gyration() * mass).as_mat3().to_cols_array(),
            point_count: corners.len() as u32,
            radius: half_sizes.min_element() as f32,
        });
    }
}

fn take_result((float, _, moored): Floating<'_>, solved: &tidemark_contacts::Body, origin: DVec3) {
    let offset = widen(solved.position) + (origin - float.centre_of_mass(moored).with_y(0.0));
    let kick = widen(solved.velocity) - float.velocity();
    let turn = DQuat::from_array(solved.turn.map(f64::from));
    let angular_velocity = widen(solved.angular_velocity);
    let is_sound = turn.is_finite() && (offset + kick + angular_velocity).is_finite();
    if let State::Moving(motion) = &mut float.state
        && is_sound
    {
        let start = turn_in_tick(-motion.angular_velocity) * motion.rotation;
        let shift = offset - motion.offset;
        motion.offset = offset;
        motion.travel += shift;
        motion.velocity += kick;
        motion.rotation = (turn * start).normalize();
        motion.angular_velocity = angular_velocity;
        if let Some(wake) = &mut motion.wakes[0] {
            wake.centre += shift.xz();
        }
    }
}
