//! Brings splats that are close in space together.

mod buckets;
mod kd_tree;
mod morton;

pub(crate) use buckets::Buckets;
pub(crate) use kd_tree::{KdTree, Point};
pub(crate) use morton::{code as morton_code, sort as morton_sort};

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::store::{BLOCK_SPLATS, Store};

/// Orders a store so that each run of `run_len` splats is compact, and in Morton order within.
/// `run_len` is a power of two, and so no block has a part of a shorter run.
pub(crate) fn sort(store: Store, run_len: usize, job: &Job<'_>) -> Result<Store> {
    let sh_degree = store.sh_degree();
    let mut sorted = Store::new(job);
    // A bucket's last run is short. Left in place, it would shift all the runs after it.
    let mut remainders = Vec::new();
    let stride = Gaussian::stored_bytes(sh_degree);
    Buckets::new(store, job)?.for_each_stored(job, Stage::Sorting, |rows| {
        let mut points = Point::at(rows.chunks(stride).map(Gaussian::stored_centre))?;
        KdTree::build(&mut points, run_len);
        job.runtime
            .for_each(points.chunks_mut(run_len), morton_sort);
        let gather = |points: &[Point]| {
            Vec::from_iter(points.iter().map(|it| &rows[it.index * stride..][..stride])).concat()
        };
        let (runs, remainder) = points.split_at(points.len() / run_len * run_len);
        for block in runs.chunks(BLOCK_SPLATS) {
            sorted.push_block(&gather(block), sh_degree)?;
        }
        remainders.extend(gather(remainder));
        Ok(())
    })?;
    for block in remainders.chunks(BLOCK_SPLATS * stride) {
        sorted.push_block(block, sh_degree)?;
    }
    Ok(sorted)
}
