//! Input, the clock, and all that follows the clock.

use std::time::Duration;

use hecs::World;

use crate::components::{Camera, Clock, Orbit, TestCard, Turntable, single};
use crate::{Event, Key, Size};

/// Moves the world on by `elapsed`. Camera controls keep moving while the clock is paused.
pub fn step(world: &mut World, elapsed: Duration) {
    let _span = tracing::info_span!("step").entered();
    for clock in world.query_mut::<&mut Clock>().into_iter().filter(|clock| !clock.paused) {
        clock.elapsed = clock.elapsed.saturating_add(elapsed);
    }
    let clock = single::<Clock>(world).unwrap_or_default().elapsed;
    for (camera, orbit, turntable) in world.query_mut::<(&mut Camera, &mut Orbit, Option<&Turntable>)>() {
        orbit.advance(elapsed);
        orbit.place(turntable.map_or(0.0, |turntable| turntable.yaw(clock)), camera);
    }
}

/// Sets the clock, and brings all that follows it up to date.
pub fn seek(world: &mut World, to: Duration) {
    for clock in world.query_mut::<&mut Clock>() {
        clock.elapsed = to;
    }
    step(world, Duration::ZERO);
}

/// Hands an event to every component that has a use for it. One that holds a NaN or an infinity is dropped.
pub fn input(world: &mut World, size: Size, event: Event) {
    if !event.is_finite() {
        return;
    }
    if event == Event::KeyDown(Key::Character(' ')) {
        world.query_mut::<&mut Clock>().into_iter().for_each(|clock| clock.paused = !clock.paused);
    }
    if let Event::PointerDown(at, _) | Event::PointerMove(at) = event {
        world.query_mut::<&mut TestCard>().into_iter().for_each(|card| card.pointer = Some(at));
    }
    for (camera, orbit) in world.query_mut::<(&Camera, &mut Orbit)>() {
        orbit.react(event, camera, size);
    }
    step(world, Duration::ZERO);
}
