//! Budgets and streaming, on a generated place.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use glam::UVec2;
use serde_json::{Value, json};
use tidemark_core::components::{Budget, Camera, Splats, single};
use tidemark_core::hecs::World;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::streaming::Load;
use tidemark_core::viewer::{Fit, Subject, Viewer};
use tidemark_core::{
    Backend, Engine, Event, Frame, Key, Readback, RenderError, Runtime, Size, Wait,
};
use tidemark_cpu::CpuBackend;
use tidemark_profiling::psnr;
use tidemark_tests::generate::cloud;
use tidemark_tests::meadow::{self, CAMERA, Dialect, LEAF_SPLATS, SIDE};
use tidemark_tests::{Rig, on_every_backend, runtime, writers};

on_every_backend!([a_budget_is_kept_and_buys_detail]);

const ALL_SPLATS: u32 = (SIDE * SIDE * LEAF_SPLATS) as u32;
const ENTITY: &str = "[[entity]]\nscan = 'lod-meta.json'";
const DIALECTS: [Dialect; 3] = [Dialect::Measured, Dialect::Plain, Dialect::Hierarchical];

fn size() -> Size {
    Size::new(160, 90).unwrap()
}

fn cpu() -> Box<dyn Backend> {
    Box::new(CpuBackend::new(runtime()))
}

/// Files that a test may change, a list of those that were opened, and a clock that it moves.
#[derive(Clone, Default)]
struct Disk {
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    opened: Arc<Mutex<Vec<String>>>,
    now: Arc<Mutex<Duration>>,
}

impl Disk {
    fn new(dialect: Dialect) -> Self {
        Self {
            files: Arc::new(meadow::files(dialect).into()),
            ..Self::default()
        }
    }

    fn library(&self) -> Library {
        let disk = self.clone();
        Library::new(&runtime(), move |name| {
            disk.opened.lock().unwrap().push(name.into());
            let bytes = disk.files.lock().unwrap().get(name).cloned();
            Ok(Box::new(Cursor::new(bytes.ok_or(ErrorKind::NotFound)?)))
        })
    }

    fn replace(&self, name: &str, bytes: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut files = self.files.lock().unwrap();
        match bytes {
            Some(bytes) => files.insert(name.into(), bytes),
            None => files.remove(name),
        }
    }

    fn edit_tree(&self, edit: impl FnOnce(&mut Value)) {
        let bytes = self.replace("lod-meta.json", None).unwrap();
        let mut tree = serde_json::from_slice(&bytes).unwrap();
        edit(&mut tree);
        self.replace("lod-meta.json", Some(tree.to_string().into_bytes()));
    }

    /// The parts that have been opened since the last call, in order.
    fn parts_read(&self) -> Vec<String> {
        let opened = std::mem::take(&mut *self.opened.lock().unwrap());
        let parts = opened.iter().filter_map(|it| it.strip_suffix("/meta.json"));
        parts.map(String::from).collect()
    }

    fn runtime(&self) -> Runtime {
        let now = Arc::clone(&self.now);
        Runtime {
            timer: Some(Arc::new(move || *now.lock().unwrap())),
            ..Runtime::default()
        }
    }

    fn pass(&self, milliseconds: u64) -> Duration {
        let mut now = self.now.lock().unwrap();
        *now += Duration::from_millis(milliseconds);
        *now
    }

    fn world(&self, text: &str) -> World {
        scene(text).spawn(&mut self.library(), true).unwrap()
    }

    /// The usual view, with these keys too.
    fn engine(&self, keys: &str) -> Engine {
        let world = self.world(&format!("{keys}\n{CAMERA}\n{ENTITY}"));
        Engine::new(world, size(), cpu(), self.runtime())
    }
}

fn scene(text: &str) -> Scene {
    Scene::from_toml("test", format!("version = 1\n{text}").as_bytes()).unwrap()
}

fn draw(engine: &mut Engine) -> Frame {
    let mut frame = Frame::default();
    engine.draw(Readback::Pixels, &mut frame).unwrap();
    frame
}

