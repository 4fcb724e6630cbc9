//! Camera files as tools write them and as people save them, and where they are found.

use std::fs;
use std::path::Path;

use glam::{DAffine3, DVec3, dvec2, dvec3, uvec2};
use serde_json::{Value, json};
use tempfile::TempDir;
use tidemark_core::cameras::{self, Alignment, Cameras, Options, View};
use tidemark_core::components::{OpenCvDistortion, Projection};
use tidemark_core::formats::png_bytes;
use tidemark_tests::camera_files::*;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    fn json(&self, name: &str, value: &Value) -> &Self {
        self.write(name, format!("{value:#}"))
    }

    fn try_read(&self, path: &str, mut options: Options) -> Result<Cameras, String> {
        options.scan = options.scan.map(|scan| self.0.path().join(scan));
        cameras::read(&self.0.path().join(path), &options).map_err(|error| error.to_string())
    }

    fn read(&self, path: &str) -> Vec<View> {
        self.try_read(path, Options::default()).unwrap().views
    }

    fn read_for(&self, path: &str, scan: &str) -> Cameras {
        let options = Options {
            scan: Some(scan.into()),
            ..Options::default()
        };
        self.try_read(path, options).unwrap()
    }

    #[track_caller]
    fn refuses(&self, path: &str, cause: &str) {
        let error = self.try_read(path, Options::default()).unwrap_err();
        assert!(error.contains(cause) && error.len() < 400, "{error}");
    }
}

#[track_caller]
fn assert_same(found: &[View], expected: &[View]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        let is_same = (found.scan_from_camera).abs_diff_eq(expected.scan_from_camera, 1e-9)
            && found.focal_px.abs_diff_eq(expected.focal_px, 1e-9)
            && found.principal_px.abs_diff_eq(expected.principal_px, 1e-9)
            && (found.size, &found.name) == (expected.size, &expected.name);
        assert!(is_same, "{found:?}\n{expected:?}");
    }
}

fn names_of(photos: &[&str], file: impl Fn(&[View]) -> Value) -> Vec<String> {
    let mut views = random_views(1, photos.len());
    for (view, photo) in views.iter_mut().zip(photos) {
        view.photo = (*photo).into();
    }
    let views = Folder::new().json("a.json", &file(&views)).read("a.json");
    views.into_iter().map(|view| view.name).collect()
}

#[test]
fn text_is_read_however_it_was_saved() {
    let mut views = random_views(2, 3);
    views[2].name = "2 Straße 🏠".into();
    views[2].photo = "2 Straße 🏠.JPG".into();
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }
    let ways: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace("\n\n", "\n").trim_end().into(),
        |text| format!("\n{}\n\n", text.replace('\n', " \t\n")).into(),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
        |text| utf16(text, u16::to_le_bytes),
    ];
    let [cameras, images] = colmap_text(&views, 6000);
    let transforms = format!("{:#}", nerfstudio(&views, DAffine3::IDENTITY));
    for save in ways {
        let folder = Folder::new();
        folder.write("model/cameras.txt", save(&cameras));
        folder.write("model/images.txt", save(&images));
        folder.write("transforms.json", save(&transforms));
        assert_same(&folder.read("model"), &views);
        assert_same(&folder.read("transforms.json"), &views);
    }
}

#[test]
fn a_model_is_found_from_its_dataset_its_folder_or_its_files() {
    let views = random_views(3, 4);
    let [cameras, images] = colmap_binary(&views, 1000);
    let folder = Folder::new();
    folder.write("data/sparse/0/cameras.bin", cameras);
    folder.write("data/sparse/0/images.bin", images);
    folder.write("data/sparse/0/points3D.bin", []);
    for path in [
        "",
        "sparse",
        "sparse/0",
        "sparse/0/images.bin",
        "sparse/0/points3D.bin",
    ] {
        assert_same(&folder.read(&format!("data/{path}")), &views);
    }
    folder.refuses("", "it holds no cameras.json");
}

