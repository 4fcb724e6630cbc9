//! Moves, turns and scales splats.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use tidemark_graph::scan::{Splat, SplatTransform};

use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::Options;
use crate::store::Store;

/// A uniform scale, then a rotation or reflection, then a translation. They are kept apart so that
/// one which is the identity changes no bit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Similarity {
    scale: f64,
    orthogonal: DMat3,
    translation: DVec3,
}

impl Similarity {
    const IDENTITY: Self = Self {
        scale: 1.0,
        orthogonal: DMat3::IDENTITY,
        translation: DVec3::ZERO,
    };

    pub(crate) fn of(options: &Options) -> Self {
        Self {
            scale: options.scale,
            orthogonal: DMat3::from_quat(options.rotation.normalize()),
            translation: options.translation,
        }
    }

    /// From one coordinate system to another, each given by the matrix that stands it upright.
    pub(crate) fn between(from: DMat3, to: DMat3) -> Self {
        if from == to {
            return Self::IDENTITY;
        }
        Self {
            orthogonal: to.transpose() * from,
            ..Self::IDENTITY
        }
    }

    pub(crate) fn then(&self, next: &Self) -> Self {
        Self {
            scale: next.scale * self.scale,
            orthogonal: next.orthogonal * self.orthogonal,
            translation: next.point(self.translation),
        }
    }

    fn point(&self, point: DVec3) -> DVec3 {
        self.orthogonal * point * self.scale + self.translation
    }

    /// Transforms the blocks from `first_block` on.
    pub(crate) fn apply(&self, store: &mut Store, first_block: usize, job: &Job<'_>) -> Result<()> {
        if *self == Self::IDENTITY {
            return Ok(());
        }
        let turns = self.orthogonal != DMat3::IDENTITY;
        // An ellipsoid is its own image through its centre, so a reflection acts as its negative.
        let proper = self.orthogonal * self.orthogonal.determinant().signum();
        let rotation = DQuat::from_mat3(&proper);
        let sh_rotation = SplatTransform::new(DAffine3::from_mat3(self.orthogonal));
        let log_scale = self.scale.ln() as f32;
        let sh_degree = store.sh_degree();
        store.update(first_block, job, |splats| {
            for splat in splats {
                splat.centre = self.point(splat.centre);
                splat.log_scale += log_scale;
                if turns {
                    splat.rotation = (rotation * splat.rotation.as_dquat().normalize()).as_quat();
                }
                if turns && sh_degree > 0 {
                    let mut shading = Splat {
                        sh: splat.sh,
                        ..Splat::default()
                    };
                    sh_rotation.carry(&mut shading);
                    splat.sh = shading.sh;
                }
                if !splat.is_drawable(0) {
                    return Err(Error::Options(
                        "the scale or the translation is so large that splats could not be drawn",
                    ));
                }
            }
            Ok(())
        })
    }
}
