//! Animation, against values worked from the specification's formulas.

use std::f32::consts::FRAC_1_SQRT_2;
use std::time::Duration;

use glam::{Mat4, Vec3};
use serde_json::json;
use tidemark_core::components::{Animation, Camera, omissions, single};
use tidemark_core::scene::Scene;
use tidemark_core::{Size, systems};
use tidemark_tests::runtime;

use super::writer::{Writer, assert_near, vertices_at};

const QUARTER_TURN: [f32; 8] = [0., 0., 0., 1., 0., 0., FRAC_1_SQRT_2, FRAC_1_SQRT_2];

fn sliding() -> Writer {
    let mut model = Writer::triangle();
    model.animate(
        0,
        "translation",
        "LINEAR",
        &[1., 3.],
        &[0., 0., 2., 0., 0., 40.],
    );
    model
}

/// The triangle's second vertex follows a joint at x = 1 that has a parent, and its third follows
/// both by halves. The mesh's own node is far away.
pub(super) fn skinned() -> Writer {
    let mut model = Writer::triangle();
    let joints = model.accessor::<u8>(5121, "VEC4", &[0, 9, 9, 9, 1, 0, 0, 0, 0, 1, 0, 0]);
    let weights = model.floats("VEC4", &[1., 0., 0., 0., 1., 0., 0., 0., 2., 2., 0., 0.]);
    let matrices = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_X)];
    let matrices = model.floats("MAT4", bytemuck::cast_slice(&matrices));
    model.primitive()["attributes"]["JOINTS_0"] = joints.into();
    model.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
    model.json["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": matrices }]);
    model.json["scenes"][0]["nodes"] = json!([0, 1]);
    model.json["nodes"] = json!([
        { "mesh": 0, "skin": 0, "translation": [100, 0, 0] },
        { "children": [2], "translation": [0, 0, 5] },
        { "translation": [1, 0, 0] },
    ]);
    model.animate(
        2,
        "rotation",
        "LINEAR",
        &[0., 1., 2.],
        &[&QUARTER_TURN[..], &QUARTER_TURN[4..]].concat(),
    );
    model
}

#[test]
fn a_stretched_joint_tilts_normals_the_other_way() {
    let mut model = skinned();
    let normals = model.floats("VEC3", &[[0.6, 0.8, 0.0]; 3].concat());
    model.primitive()["attributes"]["NORMAL"] = normals.into();
    model.json["nodes"][1]["scale"] = json!([1, 0.5, 1]);
    let mut world = model.open("animation = false").unwrap();
    let parts = world.query_mut::<(
        &tidemark_core::components::MeshInstance,
        &tidemark_core::components::GlobalTransform,
    )>();
    let (instance, global) = parts.into_iter().next().unwrap();
    let normal = global.axes.inverse().transpose() * instance.mesh.vertices()[0].normal;
    let expected = Vec3::new(0.6, 1.6, 0.0).normalize();
    assert!(normal.normalize().abs_diff_eq(expected, 1e-5), "{normal}");
}

#[test]
fn each_interpolation_follows_its_formula() {
    let mut linear = sliding().open("").unwrap();
    for (seconds, z) in [(0.5, 2.0), (1.5, 11.5), (4.5, 11.5)] {
        assert_near(vertices_at(&mut linear, seconds)[0], [0., 0., z]);
    }

    let mut step = Writer::triangle();
    step.animate(
        0,
        "scale",
        "STEP",
        &[0., 0.1, 1.],
        &[1., 1., 1., 3., 1., 1., 5., 1., 1.],
    );
    let mut step = step.open("").unwrap();
    for (seconds, x) in [(0.09, 1.0), (0.1, 3.0), (0.99, 3.0)] {
        assert_near(vertices_at(&mut step, seconds)[1], [x, 0., 0.]);
    }

    // A quarter of the way over 2 s: 27/32 × 1 + 2 × 9/64 × 4 + 5/32 × 3 − 2 × 3/64 × 8.
    let mut cubic = Writer::triangle();
    let keys = [99., 1., 4., 8., 3., 99.].map(|x| [x, 0., 0.]);
    cubic.animate(
        0,
        "translation",
        "CUBICSPLINE",
        &[0., 2.],
        keys.as_flattened(),
    );
    assert_near(
        vertices_at(&mut cubic.open("").unwrap(), 0.5)[0],
        [1.6875, 0., 0.],
    );

    let mut turning = Writer::triangle();
    turning.animate(0, "rotation", "LINEAR", &[0., 3.], &QUARTER_TURN);
    assert_near(
        vertices_at(&mut turning.open("").unwrap(), 1.0)[1],
        [0.75f64.sqrt(), 0.5, 0.],
    );
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    let mut resting = skinned().open("animation = false").unwrap();
    assert_near(vertices_at(&mut resting, 1.0)[2], [0., 1., 5.]);
    // The turn about (1, 0) takes (0, 1) to (0, −1).
    let posed = vertices_at(&mut skinned().open("").unwrap(), 1.0);
    assert_near(posed[1], [1., 0., 5.]);
    assert_near(posed[2], [0., 0., 5.]);
}

