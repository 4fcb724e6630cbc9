//! glTF models.

mod animation;
mod light;
mod reading;
mod samples;
mod writer;

use std::io::{self, Cursor};

use proptest::prelude::*;
use serde_json::{Value, json};
use tidemark_core::scene::{File, Library};
use tidemark_core::{Frame, Runtime, Size};
use tidemark_tests::writers::glb;
use tidemark_tests::{Rig, draw, on_every_backend, seeded};

/// An unlit square of side 2 that faces +z, textured red and green over blue and white. Its node
/// halves it, and flattens z altogether.
fn square() -> (Value, Vec<u8>) {
    let floats: [f32; 20] = [
        -1., 1., 0., -1., -1., 0., 1., 1., 0., 1., -1., 0., 0., 0., 0., 1., 1., 0., 1., 1.,
    ];
    let mut data = [bytemuck::bytes_of(&floats), &[0, 1, 2, 3]].concat();
    let mut encoder = png::Encoder::new(&mut data, 2, 2);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255])
        .unwrap();
    let view = |start: usize, end: usize| json!({ "buffer": 0, "byteOffset": start, "byteLength": end - start });
    let json = json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_materials_unlit"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "children": [1], "scale": [0.5, 0.5, 0] }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0, "mode": 5 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "extensions": { "KHR_materials_unlit": {} } }],
        "textures": [{ "source": 0, "sampler": 0 }],
        "samplers": [{ "wrapS": 33071, "wrapT": 33648 }],
        "images": [{ "bufferView": 3, "mimeType": "image/png" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [-1, -1, 0], "max": [1, 1, 0] },
            { "bufferView": 1, "componentType": 5126, "count": 4, "type": "VEC2" },
            { "bufferView": 2, "componentType": 5121, "count": 4, "type": "SCALAR" },
        ],
        "bufferViews": [view(0, 48), view(48, 80), view(80, 84), view(84, data.len())],
        "buffers": [{ "byteLength": data.len() }],
    });
    (json, data)
}

/// Opens `models/square`, which has `models/my data.bin` beside it.
fn open(file: &[u8], data: &[u8]) -> Result<tidemark_core::hecs::World, String> {
    let runtime = Runtime::default();
    let files = [
        ("models/square", file.to_vec()),
        ("models/my data.bin", data.to_vec()),
    ];
    let mut library = Library::new(&runtime, move |name| -> io::Result<Box<dyn File>> {
        Ok(Box::new(Cursor::new(
            files
                .iter()
                .find(|it| it.0 == name)
                .ok_or(io::ErrorKind::NotFound)?
                .1
                .to_vec(),
        )))
    });
    let mut scene = library
        .scene("models/square")
        .map_err(|error| error.to_string())?;
    scene.camera.eye = Some(glam::DVec3::Z);
    scene.camera.fov = Some(90.0);
    // Prefiltering it would be most of each case of a property test.
    scene.light.environment = None;
    scene
        .spawn(&mut library, true)
        .map_err(|error| error.to_string())
}

on_every_backend!([a_textured_model_stands_the_right_way_up]);

fn a_textured_model_stands_the_right_way_up(rig: &Rig) {
    let (mut json, data) = square();
    let binary = glb(&json, &data);
    json["buffers"][0]["uri"] = "my%20data.bin".into();
    for file in [binary, json.to_string().into()] {
        let Frame { pixels, .. } = draw(
            open(&file, &data).unwrap(),
            Size::new(40, 40).unwrap(),
            rig.backend(),
        );
        let corners =
            [(10, 10), (29, 10), (10, 29), (29, 29), (9, 20)].map(|(x, y)| pixels[y * 40 + x]);
        assert_eq!(
            corners,
            [
                [255, 0, 0, 255],
                [0, 255, 0, 255],
                [0, 0, 255, 255],
                [255; 4],
                [7, 8, 15, 255]
            ]
        );
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let cases = [
        (
            "/extensionsRequired/0",
            json!("EXT_texture_avif"),
            "EXT_texture_avif",
        ),
        ("/accessors/0/count", json!(4_000_000_000u32), "accessor 0"),
        ("/accessors/0/count", json!(3), "index past"),
        ("/nodes/1", json!({ "children": [0] }), "tree"),
        (
            "/buffers/0",
            json!({ "byteLength": 4, "uri": "../secret.bin" }),
            "outside its folder",
        ),
    ];
    for (pointer, value, cause) in cases {
        let (mut json, data) = square();
        *json.pointer_mut(pointer).unwrap() = value;
        let message = open(&glb(&json, &data), &data).err().unwrap();
        assert!(
            message.starts_with("models/square: ") && message.contains(cause),
            "{message}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_wrong_digit_never_panics(at: prop::sample::Index, digit in b'0'..=b'9') {
        let (json, data) = square();
        let mut file = glb(&json, &data);
        let digits: Vec<_> = (0..file.len()).filter(|&index| file[index].is_ascii_digit()).collect();
        file[*at.get(&digits)] = digit;
        prop_assert!(open(&file, &data).err().is_none_or(|message| message.starts_with("models/square: ")));
    }
}
