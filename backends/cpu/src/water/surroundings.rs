//! Samples the planar reflection, the refraction image and the cascaded shadow maps of the objects
//! around the water.
//!
//! Waves distort the first two in screen space, in proportion to reach: the view depth from the
//! surface to the object. `Region` describes the layout.

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3Swizzles};
use tidemark_layout::meshes::CASCADE_BLEND;
use tidemark_layout::water::surroundings::{CASCADE_EDGE_SHARPNESS, COARSE_REACH_WEIGHT};
use tidemark_layout::water::{COARSE_SIDE, Region};

use super::Scene;
use super::surface::Hit;
use crate::lens::Image;
use crate::simd::*;

pub(super) struct Seen<'a, S: Simd> {
    /// Premultiplied radiance.
    pub(super) light: V3<S>,
    pub(super) transmittance: Floats<S>,
    image: &'a Image,
    region: Region,
    uv: V2<S>,
    /// The reach from the coarse grid: the mean for the objects near this pixel.
    reach: Floats<S>,
}

#[inline(always)]
fn on_screen<S: Simd>(scene: &Scene<'_>, offset: V3<S>) -> V2<S> {
    let view = scene.view;
    let slope =
        V2::new(offset.dot(view.right), offset.dot(view.down)) / offset.dot(view.forward).max(1e-4);
    let size = view.size.as_vec2();
    let focal_px = glam::Vec2::new(view.focal_ratio, 1.0) * view.focal_px;
    slope.mul_add(focal_px / size, view.shift_px / size + 0.5)
}

/// Samples a region with the waves' distortion. It was rendered for flat water, where the ray
/// continues along `ray`. The wave deflects it along `onward`. `None` if the region is absent, or
/// transparent in every lane. In a mirrored region, the hit itself shows mirrored in the region's
/// plane.
#[inline(always)]
pub(super) fn look_into<'a, S: Simd>(
    scene: &Scene<'a>,
    region: Region,
    is_mirrored: bool,
    ray: V3<S>,
    hit: &Hit<S>,
    onward: V3<S>,
) -> Option<Seen<'a, S>> {
    let image = scene.surroundings.filter(|_| region.size.x > 0)?;
    let mut start = ray * hit.distance;
    let mut past_plane = Floats::splat(hit.depth.simd, 0.0);
    if is_mirrored {
        let lift = hit.point.y - scene.view.level;
        start.y -= lift * 2.0;
        let part = -lift * start.y / start.y.mul_add(start.y, 1e-6);
        past_plane = hit.depth * part.max(-1.0).min(1.0);
    }
    let reach = image.sample_image(
        region.first + 2 * region.size.element_product(),
        UVec2::splat(COARSE_SIDE),
        on_screen(scene, start),
    )[0];
    let uv = on_screen(
        scene,
        start + onward * ((reach - past_plane).max(0.0) / ray.dot(scene.view.forward)),
    );
    // Past the frame's edge, a mirror image is more believable than a smear.
    let uv = V2::new(
        1.0 - (1.0 - uv.x.abs()).abs(),
        1.0 - (1.0 - uv.y.abs()).abs(),
    );
    let channels = image.sample_image(region.first, region.size, uv);
    channels[3].simd_lt(1.0).any_true().then_some(Seen {
        light: V3::rgb(channels),
        transmittance: channels[3],
        image,
        region,
        uv,
        reach,
    })
}

/// The pixel's own reach, which falls back to the coarse grid's where the pixel has no depth.
#[inline(always)]
pub(super) fn reach_at<S: Simd>(seen: &Seen<'_, S>) -> Floats<S> {
    let [own, weight, ..] = seen.image.sample_image(
        seen.region.first + seen.region.size.element_product(),
        seen.region.size,
        seen.uv,
    );
    seen.reach.mul_add(COARSE_REACH_WEIGHT, own) / (weight + COARSE_REACH_WEIGHT)
}

/// The sun's visibility at a point of the surface. `depth` is the pixel's view depth, which selects
/// the cascades.
#[inline(always)]
pub(super) fn sunlit<S: Simd>(scene: &Scene<'_>, at: V2<S>, depth: Floats<S>) -> Floats<S> {
    let view = scene.view;
    let mut shadow = Floats::splat(depth.simd, 0.0);
    let Some(image) = scene.surroundings else {
        return shadow + 1.0;
    };
    let mut taken = shadow;
    for cascade in view.shade.iter().take(view.shade_count as usize) {
        let reached = saturate((cascade.far - depth) * (CASCADE_BLEND * cascade.far).recip());
        let uv = V2::new(
            at.dot(cascade.u.xy()) + cascade.u.z,
            at.dot(cascade.v.xy()) + cascade.v.z,
        );
        let inside =
            saturate((0.5 - (uv.x - 0.5).abs().max((uv.y - 0.5).abs())) * CASCADE_EDGE_SHARPNESS);
        let weight = (reached - taken) * inside;
        if weight.simd_gt(0.0).any_true() {
            shadow += weight
                * (1.0 - image.sample_image(cascade.first, UVec2::splat(view.shade_side), uv)[3]);
        }
        taken = reached;
    }
    1.0 - shadow * (1.0 - view.shade_floor)
}
