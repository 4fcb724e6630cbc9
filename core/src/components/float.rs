//! A body that rides the waves.

use std::ops::RangeInclusive;

use glam::{DMat3, DQuat, DVec2, DVec3, Vec3};

use super::{Clock, GlobalTransform, within};

/// In kg/m³.
const WATER_DENSITY: f64 = 1000.0;
/// A flat body counts as twice this thick, in metres.
const LEAST_HALF_SIZE: f64 = 0.002;

/// Makes an entity float, and collide. It starts where its transform puts it, and is moored there:
/// a spring draws it back, and the transform still moves it over the water. It is ballasted to stay
/// as upright as that transform has it.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    /// Its density relative to the water's: the fraction of its hull that lies under at rest.
    pub density: f32,
    /// The centre of its bounding box, in its own frame.
    pub centre: Vec3,
    /// That box's half extents.
    pub half_size: Vec3,
    /// Whether it is the ellipsoid inscribed in the box.
    pub is_round: bool,
    /// Whether its box and its hull follow what its entity draws.
    pub(crate) is_fitted: bool,
    /// The centre and half size that were last measured from that.
    pub(crate) measured: Option<[Vec3; 2]>,
    /// Those of its hull, unless it is round.
    pub(crate) moments: Moments,
    pub(crate) state: State,
    /// Its state in the run that is about to replace the shown one.
    pre_roll: State,
    /// For its next tick.
    pub(crate) impulses: Option<Impulses>,
}

/// How a hull fills its bounding box, which runs from −1 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    /// The fraction of the box's volume.
    pub(crate) fill: f64,
    pub(crate) centroid: DVec3,
    /// The half size of a box with the same variances.
    pub(crate) spread: DVec3,
}

impl Moments {
    pub(crate) const BOX: Self = Self {
        fill: 1.0,
        centroid: DVec3::ZERO,
        spread: DVec3::ONE,
    };
    pub(crate) const ELLIPSOID: Self = Self {
        fill: std::f64::consts::FRAC_PI_6,
        centroid: DVec3::ZERO,
        spread: DVec3::splat(0.7746),
    };
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Impulses {
    /// Those at its centre of mass.
    pub(crate) central: DVec3,
    /// The others, and their moment about the world's origin.
    pub(crate) off_centre: DVec3,
    pub(crate) moment: DVec3,
    /// The velocity and the angular velocity that it is given first.
    pub(crate) velocities: Option<[DVec3; 2]>,
}

#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly every body is moving")]
pub(crate) enum State {
    /// Its first tick drops it from where its transform puts it.
    Held,
    /// Its first tick finds it at rest in the water.
    Settled,
    Moving(Motion),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Motion {
    /// Its centre of mass, from its mooring: the point of the still surface where its transform puts
    /// it.
    pub(crate) offset: DVec3,
    pub(crate) velocity: DVec3,
    /// Applied after its transform's.
    pub(crate) rotation: DQuat,
    pub(crate) angular_velocity: DVec3,
    /// How far it went in the last tick, with its mooring's own motion.
    pub(crate) travel: DVec3,
    /// Whether a push has cast it off.
    pub(crate) is_adrift: bool,
    /// Its mooring at the last tick, and the water's mean height around it.
    pub(crate) last: Option<(DVec3, f64)>,
    /// The water that it displaces now, and at the last tick.
    pub(crate) wakes: [Option<Wake>; 2],
}

/// A bump in the ripples, of the body's length and breadth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wake {
    pub(crate) centre: DVec2,
    /// The direction of its length.
    pub(crate) heading: DVec2,
    pub(crate) half_size: DVec2,
    pub(crate) height: f64,
}

impl Float {
    /// The range of relative densities that float.
    pub const DENSITIES: RangeInclusive<f32> = 0.05..=0.99;

    /// A body with the hull of its entity's mesh, scan or model.
    pub fn with_density(density: f32) -> Self {
        Self {
            is_fitted: true,
            ..Self::new(density, Vec3::ZERO, Vec3::ZERO, false)
        }
    }

    /// A box, or the ellipsoid in it, whatever its entity draws.
    pub fn new(density: f32, centre: Vec3, half_size: Vec3, is_round: bool) -> Self {
        Self {
            density,
            centre,
            half_size,
            is_round,
            is_fitted: false,
            measured: None,
            moments: Moments::BOX,
            state: State::Held,
            pre_roll: State::Held,
            impulses: None,
        }
    }

    /// Gives its centre of mass an impulse at the next tick, in newton seconds. For a steady force,
    /// a [`TickSystem`](crate::systems::TickSystem) gives the force times `Tick::SECONDS`. An
    /// impulse that is not finite is ignored.
    ///
    /// A push casts it off from its mooring, until [`release`](Self::release) or a seek back.
    pub fn push(&mut self, impulse: DVec3) {
        if impulse.is_finite() {
            self.impulses.get_or_insert_default().central += impulse;
        }
    }

