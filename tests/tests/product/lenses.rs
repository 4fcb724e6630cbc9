//! Distortion, fisheyes, orthographic views, panoramas, and the order of splats.

use std::f64::consts::{PI, TAU};
use std::time::Duration;

use glam::{DMat3, DQuat, DVec2, DVec3, DVec4, Quat, Vec2, Vec3, dvec2, dvec3};
use tidemark_core::components::*;
use tidemark_core::hecs::World;
use tidemark_core::mesh::Mesh;
use tidemark_core::random::Random;
use tidemark_core::scan::{Splat, Traits};
use tidemark_core::scene::Scene;
use tidemark_core::{Button, Engine, Event, Frame, Readback, RenderError, Size};
use tidemark_cpu::CpuBackend;
use tidemark_profiling::psnr;
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::{self, cloud};
use tidemark_tests::lenses::image_of;
use tidemark_tests::{
    Rig, assert_psnr, draw, flat, on_every_backend, runtime, spawn, still, world_of,
};

on_every_backend!([
    random_cameras_are_exact_through_every_lens,
    culling_keeps_all_that_a_lens_shows,
    a_polynomial_that_folds_back_draws_no_ghost,
    a_panorama_has_no_seam_and_covers_its_poles,
    orthographic_meshes_are_a_distant_pinholes,
]);

const BARREL: Projection = Projection::OpenCv(OpenCvDistortion {
    k: [-0.25, 0.06, 0.0, 0.0, 0.0, 0.0],
    p: [0.004, -0.006],
});
const RATIONAL: Projection = Projection::OpenCv(OpenCvDistortion {
    k: [0.9, 0.2, 0.01, 0.7, 0.15, 0.02],
    p: [-0.01, 0.008],
});
const FISHEYE: Projection = Projection::Fisheye {
    k: [-0.03, 0.008, -0.0012, 0.0001],
};
/// Each with a focal length that suits a [`Stage`]. The fisheye sees 230° across.
const LENSES: [(Projection, f64); 6] = [
    (Projection::Pinhole, 150.0),
    (BARREL, 150.0),
    (RATIONAL, 130.0),
    (FISHEYE, 52.0),
    (Projection::Orthographic, 70.0),
    (Projection::Equirectangular, 1.0),
];

fn on_cpu(world: World, size: Size) -> Frame {
    draw(world, size, Box::new(CpuBackend::new(runtime())))
}

fn engine_of(world: World, size: Size) -> Engine {
    Engine::new(world, size, Box::new(CpuBackend::new(runtime())), runtime())
}

/// Any rotation, unequal focal lengths, and a principal point off the middle.
fn randomise(stage: &mut Stage, (projection, focal_px): (Projection, f64), random: &mut Random) {
    let rotation = DVec4::from([(); 4].map(|()| random.normal())).normalize();
    let mut pair = |low, high| Vec2::from([(); 2].map(|()| random.between(low, high))).as_dvec2();
    stage.camera.world_from_camera = DMat3::from_quat(DQuat::from_vec4(rotation));
    stage.camera.projection = projection;
    let sides = stage.size.sides().as_dvec2();
    stage.calibrate(pair(0.85, 1.15) * focal_px, pair(0.35, 0.65) * sides);
}

fn ball(centre: DVec3, deviation: f32) -> Splat {
    Splat {
        centre,
        scale: Vec3::splat(deviation),
        rotation: Quat::IDENTITY,
        opacity: 0.9,
        colour: Vec3::ONE,
        sh: Default::default(),
    }
}

/// A camera at the origin, whose axes are the world's.
fn at_origin(splats: Vec<Splat>, projection: Projection) -> Stage {
    let mut stage = Stage::new(splats, 0, DVec3::Z);
    stage.camera.eye = DVec3::ZERO;
    stage.camera.world_from_camera = DMat3::IDENTITY;
    stage.camera.projection = projection;
    stage
}

