//! Generated scans against the exact picture, at every SIMD level and in every GPU tuning.

mod floats;
mod inspection;
mod occlusion;

use glam::{DAffine3, DQuat, DVec3, Vec3, dvec3};
use tidemark_core::components::ClipPlane;
use tidemark_core::hecs::World;
use tidemark_core::{Backend, Engine, Frame, Readback, Runtime, Size};
use tidemark_cpu::CpuBackend;
use tidemark_tests::exact::{Placed, Stage};
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, assert_psnr, draw, on_every_backend, runtime};

const OUTSIDE: DVec3 = dvec3(1.3, 1.1, 2.4);

on_every_backend!([
    draws_ordinary_scans,
    draws_several_scans_as_one,
    survives_extremes,
    loses_nothing_in_one_tile
]);

fn check(stages: &[(&str, Stage)], backends: Vec<(String, Box<dyn Backend>)>) {
    let expected: Vec<_> = stages.iter().map(|(_, stage)| stage.exact()).collect();
    for (variant, backend) in backends {
        // One engine draws them all, so whatever a frame leaves behind shows in the next.
        let mut engine = Engine::new(World::new(), Size::default(), backend, runtime());
        let mut frame = Frame::default();
        for ((name, stage), expected) in stages.iter().zip(&expected) {
            engine.world = stage.world();
            engine.size = stage.size;
            engine.draw(Readback::PixelsAndDepth, &mut frame).unwrap();
            let name = format!("{name}-{variant}");
            assert_psnr(&name, stage.size, &frame.pixels, &expected.pixels, 50.0);
            // Where the transmittance passes within rounding of one half, the next splat's depth is
            // as right.
            let differs = |&(a, b): &(&f32, &f32)| a != b && !(0.9999..1.0001).contains(&(a / b));
            let wrong = frame
                .depth
                .iter()
                .zip(&expected.depth)
                .filter(differs)
                .count();
            assert!(
                wrong * 100 <= stage.size.area(),
                "{name}: {wrong} depths differ"
            );
        }
    }
}

fn changed(mut stage: Stage, change: impl FnOnce(&mut Stage)) -> Stage {
    change(&mut stage);
    stage
}

fn draws_ordinary_scans(rig: &Rig) {
    let stage = |degree| Stage::new(cloud(degree, 3000, 0.04, degree), degree, OUTSIDE);
    let clip = ClipPlane {
        point: dvec3(0.1, 0.2, 0.0),
        normal: dvec3(-0.6, -1.0, 0.2),
    };
    let stages = [
        ("degree-0", stage(0)),
        ("degree-1", stage(1)),
        ("degree-2", stage(2)),
        ("degree-3", stage(3)),
        (
            "degree-3-as-1",
            changed(stage(3), |it| it.scans[0].sh_degree = 1),
        ),
        (
            "from-inside",
            Stage::new(cloud(4, 3000, 0.04, 1), 1, dvec3(0.2, -0.1, 0.4)),
        ),
        (
            "from-above",
            Stage::new(cloud(5, 1000, 0.04, 1), 1, dvec3(0.0, 3.0, 0.0)),
        ),
        ("clipped", changed(stage(1), |it| it.clip = Some(clip))),
        (
            "antialiased",
            changed(Stage::new(cloud(6, 3000, 0.015, 0), 0, OUTSIDE), |it| {
                it.scans[0].antialiased = true
            }),
        ),
    ];
    check(&stages, rig.variants());
}

fn draws_several_scans_as_one(rig: &Rig) {
    let placed = |seed, scale: DVec3, shift: DVec3| {
        let turn = DQuat::from_scaled_axis(dvec3(0.3, f64::from(seed), -0.5));
        let world_from_scan = DAffine3::from_scale_rotation_translation(scale, turn, shift);
        Placed {
            splats: cloud(seed, 1200, 0.05, seed),
            sh_degree: seed,
            antialiased: false,
            world_from_scan,
        }
    };
    let scans = vec![
        placed(1, DVec3::splat(0.7), dvec3(0.4, 0.0, 0.1)),
        placed(2, dvec3(1.5, 0.3, 0.8), dvec3(-0.3, 0.2, 0.0)),
        placed(0, DVec3::ONE, OUTSIDE * 5.0),
        placed(3, dvec3(-0.6, 0.6, 0.6), dvec3(0.0, -0.2, 0.5)),
    ];
    check(
        &[(
            "several",
            Stage {
                scans,
                ..Stage::new(Vec::new(), 0, OUTSIDE)
            },
        )],
        rig.variants(),
    );
}

