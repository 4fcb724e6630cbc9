//! Buoyancy, drag and righting of a floating body, by semi-implicit Euler steps.
//!
//! The water's height is probed on a grid under the body. Each cell of its hull is buoyed by the
//! nearest probe, and a spring tilts the body toward the plane that fits them all.

use glam::{DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::Tick;
use crate::components::float::{Motion, State, Wake};
use crate::components::{Float, GlobalTransform};
use crate::physics::hull::{BOX, ELLIPSOID, Hull};
use crate::systems::hulls::FittedHull;
use crate::water::{GRAVITY, Swell};

/// The linear drag coefficient, per second, on a body's velocity through the water. Adrift, a body
/// that is longer than a metre has that much less along its length.
const DRAG: f64 = 3.5;
/// The same on its spin in the air or on land, without which a ball would roll for ever.
const ROLLING_DRAG: f64 = 0.5;
/// The least damping ratios of its heave and its tilt.
const HEAVE_DAMPING: f64 = 0.3;
const TILT_DAMPING: f64 = 0.4;
/// The squared angular frequency of the spring that draws it back to its mooring and its heading.
const MOORING: f64 = 1.5;
/// The range of that of the spring that tilts it.
const RIGHTING: [f64; 2] = [4.0, 3600.0];
/// A thin, light body heaves in substeps of at most this many radians.
const SUBSTEP_RADIANS: f64 = 0.7;
/// A mooring or a surface that moves faster than this, in m/s, has jumped.
const MAX_TOW_SPEED: f64 = 30.0;
const MAX_RISE_SPEED: f64 = 6.0;
/// No push makes a body faster than this, in metres or radians a second.
const MAX_SPEED: f64 = 100.0;
/// Probes along each side. A round body, or one with a smaller half length than this, takes two.
const PROBES: usize = 4;
const SMALL_BODY: f64 = 0.06;
/// The bump that a body makes in the ripples is at most this high, in metres.
const MAX_WAKE_HEIGHT: f64 = 0.135;

/// A body as it stands in the world.
pub(super) struct Body<'a> {
    pub(super) hull: &'a Hull,
    /// Its centre of mass.
    pub(super) centre: DVec3,
    /// From the hull's coordinates to the world's.
    pub(super) axes: DMat3,
}

impl<'a> Body<'a> {
    /// `moored` is its global transform without the floating motion.
    pub(super) fn new(
        float: &Float,
        fitted: Option<&'a FittedHull>,
        moored: &GlobalTransform,
        motion: &Motion,
    ) -> Self {
        let hull = match fitted {
            _ if float.is_round => &ELLIPSOID,
            Some(fitted) if float.is_fitted => &*fitted.hull,
            _ => &BOX,
        };
        Self {
            hull,
            centre: float.centre_of_mass(moored).with_y(0.0) + motion.offset,
            axes: DMat3::from_quat(motion.rotation) * float.half_axes(moored),
        }
    }

    pub(super) fn is_round(&self) -> bool {
        self.hull.cells.is_empty()
    }

    /// Half the extent of the bulk of its volume along a direction.
    fn reach(&self, direction: DVec3) -> f64 {
        let along_axes = self.axes.transpose() * direction;
        if self.is_round() {
            along_axes.length()
        } else {
            along_axes.abs().dot(self.hull.moments.spread)
        }
    }

    /// Its inertia tensor over its mass.
    pub(super) fn gyration(&self) -> DMat3 {
        let deviations = self.axes * DMat3::from_diagonal(self.hull.moments.spread);
        let covariance = deviations * deviations.transpose() / 3.0;
        let trace = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        DMat3::from_diagonal(DVec3::splat(trace)) - covariance
    }

    /// The fraction of its volume that is under water, with its centre at this height.
    fn submerged(&self, water: &Probes, height: f64) -> f64 {
        let up = DVec3::new(-water.slope.x, 1.0, -water.slope.y);
        let depth = water.level - height;
        if self.is_round() {
            let level = (depth / self.reach(up) / 2.0 + 0.5).clamp(0.0, 1.0);
            return level * level * (3.0 - 2.0 * level);
        }
        let own_up = self.axes.transpose() * up;
        let cells = self.hull.cells.iter().map(|cell| {
            let residual = water.residual((self.axes * cell.centre).xz());
            let depth = depth + residual - own_up.dot(cell.centre);
            let level = depth / own_up.abs().dot(cell.half_size) / 2.0 + 0.5;
            cell.share * level.clamp(0.0, 1.0)
        });
        cells.sum()
    }

