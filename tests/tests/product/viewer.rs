//! What the window and the page share.

use std::time::Duration;

use glam::{UVec2, Vec2};
use tidemark_core::cameras::NEAR;
use tidemark_core::components::{Camera, Projection, single};
use tidemark_core::scene::{Library, Scene};
use tidemark_core::viewer::{Fit, Subject, Viewer};
use tidemark_core::{Button, Event, Frame, Key, Readback, Wait};
use tidemark_cpu::CpuBackend;
use tidemark_tests::camera_files::random_views;
use tidemark_tests::runtime;

struct Desk(Viewer, Duration);

impl Desk {
    fn new(scene: &str) -> Self {
        let scene = Scene::from_toml("test", format!("version = 1\n{scene}").as_bytes()).unwrap();
        let mut viewer = Viewer::new(
            Box::new(CpuBackend::new(runtime())),
            runtime(),
            Fit::default(),
        );
        viewer.resize(UVec2::new(32, 24), 1.0);
        viewer
            .open(Subject::load("test", scene, Library::without_files(&runtime()), false).unwrap());
        Self(viewer, Duration::ZERO)
    }

    /// Draws for ten seconds unless it comes to rest, and gives whether it did.
    fn rests(&mut self) -> bool {
        (0..100).any(|_| {
            self.1 += Duration::from_millis(100);
            self.0.advance(self.1);
            self.0.submit(Readback::Nothing).unwrap();
            self.0.collect(Wait::Yes, &mut Frame::default()).unwrap();
            self.0.is_at_rest()
        })
    }

    fn send(&mut self, event: Event) {
        self.0.event(event, self.1);
    }

    fn camera(&self) -> Camera {
        single(&self.0.engine().world).unwrap()
    }
}

#[test]
fn a_still_view_rests_until_something_changes() {
    let mut desk = Desk::new("[[entity]]\nshape = 'box'");
    assert!(desk.rests());
    desk.send(Event::PointerMove(Vec2::ONE));
    assert!(desk.0.is_at_rest());
    desk.send(Event::PointerDown(Vec2::ONE, Button::First));
    assert!(desk.rests());
    desk.send(Event::PointerMove(Vec2::new(7.0, 1.0)));
    assert!(!desk.0.is_at_rest() && desk.rests());
    assert!(
        desk.camera().eye.z.abs() < 1e-3,
        "the damped quarter turn has played out"
    );
    desk.send(Event::KeyDown(Key::Character('s')));
    assert!(!desk.rests());
}

#[test]
fn what_follows_the_clock_rests_only_while_paused() {
    for scene in [
        "test_card = true",
        "[water]",
        "camera.turn = 9",
        "[[entity]]\nshape = 'box'\nspin = [0, 9, 0]",
    ] {
        let mut desk = Desk::new(scene);
        assert!(!desk.rests(), "{scene}");
        desk.send(Event::KeyDown(Key::Character(' ')));
        assert!(desk.rests(), "{scene}");
    }
}

#[test]
fn a_camera_stays_above_the_bed_and_leaves_its_path_when_touched() {
    let key = |time, x| format!("{{ time = {time}, eye = [{x}, 1, 3], target = [0, 0, 0] }}");
    let mut desk = Desk::new(&format!(
        "camera.path = [{}, {}]\n[water]",
        key(0, 0),
        key(100, 50)
    ));
    desk.send(Event::KeyDown(Key::Character('q')));
    desk.rests();
    let eye = desk.camera().eye;
    let surface = tidemark_core::water::Surface::of(&desk.0.engine().world).unwrap();
    let clearance = eye.y + f64::from(surface.at([eye.x, eye.z].into()).bed_depth);
    assert!(
        eye.x.abs() < 1e-6 && (clearance - 0.1).abs() < 0.01,
        "{eye}"
    );
}

#[test]
fn a_view_keeps_its_roll_and_its_whole_photo_until_the_user_flies_on() {
    let mut desk = Desk::new("camera.turn = 9\n[[entity]]\nshape = 'box'");
    let mut views = random_views(1, 2);
    views[0].projection = Projection::Fisheye { k: [0.0; 4] };
    desk.0.set_views(views.clone(), NEAR);
    assert!(desk.rests());
    assert!(desk.0.label().contains("view 1 of 2: 0 · as a pinhole"));

    desk.send(Event::KeyDown(Key::Character(']')));
    let pose = views[1].scan_from_camera;
    for sides in [UVec2::new(20, 40), UVec2::new(60, 20)] {
        desk.0.resize(sides, 1.0);
        assert!(desk.rests());
        let camera = desk.camera();
        assert!(camera.eye.abs_diff_eq(pose.translation, 1e-9));
        assert!(camera.world_from_camera.abs_diff_eq(pose.matrix3, 1e-9));
        let scale = (sides.as_dvec2() / views[1].size.as_dvec2()).min_element();
        let focal_px = camera.focal_px(desk.0.engine().size);
        assert!((focal_px - scale * views[1].focal_px.y).abs() < 1e-6);
    }

    desk.send(Event::KeyDown(Key::Character('w')));
    assert!(!desk.rests() && desk.0.label().contains("left view 2 of 2"));
    let way = (desk.camera().eye - pose.translation).normalize();
    assert!(way.abs_diff_eq(pose.matrix3.z_axis, 1e-6));
}
