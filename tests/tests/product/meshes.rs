//! Meshes: results that can be worked out, at every SIMD level and in every GPU tuning.

use std::f32::consts::PI;
use std::time::Duration;

use glam::{DVec3, Vec3};
use tidemark_core::components::{ClipPlane, GlobalTransform, MeshInstance};
use tidemark_core::hecs::World;
use tidemark_core::mesh::{Material, Mesh, Vertex};
use tidemark_core::random::Random;
use tidemark_core::{Engine, Frame, Readback, Runtime, Size, Versioned, systems};
use tidemark_cpu::CpuBackend;
use tidemark_tests::{Rig, assert_psnr, draw, on_every_backend, runtime, still, world_of};

on_every_backend!([
    draws_what_can_be_worked_out,
    many_instances_agree_with_the_cpu,
    a_surface_has_no_pinholes
]);

/// Looks down from 5 units with 10 pixels to a unit, so that the pixel (x, y) sees the ground at (x
/// − 50, y − 50) / 10.
const OVERHEAD: &str =
    "background = '000000'\ncamera = { eye = [0, 5, 0], target = [0, 0, 0], fov = 90, near = 0.1 }";

fn shown(irradiance: f32) -> u8 {
    ((1.055 * (irradiance / PI).powf(1.0 / 2.4) - 0.055) * 255.0).round() as u8
}

fn draws_what_can_be_worked_out(rig: &Rig) {
    for (variant, backend) in rig.variants() {
        let mut engine = Engine::new(World::new(), Size::default(), backend, runtime());
        let mut frame = |world| {
            still(
                &mut engine,
                world,
                Size::new(100, 100).unwrap(),
                Duration::ZERO,
            )
        };
        let overhead = |rest: &str| world_of(&format!("{OVERHEAD}\n{rest}"));
        let red = |frame: &Frame, x: usize, y: usize| frame.pixels[y * 100 + x][0];
        let white = "light = { sun = 0, ambient = 4 }";

        // Each edge halves a pixel, so two of its four samples are covered.
        let square = frame(overhead(&format!(
            "{white}\nentity = [{{ shape = 'plane', scale = 4.1 }}]"
        )));
        assert_eq!(
            [28, 29, 30, 69, 70, 71]
                .map(|x| (f32::from(red(&square, x, 50)) / 63.75).round() as u8),
            [0, 2, 4, 4, 2, 0],
            "{variant}"
        );
        assert!(
            (30..70)
                .all(|along| red(&square, along, along) == 255
                    && red(&square, along, 99 - along) == 255),
            "no cracks"
        );
        assert!((square.depth[5050] - 5.0).abs() < 1e-4 && square.depth[0].is_infinite());

        let mut world = overhead(&format!(
            "{white}\nentity = [{{ shape = 'plane', scale = 4.1 }}]"
        ));
        world.spawn((ClipPlane {
            point: DVec3::X,
            normal: DVec3::NEG_X,
        },));
        let clipped = frame(world);
        assert_eq!(
            [59, 60].map(|x| red(&clipped, x, 50)),
            [255, 0],
            "{variant}"
        );

        // With the sun 45° up toward +x, what is 2 above the ground shades it 2 toward −x.
        let things =
            "entity = [{ shape = 'plane', scale = 20 }, { shape = 'plane', position = [0, 2, 0] }]";
        let shaded = frame(overhead(&format!(
            "light = {{ elevation = 45, azimuth = 90, sun = 2, ambient = 0.5 }}\n{things}"
        )));
        let lit = shown(0.5 + 2f32.sqrt());
        let dark = shown(0.5);
        assert_eq!(
            [23, 26, 33, 36, 50].map(|x| red(&shaded, x, 50)),
            [lit, dark, dark, lit, lit],
            "{variant}"
        );
        assert!((shaded.depth[5050] - 3.0).abs() < 1e-4);

        // The ground passes under and behind the camera, and a mirrored box is still seen from
        // outside.
        let level = "background = '000000'\ncamera = { eye = [0, 1, 0], target = [0, 1, -1], fov = 90, near = 0.01 }";
        let things = "entity = [{ shape = 'plane', scale = 1e4 }, { shape = 'box', scale = [-1, 1, 1], position = [0, 2, -4] }]";
        let ground = frame(world_of(&format!("{level}\n{white}\n{things}")));
        assert!(
            (0..100)
                .all(|x| red(&ground, x, 49) == 0 && (51..100).all(|y| red(&ground, x, y) == 255)),
            "{variant}"
        );
        assert!(
            (ground.depth[35 * 100 + 50] - 3.5).abs() < 1e-4,
            "{variant}"
        );
    }
}

