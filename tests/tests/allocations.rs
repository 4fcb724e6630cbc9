//! Steady frames on the CPU take no memory. It is a program of its own, since the allocator counts every thread.

use std::alloc::System;
use std::time::Duration;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{Engine, Frame, Readback, Runtime, Screen, Size, apps};
use tidemark_cpu::CpuBackend;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FRAMES: usize = 20;

/// Draws the same stretch of time over again, so that the last time finds every list at its full size.
fn allocations(mut scene: Scene, threads: usize) -> stats_alloc::Stats {
    let (runtime, size) = (Runtime::native(threads).unwrap(), Size::new(96, 64).unwrap());
    let world = scene.spawn(&mut Library::without_files(&runtime), false).unwrap();
    let (mut engine, mut frame) =
        (Engine::new(world, size, Box::new(CpuBackend::new(runtime.clone())), runtime), Frame::default());
    engine.screen = Some(Screen::new(size.sides() * 2));
    let mut run = || {
        engine.seek(Duration::ZERO);
        engine.step(Duration::from_millis(17));
        let region = Region::new(ALLOCATOR);
        for _ in 0..FRAMES {
            engine.step(Duration::from_millis(17));
            engine.draw(Readback::PixelsAndDepth, &mut frame).unwrap();
        }
        region.change()
    };
    [run(), run(), run()][2]
}

#[test]
fn steady_frames_allocate_nothing() {
    let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/scenes")).unwrap().map(|file| {
        let path = file.unwrap().path();
        (path.display().to_string(), Scene::from_toml("example", &std::fs::read(path).unwrap()).unwrap())
    });
    for (name, scene) in apps::NAMES.map(|name| (name.into(), apps::named(name).unwrap())).into_iter().chain(examples) {
        let alone = allocations(scene.clone(), 1);
        assert_eq!((alone.allocations, alone.reallocations), (0, 0), "{name}");
        let helped = allocations(scene, 2);
        // rayon boxes the job that it hands a helper for each parallel loop.
        assert!(helped.reallocations == 0 && helped.bytes_allocated < FRAMES * 4096, "{name}: {helped:?}");
    }
}
