//! The default view.

mod places;

use std::time::Duration;

use glam::{DVec3, Vec3};
use tidemark_core::components::{Camera, GlobalTransform, MeshInstance, single};
use tidemark_core::random::Random;
use tidemark_core::scan::{Splat, Traits};
use tidemark_core::{Size, apps, systems};
use tidemark_cpu::CpuBackend;
use tidemark_tests::generate::{cloud, scan};
use tidemark_tests::{runtime, spawn};

use crate::scenes::{named, painter, parsed};

fn camera_for(splats: &[Splat]) -> Camera {
    single(&spawn(
        apps::splat("scan"),
        Some(scan(splats, 0, Traits::default())),
        true,
    ))
    .unwrap()
}

fn is_in_frame(camera: &Camera, point: DVec3) -> bool {
    let local = camera.world_from_camera.transpose() * (point - camera.eye);
    local
        .truncate()
        .abs()
        .cmplt(camera.edge_slopes(Size::default()) * local.z)
        .all()
}

/// Splats in all directions from the origin.
fn all_round(count: usize, size: f32, mut distance: impl FnMut(&mut Random) -> f64) -> Vec<Splat> {
    let mut random = Random::new(5);
    let moved = |splat| {
        let direction = DVec3::from([(); 3].map(|()| random.normal())).normalize();
        Splat {
            centre: direction * distance(&mut random),
            ..splat
        }
    };
    cloud(3, count, size, 0).into_iter().map(moved).collect()
}

#[test]
fn a_subject_is_seen_from_inside_its_sky() {
    let subject = cloud(2, 3000, 0.01, 0);
    let dome = |splats: Vec<Splat>| {
        splats
            .into_iter()
            .filter(|splat| splat.centre.y > 0.0)
            .collect()
    };
    let skies: [(f64, Vec<_>); 5] = [
        (30.0, all_round(1500, 1.0, |_| 30.0)),
        (300.0, all_round(12_000, 5.0, |_| 300.0)),
        (30.0, dome(all_round(3000, 1.0, |_| 30.0))),
        (4.0, all_round(60, 0.5, |_| 4.0)),
        (
            30.0,
            all_round(1500, 0.1, |random| 1.5 * 200f64.powf(random.unit())),
        ),
    ];
    for (index, (radius, sky)) in skies.into_iter().enumerate() {
        let camera = camera_for(&[&subject[..], &sky].concat());
        assert!(
            camera.eye.length() < (0.85 * radius).min(10.0),
            "{index}: {}",
            camera.eye
        );
        assert!(
            subject
                .iter()
                .all(|splat| is_in_frame(&camera, splat.centre)),
            "{index}"
        );
    }
}

#[test]
fn a_hollow_subject_and_a_second_one_are_no_sky() {
    let hollow = [all_round(3000, 0.01, |_| 5.0), cloud(2, 30, 0.01, 0)].concat();
    let second = cloud(4, 1000, 0.01, 0).into_iter().map(|it| Splat {
        centre: it.centre + DVec3::X * 20.0,
        ..it
    });
    let pair = cloud(2, 3000, 0.01, 0).into_iter().chain(second).collect();
    for splats in [hollow, pair] {
        let camera = camera_for(&splats);
        assert!(
            splats
                .iter()
                .all(|splat| is_in_frame(&camera, splat.centre))
        );
    }
}

#[test]
fn a_statue_keeps_its_plinth_of_few_splats() {
    let statue = cloud(2, 6000, 0.01, 0);
    let lowered = |it: Splat| Splat {
        centre: it.centre * DVec3::new(0.6, 2.0, 0.6) - DVec3::Y * 3.0,
        ..it
    };
    let plinth: Vec<_> = cloud(4, 120, 0.1, 0).into_iter().map(lowered).collect();
    let floater = Splat {
        centre: DVec3::Y * 30.0,
        ..statue[0]
    };
    let camera = camera_for(&[&statue[..], &plinth, &[floater]].concat());
    assert!(
        statue
            .iter()
            .chain(&plinth)
            .all(|splat| is_in_frame(&camera, splat.centre))
    );
    assert!(!is_in_frame(&camera, floater.centre));
}

#[test]
fn a_flat_mesh_shows_its_face_whichever_way_it_lies() {
    let mut paint = painter(Box::new(CpuBackend::new(runtime())), [64, 64]);
    for rotation in [
        [0, 0, 0],
        [90, 0, 0],
        [-90, 0, 0],
        [180, 0, 0],
        [0, 0, 90],
        [0, 0, -90],
        [-20, 0, 0],
        [0, 0, 45],
    ] {
        for shape in ["shape = 'plane'", "shape = 'box', scale = [1, 0.02, 1]"] {
            let frame = paint(&parsed(&format!(
                "entity = [{{ {shape}, rotation = {rotation:?} }}]"
            )));
            let covered = frame.depth.iter().filter(|depth| depth.is_finite()).count();
            assert!(
                covered > 64 * 64 / 5,
                "{shape} turned by {rotation:?} covers {covered} pixels"
            );
        }
    }
}

#[test]
fn a_flat_scan_is_not_seen_edge_on_and_a_round_one_is_seen_from_the_front() {
    let forward = |scale: Vec3| {
        let squashed = |it: Splat| Splat {
            centre: it.centre * scale.as_dvec3(),
            ..it
        };
        camera_for(&Vec::from_iter(
            cloud(2, 2000, 0.01, 0).into_iter().map(squashed),
        ))
        .world_from_camera
        .z_axis
    };
    assert!(forward(Vec3::new(0.05, 1.0, 1.0)).x < -0.75);
    assert!(forward(Vec3::new(1.0, 0.05, 1.0)).y < -0.75);
    for scale in [
        Vec3::ONE,
        Vec3::new(1.0, 1.0, 0.05),
        Vec3::new(1.0, 0.4, 1.0),
    ] {
        assert!(
            forward(scale).abs_diff_eq(-DVec3::new(0.0, 0.35, 1.0).normalize(), 1e-9),
            "{scale}"
        );
    }
}

#[test]
fn what_falls_rises_or_circles_stays_in_the_frame() {
    let rising =
        parsed("water = {}\nentity = [{ shape = 'sphere', position = [0, -4, 0], float = 0.6 }]");
    let circling = parsed(
        "entity = [{ name = 'arm', spin = [0, 0, 60] }, { parent = 'arm', shape = 'sphere', position = [5, 0, 0] }]",
    );
    for (index, scene) in [named("dropped-ball"), rising, circling]
        .into_iter()
        .enumerate()
    {
        let mut world = spawn(scene, None, true);
        for tenths in 0..60 {
            systems::seek(&mut world, Duration::from_millis(100 * tenths), &runtime());
            let camera: Camera = single(&world).unwrap();
            let (_, ball) = world
                .query_mut::<(&MeshInstance, &GlobalTransform)>()
                .into_iter()
                .next()
                .unwrap();
            for side in [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y] {
                assert!(
                    is_in_frame(&camera, ball.origin + side * 0.5),
                    "{index} at {tenths} tenths of a second"
                );
            }
        }
    }
}
