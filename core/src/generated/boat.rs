//! A small sloop.

use glam::{DAffine3, UVec2, Vec2, Vec3, vec3};

use crate::Versioned;
use crate::colour::root_bytes;
use crate::components::Model;
use crate::formats::model::ModelPart;
use crate::mesh::{Material, Mesh, Shading, Vertex};
use crate::turns::circle;

const LENGTH: f32 = 5.0;
const WHITE: Vec3 = vec3(0.85, 0.83, 0.78);
const NAVY: Vec3 = vec3(0.02, 0.06, 0.18);
const RED: Vec3 = vec3(0.40, 0.04, 0.03);
const TEAK: Vec3 = vec3(0.42, 0.22, 0.09);
const CANVAS: Vec3 = vec3(0.86, 0.78, 0.64);
/// The part of its colour that a sail gives off, since light comes through it.
const TRANSLUCENCY: f32 = 0.12;

/// Five metres long, with its bow toward −z. With a density of 0.3 it floats about at y = 0.
pub(crate) fn boat() -> Model {
    let mut body = Surfaces::default();
    let strakes = [
        (0.0, 0.56, RED),
        (0.56, 0.63, NAVY),
        (0.63, 0.95, WHITE),
        (0.95, 1.0, TEAK),
    ];
    for side in [-1.0, 1.0] {
        for (low, high, colour) in strakes {
            let planking = |along, up: f32| hull(along, low + (high - low) * up, side);
            body.add([32, 6], colour, &|uv| planking(uv.x, uv.y));
            body.add([1, 6], colour, &|uv| {
                planking(0.0, uv.y) * vec3(uv.x, 1.0, 1.0)
            });
        }
    }
    body.add([32, 6], TEAK, &|uv| {
        let across = 2.0 * uv.y - 1.0;
        let edge = hull(uv.x, 1.0, 1.0);
        vec3(across, 1.0, 1.0) * edge + Vec3::Y * 0.06 * edge.x * (1.0 - across * across)
    });
    for (low, high, colour) in [(0.0, 0.3, WHITE), (0.3, 0.42, NAVY), (0.42, 1.0, WHITE)] {
        body.add([24, 6], colour, &|uv| {
            cabin(uv.x, low + (high - low) * uv.y)
        });
    }

    let bow = hull(1.0, 1.0, 1.0);
    let masthead = vec3(0.0, 6.0, -0.65);
    let gooseneck = masthead.with_y(1.25);
    let clew = vec3(0.9, 1.3, 2.1);
    body.add_spar(masthead.with_y(0.4), masthead, 0.04, TEAK);
    body.add_spar(gooseneck, clew, 0.032, TEAK);
    body.add_spar(vec3(0.0, 0.55, 2.5), vec3(-0.15, 0.8, 1.5), 0.02, TEAK);
    for foot in [bow, hull(0.58, 1.0, 1.0), hull(0.58, 1.0, -1.0)] {
        body.add_spar(foot, masthead, 0.007, NAVY);
    }
    let mut sails = Surfaces::default();
    sails.add_sail(gooseneck, clew, masthead.with_y(5.9));
    sails.add_sail(
        bow.lerp(masthead, 0.03),
        vec3(0.7, 1.0, -0.45),
        bow.lerp(masthead, 0.85),
    );
    Model::new(vec![
        body.part(0.45, Vec3::ZERO),
        sails.part(0.9, CANVAS * TRANSLUCENCY),
    ])
}

/// `along` runs from the stern to the bow, and `up` from the keel to the sheer.
fn hull(along: f32, up: f32, side: f32) -> Vec3 {
    let square = along * along;
    let beam = 0.92 * (1.0 - square * square) * (0.68 + 0.9 * along * (1.0 - 0.7 * along));
    let sheer = 0.45 + 0.7 * (along - 0.3) * (along - 0.3);
    let keel = -0.38 * (1.0 - square * square * square) * (0.55 + 1.3 * along - square);
    let section = circle(f64::from(up) / 4.0);
    let height = sheer + (keel - sheer) * section.x;
    let rake = 0.5 * square * section.x;
    vec3(
        side * beam * section.y,
        height,
        LENGTH * (0.5 - along) + rake,
    )
}

/// A dome with squared shoulders.
fn cabin(turns: f32, up: f32) -> Vec3 {
    let squared = |it: Vec2| it / (it * it).length().sqrt();
    let plan = squared(circle(turns.into()));
    let profile = squared(circle(f64::from(up) / 4.0));
    vec3(
        0.5 * plan.x * profile.x,
        0.46 + 0.42 * profile.y,
        0.85 * plan.y * profile.x + 0.05,
    )
}

#[derive(Default)]
struct Surfaces {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Surfaces {
    fn add(&mut self, cells: [u32; 2], colour: Vec3, surface: &dyn Fn(Vec2) -> Vec3) {
        const STEP: f32 = 0.004;
        let cells = UVec2::from(cells);
        for (x, y) in (0..=cells.y).flat_map(|y| (0..=cells.x).map(move |x| (x, y))) {
            let here = self.vertices.len() as u32;
            let uv = UVec2::new(x, y).as_vec2() / cells.as_vec2();
            // An edge may shrink to a point, which has no normal.
            let inside = uv.clamp(Vec2::splat(2.0 * STEP), Vec2::splat(1.0 - 2.0 * STEP));
            let [u, v] =
                Vec2::AXES.map(|it| surface(inside + it * STEP) - surface(inside - it * STEP));
            self.vertices.push(Vertex {
                position: surface(uv),
                normal: u.cross(v).normalize_or_zero(),
                colour: root_bytes(colour.extend(1.0)),
                ..Vertex::default()
            });
            if x < cells.x && y < cells.y {
                let next = here + cells.x + 1;
                self.triangles
                    .extend([[here, here + 1, next], [here + 1, next + 1, next]]);
            }
        }
    }

    fn add_spar(&mut self, from: Vec3, to: Vec3, radius: f32, colour: Vec3) {
        let (u, v) = (to - from).normalize().any_orthonormal_pair();
        self.add([8, 1], colour, &|uv| {
            let around = circle(uv.x.into()) * radius;
            from.lerp(to, uv.y) + u * around.x + v * around.y
        });
    }

    /// It bellies toward +x.
    fn add_sail(&mut self, tack: Vec3, clew: Vec3, head: Vec3) {
        self.add([10, 14], CANVAS, &|uv| {
            let belly = 1.5 * uv.x * (1.0 - uv.x) * (1.0 - uv.y) * (0.3 + 1.6 * uv.y);
            let roach = uv.x * uv.y * (1.0 - uv.y);
            tack.lerp(clew, uv.x).lerp(head, uv.y) + Vec3::X * belly + (clew - tack) * 0.4 * roach
        });
    }

    fn part(self, roughness: f32, emission: Vec3) -> ModelPart {
        let mut material = Material {
            shading: Shading::Physical,
            double_sided: true,
            ..Material::default()
        };
        material.factors.metallic = 0.0;
        material.factors.roughness = roughness;
        material.factors.emission = emission;
        let mesh = Mesh::new(self.vertices, self.triangles, material);
        ModelPart {
            mesh: Versioned::new(mesh.expect("its surfaces are finite")),
            colour: Vec3::ONE,
            model_from_mesh: DAffine3::IDENTITY,
        }
    }
}
