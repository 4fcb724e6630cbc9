//! Deferred Lambertian shading from the visibility buffer, and the MSAA resolve.
//!
//! Each triangle of a pixel is shaded once, at the pixel's centre, and the samples are averaged as
//! display colour.

use fearless_simd::prelude::*;
use glam::{Mat3A, U8Vec4, UVec2, Vec2, Vec3, Vec3A};
use tidemark_graph::mesh::{ColourMap, Material, Wrap};
use tidemark_graph::{FrameGraph, MeshesPass};
use tidemark_layout::meshes::{SRGB_GAMMA, SRGB_OFFSET, SRGB_SCALE, SRGB_TOE_END, SRGB_TOE_SLOPE};

use super::raster::Samples;
use super::setup::{Placed, draw_of, in_view};
use super::shadows::{ShadowMap, unshadowed};
use crate::layer::{BLOCK_PIXELS, BLOCKS, Block, POSITIONS, Tile};
use crate::simd::*;
use crate::texture::{FilterFootprint, anisotropic};

pub(super) struct Scene<'a> {
    pub(super) graph: &'a FrameGraph,
    pub(super) pass: &'a MeshesPass,
    pub(super) shadows: Option<&'a ShadowMap>,
}

/// What shading needs of one triangle.
struct Fetched<'a> {
    number: u32,
    material: &'a Material,
    /// The normals of the planes through the eye and the edge opposite each corner, and of the
    /// triangle itself, in view space.
    opposite: [Vec3; 3],
    whole: Vec3,
    corners: [Vec3; 3],
    normals: [Vec3; 3],
    face: Vec3,
    tints: [Vec3; 3],
    uvs: [Vec2; 3],
}

fn fetch<'a>(scene: &Scene<'a>, number: u32) -> Fetched<'a> {
    let seen = &scene.pass.seen;
    let placed = Placed::new(scene.graph, &seen.draws[draw_of(seen, number)]);
    let (vertices, corners) = placed.fetch(number);
    let Mat3A {
        x_axis,
        y_axis,
        z_axis,
    } = placed.axes;
    let [mut a, mut b, mut c] = in_view(&seen.view)(corners);
    let mut to_eye = Vec3A::from(seen.view.eye) - corners[0];
    // An orthographic view has no perspective to correct.
    if seen.view.far > 0.0 {
        [a, b, c] = [a / a.z, b / b.z, c / c.z];
        to_eye = -Vec3A::from(seen.view.forward);
    }
    let face = (corners[1] - corners[0])
        .cross(corners[2] - corners[0])
        .normalize_or_zero();
    let toward_us = face.dot(to_eye).signum();
    let cofactors = Mat3A::from_cols(
        y_axis.cross(z_axis),
        z_axis.cross(x_axis),
        x_axis.cross(y_axis),
    );
    let is_flat = vertices.iter().all(|it| it.normal == Vec3::ZERO);
    let unit = (cofactors.abs() * Vec3A::ONE).max_element().recip();
    let colour = Vec3::new(
        placed.instance.red,
        placed.instance.green,
        placed.instance.blue,
    ) / (255.0 * 255.0);
    let root = |bytes| U8Vec4::from(bytes).truncate().as_vec3();
    Fetched {
        number,
        material: &placed.mesh.material,
        opposite: [
            b.cross(c - b).into(),
            c.cross(a - c).into(),
            a.cross(b - a).into(),
        ],
        whole: (b - a).cross(c - a).into(),
        corners: corners.map(Vec3::from),
        normals: vertices.map(|it| {
            Vec3::from(if is_flat {
                face
            } else {
                cofactors * Vec3A::from(it.normal) * unit
            }) * toward_us
        }),
        face: Vec3::from(face) * toward_us,
        tints: vertices.map(|it| root(it.colour) * root(it.colour) * colour),
        uvs: vertices.map(|it| it.uv),
    }
}

#[inline(always)]
pub(super) fn shade_tile<S: Simd>(
    simd: S,
    scene: &Scene<'_>,
    samples: &Samples,
    corner: UVec2,
    tile: &mut Tile,
) {
    tile.blocks.resize(BLOCKS, Block::CLEAR);
    tile.depths.clear();
    tile.depths.resize(BLOCKS, [f32::INFINITY; BLOCK_PIXELS]);
    let origin = corner.as_vec2() + 0.5 - scene.pass.seen.view.middle;
    let zero = Floats::splat(simd, 0.0);
    let mut last: Option<Fetched<'_>> = None;
    for block in set_bits(samples.touched) {
        let [x, y] = &POSITIONS.0[block];
        let at = V2::new(Floats::load_array(simd, *x), Floats::load_array(simd, *y)) + origin;
        let mut nearest = zero;
        let mut left = [Words::splat(simd, u32::MAX); 4];
        for (sample, left) in left.iter_mut().enumerate() {
            let inverse_depth = Floats::load_array(simd, samples.inverse_depth[block][sample]);
            *left = inverse_depth.simd_gt(0.0).select(
                Words::load_array(simd, samples.numbers[block][sample]),
                *left,
            );
            nearest = nearest.max(inverse_depth);
        }
        let mut colour = V3::simd_from(simd, 0.0);
        let mut uncovered = zero + 1.0;
        while let number = left[0].min(left[1]).min(left[2].min(left[3])).reduce_min()
            && number != u32::MAX
        {
            let mut share = zero;
            for left in &mut left {
                share += left.simd_eq(number).select(zero + 0.25, zero);
                *left = left
                    .simd_eq(number)
                    .select(Words::splat(simd, u32::MAX), *left);
            }
            last.take_if(|it| it.number != number);
            colour = shade(scene, last.get_or_insert_with(|| fetch(scene, number)), at)
                .mul_add(share, colour);
            uncovered -= share;
        }
        let out = &mut tile.blocks[block];
        for (channel, values) in out.colour.iter_mut().zip(colour.to_array()) {
            *channel = *values;
        }
        out.transmittance = *uncovered;
        let mut depth = 1.0 / nearest;
        let far = scene.pass.seen.view.far;
        if far > 0.0 {
            depth = nearest.simd_gt(0.0).select((1.0 - nearest) * far, depth);
        }
        tile.depths[block] = *depth;
    }
}