/// A rough sheet that slopes away and fills the frame, so that its triangles run from large to
/// smaller than a pixel.
fn a_surface_has_no_pinholes(rig: &Rig) {
    const SIDE: u32 = 100;
    let mut random = Random::new(1);
    let vertex = |index: u32| {
        let [x, y] =
            [index % SIDE, index / SIDE].map(|place| place as f32 + random.between(-0.2, 0.2));
        let distance = 1.05f32.powf(y);
        let across = 2.6 * (x / SIDE as f32 - 0.5);
        let position =
            Vec3::new(across * across.abs(), 1.6 - 3.4 * 0.94f32.powf(y), -1.0) * distance;
        Vertex {
            position,
            normal: Vec3::Z,
            ..Vertex::default()
        }
    };
    let corners = (0..SIDE * (SIDE - 1)).filter(|index| index % SIDE < SIDE - 1);
    let triangles = corners
        .flat_map(|it| [[it, it + 1, it + SIDE], [it + SIDE + 1, it + SIDE, it + 1]])
        .collect();
    let material = Material {
        shading: tidemark_core::mesh::Shading::Unlit,
        double_sided: true,
        ..Material::default()
    };
    let mesh = Versioned::new(
        Mesh::new((0..SIDE * SIDE).map(vertex).collect(), triangles, material).unwrap(),
    );
    // Cramped, a frame of this size would take 80,000 dispatches.
    for (variant, backend) in rig
        .variants()
        .into_iter()
        .filter(|(name, _)| !name.contains("cramped"))
    {
        let mut world = world_of(
            "background = '000000'\nlight.shadows = false
            camera = { eye = [0, 0, 0], target = [0, 0, -1], fov = 90, near = 0.1 }",
        );
        let global = GlobalTransform {
            axes: glam::Mat3::from_rotation_z(0.3),
            origin: DVec3::splat(0.013),
        };
        world.spawn((
            MeshInstance {
                mesh: mesh.clone(),
                colour: Vec3::ONE,
            },
            global,
        ));
        let frame = draw(world, Size::new(500, 500).unwrap(), backend);
        assert_eq!(
            frame.pixels.iter().filter(|pixel| pixel[0] < 255).count(),
            0,
            "{variant}"
        );
    }
}

fn crowd() -> World {
    let mut world = world_of(
        "camera = { eye = [3, 4, 9], target = [0, 0, 0] }\nentity = [{ shape = 'box', texture = 'builtin:pebbles' }]",
    );
    let shape = world
        .query_mut::<&MeshInstance>()
        .into_iter()
        .next()
        .unwrap()
        .clone();
    world.extend((0..400).map(|index| {
        let at = Vec3::new(
            (index % 20) as f32 - 10.0,
            (index % 3) as f32,
            (index / 20) as f32 - 10.0,
        );
        let axes = glam::Mat3::from_rotation_y(index as f32) * 0.6;
        (
            MeshInstance {
                colour: at.abs() / 3.0 + 1.0,
                ..shape.clone()
            },
            GlobalTransform {
                axes,
                origin: at.as_dvec3(),
            },
        )
    }));
    world
}

fn many_instances_agree_with_the_cpu(rig: &Rig) {
    let size = Size::new(211, 157).unwrap();
    let expected = draw(crowd(), size, Box::new(CpuBackend::new(Runtime::default())));
    for (variant, backend) in rig.variants() {
        assert_psnr(
            &format!("crowd-{variant}"),
            size,
            &draw(crowd(), size, backend).pixels,
            &expected.pixels,
            45.0,
        );
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let frame = |threads| {
        draw(
            crowd(),
            Size::default(),
            Box::new(CpuBackend::new(Runtime::native(threads).unwrap())),
        )
        .pixels
    };
    assert!(frame(1) == frame(5));
}

#[test]
fn instances_share_one_mesh_and_those_out_of_view_are_culled() {
    let world = crowd();
    let mut packed = systems::Packed::default();
    let mut graph = || {
        systems::sort(&world, Size::default(), &mut packed);
        systems::pack(&world, &mut packed, Readback::Nothing).clone()
    };
    let first = graph();
    let second = graph();
    assert_eq!(
        (
            first.meshes.len(),
            first.instances.len(),
            first.meshes.generation()
        ),
        (1, 401, second.meshes.generation())
    );
    let tidemark_core::graph::Pass::Meshes(pass) = &first.passes[1] else {
        panic!("meshes follow their shadows")
    };
    assert!((100..350).contains(&pass.seen.draws.len()));
}
