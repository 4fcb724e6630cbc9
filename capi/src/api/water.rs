//! The water: its settings, and its surface.

use glam::DVec2;
use tidemark_core::components::{Diagnostic, Lens, Water, single};
use tidemark_core::hecs::{Entity, With};
use tidemark_core::scene::Scene;
use tidemark_core::water::{self, Ripples, Surface};

use crate::boundary::{enter, status};
use crate::convert::{nth, number_of};
use crate::failure::{Result, absent, argument};
use crate::memory;
use crate::numbers::*;
use crate::resources::Resource;
use crate::structs::*;
use crate::tm_app;

const DIAGNOSTICS: [Option<Diagnostic>; 4] = [
    None,
    Some(Diagnostic::Caustics),
    Some(Diagnostic::Plain),
    Some(Diagnostic::Glare),
];

fn on_water(point: [f64; 2]) -> Result<DVec2> {
    Some(DVec2::from(point))
        .filter(|at| at.abs().cmplt(DVec2::splat(water::MAX_METRES)).all())
        .ok_or_else(|| argument("a point on the water must be within 1e12 m of the origin"))
}

fn to_settings(given: &tm_water) -> Result<(Water, Lens)> {
    let water = Water {
        wind_speed: given.wind_speed,
        wind_direction: given.wind_direction,
        wave_height: given.wave_height,
        depth: given.depth,
        clarity: given.clarity,
        seabed: given.seabed != 0,
        headland: given.headland != 0,
    };
    let lens = Lens {
        exposure: given.exposure,
        bloom: given.bloom,
        glare: given.glare,
        grain: given.grain,
        aperture_angle: given.aperture_angle,
        diagnostic: nth(&DIAGNOSTICS, given.diagnostic, "a diagnostic")?,
    };
    let scene = Scene {
        water: Some(water),
        lens,
        ..Scene::default()
    };
    scene.check().map_err(argument)?;
    Ok((water, lens))
}

/// ---- Water ----
///
/// Gives the water's settings. If there is no water it gives TM_ERROR_ABSENT, and still fills in the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_get_water(app: *mut tm_app, water: *mut tm_water) -> tm_status {
    let call = |app: &mut tm_app| {
        let own = single::<Water>(&app.engine.world);
        let settings = own.unwrap_or_default();
        let lens = single::<Lens>(&app.engine.world).unwrap_or_default();
        let found = tm_water {
            size: 0,
            wind_speed: settings.wind_speed,
            wind_direction: settings.wind_direction,
            wave_height: settings.wave_height,
            depth: settings.depth,
            clarity: settings.clarity,
            seabed: settings.seabed.into(),
            headland: settings.headland.into(),
            bed: TM_RESOURCE_CURRENT,
            exposure: lens.exposure,
            bloom: lens.bloom,
            glare: lens.glare,
            grain: lens.grain,
            aperture_angle: lens.aperture_angle,
            diagnostic: number_of(&DIAGNOSTICS, lens.diagnostic),
        };
        unsafe { memory::write(water, || Ok(found)) }?;
        own.map(drop).ok_or_else(|| absent("water"))
    };
    status(unsafe { enter(app, call) })
}

/// Changes the water, or fills the world with it. NULL takes it away, and floating bodies then stay where they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_set_water(app: *mut tm_app, water: *const tm_water) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let world = &mut app.engine.world;
        let owner = world.query_mut::<With<Entity, &Water>>().into_iter().next();
        let Some(given) = (unsafe { memory::read_optional(water) })? else {
            if let Some(owner) = owner {
                _ = world.despawn(owner);
            }
            return Ok(());
        };
        let settings = to_settings(&given)?;
        let bed = match given.bed {
            TM_RESOURCE_CURRENT => None,
            0 => Some(app.shapes.bed(None)?),
            handle => app
                .resources
                .get(handle, "a bed", |resource| match resource {
                    Resource::Bed(bed) => Some(bed),
                    _ => None,
                })?,
        };
        let owner = owner.unwrap_or_else(|| world.spawn(()));
        _ = world.insert(owner, settings);
        if let Some(bed) = bed {
            _ = world.insert_one(owner, bed);
        }
        app.is_unsettled = true;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// Drops a pebble on the water, whose rings spread as the app is stepped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_ripple(app: *mut tm_app, x: f64, z: f64) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let ripples = app
            .engine
            .world
            .query_mut::<&mut Ripples>()
            .into_iter()
            .next();
        ripples
            .ok_or_else(|| absent("water"))?
            .drop_pebble(on_water([x, z])?);
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// The water's height at a point: its ripples, and the waves longer than 0.38 m that floating bodies ride. It is the same
/// on every backend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_water_height(
    app: *mut tm_app,
    x: f64,
    z: f64,
    height: *mut f32,
) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let found = water::height_at(&app.engine.world, on_water([x, z])?)
            .ok_or_else(|| absent("water"))?;
        let out = unsafe { memory::array_mut(height, 1) }?;
        out[0] = found;
        Ok(())
    };
    status(unsafe { enter(app, call) })
}

/// The surface with all its waves, and the bed, at `count` points of two numbers each: x and z. It is the same on every
/// backend. Each call first sums the waves' spectrum, so ask for a frame's points together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tm_sample_water(
    app: *mut tm_app,
    points: *const f64,
    count: i32,
    samples: *mut tm_water_point,
) -> tm_status {
    let call = |app: &mut tm_app| {
        app.settle();
        let surface = Surface::of(&app.engine.world).ok_or_else(|| absent("water"))?;
        let points = unsafe { memory::array(points.cast::<[f64; 2]>(), count) }?;
        let samples = unsafe { memory::array_mut(samples, points.len()) }?;
        points
            .iter()
            .try_for_each(|&point| on_water(point).map(drop))?;
        for (out, &point) in samples.iter_mut().zip(points) {
            let found = surface.at(point.into());
            *out = tm_water_point {
                height: found.height,
                normal: found.normal.into(),
                velocity: found.velocity.into(),
                bed_depth: found.bed_depth,
            };
        }
        Ok(())
    };
    status(unsafe { enter(app, call) })
}
