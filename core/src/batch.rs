//! Draws many views of one world, on all threads.
//!
//! A frame's serial parts, and the waits between its passes, cost more as frames get smaller and
//! threads more. So on the CPU the threads are split into lanes, each of which draws whole views
//! with a backend of its own. Lanes take turns at the world, to cull and pack. No picture depends on
//! the number of threads, so none depends on its lane.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use hecs::World;

use crate::components::{Budget, Splats, Water, single};
use crate::{Engine, Frame, Readback, RenderError, Runtime, Size, Target, Wait};

/// The part of a frame that more threads do not shorten. Two draw one 1.8 times as fast.
const SERIAL_FRACTION: f64 = 0.1;
/// The most memory that all lanes take together.
const MAX_LANES_BYTES: u64 = 1 << 30;
/// Upper estimates of what a lane keeps: for a pixel, a splat, and the water's tables.
const PIXEL_BYTES: u64 = 160;
const SPLAT_BYTES: u64 = 64;
const WATER_BYTES: u64 = 64 << 20;
/// Occlusion culling takes a larger scan in waves, which reuse their memory.
const MAX_WAVE_SPLATS: u64 = 2_000_000;

/// Draws many views of an engine's world. Keep it between calls, to reuse its memory and threads.
#[derive(Default)]
pub struct Batch {
    lanes: Vec<Lane>,
    threads_per_lane: usize,
    /// For the views that the engine draws itself.
    frame: Frame,
}

struct Lane {
    /// It has the world only during its turn.
    engine: Engine,
    frame: Frame,
}

/// What the lanes take turns at.
struct Queue<'a> {
    world: &'a mut World,
    waiting: Range<usize>,
}

/// The arguments of [`Batch::draw`].
struct Views<'a, E> {
    sizes: &'a [Size],
    target: Target,
    aim: &'a (dyn Fn(usize, &mut World) + Sync),
    take: &'a (dyn Fn(usize, &Frame) -> Result<(), E> + Sync),
}

impl Batch {
    /// Draws a view for each of `sizes`. `aim` is given a view's index, and sets the world's camera
    /// for it. `take` is given the finished frame, in any order and on any thread.
    ///
    /// After an error no more views are started, so `take` can cancel the rest. Frames that were
    /// in flight before the call are dropped.
    pub fn draw<E: From<RenderError> + Send>(
        &mut self,
        engine: &mut Engine,
        sizes: &[Size],
        readback: Readback,
        aim: impl Fn(usize, &mut World) + Sync,
        take: impl Fn(usize, &Frame) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let views = Views {
            sizes,
            target: readback.into(),
            aim: &aim,
            take: &take,
        };
        while engine.collect(Wait::Yes, &mut self.frame)? {}
        // New entities cause a step, which would move a camera that has just been aimed.
        engine.complete_world();
        let most = MAX_LANES_BYTES / lane_bytes(&engine.world, sizes);
        let lanes = lane_count(sizes.len(), engine.runtime().threads(), most as usize);
        if lanes > 1 && self.open_lanes(engine, lanes) {
            views.draw_in_lanes(&mut engine.world, &mut self.lanes[..lanes])
        } else {
            views.draw_in_turn(engine, &mut self.frame)
        }
    }

    /// False if the backend is a GPU, or the system has no more threads.
    fn open_lanes(&mut self, engine: &Engine, count: usize) -> bool {
        let threads = engine.runtime().threads() / count;
        if std::mem::replace(&mut self.threads_per_lane, threads) != threads {
            self.lanes.clear();
        }
        // Asked every time, since the engine may have changed its backend.
        if engine.sibling(Runtime::default()).is_none() {
            self.lanes.clear();
            return false;
        }
        while self.lanes.len() < count {
            let runtime = Runtime::native(threads).ok();
            let Some(engine) = runtime.and_then(|runtime| engine.sibling(runtime)) else {
                return false;
            };
            let frame = Frame::default();
            self.lanes.push(Lane { engine, frame });
        }
        true
    }
}

