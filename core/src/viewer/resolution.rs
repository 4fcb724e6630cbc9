//! Dynamic resolution: finds the largest frame that holds 30 frames a second.
//!
//! Sizes are quantised to the rungs of a ladder, so that noise changes nothing. Frame time is
//! assumed proportional to area. In truth part of it is fixed, so a step down may need another, and
//! a step up never overshoots.

use std::time::Duration;

use crate::Size;

/// For the work of a frame: a thirtieth of a second, less what the host needs.
const WORK_BUDGET_SECONDS: f64 = 0.032;
/// For the interval between frames, which includes the wait for the display. A phone that saves
/// power shows only 30 frames a second, and that must still leave room to step up.
const INTERVAL_BUDGET_SECONDS: f64 = 1.0 / 24.0;
/// A larger size must be predicted to use at most this fraction of the budget, or it would be given
/// up again.
const HEADROOM: f64 = 0.94;
/// The area of one rung over that of the next.
const RUNG: f64 = 1.15;
/// Below this the picture is of no use, however fast it comes.
const LEAST_PIXELS: f64 = 320.0 * 180.0;
/// Frames are judged together until they have taken this long, or are this many.
const ENOUGH_TIME: Duration = Duration::from_millis(300);
const ENOUGH_FRAMES: usize = 15;
/// The same for intervals alone. They are multiples of the display's period, so their mean takes
/// longer to settle.
const ENOUGH_INTERVAL_TIME: Duration = Duration::from_secs(1);
const ENOUGH_INTERVALS: usize = 30;
/// An interval this many times as long as any other is a stall, and says nothing of the size.
const STALL_RATIO: u32 = 4;

/// What is known of how long a frame took.
#[derive(Clone, Copy)]
pub(super) enum FrameTime {
    /// The sum of its stages.
    Work(Duration),
    /// The time since the frame before, which is all that a GPU without timestamps gives.
    Interval(Duration),
}

#[derive(Default)]
pub(super) struct DynamicResolution {
    /// The number of rungs below the full size.
    rungs: i32,
    measured: Size,
    work: Vec<Duration>,
    intervals: Vec<Duration>,
}

impl DynamicResolution {
    pub(super) fn size(&self, full: Size) -> Size {
        let scale = RUNG.powf(-0.5 * f64::from(self.rungs.min(lowest(full))));
        Size::fitting(full.sides().as_vec2() * scale as f32)
    }

    /// Records the time of a frame, and returns the load once enough have been drawn at the size
    /// that is `wanted`. The first of each size pays for the change, and does not count.
    pub(super) fn record(&mut self, wanted: Size, drawn: Size, time: FrameTime) -> Option<f64> {
        if std::mem::replace(&mut self.measured, drawn) != drawn || drawn != wanted {
            self.forget_times();
            return None;
        }
        match time {
            FrameTime::Work(time) => self.work.push(time),
            FrameTime::Interval(time) => self.intervals.push(time),
        }
        let load = self.has_enough_times().then(|| self.load())?;
        self.forget_times();
        Some(load)
    }

    /// Moves to the size that suits a load. Returns false if it is at the end of the ladder, and
    /// would go further.
    pub(super) fn adjust(&mut self, full: Size, load: f64) -> bool {
        let down = if load > 1.0 {
            load.log(RUNG).ceil()
        } else {
            (load / HEADROOM).log(RUNG).ceil().min(0.0)
        };
        let before = self.rungs.min(lowest(full));
        self.rungs = before.saturating_add(down as i32).clamp(0, lowest(full));
        down == 0.0 || self.rungs != before
    }

    fn has_enough_times(&self) -> bool {
        let frames = self.work.len() + self.intervals.len();
        let total: Duration = self.work.iter().chain(&self.intervals).sum();
        if self.work.is_empty() {
            // Detecting a stall takes two intervals.
            frames >= ENOUGH_INTERVALS || (total >= ENOUGH_INTERVAL_TIME && frames >= 2)
        } else {
            frames >= ENOUGH_FRAMES || total >= ENOUGH_TIME
        }
    }

    /// The time of a typical frame over its budget. Work is the better measure, if any frame has
    /// it.
    fn load(&mut self) -> f64 {
        self.work.sort_unstable();
        if let Some(median) = self.work.get(self.work.len() / 2) {
            return median.as_secs_f64() / WORK_BUDGET_SECONDS;
        }
        // A median would jump between multiples of the display's period.
        self.intervals.sort_unstable();
        if let [.., second, longest] = self.intervals[..]
            && longest > second * STALL_RATIO
        {
            self.intervals.pop();
        }
        let mean =
            self.intervals.iter().sum::<Duration>().as_secs_f64() / self.intervals.len() as f64;
        mean / INTERVAL_BUDGET_SECONDS
    }

    fn forget_times(&mut self) {
        self.work.clear();
        self.intervals.clear();
    }
}

fn lowest(full: Size) -> i32 {
    (full.area() as f64 / LEAST_PIXELS).log(RUNG).max(0.0) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of 600 frames on a machine with these costs.
    fn run(pace: &mut DynamicResolution, fixed_ms: f64, ms_a_megapixel: f64) -> Vec<(Size, f64)> {
        let full = Size::new(1920, 1080).unwrap();
        let frame = |index: u32| {
            let size = pace.size(full);
            let ms = fixed_ms + ms_a_megapixel * size.area() as f64 / 1e6;
            let noise = if index.is_multiple_of(7) { 1.5 } else { 1.0 };
            let time = FrameTime::Work(Duration::from_secs_f64(ms * noise / 1e3));
            if let Some(load) = pace.record(size, size, time) {
                pace.adjust(full, load);
            }
            (size, ms)
        };
        (0..600).map(frame).collect()
    }

    #[test]
    fn it_settles_just_under_a_thirtieth_of_a_second_and_follows_the_load() {
        let mut pace = DynamicResolution::default();
        for (fixed_ms, ms_a_megapixel) in [(3.0, 130.0), (12.0, 25.0), (20.0, 100.0), (0.0, 40.0)] {
            let frames = run(&mut pace, fixed_ms, ms_a_megapixel);
            let (size, ms) = frames[599];
            assert!((25.0..33.3).contains(&ms), "{size} takes {ms} ms");
            assert!(frames[300..].iter().all(|frame| frame.0 == size));
        }
        assert_eq!(
            run(&mut pace, 1.0, 1.0)[599].0,
            Size::new(1920, 1080).unwrap()
        );
    }

    #[test]
    fn a_hopeless_load_stops_at_the_least_size() {
        assert!(
            (180..200).contains(
                &run(&mut DynamicResolution::default(), 100.0, 10.0)[599]
                    .0
                    .height()
            )
        );
    }
}
