//! What the label and the title say.

use std::time::Duration;

use crate::{Adapter, DeviceKind, Frame, Size, Stages, one_line};

/// Figures are means over this long, so that they can be read.
const PERIOD: Duration = Duration::from_millis(500);
const MESSAGE_TIME: Duration = Duration::from_secs(6);

/// What each key and button does.
const CONTROLS: &str = "\
drag          turn
right drag    pan, as the arrows do
wheel         zoom, as a middle drag does
double click  orbit that point
tap           in water, which has none of those: a pebble
W A S D Q E   fly
space         pause
R             reset the view
U, shift U    flip the up axis, swap y and z
B             next backend
L             label: with stages, hidden, short
P             save a screenshot
H             list the keys";
const QUITTING: &str = "escape        quit";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Detail {
    #[default]
    Short,
    Stages,
    Hidden,
}

/// Sums over some frames.
#[derive(Default)]
struct Tally {
    frames: u32,
    elapsed: Duration,
    work: Duration,
    stages: Stages,
}

#[derive(Default)]
pub(super) struct Status {
    detail: Detail,
    pub(super) lists_keys: bool,
    pub(super) explanation: String,
    /// With the time at which it goes.
    message: Option<(String, Duration)>,
    size: Size,
    last_frame: Option<Duration>,
    running: Tally,
    shown: Tally,
}

impl Status {
    pub(super) fn next_detail(&mut self) {
        self.detail = match self.detail {
            Detail::Short => Detail::Stages,
            Detail::Stages => Detail::Hidden,
            Detail::Hidden => Detail::Short,
        };
    }

    /// With no time it stays until the next.
    pub(super) fn say(&mut self, text: &str, now: Option<Duration>) {
        self.message = Some((one_line(text), now.map_or(Duration::MAX, |now| now + MESSAGE_TIME)));
    }

    /// Forgets the figures, which were those of another backend or subject.
    pub(super) fn restart(&mut self) {
        (self.last_frame, self.running, self.shown) = Default::default();
    }

    /// The time until the next frame was not spent on it.
    pub(super) fn skip_gap(&mut self) {
        self.last_frame = None;
    }

    pub(super) fn has_message(&self) -> bool {
        self.message.is_some()
    }

    pub(super) fn hush(&mut self) {
        self.message = None;
    }

    /// Counts a finished frame, and gives its time. The first after a restart only starts the count.
    pub(super) fn record(&mut self, frame: &Frame, now: Duration) -> Duration {
        self.message.take_if(|(_, end)| now >= *end);
        let last = self.last_frame.replace(now);
        let elapsed = now.saturating_sub(last.unwrap_or(now));
        // A GPU without timestamps times no pass.
        let is_timed = frame.stages.iter().any(|(name, _)| name == "present");
        let work = if is_timed { frame.stages.iter().map(|(_, time)| time).sum() } else { elapsed };
        if last.is_some() {
            let tally = &mut self.running;
            (tally.frames, tally.elapsed, tally.work) = (tally.frames + 1, tally.elapsed + elapsed, tally.work + work);
            tally.stages.extend(frame.stages.iter());
        }
        if self.running.elapsed >= PERIOD || self.shown.frames == 0 {
            (self.shown, self.size) = (std::mem::take(&mut self.running), frame.size);
        }
        work
    }

    pub(super) fn frame_rate(&self) -> Option<String> {
        let rate = f64::from(self.shown.frames) / self.shown.elapsed.as_secs_f64();
        rate.is_finite().then(|| format!("{rate:.*} fps", usize::from(rate < 10.0)))
    }

    pub(super) fn text(&self, adapter: &Adapter, can_quit: bool) -> String {
        let mean_ms = |total: Duration| total.as_secs_f64() * 1e3 / f64::from(self.shown.frames);
        let mut lines = Vec::new();
        if self.detail != Detail::Hidden {
            let note = if adapter.kind == DeviceKind::Software { adapter.kind.name() } else { &adapter.driver };
            // A browser may keep the device's name to itself.
            let parts = [adapter.backend.name(), &adapter.name, note];
            lines.push(parts.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" · "));
            let figures = |rate| format!("{} · {rate} · {:.1} ms · H for keys", self.size, mean_ms(self.shown.work));
            lines.extend(self.frame_rate().map(figures));
            lines.extend(self.explanation.lines().map(String::from));
        }
        if self.detail == Detail::Stages {
            lines.extend(self.shown.stages.iter().map(|(name, time)| format!("  {name:<10}{:8.2} ms", mean_ms(time))));
        }
        lines.extend(self.lists_keys.then(|| format!("\n{CONTROLS}")));
        lines.extend((self.lists_keys && can_quit).then(|| QUITTING.into()));
        lines.extend(self.message.as_ref().map(|(text, _)| text.clone()));
        lines.join("\n")
    }
}
