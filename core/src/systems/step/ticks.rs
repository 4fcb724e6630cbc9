//! The fixed-timestep simulation: a user's systems, ripples, and floating bodies.
//!
//! A seek must reach the very state that stepping does, without replaying all of a long clock. So
//! after ten minutes the simulation restarts every two minutes. A pre-roll starts from bodies at
//! rest on calm water, and runs unseen beside the shown state, which fades into it and is then
//! replaced. A seek replays only from the start of the last pre-roll that took over. A body that
//! is adrift never forgets how it started, so with one there are no restarts.

use std::ops::Range;
use std::time::Duration;

use hecs::{Entity, With, World};

use super::collisions::Collisions;
use super::custom::{self, Tick};
use super::hierarchy::Tree;
use super::wakes;
use crate::components::{Clock, Float, GlobalTransform, Spin, Water};
use crate::systems::hulls::FittedHull;
use crate::water::{Noise, Ocean, Ripples, Swell};

const SECOND: u64 = Clock::TICKS_PER_SECOND as u64;
/// The tick at which the first pre-roll starts, and those from each start to the next.
const FIRST_RESTART: u64 = 600 * SECOND;
const RESTART_PERIOD: u64 = 120 * SECOND;
/// Long enough for bodies to forget how they started, and for a tap's ripples to die away.
const PRE_ROLL: u64 = 30 * SECOND;
/// The end of a pre-roll, in which the shown state fades into it.
const FADE: u64 = 5 * SECOND;

pub(super) fn run(world: &World, ticks: Range<u64>) {
    let has_water = world.query::<&Water>().iter().len() > 0;
    for (water, ocean) in &mut world.query::<(&Water, &mut Ocean)>() {
        ocean.follow(water);
    }
    if ticks.is_empty() {
        return;
    }
    if has_water && world.query::<&Float>().iter().len() > 0 {
        run_with_floats(world, ticks);
    } else if custom::has_any(world) {
        for number in ticks {
            custom::run(world, Tick { number });
            run_ripples_alone(world, 1);
        }
    } else {
        run_ripples_alone(world, ticks.end - ticks.start);
    }
    with_water(world, |_, ripples| ripples.derive_fields());
}

fn run_ripples_alone(world: &World, ticks: u64) {
    with_water(world, |_, ripples| {
        ripples.drop_pre_roll();
        ripples.run_alone(ticks);
    });
}

/// Calls `act` with the water's state, with the ocean brought up to date with its settings.
fn with_water(world: &World, act: impl FnOnce(&Ocean, &mut Ripples)) {
    if let Some((water, ocean, ripples)) = world
        .query::<(&Water, &mut Ocean, &mut Ripples)>()
        .iter()
        .next()
    {
        ocean.follow(water);
        act(ocean, ripples);
    }
}

/// The last tick, up to this one, at which a pre-roll starts.
fn last_restart(tick: u64) -> Option<u64> {
    Some(tick - tick.checked_sub(FIRST_RESTART)? % RESTART_PERIOD)
}

fn each_float(world: &World, act: impl Fn(&mut Float)) {
    world.query::<&mut Float>().iter().for_each(act);
}

fn is_any_adrift(world: &World) -> bool {
    let is_adrift = |float: &Float| float.is_adrift() || float.impulses.is_some();
    world.query::<&Float>().iter().any(is_adrift)
}

fn with_collisions(world: &World, act: impl FnOnce(&mut Collisions, &Water, &Noise)) {
    let mut query = world.query::<(&mut Collisions, &Water, &Noise)>();
    if let Some((collisions, water, noise)) = query.iter().next() {
        act(collisions, &water.within_ranges(), noise);
    }
}

fn run_with_floats(world: &World, ticks: Range<u64>) {
    let has_systems = custom::has_any(world);
    let may_ground_move = has_systems || world.query::<&Spin>().iter().len() > 0;
    // A user's system may read the water in any tick, so with one no tick is skipped.
    let skip_to = ticks
        .end
        .checked_sub(PRE_ROLL)
        .and_then(last_restart)
        .filter(|&restart| restart > ticks.start && !has_systems && !is_any_adrift(world));
    if skip_to.is_some() {
        with_water(world, |_, ripples| ripples.calm());
        each_float(world, Float::restart_at_rest);
    }
    let first = skip_to.unwrap_or(ticks.start);
    for number in first..ticks.end {
        let tick = Tick { number };
        if has_systems {
            // A system that steers a body needs its pose in this tick.
            let start = Duration::from_secs(number) / Clock::TICKS_PER_SECOND;
            super::hierarchy::place_all(world, start, &crate::Runtime::default());
        }
        custom::run(world, tick);
        if may_ground_move || number == first {
            gather_ground(world, tick.clock());
        }
        with_water(world, |ocean, ripples| {
            if is_any_adrift(world) {
                ripples.drop_pre_roll();
            } else if last_restart(number) == Some(number) && skip_to != Some(number) {
                ripples.start_pre_roll();
                each_float(world, Float::start_pre_roll);
            }
            tick_with_pre_roll(world, ocean, ripples, tick);
        });
    }
    with_collisions(world, |collisions, _, _| collisions.ground.clear());
}

fn gather_ground(world: &World, clock: Duration) {
    with_collisions(world, |collisions, _, _| {
        Tree::with(world, |tree| {
            collisions
                .ground
                .gather(world, &|entity| tree.moored(entity, clock));
        });
    });
}

fn tick_with_pre_roll(world: &World, ocean: &Ocean, ripples: &mut Ripples, tick: Tick) {
    let swell = Swell::new(ocean, tick.clock());
    tick_all(world, &swell, ripples, tick.clock());

    let Some((restart, pre_roll)) = last_restart(tick.number).zip(ripples.pre_roll_mut()) else {
        return;
    };
    each_float(world, Float::swap_with_pre_roll);
    tick_all(world, &swell, pre_roll, tick.clock());
    let ticks_left = PRE_ROLL.saturating_sub(tick.number - restart);
    if ticks_left <= 1 {
        ripples.take_over_pre_roll();
        return;
    }
    each_float(world, Float::swap_with_pre_roll);
    if ticks_left <= FADE {
        let part = (ticks_left as f32).recip();
        ripples.fade_to_pre_roll(part);
        each_float(world, |float| float.fade_to_pre_roll(part.into()));
    }
}

fn tick_all(world: &World, swell: &Swell, ripples: &mut Ripples, clock: Duration) {
    // All moored transforms are computed first, so that each body sees its ancestors as they were
    // before this tick.
    Tree::with(world, |tree| {
        for (entity, global) in &mut world.query::<With<(Entity, &mut GlobalTransform), &Float>>() {
            *global = tree.moored(entity, clock);
        }
    });
    for (float, fitted, moored) in
        &mut world.query::<(&mut Float, Option<&FittedHull>, &GlobalTransform)>()
    {
        float.tick(fitted, moored, swell);
    }
    with_collisions(world, |collisions, water, noise| {
        collisions.resolve(world, water, noise);
    });
    for float in &mut world.query::<&Float>() {
        wakes::press(float, ripples);
    }
    ripples.tick();
}
