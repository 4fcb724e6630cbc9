//! Cascaded shadow maps, fitted to the view: one set for meshes, and one for the water.

mod splits;
mod sun;

use std::ops::Range;

use glam::{DVec3, UVec2, Vec3, Vec3A, Vec3Swizzles};
use splits::{Splits, split};
use sun::{LightBox, Sun};
use tidemark_layout::meshes::MAX_CASCADES;
use tidemark_layout::water::WATER_INDEX;

use super::Viewpoint;
use super::meshes::Bounds;
use crate::Size;
use crate::boxes::around;
use crate::components::{ClipPlane, Light, Projection, Water};

/// The side of a cascade on the water, where waves blur all shadows.
const WATER_SIDE: u32 = 256;
/// The bed's greatest depth, as a multiple of the water's nominal depth.
const DEEPEST_BED: f32 = 2.25;
/// The most that waves lift the surface, in metres, and move a refracted ray, in metres per metre
/// of depth.
const WAVE_HEIGHT: f32 = 0.15;
const WAVE_DEFLECTION: f32 = 0.15;
/// From a lower eye, every ray grazes the surface, in metres.
const LEAST_EYE_HEIGHT: f32 = 0.05;
/// The tangent of the critical angle: no ray under flat water is flatter.
const FLATTEST_REFRACTION: f32 = 1.14;

/// The sun's view for each cascade, and the depth at which the next has taken over.
pub(super) type Cascades = [Option<(Viewpoint, f32)>; MAX_CASCADES as usize];

/// For shadows on meshes, in each of `views`. The first is the camera's own, at the anchor, whose
/// target is `to_target` away.
pub(super) fn on_meshes(
    all: &[Bounds],
    light: &Light,
    views: &[Option<Viewpoint>],
    to_target: f32,
) -> Cascades {
    let Some(&Some(direct)) = views.first() else {
        return Cascades::default();
    };
    let Some([low, high]) = around(all.iter().map(corners)) else {
        return Cascades::default();
    };
    let anchor = direct.camera.eye;
    let sun = Sun::new(light, anchor);
    let is_ground = find_ground(all, to_target);
    let casters = all
        .iter()
        .filter(|it| !is_ground(it))
        .map(|it| sun.box_round(it.middle, it.half));

    let forward = direct.camera.world_from_camera.z_axis.as_vec3a();
    let is_ahead = |it: &&Bounds| forward.dot(it.middle) + forward.abs().dot(it.half) > 0.0;
    let nearest = all
        .iter()
        .filter(is_ahead)
        .map(|it| nearest_surface(it, to_target))
        .fold(f32::INFINITY, f32::min);
    let to_eye = |view: &Viewpoint| view.eye().distance(anchor) as f32;
    let farthest =
        low.abs().max(high.abs()).length() + views.iter().flatten().map(to_eye).fold(0.0, f32::max);
    let seen = |depths: Range<f32>| {
        let points = views
            .iter()
            .flatten()
            .flat_map(|view| slice_vertices(view, anchor, depths.clone(), low.y..high.y));
        around(points.map(|point| sun.box_round(point, Vec3A::ZERO)))
    };

    let size = Size::square(if direct.size.area() > 1280 * 720 {
        1024
    } else {
        512
    });
    let splits = split(
        casters,
        nearest.min(farthest)..farthest,
        frame_width(&direct, to_target),
        seen,
    );
    viewpoints(splits, |region| {
        sun.viewpoint(region, all.iter().copied(), low.y, size, None)
    })
}

/// A predicate for the meshes that must be drawn into the cascades. Ground below all other meshes
/// would fill them for nothing.
pub(super) fn may_shade_meshes(all: &[Bounds], to_target: f32) -> impl Fn(&Bounds) -> bool {
    let is_ground = find_ground(all, to_target);
    let lowest = all
        .iter()
        .filter(|it| !is_ground(it))
        .map(|it| it.middle.y - it.half.y)
        .fold(f32::MAX, f32::min);
    let rounding = 1e-5 * lowest.abs();
    move |it: &Bounds| !is_ground(it) || it.middle.y + it.half.y - rounding > lowest
}

