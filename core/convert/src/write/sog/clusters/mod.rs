//! Weighted vector quantisation.
//!
//! Bisection finds how many centroids an error needs, and where they start. Lloyd's algorithm then
//! refines them, with an approximate search that costs about the square root of their number.

mod bisect;
mod search;
mod vectors;

pub(super) use search::InvertedFile;
pub(super) use vectors::Vectors;
use vectors::{Mean, Training};

use crate::error::Result;
use crate::job::Job;

const LLOYD_ROUNDS: usize = 2;
/// The vectors that one thread labels at a time.
const TASK_VECTORS: usize = 1024;

/// The fewest centroids for which `is_enough` holds. It is given their number and their weighted
/// mean squared error.
pub(super) fn centroids(
    vectors: &Vectors,
    weights: &[f32],
    is_enough: impl Fn(usize, f32) -> bool,
    job: &Job<'_>,
) -> Result<Vectors> {
    let training = Training { vectors, weights };
    let mut centroids = training.bisect(is_enough);
    for _ in 0..LLOYD_ROUNDS {
        centroids = refine(&training, &centroids, job)?;
    }
    Ok(centroids)
}

/// One round of Lloyd's algorithm. A centroid that no vector chooses is dropped.
fn refine(training: &Training<'_>, centroids: &Vectors, job: &Job<'_>) -> Result<Vectors> {
    let Training { vectors, weights } = *training;
    let index = InvertedFile::new(centroids);
    let labelled = job.runtime.map(
        vectors.values.chunks(TASK_VECTORS * vectors.width),
        |task| {
            job.check()?;
            Ok(Vec::from_iter(
                task.chunks(vectors.width)
                    .map(|vector| index.nearest(vector)),
            ))
        },
    );
    let labels = labelled
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten();
    let mut means = vec![Mean::new(vectors.width); centroids.len()];
    for (member, label) in labels.enumerate() {
        means[label].add(vectors.get(member), weights[member]);
    }
    let mut refined = centroids.empty_like();
    refined
        .values
        .extend(means.iter().filter_map(Mean::get).flatten());
    Ok(refined)
}
