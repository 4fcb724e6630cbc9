//! Scans, a model and an environment that are generated, so that no file is needed.
//!
//! Each surface of a scan is a function of two parameters, covered with flat splats. Diffuse light and
//! shadows are baked into the base colour, and the highlight into the SH bands, so it slides over
//! the surface as the camera moves.

mod amphora;
mod boat;
mod islet;
mod still_life;
mod studio;

use std::f32::consts::PI;

pub use amphora::amphora;
pub(crate) use boat::boat;
use glam::{Quat, Vec2, Vec3, vec3};
pub(crate) use islet::islet;
pub use still_life::still_life;
pub(crate) use studio::studio;

use crate::memory::OutOfMemory;
use crate::scan::sh::sh_basis;
use crate::scan::{ScanBuilder, Splat};

const TOWARD_LIGHT: Vec3 = vec3(-0.48, 0.72, 0.501);

struct Material {
    /// Linear.
    albedo: Vec3,
    gloss: f32,
}

/// Spreads splats evenly over the parameters of a surface, whose normal is along ∂u × ∂v.
/// `light` gives the direct and the ambient light at a point with a normal.
fn cover(
    builder: &mut ScanBuilder<'_>,
    count: usize,
    surface: impl Fn(Vec2) -> Vec3 + Sync,
    material: impl Fn(Vec2, Vec3) -> Material + Sync,
    light: fn(Vec3, Vec3) -> (f32, f32),
) -> Result<(), OutOfMemory> {
    const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
    const STEP: f32 = 1e-3;
    builder.extend(count, |index| {
        let uv = Vec2::new(
            (index as f64 * GOLDEN_RATIO).fract() as f32,
            (index as f32 + 0.5) / count as f32,
        );
        let at = surface(uv);
        let v_step = STEP.copysign(0.5 - uv.y);
        let area = ((surface(uv + Vec2::X * STEP) - at) / STEP)
            .cross((surface(uv + Vec2::Y * v_step) - at) / v_step);
        let normal = area.normalize_or(Vec3::Y);
        let spacing = (area.length() / count as f32).sqrt();
        let Material { albedo, gloss } = material(uv, at);
        let (sun, sky) = light(at, normal);
        let linear =
            albedo * (vec3(1.0, 0.94, 0.84) * 1.15 * sun + vec3(0.9, 0.95, 1.1) * 0.3 * sky);
        let colour = linear.powf(1.0 / 2.2);
        let (mean, sh) = highlight(
            TOWARD_LIGHT.reflect(normal),
            (1.0 - colour).max(Vec3::ZERO) * gloss * sun,
        );
        Splat {
            centre: at.as_dvec3(),
            scale: vec3(0.8, 0.8, 0.1) * spacing,
            rotation: Quat::from_rotation_arc(Vec3::Z, normal),
            opacity: 0.92,
            colour: colour + mean,
            sh,
        }
    })
}

/// The narrowest lobe that three bands make without ringing, peaking at `colour` for a view along
/// `direction`.
fn highlight(direction: Vec3, colour: Vec3) -> (Vec3, [[f32; 3]; 15]) {
    const BAND_WEIGHTS: [f32; 4] = [0.09, 0.28, 0.35, 0.28];
    let basis = sh_basis(direction.x, direction.y, direction.z);
    let coefficient = |index: usize| {
        let band = (index + 1).isqrt();
        (colour * basis[index] * BAND_WEIGHTS[band] * 4.0 * PI / (2 * band + 1) as f32).to_array()
    };
    (colour * BAND_WEIGHTS[0], std::array::from_fn(coefficient))
}

fn smooth(value: f32) -> f32 {
    glam::FloatExt::smoothstep(value, 0.0, 1.0)
}
