//! Puts a model together: the meshes that its default scene shows, on their nodes.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{Read, Seek};
use std::ops::Range;

use glam::{DAffine3, DQuat, DVec3, DVec4};
use serde_json::Value;
use tidemark_graph::Runtime;
use tidemark_graph::mesh::Vertex;

use super::buffers::Buffers;
use super::container::{Container, as_index, items, number, required};
use super::extensions::{self, DRACO, LeftOut, is_splats};
use super::geometry::{self, Geometry};
use super::hierarchy::{Hierarchy, Shown};
use super::materials::Draft;
use super::{animations, lights, skins, textures};
use crate::model::{Attachment, Deformation, Rig};
use crate::{Cause, File, LoadError, Siblings, codec_threads, corrupt};

/// What an attachment comes to take, as an entity and in a frame, roughly.
const ATTACHMENT_BYTES: usize = 512;

/// Reads a model's default scene. `name` is only for messages. `outside` opens a picture whose
/// relative path has `..` in it, or refuses to.
pub fn load_model(
    name: &str,
    mut file: impl Read + Seek,
    siblings: Siblings<'_>,
    outside: Siblings<'_>,
    runtime: &Runtime,
) -> Result<Rig, LoadError> {
    let _span = tracing::info_span!("load").entered();
    read(&mut file, siblings, outside, runtime).map_err(|cause| LoadError::new(name, cause))
}

fn read(
    file: &mut dyn File,
    siblings: Siblings<'_>,
    outside: Siblings<'_>,
    runtime: &Runtime,
) -> Result<Rig, Cause> {
    let container = Container::read(file)?;
    let json = &container.json;
    let mut left_out = extensions::check_model(json)?;
    let hierarchy = Hierarchy::read(json)?;
    let buffers = Buffers::read(&container, file, siblings, runtime)?;
    let primitives = Primitives::list(json, &hierarchy, &mut left_out)?;
    let geometry = primitives.build(&buffers, [siblings, outside], &mut left_out, runtime)?;

    let mut assembly = Assembly {
        hierarchy: &hierarchy,
        buffers: &buffers,
        morphed: HashSet::from_iter(animations::morphed_nodes(json, &hierarchy)),
        rig: Rig::default(),
        node_weights: HashMap::new(),
        mesh_weights: HashMap::new(),
        skins: HashMap::new(),
        deformations: HashMap::new(),
    };
    for shown in &hierarchy.shown {
        if let Some(mesh) = shown.mesh {
            let pieces = primitives.of_mesh[&mesh]
                .iter()
                .flat_map(|&it| &geometry[it]);
            assembly.attach(shown, mesh, pieces)?;
        }
    }
    if assembly.rig.attachments.is_empty() {
        return Err(Cause::Unknown("the model has nothing to draw"));
    }
    let clips = animations::Reader::new(&hierarchy, &buffers, &assembly.node_weights)
        .clips(&mut left_out)?;
    let lights = hierarchy
        .shown
        .iter()
        .filter_map(|it| lights::read(it, json));
    Ok(Rig {
        nodes: hierarchy.nodes.clone(),
        clips,
        lights: lights.collect(),
        left_out: left_out.into_iter().collect(),
        ..assembly.rig
    })
}

/// The primitives that are shown. Those that are written alike count once.
struct Primitives<'a> {
    unique: Vec<&'a Value>,
    /// From a mesh's index to those of its primitives.
    of_mesh: HashMap<usize, Vec<usize>>,
}