fn look(engine: &mut Engine, eye: [f64; 3], target: [f64; 3]) {
    let text = format!("camera = {{ eye = {eye:?}, target = {target:?}, fov = 70, near = 0.01 }}");
    scene(&text).camera.spawn(&mut engine.world, size(), true);
    engine.step(Duration::ZERO);
}

fn set_budget(engine: &mut Engine, splats: u32) {
    for budget in engine.world.query_mut::<&mut Budget>() {
        budget.splats = splats;
    }
}

fn a_budget_is_kept_and_buys_detail(rig: &Rig) {
    let mut engine = Engine::new(World::new(), size(), rig.backend(), runtime());
    for dialect in DIALECTS {
        let disk = Disk::new(dialect);
        engine.world = disk.engine("").world;
        let exact = draw(&mut engine).pixels;
        let mut streamed = disk.engine("budget = 1").world;
        let mut resident = std::mem::take(&mut engine.world);
        resident.spawn((Budget::UNLIMITED,));
        for world in [&mut streamed, &mut resident] {
            std::mem::swap(world, &mut engine.world);
            let likenesses = [100, 5000, 16_000, ALL_SPLATS].map(|budget| {
                set_budget(&mut engine, budget);
                let frame = draw(&mut engine);
                assert!(
                    frame.counts.splats <= u64::from(budget),
                    "{dialect:?} {budget}"
                );
                psnr(&frame.pixels, &exact)
            });
            let [_, low, middle, high] = likenesses;
            let is_rising = low > 24.0 && middle > low + 2.0 && high > 50.0;
            assert!(is_rising, "{dialect:?} {likenesses:?}");
        }
    }
}

#[test]
fn scans_and_the_waters_views_share_one_budget() {
    let disk = Disk::new(Dialect::Measured);
    disk.replace("cloud.ply", Some(writers::ply(&cloud(1, 9000, 0.01, 1), 1)));
    let cloud = "[[entity]]\nscan = 'cloud.ply'\nscale = 0.4";
    let text = format!("{CAMERA}\n[water]\n{ENTITY}\n{cloud}\n{cloud}\nposition = [1, 0, 0]");
    let [exact, cut] = ["", "budget = 30000"].map(|budget| {
        let world = disk.world(&format!("{budget}\n{text}"));
        draw(&mut Engine::new(world, size(), cpu(), runtime()))
    });
    assert!(exact.counts.splats > 60_000);
    assert!((20_000..=30_000).contains(&cut.counts.splats));
    assert!(psnr(&cut.pixels, &exact.pixels) > 24.0);
}

#[test]
fn it_opens_at_its_coarsest_level_and_reads_only_what_a_view_needs() {
    for dialect in DIALECTS {
        let disk = Disk::new(dialect);
        let mut engine = disk.engine("budget = 1500");
        assert_eq!(disk.parts_read(), ["3_0", "3_1", "3_2", "3_3"]);
        draw(&mut engine);
        assert!(disk.parts_read().iter().all(|it| !it.starts_with('0')));

        set_budget(&mut engine, 12_000);
        look(&mut engine, [0.0, 0.3, 1.2], [0.0, 0.0, 3.0]);
        draw(&mut engine);
        let rows = disk.parts_read().into_iter().map(|it| it[2..].to_owned());
        assert_eq!(BTreeSet::from_iter(rows).len(), 1, "{dialect:?}");
    }
}

#[test]
fn the_default_view_and_a_frame_do_not_depend_on_what_is_loaded() {
    let disk = Disk::new(Dialect::Plain);
    let [whole, streamed] = ["", "budget = 9000"].map(|budget| {
        let world = disk.world(&format!("{budget}\n{ENTITY}"));
        let camera = single::<Camera>(&world).unwrap();
        let splats = single::<Splats>(&world).unwrap();
        assert_eq!(splats.splat_count(), u64::from(ALL_SPLATS));
        assert_eq!(splats.is_streamed(), !budget.is_empty());
        (camera.eye, camera.world_from_camera, camera.fov_y)
    });
    assert_eq!(whole, streamed);

    let [mut fresh, mut travelled] = [(); 2].map(|()| disk.engine("budget = 9000"));
    look(&mut travelled, [0.0, 0.2, -2.0], [0.0, 0.0, 0.0]);
    draw(&mut travelled);
    let frames = [&mut fresh, &mut travelled].map(|engine| {
        look(engine, [1.0, 0.3, 2.0], [0.0, 0.0, 0.0]);
        draw(engine).pixels
    });
    assert!(frames[0] == frames[1]);
}

