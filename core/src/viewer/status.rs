//! What the label and the title say.

use std::time::Duration;

use super::resolution::FrameTime;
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
N             next animation of a model
R             reset the view
] [ or . ,    next and previous view of a camera file
U, shift U    flip the up axis, swap y and z
I             inspect scans: points, depth, levels of detail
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
    /// The frames whose passes were timed. A GPU may have no timestamps, or only for some frames.
    timed_frames: u32,
    /// The stages of those frames if there are any, and otherwise the host's stages of all frames.
    stages: Stages,
}

impl Tally {
    fn add(&mut self, interval: Duration, stages: &Stages, is_timed: bool) {
        self.frames += 1;
        self.elapsed += interval;
        if is_timed && self.timed_frames == 0 {
            self.stages.clear();
        }
        if is_timed || self.timed_frames == 0 {
            self.stages.extend(stages.iter());
        }
        self.timed_frames += u32::from(is_timed);
    }

    fn mean_ms(&self, stage_total: Duration) -> f64 {
        let frames = if self.timed_frames > 0 {
            self.timed_frames
        } else {
            self.frames
        };
        stage_total.as_secs_f64() * 1e3 / f64::from(frames)
    }

    /// The sum of the stages, or without timestamps the interval between frames.
    fn frame_ms(&self) -> f64 {
        self.mean_ms(if self.timed_frames > 0 {
            sum(&self.stages)
        } else {
            self.elapsed
        })
    }
}

fn sum(stages: &Stages) -> Duration {
    stages.iter().map(|(_, time)| time).sum()
}

#[derive(Default)]
pub(super) struct Status {
    detail: Detail,
    pub(super) lists_keys: bool,
    pub(super) explanation: String,
    /// What is drawn of the scans, and what is loading.
    pub(super) scans: Option<String>,
    /// Which view of a camera file is shown.
    pub(super) view: Option<String>,
    /// The message, and the time at which it expires.
    message: Option<(String, Duration)>,
    /// The size of the frames that the figures are from.
    size: Size,
    /// The size at which an idle view is shown.
    pub(super) idle_size: Option<Size>,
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

    pub(super) fn show_figures(&mut self, is_shown: bool) {
        self.detail = if is_shown {
            Detail::Short
        } else {
            Detail::Hidden
        };
    }

    /// Shows a message. Without `now`, it stays until the next.
    pub(super) fn say(&mut self, text: &str, now: Option<Duration>) {
        self.message = Some((
            one_line(text),
            now.map_or(Duration::MAX, |now| now + MESSAGE_TIME),
        ));
    }

    /// Forgets the figures, which were those of another backend or subject.
    pub(super) fn restart(&mut self) {
        (self.last_frame, self.running, self.shown) = Default::default();
    }

    /// Excludes the time until the next frame from the figures.
    pub(super) fn skip_gap(&mut self) {
        self.last_frame = None;
    }

    pub(super) fn has_message(&self) -> bool {
        self.message.is_some()
    }

    pub(super) fn hush(&mut self) {
        self.message = None;
    }

    /// Counts a finished frame, and returns its time if that is known. The first after a gap only
    /// starts the count.
    pub(super) fn record(&mut self, frame: &Frame, now: Duration) -> Option<FrameTime> {
        self.message.take_if(|(_, end)| now >= *end);
        let interval = self
            .last_frame
            .replace(now)
            .map(|last| now.saturating_sub(last));
        // Every frame of a viewer ends with this pass, and a GPU times all its passes or none.
        let is_timed = frame.stages.iter().any(|(name, _)| name == "present");
        if let Some(interval) = interval {
            self.running.add(interval, &frame.stages, is_timed);
        }
        if self.running.elapsed >= PERIOD || self.shown.frames == 0 {
            self.shown = std::mem::take(&mut self.running);
            self.size = frame.size;
        }
        if is_timed {
            Some(FrameTime::Work(sum(&frame.stages)))
        } else {
            interval.map(FrameTime::Interval)
        }
    }

    pub(super) fn frame_rate(&self) -> Option<String> {
        let rate = f64::from(self.shown.frames) / self.shown.elapsed.as_secs_f64();
        rate.is_finite()
            .then(|| format!("{rate:.*} fps", usize::from(rate < 10.0)))
    }

    fn figures(&self) -> Option<String> {
        let mut figures = format!(
            "{} · {} · {:.1} ms",
            self.size,
            self.frame_rate()?,
            self.shown.frame_ms()
        );
        if let Some(size) = self.idle_size.filter(|&size| size != self.size) {
            figures += &format!(" · {size} at rest");
        }
        Some(figures + " · H for keys")
    }

    pub(super) fn text(&self, adapter: &Adapter, can_quit: bool) -> String {
        let mut lines = Vec::new();
        if self.detail != Detail::Hidden {
            let note = if adapter.kind == DeviceKind::Software {
                adapter.kind.name()
            } else {
                &adapter.driver
            };
            // A browser may hide the device's name.
            let parts = [adapter.backend.name(), &adapter.name, note];
            lines.push(
                parts
                    .into_iter()
                    .filter(|it| !it.is_empty())
                    .collect::<Vec<_>>()
                    .join(" · "),
            );
            lines.extend(self.figures());
            lines.extend(self.scans.clone());
            lines.extend(self.view.clone());
            lines.extend(self.explanation.lines().map(String::from));
        }
        if self.detail == Detail::Stages {
            for (name, total) in self.shown.stages.iter() {
                lines.push(format!("  {name:<10}{:8.2} ms", self.shown.mean_ms(total)));
            }
        }
        lines.extend(self.lists_keys.then(|| format!("\n{CONTROLS}")));
        lines.extend((self.lists_keys && can_quit).then(|| QUITTING.into()));
        lines.extend(self.message.as_ref().map(|(text, _)| text.clone()));
        lines.join("\n")
    }
}
