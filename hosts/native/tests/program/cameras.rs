//! `render --cameras`.

use std::collections::BTreeSet;
use std::fs;

use glam::{DAffine3, DVec3};
use tidemark_core::Size;
use tidemark_core::cameras::{NEAR, View};
use tidemark_core::formats::png_bytes;
use tidemark_tests::camera_files::*;
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, assert_psnr, on_every_backend, read_png, writers};

use crate::shell::Shell;

on_every_backend!([random_cameras_are_exact_through_each_format]);

/// That of the exact pictures.
const BACKGROUND: &str = "--background 1e3c78";

/// The exact picture of `scan.ply`, from a view's own numbers.
fn exact(view: &View) -> (Size, Vec<[u8; 4]>) {
    let mut stage = Stage::new(cloud(1, 500, 0.08, 1), 1, DVec3::Z);
    stage.size = Size::new(view.size.x, view.size.y).unwrap();
    stage.camera.eye = view.scan_from_camera.translation;
    stage.camera.world_from_camera = view.scan_from_camera.matrix3;
    stage.camera.near = NEAR;
    (stage.camera).set_intrinsics(stage.size, view.focal_px, view.principal_px);
    (stage.size, stage.exact().pixels)
}

#[track_caller]
fn assert_exact(shell: &Shell, folder: &str, views: &[View]) {
    for view in views {
        let (size, expected) = exact(view);
        let path = shell.0.path().join(format!("{folder}/{}.png", view.name));
        let (found_size, found) = read_png(&path);
        assert_eq!(found_size, size);
        assert_psnr(
            &format!("{folder}-{}", view.name),
            size,
            &found,
            &expected,
            50.0,
        );
    }
}

fn write_model(shell: &Shell, folder: &str, views: &[View]) {
    let [cameras, images] = colmap_text(views, 2);
    shell.write(&format!("{folder}/cameras.txt"), cameras);
    shell.write(&format!("{folder}/images.txt"), images);
}

