//! What the reader makes of accessors, primitives, materials and extensions, and what it refuses.

use std::collections::HashSet;

use glam::{UVec2, Vec2, Vec3};
use proptest::prelude::*;
use serde_json::{Value, json};
use tidemark_core::Versioned;
use tidemark_core::components::{MeshInstance, omissions, single};
use tidemark_core::formats::png_bytes;
use tidemark_core::mesh::Mesh;
use tidemark_layout::materials::{MAP_COLOUR, MAP_EMISSION, MAP_METAL_ROUGH};
use tidemark_tests::seeded;

use super::animation::skinned;
use super::writer::{Writer, assert_near, library, open_scene, vertices_at};

fn mesh_of(model: &Writer) -> Versioned<Mesh> {
    single::<MeshInstance>(&model.open("").unwrap())
        .unwrap()
        .mesh
}

fn picture() -> Vec<u8> {
    png_bytes([3, 2], &[[255, 0, 0, 51]; 6]).unwrap()
}

#[test]
fn quantised_and_sparse_positions_are_decoded() {
    let mut model = Writer::triangle();
    let positions = model.accessor::<i16>(5122, "VEC3", &[0, 0, 0, 32767, 0, 0, 0, -32768, 0]);
    let indices = model.view(&[0]);
    let values = model.view(bytemuck::bytes_of(&[0i16, 0, 32767]));
    model.json["accessors"][positions]["normalized"] = true.into();
    model.json["accessors"][positions]["sparse"] = json!({
        "count": 1,
        "indices": { "bufferView": indices, "componentType": 5121 },
        "values": { "bufferView": values },
    });
    model.primitive()["attributes"] = json!({ "POSITION": positions, "_HEAT": 0 });
    let found = Vec::from_iter(mesh_of(&model).vertices().iter().map(|it| it.position));
    assert_eq!(found, [Vec3::Z, Vec3::X, Vec3::NEG_Y]);

    model.json["accessors"][positions]
        .as_object_mut()
        .unwrap()
        .remove("bufferView");
    assert_eq!(mesh_of(&model).bounds(), [Vec3::ZERO, Vec3::Z]);
}

#[test]
fn every_mode_gives_its_points_lines_or_triangles() {
    let mut model = Writer::triangle();
    model.primitive()["indices"] = model.accessor::<u8>(5121, "SCALAR", &[0, 1, 2, 1]).into();
    let expected: [&[[u32; 3]]; 7] = [
        &[[0; 3], [1; 3], [2; 3], [1; 3]],
        &[[0, 1, 1], [2, 1, 1]],
        &[[0, 1, 1], [1, 2, 2], [2, 1, 1], [1, 0, 0]],
        &[[0, 1, 1], [1, 2, 2], [2, 1, 1]],
        &[[0, 1, 2]],
        &[[0, 1, 2], [1, 1, 2]],
        &[[1, 2, 0], [2, 1, 0]],
    ];
    for (mode, expected) in expected.into_iter().enumerate() {
        model.primitive()["mode"] = mode.into();
        let mesh = mesh_of(&model);
        // A point or a line is two triangles.
        let firsts = mesh
            .triangles()
            .iter()
            .step_by(if mode < 4 { 2 } else { 1 });
        assert_eq!(Vec::from_iter(firsts.copied()), expected, "mode {mode}");
    }
}

#[test]
fn a_meshopt_view_is_decoded() {
    let mut model = Writer::triangle();
    // A header, each index's zigzag difference from the last times two, and a tail.
    let indices = model.accessor::<u8>(5121, "SCALAR", &[0xd1, 8, 2, 2, 0, 0, 0, 0]);
    model.primitive()["indices"] = indices.into();
    model.json["accessors"][indices]["componentType"] = 5125.into();
    model.json["accessors"][indices]["count"] = 3.into();
    let packed = json!({ "buffer": 0, "byteOffset": 36, "byteLength": 8, "byteStride": 4, "count": 3, "mode": "INDICES" });
    model.json["bufferViews"][1] = json!({ "buffer": 1, "byteLength": 12, "extensions": { "KHR_meshopt_compression": packed } });
    assert_eq!(mesh_of(&model).triangles(), [[2, 1, 0]]);
}

