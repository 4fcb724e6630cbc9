//! Places open upright and from inside, and objects do not.

use std::f64::consts::{FRAC_PI_2, PI};
use std::time::Duration;

use glam::{DMat3, DQuat, DVec3, UVec2, Vec3};
use tidemark_core::components::{Camera, GlobalTransform, Orbit, Splats, single};
use tidemark_core::hecs::World;
use tidemark_core::random::Random;
use tidemark_core::scan::{Scan, Splat, Traits, UpAxis};
use tidemark_core::scene::{GuessedUp, Library, Scene, forget_guessed_up};
use tidemark_core::viewer::{Fit, Subject, Viewer};
use tidemark_core::{Event, Key, Size, apps, systems};
use tidemark_cpu::CpuBackend;
use tidemark_tests::flat::{ROOM, ROOMS, flat};
use tidemark_tests::generate::scan;
use tidemark_tests::{draw, runtime, spawn};

const SPLATS: usize = 60_000;

fn dot(centre: DVec3, size: f32) -> Splat {
    Splat {
        centre,
        scale: Vec3::splat(size),
        opacity: 0.9,
        colour: Vec3::splat(0.5),
        ..Splat::default()
    }
}

fn direction(random: &mut Random) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.normal())).normalize()
}

/// A square lawn at y = 0, with a round bush of radius 1.5 at each of `bushes`.
fn lawn(side: f64, bushes: &[DVec3]) -> Vec<Splat> {
    let mut random = Random::new(3);
    let splat = |index: usize| {
        let centre = if index.is_multiple_of(2) {
            DVec3::new(random.unit() - 0.5, 0.0, random.unit() - 0.5) * side
        } else {
            bushes[index / 2 % bushes.len()] + (direction(&mut random) + DVec3::Y) * 1.5
        };
        dot(centre, 0.08)
    };
    (0..SPLATS).map(splat).collect()
}

fn garden() -> Vec<Splat> {
    let mut random = Random::new(8);
    let bush = |_| DVec3::new(random.unit() - 0.5, 0.0, random.unit() - 0.5) * 40.0;
    lawn(40.0, &Vec::from_iter((0..30).map(bush)))
}

/// Splats that are y-up, as a file of a y-down format holds them after this turn and scaling.
fn stored(splats: &[Splat], turn: DQuat, scale: f64) -> Scan {
    let moved = |splat: &Splat| Splat {
        centre: turn * splat.centre * scale,
        scale: splat.scale * scale as f32,
        rotation: turn.as_quat() * splat.rotation,
        ..*splat
    };
    let traits = Traits {
        upright: UpAxis::NegativeY.upright(),
        ..Traits::default()
    };
    scan(&Vec::from_iter(splats.iter().map(moved)), 0, traits)
}

fn z_up() -> DQuat {
    DQuat::from_rotation_x(FRAC_PI_2)
}

fn tilted() -> DQuat {
    DQuat::from_rotation_z(0.4) * DQuat::from_rotation_x(PI - 0.3) * DQuat::from_rotation_y(1.0)
}

fn open(scan: Scan) -> World {
    spawn(apps::splat("scan"), Some(scan), true)
}

fn open_scene(text: &str, scan: Scan) -> World {
    let scene = Scene::from_toml("test", format!("version = 1\n{text}").as_bytes()).unwrap();
    spawn(scene, Some(scan), true)
}

fn world_from_scan(world: &World) -> DMat3 {
    let mut scans = world.query::<(&Splats, &GlobalTransform)>();
    let (splats, global) = scans.iter().next().unwrap();
    global.axes.as_dmat3() * splats.upright
}

/// The angle between the world's up and that of a scan that was stored with this turn.
fn tilt_degrees(world: &World, turn: DQuat) -> f64 {
    let up = world_from_scan(world) * (turn * DVec3::Y);
    up.angle_between(DVec3::Y).to_degrees()
}

/// The eye, in the frame of the splats before they were stored.
fn eye(world: &World, turn: DQuat, scale: f64) -> DVec3 {
    let camera: Camera = single(world).unwrap();
    turn.inverse() * (world_from_scan(world).transpose() * camera.eye) / scale
}

fn is_inside(world: &World) -> bool {
    single::<Orbit>(world).is_some_and(|orbit| orbit.first_person)
}

fn cpu() -> Box<CpuBackend> {
    Box::new(CpuBackend::new(runtime()))
}

