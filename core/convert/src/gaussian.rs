//! A splat in the parameters that training optimises, which is how a conversion carries it.
//!
//! A sigmoid or an exponential cannot be undone exactly in `f32`, so a PLY file's own numbers would
//! not survive the trip through a [`Splat`].

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Quat, Vec3};
use tidemark_formats::ply::Parameters;
use tidemark_graph::scan::Splat;
use tidemark_graph::scan::sh::SH_0;
use tidemark_layout::splats::sh_coefficients;

/// Stands for the logit of 1, since other programs reject an infinity. Its sigmoid rounds to 1.
const MAX_LOGIT: f32 = 20.0;
/// Stands for the logarithm of 0, likewise.
const MIN_LOG_SCALE: f32 = -30.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Gaussian {
    /// Not normalised.
    pub(crate) rotation: Quat,
    pub(crate) centre: DVec3,
    pub(crate) log_scale: Vec3,
    pub(crate) logit: f32,
    /// The sigmoid of `logit`, unless the input gave a value above 1.
    pub(crate) opacity: f32,
    /// The coefficients of SH band 0.
    pub(crate) dc: Vec3,
    /// It comes last, so that absent bands can be cut off in storage.
    pub(crate) sh: [[f32; 3]; 15],
    padding: u32,
}

impl Gaussian {
    /// `stored` is kept as it is, and the rest is derived from `splat`.
    pub(crate) fn new(splat: &Splat, stored: Parameters) -> Self {
        let log_scale = std::array::from_fn(|axis| {
            stored.log_scale[axis].unwrap_or_else(|| {
                splat.scale[axis]
                    .abs()
                    .ln()
                    .clamp(MIN_LOG_SCALE, f32::INFINITY)
            })
        });
        let logit = || {
            let opacity = splat.opacity.clamp(0.0, 1.0);
            (opacity / (1.0 - opacity))
                .ln()
                .clamp(-MAX_LOGIT, MAX_LOGIT)
        };
        Self {
            rotation: splat.rotation,
            centre: splat.centre,
            log_scale: Vec3::from(log_scale),
            logit: stored.logit.unwrap_or_else(logit),
            opacity: splat.opacity,
            dc: stored.dc.unwrap_or((splat.colour - 0.5) / SH_0),
            sh: splat.sh,
            padding: 0,
        }
    }

    /// The leading bytes that hold all of a splat of this degree.
    pub(crate) fn stored_bytes(sh_degree: u32) -> usize {
        std::mem::offset_of!(Self, sh) + sh_coefficients(sh_degree) * size_of::<[f32; 3]>()
    }

    /// Its own [stored bytes](Self::stored_bytes).
    pub(crate) fn stored(&self, sh_degree: u32) -> &[u8] {
        &bytemuck::bytes_of(self)[..Self::stored_bytes(sh_degree)]
    }

    /// The centre of a splat whose [stored bytes](Self::stored_bytes) are `row`.
    pub(crate) fn stored_centre(row: &[u8]) -> DVec3 {
        bytemuck::pod_read_unaligned(
            &row[std::mem::offset_of!(Self, centre)..][..size_of::<DVec3>()],
        )
    }

    pub(crate) fn splat(&self) -> Splat {
        Splat {
            centre: self.centre,
            scale: self.scale(),
            rotation: self.rotation,
            opacity: self.opacity,
            colour: self.colour(),
            sh: self.sh,
        }
    }

    pub(crate) fn scale(&self) -> Vec3 {
        self.log_scale.exp()
    }

    /// The standard deviation along its longest axis.
    pub(crate) fn size(&self) -> f64 {
        self.log_scale.max_element().exp().into()
    }

    /// For quantising, where an axis of no length must not stretch the range without end.
    pub(crate) fn bounded_log_scale(&self) -> Vec3 {
        self.log_scale.max(Vec3::splat(MIN_LOG_SCALE))
    }

    pub(crate) fn colour(&self) -> Vec3 {
        0.5 + SH_0 * self.dc
    }

    pub(crate) fn centre_fits_f32(&self) -> bool {
        self.centre.as_vec3().as_dvec3() == self.centre
    }

    /// Normalised in `f64`, where the square of no `f32` overflows or vanishes.
    pub(crate) fn unit_rotation(&self) -> Quat {
        self.rotation.as_dquat().normalize().as_quat()
    }

    /// The coefficients above band 0, with each one's red, green and blue together.
    pub(crate) fn sh_values(&self, sh_degree: u32) -> &[f32] {
        self.sh[..sh_coefficients(sh_degree)].as_flattened()
    }

    pub(crate) fn is_drawable(&self, sh_degree: u32) -> bool {
        self.is_ordinary(sh_degree) || self.splat().covariance(sh_degree).is_some()
    }

    /// Whether every value is far from any limit, which is much cheaper to tell.
    fn is_ordinary(&self, sh_degree: u32) -> bool {
        const LARGE: f32 = 1e9;
        let sh_sum: f32 = self.sh_values(sh_degree).iter().map(|it| it.abs()).sum();
        self.centre.abs().element_sum() < LARGE.into()
            && self.log_scale.cmplt(Vec3::splat(LARGE.ln())).all()
            && (LARGE.recip()..LARGE).contains(&self.rotation.length_squared())
            && self.opacity.abs() + self.dc.abs().element_sum() + sh_sum < LARGE
    }
}

impl From<&Splat> for Gaussian {
    fn from(splat: &Splat) -> Self {
        Self::new(splat, Parameters::default())
    }
}
