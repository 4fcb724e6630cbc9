//! A sample of a scan as a point cloud, without its floaters and its sky.

use glam::{DAffine3, DVec3};

use crate::scan::{Crop, Scan};
use crate::scene::framing::sample::{WITHIN_SKY, kept, quantile, quantile_point};

/// Points farther from the centre than this many radii are left out.
pub(super) const REACH: f64 = 3.0;
/// Fainter splats are haze.
const LEAST_OPACITY: f32 = 0.05;
/// A point's weight grows with its size up to this many median sizes.
const HEAVIEST: f64 = 2.0;

/// One splat. Lengths are in radii of its cloud.
pub(super) struct Point {
    /// From the cloud's centre.
    pub(super) at: DVec3,
    /// The geometric mean of its two larger standard deviations, roughly.
    pub(super) size: f64,
    pub(super) opacity: f64,
    pub(super) brightness: f64,
    /// Its vote for a surface. Plain walls have few splats and large ones, so size counts.
    pub(super) weight: f64,
}

/// Scans have no unit, so all is measured in the radius that holds half of the splats.
pub(super) struct Cloud {
    pub(super) points: Vec<Point>,
    pub(super) centre: DVec3,
    pub(super) radius: f64,
    /// The median size of the points.
    pub(super) splat_size: f64,
    /// How many of the scan's splats each point stands for.
    pub(super) splats_per_point: f64,
}

impl Cloud {
    /// At most `count` of the splats that `crop` keeps, moved by `place`. `None` if they have no
    /// extent.
    pub(super) fn of(scan: &Scan, crop: Crop, place: DAffine3, count: usize) -> Option<Self> {
        let scale = place.matrix3.determinant().abs().cbrt();
        let mut points = Vec::with_capacity(count);
        let mut under_sky = Vec::with_capacity(count);
        let sky = scan.robust_bounds().sky;
        let (splats, splats_per_point) = kept(scan, crop, count);
        for splat in splats.filter(|it| it.opacity >= LEAST_OPACITY) {
            let at = place.transform_point3(splat.centre);
            if sky.is_none_or(|it| it.centre.distance(splat.centre) < WITHIN_SKY * it.radius) {
                under_sky.push(at);
            }
            // The sum of the covariance's principal minors is the square of the splat's area.
            let covariance = splat.covariance.as_dmat3();
            let trace = covariance.diagonal().element_sum();
            let minors = (trace * trace - (covariance * covariance).diagonal().element_sum()) / 2.0;
            points.push(Point {
                at,
                size: minors.max(0.0).sqrt().sqrt() * scale,
                opacity: splat.opacity.into(),
                brightness: splat.colour.element_sum().clamp(0.0, 3.0).into(),
                weight: 0.0,
            });
        }
        let centre = quantile_point(&under_sky, 0.5);
        let radius = quantile(
            under_sky.iter().map(|at| at.distance(centre)).collect(),
            0.5,
        );
        let size = quantile(points.iter().map(|it| it.size).collect(), 0.5);
        if !(radius.is_normal() && size.is_normal()) {
            return None;
        }
        points.retain_mut(|point| {
            point.weight = point.opacity * (point.size / size).min(HEAVIEST);
            point.at = (point.at - centre) / radius;
            point.size /= radius;
            point.at.length() < REACH
        });
        Some(Self {
            points,
            centre,
            radius,
            splat_size: size / radius,
            splats_per_point,
        })
    }

    /// The heights along a unit vector between which nearly all points lie.
    pub(super) fn range(&self, up: DVec3) -> [f64; 2] {
        const OUTLIERS: f64 = 0.03;
        let heights = || self.points.iter().map(|it| it.at.dot(up)).collect();
        [OUTLIERS, 1.0 - OUTLIERS].map(|part| quantile(heights(), part))
    }

    /// The points' weights by height along a unit vector, from `-REACH` in bins of this width. Each
    /// is shared between two bins, so the histogram changes smoothly with the direction.
    pub(super) fn histogram(&self, up: DVec3, width: f64) -> Vec<f64> {
        let mut bins = vec![0.0; bin_count(width)];
        let bins_per_radius = width.recip();
        for point in &self.points {
            let (bin, share) = bin_of(point.at.dot(up), bins_per_radius);
            bins[bin] += point.weight * (1.0 - share);
            bins[bin + 1] += point.weight * share;
        }
        bins
    }

    /// How tightly those heights bunch: the weight of the pairs of points that share a bin.
    pub(super) fn layering(&self, up: DVec3, width: f64) -> f64 {
        self.histogram(up, width).iter().map(|bin| bin * bin).sum()
    }
}

/// The bins of this width that span a cloud, with room for rounding and for the last one's share.
pub(super) fn bin_count(width: f64) -> usize {
    (2.0 * REACH / width) as usize + 3
}

/// The bin below a coordinate, and the share of the bin above.
pub(super) fn bin_of(coordinate: f64, bins_per_radius: f64) -> (usize, f64) {
    let position = (coordinate + REACH) * bins_per_radius;
    let bin = position as i32;
    (bin as usize, position - f64::from(bin))
}
