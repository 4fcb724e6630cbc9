//! The passes that draw water.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use hecs::World;
use tidemark_layout::water::{CausticsParams, Swatch, TILE_METRES, WATER_INDEX, WaterView};

use super::layers::Layers;
use super::lens::lens_effects;
use super::patterns::{local_origin, patterns};
use super::surroundings;
use crate::components::{Bed, Diagnostic, Water};
use crate::graph::{FrameGraph, Pass, Purpose, RadiancePass};
use crate::lens::Diffraction;
use crate::systems::inputs::Inputs;
use crate::systems::sort::Views;
use crate::water::{Noise, Ocean, Ripples};

/// Coefficients per metre, for water of clarity 1.
const ABSORPTION: Vec3 = Vec3::new(0.40, 0.074, 0.088);
const SCATTERING: Vec3 = Vec3::new(0.028, 0.052, 0.068);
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
        lens,
    } = inputs;
    let mut waters = world.query::<(&Ocean, &Ripples, &Bed, &Noise, &Diffraction)>();
    let Some((water, (ocean, ripples, bed, noise, diffraction))) = water.zip(waters.iter().next())
    else {
        return false;
    };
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
    let eye = DVec3::new(
        camera.eye.x - origin.x,
        camera.eye.y.max(Water::MIN_EYE_HEIGHT),
        camera.eye.z - origin.y,
    );
    let mut view = WaterView {
        patterns: patterns(origin),
        eye: eye.as_vec3(),
        focal_px: camera.focal_px(size) as f32,
        focal_ratio: camera.focal_ratio as f32,
        shift_px: (camera.shift * camera.focal_px(size)).as_vec2(),
        right: axes.x_axis,
        depth_scale: water.depth / Water::default().depth,
        down: axes.y_axis,
        mote_time: (clock.elapsed.as_secs_f64() % MOTE_LOOP_SECONDS) as f32,
        forward: axes.z_axis,
        has_ripples: ripples.field().is_some().into(),
        sun,
        sun_entering: entering(sun.y, -sunbeam.y),
        sunbeam,
        caustic_level: focus.level,
        absorption: ABSORPTION / water.clarity,
        bed_level: bed.0.top(),
        scattering: SCATTERING / water.clarity,
        keep_depth: (depths.count() > 0).into(),
        focus_depth: focus.depth,
        ripple_corner: ripples
            .field()
            .map_or(Vec2::ZERO, |(_, corner)| (corner - origin).as_vec2()),
        size: size.sides(),
        ..WaterView::default()
    };
    let surroundings = surroundings::pack(graph, views, layers, origin, &mut view);
    let ripples = ripples.field().map(|(field, _)| field.clone());
    let radiance = graph.image(size.sides());
    let bed = bed.0.clone();
    let noise = noise.0.clone();
    graph.passes.push(Pass::Radiance(RadiancePass {
        view,
        origin,
        surface,
        caustics,
        ripples,
        bed,
        noise,
        surroundings,
        radiance,
    }));
    // The expected depth comes from the pass that masks the water with a layer.
    let layer = if depths.expected {
        Some(layers.draw(graph, Purpose::Camera, &views.direct, depths))
    } else {
        layers.draw_if_seen(graph, Purpose::Camera, &views.direct, depths)
    };
    lens_effects(graph, radiance, layer, &lens, spectrum, clock);
    true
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
