//! Skins: their joints, and the inverse bind matrices of those.

use glam::{DAffine3, Mat4};
use serde_json::Value;

use super::buffers::Buffers;
use super::container::items;
use super::hierarchy::Hierarchy;
use crate::model::Joint;
use crate::{Cause, corrupt};

pub(super) fn read(
    json: &Value,
    hierarchy: &Hierarchy<'_>,
    buffers: &Buffers<'_>,
) -> Result<Vec<Joint>, Cause> {
    let matrices = json.get("inverseBindMatrices");
    let matrices = matrices.map(|index| buffers.elements(index, &["MAT4"]));
    let matrices = matrices.transpose()?;
    let joint = |(index, node)| {
        let missing = || corrupt(format!("a skin's joint is node {node}, which is not there"));
        let mut matrix = Mat4::IDENTITY.to_cols_array();
        if let Some(matrices) = &matrices {
            if index >= matrices.len() {
                return Err(corrupt("a skin has more joints than inverse bind matrices"));
            }
            matrices
                .column
                .decode(matrices.bytes, 0, index, &mut matrix);
        }
        Ok(Joint {
            node: hierarchy.find(node).ok_or_else(missing)?,
            joint_from_mesh: DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4()),
        })
    };
    items(&json["joints"]).enumerate().map(joint).collect()
}
