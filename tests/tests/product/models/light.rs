//! Environments, and a model's own lights, from a scene file to the picture.

use serde_json::json;
use tidemark_core::Size;
use tidemark_core::colour::display_from_linear;
use tidemark_core::hecs::World;
use tidemark_core::scene::Scene;
use tidemark_tests::{Rig, draw, on_every_backend};

use super::writer::{Writer, open_scene};

on_every_backend!([
    an_environment_lights_meshes_and_stands_behind_them,
    a_scene_turns_a_models_light_on
]);

/// A 16×8 Radiance picture of radiance ½: red toward −z, and green toward +z. Even rows are
/// run-length encoded.
fn two_sides() -> Vec<u8> {
    let flat = [[[128, 0, 0, 128]; 8], [[0, 128, 0, 128]; 8]];
    let runs = [
        2, 2, 0, 16, 136, 128, 136, 0, 136, 0, 136, 128, 2, 0, 0, 142, 0, 144, 128,
    ];
    let rows = [&runs, flat.as_flattened().as_flattened()]
        .concat()
        .repeat(4);
    [
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8 +X 16\n",
        &rows[..],
    ]
    .concat()
}

/// A white box, seen from +z.
fn lit_box(keys: &str, file: &[u8]) -> Result<World, String> {
    let scene = format!(
        "camera.eye = [0, 0, 4]\nentity = [{{ shape = 'box' }}]\n\
         [light]\nsun = 0\nambient = 0\nenvironment = 'sky'\n{keys}"
    );
    open_scene(&scene, &[("sky", file)])
}

#[track_caller]
fn assert_radiance(pixel: [u8; 4], expected: [f32; 3]) {
    for (found, expected) in pixel.into_iter().zip(expected) {
        let expected = 255.0 * display_from_linear(expected);
        assert!(
            (f32::from(found) - expected).abs() < 3.5,
            "{pixel:?}: {expected}"
        );
    }
}

fn an_environment_lights_meshes_and_stands_behind_them(rig: &Rig) {
    let cases = [
        ("", [0.0, 0.5, 0.0], [0.5, 0.0, 0.0]),
        (
            "environment_rotation = 180\nenvironment_strength = 0.5",
            [0.25, 0.0, 0.0],
            [0.0, 0.25, 0.0],
        ),
        // Turned a quarter anticlockwise, green is toward +x, so red is on the left.
        (
            "environment_rotation = 90\nexposure = 2",
            [0.5, 0.5, 0.0],
            [1.0, 0.0, 0.0],
        ),
    ];
    for (keys, front, behind_left) in cases {
        let world = lit_box(
            &format!("environment_background = true\n{keys}"),
            &two_sides(),
        );
        let pixels = draw(world.unwrap(), Size::new(32, 32).unwrap(), rig.backend()).pixels;
        assert_radiance(pixels[16 * 32 + 16], front);
        assert_radiance(pixels[16 * 32], behind_left);
    }
}

#[test]
fn a_snapshot_keeps_the_environment_and_a_bad_one_is_refused() {
    let world = lit_box(
        "environment_rotation = 30\ntone_mapping = 'aces'",
        &two_sides(),
    )
    .unwrap();
    let text = Scene::snapshot(&world, Size::default()).unwrap().to_toml();
    let expected = "environment = \"sky\"\nenvironment_rotation = 30.0\ntone_mapping = \"aces\"";
    assert!(text.contains(expected), "{text}");

    let cases: [(&[u8], &str); 4] = [
        (&two_sides()[..200], "cut off"),
        (b"#?RADIANCE\n\n-Y 9000 +X 9000\n", "claims 9000x9000"),
        (
            b"\x76\x2f\x31\x01\x02\0\0\0",
            "OpenEXR data cannot be decoded",
        ),
        (b"\x89PNG", "not an OpenEXR or Radiance"),
    ];
    for (file, cause) in cases {
        let message = lit_box("", file).err().unwrap();
        assert!(
            message.starts_with("sky: ") && message.contains(cause),
            "{message}"
        );
    }
}

fn a_scene_turns_a_models_light_on(rig: &Rig) {
    let mut model = Writer::triangle();
    let matt = json!({ "KHR_materials_specular": { "specularFactor": 0 } });
    model.json["materials"] =
        json!([{ "pbrMetallicRoughness": { "metallicFactor": 0 }, "extensions": matt }]);
    model.primitive()["material"] = 0.into();
    // From 2 away, 2π candelas give a white surface a radiance of ½.
    let lamp = json!({ "type": "spot", "color": [1, 0, 0], "intensity": std::f32::consts::TAU });
    model.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([lamp]);
    model.json["nodes"] = json!([
        { "mesh": 0, "children": [1] },
        { "translation": [0.25, 0.25, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } },
    ]);
    for (is_on, red) in [(false, 0.0), (true, 0.5)] {
        let keys = format!(
            "lights = {is_on}\n[light]\nsun = 0\nambient = 0\n\
             [camera]\neye = [0.25, 0.25, 1]\ntarget = [0.25, 0.25, 0]"
        );
        let frame = draw(
            model.open(&keys).unwrap(),
            Size::new(15, 15).unwrap(),
            rig.backend(),
        );
        assert_radiance(frame.pixels[7 * 15 + 7], [red, 0.0, 0.0]);
    }
}