#[test]
fn wrong_bounds_hide_nothing() {
    let disk = Disk::new(Dialect::Measured);
    let exact = draw(&mut disk.engine("")).pixels;
    disk.edit_tree(|tree| {
        let leaf = &mut tree["tree"]["children"][1]["children"][1];
        leaf["bound"] = json!({ "min": [0, 0, 90], "max": [0, 0, 90] });
    });
    assert!(psnr(&draw(&mut disk.engine("budget = 99999")).pixels, &exact) > 60.0);
}

#[test]
fn a_zip_streams_with_its_environment_and_its_model() {
    let disk = Disk::new(Dialect::Measured);
    let mut sky = cloud(3, 300, 0.1, 0);
    sky.iter_mut().for_each(|splat| splat.centre.y -= 1.0);
    let sky = writers::zip(&writers::sog_files(&sky, 0, 2), "");
    disk.replace("sky.sog", Some(sky));
    disk.edit_tree(|tree| {
        tree["environment"] = json!("sky.sog");
        tree["model"] = json!("antialiased");
    });
    let files = Vec::from_iter(disk.files.lock().unwrap().clone());
    disk.replace("all.zip", Some(writers::zip(&files, "meadow/")));
    let world = disk.world(&format!(
        "budget = 99999\n{CAMERA}\n[[entity]]\nscan = 'all.zip'"
    ));
    let splats = single::<Splats>(&world).unwrap();
    assert!(splats.is_streamed() && splats.scan.traits.antialiased);
    let streamed = draw(&mut Engine::new(world, size(), cpu(), runtime()));
    assert!(psnr(&streamed.pixels, &draw(&mut disk.engine("")).pixels) > 50.0);
}

#[test]
fn a_bad_part_leaves_its_parent_and_fails_only_an_exact_frame_that_needs_it() {
    for (file, bytes) in [("0_0/meta.json", None), ("0_0/quats", Some(vec![7; 99]))] {
        let disk = Disk::new(Dialect::Measured);
        let exact = draw(&mut disk.engine("")).pixels;
        disk.replace("3_1/low", None);
        assert!(draw(&mut disk.engine("")).pixels == exact);
        disk.replace(file, bytes);

        let mut engine = disk.engine("budget = 99999");
        let likeness = psnr(&draw(&mut engine).pixels, &exact);
        assert!((28.0..50.0).contains(&likeness), "{likeness}");
        draw(&mut engine);
        let messages = engine.streaming().take_messages();
        assert!(matches!(&messages[..], [a, b] if a.contains("3_1") && b.contains("0_0")));

        let holder = engine
            .world
            .query_mut::<(tidemark_core::hecs::Entity, &Budget)>();
        let (holder, _) = holder.into_iter().next().unwrap();
        engine.world.despawn(holder).unwrap();
        let error = engine.submit(Readback::Pixels).unwrap_err();
        assert!(matches!(error, RenderError::Unreadable(cause) if cause.contains("0_0")));
        let error = scene(ENTITY)
            .spawn(&mut disk.library(), true)
            .err()
            .unwrap();
        assert!(error.to_string().contains("0_0"));
    }
}

