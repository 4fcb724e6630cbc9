//! Conservative bounds on a chunk's footprints, for cameras other than the plain pinhole.
//!
//! The chunk is taken as a sphere. Its centre is projected, and a bound on the Jacobian over the
//! sphere then limits both how far the other centres land and how wide their footprints are.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3};
use tidemark_layout::optics::*;
use tidemark_layout::splats::ScanView;

use crate::Distortion;

/// A sphere round a chunk's centres, in camera space.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    pub(super) centre: Vec3,
    pub(super) radius: f32,
    /// The largest visible radius of any of its splats.
    pub(super) reach: f32,
}

/// The least and the greatest corner of a rectangle.
type Rectangle = [Vec2; 2];
const EVERYWHERE: Rectangle = [Vec2::NEG_INFINITY, Vec2::INFINITY];

fn around(centre: Vec2, extent: Vec2) -> Rectangle {
    [centre - extent, centre + extent]
}

/// One view's camera model.
#[derive(Clone, Copy)]
pub(super) struct LensBounds {
    optics: Optics,
    near: f32,
    camera_from_scan: Mat3,
    /// The most that `camera_from_scan` lengthens a vector.
    scale: f32,
    /// The frame with its margin, on the image plane at unit focal length.
    frame: Rectangle,
    margin_px: f32,
}

impl LensBounds {
    /// Footprints may be `margin_px` wider than their splats.
    pub(super) fn new(view: &ScanView, margin_px: f32) -> Self {
        let optics = view.optics;
        let camera_from_scan = Mat3::from_cols(optics.right, optics.down, view.forward).transpose();
        // Gershgorin's bound, which is exact for a rotation with a uniform scale.
        let gram = camera_from_scan.transpose() * camera_from_scan;
        let corners = [Vec2::splat(-margin_px), view.last_px + margin_px];
        Self {
            optics,
            near: view.near,
            camera_from_scan,
            scale: (gram.abs() * Vec3::ONE).max_element().sqrt(),
            frame: corners.map(|pixel| (pixel - optics.principal_px) / optics.focal_px),
            margin_px,
        }
    }

    /// The sphere round a box, whose middle is relative to the eye.
    pub(super) fn ball(&self, middle: Vec3, half: Vec3, reach: f32) -> Ball {
        Ball {
            centre: self.camera_from_scan * middle,
            radius: self.scale * (half.length() + 1e-6 * middle.length()),
            reach: self.scale * reach,
        }
    }

    /// A rectangle of pixels that holds a chunk's footprints, if they may meet the frame. It may
    /// reach outside the frame.
    pub(super) fn pixels(&self, ball: Ball) -> Option<Rectangle> {
        let [least, most] = match self.optics.projection {
            PROJECTION_OPEN_CV => self.distorted_pinhole(ball)?,
            PROJECTION_FISHEYE => self.fisheye(ball)?,
            PROJECTION_EQUIRECTANGULAR => self.equirectangular(ball)?,
            _ => around(
                ball.centre.truncate(),
                Vec2::splat(ball.radius + ball.reach),
            ),
        };
        let pixel = |point: Vec2| point * self.optics.focal_px + self.optics.principal_px;
        let meets_frame = least.cmple(self.frame[1]).all() && most.cmpge(self.frame[0]).all();
        meets_frame.then(|| [pixel(least) - self.margin_px, pixel(most) + self.margin_px])
    }

    fn distort(&self, point: Vec2) -> Vec2 {
        let distortion = Distortion::from(&self.optics);
        distortion.apply(point.as_dvec2()).as_vec2()
    }

    /// Whether all that lies past an undistorted radius misses the frame by more than `margin`.
    fn is_past_corners(&self, radius: f32, margin: f32) -> bool {
        let corner = self.frame[0].abs().max(self.frame[1].abs()).length();
        let least = Distortion::from(&self.optics).least_radius(radius.into());
        least as f32 - margin > corner
    }

    fn distorted_pinhole(&self, ball: Ball) -> Option<Rectangle> {
        let optics = &self.optics;
        // The Jacobian of (x/z, y/z) has this norm, over z.
        let norm = |slope: Vec2| optics.max_stretch * slope.extend(1.0).length();
        let footprint = norm(optics.slope_min.abs().max(optics.slope_max.abs())) * ball.reach;

        // Where the distortion is linear, slopes and footprints grow alike toward the eye's plane.
        let back = ball.centre.z + ball.radius;
        let least_slope = (ball.centre.truncate().length() - ball.radius) / back;
        if least_slope >= optics.max_radius && self.is_past_corners(least_slope, footprint / back) {
            return None;
        }
        let front = ball.centre.z - ball.radius;
        if front <= self.near {
            return Some(EVERYWHERE);
        }
        let slope = ball.centre.truncate() / ball.centre.z;
        let extent = (norm(slope) * ball.radius + footprint) / front;
        Some(around(self.distort(slope), Vec2::splat(extent)))
    }

    fn fisheye(&self, ball: Ball) -> Option<Rectangle> {
        let distance = ball.centre.length();
        let nearest = distance - ball.radius;
        if nearest <= 0.0 {
            return Some(EVERYWHERE);
        }
        let sideways = ball.centre.truncate();
        let angle = sideways.length().atan2(ball.centre.z);
        let half_angle = (ball.radius / distance).asin();
        let radial_stretch = self.optics.max_stretch / nearest;
        if self.is_past_corners((angle - half_angle).max(0.0), radial_stretch * ball.reach) {
            return None;
        }
        let widest = (angle + half_angle).max(POLE_OFFSET);
        if widest >= PI {
            return Some(EVERYWHERE);
        }
        let extent = radial_stretch * widest / widest.sin() * (ball.radius + ball.reach);
        let centre = self.distort(sideways.normalize_or_zero() * angle);
        Some(around(centre, Vec2::splat(extent)))
    }

    fn equirectangular(&self, ball: Ball) -> Option<Rectangle> {
        let Vec3 { x, y, z } = ball.centre;
        let from_axis = x.hypot(z);
        let centre = Vec2::new(x.atan2(z), y.atan2(from_axis));
        let clearance = (Vec2::new(from_axis, ball.centre.length()) - ball.radius).max(Vec2::ZERO);
        let extent = (ball.radius + ball.reach) / clearance;
        if centre.x.abs() + extent.x + self.margin_px / self.optics.focal_px.x >= PI {
            return Some(around(centre, extent.with_x(f32::INFINITY)));
        }
        (self.optics.is_wrapped == 0).then(|| around(centre, extent))
    }
}