/// Perspective-correct barycentrics at a pixel. Outside the triangle, some are negative.
#[inline(always)]
fn barycentrics<S: Simd>(it: &Fetched<'_>, at: V2<S>, focal_px: f32) -> V3<S> {
    let ray = V3::new(at.x, at.y, Floats::splat(at.x.simd, focal_px));
    let whole = ray.dot(it.whole);
    V3::new(
        ray.dot(it.opposite[0]),
        ray.dot(it.opposite[1]),
        ray.dot(it.opposite[2]),
    ) * whole.simd_eq(0.0).select(whole + 1.0, 1.0 / whole)
}

#[inline(always)]
fn blend<S: Simd>([a, b, c]: [Vec3; 3], barycentrics: V3<S>) -> V3<S> {
    V3::scaled(a, barycentrics.x) + V3::scaled(b, barycentrics.y) + V3::scaled(c, barycentrics.z)
}

#[inline(always)]
fn blend_uv<S: Simd>([a, b, c]: [Vec2; 3], barycentrics: V3<S>) -> V2<S> {
    V2::new(
        barycentrics.dot(Vec3::new(a.x, b.x, c.x)),
        barycentrics.dot(Vec3::new(a.y, b.y, c.y)),
    )
}

#[inline(always)]
fn shade<S: Simd>(scene: &Scene<'_>, it: &Fetched<'_>, at: V2<S>) -> V3<S> {
    let focal_px = scene.pass.seen.view.focal_px;
    let lighting = &scene.pass.lighting;
    let exact = barycentrics(it, at, focal_px);
    let inside = exact.saturate() * (1.0 / exact.saturate().dot(1.0).max(1e-6));
    let mut colour = blend(it.tints, inside);
    if let Some(texture) = &it.material.texture {
        let steps = [
            blend_uv(it.uvs, barycentrics(it, at + Vec2::X, focal_px) - exact),
            blend_uv(it.uvs, barycentrics(it, at + Vec2::Y, focal_px) - exact),
        ];
        colour =
            colour * texture_colour(texture, it.material.wrap, blend_uv(it.uvs, inside), steps);
    }
    if !it.material.unlit {
        let mut sunlight = blend(it.normals, inside)
            .normalize()
            .dot(lighting.sun)
            .max(0.0);
        if let Some(map) = scene.shadows.filter(|_| sunlight.simd_gt(0.0).any_true()) {
            sunlight *= unshadowed(scene.pass, map, blend(it.corners, inside), it.face);
        }
        colour = colour * (V3::scaled(lighting.direct, sunlight) + lighting.ambient);
    }
    let V3 { x, y, z } = colour.saturate();
    V3::new(encode(x), encode(y), encode(z))
}

#[inline(always)]
fn encode<S: Simd>(light: Floats<S>) -> Floats<S> {
    light.simd_lt(SRGB_TOE_END).select(
        light * SRGB_TOE_SLOPE,
        pow(light, 1.0 / SRGB_GAMMA).mul_add(SRGB_SCALE, -SRGB_OFFSET),
    )
}

#[inline(always)]
fn wrapped<S: Simd>(coordinate: Floats<S>, wrap: Wrap, margin: Floats<S>) -> Floats<S> {
    let folded = match wrap {
        Wrap::Repeat => return coordinate,
        Wrap::Clamp => coordinate,
        Wrap::Mirror => (coordinate * 0.5 - (coordinate * 0.5).round_ties_even()).abs() * 2.0,
    };
    folded.max(margin).min(1.0 - margin)
}

/// `across` and `down` are the screen-space derivatives of the texture coordinates.
#[inline(always)]
fn texture_colour<S: Simd>(
    texture: &ColourMap,
    wrap: [Wrap; 2],
    uv: V2<S>,
    [across, down]: [V2<S>; 2],
) -> V3<S> {
    let lengths = [across.dot(across).sqrt(), down.dot(down).sqrt()];
    let length = lengths[0].max(lengths[1]).max(1e-9);
    let is_wide = lengths[0].simd_gt(lengths[1]);
    let margin = length.max(0.5 / (1 << texture.top()) as f32).min(0.5);
    let centre = V2::new(
        wrapped(uv.x, wrap[0], margin),
        wrapped(uv.y, wrap[1], margin),
    );
    let axis = V2::new(
        is_wide.select(across.x, down.x),
        is_wide.select(across.y, down.y),
    );
    V3::from(anisotropic(
        &**texture,
        FilterFootprint {
            centre,
            axis,
            length,
            width: lengths[0].min(lengths[1]),
        },
    ))
}