#[test]
fn each_colmap_model_is_mapped_or_refused_by_name() {
    let opencv = |k, p| Projection::OpenCv(OpenCvDistortion { k, p });
    let fisheye = |k| Projection::Fisheye { k };
    let folder = Folder::new();
    folder.write("images.txt", "1 1 0 0 0 0 0 0 1 a.jpg\n\n");
    for (model, fy, coefficients, projection) in [
        ("SIMPLE_PINHOLE", "", "", Projection::Pinhole),
        ("SIMPLE_RADIAL", "", "0", Projection::Pinhole),
        (
            "SIMPLE_RADIAL",
            "",
            "1",
            opencv([1., 0., 0., 0., 0., 0.], [0., 0.]),
        ),
        (
            "RADIAL",
            "",
            "1 2",
            opencv([1., 2., 0., 0., 0., 0.], [0., 0.]),
        ),
        (
            "OPENCV",
            "60",
            "1 2 3 4",
            opencv([1., 2., 0., 0., 0., 0.], [3., 4.]),
        ),
        (
            "FULL_OPENCV",
            "60",
            "1 2 3 4 5 6 7 8",
            opencv([1., 2., 5., 6., 7., 8.], [3., 4.]),
        ),
        ("OPENCV_FISHEYE", "60", "1 2 3 4", fisheye([1., 2., 3., 4.])),
        ("SIMPLE_RADIAL_FISHEYE", "", "1", fisheye([1., 0., 0., 0.])),
        ("RADIAL_FISHEYE", "", "1 2", fisheye([1., 2., 0., 0.])),
        ("SIMPLE_FISHEYE", "", "", fisheye([0.; 4])),
        ("FISHEYE", "60", "", fisheye([0.; 4])),
    ] {
        folder.write(
            "cameras.txt",
            format!("1 {model} 80 40 50 {fy} 30 20 {coefficients}"),
        );
        let view = &folder.read("")[0];
        assert_eq!(view.projection, projection, "{model}");
        assert_eq!(view.focal_px, dvec2(50.0, fy.parse().unwrap_or(50.0)));
        assert_eq!(view.principal_px, dvec2(30.0, 20.0));
    }
    folder.write(
        "cameras.txt",
        "1 EQUIRECTANGULAR 80 40 80 40\n2 FOV 8 4 5 5 4 2 1",
    );
    assert_eq!(folder.read("")[0].projection, Projection::Equirectangular);
    folder.write("cameras.txt", "1 FOV 8 4 5 5 4 2 1");
    folder.refuses("", "the camera model FOV is not supported");
}

#[test]
fn transforms_give_lenses_at_the_top_or_in_a_frame() {
    let pose = rows(DAffine3::IDENTITY);
    let frame = |mut keys: Value| {
        keys["transform_matrix"] = json!(pose[..3]);
        keys
    };
    let mut file = json!({
        "w": 80.0, "h": 40, "fl_x": "50", "k1": 1, "k2": 2, "k3": 3, "p1": 4, "p2": 5,
        "frames": [
            frame(json!({})),
            frame(json!({ "camera_model": "OPENCV_FISHEYE", "k4": 6, "fl_y": 70, "cx": 9 })),
            frame(json!({ "camera_model": "EQUIRECTANGULAR" })),
            frame(json!({ "distortion_params": [0, 0, 0, 0, 0, 0] })),
        ],
    });
    let folder = Folder::new();
    let views = folder.json("transforms.json", &file).read("");
    let distortion = OpenCvDistortion {
        k: [1., 2., 3., 0., 0., 0.],
        p: [4., 5.],
    };
    let expected = [
        Projection::OpenCv(distortion),
        Projection::Fisheye {
            k: [1., 2., 3., 6.],
        },
        Projection::Equirectangular,
        Projection::Pinhole,
    ];
    assert!(views.iter().map(|it| it.projection).eq(expected));
    assert_eq!(views[1].focal_px, dvec2(50.0, 70.0));
    assert_eq!(views[1].principal_px, dvec2(9.0, 20.0));
    assert_eq!(views[0].scan_from_camera.matrix3.z_axis, DVec3::NEG_Z);

    file["k4"] = json!(1);
    folder.json("transforms.json", &file).refuses("", "k4");
    file["camera_model"] = json!("FISHEYE624");
    folder
        .json("transforms.json", &file)
        .refuses("", "FISHEYE624");
}

