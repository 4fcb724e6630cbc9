//! What carries state, and so advances at a fixed rate: ripples, and floating bodies.

use std::ops::Range;
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use hecs::{Entity, World};

use super::hierarchy::Tree;
use crate::components::{Clock, Float, Placement, Water};
use crate::water::{Ocean, Ripples, Swell};

/// Of a longer run of ticks only the last ten minutes are played. By then how they started no longer shows.
const MAX_TICKS: u64 = 600 * Clock::TICKS_PER_SECOND as u64;

pub(super) fn run(world: &World, ticks: Range<u64>) {
    let ticks = ticks.start.max(ticks.end.saturating_sub(MAX_TICKS))..ticks.end;
    let mut waters = world.query::<(&Water, &mut Ocean, &mut Ripples)>();
    let Some((water, ocean, ripples)) = waters.iter().next() else { return };
    ocean.follow(water);
    let has_floats = world.query::<&Float>().iter().len() > 0;
    for tick in ticks.clone() {
        if has_floats {
            let clock = Duration::from_secs(tick + 1) / Clock::TICKS_PER_SECOND;
            float_all(world, &Swell::new(ocean, clock), ripples, clock);
        }
        ripples.tick();
    }
    if !ticks.is_empty() {
        ripples.derive_field();
    }
}

fn float_all(world: &World, swell: &Swell, ripples: &mut Ripples, clock: Duration) {
    // All are moored first, so that each sees its ancestors as they were before this tick.
    Tree::with(world, |tree| {
        let mut floats = world.query::<(Entity, &Float, &mut Placement)>();
        if ripples.is_calm() {
            // Their places at the start, so that the window does not depend on where a replay begins.
            let middles =
                floats.iter().map(|(entity, float, _)| float.middle(&tree.moored(entity, Duration::ZERO)).xz());
            let count = middles.len() as f64;
            ripples.make_room(middles.sum::<DVec2>() / count);
        }
        floats.iter().for_each(|(entity, _, placement)| *placement = tree.moored(entity, clock));
    });
    ripples.keep_awake();
    world.query::<(&mut Float, &Placement)>().iter().for_each(|(float, moored)| float.tick(moored, swell, ripples));
}
