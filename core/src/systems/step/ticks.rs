//! What carries state, and so advances at a fixed rate: ripples, and floating bodies.

use std::ops::Range;
use std::time::Duration;

use glam::{DVec2, Vec3Swizzles};
use hecs::{Entity, World};

use super::hierarchy::Tree;
use crate::components::{Clock, Float, Water};
use crate::water::{Ocean, Ripples, Swell};

/// Of a longer run of ticks only the last ten minutes are played. By then nothing is left of how they started.
const MAX_TICKS: u64 = 600 * Clock::TICKS_PER_SECOND as u64;

pub(super) fn run(world: &World, ticks: Range<u64>) {
    let ticks = ticks.start.max(ticks.end.saturating_sub(MAX_TICKS))..ticks.end;
    let mut waters = world.query::<(&Water, &mut Ocean, &mut Ripples)>();
    let Some((water, ocean, ripples)) = waters.iter().next() else { return };
    ocean.follow(water);
    let mut floats =
        world.query::<(Entity, &Float)>().iter().map(|(entity, float)| (entity, *float)).collect::<Vec<_>>();
    for tick in ticks.clone() {
        if !floats.is_empty() {
            let clock = Duration::from_secs(tick + 1) / Clock::TICKS_PER_SECOND;
            float_all(world, &mut floats, &Swell::new(ocean, clock), ripples, clock);
        }
        ripples.tick();
    }
    if !ticks.is_empty() {
        ripples.derive_field();
    }
}

/// `floats` holds copies of the components, so that each sees its ancestors as they were before this tick.
fn float_all(world: &World, floats: &mut [(Entity, Float)], swell: &Swell, ripples: &mut Ripples, clock: Duration) {
    let tree = Tree::new(world);
    let middles = floats.iter().map(|(entity, float)| float.middle(&tree.moored(*entity, clock)).xz());
    ripples.keep_awake(middles.sum::<DVec2>() / floats.len() as f64);
    floats.iter_mut().for_each(|(entity, float)| float.tick(&tree.moored(*entity, clock), swell, ripples));
    drop(tree);
    let mut stored = world.query::<&mut Float>();
    stored.iter().zip(floats).for_each(|(stored, (_, float))| *stored = *float);
}
