//! The attributes of sixteen triangles, and their perspective-correct interpolation.

use fearless_simd::prelude::*;
use tidemark_layout::meshes::MeshView;

use super::placed::{Placed, splat_words, words};
use crate::simd::*;

/// Each array has an element for each corner.
pub(super) struct Corners<S: Simd> {
    numbers: [u32; LANES],
    /// The normals of the planes through the eye and the edge opposite each corner, and of the
    /// triangle itself, in view space.
    opposite: [V3<S>; 3],
    whole: V3<S>,
    /// 1 where the eye sees the side from which the corners run anticlockwise, and else −1.
    pub(super) side: Floats<S>,
    /// In the mesh's space, as are the normals.
    pub(super) positions: [V3<S>; 3],
    pub(super) normals: [V3<S>; 3],
    /// The second set, the colours and the tangents are loaded only if the draw reads them.
    pub(super) uv_sets: [[V2<S>; 3]; 2],
    pub(super) colours: [Ints<S>; 3],
    pub(super) tangents: [Ints<S>; 3],
}

/// A pixel's barycentrics.
#[derive(Clone, Copy)]
pub(super) struct Barycentrics<S: Simd> {
    /// Outside the triangle, some are negative.
    pub(super) exact: V3<S>,
    /// Their derivatives along a row and down a column.
    pub(super) steps: [V3<S>; 2],
}

impl<S: Simd> Corners<S> {
    /// Loads triangles of one draw, unless `cache` holds them already.
    #[inline(always)]
    pub(super) fn load<'a>(
        simd: S,
        view: &MeshView,
        placed: &Placed<'_>,
        numbers: &[u32; LANES],
        cache: &'a mut Option<Self>,
    ) -> &'a Self {
        let corners = cache.get_or_insert_with(|| Self::empty(simd));
        let held = Words::load_array(simd, corners.numbers);
        if held.simd_ne(Words::load_array(simd, *numbers)).any_true() {
            corners.numbers = *numbers;
            outlined(
                simd,
                #[inline(always)]
                || corners.gather(simd, view, placed),
            );
        }
        corners
    }

    #[inline(never)]
    fn empty(simd: S) -> Self {
        let zero = V3::simd_from(simd, 0.0);
        Self {
            numbers: [u32::MAX; LANES],
            opposite: [zero; 3],
            whole: zero,
            side: zero.x,
            positions: [zero; 3],
            normals: [zero; 3],
            uv_sets: [[zero.xz(); 3]; 2],
            colours: [zero.x.bitcast(); 3],
            tangents: [zero.x.bitcast(); 3],
        }
    }

    /// In place, since it is too large to move.
    #[inline(always)]
    fn gather(&mut self, simd: S, view: &MeshView, placed: &Placed<'_>) {
        let numbers = Words::load_array(simd, self.numbers);
        let last = numbers.reduce_max();
        if numbers.simd_eq(last).all_true() {
            for (corner, vertex) in placed.corners(last).into_iter().enumerate() {
                self.fill(
                    corner,
                    placed,
                    #[inline(always)]
                    |index| splat_words(simd, vertex, index),
                );
            }
        } else {
            for (corner, vertices) in placed.vertices(&self.numbers).iter().enumerate() {
                self.fill(
                    corner,
                    placed,
                    #[inline(always)]
                    |index| words(simd, vertices, index),
                );
            }
        }

        let [mut a, mut b, mut c] = placed.in_view(view, &self.positions, numbers);
        let volume = a.dot((b - a).cross(c - a));
        self.side = Floats::splat(simd, 1.0).copysign(volume * -view.handedness);
        // An orthographic view has no perspective to correct.
        if view.far > 0.0 {
            a = a * (1.0 / a.z);
            b = b * (1.0 / b.z);
            c = c * (1.0 / c.z);
        }
        self.opposite = [b.cross(c - b), c.cross(a - c), a.cross(b - a)];
        self.whole = (b - a).cross(c - a);
    }

    /// `words` gives a corner's vertices, four words at a time.
    #[inline(always)]
    fn fill(
        &mut self,
        corner: usize,
        placed: &Placed<'_>,
        words: impl Fn(usize) -> [Floats<S>; 4],
    ) {
        let [x, y, z, normal_x] = words(0);
        self.positions[corner] = V3::new(x, y, z);
        let [normal_y, normal_z, u, v] = words(1);
        self.normals[corner] = V3::new(normal_x, normal_y, normal_z);
        self.uv_sets[0][corner] = V2::new(u, v);
        if placed.reads_whole_vertices {
            let [u, v, colour, tangent] = words(2);
            self.uv_sets[1][corner] = V2::new(u, v);
            self.colours[corner] = colour.bitcast();
            self.tangents[corner] = tangent.bitcast();
        }
    }

    /// `at` is a pixel's offset from the view axis.
    #[inline(always)]
    pub(super) fn barycentrics(&self, at: V2<S>, focal_px: f32) -> Barycentrics<S> {
        let ray = V3::new(at.x, at.y, Floats::splat(at.x.simd, focal_px));
        let whole = ray.dot(self.whole);
        let scale = whole.simd_eq(0.0).select(whole + 1.0, 1.0 / whole);
        let [a, b, c] = self.opposite;
        let exact = V3::new(ray.dot(a), ray.dot(b), ray.dot(c)) * scale;
        let across = exact.mul_add(-self.whole.x, V3::new(a.x, b.x, c.x));
        let down = exact.mul_add(-self.whole.y, V3::new(a.y, b.y, c.y));
        Barycentrics {
            exact,
            steps: [across * scale, down * scale],
        }
    }

    /// A normal of the triangle, in the mesh's space.
    #[inline(always)]
    pub(super) fn face(&self) -> V3<S> {
        outlined(
            self.side.simd,
            #[inline(always)]
            || {
                let [a, b, c] = self.positions;
                (b - a).normalize().cross((c - a).normalize()).normalize()
            },
        )
    }
}

#[inline(always)]
pub(super) fn blend<S: Simd>([a, b, c]: &[V3<S>; 3], weights: V3<S>) -> V3<S> {
    a.mul_add(weights.x, b.mul_add(weights.y, *c * weights.z))
}

#[inline(always)]
pub(super) fn blend_uv<S: Simd>([a, b, c]: &[V2<S>; 3], weights: V3<S>) -> V2<S> {
    a.mul_add(weights.x, b.mul_add(weights.y, *c * weights.z))
}
