//! Stands a place upright when neither its file nor its scene says how.
//!
//! The guess is written into the entity as `up_axis` and `rotation`, so a scene that is saved
//! afterwards needs no guess.

use glam::{DMat3, DQuat, DVec3, EulerRot, Vec3};
use hecs::World;

use super::Entity;
use super::framing::{lone_scan, place};
use super::source::{Content, Source};
use crate::components::{Splats, Transform};
use crate::scan::{Scan, UpAxis};

/// How a place is stood upright, in the keys of a scene file's entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GuessedUp {
    /// The unit vector that points up, in the file's frame.
    pub up: DVec3,
    /// The axis that is nearest to it.
    pub up_axis: UpAxis,
    /// The Euler angles, in degrees, that level what tilt is left.
    pub rotation: Option<Vec3>,
}

impl GuessedUp {
    /// Finds the ground or the walls of a place. `None` if the scan's own traits hold: its file
    /// states which way is up, it keeps to its format's habit, or it is an object.
    pub fn of(scan: &Scan) -> Option<Self> {
        if scan.traits.is_up_stated {
            return None;
        }
        let up = place::likely_up(scan).filter(|&up| up != scan.traits.upright.row(1))?;
        let height = |axis: &UpAxis| (axis.upright() * up).y;
        let up_axis = UpAxis::ALL
            .into_iter()
            .min_by(|a, b| height(b).total_cmp(&height(a)))?;
        let tilt = DQuat::from_rotation_arc(up_axis.upright() * up, DVec3::Y);
        // Tenths of a degree are as fine as the guess, and are short to write.
        let tenths = DVec3::from(tilt.to_euler(EulerRot::XYZ)).map(f64::to_degrees) * 10.0;
        let rotation = tenths.round().as_ivec3().as_vec3() / 10.0;
        let guess = Self {
            up,
            up_axis,
            rotation: Some(rotation).filter(|&it| it != Vec3::ZERO),
        };
        place::is_place(scan, guess.upright()).then_some(guess)
    }

    /// Rotates the file's frame so that y is up.
    pub fn upright(&self) -> DMat3 {
        let entity = Entity {
            rotation: self.rotation,
            ..Entity::default()
        };
        DMat3::from_quat(entity.transform().rotation.as_dquat().normalize())
            * self.up_axis.upright()
    }

    /// The rotation that goes with another axis. Upside down the place is still level, and on its
    /// side it is as its file has it.
    fn rotation_with(&self, axis: UpAxis) -> Option<Vec3> {
        let agreement = (axis.upright() * self.up_axis.upright().row(1)).y as f32;
        let rotation = self.rotation.filter(|_| agreement != 0.0)?;
        Some(rotation * Vec3::new(1.0, agreement, agreement))
    }
}

/// Stands a world's scan upright if it is a place, is alone, and was spawned with no axis or
/// transform. The next step computes its global transform.
pub fn guess_up(world: &mut World) {
    let guess = |id| {
        let mut query = world.query_one::<(&Splats, &Source)>(id);
        let (splats, Source { entity, .. }) = query.get().ok()?;
        let is_left_alone = entity.up_axis.is_none()
            && entity.parent.is_none()
            && entity.spin.is_none()
            && (entity.position, entity.rotation, entity.scale) == (None, None, None);
        let guess = is_left_alone.then(|| GuessedUp::of(splats.overview()))??;
        Some((id, guess))
    };
    if let Some((id, guess)) = lone_scan(world).and_then(guess) {
        _ = world.insert_one(id, guess);
        set_up_axis(world, id, Some(guess.up_axis));
    }
}

/// Undoes [`guess_up`], for a camera that is given in the coordinates of the scan as its format
/// would stand it.
pub fn forget_guessed_up(world: &mut World) {
    let guessed = world.query_mut::<hecs::With<hecs::Entity, &GuessedUp>>();
    if let Some(id) = guessed.into_iter().next() {
        set_up_axis(world, id, None);
        _ = world.remove_one::<GuessedUp>(id);
    }
}

/// Gives an entity that a scene spawned another up axis, or its file's own. A model's parts are the
/// caller's to turn first.
pub(crate) fn set_up_axis(world: &mut World, id: hecs::Entity, axis: Option<UpAxis>) {
    if let Ok(splats) = world.query_one_mut::<&mut Splats>(id) {
        splats.upright = axis.map_or(splats.scan.traits.upright, UpAxis::upright);
    }
    let content = Content::read(world, id);
    let parts = world.query_one_mut::<(&mut Source, &mut Transform, Option<&GuessedUp>)>(id);
    let Ok((source, transform, guess)) = parts else {
        return;
    };
    source.content = content;
    source.entity.up_axis = axis;
    if let Some(guess) = guess {
        source.entity.rotation = axis.and_then(|axis| guess.rotation_with(axis));
        transform.rotation = source.entity.transform().rotation;
    }
}
