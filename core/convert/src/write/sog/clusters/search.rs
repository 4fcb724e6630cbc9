//! Approximate nearest-neighbour search through an inverted file (Jégou et al. 2011).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec4;

use super::vectors::{Training, Vectors};

/// The lists that a search looks through.
const PROBES: usize = 5;
const LANES: usize = 16;

/// Each centroid is listed under the nearest of a few coarse ones.
pub(crate) struct InvertedFile {
    level: Level,
    /// Labelled by their lists, of which none is empty.
    coarse: Candidates,
    lists: Vec<Candidates>,
}

impl InvertedFile {
    pub(crate) fn new(centroids: &Vectors) -> Self {
        let level = Level::new();
        let training = Training {
            vectors: centroids,
            weights: &vec![1.0; centroids.len()],
        };
        let list_count = (PROBES * centroids.len()).isqrt();
        let heads = training.bisect(|count, _| count >= list_count);
        let all_heads = Candidates::new(&heads, (0..heads.len()).collect());
        let mut members = vec![Vec::new(); heads.len()];
        for (label, centroid) in centroids.iter().enumerate() {
            let [(_, list)] = dispatch!(level, simd => all_heads.nearest(simd, centroid));
            members[list].push(label);
        }
        let occupied = (0..heads.len()).filter(|&list| !members[list].is_empty());
        Self {
            level,
            coarse: Candidates::new(&heads, occupied.collect()),
            lists: members
                .into_iter()
                .map(|labels| Candidates::new(centroids, labels))
                .collect(),
        }
    }

    /// The index of a centroid that is the nearest to `vector`, or nearly so.
    pub(crate) fn nearest(&self, vector: &[Vec4]) -> usize {
        dispatch!(self.level, simd => self.search(simd, vector))
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, vector: &[Vec4]) -> usize {
        let mut best = (f32::INFINITY, 0);
        for (_, list) in self.coarse.nearest::<S, PROBES>(simd, vector) {
            let [found] = self.lists[list].nearest(simd, vector);
            if found.0 < best.0 {
                best = found;
            }
        }
        best.1
    }
}

/// Vectors, transposed so that each is in a SIMD lane.
///
/// Candidate c scores |c|² − 2c·v, which ranks as its distance from v does.
struct Candidates {
    labels: Vec<usize>,
    /// |c|² for each group of lanes. A lane with no candidate has infinity.
    squares: Vec<[f32; LANES]>,
    /// For each group, −2c by dimension.
    factors: Vec<[[f32; LANES]; 4]>,
}

impl Candidates {
    /// Those of `vectors` whose indices are `labels`.
    fn new(vectors: &Vectors, labels: Vec<usize>) -> Self {
        let groups = labels.len().div_ceil(LANES);
        let mut squares = vec![[f32::INFINITY; LANES]; groups];
        let mut factors = vec![[[0.0; LANES]; 4]; groups * vectors.width];
        for (index, &label) in labels.iter().enumerate() {
            let group = index / LANES;
            let lane = index % LANES;
            let vector = vectors.get(label);
            squares[group][lane] = vector.iter().map(|four| four.length_squared()).sum();
            let rows = factors[group * vectors.width..].as_flattened_mut();
            for (row, value) in rows.iter_mut().zip(vector.iter().flat_map(Vec4::to_array)) {
                row[lane] = -2.0 * value;
            }
        }
        Self {
            labels,
            squares,
            factors,
        }
    }

    /// The scores and labels of the N nearest, nearest first. If there are fewer, the rest have
    /// label 0.
    #[inline(always)]
    fn nearest<S: Simd, const N: usize>(&self, simd: S, vector: &[Vec4]) -> [(f32, usize); N] {
        let mut best = [(f32::INFINITY, 0); N];
        let groups = self
            .squares
            .iter()
            .zip(self.factors.chunks_exact(vector.len()));
        for ((squares, factors), labels) in groups.zip(self.labels.chunks(LANES)) {
            // Four sums hide the latency of addition. With no fused multiply-add, every CPU writes
            // the same file.
            let mut sums = [f32x16::splat(simd, 0.0); 4];
            for (rows, four) in factors.iter().zip(vector) {
                for axis in 0..4 {
                    sums[axis] += f32x16::load_array(simd, rows[axis]) * four[axis];
                }
            }
            let scores =
                f32x16::load_array(simd, *squares) + (sums[0] + sums[1]) + (sums[2] + sums[3]);
            for (&score, &label) in scores.as_slice().iter().zip(labels) {
                if score < best[N - 1].0 {
                    let mut rank = N - 1;
                    while rank > 0 && score < best[rank - 1].0 {
                        best[rank] = best[rank - 1];
                        rank -= 1;
                    }
                    best[rank] = (score, label);
                }
            }
        }
        best
    }
}
