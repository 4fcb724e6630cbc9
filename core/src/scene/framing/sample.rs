//! Samples of a fixed size, so that framing takes the same time for any scan.

use glam::DVec3;
use tidemark_layout::splats::{CHUNK_SPLATS, LOG2_MIN_ALPHA};

use crate::scan::{Chunk, Crop, Scan, Stored};

/// What lies within this fraction of a sky's radius is clear of its large splats.
pub(super) const WITHIN_SKY: f64 = 0.8;

/// At most `count` indices, spread over a list. A golden-ratio sequence does not alias with a
/// regular grid of triangles.
pub(super) fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let scattered = move |step: usize| ((step as f64 * GOLDEN).fract() * len as f64) as usize;
    (0..len.min(count)).map(move |step| if len <= count { step } else { scattered(step) })
}

/// At most `count` of the visible splats that a crop keeps. They are drawn from the chunks that it touches,
/// so a small crop of a large scan still has many. Also returns how many splats each stands for.
pub(super) fn kept(scan: &Scan, crop: Crop, count: usize) -> (impl Iterator<Item = Stored>, f64) {
    const CHUNK: usize = CHUNK_SPLATS as usize;
    let chunks: Vec<usize> = (0..scan.chunks().len())
        .filter(|&index| touches(crop, &scan.chunks()[index], scan.origin()))
        .collect();
    let len = scan.len().min(chunks.len() * CHUNK);
    let splats = spread(len, count)
        .map(move |index| chunks[index / CHUNK] * CHUNK + index % CHUNK)
        .filter(|&index| index < scan.len())
        .map(|index| scan.stored(index))
        .filter(move |splat| splat.opacity >= LOG2_MIN_ALPHA.exp2() && crop.contains(splat.centre));
    (splats, (len as f64 / count as f64).max(1.0))
}

fn touches(crop: Crop, chunk: &Chunk, origin: DVec3) -> bool {
    let min = origin + chunk.min.as_dvec3();
    let max = origin + chunk.max.as_dvec3();
    let in_box = |[low, high]: [DVec3; 2]| low.cmple(max).all() && high.cmpge(min).all();
    crop.corners.is_none_or(in_box)
        && crop
            .sphere
            .is_none_or(|it| it.centre.max(min).min(max).distance(it.centre) <= it.radius)
}

/// The quantile at the fraction `part`, or zero if there are no values.
pub(super) fn quantile(mut values: Vec<f64>, part: f64) -> f64 {
    let rank = (values.len() as f64 * part) as usize;
    if rank < values.len() {
        *values.select_nth_unstable_by(rank, f64::total_cmp).1
    } else {
        0.0
    }
}

/// The same for points, axis by axis.
pub(super) fn quantile_point(points: &[DVec3], part: f64) -> DVec3 {
    let along = |axis: usize| quantile(points.iter().map(|point| point[axis]).collect(), part);
    DVec3::new(along(0), along(1), along(2))
}
