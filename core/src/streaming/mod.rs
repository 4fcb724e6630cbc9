//! Loads the levels of detail that frames want, and evicts them within the [`MemoryLimit`].
//!
//! It works by feedback, as virtual texturing does. The `sort` system draws what is resident, and
//! notes what it would have drawn. By default the engine then loads that and sorts again, so a frame
//! depends on its camera alone. A host that would rather not wait sets
//! [`Streaming::in_background`], and runs the [`Load`]s where it likes.

mod asset;
mod eviction;
mod task;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use asset::{Asset, Demand, finest_slots};
use asset::{FADE_TIME, Running, Unit};
use hecs::World;
pub(crate) use task::Levels;
use task::{Input, Outcome};

use crate::components::{Budget, MemoryLimit, single};
use crate::formats::Cause;
use crate::loader::{Job, Loader, Monitor};
use crate::place::Place;
use crate::scan::Scan;
use crate::{RenderError, Runtime, Timer, Versioned};

/// A load is cancelled once no frame has wanted it for this long.
const GRACE_TIME: Duration = Duration::from_millis(500);
/// A load that has been reading for this long lets another start beside it.
const STALL_TIME: Duration = Duration::from_secs(1);
/// At most this many more loads run for that reason.
const MAX_STALLED: usize = 8;
/// After this long the user is told, and the viewer no longer waits for it.
const SLOW_TIME: Duration = Duration::from_secs(5);
const RETRY_TIME: Duration = Duration::from_secs(5);

/// Work for a host to run, off the thread that draws if it can.
pub struct Load {
    /// Its result is picked up by a later frame.
    pub job: Job,
    /// The name of the first file that it will open, for a host that fetches ahead.
    pub file: Option<String>,
    /// Tells such a host when the load is no longer wanted.
    pub monitor: Monitor,
}

/// What the last frame drew of the world's scans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Drawn {
    /// The splats that the camera drew, with their padding.
    pub splats: u64,
    /// The same for all scans at their finest level, in view or not.
    pub finest_splats: u64,
    /// Whether the budget or the memory limit held detail back.
    pub is_limited: bool,
    /// Whether a scan was drawn beyond the budget, because its levels are still being merged.
    pub is_over_budget: bool,
}

/// A unit: its scan's generation, and its index.
type Key = (u64, usize);

/// The levels of detail that are resident, and the loads under way. A world that has a [`Budget`]
/// or a streamed scan gets one.
#[derive(Default)]
pub struct Streaming {
    /// Whether frames go on without what they want. The host must then run each
    /// [`next_load`](Self::next_load).
    pub in_background: bool,
    /// Cancelling it ends the loads that a frame is waiting for, and that frame fails.
    pub monitor: Monitor,
    /// Whether to load for the exact picture, whatever the budget draws.
    pub(crate) prefetches: bool,
    pub(crate) drawn: Drawn,
    pub(crate) now: Duration,
    /// In the order of their generations.
    pub(crate) assets: Vec<Asset>,
    /// In bytes.
    pub(crate) memory_limit: u64,
    /// What was resident when the system last refused memory.
    ceiling: Option<u64>,
    has_met_limit: bool,
    /// Whether something that is needed has arrived since the last frame.
    has_news: bool,
    timer: Option<Timer>,
    loader: Loader<Key, Outcome>,
    messages: Vec<String>,
}