#[test]
fn a_flat_opens_upright_at_eye_height_in_any_frame_and_unit() {
    let splats = flat(1, SPLATS);
    let far_corner = (ROOM * Vec3::new(ROOMS[0] as f32, 1.0, ROOMS[1] as f32)).as_dvec3();
    for (turn, scale) in [
        (DQuat::from_rotation_x(PI), 1.0),
        (DQuat::IDENTITY, 1.0),
        (z_up(), 1000.0),
        (z_up().inverse(), 0.01),
        (DQuat::from_rotation_z(FRAC_PI_2), 1.0),
        (tilted(), 0.3),
    ] {
        let world = open(stored(&splats, turn, scale));
        assert!(tilt_degrees(&world, turn) < 2.0, "{turn}");
        let eye = eye(&world, turn, scale);
        assert!((1.0..1.9).contains(&eye.y), "{turn}: {eye}");
        assert!(
            eye.min_element() > 0.0 && eye.cmplt(far_corner).all(),
            "{eye}"
        );
        let camera: Camera = single(&world).unwrap();
        assert!(camera.world_from_camera.z_axis.y.abs() < 1e-9);

        let mut depths = draw(world, Size::new(32, 18).unwrap(), cpu()).depth;
        depths.sort_by(f32::total_cmp);
        let metres = f64::from(depths[depths.len() / 2]) / scale;
        assert!((1.5..8.0).contains(&metres), "{turn}: it sees {metres} m");
    }
}

#[test]
fn a_garden_opens_on_its_lawn_and_flight_suits_its_size() {
    let splats = garden();
    for (turn, scale) in [(z_up(), 1.0), (tilted(), 100.0)] {
        let world = open(stored(&splats, turn, scale));
        assert!(tilt_degrees(&world, turn) < 2.0);
        let eye = eye(&world, turn, scale);
        assert!((0.5..3.0).contains(&eye.y) && eye.length() < 28.0, "{eye}");

        let mut desk = Desk::new(stored(&splats, turn, scale));
        let before = desk.camera().eye;
        desk.press('w');
        desk.wait(Duration::from_secs(1));
        let speed = desk.camera().eye.distance(before) / scale;
        assert!((2.0..8.0).contains(&speed), "{speed}");
    }
}

#[test]
fn objects_keep_their_axis_and_are_seen_from_outside() {
    let mut random = Random::new(4);
    let mut shell = |shape: fn(DVec3) -> DVec3, size| {
        Vec::from_iter((0..SPLATS).map(|_| dot(shape(direction(&mut random)), size)))
    };
    let statue = lawn(8.0, &[DVec3::ZERO]);
    let sky = shell(|it| it * 100.0, 1.0);
    let objects = [
        ("a ball", shell(|it| it * 3.0, 0.02)),
        (
            "a small box",
            shell(|it| it / it.abs().max_element() * 0.4, 0.003),
        ),
        ("a mural", shell(|it| it * DVec3::new(5.0, 3.0, 0.02), 0.02)),
        (
            "a statue under a sky",
            [&statue[..SPLATS / 2], &sky].concat(),
        ),
        ("a statue on a lawn", statue),
    ];
    for (name, splats) in objects {
        for turn in [DQuat::from_rotation_x(PI), z_up()] {
            let world = open(stored(&splats, turn, 1.0));
            assert!(!is_inside(&world), "{name}");
            assert_eq!(
                world_from_scan(&world),
                UpAxis::NegativeY.upright(),
                "{name}"
            );
        }
    }
}

#[test]
fn whatever_depends_on_the_coordinates_prevents_a_guess() {
    let splats = garden();
    let key = "{ time = 0, eye = [0, 0, 5], target = [0, 0, 0] }";
    for text in [
        "entity = [{ scan = 'scan' }]\ncamera.eye = [1, 2, 3]",
        "entity = [{ scan = 'scan' }]\ncamera.target = [1, 2, 3]",
        &format!("entity = [{{ scan = 'scan' }}]\ncamera.path = [{key}]"),
        "entity = [{ scan = 'scan' }]\n[water]",
        "entity = [{ scan = 'scan' }, { shape = 'box' }]",
        "entity = [{ scan = 'scan', position = [0, 1, 0] }]",
        "entity = [{ scan = 'scan', up_axis = '-y' }]",
    ] {
        let world = open_scene(text, stored(&splats, z_up(), 1.0));
        assert_eq!(
            world_from_scan(&world),
            UpAxis::NegativeY.upright(),
            "{text}"
        );
        assert!(!is_inside(&world), "{text}");
    }

    let mut stating = stored(&splats, z_up(), 1.0);
    stating.traits.is_up_stated = true;
    assert_eq!(GuessedUp::of(&stating), None);

    let mut world = open(stored(&splats, tilted(), 1.0));
    forget_guessed_up(&mut world);
    systems::step(&mut world, Duration::ZERO, &runtime());
    assert_eq!(world_from_scan(&world), UpAxis::NegativeY.upright());
}

#[test]
fn with_an_axis_given_only_the_start_is_found() {
    let turn = DQuat::from_rotation_x(FRAC_PI_2 + 0.02);
    let text = "entity = [{ scan = 'scan', up_axis = 'z' }]";
    let world = open_scene(text, stored(&garden(), turn, 1.0));
    assert_eq!(world_from_scan(&world), UpAxis::Z.upright());
    assert!(is_inside(&world));
}

