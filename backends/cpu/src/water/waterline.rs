//! Cuts the camera's layer where it meets the moving surface, by each pixel's expected depth.
//!
//! From the air, what is under the surface is left to the refracted layer, and what is just above it
//! is wet. From the water, what is under the surface moves into the radiance, behind the veil.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::UVec2;
use tidemark_layout::texture::Texel;
use tidemark_layout::water::foam::*;

use super::Scene;
use super::bed::bed_depth;
use super::dive::{dome_clearance, spot_at, veiled};
use super::foam::{foam_cover, foam_light};
use super::surface::surface_height;
use super::surround::ungrade;
use super::underwater::lit_object;
use crate::Machine;
use crate::layer::{BLOCK_SIDE, Layer, POSITIONS, TILE_SIDE, Tile};
use crate::lens::Image;
use crate::simd::*;

pub(super) fn cut_at_waterline(
    machine: &Machine,
    scene: &Scene<'_>,
    layer: &mut Layer,
    radiance: &mut Image,
) {
    let width = scene.view.size.x as usize;
    let bands = radiance.texels_mut().chunks_mut(width * TILE_SIDE);
    let bands = bands.zip(layer.tiles.chunks_mut(width.div_ceil(TILE_SIDE)));
    machine
        .runtime
        .for_each(bands.zip(0..), |((rows, tiles), y)| {
            for (tile, x) in tiles.iter_mut().zip(0..) {
                let corner = UVec2::new(x, y) * TILE_SIDE as u32;
                dispatch!(machine.level, simd => cut_tile(simd, scene, corner, tile, rows));
            }
        });
}

/// `rows` are the radiance of the tile's row of tiles.
#[inline(always)]
fn cut_tile<S: Simd>(
    simd: S,
    scene: &Scene<'_>,
    corner: UVec2,
    tile: &mut Tile,
    rows: &mut [Texel],
) {
    let width = scene.view.size.x as usize;
    let height = rows.len() / width;
    let blocks = tile.blocks.iter_mut().zip(&mut tile.depth_sums);
    for ((block, depth_sums), [x, y]) in blocks.zip(&POSITIONS.0) {
        let alpha = 1.0 - Floats::load_array(simd, block.transmittance);
        if alpha.simd_le(0.0).all_true() {
            continue;
        }
        let index = |lane: usize| {
            let column = corner.x as usize + x[0] as usize + lane % BLOCK_SIDE;
            let row = y[0] as usize + lane / BLOCK_SIDE;
            (column < width && row < height).then_some(row * width + column)
        };
        let [red, green, blue] = block.colour;
        let sums = Floats::load_array(simd, *depth_sums);
        let mut layer = LayerPixels {
            colour: V3::new(
                Floats::load_array(simd, red),
                Floats::load_array(simd, green),
                Floats::load_array(simd, blue),
            ),
            alpha,
            depth: sums / alpha.max(f32::MIN_POSITIVE),
        };
        let behind = from_records(simd, |lane| index(lane).map_or([0.0; 4], |it| rows[it]));
        let mut water = (V3::rgb(behind), behind[3]);
        let in_tile = V2::new(Floats::load_array(simd, *x), Floats::load_array(simd, *y));
        cut(
            scene,
            in_tile + (corner.as_vec2() + 0.5),
            &mut layer,
            &mut water,
        );

        block.colour = [*layer.colour.x, *layer.colour.y, *layer.colour.z];
        block.transmittance = *(1.0 - layer.alpha);
        *depth_sums = *(layer.depth * layer.alpha);
        let (light, depth) = water;
        to_records([light.x, light.y, light.z, depth], |lane, texel| {
            if let Some(index) = index(lane) {
                rows[index] = texel;
            }
        });
    }
}

struct LayerPixels<S: Simd> {
    /// Premultiplied display colour.
    colour: V3<S>,
    alpha: Floats<S>,
    depth: Floats<S>,
}

/// `water` is the radiance behind the layer, and its depth.
#[inline(always)]
fn cut<S: Simd>(
    scene: &Scene<'_>,
    pixel: V2<S>,
    layer: &mut LayerPixels<S>,
    (light, water_depth): &mut (V3<S>, Floats<S>),
) {
    let view = scene.view;
    let (ray, angle) = scene.ray(pixel);
    let distance = layer.depth / ray.dot(view.forward);
    let point = ray.mul_add(distance, view.eye);
    let width = distance.mul_add(angle, 1e-5);
    let gap = point.y - surface_height(scene, point.xz(), width);
    let per_edge = 1.0 / (width * WATERLINE_FILTER_WIDTH);
    let emerged = saturate(gap.mul_add(per_edge, 0.5));
    let mut unhidden = Floats::splat(gap.simd, 1.0);
    if view.long_waves.count > 0 {
        let bias = distance.mul_add(WAVE_OCCLUSION_BIAS.y, WAVE_OCCLUSION_BIAS.x);
        unhidden = saturate(2.0 - (layer.depth - water_depth.min(f32::MAX)) / bias);
    }

    let is_under = dome_clearance(scene, ray).simd_lt(0.0);
    let zero = Floats::splat(gap.simd, 0.0);
    if is_under.any_true() {
        let mut shown = is_under.select((1.0 - emerged) * unhidden, zero);
        if view.has_bed != 0 {
            let above_bed = point.y + bed_depth(scene, point.xz());
            shown *= saturate(above_bed.mul_add(per_edge, 0.5));
        }
        let alpha = layer.alpha * shown;
        let spot = spot_at(scene, point, ray, distance, angle);
        let in_air = ungrade(layer.colour / layer.alpha.max(1e-3));
        let lit = lit_object(scene, &spot, &in_air, zero + 1.0);
        let seen = veiled(scene, pixel, ray, distance, (lit * alpha, alpha));
        *light = light.mul_add(1.0 - alpha, seen);
        *water_depth = alpha.simd_gt(0.5).select(layer.depth, *water_depth);
    }

    let mut kept = is_under.select(zero, emerged * unhidden);
    let foam = ease(view.wet_band * CONTACT_FOAM_HEIGHT, 0.0, gap) * view.contact_foam;
    if (foam * kept).simd_gt(0.0).any_true() {
        // The foam is drawn behind a hole in the layer, so that it is graded as the water's is.
        let cover = foam_cover(scene, point.xz() + point.y, width, foam);
        let behind = foam_light(scene, zero + view.sun.y, zero + 1.0);
        let hole = cover * kept * layer.alpha;
        let is_on_layer = (kept * layer.alpha).simd_gt(0.5) & hole.simd_gt(0.0);
        *water_depth = is_on_layer.select(layer.depth, *water_depth);
        kept *= 1.0 - cover;
        *light = V3::mix(*light, behind, hole / (1.0 - kept * layer.alpha).max(1e-3));
    }
    let dry = ease(view.wet_band * WET_CORE, view.wet_band, gap);
    layer.colour = layer.colour * (mix(WET_DARKENING, 1.0, dry) * kept);
    layer.alpha *= kept;
}
