//! What a writer must know of a scan before it chooses its types and ranges.

use glam::DVec3;
use tidemark_graph::boxes::around;

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::store::Store;

/// The splats from which medians are taken.
const SAMPLE_SPLATS: usize = 4096;
/// The fraction of the splats that make up the bulk.
const BULK: f64 = 0.9;
/// Rounding centres to this fraction of a splat's size does not show.
pub(super) const FINE_STEP: f64 = 1.0 / 32.0;

pub(super) struct Survey {
    /// The bounding box of the centres.
    pub(super) bounds: [DVec3; 2],
    /// Their median on each axis.
    pub(super) middle: DVec3,
    /// The half side of a cube about the middle that holds the bulk of them.
    pub(super) bulk_reach: f64,
    /// The median of the splats' longest standard deviations.
    pub(super) splat_size: f64,
    pub(super) max_opacity: f32,
    centres_fit_f32: bool,
}

impl Survey {
    pub(super) fn of(store: &Store, job: &Job<'_>) -> Result<Self> {
        let summarise = |splats: Vec<Gaussian>| {
            let bounds = around(splats.iter().map(|it| [it.centre; 2]));
            let max_opacity = splats.iter().map(|it| it.opacity).fold(0.0, f32::max);
            (
                bounds,
                max_opacity,
                splats.iter().all(Gaussian::centre_fits_f32),
            )
        };
        let mut blocks = Vec::new();
        store.map(job, Stage::Measuring, summarise, |summary| {
            blocks.push(summary);
            Ok(())
        })?;

        let sample = store.sample(0..store.len(), SAMPLE_SPLATS, job, |_, splat| splat)?;
        let quantile = |fraction: f64, value: &dyn Fn(&Gaussian) -> f64| {
            let mut values = Vec::from_iter(sample.iter().map(value));
            values.sort_unstable_by(f64::total_cmp);
            values
                .get((values.len() as f64 * fraction) as usize)
                .copied()
                .unwrap_or(0.0)
        };
        let middle = DVec3::from([0, 1, 2].map(|axis| quantile(0.5, &|it| it.centre[axis])));
        Ok(Self {
            bounds: around(blocks.iter().filter_map(|block| block.0)).unwrap_or_default(),
            middle,
            bulk_reach: quantile(BULK, &|it| (it.centre - middle).abs().max_element()),
            splat_size: quantile(0.5, &Gaussian::size),
            max_opacity: blocks.iter().map(|block| block.1).fold(0.0, f32::max),
            centres_fit_f32: blocks.iter().all(|block| block.2),
        })
    }

    /// Whether rounding the centres to `f32` would show, as it does in a georeferenced scan.
    pub(super) fn is_far_off(&self) -> bool {
        let distance = self.middle.abs().max_element();
        let step = distance * f64::from(f32::EPSILON);
        !self.centres_fit_f32 && distance > self.bulk_reach && step > FINE_STEP * self.splat_size
    }
}
