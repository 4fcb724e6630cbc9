//! Merging plain splats.

use glam::{DMat3, DVec3, Quat, Vec2, Vec3};
use proptest::prelude::*;
use tidemark_graph::Runtime;
use tidemark_graph::scan::Splat;
use tidemark_lod::{Effort, MergeOptions, levels, thin};

use crate::fixtures::{degenerate_scans, wall};

const OPTIONS: MergeOptions = MergeOptions {
    sh_degree: 1,
    antialiased: false,
    effort: Effort::Thorough,
};

fn thinned(splats: &[Splat], keep: usize, options: MergeOptions) -> Vec<Splat> {
    thin(splats, keep, options, &Runtime::default()).unwrap()
}

/// Opacity times root-mean-square projected area, with no filter.
fn mass(splat: &Splat) -> f64 {
    let DVec3 { x, y, z } = splat.scale.as_dvec3();
    f64::from(splat.opacity) * DVec3::new(x * y, y * z, z * x).length()
}

/// The total mass, and the means that it weights: centre, colour and second moment.
fn moments(splats: &[Splat]) -> (f64, DVec3, DVec3, DMat3) {
    let total: f64 = splats.iter().map(mass).sum();
    let mut sums = (total, DVec3::ZERO, DVec3::ZERO, DMat3::ZERO);
    for splat in splats {
        let weight = mass(splat) / total;
        let at = splat.centre;
        let spread = DMat3::from_cols(at * at.x, at * at.y, at * at.z);
        sums.1 += at * weight;
        sums.2 += splat.colour.as_dvec3() * weight;
        sums.3 += (splat.covariance(0).unwrap() + spread) * weight;
    }
    sums
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    /// Faint splats hardly hide each other, and antialiased ones are not widened by the filter.
    #[test]
    fn faint_splats_keep_their_mass_and_moments(
        count in 2..400usize,
        share in 0.0..1.0f64,
        tilt in 0.0..3.0f32,
    ) {
        let mut splats = wall(count, Vec2::ONE, 0.0);
        for splat in &mut splats {
            splat.opacity = 1e-5;
            splat.rotation = Quat::from_rotation_y(tilt) * splat.rotation;
        }
        let keep = 1 + (share * (count - 1) as f64) as usize;
        let merged = thinned(&splats, keep, MergeOptions { antialiased: true, ..OPTIONS });
        prop_assert_eq!(merged.len(), keep);
        let before = moments(&splats);
        let after = moments(&merged);
        prop_assert!((after.0 / before.0 - 1.0).abs() < 1e-3);
        prop_assert!(after.1.abs_diff_eq(before.1, 1e-3));
        prop_assert!(after.2.abs_diff_eq(before.2, 1e-3));
        prop_assert!(after.3.abs_diff_eq(before.3, 1e-3));
    }
}

#[test]
fn coincident_splats_merge_to_what_they_cover_together() {
    let splat = Splat {
        scale: Vec3::ONE,
        opacity: 0.5,
        ..Splat::default()
    };
    let merged = thinned(&[splat; 2], 1, OPTIONS)[0];
    // 2α − α², where α² has half the area of α.
    assert!((merged.opacity - 0.875).abs() < 0.005, "{merged:?}");
    assert!(merged.scale.abs_diff_eq(Vec3::ONE, 1e-6));
}

#[test]
fn specks_keep_the_mass_that_the_filter_gives_them() {
    let mut specks = wall(2000, Vec2::ONE, 0.0);
    for speck in &mut specks {
        speck.scale = Vec3::splat(1e-6);
    }
    let mean_opacity = |antialiased| {
        let options = MergeOptions {
            antialiased,
            ..OPTIONS
        };
        let merged = thinned(&specks, 200, options);
        merged.iter().map(|it| it.opacity).sum::<f32>() / 200.0
    };
    assert!(mean_opacity(false) > 0.1);
    assert!(mean_opacity(true) < 0.001);
}

#[test]
fn like_colours_merge_first_and_the_rest_is_untouched() {
    let bead = |x: f64, colour: Vec3| Splat {
        centre: DVec3::X * x,
        scale: Vec3::ONE,
        opacity: 0.3,
        colour,
        sh: [colour.to_array(); 15],
        ..Splat::default()
    };
    let beads = [bead(0.0, Vec3::X), bead(1.0, Vec3::Z), bead(2.2, Vec3::Z)];
    let mut merged = thinned(&beads, 2, OPTIONS);
    merged.sort_by(|a, b| a.centre.x.total_cmp(&b.centre.x));
    assert_eq!(format!("{:?}", merged[0]), format!("{:?}", beads[0]));
    assert_eq!(merged[1].colour, Vec3::Z);
    assert_eq!(merged[1].sh[2], [0.0, 0.0, 1.0]);
}

#[test]
fn threads_do_not_change_the_result() {
    let splats = wall(10_000, Vec2::ONE, 0.0);
    let on = |threads| thin(&splats, 4000, OPTIONS, &Runtime::native(threads).unwrap()).unwrap();
    assert!(format!("{:?}", on(1)) == format!("{:?}", on(3)));
}

#[test]
fn degenerate_splats_thin_to_ones_that_a_file_can_hold() {
    for (name, splats) in degenerate_scans() {
        for antialiased in [false, true] {
            let options = MergeOptions {
                antialiased,
                ..OPTIONS
            };
            let merged = thinned(&splats, 100, options);
            assert_eq!(merged.len(), splats.len().min(100), "{name}");
            for splat in merged {
                assert!(splat.covariance(1).is_some(), "{name}: {splat:?}");
                assert!((0.0..=1.0).contains(&splat.opacity), "{name}: {splat:?}");
            }
        }
        let coarsest = levels(&splats, 2, OPTIONS).unwrap().pop().unwrap();
        let figures = format!("{:?}", coarsest.distortion);
        assert!(
            !figures.contains("NaN") && !figures.contains("inf"),
            "{name}: {figures}"
        );
    }
}

#[test]
fn the_extremes_of_keep_need_no_merging() {
    let mut splats = wall(10, Vec2::ONE, 0.0);
    assert_eq!(thinned(&splats, 0, OPTIONS).len(), 0);
    assert_eq!(thinned(&splats, 11, OPTIONS).len(), 10);
    for splat in &mut splats[3..] {
        splat.opacity = f32::NAN;
    }
    assert_eq!(thinned(&splats, 5, OPTIONS).len(), 3);
}

#[test]
fn each_level_has_half_the_splats() {
    let counts = |splats: &[Splat]| {
        let levels = levels(splats, 5, OPTIONS).unwrap();
        Vec::from_iter(levels.iter().map(|level| level.splats.len()))
    };
    assert_eq!(counts(&wall(11, Vec2::ONE, 0.0)), [6, 3, 2, 1, 1]);
    assert_eq!(counts(&[]), [0; 5]);
}
