//! Floating bodies: their hulls, their collisions, their wakes, and pushing them.

use std::time::Duration;

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec3Swizzles, dvec3};
use tidemark_core::components::{Float, GlobalTransform, MeshInstance, Transform, Water, single};
use tidemark_core::hecs::{Entity, World};
use tidemark_core::mesh::{Material, Mesh, Vertex};
use tidemark_core::scene::{Scene, named_entities};
use tidemark_core::systems::{self, Tick, TickSystem};
use tidemark_core::water::{Ripples, Surface};
use tidemark_core::{Runtime, Size};
use tidemark_tests::{spawn, world_of};

use crate::scenes::named;

const CALM: &str = "water = { wave_height = 0, depth = 5 }\n";

fn seek(world: &mut World, seconds: f64) {
    systems::seek(world, Duration::from_secs_f64(seconds), &Runtime::default());
}

fn entity(world: &World, name: &str) -> Entity {
    let mut named = named_entities(world).into_iter();
    named.find(|(own, _)| own == name).unwrap().1
}

fn pose(world: &World, entity: Entity) -> DAffine3 {
    world.get::<&GlobalTransform>(entity).unwrap().affine()
}

fn position(world: &World, name: &str) -> DVec3 {
    pose(world, entity(world, name)).translation
}

fn poses(world: &World) -> Vec<DAffine3> {
    let mut floats = world.query::<(&GlobalTransform, &Float)>();
    floats.iter().map(|(global, _)| global.affine()).collect()
}

/// The distance from a point to a unit cube that has been transformed.
fn distance_to_box(point: DVec3, cube: DAffine3) -> f64 {
    let own = cube.inverse().transform_point3(point);
    let nearest = own.clamp(DVec3::splat(-0.5), DVec3::splat(0.5));
    cube.transform_point3(nearest).distance(point)
}

fn mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> MeshInstance {
    let vertex = |&position: &[f32; 3]| Vertex {
        position: position.into(),
        ..Vertex::default()
    };
    let vertices = positions.iter().map(vertex).collect();
    let mesh = Mesh::new(vertices, triangles.to_vec(), Material::default());
    MeshInstance::new(mesh.unwrap(), Vec3::ONE)
}

#[test]
fn a_mesh_floats_by_its_own_hull() {
    // A pyramid of height 1 on its tip, with no lid: it holds air as an open boat does.
    let corners = [
        [0., 0., 0.],
        [1., 1., 1.],
        [1., 1., -1.],
        [-1., 1., -1.],
        [-1., 1., 1.],
    ];
    let pyramid = mesh(&corners, &[[0, 2, 1], [0, 3, 2], [0, 4, 3], [0, 1, 4]]);
    for density in [0.125, 0.5, 0.8] {
        let mut world = world_of(CALM);
        let body = world.spawn((pyramid.clone(), Float::with_density(density)));
        seek(&mut world, 8.0);
        let draught = -pose(&world, body).translation.y;
        let expected = f64::from(density).cbrt();
        assert!(
            (draught - expected).abs() < 0.02,
            "{draught} for {expected}"
        );

        let global = *world.get::<&GlobalTransform>(body).unwrap();
        let mass = world.get::<&Float>(body).unwrap().mass(&global);
        let expected = 1000.0 * f64::from(density) * 4.0 / 3.0;
        assert!(
            (mass / expected - 1.0).abs() < 0.08,
            "{mass} for {expected}"
        );
    }
}

#[test]
fn a_mast_does_not_sink_a_boat() {
    let boat = "entity = [{ name = 'boat', model = 'builtin:boat', float = 0.3 }]";
    let mut world = world_of(&format!("{CALM}{boat}"));
    seek(&mut world, 8.0);
    assert!(
        position(&world, "boat").y.abs() < 0.12,
        "{}",
        position(&world, "boat")
    );
}

#[test]
fn a_box_that_lands_on_a_ball_never_passes_into_it() {
    let mut world = spawn(named("bodies-collide"), None, true);
    for tick in 0..400 {
        seek(&mut world, f64::from(tick) / 60.0);
        let mut poses = poses(&world);
        poses.sort_by(|a, b| b.x_axis.length().total_cmp(&a.x_axis.length()));
        let gap = distance_to_box(poses[0].translation, poses[1]) - 0.5;
        assert!(gap > -0.02, "{gap} at tick {tick}");
    }
}

