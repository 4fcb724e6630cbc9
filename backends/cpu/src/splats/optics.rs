//! Camera models: where each maps a batch of splats, and its Jacobian there.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use glam::{Vec2Swizzles, Vec3};
use tidemark_layout::optics::*;
use tidemark_layout::splats::ScanView;

use crate::simd::{Floats, V2, V3, fine_atan2};

/// A batch's Gaussians.
#[derive(Clone, Copy)]
pub(super) struct Gaussians<S: Simd> {
    /// Their centres, relative to the eye.
    pub(super) offset: V3<S>,
    /// The lower triangles, row by row, of the Cholesky factors L of their covariances.
    pub(super) factor: [Floats<S>; 6],
    /// The squared Mahalanobis distance at which they fade out.
    pub(super) reach_squared: Floats<S>,
}

/// Gaussians on the screen.
pub(super) struct Projected<S: Simd> {
    /// In pixel indices.
    pub(super) centre: V2<S>,
    pub(super) depth: Floats<S>,
    /// The rows of J·W·L: a footprint's covariance is their dot products, and its determinant their
    /// cross product's.
    pub(super) across: V3<S>,
    pub(super) down: V3<S>,
}

/// Points of the image plane at unit focal length, with the rows of the Jacobian in camera space.
struct Mapped<S: Simd> {
    point: V2<S>,
    across: V3<S>,
    down: V3<S>,
}

impl<S: Simd> Gaussians<S> {
    #[inline(always)]
    pub(super) fn project(&self, view: &ScanView) -> Projected<S> {
        if view.optics.projection == PROJECTION_PINHOLE {
            self.through_pinhole(view)
        } else {
            self.out_of_line(view)
        }
    }

    #[inline(always)]
    fn through_pinhole(&self, view: &ScanView) -> Projected<S> {
        let depth = self.offset.dot(view.forward);
        let inverse_depth = 1.0 / depth;
        let slope =
            V2::new(self.offset.dot(view.right), self.offset.dot(view.down)) * inverse_depth;
        let across = pinhole_row(view.right, view.forward, slope.x, view.slope_limit.x);
        let down = pinhole_row(view.down, view.forward, slope.y, view.slope_limit.y);
        Projected {
            centre: slope.mul_add(view.focal_px, view.last_px / 2.0),
            depth,
            across: self.times_factor(across) * (inverse_depth * view.size_px),
            down: self.times_factor(down) * (inverse_depth * view.size_px),
        }
    }

    /// Keeps the other models out of the pinhole's loop, and away from its registers.
    #[cold]
    #[inline(never)]
    fn out_of_line(self, view: &ScanView) -> Projected<S> {
        self.offset.x.simd.vectorize(
            #[inline(always)]
            || self.through_lens(view),
        )
    }

    #[inline(always)]
    fn through_lens(&self, view: &ScanView) -> Projected<S> {
        let optics = &view.optics;
        let seen = in_camera(self.offset, view);
        let depth = if optics.is_spherical() {
            seen.dot(seen).sqrt()
        } else {
            seen.z
        };
        let mut mapped = match optics.projection {
            PROJECTION_OPEN_CV => perspective(seen, optics),
            PROJECTION_FISHEYE => equidistant(seen, depth),
            PROJECTION_EQUIRECTANGULAR => equirectangular(seen, depth),
            _ => orthographic(seen),
        };
        if matches!(optics.projection, PROJECTION_OPEN_CV | PROJECTION_FISHEYE) {
            mapped = distort(mapped, optics);
        }
        let size_px = optics.focal_px * (view.size_px / view.focal_px);
        let projected = Projected {
            centre: mapped.point.mul_add(optics.focal_px, optics.principal_px),
            depth,
            across: self.times_factor(in_scan(mapped.across, view)) * size_px.x,
            down: self.times_factor(in_scan(mapped.down, view)) * size_px.y,
        };
        if optics.projection == PROJECTION_EQUIRECTANGULAR {
            self.wrap(projected, mapped.point, optics)
        } else {
            projected
        }
    }

