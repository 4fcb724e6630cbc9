//! Crops and inspections, against the exact picture of splats that were changed beforehand.

use glam::{DVec3, Vec3, dvec3};
use tidemark_core::components::{Inspection, Splats};
use tidemark_core::hecs::World;
use tidemark_core::scan::{Crop, Splat};
use tidemark_core::scene::Scene;
use tidemark_core::{Frame, Size};
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, assert_psnr, draw, on_every_backend, world_of};

on_every_backend!([crops_in_the_files_coordinates, inspects]);

const EYE: DVec3 = dvec3(1.3, 1.1, 2.4);

fn check(rig: &Rig, name: &str, world: World, expected: &Stage) {
    let frame = draw(world, expected.size, rig.backend());
    assert_psnr(
        name,
        expected.size,
        &frame.pixels,
        &expected.exact().pixels,
        50.0,
    );
}

fn crops_in_the_files_coordinates(rig: &Rig) {
    let mut stage = Stage::new(cloud(1, 6000, 0.03, 1), 1, EYE);
    // The scan lies far from its file's origin, and is moved back.
    let far = dvec3(5000.0, -300.0, 20.0);
    stage.scans[0]
        .splats
        .iter_mut()
        .for_each(|it| it.centre += far);
    stage.scans[0].world_from_scan.translation = -far;
    let corners = Some([5000.8, -300.5, 19.0, 4999.7, -299.0, 20.4]);
    let sphere = Some([5000.2, -300.0, 20.1, 0.7]);
    for (corners, sphere) in [(corners, None), (None, sphere), (corners, sphere)] {
        let crop = Crop::new(corners, sphere);
        let mut world = stage.world();
        for splats in world.query_mut::<&mut Splats>() {
            splats.crop = crop;
        }
        let mut expected = stage.clone();
        expected.scans[0]
            .splats
            .retain(|it| crop.contains(it.centre));
        assert!((300..3000).contains(&expected.scans[0].splats.len()));
        check(rig, "crop", world, &expected);
    }
}

fn inspects(rig: &Rig) {
    let stage = Stage::new(cloud(2, 2000, 0.04, 0), 0, EYE);
    let inspected = |inspection: Inspection| {
        let mut world = stage.world();
        world.spawn((inspection,));
        world
    };
    let changed = |change: fn(&mut Splat)| {
        let mut stage = stage.clone();
        stage.scans[0].splats.iter_mut().for_each(change);
        stage
    };
    let points = changed(|it| it.scale = Vec3::ZERO);
    check(rig, "points", inspected(Inspection::Points), &points);
    let finest = changed(|it| it.colour = (it.colour + Vec3::Z) / 2.0);
    check(rig, "levels", inspected(Inspection::Lod), &finest);

    let frame = draw(inspected(Inspection::Depth), stage.size, rig.backend());
    assert!(mean_red(&frame, 1.5..2.2) > mean_red(&frame, 2.5..2.9) + 20.0);
}

/// Over the pixels at some depths.
fn mean_red(frame: &Frame, depths: std::ops::Range<f32>) -> f32 {
    let pixels = frame.pixels.iter().zip(&frame.depth);
    let reds: Vec<_> = pixels
        .filter(|(_, depth)| depths.contains(depth))
        .map(|(pixel, _)| f32::from(pixel[0]))
        .collect();
    reds.iter().sum::<f32>() / reds.len() as f32
}

#[test]
fn a_scene_keeps_its_crop_and_inspection() {
    let scan = "[[entity]]\nscan = 'builtin:amphora'\n";
    let world = world_of(&format!(
        "inspect = 'depth'\n{scan}crop = [-1, 0, -1, 1, 0.5, 1]\ncrop_sphere = [0, 0, 0, 2]"
    ));
    let scene = Scene::snapshot(&world, Size::default()).unwrap();
    assert_eq!(scene.inspect, Some(Inspection::Depth));
    assert_eq!(
        scene.entities[0].crop,
        Some([-1.0, 0.0, -1.0, 1.0, 0.5, 1.0])
    );
    assert_eq!(scene.entities[0].crop_sphere, Some([0.0, 0.0, 0.0, 2.0]));

    for (mistake, cause) in [
        ("crop = [0, 0, 0, 1, 0, 1]", "corners must differ"),
        ("crop_sphere = [0, 0, 0, -1]", "radius above 0"),
    ] {
        let text = format!("version = 1\n{scan}{mistake}");
        let error = Scene::from_toml("test", text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