fn survives_extremes(rig: &Rig) {
    let plain = || Stage::new(cloud(7, 1500, 0.05, 1), 1, OUTSIDE);
    let sized = |width, height| changed(plain(), |it| it.size = Size::new(width, height).unwrap());
    let moved = |scale: f64, shift: f64| {
        changed(plain(), |it| {
            it.scans[0].splats.iter_mut().for_each(|it| {
                (it.centre, it.scale) = (it.centre * scale + shift, it.scale * scale as f32)
            });
            it.camera.eye = OUTSIDE * scale + shift;
            it.camera.near = 0.05 * scale;
        })
    };
    let every = |step, change: fn(&mut tidemark_core::scan::Splat)| {
        changed(plain(), |it| {
            it.scans[0].splats.iter_mut().step_by(step).for_each(change)
        })
    };
    let veils = || every(3, |it| (it.scale, it.opacity) = (it.scale + 3.0, 0.008));
    let stages = [
        ("screen-filling", veils()),
        (
            "screen-filling-wide",
            changed(veils(), |it| it.size = Size::new(4000, 9).unwrap()),
        ),
        (
            "needles",
            every(9, |it| it.scale = Vec3::new(300.0, 1e-6, 0.0)),
        ),
        (
            "glowing",
            every(2, |it| (it.colour, it.opacity) = (it.colour * 12.0, 0.03)),
        ),
        ("strays", every(300, |it| it.centre -= OUTSIDE * 1e6)),
        ("far-origin", moved(1.0, 1e5)),
        ("huge", moved(1e3, 0.0)),
        ("tiny", moved(1e-3, 0.0)),
        ("one-pixel", sized(1, 1)),
        ("one-column", sized(1, 700)),
        ("behind", changed(plain(), |it| it.camera.eye *= -2.0)),
        ("no-splats", Stage::new(Vec::new(), 0, OUTSIDE)),
    ];
    check(&stages, rig.variants());
}

/// More splats in a few pixels than a software driver lets one loop visit, and only the last of
/// them show.
fn loses_nothing_in_one_tile(rig: &Rig) {
    let mut splats = cloud(8, 150_000, 1e-4, 0);
    for (index, splat) in splats.iter_mut().enumerate() {
        splat.centre *= dvec3(0.01, 0.01, 1.0);
        splat.opacity = 0.004;
        if index < 5 {
            (splat.centre.z, splat.scale, splat.opacity) =
                (splat.centre.z - 3.0, Vec3::splat(0.2), 1.0);
        }
    }
    let stage = Stage {
        size: Size::new(24, 24).unwrap(),
        ..Stage::new(splats, 0, DVec3::Z * 4.0)
    };
    check(
        &[("one-tile", stage)],
        vec![(rig.kind.to_string(), rig.backend())],
    );
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let mut splats = cloud(9, 20_000, 0.03, 2);
    // Many equal depths, whose order must not depend on how the work was cut.
    for splat in splats.iter_mut() {
        splat.centre.z = (splat.centre.z * 4.0).round() / 4.0;
    }
    let stage = Stage::new(splats, 2, DVec3::Z * 2.5);
    let frame = |threads| {
        draw(
            stage.world(),
            stage.size,
            Box::new(CpuBackend::new(Runtime::native(threads).unwrap())),
        )
    };
    let alone = frame(1);
    for together in [2, 3, 7].map(frame) {
        assert!(together.pixels == alone.pixels && together.depth == alone.depth);
    }
}
