//! Spending little on what is hidden.

use glam::{Vec2, Vec3};
use tidemark_graph::scan::Chunk;
use tidemark_layout::splats::ScanView;
use tidemark_lod::{Hierarchy, Occluder, Visibility, VisibleFraction};

use crate::fixtures::*;

fn estimate(hierarchy: &Hierarchy, view: &ScanView) -> Visibility {
    let mut visibility = Visibility::default();
    visibility.estimate(1, &|_| Occluder {
        hierarchy,
        view,
        roots: None,
    });
    visibility
}

/// The visible fraction of a small cube, past a wall whose edge is at x = 1 and z = 4.
fn fraction(wall: &Hierarchy, view: &ScanView, at: Vec3) -> f32 {
    let middle = at - wall.scans()[0].origin().as_vec3();
    let bounds = Chunk {
        min: middle - 0.1,
        max: middle + 0.1,
        reach: 0.0,
    };
    estimate(wall, view).visible_fraction(view, &bounds)
}

#[test]
fn a_wall_hides_only_what_is_behind_it() {
    let wall = build(&scan(&wall(3000, Vec2::ONE, 4.0)));
    let mut view = view_of(&wall, Vec3::ZERO);
    let behind = Vec3::Z * 8.0;
    assert!((0.001..0.02).contains(&fraction(&wall, &view, behind)));
    assert!(fraction(&wall, &view, Vec3::Z * 2.5) > 0.99);
    assert!(fraction(&wall, &view, behind + Vec3::X * 4.0) > 0.99);

    view.is_cropped = 1;
    view.crop_min = Vec3::splat(100.0);
    view.crop_max = Vec3::splat(101.0);
    assert!(fraction(&wall, &view, behind) > 0.99);
}

#[test]
fn what_is_hidden_comes_into_view_gradually() {
    let wall = build(&scan(&wall(3000, Vec2::ONE, 4.0)));
    let from = |step: u8| {
        let view = view_of(&wall, Vec3::X * (1.0 + 0.01 * f32::from(step)));
        fraction(&wall, &view, Vec3::Z * 8.0)
    };
    let fractions: Vec<_> = (0..200).map(from).collect();
    assert!(fractions[0] < 0.02 && fractions[199] > 0.9, "{fractions:?}");
    assert!(
        fractions.array_windows().all(|[a, b]| (a - b).abs() < 0.06),
        "{fractions:.2?}"
    );
}

#[test]
fn a_hidden_wall_gets_little_of_the_budget() {
    let walls = [3.0, 6.0].map(|z| wall(30_000, Vec2::new(1.0, 0.6) * z, z));
    let hierarchy = build(&grouped_scan(&walls.concat(), 30_000));
    let view = view_of(&hierarchy, Vec3::ZERO);
    let hidden_share = |visibility: &Visibility| {
        let cut = cut(&hierarchy, &view, faded(25_000), visibility);
        let mut hidden = 0;
        for (scan, chunks) in hierarchy.scans().into_iter().zip(cut.chunks(0)) {
            for chunk in chunks {
                hidden += usize::from(scan.stored(256 * chunk.index as usize).centre.z > 5.0);
            }
        }
        (256 * hidden) as f32 / cut.splats() as f32
    };
    assert!(hidden_share(&Visibility::default()) > 0.4);
    let share = hidden_share(&estimate(&hierarchy, &view));
    assert!(share < 0.15, "{share}");
}
