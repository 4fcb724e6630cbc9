//! What the GPU backends share: barriers, uploads and the sort.

use std::time::Duration;

use glam::dvec3;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use tidemark_core::components::Splats;
use tidemark_core::graph::FrameGraph;
use tidemark_core::hecs::World;
use tidemark_core::scan::{PAGE_CHUNKS, ScanBuilder, Splat};
use tidemark_core::scene::Library;
use tidemark_core::{Readback, Runtime, Versioned, Wait, apps, systems};
use tidemark_gpu::{Groups, Lists, Pool, Recorder, Recording, Tuning, Unsorted, lower, sort};
use tidemark_layout::dispatch::NO_KEY;
use tidemark_tests::exact::Stage;
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, on_gpu_backends, seeded};

const PAGED: Tuning = Tuning {
    slice_items: 1000,
    page_bytes: 50_000,
    ..Tuning::SOFTWARE
};

fn graph() -> FrameGraph {
    let stage = Stage::new(cloud(1, 5000, 0.03, 3), 3, dvec3(0.0, 1.0, 3.0));
    let world = stage.world();
    let mut packed = systems::Packed::default();
    systems::sort(&world, stage.size, &mut packed);
    systems::pack(&world, &mut packed, Readback::PixelsAndDepth).clone()
}

/// The validation layer can miss two writes with no barrier between, so the list itself is checked.
#[test]
fn a_barrier_parts_every_write_from_every_other_use() {
    let graph = graph();
    let recording = lower(&graph, &mut Pool::new(1 << 27), PAGED, None).unwrap();
    let dispatches: Vec<_> = recording
        .zones
        .iter()
        .flat_map(|zone| &zone.dispatches)
        .collect();
    assert!(dispatches.len() > 50);
    for unfenced in dispatches.chunk_by(|_, next| !next.after_barrier) {
        let uses: Vec<_> = unfenced
            .iter()
            .flat_map(|it| it.buffers[1..].iter().zip(it.kernel.buffers()))
            .collect();
        for (written, _) in uses.iter().filter(|(_, binding)| binding.written) {
            assert_eq!(
                uses.iter().filter(|(id, _)| id == written).count(),
                1,
                "{unfenced:?}"
            );
        }
    }
}

#[test]
fn a_steady_frame_makes_no_buffer_and_uploads_no_splat() {
    let uploaded = |recording: &Recording<'_>| {
        recording
            .uploads
            .iter()
            .map(|upload| upload.bytes.len())
            .sum::<usize>()
    };
    let graph = graph();
    let mut pool = Pool::new(1 << 27);
    let first = lower(&graph, &mut pool, Tuning::HARDWARE, None).unwrap();
    pool.frame_submitted();
    let second = lower(&graph, &mut pool, Tuning::HARDWARE, None).unwrap();
    assert!(second.created.is_empty() && second.released.is_empty());
    assert_eq!(
        uploaded(&first) - uploaded(&second),
        5000usize.next_multiple_of(256) * 96
    );
}

#[test]
fn a_page_is_uploaded_once_whichever_scans_have_it() {
    let runtime = Runtime::default();
    let page_splats = PAGE_CHUNKS * 256;
    let mut builder = ScanBuilder::new(0, &runtime);
    let bead = |index| Splat {
        centre: dvec3(index as f64 * 1e-6, 0.0, -3.0),
        opacity: 1.0,
        ..Splat::default()
    };
    builder.extend(page_splats + 300, bead).unwrap();
    let whole = builder.finish(Default::default()).unwrap();
    let last_page = whole.select_pages(|index| index == 1);
    assert_eq!(last_page.len(), 300);
    assert_eq!(
        last_page.stored(299).centre,
        whole.stored(page_splats + 299).centre
    );

    let mut pool = Pool::new(1 << 27);
    let new_pages = [last_page, whole].map(|scan| {
        let mut world = World::new();
        world.spawn((Splats::new(Versioned::new(scan)),));
        let mut packed = systems::Packed::default();
        systems::sort(&world, Default::default(), &mut packed);
        let graph = systems::pack(&world, &mut packed, Readback::Nothing);
        let recording = lower(graph, &mut pool, Tuning::HARDWARE, None).unwrap();
        pool.frame_submitted();
        recording
            .created
            .iter()
            .filter(|it| it.label == "scan")
            .count()
    });
    assert_eq!(new_pages, [1, 1]);
}

