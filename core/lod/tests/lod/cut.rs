//! Cutting trees to a budget.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glam::{DVec3, Vec2, Vec3};
use proptest::prelude::*;
use tidemark_graph::scan::{Chunk, Frustum};
use tidemark_layout::splats::VisibleChunk;
use tidemark_lod::{Budget, Cut, Distortion, Hierarchy, Instance, Root, Tree, Visibility};

use crate::fixtures::*;

static ROAD: LazyLock<Hierarchy> = LazyLock::new(|| build(&scan(&road(100_000))));
static GROUPS: LazyLock<Hierarchy> = LazyLock::new(|| build(&grouped_scan(&road(9000), 700)));
static FLAT: LazyLock<Hierarchy> = LazyLock::new(|| Hierarchy::flat(GROUPS.scans()[0]).unwrap());

/// Twenty unit cubes along z, each with levels of 4096 to 256 splats.
fn chains() -> Tree {
    let mut tree = Tree::default();
    for index in 0..20 {
        let min = Vec3::Z * (2 + index) as f32;
        let max = min + 1.0;
        let level = |count| (count, Distortion::estimate([min, max], count, 4096));
        let bounds = Chunk {
            min,
            max,
            reach: 0.0,
        };
        tree.push_chain(bounds, &[4096, 2048, 1024, 512, 256].map(level))
            .unwrap();
    }
    tree
}

fn eyes() -> impl Strategy<Value = Vec3> {
    (-3.0..3.0f32, -1.0..2.0f32, -10.0..45.0f32).prop_map(Vec3::from)
}

proptest! {
    #[test]
    fn a_cut_is_within_its_budget_and_exact_if_all_fits(
        eyes in [eyes(), eyes(), eyes()],
        splats in prop_oneof![0..10_000usize, 0..150_000usize],
        cross_fade: bool,
    ) {
        let hierarchies = [&*ROAD, &*GROUPS, &*FLAT];
        let views = [0, 1, 2].map(|it| view_of(hierarchies[it], eyes[it]));
        let instance = |it: usize| Instance {
            tree: hierarchies[it].tree(),
            view: &views[it],
            roots: None,
        };
        let mut cut = Cut::default();
        cut.choose(3, &instance, Budget { splats, cross_fade }, &Visibility::default());

        let lists = [0, 1, 2].map(|it| cut.chunks(it));
        let drawn: usize = lists.as_flattened().iter().map(|it| 256 * it.len()).sum();
        prop_assert_eq!(drawn, cut.splats());
        prop_assert!(drawn <= splats);
        for list in lists.as_flattened() {
            prop_assert!(list.is_sorted_by(|a, b| a.index < b.index));
        }

        let exact = [0, 1, 2].map(|it| {
            let frustum = Frustum::new(&views[it]);
            let chunks = (0..).zip(hierarchies[it].scans()[0].chunks());
            let visible = chunks.filter(|(_, chunk)| frustum.depths(chunk).is_some());
            Vec::from_iter(visible.map(|(index, _)| VisibleChunk { index, ..Default::default() }))
        });
        let fits = 256 * exact.concat().len() <= splats;
        prop_assert_eq!(cut.is_exact(), fits);
        if fits {
            prop_assert_eq!(lists, exact.each_ref().map(|own| [&own[..], &[]]));
        }
    }

    #[test]
    fn the_levels_of_a_chain_share_its_whole_weight(
        z in -20.0..1.0f32,
        splats in 5120..90_000usize,
        cross_fade: bool,
    ) {
        let tree = chains();
        let view = view(DVec3::ZERO, Vec3::Z * z);
        let instance = Instance { tree: &tree, view: &view, roots: None };
        let mut cut = Cut::default();
        cut.choose(1, &|_| instance, Budget { splats, cross_fade }, &Visibility::default());
        let mut weights = [0.0; 20];
        let mut drawn = 0;
        for choice in cut.levels(0) {
            weights[choice.root.group as usize] += choice.root.fade;
            drawn += 4096 >> choice.root.level;
            prop_assert!(cross_fade || choice.root.fade == 1.0);
        }
        prop_assert!(drawn <= splats);
        prop_assert!(weights.iter().all(|it| (it - 1.0).abs() < 1e-5), "{weights:?}");
    }
}