#[test]
fn bodies_at_rest_neither_overlap_nor_gain_energy() {
    // Their moorings draw them all to one place.
    let ball = |index: u32| {
        let at = dvec3(
            0.05 * f64::from(index % 3),
            f64::from(index),
            0.07 * f64::from(index / 3),
        );
        format!("{{ shape = 'sphere', scale = 0.5, float = 0.5, position = {at} }}")
    };
    let balls = Vec::from_iter((0..6).map(ball)).join(",");
    let mut world = world_of(&format!("{CALM}entity = [{balls}]"));
    let mut speeds = Vec::new();
    for seconds in [4.0, 30.0, 60.0] {
        seek(&mut world, seconds);
        let squares = world.query_mut::<&Float>().into_iter();
        speeds.push(
            squares
                .map(|it| it.velocity().length_squared())
                .sum::<f64>()
                .sqrt(),
        );
        let poses = poses(&world);
        for (index, a) in poses.iter().enumerate() {
            for b in &poses[..index] {
                assert!(a.translation.distance(b.translation) > 0.495);
            }
        }
    }
    assert!(speeds[1] < speeds[0] && speeds[2] < 0.02, "{speeds:?}");
}

#[test]
fn a_body_lands_on_a_shape_a_scan_and_the_bed() {
    let dropped = |x: f64, ground: &str| {
        let body = format!(
            "{{ name = 'it', shape = 'box', scale = 0.2, float = 0.9, position = [{x}, 3, 0] }}"
        );
        let mut world = world_of(&format!("{CALM}entity = [{body}, {ground}]"));
        seek(&mut world, 3.0);
        position(&world, "it")
    };
    for shape in [
        "'box', position = [0, -0.5, 0]",
        "'plane', position = [0, 0.5, 0]",
    ] {
        let rest = dropped(0.0, &format!("{{ shape = {shape}, scale = 2 }}"));
        assert!(
            (rest.y - 0.6).abs() < 0.01 && rest.xz().length() < 0.15,
            "{shape}: {rest}"
        );
    }
    // The top of the amphora's column is 4 m across at this scale, and its belly leaves the rim free.
    let rest = dropped(
        1.5,
        "{ scan = 'builtin:amphora', scale = 5, position = [0, 2.5, 0] }",
    );
    assert!((rest.y - 2.6).abs() < 0.05, "{rest}");

    let deep_box = "entity = [{ name = 'it', shape = 'box', position = [0, 1, 5], float = 0.9 }]";
    let mut world = world_of(&format!(
        "water = {{ wave_height = 0, depth = 0.5 }}\n{deep_box}"
    ));
    seek(&mut world, 6.0);
    let rest = position(&world, "it");
    let bed_depth = Surface::of(&world).unwrap().at(rest.xz()).bed_depth;
    let clearance = rest.y - 0.5 + f64::from(bed_depth);
    assert!(
        rest.y > 0.0 && clearance.abs() < 0.03,
        "{rest} over {bed_depth}"
    );
}

#[test]
fn what_rides_on_a_body_is_no_obstacle_to_it() {
    let raft = "{ name = 'raft', shape = 'box', float = 0.5 }";
    let mut world = world_of(&format!(
        "{CALM}entity = [{raft}, {{ parent = 'raft', shape = 'box', scale = [0.1, 3, 0.1] }}]"
    ));
    seek(&mut world, 3.0);
    assert!(position(&world, "raft").length() < 1e-3);
}

#[test]
fn collisions_are_the_same_however_a_time_is_reached_and_wherever() {
    let sought = |scene: Scene, times: &[f64]| {
        let mut world = spawn(scene, None, true);
        times.iter().for_each(|&time| seek(&mut world, time));
        poses(&world)
    };
    let mut scene = named("bodies-collide");
    assert_eq!(
        sought(scene.clone(), &[3.0]),
        sought(scene.clone(), &[4.0, 0.7, 0.71, 3.0])
    );

    scene.water = Some(Water {
        wave_height: 0.0,
        seabed: false,
        ..Water::default()
    });
    let near = sought(scene.clone(), &[1.5]);
    let far = dvec3(1e9, 0.0, -1e9);
    for entity in &mut scene.entities {
        entity.position = entity.position.map(|it| it + far);
    }
    for (near, moved) in near.iter().zip(sought(scene, &[1.5])) {
        assert!(near.translation.abs_diff_eq(moved.translation - far, 0.01));
    }
}

