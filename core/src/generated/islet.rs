//! An islet of sand and boulders, whose shore shelves into deep water.

use std::f32::consts::{PI, TAU};

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles, vec3};

use super::{Material, TOWARD_LIGHT, cover, smooth};
use crate::Runtime;
use crate::memory::OutOfMemory;
use crate::scan::{Scan, ScanBuilder, Traits};

const RADIUS: f32 = 16.0;
/// The centre (x, z) and the radius of each.
const BOULDERS: [Vec3; 12] = [
    vec3(-0.9, -0.9, 1.15),
    vec3(0.55, -1.5, 0.8),
    vec3(-2.1, 0.1, 0.62),
    vec3(-2.9, 1.3, 0.5),
    vec3(-2.2, 2.0, 0.27),
    vec3(1.7, -0.9, 0.42),
    vec3(3.1, -0.3, 0.66),
    vec3(3.6, 0.7, 0.36),
    vec3(1.9, 2.9, 0.42),
    vec3(2.5, 3.2, 0.22),
    vec3(-1.0, 4.3, 0.3),
    vec3(0.5, 0.4, 0.16),
];
/// A boulder's height over its width.
const SQUASH: f32 = 0.78;

/// About 500,000 splats of SH degree 0, y-up, with its shoreline at y = 0 and 2.5 m out.
pub(crate) fn islet(runtime: &Runtime) -> Result<Scan, OutOfMemory> {
    let mut builder = ScanBuilder::new(0, runtime);
    let ground = |uv: Vec2| {
        // Splats are densest near the shore.
        let radius = 5.5 * uv.y.sqrt() + (RADIUS - 5.5) * uv.y.powi(8);
        on_ground(Vec2::from_angle(TAU * uv.x) * radius)
    };
    cover(&mut builder, 300_000, ground, sand, light)?;
    for boulder in BOULDERS {
        let surface = |uv: Vec2| {
            let down = Vec2::from_angle(0.72 * PI * uv.y.sqrt());
            let around = Vec2::from_angle(TAU * uv.x) * down.y;
            let outward = vec3(around.x, down.x, around.y);
            let lumps = fractal(outward * 1.2 + boulder * 7.0, 5);
            middle(boulder) + outward * vec3(1.0, SQUASH, 1.0) * boulder.z * (0.62 + 0.8 * lumps)
        };
        let count = 45_000.0 * boulder.z * boulder.z + 2000.0;
        cover(&mut builder, count as usize, surface, granite, light)?;
    }
    builder.finish(Traits::default())
}

fn on_ground(at: Vec2) -> Vec3 {
    let radius = at.length();
    let shelf = 0.42 - 0.17 * radius - 0.12 * (radius - 6.0).max(0.0).powi(2);
    let dunes = 0.45 * (fractal(at.extend(3.0) * 0.45, 3) - 0.5);
    let bends = 5.0 * noise(at.extend(9.0) * 0.9);
    let ridges = 0.007 * (26.0 * radius + bends).sin() * smooth(-4.0 * (shelf + dunes));
    vec3(
        at.x,
        shelf + dunes + ridges - 0.15 * smooth(1.0 - radius),
        at.y,
    )
}

fn middle(boulder: Vec3) -> Vec3 {
    let ground = 0.42 - 0.17 * boulder.xy().length();
    vec3(boulder.x, ground + 0.25 * boulder.z, boulder.y)
}

fn sand(_: Vec2, at: Vec3) -> Material {
    let grains = 0.8 + 0.25 * noise(at * 37.0) + 0.15 * noise(at * 2.0);
    let weed = smooth((fractal(at * 0.8, 4) - 0.53) * 14.0) * smooth(-2.0 * at.y - 0.6);
    let blades = vec3(0.04, 0.09, 0.03) * (0.4 + 1.4 * noise(at * 19.0));
    Material {
        albedo: (vec3(0.66, 0.55, 0.38) * grains).lerp(blades, weed),
        gloss: 0.0,
    }
}

fn granite(_: Vec2, at: Vec3) -> Material {
    let tone = 0.45 + 0.8 * fractal(at * 3.0, 4) + 0.3 * noise(at * 45.0);
    let lichen = smooth((fractal(at * 2.2 + 5.0, 4) - 0.56) * 20.0) * smooth(3.0 * at.y - 1.2);
    let algae = smooth((0.3 * noise(at * 7.0) - at.y) * 7.0);
    let rock = vec3(0.36, 0.32, 0.28).lerp(vec3(0.52, 0.36, 0.10), 0.7 * lichen);
    Material {
        albedo: rock.lerp(vec3(0.13, 0.15, 0.07), 0.7 * algae) * tone,
        gloss: 0.0,
    }
}

/// Each boulder shades as a soft ellipsoid.
fn light(at: Vec3, normal: Vec3) -> (f32, f32) {
    let mut sun = normal.dot(TOWARD_LIGHT).max(0.0);
    let mut sky = 1.1 + 0.4 * normal.y;
    let stretch = vec3(1.0, SQUASH.recip(), 1.0);
    let toward_light = (TOWARD_LIGHT * stretch).normalize();
    for boulder in BOULDERS {
        let offset = (middle(boulder) - at) * stretch / boulder.z;
        let facing = smooth(2.0 * offset.normalize_or_zero().dot(normal) + 0.7);
        let ahead = offset.dot(toward_light).max(0.0);
        let miss = offset.distance(toward_light * ahead);
        sun *= 1.0 - smooth(6.0 * (1.05 - miss)) * smooth(4.0 * ahead);
        sky *= 1.0 - 0.55 * facing / offset.length_squared().max(1.0);
    }
    (sun, sky)
}

/// Value noise, from 0 to 1.
fn noise(at: Vec3) -> f32 {
    let cell = at.floor();
    let eased = (at - cell).map(smooth);
    let corner = |index: i32| {
        let step = IVec3::new(index & 1, index >> 1 & 1, index >> 2);
        let weights = Vec3::select(step.cmpeq(IVec3::ONE), eased, 1.0 - eased);
        let lattice = (cell.as_ivec3() + step).as_uvec3();
        let mixed =
            lattice.x ^ lattice.y.wrapping_mul(19_349_663) ^ lattice.z.wrapping_mul(83_492_791);
        let mixed = mixed.wrapping_mul(0x9e37_79b9);
        let bits = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16;
        weights.element_product() * bits as f32 / 65_535.0
    };
    (0..8).map(corner).sum()
}

fn fractal(at: Vec3, octaves: u32) -> f32 {
    let octave = |index: u32| {
        let frequency = (1 << index) as f32;
        (noise(at * frequency + 0.37 * frequency) - 0.5) / (2.0 * frequency)
    };
    0.5 + (0..octaves).map(octave).sum::<f32>()
}
