//! A procedural sky: an elevation gradient, cosine-power lobes for the sun's halo, and the sun's
//! disc. A headland of sinusoids and value noise, with aerial perspective, stands on the horizon.
//! A picture may replace it all.

use fearless_simd::prelude::*;
use glam::Vec3Swizzles;
use tidemark_layout::water::sky::*;

use super::Scene;
use super::noise::{fractal, noise};
use crate::simd::*;
use crate::texture::{level_for, trilinear};

/// The sun's halo, and the horizon's glow, from the cosine of the angle to the sun. `core` is the
/// strength of the halo's innermost lobe.
#[inline(always)]
fn halo<S: Simd>(colours: &Sky, cosine: Floats<S>, core: f32) -> (V3<S>, V3<S>) {
    let log = log2(cosine.max(HALO_MIN_COSINE));
    let wide = exp2(log * HALO_EXPONENTS.x);
    let near = exp2((log * HALO_EXPONENTS.y).max(-60.0));
    let inner = exp((cosine - 1.0) * HALO_EXPONENTS.z);
    let lobes = wide * HALO_STRENGTHS.x + near * HALO_STRENGTHS.y + inner * core;
    (
        V3::scaled(colours.halo, lobes),
        V3::scaled(colours.glow, wide),
    )
}

/// The sky's picture, if it has one.
#[inline(always)]
fn picture<S: Simd>(scene: &Scene<'_>, direction: V3<S>, blur: Floats<S>) -> Option<V3<S>> {
    let texture = scene.sky?;
    let colours = &scene.view.sky;
    Some(outlined(
        blur.simd,
        #[inline(always)]
        || {
            let scale = SKY_PICTURE_RADIUS / (1.0 + direction.y.abs());
            let uv = direction
                .xz()
                .rotate(colours.picture_turn)
                .mul_add(scale, 0.5);
            let level = level_for(blur * scale, colours.picture_level);
            V3::rgb(trilinear(texture, uv, level)) * colours.picture_gain
        },
    ))
}

/// The sky's radiance without the sun's disc. `blur` is the pixel's footprint in `direction.y`.
#[inline(always)]
pub(super) fn sky<S: Simd>(scene: &Scene<'_>, direction: V3<S>, blur: Floats<S>) -> V3<S> {
    if let Some(light) = picture(scene, direction, blur) {
        return light;
    }
    let colours = &scene.view.sky;
    let (halo, glow) = halo(colours, direction.dot(scene.view.sun), HALO_STRENGTHS.z);
    let height = pow(saturate(direction.y), SKY_GRADIENT_EXPONENT);
    let air = V3::mix(glow + colours.horizon, colours.zenith, height) + halo;
    let softness = blur.mul_add(SKYLINE_FILTER_WIDTH, SKYLINE_MIN_SOFTNESS);
    if colours.has_headland == 0 || (direction.y - softness).simd_gt(HIGHEST_LAND).all_true() {
        return air;
    }
    outlined(
        blur.simd,
        #[inline(always)]
        || {
            let azimuth = atan2(direction.z, direction.x);
            let ridge = skyline(scene, azimuth);
            V3::mix(
                air,
                land(scene, direction, azimuth, ridge),
                ease(-1.0, 1.0, (ridge - direction.y) / softness),
            )
        },
    )
}

#[inline(always)]
fn skyline<S: Simd>(scene: &Scene<'_>, azimuth: Floats<S>) -> Floats<S> {
    let hills = sin(azimuth.mul_add(HILL_FREQUENCIES.x, HILL_PHASES.x)) * HILL_AMPLITUDES.x
        + sin(azimuth.mul_add(HILL_FREQUENCIES.y, HILL_PHASES.y)) * HILL_AMPLITUDES.y
        + sin(azimuth.mul_add(HILL_FREQUENCIES.z, HILL_PHASES.z)) * HILL_AMPLITUDES.z
        + sin(azimuth.mul_add(HILL_FREQUENCIES.w, HILL_PHASES.w)) * HILL_AMPLITUDES.w;
    let trees = (around(scene, azimuth * TREE_FREQUENCIES.x, TREE_NOISE_ROWS.x) - 0.5)
        * TREE_HEIGHTS.x
        + (around(scene, azimuth * TREE_FREQUENCIES.y, TREE_NOISE_ROWS.y) - 0.5) * TREE_HEIGHTS.y;
    hills + trees + SKYLINE_HEIGHT
}

#[inline(always)]
fn around<S: Simd>(scene: &Scene<'_>, along: Floats<S>, row: f32) -> Floats<S> {
    noise(scene, V2::new(along, Floats::splat(along.simd, row)))
}

#[inline(always)]
fn land<S: Simd>(
    scene: &Scene<'_>,
    direction: V3<S>,
    azimuth: Floats<S>,
    ridge: Floats<S>,
) -> V3<S> {
    let at = V2::new(azimuth, direction.y) * FOLIAGE_FREQUENCY;
    let foliage = fractal(scene, at);
    let forest = V3::scaled(
        FOREST_COLOUR,
        foliage.mul_add(FOREST_VARIATION, FOREST_BRIGHTNESS),
    );
    let rock = fractal(scene, at.mul_add(CLIFF_NOISE_SCALE, CLIFF_NOISE_OFFSET));
    let stone = V3::scaled(
        CLIFF_COLOUR,
        rock.mul_add(CLIFF_VARIATION, CLIFF_BRIGHTNESS),
    );
    let low = ease_over(
        CLIFF_TOP,
        saturate(direction.y / ridge) + (foliage - 0.5) * CLIFF_TOP_VARIATION,
    );
    let cliff = ease_over(
        CLIFF_PATCH_EDGE,
        around(
            scene,
            azimuth * CLIFF_PATCH_FREQUENCY,
            CLIFF_PATCH_NOISE_ROW,
        ),
    );
    let ground = V3::mix(forest, stone, low * cliff);
    let backlight = ease_over(
        BACKLIGHT_COSINES,
        direction
            .xz()
            .normalize()
            .dot(scene.view.sun.xz().normalize_or_zero()),
    );
    let opacity = backlight.mul_add(BACKLIGHT_HAZE, LAND_HAZE_OPACITY);
    V3::mix(
        ground * (backlight.mul_add(-BACKLIGHT_DARKENING, 1.0) * scene.view.sky.land_light),
        scene.view.sky.horizon * LAND_HAZE_GAIN,
        opacity,
    )
}

#[inline(always)]
pub(super) fn sun_disc<S: Simd>(scene: &Scene<'_>, direction: V3<S>) -> V3<S> {
    let gain = if scene.sky.is_some() {
        0.0
    } else {
        SUN_DISC_GAIN
    };
    // The chord keeps its precision where a cosine so near to 1 does not.
    let chord = direction - scene.view.sun;
    V3::scaled(
        scene.view.sky.sunlight * gain,
        ease_over(SUN_DISC_EDGE, chord.dot(chord)),
    )
}

/// The radiance of the haze between the eye and distant water.
#[inline(always)]
pub(super) fn haze<S: Simd>(scene: &Scene<'_>, direction: V3<S>) -> V3<S> {
    let level = direction.xz().normalize();
    let blur = Floats::splat(level.x.simd, HAZE_BLUR);
    if let Some(light) = picture(scene, V3::new(level.x, blur, level.y), blur) {
        return light;
    }
    let (halo, glow) = halo(&scene.view.sky, level.dot(scene.view.sun.xz()), 0.0);
    (halo + glow + scene.view.sky.haze) * HAZE_GAIN
}
