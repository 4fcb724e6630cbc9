//! The passes that draw water.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{DVec3, Vec3, Vec3Swizzles};
use hecs::World;
use tidemark_layout::meshes::Lighting;
use tidemark_layout::water::sky::Sky;
use tidemark_layout::water::{
    CausticsParams, MAX_RIPPLE_WINDOWS, Swatch, TILE_METRES, WATER_INDEX, WaterView,
};

use super::layers::Layers;
use super::lens::lens_effects;
use super::patterns::{local_origin, patterns};
use super::surroundings;
use crate::components::{Bed, Diagnostic, Light, Water};
use crate::graph::{FrameGraph, Pass, Purpose, RadiancePass};
use crate::lens::Diffraction;
use crate::systems::inputs::Inputs;
use crate::systems::sort::Views;
use crate::water::bed::depth_scale;
use crate::water::sky_picture::SkyPicture;
use crate::water::{Noise, Ocean, Ripples, daylight};
use crate::{DepthKinds, Texture};

/// Absorption and scattering per metre, at a clarity of 1: over a bed, and in open water.
const COASTAL: [Vec3; 2] = [
    Vec3::new(0.40, 0.074, 0.088),
    Vec3::new(0.028, 0.052, 0.068),
];
const OCEANIC: [Vec3; 2] = [
    Vec3::new(0.36, 0.085, 0.055),
    Vec3::new(0.010, 0.018, 0.030),
];
/// Things are wet up to this height above the surface: in metres, and in standard deviations of the
/// short waves.
const LEAST_WET_BAND: f32 = 0.004;
const WET_DEVIATIONS: f32 = 1.5;
/// The foam at the waterline, once that standard deviation has reached this many metres.
const MOST_CONTACT_FOAM: f32 = 0.75;
const FOAMING_DEVIATION: f32 = 0.025;
const RED_INDEX: f32 = 1.3315;
const BLUE_INDEX: f32 = 1.3365;
/// Depth times wave steepness. Past this the caustics would only blur, at ever greater cost.
const MAX_FOCUS: f32 = 3.2;

/// After this every sheet of motes has drifted a whole number of periods of its pattern.
const MOTE_LOOP_SECONDS: f64 = 102_400.0;

/// Adds the passes of the world's water, and returns true if it has any.
pub(super) fn pack(
    world: &World,
    inputs: Inputs,
    views: &Views,
    layers: &Layers,
    graph: &mut FrameGraph,
) -> bool {
    let Inputs {
        clock,
        camera,
        light,
        water,
        sea,
        lens,
    } = inputs;
    type Parts<'a> = (&'a Ocean, &'a Ripples, &'a Bed, &'a Noise, &'a Diffraction);
    let mut waters = world.query::<(Parts<'_>, Option<&SkyPicture>)>();
    let Some((water, (parts, picture))) = water.zip(waters.iter().next()) else {
        return false;
    };
    let (ocean, ripples, bed, noise, diffraction) = parts;
    let Some(spectrum) = diffraction.spectrum() else {
        return false;
    };

    let size = graph.size;

    let sun = light.direction();

    let focus = focus(&water, sun, camera.focal_px(size));
    let surface = graph.ocean(ocean.modes().clone(), Ocean::time(clock.elapsed));
    let caustics = graph.caustics(surface, focus);
    if lens.diagnostic == Some(Diagnostic::Caustics) {
        let params = Swatch {
            size: size.sides(),
            level: focus.level,
            gain: 0.25,
        };
        graph.passes.push(Pass::Swatch {
            texture: caustics,
            params,
        });
        return true;
    }

    let depths = graph.readback.depths();
    let axes = camera.world_from_camera.as_mat3();
    let sunbeam = sunbeam(sun, WATER_INDEX);
    let origin = local_origin(camera.eye);
    let eye = camera.eye - DVec3::new(origin.x, 0.0, origin.y);
    let picture = picture.map(|it| it.texture.clone());
    let [absorption, scattering] = if water.seabed { COASTAL } else { OCEANIC };
    let mut view = WaterView {
        patterns: patterns(origin),
        eye: eye.as_vec3(),
        focal_px: camera.focal_px(size) as f32,
        focal_ratio: camera.focal_ratio as f32,
        shift_px: (camera.shift * camera.focal_px(size)).as_vec2(),
        right: axes.x_axis,
        depth_scale: depth_scale(&water),
        down: axes.y_axis,
        mote_time: (clock.elapsed.as_secs_f64() % MOTE_LOOP_SECONDS) as f32,
        forward: axes.z_axis,
        sun,
        sun_entering: entering(sun.y, -sunbeam.y),
        sunbeam,
        caustic_level: focus.level,
        absorption: absorption / water.clarity,
        bed_level: bed.0.top(),
        scattering: scattering / water.clarity,
        focus_depth: focus.depth,
        haze_extinction: haze_extinction(&water, eye.y as f32),
        size: size.sides(),
        sky: sky(&water, &light, picture.as_deref(), &layers.lighting),
        long_waves: ocean.long_waves.pack(origin, clock.elapsed),
        medium: sea.medium,
        level: sea.level as f32,
        has_bed: water.seabed.into(),
        tile_warp: tile_warp(eye.y as f32),
        wet_band: LEAST_WET_BAND + WET_DEVIATIONS * ocean.tile_deviation,
        contact_foam: MOST_CONTACT_FOAM * (ocean.tile_deviation / FOAMING_DEVIATION).min(1.0),
        layer_has_median: depths.median.into(),
        ..WaterView::default()
    };
    let surroundings = surroundings::pack(graph, views, layers, origin, &mut view);
    // The waterline needs a depth at every pixel that the layer covers at all. The frame's own
    // expected depth comes from the pass that masks the water with a layer.
    let kinds = DepthKinds {
        expected: true,
        ..depths
    };
    let layer = if depths.expected {
        Some(layers.draw(graph, Purpose::Camera, &views.direct, kinds))
    } else {
        layers.draw_if_seen(graph, Purpose::Camera, &views.direct, kinds)
    };
    view.keep_depth = (depths.count() > 0 || layer.is_some()).into();
    let mut fields = [const { None }; MAX_RIPPLE_WINDOWS as usize];
    for (index, (field, corner)) in ripples.fields().enumerate() {
        fields[index] = Some(field.clone());
        view.ripple_corners[index] = (corner - origin).as_vec2().extend(0.0).extend(0.0);
        view.ripple_count += 1;
    }
    let radiance = graph.image(size.sides());
    let bed = bed.0.clone();
    let noise = noise.0.clone();
    graph.passes.push(Pass::Radiance(RadiancePass {
        view,
        origin,
        surface,
        caustics,
        ripples: fields,
        bed,
        noise,
        sky: picture,
        surroundings,
        layer,
        radiance,
    }));
    lens_effects(graph, radiance, layer, &lens, spectrum, clock);
    true
}

