//! Moves the parts of each model to where its animation has them at the clock's time.

use std::time::Duration;

use glam::DAffine3;
use hecs::{Entity, World};

use crate::Runtime;
use crate::animation::Puppet;
use crate::components::{Animation, GlobalTransform, MeshInstance, Model, Offset};

/// On an entity whose model has animations or lights.
pub(super) struct Posed {
    pub(super) puppet: Puppet,
    /// The entity of each part.
    parts: Vec<Entity>,
    /// The animation and the time that the parts show. `None` is at rest.
    shown: Option<(usize, Duration)>,
}

impl Posed {
    /// For parts that have been spawned at rest. `None` if the model has no need of it.
    pub(super) fn new(model: &Model, parts: Vec<Entity>) -> Option<Self> {
        let rig = model.rig();
        (!rig.clips.is_empty() || !rig.lights.is_empty()).then(|| Self {
            puppet: Puppet::new(rig),
            parts,
            shown: None,
        })
    }
}

pub(super) fn offset(place: DAffine3) -> Offset {
    Offset(GlobalTransform {
        axes: place.matrix3.as_mat3(),
        origin: place.translation,
    })
}

/// Whether any model changes with the clock.
pub(super) fn is_playing(world: &World) -> bool {
    let mut models = world.query::<(&Model, Option<&Animation>)>();
    let mut clips = models
        .iter()
        .filter_map(|(model, choice)| model.clip(choice));
    clips.any(|clip| clip.duration > 0.0)
}

pub(super) fn pose_all(world: &World, clock: Duration, runtime: &Runtime) {
    for (model, choice, posed) in &mut world.query::<(&Model, Option<&Animation>, &mut Posed)>() {
        let wanted = model.playing(choice).map(|index| (index, clock));
        if std::mem::replace(&mut posed.shown, wanted) == wanted {
            continue;
        }
        let rig = model.rig();
        posed
            .puppet
            .pose(rig, model.clip(choice), clock.as_secs_f64(), runtime);
        for (index, (attachment, &part)) in rig.attachments.iter().zip(&posed.parts).enumerate() {
            let (mesh, place) = posed.puppet.part(attachment);
            if let Ok(mut own) = world.get::<&mut Offset>(part) {
                *own = offset(model.turn * place);
            }
            if attachment.deformation.is_some()
                && let Ok(mut instance) = world.get::<&mut MeshInstance>(part)
            {
                instance.mesh = mesh.clone();
                if let Some(material) = model.materials.get(&index) {
                    instance.mesh.edit().material = material.clone();
                }
            }
        }
    }
}
