//! Looks up a cascaded shadow map, with percentage-closer filtering.

use fearless_simd::prelude::*;
use glam::{UVec2, Vec2, Vec4};
use tidemark_graph::MeshesPass;
use tidemark_layout::meshes::{CASCADE_BLEND, Lighting, MAX_CASCADES, SHADOW_BIAS};

use crate::layer::{BLOCK_PIXELS, locate};
use crate::simd::*;

/// A tile's texels, block by block, each with its four samples. A tile with no triangle is empty.
type Tile = Vec<[f32; 4]>;

#[derive(Default)]
pub(crate) struct ShadowMap {
    pub(super) cascades: [Vec<Tile>; MAX_CASCADES as usize],
}

/// The sun's visibility at a point, from the cascades that cover its view depth.
#[inline(always)]
pub(super) fn unshadowed<S: Simd>(
    pass: &MeshesPass,
    map: &ShadowMap,
    point: V3<S>,
    normal: V3<S>,
) -> Floats<S> {
    outlined(
        point.x.simd,
        #[inline(always)]
        || {
            let lighting = &pass.lighting;
            let depth = (point - pass.seen.view.eye).dot(pass.seen.view.forward);
            let mut shadow = Floats::splat(depth.simd, 0.0);
            let mut taken = shadow;
            for (cascade, tiles) in lighting
                .cascades
                .iter()
                .zip(&map.cascades)
                .take(lighting.cascade_count as usize)
            {
                let reached = saturate((cascade.far - depth) / (CASCADE_BLEND * cascade.far));
                if reached.simd_gt(taken).any_true() {
                    shadow += (reached - taken)
                        * (1.0 - lit_in(lighting, tiles, point - cascade.eye, normal));
                }
                taken = reached;
            }
            1.0 - shadow
        },
    )
}

/// Percentage-closer filtering: the lit fraction of four texels' sixteen samples. `offset` is the
/// point relative to the cascade's eye.
#[inline(always)]
fn lit_in<S: Simd>(lighting: &Lighting, tiles: &[Tile], offset: V3<S>, normal: V3<S>) -> Floats<S> {
    let side = lighting.shadow_side as f32;
    let bias = (normal + lighting.sun) * (SHADOW_BIAS / lighting.shadow_focal_px);
    let offset = bias.mul_add(offset.dot(lighting.shadow_forward), offset);
    let depths = offset.dot(lighting.shadow_forward);
    let slopes = V2::new(
        offset.dot(lighting.shadow_right),
        offset.dot(lighting.shadow_down),
    ) / depths;
    let places = slopes.mul_add(lighting.shadow_focal_px, side / 2.0 - 0.5);
    let mut lit = [1.0; LANES];
    for (lane, lit) in lit.iter_mut().enumerate() {
        let at = Vec2::new(places.x[lane], places.y[lane]);
        let depth = depths[lane];
        if at.cmpge(Vec2::ZERO).all() && at.cmplt(Vec2::splat(side - 1.0)).all() && depth > 0.0 {
            let first = at.as_uvec2();
            let lit_part = |dx, dy| {
                let (tile, block, pixel) = locate(first + UVec2::new(dx, dy), lighting.shadow_side);
                let samples = tiles[tile]
                    .get(block * BLOCK_PIXELS + pixel)
                    .copied()
                    .unwrap_or_default();
                (Vec4::from(samples) * depth)
                    .cmplt(Vec4::ONE)
                    .bitmask()
                    .count_ones() as f32
                    / 4.0
            };
            let part = at - first.as_vec2();
            let rows = Vec2::new(lit_part(0, 0), lit_part(0, 1))
                .lerp(Vec2::new(lit_part(1, 0), lit_part(1, 1)), part.x);
            *lit = rows.x + (rows.y - rows.x) * part.y;
        }
    }
    Floats::load_array(depths.simd, lit)
}
