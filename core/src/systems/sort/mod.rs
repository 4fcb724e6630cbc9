//! Decides from which viewpoints a frame needs the scans and meshes, and what each of them may see.

mod meshes;
mod order;
mod scans;
mod viewpoint;

use glam::DVec3;
use hecs::World;
pub(super) use meshes::Shapes;
pub use order::{DepthOrder, first_scan};
use tidemark_layout::splats::CHUNK_SPLATS;
pub(super) use viewpoint::Viewpoint;

use super::Packed;
use crate::boxes::around;
use crate::components::{Camera, ClipPlane, Light, Water, single};
use crate::graph::{MeshDraws, ScanDraw};
use crate::{Size, Versioned, trace};

/// What is seen in and through the water is drawn smaller if the frame has more pixels than this.
const MAX_SURROUNDING_PIXELS: usize = 1920 * 1200;
/// The side of the sun's view of what shades the water.
const SHADE_SIDE: u32 = 256;

/// What one viewpoint may see.
#[derive(Default)]
pub(super) struct View {
    /// `None` if this frame does not need it.
    pub(super) viewpoint: Option<Viewpoint>,
    pub(super) scans: Versioned<Vec<ScanDraw>>,
    pub(super) meshes: Option<MeshDraws>,
    spare_draws: Versioned<Vec<tidemark_layout::meshes::MeshDraw>>,
}

#[derive(Default)]
pub(super) struct Views {
    /// The camera's position, from which meshes are measured.
    pub(super) anchor: DVec3,
    bounds: Vec<meshes::Bounds>,
    /// With water, only what stands above it.
    pub(super) direct: View,
    pub(super) mirrored: View,
    pub(super) submerged: View,
    /// The sun's view of what stands above the water.
    pub(super) shade: View,
    /// The sun's view of the meshes that cast shadows.
    pub(super) shadows: View,
}

/// Culls meshes and chunks of splats against each view, and fits the depth keys to what is left.
pub fn sort(world: &World, size: Size, packed: &mut Packed) {
    let _span = tracing::info_span!("sort").entered();
    let (camera, light) = (single::<Camera>(world).unwrap_or_default(), single::<Light>(world).unwrap_or_default());
    let has_water = single::<Water>(world).is_some();
    let (above, below) = [DVec3::Y, DVec3::NEG_Y].map(|normal| ClipPlane { point: DVec3::ZERO, normal }).into();
    let direct = Viewpoint::new(camera, size, if has_water { Some(above) } else { single(world) });
    let smaller =
        (1..).map(|divisor| size.divided(divisor)).find(|size| size.area() <= MAX_SURROUNDING_PIXELS).unwrap_or(size);
    let through = |squash, clip| has_water.then(|| Viewpoint { squash, ..Viewpoint::new(camera, smaller, Some(clip)) });

    let views = &mut packed.views;
    meshes::measure(world, camera.eye, &mut views.bounds);
    let casters = light.shadows.then(|| meshes::casters(&views.bounds, camera.eye)).flatten();
    let shadow_side = if size.area() > 1280 * 720 { 1024 } else { 512 };
    let shadows = casters.map(|bounds| Viewpoint::of_sun(&light, bounds, Size::square(shadow_side), None));
    let standing =
        (has_water && light.shadows).then(|| around(scans::bulk(world).into_iter().chain(casters))).flatten();
    let shade = standing.filter(|[_, high]| high.y > 0.0).map(|[low, high]| {
        Viewpoint::of_sun(&light, [low.with_y(low.y.max(0.0)), high], Size::square(SHADE_SIDE), Some(above))
    });

    (packed.size, views.anchor) = (size, camera.eye);
    let wanted = [
        (&mut views.direct, Some(direct), true),
        (&mut views.mirrored, through(-1.0, above), true),
        (&mut views.submerged, through(viewpoint::apparent_depth(&camera), below), true),
        (&mut views.shade, shade, true),
        (&mut views.shadows, shadows, false),
    ];
    for (view, viewpoint, with_scans) in wanted {
        view.viewpoint = viewpoint;
        scans::cull(world, viewpoint.filter(|_| with_scans), view.scans.edit());
        // Letting go of the last frame's draws lets this one reuse their memory.
        view.meshes = None;
        view.meshes =
            viewpoint.and_then(|viewpoint| meshes::cull(&views.bounds, &viewpoint, camera.eye, &mut view.spare_draws));
    }
    let chunks = || views.direct.scans.iter().map(|draw| draw.chunks.len() as u64).sum::<u64>();
    trace::plot("visible splats", || chunks() * u64::from(CHUNK_SPLATS));
}
