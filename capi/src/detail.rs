//! A host's budget, and the threads that load levels of detail for it.

use tidemark_core::components::{Budget, MemoryLimit, Splats};
use tidemark_core::hecs::{Entity, Or, With};
use tidemark_core::{Engine, Runtime, Versioned};

use crate::failure::Result;
use crate::platform::{self, JobThreads};
use crate::ring::Ring;
use crate::structs::tm_budget;

/// The most parts that are decoded at once.
const MAX_LOADS: usize = 6;

#[derive(Default)]
pub(crate) struct Detail {
    budget: Option<tm_budget>,
    /// The threads that merge levels in the background, once that is asked for.
    runtime: Option<Runtime>,
    threads: JobThreads,
}

impl Detail {
    /// Whether a streamed SOG that is opened now should be read part by part.
    pub(crate) fn streams(&self) -> bool {
        self.budget.is_some()
    }

    /// Replaces the world's limits, which a scene may have given it.
    pub(crate) fn set(&mut self, budget: Option<tm_budget>, engine: &mut Engine) {
        self.budget = budget;
        let world = &mut engine.world;
        let holders = world.query_mut::<With<Entity, Or<&Budget, &MemoryLimit>>>();
        for holder in Vec::from_iter(holders) {
            _ = world.despawn(holder);
        }
        if let Some(tm_budget {
            splats, megabytes, ..
        }) = budget
        {
            let budget = (splats > 0).then_some(Budget { splats });
            let limit = (megabytes > 0).then_some(MemoryLimit { megabytes });
            world.spawn((
                budget.unwrap_or(Budget::UNLIMITED),
                limit.unwrap_or_default(),
            ));
        }
        engine.streaming().in_background = budget.is_some_and(|it| it.in_background != 0);
    }

    /// Gives a new world the host's limits, if there are any.
    pub(crate) fn carry_over(&mut self, engine: &mut Engine) {
        if self.budget.is_some() {
            self.set(self.budget, engine);
        }
    }

    /// Starts the loads that the last frame wanted, and passes on what has gone wrong.
    pub(crate) fn follow_frame(&mut self, engine: &mut Engine, ring: &mut Ring) -> Result<()> {
        self.threads.join_finished();
        let threads = engine.runtime().threads();
        let streaming = engine.streaming();
        if streaming.in_background {
            let runtime = match &mut self.runtime {
                Some(runtime) => runtime,
                none => none.insert(platform::runtime(threads)?),
            };
            // WebAssembly runs each job at once, so it must not be offered them all.
            let at_once = (threads / 2).clamp(2, MAX_LOADS);
            for _ in 0..at_once {
                if let Some(load) = streaming.next_load(runtime, at_once) {
                    self.threads.run(load.job)?;
                }
            }
        }
        ring.log(0, streaming.take_messages());
        Ok(())
    }
}

/// A host that draws the first scan itself needs all of it, so it no longer streams.
pub(crate) fn read_first_scan_whole(engine: &mut Engine) -> Result<()> {
    let runtime = engine.runtime().clone();
    let first = engine.world.query_mut::<&mut Splats>().into_iter().next();
    if let Some(splats) = first.filter(|splats| splats.is_streamed())
        && let Some(place) = &splats.place
    {
        splats.scan = Versioned::new(place.read_whole(&runtime)?);
    }
    Ok(())
}
