//! `publish`. The page's own tests open such a site in a browser.

use std::fs;

use serde_json::json;
use tidemark_core::formats::png_bytes;
use tidemark_profiling::psnr;

use crate::shell::Shell;

const SCENE: &str = "version = 1
camera = { eye = [0.5, 1, 4], target = [0, 0, 0] }
[[entity]]
scan = 'scan.ply'
up_axis = 'z'
crop = [-9, -9, -9, 0, 9, 9]
rotation = [0, 30, 0]
[[entity]]
model = 'kit/models/card.gltf'
position = [0.5, 0, 0]";

/// With a stand-in for the built page, and a model that names a picture outside its folder.
fn shell() -> Shell {
    let shell = Shell::new();
    for name in ["tidemark_web_bg.wasm", "codecs/a.wasm", "private.spz"] {
        shell.write(&format!("web/{name}"), "");
    }
    let corners = [0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let data = corners.map(f32::to_le_bytes).concat();
    shell.write("kit/models/card.bin", data);
    let green = png_bytes([1, 1], &[[0, 200, 0, 255]]).unwrap();
    shell.write("kit/textures/card.png", green);
    shell.write("kit/secret.txt", "");
    let model = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [
            { "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 },
        ] }],
        "materials": [{ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": 0 } }],
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "../textures/card.png" }, { "uri": "../secret.txt" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" },
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": "card.bin" }],
    });
    shell.write("kit/models/card.gltf", model.to_string());
    shell.write("scene.toml", SCENE);
    shell
}

#[test]
fn a_site_shows_its_scene_by_itself_and_has_nothing_else() {
    let shell = shell();
    let path = |name| shell.0.path().join(name);
    shell.ok("render scene.toml -o before.png --size 160x90");
    let subject = path("scene.toml");
    let line = format!("publish {} -o a/site --page web", subject.display());
    shell.ok(&format!("{line} --title <b>\"x"));
    fs::remove_dir_all(path("kit")).unwrap();
    fs::remove_file(path("scan.ply")).unwrap();

    shell.ok("render a/site/scene.toml -o after.png --size 160x90");
    let decibels = psnr(&shell.picture("before.png"), &shell.picture("after.png"));
    assert!(decibels >= 35.0, "{decibels} dB");
    let splats = shell.json("info a/site/scene.toml --json")["splats"].as_u64();
    assert!((100..400).contains(&splats.unwrap()), "{splats:?}");

    let text = |name| String::from_utf8(shell.read(name)).unwrap();
    assert!(text("a/site/index.html").contains("<title>&lt;b&gt;&quot;x</title>"));
    assert!(!text("a/site/scene.toml").contains(&*shell.0.path().to_string_lossy()));
    assert!(path("a/site/viewer/codecs/a.wasm").exists());
    assert!(!path("a/site/viewer/private.spz").exists());
    assert!(!path("a/site/files/0/secret.txt").exists());
    assert_eq!(fs::read_dir(path("a")).unwrap().count(), 1);
}

#[test]
fn it_needs_the_built_page_and_a_free_folder() {
    let shell = shell();
    let no_page = shell.fails("publish scan.ply -o site --page kit", 1);
    assert!(no_page.contains("cargo xtask web"), "{no_page}");
    let in_use = shell.fails("publish scan.ply -o kit --page web", 1);
    assert!(in_use.contains("kit: it is in use"), "{in_use}");
    shell.fails("publish absent.ply -o site --page web", 1);
    assert!(!shell.0.path().join("site").exists());
}