impl Streaming {
    /// The world's own, which is added if it has none. `runtime` times fades and retries.
    pub fn of<'a>(world: &'a mut World, runtime: &Runtime) -> &'a mut Self {
        if world.query_mut::<&Self>().into_iter().next().is_none() {
            world.spawn((Self::default(),));
        }
        let found = world.query_mut::<&mut Self>().into_iter().next();
        let streaming = found.expect("it has just been added");
        // A world may be spawned on one runtime and drawn on another.
        streaming.timer.clone_from(&runtime.timer);
        streaming
    }

    /// What the last frame drew.
    pub fn drawn(&self) -> Drawn {
        self.drawn
    }

    /// How many loads the last frame needed and has not had, apart from those that are slow or have
    /// failed.
    pub fn pending(&self) -> usize {
        let is_pending = |unit: &&Unit| unit.is_lacking() && !unit.has_failed() && !unit.is_slow;
        self.needed().filter(is_pending).count()
    }

    /// Whether the last frame went without a part that is slow or has failed.
    pub fn has_trouble(&self) -> bool {
        self.needed().any(|it| it.has_failed() || it.is_slow)
    }

    /// Whether another frame of the same view would differ from the last.
    pub fn is_changing(&self) -> bool {
        let is_fading = |(_, unit): (Key, &Unit)| unit.is_shown && unit.fading_since.is_some();
        self.has_news || self.units().any(is_fading)
    }

    /// Lines for the user, each given once: the parts that are missing, slow or damaged.
    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    /// The most important load that has not started, unless `at_once` are under way. Call it until
    /// it gives none, after each frame and whenever a job ends. A scan's levels are merged on
    /// `runtime`, which should not be the one that draws, and a part is read on the job's own thread.
    pub fn next_load(&mut self, runtime: &Runtime, at_once: usize) -> Option<Load> {
        self.poll();
        let now = self.now;
        let running = || self.units().filter(|(_, unit)| unit.running.is_some());
        let stalled = running().filter(|(_, unit)| unit.reading_time(now) >= Some(STALL_TIME));
        let allowed = at_once + stalled.count().min(MAX_STALLED);
        if !self.in_background || running().count() >= allowed {
            return None;
        }
        let key = self.most_important()?;
        let task = self.unit_mut(key)?.start(now);
        let (runtime, file) = match &task.input {
            Input::Resident(_) => (runtime.clone(), None),
            Input::Part(place, part) => (Runtime::default(), place.first_file(*part)),
        };
        let job = self.loader.start(key, move |monitor| {
            task.run(&runtime, &|| monitor.is_cancelled())
        });
        let monitor = self.loader.monitor(&key)?.clone();
        Some(Load { job, file, monitor })
    }

    /// The unit to load next, for which there is then room.
    fn most_important(&mut self) -> Option<Key> {
        let now = self.now;
        let mut passed_over = Vec::new();
        loop {
            let can_start = |(key, unit): &(Key, &Unit)| {
                let is_due = |(then, _): &(Duration, _)| now >= *then + RETRY_TIME;
                unit.is_lacking()
                    && unit.running.is_none()
                    && unit.failure.as_ref().is_none_or(is_due)
                    && !passed_over.contains(key)
            };
            let candidates = self.units().filter(can_start);
            let (key, unit) = candidates.max_by(|a, b| a.1.priority.total_cmp(&b.1.priority))?;
            let demand = unit.demand;
            if self.make_room(self.bytes_to_load(key), demand) || demand == Demand::Needed {
                return Some(key);
            }
            passed_over.push(key);
        }
    }

    /// Loads what the last sort needed, on the caller's thread and `runtime`'s. True if there was
    /// anything, so that the sort must be repeated.
    pub(crate) fn wait(&mut self, is_exact: bool, runtime: &Runtime) -> Result<bool, RenderError> {
        let lacks = |(_, unit): &(Key, &Unit)| {
            unit.is_needed() && unit.is_lacking() && (is_exact || !unit.has_failed())
        };
        let mut keys = Vec::from_iter(self.units().filter(lacks).map(|(key, _)| key));
        // The choice of parts depends on the merged overviews.
        if keys.iter().any(|key| key.1 == 0) {
            keys.retain(|key| key.1 == 0);
        }
        let bytes = keys.iter().map(|&key| self.bytes_to_load(key)).sum();
        self.make_room(bytes, Demand::Needed);
        let now = self.now;
        let mut tasks = Vec::new();
        for key in &keys {
            self.loader.cancel(key);
            tasks.extend(self.unit_mut(*key).map(|unit| unit.start(now)));
        }
        // Whole parts share out best among threads, if there are enough of them.
        let alone = Runtime::default();
        let are_many = tasks.len() >= 2 * runtime.threads() && keys[0].1 > 0;
        let (outer, inner) = if are_many {
            (runtime, &alone)
        } else {
            (&alone, runtime)
        };
        let is_cancelled = || self.monitor.is_cancelled();
        let outcomes = outer.map(tasks.iter(), |task| task.run(inner, &is_cancelled));
        if !keys.is_empty() && is_cancelled() {
            for &key in &keys {
                self.unit_mut(key).map(|unit| unit.running.take());
            }
            return Err(RenderError::Unreadable("the load was cancelled".into()));
        }

        let mut first_error = None;
        for (&key, outcome) in keys.iter().zip(outcomes) {
            // A part has a coarser level to stand in for it, and a resident scan has none.
            match outcome {
                Err(error) if is_exact || key.1 == 0 => {
                    first_error.get_or_insert(match error.cause {
                        Cause::OutOfMemory(_) => RenderError::OutOfMemory,
                        _ => RenderError::Unreadable(error.to_string()),
                    });
                    self.unit_mut(key).map(|unit| unit.running.take());
                }
                outcome => self.finish(key, outcome),
            }
        }
        first_error.map_or(Ok(!keys.is_empty()), Err)
    }

    /// Takes in finished loads, and forgets what the last frame wanted.
    pub(crate) fn begin_frame(&mut self, world: &World) {
        self.poll();
        self.has_news = false;
        self.memory_limit = match single::<Budget>(world) {
            Some(_) => {
                let limit = single::<MemoryLimit>(world).unwrap_or_default();
                (u64::from(limit.megabytes) * 1_000_000).min(self.ceiling.unwrap_or(u64::MAX))
            }
            None => u64::MAX,
        };
        for asset in &mut self.assets {
            asset.is_in_world = false;
            for unit in &mut asset.units {
                unit.demand = Demand::Unwanted;
                unit.priority = 0.0;
                unit.is_shown = false;
                let has_faded =
                    |since: &mut _| !self.in_background || self.now >= *since + FADE_TIME;
                unit.fading_since.take_if(has_faded);
            }
        }
    }

    /// Notes that the world has a scan. `place` is given if the scan is its overview.
    pub(crate) fn keep(&mut self, scan: &Versioned<Scan>, place: Option<&Arc<Place>>) {
        match self.find(scan.generation()) {
            Ok(index) => self.assets[index].is_in_world = true,
            Err(index) => {
                self.assets.insert(index, Asset::new(scan, place));
                let failures = place.into_iter().flat_map(|place| &place.failures);
                self.messages.extend(failures.cloned());
            }
        }
    }

    /// The index of a scan's asset, or where it belongs.
    pub(crate) fn find(&self, generation: u64) -> Result<usize, usize> {
        self.assets
            .binary_search_by_key(&generation, |asset| asset.generation)
    }

    /// Lets go of what the frame did not want, as far as time and the limit say.
    pub(crate) fn end_frame(&mut self) {
        for asset in &mut self.assets {
            for (index, unit) in asset.units.iter_mut().enumerate() {
                if unit.demand > Demand::Unwanted {
                    unit.last_used = self.now;
                }
                // Merging a whole scan takes long, and will be wanted again.
                let is_stale = unit.is_part() && self.now > unit.last_used + GRACE_TIME;
                if unit
                    .running
                    .take_if(|_| is_stale || !asset.is_in_world)
                    .is_some()
                {
                    self.loader.cancel(&(asset.generation, index));
                    unit.is_slow = false;
                }
            }
        }
        self.assets.retain(|asset| asset.is_in_world);
        self.make_room(0, Demand::Needed);
    }

    /// Tells the user, once, that the memory limit has held detail back.
    pub(crate) fn meet_limit(&mut self) {
        if !std::mem::replace(&mut self.has_met_limit, true) {
            let megabytes = self.memory_limit / 1_000_000;
            let line = format!("some detail is left out, to stay within {megabytes} MB of memory");
            self.messages.push(line);
        }
    }

    fn poll(&mut self) {
        self.now = self.timer.as_ref().map_or(Duration::ZERO, |now| now());
        while let Some((key, outcome)) = self.loader.poll() {
            self.finish(key, outcome);
        }
        for asset in &mut self.assets {
            for (index, unit) in asset.units.iter_mut().enumerate() {
                // The host has dropped its job, or that has panicked.
                let is_lost =
                    |_: &mut Running| self.loader.monitor(&(asset.generation, index)).is_none();
                if let Some(Running { since, .. }) = unit.running.take_if(is_lost) {
                    unit.failure = Some((since, String::new()));
                }
                if let Input::Part(place, part) = &unit.input
                    && unit.reading_time(self.now) >= Some(SLOW_TIME)
                    && !std::mem::replace(&mut unit.is_slow, true)
                {
                    let name = place.part_name(*part);
                    let line = format!("{name} is slow to arrive; a coarser level stands in");
                    self.messages.push(line);
                }
            }
        }
    }

    fn finish(&mut self, key: Key, outcome: Outcome) {
        let Ok(index) = self.find(key.0) else { return };
        if let Err(error) = &outcome
            && matches!(error.cause, Cause::OutOfMemory(_))
            && key.1 > 0
        {
            self.ceiling = Some(self.resident_bytes() / 4 * 3);
        }
        let asset = &mut self.assets[index];
        let unit = &mut asset.units[key.1];
        unit.running = None;
        unit.is_slow = false;
        match outcome {
            Ok(levels) => {
                let can_fade = self.in_background && self.timer.is_some();
                let is_new = unit.levels.is_none();
                asset.sh_degree = asset.sh_degree.max(levels.scan().sh_degree());
                unit.levels = Some(levels);
                unit.failure = None;
                unit.fading_since = (can_fade && is_new).then_some(self.now);
                self.has_news |= unit.is_needed();
            }
            Err(error) => {
                let mut line = error.to_string();
                if unit.is_part() {
                    line += "; a coarser level stands in";
                }
                let earlier = unit.failure.replace((self.now, line.clone()));
                if earlier.is_none_or(|(_, earlier)| earlier != line) {
                    self.messages.push(line);
                }
            }
        }
    }

    fn asset(&self, key: Key) -> Option<&Asset> {
        Some(&self.assets[self.find(key.0).ok()?])
    }

    fn unit_mut(&mut self, key: Key) -> Option<&mut Unit> {
        let index = self.find(key.0).ok()?;
        self.assets[index].units.get_mut(key.1)
    }

    fn units(&self) -> impl Iterator<Item = (Key, &Unit)> {
        self.assets.iter().flat_map(|asset| {
            let units = asset.units.iter().enumerate();
            units.map(|(index, unit)| ((asset.generation, index), unit))
        })
    }

    fn needed(&self) -> impl Iterator<Item = &Unit> {
        let units = self.assets.iter().flat_map(|asset| &asset.units);
        units.filter(|unit| unit.is_needed())
    }
}