#[test]
fn morph_weights_come_from_the_mesh_the_node_or_a_track() {
    let mut model = Writer::triangle();
    let up = model.floats("VEC3", &[0., 0., 4., 0., 0., 0., 0., 0., 0.]);
    let left = model.floats("VEC3", &[-2., 0., 0., 0., 0., 0., 0., 0., 0.]);
    model.primitive()["targets"] = json!([{ "POSITION": up }, { "POSITION": left }]);
    model.json["meshes"][0]["weights"] = json!([0.5, 0]);
    let first = |model: &Writer| vertices_at(&mut model.open("").unwrap(), 0.25)[0];
    assert_near(first(&model), [0., 0., 2.]);
    model.json["nodes"][0]["weights"] = json!([0.25, 1]);
    assert_near(first(&model), [-2., 0., 1.]);
    model.animate(0, "weights", "LINEAR", &[0., 1.], &[1., 0., 0., 1.]);
    assert_near(first(&model), [-0.5, 0., 3.]);
}

#[test]
fn stepping_and_seeking_give_the_same_bits() {
    let mut stepped = skinned().open("").unwrap();
    assert!(systems::is_animated(&stepped));
    for _ in 0..10 {
        systems::step(&mut stepped, Duration::from_millis(250), &runtime());
    }
    let mut sought = skinned().open("").unwrap();
    vertices_at(&mut sought, 7.3);
    assert_eq!(
        vertices_at(&mut sought, 2.5),
        vertices_at(&mut stepped, 2.5)
    );
    assert!(!systems::is_animated(
        &skinned().open("animation = false").unwrap()
    ));
}

#[test]
fn a_scene_chooses_an_animation_and_a_snapshot_keeps_it() {
    let mut model = sliding();
    model.animate(0, "scale", "STEP", &[0.], &[7., 1., 1.]);
    for keys in ["animation = 1", "animation = 'scale'"] {
        assert_near(
            vertices_at(&mut model.open(keys).unwrap(), 2.0)[1],
            [7., 0., 0.],
        );
    }
    let mut world = model.open("animation = 1").unwrap();
    for choice in world.query_mut::<&mut Animation>() {
        *choice = Animation::Default(false);
    }
    assert_near(vertices_at(&mut world, 2.0)[1], [1., 0., 0.]);
    let text = Scene::snapshot(&world, Size::default()).unwrap().to_toml();
    assert!(text.contains("animation = false"), "{text}");
    assert_eq!(
        model.open("animation = 'Walk'").err().unwrap(),
        r#"model: there is no animation "Walk"; it has 0 "translation", 1 "scale""#
    );
}

#[test]
fn the_default_view_holds_all_of_an_animation() {
    let mut world = sliding().open("").unwrap();
    let camera = single::<Camera>(&world).unwrap();
    let size = Size::default();
    for seconds in [0.0, 2.0, 2.99] {
        for vertex in vertices_at(&mut world, seconds) {
            let at = camera.pixel_of(size, vertex).unwrap();
            assert!(
                at.min_element() > 0.0 && at.cmplt(size.sides().as_dvec2()).all(),
                "{at}"
            );
        }
    }
}

#[test]
fn an_animation_that_cannot_be_played_only_warns() {
    let mut model = Writer::triangle();
    model.animate(0, "translation", "LINEAR", &[0., 1., 2.], &[9.; 6]);
    let mut world = model.open("").unwrap();
    assert_near(vertices_at(&mut world, 0.5)[0], [0.; 3]);
    assert_eq!(
        omissions(&world).unwrap(),
        "left out of the model: animation 0 (its times and values differ in number)"
    );
}
