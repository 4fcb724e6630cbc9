//! Fills a store with splats as they are: no crop, and no change of coordinates.

use std::path::Path;

use tidemark_graph::scan::{Splat, SplatSink, Traits};

use super::Description;
use super::sink::Sink;
use super::source::Source;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::Options;
use crate::report::Note;
use crate::store::Store;

/// Splats to [`save`](crate::save).
pub struct OwnSplats<'a> {
    /// How many there are.
    pub count: usize,
    /// Gives each by its index, on any thread.
    pub splat: &'a (dyn Fn(usize) -> Splat + Sync),
    /// Their highest SH band.
    pub sh_degree: u32,
    /// Only PLY can state an up axis that is not its format's own.
    pub traits: Traits,
}

pub(crate) fn read_unedited(path: &Path, job: &Job<'_>) -> Result<Store> {
    let options = Options::default();
    let mut sink = Sink::new(&options, job);
    Source::find(path)?.read(&mut sink, None, job)?;
    Ok(sink.store)
}

pub(crate) fn take_unedited(
    splats: &OwnSplats<'_>,
    job: &Job<'_>,
    notes: &mut Vec<Note>,
) -> Result<(Store, Description)> {
    let options = Options::default();
    let mut sink = Sink::new(&options, job);
    sink.begin(splats.sh_degree);
    let pushed = sink.push(splats.count, None, splats.splat);
    pushed.map_err(|error| sink.failure.take().unwrap_or(error.into()))?;
    if sink.store.len() == 0 {
        return Err(Error::Empty("no splat can be drawn"));
    }
    if sink.undrawable > 0 {
        notes.push(Note::Undrawable(sink.undrawable));
    }
    let description = Description {
        traits: splats.traits,
        // Few programs read doubles, so only a scan that is far off gets them.
        has_double_centres: false,
    };
    Ok((sink.store, description))
}