fn random_cameras_are_exact_through_every_lens(rig: &Rig) {
    let mut random = Random::new(19);
    let mut engine = Engine::new(World::new(), Size::default(), rig.backend(), runtime());
    for (index, lens) in (0..).zip(LENSES.repeat(3)) {
        let mut stage = Stage::new(cloud(index, 6000, 0.012, 2), 2, DVec3::Z);
        randomise(&mut stage, lens, &mut random);
        let camera = &mut stage.camera;
        camera.order = [SplatOrder::Depth, SplatOrder::Distance][index as usize / 6 % 2];
        camera.eye = dvec3(0.1, -0.2, 0.15);
        let scan = &mut stage.scans[0];
        scan.antialiased = index >= 12;
        scan.world_from_scan.matrix3 =
            DMat3::from_rotation_x(0.4) * DMat3::from_diagonal(dvec3(2.0, 1.6, -2.4));
        // A very large footprint, or one on a pole, has no one right answer.
        scan.splats.retain(|it| {
            let offset = scan.world_from_scan.transform_point3(it.centre) - camera.eye;
            let from_axis = offset.reject_from(camera.world_from_camera.y_axis).length();
            offset.length() > 1.2 && (from_axis > 0.3 || lens.0 != Projection::Equirectangular)
        });

        let exact = stage.exact();
        let drawn = exact.depth.iter().filter(|it| it.is_finite()).count();
        assert!(drawn > 100, "{lens:?} shows {drawn} pixels");
        let found = still(&mut engine, stage.world(), stage.size, Duration::ZERO);
        let name = format!("lens-{index}-{}", rig.kind);
        assert_psnr(&name, stage.size, &found.pixels, &exact.pixels, 50.0);
        let depths = found.depth.iter().zip(&exact.depth);
        let same = depths.filter(|&(found, exact)| (found / exact - 1.0).abs() < 1e-4);
        assert!(same.count() > drawn * 98 / 100, "{name}");
    }
}

/// Splats all round the origin, at about this distance.
fn shell(seed: u32, count: usize, size: f32, radius: f64) -> Vec<Splat> {
    let mut splats = cloud(seed, count, size, 0);
    for splat in &mut splats {
        splat.centre = splat.centre.normalize() * (radius + splat.centre.length() / 10.0);
    }
    splats
}

/// A wall round the eye hides all that is far, but for what shows through one window.
fn culling_keeps_all_that_a_lens_shows(rig: &Rig) {
    let mut random = Random::new(7);
    let wall = shell(1, 6000, 1.0, 2.0).into_iter();
    let wall = wall.filter(|it| it.centre.x < 1.6);
    let mut splats = shell(2, 30_000, 0.02, 8.0);
    splats.extend(wall.map(|it| ball(it.centre, 0.2)));
    let mut stage = at_origin(splats, Projection::Pinhole);
    stage.camera.order = SplatOrder::Distance;
    let mut engine = Engine::new(World::new(), stage.size, rig.in_small_waves(), runtime());
    let mut whole = Engine::new(World::new(), stage.size, rig.backend(), runtime());
    let mut skipped = 0;
    for (index, lens) in LENSES.into_iter().enumerate() {
        randomise(&mut stage, lens, &mut random);
        let [culled, all] = [&mut engine, &mut whole]
            .map(|engine| still(engine, stage.world(), stage.size, Duration::ZERO));
        let name = format!("lens-culling-{index}-{}", rig.kind);
        assert_psnr(&name, stage.size, &culled.pixels, &all.pixels, 60.0);
        skipped += all.counts.splats - culled.counts.splats;
    }
    assert!(skipped > 2000, "{skipped}");
}