#[test]
fn instances_share_one_mesh() {
    let mut model = Writer::triangle();
    let translations = model.floats("VEC3", &Vec::from_iter((0..3000).map(|it| it as f32)));
    model.json["nodes"][0]["scale"] = json!([2, 1, 1]);
    model.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] =
        json!({ "TRANSLATION": translations });
    let mut world = model.open("").unwrap();
    let vertices = vertices_at(&mut world, 0.0);
    assert_eq!(vertices.len(), 3000);
    assert_near(vertices[4], [8., 4., 5.]);
    let meshes = world.query_mut::<&MeshInstance>().into_iter();
    assert_eq!(
        HashSet::<u64>::from_iter(meshes.map(|it| it.mesh.generation())).len(),
        1
    );
}

#[test]
fn primitives_that_differ_only_in_material_share_their_vertices() {
    let mut model = Writer::triangle();
    let colour =
        |red: f32| json!({ "pbrMetallicRoughness": { "baseColorFactor": [red, 0, 0, 1] } });
    model.json["materials"] = json!([colour(0.25), colour(0.5)]);
    let primitive = |material| json!({ "attributes": { "POSITION": 0 }, "material": material });
    model.json["meshes"][0]["primitives"] = json!([primitive(0), primitive(1)]);
    let mut world = model.open("").unwrap();
    let parts = Vec::from_iter(world.query_mut::<&MeshInstance>());
    let [first, second] = [0, 1].map(|index| &parts[index].mesh);
    assert!(std::ptr::eq(first.vertices(), second.vertices()));
    let reds = [first, second].map(|mesh| mesh.material.factors.colour.x);
    assert_eq!(reds, [0.25, 0.5]);
}

#[test]
fn maps_keep_their_shape_and_share_one_decoding() {
    let mut webp = Vec::new();
    let encoder = image_webp::WebPEncoder::new(&mut webp);
    encoder
        .encode(
            [[255, 0, 0, 51]; 6].as_flattened(),
            3,
            2,
            image_webp::ColorType::Rgba8,
        )
        .unwrap();
    for file in [picture(), webp] {
        let mut model = Writer::triangle();
        model.texture(&file);
        let moved = json!({ "KHR_texture_transform": { "texCoord": 3, "offset": [0.5, 0] } });
        model.json["materials"][0]["emissiveTexture"] = json!({ "index": 0, "extensions": moved });
        model.primitive()["attributes"]["TEXCOORD_3"] = model.floats("VEC2", &[0.25; 6]).into();
        let mesh = mesh_of(&model);
        let map = |slot: u32| mesh.material.maps[slot as usize].clone().unwrap();
        let [colour, emission] = [MAP_COLOUR, MAP_EMISSION].map(map);
        assert_eq!(colour.bitmap.size(), UVec2::new(3, 2));
        assert_eq!(colour.bitmap.texels()[0], [255, 0, 0, 114]);
        assert_eq!(colour.bitmap.generation(), emission.bitmap.generation());
        assert!(emission.uses_second_uv && !colour.uses_second_uv);
        assert_eq!(emission.transform.translation, Vec2::X / 2.0);
        assert_eq!(mesh.vertices()[0].second_uv, Vec2::splat(0.25));
    }
}

#[test]
fn specular_glossiness_becomes_a_dielectric() {
    let mut model = Writer::triangle();
    model.texture(&picture());
    model.json["materials"][0]["extensions"]["KHR_materials_pbrSpecularGlossiness"] = json!({
        "diffuseFactor": [0.5, 0.25, 0, 1],
        "specularFactor": [0.5, 0.5, 0.25],
        "specularGlossinessTexture": { "index": 0 },
    });
    let material = mesh_of(&model).material.clone();
    assert_eq!(
        (material.factors.metallic, material.factors.colour.y),
        (0.0, 0.25)
    );
    assert_eq!(material.factors.specular_colour, Vec3::new(0.5, 0.5, 0.25));
    let roughness = material.maps[MAP_METAL_ROUGH as usize].as_ref().unwrap();
    assert_eq!(roughness.bitmap.texels()[0][1], 255 - 51);
}

#[test]
fn what_is_left_out_is_named_once() {
    let mut model = Writer::triangle();
    assert_eq!(omissions(&model.open("").unwrap()), None);
    model.json["extensionsUsed"] = json!([
        "KHR_materials_sheen",
        "KHR_materials_iridescence",
        "ACME_fur"
    ]);
    model.json["extensionsRequired"] = json!(["KHR_materials_iridescence"]);
    let twice = model.open("[[entity]]\nmodel = 'model'").unwrap();
    assert_eq!(
        omissions(&twice).unwrap(),
        "left out of the model: ACME_fur, KHR_materials_iridescence"
    );
}

