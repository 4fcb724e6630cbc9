//! Building the levels of detail of a scan.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{Vec2, Vec3};
use tidemark_graph::Runtime;
use tidemark_lod::{BuildError, Hierarchy, Occluder, Visibility};

use crate::fixtures::*;

#[test]
fn threads_do_not_change_the_result() {
    let scan = scan(&road(70_000));
    let words = |threads| {
        let runtime = Runtime::native(threads).unwrap();
        let hierarchy = Hierarchy::build(&scan, &runtime, &|| false).unwrap();
        assert!(hierarchy.bytes() < size_of_val(scan.pages()[0].planes()) * 55 / 100);
        let planes = hierarchy.scans()[1].batches().flatten();
        let words: Vec<_> = planes.map(|plane| plane.0).collect();
        (words, format!("{:?}", hierarchy.tree()))
    };
    assert!(words(1) == words(3));
}

#[test]
fn a_build_stops_when_it_is_cancelled() {
    let questions = AtomicUsize::new(0);
    let is_cancelled = || questions.fetch_add(1, Ordering::Relaxed) >= 3;
    let built = Hierarchy::build(&scan(&road(10_000)), &Runtime::default(), &is_cancelled);
    assert_eq!(built.err(), Some(BuildError::Cancelled));
    assert_eq!(questions.into_inner(), 4);
}

#[test]
fn each_group_merges_down_to_a_chunk_of_its_own_splats() {
    let mut splats = Vec::new();
    for (colour, z) in [(Vec3::X, 5.0), (Vec3::Y, 5.01)] {
        for mut splat in wall(2100, Vec2::ONE, z) {
            splat.colour = colour;
            splats.push(splat);
        }
    }
    let hierarchy = build(&grouped_scan(&splats, 2100));
    let view = view_of(&hierarchy, Vec3::ZERO);
    let cut = cut(&hierarchy, &view, faded(512), &Visibility::default());
    let [[], &[first, second]] = cut.chunks(0) else {
        panic!("expected two coarse chunks: {:?}", cut.chunks(0));
    };
    for (chunk, colour) in [(first, Vec3::X), (second, Vec3::Y)] {
        for slot in 0..256 {
            let splat = hierarchy.scans()[1].stored(chunk.index as usize * 256 + slot);
            assert_eq!(splat.colour, colour);
            assert!((splat.centre.z - 5.0).abs() < 0.02 && splat.opacity > 0.5);
        }
    }
}

#[test]
fn degenerate_scans_give_finite_levels_and_cuts() {
    for (name, splats) in degenerate_scans() {
        let hierarchy = build(&scan(&splats));
        let coarse = hierarchy.scans()[1];
        for splat in (0..coarse.len()).map(|index| coarse.stored(index)) {
            let is_finite = splat.centre.is_finite() && splat.covariance.is_finite();
            assert!(is_finite && splat.opacity.is_finite(), "{name}: {splat:?}");
        }
        let view = view_of(&hierarchy, Vec3::ZERO);
        let mut visibility = Visibility::default();
        visibility.estimate(1, &|_| Occluder {
            hierarchy: &hierarchy,
            view: &view,
            roots: None,
        });
        let cut = cut(&hierarchy, &view, faded(1024), &visibility);
        assert!((1..=1024).contains(&cut.splats()), "{name}");
        let chunks = cut.chunks(0).concat();
        assert!(chunks.iter().all(|it| it.log2_gain.is_finite()), "{name}");
    }
}
