//! Culls chunks of splats against the view, and fits the depth keys to what is left.
//!
//! The keys define the order of all splats of all scans; each backend then sorts by them where that
//! is fastest. Chunks stay in storage order, so that splats of equal depth do not swap places as
//! the camera moves.

use glam::{DAffine3, DVec3, Vec2, Vec3};
use hecs::World;
use tidemark_layout::optics::PROJECTION_EQUIRECTANGULAR;
use tidemark_layout::splats::{
    COLOUR_BY_DEPTH, COLOUR_BY_LEVEL, COLOUR_OWN, DEPTH_KEY_BITS, ScanView, VisibleChunk, planes,
};

use super::Viewpoint;
use super::meshes::Bounds;
use super::optics::optics;
use crate::Versioned;
use crate::components::{Camera, GlobalTransform, Inspection, Splats, single};
use crate::graph::ScanDraw;
use crate::scan::{Crop, Frustum, Scan};

/// The variance that is added to every footprint, in px², and the same for an antialiased scan.
const LOW_PASS: f32 = 0.3;
const ANTIALIASED_LOW_PASS: f32 = 0.1;
/// From inside a scan, black is this many times as deep as white.
const MAX_GREY_RATIO: f32 = 32.0;

pub(super) type Scans<'a> = (&'a Splats, Option<&'a GlobalTransform>);

pub(super) fn world_from_scan((splats, global): Scans<'_>) -> DAffine3 {
    splats.world_from_scan(global)
}

/// The bounding box of each scan's subject, with a margin.
pub(super) fn measure(world: &World, anchor: DVec3, all: &mut Vec<Bounds>) {
    all.clear();
    all.extend(world.query::<Scans<'_>>().iter().map(|it| {
        let place = world_from_scan(it);
        let whole = it.0.scan.robust_bounds().whole;
        let half = DVec3::from([0, 1, 2].map(|axis| place.matrix3.row(axis).length()))
            * 1.2
            * whole.radius;
        let middle = place.transform_point3(whole.centre) - anchor;
        Bounds {
            middle: middle.as_vec3a(),
            half: half.as_vec3a(),
            triangles: 0,
            is_convex: false,
            is_of_model: false,
        }
    }));
}

/// Finds what a viewpoint may see of every scan, at its finest level.
pub(super) fn cull(world: &World, viewpoint: &Viewpoint, draws: &mut Vec<ScanDraw>) {
    let mut draws = Draws::new(world, viewpoint, draws);
    for it @ (splats, _) in &mut world.query::<Scans<'_>>() {
        let view = scan_view(splats, &splats.scan, world_from_scan(it), viewpoint);
        let whole = |index| VisibleChunk {
            index,
            log2_gain: 0.0,
            level: 0,
        };
        let chunks = 0..splats.scan.chunks().len() as u32;
        draws.add(&splats.scan, view, chunks.map(whole));
    }
    draws.finish();
}

/// Rewrites a view's list of draws, which keeps its memory from the last frame.
pub(super) struct Draws<'a> {
    list: &'a mut Vec<ScanDraw>,
    len: usize,
    inspection: Option<(Inspection, Vec2)>,
    nearest: f32,
    farthest: f32,
}

impl<'a> Draws<'a> {
    pub(super) fn new(world: &World, viewpoint: &Viewpoint, list: &'a mut Vec<ScanDraw>) -> Self {
        Self {
            list,
            len: 0,
            inspection: single(world).map(|it| (it, grey_ramp(world, viewpoint))),
            nearest: f32::INFINITY,
            farthest: 0.0,
        }
    }

    /// Draws those of the chunks that are in view.
    pub(super) fn add(
        &mut self,
        scan: &Versioned<Scan>,
        mut view: ScanView,
        chunks: impl Iterator<Item = VisibleChunk> + Clone,
    ) {
        if let Some((inspection, grey_ramp)) = self.inspection {
            inspect(&mut view, inspection, grey_ramp);
        }
        self.add_image(scan, view, chunks.clone());
        // A splat on a panorama's seam shows at both its sides.
        if view.optics.projection == PROJECTION_EQUIRECTANGULAR {
            view.optics.is_wrapped = 1;
            self.add_image(scan, view, chunks);
        }
    }

    fn add_image(
        &mut self,
        scan: &Versioned<Scan>,
        view: ScanView,
        chunks: impl Iterator<Item = VisibleChunk>,
    ) {
        if self.len == self.list.len() {
            self.list.push(ScanDraw {
                scan: scan.clone(),
                chunks: Default::default(),
                view,
            });
        }
        let draw = &mut self.list[self.len];
        draw.scan = scan.clone();
        draw.view = view;
        let frustum = Frustum::new(&view);
        let visible = draw.chunks.edit();
        visible.clear();
        for chunk in chunks {
            if let Some((front, back)) = frustum.depths(&scan.chunks()[chunk.index as usize]) {
                visible.push(chunk);
                self.nearest = self.nearest.min(front);
                self.farthest = self.farthest.max(back);
            }
        }
        self.len += 1;
    }