impl<'a> Primitives<'a> {
    fn list(
        json: &'a Value,
        hierarchy: &Hierarchy<'_>,
        left_out: &mut LeftOut,
    ) -> Result<Self, Cause> {
        let mut unique = Vec::new();
        let mut of_mesh = HashMap::new();
        let mut known = HashMap::new();
        for mesh in hierarchy.shown.iter().filter_map(|it| it.mesh) {
            let Entry::Vacant(new) = of_mesh.entry(mesh) else {
                continue;
            };
            let all = items(&required(&json["meshes"], &mesh.into(), "mesh")?["primitives"]);
            // The specification says to skip a primitive that has no positions.
            let drawn = all.filter(|it| !is_splats(it) && !it["attributes"]["POSITION"].is_null());
            let index = |primitive: &'a Value| {
                *known.entry(primitive.to_string()).or_insert_with(|| {
                    unique.push(primitive);
                    unique.len() - 1
                })
            };
            new.insert(drawn.map(index).collect());
        }
        let targets = unique.iter().flat_map(|it| items(&it["targets"]));
        let mut morphed = targets
            .filter_map(Value::as_object)
            .flat_map(|it| it.keys());
        if morphed.any(|name| name.starts_with("TEXCOORD") || name.starts_with("COLOR")) {
            left_out.insert("morph targets of colours and texture coordinates".into());
        }
        Ok(Self { unique, of_mesh })
    }

    /// The pieces of each.
    fn build(
        &self,
        buffers: &Buffers<'_>,
        files: [Siblings<'_>; 2],
        left_out: &mut LeftOut,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<Geometry>>, Cause> {
        let json = buffers.json;
        let material_of = |primitive: &Value| as_index(&primitive["material"]);
        let mut drafts = HashMap::new();
        for primitive in &self.unique {
            if let Entry::Vacant(new) = drafts.entry(material_of(primitive)) {
                let material = match &primitive["material"] {
                    Value::Null => &Value::Null,
                    index => required(&json["materials"], index, "material")?,
                };
                new.insert(Draft::read(material, json, left_out)?);
            }
        }
        let images = BTreeSet::from_iter(drafts.values().flat_map(Draft::images));
        let bitmaps = textures::read(images, buffers, files, runtime)?;

        let is_packed = |primitive: &&Value| primitive["extensions"].get(DRACO).is_some();
        let needs_codec = self.unique.iter().any(is_packed);
        let threads = if needs_codec {
            &codec_threads(runtime)
        } else {
            runtime
        };
        let draft_of = |primitive: &Value| &drafts[&material_of(primitive)];
        let sources = self.sources(|primitive| draft_of(primitive).uv_sets);
        let read = threads.map(self.unique.iter().enumerate(), |(index, primitive)| {
            if sources[index] != index {
                return Ok(Vec::new());
            }
            let draft = draft_of(primitive);
            geometry::read(primitive, draft.finish(&bitmaps), draft.uv_sets, buffers)
        });
        let mut built: Vec<_> = read.into_iter().collect::<Result<_, _>>()?;
        for (index, (primitive, source)) in self.unique.iter().zip(sources).enumerate() {
            if source != index {
                let material = draft_of(primitive).finish(&bitmaps);
                let pieces = built[source].iter();
                let pieces = pieces.map(|it| it.with_material(primitive, material.clone()));
                built[index] = pieces.collect();
            }
        }
        Ok(built)
    }

    /// For each, the first that has the same vertices, whatever its material.
    fn sources(&self, uv_sets: impl Fn(&Value) -> [Option<u64>; 2]) -> Vec<usize> {
        let mut known = HashMap::new();
        let source = |(index, &primitive): (usize, &&'a Value)| {
            let keys = ["attributes", "indices", "mode", "targets"].map(|key| &primitive[key]);
            let draco = &primitive["extensions"][DRACO];
            *known
                .entry((keys, draco, uv_sets(primitive)))
                .or_insert(index)
        };
        self.unique.iter().enumerate().map(source).collect()
    }
}

/// A rig in the making.
struct Assembly<'a> {
    hierarchy: &'a Hierarchy<'a>,
    buffers: &'a Buffers<'a>,
    /// The nodes whose weights are animated.
    morphed: HashSet<usize>,
    rig: Rig,
    /// The weights of each node that has its own, and those that the others share by their mesh.
    node_weights: HashMap<usize, Range<usize>>,
    mesh_weights: HashMap<usize, Range<usize>>,
    /// From a skin's index in the file to its index in the rig.
    skins: HashMap<Option<usize>, usize>,
    /// From a mesh's generation, a skin and some weights to the deformation that they make.
    deformations: HashMap<(u64, Option<usize>, Range<usize>), usize>,
}

