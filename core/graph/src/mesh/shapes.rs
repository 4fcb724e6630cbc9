//! A box, a sphere and a plane. Each is white, one unit across, and centred on its origin.

use std::f32::consts::{PI, TAU};

use glam::{UVec2, Vec2, Vec3};

use super::{Material, Mesh, Vertex};

#[derive(Default)]
struct Patches {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Patches {
    /// `surface` gives the position and normal at each (u, v). Seen from outside, u runs right and
    /// v down.
    fn add(&mut self, cells: UVec2, surface: impl Fn(Vec2) -> (Vec3, Vec3)) {
        for (x, y) in (0..=cells.y).flat_map(|y| (0..=cells.x).map(move |x| (x, y))) {
            let here = self.vertices.len() as u32;
            let uv = UVec2::new(x, y).as_vec2() / cells.as_vec2();
            let (position, normal) = surface(uv);
            self.vertices.push(Vertex {
                position,
                normal,
                uv,
                ..Vertex::default()
            });
            if x < cells.x && y < cells.y {
                let below = here + cells.x + 1;
                self.triangles
                    .extend([[here, below, here + 1], [here + 1, below, below + 1]]);
            }
        }
    }

    fn add_square(&mut self, normal: Vec3, offset: f32) {
        let down = if normal.y == 0.0 {
            Vec3::NEG_Y
        } else {
            Vec3::Z * normal.y
        };
        self.add(UVec2::ONE, |uv| {
            (
                normal * offset + normal.cross(down) * (uv.x - 0.5) + down * (uv.y - 0.5),
                normal,
            )
        });
    }

    fn finish(self, double_sided: bool) -> Mesh {
        Mesh::from_sound(
            self.vertices,
            self.triangles,
            Material {
                double_sided,
                ..Material::default()
            },
        )
    }
}

impl Mesh {
    /// A cube, with the whole texture on each face.
    pub fn cube() -> Self {
        let mut patches = Patches::default();
        Vec3::AXES
            .into_iter()
            .flat_map(|axis| [axis, -axis])
            .for_each(|normal| patches.add_square(normal, 0.5));
        patches.finish(false)
    }

    /// A UV sphere, with an equirectangular texture mapping.
    pub fn sphere() -> Self {
        let mut patches = Patches::default();
        patches.add(UVec2::new(48, 24), |uv| {
            let around = Vec2::from_angle(TAU * uv.x.fract());
            let down = Vec2::from_angle(PI * uv.y);
            let normal = Vec3::new(
                -around.y * down.y.max(0.0),
                down.x,
                -around.x * down.y.max(0.0),
            );
            (normal / 2.0, normal)
        });
        patches.finish(false)
    }

    /// A horizontal, double-sided square.
    pub fn plane() -> Self {
        let mut patches = Patches::default();
        patches.add_square(Vec3::Y, 0.0);
        patches.finish(true)
    }
}
