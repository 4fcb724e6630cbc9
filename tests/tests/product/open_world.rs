//! Worlds that are spawned from Rust, with no scene file.

use std::time::Duration;

use glam::{DAffine3, DVec2, DVec3, Vec3, dvec3};
use tidemark_core::components::{
    Camera, Float, GlobalTransform, MeshInstance, Model, Offset, Parent, Transform, Water,
};
use tidemark_core::formats::ModelPart;
use tidemark_core::hecs::{Entity, World};
use tidemark_core::mesh::Mesh;
use tidemark_core::scene::Scene;
use tidemark_core::systems::{self, Tick, TickSystem};
use tidemark_core::{Size, Versioned, water};
use tidemark_tests::{Rig, draw, on_every_backend, runtime, world_of};

on_every_backend!([bare_components_draw_as_a_scene_file_does]);

fn bare_components_draw_as_a_scene_file_does(rig: &Rig) {
    let from_file = world_of(
        "camera = { eye = [0, 2, 4], target = [0, 0, 0], fov = 50, near = 0.1 }\nwater = {}\n\
         entity = [{ shape = 'box' }, { shape = 'sphere', position = [1.5, 0.5, 0] }]",
    );
    let mut by_hand = World::new();
    by_hand.spawn((Camera::looking(dvec3(0.0, 2.0, 4.0), DVec3::ZERO),));
    by_hand.spawn((Water::default(),));
    by_hand.spawn((MeshInstance::new(Mesh::cube(), Vec3::ONE),));
    by_hand.spawn((
        MeshInstance::new(Mesh::sphere(), Vec3::ONE),
        Transform::from_position(dvec3(1.5, 0.5, 0.0)),
    ));

    let size = Size::new(160, 90).unwrap();
    let [found, expected] =
        [by_hand, from_file].map(|world| draw(world, size, rig.backend()).pixels);
    tidemark_tests::assert_psnr(
        &format!("bare-components-{}", rig.kind),
        size,
        &found,
        &expected,
        50.0,
    );
}

#[test]
fn a_models_parts_come_and_go_with_it() {
    let model = |count| {
        let mesh = Versioned::new(Mesh::cube());
        let part = ModelPart {
            mesh,
            colour: Vec3::ONE,
            model_from_mesh: DAffine3::from_translation(DVec3::Y),
        };
        Model {
            parts: Versioned::new(vec![part; count]),
        }
    };
    let parts = |world: &mut World| {
        systems::step(world, Duration::ZERO, &runtime());
        Vec::from_iter(
            world
                .query_mut::<(&MeshInstance, &GlobalTransform)>()
                .into_iter()
                .map(|(_, it)| it.origin),
        )
    };
    let mut world = World::new();
    let entity = world.spawn((model(2), Transform::from_position(DVec3::X)));
    assert_eq!(parts(&mut world), [dvec3(1.0, 1.0, 0.0); 2]);
    assert_eq!(parts(&mut world).len(), 2);
    world.insert_one(entity, model(3)).unwrap();
    assert_eq!(parts(&mut world).len(), 3);
    for count in [0, 1] {
        world.insert_one(entity, model(count)).unwrap();
        assert_eq!(parts(&mut world).len(), count);
    }
    let same = (*world.get::<&Model>(entity).unwrap()).clone();
    let placed = GlobalTransform {
        origin: DVec3::Z,
        ..Default::default()
    };
    world.spawn_at(entity, (same.clone(), placed));
    assert_eq!(parts(&mut world), [dvec3(0.0, 1.0, 1.0)]);
    let parent = world.spawn((Transform::from_position(DVec3::X),));
    world.spawn_at(entity, (same, Offset(placed), Parent(parent)));
    assert_eq!(parts(&mut world), [DVec3::ONE]);
    world.despawn(entity).unwrap();
    assert_eq!(parts(&mut world), []);
}

#[derive(Clone)]
struct Speed(f64);

/// A floating box that a system speeds up.
fn driven_box() -> (World, Entity) {
    let mut world = World::new();
    world.spawn((Water::default(),));
    let body = world.spawn((
        MeshInstance::new(Mesh::cube(), Vec3::ONE),
        Float::with_density(0.5),
        Speed(0.0),
    ));
    let drive = |world: &World, tick: Tick| {
        for (transform, speed) in &mut world.query::<(&mut Transform, &mut Speed)>() {
            speed.0 += if tick.number < 60 {
                Tick::SECONDS
            } else {
                -speed.0
            };
            transform.position.x += speed.0 * Tick::SECONDS;
        }
    };
    TickSystem::new("drive", drive)
        .changes::<Transform, Speed>()
        .changes::<Speed, Speed>()
        .add_to(&mut world);
    (world, body)
}

