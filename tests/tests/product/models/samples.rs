//! Real models against three.js's pictures, and the small cases against their twins.

use std::fs;
use std::path::Path;
use std::time::Duration;

use glam::DVec3;
use serde::Deserialize;
use tidemark_core::colour::Srgb;
use tidemark_core::hecs::World;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{BackendKind, Engine, Size};
use tidemark_profiling::psnr;
use tidemark_tests::{Rig, assert_psnr, on_every_backend, read_png, runtime, samples, still};

on_every_backend!(
    #[ignore = "needs TIDEMARK_SAMPLES"]
    [models_match_three_js, cases_match_their_twins]
);

const BACKGROUND: [u8; 3] = [0x30, 0x34, 0x3c];

#[derive(Deserialize)]
struct View {
    model: String,
    picture: String,
    time: f64,
    environment: Option<String>,
    eye: [f64; 3],
    target: [f64; 3],
    gate: f64,
}

impl View {
    fn world(&self, folder: &Path, library: &mut Library) -> World {
        let Self { eye, target, .. } = self;
        let light = match &self.environment {
            Some(name) => format!(
                "environment = {:?}, sun = 0, ambient = 0",
                folder.join(name)
            ),
            None => "elevation = 45, azimuth = 140, sun = 2.0, ambient = 1.2".into(),
        };
        let text = format!(
            "version = 1\nbackground = '30343C'\nlight = {{ {light}, shadows = false }}\n\
             camera = {{ eye = {eye:?}, target = {target:?}, fov = 40 }}\nentity = [{{ model = {:?} }}]",
            folder.join(&self.model)
        );
        let mut scene = Scene::from_toml("view", text.as_bytes()).unwrap();
        scene.spawn(library, true).unwrap()
    }
}

/// PSNR over the pixels where either picture differs from the background.
fn score(found: &[[u8; 4]], expected: &[[u8; 4]], background: [u8; 3]) -> f64 {
    let is_drawn = |pixel: &[u8; 4]| pixel.iter().zip(background).any(|(a, b)| a.abs_diff(b) > 1);
    let pairs = found.iter().zip(expected);
    let (found, expected): (Vec<_>, Vec<_>) = pairs
        .filter(|(a, b)| is_drawn(a) || is_drawn(b))
        .map(|(a, b)| (*a, *b))
        .unzip();
    assert!(found.len() > 100, "nothing is drawn");
    psnr(&found, &expected)
}

fn engine(rig: &Rig) -> Engine {
    Engine::new(World::new(), Size::default(), rig.backend(), runtime())
}

fn models_match_three_js(rig: &Rig) {
    let folder = samples().join("models");
    let views: Vec<View> =
        serde_json::from_slice(&fs::read(folder.join("views.json")).unwrap()).unwrap();
    assert!(views.len() >= 27);
    let mut tested = engine(rig);
    let mut cpu = engine(&Rig::new(BackendKind::Cpu));
    let mut library = Library::on_disk(&runtime());
    let mut scores = Vec::new();
    let mut missed = Vec::new();
    for view in &views {
        let (size, expected) = read_png(&folder.join(&view.picture));
        let clock = Duration::from_secs_f64(view.time);
        let mut draw =
            |engine| still(engine, view.world(&folder, &mut library), size, clock).pixels;
        let found = draw(&mut tested);
        let db = score(&found, &expected, BACKGROUND);
        println!("{db:5.1} dB  {}", view.picture);
        scores.push(db);
        if db < view.gate {
            missed.push(format!("{}: {db:.1} dB, under {}", view.picture, view.gate));
        }
        if rig.kind != BackendKind::Cpu {
            let name = format!("{}-{}", rig.kind, view.picture.replace('/', "-"));
            assert_psnr(&name, size, &found, &draw(&mut cpu), 45.0);
        }
    }
    scores.sort_by(f64::total_cmp);
    let median = scores[scores.len() / 2];
    assert!(
        missed.is_empty() && median >= 36.0,
        "median {median:.1} dB; {missed:#?}"
    );
}

fn cases_match_their_twins(rig: &Rig) {
    // The twin of specular-glossiness is a rough metal, so only its colours are the same. That of
    // the mask is cut to shape, so its edge is multisampled and has no filtered fringe.
    let cases = [
        ("alpha-mask.glb", 33.0),
        ("custom-attribute.glb", 60.0),
        ("emissive-only.glb", 45.0),
        ("instanced.glb", 60.0),
        ("quantised-mesh.glb", 60.0),
        ("required-lights.glb", 60.0),
        ("shared-textures/models/card.glb", 60.0),
        ("skinned-rest-pose.glb", 60.0),
        ("spec-gloss.glb", 25.0),
        ("spec-gloss.optional.glb", 25.0),
        ("webp-texture.glb", 60.0),
    ];
    let folder = samples().join("cases/models");
    let mut library = Library::on_disk(&runtime()).with_picture_root(folder.to_str().unwrap());
    let mut engine = engine(rig);
    let size = Size::new(320, 180).unwrap();
    let mut draw = |name: &str| {
        let mut scene = library.scene(folder.join(name).to_str().unwrap()).unwrap();
        scene.background = Some(Srgb([0; 3]));
        scene.camera.eye = Some(DVec3::new(1.2, 1.2, 3.2));
        scene.camera.target = Some(DVec3::new(0.0, 0.7, 0.0));
        scene.camera.fov = Some(40.0);
        scene.camera.near = Some(0.2);
        let world = scene.spawn(&mut library, true).unwrap();
        still(&mut engine, world, size, Duration::ZERO).pixels
    };
    for (name, least_db) in cases {
        let stem = name.split(['.', '/']).next().unwrap();
        assert_psnr(
            stem,
            size,
            &draw(name),
            &draw(&format!("{stem}.twin.glb")),
            least_db,
        );
    }
}