    /// Fits footprints to a panorama, whose sides meet. One that would reach all round it is a ring
    /// if it is near a pole, and is otherwise narrowed, so that its two images never overlap.
    #[inline(always)]
    fn wrap(&self, it: Projected<S>, angles: V2<S>, optics: &Optics) -> Projected<S> {
        let zero = Floats::splat(it.depth.simd, 0.0);
        let width = TAU * optics.focal_px.x;
        let reach = (it.across.dot(it.across) * self.reach_squared).sqrt();
        let is_ring = reach.simd_gt(width / 2.0) & angles.y.abs().simd_gt(TAU / 8.0);
        let narrowed = it.across * (width / 2.0 / reach.max(width / 2.0));
        let ring_across = V3::new(zero + RING_WIDTHS * width, zero, zero);
        let ring_down = V3::new(zero, it.down.dot(it.down).sqrt(), zero);

        let mut x = is_ring.select(zero + optics.principal_px.x, it.centre.x);
        let mut depth = it.depth;
        if optics.is_wrapped != 0 {
            x -= (zero + width).copysign(angles.x);
            // A ring has one image. The near plane drops the other.
            depth = is_ring.select(zero, depth);
        }
        Projected {
            centre: V2::new(x, it.centre.y),
            depth,
            across: V3::select(is_ring, ring_across, narrowed),
            down: V3::select(is_ring, ring_down, it.down),
        }
    }

    /// A row vector times L.
    #[inline(always)]
    fn times_factor(&self, row: V3<S>) -> V3<S> {
        let [xx, yx, yy, zx, zy, zz] = self.factor;
        V3::new(
            row.dot(V3::new(xx, yx, zx)),
            row.y.mul_add(yy, row.z * zy),
            row.z * zz,
        )
    }
}

/// An offset from the eye, in camera space.
#[inline(always)]
pub(super) fn in_camera<S: Simd>(offset: V3<S>, view: &ScanView) -> V3<S> {
    V3::new(
        offset.dot(view.optics.right),
        offset.dot(view.optics.down),
        offset.dot(view.forward),
    )
}

/// A row of a Jacobian, times the view matrix.
#[inline(always)]
fn in_scan<S: Simd>(row: V3<S>, view: &ScanView) -> V3<S> {
    V3::scaled(view.optics.right, row.x)
        + V3::scaled(view.optics.down, row.y)
        + V3::scaled(view.forward, row.z)
}

/// One row of a pinhole's J·W, without its factor of focal length over depth.
#[inline(always)]
fn pinhole_row<S: Simd>(axis: Vec3, forward: Vec3, slope: Floats<S>, limit: f32) -> V3<S> {
    let slope = slope.max(-limit).min(limit);
    V3::new(slope, slope, slope).mul_add(-forward, axis)
}

#[inline(always)]
fn orthographic<S: Simd>(seen: V3<S>) -> Mapped<S> {
    Mapped {
        point: V2::new(seen.x, seen.y),
        across: V3::simd_from(seen.x.simd, Vec3::X),
        down: V3::simd_from(seen.x.simd, Vec3::Y),
    }
}

#[inline(always)]
fn perspective<S: Simd>(seen: V3<S>, optics: &Optics) -> Mapped<S> {
    let zero = Floats::splat(seen.x.simd, 0.0);
    let inverse_depth = 1.0 / seen.z;
    let point = V2::new(seen.x, seen.y) * inverse_depth;
    let limited = V2::new(
        point.x.max(optics.slope_min.x).min(optics.slope_max.x),
        point.y.max(optics.slope_min.y).min(optics.slope_max.y),
    );
    // Wide limits would smear splats from beside the eye across the frame, so far outside it they
    // narrow to an undistorted pinhole's.
    let overshoot = (point.x - limited.x).abs() + (point.y - limited.y).abs();
    let limited = limited * (1.0 - overshoot).max(optics.min_gain);
    Mapped {
        point,
        across: V3::new(inverse_depth, zero, -limited.x * inverse_depth),
        down: V3::new(zero, inverse_depth, -limited.y * inverse_depth),
    }
}

