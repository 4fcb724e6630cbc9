//! Real scans against their exact pictures.

use std::fs::{self, File};
use std::io::{self, Read};

use serde::Deserialize;
use tidemark_core::apps::{self, Options};
use tidemark_core::hecs::World;
use tidemark_core::{Engine, Frame, Readback, Size, Versioned, formats};
use tidemark_tests::{Rig, assert_psnr, on_every_backend, read_png, runtime, samples};

on_every_backend!(
    #[ignore = "needs TIDEMARK_SAMPLES"]
    [scans_reach_50_db]
);

#[derive(Deserialize)]
struct View {
    picture: String,
    scan: String,
    splats: usize,
    sh_degree: u32,
    up_axis: String,
    eye: [f64; 3],
    target: [f64; 3],
    fov: f64,
    near: f64,
}

fn scans_reach_50_db(rig: &Rig) {
    let mut views: Vec<View> =
        serde_json::from_slice(&fs::read(samples().join("reference/views.json")).unwrap()).unwrap();
    views.retain(|view| [".ply", ".spz", ".sog", "meta.json"].iter().any(|ending| view.scan.ends_with(ending)));
    assert!(views.len() >= 16);
    let (mut engine, mut frame) =
        (Engine::new(World::new(), Size::default(), rig.backend(), runtime()), Frame::default());
    for view in views {
        let path = samples().join(&view.scan);
        let sibling =
            |name: &str| -> io::Result<Box<dyn Read>> { Ok(Box::new(File::open(path.with_file_name(name))?)) };
        let (scan, _) = formats::load(&view.scan, File::open(&path).unwrap(), &sibling, &runtime()).unwrap();
        assert_eq!((scan.len(), scan.sh_degree()), (view.splats, view.sh_degree), "{}", view.scan);

        let (size, expected) = read_png(&samples().join("reference").join(&view.picture));
        let options = Options {
            size,
            eye: Some(view.eye.into()),
            target: Some(view.target.into()),
            fov_y: Some(view.fov.to_radians()),
            near: Some(view.near),
            up_axis: Some(view.up_axis.parse().unwrap()),
            background: Some([0; 3]),
            ..Options::default()
        };
        (engine.world, engine.size) = (apps::splat(Versioned::new(scan), &options), size);
        engine.draw(Readback::Pixels, &mut frame).unwrap();
        assert_psnr(&format!("{}-{}", view.picture, rig.kind), size, &frame.pixels, &expected, 50.0);
    }
}
