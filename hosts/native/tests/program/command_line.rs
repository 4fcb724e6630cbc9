//! The command line, as scripts use it.

use std::fs;

use tidemark_core::fnv1a;

use crate::shell::Shell;

#[test]
fn the_bare_command_draws_the_still_life_and_replaces_nothing() {
    let shell = Shell::new();
    fs::write(shell.0.path().join("tidemark.png"), "mine").unwrap();
    assert!(
        String::from_utf8(shell.ok(""))
            .unwrap()
            .contains("tidemark-2.png")
    );
    assert_eq!(shell.read("tidemark.png"), b"mine");
    let tomato = |pixel: &&[u8; 4]| pixel[0] > 150 && pixel[1] < 80;
    assert!(
        shell
            .picture("tidemark-2.png")
            .iter()
            .filter(tomato)
            .count()
            > 3000
    );
}

#[test]
fn every_kind_of_output_holds_the_same_picture() {
    let shell = Shell::new();
    shell.ok("render core --size 96x64 --time 1.00002 -o a.PNG");
    let pixels = shell.picture("a.PNG");
    assert_eq!(fnv1a(&pixels), 658073559776311977);
    assert_eq!(
        shell.ok("render core --size 96x64 --time 1.00002 -o -"),
        pixels.as_flattened()
    );
    shell.ok("render core --size 96x64 --time 1.00002 -o a.ppm");
    let rgb = pixels.iter().flat_map(|pixel| &pixel[..3]);
    assert!(
        shell
            .read("a.ppm")
            .iter()
            .eq(b"P6\n96 64\n255\n".iter().chain(rgb))
    );
}

