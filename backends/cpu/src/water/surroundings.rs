//! Looks up what stands in, on and under the water. `Region` describes the layout.

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3Swizzles};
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
    /// How far beyond the surface things lie round here.
    reach: Floats<S>,
}

#[inline(always)]
fn on_screen<S: Simd>(scene: &Scene<'_>, offset: V3<S>) -> V2<S> {
    let view = scene.view;
    (V2::new(offset.dot(view.right), offset.dot(view.down)) / offset.dot(view.forward).max(1e-4))
        .mul_add(view.focal_px / view.size.as_vec2(), 0.5)
}

/// A layer was drawn as flat water would show it, which is along `ray`. A wave sends the ray on along `onward` instead.
/// `None` if nothing is there.
#[inline(always)]
pub(super) fn look_into<'a, S: Simd>(
    scene: &Scene<'a>,
    region: Region,
    ray: V3<S>,
    hit: &Hit<S>,
    onward: V3<S>,
) -> Option<Seen<'a, S>> {
    let image = scene.surroundings.filter(|_| region.size.x > 0)?;
    let reach = image.sample_image(
        region.first + 2 * region.size.element_product(),
        UVec2::splat(COARSE_SIDE),
        on_screen(scene, ray),
    )[0];
    let uv = on_screen(scene, ray * hit.distance + onward * (reach / ray.dot(scene.view.forward)));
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

/// The pixel's own reach where it has one.
#[inline(always)]
pub(super) fn reach_at<S: Simd>(seen: &Seen<'_, S>) -> Floats<S> {
    let [own, weight, ..] =
        seen.image.sample_image(seen.region.first + seen.region.size.element_product(), seen.region.size, seen.uv);
    seen.reach.mul_add(0.01, own) / (weight + 0.01)
}

/// The part of the sunlight that reaches a point of the surface.
#[inline(always)]
pub(super) fn sunlit<S: Simd>(scene: &Scene<'_>, at: V2<S>) -> Floats<S> {
    let (view, all) = (scene.view, Floats::splat(at.x.simd, 1.0));
    let Some(image) = scene.surroundings.filter(|_| view.shade.size.x > 0) else { return all };
    let uv = V2::new(at.dot(view.shade_u.xy()) + view.shade_u.z, at.dot(view.shade_v.xy()) + view.shade_v.z);
    let inside = saturate((0.5 - (uv.x - 0.5).abs().max((uv.y - 0.5).abs())) * 100.0);
    if inside.simd_eq(0.0).all_true() {
        return all;
    }
    all - (all - image.sample_image(view.shade.first, view.shade.size, uv)[3]) * inside * (1.0 - view.shade_floor)
}
