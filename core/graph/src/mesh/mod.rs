//! Meshes of triangles, lines or points, and their materials.

mod bitmap;
mod environment;
mod material;
mod shapes;

use std::sync::Arc;

pub use bitmap::{Bitmap, Encoding, MipLevel, from_shared_exponent, shared_exponent};
pub use environment::Environment;
use glam::{Vec2, Vec3};
pub use material::{AlphaMode, Filter, Map, Material, Shading, Wrap};
pub use tidemark_layout::materials::Factors;
use tidemark_layout::materials::{CASTS_SHADOW, DOUBLE_SIDED, LINES, POINTS};
use tidemark_layout::meshes::VERTEX_WORDS;

use crate::boxes::around;

/// A mesh vertex. The default is white.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Vertex {
    /// Its position.
    pub position: Vec3,
    /// Zero selects the face normal.
    pub normal: Vec3,
    /// Its texture coordinates, from the top left.
    pub uv: Vec2,
    /// A second set of them.
    pub second_uv: Vec2,
    /// Colour and alpha, as [`root_bytes`](crate::colour::root_bytes) gives them.
    pub colour: [u8; 4],
    /// glTF's tangent and its handedness, times 127. Zero derives it from the texture coordinates.
    pub tangent: [i8; 4],
}

const _: () = assert!(size_of::<Vertex>() == 4 * VERTEX_WORDS as usize);

impl Default for Vertex {
    fn default() -> Self {
        Self {
            colour: [255; 4],
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

/// Triangles, lines or points of one material. Clones share their geometry until one is deformed.
#[derive(Clone)]
pub struct Mesh {
    /// Their material.
    pub material: Material,
    vertices: Arc<Vec<Vertex>>,
    triangles: Arc<Vec<[u32; 3]>>,
    /// [`LINES`], [`POINTS`] or 0.
    topology: u32,
    bounds: [Vec3; 2],
    has_colours: bool,
    is_deformed: bool,
}

impl Mesh {
    /// `None` if a triangle names a vertex that is not there, or a position is not finite.
    pub fn new(
        vertices: Vec<Vertex>,
        triangles: Vec<[u32; 3]>,
        material: Material,
    ) -> Option<Self> {
        let is_sound = triangles
            .as_flattened()
            .iter()
            .all(|&index| (index as usize) < vertices.len())
            && vertices.iter().all(|vertex| vertex.position.is_finite());
        is_sound.then(|| Self::from_sound(vertices, triangles, material))
    }

    /// Lines that are one pixel wide. It fails as [`new`](Self::new) does.
    pub fn lines(vertices: Vec<Vertex>, lines: &[[u32; 2]], material: Material) -> Option<Self> {
        let halves = |&[start, end]: &[u32; 2]| [[start, end, end], [start, end, start]];
        Some(Self {
            topology: LINES,
            ..Self::new(vertices, lines.iter().flat_map(halves).collect(), material)?
        })
    }

    /// Points of one pixel each. It fails as [`new`](Self::new) does.
    pub fn points(vertices: Vec<Vertex>, points: &[u32], material: Material) -> Option<Self> {
        let halves = |&point: &u32| [[point; 3]; 2];
        Some(Self {
            topology: POINTS,
            ..Self::new(vertices, points.iter().flat_map(halves).collect(), material)?
        })
    }

    fn from_sound(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>, material: Material) -> Self {
        Self {
            material,
            bounds: bounds_of(&vertices),
            has_colours: has_colours(&vertices),
            vertices: Arc::new(vertices),
            triangles: Arc::new(triangles),
            topology: 0,
            is_deformed: false,
        }
    }

    /// Edits the vertices, as skinning and morphing do. A position that is left not finite moves to
    /// the origin.
    pub fn deform(&mut self, edit: impl FnOnce(&mut [Vertex])) {
        let vertices = Arc::make_mut(&mut self.vertices);
        edit(vertices);
        for vertex in vertices {
            if !vertex.position.is_finite() {
                vertex.position = Vec3::ZERO;
            }
        }
        self.bounds = bounds_of(&self.vertices);
        self.has_colours = has_colours(&self.vertices);
        self.is_deformed = true;
    }

    /// Whether any vertex is not opaque white.
    pub fn has_colours(&self) -> bool {
        self.has_colours
    }

    /// Whether it has been [deformed](Self::deform), and so is likely to change in every frame.
    pub fn is_deformed(&self) -> bool {
        self.is_deformed
    }

    /// Its flags and its material's, as kernels read them.
    #[inline]
    pub fn flags(&self) -> u32 {
        match self.topology {
            0 => self.material.flags(),
            topology => self.material.flags() & !CASTS_SHADOW | topology | DOUBLE_SIDED,
        }
    }

    /// The vertices.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Indices of [`vertices`](Self::vertices). A line or a point is two triangles with no area,
    /// which kernels widen on screen.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The minimum and maximum corner of its bounding box.
    pub fn bounds(&self) -> [Vec3; 2] {
        self.bounds
    }
}

fn has_colours(vertices: &[Vertex]) -> bool {
    vertices.iter().any(|vertex| vertex.colour != [255; 4])
}

fn bounds_of(vertices: &[Vertex]) -> [Vec3; 2] {
    around(vertices.iter().map(|vertex| [vertex.position; 2])).unwrap_or_default()
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Mesh({} triangles)", self.triangles.len())
    }
}
