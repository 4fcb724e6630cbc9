//! One splat, and its encoding into stored words.

use glam::{DMat3, DQuat, DVec3, Mat3, Quat, Vec3, Vec4};
use tidemark_layout::splats::{
    BASE_COLOUR_STEP, HALF_LOG2_E, LOG2_MIN_ALPHA, PLANE_COLOUR, PLANE_FACTOR, PLANE_OPACITY,
    PLANE_SH, planes, sh_coefficients,
};

use super::{MAX_SH_DEGREE, Stored};

/// Lengths past this count as infinite: their squares would overflow an `f32`.
const MAX_LENGTH: f64 = 1e18;
/// log₂ of an opacity that never shows.
pub(super) const HIDDEN: f32 = -64.0;

/// One Gaussian, as files describe it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Splat {
    /// Its centre.
    pub centre: DVec3,
    /// Its standard deviation along each of its own axes.
    pub scale: Vec3,
    /// Rotates its own axes into the scan's. It need not be normalised, but must not be zero.
    pub rotation: Quat,
    /// Its alpha at the centre.
    pub opacity: f32,
    /// Its mean display colour, which may lie outside 0 to 1.
    pub colour: Vec3,
    /// Coefficients of [`sh_basis`](super::sh::sh_basis), for red, green and blue.
    pub sh: [[f32; 3]; 15],
}

impl Splat {
    /// Writes all planes but the centre's to `words`, or returns `None` for a splat that cannot be
    /// drawn. `axes`, if given, transforms its covariance.
    pub(super) fn encode(
        &self,
        axes: Option<&DMat3>,
        coefficients: usize,
        words: &mut [u32],
    ) -> Option<()> {
        let rotation = self.rotation.as_dquat();
        let shape = turn(rotation).mul_diagonal_scale(self.scale.as_dvec3());
        let shape = axes.map_or(shape, |axes| *axes * shape);
        let sh_sum = encode_look(self.opacity, self.colour, &self.sh[..coefficients], words);
        words[PLANE_FACTOR as usize..][..6].copy_from_slice(&factor(shape).map(f32::to_bits));
        let is_sound = self.centre.abs().cmplt(DVec3::splat(MAX_LENGTH)).all()
            && (shape.abs() * DVec3::ONE)
                .cmplt(DVec3::splat(MAX_LENGTH))
                .all()
            && (self.opacity + self.colour.element_sum() + sh_sum).is_finite();
        is_sound.then_some(())
    }

    /// Its 3D covariance, or `None` if it cannot be drawn: it holds a NaN, an infinity or a zero
    /// quaternion. Only SH bands up to `sh_degree` count.
    pub fn covariance(&self, sh_degree: u32) -> Option<DMat3> {
        let sh_degree = sh_degree.min(MAX_SH_DEGREE);
        let words = &mut [0; planes(MAX_SH_DEGREE)][..planes(sh_degree)];
        self.encode(None, sh_coefficients(sh_degree), words)?;
        let shape = turn(self.rotation.as_dquat()).mul_diagonal_scale(self.scale.as_dvec3());
        Some(shape * shape.transpose())
    }
}

impl Stored {
    /// Writes all planes but the centre's to `words`.
    pub(super) fn encode(&self, coefficients: usize, words: &mut [u32]) {
        encode_look(self.opacity, self.colour, &self.sh[..coefficients], words);
        words[PLANE_FACTOR as usize..][..6]
            .copy_from_slice(&cholesky(self.covariance).map(f32::to_bits));
    }
}

