//! An even sample of an input, from which its up axis can be guessed.

use std::ops::Range;

use tidemark_core::scene::GuessedUp;
use tidemark_graph::Runtime;
use tidemark_graph::scan::{ScanBuilder, Splat, Traits};

use crate::error::Result;
use crate::gaussian::Gaussian;

/// The sample is halved whenever it has more than this many.
const MAX_SPLATS: usize = 1 << 15;

/// Every nth splat.
pub(super) struct Overview {
    splats: Vec<Gaussian>,
    step: usize,
    seen: usize,
}

impl Overview {
    pub(super) fn new() -> Self {
        Self {
            splats: Vec::new(),
            step: 1,
            seen: 0,
        }
    }

    /// Takes its share of the next splats.
    pub(super) fn extend(&mut self, indices: Range<usize>, splat: impl Fn(usize) -> Gaussian) {
        let seen = self.seen + indices.len();
        while seen / self.step > MAX_SPLATS {
            let mut is_kept = false;
            self.splats.retain(|_| {
                is_kept = !is_kept;
                is_kept
            });
            self.step *= 2;
        }
        let skipped = self.seen.next_multiple_of(self.step) - self.seen;
        self.splats
            .extend(indices.skip(skipped).step_by(self.step).map(splat));
        self.seen = seen;
    }

    /// How a viewer would stand the scan, if not as `traits` say.
    pub(super) fn guess_up(&self, traits: Traits, runtime: &Runtime) -> Result<Option<GuessedUp>> {
        // Each splat covers for those that were left out.
        let widening = (self.step as f32).sqrt();
        let mut builder = ScanBuilder::new(0, runtime);
        builder.extend(self.splats.len(), |index| {
            let splat = self.splats[index].splat();
            Splat {
                scale: splat.scale * widening,
                ..splat
            }
        })?;
        Ok(GuessedUp::of(&builder.finish(traits)?))
    }
}
