//! Culls instances of meshes against a view.

use glam::{DVec3, Mat3A, Vec3A};
use hecs::World;
use tidemark_layout::meshes::{MeshDraw, MeshView};

use super::viewpoint::{Viewpoint, union};
use crate::Versioned;
use crate::components::{Placement, Shape};
use crate::graph::MeshDraws;

/// Its order numbers the instances.
pub(in crate::systems) type Shapes<'a> = (&'a Shape, &'a Placement);

/// The middle of a box around an instance, from its origin, and half of the box's size.
#[inline]
fn bounds((shape, placement): Shapes<'_>) -> (Vec3A, Vec3A) {
    let ([low, high], axes) = (shape.mesh.bounds().map(Vec3A::from), Mat3A::from(placement.axes));
    (axes * low.midpoint(high), axes.abs() * (high - low) / 2.0)
}

/// The box around the meshes that can shade others. Level ground under them all cannot, and would coarsen the shadows.
pub(super) fn casters(world: &World) -> Option<[DVec3; 2]> {
    let mut shapes = world.query::<Shapes<'_>>();
    let mut boxes = |wanted: &dyn Fn([DVec3; 2]) -> bool| {
        let corners = |it: Shapes<'_>| {
            let (middle, half) = bounds(it);
            [middle - half, middle + half].map(|corner| it.1.origin + corner.as_dvec3())
        };
        shapes.iter().map(corners).filter(|&it| it[0].is_finite() && it[1].is_finite() && wanted(it)).reduce(union)
    };
    let floor = boxes(&|_| true)?[0].y;
    boxes(&|[low, high]| high.y - floor > 0.02 * low.distance(high))
}

pub(super) fn cull(
    world: &World,
    viewpoint: &Viewpoint,
    anchor: DVec3,
    draws: &mut Versioned<Vec<MeshDraw>>,
) -> Option<MeshDraws> {
    let (eye, axes, (clip_normal, clip_offset)) = (viewpoint.eye(), viewpoint.axes(), viewpoint.clip());
    let (edge, near) = (viewpoint.camera.edge_slopes(viewpoint.size), viewpoint.camera.near);
    let side = |axis: DVec3, slope: f64| (axes.z_axis * slope - axis, 0.0);
    let sides =
        [side(axes.x_axis, edge.x), side(-axes.x_axis, edge.x), side(axes.y_axis, edge.y), side(-axes.y_axis, edge.y)];
    let planes = [[(axes.z_axis, -near), (clip_normal, clip_offset), sides[0]], [sides[1], sides[2], sides[3]]];
    // Three planes at a time: each one's normal is a row.
    let planes = planes.map(|it| {
        let normals = Mat3A::from_cols_array_2d(&it.map(|plane| plane.0.as_vec3().into())).transpose();
        (normals, normals.abs(), Vec3A::from(it.map(|plane| plane.1 as f32)))
    });

    let (list, mut triangles) = (draws.edit(), 0);
    list.clear();
    for (instance, (shape, placement)) in (0..).zip(&mut world.query::<Shapes<'_>>()) {
        let (middle, half) = bounds((shape, placement));
        let middle = middle + (placement.origin - eye).as_vec3a();
        let reaches = |(normals, spread, offsets): &(Mat3A, Mat3A, Vec3A)| {
            (*normals * middle + *spread * half + *offsets).cmpge(Vec3A::ZERO).all()
        };
        if planes.iter().all(reaches) && !shape.mesh.triangles().is_empty() {
            list.push(MeshDraw { instance, first_triangle: triangles as u32 });
            triangles += shape.mesh.triangles().len() as u64;
        }
    }
    let view = MeshView {
        eye: (eye - anchor).as_vec3(),
        near: (near as f32).max(1e-20),
        right: axes.x_axis.as_vec3(),
        focal_px: viewpoint.camera.focal_px(viewpoint.size) as f32,
        down: axes.y_axis.as_vec3(),
        handedness: viewpoint.squash.signum() as f32,
        forward: axes.z_axis.as_vec3(),
        clip_offset: clip_offset as f32,
        clip_normal: (axes.inverse() * clip_normal).as_vec3(),
        draws: list.len() as u32,
        size: viewpoint.size.sides(),
        middle: viewpoint.size.sides().as_vec2() / 2.0,
    };
    (triangles > 0).then(|| MeshDraws { view, draws: draws.clone(), triangles })
}
