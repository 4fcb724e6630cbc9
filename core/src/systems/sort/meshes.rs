//! Frustum-culls mesh instances.

use glam::{DVec3, Mat3A, Vec3A};
use hecs::World;
use tidemark_layout::meshes::{MeshDraw, MeshView};

use super::viewpoint::Viewpoint;
use crate::Versioned;
use crate::components::{GlobalTransform, MeshInstance, Projection};
use crate::graph::MeshDraws;
use crate::mesh::{Mesh, Shading, Vertex};

/// The query whose order gives each instance its index.
pub(in crate::systems) type MeshInstances<'a> = (&'a MeshInstance, &'a GlobalTransform);

/// One instance's bounding box, relative to the anchor.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) middle: Vec3A,
    pub(super) half: Vec3A,
    pub(super) triangles: usize,
    /// Whether it is known to cast no shadow on itself.
    pub(super) is_convex: bool,
    /// A view with a model takes WebGL's MSAA pattern, so that its edges are those of web viewers.
    /// Others keep the pattern of the pictures that users have stored.
    pub(super) is_of_model: bool,
}

/// Computes every instance's bounding box once, for all views.
pub(super) fn measure(world: &World, anchor: DVec3, all: &mut Vec<Bounds>) {
    let mut last_generation = 0;
    let mut is_convex = false;
    all.clear();
    all.extend(world.query::<MeshInstances<'_>>().iter().map(
        |(MeshInstance { mesh, .. }, global)| {
            if last_generation != mesh.generation() {
                last_generation = mesh.generation();
                is_convex = is_plane_or_box(mesh);
            }
            let [low, high] = mesh.bounds().map(Vec3A::from);
            let axes = Mat3A::from(global.axes);
            let middle = axes * low.midpoint(high) + (global.origin - anchor).as_vec3a();
            Bounds {
                middle,
                half: axes.abs() * (high - low) * 0.5,
                triangles: mesh.triangles().len(),
                is_convex,
                is_of_model: mesh.material.shading != Shading::Matt,
            }
        },
    ));
}

fn is_plane_or_box(mesh: &Mesh) -> bool {
    let [low, high] = mesh.bounds();
    let is_corner =
        |vertex: &Vertex| (vertex.position.cmpeq(low) | vertex.position.cmpeq(high)).all();
    let is_plane = (high - low).min_element() <= 1e-6 * (high - low).max_element();
    is_plane || (mesh.triangles().len() == 12 && mesh.vertices().iter().all(is_corner))
}

pub(super) fn cull(
    all: &[Bounds],
    is_wanted: impl Fn(&Bounds) -> bool,
    viewpoint: &Viewpoint,
    anchor: DVec3,
    draws: &mut Versioned<Vec<MeshDraw>>,
) -> Option<MeshDraws> {
    let eye = viewpoint.eye();
    let axes = viewpoint.axes();
    let (clip_normal, clip_offset) = viewpoint.clip();
    let edge = viewpoint.camera.edge_slopes(viewpoint.size);
    let near = viewpoint.camera.near;
    let is_orthographic = viewpoint.camera.projection == Projection::Orthographic;
    let shift = viewpoint.camera.shift;
    let side = |axis: DVec3, edge: f64, shift: f64| {
        if is_orthographic {
            (-axis, edge - shift)
        } else {
            (axes.z_axis * edge - axis, 0.0)
        }
    };
    let sides = [
        side(axes.x_axis, edge.x, shift.x),
        side(-axes.x_axis, edge.x, -shift.x),
        side(axes.y_axis, edge.y, shift.y),
        side(-axes.y_axis, edge.y, -shift.y),
    ];
    let planes = [
        [(axes.z_axis, -near), (clip_normal, clip_offset), sides[0]],
        [sides[1], sides[2], sides[3]],
    ];
    // Three planes at a time: each one's normal is a row.
    let planes = planes.map(|it| {
        let normals =
            Mat3A::from_cols_array_2d(&it.map(|plane| plane.0.as_vec3().into())).transpose();
        (
            normals,
            normals.abs(),
            Vec3A::from(it.map(|plane| plane.1 as f32)),
        )
    });

    let list = draws.edit();
    let mut triangles = 0;
    list.clear();
    let eye = (eye - anchor).as_vec3a();
    for (instance, bounds) in (0..).zip(all).filter(|(_, bounds)| is_wanted(bounds)) {
        let reaches = |(normals, spread, offsets): &(Mat3A, Mat3A, Vec3A)| {
            *normals * (bounds.middle - eye) + *spread * bounds.half + *offsets
        };
        if reaches(&planes[0])
            .min(reaches(&planes[1]))
            .cmpge(Vec3A::ZERO)
            .all()
            && bounds.triangles > 0
        {
            list.push(MeshDraw {
                instance,
                first_triangle: triangles as u32,
            });
            triangles += bounds.triangles as u64;
        }
    }
    let mut view = MeshView {
        eye: eye.into(),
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
        sample_sign: if all.iter().any(|it| it.is_of_model) {
            -1.0
        } else {
            1.0
        },
        ..MeshView::default()
    };
    if is_orthographic {
        let forward = Vec3A::from(view.forward);
        let back = |draw: &MeshDraw| {
            let bounds = &all[draw.instance as usize];
            forward.dot(bounds.middle - eye) + forward.abs().dot(bounds.half)
        };
        let deepest = list.iter().map(back).fold(view.near, f32::max);
        view.middle += shift.as_vec2() * view.focal_px;
        make_orthographic(&mut view, 2.0 * deepest);
    }
    (triangles > 0).then(|| MeshDraws {
        view,
        draws: draws.clone(),
        triangles,
    })
}

/// Puts a view's near and clip planes through the map that [`MeshView::far`] describes.
fn make_orthographic(view: &mut MeshView, far: f32) {
    let far_term = view.clip_normal.z * far;
    view.far = far;
    view.near = (1.0 - view.near / far).recip();
    view.clip_normal.z = far_term + view.clip_offset;
    view.clip_offset = -far_term;
}
