//! A balanced k-d tree (Bentley 1975) whose leaves hold equal numbers of points.

use std::cmp::Ordering;
use std::ops::Range;

use glam::DVec3;
use tidemark_graph::memory::{self, OutOfMemory};

use crate::gaussian::Gaussian;

/// The points from which a node's widest axis is judged.
const AXIS_SAMPLE: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub(crate) centre: DVec3,
    /// That of its splat. It also breaks ties, so that even a heap of equal points can be split.
    pub(crate) index: usize,
}

impl Point {
    pub(crate) fn all(splats: &[Gaussian]) -> Result<Vec<Self>, OutOfMemory> {
        Self::at(splats.iter().map(|splat| splat.centre))
    }

    pub(crate) fn at(
        centres: impl ExactSizeIterator<Item = DVec3>,
    ) -> Result<Vec<Self>, OutOfMemory> {
        let mut points = Vec::new();
        memory::extend(
            &mut points,
            centres
                .enumerate()
                .map(|(index, centre)| Self { centre, index }),
        )?;
        Ok(points)
    }

    fn compare(&self, other: &Self, axis: usize) -> Ordering {
        self.centre[axis]
            .total_cmp(&other.centre[axis])
            .then(self.index.cmp(&other.index))
    }
}

pub(crate) enum KdTree {
    Leaf {
        /// Leaves count from 0, in the order of their points.
        number: usize,
        points: Range<usize>,
    },
    Split {
        axis: usize,
        /// The least point of the second child.
        pivot: Point,
        children: Box<[KdTree; 2]>,
    },
}

impl KdTree {
    /// Reorders `points` so that each run of `leaf_len` is a leaf. Only the last may be shorter.
    pub(crate) fn build(points: &mut [Point], leaf_len: usize) -> Self {
        Self::subtree(points, 0, leaf_len)
    }

    fn subtree(points: &mut [Point], first: usize, leaf_len: usize) -> Self {
        let leaves = points.len().div_ceil(leaf_len);
        if leaves <= 1 {
            return Self::Leaf {
                number: first / leaf_len,
                points: first..first + points.len(),
            };
        }
        let axis = widest_axis(points);
        let middle = leaves / 2 * leaf_len;
        let pivot = *points
            .select_nth_unstable_by(middle, |a, b| a.compare(b, axis))
            .1;
        let (below, above) = points.split_at_mut(middle);
        let children = [
            Self::subtree(below, first, leaf_len),
            Self::subtree(above, first + middle, leaf_len),
        ];
        Self::Split {
            axis,
            pivot,
            children: Box::new(children),
        }
    }

    /// The number of the leaf whose cell holds `point`.
    pub(crate) fn leaf_of(&self, point: &Point) -> usize {
        match self {
            Self::Leaf { number, .. } => *number,
            Self::Split {
                axis,
                pivot,
                children,
            } => children[usize::from(point.compare(pivot, *axis).is_ge())].leaf_of(point),
        }
    }

    /// Counts, up to `limit`, the points within a sphere. `all` is what the tree was built from.
    pub(crate) fn count_within(
        &self,
        all: &[Point],
        centre: DVec3,
        radius: f64,
        limit: usize,
    ) -> usize {
        match self {
            Self::Leaf { points, .. } => all[points.clone()]
                .iter()
                .filter(|point| point.centre.distance_squared(centre) <= radius * radius)
                .take(limit)
                .count(),
            Self::Split {
                axis,
                pivot,
                children,
            } => {
                let offset = centre[*axis] - pivot.centre[*axis];
                let near = usize::from(offset >= 0.0);
                let found = children[near].count_within(all, centre, radius, limit);
                if found == limit || offset.abs() > radius {
                    return found;
                }
                found + children[1 - near].count_within(all, centre, radius, limit - found)
            }
        }
    }

    /// Combines a value for each leaf, taken in order, into one for the root.
    pub(crate) fn fold<T>(
        &self,
        leaf: &mut impl FnMut(usize) -> T,
        join: &impl Fn([T; 2]) -> T,
    ) -> T {
        match self {
            Self::Leaf { number, .. } => leaf(*number),
            Self::Split { children, .. } => join(children.each_ref().map(|it| it.fold(leaf, join))),
        }
    }
}

/// By mean absolute deviation. The bounding box would let a few outliers cut the rest into slivers.
fn widest_axis(points: &[Point]) -> usize {
    let sample = points
        .iter()
        .step_by(points.len().div_ceil(AXIS_SAMPLE))
        .map(|it| it.centre);
    let mean = sample.clone().sum::<DVec3>() / sample.len() as f64;
    sample
        .map(|centre| (centre - mean).abs())
        .sum::<DVec3>()
        .max_position()
}