#[test]
fn a_synthetic_scene_takes_its_sizes_from_its_photos() {
    let folder = Folder::new();
    for split in ["train", "test"] {
        let frame = json!({
            "file_path": format!("./{split}/r_0"),
            "transform_matrix": rows(DAffine3::IDENTITY),
        });
        let file = json!({ "camera_angle_x": 2.0 * 0.5f64.atan(), "frames": [frame] });
        folder.json(&format!("transforms_{split}.json"), &file);
    }
    folder.refuses("", "no photo");
    folder.write("train/r_0.png", png_bytes([6, 4], &[[0; 4]; 24]).unwrap());
    folder.write("test/r_0.png", png_bytes([3, 2], &[[0; 4]; 6]).unwrap());
    let views = folder.read("");
    let found = views.iter().map(|it| (it.name.as_str(), it.size));
    assert!(found.eq([("train/r_0", uvec2(6, 4)), ("test/r_0", uvec2(3, 2))]));
    assert!(views[0].focal_px.abs_diff_eq(dvec2(6.0, 6.0), 1e-12));
}

#[test]
fn a_run_is_found_where_nerfstudio_leaves_it() {
    let views = random_views(4, 3);
    let [file, run] = nerfstudio_run(&views);
    let wrong = json!({ "transform": rows(DAffine3::IDENTITY), "scale": 1 });
    let config =
        "data: &id003 !!python/object/apply:pathlib.PosixPath\n- data\n- poster\nvis: viewer";
    for place in [
        "exports/splat",
        "data/poster",
        "outputs/poster/splatfacto/2024-06-01_120000",
        "outputs/renamed/splatfacto/2024-06-01_120000",
    ] {
        let folder = Folder::new();
        folder.write("exports/splat/splat.ply", "ply\n");
        folder.json("data/poster/transforms.json", &file);
        for decoy in [
            "poster/splatfacto/2024-01-01_120000",
            "poster/nerfacto/2025-01-01_120000",
            "another/splatfacto/2025-01-01_120000",
        ] {
            folder.json(
                &format!("outputs/{decoy}/dataparser_transforms.json"),
                &wrong,
            );
        }
        folder.json(&format!("{place}/dataparser_transforms.json"), &run);
        if place.contains("renamed") {
            folder.write(&format!("{place}/config.yml"), config);
            assert_same(&folder.read(place), &views);
        }
        let cameras = folder.read_for("data/poster", "exports/splat/splat.ply");
        assert_same(&cameras.views, &views);
        assert!(cameras.note.unwrap().replace('\\', "/").contains(place));
    }
}

#[test]
fn with_no_run_poses_suit_the_scan_that_they_are_for() {
    let views = random_views(5, 6);
    let applied = DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO);
    let mut file = nerfstudio(&views, applied);
    file["applied_transform"] = json!(rows(applied)[..3]);
    file["ply_file_path"] = json!("sparse_pc.ply");
    let folder = Folder::new();
    folder.json("transforms.json", &file);
    assert_same(&folder.read(""), &views);

    let as_written = Options {
        alignment: Alignment::AsWritten,
        ..Options::default()
    };
    let written = folder.try_read("", as_written).unwrap().views;
    let eye = |view: &View| view.scan_from_camera.translation;
    assert!(eye(&written[0]).abs_diff_eq(applied.transform_point3(eye(&views[0])), 1e-12));
    assert_same(&folder.read_for("", "sparse_pc.ply").views, &written);

    folder.write("splat.ply", "ply\ncomment Generated by Nerstudio 1.1.5\n");
    let trained = folder.read_for("", "splat.ply").views;
    let down: DVec3 = trained
        .iter()
        .map(|it| it.scan_from_camera.matrix3.y_axis)
        .sum();
    let reach = trained.iter().map(|it| eye(it).abs().max_element());
    assert!(down.normalize().abs_diff_eq(dvec3(0.0, 0.0, -1.0), 1e-9));
    assert!(trained.iter().map(eye).sum::<DVec3>().length() < 1e-9);
    assert!((reach.fold(0.0, f64::max) - 1.0).abs() < 1e-9);
}

