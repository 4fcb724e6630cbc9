//! The window, under a real X server, judged by screenshots.

use std::fs;
use std::process::Command;

use tidemark_core::formats::png_bytes;
use tidemark_core::{BackendKind, Size, fnv1a};
use tidemark_profiling::psnr;
use tidemark_tests::camera_files::{inria, random_views};
use tidemark_tests::display::{Display, Shot};
use tidemark_tests::faults::{Fault, Outcome, with_hybrid_gpus};
use tidemark_tests::{Rig, Running, eventually, on_every_backend};

use crate::shell::Shell;

on_every_backend!(
    #[ignore = "needs Xvfb and xdotool"]
    [
        a_count_of_frames_ends_in_the_known_hash,
        it_follows_drags_keys_and_resizes,
        a_fixed_size_is_scaled_to_fit,
        it_changes_backend_and_keeps_the_scene,
        a_dropped_file_opens_and_a_bad_one_keeps_the_scene,
        keys_step_through_the_views_of_a_camera_file,
    ]
);

mod injected {
    use super::*;

    tidemark_tests::on_gpu_backends!([
        it_outlives_its_device,
        it_outlives_its_surface,
        a_device_that_keeps_failing_is_reported,
        the_integrated_gpu_presents_if_the_discrete_one_cannot,
    ]);
}

const CUBE: &str = "version = 1
background = '203040'
camera = { eye = [1, 1, 4], target = [0, 0, 0], fov = 45, controls = 'undamped-orbit' }
[[entity]]
shape = 'box'
colour = 'ff8000'
position = [0.8, 0, 0]";

struct Desk {
    program: Running,
    display: Display,
    shell: Shell,
}

impl Desk {
    fn open(rig: &Rig, line: &str) -> Self {
        Self::with_fault(rig, &format!("{line} --backend {}", rig.kind), None)
    }

    fn with_fault(rig: &Rig, line: &str, fault: Option<Fault>) -> Self {
        let shell = Shell::new();
        let display = Display::start();
        fs::write(
            shell.0.path().join("cube.toml"),
            CUBE.replace("background", "size = [320, 200]\nbackground"),
        )
        .unwrap();
        let mut views = random_views(1, 3);
        for view in &mut views {
            view.size = [320, 200].into();
            view.photo = format!("photo-{}", view.photo);
        }
        shell.write("cameras.json", inria(&views).to_string());
        let mut command = shell.command(line);
        if let Some(fault) = fault {
            _ = fault.inject(&mut command);
        }
        if std::env::var_os("TIDEMARK_VALIDATE").is_some() && rig.kind.name() == "vulkan" {
            // The loader would pass over a layer that fails to load, and the rig would not.
            rig.device();
            command
                .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
                .env("VK_LAYER_VALIDATE_SYNC", "1");
        }
        Self {
            program: shell.start(command.env("DISPLAY", &display.name)),
            display,
            shell,
        }
    }

    /// Once it is drawing, with the keyboard's focus and without its label.
    fn ready(rig: &Rig, line: &str) -> Self {
        let desk = Self::open(rig, line);
        desk.titled(&[".toml", "fps"]);
        let is_text = |shot: &Shot| {
            shot.pixels
                .iter()
                .filter(|pixel| pixel.iter().all(|&it| it > 200))
                .count()
                > 100
        };
        desk.display.sees("the label shows", is_text);
        desk.display.act("windowfocus --sync W key l key l");
        desk.display
            .sees("the label is hidden", |shot| !is_text(shot));
        desk
    }

    fn titled(&self, parts: &[&str]) {
        eventually("the title changes", || {
            Some(self.display.act("getwindowname W"))
                .filter(|it| parts.iter().all(|part| it.contains(part)))
        });
    }

    /// Waits until the window shows what `render` draws for a line.
    #[track_caller]
    fn shows(&self, line: &str) -> Shot {
        self.shell.ok(&format!("render {line} -o expected.png"));
        let expected = self.shell.picture("expected.png");
        self.display.sees(line, |shot| {
            shot.pixels.len() == expected.len() && psnr(&shot.pixels, &expected) >= 45.0
        })
    }

