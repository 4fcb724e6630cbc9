//! Fetches a draw's vertices, sixteen triangles at a time, and takes them to view space.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{Mat3, Vec3};
use tidemark_graph::mesh::{Mesh, Vertex};
use tidemark_graph::{FrameGraph, MeshDraws};
use tidemark_layout::materials::{LINES, MAP_NORMAL, POINTS};
use tidemark_layout::meshes::{Instance, MeshView};

use crate::simd::*;

/// For each corner, a vertex in each lane.
pub(super) type Vertices<'a> = [[&'a Vertex; LANES]; 3];

/// One draw's instance and mesh.
pub(super) struct Placed<'a> {
    pub(super) instance: &'a Instance,
    pub(super) mesh: &'a Mesh,
    all_vertices: &'a [Vertex],
    triangles: &'a [[u32; 3]],
    pub(super) flags: u32,
    pub(super) axes: Mat3,
    /// Takes normals to the world, at any scale.
    pub(super) normal_axes: Mat3,
    /// Whether shading needs vertices' colours, tangents or second texture coordinates.
    pub(super) reads_whole_vertices: bool,
    /// The indices of its triangles in the view.
    pub(super) numbers: Range<u32>,
}

impl<'a> Placed<'a> {
    pub(super) fn new(graph: &'a FrameGraph, seen: &MeshDraws, draw: usize) -> Self {
        let draw = seen.draws[draw];
        let instance = &graph.instances[draw.instance as usize];
        let mesh = &graph.meshes[instance.mesh as usize];
        let axes = Mat3::from_cols(instance.x_axis, instance.y_axis, instance.z_axis);
        let cofactors = Mat3::from_cols(
            axes.y_axis.cross(axes.z_axis),
            axes.z_axis.cross(axes.x_axis),
            axes.x_axis.cross(axes.y_axis),
        );
        let maps = &mesh.material.maps;
        Self {
            instance,
            mesh,
            all_vertices: mesh.vertices(),
            triangles: mesh.triangles(),
            flags: mesh.flags(),
            axes,
            normal_axes: cofactors * (cofactors.abs() * Vec3::ONE).max_element().recip(),
            reads_whole_vertices: mesh.has_colours()
                || maps[MAP_NORMAL as usize].is_some()
                || maps.iter().flatten().any(|map| map.uses_second_uv),
            numbers: draw.first_triangle..draw.first_triangle + mesh.triangles().len() as u32,
        }
    }

    #[inline(always)]
    pub(super) fn corners(&self, number: u32) -> [&'a Vertex; 3] {
        let all = self.all_vertices;
        let [a, b, c] = self.triangles[(number - self.numbers.start) as usize];
        [&all[a as usize], &all[b as usize], &all[c as usize]]
    }

    #[inline(always)]
    pub(super) fn vertices(&self, numbers: &[u32; LANES]) -> Vertices<'a> {
        let mut vertices = [[&self.all_vertices[0]; LANES]; 3];
        for (lane, &number) in numbers.iter().enumerate() {
            for (corner, vertex) in vertices.iter_mut().zip(self.corners(number)) {
                corner[lane] = vertex;
            }
        }
        vertices
    }

    /// A point of the mesh, relative to the anchor.
    #[inline(always)]
    pub(super) fn in_world<S: Simd>(&self, point: V3<S>) -> V3<S> {
        transform(&self.axes, point) + self.instance.origin
    }

    #[inline(always)]
    fn point_in_view<S: Simd>(&self, view: &MeshView, point: V3<S>) -> V3<S> {
        let offset = self.in_world(point) - view.eye;
        let seen = V3::new(
            offset.dot(view.right),
            offset.dot(view.down),
            offset.dot(view.forward),
        );
        if view.far > 0.0 {
            let scale = 1.0 / (1.0 - seen.z / view.far);
            return V3::new(seen.x * scale, seen.y * scale, scale);
        }
        seen
    }

    /// The triangles' corners in view space, with lines and points widened.
    #[inline(always)]
    pub(super) fn in_view<S: Simd>(
        &self,
        view: &MeshView,
        local: &[V3<S>; 3],
        numbers: Words<S>,
    ) -> [V3<S>; 3] {
        let mut corners = [
            self.point_in_view(view, local[0]),
            self.point_in_view(view, local[1]),
            self.point_in_view(view, local[2]),
        ];
        if self.flags & (LINES | POINTS) != 0 {
            let is_second = ((numbers - self.numbers.start) & 1).simd_eq(1);
            widen(&mut corners, is_second, self.flags, view.focal_px);
        }
        corners
    }
}

/// The index of the draw that holds a triangle.
pub(super) fn draw_of(seen: &MeshDraws, number: u32) -> usize {
    let after = seen.draws.partition_point(|it| it.first_triangle <= number);
    after - 1
}

/// Four words of each lane's vertex, from the word `4 * index`.
#[inline(always)]
pub(super) fn words<S: Simd>(simd: S, vertices: &[&Vertex; LANES], index: usize) -> [Floats<S>; 4] {
    from_records(
        simd,
        #[inline(always)]
        |lane| bytemuck::cast_ref::<_, [[f32; 4]; 3]>(vertices[lane])[index],
    )
}

/// As [`words`], with one vertex in every lane.
#[inline(always)]
pub(super) fn splat_words<S: Simd>(simd: S, vertex: &Vertex, index: usize) -> [Floats<S>; 4] {
    let own = bytemuck::cast_ref::<_, [[f32; 4]; 3]>(vertex)[index];
    let mut words = [Floats::splat(simd, 0.0); 4];
    for (lanes, word) in words.iter_mut().zip(own) {
        *lanes = Floats::splat(simd, word);
    }
    words
}

#[inline(always)]
pub(super) fn transform<S: Simd>(matrix: &Mat3, vector: V3<S>) -> V3<S> {
    V3::new(
        vector.dot(matrix.row(0)),
        vector.dot(matrix.row(1)),
        vector.dot(matrix.row(2)),
    )
}

/// Makes each triangle one half of a quad that is a pixel wide.
#[inline(always)]
fn widen<S: Simd>(corners: &mut [V3<S>; 3], is_second: Mask<S>, flags: u32, focal_px: f32) {
    let simd = corners[0].x.simd;
    let one = Floats::splat(simd, 1.0);
    let half = is_second.select(one, -one);
    let mut along = V3::simd_from(simd, Vec3::X);
    let mut across = V3::simd_from(simd, Vec3::Y);
    if flags & LINES != 0 {
        along = V3::simd_from(simd, 0.0);
        across = (corners[0].cross(corners[1]) * Vec3::new(1.0, 1.0, 0.0)).normalize();
    }
    let signs = [[-one, -one], [one, half], [-half, one]];
    for (corner, [forward, sideways]) in corners.iter_mut().zip(signs) {
        *corner = *corner + (along * forward + across * sideways) * (corner.z * (0.5 / focal_px));
    }
}
