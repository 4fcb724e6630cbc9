//! Light space, and the sun's camera for one cascade.

use glam::{DMat3, DVec3, Mat3A, Vec3A, Vec3Swizzles};

use crate::Size;
use crate::components::{Camera, ClipPlane, Light};
use crate::systems::sort::Viewpoint;
use crate::systems::sort::meshes::Bounds;

/// The sun is a camera this many of a cascade's radii away: far enough for parallel rays, and near
/// enough for `f32`.
const DISTANCE: f64 = 1000.0;
/// A shadow is at most this many radii long, which bounds how far the rays diverge. The true
/// penumbra is wider still.
const LONGEST_SHADOW: f64 = 50.0;
/// A lower sun would cast endless shadows, in radians.
const LEAST_ELEVATION: f64 = 0.02;
/// The margin around a cascade's casters for the filter, and for snapping to texels.
const MARGIN: f64 = 1.04;
/// A cascade's radius is quantised to this many steps an octave. Between steps the texels do not
/// shimmer as the camera moves.
const RADII_PER_OCTAVE: f64 = 8.0;

/// A bounding box in light space, relative to the anchor: x right, y down, and z along the light.
pub(super) type LightBox = [Vec3A; 2];

/// The longer side of a box's projection onto the shadow map.
pub(super) fn extent([low, high]: LightBox) -> f32 {
    (high - low).xy().max_element()
}

/// The intersection of two boxes, if they overlap.
pub(super) fn overlap(a: LightBox, b: LightBox) -> Option<LightBox> {
    let shared = [a[0].max(b[0]), a[1].min(b[1])];
    shared[0].cmple(shared[1]).all().then_some(shared)
}

/// A box, extruded toward the sun without limit.
pub(super) fn sunward([low, high]: LightBox) -> LightBox {
    [low.with_z(f32::NEG_INFINITY), high]
}

pub(super) struct Sun {
    world_from_light: DMat3,
    light_from_world: Mat3A,
    anchor: DVec3,
}

impl Sun {
    pub(super) fn new(light: &Light, anchor: DVec3) -> Self {
        let (yaw, pitch) = Camera::heading(-light.direction().as_dvec3());
        let world_from_light = Camera::orientation(yaw, pitch.min(-LEAST_ELEVATION));
        Self {
            world_from_light,
            light_from_world: world_from_light.transpose().as_mat3().into(),
            anchor,
        }
    }

    /// The sine of its elevation.
    pub(super) fn rise(&self) -> f64 {
        -self.world_from_light.z_axis.y
    }

    pub(super) fn box_round(&self, middle: Vec3A, half: Vec3A) -> LightBox {
        let middle = self.light_from_world * middle;
        let half = self.light_from_world.abs() * half;
        [middle - half, middle + half]
    }

    /// The sun's view of all of `region`, and of the `blockers` that can shadow it. Nothing lower
    /// than `floor`, relative to the anchor, receives a shadow.
    pub(super) fn viewpoint(
        &self,
        region: LightBox,
        blockers: impl Iterator<Item = Bounds>,
        floor: f32,
        size: Size,
        clip: Option<ClipPlane>,
    ) -> Viewpoint {
        let blocks =
            |it: &Bounds| overlap(self.box_round(it.middle, it.half), sunward(region)).is_some();
        let ceiling = blockers
            .filter(blocks)
            .map(|it| it.middle.y + it.half.y)
            .fold(floor, f32::max);
        let shadow_length = f64::from(ceiling - floor) / self.rise();
        let least_radius = (MARGIN * f64::from(extent(region)) / 2.0)
            .max(shadow_length / LONGEST_SHADOW)
            .max(1e-9);
        let radius = ((least_radius.log2() * RADII_PER_OCTAVE).ceil() / RADII_PER_OCTAVE).exp2();

        let texel = 2.0 * radius / f64::from(size.width());
        let middle = self.world_from_light.transpose() * self.anchor
            + region[0].midpoint(region[1]).as_dvec3();
        let middle = (middle.xy() / texel).round() * texel;
        // Up to this z, all that the camera sees is above the ceiling.
        let down = self.world_from_light.y_axis.y;
        let top = (down * middle.y - down.abs() * radius - (self.anchor.y + f64::from(ceiling)))
            / self.rise();
        let camera = Camera {
            eye: self.world_from_light * middle.extend(top - DISTANCE * radius),
            world_from_camera: self.world_from_light,
            ..Camera::new(2.0 * DISTANCE.recip().atan(), (DISTANCE - 0.1) * radius)
        };
        Viewpoint::new(camera, size, clip)
    }
}