fn names_in(shell: &Shell, folder: &str) -> String {
    let entries = fs::read_dir(shell.0.path().join(folder)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    Vec::from_iter(BTreeSet::from_iter(names)).join(" ")
}

fn random_cameras_are_exact_through_each_format(rig: &Rig) {
    let shell = Shell::new();
    let views = random_views(11, 4);
    let mut centred = random_views(12, 4);
    for view in &mut centred {
        view.principal_px = view.size.as_dvec2() / 2.0;
    }
    shell.write("inria/cameras.json", inria(&centred).to_string());
    write_model(&shell, "text", &views);
    let [cameras, images] = colmap_binary(&views, 2);
    shell.write("binary/sparse/0/cameras.bin", cameras);
    shell.write("binary/sparse/0/images.bin", images);
    let [file, run] = nerfstudio_run(&views);
    shell.write("nerfstudio/transforms.json", file.to_string());
    shell.write(
        "outputs/nerfstudio/splatfacto/now/dataparser_transforms.json",
        run.to_string(),
    );
    // Neither the up axis nor the scan's place in a scene changes a picture.
    shell.write(
        "placed.toml",
        "version = 1\n[[entity]]\nscan = 'scan.ply'\nposition = [9, 2, -4]\n\
         rotation = [20, 70, 5]\nscale = 0.002",
    );
    for (format, subject, views) in [
        ("inria", "scan.ply", &centred),
        ("text", "scan.ply --up-axis z", &views),
        ("binary", "placed.toml", &views),
        ("nerfstudio", "scan.ply", &views),
    ] {
        let backend = rig.kind;
        shell.ok(&format!(
            "render {subject} --cameras {format} -o {format}-{backend}/{{name}}.png \
             --backend {backend} {BACKGROUND}"
        ));
        assert_exact(&shell, &format!("{format}-{backend}"), views);
    }
}

#[test]
fn views_are_picked_and_scaled_and_each_picture_redraws_itself() {
    let shell = Shell::new();
    let mut views = random_views(13, 10);
    for view in &mut views {
        view.name = format!("f{}", view.name);
        view.photo = format!("f{}", view.photo);
    }
    write_model(&shell, "model", &views);
    let line = "render scan.ply --cameras model";
    shell.ok(&format!(
        "{line} --views 1,f2,f3.jpg,*4*,5..99:3 --scale 0.5 -o half/{{name}}.png \
         --depth depth/{{index}}.npy {BACKGROUND}"
    ));
    assert_eq!(
        names_in(&shell, "half"),
        "f1.png f2.png f3.png f4.png f5.png f8.png"
    );
    assert!(names_in(&shell, "depth").starts_with("00001.npy 00002.npy"));
    assert_exact(&shell, "half", &[views[8].resized((views[8].size + 1) / 2)]);
    shell.ok("render half/f8.png -o again.png");
    assert_eq!(shell.picture("again.png"), shell.picture("half/f8.png"));

    shell.ok(&format!(
        "{line} --views 0 --size 64x32 -o one/f0.png {BACKGROUND}"
    ));
    assert_exact(&shell, "one", &[views[0].resized([64, 32].into())]);
    assert!(
        shell
            .fails(&format!("{line} --views 10 -o a.png"), 2)
            .contains("0 to 9")
    );
    assert!(
        shell
            .fails(&format!("{line} -o a.png"), 2)
            .contains("{name}")
    );
    assert!(
        shell
            .fails(&format!("{line} --eye 1,2,3 -o a.png"), 2)
            .contains("--eye")
    );
}

#[test]
fn a_scan_that_was_turned_by_conversion_keeps_its_cameras() {
    let shell = Shell::new();
    let views = random_views(14, 1);
    write_model(&shell, "model", &views);
    shell.ok("convert scan.ply -o scan.glb");
    shell.ok(&format!(
        "render scan.glb --cameras model --turn-poses 180 -o turned/{{name}}.png {BACKGROUND}"
    ));
    assert_exact(&shell, "turned", &views);
}

#[test]
fn outputs_stay_in_their_folder_and_off_the_photos() {
    let shell = Shell::new();
    let mut views = random_views(15, 4);
    for (view, photo) in views
        .iter_mut()
        .zip(["a.jpg", "a.png", "../../b.jpg", "/c.jpg"])
    {
        view.photo = photo.into();
    }
    write_model(&shell, "data/sparse/0", &views);
    let line = "render scan.ply --cameras data -o";
    for _ in 0..2 {
        shell.ok(&format!("{line} out/in/{{name}}.png"));
    }
    assert_eq!(names_in(&shell, "out/in"), "a-2.png a.png b.png c.png");
    assert_eq!(names_in(&shell, ""), "data out scan.ply");

    // The dataset's photo is known by its place, and one elsewhere by not being Tidemark's.
    let photo = png_bytes([1, 1], &[[9; 4]]).unwrap();
    for (folder, photo) in [("data/images", shell.read("out/in/b.png")), ("far", photo)] {
        shell.write(&format!("{folder}/a.png"), &photo);
        let line = format!("{line} {folder}/{{name}}.png");
        assert!(shell.fails(&line, 1).contains("would replace a photo"));
        assert_eq!(names_in(&shell, folder), "a.png");
        assert_eq!(shell.read(&format!("{folder}/a.png")), photo);
        shell.ok(&format!("{line} --overwrite"));
        assert_eq!(
            shell.picture(&format!("{folder}/a.png")),
            shell.picture("out/in/a.png")
        );
    }
}

#[test]
fn a_sensors_depth_maps_are_spared_and_our_own_are_replaced() {
    let shell = Shell::new();
    let mut views = random_views(18, 1);
    views[0].photo = "a.png".into();
    write_model(&shell, "model", &views);
    let line = "render scan.ply --cameras model -o out/{name}.png --depth depths/{name}.png";
    for _ in 0..2 {
        shell.ok(line);
    }
    let mut sensed = Vec::new();
    let mut writer = png::Encoder::new(&mut sensed, 1, 1).write_header().unwrap();
    writer.write_image_data(&[9]).unwrap();
    drop(writer);
    shell.write("depths/a.png", &sensed);
    assert!(shell.fails(line, 1).contains("its depth map"));
    assert_eq!(shell.read("depths/a.png"), sensed);
}

#[test]
fn poses_follow_lichtfeld_studios_half_turn() {
    let shell = Shell::new();
    let views = random_views(19, 2);
    let turned = views.iter().cloned().map(|mut view| {
        view.transform(DAffine3::from_rotation_y(std::f64::consts::PI));
        view
    });
    let file = nerfstudio(&Vec::from_iter(turned), DAffine3::IDENTITY);
    shell.write("transforms.json", file.to_string());
    let scan = shell.read("scan.ply");
    let second_line = scan.iter().position(|&it| it == b'\n').unwrap() + 1;
    let (start, rest) = scan.split_at(second_line);
    shell.write(
        "scan.ply",
        [start, b"comment LichtFeld Studio\n", rest].concat(),
    );
    let line = "render scan.ply --cameras transforms.json -o seen/{name}.png";
    assert!(
        shell
            .fails(&format!("{line} {BACKGROUND}"), 0)
            .contains("half turn")
    );
    assert_exact(&shell, "seen", &views);
}

#[test]
fn cameras_that_see_nothing_are_blamed_on_the_missing_transform() {
    let shell = Shell::new();
    let views = random_views(16, 5);
    let [file, run] = nerfstudio_run(&views);
    shell.write("transforms.json", file.to_string());
    shell.write("elsewhere/run.json", run.to_string());
    let line =
        format!("render scan.ply --cameras transforms.json -o seen/{{name}}.png {BACKGROUND}");
    let warning = shell.fails(&line, 0);
    assert!(warning.contains("cameras see nothing") && warning.contains("Nerfstudio's training"));
    let note = shell.fails(&format!("{line} --pose-transform elsewhere/run.json"), 0);
    assert!(
        note.contains("run.json") && !note.contains("nothing"),
        "{note}"
    );
    assert_exact(&shell, "seen", &views);

    shell.write(
        "transforms.json",
        nerfstudio(&views, DAffine3::IDENTITY).to_string(),
    );
    assert_eq!(shell.fails(&line, 0), "");
}

#[test]
fn a_streamed_scan_is_drawn_as_the_whole_is() {
    let shell = Shell::new();
    let views = random_views(17, 3);
    write_model(&shell, "model", &views);
    shell.write("big.ply", writers::ply(&cloud(2, 3000, 0.04, 0), 0));
    shell.ok("convert big.ply -o parts/lod-meta.json");
    let line = "render parts --cameras model";
    shell.ok(&format!("{line} -o whole/{{name}}.png"));
    shell.ok(&format!("{line} -o streamed/{{name}}.png --budget 1M"));
    shell.ok(&format!("{line} -o cut/{{name}}.png --budget 1000"));
    for View { name, size, .. } in views {
        let size = Size::new(size.x, size.y).unwrap();
        let [whole, streamed, cut] =
            ["whole", "streamed", "cut"].map(|it| shell.picture(&format!("{it}/{name}.png")));
        assert_psnr("streamed-view", size, &streamed, &whole, 50.0);
        shell.ok(&format!("render cut/{name}.png -o again.png"));
        assert!(cut != whole && cut == shell.picture("again.png"));
    }
}
