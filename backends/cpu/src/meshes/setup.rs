//! Triangle setup: edge functions in 2D homogeneous coordinates (Olano and Greer 1997), and the
//! blocks that each covers.

use std::ops::Range;

use glam::{Mat3A, Mat4, UVec2, Vec2, Vec3A, Vec3Swizzles};
use tidemark_graph::mesh::{Mesh, Vertex};
use tidemark_graph::{FrameGraph, MeshDraws};
use tidemark_layout::meshes::{Instance, MeshDraw, MeshView, Triangle};

use crate::layer::BLOCK_SIDE;

/// One draw's instance and mesh.
pub(super) struct Placed<'a> {
    pub(super) instance: &'a Instance,
    pub(super) mesh: &'a Mesh,
    pub(super) axes: Mat3A,
    first_triangle: u32,
}

impl<'a> Placed<'a> {
    #[inline(always)]
    pub(super) fn new(graph: &'a FrameGraph, draw: &MeshDraw) -> Self {
        let instance = &graph.instances[draw.instance as usize];
        let axes = Mat3A::from_cols(
            instance.x_axis.into(),
            instance.y_axis.into(),
            instance.z_axis.into(),
        );
        Self {
            instance,
            mesh: &graph.meshes[instance.mesh as usize],
            axes,
            first_triangle: draw.first_triangle,
        }
    }

    /// −1 if the instance is mirrored, else 1.
    #[inline(always)]
    fn handedness(&self) -> f32 {
        if self.axes.determinant() < 0.0 {
            -1.0
        } else {
            1.0
        }
    }

    /// A triangle's vertices, and their positions relative to the anchor.
    #[inline(always)]
    pub(super) fn fetch(&self, number: u32) -> ([&'a Vertex; 3], [Vec3A; 3]) {
        let [a, b, c] = self.mesh.triangles()[(number - self.first_triangle) as usize];
        let vertices = [
            &self.mesh.vertices()[a as usize],
            &self.mesh.vertices()[b as usize],
            &self.mesh.vertices()[c as usize],
        ];
        let corner = |index: usize| {
            self.axes * Vec3A::from(vertices[index].position) + Vec3A::from(self.instance.origin)
        };
        (vertices, [corner(0), corner(1), corner(2)])
    }
}

/// The index of the draw that holds a triangle.
#[inline(always)]
pub(super) fn draw_of(seen: &MeshDraws, number: u32) -> usize {
    seen.draws
        .partition_point(|draw| draw.first_triangle <= number)
        - 1
}

/// Transforms anchor-relative positions to view space.
#[inline(always)]
pub(super) fn in_view(view: &MeshView) -> impl Fn([Vec3A; 3]) -> [Vec3A; 3] {
    let axes =
        Mat3A::from_cols(view.right.into(), view.down.into(), view.forward.into()).transpose();
    let eye = Vec3A::from(view.eye);
    let far = view.far;
    #[inline(always)]
    move |[a, b, c]| {
        let seen = [axes * (a - eye), axes * (b - eye), axes * (c - eye)];
        if far > 0.0 {
            seen.map(|corner| corner.with_z(1.0) / (1.0 - corner.z / far))
        } else {
            seen
        }
    }
}

/// Calls `keep` with each triangle that survives culling, and its first and last block.
#[inline(always)]
pub(super) fn set_up_triangles(
    graph: &FrameGraph,
    seen: &MeshDraws,
    numbers: Range<u32>,
    mut keep: impl FnMut(Triangle, UVec2, UVec2),
) {
    let in_view = in_view(&seen.view);
    for draw in seen.draws[draw_of(seen, numbers.start)..]
        .iter()
        .take_while(|draw| draw.first_triangle < numbers.end)
    {
        let placed = Placed::new(graph, draw);
        let front = if placed.mesh.material.double_sided {
            0.0
        } else {
            placed.handedness() * seen.view.handedness
        };
        for number in draw.first_triangle.max(numbers.start)
            ..numbers
                .end
                .min(draw.first_triangle + placed.mesh.triangles().len() as u32)
        {
            if let Some((triangle, first, last)) =
                set_up(&seen.view, in_view(placed.fetch(number).1), front, number)
            {
                keep(
                    triangle,
                    first / BLOCK_SIDE as u32,
                    last / BLOCK_SIDE as u32,
                );
            }
        }
    }
}

/// The normal of the plane through the eye and an edge. Triangles that share an edge order its ends
/// alike, so their planes are exactly opposite and rasterisation is watertight.
#[inline(always)]
fn edge(start: Vec3A, end: Vec3A) -> Vec3A {
    let greater = start.cmpgt(end).bitmask();
    let less = start.cmplt(end).bitmask();
    if greater.trailing_zeros() < less.trailing_zeros() {
        -end.cross(start - end)
    } else {
        start.cross(end - start)
    }
}

/// `front` has the sign of a back face's signed volume, or is zero to disable back-face culling.
#[inline(always)]
fn set_up(
    view: &MeshView,
    [a, b, c]: [Vec3A; 3],
    front: f32,
    number: u32,
) -> Option<(Triangle, UVec2, UVec2)> {
    let normal = (b - a).cross(c - a);
    let volume = a.dot(normal);
    if !volume.is_normal() || volume * front > 0.0 {
        return None;
    }
    let mut least = Vec2::MAX;
    let mut greatest = Vec2::MIN;
    for (start, end) in [(a, b), (b, c), (c, a)] {
        let mut include = |slope: Vec2| (least, greatest) = (least.min(slope), greatest.max(slope));
        if start.z > view.near {
            include(start.xy() / start.z);
        }
        if (start.z > view.near) != (end.z > view.near) {
            include(
                start
                    .xy()
                    .lerp(end.xy(), (view.near - start.z) / (end.z - start.z))
                    / view.near,
            );
        }
    }
    let first = (least * view.focal_px + view.middle + 0.1)
        .floor()
        .max(Vec2::ZERO);
    let last = (greatest * view.focal_px + view.middle - 0.1)
        .floor()
        .min(view.size.as_vec2() - 1.0);
    if !first.cmple(last).all() {
        return None;
    }
    let inverse_depth = normal / volume;
    let sign = volume.signum();
    let scale = view.focal_px.recip();
    let clip = Vec3A::from(view.clip_normal) + inverse_depth * view.clip_offset;
    let side = |start, end| (edge(start, end) * sign).extend(0.0);
    let edges = Mat4::from_cols(side(b, c), side(c, a), side(a, b), clip.extend(0.0)).transpose();
    let inverse_depth = (inverse_depth * Vec3A::new(scale, scale, 1.0)).into();
    let triangle = Triangle {
        edges_x: edges.x_axis * scale,
        edges_y: edges.y_axis * scale,
        edges_1: edges.z_axis,
        inverse_depth,
        number,
    };
    Some((triangle, first.as_uvec2(), last.as_uvec2()))
}