/// The length of a vector across a polar axis, and its direction.
#[inline(always)]
fn polar<S: Simd>(sideways: V2<S>, distance: Floats<S>) -> (Floats<S>, V2<S>) {
    let least = distance * POLE_OFFSET;
    let is_on_axis = sideways.dot(sideways).simd_lt(least * least);
    let sideways = V2::new(sideways.x, is_on_axis.select(least, sideways.y));
    let length = sideways.dot(sideways).sqrt();
    (length, sideways * (1.0 / length))
}

#[inline(always)]
fn equidistant<S: Simd>(seen: V3<S>, distance: Floats<S>) -> Mapped<S> {
    let (from_axis, outward) = polar(V2::new(seen.x, seen.y), distance);
    let angle = fine_atan2(from_axis, seen.z);
    // The gradient of the angle, and that of the arc round the axis.
    let radial =
        V3::new(outward.x * seen.z, outward.y * seen.z, -from_axis) * (1.0 / (distance * distance));
    let stretch = (angle / from_axis).min(MAX_FISHEYE_STRETCH / distance);
    let round = V3::new(-outward.y, outward.x, Floats::splat(angle.simd, 0.0)) * stretch;
    Mapped {
        point: outward * angle,
        across: radial * outward.x - round * outward.y,
        down: radial * outward.y + round * outward.x,
    }
}

#[inline(always)]
fn equirectangular<S: Simd>(seen: V3<S>, distance: Floats<S>) -> Mapped<S> {
    let (from_axis, outward) = polar(V2::new(seen.x, seen.z), distance);
    let zero = Floats::splat(distance.simd, 0.0);
    Mapped {
        point: V2::new(
            fine_atan2(outward.x, outward.y),
            fine_atan2(seen.y, from_axis),
        ),
        across: V3::new(outward.y, zero, -outward.x) * (1.0 / from_axis),
        down: V3::new(-outward.x * seen.y, from_axis, -outward.y * seen.y)
            * (1.0 / (distance * distance)),
    }
}

/// OpenCV's radial and tangential distortion, continued linearly past its `max_radius`.
#[inline(always)]
fn distort<S: Simd>(it: Mapped<S>, optics: &Optics) -> Mapped<S> {
    let excess = (it.point.dot(it.point).sqrt() * optics.max_radius.recip()).max(1.0);
    let inner = it.point * (1.0 / excess);
    let square = inner.dot(inner);
    let (above, above_slope) = polynomial(optics.numerator.into(), square);
    let (below, below_slope) = polynomial(optics.denominator.extend(0.0).into(), square);
    let gain = above / below;
    let gain_slope = excess.simd_gt(1.0).select(
        Floats::splat(gain.simd, 0.0),
        (above_slope - gain * below_slope) / below,
    );

    // The map is inner·scale + swapped·square, whose Jacobian is symmetric.
    let swapped = V2::simd_from(gain.simd, optics.tangential.yx());
    let scale = swapped.dot(inner).mul_add(2.0, gain);
    let diagonal = (inner * inner * gain_slope + swapped * inner * 2.0).mul_add(2.0, scale);
    let mixed = (inner.x * inner.y * gain_slope + swapped.x * inner.y + swapped.y * inner.x) * 2.0;
    Mapped {
        point: (inner * scale + swapped * square) * excess,
        across: it.across * diagonal.x + it.down * mixed,
        down: it.across * mixed + it.down * diagonal.y,
    }
}

/// 1 + a·x + b·x² + c·x³ + d·x⁴, and its derivative.
#[inline(always)]
fn polynomial<S: Simd>([a, b, c, d]: [f32; 4], x: Floats<S>) -> (Floats<S>, Floats<S>) {
    let value = x.mul_add(d, c).mul_add(x, b).mul_add(x, a).mul_add(x, 1.0);
    let slope = x.mul_add(4.0 * d, 3.0 * c).mul_add(x, 2.0 * b);
    (value, slope.mul_add(x, a))
}