impl<E: From<RenderError> + Send> Views<'_, E> {
    /// A GPU draws the next view while one is taken.
    fn draw_in_turn(&self, engine: &mut Engine, frame: &mut Frame) -> Result<(), E> {
        let mut waiting = 0..self.sizes.len();
        for index in waiting.clone() {
            while !engine.is_busy()
                && let Some(next) = waiting.next()
            {
                engine.size = self.sizes[next];
                (self.aim)(next, &mut engine.world);
                engine.submit(self.target.clone())?;
            }
            engine.collect(Wait::Yes, frame)?;
            (self.take)(index, frame)?;
        }
        Ok(())
    }

    /// Lanes have threads of their own, which leaves the engine's pool free to load levels of
    /// detail during a turn.
    fn draw_in_lanes(&self, world: &mut World, lanes: &mut [Lane]) -> Result<(), E> {
        let waiting = 0..self.sizes.len();
        let queue = Mutex::new(Queue { world, waiting });
        let first_error = Mutex::new(None);
        let run = |lane: &mut Lane| {
            if let Err(error) = self.run_lane(lane, &queue) {
                lock(&queue).waiting = 0..0;
                lock(&first_error).get_or_insert(error);
            }
        };
        let (own, others) = lanes.split_at_mut(1);
        thread::scope(|scope| {
            for lane in others {
                // If it cannot start, the other lanes draw its share.
                let builder = thread::Builder::new().name("tidemark lane".into());
                _ = builder.spawn_scoped(scope, || run(lane));
            }
            run(&mut own[0]);
        });
        lock(&first_error).take().map_or(Ok(()), Err)
    }

    fn run_lane(&self, lane: &mut Lane, queue: &Mutex<Queue<'_>>) -> Result<(), E> {
        while let Some(index) = self.pack_next(&mut lane.engine, queue)? {
            lane.engine.submit_packed(&self.target)?;
            lane.engine.collect(Wait::Yes, &mut lane.frame)?;
            (self.take)(index, &lane.frame)?;
        }
        Ok(())
    }

    /// One turn at the world. Returns the index of the view that was packed.
    fn pack_next(
        &self,
        engine: &mut Engine,
        queue: &Mutex<Queue<'_>>,
    ) -> Result<Option<usize>, RenderError> {
        let mut queue = lock(queue);
        let Some(index) = queue.waiting.next() else {
            return Ok(None);
        };
        (self.aim)(index, queue.world);
        engine.size = self.sizes[index];
        std::mem::swap(&mut engine.world, queue.world);
        let packed = engine.pack(&self.target);
        std::mem::swap(&mut engine.world, queue.world);
        packed.map(|()| Some(index))
    }
}

fn lane_bytes(world: &World, sizes: &[Size]) -> u64 {
    let pixels = sizes.iter().map(|size| size.area()).max().unwrap_or(1);
    let mut scans = world.query::<&Splats>();
    let splats: u64 = scans.iter().map(Splats::splat_count).sum();
    let budget = single::<Budget>(world).unwrap_or(Budget::UNLIMITED);
    let splats = splats.min(budget.splats.into()).min(MAX_WAVE_SPLATS);
    let water = single::<Water>(world).map_or(0, |_| WATER_BYTES);
    pixels as u64 * PIXEL_BYTES + splats * SPLAT_BYTES + water
}

/// The number of lanes, up to `most`, that finishes first by Amdahl's law.
fn lane_count(views: usize, threads: usize, most: usize) -> usize {
    let time = |lanes: usize| {
        let frame = SERIAL_FRACTION + (1.0 - SERIAL_FRACTION) / (threads / lanes) as f64;
        views.div_ceil(lanes) as f64 * frame
    };
    let counts = 1..=threads.min(views).min(most);
    counts
        .min_by(|&a, &b| time(a).total_cmp(&time(b)))
        .unwrap_or(1)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::lane_count;

    #[test]
    fn lanes_suit_the_views_the_threads_and_the_memory() {
        assert_eq!(lane_count(64, 16, 100), 16);
        assert_eq!(lane_count(4, 16, 100), 4);
        assert_eq!(lane_count(64, 16, 5), 4);
        // A second round would leave one thread idle.
        assert_eq!(lane_count(3, 2, 100), 1);
        assert_eq!(lane_count(64, 16, 0), 1);
        assert_eq!(lane_count(0, 16, 100), 1);
    }
}