#[test]
fn a_frame_is_the_same_in_any_range() {
    let shell = Shell::new();
    shell.ok("render scan.ply --size 64x48 --fps 2 --frames 0..4 -o a%03d.png");
    shell.ok("render scan.ply --size 64x48 --fps 2 --frames 3..4 -o b%d.png");
    assert_eq!(shell.picture("a003.png"), shell.picture("b3.png"));
    assert_ne!(shell.picture("a003.png"), shell.picture("a002.png"));
    assert!(!shell.0.path().join("a004.png").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_an_option() {
    let script = String::from_utf8(Shell::new().ok("completions bash")).unwrap();
    let typing = "COMP_WORDS=(tidemark render --up); COMP_CWORD=2; _tidemark tidemark --up render; echo $COMPREPLY";
    let bash = std::process::Command::new("bash")
        .args(["-c", &(script + typing)])
        .output()
        .unwrap();
    assert_eq!(bash.stdout, b"--up-axis\n");
}

#[test]
fn negative_numbers_need_no_equals_sign() {
    let shell = Shell::new();
    let spaced =
        shell.ok("render scan.ply --size 64x48 -o - --eye -1,-2,3 --target -0.1,0,0 --up-axis -z");
    assert_eq!(
        spaced,
        shell.ok("render scan.ply --size 64x48 -o - --eye=-1,-2,3 --target=-0.1,0,0 --up-axis=-z")
    );
    assert_ne!(
        spaced,
        shell.ok("render scan.ply --size 64x48 -o - --eye=-1,-2,3 --target=-0.1,0,0")
    );
}

#[test]
fn depth_is_written_bottom_row_first() {
    let shell = Shell::new();
    shell.ok("render scan.ply --size 40x40 --eye 0,1.2,5 --target 0,1.2,0 -o a.png --depth a.pfm");
    let file = shell.read("a.pfm");
    let floats = file
        .strip_prefix(b"Pf\n40 40\n-1.0\n")
        .unwrap()
        .as_chunks()
        .0;
    let depths: Vec<_> = floats
        .iter()
        .map(|&bytes| f32::from_le_bytes(bytes))
        .collect();
    assert!(
        depths[..800]
            .iter()
            .filter(|depth| (4.0..6.0).contains(*depth))
            .count()
            > 100
    );
    assert_eq!(depths[900..], [f32::INFINITY; 700]);
}

#[test]
fn json_has_the_promised_keys() {
    let shell = Shell::new();
    let info = shell.json("info scan.ply --json");
    assert!(
        info["format"] == "ply"
            && info["splats"] == 500
            && info["sh_degree"] == 1
            && info["dropped"] == 0
    );
    assert!((-1.0..-0.9).contains(&info["bounds"]["min"][0].as_f64().unwrap()));
    let run = &shell.json("bench scan.ply --size 64x48 --frames 5 --threads 3 --json")["runs"][0];
    assert!(
        run["backend"] == "cpu"
            && run["size"][1] == 48
            && run["threads"] == 3
            && run["frames"] == 5
    );
    for pointer in [
        "/load_ms",
        "/frame_ms/mean",
        "/frame_ms/median",
        "/frame_ms/p99",
        "/stages/step",
        "/stages/sort",
    ] {
        assert!(
            run.pointer(pointer).unwrap().as_f64().unwrap() > 0.0,
            "{pointer}"
        );
    }
    assert_eq!(
        shell.json("backends --json")["backends"][0]["available"],
        true
    );
}

#[test]
fn a_baseline_of_another_view_is_noted() {
    let shell = Shell::new();
    let line = "bench scan.ply --size 32x32 --frames 1 --json";
    fs::write(shell.0.path().join("old.json"), shell.ok(line)).unwrap();
    let caveats = |options| {
        shell.json(&format!("{line} --baseline old.json {options}"))["changes"][0]["caveats"]
            .to_string()
    };
    assert_eq!(caveats(""), "[]");
    assert!(caveats("--eye 0,0,20").contains("another view"));
}

#[test]
fn a_failure_is_one_line_and_leaves_the_old_picture() {
    let shell = Shell::new();
    fs::write(
        shell.0.path().join("cut.ply"),
        &shell.read("scan.ply")[..2000],
    )
    .unwrap();
    fs::write(shell.0.path().join("a.png"), "old").unwrap();
    assert_eq!(
        shell.fails("render cut.ply -o a.png", 1),
        "tidemark: cut.ply: the file is cut off\n"
    );
    assert_eq!(shell.read("a.png"), b"old");
    assert!(shell.fails("info missing.spz", 1).contains("missing.spz"));
    assert!(
        shell
            .fails("render core -o nowhere/a.png", 1)
            .contains("nowhere/a.png")
    );
    fs::write(shell.0.path().join("scan.png"), shell.read("scan.ply")).unwrap();
    assert!(
        shell
            .fails("render scan.png -o ./scan.png", 1)
            .contains("replace the input")
    );
}

#[test]
fn every_water_option_changes_the_picture() {
    let shell = Shell::new();
    let picture =
        |option: &str| shell.ok(&format!("render water --size 96x64 --time 5 -o - {option}"));
    let usual = picture("");
    let options = "pitch -0.2,wind-speed 4,wind-direction -90,wave-height 0,water-depth 5,clarity 0.2,sun-elevation 60,\
        sun-azimuth -40,exposure 2,bloom 0,glare 0,grain 0,aperture-angle 45,diagnostic plain,fov 30,no-seabed";
    for option in options.split(',') {
        assert_ne!(picture(&format!("--{option}")), usual, "{option}");
    }
    assert_ne!(picture("--eye 0,-1,0"), usual);
    assert!(
        shell
            .fails("render water -o a.png --bed scan.ply", 1)
            .starts_with("tidemark: scan.ply: not a JPEG")
    );
    shell.fails("render water -o a.png --wave-height 9", 2);
}

/// A triangle in `models/`, whose normal maps are never read.
fn write_model(shell: &Shell) {
    let corners = [0f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    shell.write("models/a.bin", corners.map(f32::to_le_bytes).as_flattened());
    let model = serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0 }, { "mesh": 0, "translation": [0, 0, -3] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "images": [{ "uri": "my%20normals.png" }, { "uri": "../kit/normals.png" }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [2, 1, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": "a.bin", "byteLength": 36 }],
    });
    shell.write("models/a.gltf", model.to_string());
}

#[test]
fn an_output_replaces_no_file_that_its_subject_names() {
    let shell = Shell::new();
    write_model(&shell);
    shell.write("a.toml", "version = 1\n[[entity]]\nmodel = 'models/a.gltf'");
    for texture in ["models/my normals.png", "kit/normals.png"] {
        shell.write(texture, "mine");
        for subject in ["models/a.gltf", "a.toml"] {
            let output = shell
                .command(&format!("render {subject} --size 8x8 -o"))
                .arg(texture)
                .output()
                .unwrap();
            assert!(
                String::from_utf8(output.stderr)
                    .unwrap()
                    .contains("replace the input"),
                "{subject}: {texture}"
            );
            assert_eq!(shell.read(texture), b"mine");
        }
    }
    shell.ok("render models/a.gltf --size 8x8 -o models/other.png");
}

#[test]
#[cfg(unix)]
fn a_replaced_output_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let shell = Shell::new();
    let path = shell.0.path().join("a.png");
    for mode in [0o600, 0o664] {
        shell.write("a.png", "old");
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        shell.ok("render core --size 8x8 -o a.png");
        assert_eq!(
            (
                shell.picture("a.png").len(),
                path.metadata().unwrap().permissions().mode() & 0o777
            ),
            (64, mode)
        );
    }
}

#[test]
fn info_describes_a_model_a_scene_and_a_png() {
    let shell = Shell::new();
    write_model(&shell);
    let model = shell.json("info models/a.gltf --json");
    assert!(
        model["format"] == "gltf"
            && model["meshes"] == 2
            && model["triangles"] == 2
            && model["vertices"] == 6
    );
    assert_eq!(
        model["bounds"],
        serde_json::json!({ "min": [0.0, 0.0, -3.0], "max": [2.0, 1.0, 0.0] })
    );

    let entities = "[{ scan = 'scan.ply' }, { scan = 'scan.ply' }, { model = 'models/a.gltf' }, { shape = 'box' }]";
    shell.write(
        "a.toml",
        format!("version = 1\nsize = [8, 6]\ncamera.fov = 30\nentity = {entities}"),
    );
    shell.ok("render a.toml -o a.png");
    for subject in ["a.toml", "a.png"] {
        let scene = shell.json(&format!("info {subject} --json"));
        assert!(
            scene["format"] == "scene" && scene["size"][1] == 6 && scene["camera"]["fov"] == 30.0,
            "{scene}"
        );
        assert!(
            scene["entities"] == 4 && scene["splats"] == 1000 && scene["triangles"] == 14,
            "{scene}"
        );
        assert_eq!(
            scene["files"],
            serde_json::json!(["models/a.gltf", "scan.ply"])
        );
    }
    assert!(
        String::from_utf8(shell.ok("info a.toml"))
            .unwrap()
            .contains("triangles    14\n")
    );
}

#[test]
fn a_folder_of_another_format_is_refused_by_its_name() {
    let shell = Shell::new();
    shell.write("city/tileset.json", "{}");
    assert!(
        shell
            .fails("info city", 1)
            .contains("city: this is a 3D Tiles tileset")
    );
}

#[test]
fn bench_starts_at_the_time_given() {
    let shell = Shell::new();
    let pictures = |options: &str| {
        let bench = shell.json(&format!(
            "bench scene --size 32x32 --frames 1 --json --report a.html {options}"
        ));
        assert!(
            bench["runs"][0]["psnr_db"].is_null(),
            "the reference is of the same time"
        );
        let page = String::from_utf8(shell.read("a.html")).unwrap();
        Vec::from_iter(
            page.split("base64,")
                .skip(1)
                .map(|rest| rest.split('"').next().unwrap().to_owned()),
        )
    };
    assert_eq!(pictures(""), pictures("--time 0"));
    assert_ne!(pictures(""), pictures("--time 0.7"));
}

#[test]
fn leaving_a_path_changes_only_what_the_option_names() {
    let shell = Shell::new();
    let scene = |camera: &str| {
        format!("version = 1\nentity = [{{ scan = 'scan.ply' }}]\n[camera]\n{camera}")
    };
    let keys = [(0, 0.0, 20), (2, 1.0, 40)].map(|(time, x, fov)| {
        format!("{{ time = {time}, eye = [0, 0, 6], target = [{x}, 0, 0], fov = {fov} }}")
    });
    shell.write("path.toml", scene(&format!("path = [{}]", keys.join(", "))));
    for (time, x, fov) in [(0, 0.0, 20), (1, 0.5, 30), (5, 1.0, 40)] {
        shell.write(
            "still.toml",
            scene(&format!(
                "eye = [0, 0, 6]\ntarget = [{x}, 0, 0]\nfov = {fov}"
            )),
        );
        for option in [
            "--eye 1,2,5",
            "--target 0,0.3,0",
            "--pitch 0.1",
            "--eye 1,2,5 --fov 60",
        ] {
            let picture = |file: &str| {
                shell.ok(&format!(
                    "render {file} --size 48x32 --time {time} -o - {option}"
                ))
            };
            assert!(
                picture("path.toml") == picture("still.toml"),
                "{option} at {time}"
            );
        }
    }
}

#[test]
fn an_eye_or_a_target_on_the_default_of_the_other_still_makes_a_view() {
    let shell = Shell::new();
    fs::write(
        shell.0.path().join("box.toml"),
        "version = 1\n[[entity]]\nshape = 'box'",
    )
    .unwrap();
    for line in ["water --target 0,1.55,0", "box.toml --eye 0,0,0"] {
        shell.ok(&format!("render {line} --size 32x32 -o a.png"));
        shell.ok("render a.png -o b.png");
        assert_eq!(shell.picture("a.png"), shell.picture("b.png"));
    }
}

#[test]
fn a_transparent_picture_over_a_colour_is_the_picture_on_that_colour() {
    let shell = Shell::new();
    let [clear, grey] = ["--transparent", "--background 808080"]
        .map(|it| shell.ok(&format!("render scene --size 60x40 -o - {it}")));
    assert!(
        [0, 255]
            .iter()
            .all(|alpha| clear.chunks(4).any(|pixel| pixel[3] == *alpha))
    );
    for (clear, grey) in clear.chunks(4).zip(grey.chunks(4)) {
        let alpha = f32::from(clear[3]) / 255.0;
        assert!((0..3).all(|it| {
            (f32::from(clear[it]) * alpha + 128.0 * (1.0 - alpha) - f32::from(grey[it])).abs() < 1.6
        }));
    }
    shell.fails("render scene --transparent -o a.ppm", 2);
}

#[test]
fn wrong_usage_gives_status_2() {
    let shell = Shell::new();
    let options = [
        "--size 0x5",
        "--size 9000x9000",
        "--fov 180",
        "--eye 1,2",
        "--eye nan,0,0",
        "--backend metal",
        "--time -1",
    ];
    for option in options.iter().chain(&[
        "--frames 0..2",
        "--frames 5..5",
        "--eye 1,1,1 --target 1,1,1",
        "--depth a.png",
    ]) {
        shell.fails(&format!("render core -o a.png {option}"), 2);
    }
    shell.fails("render core -o a.jpg", 2);
}

mod vulkan {
    use super::*;

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn pipelines_are_kept_and_a_damaged_cache_is_replaced() {
        let shell = Shell::new();
        let render = |cache| {
            shell
                .command("render core -o - --backend vulkan")
                .env("TIDEMARK_CACHE", cache)
                .output()
                .unwrap()
                .stdout
        };
        let picture = render("");
        assert_eq!(fs::read_dir(shell.0.path()).unwrap().count(), 1);
        assert!(render("kept") == picture && picture.len() == 4 * 640 * 360);
        let file = fs::read_dir(shell.0.path().join("kept"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let written = fs::metadata(&file).unwrap().modified().unwrap();
        assert!(
            render("kept") == picture
                && fs::metadata(&file).unwrap().modified().unwrap() == written
        );
        fs::write(&file, [7; 999]).unwrap();
        assert!(render("kept") == picture && fs::read(&file).unwrap() != [7; 999]);
        assert!(render("scan.ply") == picture);
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn bench_compares_backends() {
        let shell = Shell::new();
        let runs = &shell
            .json("bench scan.ply --size 64x48 --frames 2 --backend cpu,vulkan --json")["runs"];
        assert!(runs[0]["psnr_db"].is_null() && runs[1]["psnr_db"].as_f64().unwrap() >= 45.0);
        assert!(runs[1]["submit_ms"].as_f64().unwrap() > 0.0);
        assert!(
            shell
                .fails("render core -o a.png --backend vulkan --adapter abacus", 1)
                .contains("abacus")
        );
    }
}

#[test]
fn slips_are_named() {
    let shell = Shell::new();
    assert!(
        shell
            .fails("rendr scan.ply -o a.png", 2)
            .contains("'render'")
    );
    fs::copy(
        shell.0.path().join("scan.ply"),
        shell.0.path().join("wrong ending.TOML"),
    )
    .unwrap();
    let named = |name| {
        shell
            .command("render -o - --size 32x32")
            .arg(name)
            .output()
            .unwrap()
    };
    assert_eq!(named("wrong ending.TOML").stdout, named("scan.ply").stdout);
    // A download that stopped after its file was given its full length.
    let mut half = shell.read("scan.ply");
    let len = half.len();
    half[len / 2..].fill(0);
    fs::write(shell.0.path().join("half.ply"), half).unwrap();
    assert!(
        String::from_utf8(named("half.ply").stderr)
            .unwrap()
            .contains("of 500 splats are left out")
    );
}