/// Chunks that are small against the frame, so that its edges cut many of them.
#[test]
fn chunks_are_culled_only_outside_the_frame() {
    let mut random = Random::new(8);
    let mut splats = shell(6, 50_000, 0.004, 3.0);
    splats.retain(|it| it.centre.y.abs() < 2.8);
    let mut stage = at_origin(splats, Projection::Pinhole);
    for lens in LENSES {
        // Narrow enough that even the fisheye leaves something out.
        randomise(&mut stage, (lens.0, 1.6 * lens.1), &mut random);
        let is_panorama = lens.0 == Projection::Equirectangular;
        if is_panorama {
            stage.camera.world_from_camera = DMat3::from_rotation_y(1.0);
        }
        let found = on_cpu(stage.world(), stage.size);
        // A panorama projects every chunk, and those on its seam twice.
        let most = if is_panorama { 1.5 } else { 1.0 } * stage.scans[0].splats.len() as f64;
        assert!(
            (found.counts.splats as f64) < most,
            "{lens:?}: {:?}",
            found.counts
        );
        assert_psnr(
            "lens-chunks",
            stage.size,
            &found.pixels,
            &stage.exact().pixels,
            50.0,
        );
    }
}

#[test]
fn each_model_maps_points_by_its_formula_and_back() {
    let mut random = Random::new(3);
    for lens in LENSES {
        let mut stage = Stage::new(Vec::new(), 0, dvec3(1.0, 2.0, 3.0));
        randomise(&mut stage, lens, &mut random);
        let Stage { camera, size, .. } = stage;
        let (focal_px, principal_px) = stage.intrinsics();
        for (x, y) in (0..=10).flat_map(|x| (0..=10).map(move |y| (x, y))) {
            let at = 0.5 + dvec2(x.into(), y.into()) / 10.0 * (size.sides() - 1).as_dvec2();
            let offset = camera.offset_at(size, at, 2.0);
            let seen = camera.world_from_camera.transpose() * offset;
            let by_formula = image_of(lens.0, seen) * focal_px + principal_px;
            let by_camera = camera.pixel_of(size, camera.eye + offset).unwrap();
            assert!(by_formula.distance(at) < 1e-6, "{lens:?}: {by_formula}");
            assert!(by_camera.distance(at) < 1e-6, "{lens:?}: {by_camera}");
            assert!((camera.depth_of(camera.eye + offset) - 2.0).abs() < 1e-9);
        }
    }
}

fn a_polynomial_that_folds_back_draws_no_ghost(rig: &Rig) {
    let open_cv = Projection::OpenCv(OpenCvDistortion {
        k: [-0.25, 0.0, 0.0, 0.0, 0.0, 0.0],
        p: [0.0; 2],
    });
    let fisheye = Projection::Fisheye {
        k: [-0.25, 0.0, 0.0, 0.0],
    };
    // Both come back to the middle of the frame at a radius of 2.
    let ghosts = [dvec3(2.0, 0.0, 1.0), dvec3(2f64.sin(), 0.0, 2f64.cos())];
    for (projection, ghost) in [open_cv, fisheye].into_iter().zip(ghosts) {
        assert!(image_of(projection, ghost).length() < 1e-9);
        // The second splat keeps their chunk in view.
        let splats = vec![ball(ghost, 0.03), ball(dvec3(-0.4, 0.0, 1.0), 0.03)];
        let stage = at_origin(splats, projection);
        let frame = draw(stage.world(), stage.size, rig.backend());
        let width = stage.size.width() as usize;
        let covered = (0..frame.depth.len()).filter(|&it| frame.depth[it].is_finite());
        assert!(covered.map(|it| it % width).max().unwrap() < width / 3);
    }
}

