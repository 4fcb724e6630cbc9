//! `tidemark convert`.

use std::fs;
use std::path::Path;

use glam::{DQuat, DVec3, Quat, Vec3};
use serde_json::json;
use tidemark_core::scan::Splat;
use tidemark_tests::flat::flat;
use tidemark_tests::generate::cloud;
use tidemark_tests::{assert_psnr, writers};

use crate::shell::Shell;

/// Each output, and the PSNR that it must keep.
const OUTPUTS: [(&str, f64); 7] = [
    ("scan.ply", 55.0),
    ("scan.glb", 55.0),
    ("scan.spz", 40.0),
    ("scan.compressed.ply", 40.0),
    ("scan.sog", 36.0),
    ("folder/meta.json", 36.0),
    ("streamed/lod-meta.json", 36.0),
];
const VIEW: &str = "--eye 1.5,1,4 --target 0,0,0";

#[track_caller]
fn assert_alike(shell: &Shell, found: &str, expected: &str, least_db: f64) {
    let [found_pixels, expected_pixels] = [found, expected].map(|subject| {
        shell.ok(&format!("render {subject} -o view.png --size 160x120"));
        shell.picture("view.png")
    });
    let size = "160x120".parse().unwrap();
    let name = found.replace(|it: char| !it.is_alphanumeric(), "-");
    assert_psnr(&name, size, &found_pixels, &expected_pixels, least_db);
}

/// Runs a command that must succeed, and gives what it said on standard error.
fn notes(shell: &Shell, line: &str) -> String {
    shell.fails(line, 0)
}

fn with_comment(ply: &[u8], comment: &str) -> Vec<u8> {
    let at = ply.windows(7).position(|it| it == b"element").unwrap();
    [
        &ply[..at],
        format!("comment {comment}\n").as_bytes(),
        &ply[at..],
    ]
    .concat()
}

#[test]
fn every_format_shows_what_its_input_did() {
    let shell = Shell::new();
    let splats = cloud(2, 300, 0.1, 3);
    shell.write(
        "z.ply",
        with_comment(&writers::ply(&splats, 3), "Vertical Axis: z"),
    );
    shell.write("y.spz", writers::spz(&splats, 3, 3));
    fs::create_dir(shell.0.path().join("out")).unwrap();
    for input in ["scan.ply", "z.ply", "y.spz"] {
        for (output, least_db) in OUTPUTS {
            assert_eq!(
                notes(&shell, &format!("convert {input} -o out/{output}")),
                ""
            );
            assert_alike(
                &shell,
                &format!("out/{output} {VIEW}"),
                &format!("{input} {VIEW}"),
                least_db,
            );
        }
        assert_alike(&shell, "out/scan.glb", input, 55.0);
    }
    shell.ok("convert out/streamed out/folder -o both.ply");
    assert_eq!(shell.json("info both.ply --json")["splats"], 600);
}