#[test]
fn a_system_pushes_a_body_into_a_wall() {
    let pushed = |times: &[f64]| {
        let mut world = world_of(&format!(
            "{CALM}entity = [{{ name = 'it', shape = 'box', float = 0.5 }},
                {{ shape = 'box', scale = [1, 4, 9], position = [5, 0, 0] }}]"
        ));
        let thrust = |world: &World, _| {
            for (float, global) in &mut world.query::<(&mut Float, &GlobalTransform)>() {
                float.push(DVec3::X * float.mass(global) * 3.5 * Tick::SECONDS);
            }
        };
        TickSystem::new("thrust", thrust).add_to(&mut world);
        times.iter().for_each(|&time| seek(&mut world, time));
        world
    };
    // Drag balances that thrust at a metre a second.
    let under_way = pushed(&[3.0]);
    let velocity = single::<Float>(&under_way).unwrap().velocity();
    assert!(velocity.abs_diff_eq(DVec3::X, 0.01), "{velocity}");
    assert_eq!(poses(&under_way), poses(&pushed(&[6.0, 3.0])));
    assert!(Scene::snapshot(&under_way, Size::default()).is_err());
    let stopped = position(&pushed(&[8.0]), "it");
    assert!((stopped.x - 4.0).abs() < 0.01, "{stopped}");
}

#[test]
fn a_push_off_centre_turns_a_body() {
    let mut world = world_of(&format!(
        "{CALM}entity = [{{ shape = 'box', float = 0.5 }}]"
    ));
    for float in world.query_mut::<&mut Float>() {
        float.push_at(DVec3::NEG_Z * 100.0, DVec3::X * 0.5);
    }
    systems::step(&mut world, Duration::from_secs(1) / 60, &Runtime::default());
    // 50 N m s on the 83 kg m² of a cube, less one tick's drag.
    let spin = single::<Float>(&world).unwrap().angular_velocity();
    assert!(
        spin.abs_diff_eq(DVec3::Y * 0.6 / (1.0 + 3.5 / 60.0), 1e-3),
        "{spin}"
    );
}

#[test]
fn a_plank_stays_on_the_waves() {
    let mut world = spawn(named("floating-plank"), None, true);
    for tenths in 20..80 {
        seek(&mut world, f64::from(tenths) / 10.0);
        let plank = poses(&world)[0];
        let surface = Surface::of(&world).unwrap();
        let over_water = |index: u32| {
            let own = dvec3(f64::from(index % 5) - 2.0, 2.5, f64::from(index / 5) - 2.0) / 5.0;
            let point = plank.transform_point3(own);
            point.y - f64::from(surface.at(point.xz()).height)
        };
        let mean = (0..25).map(over_water).sum::<f64>() / 25.0;
        assert!((0.003..0.025).contains(&mean), "{mean} at {tenths}");
    }
}

fn roughest(world: &World, around: DVec2) -> f32 {
    let surface = Surface::of(world).unwrap();
    let heights = (0..20).map(|step| surface.at(around + 0.02 * f64::from(step)).height);
    heights.map(f32::abs).fold(0.0, f32::max)
}

#[test]
fn each_body_has_its_own_ripples() {
    let both = named("two-splashes");
    let mut alone = both.clone();
    alone.entities.truncate(1);
    let [both, alone] = [both, alone].map(|scene| {
        let mut world = spawn(scene, None, true);
        seek(&mut world, 0.9);
        world
    });
    assert!(roughest(&alone, DVec2::ZERO) > 2e-3);
    assert_eq!(roughest(&both, DVec2::ZERO), roughest(&alone, DVec2::ZERO));
    assert!(roughest(&both, DVec2::NEG_Y * 9.0) > 2e-3);
    assert_eq!(roughest(&alone, DVec2::NEG_Y * 9.0), 0.0);
}

#[test]
fn a_wake_follows_its_body() {
    let mut world = world_of(&format!(
        "{CALM}entity = [{{ shape = 'sphere', scale = 0.3, float = 0.5 }}]"
    ));
    let tow = |world: &World, tick: Tick| {
        for transform in &mut world.query::<&mut Transform>() {
            transform.position = dvec3(-2.0, 0.0, 1.0) * tick.clock().as_secs_f64();
        }
    };
    TickSystem::new("tow", tow).add_to(&mut world);
    seek(&mut world, 10.0);
    assert_eq!(single::<Ripples>(&world).unwrap().fields().count(), 1);
    // It outruns its ripples, so they lie in a V: a second behind it, 0.78 m from its path.
    assert!(roughest(&world, DVec2::new(-17.7, 9.45)) > 1e-3);
    assert!(
        roughest(&world, DVec2::new(-21.0, 10.3)) < 1e-5,
        "nothing runs ahead"
    );
}