fn sky(water: &Water, light: &Light, picture: Option<&Texture>, lighting: &Lighting) -> Sky {
    let Some(picture) = picture else {
        return Sky {
            has_headland: water.headland.into(),
            ..daylight::sky(light)
        };
    };
    let environment = &lighting.environment;
    // Of the spherical harmonics, only 1, y and y² are not zero straight up.
    let [constant, _, along_y, .., squared] = environment.irradiance;
    let upward = (constant + along_y + squared).truncate().max(Vec3::ZERO);
    Sky {
        picture_level: picture.top(),
        picture_gain: environment.gain,
        picture_turn: environment.turn,
        ..daylight::under_picture(light, upward * environment.gain * PI)
    }
}

/// The haze is a layer on the water, so a ray from above it spends only a part of its length there.
fn haze_extinction(water: &Water, eye_height: f32) -> f32 {
    /// In 1/m: near a coast, and in open water.
    const EXTINCTIONS: [f32; 2] = [0.004, 0.0012];
    const LAYER_METRES: f32 = 4.0;
    EXTINCTIONS[usize::from(!water.seabed)] * LAYER_METRES / eye_height.max(LAYER_METRES)
}

/// It grows with the eye's height, from where the tile's period would start to show.
fn tile_warp(eye_height: f32) -> f32 {
    const HEIGHTS: Range<f32> = 12.0..40.0;
    const MOST_TILES: f32 = 1.6;
    MOST_TILES * ((eye_height - HEIGHTS.start) / (HEIGHTS.end - HEIGHTS.start)).clamp(0.0, 1.0)
}

/// The direction of sunlight under flat water.
fn sunbeam(sun: Vec3, index: f32) -> Vec3 {
    (-sun).refract(Vec3::Y, index.recip())
}

/// The Fresnel transmittance, from the cosines above and below the surface.
fn entering(above: f32, below: f32) -> f32 {
    let amplitude = |a: f32, b: f32| (a - WATER_INDEX * b) / (a + WATER_INDEX * b);
    1.0 - (amplitude(above, below).powi(2) + amplitude(below, above).powi(2)) / 2.0
}

fn focus(water: &Water, sun: Vec3, focal_px: f64) -> CausticsParams {
    // The caustics are read one mip coarser than a pixel asks, so a small frame never sees the
    // finest texels.
    let level = if focal_px > 900.0 { 10 } else { 9 };
    let depth = water.depth.min(MAX_FOCUS / water.wave_height);
    let offset = |index| sunbeam(sun, index).xz() * depth / -sunbeam(sun, index).y;
    let shift = |index| (offset(index) - offset(WATER_INDEX)) * (2 << level) as f32 / TILE_METRES;
    CausticsParams {
        sun,
        depth,
        offset: offset(WATER_INDEX),
        red_shift: shift(RED_INDEX),
        blue_shift: shift(BLUE_INDEX),
        level,
    }
}
