//! The writers. Each takes splats that are already in its format's coordinates.

mod compressed_ply;
mod glb;
mod planes;
mod ply;
mod ply_header;
mod quantise;
mod sog;
mod spz;
mod survey;

use survey::Survey;
use tidemark_graph::scan::MAX_SPLATS;

use crate::error::{Error, Result};
use crate::input::Description;
use crate::job::Job;
use crate::output::{Output, OutputFormat};
use crate::report::Note;
use crate::store::Store;

pub(crate) fn write(
    store: Store,
    description: Description,
    output: &Output,
    job: &Job<'_>,
    notes: &mut Vec<Note>,
) -> Result<()> {
    let Description {
        traits,
        has_double_centres,
    } = description;
    let format = output.format();
    if store.len() > MAX_SPLATS {
        return Err(Error::TooLarge(format!(
            "it would have {} splats, and no scan of over {MAX_SPLATS} can be opened",
            store.len()
        )));
    }
    let survey = Survey::of(&store, job)?;
    if survey.max_opacity > 1.0 && format != OutputFormat::Ply {
        notes.push(Note::OpacityClamped);
    }
    if survey.is_far_off() && !matches!(format, OutputFormat::Spz | OutputFormat::Glb) {
        notes.push(Note::FarOff {
            middle: survey.middle.round(),
        });
    }
    if traits.antialiased && format == OutputFormat::Glb {
        notes.push(Note::AntialiasingLost);
    }
    match format {
        OutputFormat::Ply => {
            let layout = ply::Layout {
                has_double_centres: has_double_centres || survey.is_far_off(),
                has_linear_opacity: survey.max_opacity > 1.0,
            };
            ply::write(&store, traits, layout, output, job)
        }
        OutputFormat::CompressedPly => compressed_ply::write(store, traits, output, job),
        OutputFormat::Spz => spz::write(store, traits, &survey, output, job, notes),
        OutputFormat::Glb => glb::write(&store, &survey, output, job),
        OutputFormat::Sog => sog::write_zip(store, traits, output, job),
        OutputFormat::SogFolder => sog::write_folder(store, traits, output, job),
        OutputFormat::StreamedSog => sog::write_streamed(store, traits, output, job),
    }
}
