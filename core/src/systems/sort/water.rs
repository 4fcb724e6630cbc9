//! The viewpoints that water needs: on each side of its surface, a reflection and a refraction.

use glam::DVec3;
use tidemark_layout::water::WATER_INDEX;
use tidemark_layout::water::dive::{EYE_IN_AIR, EYE_IN_WATER};

use super::Viewpoint;
use crate::Size;
use crate::components::{Camera, ClipPlane};
use crate::systems::sea::Sea;

/// They are drawn at a lower resolution if the frame has more pixels than this.
const MAX_PIXELS: usize = 1920 * 1200;
/// From under the water, what stands above it seems this many times as tall.
const APPARENT_HEIGHT: f64 = 1.6;

pub(super) fn above(height: f64) -> ClipPlane {
    ClipPlane {
        point: DVec3::Y * height,
        normal: DVec3::Y,
    }
}

fn below(height: f64) -> ClipPlane {
    ClipPlane {
        normal: DVec3::NEG_Y,
        ..above(height)
    }
}

/// Leaves out of the camera's own view what no wave can bring to its side of the surface.
pub(super) fn direct_clip(sea: &Sea) -> Option<ClipPlane> {
    let reach = sea.short_reach + sea.long_reach;
    match sea.medium {
        EYE_IN_AIR => Some(above(-reach)),
        EYE_IN_WATER => Some(below(reach)),
        _ => None,
    }
}

/// The reflection and the refraction from the air, and then from the water.
pub(super) fn viewpoints(camera: Camera, size: Size, sea: &Sea) -> [Option<Viewpoint>; 4] {
    let smaller = (1..)
        .map(|divisor| size.divided(divisor))
        .find(|size| size.area() <= MAX_PIXELS)
        .unwrap_or(size);
    let level = sea.level;
    let unless = |medium, squash, clip| {
        (sea.medium != medium).then(|| Viewpoint {
            squash,
            level,
            ..Viewpoint::new(camera, smaller, Some(clip))
        })
    };
    [
        unless(EYE_IN_WATER, -1.0, above(level)),
        unless(
            EYE_IN_WATER,
            apparent_depth(&camera),
            below(level + sea.short_reach),
        ),
        unless(EYE_IN_AIR, -1.0, below(level)),
        unless(EYE_IN_AIR, APPARENT_HEIGHT, above(level)),
    ]
}

/// The ratio of apparent to true depth under flat water, in the lower part of the frame.
fn apparent_depth(camera: &Camera) -> f64 {
    let (_, pitch) = Camera::heading(camera.world_from_camera.z_axis);
    let cosine = (camera.fov_y / 6.0 - pitch).clamp(0.3, 1.57).sin();
    let index = f64::from(WATER_INDEX);
    cosine / (cosine * cosine + index * index - 1.0).sqrt()
}
