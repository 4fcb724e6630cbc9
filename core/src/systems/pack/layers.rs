//! The passes that draw scans and meshes, from any viewpoint.

use std::collections::HashMap;

use glam::DVec3;
use hecs::World;
use tidemark_layout::meshes::{Instance, Lighting, ShadowCascade};

use crate::graph::{Cascades, DepthKinds, FrameGraph, Handle, Layer, Purpose, ShadowMap};
use crate::mesh::Mesh;
use crate::systems::sort::{MeshInstances, View, Views};
use crate::{Size, Versioned};

/// Lists every mesh of the world once, and every instance.
#[derive(Default)]
pub(in crate::systems) struct MeshTable {
    used: Vec<Versioned<Mesh>>,
    instances: Vec<Instance>,
    /// From a mesh's generation to its index.
    indices: HashMap<u64, u32>,
}

impl MeshTable {
    /// Each list keeps its generation, and so its GPU buffer, until it changes.
    pub(super) fn pack(&mut self, world: &World, anchor: DVec3, graph: &mut FrameGraph) {
        let instances = &mut self.instances;
        let used = &mut self.used;
        let mut last = (0, 0);
        instances.clear();
        self.indices.clear();
        instances.extend(
            world
                .query::<MeshInstances<'_>>()
                .iter()
                .map(|(instance, global)| {
                    if last.0 != instance.mesh.generation() {
                        let index = self
                            .indices
                            .entry(instance.mesh.generation())
                            .or_insert_with(|| {
                                used.push(instance.mesh.clone());
                                used.len() as u32 - 1
                            });
                        last = (instance.mesh.generation(), *index);
                    }
                    let glam::Mat3 {
                        x_axis,
                        y_axis,
                        z_axis,
                    } = global.axes;
                    let [red, green, blue] = instance.colour.into();
                    Instance {
                        x_axis,
                        y_axis,
                        z_axis,
                        origin: (global.origin - anchor).as_vec3(),
                        mesh: last.1,
                        red,
                        green,
                        blue,
                    }
                }),
        );
        if bytemuck::cast_slice::<_, u32>(instances)
            != bytemuck::cast_slice::<_, u32>(&graph.instances)
        {
            std::mem::swap(graph.instances.edit(), instances);
        }
        if !used
            .iter()
            .map(Versioned::generation)
            .eq(graph.meshes.iter().map(Versioned::generation))
        {
            graph.meshes = Versioned::new(used.clone());
        }
        used.clear();
    }
}

/// The light that all of a frame's layers share.
pub(super) struct Layers {
    pub(super) lighting: Lighting,
    shadows: Option<Handle<ShadowMap>>,
}

impl Layers {
    /// Adds the shadows to `lighting`.
    pub(super) fn new(mut lighting: Lighting, views: &Views, graph: &mut FrameGraph) -> Self {
        let mut cascades = Cascades::default();
        let in_use = views
            .shadows
            .iter()
            .filter_map(|it| Some((it.view.meshes.as_ref()?, it.far)));
        for (index, (seen, far)) in in_use.enumerate() {
            lighting.cascades[index] = ShadowCascade {
                eye: seen.view.eye,
                far,
            };
            lighting.cascade_count += 1;
            lighting.shadow_right = seen.view.right;
            lighting.shadow_down = seen.view.down;
            lighting.shadow_forward = seen.view.forward;
            lighting.shadow_side = seen.view.size.x;
            lighting.shadow_focal_px = seen.view.focal_px;
            cascades[index] = Some(seen.clone());
        }
        let shadows = (lighting.cascade_count > 0)
            .then(|| graph.shadows(Size::square(lighting.shadow_side), cascades));
        Self { lighting, shadows }
    }

    /// For layers of which only the transmittance is read.
    pub(super) fn without_shadows(&self) -> Self {
        Self {
            lighting: Lighting {
                cascade_count: 0,
                ..self.lighting
            },
            shadows: None,
        }
    }

    pub(super) fn draw(
        &self,
        graph: &mut FrameGraph,
        purpose: Purpose,
        view: &View,
        depths: DepthKinds,
    ) -> Handle<Layer> {
        let size = view
            .viewpoint
            .map_or(graph.size, |viewpoint| viewpoint.size);
        let opaque = view
            .meshes
            .clone()
            .map(|seen| graph.opaque(purpose, size, seen, self.lighting, self.shadows));
        graph.splats(purpose, size, view.scans.clone(), opaque, depths)
    }

    /// `None` if the view sees nothing.
    pub(super) fn draw_if_seen(
        &self,
        graph: &mut FrameGraph,
        purpose: Purpose,
        view: &View,
        depths: DepthKinds,
    ) -> Option<Handle<Layer>> {
        (view.meshes.is_some() || view.scans.iter().any(|it| !it.chunks.is_empty()))
            .then(|| self.draw(graph, purpose, view, depths))
    }
}
