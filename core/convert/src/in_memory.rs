//! Reads and writes the splats of a program that holds them itself. Their coordinates and their
//! order stay as they are, as far as the format allows.

use std::path::Path;

use tidemark_graph::Runtime;
use tidemark_graph::scan::Splat;

use crate::error::{Error, Result};
use crate::gaussian::Gaussian;
use crate::input::OwnSplats;
use crate::job::{Job, Observer, Stage};
use crate::output::{Output, OutputFormat};
use crate::report::Report;
use crate::store::Store;
use crate::{input, write};

/// A file's splats, at its full precision. A large scan's are in a temporary file.
pub struct Unpacked<'a> {
    store: Store,
    job: Job<'a>,
}

impl<'a> Unpacked<'a> {
    /// Reads a scan's file or folder. Splats that cannot be drawn are left out.
    pub fn read(path: &Path, runtime: &Runtime, observer: &'a dyn Observer) -> Result<Self> {
        let job = Job::new(runtime, &std::env::temp_dir(), observer);
        let store = input::read_unedited(path, &job)?;
        Ok(Self { store, job })
    }

    /// The number of splats.
    pub fn splat_count(&self) -> usize {
        self.store.len()
    }

    /// Their highest SH band.
    pub fn sh_degree(&self) -> u32 {
        self.store.sh_degree()
    }

    /// Visits them in the file's order.
    pub fn for_each(&self, mut visit: impl FnMut(&Splat)) -> Result<()> {
        let decode = |block: Vec<Gaussian>| Vec::from_iter(block.iter().map(Gaussian::splat));
        self.store.map(&self.job, Stage::Reading, decode, |block| {
            block.iter().for_each(&mut visit);
            Ok(())
        })
    }
}

/// Writes splats as [`convert`](crate::convert) does, but never turns them.
pub fn save(
    splats: &OwnSplats<'_>,
    output: &Path,
    runtime: &Runtime,
    observer: &dyn Observer,
) -> Result<Report> {
    let format = OutputFormat::of(output).ok_or(Error::UnknownFormat)?;
    let output = Output::prepare(output, format)?;
    let job = &Job::new(runtime, output.folder(), observer);
    let mut notes = Vec::new();
    let (store, mut description) = input::take_unedited(splats, job, &mut notes)?;
    if format != OutputFormat::Ply {
        let upright = format.up_axis().upright();
        description.traits.is_up_stated &= description.traits.upright == upright;
        description.traits.upright = upright;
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