    /// The same at a point of the world, which also turns it.
    pub fn push_at(&mut self, impulse: DVec3, point: DVec3) {
        let moment = point.cross(impulse);
        if moment.is_finite() {
            let impulses = self.impulses.get_or_insert_default();
            impulses.off_centre += impulse;
            impulses.moment += moment;
        }
    }

    /// Sets its velocity and its angular velocity at the next tick, in place of any push so far. It
    /// casts it off as a push does.
    pub fn set_velocities(&mut self, linear: DVec3, angular: DVec3) {
        if (linear + angular).is_finite() {
            self.impulses = Some(Impulses {
                velocities: Some([linear, angular]),
                ..Impulses::default()
            });
        }
    }

    /// Takes it back to where its transform puts it, at that height too, and lets it fall.
    pub fn release(&mut self) {
        self.state = State::Held;
        self.pre_roll = State::Held;
        self.impulses = None;
    }

    /// In kilograms. Its entity's global transform scales it.
    pub fn mass(&self, global: &GlobalTransform) -> f64 {
        let volume = 8.0 * self.half_axes(global).determinant().abs() * self.moments().fill;
        volume * self.relative_density() * WATER_DENSITY
    }

    /// That of its centre of mass, in metres a second.
    pub fn velocity(&self) -> DVec3 {
        let travel = self.motion().map_or(DVec3::ZERO, |it| it.travel);
        travel * f64::from(Clock::TICKS_PER_SECOND)
    }

    /// In radians a second, without any `Spin`.
    pub fn angular_velocity(&self) -> DVec3 {
        self.motion().map_or(DVec3::ZERO, |it| it.angular_velocity)
    }

    /// Whether a push has cast it off.
    pub fn is_adrift(&self) -> bool {
        self.motion().is_some_and(|it| it.is_adrift)
    }

    pub(crate) fn motion(&self) -> Option<&Motion> {
        match &self.state {
            State::Moving(motion) => Some(motion),
            _ => None,
        }
    }

    pub(crate) fn relative_density(&self) -> f64 {
        within(self.density, Self::DENSITIES).into()
    }

    pub(crate) fn moments(&self) -> Moments {
        if self.is_round {
            Moments::ELLIPSOID
        } else {
            self.moments
        }
    }

    pub(crate) fn restart_at_rest(&mut self) {
        self.state = State::Settled;
    }

    pub(crate) fn start_pre_roll(&mut self) {
        self.pre_roll = State::Settled;
    }

    pub(crate) fn swap_with_pre_roll(&mut self) {
        std::mem::swap(&mut self.state, &mut self.pre_roll);
    }

    /// Interpolates the shown state toward the pre-roll's by the fraction `part`.
    pub(crate) fn fade_to_pre_roll(&mut self, part: f64) {
        let (State::Moving(shown), State::Moving(next)) = (&mut self.state, &self.pre_roll) else {
            return;
        };
        shown.offset = shown.offset.lerp(next.offset, part);
        shown.velocity = shown.velocity.lerp(next.velocity, part);
        shown.rotation = shown.rotation.lerp(next.rotation, part);
        shown.angular_velocity = shown.angular_velocity.lerp(next.angular_velocity, part);
    }

    /// From the middle of its box to the middles of three faces, in the world.
    pub(crate) fn half_axes(&self, global: &GlobalTransform) -> DMat3 {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let (direction, scale) = global.axes.col(axis).as_dvec3().normalize_and_length();
            direction * (scale * f64::from(self.half_size[axis].abs())).max(LEAST_HALF_SIZE)
        });
        DMat3::from_cols(x, y, z)
    }

    fn own_centre_of_mass(&self) -> DVec3 {
        self.centre.as_dvec3() + self.half_size.as_dvec3() * self.moments().centroid
    }

    pub(crate) fn centre_of_mass(&self, global: &GlobalTransform) -> DVec3 {
        global.affine().transform_point3(self.own_centre_of_mass())
    }

    /// About how far it drops from its transform's position before it rests.
    pub(crate) fn fall(&self, moored: &GlobalTransform) -> f64 {
        let reach = self.half_axes(moored).row(1).abs().dot(self.moments.spread);
        self.centre_of_mass(moored).y - reach * (1.0 - 2.0 * self.relative_density())
    }

    /// Its global transform, with the floating motion applied to `moored`.
    pub(crate) fn carry(&self, moored: GlobalTransform) -> GlobalTransform {
        let Some(motion) = self.motion() else {
            return moored;
        };
        let axes = DMat3::from_quat(motion.rotation) * moored.axes.as_dmat3();
        let centre = self.centre_of_mass(&moored).with_y(0.0) + motion.offset;
        GlobalTransform {
            axes: axes.as_mat3(),
            origin: centre - axes * self.own_centre_of_mass(),
        }
    }
}
