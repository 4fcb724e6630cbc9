//! Removes floaters, by radius outlier removal.
//!
//! A splat's radius follows its size, so that a sky of large, sparse splats stays, and is never
//! small against the spacing around it, so that a cloud of specks stays too.

use std::num::NonZeroUsize;

use glam::DVec3;

use crate::error::Result;
use crate::gaussian::Gaussian;
use crate::job::{Job, Stage};
use crate::space::{Buckets, KdTree, Point};
use crate::store::Store;

/// Splats that close a surface lie about two standard deviations apart, so n of them lie within
/// 1.1·√n. This factor leaves room for edges.
const RADIUS_IN_SIZES: f64 = 2.0;
/// The least radius, in multiples of that which holds enough neighbours of a typical splat.
const RADIUS_IN_SPACINGS: f64 = 5.0;
/// The splats of a bucket whose spacing is measured.
const PROBES: usize = 31;
const LEAF_POINTS: usize = 32;
/// The splats that one thread tests at a time.
const TASK_SPLATS: usize = 4096;

/// A splat with too few neighbours in its own bucket.
struct Suspect {
    bucket: usize,
    index: usize,
    centre: DVec3,
    radius: f64,
    /// How many more neighbours would clear it.
    missing: usize,
}

/// Removes the splats that have fewer than `neighbours` others within their radius.
pub(crate) fn remove_floaters(
    store: Store,
    neighbours: NonZeroUsize,
    job: &Job<'_>,
) -> Result<Store> {
    let sh_degree = store.sh_degree();
    let buckets = Buckets::new(store, job)?;

    let mut suspects = Vec::new();
    let mut bucket = 0;
    buckets.for_each(job, Stage::Filtering, |splats| {
        suspects.extend(find_suspects(bucket, &splats, neighbours.get(), job)?);
        bucket += 1;
        Ok(())
    })?;

    if buckets.count() > 1 {
        let mut bucket = 0;
        buckets.for_each(job, Stage::Filtering, |splats| {
            let index = Index::new(&splats)?;
            for suspect in suspects
                .iter_mut()
                .filter(|suspect| suspect.bucket != bucket)
            {
                suspect.missing -= index.count(suspect.centre, suspect.radius, suspect.missing);
            }
            suspects.retain(|suspect| suspect.missing > 0);
            bucket += 1;
            Ok(())
        })?;
    }

    let mut floaters = suspects.iter().map(|it| (it.bucket, it.index)).peekable();
    let mut kept = Store::new(job);
    let mut bucket = 0;
    buckets.for_each(job, Stage::Filtering, |mut splats| {
        let mut index = 0;
        splats.retain(|_| {
            let is_floater = floaters.next_if_eq(&(bucket, index)).is_some();
            index += 1;
            !is_floater
        });
        bucket += 1;
        kept.push(&splats, sh_degree)
    })?;
    Ok(kept)
}

fn find_suspects(
    bucket: usize,
    splats: &[Gaussian],
    neighbours: usize,
    job: &Job<'_>,
) -> Result<Vec<Suspect>> {
    let nearby = Index::new(splats)?;
    let least_radius = RADIUS_IN_SPACINGS * nearby.spacing(neighbours);
    let radius_in_sizes = RADIUS_IN_SIZES * (neighbours as f64).sqrt();
    // A splat finds itself.
    let enough = neighbours.saturating_add(1);
    let test = |point: &Point| {
        let Point { centre, index } = *point;
        let radius = least_radius.max(radius_in_sizes * splats[index].size());
        let missing = enough - nearby.count(centre, radius, enough);
        (missing > 0).then_some(Suspect {
            bucket,
            index,
            centre,
            radius,
            missing,
        })
    };
    let found = job
        .runtime
        .map(nearby.points.chunks(TASK_SPLATS), |points| {
            Vec::from_iter(points.iter().filter_map(test))
        });
    let mut suspects = Vec::from_iter(found.into_iter().flatten());
    suspects.sort_unstable_by_key(|suspect| suspect.index);
    Ok(suspects)
}

/// The centres of a bucket, ready for searching.
struct Index {
    points: Vec<Point>,
    tree: KdTree,
}

impl Index {
    fn new(splats: &[Gaussian]) -> Result<Self> {
        let mut points = Point::all(splats)?;
        let tree = KdTree::build(&mut points, LEAF_POINTS);
        Ok(Self { points, tree })
    }

    /// The points within a sphere, counted up to `limit`.
    fn count(&self, centre: DVec3, radius: f64, limit: usize) -> usize {
        self.tree.count_within(&self.points, centre, radius, limit)
    }

    /// The median distance from a point to its nth nearest neighbour.
    fn spacing(&self, nth: usize) -> f64 {
        let nth_smallest = |mut values: Vec<f64>, nth: usize| {
            let nth = nth.min(values.len() - 1);
            *values.select_nth_unstable_by(nth, f64::total_cmp).1
        };
        let probes = self
            .points
            .iter()
            .step_by(self.points.len().div_ceil(PROBES));
        let distances = Vec::from_iter(probes.map(|probe| {
            let squares = self
                .points
                .iter()
                .map(|it| it.centre.distance_squared(probe.centre));
            nth_smallest(squares.collect(), nth).sqrt()
        }));
        let middle = distances.len() / 2;
        nth_smallest(distances, middle)
    }
}
