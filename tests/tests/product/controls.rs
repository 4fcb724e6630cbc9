//! Framing and orbit controls.

use std::time::Duration;

use glam::{DVec2, DVec3, Vec2, dvec3};
use tidemark_core::components::{Camera, Orbit, single};
use tidemark_core::hecs::World;
use tidemark_core::scan::{Splat, Traits, UpAxis};
use tidemark_core::scene::Scene;
use tidemark_core::{Button, Event, Key, Size, apps, systems};
use tidemark_tests::generate::{cloud, scan};
use tidemark_tests::{runtime, spawn, world_of};

fn viewer(splats: &[Splat], scene: Scene, is_still: bool) -> World {
    spawn(scene, Some(scan(splats, 0, Traits::default())), is_still)
}

fn head_on(is_still: bool) -> World {
    let mut scene = apps::splat("scan");
    scene.camera.eye = Some(DVec3::Z * 4.0);
    scene.camera.target = Some(DVec3::ZERO);
    viewer(&cloud(1, 100, 0.01, 0), scene, is_still)
}

/// The camera once the events have played out.
fn after(events: &[Event]) -> Camera {
    let mut world = head_on(true);
    for &event in events.iter() {
        systems::input(&mut world, Size::default(), event);
    }
    systems::step(&mut world, Duration::from_secs(60), &runtime());
    single(&world).unwrap()
}

fn drag(button: Button, x: f32, y: f32) -> Camera {
    let from = Vec2::splat(100.0);
    let to = Vec2::new(100.0 + x, 100.0 + y);
    after(&[
        Event::PointerDown(from, button),
        Event::PointerMove(to),
        Event::PointerUp(to, button),
        Event::PointerMove(from),
    ])
}

/// Where a point is seen, from the middle of the frame.
fn seen_at(camera: &Camera, point: DVec3, size: Size) -> DVec2 {
    let local = camera.world_from_camera.transpose() * (point - camera.eye);
    local.truncate() / local.z * camera.focal_px(size)
}

#[test]
fn a_drag_of_one_frame_height_is_a_full_turn() {
    assert!(
        drag(Button::First, 90.0, 0.0)
            .eye
            .abs_diff_eq(dvec3(-4.0, 0.0, 0.0), 1e-9)
    );
    assert!(
        drag(Button::First, 0.0, 300.0)
            .eye
            .abs_diff_eq(dvec3(0.0, 4.0, 0.0), 1e-9),
        "it stops overhead"
    );
}

#[test]
fn a_downward_orbit_dives_and_stays_over_the_bed() {
    for height in [0.8, 0.0, -0.5] {
        let target = DVec3::Y * height;
        let mut world = world_of(&format!(
            "camera = {{ eye = [0, 2, 4], target = {target} }}\n[water]"
        ));
        let mut eye_after = |event| {
            systems::input(&mut world, Size::default(), event);
            systems::step(&mut world, Duration::from_secs(60), &runtime());
            let eye = single::<Camera>(&world).unwrap().eye;
            let surface = tidemark_core::water::Surface::of(&world).unwrap();
            (eye.y, surface.at(DVec2::new(eye.x, eye.z)).bed_depth)
        };
        eye_after(Event::PointerDown(Vec2::Y * 300.0, Button::First));
        let (lowest, bed_depth) = eye_after(Event::PointerMove(Vec2::ZERO));
        assert!(
            (0.099..0.3).contains(&(lowest + f64::from(bed_depth))),
            "{lowest}"
        );
        assert!(
            eye_after(Event::PointerMove(Vec2::Y * 10.0)).0 > lowest + 0.4,
            "it rises again at once"
        );
    }
}

#[test]
fn panning_keeps_the_target_under_the_pointer() {
    let target = |camera| seen_at(&camera, DVec3::ZERO, Size::default());
    assert!(target(drag(Button::Second, 35.0, -20.0)).abs_diff_eq(DVec2::new(35.0, -20.0), 1e-9));
    assert!(target(after(&[Event::KeyDown(Key::Left)])).abs_diff_eq(DVec2::new(7.0, 0.0), 1e-9));
}

