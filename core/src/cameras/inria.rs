//! The `cameras.json` of 3D Gaussian Splatting (Kerbl et al. 2023): camera-to-world poses with
//! OpenCV's axes, and pinholes that are centred.

use glam::{DAffine3, DMat3, DVec2, DVec3};
use serde::Deserialize;

use super::listing::{Format, Listing, corrupt, quoted};
use super::text;
use super::view::{Intrinsics, View};
use crate::components::Projection;
use crate::formats::Cause;

#[derive(Deserialize)]
#[serde(expecting = "a camera")]
struct Entry {
    img_name: Option<String>,
    width: f64,
    height: f64,
    position: [f64; 3],
    /// Rows.
    rotation: [[f64; 3]; 3],
    fx: f64,
    fy: f64,
    /// Some forks of the trainer add the principal point.
    cx: Option<f64>,
    cy: Option<f64>,
}

pub(super) fn read(json: &str) -> Result<Listing, Cause> {
    let entries: Vec<Entry> = text::parse(json, size_of::<View>(), "3DGS's cameras.json")?;
    let views = entries.into_iter().enumerate().map(|(index, entry)| {
        let size = DVec2::new(entry.width, entry.height);
        let lens = Intrinsics {
            size,
            focal_px: DVec2::new(entry.fx, entry.fy),
            principal_px: DVec2::new(
                entry.cx.unwrap_or(size.x / 2.0),
                entry.cy.unwrap_or(size.y / 2.0),
            ),
            projection: Projection::Pinhole,
        };
        let pose = DAffine3::from_mat3_translation(
            DMat3::from_cols_array_2d(&entry.rotation).transpose(),
            DVec3::from(entry.position),
        );
        let photo = entry.img_name.unwrap_or_else(|| format!("{index:05}"));
        let label = quoted(&photo);
        View::new(photo, pose, lens).map_err(|cause| corrupt(format_args!("view {label}: {cause}")))
    });
    Ok(Listing::new(
        Format::Inria,
        views.collect::<Result<_, _>>()?,
    ))
}
