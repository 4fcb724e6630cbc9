//! An environment's upper half, as the water's sky: a stereographic projection, which has no seam.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use tidemark_layout::water::sky::SKY_PICTURE_RADIUS;

use crate::mesh::{Bitmap, Environment, from_shared_exponent};
use crate::{Runtime, Texture, Versioned};

const MAX_LEVEL: u32 = 10;
/// It keeps a reflection within a half float.
const MAX_RADIANCE: f32 = 10_000.0;

/// On the water's entity, while the world has an environment.
pub(crate) struct SkyPicture {
    pub(crate) texture: Versioned<Texture>,
    /// That of the environment's radiance.
    pub(crate) generation: u64,
}

impl SkyPicture {
    pub(crate) fn new(environment: &Environment, runtime: &Runtime) -> Self {
        let bitmap = &*environment.radiance;
        let level = bitmap.size().x.ilog2().min(MAX_LEVEL);
        let side = (1 << level) as f32;
        let mut texture = Texture::new(level);
        runtime.for_each(texture.rows_mut().enumerate(), |(y, row)| {
            for (x, texel) in row.iter_mut().enumerate() {
                let uv = (Vec2::new(x as f32, y as f32) + 0.5) / side;
                let light = toward(bitmap, (uv - 0.5) / SKY_PICTURE_RADIUS);
                *texel = light.min(Vec3::splat(MAX_RADIANCE)).extend(0.0).into();
            }
        });
        texture.reduce();
        Self {
            texture: Versioned::new(texture),
            generation: environment.radiance.generation(),
        }
    }
}

/// The radiance at a point of the projection. Outside the horizon, it is the horizon's.
fn toward(bitmap: &Bitmap, point: Vec2) -> Vec3 {
    let level = bitmap.levels()[0];
    let size = level.size.as_vec2();
    let from_zenith = 2.0 * point.length().atan();
    let column = ((point.y.atan2(point.x) / TAU + 0.5) * size.x - 0.5).rem_euclid(size.x);
    let row = (from_zenith / PI * size.y - 0.5).clamp(0.0, size.y / 2.0 - 1.0);
    // A level repeats its first column after its last.
    let column = column.min(size.x.next_down());
    let texel = |index: usize| from_shared_exponent(bitmap.texels()[level.start + index]);
    let in_row = |row: usize| {
        let first = row * level.stride() + column as usize;
        texel(first).lerp(texel(first + 1), column.fract())
    };
    in_row(row as usize).lerp(in_row(row as usize + 1), row.fract())
}