#[test]
fn the_budget_goes_to_what_is_near() {
    let view = view_of(&ROAD, Vec3::ZERO);
    let cut = cut(&ROAD, &view, faded(25_000), &Visibility::default());
    assert!(cut.splats() > 23_000);
    let level_at = |z: f64| {
        let scans = ROAD.scans().into_iter().zip(cut.chunks(0));
        let levels = scans.flat_map(|(scan, chunks)| {
            let spans = move |chunk: &&VisibleChunk| {
                let Chunk { min, max, .. } = scan.chunks()[chunk.index as usize];
                (min.z..max.z).contains(&((z - scan.origin().z) as f32))
            };
            chunks.iter().filter(spans).map(|chunk| chunk.level)
        });
        levels.min().unwrap()
    };
    assert_eq!(level_at(2.0), 0);
    assert!(level_at(35.0) >= 2);
}

/// The largest change in any chunk's factor on opacity between two frames of a slow dolly.
fn largest_step(cross_fade: bool) -> f32 {
    let factors = |frame: u16| {
        // All of the road stays in view.
        let view = view_of(&ROAD, Vec3::Z * (-4.0 + 0.001 * f32::from(frame)));
        let budget = Budget {
            splats: 25_000,
            cross_fade,
        };
        let cut = cut(&ROAD, &view, budget, &Visibility::default());
        let mut factors = BTreeMap::new();
        for (scan, chunks) in cut.chunks(0).into_iter().enumerate() {
            factors.extend(
                chunks
                    .iter()
                    .map(|it| ((scan, it.index), it.log2_gain.exp2())),
            );
        }
        factors
    };
    let frames: Vec<_> = (0..3000).map(factors).collect();
    assert!(frames[0].keys().ne(frames[2999].keys()));
    let mut largest = 0f32;
    for [before, after] in frames.array_windows() {
        for key in before.keys().chain(after.keys()) {
            let [before, after] = [before, after].map(|it| *it.get(key).unwrap_or(&0.0));
            largest = largest.max((after - before).abs());
        }
    }
    largest
}

#[test]
fn a_slow_dolly_changes_weights_gradually() {
    let faded = largest_step(true);
    assert!(faded < 0.05, "{faded}");
    assert!(largest_step(false) > 0.9);
}

#[test]
fn a_budget_below_the_roots_keeps_the_nearest() {
    let hierarchy = build(&scan(&wall(1000, Vec2::ONE, 0.0)));
    let views = [40.0, 5.0, 80.0, 10.0].map(|it| view_of(&hierarchy, Vec3::NEG_Z * it));
    let instance = |it: usize| Instance {
        tree: hierarchy.tree(),
        view: &views[it],
        roots: None,
    };
    let mut cut = Cut::default();
    cut.choose(4, &instance, faded(512), &Visibility::default());
    assert_eq!([0, 1, 2, 3].map(|it| cut.chunks(it)[1].len()), [0, 1, 0, 1]);
}

#[test]
fn equal_instances_share_a_budget() {
    let view = view_of(&ROAD, Vec3::ZERO);
    let instance = Instance {
        tree: ROAD.tree(),
        view: &view,
        roots: None,
    };
    let mut cut = Cut::default();
    cut.choose(8, &|_| instance, faded(1024), &Visibility::default());
    assert_eq!(cut.splats(), 1024);
}

#[test]
fn a_root_passes_on_its_fade_gain_and_level() {
    let view = view_of(&FLAT, Vec3::NEG_Z * 10.0);
    let root = Root {
        in_view: 1.0,
        group: 2,
        fade: 0.25,
        log2_gain: 0.5,
        level: 3,
    };
    let absent = Root {
        fade: 0.0,
        ..Root::whole(0)
    };
    let instance = Instance {
        tree: FLAT.tree(),
        view: &view,
        roots: Some(&[absent, root, Root::whole(99)]),
    };
    let mut cut = Cut::default();
    cut.choose(1, &|_| instance, faded(10_000), &Visibility::default());
    let chunk = |index| VisibleChunk {
        index,
        log2_gain: -1.5,
        level: 3,
    };
    assert_eq!(cut.chunks(0), [&[6, 7, 8].map(chunk)[..], &[]]);
}
