//! Bisecting k-means (Steinbach et al. 2000).

use std::collections::BinaryHeap;
use std::ops::Range;

use glam::Vec4;

use super::vectors::{Mean, Training, Vectors, distance_squared};

/// Rounds of 2-means in one bisection.
const ROUNDS: usize = 3;
/// A bisection's plane is fitted to about this many of the cluster's members.
const SAMPLE: usize = 128;

struct Cluster {
    /// Its part of the list of all members.
    members: Range<usize>,
    centroid: Vec<Vec4>,
    /// The weighted sum of squared distances from the centroid.
    error: f32,
}

impl Training<'_> {
    /// Splits the worst cluster until `is_enough` accepts their number and their mean squared
    /// error. Similar centroids end up next to each other.
    pub(super) fn bisect(&self, is_enough: impl Fn(usize, f32) -> bool) -> Vectors {
        let weight = self.weights.iter().copied().map(f64::from).sum::<f64>();
        let mut members = Vec::from_iter(0..self.vectors.len());
        let mut clusters = vec![self.cluster(&members, 0..members.len())];
        let mut error = f64::from(clusters[0].error);
        // Floats that are not negative are ordered as their bits are.
        let mut worst = BinaryHeap::from([(clusters[0].error.to_bits(), 0)]);
        while !is_enough(clusters.len(), (error / weight) as f32)
            && let Some((_, index)) = worst.pop()
        {
            let Range { start, end } = clusters[index].members;
            let middle = start + self.split(&mut members[start..end], &clusters[index].centroid);
            if middle == start || middle == end {
                continue;
            }
            let first = self.cluster(&members, start..middle);
            let second = self.cluster(&members, middle..end);
            error += f64::from(first.error + second.error - clusters[index].error);
            worst.push((first.error.to_bits(), index));
            worst.push((second.error.to_bits(), clusters.len()));
            clusters[index] = first;
            clusters.push(second);
        }
        clusters.sort_unstable_by_key(|cluster| cluster.members.start);
        let mut centroids = self.vectors.empty_like();
        centroids
            .values
            .extend(clusters.into_iter().flat_map(|cluster| cluster.centroid));
        centroids
    }

    fn cluster(&self, all: &[usize], members: Range<usize>) -> Cluster {
        let own = &all[members.clone()];
        let mut mean = Mean::new(self.vectors.width);
        for &member in own {
            mean.add(self.vectors.get(member), self.weights[member]);
        }
        let centroid = mean
            .get()
            .unwrap_or_else(|| vec![Vec4::ZERO; self.vectors.width]);
        let error = own
            .iter()
            .map(|&member| self.error(member, &centroid))
            .sum();
        Cluster {
            members,
            centroid,
            error,
        }
    }

    fn error(&self, member: usize, centroid: &[Vec4]) -> f32 {
        self.weights[member] * distance_squared(self.vectors.get(member), centroid)
    }

    /// Partitions a cluster by 2-means, and returns the length of the first part.
    fn split(&self, members: &mut [usize], centroid: &[Vec4]) -> usize {
        let errors = members
            .iter()
            .map(|&member| (member, self.error(member, centroid)));
        let worst = errors
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |it| it.0);
        // The worst member and its mirror image put the first plane through the centroid.
        let seed = self.vectors.get(worst);
        let mirrored = centroid
            .iter()
            .zip(seed)
            .map(|(centre, seed)| 2.0 * centre - seed);
        let mut poles = [mirrored.collect(), seed.to_vec()];
        let side = |poles: &[Vec<Vec4>; 2], member: usize| {
            let vector = self.vectors.get(member);
            usize::from(distance_squared(vector, &poles[1]) < distance_squared(vector, &poles[0]))
        };
        for _ in 0..ROUNDS {
            let mut means = [0; 2].map(|_| Mean::new(centroid.len()));
            for &member in members.iter().step_by(members.len().div_ceil(SAMPLE)) {
                means[side(&poles, member)].add(self.vectors.get(member), self.weights[member]);
            }
            if let [Some(first), Some(second)] = means.map(|mean| mean.get()) {
                poles = [first, second];
            }
        }
        let mut first_len = 0;
        for index in 0..members.len() {
            if side(&poles, members[index]) == 0 {
                members.swap(first_len, index);
                first_len += 1;
            }
        }
        first_len
    }
}