fn a_panorama_has_no_seam_and_covers_its_poles(rig: &Rig) {
    let mut splats = cloud(4, 3000, 0.06, 0);
    splats.extend([DVec3::Y, DVec3::NEG_Y].map(|pole| ball(pole * 0.1, 0.01)));
    let mut stage = at_origin(splats, Projection::Equirectangular);
    stage.size = Size::new(256, 128).unwrap();
    let mut engine = Engine::new(World::new(), stage.size, rig.backend(), runtime());
    let ahead = still(&mut engine, stage.world(), stage.size, Duration::ZERO);
    stage.camera.world_from_camera = DMat3::from_rotation_y(PI);
    let mut behind = still(&mut engine, stage.world(), stage.size, Duration::ZERO);

    // Half a turn puts each picture's seam in the middle of the other.
    for row in behind.pixels.chunks_mut(256) {
        row.rotate_left(128);
    }
    let name = format!("seam-{}", rig.kind);
    assert_psnr(&name, stage.size, &behind.pixels, &ahead.pixels, 55.0);
    for pole in [&ahead.depth[..256], &ahead.depth[127 * 256..]] {
        assert!(pole.iter().all(|it| (it - 0.1).abs() < 1e-4), "{pole:?}");
    }
}

fn orthographic_meshes_are_a_distant_pinholes(rig: &Rig) {
    const DISTANCE: f64 = 3000.0;
    let size = Size::new(200, 150).unwrap();
    let mut engine = Engine::new(World::new(), size, rig.backend(), runtime());
    let mut from = |projection, setback: f64, focal_px: DVec2| {
        let mut world = world_of(
            "light.shadows = false\nentity = [{ shape = 'sphere', position = [0.9, 0.2, 0] }, \
             { shape = 'box', rotation = [10, 30, 0] }, \
             { shape = 'plane', scale = 5, texture = 'builtin:pebbles', position = [0, -0.3, 0] }]",
        );
        let mut camera = Camera::looking(dvec3(2.0, 3.0, 4.0), DVec3::ZERO);
        camera.world_from_camera *= DMat3::from_rotation_z(0.3);
        camera.eye -= camera.world_from_camera.z_axis * setback;
        camera.projection = projection;
        camera.set_intrinsics(size, focal_px, dvec2(80.0, 90.0));
        world.spawn_at(camera_entity(&world).unwrap(), (camera,));
        world.spawn((ClipPlane {
            point: DVec3::Z * 0.3,
            normal: DVec3::NEG_Z,
        },));
        still(&mut engine, world, size, Duration::ZERO)
    };
    let scale = dvec2(60.0, 45.0);
    let setback = DISTANCE - 29f64.sqrt();
    let found = from(Projection::Orthographic, 0.0, scale);
    let distant = from(Projection::Pinhole, setback, scale * DISTANCE);
    let name = format!("orthographic-{}", rig.kind);
    assert_psnr(&name, size, &found.pixels, &distant.pixels, 40.0);
    let depths = found.depth.iter().zip(&distant.depth);
    let same = depths.filter(|&(near, far)| (far - near - setback as f32).abs() < 0.01);
    let covered = distant.depth.iter().filter(|it| it.is_finite()).count();
    assert!(covered > 5000 && same.count() > covered * 98 / 100);
}

#[test]
fn sorting_by_distance_does_not_pop_in_a_slow_pan() {
    let mut wall = cloud(2, 1500, 0.08, 0);
    for splat in &mut wall {
        splat.centre.z *= 0.02;
    }
    let mut stage = Stage::new(wall, 0, DVec3::Z * 2.5);
    let mut largest_change = |order| {
        stage.camera.order = order;
        let mut engine = engine_of(stage.world(), stage.size);
        // A step moves the picture by a hundredth of a pixel.
        let frames = (0..40).map(|step| {
            for camera in engine.world.query_mut::<&mut Camera>() {
                camera.world_from_camera = Camera::orientation(f64::from(step) * 7e-5, 0.0);
            }
            let mut frame = Frame::default();
            engine.draw(Readback::Pixels, &mut frame).unwrap();
            frame.pixels.into_flattened()
        });
        let frames = Vec::from_iter(frames);
        let channels = frames.windows(2).flat_map(|it| it[0].iter().zip(&it[1]));
        channels.map(|(a, b)| a.abs_diff(*b)).max().unwrap()
    };
    let by_depth = largest_change(SplatOrder::Depth);
    let by_distance = largest_change(SplatOrder::Distance);
    assert!(
        by_distance <= 4 && by_depth > 30,
        "{by_distance} and {by_depth}"
    );
}

