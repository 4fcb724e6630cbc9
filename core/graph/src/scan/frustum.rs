//! Conservative bounds on where a chunk's splats can show, for frustum and occlusion culling.

use glam::{UVec2, Vec2, Vec2Swizzles, Vec3, Vec4};
use tidemark_layout::optics::PROJECTION_PINHOLE;
use tidemark_layout::splats::{DEPTH_KEY_BITS, ScanView};

use super::Chunk;
use super::lens_bounds::{Ball, LensBounds};

/// How far the low-pass filter can widen a footprint.
const LOW_PASS_REACH_PX: f32 = 2.0;

/// What one view can see of one scan.
#[derive(Clone, Copy)]
pub struct Frustum {
    view: ScanView,
    /// The x, y and z of a normal that points inward from each edge of the frame.
    sides: [Vec4; 3],
    /// On each axis of the frame, the largest offset in camera space that a unit of reach makes.
    spread: Vec2,
    lens: LensBounds,
}

impl Frustum {
    /// The frustum of a view, with its near plane, clip plane and crop.
    pub fn new(view: &ScanView) -> Self {
        let edge: Vec2 = (view.last_px / 2.0 + LOW_PASS_REACH_PX) / view.focal_px;
        let longest_row = |axis: Vec3, limit: f32| {
            let lean = view.forward * limit;
            (axis + lean).length().max((axis - lean).length())
        };
        let sides = [
            view.forward * edge.x - view.right,
            view.forward * edge.x + view.right,
            view.forward * edge.y - view.down,
            view.forward * edge.y + view.down,
        ];
        Self {
            view: *view,
            sides: [0, 1, 2].map(|axis| Vec4::from(sides.map(|normal| normal[axis]))),
            spread: Vec2::new(
                longest_row(view.right, view.slope_limit.x),
                longest_row(view.down, view.slope_limit.y),
            ),
            lens: LensBounds::new(view, LOW_PASS_REACH_PX),
        }
    }

    /// The least and greatest depth of the chunk's centres, or their distance if the view sorts by
    /// that, if any of its splats may show.
    pub fn depths(&self, chunk: &Chunk) -> Option<(f32, f32)> {
        let bounds = Bounds::of(chunk, &self.view);
        self.meets(chunk, &bounds)
            .then(|| self.sort_range(chunk, &bounds))
    }

    /// Whether any of the chunk's splats may show.
    pub fn sees(&self, chunk: &Chunk) -> bool {
        self.meets(chunk, &Bounds::of(chunk, &self.view))
    }

    /// True only if every centre of the chunk is in view. It may be false even then.
    pub fn surrounds(&self, chunk: &Chunk) -> bool {
        // With a box turned inside out, each test looks at its worst corner instead of its best.
        let inside_out = Chunk {
            min: chunk.max,
            max: chunk.min,
            reach: 0.0,
        };
        let view = &self.view;
        view.optics.projection == PROJECTION_PINHOLE
            && view.is_cropped == 0
            && self.sees(&inside_out)
    }

    #[inline(always)]
    fn meets(&self, chunk: &Chunk, bounds: &Bounds) -> bool {
        let view = &self.view;
        self.meets_frame(chunk, bounds)
            && (view.optics.is_spherical() || bounds.most(view.forward) > view.near)
            && bounds.most(view.clip_normal) + view.clip_offset >= 0.0
            && (view.is_cropped == 0 || self.meets_crop(chunk))
    }

    #[inline(always)]
    fn meets_frame(&self, chunk: &Chunk, bounds: &Bounds) -> bool {
        if self.view.optics.projection != PROJECTION_PINHOLE {
            return self.lens.pixels(self.ball(chunk, bounds)).is_some();
        }
        let [x, y, z] = self.sides;
        let Bounds { middle, half } = bounds;
        let at_middle = x * middle.x + y * middle.y + z * middle.z;
        let rise = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
        let margins = self.spread.xxyy() * chunk.reach;
        (at_middle + rise + margins).cmpge(Vec4::ZERO).all()
    }

    fn ball(&self, chunk: &Chunk, bounds: &Bounds) -> Ball {
        self.lens.ball(bounds.middle, bounds.half, chunk.reach)
    }

