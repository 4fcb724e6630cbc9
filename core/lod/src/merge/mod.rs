//! Merges splats in pairs by matching their moments, the pairs of least error first.
//!
//! Each round finds every splat's best partner among those that follow it in k-d order, and merges
//! the cheapest disjoint pairs.

mod cost;
mod gaussian;
pub(crate) mod kd_order;

use cost::{LANES, Quad};
use gaussian::Filter;
pub(crate) use gaussian::Gaussian;
use glam::{DMat3, DQuat, DVec3, Vec3, Vec4};
use tidemark_graph::Runtime;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::random::Random;
use tidemark_graph::scan::MAX_SH_DEGREE;
use tidemark_layout::splats::sh_coefficients;

use crate::distortion::Distortion;
use crate::mass::{Mass, area};

/// Splats whose partners one thread finds at a time.
const BLOCK_SPLATS: usize = 1024;
/// The variance of the filter that splats are merged for, in squared spacings of those that remain.
const FILTER_PER_SPACING: f64 = 0.035;
/// For splats that coincide: the filter's variance is at least this part of their own.
const FILTER_PER_VARIANCE: f64 = 0.01;
/// The spacing is measured at about this many splats.
const SPACING_SAMPLES: usize = 128;
/// The rounds after which the splats are ordered anew.
const ROUNDS_PER_ORDER: usize = 2;
/// Marks a splat that another has absorbed.
const ABSORBED: u32 = u32::MAX;

/// How hard to look for the best pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// For opening a scan.
    Quick,
    /// For writing a file. It takes several times as long.
    #[default]
    Thorough,
}

impl Effort {
    /// The splats that follow each one and are tried as its partner.
    fn window(self) -> usize {
        match self {
            Self::Quick => 8,
            Self::Thorough => 48,
        }
    }

    /// The share of the best pairs that a round may merge.
    fn share(self) -> f64 {
        match self {
            Self::Quick => 0.6,
            Self::Thorough => 0.2,
        }
    }
}

/// How to merge a scan's splats.
#[derive(Clone, Copy, Debug, Default)]
pub struct MergeOptions {
    /// The highest SH band that the splats have.
    pub sh_degree: u32,
    /// Whether the scan's opacities compensate for the low-pass filter.
    pub antialiased: bool,
    /// How hard to look for the best pairs.
    pub effort: Effort,
}

/// Two splats that might merge, by their places in the order.
#[derive(Clone, Copy, Default)]
struct Pair {
    cost: f32,
    first: u32,
    second: u32,
}

/// Splats that are being merged.
pub(crate) struct Mixture {
    effort: Effort,
    gaussians: Vec<Gaussian>,
    /// Rows of SH coefficients. They stay in place while the splats are reordered.
    sh: Vec<[f32; 3]>,
    sh_stride: usize,
    rows: u32,
    /// What the last reduction was made for.
    filter: Filter,
    /// The sum of the costs of all merges.
    error: f64,
}

impl Mixture {
    /// Makes room for `capacity` splats.
    pub(crate) fn new(options: MergeOptions, capacity: usize) -> Result<Self, OutOfMemory> {
        let mut mixture = Self {
            effort: options.effort,
            gaussians: Vec::new(),
            sh: Vec::new(),
            sh_stride: sh_coefficients(options.sh_degree.min(MAX_SH_DEGREE)),
            rows: 0,
            filter: Filter {
                variance: 0.0,
                antialiased: options.antialiased,
            },
            error: 0.0,
        };
        u32::try_from(capacity).map_err(|_| OutOfMemory)?;
        memory::reserve(&mut mixture.gaussians, capacity)?;
        memory::reserve(&mut mixture.sh, capacity.saturating_mul(mixture.sh_stride))?;
        Ok(mixture)
    }

    /// Adds a splat. Its row is the number of those added before it.
    pub(crate) fn push(
        &mut self,
        centre: DVec3,
        covariance: DMat3,
        opacity: f32,
        colour: Vec3,
        sh: &[[f32; 3]; 15],
    ) {
        let gaussian = Gaussian {
            centre,
            covariance,
            mass: Mass::of(opacity.max(0.0).into(), &covariance),
            colour,
            row: 0,
            is_merged: false,
        };
        self.push_row(gaussian, &sh[..self.sh_stride]);
    }