#[test]
fn instances_keep_their_generation_until_one_moves() {
    let runtime = Runtime::default();
    let mut scene = apps::named("scene").unwrap();
    let mut packed = systems::Packed::default();
    let mut world = scene
        .spawn(&mut Library::without_files(&runtime), false)
        .unwrap();
    let [first, still, moved, still_again] = [0, 0, 100, 0].map(|milliseconds| {
        systems::step(&mut world, Duration::from_millis(milliseconds), &runtime);
        systems::sort(&world, scene.size, &mut packed);
        systems::pack(&world, &mut packed, Readback::Nothing)
            .instances
            .generation()
    });
    assert!(first == still && still != moved && moved == still_again);
}

#[test]
fn no_buffer_of_a_paged_scan_passes_the_limit() {
    let graph = graph();
    for tuning in [Tuning::HARDWARE, Tuning::SOFTWARE] {
        let recording = lower(&graph, &mut Pool::new(240_000), tuning, None).unwrap();
        assert!(
            recording
                .created
                .iter()
                .filter(|buffer| buffer.label == "scan")
                .count()
                > 1
        );
        assert!(
            recording
                .created
                .iter()
                .all(|buffer| buffer.bytes <= 240_000)
        );
        // The layer alone takes 229,000 bytes, and cannot be paged.
        assert!(lower(&graph, &mut Pool::new(200_000), tuning, None).is_err());
    }
}

on_gpu_backends!([the_sort_agrees_with_a_stable_sort]);

fn the_sort_agrees_with_a_stable_sort(rig: &Rig) {
    let keys = prop::collection::vec(prop::option::weighted(0.9, 0..1u32 << 24), 1..6000);
    for tuning in [Tuning::HARDWARE, Tuning::SOFTWARE] {
        let state = std::cell::RefCell::new((rig.device(), Pool::new(1 << 27)));
        let test = |(keys, dropped_bits, sort_group_keys): (Vec<Option<u32>>, u32, u32)| {
            let (device, pool) = &mut *state.borrow_mut();
            let keys: Vec<_> = keys
                .iter()
                .map(|key| key.map_or(NO_KEY, |key| key >> dropped_bits))
                .collect();
            let mut expected: Vec<u32> = (0..keys.len() as u32)
                .filter(|&it| keys[it as usize] != NO_KEY)
                .collect();
            expected.sort_by_key(|&index| keys[index as usize]);
            expected.insert(0, expected.len() as u32);

            let mut recorder = Recorder::new(
                pool,
                Tuning {
                    sort_group_keys,
                    ..tuning
                },
            );
            let lists = Lists::two(&mut recorder, "keys", keys.len()).unwrap();
            recorder.upload(lists[0].keys, 0, &keys);
            let unsorted = Unsorted {
                keys: lists[0].keys,
                len: keys.len() as u32,
                kept: 0..NO_KEY,
            };
            let sorted = sort(&mut recorder, lists, 24, Some(unsorted)).unwrap();
            recorder.download::<u32>(sorted.count, 1);
            recorder.download::<u32>(sorted.values, keys.len());
            device.submit(&recorder.finish().unwrap()).unwrap();
            pool.frame_submitted();
            let mut found: Vec<u32> = Vec::new();
            device
                .collect(Wait::Yes, &mut |finished| {
                    found = bytemuck::pod_collect_to_vec(finished.downloaded)
                })
                .unwrap();
            prop_assert_eq!(&found[..expected.len()], expected);
            Ok(())
        };
        TestRunner::new(seeded(24))
            .run(&(&keys, 0..=24u32, 20..5000u32), test)
            .unwrap();
    }
}

mod validation {
    use super::*;

    /// Silence proves nothing unless the layer is watching.
    #[test]
    #[ignore = "needs the Vulkan validation layer"]
    fn the_layer_reports_missing_barriers() {
        Rig::run(tidemark_core::BackendKind::Vulkan, |rig| {
            let graph = graph();
            let mut device = rig.device();
            let mut recording =
                lower(&graph, &mut Pool::new(1 << 27), Tuning::SOFTWARE, None).unwrap();
            for dispatch in recording
                .zones
                .iter_mut()
                .flat_map(|zone| &mut zone.dispatches)
            {
                dispatch.after_barrier = false;
                dispatch.groups = Groups::Direct([0; 3]);
            }
            device.submit(&recording).unwrap();
            drop(device);
            assert!(
                rig.validation_messages()
                    .iter()
                    .any(|message| message.contains("hazard"))
            );
        });
    }
}
