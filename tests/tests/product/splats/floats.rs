//! Float colour, alpha and both depths, against the exact picture.

use glam::{DVec3, Quat, Vec3, dvec3};
use tidemark_core::components::{MeshInstance, Splats, Transform};
use tidemark_core::hecs::World;
use tidemark_core::mesh::Mesh;
use tidemark_core::scan::Traits;
use tidemark_core::{Backend, DepthKinds, Engine, Frame, Readback, Size, Versioned, apps};
use tidemark_gpu::Tuning;
use tidemark_layout::splats::STOP_TRANSMITTANCE;
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::{cloud, scan};
use tidemark_tests::{Rig, on_every_backend, runtime, spawn, world_of};

use super::OUTSIDE;
use super::occlusion::{in_waves, indoors};

on_every_backend!([
    match_the_exact_picture,
    survive_occlusion_culling,
    are_computed_only_on_request,
    count_the_water_and_not_the_sky
]);

const ALL: Readback = Readback::Floats(DepthKinds::BOTH);

/// Draws each world with one engine, so that whatever a frame leaves behind shows in the next.
fn painter(backend: Box<dyn Backend>, size: Size) -> impl FnMut(World, Readback) -> Frame {
    let mut engine = Engine::new(World::new(), size, backend, runtime());
    let mut frame = Frame::default();
    move |world, readback| {
        engine.world = world;
        engine.draw(readback, &mut frame).unwrap();
        frame.clone()
    }
}

fn psnr(found: &[[f32; 4]], expected: &[[f32; 4]]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let pairs = found.as_flattened().iter().zip(expected.as_flattened());
    let squares: f64 = pairs.map(|(a, b)| f64::from(a - b).powi(2)).sum();
    -10.0 * (squares / (4 * found.len()) as f64).log10()
}

/// Holds nearly all depths to a relative error. At the edge of a footprint, rounding decides whether
/// a splat is skipped, and in a nearly empty pixel that moves the depth far.
fn assert_depths(name: &str, found: &[f32], expected: &[f32], error: f32) {
    assert_eq!(found.len(), expected.len());
    let agrees = |&(a, b): &(&f32, &f32)| a == b || (a / b - 1.0).abs() <= error;
    let wrong = found.len() - found.iter().zip(expected).filter(agrees).count();
    assert!(wrong * 500 <= found.len(), "{name}: {wrong} depths differ");
}

/// With a wall across the z axis that fills the view.
fn walled(stage: &Stage, z: f64) -> World {
    let mut world = stage.world();
    let place = Transform {
        position: DVec3::Z * z,
        rotation: Quat::from_rotation_x(std::f32::consts::FRAC_PI_2),
        scale: Vec3::splat(20.0 * (1.0 - z) as f32),
    };
    world.spawn((MeshInstance::new(Mesh::plane(), Vec3::X), place));
    world
}

fn match_the_exact_picture(rig: &Rig) {
    let dense = Stage::new(cloud(1, 3000, 0.07, 2), 2, OUTSIDE);
    // No pixel is opaque, so nothing is lost to early termination. Bytes would reach only 60 dB.
    let mut faint = Stage::new(cloud(2, 3000, 0.04, 0), 0, DVec3::Z * 3.0);
    for splat in &mut faint.scans[0].splats {
        splat.opacity *= 0.1;
    }
    let exact_dense = dense.exact();
    let exact_faint = faint.exact();
    assert!(exact_faint.expected_depth.contains(&0.0));

    // A wall fills the view halfway through the cloud, and takes all the weight that is left there.
    let mut near = faint.clone();
    near.scans[0].splats.retain(|splat| splat.centre.z > 0.0);
    let near = near.exact();
    let before_wall = near.colour.iter().zip(&near.expected_depth);
    let with_wall: Vec<_> = before_wall
        .map(|(&[.., alpha], depth)| alpha * depth + (1.0 - alpha) * 3.0)
        .collect();

    for (name, backend) in rig.variants() {
        let mut paint = painter(backend, dense.size);
        for (stage, exact, least_db, error) in [
            (&dense, &exact_dense, 58.0, STOP_TRANSMITTANCE),
            (&faint, &exact_faint, 80.0, 1e-4),
        ] {
            let frame = paint(stage.world(), ALL);
            let db = psnr(&frame.colour, &exact.colour);
            assert!(db > least_db, "{name}: {db:.1} dB");
            assert_depths(&name, &frame.expected_depth, &exact.expected_depth, error);
            assert_depths(&name, &frame.depth, &exact.depth, 1e-2);
        }
        let frame = paint(walled(&faint, 0.0), Readback::Floats(DepthKinds::EXPECTED));
        assert_depths(&name, &frame.expected_depth, &with_wall, 1e-4);
        assert!(frame.colour.iter().all(|pixel| pixel[3] == 1.0));

        // Early termination gives a distant wall no weight in pixels that hide it.
        let frame = paint(walled(&dense, -100.0), ALL);
        let is_hidden = |index: &usize| exact_dense.colour[*index][3] > 0.9999;
        let hidden: Vec<_> = (0..frame.colour.len()).filter(is_hidden).collect();
        assert!(hidden.len() > 500);
        let [found, expected] = [&frame, &exact_dense]
            .map(|it| Vec::from_iter(hidden.iter().map(|&index| it.expected_depth[index])));
        assert_depths(&name, &found, &expected, STOP_TRANSMITTANCE);
    }
}

