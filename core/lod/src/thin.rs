//! Merges plain splats into fewer, for a file.

use glam::{DMat3, DQuat, DVec3};
use tidemark_graph::Runtime;
use tidemark_graph::memory::{self, OutOfMemory};
use tidemark_graph::scan::Splat;

use crate::distortion::Distortion;
use crate::mass::Mass;
use crate::merge::{Gaussian, MergeOptions, Mixture};

/// Files hold no opacity over 1, so such a splat's axes grow by this power of its opacity instead.
/// A half would conserve its mass, but blurs edges.
const WIDENING_POWER: f64 = 0.35;
const MAX_WIDENING: f64 = 3.0;
/// Jacobi's method converges quadratically, and this many sweeps reach the precision of `f64`.
const JACOBI_SWEEPS: usize = 6;

/// A coarser version of some splats.
#[derive(Clone, Debug)]
pub struct Level {
    /// Its splats, in no particular order.
    pub splats: Vec<Splat>,
    /// How it differs from the finest.
    pub distortion: Distortion,
}

/// Merges splats until at most `keep` remain.
///
/// A splat that is not merged comes back unchanged, and a merged one has an opacity of at most 1.
/// If any must merge, those that cannot be drawn are dropped. It needs about 500 bytes for each
/// splat, so a large scan should be thinned in compact parts.
///
/// ```
/// use glam::{DVec3, Vec3};
/// use tidemark_graph::{Runtime, scan::Splat};
///
/// let bead = Splat { scale: Vec3::ONE, opacity: 0.2, ..Splat::default() };
/// let beads = [0.0, 0.5, 30.0].map(|x| Splat { centre: DVec3::X * x, ..bead });
/// let thinned = tidemark_lod::thin(&beads, 2, Default::default(), &Runtime::default())?;
/// assert_eq!([thinned[0].centre.x, thinned[1].centre.x], [0.25, 30.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn thin(
    splats: &[Splat],
    keep: usize,
    options: MergeOptions,
    runtime: &Runtime,
) -> Result<Vec<Splat>, OutOfMemory> {
    if keep == 0 || keep >= splats.len() {
        let mut kept = Vec::new();
        memory::extend_from_slice(&mut kept, &splats[..keep.min(splats.len())])?;
        return Ok(kept);
    }
    let mut thinning = Thinning::new(splats, options)?;
    thinning.reduce(keep, runtime)
}

/// The `count` levels of detail that follow `splats`. Each has half as many splats as the one before
/// it, rounded up, and is otherwise as [`thin`] leaves them. It runs on the calling thread.
pub fn levels(
    splats: &[Splat],
    count: usize,
    options: MergeOptions,
) -> Result<Vec<Level>, OutOfMemory> {
    let mut thinning = Thinning::new(splats, options)?;
    let mut keep = splats.len();
    let next = |_| {
        keep = keep.div_ceil(2);
        let splats = thinning.reduce(keep, &Runtime::default())?;
        let mass = |it: &Splat| Some(Mass::of(it.opacity.max(0.0).into(), &it.covariance(0)?));
        let distortion = thinning
            .mixture
            .distortion(splats.iter().filter_map(mass).sum());
        Ok(Level { splats, distortion })
    };
    (0..count).map(next).collect()
}

struct Thinning<'a> {
    mixture: Mixture,
    /// The splat that each of the mixture's rows began as.
    originals: Vec<&'a Splat>,
}

impl<'a> Thinning<'a> {
    fn new(splats: &'a [Splat], options: MergeOptions) -> Result<Self, OutOfMemory> {
        let mut mixture = Mixture::new(options, splats.len())?;
        let mut originals = Vec::new();
        memory::reserve(&mut originals, splats.len())?;
        for splat in splats {
            if let Some(covariance) = splat.covariance(options.sh_degree) {
                mixture.push(
                    splat.centre,
                    covariance,
                    splat.opacity,
                    splat.colour,
                    &splat.sh,
                );
                originals.push(splat);
            }
        }
        Ok(Self { mixture, originals })
    }

    fn reduce(&mut self, keep: usize, runtime: &Runtime) -> Result<Vec<Splat>, OutOfMemory> {
        self.mixture.reduce(keep, runtime)?;
        let mut splats = Vec::new();
        let gaussians = self.mixture.gaussians().iter();
        memory::extend(&mut splats, gaussians.map(|it| self.splat(it)))?;
        Ok(splats)
    }

    fn splat(&self, gaussian: &Gaussian) -> Splat {
        if !gaussian.is_merged {
            return *self.originals[gaussian.row as usize];
        }
        let (variances, axes) = eigen_decomposition(gaussian.covariance);
        let opacity = self.mixture.opacity(gaussian);
        let widening = opacity.max(1.0).powf(WIDENING_POWER).min(MAX_WIDENING);
        // Files store the logarithm of a scale, so none may be zero.
        let least = (variances.max_element() * f64::EPSILON).max(f32::MIN_POSITIVE.into());
        Splat {
            centre: gaussian.centre,
            scale: (variances.max(DVec3::splat(least)).map(f64::sqrt) * widening).as_vec3(),
            rotation: DQuat::from_mat3(&axes).as_quat(),
            opacity: opacity.min(1.0) as f32,
            colour: gaussian.colour,
            sh: self.mixture.sh(gaussian),
        }
    }
}

/// The eigenvalues of a symmetric matrix, and a rotation whose columns are its eigenvectors, by
/// Jacobi's method.
fn eigen_decomposition(mut matrix: DMat3) -> (DVec3, DMat3) {
    let mut axes = DMat3::IDENTITY;
    for (p, q) in [(0, 1), (0, 2), (1, 2)]
        .into_iter()
        .cycle()
        .take(3 * JACOBI_SWEEPS)
    {
        let off_diagonal = matrix.col(p)[q];
        let diagonal = matrix.diagonal();
        if off_diagonal.abs() <= f64::EPSILON * diagonal.element_sum().abs() {
            continue;
        }
        let cotangent = (diagonal[q] - diagonal[p]) / (2.0 * off_diagonal);
        let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
        let cosine = (tangent * tangent + 1.0).sqrt().recip();
        let mut turn = DMat3::IDENTITY;
        turn.col_mut(p)[p] = cosine;
        turn.col_mut(q)[q] = cosine;
        turn.col_mut(p)[q] = -tangent * cosine;
        turn.col_mut(q)[p] = tangent * cosine;
        matrix = turn.transpose() * matrix * turn;
        axes *= turn;
    }
    (matrix.diagonal(), axes)
}
