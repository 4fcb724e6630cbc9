//! Small values, as the package spells them.

use glam::{DMat3, DQuat};
use tidemark_core::Size;
use tidemark_core::scan::UpAxis;

use crate::failure::{Failure, Result};

pub(crate) fn size(width: u32, height: u32) -> Result<Size> {
    let failure = |cause| format!("width and height are {width} and {height}: {cause}");
    Size::new(width, height).map_err(|cause| Failure::value(failure(cause)))
}

pub(crate) fn up_axis(text: &str) -> Result<UpAxis> {
    let axis = text.parse();
    axis.map_err(|cause| Failure::value(format_args!("up_axis: {cause}")))
}

/// From the rows of a rotation matrix.
pub(crate) fn rotation(rows: [[f64; 3]; 3]) -> DQuat {
    DQuat::from_mat3(&DMat3::from_cols_array_2d(&rows).transpose()).normalize()
}
