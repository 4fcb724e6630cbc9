//! The viewer's levels of detail: which budget a frame gets, and when the picture is refined.

use std::time::Duration;

use hecs::World;

use super::budget::DynamicBudget;
use crate::components::{Budget, Splats, single};
use crate::streaming::Streaming;
use crate::{Engine, Frame, Readback, RenderError};

/// While an idle view waits for parts, it is drawn this often, for the sake of its label.
const WAITING_PERIOD: Duration = Duration::from_millis(250);
/// A view at rest is looked at this often for parts to try again.
const RETRY_PERIOD: Duration = Duration::from_secs(1);
/// A screenshot waits this long for its parts.
const SCREENSHOT_PATIENCE: Duration = Duration::from_secs(60);

/// Reads the world's streaming, or that of a world with nothing to stream.
fn read<T: Default>(world: &World, read: fn(&Streaming) -> T) -> T {
    let mut query = world.query::<&Streaming>();
    query.iter().next().map(read).unwrap_or_default()
}

#[derive(Default)]
pub(super) struct Detail {
    /// Whether the host runs loads.
    pub(super) in_background: bool,
    /// `None` if the subject has a budget of its own, or no scans.
    pub(super) budget: Option<DynamicBudget>,
    is_streamed: bool,
    /// Whether the last frame asked for the parts of the exact picture.
    has_prefetched: bool,
    /// Whether it had the most detail that it will get.
    is_refined: bool,
    /// When the user asked for a screenshot, until a frame is fit to be saved.
    screenshot_since: Option<Duration>,
}

impl Detail {
    /// Takes charge of a new world.
    pub(super) fn open(&mut self, engine: &mut Engine) {
        let mut scans = engine.world.query::<&Splats>();
        let has_scans = scans.iter().len() > 0;
        let is_streamed = scans.iter().any(Splats::is_streamed);
        drop(scans);
        *self = Self {
            in_background: self.in_background,
            is_streamed,
            screenshot_since: self.screenshot_since,
            ..Self::default()
        };
        if self.in_background && has_scans {
            engine.streaming().in_background = true;
            if single::<Budget>(&engine.world).is_none() {
                engine.world.spawn((Budget::UNLIMITED,));
                self.budget = Some(DynamicBudget::new(is_streamed));
            }
        }
    }

    /// Whether parts must be loaded before a frame can be refined.
    pub(super) fn needs_prefetch(&self) -> bool {
        self.budget.is_some() && self.is_streamed
    }

    /// Makes a screenshot wait for a refined frame, if it needs parts or its host saves a frame of
    /// the screen's.
    pub(super) fn await_screenshot(&mut self, saves_screen: bool, now: Duration) {
        self.screenshot_since = (saves_screen || self.needs_prefetch()).then_some(now);
    }

    /// Whether a screenshot is waiting.
    pub(super) fn is_refining(&self) -> bool {
        self.screenshot_since.is_some()
    }

    /// Whether a refined frame would have all that it is going to get.
    pub(super) fn is_ready(&self, world: &World, now: Duration) -> bool {
        let is_overdue = |since| now > since + SCREENSHOT_PATIENCE;
        if !self.needs_prefetch() || self.screenshot_since.is_some_and(is_overdue) {
            return true;
        }
        // A screenshot must not catch a part that is still fading in.
        let is_fading = self.is_refining() && !self.is_settled(world);
        self.has_prefetched && read(world, Streaming::pending) == 0 && !is_fading
    }

    /// Draws a refined frame. It waits for any parts that the last frame has not already waited for.
    pub(super) fn draw_refined(
        &mut self,
        engine: &mut Engine,
        frame: &mut Frame,
    ) -> Result<(), RenderError> {
        let has_waited = self.is_refined && self.needs_prefetch();
        self.prepare(engine, true, true);
        let streaming = engine.streaming();
        let in_background = streaming.in_background;
        streaming.in_background &= has_waited;
        let drawn = engine.draw(Readback::Pixels, frame);
        engine.streaming().in_background = in_background;
        drawn
    }

    /// Sets the budget of the next frame. One that `prefetches` is as quick as a moving view's, so
    /// input stays lively while the exact picture's parts load.
    pub(super) fn prepare(&mut self, engine: &mut Engine, prefetches: bool, is_refined: bool) {
        self.has_prefetched = prefetches;
        self.is_refined = is_refined;
        let Some(dynamic) = &mut self.budget else {
            return;
        };
        let next = if is_refined {
            Budget::UNLIMITED
        } else {
            let splats = dynamic.next(engine.size);
            Budget { splats }
        };
        for budget in engine.world.query_mut::<&mut Budget>() {
            *budget = next;
        }
        engine.streaming().prefetches = prefetches;
    }

    /// Notes what that frame drew.
    pub(super) fn record(&mut self, world: &World) {
        self.screenshot_since.take_if(|_| self.is_refined);
        if let Some(budget) = self.budget.as_mut().filter(|_| !self.is_refined) {
            budget.record(read(world, Streaming::drawn));
        }
    }

    /// Whether refining would add to the last frame.
    pub(super) fn is_reduced(&self, world: &World) -> bool {
        self.budget.is_some() && !self.is_refined && read(world, Streaming::drawn).is_limited
    }

    /// Whether the last frame was the exact picture, for all the budget that the viewer gave it.
    pub(super) fn is_exact(&self, world: &World) -> bool {
        let lacks_parts =
            read(world, Streaming::pending) > 0 || read(world, Streaming::has_trouble);
        self.budget.is_some() && !lacks_parts && !read(world, Streaming::drawn).is_limited
    }

    /// Whether nothing is loading or fading in.
    pub(super) fn is_settled(&self, world: &World) -> bool {
        read(world, Streaming::pending) == 0 && !read(world, Streaming::is_changing)
    }

    /// How long an idle view may go without a frame, unless a load ends.
    pub(super) fn pause(&self, world: &World, is_at_rest: bool) -> Option<Duration> {
        if is_at_rest {
            let has_trouble = read(world, Streaming::has_trouble);
            return Some(if has_trouble {
                RETRY_PERIOD
            } else {
                Duration::MAX
            });
        }
        let has_asked = self.has_prefetched && read(world, Streaming::pending) > 0;
        (has_asked && !read(world, Streaming::is_changing)).then_some(WAITING_PERIOD)
    }

    /// A line for the label, unless every scan is resident and drawn whole.
    pub(super) fn describe(&self, world: &World) -> Option<String> {
        let drawn = read(world, Streaming::drawn);
        let pending = read(world, Streaming::pending);
        if !self.is_streamed && !drawn.is_limited && pending == 0 {
            return None;
        }
        let total = rounded(drawn.finest_splats);
        let mut line = if self.is_refined && self.budget.is_some() {
            format!("{total} splats, refined")
        } else {
            format!("{} of {total} splats", rounded(drawn.splats))
        };
        if drawn.is_over_budget && pending > 0 {
            line += " · merging levels of detail";
        } else if pending > 0 {
            line += &format!(" · {pending} to load");
        }
        if read(world, Streaming::has_trouble) {
            line += " · parts are missing";
        }
        Some(line)
    }
}

/// To few enough digits that the label seldom changes.
fn rounded(count: u64) -> String {
    match count {
        0..999_500 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
