//! Occlusion culling skips most of a flat, and changes no pixel.

use std::num::NonZeroUsize;

use glam::{DVec3, Vec3, dvec3};
use tidemark_core::components::{Camera, MeshInstance, Transform};
use tidemark_core::hecs::World;
use tidemark_core::mesh::Mesh;
use tidemark_core::{Backend, BackendKind, Engine, Frame, Readback, Size};
use tidemark_cpu::{CpuBackend, simd_levels};
use tidemark_gpu::{GpuBackend, Tuning};
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, assert_psnr, draw, flat, on_every_backend, runtime};

on_every_backend!([skips_what_walls_hide, does_not_depend_on_earlier_frames]);

const NO_WAVES: u32 = u32::MAX;

pub(super) fn indoors(count: usize) -> Stage {
    let mut stage = Stage::new(flat::flat(1, count), 0, flat::EYE - flat::TARGET);
    stage.camera.eye = flat::EYE;
    stage
}

/// A backend of the rig's kind whose first wave has this many chunks.
pub(super) fn in_waves(rig: &Rig, tuning: Tuning, wave_chunks: u32) -> Box<dyn Backend> {
    if rig.kind == BackendKind::Cpu {
        let chunks = NonZeroUsize::new(wave_chunks as usize).unwrap();
        return Box::new(CpuBackend::new(runtime()).with_wave_chunks(chunks));
    }
    let tuning = Tuning {
        wave_chunks,
        ..tuning
    };
    Box::new(GpuBackend::with_tuning(rig.device(), tuning, runtime()))
}

fn skips_what_walls_hide(rig: &Rig) {
    let stage = indoors(400_000);
    let exact = stage.exact();
    for tuning in [Tuning::HARDWARE, Tuning::SOFTWARE] {
        let [all, culled] = [NO_WAVES, 64]
            .map(|chunks| draw(stage.world(), stage.size, in_waves(rig, tuning, chunks)));
        let [projected, in_view] = [culled.counts.splats, all.counts.splats];
        assert!(3 * projected < 2 * in_view, "{projected} of {in_view}");
        assert_psnr("flat", stage.size, &culled.pixels, &exact.pixels, 50.0);
        // A GPU rounds its layer to 16 bits after each slice, and waves cut the slices elsewhere.
        let channels = culled
            .pixels
            .as_flattened()
            .iter()
            .zip(all.pixels.as_flattened());
        assert!(channels.map(|(a, b)| a.abs_diff(*b)).max() <= Some(1));
    }
}

fn does_not_depend_on_earlier_frames(rig: &Rig) {
    let stage = indoors(60_000);
    let backend = in_waves(rig, Tuning::SOFTWARE, 16);
    let mut engine = Engine::new(stage.world(), stage.size, backend, runtime());
    let mut from = |eye: DVec3| {
        for camera in engine.world.query_mut::<&mut Camera>() {
            camera.eye = eye;
        }
        let mut frame = Frame::default();
        engine.draw(Readback::PixelsAndDepth, &mut frame).unwrap();
        frame
    };
    let first = from(flat::EYE);
    assert!(from(dvec3(3.7, 1.0, 0.5)).pixels != first.pixels);
    let again = from(flat::EYE);
    assert!(again.pixels == first.pixels && again.depth == first.depth);
}

#[test]
fn on_the_cpu_every_size_of_wave_gives_the_same_bits() {
    let mut layers = cloud(9, 20_000, 0.05, 1);
    for (index, splat) in layers.iter_mut().enumerate() {
        // Many equal depths, and some splats for the coarse bins.
        splat.centre.z = (splat.centre.z * 4.0).round() / 4.0;
        if index % 200 == 0 {
            splat.scale *= 20.0;
        }
    }
    // With no splat in a coarse bin, and many of one batch at one depth.
    let mut sheet = cloud(4, 20_000, 0.02, 0);
    for splat in &mut sheet {
        splat.centre.z = 0.0;
    }
    let sheet = Stage::new(sheet, 0, DVec3::Z * 2.5);
    let with_cube = |mut world: World| {
        let place = Transform {
            position: flat::EYE + dvec3(2.5, -0.5, 1.2),
            ..Transform::default()
        };
        world.spawn((MeshInstance::new(Mesh::cube(), Vec3::X), place));
        world
    };
    let layers = Stage::new(layers, 1, DVec3::Z * 1.6);
    let flat = indoors(100_000);
    let worlds: [&dyn Fn() -> World; 4] = [
        &|| layers.world(),
        &|| sheet.world(),
        &|| flat.world(),
        &|| with_cube(flat.world()),
    ];
    let size = Size::new(331, 207).unwrap();
    for level in simd_levels() {
        for world in worlds {
            let [all, rest @ ..] = [NO_WAVES, 1, 7, 40].map(|chunks| {
                let chunks = NonZeroUsize::new(chunks as usize).unwrap();
                let backend = CpuBackend::with_level(runtime(), level).with_wave_chunks(chunks);
                draw(world(), size, Box::new(backend))
            });
            assert!(rest[0].counts.splats <= all.counts.splats);
            for frame in rest {
                assert!(frame.pixels == all.pixels && frame.depth == all.depth);
            }
        }
    }
}