#[test]
fn zooming_goes_by_five_percent() {
    assert!((after(&[Event::Wheel(-2.0)]).eye.z - 4.0 * 0.95 * 0.95).abs() < 1e-9);
    assert!((drag(Button::Middle, 0.0, 100.0).eye.z - 4.0 / 0.95).abs() < 1e-9);
    assert!(
        after(&[Event::Wheel(f32::NAN), Event::Wheel(1e30)])
            .eye
            .is_finite()
    );
}

#[test]
fn fly_controls_turn_about_the_eye_and_the_wheel_moves_it_ahead() {
    let mut world = world_of("camera = { eye = [0, 0, 4], target = [0, 0, 0], controls = 'fly' }");
    let mut camera_after = |event| {
        systems::input(&mut world, Size::default(), event);
        single::<Camera>(&world).unwrap()
    };
    let moved = camera_after(Event::Wheel(-100.0));
    assert!(moved.eye.z < -10.0, "it passes the target: {}", moved.eye);

    let ahead = moved.eye + DVec3::NEG_Z;
    let drag = Vec2::new(20.0, -10.0);
    camera_after(Event::PointerDown(Vec2::ZERO, Button::First));
    let turned = camera_after(Event::PointerMove(drag));
    assert!(turned.eye.abs_diff_eq(moved.eye, 1e-9));
    assert!(seen_at(&turned, ahead, Size::default()).abs_diff_eq(drag.as_dvec2(), 0.1));
}

#[test]
fn damping_does_not_depend_on_the_frame_rate() {
    let yaw = |steps: u32| {
        let mut world = head_on(true);
        systems::input(
            &mut world,
            Size::default(),
            Event::PointerDown(Vec2::ZERO, Button::First),
        );
        systems::input(
            &mut world,
            Size::default(),
            Event::PointerMove(Vec2::X * 90.0),
        );
        (0..steps).for_each(|_| {
            systems::step(&mut world, Duration::from_millis(200) / steps, &runtime())
        });
        single::<Orbit>(&world).unwrap().heading.x
    };
    assert!((yaw(4) - yaw(50)).abs() < 1e-9 && (0.3..1.2).contains(&yaw(4)));
}

#[test]
fn the_camera_turns_once_in_15_seconds_until_space() {
    let mut world = head_on(false);
    systems::step(&mut world, Duration::from_millis(7500), &runtime());
    systems::input(
        &mut world,
        Size::default(),
        Event::KeyDown(Key::Character(' ')),
    );
    systems::step(&mut world, Duration::from_secs(3), &runtime());
    assert!(
        single::<Camera>(&world)
            .unwrap()
            .eye
            .abs_diff_eq(DVec3::Z * -4.0, 1e-9)
    );
}

#[test]
fn framing_fits_the_robust_bounds_and_ignores_outliers() {
    let mut splats = cloud(2, 5000, 0.01, 0);
    for splat in &mut splats[..20] {
        splat.centre *= 1e6;
    }
    for size in [Size::default(), Size::new(200, 600).unwrap()] {
        let camera: Camera = single(&viewer(
            &splats,
            Scene {
                size,
                ..apps::splat("scan")
            },
            true,
        ))
        .unwrap();
        let fits = |splat: &&Splat| {
            seen_at(&camera, splat.centre, size)
                .abs()
                .cmplt(size.sides().as_dvec2() / 2.0)
                .all()
        };
        assert!(splats.iter().filter(fits).count() > 4900);
        assert!(camera.eye.length() < 12.0 && camera.near < 0.02);
    }
}

#[test]
fn each_up_axis_is_turned_up_about_x() {
    for (name, axis) in [
        ("y", DVec3::Y),
        ("-y", DVec3::NEG_Y),
        ("z", DVec3::Z),
        ("-z", DVec3::NEG_Z),
    ] {
        let upright = name.parse::<UpAxis>().unwrap().upright();
        assert_eq!(
            (upright * axis, upright * DVec3::X, upright.determinant()),
            (DVec3::Y, DVec3::X, 1.0)
        );
    }
}
