//! A bounding volume hierarchy over a mesh's triangles: halves of their Morton order.

use std::ops::Range;

use glam::{DAffine3, Vec3};

use super::{Bounds, overlap, placed};
use crate::boxes::{Corner, around};
use crate::mesh::Mesh;

const LEAF_TRIANGLES: usize = 8;
const MORTON_BITS: u32 = 10;

pub(super) struct Bvh {
    pub(super) mesh: Mesh,
    /// Each triangle's Morton code, over its index.
    order: Vec<u64>,
    /// The root is at 1, and the children of node n are at 2n and 2n + 1.
    nodes: Vec<[Vec3; 2]>,
}

impl Bvh {
    pub(super) fn new(mesh: Mesh) -> Self {
        let [low, high] = mesh.bounds();
        let per_unit = ((1 << MORTON_BITS) - 1) as f32 / (high - low).max_element();
        let key = |(triangle, index): (&[u32; 3], u64)| {
            let corners = triangle.map(|it| mesh.vertices()[it as usize].position);
            let cell = ((corners.iter().sum::<Vec3>() / 3.0 - low) * per_unit).as_u64vec3();
            let interleave = |code: u64, bit: u32| {
                let bits = cell >> bit & 1;
                code << 3 | bits.x << 2 | bits.y << 1 | bits.z
            };
            (0..MORTON_BITS).rev().fold(0, interleave) << 32 | index
        };
        let mut order = Vec::from_iter(mesh.triangles().iter().zip(0..).map(key));
        order.sort_unstable();
        let leaves = order.len().div_ceil(LEAF_TRIANGLES).next_power_of_two();
        let mut bvh = Self {
            nodes: vec![Default::default(); 2 * leaves],
            order,
            mesh,
        };
        bvh.fit(1, 0..bvh.order.len());
        bvh
    }

    fn fit(&mut self, node: usize, range: Range<usize>) -> [Vec3; 2] {
        self.nodes[node] = match halves(&range) {
            Some([left, right]) => {
                Corner::union(self.fit(2 * node, left), self.fit(2 * node + 1, right))
            }
            None => {
                let triangles = self.order[range].iter().map(|&key| key as u32 as usize);
                let vertices = triangles.flat_map(|index| self.mesh.triangles()[index]);
                let positions = vertices.map(|it| [self.mesh.vertices()[it as usize].position; 2]);
                around(positions).unwrap_or_default()
            }
        };
        self.nodes[node]
    }

    /// Visits each triangle that may meet a box, once the mesh has been moved by `place`.
    pub(super) fn near(&self, place: &DAffine3, bounds: &Bounds, visit: &mut dyn FnMut(u32)) {
        self.descend(1, 0..self.order.len(), place, bounds, visit);
    }

    fn descend(
        &self,
        node: usize,
        range: Range<usize>,
        place: &DAffine3,
        bounds: &Bounds,
        visit: &mut dyn FnMut(u32),
    ) {
        let own = self.nodes[node].map(|corner| corner.as_dvec3());
        if !overlap(&placed(*place, own), bounds) {
            return;
        }
        match halves(&range) {
            Some([left, right]) => {
                self.descend(2 * node, left, place, bounds, visit);
                self.descend(2 * node + 1, right, place, bounds, visit);
            }
            None => self.order[range].iter().for_each(|&key| visit(key as u32)),
        }
    }
}

/// `None` for a leaf.
fn halves(range: &Range<usize>) -> Option<[Range<usize>; 2]> {
    let middle = range.start.midpoint(range.end);
    (range.len() > LEAF_TRIANGLES).then_some([range.start..middle, middle..range.end])
}
