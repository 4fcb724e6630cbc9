//! The passes for the water's reflection, refraction and shadows.

use glam::{DVec2, DVec3, UVec2, Vec3};
use tidemark_layout::meshes::MAX_CASCADES;
use tidemark_layout::water::surface::MIN_EYE_CLEARANCE;
use tidemark_layout::water::{Region, ShadeCascade, Surround, WaterView};

use super::layers::Layers;
use crate::graph::{DepthKinds, FrameGraph, Handle, Image, Pass, Purpose};
use crate::systems::sort::{View, Viewpoint, Views};

/// Waves bend a little sunlight into every shadow.
const SHADE_FLOOR: f32 = 0.1;

/// Draws the layers that have anything in them, and tells `water` where they are.
pub(super) fn pack(
    graph: &mut FrameGraph,
    views: &Views,
    layers: &Layers,
    origin: DVec2,
    water: &mut WaterView,
) -> Option<Handle<Image>> {
    let mut end = 0;
    let mut drawn = [None; 4 + MAX_CASCADES as usize];
    let mut unused = drawn.iter_mut();
    let eye_height = water.eye.y - water.level;
    // `side` is 1 for what is seen from the air, and −1 from the water.
    let mut draw = |layers: &Layers, purpose: Purpose, view: &View, side: f32| {
        let has_depth = purpose != Purpose::Shadow;
        let viewpoint = view.viewpoint?;
        let depths = DepthKinds {
            median: has_depth,
            expected: false,
        };
        let layer = layers.draw_if_seen(graph, purpose, view, depths)?;
        let region = Region {
            size: viewpoint.size.sides(),
            first: end,
            has_depth: has_depth.into(),
        };
        end = region.end();
        *unused.next()? = Some((
            layer,
            Surround {
                region,
                fall: fall(&viewpoint) * side,
                eye_height: (eye_height * side).max(MIN_EYE_CLEARANCE),
            },
        ));
        Some(region)
    };
    let regions = [
        (&mut water.mirrored, Purpose::Reflection, 1.0),
        (&mut water.submerged, Purpose::Refraction, 1.0),
        (&mut water.mirrored_below, Purpose::Reflection, -1.0),
        (&mut water.emerged, Purpose::Refraction, -1.0),
    ];
    for ((region, purpose, side), view) in regions.into_iter().zip(&views.through_water) {
        *region = draw(layers, purpose, view, side).unwrap_or_default();
    }
    for cascade in &views.shade {
        if let Some((region, sun)) = draw(
            &layers.without_shadows(),
            Purpose::Shadow,
            &cascade.view,
            1.0,
        )
        .zip(cascade.view.viewpoint)
        {
            let [u, v] = shade_axes(&sun, origin);
            water.shade[water.shade_count as usize] = ShadeCascade {
                u,
                first: region.first,
                v,
                far: cascade.far,
            };
            water.shade_count += 1;
            water.shade_side = region.size.x;
        }
    }
    let [_, submerged, ..] = &views.through_water;
    water.squash = submerged
        .viewpoint
        .map_or(1.0, |viewpoint| viewpoint.squash as f32);
    water.shade_floor = SHADE_FLOOR;
    let out = (end > 0).then(|| graph.image(UVec2::new(end, 1)))?;
    graph.passes.extend(
        drawn
            .into_iter()
            .flatten()
            .map(|(layer, params)| Pass::Surround { layer, params, out }),
    );
    Some(out)
}

fn fall(viewpoint: &Viewpoint) -> Vec3 {
    let fall = |x, y| {
        -viewpoint.camera.ray(viewpoint.size, [x, y].into()).y
            / viewpoint.camera.focal_px(viewpoint.size)
    };
    DVec3::new(
        fall(1.0, 0.0) - fall(0.0, 0.0),
        fall(0.0, 1.0) - fall(0.0, 0.0),
        fall(0.5, 0.5),
    )
    .as_vec3()
}

/// The sun is so far away that its view of the surface is almost affine.
fn shade_axes(sun: &Viewpoint, origin: DVec2) -> [Vec3; 2] {
    let axes = sun.camera.world_from_camera;
    let eye = sun.camera.eye - DVec3::new(origin.x, 0.0, origin.y);
    let width = 2.0 * (sun.camera.fov_y / 2.0).tan() * sun.camera.eye.y / -axes.z_axis.y;
    [axes.x_axis, axes.y_axis]
        .map(|axis| (DVec3::new(axis.x, axis.z, -axis.dot(eye)) / width + DVec3::Z / 2.0).as_vec3())
}