#[test]
fn parts_stay_within_the_memory_limit_and_a_still_view_reads_nothing_twice() {
    let disk = Disk::new(Dialect::Measured);
    let exact = draw(&mut disk.engine("")).pixels;
    let mut engine = disk.engine("budget = 99999\nmemory = 1");
    assert!(psnr(&draw(&mut engine).pixels, &exact) > 28.0);
    assert!(engine.streaming().take_messages()[0].contains("1 MB"));
    disk.parts_read();
    let mut reads = Vec::new();
    for z in [-2.5, 2.5, -2.5] {
        look(&mut engine, [0.0, 0.2, z], [0.0, 0.0, 0.0]);
        draw(&mut engine);
        assert!((500_000..=1_000_000).contains(&engine.streaming().resident_bytes()));
        reads.push(disk.parts_read());
        draw(&mut engine);
        assert!(disk.parts_read().is_empty());
    }
    assert!(reads[2].iter().any(|it| reads[0].contains(it)), "{reads:?}");
}

/// The largest change between frames, as a mean over the 10×10 pixels where that is greatest.
fn largest_change(frames: &[Vec<[u8; 4]>]) -> f64 {
    let block_change = |[a, b]: &[Vec<[u8; 4]>; 2]| {
        let mut blocks = [0u32; 16 * 9];
        for (index, (a, b)) in a.iter().zip(b).enumerate() {
            let change: u32 = (0..3).map(|it| u32::from(a[it].abs_diff(b[it]))).sum();
            blocks[index / 1600 * 16 + index % 160 / 10] += change;
        }
        blocks.into_iter().max().unwrap()
    };
    f64::from(frames.array_windows().map(block_change).max().unwrap()) / 300.0
}

#[test]
fn a_slow_dolly_changes_little_more_than_the_exact_picture_does() {
    let dolly = |mut engine: Engine| {
        let frames = Vec::from_iter((0..400).map(|index| {
            let z = 2.6 - 0.002 * f64::from(index);
            look(&mut engine, [0.0, 0.6, z], [0.0, 0.0, z - 2.6]);
            draw(&mut engine).pixels
        }));
        largest_change(&frames)
    };
    let disk = Disk::new(Dialect::Measured);
    let exact = dolly(disk.engine(""));
    let mut resident = disk.engine("");
    resident.world.spawn((Budget { splats: 12_000 },));
    let plain = Disk::new(Dialect::Plain).engine("budget = 12000");
    let cut = [resident, disk.engine("budget = 12000"), plain].map(dolly);
    assert!(cut.iter().all(|&it| it < 2.0 * exact), "{cut:?}, {exact}");
}

/// A viewer whose host runs its loads between frames, apart from those that it holds back.
struct Desk {
    viewer: Viewer,
    disk: Disk,
    frame: Frame,
    held_part: &'static str,
    held: Vec<Load>,
    messages: Vec<String>,
}

impl Desk {
    fn new(disk: &Disk, keys: &str) -> Self {
        let mut viewer = Viewer::new(cpu(), disk.runtime(), Fit::default());
        viewer.stream_in_background();
        viewer.resize(UVec2::new(160, 90), 1.0);
        let scene = scene(&format!("{keys}\n{CAMERA}\n{ENTITY}"));
        viewer.open(Subject::load("test", scene, disk.library().streaming(), true).unwrap());
        Self {
            viewer,
            disk: disk.clone(),
            frame: Frame::default(),
            held_part: "none",
            held: Vec::new(),
            messages: Vec::new(),
        }
    }

    fn tick(&mut self, milliseconds: u64) {
        let now = self.disk.pass(milliseconds);
        while let Some(load) = self.viewer.next_load(&Runtime::default(), 1) {
            match &load.file {
                Some(file) if file.starts_with(self.held_part) => self.held.push(load),
                _ => (load.job)(),
            }
        }
        self.messages.extend(self.viewer.take_messages());
        if !self.viewer.is_at_rest() {
            self.viewer.advance(now);
            self.viewer.submit(Readback::Pixels).unwrap();
            self.viewer.collect(Wait::Yes, &mut self.frame).unwrap();
        }
    }

    /// Runs for twelve seconds, and gives the likeness of the picture at rest.
    fn rest(&mut self, exact: &[[u8; 4]]) -> f64 {
        (0..60).for_each(|_| self.tick(200));
        assert!(self.viewer.is_at_rest(), "{}", self.viewer.label());
        psnr(&self.frame.pixels, exact)
    }
}

