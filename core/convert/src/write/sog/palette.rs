//! The palette that stands for the splats' SH bands above the first.

use std::f32::consts::PI;

use tidemark_layout::splats::sh_coefficients;

use super::clusters::{self, InvertedFile, Vectors};
use super::codebook::{Codebook, Histogram};
use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::Job;
use crate::store::Store;

/// The palette grows until the RMS error of a splat's colour, over all directions, is this small.
const GOOD_ERROR: f32 = 6.0 / 255.0;
/// It stops at this error once it has [`COSTLY_VALUES`] for each splat, as a small scan's soon has.
const FAIR_ERROR: f32 = 9.5 / 255.0;
const COSTLY_VALUES: usize = 2;
/// Labels have 16 bits.
const MAX_ENTRIES: usize = 1 << 16;
/// The splats that it is fitted to.
const SAMPLE_SPLATS: usize = 1 << 18;
/// Splats beyond this quantile of visibility count no more than it, so that a sky does not take the
/// whole palette.
const WEIGHT_QUANTILE: f64 = 0.95;
/// Steps of the entries' codebook in a unit.
const CELLS_PER_UNIT: f32 = 32.0;
/// A coefficient counts as lying within plus and minus this, so that squares stay finite.
const MAX_COEFFICIENT: f32 = 32.0;

pub(super) struct Palette {
    sh_degree: u32,
    index: InvertedFile,
    pub(super) len: usize,
    pub(super) codebook: Codebook,
    /// The codes of each coefficient of each entry.
    pub(super) codes: Vec<[u8; 3]>,
}

impl Palette {
    /// The smallest that is good enough.
    pub(super) fn fit(store: &Store, job: &Job<'_>) -> Result<Self> {
        let sh_degree = store.sh_degree();
        let dimensions = 3 * sh_coefficients(sh_degree);
        let sample = store.sample(0..store.len(), SAMPLE_SPLATS, job, |_, splat| splat)?;
        let vectors = vectors(&sample, sh_degree);
        let weights = weights(&sample);
        drop(sample);

        let is_enough = |entries: usize, mean_square: f32| {
            // The basis is orthonormal over the sphere, and there are three channels.
            let error = (mean_square / (4.0 * PI * 3.0)).sqrt();
            let is_costly = entries * dimensions >= COSTLY_VALUES * store.len();
            entries == MAX_ENTRIES || error <= if is_costly { FAIR_ERROR } else { GOOD_ERROR }
        };
        let centroids = clusters::centroids(&vectors, &weights, is_enough, job)?;

        let entries = centroids
            .iter()
            .map(|it| &bytemuck::cast_slice::<_, f32>(it)[..dimensions]);
        let values = Vec::from_iter(entries.flatten().copied());
        let mut histogram = Histogram::new(CELLS_PER_UNIT);
        histogram.add(values.iter().copied());
        let codebook = histogram.codebook();
        let codes = values
            .as_chunks()
            .0
            .iter()
            .map(|rgb| rgb.map(|value| codebook.code(value)));
        Ok(Self {
            sh_degree,
            index: InvertedFile::new(&centroids),
            len: centroids.len(),
            codes: codes.collect(),
            codebook,
        })
    }

    /// The entry for each splat.
    pub(super) fn labels(&self, splats: &[Gaussian]) -> Vec<usize> {
        vectors(splats, self.sh_degree)
            .iter()
            .map(|vector| self.index.nearest(vector))
            .collect()
    }
}

fn vectors(splats: &[Gaussian], sh_degree: u32) -> Vectors {
    let mut vectors = Vectors::new(3 * sh_coefficients(sh_degree));
    for splat in splats {
        let values = splat.sh_values(sh_degree).iter();
        vectors.push(values.map(|value| value.clamp(-MAX_COEFFICIENT, MAX_COEFFICIENT)));
    }
    vectors
}

/// How much each splat shows: its opacity times its area, from a small number up to 1.
fn weights(splats: &[Gaussian]) -> Vec<f32> {
    const LEAST: f64 = 1e-4;
    let visibility = |splat: &Gaussian| {
        let [a, b, c] = splat.bounded_log_scale().as_dvec3().exp().to_array();
        f64::from(splat.opacity.clamp(0.0, 1.0)) * (a * b + b * c + c * a)
    };
    let mut sorted = Vec::from_iter(splats.iter().map(visibility));
    sorted.sort_unstable_by(f64::total_cmp);
    let full = sorted[(sorted.len() as f64 * WEIGHT_QUANTILE) as usize].max(f64::MIN_POSITIVE);
    splats
        .iter()
        .map(|splat| (visibility(splat) / full).clamp(LEAST, 1.0) as f32)
        .collect()
}
