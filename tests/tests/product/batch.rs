//! Many views of one world in one call.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use glam::{DVec3, dvec3};
use tidemark_core::components::{Budget, Camera, Splats, camera_entity};
use tidemark_core::hecs::World;
use tidemark_core::{Batch, Engine, Frame, Readback, RenderError, Runtime, Size, Versioned};
use tidemark_cpu::CpuBackend;
use tidemark_tests::generate::{cloud, scan};
use tidemark_tests::{Rig, on_every_backend, runtime, world_of};

on_every_backend!([each_view_is_the_frame_that_it_would_be_alone]);

/// A mesh, and a scan that is cut to a budget.
fn world() -> World {
    let mut world = world_of("entity = [{ shape = 'box', scale = 0.5 }]");
    let scan = scan(&cloud(3, 3000, 0.05, 1), 1, Default::default());
    world.spawn((Splats::new(Versioned::new(scan)), Budget { splats: 1500 }));
    world
}

fn aim(index: usize, world: &mut World) {
    let (sine, cosine) = (index as f64).sin_cos();
    let camera = Camera::looking(dvec3(3.0 * sine, 1.0, 3.0 * cosine), DVec3::ZERO);
    world.spawn_at(camera_entity(world).unwrap(), (camera,));
}

fn each_view_is_the_frame_that_it_would_be_alone(rig: &Rig) {
    let sizes = Vec::from_iter((0..6).map(|index| Size::new(40 + 8 * index, 48).unwrap()));
    let readback = Readback::PixelsAndDepth;
    let mut engine = Engine::new(world(), Size::default(), rig.backend(), runtime());
    let frames = Mutex::new(vec![Frame::default(); sizes.len()]);
    let take = |index: usize, frame: &Frame| {
        frames.lock().unwrap()[index] = frame.clone();
        Ok::<_, RenderError>(())
    };
    let mut batch = Batch::default();
    batch
        .draw(&mut engine, &sizes, readback, aim, take)
        .unwrap();

    let mut alone = Frame::default();
    for (index, frame) in frames.into_inner().unwrap().into_iter().enumerate() {
        aim(index, &mut engine.world);
        engine.size = sizes[index];
        engine.draw(readback, &mut alone).unwrap();
        assert!(alone.depth.iter().any(|depth| depth.is_finite()));
        assert!(frame.pixels == alone.pixels && frame.depth == alone.depth);
    }
}

#[test]
fn views_are_drawn_side_by_side_until_one_fails() {
    let runtime = Runtime::native(4).unwrap();
    let backend = Box::new(CpuBackend::new(runtime.clone()));
    let mut engine = Engine::new(world(), Size::default(), backend, runtime);
    let threads = Mutex::new(HashSet::new());
    let taken = AtomicUsize::new(0);
    let take = |_, _: &Frame| {
        taken.fetch_add(1, Ordering::Relaxed);
        threads.lock().unwrap().insert(std::thread::current().id());
        for _ in 0..10_000 {
            if threads.lock().unwrap().len() < 4 {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        Err(RenderError::Busy)
    };
    let sizes = [Size::square(32); 64];
    let outcome = Batch::default().draw(&mut engine, &sizes, Readback::Pixels, aim, take);
    assert_eq!(outcome, Err(RenderError::Busy));
    assert_eq!(threads.into_inner().unwrap().len(), 4);
    assert_eq!(taken.into_inner(), 4);
}
