//! The dynamic budget: the number of splats that holds the frame rate.
//!
//! It is a density, in splats for each pixel, so that frame time stays proportional to area while
//! dynamic resolution does its work. The density leaves [`USUAL_DENSITY`] only to spend time that a
//! full-sized frame has left over, or to save time that the smallest frame still lacks.

use std::time::Duration;

use crate::Size;
use crate::streaming::Drawn;

/// More than this adds less to a picture than more pixels would.
const USUAL_DENSITY: f64 = 3.0;
/// No scan has this many, so it holds nothing back.
const MAX_DENSITY: f64 = 1e5;
/// Below this a place is of no use, however fast it comes.
const LEAST_SPLATS: f64 = 250_000.0;
/// The density grows only to this load, or it would have to shrink again.
const HEADROOM: f64 = 0.85;
/// The budget takes this long to halve or to double, so that the change does not pop.
const OCTAVE_TIME: Duration = Duration::from_millis(400);

pub(super) struct DynamicBudget {
    density: f64,
    /// The last frame's budget, and what the density asked for.
    splats: f64,
    target: f64,
    /// The time since that frame.
    elapsed: Duration,
    area: f64,
    drawn: Drawn,
}

impl DynamicBudget {
    /// A scan that is resident starts whole, so that a machine that keeps up never merges it.
    pub(super) fn new(is_streamed: bool) -> Self {
        Self {
            density: if is_streamed {
                USUAL_DENSITY
            } else {
                MAX_DENSITY
            },
            splats: 0.0,
            target: 0.0,
            elapsed: Duration::MAX,
            area: 1.0,
            drawn: Drawn::default(),
        }
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
    }

    /// The budget of the next frame that is drawn while things move.
    pub(super) fn next(&mut self, size: Size) -> u32 {
        self.area = size.area() as f64;
        self.target = (self.density * self.area).max(LEAST_SPLATS);
        let drawn = self.drawn.splats as f64;
        let octaves = std::mem::take(&mut self.elapsed).div_duration_f64(OCTAVE_TIME);
        let ratio = octaves.min(64.0).exp2();
        self.splats = if self.drawn.is_over_budget {
            // The picture will start from all of the scan once its levels are merged.
            self.target.max(0.95 * drawn).min(self.splats)
        } else if self.drawn.is_limited {
            self.target.clamp(self.splats / ratio, self.splats * ratio)
        } else {
            self.target.max(drawn.min(self.splats) / ratio)
        };
        self.splats as u32
    }

    /// Notes what that frame drew.
    pub(super) fn record(&mut self, drawn: Drawn) {
        self.drawn = drawn;
    }

    /// Takes a load, which is frame time over the time allowed, and moves toward the usual density
    /// if that brings it nearer to 1. Returns the load that is left.
    pub(super) fn approach_usual(&mut self, load: f64) -> f64 {
        let before = self.density_in_use();
        if load > 1.0 {
            let after = (before / load).max(USUAL_DENSITY);
            self.density = self.density.min(after);
            load * (after / before).min(1.0)
        } else if self.density < USUAL_DENSITY {
            let before = self.density;
            self.density = (before * HEADROOM / load).clamp(before, USUAL_DENSITY);
            load * self.density / before
        } else {
            load
        }
    }

    /// Takes the load that dynamic resolution could do nothing about.
    pub(super) fn absorb(&mut self, load: f64) {
        let is_easing = (self.splats / self.target).ln().abs() > 0.1;
        if is_easing || self.drawn.is_over_budget {
            return;
        }
        if load > 1.0 {
            let least = (LEAST_SPLATS / self.area).min(self.density);
            self.density = (self.density_in_use() / load).max(least);
        } else if self.drawn.is_limited {
            self.density = self.density.max(self.density_in_use());
            self.density *= (HEADROOM / load).clamp(1.0, 2.0);
            self.density = self.density.min(MAX_DENSITY);
        }
    }

    fn density_in_use(&self) -> f64 {
        (self.drawn.splats as f64).max(1.0) / self.area
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME_TIME: Duration = Duration::from_millis(33);

    /// The budgets of 600 frames of one size, where `affordable` splats take all the time allowed.
    fn run(budget: &mut DynamicBudget, in_view: u32, affordable: f64) -> Vec<f64> {
        let frame = |index: u32| {
            budget.advance(FRAME_TIME);
            let splats = budget.next(Size::default());
            let drawn = splats.min(in_view);
            budget.record(Drawn {
                splats: drawn.into(),
                is_limited: splats < in_view,
                ..Drawn::default()
            });
            if index % 10 == 9 {
                let load = budget.approach_usual(f64::from(drawn) / affordable);
                budget.absorb(load);
            }
            f64::from(drawn)
        };
        (0..600).map(frame).collect()
    }

    #[test]
    fn it_settles_on_what_the_machine_can_draw_without_a_jump() {
        for is_streamed in [false, true] {
            let mut budget = DynamicBudget::new(is_streamed);
            for affordable in [2e6, 4e5, 6e6] {
                let drawn = run(&mut budget, 10_000_000, affordable);
                let load = drawn[599] / affordable;
                assert!((0.7..=1.01).contains(&load), "{affordable}: {load}");
                let is_smooth = |[a, b]: &[f64; 2]| (a / b).log2().abs() < 0.1;
                assert!(drawn.array_windows().all(is_smooth));
            }
            assert_eq!(run(&mut budget, 10_000_000, 5e7)[599], 1e7);
        }
    }
}
