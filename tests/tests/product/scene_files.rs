//! Scene files: what they mean, and what is said about their mistakes.

use std::time::Duration;

use glam::{DVec3, dvec3};
use tidemark_core::components::{Camera, GlobalTransform, MeshInstance, single};
use tidemark_core::scene::Scene;
use tidemark_core::{apps, systems};
use tidemark_tests::{runtime, world_of};

#[test]
fn a_mistake_gives_its_line_and_cause() {
    let cases = [
        (
            "[camera]\nfov = 40\neey = [0, 1, 2]",
            "a.toml:4: unknown key `eey`; did you mean `eye`?",
        ),
        (
            "[[entity]]\ncolours = 'FF0000'",
            "a.toml:3: unknown key `colours`; did you mean `colour`?",
        ),
        (
            "[[entity]]\nname = 'a'\ncolor = 'FF0000'",
            "a.toml:4: colour needs a shape, a model or a scan",
        ),
        ("[light]\ncolor = 7", "a.toml:3: color must be \"RRGGBB\""),
        (
            "light = { color = 'FF0000', colour = 'FF0000' }",
            "a.toml:2: `colour` and `color` are one key",
        ),
        (
            "[[entity]]\nshape = 'spere'",
            "a.toml:3: unknown value `spere`; did you mean `sphere`?",
        ),
        (
            "[water]\n\ndepth = -1",
            "a.toml:4: depth must be from 0.1 to 20",
        ),
        ("[light]\nsun = nan", "a.toml:3: sun must be"),
        ("time = 'noon'", "a.toml:2: time must be a number"),
        (
            "[[entity]]\nrotation = [0, 0.7, 0, 0.7]",
            "a.toml:3: rotation has too many numbers",
        ),
        (
            "[[entity]]\nspin = 30",
            "a.toml:3: spin must be three numbers",
        ),
        (
            "[entity]\nshape = 'box'",
            "a.toml:2: entity must be tables, each headed [[entity]]",
        ),
        ("[lens]\nexposure = 3", "a.toml:2: a lens needs water"),
        ("[camera\n", "a.toml:2: "),
        ("size = [0, 9]", "a.toml:2: each side"),
        (
            "[[entity]]\nname = 'pivot'\n[[entity]]\nparent = 'pivto'",
            "a.toml:5: no entity is named `pivto`; did you mean `pivot`?",
        ),
        (
            "[[entity]]\nname = 'a'\nparent = 'a'",
            "a.toml:4: its parents form a loop",
        ),
        (
            "[[entity]]\nshape = 'box'\nfloat = 0.5",
            "a.toml:4: float needs [water]",
        ),
        (
            "[[entity]]\nshape = 'box'\nscan = 'a.ply'",
            "a.toml:3: an entity is only one of",
        ),
    ];
    for (text, expected) in cases {
        let message = Scene::from_toml("a.toml", format!("version = 1\n{text}").as_bytes())
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with(expected) && !message.contains('\n'),
            "{message}"
        );
    }
    for text in ["", "version = 2\nnovelty = true"] {
        assert!(
            Scene::from_toml("a.toml", text.as_bytes())
                .unwrap_err()
                .to_string()
                .contains("version")
        );
    }
}

#[test]
fn a_scene_comes_back_from_its_own_text_however_it_was_saved() {
    let example =
        Scene::from_toml("table", include_bytes!("../../../assets/scenes/table.toml")).unwrap();
    for scene in apps::NAMES
        .map(|name| apps::named(name).unwrap())
        .into_iter()
        .chain([example])
    {
        for text in [
            scene.to_toml(),
            format!("\u{feff}{}", scene.to_toml().replace('\n', "\r\n")),
        ] {
            assert_eq!(Scene::from_toml("a", text.as_bytes()).unwrap(), scene);
        }
    }
}

#[test]
fn every_key_of_version_1_is_read_and_kept() {
    let text = include_str!("../stored/version-1.toml");
    let written = Scene::from_toml("stored", text.as_bytes())
        .unwrap()
        .to_toml();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        assert!(written.lines().any(|written| written == line), "{line}");
    }
}

#[test]
fn color_and_a_plus_sign_are_other_spellings() {
    let scene = |colour: &str, plus: &str| {
        let entity = |axis| {
            format!("[[entity]]\nmodel = 'a.glb'\n{colour} = '102030'\nup_axis = '{plus}{axis}'\n")
        };
        let text = format!(
            "version = 1\nlight.{colour} = 'FF8000'\n{}{}",
            entity('y'),
            entity('z')
        );
        Scene::from_toml("a.toml", text.as_bytes()).unwrap()
    };
    assert_eq!(scene("color", "+"), scene("colour", ""));
}

#[test]
fn a_scene_without_its_folders_keeps_the_name_of_a_sog() {
    let mut scene = apps::splat("one/scan.ply");
    scene
        .entities
        .extend(apps::splat("C:\\scans\\statue\\meta.json").entities);
    assert_eq!(
        Vec::from_iter(scene.without_folders().files()),
        ["scan.ply", "statue"]
    );
}

#[test]
fn a_child_takes_its_parents_scale_turn_and_place() {
    let child = "{ shape = 'box', parent = 'arm', position = [1, 0, 0] }";
    let mut world = world_of(&format!(
        "entity = [{child}, {{ name = 'arm', position = [0, 5, 0], scale = 2, spin = [0, 45, 0] }}]"
    ));
    systems::seek(&mut world, Duration::from_secs(2), &runtime());
    let (_, global) = world
        .query_mut::<(&MeshInstance, &GlobalTransform)>()
        .into_iter()
        .next()
        .unwrap();
    assert!(global.origin.abs_diff_eq(dvec3(0.0, 5.0, -2.0), 1e-5));
}

#[test]
fn a_path_passes_smoothly_through_its_keyframes() {
    let eye_at = |last: [i32; 3], seconds: f64| {
        let keys = [(1, [0, 0, 4]), (3, [4, 1, 0]), (4, [0, 2, -4]), (7, last)];
        let mut world = world_of(
            &keys
                .map(|(time, eye)| {
                    format!("[[camera.path]]\ntime = {time}\neye = {eye:?}\ntarget = [0, 0, 0]\n")
                })
                .concat(),
        );
        systems::seek(&mut world, Duration::from_secs_f64(seconds), &runtime());
        single::<Camera>(&world).unwrap().eye
    };
    let open = |seconds| eye_at([-4, 0, 0], seconds);
    let closed = |seconds| eye_at([0, 0, 4], seconds);
    assert_eq!(
        [0.0, 3.0, 99.0].map(open),
        [DVec3::Z * 4.0, dvec3(4.0, 1.0, 0.0), DVec3::X * -4.0]
    );
    assert!(
        (0..70)
            .all(|tenths| (-1e-12..=2.0).contains(&eye_at([0, 2, 4], f64::from(tenths) / 10.0).y)),
        "no overshoot in height"
    );
    assert!(closed(9.0).abs_diff_eq(closed(3.0), 1e-9));
    for seconds in [3.0, 7.0] {
        let before = closed(seconds) - closed(seconds - 1e-3);
        let after = closed(seconds + 1e-3) - closed(seconds);
        assert!(before.length() > 5e-4 && before.abs_diff_eq(after, 2e-5));
    }
}