#[test]
fn a_picture_may_leave_the_folder_only_for_the_hosts_root() {
    let mut model = Writer::triangle();
    model.texture(&picture());
    model.json["images"][0] = json!({ "uri": "../textures/card.png" });
    let files = [
        ("kit/models/a.glb", &model.bytes()[..]),
        ("kit/textures/card.png", &picture()),
    ];
    let name = files[0].0;
    assert!(library(&files).with_picture_root("kit").model(name).is_ok());
    for mut confined in [
        library(&files),
        library(&files).with_picture_root("kit/models"),
    ] {
        let message = confined.model(name).unwrap_err().to_string();
        assert!(message.contains("outside its folder"), "{message}");
    }
}

#[track_caller]
#[test]
fn an_integer_may_be_written_with_a_fraction() {
    let mut model = Writer::triangle();
    model.json["accessors"][0]["count"] = 3.0.into();
    model.json["nodes"][0]["mesh"] = 0.0.into();
    model.primitive()["mode"] = 0.0.into();
    // Three points, each of two triangles.
    assert_eq!(mesh_of(&model).triangles().len(), 6);
}

#[test]
fn a_missing_scene_or_a_later_version_is_refused() {
    let mut model = Writer::triangle();
    model.json["scene"] = 1.into();
    assert_refused(&model, "default scene");
    model.json["asset"]["minVersion"] = "2.1".into();
    assert_refused(&model, "glTF 2.1");
}

fn assert_refused(model: &Writer, cause: &str) {
    let message = model.open("").err().unwrap();
    assert!(
        message.starts_with("model: ") && message.contains(cause),
        "{message}"
    );
}

#[test]
fn a_model_that_lies_is_refused_by_name() {
    let zeros = json!({ "componentType": 5126, "type": "VEC3", "count": 4_000_000_000u32 });
    let cases: [(&str, Value, &str); 8] = [
        (
            "/skins/0/joints",
            json!([1]),
            "joint 1, and its skin has only 1",
        ),
        ("/skins/0/joints/1", json!(7), "node 7, which is not there"),
        ("/nodes/2", json!({ "children": [1] }), "tree"),
        ("/nodes/0/mesh", json!(3), "mesh 3"),
        ("/accessors/0", zeros, "too much for a file of its length"),
        ("/accessors/2/count", json!(2), "differ in length"),
        ("/bufferViews/0/byteLength", json!(1u64 << 40), "cut off"),
        ("/asset/version", json!("1.0"), "glTF version 1"),
    ];
    for (pointer, value, cause) in cases {
        let mut model = skinned();
        *model.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(&model, cause);
    }
}

#[test]
fn a_decoder_bomb_is_refused_before_it_is_decoded() {
    let packed = |count: u32| {
        let mut model = Writer::triangle();
        model.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] = json!({ "buffer": 0, "byteLength": 36, "byteStride": 12, "count": count, "mode": "ATTRIBUTES" });
        model
    };
    assert_refused(&packed(u32::MAX), "too much");
    assert_refused(&packed(3), "meshopt data cannot be decoded");

    let mut draco = Writer::triangle();
    draco.primitive()["extensions"]["KHR_draco_mesh_compression"] =
        json!({ "bufferView": 0, "attributes": { "POSITION": 0 } });
    assert_refused(&draco, "Draco data cannot be decoded");

    let ktx2 = |side: u32, inflated: u32| {
        let mut words = [0; 26];
        words[5..7].fill(side);
        words[24] = inflated;
        let mut file = bytemuck::bytes_of(&words).to_vec();
        file[..8].copy_from_slice(b"\xabKTX 20\xbb");
        let mut model = Writer::triangle();
        model.texture(&file);
        model
    };
    assert_refused(&ktx2(60_000, 0), "60000x60000");
    assert_refused(&ktx2(16_384, 0), "MiB of textures");
    assert_refused(&ktx2(4, u32::MAX), "claims more data");
    assert_refused(&ktx2(4, 0), "KTX2 data cannot be decoded");
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_damaged_rig_never_panics(at: prop::sample::Index, byte: u8) {
        let mut file = skinned().bytes();
        let place = at.get_mut(&mut file);
        *place = if place.is_ascii_digit() { b'0' + byte % 10 } else { byte };
        match open_scene("[[entity]]\nmodel = 'model'", &[("model", &file)]) {
            Ok(mut world) => prop_assert!(!vertices_at(&mut world, 0.7).is_empty()),
            Err(message) => prop_assert!(message.starts_with("model: ")),
        }
    }
}