    /// Adds the splats of another mixture, but not its error.
    pub(crate) fn append(&mut self, other: &Self) {
        for gaussian in &other.gaussians {
            self.push_row(*gaussian, other.sh_row(gaussian));
        }
    }

    fn push_row(&mut self, gaussian: Gaussian, sh: &[[f32; 3]]) {
        let row = self.rows;
        self.rows += 1;
        self.gaussians.push(Gaussian { row, ..gaussian });
        self.sh.extend_from_slice(sh);
    }

    pub(crate) fn gaussians(&self) -> &[Gaussian] {
        &self.gaussians
    }

    fn sh_row(&self, gaussian: &Gaussian) -> &[[f32; 3]] {
        &self.sh[gaussian.row as usize * self.sh_stride..][..self.sh_stride]
    }

    /// The SH coefficients of one of its splats.
    pub(crate) fn sh(&self, gaussian: &Gaussian) -> [[f32; 3]; 15] {
        let mut sh = [[0.0; 3]; 15];
        sh[..self.sh_stride].copy_from_slice(self.sh_row(gaussian));
        sh
    }

    /// The opacity that gives one of its splats its mass. It may exceed 1.
    pub(crate) fn opacity(&self, gaussian: &Gaussian) -> f64 {
        let filter = self.filter.for_mass();
        gaussian.mass.at(filter) / area(&gaussian.covariance, filter).max(f64::MIN_POSITIVE)
    }

    /// How the splats differ from those that were added, if they are drawn with this mass.
    pub(crate) fn distortion(&self, drawn: Mass) -> Distortion {
        let finest = self.gaussians.iter().map(|it| it.mass).sum();

        Distortion::new(self.error, self.filter.variance, finest, drawn)
    }

    /// Merges splats until `keep` remain, or one.
    pub(crate) fn reduce(&mut self, keep: usize, runtime: &Runtime) -> Result<(), OutOfMemory> {
        let keep = keep.max(1);
        let mut random = Random::new(0);
        let mut axes = DQuat::IDENTITY;
        let mut pairs = Vec::new();
        let mut round = 0;
        while self.gaussians.len() > keep {
            if round % ROUNDS_PER_ORDER == 0 {
                // Splats that one order parts are neighbours in the next, which has other axes.
                self.order(DMat3::from_quat(axes), runtime)?;
                axes = DQuat::from_array([(); 4].map(|()| random.unit() - 0.5)).normalize();
            }
            if round == 0 {
                self.filter.variance = self.filter_for(keep);
            }
            memory::resize(&mut pairs, self.gaussians.len() - 1, Pair::default())?;
            let blocks = pairs.chunks_mut(BLOCK_SPLATS).enumerate();
            runtime.for_each(blocks, |(block, pairs)| {
                self.find_partners(block * BLOCK_SPLATS, pairs)
            });
            self.merge_cheapest(&mut pairs, keep)?;
            round += 1;
        }
        Ok(())
    }

    /// Puts the splats in k-d order along some axes.
    fn order(&mut self, axes: DMat3, runtime: &Runtime) -> Result<(), OutOfMemory> {
        let origin = self.gaussians[self.gaussians.len() / 2].centre;
        let place = |it: &Gaussian| (axes * (it.centre - origin)).as_vec3();
        let mut points = Vec::new();
        let places = self.gaussians.iter().map(place).enumerate();
        memory::extend(&mut points, places.map(|(index, at)| (at, index as u32)))?;
        kd_order::sort(&mut points, runtime);
        let mut ordered = Vec::new();
        let gaussians = points.iter().map(|point| self.gaussians[point.1 as usize]);
        memory::extend(&mut ordered, gaussians)?;
        self.gaussians = ordered;
        Ok(())
    }

