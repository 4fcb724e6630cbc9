//! The tree of nodes, and which of them the default scene shows.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;
use serde_json::Value;

use super::container::{as_index, bad, items};
use crate::model::{Node, Trs};
use crate::{Cause, corrupt};

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    children: Vec<usize>,
    mesh: Option<usize>,
    matrix: Option<[f64; 16]>,
    translation: Option<DVec3>,
    rotation: Option<DVec4>,
    scale: Option<DVec3>,
}

/// A node that the default scene shows.
pub(super) struct Shown<'a> {
    /// Its index in [`Hierarchy::nodes`].
    pub(super) node: usize,
    pub(super) mesh: Option<usize>,
    pub(super) json: &'a Value,
}

/// Every node of a file, since one outside the scene may still be a joint.
pub(super) struct Hierarchy<'a> {
    /// Each comes after its parent.
    pub(super) nodes: Vec<Node>,
    pub(super) shown: Vec<Shown<'a>>,
    /// From a node's index in the file to its index in `nodes`.
    places: Vec<Option<usize>>,
}

fn not_a_tree() -> Cause {
    corrupt("its nodes do not form a tree")
}

impl<'a> Hierarchy<'a> {
    pub(super) fn read(json: &'a Value) -> Result<Self, Cause> {
        let written = items(&json["nodes"]).map(Written::deserialize);
        let written: Vec<_> = written.collect::<Result<_, _>>().map_err(bad)?;
        let mut is_root = vec![true; written.len()];
        for &child in written.iter().flat_map(|it| &it.children) {
            *is_root.get_mut(child).ok_or_else(not_a_tree)? = false;
        }
        let all_roots = (0..written.len()).filter(|&index| is_root[index]);
        let scene = json["scenes"].get(as_index(&json["scene"]).unwrap_or(0));
        let scene_roots = match scene {
            Some(scene) => Option::<Vec<usize>>::deserialize(&scene["nodes"])
                .map_err(bad)?
                .unwrap_or_default(),
            // Some writers name scene 0, and list none.
            None if items(&json["scenes"]).next().is_some() => {
                return Err(corrupt("its default scene is not there"));
            }
            None => all_roots.clone().collect(),
        };

        let mut hierarchy = Self {
            nodes: Vec::new(),
            shown: Vec::new(),
            places: vec![None; written.len()],
        };
        for &root in scene_roots.iter().rev() {
            hierarchy.add_tree(root, true, &written, json)?;
        }
        for root in all_roots {
            if hierarchy.places[root].is_none() {
                hierarchy.add_tree(root, false, &written, json)?;
            }
        }
        // What no root leads to is on a cycle.
        if hierarchy.nodes.len() < written.len() {
            return Err(not_a_tree());
        }
        Ok(hierarchy)
    }

    /// Some writers share nodes between scenes under different roots, which does no harm outside
    /// the one that is drawn.
    fn add_tree(
        &mut self,
        root: usize,
        is_in_scene: bool,
        written: &[Written],
        json: &'a Value,
    ) -> Result<(), Cause> {
        let mut pending = vec![(root, None, is_in_scene)];
        while let Some((index, parent, is_parent_shown)) = pending.pop() {
            let node = self.nodes.len();
            match self.places.get_mut(index) {
                Some(place @ None) => *place = Some(node),
                Some(_) if !is_in_scene => continue,
                _ => return Err(not_a_tree()),
            }
            let json = &json["nodes"][index];
            let is_shown =
                is_parent_shown && json["extensions"]["KHR_node_visibility"]["visible"] != false;
            self.nodes.push(written[index].node(parent));
            if is_shown {
                let mesh = written[index].mesh;
                self.shown.push(Shown { node, mesh, json });
            }
            let children = written[index].children.iter();
            pending.extend(children.map(|&child| (child, Some(node), is_shown)));
        }
        Ok(())
    }

    /// The index in [`nodes`](Self::nodes) of the node that the file names so.
    pub(super) fn find(&self, index: &Value) -> Option<usize> {
        *self.places.get(as_index(index)?)?
    }

    /// Each mesh of the default scene, with its global transform at rest.
    pub(super) fn placed_meshes(&self) -> Vec<(usize, DAffine3)> {
        let mut globals: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let outer = node.parent.map_or(DAffine3::IDENTITY, |it| globals[it]);
            globals.push(outer * node.matrix.unwrap_or_else(|| node.rest.affine()));
        }
        let placed = |shown: &Shown<'_>| Some((shown.mesh?, globals[shown.node]));
        self.shown.iter().filter_map(placed).collect()
    }
}

impl Written {
    fn node(&self, parent: Option<usize>) -> Node {
        let matrix = self.matrix.as_ref().map(DMat4::from_cols_array);
        let matrix = matrix.map(DAffine3::from_mat4);
        // The specification forbids animating a node that has a matrix, but writers do it.
        let (scale, rotation, translation) = match matrix {
            Some(matrix) => matrix.to_scale_rotation_translation(),
            None => (
                self.scale.unwrap_or(DVec3::ONE),
                DQuat::from_vec4(self.rotation.unwrap_or_default()),
                self.translation.unwrap_or_default(),
            ),
        };
        let rest = Trs {
            translation,
            rotation: DQuat::from_vec4(DVec4::from(rotation).normalize_or(DVec4::W)),
            scale,
        };
        Node {
            parent,
            rest,
            matrix,
        }
    }
}
