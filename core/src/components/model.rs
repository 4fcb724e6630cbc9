//! A glTF model, and the choice of what it plays.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::str::FromStr;
use std::sync::Arc;

use glam::{DAffine3, DMat3, Vec3};
use serde::{Deserialize, Serialize};
use tidemark_layout::materials::MAX_LIGHTS;

use crate::animation::Puppet;
use crate::formats::model::{Clip, ModelPart, Rig};
use crate::mesh::Material;
use crate::{Runtime, Versioned};

/// A glTF model, drawn where the entity's [`Transform`](super::Transform) puts it. Its parts become
/// children of the entity. It plays its first animation, unless the entity has an [`Animation`].
#[derive(Clone, Debug)]
pub struct Model {
    /// Its primitives at rest, which entities may share.
    pub parts: Versioned<Vec<ModelPart>>,
    /// It has an attachment for each part, or none.
    rig: Arc<Rig>,
    /// Rotates the rig's frame into the entity's.
    pub(crate) turn: DAffine3,
    /// Those that replace the rig's, by part.
    pub(crate) materials: Arc<BTreeMap<usize, Material>>,
}

impl Model {
    /// Parts that never move.
    pub fn new(parts: Vec<ModelPart>) -> Self {
        Self {
            parts: Versioned::new(parts),
            rig: Arc::default(),
            turn: DAffine3::IDENTITY,
            materials: Arc::default(),
        }
    }

    /// The model that [`load_model`](crate::formats::load_model) has read.
    pub fn of_rig(rig: Rig, runtime: &Runtime) -> Self {
        let mut puppet = Puppet::new(&rig);
        puppet.pose(&rig, None, 0.0, runtime);
        let parts = rig.attachments.iter().map(|attachment| {
            let (mesh, model_from_mesh) = puppet.part(attachment);
            ModelPart {
                mesh: mesh.clone(),
                colour: Vec3::ONE,
                model_from_mesh,
            }
        });
        let still = Self::new(parts.collect());
        Self {
            rig: Arc::new(rig),
            ..still
        }
    }

    /// Its nodes, animations and lights.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The same meshes, rotated in the entity's frame, and with their colours multiplied by a
    /// linear one.
    pub fn adjusted(&self, turn: DMat3, tint: Vec3) -> Self {
        let turn = DAffine3::from_mat3(turn);
        let adjust = |part: &ModelPart| ModelPart {
            mesh: part.mesh.clone(),
            colour: part.colour * tint,
            model_from_mesh: turn * part.model_from_mesh,
        };
        Self {
            parts: Versioned::new(self.parts.iter().map(adjust).collect()),
            rig: Arc::clone(&self.rig),
            turn: turn * self.turn,
            materials: Arc::clone(&self.materials),
        }
    }

    /// The rotation that [`adjusted`](Self::adjusted) has given it.
    pub fn turn(&self) -> DMat3 {
        self.turn.matrix3
    }

    /// Changes the material of one of its parts, in this copy of the model alone.
    ///
    /// # Panics
    /// If there is no such part.
    pub fn set_material(&mut self, part: usize, material: Material) {
        self.parts.edit()[part].mesh.edit().material = material.clone();
        Arc::make_mut(&mut self.materials).insert(part, material);
    }

    /// The index of the animation that plays, given the entity's choice if it has one.
    pub fn playing(&self, choice: Option<&Animation>) -> Option<usize> {
        let clips = &self.rig.clips;
        let index = match choice {
            None | Some(Animation::Default(true)) => 0,
            Some(Animation::Default(false)) => return None,
            Some(Animation::Index(index)) => *index,
            Some(Animation::Name(name)) => clips.iter().position(|it| it.name == *name)?,
        };
        (index < clips.len()).then_some(index)
    }

    pub(crate) fn clip(&self, choice: Option<&Animation>) -> Option<&Clip> {
        self.playing(choice).map(|index| &self.rig.clips[index])
    }
}

/// Which animation an entity's [`Model`] plays. It loops, and follows the world's clock. A model
/// that has no such animation stays at rest.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "expected an animation's name, its index, or false"
)]
pub enum Animation {
    /// The first one, or none.
    Default(bool),
    /// The one at this index, from 0.
    Index(usize),
    /// The first one of this name.
    Name(String),
}

impl FromStr for Animation {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let flag = text.parse().map(Self::Default).ok();
        let index = text.parse().map(Self::Index).ok();
        Ok(flag.or(index).unwrap_or_else(|| Self::Name(text.into())))
    }
}

/// Turns on the punctual lights of an entity's [`Model`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ModelLights;

/// A line for the user, if the world's models have anything that is not drawn or played.
pub(super) fn left_out(world: &hecs::World) -> Option<String> {
    /// A file may list any number.
    const MOST_NAMED: usize = 24;
    let mut models = world.query::<(&Model, Option<&ModelLights>)>();
    let mut names = BTreeSet::new();
    let mut lights = 0;
    for (model, lit) in &mut models {
        names.extend(model.rig.left_out.iter().map(|it| crate::one_line(it)));
        lights += lit.map_or(0, |_| model.rig.lights.len());
    }
    let mut names = Vec::from_iter(names);
    if names.len() > MOST_NAMED {
        let more = names.drain(MOST_NAMED..).len();
        names.push(format!("{more} more"));
    }
    if lights > MAX_LIGHTS as usize {
        names.push(format!(
            "all but the {MAX_LIGHTS} strongest of {lights} lights"
        ));
    }
    (!names.is_empty()).then(|| format!("left out of the model: {}", names.join(", ")))
}
