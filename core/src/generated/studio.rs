//! A photographer's studio, as an environment: soft boxes in a grey room.

use glam::{UVec2, Vec2, Vec3};

use crate::Runtime;
use crate::memory::OutOfMemory;
use crate::mesh::Environment;

/// Its edges are soft, so half of the width that an environment keeps will do.
const SIZE: UVec2 = UVec2::new(Environment::MIN_WIDTH / 2, Environment::MIN_WIDTH / 4);

/// Keeps a white model under the tone curve's shoulder, where it would lose its shading.
const BRIGHTNESS: f32 = 0.68;

/// The room's radiance.
const FLOOR: f32 = 0.22;
const WALLS: f32 = 0.4;
const CEILING: f32 = 0.55;

/// A rectangle of light that faces the origin from a distance of 1.
struct SoftBox {
    toward: Vec3,
    half_size: Vec2,
    radiance: Vec3,
}

/// A warm key and a cool fill in front, a light overhead, and two strips behind for the rim. The
/// camera goes all the way round, so no side is left dark.
const SOFT_BOXES: [SoftBox; 5] = [
    soft_box([0.6, 0.65, 0.7], [0.36, 0.28], [5.6, 5.4, 5.1]),
    soft_box([-0.9, 0.25, 0.55], [0.3, 0.42], [2.0, 2.1, 2.3]),
    soft_box([-0.1, 1.0, -0.15], [0.42, 0.22], [2.4, 2.4, 2.4]),
    soft_box([-0.6, 0.35, -0.85], [0.14, 0.48], [4.4, 4.4, 4.6]),
    soft_box([0.85, 0.2, -0.6], [0.14, 0.48], [3.4, 3.3, 3.2]),
];

const fn soft_box(toward: [f32; 3], half_size: [f32; 2], radiance: [f32; 3]) -> SoftBox {
    SoftBox {
        toward: Vec3::from_array(toward),
        half_size: Vec2::from_array(half_size),
        radiance: Vec3::from_array(radiance),
    }
}

impl SoftBox {
    /// How much of its radiance comes from a direction.
    fn coverage(&self, direction: Vec3) -> f32 {
        const EDGE: f32 = 0.05;
        let ahead = self.toward.normalize();
        let depth = direction.dot(ahead);
        if depth < 0.5 {
            return 0.0;
        }
        let right = ahead.cross(Vec3::Y).normalize();
        let at = Vec2::new(direction.dot(right), direction.dot(right.cross(ahead))) / depth;
        let inside = (self.half_size - at.abs()) / EDGE + 0.5;
        inside.clamp(Vec2::ZERO, Vec2::ONE).element_product()
    }
}

fn radiance(direction: Vec3) -> Vec3 {
    let below = (-4.0 * direction.y).clamp(0.0, 1.0);
    let above = direction.y.max(0.0);
    let room = WALLS + (FLOOR - WALLS) * below + (CEILING - WALLS) * above;
    let lights = SOFT_BOXES
        .iter()
        .map(|it| it.radiance * it.coverage(direction));
    (lights.sum::<Vec3>() + room) * BRIGHTNESS
}

pub(crate) fn studio(runtime: &Runtime) -> Result<Environment, OutOfMemory> {
    let texels = (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| UVec2::new(x, y)));
    let pixels = Vec::from_iter(texels.map(|at| radiance(Environment::direction(at, SIZE))));
    Environment::new(SIZE, &|index| pixels[index], runtime)
}
