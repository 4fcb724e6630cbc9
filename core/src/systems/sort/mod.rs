//! Decides from which viewpoints a frame needs the scans and meshes, and what each of them may see.

mod detail;
mod meshes;
mod optics;
mod order;
mod scans;
mod shadows;
mod viewpoint;
mod water;

use detail::{Detail, Role};
use glam::DVec3;
use hecs::World;
pub(super) use meshes::MeshInstances;
pub use order::{DepthOrder, first_scan};
use tidemark_layout::meshes::MAX_CASCADES;
use tidemark_layout::splats::CHUNK_SPLATS;
pub(super) use viewpoint::Viewpoint;

use super::Packed;
use super::inputs::Inputs;
use crate::components::{camera_target, single};
use crate::graph::{MeshDraws, ScanDraw};
use crate::streaming::Streaming;
use crate::{Size, Versioned, trace};

/// What one viewpoint may see.
#[derive(Default)]
pub(super) struct View {
    /// `None` if this frame does not need it.
    pub(super) viewpoint: Option<Viewpoint>,
    pub(super) scans: Versioned<Vec<ScanDraw>>,
    pub(super) meshes: Option<MeshDraws>,
    spare_draws: Versioned<Vec<tidemark_layout::meshes::MeshDraw>>,
}

impl View {
    fn cull_meshes(
        &mut self,
        viewpoint: Option<Viewpoint>,
        bounds: &[meshes::Bounds],
        is_wanted: impl Fn(&meshes::Bounds) -> bool,
        anchor: DVec3,
    ) {
        self.viewpoint = viewpoint;
        // Dropping the last frame's draws lets this one reuse their memory.
        self.meshes = None;
        self.meshes = viewpoint.and_then(|viewpoint| {
            meshes::cull(bounds, is_wanted, &viewpoint, anchor, &mut self.spare_draws)
        });
    }
}

/// What the sun sees for one cascade.
#[derive(Default)]
pub(super) struct Cascade {
    pub(super) view: View,
    /// The depth at which the next has taken over.
    pub(super) far: f32,
}

#[derive(Default)]
pub(super) struct Views {
    /// The camera's position, which mesh positions are relative to.
    pub(super) anchor: DVec3,
    bounds: Vec<meshes::Bounds>,
    scan_bounds: Vec<meshes::Bounds>,
    detail: Detail,
    /// With water, only what may be on the camera's side of it.
    pub(super) direct: View,
    /// The reflection and the refraction from the air, and then from the water.
    pub(super) through_water: [View; 4],
    /// The sun's view of what is above the water.
    pub(super) shade: [Cascade; MAX_CASCADES as usize],
    /// The sun's view of the meshes that cast shadows.
    pub(super) shadows: [Cascade; MAX_CASCADES as usize],
}

impl Views {
    /// Finds what each view that has a viewpoint draws of the scans.
    fn cull_scans(&mut self, world: &World) {
        let shade = self.shade.each_mut().map(|it| (Role::Shadow, &mut it.view));
        let water = self.through_water.each_mut().map(|it| (Role::Water, it));
        let direct = [(Role::Camera, &mut self.direct)];
        let all = shade.iter().chain(&water).chain(&direct);
        let in_use = all.filter_map(|it| it.1.viewpoint);
        let view_count = in_use.count() as u64;
        let mut query = world.query::<&mut Streaming>();
        let mut streaming = query.iter().next();
        let detail = &mut self.detail;
        let is_cut = streaming
            .as_mut()
            .is_some_and(|streaming| detail.begin(world, streaming, view_count));
        for (role, view) in shade.into_iter().chain(water).chain(direct) {
            let draws = view.scans.edit();
            match (&view.viewpoint, &mut streaming) {
                (None, _) => draws.clear(),
                (Some(viewpoint), Some(streaming)) if is_cut => {
                    detail.cull(world, streaming, (role, viewpoint), draws);
                }
                (Some(viewpoint), _) => scans::cull(world, viewpoint, draws),
            }
        }
        detail.end();
        let distinct = self.direct.scans.iter();
        let distinct = distinct.filter(|it| it.view.optics.is_wrapped == 0);
        let chunks = distinct.map(|it| it.chunks.len() as u64);
        let splats = chunks.sum::<u64>() * u64::from(CHUNK_SPLATS);
        trace::plot("visible splats", || splats);
        if let Some(streaming) = streaming {
            streaming.drawn.splats = splats;
            streaming.end_frame();
        }
    }
}

/// Culls meshes and chunks of splats against each view, cuts the splats to the budget, and fits
/// the depth keys to what is left.
pub fn sort(world: &World, size: Size, packed: &mut Packed) {
    let _span = tracing::info_span!("sort").entered();
    packed.inputs = Inputs::gather(world);
    let Inputs {
        camera,
        light,
        water,
        sea,
        ..
    } = packed.inputs;
    let mut direct = Viewpoint::new(camera, size, single(world));
    let mut through_water = [None; 4];
    if water.is_some() {
        direct.clip = water::direct_clip(&sea);
        through_water = water::viewpoints(camera, size, &sea);
    }

    let anchor = camera.eye;
    let views = &mut packed.views;
    packed.size = size;
    views.anchor = anchor;
    meshes::measure(world, anchor, &mut views.bounds);
    views
        .direct
        .cull_meshes(Some(direct), &views.bounds, |_| true, anchor);
    for (view, viewpoint) in views.through_water.iter_mut().zip(through_water) {
        view.cull_meshes(viewpoint, &views.bounds, |_| true, anchor);
    }

    let mut on_meshes = shadows::Cascades::default();
    let mut on_water = shadows::Cascades::default();
    let mut may_shade = None;
    if light.shadows {
        let to_target = anchor.distance(camera_target(world)) as f32;
        may_shade = Some(shadows::may_shade_meshes(&views.bounds, to_target));
        on_meshes = shadows::on_meshes(
            &views.bounds,
            &light,
            &[Some(direct), through_water[0], through_water[1]],
            to_target,
        );
        if let Some(water) = &water {
            scans::measure(world, anchor, &mut views.scan_bounds);
            let things = views.bounds.iter().chain(&views.scan_bounds).copied();
            on_water = shadows::on_water(things, &light, water, &direct, water::above(0.0));
        }
    }
    for (cascade, fitted) in views.shadows.iter_mut().zip(on_meshes) {
        let is_wanted =
            |it: &meshes::Bounds| may_shade.as_ref().is_some_and(|may_shade| may_shade(it));
        cascade.view.cull_meshes(
            fitted.map(|(viewpoint, _)| viewpoint),
            &views.bounds,
            is_wanted,
            anchor,
        );
        cascade.far = fitted.map_or(0.0, |(_, far)| far);
    }
    for (cascade, fitted) in views.shade.iter_mut().zip(on_water) {
        let viewpoint = fitted.map(|(viewpoint, _)| viewpoint);
        cascade
            .view
            .cull_meshes(viewpoint, &views.bounds, |_| true, anchor);
        cascade.far = fitted.map_or(0.0, |(_, far)| far);
    }
    drop(may_shade);
    views.cull_scans(world);
}