    /// The height of its centre at rest in flat water, by bisection.
    fn rest_height(&self, density: f64) -> f64 {
        let flat = Probes::flat(self);
        let mut step = 2.0 * self.axes.row(1).abs().element_sum();
        let mut height = 0.0;
        for _ in 0..20 {
            step /= 2.0;
            height += step.copysign(self.submerged(&flat, height) - density);
        }
        height
    }
}

/// The water under a body: a plane, and how far each probe is above it.
struct Probes {
    /// The grid's first axis, along the body's length, and its half size.
    heading: DVec2,
    half_size: DVec2,
    side: usize,
    level: f64,
    slope: DVec2,
    residuals: [[f64; PROBES]; PROBES],
}

impl Probes {
    fn flat(body: &Body<'_>) -> Self {
        let level_axes = [0, 1, 2].map(|axis| body.axes.col(axis).xz());
        let longest = DVec3::from(level_axes.map(DVec2::length)).max_position();
        let heading = level_axes[longest].normalize_or(DVec2::X);
        let reach = |direction: DVec2| body.reach(direction.extend(0.0).xzy());
        let half_size = DVec2::new(reach(heading), reach(heading.perp()));
        let is_small = body.is_round() || half_size.x < SMALL_BODY;
        Self {
            heading,
            half_size,
            side: if is_small { 2 } else { PROBES },
            level: 0.0,
            slope: DVec2::ZERO,
            residuals: Default::default(),
        }
    }

    /// The plane is fitted by least squares.
    fn under(body: &Body<'_>, swell: &Swell) -> Self {
        let mut probes = Self::flat(body);
        let side = probes.side;
        let spacing = 2.0 * probes.half_size / side as f64;
        let grid = (0..side * side).map(|index| {
            let [u, v] = [index / side, index % side];
            let steps = DVec2::new(u as f64, v as f64) - (side - 1) as f64 / 2.0;
            (u, v, steps * spacing)
        });
        // This filters about as the mean over a probe's own square would.
        let radius = 0.3 * spacing.element_sum();
        let mut moments = DVec2::ZERO;
        let mut squares = DVec2::ZERO;
        for (u, v, offset) in grid.clone() {
            let point = body.centre.xz() + probes.heading.rotate(offset);
            let height = f64::from(swell.height(point, radius as f32));
            probes.residuals[u][v] = height;
            probes.level += height / (side * side) as f64;
            moments += offset * height;
            squares += offset * offset;
        }
        let slope = moments / squares;
        for (u, v, offset) in grid {
            probes.residuals[u][v] -= probes.level + slope.dot(offset);
        }
        probes.slope = probes.heading.rotate(slope);
        probes
    }

    /// A vector (x, z) along the grid's axes.
    fn on_grid(&self, vector: DVec2) -> DVec2 {
        DVec2::new(self.heading.dot(vector), self.heading.perp_dot(vector))
    }

    /// That of the probe that is nearest to an offset from the body's centre.
    fn residual(&self, offset: DVec2) -> f64 {
        let at = (self.on_grid(offset) / self.half_size + 1.0) * (self.side as f64 / 2.0);
        let [u, v] = at.to_array().map(|it| (it as usize).min(self.side - 1));
        self.residuals[u][v]
    }
}

/// The rotation of one tick at an angular velocity, to first order.
pub(super) fn turn_in_tick(angular_velocity: DVec3) -> DQuat {
    DQuat::from_vec4((angular_velocity * (Tick::SECONDS / 2.0)).extend(1.0)).normalize()
}