#[test]
fn the_guess_is_written_into_the_scene() {
    let splats = garden();
    let size = Size::new(48, 27).unwrap();
    let mut library = Library::without_files(&runtime());
    library.insert_scan("scan", stored(&splats, tilted(), 1.0));
    let mut scene = apps::splat("scan");
    let world = scene.spawn(&mut library, true).unwrap();
    let snapshot = Scene::snapshot(&world, size).unwrap();
    let first = draw(world, size, cpu());
    for saved in [scene, snapshot] {
        let text = saved.to_toml();
        let mut saved = Scene::from_toml("saved", text.as_bytes()).unwrap();
        let world = saved.spawn(&mut library, true).unwrap();
        assert!(is_inside(&world) && single::<GuessedUp>(&world).is_none());
        assert!(draw(world, size, cpu()).pixels == first.pixels, "{text}");
    }
}

#[test]
fn a_crop_is_framed_by_what_it_keeps() {
    let splats = flat(1, SPLATS);
    let cropped = |crop: &str| {
        let text = format!("entity = [{{ scan = 'scan', {crop} }}]");
        open_scene(&text, stored(&splats, DQuat::IDENTITY, 1.0))
    };
    let two_rooms = cropped("crop = [7.8, -1, 7.8, 17, 4, 13]");
    let start = eye(&two_rooms, DQuat::IDENTITY, 1.0);
    assert!(
        is_inside(&two_rooms) && start.x > 8.0 && start.z > 8.0,
        "{start}"
    );

    let cupboard = cropped("crop_sphere = [3, 0.4, 3, 0.7]");
    let orbit: Orbit = single(&cupboard).unwrap();
    assert!(tilt_degrees(&cupboard, DQuat::IDENTITY) < 1e-3);
    assert!(
        orbit.target.distance(DVec3::new(3.0, 0.4, 3.0)) < 0.5 && orbit.distance < 4.0,
        "{orbit:?}"
    );

    let nothing = cropped("crop_sphere = [0, 500, 0, 1]");
    assert!(single::<Camera>(&nothing).unwrap().eye.is_finite());
}

#[test]
fn degenerate_scans_get_a_camera() {
    let shapes: [fn(f64, f64) -> DVec3; 4] = [
        |_, _| DVec3::ONE,
        |along, _| DVec3::X * along,
        |along, across| DVec3::new(along, 0.0, across),
        |along, across| DVec3::new(along, across, 0.0) * 1e30,
    ];
    let mut random = Random::new(1);
    for shape in shapes {
        let splat = |_| dot(shape(random.unit(), random.unit()), 0.01);
        let splats = Vec::from_iter((0..10_000).map(splat));
        let world = open(stored(&splats, DQuat::IDENTITY, 1.0));
        assert!(single::<Camera>(&world).unwrap().eye.is_finite() && !is_inside(&world));
    }
}

/// A viewer, and its time.
struct Desk(Viewer, Duration);

impl Desk {
    fn new(scan: Scan) -> Self {
        let mut library = Library::without_files(&runtime());
        library.insert_scan("scan", scan);
        let mut viewer = Viewer::new(cpu(), runtime(), Fit::default());
        viewer.resize(UVec2::new(32, 24), 1.0);
        viewer.open(Subject::load("test", apps::splat("scan"), library, false).unwrap());
        viewer.advance(Duration::ZERO);
        Self(viewer, Duration::ZERO)
    }

    fn press(&mut self, key: char) {
        self.0.event(Event::KeyDown(Key::Character(key)), self.1);
    }

    fn wait(&mut self, time: Duration) {
        for _ in 0..50 {
            self.1 += time / 50;
            self.0.advance(self.1);
        }
    }

    fn camera(&self) -> Camera {
        single(&self.0.engine().world).unwrap()
    }
}

#[test]
fn a_place_holds_still_until_space_and_then_turns_on_the_spot() {
    let mut desk = Desk::new(stored(&garden(), z_up(), 1.0));
    let first = desk.camera();
    desk.wait(Duration::from_secs(2));
    assert_eq!(desk.camera().world_from_camera, first.world_from_camera);
    desk.press(' ');
    desk.wait(Duration::from_secs(5));
    let turned = desk.camera();
    assert!(turned.eye.abs_diff_eq(first.eye, 1e-9));
    assert!(
        turned
            .world_from_camera
            .z_axis
            .dot(first.world_from_camera.z_axis)
            < 0.0
    );
}

#[test]
fn the_up_keys_turn_a_levelled_place_over_and_back() {
    let mut desk = Desk::new(stored(&garden(), tilted(), 1.0));
    let first = desk.camera().eye;
    let mut tilt_after = |key| {
        desk.press(key);
        assert!(desk.0.scene().is_some(), "it can still be saved");
        tilt_degrees(&desk.0.engine().world, tilted())
    };
    assert!(tilt_after('u') > 178.0);
    assert!(tilt_after('u') < 2.0);
    assert!((45.0..135.0).contains(&tilt_after('U')));
    assert!(tilt_after('U') < 2.0);
    assert!(desk.camera().eye.abs_diff_eq(first, 1e-9));
}
