//! PNGs that carry a scene, and find its files again.

use std::fs;

use tidemark_core::scene::PNG_KEYWORD;
use tidemark_profiling::psnr;
use tidemark_tests::generate::cloud;
use tidemark_tests::writers;

use crate::shell::Shell;

fn ply(seed: u32) -> Vec<u8> {
    writers::ply(&cloud(seed, 200, 0.1, 0), 0)
}

fn write_sog(shell: &Shell, folder: &str, seed: u32) {
    for (name, bytes) in writers::sog_files(&cloud(seed, 200, 0.1, 0), 0, 2) {
        shell.write(&format!("{folder}/{name}"), bytes);
    }
}

fn rename(shell: &Shell, from: &str, to: &str) {
    fs::rename(shell.0.path().join(from), shell.0.path().join(to)).unwrap();
}

fn text(shell: &Shell, picture: &str) -> String {
    String::from_utf8_lossy(&shell.read(picture)).into_owned()
}

#[track_caller]
fn assert_reopens(shell: &Shell, picture: &str, options: &str) {
    assert!(
        shell.ok(&format!("render {picture} -o - {options}"))
            == shell.picture(picture).as_flattened()
    );
}

/// A picture with a scene, and no fingerprints.
fn write_bare_picture(shell: &Shell, name: &str, scan: &str) {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    let scene = format!("version = 1\nsize = [32, 24]\n[[entity]]\nscan = '{scan}'");
    encoder.add_itxt_chunk(PNG_KEYWORD.into(), scene).unwrap();
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&[0])
        .unwrap();
    shell.write(name, file);
}

#[test]
fn a_png_reopens_its_view_wherever_the_folders_go() {
    let shell = Shell::new();
    shell.write("work/löwe.ply", ply(1));
    let scene = "version = 1\n[water]\n[[entity]]\nscan = '../löwe.ply'\n[[entity]]\nshape = 'box'\nfloat = 0.4\nposition = [2, 0, 0]";
    shell.write("work/scenes/a.toml", scene);
    shell.write("work/out/a.png", "");
    shell.ok("render work/scenes/a.toml --size 80x60 --time 1.5 --pitch -0.4 --clarity 2 -o work/out/a.png");
    assert!(text(&shell, "work/out/a.png").contains("\"../löwe.ply\""));
    rename(&shell, "work", "moved");
    assert_reopens(&shell, "moved/out/a.png", "");
    rename(&shell, "moved/löwe.ply", "moved/out/löwe.ply");
    assert_reopens(&shell, "moved/out/a.png", "");
}

#[test]
fn a_png_never_draws_another_scan_of_the_same_name() {
    let shell = Shell::new();
    shell.write("run/point_cloud.ply", ply(1));
    shell.write("point_cloud.ply", ply(2));
    shell.ok("render run/point_cloud.ply --size 32x24 -o a.png");
    assert_reopens(&shell, "a.png", "");
    shell.write("run/point_cloud.ply", ply(3));
    assert!(
        shell
            .fails("render a.png -o b.png", 1)
            .contains("needs run/point_cloud.ply, which has changed")
    );
    fs::remove_file(shell.0.path().join("run/point_cloud.ply")).unwrap();
    assert!(
        shell
            .fails("render a.png -o b.png", 1)
            .contains("needs run/point_cloud.ply, which is missing")
    );
    shell.write("backup/run/point_cloud.ply", ply(1));
    assert_reopens(&shell, "a.png", "--search backup");
}

#[test]
fn a_png_finds_a_sog_folder_and_notices_its_images() {
    let shell = Shell::new();
    write_sog(&shell, "scans/statue", 1);
    for subject in ["scans/statue", "scans/statue/", "scans/statue/meta.json"] {
        for picture in ["a.png", "scans/statue/a.png"] {
            shell.ok(&format!("render {subject} --size 32x24 -o {picture}"));
            assert_reopens(&shell, picture, "");
        }
    }
    let mut inside = shell.command("render . --size 32x24 -o ../b.png");
    assert!(
        inside
            .current_dir(shell.0.path().join("scans/statue"))
            .status()
            .unwrap()
            .success()
    );
    assert_reopens(&shell, "scans/b.png", "");
    let meta = shell.read("scans/statue/meta.json");
    write_sog(&shell, "scans/statue", 2);
    assert_eq!(shell.read("scans/statue/meta.json"), meta);
    assert!(
        shell
            .fails("render a.png -o b.png", 1)
            .contains("scans/statue/high, which has changed")
    );
}

