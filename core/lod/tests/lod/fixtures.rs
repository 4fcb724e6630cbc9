//! Generated splats, and cameras that look at them.

use glam::{DVec3, Quat, Vec2, Vec3};
use tidemark_graph::random::Random;
use tidemark_graph::scan::{Scan, ScanBuilder, Splat, Traits};
use tidemark_graph::{Runtime, Versioned};
use tidemark_layout::splats::ScanView;
use tidemark_lod::{Budget, Cut, Hierarchy, Instance, Visibility};

/// Opaque discs of random colours that fill a rectangle at the depth `z`.
pub(crate) fn wall(count: usize, half_sides: Vec2, z: f32) -> Vec<Splat> {
    let mut random = Random::new(count as u32);
    let spacing = (4.0 * half_sides.element_product() / count as f32).sqrt();
    let disc = |_| {
        let [x, y] = [half_sides.x, half_sides.y].map(|half| random.between(-half, half));
        Splat {
            centre: Vec3::new(x, y, z).as_dvec3(),
            scale: Vec3::new(1.2, 0.8, 0.1) * spacing,
            rotation: Quat::from_rotation_z(random.between(0.0, 3.0)),
            opacity: 0.9,
            colour: Vec3::from([(); 3].map(|()| random.between(0.0, 1.0))),
            sh: [[random.between(-0.2, 0.2); 3]; 15],
        }
    };
    (0..count).map(disc).collect()
}

/// A road from z = 1 to z = 41, a unit below the origin.
pub(crate) fn road(count: usize) -> Vec<Splat> {
    let lay = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let laid = |splat: Splat| Splat {
        centre: DVec3::new(splat.centre.x, 1.0, splat.centre.y + 21.0),
        rotation: lay * splat.rotation,
        ..splat
    };
    let upright = wall(count, Vec2::new(1.0, 20.0), 0.0);
    upright.into_iter().map(laid).collect()
}

/// Scans that strain the arithmetic, by name.
pub(crate) fn degenerate_scans() -> Vec<(&'static str, Vec<Splat>)> {
    let changed = |change: &dyn Fn(usize, &mut Splat)| {
        let mut splats = wall(1500, Vec2::ONE, 5.0);
        for (index, splat) in splats.iter_mut().enumerate() {
            change(index, splat);
        }
        splats
    };
    let rarely = |change: &dyn Fn(&mut Splat)| {
        changed(&|index, splat| {
            if index % 5 == 0 {
                change(splat);
            }
        })
    };
    let one = wall(1, Vec2::ONE, 5.0);
    let point = Splat {
        scale: Vec3::ZERO,
        ..one[0]
    };
    vec![
        ("coincident", vec![one[0]; 1500]),
        ("coincident points", vec![point; 1500]),
        ("one splat", one),
        ("points", changed(&|_, it| it.scale = Vec3::ZERO)),
        ("flat discs", changed(&|_, it| it.scale.z = 0.0)),
        ("needles", changed(&|_, it| it.scale = Vec3::X * 50.0)),
        ("transparent", changed(&|_, it| it.opacity = 0.0)),
        ("sky", rarely(&|it| it.scale *= 1e17)),
        ("far outliers", rarely(&|it| it.centre *= 1e17)),
        ("glaring", rarely(&|it| it.colour *= 1e30)),
    ]
}

pub(crate) fn scan(splats: &[Splat]) -> Versioned<Scan> {
    grouped_scan(splats, splats.len())
}

pub(crate) fn grouped_scan(splats: &[Splat], group_len: usize) -> Versioned<Scan> {
    let runtime = Runtime::default();
    let mut builder = ScanBuilder::new(1, &runtime);
    builder.extend(splats.len(), |index| splats[index]).unwrap();
    let starts = (0..splats.len()).step_by(group_len);
    let runs: Vec<_> = starts.map(|start| start..start + group_len).collect();
    Versioned::new(builder.finish_groups(Traits::default(), &runs).unwrap())
}

pub(crate) fn build(scan: &Versioned<Scan>) -> Hierarchy {
    Hierarchy::build(scan, &Runtime::default(), &|| false).unwrap()
}

/// A camera at `eye` that looks along z, with y down, at 640×360.
pub(crate) fn view(origin: DVec3, eye: Vec3) -> ScanView {
    ScanView {
        eye: (eye.as_dvec3() - origin).as_vec3(),
        near: 0.1,
        right: Vec3::X,
        down: Vec3::Y,
        forward: Vec3::Z,
        focal_px: 320.0,
        low_pass: 0.3,
        slope_limit: Vec2::new(1.3, 0.73),
        last_px: Vec2::new(639.0, 359.0),
        ..ScanView::default()
    }
}

pub(crate) fn view_of(hierarchy: &Hierarchy, eye: Vec3) -> ScanView {
    view(hierarchy.scans()[0].origin(), eye)
}

pub(crate) fn faded(splats: usize) -> Budget {
    Budget {
        splats,
        cross_fade: true,
    }
}

pub(crate) fn cut(
    hierarchy: &Hierarchy,
    view: &ScanView,
    budget: Budget,
    visibility: &Visibility,
) -> Cut {
    let instance = Instance {
        tree: hierarchy.tree(),
        view,
        roots: None,
    };
    let mut cut = Cut::default();
    cut.choose(1, &|_| instance, budget, visibility);
    cut
}
