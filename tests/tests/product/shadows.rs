//! Shadows are fitted to the view, whatever else the world holds.

use glam::{DVec2, DVec3};
use tidemark_core::components::{Camera, single};
use tidemark_core::graph::Pass;
use tidemark_core::scene::{Scale, Scene};
use tidemark_core::{Frame, Readback, Size, systems};
use tidemark_cpu::CpuBackend;
use tidemark_profiling::psnr;
use tidemark_tests::{Rig, assert_psnr, on_every_backend, runtime, spawn};

use crate::scenes::{named, painter, parsed};

on_every_backend!([
    a_far_mesh_blurs_no_near_shadow,
    a_far_mesh_blurs_no_shadow_on_the_water,
    shadows_fall_where_rays_say_at_every_distance,
]);

const SIZE: [u32; 2] = [320, 180];

fn with(scene: &Scene, entity: &str) -> Scene {
    let mut scene = scene.clone();
    scene
        .entities
        .extend(parsed(&format!("entity = [{entity}]")).entities);
    scene
}

/// Compares the lower two thirds of the frame, where nothing far shows.
fn assert_same_nearby(
    name: &str,
    paint: &mut impl FnMut(&Scene) -> Frame,
    scene: &Scene,
    plain: &Scene,
) {
    let size = Size::new(SIZE[0], SIZE[1] * 2 / 3).unwrap();
    let mut nearby = |scene| paint(scene).pixels.split_off(size.area() / 2);
    let expected = nearby(plain);
    assert_psnr(name, size, &nearby(scene), &expected, 48.0);
    let mut shadowless = plain.clone();
    shadowless.light.shadows = false;
    assert!(
        psnr(&nearby(&shadowless), &expected) < 36.0,
        "{name} has shadows to compare"
    );
}

fn a_far_mesh_blurs_no_near_shadow(rig: &Rig) {
    let mut paint = painter(rig.backend(), SIZE);
    let far_caster = named("far-shadow-caster");
    let mut alone = far_caster.clone();
    alone.entities.pop();
    let far_hill = with(
        &alone,
        "{ shape = 'box', scale = 300, position = [900, 150, -2000] }",
    );
    let tilted = named("tilted-ground");
    let mut small_tilted = tilted.clone();
    small_tilted.entities[0].scale = Some(Scale::Uniform(30.0));
    let cases = [
        ("caster", &far_caster, &alone),
        ("hill", &far_hill, &alone),
        ("tilted", &tilted, &small_tilted),
    ];
    for (name, scene, plain) in cases {
        assert_same_nearby(
            &format!("far-{name}-{}", rig.kind),
            &mut paint,
            scene,
            plain,
        );
    }
}

fn a_far_mesh_blurs_no_shadow_on_the_water(rig: &Rig) {
    let alone = parsed(
        "camera = { eye = [0, 1.5, 4], target = [0, 0.3, 0] }\nlight = { elevation = 70, azimuth = -110 }\n\
        water = { depth = 0.5, wave_height = 0.3 }\nentity = [{ shape = 'sphere', position = [0, 0.8, 0] }]",
    );
    let with_island = with(
        &alone,
        "{ shape = 'box', scale = [20, 2, 20], position = [0, 0, -900] }",
    );
    let mut paint = painter(rig.backend(), SIZE);
    assert_same_nearby(
        &format!("far-island-shadow-{}", rig.kind),
        &mut paint,
        &with_island,
        &alone,
    );
}