    /// The filter's variance, in the scan's units, at about the distance from which `keep` of the
    /// ordered splats are enough.
    fn filter_for(&self, keep: usize) -> f64 {
        let median = |measure: &dyn Fn(&[Gaussian]) -> f64| {
            let neighbours = self.gaussians.chunks_exact(2);
            let step = neighbours.len().div_ceil(SPACING_SAMPLES);
            let mut values: Vec<_> = neighbours.step_by(step).map(measure).collect();
            let middle = values.len() / 2;
            *values.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let spacing = median(&|pair| pair[0].centre.distance_squared(pair[1].centre));
        let variance = median(&|pair| pair[0].covariance.diagonal().element_sum());
        // Splats lie on surfaces, so the squared spacing grows as their number falls.
        let thinning = self.gaussians.len() as f64 / keep as f64;
        (FILTER_PER_SPACING * spacing * thinning)
            .max(FILTER_PER_VARIANCE * variance)
            .max(f32::MIN_POSITIVE.into())
    }

    /// Finds the best partner of each splat from `start` on, one for each of `pairs`.
    fn find_partners(&self, start: usize, pairs: &mut [Pair]) {
        let window = self.effort.window();
        let end = self.gaussians.len().min(start + pairs.len() + window);
        let gaussians = &self.gaussians[start..end];
        let origin = gaussians[gaussians.len() / 2].centre;
        let quad = |four| Quad::new(four, origin, self.filter);
        let quads: Vec<_> = gaussians.chunks(LANES).map(quad).collect();
        let count = Vec4::splat(gaussians.len() as f32);

        for (index, pair) in pairs.iter_mut().enumerate() {
            let own = quads[index / LANES].broadcast(index % LANES);
            let first_quad = (index + 1) / LANES;
            let next = Vec4::splat((index + 1) as f32);
            let mut partners = Vec4::new(0.0, 1.0, 2.0, 3.0) + (first_quad * LANES) as f32;
            // A cost that overflows never wins, which leaves the next splat as the partner.
            let mut best_costs = Vec4::MAX;
            let mut best_partners = next;
            for others in quads[first_quad..].iter().take(window / LANES) {
                let costs = own.cost(others);
                let wins = costs.cmplt(best_costs) & partners.cmpge(next) & partners.cmplt(count);
                best_costs = Vec4::select(wins, costs, best_costs);
                best_partners = Vec4::select(wins, partners, best_partners);
                partners += LANES as f32;
            }
            let lane = best_costs.min_position();
            *pair = Pair {
                cost: best_costs[lane].max(0.0),
                first: (start + index) as u32,
                second: start as u32 + best_partners[lane] as u32,
            };
        }
    }

    /// Merges the disjoint pairs among the cheapest of them, until `keep` splats remain.
    fn merge_cheapest(&mut self, pairs: &mut [Pair], keep: usize) -> Result<(), OutOfMemory> {
        let key = |pair: &Pair| u64::from(pair.cost.to_bits()) << 32 | u64::from(pair.first);
        let last = (pairs.len() as f64 * self.effort.share()) as usize;
        pairs.select_nth_unstable_by_key(last, key);
        let cheapest = &mut pairs[..=last];
        cheapest.sort_unstable_by_key(key);

        let mut is_taken = memory::zeroed::<bool>(self.gaussians.len())?;
        let mut excess = self.gaussians.len() - keep;
        for pair in cheapest {
            let first = pair.first as usize;
            let second = pair.second as usize;
            if excess > 0 && !is_taken[first] && !is_taken[second] {
                is_taken[first] = true;
                is_taken[second] = true;
                self.merge(first, second);
                self.error += f64::from(pair.cost) * self.filter.variance;
                excess -= 1;
            }
        }
        self.gaussians.retain(|it| it.row != ABSORBED);
        Ok(())
    }

    fn merge(&mut self, first: usize, second: usize) {
        let other = self.gaussians[second];
        self.gaussians[second].row = ABSORBED;
        let own = &mut self.gaussians[first];
        let weight = own.absorb(&other, self.filter);
        let rows = [own.row, other.row].map(|row| {
            let start = row as usize * self.sh_stride;
            start..start + self.sh_stride
        });
        if let Ok([own, other]) = self.sh.get_disjoint_mut(rows) {
            for (own, other) in own.as_flattened_mut().iter_mut().zip(other.as_flattened()) {
                *own += (other - *own) * weight;
            }
        }
    }
}