#[test]
fn a_users_system_is_replayed_by_a_seek() {
    let runtime = runtime();
    let place = |world: &World, body| world.get::<&GlobalTransform>(body).unwrap().affine();
    let (mut stepped, body) = driven_box();
    for _ in 0..20 {
        systems::step(&mut stepped, Duration::from_millis(100), &runtime);
    }
    let moored_at = stepped.get::<&Transform>(body).unwrap().position.x;
    assert!((moored_at - 61.0 / 120.0).abs() < 1e-9, "{moored_at}");
    assert_eq!(
        stepped.get::<&Float>(body).unwrap().half_size,
        Vec3::splat(0.5)
    );

    let (mut sought, same_body) = driven_box();
    for seconds in [3.0, 0.5, 2.0] {
        systems::seek(&mut sought, Duration::from_secs_f64(seconds), &runtime);
    }
    assert_eq!(place(&sought, same_body), place(&stepped, body));

    // Without a system, a seek this late would skip ticks.
    let (mut late, body) = driven_box();
    systems::seek(&mut late, Duration::from_secs(631), &runtime);
    assert_eq!(late.get::<&Transform>(body).unwrap().position.x, moored_at);
}

#[test]
fn a_snapshot_has_the_worlds_edits() {
    let mut world = world_of("water = {}\nentity = [{ shape = 'box', rotation = [10, 20, 30] }]");
    for transform in world.query_mut::<&mut Transform>() {
        transform.position.y = 2.0;
    }
    for water in world.query_mut::<&mut Water>() {
        water.wind_speed = 5.0;
    }
    let scene = Scene::snapshot(&world, Size::default()).unwrap();
    assert_eq!(scene.water.unwrap().wind_speed, 5.0);
    assert_eq!(scene.entities[0].position, Some(dvec3(0.0, 2.0, 0.0)));
    assert_eq!(
        scene.entities[0].rotation,
        Some(Vec3::new(10.0, 20.0, 30.0))
    );

    let edits: [fn(&mut World); 3] = [
        |world| _ = world.spawn((MeshInstance::new(Mesh::cube(), Vec3::ONE),)),
        |world| {
            for instance in world.query_mut::<&mut MeshInstance>() {
                instance.colour = Vec3::X;
            }
        },
        |world| {
            for camera in world.query_mut::<&mut Camera>() {
                camera.world_from_camera.x_axis *= -1.0;
            }
        },
    ];
    for edit in edits {
        let mut world = world_of("entity = [{ shape = 'box' }]");
        edit(&mut world);
        assert!(Scene::snapshot(&world, Size::default()).is_err());
    }
}

#[derive(Clone)]
struct Gauge(f32);

#[test]
fn a_system_sees_the_water_of_its_own_tick() {
    let runtime = runtime();
    let rainy = || {
        let mut world = World::new();
        let id = world.spawn((Water::default(), Gauge(0.0)));
        let rain = |world: &World, tick: Tick| {
            let height = water::height_at(world, DVec2::ZERO).unwrap();
            for (gauge, ripples) in &mut world.query::<(&mut Gauge, &mut water::Ripples)>() {
                gauge.0 += height.abs();
                if tick.number.is_multiple_of(30) {
                    ripples.drop_pebble(DVec2::ZERO);
                }
            }
        };
        TickSystem::new("rain", rain)
            .changes::<Gauge, Gauge>()
            .add_to(&mut world);
        (world, id)
    };
    let reading = |world: &World, id| world.get::<&Gauge>(id).unwrap().0;
    let (mut stepped, id) = rainy();
    for _ in 0..100 {
        systems::step(&mut stepped, Duration::from_millis(20), &runtime);
    }
    assert!(reading(&stepped, id) > 0.1);

    let (mut sought, id) = rainy();
    sought.get::<&mut Gauge>(id).unwrap().0 = 9.0;
    systems::step(&mut sought, Duration::ZERO, &runtime);
    sought.get::<&mut Gauge>(id).unwrap().0 = 0.0;
    for seconds in [3, 2] {
        systems::seek(&mut sought, Duration::from_secs(seconds), &runtime);
    }
    assert_eq!(reading(&sought, id), reading(&stepped, id));
}