    fn ends(mut self) -> String {
        assert_eq!(self.program.status(), Some(0), "{}", self.shell.log());
        assert!(
            !self.shell.log().contains("Validation"),
            "{}",
            self.shell.log()
        );
        self.shell.log()
    }
}

/// The middle of all that is orange, and how much there is.
fn cube(shot: &Shot) -> (glam::Vec2, usize) {
    let places = (0..)
        .zip(&shot.pixels)
        .filter(|(_, pixel)| pixel[0] > 60 && pixel[2] < 10);
    let places: Vec<_> = places
        .map(|(at, _)| glam::uvec2(at % shot.size.width(), at / shot.size.width()).as_vec2())
        .collect();
    (
        places.iter().sum::<glam::Vec2>() / places.len() as f32,
        places.len(),
    )
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_saved_scene_is_reloaded_and_a_mistake_keeps_the_last_good_one() {
    let desk = Desk::ready(&Rig::new(BackendKind::Cpu), "view cube.toml --fov 60");
    let text = String::from_utf8(desk.shell.read("cube.toml")).unwrap();
    desk.shows("cube.toml --fov 60");
    // A drag of a quarter of the height is a quarter turn.
    desk.display
        .act("mousemove --window W 100 100 mousedown 1 mousemove --window W 150 100 mouseup 1");
    let view = "--fov 60 --eye -4,1,1";
    desk.shows(&format!("cube.toml {view}"));

    let paint = |colour| {
        desk.shell
            .write("a.png", png_bytes([1, 1], &[colour]).unwrap())
    };
    let textured = format!("{text}\ntexture = 'a.png'");
    desk.shell.write("cube.toml", &textured);
    eventually("the missing file is named", || {
        desk.shell.log().contains("a.png: ").then_some(())
    });
    for colour in [[0, 255, 0, 255], [120, 0, 0, 255]] {
        paint(colour);
        desk.shows(&format!("cube.toml {view}"));
    }

    desk.shell.write("good.toml", &textured);
    desk.shell.write("cube.toml", textured + "\nscale = big");
    eventually("the line is named", || {
        desk.shell.log().contains("cube.toml:10: ").then_some(())
    });
    desk.shows(&format!("good.toml {view}"));

    desk.shell
        .write("cube.toml", text.replace("[1, 1, 4]", "[0, 3, 3]"));
    desk.shows("cube.toml --fov 60");
    desk.display.act("key Escape");
    desk.ends();
}

fn a_count_of_frames_ends_in_the_known_hash(rig: &Rig) {
    for pacing in ["", "--no-vsync"] {
        let mut desk = Desk::open(
            rig,
            &format!("view core --size 96x64 --frames 60 --dump last.png {pacing}"),
        );
        desk.program.status();
        assert_eq!(fnv1a(&desk.shell.picture("last.png")), 658073559776311977);
        assert!(
            desk.ends()
                .trim_end()
                .ends_with("frame hash 658073559776311977")
        );
    }
}

fn it_outlives_its_surface(rig: &Rig) {
    let faults = [
        Fault("vkAcquireNextImageKHR", 5, Outcome::SurfaceLost, 1),
        Fault("vkAcquireNextImageKHR", 5, Outcome::OutOfDate, 3),
        Fault("vkAcquireNextImageKHR", 5, Outcome::Suboptimal, 2),
        Fault("vkQueuePresentKHR", 5, Outcome::SurfaceLost, 1),
        Fault("vkQueuePresentKHR", 5, Outcome::OutOfDate, 1),
        Fault("vkCreateSwapchainKHR", 1, Outcome::OutOfDeviceMemory, 1),
    ];
    outlives(rig, "scene", &faults);
}

/// The water has the most to restore on a new device.
fn it_outlives_its_device(rig: &Rig) {
    outlives(rig, "water", &Fault::of_devices(rig.kind));
}

fn outlives(rig: &Rig, app: &str, faults: &[Fault]) {
    let line = format!(
        "view {app} --size 64x48 --frames 12 --no-vsync --dump last.png --backend {}",
        rig.kind
    );
    let mut unharmed = Desk::with_fault(rig, &line, None);
    unharmed.program.status();
    let expected = unharmed.shell.picture("last.png");
    for &fault in faults {
        let mut desk = Desk::with_fault(rig, &line, Some(fault));
        assert_eq!(
            desk.program.status(),
            Some(0),
            "{fault:?}: {}",
            desk.shell.log()
        );
        fault.assert_injected(desk.shell.0.path());
        let picture = desk.shell.picture("last.png");
        let log = desk.ends();
        let is_whole = log.contains(&format!("on {}:", rig.kind)) && picture == expected;
        assert!(is_whole && !log.contains("panicked"), "{fault:?}: {log}");
    }
}

fn a_device_that_keeps_failing_is_reported(rig: &Rig) {
    let fault = Fault("vkAcquireNextImageKHR", 5, Outcome::DeviceLost, 1000);
    let mut desk = Desk::with_fault(
        rig,
        &format!("view core --backend {}", rig.kind),
        Some(fault),
    );
    assert_eq!(desk.program.status(), Some(1));
    assert!(
        desk.shell.log().lines().last().unwrap().contains("lost"),
        "{}",
        desk.shell.log()
    );
}

fn the_integrated_gpu_presents_if_the_discrete_one_cannot(rig: &Rig) {
    let shell = Shell::new();
    let display = Display::start();
    let run = |options: &str| {
        let mut command = shell.command(&format!(
            "view core --size 96x64 --frames 60 --no-vsync {options}"
        ));
        // This leaves `auto` no adapter on wgpu, so that it comes to the Vulkan backend.
        if rig.kind == BackendKind::Vulkan {
            command.env("WGPU_BACKEND", "metal");
        }
        shell
            .start(with_hybrid_gpus(&mut command).env("DISPLAY", &display.name))
            .status()
    };
    for backend in ["auto", rig.kind.name()] {
        assert_eq!(
            run(&format!("--backend {backend}")),
            Some(0),
            "{}",
            shell.log()
        );
        let log = shell.log();
        assert!(
            log.contains(&format!("on {}:", rig.kind))
                && log.contains("frame hash 658073559776311977"),
            "{log}"
        );
    }
    assert_eq!(
        run(&format!("--backend {} --adapter discrete", rig.kind)),
        Some(1)
    );
    assert!(
        shell.log().contains("Discrete stand-in") && shell.log().contains("cannot present"),
        "{}",
        shell.log()
    );
}

fn it_follows_drags_keys_and_resizes(rig: &Rig) {
    let desk = Desk::ready(rig, "cube.toml");
    let display = &desk.display;
    let first = desk.shows("cube.toml");
    let (middle, area) = cube(&first);

    // A quarter of the height is a quarter of a turn.
    display.act("mousemove 100 100 mousedown 1 mousemove 120 100 mousemove 150 100 mouseup 1");
    desk.shows("cube.toml --eye -4,1,1");
    display.act("key p");
    eventually("a screenshot is saved", || {
        desk.shell
            .log()
            .contains("saved tidemark.png")
            .then_some(())
    });
    assert!(
        psnr(
            &desk.shell.picture("tidemark.png"),
            &desk.shows("tidemark.png").pixels
        ) >= 45.0
    );
    display.act("key r");
    desk.shows("cube.toml");

    display.act("mousedown 3 mousemove 110 100 mouseup 3");
    display.sees("the cube pans", |shot| {
        (35.0..50.0).contains(&(middle.x - cube(shot).0.x))
    });
    display.act("key r click --repeat 10 --delay 1 5");
    display.sees("the wheel moves away", |shot| {
        (area / 10..area / 2).contains(&cube(shot).1)
    });
    display.act("key r keydown w");
    display.sees("the camera flies closer", |shot| {
        cube(shot).1 > area * 3 / 2
    });
    display.act("keyup w key r");
    desk.shows("cube.toml");
    display.act(&format!(
        "mousemove {:.0} {:.0} click --repeat 2 --delay 20 1",
        middle.x, middle.y
    ));
    display.sees("the picked point is in the middle", |shot| {
        cube(shot).0.distance([160.0, 100.0].into()) < 6.0
    });

    display.act("key r windowsize W 301 181");
    desk.shows("cube.toml --size 301x181");
    let window = display.window();
    display.act(&format!(
        "windowunmap --sync W windowmap --sync {window} windowsize W 200 300 windowfocus --sync W"
    ));
    let tall = desk.shows("cube.toml --size 200x300");
    display.act("key h");
    display.sees("the keys are listed", |shot| {
        psnr(&shot.pixels, &tall.pixels) < 20.0
    });
    display.act("key Escape");
    desk.ends();
}

fn a_fixed_size_is_scaled_to_fit(rig: &Rig) {
    let desk = Desk::ready(rig, "cube.toml --size 150x100 --crisp");
    let small = desk.shows("cube.toml --size 150x100");
    desk.display.act("windowsize W 500 300");
    let pixel = |at: usize| match (at % 500, at / 500) {
        (x @ 25..475, y) => small.pixels[y / 3 * 150 + (x - 25) / 3],
        _ => [0, 0, 0, 255],
    };
    let expected = Shot {
        size: Size::new(500, 300).unwrap(),
        pixels: (0..500 * 300).map(pixel).collect(),
    };
    desk.display
        .sees("each pixel is three wide, between black bars", |shot| {
            *shot == expected
        });
    desk.program.signal("INT");
    desk.ends();
}

fn it_changes_backend_and_keeps_the_scene(rig: &Rig) {
    let desk = Desk::ready(rig, "cube.toml");
    let kinds = BackendKind::ALL
        .into_iter()
        .filter(|&kind| tidemark_backends::adapters(kind).is_ok());
    let mut later: Vec<_> = kinds.collect();
    let own = later.iter().position(|&kind| kind == rig.kind).unwrap();
    later.rotate_left(own + 1);
    for (kind, eye) in later.into_iter().zip(["-4,1,1", "-1,1,-4", "4,1,-1"]) {
        desk.display.act("key b");
        desk.titled(&[kind.name(), "fps"]);
        desk.display
            .act("mousemove 100 100 mousedown 1 mousemove 150 100 mouseup 1");
        desk.shows(&format!("cube.toml --eye {eye}"));
    }
    desk.display.act("key ctrl+c");
    desk.ends();
}

fn a_dropped_file_opens_and_a_bad_one_keeps_the_scene(rig: &Rig) {
    let desk = Desk::ready(rig, "cube.toml");
    let folder = desk.shell.0.path();
    let first = desk.shows("cube.toml");
    fs::write(
        folder.join("cut off.ply"),
        &desk.shell.read("scan.ply")[..2000],
    )
    .unwrap();
    desk.display.drop_file(&folder.join("cut off.ply"));
    eventually("the cause is printed", || {
        desk.shell.log().contains("cut off.ply: ").then_some(())
    });
    let kept = desk.display.sees("the cause shows", |shot| *shot != first);
    assert!(kept.pixels[320 * 90..] == first.pixels[320 * 90..]);

    fs::write(
        folder.join("scan.toml"),
        "version = 1\nsize = [320, 200]\n[[entity]]\nscan = 'scan.ply'",
    )
    .unwrap();
    desk.display.drop_file(&folder.join("scan.toml"));
    desk.shows("scan.toml");
    desk.display.act("key u");
    desk.shell.ok("render scan.toml --up-axis y -o flipped.png");
    let flipped = desk.shell.picture("flipped.png");
    desk.display.sees("the scan is flipped", |shot| {
        psnr(&shot.pixels[320 * 40..], &flipped[320 * 40..]) >= 45.0
    });
    desk.display.act("key Escape");
    desk.ends();
}

mod wayland {
    use super::*;

    on_every_backend!(
        #[ignore = "needs Weston"]
        [it_presents_under_a_compositor]
    );

    fn it_presents_under_a_compositor(rig: &Rig) {
        let shell = Shell::new();
        let logs = Shell::new();
        let folder = shell.0.path();
        let under = |mut command: Command| {
            command
                .current_dir(folder)
                .env("XDG_RUNTIME_DIR", folder)
                .env("WAYLAND_DISPLAY", "test");
            // The lavapipe that is fetched has no Wayland support, so these use the system's
            // drivers.
            command
                .env_remove("VK_ADD_DRIVER_FILES")
                .env_remove("VK_DRIVER_FILES")
                .env_remove("VK_LOADER_DRIVERS_DISABLE");
            command
        };
        // Screenshots need --debug. Weston 10's pixman renderer can crash if it repaints while the
        // title bar's memory pool grows.
        let options = "--backend=headless-backend.so --use-gl --socket=test --width=800 --height=600 --no-config --debug";
        let _weston = logs.start(under(Command::new("weston")).args(options.split(' ')));
        eventually("Weston listens", || {
            folder.join("test").exists().then_some(())
        });

        let line = format!(
            "view core --size 96x64 --frames 60 --no-vsync --backend {}",
            rig.kind
        );
        assert_eq!(
            shell.start(&mut under(shell.command(&line))).status(),
            Some(0),
            "{}",
            shell.log()
        );
        assert!(
            shell.log().contains("frame hash 658073559776311977"),
            "{}",
            shell.log()
        );

        fs::write(folder.join("cube.toml"), CUBE).unwrap();
        shell.ok("render cube.toml --size 320x200 -o expected.png");
        let expected = shell.picture("expected.png");
        let mut program = shell.start(&mut under(
            shell.command(&format!("cube.toml --size 320x200 --backend {}", rig.kind)),
        ));
        eventually("the compositor shows the cube below the label", || {
            under(Command::new("weston-screenshooter"))
                .status()
                .unwrap();
            let mut files = fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap());
            let name = files.find(|name| name.starts_with("wayland-screenshot"))?;
            let shot = shell.picture(&name);
            fs::remove_file(folder.join(name)).unwrap();
            // The compositor chooses where the window goes.
            let end = shot
                .iter()
                .rposition(|pixel| *pixel == [0x20, 0x30, 0x40, 255])?
                + 1;
            let rows = (0..110)
                .rev()
                .map(|up| shot.get(end.checked_sub(800 * up + 320)?..end - 800 * up));
            (psnr(
                &rows.collect::<Option<Vec<_>>>()?.concat(),
                &expected[320 * 90..],
            ) >= 45.0)
                .then_some(())
        });
        program.signal("TERM");
        assert_eq!(program.status(), Some(0));
    }
}

fn keys_step_through_the_views_of_a_camera_file(rig: &Rig) {
    let desk = Desk::ready(rig, "view cube.toml --cameras cameras.json");
    desk.shows("cube.toml --cameras cameras.json --views 0");
    desk.display.act("key bracketleft");
    desk.titled(&["photo-2"]);
    let last = desk.shows("cube.toml --cameras cameras.json --views 2");
    desk.display.act("keydown s");
    desk.display
        .sees("it flies back", |shot| cube(shot).1 < cube(&last).1);
    desk.display.act("keyup s key bracketright key period");
    desk.shows("cube.toml --cameras cameras.json --views 1");

    for name in ["scan.ply", "cameras.json"] {
        desk.display.drop_file(&desk.shell.0.path().join(name));
    }
    desk.titled(&["scan.ply", "photo-0"]);
    desk.shows("scan.ply --cameras cameras.json --views 0 --background 07080F");
    desk.display.act("key Escape");
    desk.ends();
}
