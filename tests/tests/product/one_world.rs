//! Scans, meshes and water together.

use std::time::Duration;

use glam::{DQuat, DVec2, DVec3, Quat, dvec3};
use tidemark_core::components::{Camera, Float, GlobalTransform, Splats, Transform, single};
use tidemark_core::hecs::World;
use tidemark_core::scan::{Splat, Traits};
use tidemark_core::scene::Scene;
use tidemark_core::water::{Ocean, Ripples, Swell};
use tidemark_core::{Engine, Frame, Readback, Size, Versioned, systems};
use tidemark_cpu::CpuBackend;
use tidemark_profiling::psnr;
use tidemark_tests::generate::{cloud, scan};
use tidemark_tests::{Rig, assert_psnr, on_every_backend, runtime, spawn, still, world_of};

on_every_backend!([
    scans_and_meshes_mix,
    water_mirrors_and_refracts,
    examples_agree_with_the_cpu
]);

const SIZE: [u32; 2] = [200, 150];

fn painter(backend: Box<dyn tidemark_core::Backend>) -> impl FnMut(World, f64) -> Frame {
    let mut engine = Engine::new(World::new(), Size::default(), backend, runtime());
    move |world, seconds| {
        still(
            &mut engine,
            world,
            SIZE.try_into().unwrap(),
            Duration::from_secs_f64(seconds),
        )
    }
}

fn with_scans(scene: &str, parts: &[&[Splat]], rotation: Quat) -> World {
    let mut world = world_of(scene);
    for part in parts {
        let splats = Splats::new(Versioned::new(scan(part, 3, Traits::default())));
        world.spawn((
            splats,
            Transform {
                rotation,
                ..Transform::default()
            },
            GlobalTransform::default(),
        ));
    }
    world
}

fn from(eye: DVec3) -> String {
    format!("camera = {{ eye = {eye}, target = [0, 0, 0], fov = 50, near = 0.1 }}\n")
}

fn scans_and_meshes_mix(rig: &Rig) {
    let splats = cloud(1, 2000, 0.04, 3);
    let eye = DVec3::Z * 3.0;
    for (variant, backend) in rig.variants() {
        let mut paint = painter(backend);
        let mut frame = |scene: &str, parts: &[&[Splat]], rotation| {
            paint(with_scans(scene, parts, rotation), 0.0)
        };
        let same = |name, a: &Frame, b: &Frame| {
            assert_psnr(
                &format!("{name}-{variant}"),
                a.size,
                &a.pixels,
                &b.pixels,
                50.0,
            )
        };

        let whole = frame(&from(eye), &[&splats], Quat::IDENTITY);
        same(
            "split",
            &frame(
                &from(eye),
                &[&splats[..700], &splats[700..]],
                Quat::IDENTITY,
            ),
            &whole,
        );
        same(
            "turned",
            &frame(
                &from(DQuat::from_rotation_y(1.1) * eye),
                &[&splats],
                Quat::from_rotation_y(1.1),
            ),
            &whole,
        );

        // A wall through the middle hides the far splats on the left, and nothing on the right.
        let wall = from(eye)
            + "entity = [{ shape = 'plane', colour = '30C060', scale = 6, rotation = [90, 0, 0], position = [-3, 0, 0] }]";
        let near: Vec<_> = splats
            .iter()
            .copied()
            .filter(|splat| splat.centre.z > 0.0)
            .collect();
        let found = frame(&wall, &[&splats], Quat::IDENTITY);
        let mut expected = frame(&wall, &[&near], Quat::IDENTITY);
        (0..expected.pixels.len())
            .filter(|index| index % 200 >= 100)
            .for_each(|index| expected.pixels[index] = whole.pixels[index]);
        same("wall", &found, &expected);
        assert!(
            psnr(&found.pixels, &whole.pixels) < 30.0
                && psnr(&found.pixels, &frame(&wall, &[], Quat::IDENTITY).pixels) < 30.0
        );
        assert!(
            found
                .depth
                .chunks(200)
                .all(|row| row[..99].iter().all(|&depth| depth < 3.001))
        );
    }
}

/// The middle of the pixels in some rows that a red thing has changed.
fn red_footprint(frame: &Frame, without: &Frame, rows: std::ops::Range<usize>) -> DVec2 {
    let redness = |pixel: [u8; 4]| i32::from(pixel[0]) - i32::from(pixel[1]);
    let changed = (rows.start * 200..rows.end * 200)
        .filter(|&it| redness(frame.pixels[it]) - redness(without.pixels[it]) > 25);
    let places: Vec<_> = changed
        .map(|index| DVec2::new((index % 200) as f64, (index / 200) as f64) + 0.5)
        .collect();
    places.iter().sum::<DVec2>() / places.len() as f64
}