#[test]
fn a_viewer_shows_the_coarsest_level_at_once_fades_parts_in_and_rests_exact() {
    for dialect in DIALECTS {
        let disk = Disk::new(dialect);
        let exact = draw(&mut disk.engine("")).pixels;
        let mut desk = Desk::new(&disk, "");
        disk.parts_read();
        let mut frames = Vec::new();
        for index in 0..30 {
            desk.tick(16);
            assert!(index > 0 || disk.parts_read().is_empty());
            frames.push(desk.frame.pixels.clone());
        }
        assert!(psnr(&frames[0], &exact) > 24.0);
        assert!(disk.parts_read()[0].starts_with('2'));
        let at_once = largest_change(&[frames[0].clone(), exact.clone()]);
        assert!(largest_change(&frames) < at_once / 2.0, "{dialect:?}");
        assert!(desk.rest(&exact) > 50.0, "{dialect:?}");
        assert_eq!(desk.viewer.scene().unwrap().budget, None);
    }
}

#[test]
fn a_viewer_keeps_to_a_given_budget_at_rest() {
    let disk = Disk::new(Dialect::Measured);
    let expected = draw(&mut disk.engine("budget = 9000")).pixels;
    let mut desk = Desk::new(&disk, "budget = 9000");
    assert!(desk.rest(&expected) > 60.0);
    assert!(desk.frame.counts.splats <= 9000);
    assert_eq!(desk.viewer.scene().unwrap().budget, Some(9000));
}

#[test]
fn a_slow_part_holds_up_no_other_and_a_missing_one_is_tried_again() {
    let disk = Disk::new(Dialect::Measured);
    let exact = draw(&mut disk.engine("")).pixels;
    let missing = disk.replace("0_1/meta.json", None);
    let mut desk = Desk::new(&disk, "");
    desk.held_part = "0_0";
    assert!((28.0..50.0).contains(&desk.rest(&exact)));
    let read = disk.parts_read();
    assert!(["0_2", "0_3"].iter().all(|&it| read.contains(&it.into())));
    let count = |words: &str| desk.messages.iter().filter(|it| it.contains(words)).count();
    assert_eq!([count("0_0/meta.json\" is slow"), count("0_1")], [1, 1]);

    disk.replace("0_1/meta.json", missing);
    desk.held.drain(..).for_each(|load| (load.job)());
    assert!(desk.rest(&exact) > 50.0);
    assert_eq!(desk.messages.len(), 2);
}

#[test]
fn a_load_that_is_no_longer_wanted_is_cancelled() {
    let disk = Disk::new(Dialect::Measured);
    let mut desk = Desk::new(&disk, "");
    desk.held_part = "0_0";
    (0..5).for_each(|_| desk.tick(100));
    assert!(!desk.held[0].monitor.is_cancelled());
    let away = "camera = { eye = [0, 1, 9], target = [0, 1, 20] }";
    scene(away)
        .camera
        .spawn(desk.viewer.world_mut(), size(), true);
    (0..10).for_each(|_| desk.tick(100));
    assert!(desk.held[0].monitor.is_cancelled());
}

#[test]
fn a_screenshot_waits_for_its_parts() {
    let disk = Disk::new(Dialect::Plain);
    let exact = draw(&mut disk.engine("")).pixels;
    for asks_first in [true, false] {
        let mut desk = Desk::new(&disk, "");
        desk.tick(16);
        if asks_first {
            let key = Event::KeyDown(Key::Character('p'));
            desk.viewer.event(key, disk.pass(0));
            assert!(desk.viewer.is_refining());
            // A host saves as soon as the viewer lets it.
            let is_ready = |_| {
                desk.tick(16);
                !desk.viewer.is_refining()
            };
            assert!((0..100).any(is_ready));
        }
        desk.viewer.screenshot(&mut desk.frame).unwrap();
        assert!(psnr(&desk.frame.pixels, &exact) > 50.0);
    }
}