/// Writes the planes of opacity, colour and SH. Returns the sum of the SH coefficients' magnitudes,
/// which shows whether they are finite.
#[inline(always)]
fn encode_look(opacity: f32, colour: Vec3, coefficients: &[[f32; 3]], words: &mut [u32]) -> f32 {
    // Padded to whole groups of four, which vectorise.
    let mut sh = [[0.0; 4]; 12];
    sh.as_flattened_mut()[..3 * coefficients.len()].copy_from_slice(coefficients.as_flattened());
    let sh = &sh[..words.len() - PLANE_SH as usize];
    let (largest, sum) = sh
        .iter()
        .map(|&four| Vec4::from(four).abs())
        .fold((Vec4::ZERO, Vec4::ZERO), |(largest, sum), it| {
            (largest.max(it), sum + it)
        });
    words[PLANE_OPACITY as usize] = opacity.log2().max(HIDDEN).to_bits();

    let [red, green, blue] = colour
        .to_array()
        .map(|it| nearest((it / BASE_COLOUR_STEP).clamp(-32768.0, 32767.0)) & 0xffff);
    // Rounded up to its top 16 bits, so that the largest coefficient still fits.
    let sh_step = ((largest.max_element() / 127.0).max(1e-20).to_bits() + 0xffff) & 0xffff_0000;
    words[PLANE_COLOUR as usize..][..2].copy_from_slice(&[red | green << 16, blue | sh_step]);

    let steps_per_unit = f32::from_bits(sh_step).recip();
    for (word, four) in words[PLANE_SH as usize..].iter_mut().zip(sh) {
        *word = u32::from_le_bytes(four.map(|value| nearest(value * steps_per_unit) as u8));
    }
    sum.element_sum()
}

/// The Cholesky factor of a covariance that rounding may have left singular or slightly indefinite.
fn cholesky(covariance: Mat3) -> [f32; 6] {
    let DMat3 {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = covariance.as_dmat3();
    // A pivot below the rounding error of the entries would amplify that error.
    let least = ((x.x + y.y + z.z) * f64::from(f32::EPSILON)).max(f64::MIN_POSITIVE);
    let pivot = |square: f64| square.max(least).sqrt();
    let xx = pivot(x.x);
    let yx = x.y / xx;
    let zx = x.z / xx;
    let yy = pivot(y.y - yx * yx);
    let zy = (y.z - yx * zx) / yy;
    let zz = pivot(z.z - zx * zx - zy * zy);
    [xx, yx, yy, zx, zy, zz].map(|it| it as f32)
}

/// Rounds to the nearest integer, which is left in the lowest 22 bits. `f32::round` is a library
/// call on baseline x86-64, and a cast saturates.
fn nearest(value: f32) -> u32 {
    (value + 12_582_912.0).to_bits()
}

/// The rotation matrix of an unnormalised quaternion, with no square root. It is NaN for a zero
/// quaternion.
fn turn(rotation: DQuat) -> DMat3 {
    let DQuat { x, y, z, w } = rotation;
    let scale = 2.0 / rotation.length_squared();
    let turned = [
        [-y * y - z * z, x * y + w * z, x * z - w * y],
        [x * y - w * z, -x * x - z * z, y * z + w * x],
        [x * z + w * y, y * z - w * x, -x * x - y * y],
    ];
    DMat3::from_cols_array_2d(&turned) * scale + DMat3::IDENTITY
}

/// The Cholesky factor of the covariance, from the rows of R·S by Gram-Schmidt, since forming the
/// covariance first would lose a thin axis to rounding. The square roots come last, where they do
/// not wait for each other.
fn factor(shape: DMat3) -> [f32; 6] {
    let [x, y, z] = [0, 1, 2].map(|row| shape.row(row));
    let inverse = |square: f64| {
        if square > f64::MIN_POSITIVE {
            square.recip()
        } else {
            0.0
        }
    };
    let xx = x.length_squared();
    let per_xx = inverse(x.length_squared());
    let y_along = y.dot(x) * per_xx;
    let z_along = z.dot(x) * per_xx;
    let y_rest = y - x * y_along;
    let z_rest = z - x * z_along;
    let yy = y_rest.length_squared();
    let z_across = z_rest.dot(y_rest) * inverse(y_rest.length_squared());
    let [first, second, third] =
        [xx, yy, (z_rest - y_rest * z_across).length_squared()].map(f64::sqrt);
    [
        first,
        y_along * first,
        second,
        z_along * first,
        z_across * second,
        third,
    ]
    .map(|it| it as f32)
}

/// The squared radius of a sphere outside which a stored splat's alpha is below the cutoff.
pub(super) fn reach_squared(words: &[u32]) -> f32 {
    let variance: f32 = words[PLANE_FACTOR as usize..][..6]
        .iter()
        .map(|&word| f32::from_bits(word).powi(2))
        .sum();
    let headroom = (f32::from_bits(words[PLANE_OPACITY as usize]) - LOG2_MIN_ALPHA).max(0.0);
    variance * (headroom * HALF_LOG2_E.recip())
}