fn water_mirrors_and_refracts(rig: &Rig) {
    let mut paint = painter(rig.backend());
    let flat = |eye| {
        from(eye)
            + "light = { azimuth = 180, shadows = false, ambient = 3, sun = 0 }\nwater.wave_height = 0\n"
    };
    let ball = |at: DVec3| {
        format!(
            "entity = [{{ shape = 'sphere', colour = 'FF0000', scale = 0.3, position = {at} }}]"
        )
    };
    let seen_at = |eye, point: DVec3| {
        let camera: Camera = single(&world_of(&from(eye))).unwrap();
        let local = camera.world_from_camera.transpose() * (point - eye);
        local.truncate() / local.z * camera.focal_px(SIZE.try_into().unwrap())
            + DVec2::new(100.0, 75.0)
    };

    let eye = dvec3(0.0, 0.5, 4.0);
    let at = dvec3(0.7, 0.45, 0.0);
    let empty = paint(world_of(&flat(eye)), 0.0);
    let frame = paint(world_of(&(flat(eye) + &ball(at))), 0.0);
    assert!(red_footprint(&frame, &empty, 0..75).abs_diff_eq(seen_at(eye, at), 0.7));
    assert!(
        red_footprint(&frame, &empty, 75..150)
            .abs_diff_eq(seen_at(eye, at * dvec3(1.0, -1.0, 1.0)), 0.7)
    );
    let centre = seen_at(eye, at).as_usizevec2();
    let [red, green, ..] = frame.pixels[centre.y * 200 + centre.x];
    assert!(red > 240 && green < 12, "it keeps its own colour");

    // By Snell's law, a ray that enters the water at the origin goes on to here.
    let eye = dvec3(0.0, 2.0, 2.0);
    let at = (-eye.normalize()).refract(DVec3::Y, 1.0 / 1.3335) * 0.5;
    let empty = paint(world_of(&flat(eye)), 0.0);
    let frame = paint(world_of(&(flat(eye) + &ball(at))), 0.0);
    assert!(red_footprint(&frame, &empty, 0..150).abs_diff_eq(DVec2::new(100.0, 75.0), 1.5));
    assert!(
        (100..230).contains(&frame.pixels[75 * 200 + 100][0]),
        "the water has taken some of its red"
    );
}

fn example(name: &str) -> World {
    let path = format!(
        "{}/../assets/scenes/{name}.toml",
        env!("CARGO_MANIFEST_DIR")
    );
    spawn(
        Scene::from_toml(name, &std::fs::read(path).unwrap()).unwrap(),
        None,
        false,
    )
}

fn examples_agree_with_the_cpu(rig: &Rig) {
    let mut paint = painter(rig.backend());
    let mut on_cpu = painter(Box::new(CpuBackend::new(Default::default())));
    for name in ["amphora", "dive", "orrery", "shore", "sunset", "table"] {
        let found = paint(example(name), 3.0);
        let expected = on_cpu(example(name), 3.0);
        assert_psnr(
            &format!("{name}-{}", rig.kind),
            found.size,
            &found.pixels,
            &expected.pixels,
            45.0,
        );
    }
}

fn body(world: &mut World) -> DVec3 {
    world
        .query_mut::<(&GlobalTransform, &Float)>()
        .into_iter()
        .next()
        .unwrap()
        .0
        .origin
}

#[test]
fn a_body_settles_as_deep_as_its_density_says() {
    for (shape, density, height) in [
        ("box", 0.5, 0.0),
        ("sphere", 0.5, 0.0),
        ("box", 0.25, 0.1),
        ("sphere", 27.0 / 32.0, -0.1),
    ] {
        let entity = format!(
            "{{ shape = '{shape}', scale = 0.4, position = [1, 0.7, 2], float = {density} }}"
        );
        let mut world = world_of(&format!("water.wave_height = 0\nentity = [{entity}]"));
        systems::seek(&mut world, Duration::from_secs(1), &runtime());
        assert!(
            single::<Ripples>(&world)
                .unwrap()
                .field()
                .unwrap()
                .0
                .rows()
                .flatten()
                .any(|it| it[0].abs() > 2e-3),
            "it splashes"
        );
        systems::seek(&mut world, Duration::from_secs(12), &runtime());
        assert!(
            body(&mut world).abs_diff_eq(dvec3(1.0, height, 2.0), 1e-3),
            "{shape} of {density}: {}",
            body(&mut world)
        );
    }
}

#[test]
fn the_camera_aims_between_where_a_body_starts_and_where_it_will_rest() {
    let world =
        world_of("water = {}\nentity = [{ shape = 'box', position = [0, 5, 0], float = 0.5 }]");
    assert!(
        single::<tidemark_core::components::Orbit>(&world)
            .unwrap()
            .target
            .abs_diff_eq(DVec3::Y * 2.5, 1e-9)
    );
}

#[test]
fn a_small_body_rides_the_waves() {
    let mut world = world_of(
        "water.wave_height = 2\nentity = [{ shape = 'sphere', scale = 0.05, float = 0.5 }]",
    );
    let mut apart = 0.0;
    let mut swing = 0.0;
    for clock in (20..80).map(|tenths| Duration::from_millis(100 * tenths)) {
        systems::seek(&mut world, clock, &runtime());
        let at = body(&mut world);
        let swell = Swell::new(&single::<Ocean>(&world).unwrap(), clock);
        let (height, _) = swell.at(DVec2::new(at.x, at.z), 0.0);
        apart += (at.y as f32 - height).powi(2);
        swing += height * height;
    }
    assert!(apart < 0.1 * swing, "{apart} against {swing}");
}

#[test]
fn a_frame_does_not_depend_on_those_before_it() {
    let engine = || {
        Engine::new(
            example("amphora"),
            SIZE.try_into().unwrap(),
            Box::new(CpuBackend::new(runtime())),
            runtime(),
        )
    };
    let picture = |engine: &mut Engine| {
        let mut frame = Frame::default();
        engine.draw(Readback::Pixels, &mut frame).unwrap();
        frame.pixels
    };
    let mut stepped = engine();
    let mut sought = engine();
    for _ in 0..5 {
        stepped.step(Duration::from_millis(330));
        picture(&mut stepped);
    }
    sought.seek(Duration::from_secs(4));
    sought.seek(Duration::from_millis(1650));
    assert!(picture(&mut stepped) == picture(&mut sought));
}