impl Float {
    /// Moves it as if it touched nothing but the water. `moored` is its global transform without
    /// the floating motion.
    pub(super) fn tick(
        &mut self,
        fitted: Option<&FittedHull>,
        moored: &GlobalTransform,
        swell: &Swell,
    ) {
        let density = self.relative_density();
        let mooring = self.centre_of_mass(moored);
        let mut motion = self.motion().copied().unwrap_or_default();
        let body = Body::new(self, fitted, moored, &motion);
        match self.state {
            State::Held => motion.offset.y = mooring.y,
            State::Settled => motion.offset.y = body.rest_height(density),
            State::Moving(_) => {}
        }
        if let Some(impulses) = self.impulses.take() {
            if let Some(velocities) = impulses.velocities {
                [motion.velocity, motion.angular_velocity] = velocities;
            }
            let mass = self.mass(moored);
            let centre = body.centre.with_y(motion.offset.y);
            let moment = impulses.moment - centre.cross(impulses.off_centre);
            motion.velocity += (impulses.central + impulses.off_centre) / mass;
            motion.angular_velocity += body.gyration().inverse() * moment / mass;
            motion.velocity = motion.velocity.clamp_length_max(MAX_SPEED);
            motion.angular_velocity = motion.angular_velocity.clamp_length_max(MAX_SPEED);
            motion.is_adrift = true;
        }

        let water = Probes::under(&body, swell);
        let now = (mooring.with_y(0.0), water.level);
        let last = motion.last.replace(now).unwrap_or(now);
        let tow = Some(now.0 - last.0).filter(|it| it.length() < MAX_TOW_SPEED * Tick::SECONDS);
        let rise = ((now.1 - last.1) / Tick::SECONDS).clamp(-MAX_RISE_SPEED, MAX_RISE_SPEED);
        let reach = body.reach(DVec3::Y);
        // The squared angular frequency of its bobbing.
        let stiffness = GRAVITY / (2.0 * reach * density);
        let start = motion.offset;

        let under = motion.heave(&body, &water, density, stiffness, rise);
        let wetness = (under / density).min(1.0);
        let radius = water.half_size.element_sum() / 2.0;
        let current = swell.current(body.centre.xz(), radius as f32);
        motion.drift(&water, current.as_dvec2(), under, wetness);
        motion.turn(&water, stiffness, wetness);

        motion.travel = motion.offset - start + tow.unwrap_or_default();
        let wake = Wake {
            centre: mooring.xz() + motion.offset.xz(),
            heading: water.heading,
            half_size: water.half_size,
            height: (0.9 * reach).min(MAX_WAKE_HEIGHT) * under,
        };
        motion.wakes = [Some(wake), motion.wakes[0]];
        self.state = State::Moving(motion);
    }
}

impl Motion {
    /// `rise` is the surface's speed. Returns the submerged fraction.
    fn heave(
        &mut self,
        body: &Body<'_>,
        water: &Probes,
        density: f64,
        stiffness: f64,
        rise: f64,
    ) -> f64 {
        let frequency = stiffness.sqrt();
        let substeps = (frequency * Tick::SECONDS / SUBSTEP_RADIANS) as u32 + 1;
        let seconds = Tick::SECONDS / f64::from(substeps);
        let drag = DRAG.max(2.0 * HEAVE_DAMPING * frequency);
        let mut under = 0.0;
        for left in (1..=substeps).rev() {
            // The probes are of the tick's end.
            let still_to_rise = rise * seconds * f64::from(left);
            under = body.submerged(water, self.offset.y + still_to_rise);
            let pushed = self.velocity.y + GRAVITY * (under / density - 1.0) * seconds;
            let wetness = (under / density).min(1.0);
            self.velocity.y = rise + (pushed - rise) / (1.0 + drag * wetness * seconds);
            self.offset.y += self.velocity.y * seconds;
        }
        under
    }

    fn drift(&mut self, water: &Probes, current: DVec2, under: f64, wetness: f64) {
        let (mooring, drag) = if self.is_adrift {
            (0.0, DRAG / (2.0 * water.half_size).max(DVec2::ONE))
        } else {
            (MOORING, DVec2::splat(DRAG))
        };
        let slide = -water.slope * GRAVITY * under - self.offset.xz() * mooring;
        let through_water = self.velocity.xz() + slide * Tick::SECONDS - current;
        let slowed = water.on_grid(through_water) / (1.0 + drag * wetness * Tick::SECONDS);
        let velocity = current + water.heading.rotate(slowed);
        self.velocity = DVec3::new(velocity.x, self.velocity.y, velocity.y);
        self.offset += self.velocity.with_y(0.0) * Tick::SECONDS;
    }

    /// The tilt is integrated implicitly, since its spring may be stiff.
    fn turn(&mut self, water: &Probes, stiffness: f64, wetness: f64) {
        let normal = DVec3::new(-water.slope.x, 1.0, -water.slope.y).normalize();
        let righting = stiffness.clamp(RIGHTING[0], RIGHTING[1]) * wetness;
        let tilt = (self.rotation * DVec3::Y).cross(normal) * righting;
        let off_heading = 2.0 * self.rotation.y * self.rotation.w.signum();
        let mooring = if self.is_adrift { 0.0 } else { MOORING };
        let torque = tilt.with_y(-off_heading * mooring * wetness);

        let drag = ROLLING_DRAG.max(DRAG * wetness);
        let tilt_drag = drag.max(2.0 * TILT_DAMPING * righting.sqrt()) + righting * Tick::SECONDS;
        self.angular_velocity = (self.angular_velocity + torque * Tick::SECONDS)
            / (1.0 + DVec3::new(tilt_drag, drag, tilt_drag) * Tick::SECONDS);
        self.rotation = (turn_in_tick(self.angular_velocity) * self.rotation).normalize();
    }
}