fn survive_occlusion_culling(rig: &Rig) {
    let stage = indoors(60_000);
    let exact = stage.exact();
    let frame = painter(in_waves(rig, Tuning::SOFTWARE, 16), stage.size)(stage.world(), ALL);
    assert!(psnr(&frame.colour, &exact.colour) > 55.0);
    assert_depths("flat", &frame.expected_depth, &exact.expected_depth, 1e-2);
}

fn are_computed_only_on_request(rig: &Rig) {
    let stage = Stage::new(cloud(3, 1000, 0.04, 0), 0, OUTSIDE);
    let app = |name| spawn(apps::named(name).unwrap(), None, true);
    let size = Size::new(67, 35).unwrap();
    let mut engine = Engine::new(World::new(), size, rig.backend(), runtime());
    let mut frame = Frame::default();
    for world in [stage.world(), app("scene"), app("water"), app("core")] {
        engine.world = world;
        engine.draw(ALL, &mut frame).unwrap();
        let all = frame.clone();
        let rounds_to = |(floats, bytes): (&[f32; 4], &[u8; 4])| {
            (0..3).all(|index| (floats[index] * 255.0 - f32::from(bytes[index])).abs() < 0.51)
        };
        assert_eq!(all.colour.len(), all.pixels.len());
        assert!(all.colour.iter().zip(&all.pixels).all(rounds_to));
        assert_eq!(all.expected_depth.len(), all.pixels.len());
        assert!(all.expected_depth.iter().all(|depth| depth.is_finite()));
        for readback in [
            Readback::Floats(DepthKinds::EXPECTED),
            Readback::PixelsAndDepth,
            Readback::Floats(DepthKinds::NONE),
            Readback::Floats(DepthKinds::MEDIAN),
            Readback::Pixels,
        ] {
            engine.draw(readback, &mut frame).unwrap();
            let kept = |is_kept: bool| usize::from(is_kept) * all.pixels.len();
            let has_colour = matches!(readback, Readback::Floats(_));
            let DepthKinds { median, expected } = readback.depths();
            assert!(frame.pixels == all.pixels, "{readback:?}");
            assert!(frame.colour == all.colour[..kept(has_colour)]);
            assert!(frame.depth == all.depth[..kept(median)]);
            assert!(frame.expected_depth == all.expected_depth[..kept(expected)]);
        }
    }
}

fn count_the_water_and_not_the_sky(rig: &Rig) {
    let mut splats = cloud(4, 1000, 0.08, 0);
    for splat in &mut splats {
        splat.centre += dvec3(0.0, 1.5, 0.0);
    }
    let with_scan = |scene: &str| {
        let mut world = world_of(scene);
        let scan = Versioned::new(scan(&splats, 0, Traits::default()));
        world.spawn((Splats::new(scan), Transform::default()));
        world
    };
    let dry = "camera = { eye = [0, 1.5, 4], target = [0, 1.5, 0], fov = 50, near = 0.1 }\n";
    let wet = format!("{dry}[water]");
    let mut paint = painter(rig.backend(), Size::new(99, 70).unwrap());
    let water = paint(world_of(&wet), ALL);
    let layer = paint(with_scan(dry), ALL);
    let both = paint(with_scan(&wet), ALL);

    assert!(water.depth[0].is_infinite() && water.depth.last().unwrap().is_finite());
    let merged = |index: usize| {
        let alpha = layer.colour[index][3];
        match water.depth[index] {
            f32::INFINITY => layer.expected_depth[index],
            _ if 1.0 - alpha < STOP_TRANSMITTANCE => layer.expected_depth[index],
            surface => alpha * layer.expected_depth[index] + (1.0 - alpha) * surface,
        }
    };
    let expected: Vec<_> = (0..both.pixels.len()).map(merged).collect();
    assert_depths("water", &both.expected_depth, &expected, 1e-3);
    assert!(both.colour.iter().all(|pixel| pixel[3] == 1.0));
}
