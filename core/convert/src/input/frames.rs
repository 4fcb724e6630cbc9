//! Chooses the coordinate systems of a conversion. Each is given as the matrix that stands it
//! upright.

use glam::DMat3;
use tidemark_core::scene::GuessedUp;
use tidemark_graph::scan::Traits;

use crate::edit::Similarity;
use crate::options::Options;
use crate::output::OutputFormat;

pub(super) struct Frames {
    /// That of the first input, in which edits are given.
    first: Traits,
    pub(super) output: DMat3,
    /// Whether the output will say which way is up.
    pub(super) is_up_stated: bool,
    guess: Option<Guess>,
}

/// It holds for all inputs of one habit, so that the tiles of a place stay aligned.
struct Guess {
    habit: DMat3,
    upright: DMat3,
}

impl Frames {
    /// A PLY file can state any axis, so one that `is_ply_as_stated` is not turned to make another.
    pub(super) fn new(first: Traits, is_ply_as_stated: bool, format: OutputFormat) -> Self {
        let keeps_frame = is_ply_as_stated && format == OutputFormat::Ply;
        Self {
            first,
            output: if keeps_frame {
                first.upright
            } else {
                format.up_axis().upright()
            },
            is_up_stated: first.is_up_stated || format == OutputFormat::Glb,
            guess: None,
        }
    }

    pub(super) fn has_guess(&self) -> bool {
        self.guess.is_some()
    }

    /// Returns whether the guess is applied. If the output states no axis it is not, since a viewer
    /// will guess again, and coordinates can stay as they are.
    pub(super) fn take_guess(&mut self, input: Traits, guess: &GuessedUp) -> bool {
        self.guess = Some(Guess {
            habit: input.upright,
            upright: guess.upright(),
        });
        self.is_up_stated
    }

    /// From an input's coordinates to the output's, with the edits.
    pub(super) fn transform(&self, input: Traits, options: &Options) -> Similarity {
        let edits = self.upright(self.first);
        Similarity::between(self.upright(input), edits)
            .then(&Similarity::of(options))
            .then(&Similarity::between(edits, self.output))
    }

    fn upright(&self, input: Traits) -> DMat3 {
        let applies = |guess: &&Guess| {
            self.is_up_stated && !input.is_up_stated && input.upright == guess.habit
        };
        self.guess
            .as_ref()
            .filter(applies)
            .map_or(input.upright, |guess| guess.upright)
    }
}
