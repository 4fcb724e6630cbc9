//! Merges splats in pairs by matching their moments, the pairs of least error first.
//!
//! Each round finds every splat's best partner among those that follow it in k-d order, and merges
//! the cheapest disjoint pairs.

mod cost;
mod gaussian;
pub(crate) mod kd_order;

use cost::{LANES, Quad};
pub(crate) use gaussian::Gaussian;
use glam::{DMat3, DVec3, Vec3, Vec4};
use tidemark_graph::Runtime;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::MAX_SH_DEGREE;
use tidemark_layout::splats::sh_coefficients;

use crate::distortion::Distortion;
use crate::mass::Mass;

/// Splats whose partners one thread finds at a time.
const BLOCK_SPLATS: usize = 1024;
/// The variance of the filter that splats are merged for, in squared spacings of those that remain.
const FILTER_PER_SPACING: f64 = 0.05;
/// The filter's variance is at least this part of the splats' median variance.
const FILTER_PER_VARIANCE: f64 = 0.01;
const MASS_FILTER: f64 = 1.0;
/// The spacing is measured at about this many splats.
const SPACING_SAMPLES: usize = 128;
/// Marks a splat that another has absorbed.
const ABSORBED: u32 = u32::MAX;
const QUICK_WINDOW: usize = 12;
const QUICK_SHARE: f32 = 0.5;
const THOROUGH_WINDOW: usize = 64;
const THOROUGH_SHARE: f32 = 0.2;
const QUICK_SORT: usize = 100;
const THOROUGH_SORT: usize = 2;

/// How hard to look for the best pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// For opening a scan.
    Quick,
    /// For writing a file. It takes several times as long.
    #[default]
    Thorough,
}

/// What an [`Effort`] means.
struct Search {
    /// The splats that follow each one and are tried as its partner.
    window: usize,
    /// The share of the best pairs that a round may merge.
    share: f32,
    /// The rounds after which the splats are ordered anew, along other axes.
    rounds_per_order: usize,
}

impl Effort {
    fn search(self) -> Search {
        match self {
            Self::Quick => Search {
                window: QUICK_WINDOW,
                share: QUICK_SHARE,
                rounds_per_order: QUICK_SORT,
            },
            Self::Thorough => Search {
                window: THOROUGH_WINDOW,
                share: THOROUGH_SHARE,
                rounds_per_order: THOROUGH_SORT,
            },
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
    options: MergeOptions,
    gaussians: Vec<Gaussian>,
    /// Rows of SH coefficients. They stay in place while the splats are reordered.
    sh: Vec<[f32; 3]>,
    sh_stride: usize,
    rows: u32,
    /// The variance of the filter that the last reduction was made for.
    filter: f64,
    /// The sum of the costs of all merges.
    error: f64,
}

impl Mixture {
    /// Makes room for `capacity` splats.
    pub(crate) fn new(options: MergeOptions, capacity: usize) -> Result<Self, OutOfMemory> {
        let mut mixture = Self {
            options,
            gaussians: Vec::new(),
            sh: Vec::new(),
            sh_stride: sh_coefficients(options.sh_degree.min(MAX_SH_DEGREE)),
            rows: 0,
            filter: 0.0,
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

    /// The variance of the filter under which mass is conserved. An antialiased splat's mass does
    /// not depend on the filter.
    pub(crate) fn mass_filter(&self) -> f64 {
        if self.options.antialiased {
            0.0
        } else {
            self.filter * MASS_FILTER
        }
    }

    /// How the splats differ from those that were added.
    pub(crate) fn distortion(&self) -> Distortion {
        let drawn = |it: &Gaussian| Mass::of(it.opacity(self.mass_filter()), &it.covariance);
        let finest = self.gaussians.iter().map(|it| it.mass).sum();
        let merged = self.gaussians.iter().map(drawn).sum();
        Distortion::new(self.error, self.filter, finest, merged)
    }

    /// Merges splats until `keep` remain, or one.
    pub(crate) fn reduce(&mut self, keep: usize, runtime: &Runtime) -> Result<(), OutOfMemory> {
        let keep = keep.max(1);
        let search = self.options.effort.search();
        let mut pairs = Vec::new();
        let mut round = 0;
        while self.gaussians.len() > keep {
            if round % search.rounds_per_order == 0 {
                self.order(round, runtime)?;
            }
            if round == 0 {
                self.filter = self.filter_for(keep);
            }
            memory::resize(&mut pairs, self.gaussians.len() - 1, Pair::default())?;
            let blocks = pairs.chunks_mut(BLOCK_SPLATS).enumerate();
            runtime.for_each(blocks, |(block, pairs)| {
                self.find_partners(block * BLOCK_SPLATS, search.window, pairs)
            });
            self.merge_cheapest(&mut pairs, search.share, keep)?;
            round += 1;
        }
        Ok(())
    }

    /// Puts the splats in k-d order. Each round has its own axes, so that splats which one order
    /// parts are neighbours in the next.
    fn order(&mut self, round: usize, runtime: &Runtime) -> Result<(), OutOfMemory> {
        let turn = glam::DQuat::from_xyzw(0.3, 0.5, 0.7, 0.0) * (round % 7) as f64
            + glam::DQuat::from_xyzw(0.9, -0.4, 0.0, 0.0) * (round % 5) as f64
            + glam::DQuat::IDENTITY;
        let axes = DMat3::from_quat(turn.normalize());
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
    fn find_partners(&self, start: usize, window: usize, pairs: &mut [Pair]) {
        let end = self.gaussians.len().min(start + pairs.len() + window);
        let gaussians = &self.gaussians[start..end];
        let origin = gaussians[gaussians.len() / 2].centre;
        let quad = |four| Quad::new(four, origin, self.filter, self.mass_filter());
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

    /// Merges the disjoint pairs among the cheapest `share` of them, until `keep` splats remain.
    fn merge_cheapest(
        &mut self,
        pairs: &mut [Pair],
        share: f32,
        keep: usize,
    ) -> Result<(), OutOfMemory> {
        let key = |pair: &Pair| u64::from(pair.cost.to_bits()) << 32 | u64::from(pair.first);
        let last = (pairs.len() as f32 * share) as usize;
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
                self.error += f64::from(pair.cost) * self.filter;
                excess -= 1;
            }
        }
        self.gaussians.retain(|it| it.row != ABSORBED);
        Ok(())
    }

    fn merge(&mut self, first: usize, second: usize) {
        let filter = self.mass_filter();
        let other = self.gaussians[second];
        self.gaussians[second].row = ABSORBED;
        let own = &mut self.gaussians[first];
        let weight = own.absorb(&other, filter);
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
