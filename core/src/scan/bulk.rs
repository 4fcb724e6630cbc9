//! Where most of a scan is, whatever a few stray splats do.

use glam::DVec3;

/// The part of the splats that may be left out at each end of an axis, and outside the sphere.
const STRAYS: f64 = 0.03;

/// Splats up to this many times farther out than the rest are the subject's tips, and no strays.
const TIPS: f64 = 1.3;

/// A sphere that holds most of a subject.
#[derive(Clone, Copy, Debug)]
pub struct Bulk {
    /// Its centre.
    pub centre: DVec3,
    /// Its radius, which is positive.
    pub radius: f64,
}

impl Bulk {
    /// Fits a sample of centres, each with its size.
    pub(super) fn of(sample: &[(DVec3, f64)]) -> Self {
        let middle = |axis: usize| {
            let (low, high) = without_strays(sample.iter().map(|(centre, _)| centre[axis]));
            low.midpoint(high)
        };
        let centre = DVec3::new(middle(0), middle(1), middle(2));
        let reaches = sample.iter().map(|(at, size)| at.distance(centre) + size);
        let (_, most) = without_strays(reaches.clone());
        let radius = reaches.filter(|&reach| reach <= TIPS * most).fold(0.0, f64::max);
        Self { centre, radius: if radius > 0.0 { radius } else { 1.0 } }
    }
}

/// The least and greatest of the values that are not strays.
fn without_strays(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    let strays = (values.len() as f64 * STRAYS) as usize;
    values.get(strays).map_or((0.0, 0.0), |&low| (low, values[values.len() - 1 - strays]))
}
