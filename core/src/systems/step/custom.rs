//! A user's own systems, which join the fixed tick.

use std::time::Duration;

use hecs::{Component, Entity, With, Without, World};

use crate::components::Clock;

/// One step of the fixed timestep.
#[derive(Clone, Copy, Debug)]
pub struct Tick {
    /// Counted from 0.
    pub number: u64,
}

impl Tick {
    /// The length of each.
    pub const SECONDS: f64 = 1.0 / Clock::TICKS_PER_SECOND as f64;

    /// The clock at its end.
    pub fn clock(self) -> Duration {
        Duration::from_secs(self.number + 1) / Clock::TICKS_PER_SECOND
    }
}

type Run = Box<dyn Fn(&World, Tick) + Send + Sync>;

/// A function that runs in every tick, before the water and the floating bodies do. A seek replays
/// it from tick 0, however late the clock.
///
/// For a frame to be the same however it was reached, it should read only the tick, the clock, the
/// water, and components that it [changes](Self::changes) or that nothing does. A `GlobalTransform`
/// is worked out for each tick only in a world with floating bodies, and otherwise once a step.
pub struct TickSystem {
    name: &'static str,
    run: Run,
    states: Vec<State>,
}

/// How to save and restore one type of component.
#[derive(Clone, Copy)]
struct State {
    save: fn(&mut World, bool),
    restore: fn(&mut World),
}

/// A component's value before any system changed it.
struct Initial<C>(C);

/// The world's systems, in order.
#[derive(Default)]
pub(super) struct TickSystems(Vec<TickSystem>);

impl TickSystem {
    /// `name` is that of its span in a profiler.
    pub fn new(name: &'static str, run: impl Fn(&World, Tick) + Send + Sync + 'static) -> Self {
        Self {
            name,
            run: Box::new(run),
            states: Vec::new(),
        }
    }

    /// Says that it changes the `C` of each entity that has a `Marker`. A seek to an earlier time
    /// then starts from the value that each had before its first tick.
    pub fn changes<C: Component + Clone, Marker: Component>(mut self) -> Self {
        self.states.push(State {
            save: save::<C, Marker>,
            restore: restore::<C>,
        });
        self
    }

    /// Adds it to a world, after those that are there.
    pub fn add_to(self, world: &mut World) {
        match world.query_mut::<&mut TickSystems>().into_iter().next() {
            Some(systems) => systems.0.push(self),
            None => _ = world.spawn((TickSystems(vec![self]),)),
        }
    }
}

fn save<C: Component + Clone, Marker: Component>(world: &mut World, is_at_start: bool) {
    if is_at_start {
        for (value, initial) in world.query_mut::<(&C, &mut Initial<C>)>() {
            initial.0.clone_from(value);
        }
    }
    let unsaved = world
        .query_mut::<Without<With<(Entity, &C), &Marker>, &Initial<C>>>()
        .into_iter();
    let unsaved: Vec<_> = unsaved
        .map(|(entity, value)| (entity, Initial(value.clone())))
        .collect();
    for (entity, initial) in unsaved {
        _ = world.insert_one(entity, initial);
    }
}

fn restore<C: Component + Clone>(world: &mut World) {
    for (value, initial) in world.query_mut::<(&mut C, &Initial<C>)>() {
        value.clone_from(&initial.0);
    }
}

fn nth_state(world: &mut World, index: usize) -> Option<State> {
    let systems = world.query_mut::<&TickSystems>().into_iter().next()?;
    systems
        .0
        .iter()
        .flat_map(|system| &system.states)
        .nth(index)
        .copied()
}

fn for_each_state(world: &mut World, act: impl Fn(State, &mut World)) {
    for index in 0.. {
        let Some(state) = nth_state(world, index) else {
            return;
        };
        act(state, world);
    }
}

/// Keeps the values of the components that systems are about to change for the first time. Before
/// the first tick it keeps them all anew, since a host may have set them.
pub(super) fn save_all(world: &mut World, is_at_start: bool) {
    for_each_state(world, |state, world| (state.save)(world, is_at_start));
}

pub(super) fn restore_all(world: &mut World) {
    for_each_state(world, |state, world| (state.restore)(world));
}

pub(super) fn has_any(world: &World) -> bool {
    world.query::<&TickSystems>().iter().len() > 0
}

/// Runs them with the world's clock at the tick's end. Nothing else may hold a borrow of the
/// world's components meanwhile.
pub(super) fn run(world: &World, tick: Tick) {
    for TickSystems(systems) in &mut world.query::<&TickSystems>() {
        let set_clock = |elapsed| {
            let mut clocks = world.query::<&mut Clock>();
            let clock = clocks.iter().next();
            clock.map_or(elapsed, |clock| {
                std::mem::replace(&mut clock.elapsed, elapsed)
            })
        };
        let step_end = set_clock(tick.clock());
        for system in systems {
            let _span = tracing::info_span!("system", name = system.name).entered();
            (system.run)(world, tick);
        }
        set_clock(step_end);
    }
}
