//! One step of a new Rapier world.

use rapier3d::prelude::*;

use crate::Body;

const FRICTION: f32 = 0.3;
/// No impulse is kept to warm-start the next step, so it takes more substeps than Rapier's four.
const SUBSTEPS: usize = 8;
/// Rapier's tolerances suit bodies whose least half extent is this, or more.
const USUAL_RADIUS: f32 = 0.1;

pub(crate) fn solve(
    seconds: f32,
    bodies: &mut [Body],
    mut points: &[crate::Vector],
    triangles: &[[crate::Vector; 3]],
) {
    let mut world = PhysicsWorld {
        gravity: Vector::ZERO,
        integration_parameters: parameters(seconds, bodies),
        ..PhysicsWorld::new()
    };
    let mut handles = Vec::with_capacity(bodies.len());
    for body in &*bodies {
        let own;
        (own, points) = points.split_at(body.point_count as usize);
        let rigid_body = RigidBodyBuilder::dynamic()
            .translation(body.position.into())
            .linvel(body.velocity.into())
            .angvel(body.angular_velocity.into())
            .gyroscopic_forces_enabled(false);
        handles.push(world.insert(rigid_body, collider(body, own)).0);
    }
    let vertices = triangles.as_flattened().iter().map(|&it| it.into());
    let indices = (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|it| 3 * index + it));
    // It fails only if there are no triangles.
    if let Ok(ground) = ColliderBuilder::trimesh(vertices.collect(), indices.collect()) {
        world.insert_collider(ground.friction(FRICTION), None);
    }

    world.step();

    for (body, handle) in bodies.iter_mut().zip(handles) {
        let moved = &world.bodies[handle];
        body.position = moved.translation().into();
        body.turn = moved.rotation().to_array();
        body.velocity = moved.linvel().into();
        body.angular_velocity = moved.angvel().into();
    }
}

/// Speculative contacts reach as far as two bodies can close in the step, so nothing tunnels.
fn parameters(seconds: f32, bodies: &[Body]) -> IntegrationParameters {
    let speeds = bodies.iter().map(|it| Vector::from(it.velocity).length());
    let closing = 2.0 * seconds * speeds.fold(0.0, f32::max);
    let smallest = bodies.iter().map(|it| it.radius).fold(f32::MAX, f32::min);
    let length_unit = (smallest / USUAL_RADIUS).clamp(0.25, 1.0);
    let usual = IntegrationParameters::default();
    IntegrationParameters {
        dt: seconds,
        length_unit,
        num_solver_iterations: SUBSTEPS,
        normalized_prediction_distance: usual.normalized_prediction_distance
            + closing / length_unit,
        max_ccd_substeps: 0,
        ..usual
    }
}

fn collider(body: &Body, points: &[crate::Vector]) -> ColliderBuilder {
    let points = Vec::from_iter(points.iter().map(|&it| Vector::from(it)));
    let hull = (points.len() >= 4).then(|| ColliderBuilder::convex_hull(&points));
    let inertia = Matrix::from_cols_array(&body.inertia);
    let mass = MassProperties::with_inertia_matrix(Vector::ZERO, body.mass, inertia);
    hull.flatten()
        .unwrap_or_else(|| ColliderBuilder::ball(body.radius))
        .mass_properties(mass)
        .friction(FRICTION)
}
