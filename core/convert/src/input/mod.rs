//! Reads the inputs into one store, in the output's coordinates.

mod frames;
mod overview;
mod sink;
mod source;
mod unedited;

use frames::Frames;
use glam::DQuat;
use sink::Sink;
use source::Source;
use tidemark_formats::Format;
use tidemark_graph::scan::{Crop, MAX_SH_DEGREE, Traits};
pub use unedited::OwnSplats;
pub(crate) use unedited::{read_unedited, take_unedited};

use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::{Input, Options};
use crate::output::Output;
use crate::report::Note;
use crate::store::Store;

/// What the output keeps of its inputs, besides their splats.
#[derive(Clone, Copy)]
pub(crate) struct Description {
    pub(crate) traits: Traits,
    /// Whether a PLY file gave centres that `f32` cannot hold.
    pub(crate) has_double_centres: bool,
}

/// Returns the cropped and transformed splats.
pub(crate) fn merge(
    inputs: &[Input],
    output: &mut Output,
    options: &Options,
    job: &Job<'_>,
    notes: &mut Vec<Note>,
) -> Result<(Store, Description)> {
    // A mistyped name is better found before a long read than after it.
    let mut sources = Vec::new();
    for input in inputs {
        let source = Source::find(&input.path)?;
        output.protect(source.index())?;
        sources.push(source);
    }

    let mut sink = Sink::new(options, job);
    let mut frames: Option<Frames> = None;
    let mut antialiased_splats = 0;
    for (input, source) in inputs.iter().zip(sources) {
        let first_splat = sink.store.len();
        let first_block = sink.store.block_count();
        let (mut traits, format) = source.read(&mut sink, Some(output), job)?;
        if format == Format::Gltf && source.has_meshes() {
            notes.push(Note::MeshesLeftOut(source.name()));
        }
        if sink.file_sh_degree > MAX_SH_DEGREE && options.sh_degree >= MAX_SH_DEGREE {
            notes.push(Note::BandLeftOut(source.name()));
        }
        if traits.antialiased {
            antialiased_splats += sink.store.len() - first_splat;
        }

        if let Some(axis) = input.up_axis {
            traits.upright = axis.upright();
            traits.is_up_stated = true;
        }
        let is_ply_as_stated = format == Format::Ply && input.up_axis.is_none();
        let frames =
            frames.get_or_insert_with(|| Frames::new(traits, is_ply_as_stated, output.format()));
        // Otherwise a viewer will guess for the output as it does for the input.
        let defeats_guess = frames.is_up_stated || options.crop != Crop::default();
        // Whoever turns a scan has seen to its orientation.
        if defeats_guess
            && !traits.is_up_stated
            && !frames.has_guess()
            && options.rotation == DQuat::IDENTITY
            && let Some(guess) = sink.overview.guess_up(traits, &job.runtime)?
        {
            let is_applied = frames.take_guess(traits, &guess);
            notes.push(Note::UpGuessed {
                name: source.name(),
                axis: guess.up_axis,
                is_applied,
            });
        }
        frames
            .transform(traits, options)
            .apply(&mut sink.store, first_block, job)?;
    }

    let frames = frames.ok_or(Error::Empty("there are no inputs"))?;
    let splats = sink.store.len();
    if splats == 0 {
        return Err(Error::Empty(if sink.offered > sink.undrawable {
            "no splat lies within the crop, which is in the input's own coordinates"
        } else {
            "the input has no splats that can be drawn"
        }));
    }
    if sink.undrawable > 0 {
        notes.push(Note::Undrawable(sink.undrawable));
    }
    let antialiased = 2 * antialiased_splats > splats;
    if (1..splats).contains(&antialiased_splats) {
        notes.push(Note::MixedAntialiasing { antialiased });
    }
    let traits = Traits {
        upright: frames.output,
        is_up_stated: frames.is_up_stated,
        antialiased,
    };
    let description = Description {
        traits,
        has_double_centres: sink.has_double_centres,
    };
    Ok((sink.store, description))
}
