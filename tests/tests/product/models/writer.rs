//! Writes small glTF models, and opens them.

use std::time::Duration;

use glam::DVec3;
use serde_json::{Value, json};
use tidemark_core::components::{GlobalTransform, MeshInstance};
use tidemark_core::hecs::World;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::systems;
use tidemark_tests::runtime;
use tidemark_tests::writers::glb;

#[derive(Clone)]
pub(super) struct Writer {
    pub(super) json: Value,
    data: Vec<u8>,
}

impl Writer {
    /// One node, whose mesh is the triangle from the origin to +x and +y. Its positions are
    /// accessor 0.
    pub(super) fn triangle() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [],
            "bufferViews": [],
        });
        let mut writer = Self {
            json,
            data: Vec::new(),
        };
        writer.floats("VEC3", &[0., 0., 0., 1., 0., 0., 0., 1., 0.]);
        writer
    }

    pub(super) fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub(super) fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len() });
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub(super) fn accessor<T: bytemuck::Pod>(
        &mut self,
        code: u32,
        shape: &str,
        numbers: &[T],
    ) -> usize {
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        let view = self.view(bytemuck::cast_slice(numbers));
        let count = numbers.len() / width;
        let accessor =
            json!({ "bufferView": view, "componentType": code, "type": shape, "count": count });
        self.push("accessors", accessor)
    }

    pub(super) fn floats(&mut self, shape: &str, numbers: &[f32]) -> usize {
        self.accessor(5126, shape, numbers)
    }

    /// Makes this file the base colour of the triangle.
    pub(super) fn texture(&mut self, file: &[u8]) {
        self.json["images"] = json!([{ "bufferView": self.view(file) }]);
        self.json["textures"] = json!([{ "source": 0 }]);
        self.json["materials"] =
            json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
        self.primitive()["material"] = 0.into();
    }

    /// Adds an animation with one track.
    pub(super) fn animate(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[f32],
    ) {
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let input = self.floats("SCALAR", times);
        let output = self.floats(shape, values);
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([]);
        }
        let animation = json!({
            "name": path,
            "channels": [{ "sampler": 0, "target": { "node": node, "path": path } }],
            "samplers": [{ "input": input, "output": output, "interpolation": interpolation }],
        });
        self.push("animations", animation);
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.data.len() }]);
        glb(&json, &self.data)
    }

    /// A world with the model alone. `keys` follow it in its scene file.
    pub(super) fn open(&self, keys: &str) -> Result<World, String> {
        let scene = format!("[[entity]]\nmodel = 'model'\n{keys}");
        open_scene(&scene, &[("model", &self.bytes())])
    }
}

pub(super) fn library(files: &[(&str, &[u8])]) -> Library {
    let files = files
        .iter()
        .map(|&(name, bytes)| (name.into(), bytes.into()));
    Library::in_memory(&runtime(), files.collect())
}

pub(super) fn open_scene(scene: &str, files: &[(&str, &[u8])]) -> Result<World, String> {
    Scene::from_toml("scene", format!("version = 1\n{scene}").as_bytes())
        .and_then(|mut scene| scene.spawn(&mut library(files), true))
        .map_err(|error| error.to_string())
}

/// Every vertex of a world, in the world's frame, at a time.
pub(super) fn vertices_at(world: &mut World, seconds: f64) -> Vec<DVec3> {
    systems::seek(world, Duration::from_secs_f64(seconds), &runtime());
    let mut all = Vec::new();
    for (instance, global) in world.query_mut::<(&MeshInstance, &GlobalTransform)>() {
        let positions = instance
            .mesh
            .vertices()
            .iter()
            .map(|it| it.position.as_dvec3());
        all.extend(positions.map(|it| global.affine().transform_point3(it)));
    }
    all
}

#[track_caller]
pub(super) fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(
        found.abs_diff_eq(expected.into(), 1e-5),
        "{found} is not {expected:?}"
    );
}
