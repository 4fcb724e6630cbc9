//! Which way is up in a place, by projection pursuit (Friedman and Tukey 1974).
//!
//! Along the vertical, heights bunch at the ground, the floor and the ceiling. Seen from above,
//! walls and trunks bunch into lines and dots. Only the splats' centres are used: many real scans
//! have round splats, or normals that say little.

use std::f64::consts::PI;

use glam::DVec3;

use super::cloud::{Cloud, REACH, bin_count, bin_of};

/// The directions of the coarse search, over a hemisphere, and its bins' width in radii.
const DIRECTIONS: usize = 128;
const COARSE_BIN: f64 = 0.12;
/// The floor and two sets of walls are the rivals.
const RIVALS: usize = 3;
/// Rivals are over 60° apart.
const RIVAL_COSINE: f64 = 0.5;
/// The steps of the hill climb, in radians, each of which is also its bins' width in radii.
const STEPS: [f64; 4] = [0.1, 0.05, 0.025, 0.012];
const FINEST_BIN: f64 = 0.035;
/// A rival to the format's habit must have this many times its [`verticality`].
const HABIT_ADVANTAGE: f64 = 2.0;
/// The evidence of [`uprightness`] that turns the habit upside down.
const OVERTURNING: f64 = 0.1;
/// An axis of the file within 4° is taken instead. The ground itself often slopes by that much.
const SNAP_COSINE: f64 = 0.9976;

/// The unit vector that points up. `habit` is what the format would have.
pub(super) fn find(cloud: &Cloud, habit: DVec3) -> DVec3 {
    let mut coarse: Vec<_> = hemisphere()
        .map(|up| (up, cloud.layering(up, COARSE_BIN)))
        .collect();
    let mut best = (habit, 0.0);
    for _ in 0..RIVALS {
        let Some(&(seed, _)) = coarse.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let up = climb(cloud, seed);
        coarse.retain(|(other, _)| other.dot(seed).abs() < RIVAL_COSINE);
        let prior = 1.0 + (HABIT_ADVANTAGE - 1.0) * up.dot(habit).powi(4);
        let score = verticality(cloud, up) * prior;
        if score > best.1 {
            best = (up, score);
        }
    }
    let up = snapped(best.0);
    let evidence = uprightness(cloud, up) + OVERTURNING * up.dot(habit);
    if evidence < 0.0 { -up } else { up }
}

/// Evenly spaced directions, on a Fibonacci spiral.
fn hemisphere() -> impl Iterator<Item = DVec3> {
    let golden_angle = PI * (3.0 - 5f64.sqrt());
    (0..DIRECTIONS).map(move |index| {
        let y = (index as f64 + 0.5) / DIRECTIONS as f64;
        let (sin, cos) = (index as f64 * golden_angle).sin_cos();
        (DVec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
    })
}

/// The nearby direction in which both the heights and the plan are sharpest.
fn climb(cloud: &Cloud, mut up: DVec3) -> DVec3 {
    const MOST_MOVES: usize = 3;
    for step in STEPS {
        let width = step.max(FINEST_BIN);
        let score = |up| cloud.layering(up, width) * plan_sharpness(cloud, up, width).powi(2);
        let mut best = score(up);
        for _ in 0..MOST_MOVES {
            let from = up;
            let (right, ahead) = from.any_orthonormal_pair();
            for side in [right, -right, ahead, -ahead] {
                let next = (from + side * step).normalize();
                let next_score = score(next);
                if next_score > best {
                    (up, best) = (next, next_score);
                }
            }
            if up == from {
                break;
            }
        }
    }
    up
}

/// Tells the vertical from the normal of a wall. Along it a place is layered, shallow and unlike at
/// its two ends, and has a crisp plan.
fn verticality(cloud: &Cloud, up: DVec3) -> f64 {
    const LAYER: f64 = 0.08;
    const BLURRED: f64 = 0.2;
    let [low, high] = cloud.range(up);
    let crispness = plan_sharpness(cloud, up, FINEST_BIN) / plan_sharpness(cloud, up, BLURRED);
    let lopsidedness = 1.0 + uprightness(cloud, up).abs();
    cloud.layering(up, LAYER) * crispness * lopsidedness / (high - low).sqrt()
}

/// How tightly the points bunch in plan: the weight of the pairs that share a cell.
fn plan_sharpness(cloud: &Cloud, up: DVec3, width: f64) -> f64 {
    let (right, ahead) = up.any_orthonormal_pair();
    let side = bin_count(width);
    let mut cells = vec![0f32; side * side];
    let mut pairs = 0.0;
    for point in &cloud.points {
        let (column, x) = bin_of(point.at.dot(right), width.recip());
        let (row, y) = bin_of(point.at.dot(ahead), width.recip());
        for (row, share) in [(row, 1.0 - y), (row + 1, y)] {
            for (column, share) in [(column, share * (1.0 - x)), (column + 1, share * x)] {
                let cell = &mut cells[row * side + column];
                pairs += point.weight * share * f64::from(*cell);
                *cell += (point.weight * share) as f32;
            }
        }
    }
    pairs
}

fn snapped(up: DVec3) -> DVec3 {
    if up.abs().max_element() > SNAP_COSINE {
        up.round()
    } else {
        up
    }
}

/// Positive if the cloud stands on its base, and up to about 1. It is the sum of three votes.
fn uprightness(cloud: &Cloud, up: DVec3) -> f64 {
    const BRIGHTNESS: f64 = 0.6;
    const COARSENESS: f64 = 1.5;
    const BETWEEN_FLOOR_AND_CEILING: f64 = 0.4;
    /// The crowns of trees would vote the wrong way, so furniture has no larger say.
    const MOST_FURNITURE: f64 = 0.18;
    /// The radius of the plan's middle.
    const MIDDLE: f64 = 0.3;
    let [low, high] = cloud.range(up);
    let lowness = |height: f64| (0.5 - (height - low) / (high - low)).clamp(-0.5, 0.5);

    // The ground is the sharpest layer.
    let mut layers = Mean::default();
    for (index, bin) in cloud.histogram(up, FINEST_BIN).into_iter().enumerate() {
        layers.add(lowness(index as f64 * FINEST_BIN - REACH), bin * bin);
    }

    let mut brightness = Mean::default();
    for point in &cloud.points {
        brightness.add(point.brightness, 1.0);
    }
    let mut all = Mean::default();
    let mut furniture = Mean::default();
    for point in &cloud.points {
        // Things gather near the ground. What is overhead is brighter, and more coarsely captured.
        let lowness = lowness(point.at.dot(up));
        let coarseness = (point.size - cloud.splat_size) / (point.size + cloud.splat_size);
        let overhead = BRIGHTNESS * (point.brightness - brightness.get()) + COARSENESS * coarseness;
        all.add(lowness * (1.0 - overhead), 1.0);
        // Away from the walls, the floor and the ceiling, more stands than hangs.
        if lowness.abs() < BETWEEN_FLOOR_AND_CEILING {
            let from_middle = point.at.reject_from_normalized(up).length_squared();
            furniture.add(lowness, (MIDDLE * MIDDLE + from_middle).powi(-2));
        }
    }
    layers.get() + all.get() + furniture.get().clamp(-MOST_FURNITURE, MOST_FURNITURE)
}

/// A weighted mean, which is zero while it has no weight.
#[derive(Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: f64, weight: f64) {
        self.sum += value * weight;
        self.weight += weight;
    }

    fn get(&self) -> f64 {
        self.sum / self.weight.max(f64::MIN_POSITIVE)
    }
}
