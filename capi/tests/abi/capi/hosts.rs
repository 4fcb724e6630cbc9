//! The examples and the test hosts.

use std::time::Duration;

use tidemark_core::BackendKind::Cpu;
use tidemark_core::scene::Scene;
use tidemark_core::{Engine, Frame, Readback, Size, apps, fnv1a};
use tidemark_profiling::psnr;
use tidemark_tests::display::Display;
use tidemark_tests::generate::cloud;
use tidemark_tests::{Rig, Running, meadow, on_every_backend, runtime, spawn, writers};

use super::Bench;

on_every_backend!(
    #[ignore = "needs the installed library"]
    [
        the_headless_host_gives_the_known_hashes_and_the_bytes_of_rust,
        every_call_keeps_its_promise,
        a_budget_limits_and_streams_a_scan,
        any_camera_can_be_set_and_read,
        a_live_world_can_be_read_and_changed,
        a_random_walk_never_crashes_or_leaks,
        eight_apps_run_on_eight_threads,
    ]
);

#[cfg(target_os = "linux")]
mod injected {
    use tidemark_tests::faults::{Fault, without_loader};

    use super::*;

    tidemark_tests::on_gpu_backends!([a_failed_device_is_opened_again]);

    fn a_failed_device_is_opened_again(rig: &Rig) {
        let bench = Bench::new(rig.kind);
        bench.build("tests/abi/faults.c", "");
        for fault in Fault::of_devices(rig.kind) {
            let output = fault.inject(&mut bench.command("./host")).output().unwrap();
            assert!(
                output.status.success() && output.stderr.is_empty(),
                "{fault:?}: {output:?}"
            );
            fault.assert_injected(bench.folder.path());
        }
    }

    #[test]
    #[ignore = "needs the installed library"]
    fn running_out_of_memory_is_a_status() {
        let bench = Bench::new(Cpu);
        bench.write(
            "large.splat",
            writers::splat(&cloud(1, 1000, 0.01, 0)).repeat(3000),
        );
        bench.build("tests/abi/memory.c", "").run("./host");
    }