impl Assembly<'_> {
    fn attach<'a>(
        &mut self,
        shown: &Shown<'_>,
        mesh: usize,
        pieces: impl Iterator<Item = &'a Geometry> + Clone,
    ) -> Result<(), Cause> {
        let targets = pieces.clone().map(|it| it.motion.targets.len()).max();
        let weights = self.weights(shown, mesh, targets.unwrap_or(0))?;
        let instances = self.instances(shown)?;
        for piece in pieces {
            let deformation = self.deformation(shown, piece, weights.clone())?;
            self.buffers
                .allowance
                .take(instances.len(), ATTACHMENT_BYTES)?;
            let attachment = |&node_from_mesh| Attachment {
                mesh: piece.mesh.clone(),
                node: shown.node,
                node_from_mesh,
                deformation,
            };
            self.rig
                .attachments
                .extend(instances.iter().map(attachment));
        }
        Ok(())
    }

    fn weights(
        &mut self,
        shown: &Shown<'_>,
        mesh: usize,
        count: usize,
    ) -> Result<Range<usize>, Cause> {
        let own = shown.json.get("weights");
        let entry = if own.is_some() || self.morphed.contains(&shown.node) {
            self.node_weights.entry(shown.node)
        } else {
            self.mesh_weights.entry(mesh)
        };
        self.buffers.allowance.take(count, size_of::<f32>())?;
        let rest = own.unwrap_or(&self.buffers.json["meshes"][mesh]["weights"]);
        let all = &mut self.rig.weights;
        let range = entry.or_insert_with(|| {
            all.extend((0..count).map(|index| number(&rest[index], 0.0)));
            all.len() - count..all.len()
        });
        Ok(range.clone())
    }

    /// The transforms of `EXT_mesh_gpu_instancing`, or else the identity.
    fn instances(&self, shown: &Shown<'_>) -> Result<Vec<DAffine3>, Cause> {
        let attributes = &shown.json["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
        let read = |name: &str, shape| {
            let elements = attributes
                .get(name)
                .map(|it| self.buffers.elements(it, &[shape]));
            elements.transpose()
        };
        let all = [
            read("TRANSLATION", "VEC3")?,
            read("ROTATION", "VEC4")?,
            read("SCALE", "VEC3")?,
        ];
        let mut counts = all.iter().flatten().map(|it| it.len());
        let count = counts.next().unwrap_or(1);
        if counts.any(|other| other != count) {
            return Err(corrupt("a node's instance attributes differ in length"));
        }
        self.buffers.allowance.take(count, size_of::<DAffine3>())?;
        let instance = |index| {
            let values = all
                .each_ref()
                .map(|it| Some(it.as_ref()?.vec4(index).as_dvec4()));
            let [translation, rotation, scale] = values;
            DAffine3::from_scale_rotation_translation(
                scale.map_or(DVec3::ONE, DVec4::truncate),
                DQuat::from_vec4(rotation.unwrap_or_default().normalize_or(DVec4::W)),
                translation.unwrap_or_default().truncate(),
            )
        };
        Ok((0..count).map(instance).collect())
    }

    fn deformation(
        &mut self,
        shown: &Shown<'_>,
        piece: &Geometry,
        weights: Range<usize>,
    ) -> Result<Option<usize>, Cause> {
        let skin = match (shown.json.get("skin"), piece.last_joint) {
            (Some(index), Some(last_joint)) => Some(self.skin(index, last_joint)?),
            _ => None,
        };
        let is_morphed = piece.motion.targets.iter().any(|it| !it.is_empty());
        if skin.is_none() && !is_morphed {
            return Ok(None);
        }
        let weights = if is_morphed { weights } else { 0..0 };
        let key = (piece.mesh.generation(), skin, weights.clone());
        let next = self.rig.deformations.len();
        let index = *self.deformations.entry(key).or_insert(next);
        if index == next {
            // It is posed at rest, and into two more buffers as it plays.
            let vertices = piece.mesh.vertices().len();
            self.buffers
                .allowance
                .take(vertices, 3 * size_of::<Vertex>())?;
            self.rig.deformations.push(Deformation {
                mesh: piece.mesh.clone(),
                motion: piece.motion.clone(),
                skin,
                weights,
            });
        }
        Ok(Some(index))
    }

    fn skin(&mut self, index: &Value, last_joint: u16) -> Result<usize, Cause> {
        let next = self.rig.skins.len();
        let skin = *self.skins.entry(as_index(index)).or_insert(next);
        if skin == next {
            let json = required(&self.buffers.json["skins"], index, "skin")?;
            self.rig
                .skins
                .push(skins::read(json, self.hierarchy, self.buffers)?);
        }
        let joints = self.rig.skins[skin].len();
        if usize::from(last_joint) >= joints {
            return Err(corrupt(format!(
                "a vertex follows joint {last_joint}, and its skin has only {joints}"
            )));
        }
        Ok(skin)
    }
}