/// Balls from 3 m to 200 m away, each as large in the frame as the last, over white ground.
fn shadows_fall_where_rays_say_at_every_distance(rig: &Rig) {
    let balls = (0..7).map(|step| {
        let distance = 3.0 * 2f64.powi(step);
        let side = if step % 2 == 0 { 0.3 } else { -0.3 };
        (DVec3::new(side, 0.12, -1.0) * distance, 0.1 * distance)
    });
    let entity = |(at, radius): (DVec3, f64)| {
        format!(
            "{{ shape = 'sphere', colour = '0000FF', position = {at}, scale = {} }}",
            2.0 * radius
        )
    };
    let entities: Vec<_> = balls.clone().map(entity).collect();
    let mut on_cpu = painter(Box::new(CpuBackend::new(runtime())), SIZE);
    for (variant, backend) in rig.variants() {
        let mut paint = painter(backend, SIZE);
        for azimuth in [10, -110] {
            let scene = parsed(&format!(
                "camera = {{ eye = [0, 1.7, 0], target = [0, 0.5, -6] }}\n\
                light = {{ elevation = 35, azimuth = {azimuth}, sun = 10, ambient = 0 }}\n\
                entity = [{{ shape = 'plane', scale = 1000 }}, {}]",
                entities.join(", ")
            ));
            let frame = paint(&scene);
            assert_psnr(
                &format!("balls-{azimuth}-{variant}"),
                frame.size,
                &frame.pixels,
                &on_cpu(&scene).pixels,
                45.0,
            );
            let sun = scene.light.light().direction().as_dvec3();
            let camera: Camera = single(&spawn(scene, None, true)).unwrap();
            let mut dark = 0;
            for (index, pixel) in (0u32..).zip(&frame.pixels) {
                let ray = camera.ray(
                    frame.size,
                    DVec2::new((index % SIZE[0]).into(), (index / SIZE[0]).into()) + 0.5,
                );
                let on_ground = camera.eye - ray * camera.eye.y / ray.y;
                // How far a line passes from the nearest ball, in its radii.
                let miss = |along: DVec3| {
                    let misses = balls
                        .clone()
                        .map(|(at, radius)| (at - on_ground).reject_from(along).length() / radius);
                    misses.fold(f64::INFINITY, f64::min)
                };
                if ray.y >= 0.0
                    || on_ground.length() > 400.0
                    || miss(ray) < 1.1
                    || (0.8..1.2).contains(&miss(sun))
                {
                    continue;
                }
                dark += usize::from(miss(sun) < 1.0);
                assert_eq!(
                    pixel[0],
                    if miss(sun) < 1.0 { 0 } else { 255 },
                    "{variant}, {azimuth}°: {on_ground}"
                );
            }
            assert!(dark > 300, "{dark}");
        }
    }
}

#[test]
fn a_small_scene_takes_one_cascade() {
    let counts = |scene: Scene| {
        let mut world = spawn(scene, None, true);
        let mut packed = systems::Packed::default();
        systems::sort(&world, Size::default(), &mut packed);
        systems::glare(&mut world, Size::default(), &runtime());
        let mut counts = [0; 2];
        for pass in &systems::pack(&world, &mut packed, Readback::Nothing).passes {
            match pass {
                Pass::Shadows { cascades, .. } => counts[0] = cascades.iter().flatten().count(),
                Pass::Radiance(pass) => counts[1] = pass.view.shade_count as usize,
                _ => {}
            }
        }
        counts
    };
    let example = |text: &str| Scene::from_toml("example", text.as_bytes()).unwrap();
    let scenes = [
        example(include_str!("../../../assets/scenes/amphora.toml")),
        example(include_str!("../../../assets/scenes/orrery.toml")),
        named("tilted-ground"),
        named("far-shadow-caster"),
    ];
    assert_eq!(scenes.map(counts), [[1, 1], [1, 0], [1, 0], [2, 0]]);
}

#[test]
fn a_roof_shades_what_is_under_it_and_a_floor_is_not_drawn_for_shadows() {
    let scene = |height: f64| {
        parsed(&format!(
            "camera = {{ eye = [0, 1, 3], target = [0, 0.5, 0] }}\nlight = {{ elevation = 60, azimuth = 180, ambient = 0 }}\n\
            entity = [{{ shape = 'box', scale = [40, 0.2, 40], position = [0, {height}, 0] }}, \
            {{ shape = 'sphere', position = [0, 0.5, 0] }}]"
        ))
    };
    let mut paint = painter(Box::new(CpuBackend::new(runtime())), [33, 33]);
    let [roofed, open] = [3.0, -0.1].map(|height| paint(&scene(height)).pixels[33 * 33 / 2][0]);
    assert!(roofed == 0 && open > 100, "{roofed} and {open}");

    let world = spawn(scene(-0.1), None, true);
    let mut packed = systems::Packed::default();
    systems::sort(&world, Size::default(), &mut packed);
    let graph = systems::pack(&world, &mut packed, Readback::Nothing);
    let Pass::Shadows {
        cascades: [Some(seen), ..],
        ..
    } = &graph.passes[0]
    else {
        panic!("shadows come first")
    };
    assert_eq!(seen.draws.len(), 1);
}