#[test]
fn names_stay_inside_a_folder_and_apart() {
    let (photos, expected): (Vec<_>, Vec<_>) = [
        ("a.jpg", "a"),
        ("a.png", "a-3"),
        ("A.JPG", "A-4"),
        ("a-2", "a-2"),
        ("left/b.c.jpeg", "left/b.c"),
        ("right\\frame.0001", "right/frame.0001"),
        ("../../up.jpg", "up"),
        ("..\\..\\back.jpg", "back"),
        ("/etc/root.jpg", "root"),
        ("C:\\Users\\drive.jpg", "drive"),
        ("C:near.jpg", "C_near"),
        ("..", "_"),
        ("", "_-2"),
        ("a.png/in.jpg", "a_png/in"),
        (".. /x\n\0?.jpg", "_/x___"),
        ("NUL.jpg", "_NUL"),
        ("com1.x.jpg", "_com1.x"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(names_of(&photos, inria), expected);
    assert_eq!(names_of(&[&"é".repeat(999)], inria), ["é".repeat(80)]);
    let transforms = |views: &[View]| nerfstudio(views, DAffine3::IDENTITY);
    assert_eq!(names_of(&["l/a.jpg", "r/b.jpg"], transforms), ["a", "b"]);
    assert_eq!(
        names_of(&["l/a.jpg", "r/a.jpg"], transforms),
        ["l/a", "r/a"]
    );
}

#[test]
fn a_bad_json_file_is_refused_with_its_cause() {
    let folder = Folder::new();
    let good = inria(&random_views(6, 2));
    for (key, value, cause) in [
        ("fx", json!(0), "view \"1.jpg\": its focal length"),
        ("width", json!(1e12), "width and height"),
        (
            "rotation",
            json!([[0, 0, 0], [0, 1, 0], [0, 0, 1]]),
            "not a rotation",
        ),
        (
            "rotation",
            json!([[-1, 0, 0], [0, 1, 0], [0, 0, 1]]),
            "not a rotation",
        ),
        ("position", json!("x".repeat(9999)), "at line"),
    ] {
        let mut file = good.clone();
        file[1][key] = value;
        folder.json("cameras.json", &file).refuses("", cause);
    }
    for (text, cause) in [
        ("", "empty"),
        ("[]", "no views"),
        ("[{\"fx\": NaN}]", "no NaN"),
        ("{}", "not a camera file"),
        ("<html>", "not a camera file"),
        (&good.to_string()[..200], "cut off"),
        (&"{\"frames\":[".repeat(9999), "recursion limit"),
    ] {
        folder.write("cameras.json", text).refuses("", cause);
    }
    assert!(cameras::read(Path::new("no such folder"), &Options::default()).is_err());
}

#[test]
fn a_bad_model_is_refused_with_its_cause() {
    let views = random_views(7, 2);
    let folder = Folder::new();
    let [cameras, images] = colmap_text(&views, 1);
    folder
        .write("cameras.txt", &cameras)
        .refuses("", "images.txt");
    for (text, cause) in [
        (
            images.replace(" 993 ", " 5 "),
            "line 4: image \"1.jpg\": the model has no camera 5",
        ),
        (images.replace('.', ","), "line 2: expected IMAGE_ID"),
        ("1 0 0 0 0 1 2 3 993 a".into(), "quaternion is zero"),
        ("1 1 0 0 0 nan 2 3 993 a".into(), "NaN"),
        ("# nothing".into(), "images.txt: it lists no images"),
        ("7".repeat(1 << 20), "line 1: expected"),
    ] {
        folder.write("images.txt", text).refuses("", cause);
    }
    folder.write("cameras.txt", cameras.replace("PINHOLE", "OPENCV"));
    folder.refuses("", "OPENCV takes 8 parameters");

    let [cameras, images] = colmap_binary(&views, 1);
    folder.write("cameras.bin", &cameras);
    for len in (0..images.len()).step_by(5) {
        folder
            .write("images.bin", &images[..len])
            .refuses("", "cut off");
    }
    // The counts of images, and of the last one's points.
    for at in [0, images.len() - 32] {
        let mut lying = images.clone();
        lying[at..at + 8].fill(0xff);
        folder.write("images.bin", lying).refuses("", "cut off");
    }
    let mut unknown = cameras;
    unknown[12] = 99;
    folder
        .write("cameras.bin", unknown)
        .refuses("", "id 99 is unknown");
}
