//! A camera's model, as the kernels take it.

use glam::DMat3;
use tidemark_layout::optics::*;

use super::Viewpoint;
use crate::components::{Projection, SplatOrder};

pub(super) fn optics(viewpoint: &Viewpoint, world_from_scan: DMat3) -> Optics {
    let Viewpoint { camera, size, .. } = *viewpoint;
    let axes = world_from_scan.transpose() * viewpoint.plain_axes();
    let (focal_px, principal_px) = camera.intrinsics(size);
    let mut optics = Optics {
        right: axes.x_axis.as_vec3(),
        down: axes.y_axis.as_vec3(),
        projection: match camera.projection {
            _ if camera.projection.is_pinhole() => PROJECTION_PINHOLE,
            Projection::Pinhole | Projection::OpenCv(_) => PROJECTION_OPEN_CV,
            Projection::Fisheye { .. } => PROJECTION_FISHEYE,
            Projection::Orthographic => PROJECTION_ORTHOGRAPHIC,
            Projection::Equirectangular => PROJECTION_EQUIRECTANGULAR,
        },
        sorts_by_distance: match camera.projection {
            Projection::Pinhole | Projection::OpenCv(_) => camera.order == SplatOrder::Distance,
            Projection::Fisheye { .. } | Projection::Equirectangular => true,
            // Its rays are parallel, so depth is the distance along each.
            Projection::Orthographic => false,
        }
        .into(),
        focal_px: focal_px.as_vec2(),
        principal_px: (principal_px - 0.5).as_vec2(),
        ..Optics::default()
    };
    if let Some((distortion, extremes)) = camera.distortion(size) {
        // Barrel distortion draws wider slopes into the frame.
        let [least, most] = camera.padded_frame(size);
        optics.slope_min = least.min(least / extremes.min_gain).as_vec2();
        optics.slope_max = most.max(most / extremes.min_gain).as_vec2();
        optics.numerator = distortion.numerator.as_vec4();
        optics.denominator = distortion.denominator.as_vec3();
        optics.tangential = distortion.tangential.as_vec2();
        optics.max_radius = distortion.max_radius as f32;
        optics.min_gain = extremes.min_gain as f32;
        optics.max_stretch = extremes.max_stretch as f32;
    }
    optics
}
