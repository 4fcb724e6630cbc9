//! What is behind everything, in a world without water: a colour, nothing, or the environment.

use glam::{DVec2, Vec3};
use hecs::World;
use tidemark_layout::materials::Panorama;
use tidemark_layout::meshes::Lighting;

use crate::colour::Srgb;
use crate::components::{Background, Camera, EnvironmentMap, Projection, single};
use crate::graph::{FrameGraph, Handle, Layer};

/// Makes the picture from the camera's layer.
pub(super) fn pack(
    world: &World,
    layer: Handle<Layer>,
    lighting: &Lighting,
    graph: &mut FrameGraph,
) {
    let colour = single::<Background>(world).map_or(Some(Vec3::ZERO), |it| it.0.map(Srgb::display));
    let camera = single::<Camera>(world).unwrap_or_default();
    // Only these have rays that are linear in the pixel.
    let is_linear = matches!(
        camera.projection,
        Projection::Pinhole | Projection::Orthographic
    );
    let map = single::<EnvironmentMap>(world);
    let Some(map) = map.filter(|it| it.is_background && is_linear && colour.is_some()) else {
        graph.composite(layer, colour);
        return;
    };
    let ray = |step: DVec2| camera.ray(graph.size, step + 0.5);
    let first_ray = ray(DVec2::ZERO);
    let params = Panorama {
        light: lighting.environment,
        first_ray: first_ray.as_vec3(),
        per_column: (ray(DVec2::X) - first_ray).as_vec3(),
        per_row: (ray(DVec2::Y) - first_ray).as_vec3(),
        exposure: lighting.exposure,
        tone_mapping: lighting.tone_mapping,
        ..Panorama::default()
    };
    graph.panorama(layer, &map.picture, params);
    graph.composite(layer, Some(Vec3::ZERO));
}
