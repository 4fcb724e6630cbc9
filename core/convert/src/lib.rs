//! Merges, edits and thins scans, and writes them as PLY, compressed PLY, SPZ, SOG, GLB or streamed
//! SOG.
//!
//! ```no_run
//! use tidemark_convert::{Input, Keep, Options, convert};
//!
//! let options = Options { keep: Some(Keep::Fraction(0.25)), ..Options::default() };
//! let runtime = tidemark_graph::Runtime::native(0)?;
//! let report = convert(&[Input::new("scan.ply")], "scan.sog".as_ref(), &options, &runtime, &())?;
//! println!("{} splats", report.splats);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each step passes over a store of splats, which spills to unnamed files beside the output. Steps
//! that need neighbours first cut it into spatial buckets that fit in memory. The output is built
//! under a temporary name, and takes the old one's place in a single rename.

#![forbid(unsafe_code)]

mod edit;
mod error;
mod gaussian;
mod in_memory;
mod input;
mod job;
mod options;
mod output;
mod report;
mod space;
mod spill;
mod store;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;

pub use error::Error;
pub use in_memory::{Unpacked, save};
pub use input::OwnSplats;
pub use job::{Observer, Progress, Stage};
pub use options::{Input, Keep, Options};
pub use output::{OutputFormat, temporary_beside};
pub use report::{Note, Report};
use tidemark_graph::Runtime;

use crate::job::Job;
use crate::output::Output;

/// The name that files give for their writer.
const GENERATOR: &str = concat!("Tidemark ", env!("CARGO_PKG_VERSION"));

/// Writes `inputs` as one scan, in the format that the name of `output` gives. After an error,
/// whatever was at `output` is as it was.
pub fn convert(
    inputs: &[Input],
    output: &Path,
    options: &Options,
    runtime: &Runtime,
    observer: &dyn Observer,
) -> Result<Report, Error> {
    let format = OutputFormat::of(output).ok_or(Error::UnknownFormat)?;
    options.check()?;
    let mut output = Output::prepare(output, format)?;
    let job = &Job::new(runtime, output.folder(), observer);
    let mut notes = Vec::new();

    let (mut store, description) = input::merge(inputs, &mut output, options, job, &mut notes)?;
    if let Some(neighbours) = options.floater_neighbours {
        let before = store.len();
        store = edit::remove_floaters(store, neighbours, job)?;
        notes.push(Note::Floaters(before - store.len()));
        if store.len() == 0 {
            return Err(Error::Empty("every splat counts as a floater"));
        }
    }
    if let Some(keep) = options.keep {
        store = edit::thin(store, keep, description.traits.antialiased, job)?;
    }

    let splats = store.len();
    let sh_degree = store.sh_degree();
    write::write(store, description, &output, job, &mut notes)?;
    Ok(Report {
        splats,
        sh_degree,
        notes,
    })
}