#[test]
fn a_budget_is_spent_on_all_that_a_lens_sees() {
    let mut random = Random::new(5);
    let mut stage = Stage::new(flat::flat(1, 60_000), 0, DVec3::Z);
    stage.camera.eye = flat::EYE;
    let mut engine = engine_of(stage.world(), stage.size);
    let budget = engine.world.spawn((Budget::UNLIMITED,));
    for lens in LENSES {
        randomise(&mut stage, lens, &mut random);
        for camera in engine.world.query_mut::<&mut Camera>() {
            *camera = stage.camera;
        }
        let [exact, cut] = [u32::MAX, 30_000].map(|splats| {
            engine.world.spawn_at(budget, (Budget { splats },));
            let mut frame = Frame::default();
            engine.draw(Readback::Pixels, &mut frame).unwrap();
            frame.pixels
        });
        assert!(engine.streaming().drawn().splats <= 30_000);
        let db = psnr(&cut, &exact);
        assert!(db > 25.0, "{lens:?}: {db} dB");
    }
}

#[test]
fn a_snapshot_of_any_camera_gives_the_same_picture() {
    const SCENE: &[u8] = b"version = 1\nentity = [{ scan = 'scan' }]";
    let mut random = Random::new(11);
    let scan = || generate::scan(&cloud(1, 500, 0.05, 1), 1, Traits::default());
    let mut stage = Stage::new(Vec::new(), 0, DVec3::Z);
    for (index, lens) in LENSES.into_iter().enumerate() {
        randomise(&mut stage, lens, &mut random);
        let mut camera = stage.camera;
        if index % 2 == 0 {
            // Straight down, where yaw and roll are one.
            camera.world_from_camera = Camera::orientation(1.0, -PI / 2.0);
            camera.order = SplatOrder::Distance;
        }
        camera.eye = camera.world_from_camera.z_axis * -2.5;
        let mut world = spawn(
            Scene::from_toml("first", SCENE).unwrap(),
            Some(scan()),
            true,
        );
        world.spawn_at(camera_entity(&world).unwrap(), (camera,));

        let text = Scene::snapshot(&world, stage.size).unwrap().to_toml();
        let scene = Scene::from_toml("snapshot", text.as_bytes()).unwrap();
        let [found, expected] =
            [spawn(scene, Some(scan()), true), world].map(|it| on_cpu(it, stage.size));
        assert!(expected.depth.iter().any(|it| it.is_finite()), "{text}");
        assert_psnr(
            "snapshot",
            stage.size,
            &found.pixels,
            &expected.pixels,
            70.0,
        );
    }
}