/// For shadows on the surface, and on what lies under it. `view` is the camera's own, at the
/// anchor.
pub(super) fn on_water(
    things: impl Iterator<Item = Bounds> + Clone,
    light: &Light,
    water: &Water,
    view: &Viewpoint,
    above: ClipPlane,
) -> Cascades {
    let anchor = view.camera.eye;
    let sun = Sun::new(light, anchor);
    let height = (anchor.y as f32).max(LEAST_EYE_HEIGHT);
    let surface = -anchor.y as f32;
    let standing = things
        .filter(|it| it.middle.y + it.half.y > surface)
        .map(|it| {
            let [low, high] = corners(&it);
            let low = low.with_y(low.y.max(surface));
            Bounds {
                middle: low.midpoint(high),
                half: (high - low) / 2.0,
                ..it
            }
        });
    let Some([low, high]) = around(standing.clone().map(|it| corners(&it))) else {
        return Cascades::default();
    };

    let bed = DEEPEST_BED * water.depth;
    let sunbeam = (-light.direction()).refract(Vec3::Y, WATER_INDEX.recip());
    // The light on the bed came through the surface farther from the eye than where it is seen, and
    // toward the sun.
    let seen = |depths: Range<f32>| {
        if surface > -WAVE_HEIGHT {
            // From under the water, the bed is seen all round the eye.
            let range = depths.end * (1.0 + frame_width(view, depths.end) / 2.0) + bed;
            let half = Vec3A::new(range, 0.0, range);
            return Some(sun.box_round(Vec3A::Y * surface, half));
        }
        let least_range = (depths.start * depths.start - height * height)
            .max(0.0)
            .sqrt();
        let spread = 1.0
            + bed
                * (height * WATER_INDEX)
                    .recip()
                    .min(FLATTEST_REFRACTION / least_range);
        let entries = slice_vertices(
            view,
            anchor,
            depths,
            surface - WAVE_HEIGHT..surface + WAVE_HEIGHT,
        )
        .flat_map(|point| {
            [
                point.xz(),
                point.xz() * spread + sunbeam.xz() * (bed / sunbeam.y),
            ]
        });
        let margin = Vec3A::new(1.0, 0.0, 1.0) * (WAVE_DEFLECTION * bed);
        around(entries.map(|entry| sun.box_round(Vec3A::new(entry.x, surface, entry.y), margin)))
    };

    let nearest = height + water.depth;
    let longest_shadow = (high.y - surface) / sun.rise() as f32;
    let farthest = nearest + low.abs().max(high.abs()).length() + longest_shadow + bed;
    let casters = standing.clone().map(|it| sun.box_round(it.middle, it.half));
    let splits = split(casters, nearest..farthest, frame_width(view, nearest), seen);
    viewpoints(splits, |region| {
        sun.viewpoint(
            region,
            standing.clone(),
            surface,
            Size::square(WATER_SIDE),
            Some(above),
        )
    })
}

fn viewpoints(splits: Splits, viewpoint: impl Fn(LightBox) -> Viewpoint) -> Cascades {
    splits.map(|split| split.map(|split| (viewpoint(split.region), split.far)))
}

fn corners(bounds: &Bounds) -> [Vec3A; 2] {
    [bounds.middle - bounds.half, bounds.middle + bounds.half]
}

fn distance(bounds: &Bounds) -> f32 {
    (bounds.middle.abs() - bounds.half)
        .max(Vec3A::ZERO)
        .length()
}

/// The frame's longer side at a depth, over that depth.
fn frame_width(view: &Viewpoint, depth: f32) -> f32 {
    let width = 2.0 * view.camera.edge_slopes(view.size).max_element() as f32;
    match view.camera.projection {
        Projection::Orthographic => width / depth,
        _ => width,
    }
}

/// A predicate for the meshes that the cascades need not cover: the convex one of the largest
/// angular size, and any coplanar horizontal tiles. They cannot shadow themselves, so every shadow
/// that they cast or receive lies within the outline of another mesh.
fn find_ground(all: &[Bounds], to_target: f32) -> impl Fn(&Bounds) -> bool {
    let looming = |it: &Bounds| it.half.length() / (distance(it) + to_target);
    let convex = all
        .iter()
        .filter(|it| it.is_convex)
        .map(|it| (looming(it), it));
    let ground = convex.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it);
    move |it: &Bounds| {
        let is_tile = |ground: &Bounds| {
            it.half.y == 0.0 && ground.half.y == 0.0 && it.middle.y == ground.middle.y
        };
        ground.is_some_and(|ground| std::ptr::eq(it, ground) || is_tile(ground))
    }
}

/// About how close to the eye a mesh comes. From inside its bounding box that is not known: in a
/// room or on terrain, it is about the height above the floor. What merely brushes past the eye is
/// not worth a cascade.
fn nearest_surface(bounds: &Bounds, to_target: f32) -> f32 {
    let outside = distance(bounds);
    let guess = if outside > 0.0 {
        outside
    } else {
        (bounds.half.y - bounds.middle.y).min(to_target / 4.0)
    };
    guess.max(bounds.half.max_element().min(to_target) / 256.0)
}

/// The vertices of a view's frustum between two depths, clipped to a range of heights. All are
/// relative to the anchor.
fn slice_vertices(
    view: &Viewpoint,
    anchor: DVec3,
    depths: Range<f32>,
    heights: Range<f32>,
) -> impl Iterator<Item = Vec3A> + use<> {
    let corners: [Vec3A; 8] = std::array::from_fn(|corner| {
        let is_far = |bit: usize| corner & bit != 0;
        let at_px = view.size.sides() * UVec2::new(is_far(1).into(), is_far(2).into());
        let depth = if is_far(4) { depths.end } else { depths.start };
        let offset = view
            .camera
            .offset_at(view.size, at_px.as_dvec2(), depth.into());
        (view.eye() - anchor + offset.with_y(offset.y / view.squash)).as_vec3a()
    });
    let edges = (0..8usize)
        .flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit)))
        .filter(|(from, to)| from != to);
    let cut = move |(from, to): (usize, usize)| {
        let [start, end] = [corners[from], corners[to]];
        let reaches = start.y.max(end.y) >= heights.start && start.y.min(end.y) <= heights.end;
        let moved_in = |point: Vec3A, other: Vec3A| {
            let rise = point.y.max(heights.start).min(heights.end) - point.y;
            if rise == 0.0 {
                point
            } else {
                point.lerp(other, rise / (other.y - point.y))
            }
        };
        reaches.then(|| [moved_in(start, end), moved_in(end, start)])
    };
    edges.filter_map(cut).flatten()
}