    /// Fits the depth keys.
    pub(super) fn finish(self) {
        self.list.truncate(self.len);
        // Positive floats sort as their bits do, and the bits are about logarithmic in the value,
        // so far outliers cost little precision.
        let base = self.nearest.to_bits();
        let range = self.farthest.to_bits().saturating_sub(base);
        for ScanDraw { view, .. } in self.list {
            view.depth_base = base;
            view.depth_shift = (u32::BITS - range.leading_zeros()).saturating_sub(DEPTH_KEY_BITS);
        }
    }
}

/// Transforms the camera into the scan's frame in `f64`, so that kernels see only small numbers.
/// `scan` is that of `splats`, or one of its parts.
pub(super) fn scan_view(
    splats: &Splats,
    scan: &Scan,
    world_from_scan: DAffine3,
    viewpoint: &Viewpoint,
) -> ScanView {
    let Viewpoint { camera, size, .. } = *viewpoint;
    let axes = viewpoint.axes();
    let (clip_normal, clip_offset) = viewpoint.clip();
    let covector = |world_axis: DVec3| (world_from_scan.matrix3.transpose() * world_axis).as_vec3();
    let relative = |point: DVec3| (point - scan.origin()).as_vec3();
    let Crop { corners, sphere } = splats.crop;
    let [crop_min, crop_max] = corners.map_or([Vec3::MIN, Vec3::MAX], |it| it.map(relative));
    let [red, green, blue] = splats.tint.0;
    ScanView {
        eye: relative(world_from_scan.inverse().transform_point3(viewpoint.eye())),
        near: (camera.near as f32).max(f32::MIN_POSITIVE),
        right: covector(axes.x_axis),
        focal_px: camera.focal_px(size) as f32,
        down: covector(axes.y_axis),
        low_pass: if scan.traits.antialiased {
            ANTIALIASED_LOW_PASS
        } else {
            LOW_PASS
        },
        forward: covector(axes.z_axis),
        antialiased: scan.traits.antialiased.into(),
        clip_normal: covector(clip_normal),
        clip_offset: clip_offset as f32,
        slope_limit: (camera.edge_slopes(size) * Camera::PADDED_FRAME).as_vec2(),
        last_px: size.sides().as_vec2() - 1.0,
        sh_degree: splats.sh_degree.min(scan.sh_degree()),
        planes: planes(scan.sh_degree()) as u32,
        depth_base: 0,
        depth_shift: 0,
        is_cropped: (splats.crop != Crop::default()).into(),
        crop_min,
        crop_max,
        crop_centre: sphere.map_or(Vec3::ZERO, |it| relative(it.centre)),
        crop_radius_squared: sphere.map_or(f32::MAX, |it| it.radius.powi(2) as f32),
        size_px: camera.focal_px(size) as f32,
        grey_ramp: Vec2::ZERO,
        colouring: COLOUR_OWN,
        tint: u32::from_le_bytes([red, green, blue, u8::MAX]),
        optics: optics(viewpoint, world_from_scan.matrix3),
    }
}

/// Makes a view of a scan draw what an inspection shows. `grey_ramp` is shared by all scans.
fn inspect(view: &mut ScanView, inspection: Inspection, grey_ramp: Vec2) {
    match inspection {
        Inspection::Points => {
            view.size_px = 0.0;
            view.low_pass = LOW_PASS;
            view.antialiased = 0;
        }
        Inspection::Depth => {
            view.colouring = COLOUR_BY_DEPTH;
            view.grey_ramp = grey_ramp;
        }
        Inspection::Lod => view.colouring = COLOUR_BY_LEVEL,
    }
}

/// Maps log₂ of a depth to grey: white at the front of all scans' robust bounds, and black at their
/// back.
fn grey_ramp(world: &World, viewpoint: &Viewpoint) -> Vec2 {
    let mut nearest = f32::INFINITY;
    let mut farthest = f32::MIN_POSITIVE;
    for (splats, global) in &mut world.query::<Scans<'_>>() {
        let view = scan_view(
            splats,
            &splats.scan,
            world_from_scan((splats, global)),
            viewpoint,
        );
        let bounds = splats.scan.robust_bounds().whole;
        let centre = (bounds.centre - splats.scan.origin()).as_vec3();
        let depth = if view.optics.is_spherical() {
            view.forward.length() * centre.distance(view.eye)
        } else {
            view.forward.dot(centre - view.eye)
        };
        let radius = view.forward.length() * bounds.radius as f32;
        nearest = nearest.min(depth - radius);
        farthest = farthest.max(depth.abs() + radius);
    }
    let octaves = (farthest / nearest.max(farthest / MAX_GREY_RATIO)).log2();
    Vec2::new(-1.0, farthest.log2()) / octaves.max(f32::EPSILON)
}