#[test]
#[cfg(unix)]
fn a_name_may_have_a_colon_and_a_file_two_spellings() {
    let shell = Shell::new();
    for name in ["a:b.ply", "in/12:30.ply", "./builtin:amphora"] {
        shell.write(name, ply(1));
        shell.ok(&format!("render {name} --size 32x24 -o a.png"));
        assert_reopens(&shell, "a.png", "");
    }
    shell.write("in/c:d.ply", ply(2));
    std::os::unix::fs::symlink("in", shell.0.path().join("link")).unwrap();
    let entities = ["c:d.ply", "../in/./c:d.ply", "../link/c:d.ply"]
        .map(|it| format!("[[entity]]\nscan = '{it}'\n"));
    shell.write("in/a.toml", format!("version = 1\n{}", entities.concat()));
    shell.ok("render in/a.toml --size 32x24 -o a.png");
    assert_eq!(text(&shell, "a.png").matches("\"in/c:d.ply\"").count(), 2);
    assert_reopens(&shell, "a.png", "");
}

#[test]
#[cfg(unix)]
fn a_png_tells_neither_an_absolute_path_nor_the_users_name() {
    let shell = Shell::new();
    let root = shell.0.path();
    shell.write("home/alice/one/point_cloud.ply", ply(1));
    shell.write("media/alice/two/point_cloud.ply", ply(2));
    write_sog(&shell, "home/alice/statue", 3);
    let scans = [
        "home/alice/one/point_cloud.ply",
        "media/alice/two/point_cloud.ply",
        "home/alice/statue",
        "scan.ply",
    ];
    let entities =
        scans.map(|scan| format!("[[entity]]\nscan = '{}'\n", root.join(scan).display()));
    shell.write(
        "a.toml",
        format!("version = 1\nsize = [32, 24]\n{}", entities.concat()),
    );
    for picture in ["a.png", "home/alice/a.png"] {
        let mut render = shell.command(&format!("render a.toml -o {picture}"));
        assert!(
            render
                .env("HOME", root.join("home/alice"))
                .status()
                .unwrap()
                .success()
        );
        let text = text(&shell, picture);
        assert!(
            text.contains("scan.ply\"") && !text.contains("alice") && !text.contains("= \"/"),
            "{picture}"
        );
    }
    assert!(
        shell
            .fails("render a.png -o b.png", 1)
            .contains("needs point_cloud.ply, which is missing")
    );
    assert_reopens(
        &shell,
        "a.png",
        "--search media/alice/two --search home/alice/one --search home/alice",
    );
    assert_reopens(&shell, "home/alice/a.png", "--search media/alice/two");
}

#[test]
fn a_png_without_fingerprints_opens_files_beside_it_and_no_others() {
    let shell = Shell::new();
    shell.write(
        "old/a.png",
        include_bytes!("../../../../tests/tests/stored/version-1.png"),
    );
    assert!(
        shell
            .fails("render old/a.png -o b.png", 1)
            .contains("needs old/beads.ply, which is missing")
    );
    shell.write(
        "old/beads.ply",
        include_bytes!("../../../../tests/tests/stored/beads.ply"),
    );
    shell.ok("render old/a.png -o b.png");
    assert!(psnr(&shell.picture("b.png"), &shell.picture("old/a.png")) >= 50.0);

    write_sog(&shell, "old/statue", 1);
    write_bare_picture(&shell, "old/a.png", "statue");
    assert!(shell.ok("render old/a.png -o -") == shell.ok("render old/statue --size 32x24 -o -"));
    for path in [
        "../scan.ply",
        shell.0.path().join("scan.ply").to_str().unwrap(),
    ] {
        write_bare_picture(&shell, "old/a.png", path);
        assert!(
            shell
                .fails("render old/a.png -o b.png", 1)
                .contains("not a file beside it"),
            "{path}"
        );
    }
}

#[test]
fn every_camera_option_changes_the_picture_and_comes_back_with_it() {
    let shell = Shell::new();
    shell.write("scan.ply", ply(1));
    let mut pictures = Vec::new();
    for options in [
        "",
        "--roll -30",
        "--sort distance",
        "--intrinsics 70,50,20,30",
        "--distortion -0.3,0.1,0.01",
        "--projection fisheye --fov 200",
        "--projection orthographic",
        "--projection orthographic --ortho-height 1.5",
        "--projection equirectangular",
    ] {
        shell.ok(&format!("render scan.ply -o a.png --size 64x48 {options}"));
        assert_reopens(&shell, "a.png", "");
        let picture = shell.picture("a.png");
        assert!(!pictures.contains(&picture), "{options}");
        pictures.push(picture);
    }
    shell.ok("render a.png -o b.png --projection fisheye --distortion 0.1");
    shell.ok("render b.png -o c.png --projection equirectangular");
    assert_eq!(shell.picture("c.png").len(), 96 * 48);
    let error = shell.fails("render water -o d.png --projection fisheye", 2);
    assert!(
        error.contains("a fisheye camera cannot draw water"),
        "{error}"
    );
}