#[test]
fn a_scene_spells_roll_and_calibration() {
    let camera = |keys: &str| {
        let text = format!("[camera]\neye = [0, 0, 2]\ntarget = [0, 0, 0]\n{keys}");
        single::<Camera>(&world_of(&text)).unwrap()
    };
    for keys in ["roll = 90", "up = [3, 0, 1]"] {
        let right = camera(keys).world_from_camera.x_axis;
        assert!(right.abs_diff_eq(DVec3::NEG_Y, 1e-12), "{keys}: {right}");
    }
    let size = Size::new(400, 300).unwrap();
    let calibrated = camera(
        "intrinsics = { size = [800, 600], focal = [700, 720], principal = [390, 310] }\n\
         distortion = [0.9, 0.2, -0.01, 0.008, 0.01, 0.7, 0.15, 0.02]",
    );
    let (focal_px, principal_px) = calibrated.intrinsics(size);
    assert!(focal_px.abs_diff_eq(dvec2(350.0, 360.0), 1e-9));
    assert!(principal_px.abs_diff_eq(dvec2(195.0, 155.0), 1e-9));
    assert_eq!(calibrated.projection, RATIONAL);
    let focal_px = |keys| camera(keys).focal_px(size);
    assert!((focal_px("projection = 'fisheye'\nfov = 360") - 300.0 / TAU).abs() < 1e-9);
    assert!((focal_px("projection = 'orthographic'\northo_height = 5") - 60.0).abs() < 1e-9);
    assert!((focal_px("projection = 'orthographic'\nfov = 90") - 75.0).abs() < 1e-9);
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let mistakes = [
        (
            "projection = 'fisheye'\n[water]",
            "3: a fisheye camera cannot draw water",
        ),
        (
            "projection = 'orthographic'\n[water]",
            "an orthographic camera cannot draw water",
        ),
        (
            "distortion = [0.1]\n[[entity]]\nshape = 'box'",
            "with distortion cannot draw meshes",
        ),
        ("projection = 'fishey'", "did you mean `fisheye`?"),
        (
            "projection = 'equirectangular'\nfov = 90",
            "4: an equirectangular camera",
        ),
        (
            "projection = 'fisheye'\ndistortion = [0, 0, 0, 0, 1]",
            "at most k1, k2, k3, k4",
        ),
        ("distortion = [nan]", "distortion must be finite"),
        ("ortho_height = 2", "needs the orthographic projection"),
        ("fov = 200", "fov must be from 0.01 to 179"),
        ("roll = 1\nup = [0, 1, 0]", "up and roll both"),
        (
            "eye = [0, 1, 0]\ntarget = [0, 0, 0]\nup = [0, 2, 0]",
            "lie along the line",
        ),
        (
            "intrinsics = { size = [4, 4], focal = [0, 1] }",
            "each focal length",
        ),
        (
            "intrinsics = { size = [4, 4], focal = [1, 1, 1] }",
            "too many numbers",
        ),
        (
            "fov = 9\nintrinsics = { size = [4, 4], focal = [1, 1] }",
            "fov and intrinsics both",
        ),
    ];
    for (keys, words) in mistakes {
        let text = format!("version = 1\n[camera]\n{keys}");
        let error = Scene::from_toml("a", text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains(words), "{keys}: {error}");
    }

    let mut world = world_of("camera.projection = 'equirectangular'");
    world.spawn((MeshInstance::new(Mesh::cube(), Vec3::ONE),));
    let error = engine_of(world, Size::default()).submit(Readback::Pixels);
    assert!(matches!(error, Err(RenderError::Unsupported(it)) if it.contains("equirectangular")));
}

#[test]
fn an_orbit_keeps_the_lens_and_follows_the_pointer() {
    let world = world_of(
        "[camera]\neye = [0, 0, 4]\ntarget = [0, 0, 0]\ncontrols = 'undamped-orbit'\nroll = 90\n\
         projection = 'orthographic'\northo_height = 3",
    );
    let size = Size::default();
    let mut engine = engine_of(world, size);
    let mut after = |events: &[Event]| {
        for &event in events {
            engine.event(event);
        }
        single::<Camera>(&engine.world).unwrap()
    };
    let drag = |button, by: Vec2| {
        [
            Event::PointerDown(Vec2::ZERO, button),
            Event::PointerMove(by),
            Event::PointerUp(by, button),
        ]
    };
    let front = |camera: Camera| camera.pixel_of(size, DVec3::Z).unwrap();
    let start = front(after(&[]));
    let turned = after(&drag(Button::First, Vec2::X * 10.0));
    let moved = front(turned) - start;
    assert!(moved.x > 10.0 && moved.y.abs() < 1e-6, "{moved}");
    let panned = after(&drag(Button::Second, Vec2::new(7.0, -5.0)));
    assert!((front(panned) - front(turned)).abs_diff_eq(dvec2(7.0, -5.0), 1e-6));
    let zoomed = after(&[Event::Pinch(2.0)]);
    assert!((zoomed.frame_height() - 1.5).abs() < 1e-9 && zoomed.eye == panned.eye);
}