    /// The range of what the chunk's splats are sorted by.
    #[inline]
    fn sort_range(&self, chunk: &Chunk, bounds: &Bounds) -> (f32, f32) {
        let view = &self.view;
        if view.optics.sorts_by_distance == 0 {
            return bounds.depths(view);
        }
        let Ball { centre, radius, .. } = self.ball(chunk, bounds);
        let distance = centre.length();
        (
            (distance - radius).max(view.near),
            (distance + radius).max(view.near),
        )
    }

    fn meets_crop(&self, chunk: &Chunk) -> bool {
        let view = &self.view;
        let nearest = view.crop_centre.max(chunk.min).min(chunk.max);
        chunk.max.cmpge(view.crop_min).all()
            && chunk.min.cmple(view.crop_max).all()
            && nearest.distance_squared(view.crop_centre) <= view.crop_radius_squared
    }

    /// The least and greatest depth key of a visible chunk's splats.
    pub fn keys(&self, chunk: &Chunk) -> [u32; 2] {
        let view = &self.view;
        let key = |depth: f32| {
            let key = depth.to_bits().saturating_sub(view.depth_base) >> view.depth_shift;
            key.min((1 << DEPTH_KEY_BITS) - 1)
        };
        let (front, back) = self.sort_range(chunk, &Bounds::of(chunk, view));
        [key(front), key(back)]
    }

    /// The first and last pixel of a rectangle in the frame that holds a visible chunk's footprints.
    pub fn pixels(&self, chunk: &Chunk) -> [UVec2; 2] {
        let view = &self.view;
        let bounds = Bounds::of(chunk, view);
        if view.optics.projection != PROJECTION_PINHOLE {
            let corners = self.lens.pixels(self.ball(chunk, &bounds));
            let corners = corners.unwrap_or([Vec2::ZERO, view.last_px]);
            return corners.map(|pixel| pixel.min(view.last_px).as_uvec2());
        }
        let (front, _) = bounds.depths(view);
        if front <= view.near {
            return [UVec2::ZERO, view.last_px.as_uvec2()];
        }
        // A linear function over depth has its extremes at the corners of a box.
        let inverse_depths = bounds.at_corners(view.forward).map(Vec4::recip);
        let slopes = |axis: Vec3, margin: f32| {
            let [low, high] = bounds.at_corners(axis);
            let [per_low, per_high] = inverse_depths;
            let least = ((low - margin) * per_low).min((high - margin) * per_high);
            let most = ((low + margin) * per_low).max((high + margin) * per_high);
            (least.min_element(), most.max_element())
        };
        let (left, right) = slopes(view.right, self.spread.x * chunk.reach);
        let (top, bottom) = slopes(view.down, self.spread.y * chunk.reach);
        let centre = view.last_px / 2.0;
        let first = Vec2::new(left, top) * view.focal_px + centre - LOW_PASS_REACH_PX;
        let last = Vec2::new(right, bottom) * view.focal_px + centre + LOW_PASS_REACH_PX;
        [first, last].map(|pixel| pixel.min(view.last_px).as_uvec2())
    }
}

/// The box round a chunk's centres, relative to the eye.
struct Bounds {
    middle: Vec3,
    half: Vec3,
}

impl Bounds {
    #[inline]
    fn of(chunk: &Chunk, view: &ScanView) -> Self {
        // The kernels subtract the eye first too. What they then round differently is a few units in
        // the last place.
        let min = chunk.min - view.eye;
        let max = chunk.max - view.eye;
        let middle = min.midpoint(max);
        let half = (max - min) / 2.0;
        let half = half + (middle.abs() + half) * 1e-6;
        Self { middle, half }
    }

    /// The greatest dot product of `normal` with a point of the box.
    fn most(&self, normal: Vec3) -> f32 {
        normal.dot(self.middle) + normal.abs().dot(self.half)
    }

    fn depths(&self, view: &ScanView) -> (f32, f32) {
        let front = -self.most(-view.forward);
        (front.max(view.near), self.most(view.forward))
    }

    /// The dot products of `axis` with the eight corners.
    fn at_corners(&self, axis: Vec3) -> [Vec4; 2] {
        let step = axis * self.half;
        let face = Vec4::new(-1.0, 1.0, -1.0, 1.0) * step.x
            + Vec4::new(-1.0, -1.0, 1.0, 1.0) * step.y
            + axis.dot(self.middle);
        [face - step.z, face + step.z]
    }
}
