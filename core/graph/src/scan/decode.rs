//! Decodes a stored splat, for a host that draws it itself.

use glam::{DVec3, Mat3, Vec3};
use tidemark_layout::splats::*;

use super::Scan;

/// What a scan keeps of a [`Splat`](super::Splat).
#[derive(Clone, Copy, Debug)]
pub struct Stored {
    /// In the file's frame.
    pub centre: DVec3,
    /// Its 3D covariance.
    pub covariance: Mat3,
    /// Its alpha at the centre.
    pub opacity: f32,
    /// Its mean display colour.
    pub colour: Vec3,
    /// Zero past the scan's degree.
    pub sh: [[f32; 3]; 15],
}

impl Scan {
    /// One splat, by its index in the scan, which is not its index in the file.
    ///
    /// # Panics
    /// If there is no such splat.
    #[inline]
    pub fn stored(&self, index: usize) -> Stored {
        assert!(index < self.len, "a splat of the scan");
        let batch = index % CHUNK_SPLATS as usize / BATCH_SPLATS as usize;
        let lane = index % BATCH_SPLATS as usize;
        let all = self.chunk_planes(index / CHUNK_SPLATS as usize);
        let word = |plane: u32| all[batch * planes(self.sh_degree) + plane as usize].0[lane];
        let float = |plane: u32| f32::from_bits(word(plane));
        let [xx, yx, yy, zx, zy, zz] = [0, 1, 2, 3, 4, 5].map(|it| float(PLANE_FACTOR + it));
        let factor = Mat3::from_cols_array(&[xx, yx, zx, 0.0, yy, zy, 0.0, 0.0, zz]);
        let red_and_green = word(PLANE_COLOUR);
        let blue_and_step = word(PLANE_COLOUR + 1);
        let mut sh = [[0.0; 3]; 15];
        let step = f32::from_bits(blue_and_step & 0xffff_0000);
        for (value, byte) in sh[..sh_coefficients(self.sh_degree)]
            .as_flattened_mut()
            .iter_mut()
            .zip(0..)
        {
            *value = f32::from((word(PLANE_SH + byte / 4) >> (byte % 4 * 8)) as i8) * step;
        }
        Stored {
            centre: self.origin
                + Vec3::from([0, 1, 2].map(|axis| float(PLANE_CENTRE + axis))).as_dvec3(),
            covariance: factor * factor.transpose(),
            opacity: float(PLANE_OPACITY).exp2(),
            colour: Vec3::from(
                [red_and_green, red_and_green >> 16, blue_and_step].map(|it| f32::from(it as i16)),
            ) * BASE_COLOUR_STEP,
            sh,
        }
    }
}
