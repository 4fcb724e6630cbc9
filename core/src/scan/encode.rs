//! One splat, and its stored words.

use glam::{DMat3, DQuat, DVec3, DVec4, Quat, Vec3};
use tidemark_layout::splats::{
    BASE_COLOUR_STEP, HALF_LOG2_E, LOG2_MIN_ALPHA, PLANE_COLOUR, PLANE_FACTOR, PLANE_OPACITY, PLANE_SH,
};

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
    /// Turns its own axes into the scan's. Any length but zero will do.
    pub rotation: Quat,
    /// Its alpha at the centre.
    pub opacity: f32,
    /// Its mean display colour, which may lie outside 0 to 1.
    pub colour: Vec3,
    /// Coefficients of [`sh_basis`](super::sh::sh_basis), for red, green and blue.
    pub sh: [[f32; 3]; 15],
}

impl Splat {
    /// Writes all planes but the centre's to `words`, or gives `None` for a splat that cannot be drawn. Its shape is
    /// mapped by any `axes`.
    pub(super) fn encode(&self, axes: Option<&DMat3>, coefficients: usize, words: &mut [u32]) -> Option<()> {
        let sh = self.sh[..coefficients].as_flattened();
        // Compared as bits, a NaN is larger than any number.
        let largest_sh = f32::from_bits(sh.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())));
        let rotation = self.rotation.as_dquat();
        let shape = DMat3::from_quat(DQuat::from_vec4(DVec4::from(rotation).normalize_or(DVec4::W)))
            .mul_diagonal_scale(self.scale.as_dvec3());
        let shape = axes.map_or(shape, |axes| *axes * shape);
        let is_sound = self.centre.abs().cmplt(DVec3::splat(MAX_LENGTH)).all()
            && (shape.abs() * DVec3::ONE).cmplt(DVec3::splat(MAX_LENGTH)).all()
            && rotation.length_squared().is_normal()
            && (self.opacity + self.colour.element_sum() + largest_sh).is_finite();
        is_sound.then_some(())?;

        words[PLANE_FACTOR as usize..][..6].copy_from_slice(&factor(shape).map(f32::to_bits));
        words[PLANE_OPACITY as usize] = self.opacity.log2().max(HIDDEN).to_bits();

        let [red, green, blue] = self.colour.to_array().map(|it| nearest(it / BASE_COLOUR_STEP) as i16 as u16 as u32);
        // Rounded up to its top half, so that the largest coefficient still fits.
        let sh_step = ((largest_sh / 127.0).max(1e-20).to_bits() + 0xffff) & 0xffff_0000;
        words[PLANE_COLOUR as usize..][..2].copy_from_slice(&[red | green << 16, blue | sh_step]);

        let steps_per_unit = f32::from_bits(sh_step).recip();
        let bytes: &mut [i8] = bytemuck::cast_slice_mut(&mut words[PLANE_SH as usize..]);
        bytes.iter_mut().zip(sh).for_each(|(byte, value)| *byte = nearest(value * steps_per_unit) as i8);
        Some(())
    }
}

/// A value that a cast then rounds to the nearest integer. `f32::round` is a library call on baseline x86-64.
fn nearest(value: f32) -> f32 {
    value + 0.5f32.copysign(value)
}

/// The Cholesky factor of the covariance, from the rows of R·S by Gram-Schmidt, which never squares a thin axis away.
fn factor(shape: DMat3) -> [f32; 6] {
    let [x, y, z] = [0, 1, 2].map(|row| shape.row(row));
    let first = x.normalize_or_zero();
    let (y_rest, z_rest) = (y - first * y.dot(first), z - first * z.dot(first));
    let second = y_rest.normalize_or_zero();
    let last = z_rest - second * z_rest.dot(second);
    [x.length(), y.dot(first), y_rest.length(), z.dot(first), z_rest.dot(second), last.length()].map(|it| it as f32)
}

/// A bound on how far from its centre a stored splat shows.
pub(super) fn reach(words: &[u32]) -> f32 {
    let variance: f32 = words[PLANE_FACTOR as usize..][..6].iter().map(|&word| f32::from_bits(word).powi(2)).sum();
    let headroom = (f32::from_bits(words[PLANE_OPACITY as usize]) - LOG2_MIN_ALPHA).max(0.0);
    variance.sqrt() * (headroom / HALF_LOG2_E).sqrt()
}
