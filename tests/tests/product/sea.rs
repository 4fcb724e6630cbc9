//! Water that meets the world: waterlines, diving, open water, the sky, and the surface's queries.

use std::time::Duration;

use glam::{DVec2, DVec3, Vec3Swizzles};
use tidemark_core::components::{Camera, single};
use tidemark_core::hecs::World;
use tidemark_core::scene::Scene;
use tidemark_core::water::Surface;
use tidemark_core::{Frame, Size, systems};
use tidemark_cpu::CpuBackend;
use tidemark_tests::{Rig, assert_psnr, on_every_backend, runtime, spawn};

use crate::scenes::{named, painter, parsed};

on_every_backend!([
    snells_window_has_its_half_angle,
    the_waterline_follows_the_queried_height,
    the_queried_surface_is_the_drawn_one,
    agrees_with_the_cpu
]);

const SIZE: [u32; 2] = [160, 120];

fn world_at_its_time(scene: &Scene) -> World {
    let size = Size::try_from(SIZE).unwrap();
    let mut world = spawn(
        Scene {
            size,
            ..scene.clone()
        },
        None,
        true,
    );
    systems::seek(&mut world, Duration::from_secs_f64(scene.time), &runtime());
    world
}

/// From the eye to a pixel's centre at a depth of 1.
fn ray(camera: &Camera, frame: &Frame, x: u32, y: u32) -> DVec3 {
    let centre = DVec2::new(x.into(), y.into()) + 0.5;
    camera.ray(frame.size, centre) / camera.focal_px(frame.size)
}

fn index(x: u32, y: u32) -> usize {
    (y * SIZE[0] + x) as usize
}

fn snells_window_has_its_half_angle(rig: &Rig) {
    let scene = parsed(
        "camera = { eye = [0, -1, 0], target = [1, -0.1, 0], fov = 12 }
        water = { wave_height = 0, seabed = false, headland = false, clarity = 20 }
        lens = { diagnostic = 'plain', grain = 0 }",
    );
    let frame = painter(rig.backend(), SIZE)(&scene);
    let camera: Camera = single(&world_at_its_time(&scene)).unwrap();
    let red = |y| i32::from(frame.pixels[index(80, y)][0]);
    let edge = (0..119).max_by_key(|&y| red(y) - red(y + 1)).unwrap();
    let degrees = ray(&camera, &frame, 80, edge)
        .angle_between(DVec3::Y)
        .to_degrees();
    assert!((degrees - 48.6).abs() < 0.2, "{degrees}");
    assert!(
        red(0) > 150 && red(119) < 100,
        "the sky, and then the depths"
    );
}

fn the_waterline_follows_the_queried_height(rig: &Rig) {
    let scene = parsed(
        "time = 6
        camera = { eye = [0, 1.5, 3], target = [0, 0, 0], fov = 20 }
        light = { azimuth = 180, ambient = 3, sun = 0 }
        water = { wave_height = 3, wind_speed = 5, clarity = 0.05 }
        lens = { diagnostic = 'plain', grain = 0 }
        entity = [{ shape = 'plane', scale = 6, rotation = [90, 0, 0] }]",
    );
    let frame = painter(rig.backend(), SIZE)(&scene);
    let world = world_at_its_time(&scene);
    let camera: Camera = single(&world).unwrap();
    let surface = Surface::of(&world).unwrap();
    let mut heights = Vec::new();
    let mut errors = Vec::new();
    for x in (0..SIZE[0]).step_by(4) {
        let on_wall = |y| {
            let ray = ray(&camera, &frame, x, y);
            let depth = -camera.eye.z / ray.z;
            (camera.eye + ray * depth, depth)
        };
        let is_wall = |&y: &u32| (f64::from(frame.depth[index(x, y)]) - on_wall(y).1).abs() < 0.01;
        let (lowest, _) = on_wall((0..SIZE[1]).take_while(is_wall).last().unwrap());
        let height = f64::from(surface.at(lowest.xz()).height);
        heights.push(height);
        errors.push((lowest.y - height).abs());
    }
    heights.sort_by(f64::total_cmp);
    errors.sort_by(f64::total_cmp);
    assert!(heights[39] - heights[0] > 0.08, "{heights:?}");
    // A pixel is a centimetre high.
    assert!(errors[20] < 0.01 && errors[39] < 0.025, "{errors:?}");
}

fn the_queried_surface_is_the_drawn_one(rig: &Rig) {
    let mut paint = painter(rig.backend(), SIZE);
    for (water, eye) in [
        ("{}", 2.0),
        ("{ wind_speed = 14, seabed = false }", 9.0),
        ("{ wind_speed = 8, seabed = false }", -4.0),
    ] {
        let camera = format!("{{ eye = [20, {eye}, -30], target = [20, 0, -31], fov = 40 }}");
        let scene = parsed(&format!("time = 7\nwater = {water}\ncamera = {camera}"));
        let frame = paint(&scene);
        let world = world_at_its_time(&scene);
        let camera: Camera = single(&world).unwrap();
        let surface = Surface::of(&world).unwrap();
        let mut apart = 0.0;
        let mut swing = 0.0;
        for (x, y) in (0..60).map(|step| (step * 37 % SIZE[0], 2 * step)) {
            let drawn =
                camera.eye + ray(&camera, &frame, x, y) * f64::from(frame.depth[index(x, y)]);
            let queried = f64::from(surface.at(drawn.xz()).height);
            apart += (drawn.y - queried).powi(2);
            swing += queried * queried;
        }
        assert!(apart < 0.01 * swing, "{water}: {apart} against {swing}");
    }
}

