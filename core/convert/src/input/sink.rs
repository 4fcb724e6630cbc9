//! Takes splats from the readers, and stores those that can be drawn and lie within the crop.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::DMat3;
use tidemark_formats::ply::{ParameterSink, Parameters};
use tidemark_graph::scan::{MAX_SH_DEGREE, Splat, SplatSink, SplatTransform};

use super::overview::Overview;
use crate::edit::deform;
use crate::error::{Error, Result};
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::options::Options;
use crate::store::{BATCH_BLOCKS, BLOCK_SPLATS, Store};

pub(super) struct Sink<'a> {
    options: &'a Options,
    job: &'a Job<'a>,
    pub(super) store: Store,
    /// These two are of the file being read, before any edit.
    pub(super) file_sh_degree: u32,
    pub(super) overview: Overview,
    pub(super) offered: usize,
    pub(super) undrawable: usize,
    pub(super) has_double_centres: bool,
    /// Why the sink stopped a reader, which would blame its file.
    pub(super) failure: Option<Error>,
}

impl<'a> Sink<'a> {
    pub(super) fn new(options: &'a Options, job: &'a Job<'a>) -> Self {
        Self {
            options,
            job,
            store: Store::new(job),
            file_sh_degree: 0,
            overview: Overview::new(),
            offered: 0,
            undrawable: 0,
            has_double_centres: false,
            failure: None,
        }
    }

    fn take(&mut self, count: usize, splat: impl Fn(usize) -> Gaussian + Sync) -> io::Result<()> {
        self.store_blocks(count, splat).map_err(|error| {
            self.failure = Some(error);
            io::ErrorKind::Other.into()
        })
    }

    fn store_blocks(
        &mut self,
        count: usize,
        splat: impl Fn(usize) -> Gaussian + Sync,
    ) -> Result<()> {
        const BATCH_SPLATS: usize = BATCH_BLOCKS * BLOCK_SPLATS;
        let sh_degree = self
            .file_sh_degree
            .min(self.options.sh_degree)
            .min(MAX_SH_DEGREE);
        let crop = &self.options.crop;
        let decode = |first: usize| {
            let mut rows = Vec::with_capacity(BLOCK_SPLATS * Gaussian::stored_bytes(sh_degree));
            let mut undrawable = 0;
            for splat in (first..count.min(first + BLOCK_SPLATS)).map(&splat) {
                if !splat.is_drawable(sh_degree) {
                    undrawable += 1;
                } else if crop.contains(splat.centre) {
                    rows.extend_from_slice(splat.stored(sh_degree));
                }
            }
            (rows, undrawable)
        };
        for first in (0..count).step_by(BATCH_SPLATS) {
            let batch = first..count.min(first + BATCH_SPLATS);
            self.offered += batch.len();
            self.overview.extend(batch.clone(), &splat);
            for (rows, undrawable) in self.job.runtime.map(batch.step_by(BLOCK_SPLATS), decode) {
                self.undrawable += undrawable;
                if !rows.is_empty() {
                    self.store.push_block(&rows, sh_degree)?;
                }
            }
            self.job.advance(Stage::Reading, self.offered, None)?;
        }
        Ok(())
    }
}

impl SplatSink for Sink<'_> {
    fn begin(&mut self, sh_degree: u32) {
        self.file_sh_degree = sh_degree;
        self.overview = Overview::new();
    }

    fn push(
        &mut self,
        count: usize,
        place: Option<&SplatTransform>,
        splat: impl Fn(usize) -> Splat + Sync,
    ) -> io::Result<()> {
        self.take(count, |index| {
            let mut splat = splat(index);
            if let Some(place) = place {
                place.carry(&mut splat);
                let axes = place.affine().matrix3;
                if axes != DMat3::IDENTITY {
                    deform(&mut splat, axes);
                }
            }
            Gaussian::from(&splat)
        })
    }
}

impl ParameterSink for Sink<'_> {
    fn push_parameters(
        &mut self,
        count: usize,
        splat: impl Fn(usize) -> (Splat, Parameters) + Sync,
    ) -> io::Result<()> {
        let has_doubles = AtomicBool::new(false);
        self.take(count, |index| {
            let (splat, stored) = splat(index);
            let splat = Gaussian::new(&splat, stored);
            if !splat.centre_fits_f32() && splat.is_drawable(0) {
                has_doubles.store(true, Ordering::Relaxed);
            }
            splat
        })?;
        self.has_double_centres |= has_doubles.into_inner();
        Ok(())
    }
}
