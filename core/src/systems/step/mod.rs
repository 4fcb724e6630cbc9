//! Input, the clock, and all that follows the clock.

mod buoyancy;
mod collisions;
mod custom;
mod hierarchy;
mod near;
mod ticks;
mod wakes;

use std::time::Duration;

pub(crate) use collisions::Collisions;
use custom::TickSystems;
pub use custom::{Tick, TickSystem};
use glam::{DMat3, Vec3Swizzles};
use hecs::{Or, With, World};

use super::animate;
use crate::components::{
    Camera, CameraPath, Clock, Flight, Float, Look, Orbit, Roll, Spin, Sway, TestCard, Turntable,
    Water, single,
};
use crate::water::{Noise, Ripples, bed};
use crate::{Event, Key, Runtime, Size};

/// The camera is held this far above the bed, in metres.
const EYE_OVER_BED: f32 = 0.1;

/// Advances the world by `elapsed`. Camera controls keep moving while the clock is paused.
pub fn step(world: &mut World, elapsed: Duration, runtime: &Runtime) {
    let before = single::<Clock>(world).unwrap_or_default();
    let now = if before.paused {
        before.elapsed
    } else {
        before.elapsed.saturating_add(elapsed)
    };
    advance(world, before, now, elapsed, runtime);
}

/// Sets the clock, and makes the world what stepping there from 0 would. The ripples of earlier
/// taps are gone.
pub fn seek(world: &mut World, to: Duration, runtime: &Runtime) {
    let mut from = single::<Clock>(world).unwrap_or_default();
    if to < from.elapsed
        || world
            .query_mut::<&Ripples>()
            .into_iter()
            .any(Ripples::was_tapped)
    {
        for ripples in world.query_mut::<&mut Ripples>() {
            ripples.calm();
        }
        world
            .query_mut::<&mut Float>()
            .into_iter()
            .for_each(Float::release);
        custom::restore_all(world);
        from.elapsed = Duration::ZERO;
    }
    advance(world, from, to, Duration::ZERO, runtime);
}

/// Whether a step would change the picture with no input: the clock runs, and something follows it.
pub fn is_animated(world: &World) -> bool {
    type OfThings<'a> = Or<Or<&'a Water, &'a Spin>, Or<&'a TestCard, &'a TickSystems>>;
    type OfCamera<'a> = Or<&'a Turntable, Or<&'a CameraPath, &'a Sway>>;
    let is_running = single::<Clock>(world).is_some_and(|clock| !clock.paused);
    let follows_clock = world.query::<Or<OfThings<'_>, OfCamera<'_>>>().iter().len() > 0;
    is_running && (follows_clock || animate::is_playing(world))
}

fn advance(world: &mut World, from: Clock, to: Duration, elapsed: Duration, runtime: &Runtime) {
    let _span = tracing::info_span!("step").entered();
    super::derive(world, runtime);
    custom::save_all(world, from.ticks() == 0);
    for clock in world.query_mut::<&mut Clock>() {
        clock.elapsed = to;
    }
    let to = single::<Clock>(world).unwrap_or_default();
    move_cameras(world, to.elapsed, elapsed);
    ticks::run(world, from.ticks()..to.ticks());
    animate::pose_all(world, to.elapsed, runtime);
    hierarchy::place_all(world, to.elapsed, runtime);
    near::fit(world);
}

fn move_cameras(world: &mut World, now: Duration, elapsed: Duration) {
    let water = single::<Water>(world).map(Water::within_ranges);
    let water = water.zip(single::<Noise>(world));
    let floor_under = |camera: &Camera| {
        let depth_at = |(water, noise): &(_, _)| bed::depth_at(water, noise, camera.eye.xz());
        let depth = water.as_ref().map_or(f32::INFINITY, depth_at);
        f64::from(EYE_OVER_BED.min(depth / 2.0) - depth)
    };
    for (camera, flight, orbit, look) in
        world.query_mut::<(&Camera, &Flight, Option<&mut Orbit>, Option<&mut Look>)>()
    {
        if let Some(it) = orbit {
            it.fly(
                flight.direction(camera.world_from_camera),
                elapsed.as_secs_f64(),
            );
        }
        if let Some(it) = look {
            it.fly(flight, elapsed.as_secs_f64(), floor_under(camera));
        }
    }
    for (camera, orbit, turntable) in
        world.query_mut::<(&mut Camera, &mut Orbit, Option<&Turntable>)>()
    {
        orbit.advance(elapsed, floor_under(camera));
        orbit.place(
            turntable.map_or(0.0, |turntable| turntable.yaw(now)),
            camera,
        );
    }
    for (camera, look, sway) in world.query_mut::<(&mut Camera, &mut Look, Option<&Sway>)>() {
        look.advance(elapsed);
        look.place(sway.map(|_| now), camera);
    }
    for (camera, path) in world.query_mut::<(&mut Camera, &CameraPath)>() {
        _ = path.place(now, camera);
    }
    type Driven<'a> = Or<&'a Orbit, Or<&'a Look, &'a CameraPath>>;
    for (camera, roll) in world.query_mut::<With<(&mut Camera, &Roll), Driven<'_>>>() {
        camera.world_from_camera *= DMat3::from_rotation_z(roll.0);
    }
    for camera in world.query_mut::<&mut Camera>() {
        camera.eye.y = camera.eye.y.max(floor_under(camera));
    }
}

/// Hands an event to every component that has a use for it. One that holds a NaN or an infinity is
/// dropped.
pub fn input(world: &mut World, size: Size, event: Event) {
    if !event.is_sound() {
        return;
    }
    if event == Event::KeyDown(Key::Character(' ')) {
        for clock in world.query_mut::<&mut Clock>() {
            clock.paused = !clock.paused;
        }
    }
    if let Event::PointerDown(at, _) | Event::PointerMove(at) = event {
        for card in world.query_mut::<&mut TestCard>() {
            card.pointer = Some(at);
        }
    }
    for flight in world.query_mut::<&mut Flight>() {
        flight.react(event);
    }
    for (camera, orbit, roll) in world.query_mut::<(&mut Camera, &mut Orbit, Option<&Roll>)>() {
        orbit.react(event, camera, roll.copied().unwrap_or_default(), size);
    }
    for (camera, look) in &mut world.query::<(&Camera, &mut Look)>() {
        if let Some(ray) = look
            .react(event, size)
            .map(|tap| camera.ray(size, tap))
            .filter(|ray| ray.y * camera.eye.y < 0.0)
        {
            let on_water = camera.eye.xz() - ray.xz() * camera.eye.y / ray.y;
            for ripples in &mut world.query::<&mut Ripples>() {
                ripples.drop_pebble(on_water);
            }
        }
    }
    move_cameras(
        world,
        single::<Clock>(world).unwrap_or_default().elapsed,
        Duration::ZERO,
    );
}