#[test]
fn normals_and_velocities_are_the_heights_derivatives() {
    let mut scene = parsed("time = 3\nwater = { wind_speed = 9, seabed = false }");
    let before = world_at_its_time(&scene);
    scene.time += 0.002;
    let after = world_at_its_time(&scene);
    let [before, after] = [&before, &after].map(|it| Surface::of(it).unwrap());
    for step in 0..12 {
        let point = DVec2::new(1.7, -0.9) * f64::from(step);
        let here = before.at(point);
        let slope = |axis: DVec2| (before.at(point + axis * 0.001).height - here.height) / 0.001;
        let normal = glam::vec3(-slope(DVec2::X), 1.0, -slope(DVec2::Y)).normalize();
        assert!(here.normal.abs_diff_eq(normal, 0.01), "{here:?}, {normal}");
        let rise = (after.at(point).height - here.height) / 0.002;
        assert!((here.velocity.y - rise).abs() < 0.03, "{here:?}, {rise}");
        assert_eq!(here.bed_depth, f32::INFINITY);
    }
}

#[test]
fn meshes_and_scans_give_the_depth() {
    let world = world_at_its_time(&parsed(
        "water.seabed = false
        entity = [
            { shape = 'plane', scale = 20, position = [0, -3, 0] },
            { shape = 'box', position = [2, -1.5, 0] },
            { shape = 'box', position = [4, 0.25, 0], scale = [-1, 1, 1] },
            { shape = 'box', position = [6, 3, 0] },
            { shape = 'box', position = [8, 0, 0], float = 0.5 },
            { scan = 'builtin:amphora', position = [20, -4, 0], scale = 2 },
        ]",
    ));
    let surface = Surface::of(&world).unwrap();
    // The ground, a sunken box, an island, a bridge, a raft, open water, and the amphora's lip.
    for (x, expected) in [
        (0.0, 3.0),
        (2.0, 1.0),
        (4.0, -0.75),
        (6.0, 3.0),
        (8.0, 3.0),
        (12.0, f32::INFINITY),
        (20.32, 1.68),
    ] {
        let depth = surface.at(DVec2::new(x, 0.01)).bed_depth;
        assert!(
            depth == expected || (depth - expected).abs() < 0.05,
            "{depth} at {x}"
        );
    }
}

#[test]
fn a_low_sun_reddens_the_sky_and_its_glare_is_steady() {
    let mut paint = painter(Box::new(CpuBackend::new(runtime())), SIZE);
    let view = "water.headland = false\ncamera = { eye = [0, 1.5, 0], target = [0, 1.5, -9] }\n";
    let mut sky = |elevation| {
        paint(&parsed(&format!("{view}light.elevation = {elevation}"))).pixels[index(20, 52)]
    };
    let [noon, sunset] = [sky(60), sky(0)];
    assert!(
        noon[2] > noon[0] && sunset[0] > sunset[2],
        "{noon:?}, {sunset:?}"
    );

    let glare = |frame: u32| {
        let time = 5.0 + f64::from(frame) / 60.0;
        let scene = format!("time = {time}\n{view}light.elevation = 6\nlens.diagnostic = 'glare'");
        let pixels = paint(&parsed(&scene)).pixels;
        pixels.iter().map(|it| f64::from(it[0])).sum::<f64>()
    };
    let sums = Vec::from_iter((0..12).map(glare));
    let is_steady = |pair: &[f64]| (pair[0] / pair[1] - 1.0).abs() < 0.05;
    assert!(sums.windows(2).all(is_steady), "{sums:?}");
}

fn agrees_with_the_cpu(rig: &Rig) {
    let ball =
        "entity = [{ shape = 'sphere', colour = 'E5402A', float = 0.5, position = [0, 0, -2] }]";
    let view = |eye: f64, target: f64, rest: &str| {
        let camera = format!("camera = {{ eye = [0, {eye}, 0], target = [0, {target}, -4] }}");
        parsed(&format!("time = 2\n{camera}\n{rest}"))
    };
    let gale = "water = { wind_speed = 18, seabed = false, headland = false }";
    let scenes = [
        ("wall", named("wall-in-waves")),
        ("splashes", named("two-splashes")),
        ("dive", view(-0.8, 0.0, &format!("water = {{}}\n{ball}"))),
        ("split", view(0.0, 0.0, &format!("water = {{}}\n{ball}"))),
        ("gale", view(8.0, 7.0, gale)),
        ("high", view(100.0, 97.0, gale)),
        (
            "sunset",
            view(
                1.0,
                0.5,
                &format!("water = {{}}\nlight.elevation = 1\n{ball}"),
            ),
        ),
        (
            "studio",
            view(1.0, 0.5, "water = {}\nlight.environment = 'builtin:studio'"),
        ),
    ];
    let mut paint = painter(rig.backend(), SIZE);
    let mut on_cpu = painter(Box::new(CpuBackend::new(Default::default())), SIZE);
    for (name, scene) in scenes {
        let found = paint(&scene);
        let name = format!("sea-{name}-{}", rig.kind);
        assert_psnr(
            &name,
            found.size,
            &found.pixels,
            &on_cpu(&scene).pixels,
            45.0,
        );
    }
}