    #[test]
    #[ignore = "needs the installed library"]
    fn with_no_loader_the_library_takes_the_cpu() {
        let bench = Bench::new(Cpu);
        bench.build("tests/abi/contract.c", "");
        let output = without_loader(bench.command("./host").env_remove("TIDEMARK_BACKEND"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

/// After `steps` of 16667 µs, through the Rust API.
fn in_rust(app: &str, steps: u32, backend: Box<dyn tidemark_core::Backend>) -> Vec<[u8; 4]> {
    let size = Size::new(96, 64).unwrap();
    let world = spawn(
        Scene {
            size,
            ..apps::named(app).unwrap()
        },
        None,
        false,
    );
    let mut engine = Engine::new(world, size, backend, runtime());
    let mut frame = Frame::default();
    (0..steps).for_each(|_| engine.step(Duration::from_micros(16_667)));
    engine.draw(Readback::Pixels, &mut frame).unwrap();
    frame.pixels
}

fn the_headless_host_gives_the_known_hashes_and_the_bytes_of_rust(rig: &Rig) {
    let bench = Bench::new(rig.kind);
    bench.build("examples/headless.c", "");
    let hash = |app: &str, options: &str| -> u64 {
        let printed = bench.run(&format!(
            "TIDEMARK_APP={app} ./host \"$LIBRARY\" 96 64 --headless {options}"
        ));
        printed
            .trim_end()
            .rsplit_once("in the library, frame hash ")
            .unwrap()
            .1
            .parse()
            .unwrap()
    };
    let known = ["--frames 0", "", "--pointer 30,20"].map(|options| hash("core", options));
    assert_eq!(
        known,
        [
            1275981141803364349,
            658073559776311977,
            17593184181753337403
        ]
    );
    for app in ["scene", "water", "splat"] {
        assert_eq!(
            hash(app, "--frames 2"),
            fnv1a(&in_rust(app, 2, rig.backend())),
            "{app}"
        );
    }
    assert_eq!(
        hash("", "--frames 1 --cpu --dump water.ppm"),
        hash("water", "--frames 1 --cpu")
    );
    assert_eq!(bench.read("water.ppm").len(), 13 + 3 * 96 * 64);
}

fn a_live_world_can_be_read_and_changed(rig: &Rig) {
    Bench::new(rig.kind)
        .build(
            "tests/abi/live.c",
            "-fsanitize=address,undefined -fno-sanitize-recover=all",
        )
        .run("ASAN_OPTIONS=detect_leaks=0 ./host");
}

#[test]
#[ignore = "needs the installed library"]
fn a_game_loop_drops_crates_and_steers_a_boat() {
    let bench = Bench::new(Cpu);
    let printed = bench.build("examples/harbour.c", "").run("./host out.pam");
    let position = |line: &str| {
        let numbers = line.split(' ').skip(1).map(|it| it.parse().unwrap());
        glam::DVec3::from_slice(&Vec::from_iter(numbers))
    };
    let positions = Vec::from_iter(printed.lines().map(position));
    let [boat, crates @ ..] = &positions[..] else {
        panic!("{printed}")
    };
    assert!(
        boat.x > 1.0 && boat.z < -5.0,
        "it turns to starboard: {printed}"
    );
    assert!(
        crates.len() == 6 && positions.iter().all(|it| it.y.abs() < 0.15),
        "{printed}"
    );
    let picture = bench.read("out.pam");
    let pixels = picture.as_rchunks::<4>().1;
    let is_wood = |[red, green, blue, _]: &&[u8; 4]| *red > 90 && red > green && *blue < red / 2;
    assert!(
        pixels.iter().filter(is_wood).count() > 1000,
        "the crates show"
    );
}

mod validation {
    use super::*;

    #[test]
    #[ignore = "needs the installed library, Vulkan and its validation layer"]
    fn a_vulkan_host_draws_its_own_triangle_among_splats() {
        let bench = Bench::new(Cpu);
        for stage in ["vert", "frag"] {
            bench.run(&format!(
                "glslangValidator -V --vn {stage} \"$CAPI\"/examples/triangle.{stage} -o {stage}.h"
            ));
        }
        bench.build("examples/vulkan.c", "-I. -lvulkan");
        let layer = "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LAYER_VALIDATE_SYNC=1";
        let [both, alone] = ["", "alone"].map(|option| {
            assert_eq!(bench.run(&format!("{layer} ./host out {option}")), "");
            bench.read("out").as_chunks::<4>().0.to_vec()
        });

        let mut scene = apps::named("splat").unwrap();
        scene.size = Size::new(240, 160).unwrap();
        scene.camera.eye = Some([0.0, 1.2, 3.0].into());
        scene.camera.target = Some([0.0, 0.3, 0.0].into());
        scene.camera.fov = Some(50.0);
        let backend = Box::new(tidemark_cpu::CpuBackend::new(runtime()));
        let own = tidemark_tests::draw(spawn(scene.clone(), None, true), scene.size, backend);
        assert!(psnr(&alone, &own.pixels) >= 45.0);
        // The triangle covers about 5,000 pixels.
        let shows = |index: &usize| both[*index] == [255, 0, 255, 255];
        let over_scan = (0..both.len())
            .filter(shows)
            .filter(|&it| own.depth[it].is_finite());
        let shown = (0..both.len()).filter(shows).count();
        assert!(
            over_scan.count() > 300 && (1000..4000).contains(&shown),
            "{shown}"
        );
    }
}

fn a_budget_limits_and_streams_a_scan(rig: &Rig) {
    let bench = Bench::new(rig.kind);
    for (name, bytes) in meadow::files(meadow::Dialect::Measured) {
        bench.write(&format!("meadow/{name}"), bytes);
    }
    bench.build("tests/abi/budget.c", "").run("./host");
}

fn any_camera_can_be_set_and_read(rig: &Rig) {
    Bench::new(rig.kind)
        .build("tests/abi/views.c", "")
        .run("./host");
}

fn every_call_keeps_its_promise(rig: &Rig) {
    Bench::new(rig.kind)
        .build("tests/abi/contract.c", "")
        .run("./host");
}

#[test]
#[ignore = "needs the installed library"]
fn odd_files_open_and_say_what_is_left_out() {
    let bench = Bench::new(Cpu);
    let mut splats = cloud(1, 400, 0.08, 0);
    let (mut json, data) = writers::gltf(&[&splats[..399]], 0);
    // The splats' centres serve as the corners of triangles too.
    json["accessors"][0]["min"] = vec![-1; 3].into();
    json["accessors"][0]["max"] = vec![1; 3].into();
    let primitives = json["meshes"][0]["primitives"].as_array_mut().unwrap();
    primitives.push(serde_json::json!({ "attributes": { "POSITION": primitives[0]["attributes"]["POSITION"] } }));
    bench.write("both.glb", writers::glb(&json, &data));
    splats[7].centre.x = f64::NAN;
    bench.write("holed.ply", writers::ply(&splats, 0));
    bench.build("tests/abi/odd_files.c", "").run("./host");
}

/// A driver keeps memory until the process ends, so leaks are looked for on the CPU.
fn a_random_walk_never_crashes_or_leaks(rig: &Rig) {
    let (seeds, steps, leaks) = if rig.kind == Cpu {
        (1..4, 5000, 1)
    } else {
        (4..5, 600, 0)
    };
    let bench = Bench::new(rig.kind);
    bench.build("tests/abi/walk.c", "-fsanitize=address");
    seeds.for_each(|seed| {
        _ = bench.run(&format!(
            "ASAN_OPTIONS=detect_leaks={leaks} ./host {seed} {steps}"
        ))
    });
}

fn eight_apps_run_on_eight_threads(rig: &Rig) {
    Bench::new(rig.kind)
        .build("tests/abi/threads.c", "")
        .run("./host");
}

#[test]
#[ignore = "needs the installed library"]
fn the_library_loads_and_unloads_100_times() {
    Bench::new(Cpu)
        .build("tests/abi/reload.c", "")
        .run("./host \"$LIBRARY\"");
}

#[test]
#[ignore = "needs the installed library"]
fn a_host_draws_scans_from_the_arrays_alone() {
    Bench::new(Cpu)
        .build("tests/abi/own_splats.c", "")
        .run("./host scan.ply scan.spz");
}

#[test]
#[ignore = "needs the installed library"]
fn the_waters_parts_agree_and_the_glare_is_centred() {
    Bench::new(Cpu)
        .build("tests/abi/own_water.c", "")
        .run("./host");
}

#[test]
#[ignore = "needs the installed library"]
fn cmake_and_pkg_config_link_it_shared_and_static() {
    let bench = Bench::new(Cpu);
    bench.run("cmake -S \"$CAPI\"/examples -B . -DCMAKE_PREFIX_PATH=\"$TIDEMARK_PREFIX\" && cmake --build .");
    bench
        .build("examples/pond.c", "")
        .run("./host > a; unset LD_LIBRARY_PATH; ./pond > b; ./pond_static > c; cmp a b; cmp a c");
    let picture = bench.read("a");
    let pixels = picture[picture.len() - 4 * 640 * 360..].as_chunks::<4>().0;
    assert!(
        pixels
            .iter()
            .filter(|pixel| pixel[0] > 120 && pixel[2] < 60)
            .count()
            > 2000,
        "the box shows"
    );
}

mod samples {
    use super::*;

    #[test]
    #[ignore = "needs the installed library and TIDEMARK_SAMPLES"]
    fn a_host_draws_a_real_scan_from_the_arrays_alone() {
        Bench::new(Cpu)
            .build("tests/abi/own_splats.c", "")
            .run("./host \"$TIDEMARK_SAMPLES\"/scans/playbot.spz");
    }
}

mod python {
    use super::*;

    #[test]
    #[ignore = "needs the installed library and NumPy"]
    fn frames_come_as_arrays() {
        let bench = Bench::new(Cpu);
        let printed = bench
            .run("TIDEMARK_APP=core python3 \"$CAPI\"/examples/frames.py \"$LIBRARY\" last.npy");
        let saved = bench.read("last.npy");
        assert!(printed.starts_with("(60, 64, 96, 4)"));
        assert_eq!(
            fnv1a(saved[saved.len() - 4 * 96 * 64..].as_chunks().0),
            658073559776311977
        );
    }
}

mod wasm32 {
    use super::*;

    #[test]
    #[ignore = "needs the WebAssembly module and Node"]
    fn node_draws_every_app_with_no_imports() {
        let bench = Bench::new(Cpu);
        let draw = |app: &str, frames: u32, scan: &str| {
            bench
                .run(&format!("node \"$CAPI\"/examples/frames.mjs \"$TIDEMARK_WASM\" {app} 96 64 {frames} out {scan}"));
            bench.read("out").as_chunks().0.to_vec()
        };
        assert_eq!(
            [0, 60].map(|frames| fnv1a(&draw("core", frames, ""))),
            [1275981141803364349, 658073559776311977]
        );
        let pointed = "tm_event(app, 2, 30, 20, -1); pixels = tm.tm_frame(app); await writeFile(";
        bench.write(
            "pointed.mjs",
            std::fs::read_to_string(super::super::source("examples/frames.mjs"))
                .unwrap()
                .replace("await writeFile(", &format!("tm.{pointed}")),
        );
        bench.run("node pointed.mjs \"$TIDEMARK_WASM\" core 96 64 60 out");
        assert_eq!(fnv1a(bench.read("out").as_chunks().0), 17593184181753337403);
        for app in ["scene", "water", "splat"] {
            let native = in_rust(app, 2, Box::new(tidemark_cpu::CpuBackend::new(runtime())));
            assert!(psnr(&draw(app, 2, ""), &native) >= 45.0, "{app}");
        }
        assert_ne!(draw("splat", 0, "scan.spz"), draw("splat", 0, ""));
    }
}

mod window {
    use super::*;

    on_every_backend!(
        #[ignore = "needs the installed library and Xvfb"]
        [the_library_presents_into_a_c_window]
    );

    fn the_library_presents_into_a_c_window(rig: &Rig) {
        let bench = Bench::new(rig.kind);
        let display = Display::start();
        let mut command = bench
            .build("examples/window.c", "-lX11")
            .command("exec ./host");
        let mut host = Running(
            command
                .env("DISPLAY", &display.name)
                .env("TIDEMARK_APP", "core")
                .spawn()
                .unwrap(),
        );
        display.act("windowsize W 200 100 windowfocus --sync W mousemove 30 20");
        let is_card = |pixels: &[[u8; 4]]| {
            pixels[0] == [12, 12, 24, 255] && pixels[20 * 200 + 30] == [255; 4]
        };
        display.sees("the test card follows the size and the pointer", |shot| {
            shot.size.width() == 200 && is_card(&shot.pixels)
        });
        display.act("key Escape");
        assert_eq!(host.status(), Some(0));
    }
}