/// `tests/converted` holds what release 0.1.0 wrote of this cloud. Never write those files again.
#[test]
fn files_from_an_earlier_release_still_open() {
    let shell = Shell::new();
    shell.write("source.ply", writers::ply(&cloud(7, 512, 0.08, 1), 1));
    copy_folder(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/converted"),
        shell.0.path(),
    );
    for (output, least_db) in OUTPUTS {
        let expected = format!("source.ply --up-axis z {VIEW}");
        assert_alike(&shell, &format!("{output} {VIEW}"), &expected, least_db);
    }
    assert_alike(
        &shell,
        &format!("streamed/1_0 {VIEW}"),
        &format!("scan.ply {VIEW}"),
        18.0,
    );
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn a_ply_file_comes_back_to_the_bit() {
    let names =
        "nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3";
    let properties = String::from_iter(
        names
            .split(' ')
            .map(|name| format!("property float {name}\n")),
    );
    let extremes = [f32::INFINITY, f32::NEG_INFINITY, 95.5, -200.0, 17.1, 1e-9];
    let shell = Shell::new();
    for scalar in ["float", "double"] {
        let mut rows = Vec::new();
        for logit in extremes {
            for coordinate in [0.1f64, -0.0, 1_234.567_890_123] {
                match scalar {
                    "float" => rows.extend((coordinate as f32).to_le_bytes()),
                    _ => rows.extend(coordinate.to_le_bytes()),
                }
            }
            let log_scale = -logit.abs();
            let values = [
                0.0, 0.0, 0.0, 1e-12, -0.3, 900.1, logit, log_scale, -0.0, 30.3, 0.7, 3.0, -1e-20,
                0.1,
            ];
            rows.extend(values.map(f32::to_le_bytes).as_flattened());
        }
        let centre = ["x", "y", "z"]
            .map(|name| format!("property {scalar} {name}\n"))
            .concat();
        let body = [
            format!("element vertex 6\n{centre}{properties}end_header\n").as_bytes(),
            &rows,
        ]
        .concat();
        let start = b"ply\nformat binary_little_endian 1.0\ncomment Vertical Axis: 0.1 0.2 0.9\n";
        shell.write("in.ply", [&start[..], &body].concat());
        shell.ok("convert in.ply -o out.ply --keep 100% --crop-sphere 0,0,0,2000");
        assert!(shell.read("out.ply").ends_with(&body), "{scalar}");
        let [before, after] = ["in", "out"].map(|name| {
            shell.json(&format!("info {name}.ply --json"))["up"][0]
                .as_f64()
                .unwrap()
        });
        assert!((before - after).abs() < 1e-12);
    }
}

#[test]
fn a_transformed_scan_looks_as_the_first_does_from_a_transformed_camera() {
    let shell = Shell::new();
    shell.write("in.ply", writers::ply(&cloud(3, 300, 0.1, 3), 3));
    shell.ok("convert in.ply -o out.ply --scale 2 --rotate 0,70,0 --translate -1,2,3");
    // Upright, the file's y and z are negated.
    let moved = |point: DVec3| {
        let at = DQuat::from_rotation_y(-70f64.to_radians()) * point * 2.0
            + DVec3::new(-1.0, -2.0, -3.0);
        format!("{},{},{}", at.x, at.y, at.z)
    };
    let view = format!(
        "--eye {} --target {}",
        moved(DVec3::new(1.5, 1.0, 4.0)),
        moved(DVec3::ZERO)
    );
    assert_alike(
        &shell,
        &format!("out.ply {view}"),
        &format!("in.ply {VIEW}"),
        55.0,
    );
}

#[test]
fn cropping_and_dropping_bands_match_the_renderer() {
    let shell = Shell::new();
    let edits = "--crop 1,-0.2,1,-0.5,1,-1 --crop-sphere 0,0.3,0,0.9 --sh-degree 0 --up-axis -z";
    shell.ok(&format!("convert scan.ply -o out.glb {edits}"));
    assert_alike(
        &shell,
        &format!("out.glb {VIEW}"),
        &format!("scan.ply {VIEW} {edits}"),
        55.0,
    );
    assert_eq!(shell.json("info out.glb --json")["sh_degree"], 0);
}

#[test]
fn merged_inputs_are_each_stood_upright() {
    let shell = Shell::new();
    shell.write("a.ply", writers::ply(&cloud(4, 200, 0.1, 2), 2));
    let (mut document, data) = writers::gltf(&[&cloud(5, 200, 0.1, 0)], 0);
    document["nodes"][0]["scale"] = json!([0.5, -1.0, 0.8]);
    shell.write("b.glb", writers::glb(&document, &data));
    shell.write(
        "both.toml",
        "version = 1\n[[entity]]\nscan = 'a.ply'\nup_axis = 'z'\n[[entity]]\nscan = 'b.glb'\n",
    );
    shell.ok("convert a.ply b.glb --up-axis z,y -o out.ply");
    shell.ok("convert a.ply b.glb --up-axis z,y -o out.compressed.ply");
    assert_alike(
        &shell,
        &format!("out.compressed.ply {VIEW}"),
        &format!("out.ply {VIEW}"),
        40.0,
    );
    assert_alike(
        &shell,
        &format!("out.ply {VIEW}"),
        &format!("both.toml {VIEW}"),
        50.0,
    );
}

#[test]
fn a_guessed_up_axis_is_applied_only_where_it_could_not_be_guessed_again() {
    let shell = Shell::new();
    let z_up = DQuat::from_rotation_x(std::f64::consts::FRAC_PI_2);
    let stored = |splat: Splat| Splat {
        centre: z_up * splat.centre,
        rotation: z_up.as_quat() * splat.rotation,
        ..splat
    };
    shell.write(
        "flat.ply",
        writers::ply(&Vec::from_iter(flat(1, 60_000).into_iter().map(stored)), 0),
    );
    assert!(
        notes(&shell, "convert flat.ply -o out.ply --crop-sphere 0,0,0,99")
            .contains("near z, and the output was not turned")
    );
    assert_alike(
        &shell,
        &format!("out.ply {VIEW}"),
        &format!("flat.ply {VIEW}"),
        55.0,
    );
    assert!(
        notes(&shell, "convert flat.ply -o out.glb").contains("near z, and the output was turned")
    );
    let inside = "--eye 1,1.5,1 --target 3,1,2";
    assert_alike(
        &shell,
        &format!("out.glb {inside}"),
        &format!("flat.ply --up-axis z {inside}"),
        55.0,
    );
}

#[test]
fn the_antialiased_flag_is_kept_or_its_loss_is_told() {
    let shell = Shell::new();
    let ply = writers::ply(&cloud(6, 600, 0.05, 0), 0);
    shell.write("mip.ply", with_comment(&ply, "SplatRenderMode: mip"));
    for (output, _) in &OUTPUTS[1..] {
        let is_told =
            notes(&shell, &format!("convert mip.ply -o {output}")).contains("antialiased");
        assert_eq!(
            shell.json(&format!("info {output} --json"))["antialiased"],
            !is_told
        );
        assert_eq!(is_told, output.ends_with(".glb"));
    }
    assert!(notes(&shell, "convert scan.ply mip.ply -o out.ply").contains("only some inputs"));
    assert_eq!(shell.json("info out.ply --json")["antialiased"], true);
}

#[test]
fn bad_splats_are_counted_and_bad_requests_change_nothing() {
    let shell = Shell::new();
    let good = cloud(8, 3, 0.1, 0);
    let bad = [
        Splat {
            centre: DVec3::NAN,
            ..good[0]
        },
        Splat {
            scale: Vec3::INFINITY,
            ..good[0]
        },
        Splat {
            rotation: Quat::from_array([0.0; 4]),
            ..good[0]
        },
    ];
    shell.write("some.ply", writers::ply(&[&good[..], &bad].concat(), 0));
    shell.write("none.ply", writers::ply(&bad, 0));
    shell.write("cut.ply", &shell.read("scan.ply")[..5000]);
    assert!(notes(&shell, "convert some.ply -o out.sog").ends_with("quaternion: 3\n"));
    let old = shell.read("out.sog");
    for (arguments, status, cause) in [
        ("none.ply -o out.sog", 1, "no splats that can be drawn"),
        (
            "scan.ply -o out.sog --crop 5,5,5,6,6,6",
            1,
            "within the crop",
        ),
        (
            "scan.ply cut.ply -o out.sog",
            1,
            "cut.ply: the file is cut off",
        ),
        ("scan.ply gone.ply -o out.sog", 1, "gone.ply: "),
        ("scan.ply out.sog -o out.sog", 1, "would replace the input"),
        ("scan.ply -o gone/out.sog", 1, "gone/out.sog: "),
        ("scan.ply -o out.png", 2, "must end in"),
        ("scan.ply -o out.sog --keep 0.25", 2, "such as 25%"),
        ("scan.ply -o out.sog --keep 120%", 2, "up to 100%"),
        ("scan.ply -o out.sog --up-axis y,z", 2, "one for each"),
    ] {
        let text = shell.fails(&format!("convert {arguments}"), status);
        assert!(text.contains(cause), "{arguments}: {text}");
        assert_eq!(shell.read("out.sog"), old);
    }
}

#[cfg(target_os = "linux")]
mod faults {
    use std::process::Command;

    use tidemark_tests::eventually;

    use super::*;

    fn names(folder: &Path) -> Vec<std::ffi::OsString> {
        let mut names =
            Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().file_name()));
        names.sort();
        names
    }

    #[test]
    fn a_signal_leaves_the_old_output_and_no_litter() {
        let shell = Shell::new();
        shell.write("large.ply", writers::ply(&cloud(9, 60_000, 0.01, 0), 0));
        shell.ok("convert scan.ply -o out/lod-meta.json");
        let folder = shell.0.path().join("out");
        let before = names(&folder);
        for signal in ["INT", "TERM"] {
            let line = "convert large.ply large.ply large.ply -o out/lod-meta.json --threads 1";
            let mut running = shell.start(&mut shell.command(line));
            eventually("writing starts", || {
                (names(&folder) != before).then_some(())
            });
            running.signal(signal);
            assert_eq!(running.status(), Some(130));
            assert_eq!(names(&folder), before);
            assert_eq!(shell.json("info out --json")["splats"], 500);
        }
    }

    /// A limit on the size of files stands for a full disk.
    #[test]
    fn a_failed_write_leaves_the_old_output_and_no_litter() {
        let shell = Shell::new();
        shell.write("in.ply", writers::ply(&cloud(9, 2000, 0.05, 0), 0));
        for (output, _) in &OUTPUTS[1..] {
            shell.ok(&format!("convert scan.ply -o {output}"));
            let folder = shell.0.path().join(output).with_file_name("");
            let before = (names(&folder), shell.read(output));
            let script =
                format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" convert in.ply -o {output}");
            let mut command = Command::new("sh");
            command.args(["-c", &script, env!("CARGO_BIN_EXE_tidemark")]);
            let outcome = command.current_dir(shell.0.path()).output().unwrap();
            let text = String::from_utf8_lossy(&outcome.stderr);
            assert!(
                outcome.status.code() == Some(1) && text.lines().count() == 1,
                "{text}"
            );
            assert!(
                text.contains(&format!("{output}: File too large")),
                "{text}"
            );
            assert!((names(&folder), shell.read(output)) == before, "{output}");
        }
    }
}
