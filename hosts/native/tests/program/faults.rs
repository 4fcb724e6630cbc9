//! Devices, disks and pipes that fail.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use tidemark_tests::faults::{Fault, without_loader};
use tidemark_tests::{Rig, eventually, on_gpu_backends};

use crate::shell::Shell;

on_gpu_backends!([a_failed_device_is_one_line]);

/// Runs a command that must fail with one plain line, and gives that.
#[track_caller]
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && text.lines().count() == 1, "{}: {text}", output.status);
    text
}

fn names(shell: &Shell) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(shell.0.path()).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

fn a_failed_device_is_one_line(rig: &Rig) {
    let shell = Shell::new();
    for fault in Fault::of_devices(rig.kind) {
        let mut command =
            shell.command(&format!("render water --size 32x32 --frames 0..6 -o - --backend {}", rig.kind));
        let text = refusal(fault.inject(&mut command)).to_lowercase();
        assert!(text.contains(rig.kind.name()) && (text.contains("lost") || text.contains("memory")), "{text}");
        fault.assert_injected(shell.0.path());
    }
}

#[test]
fn with_no_loader_or_no_driver_auto_takes_the_cpu_and_a_named_gpu_fails() {
    let shell = Shell::new();
    let without_driver: fn(&mut Command) -> &mut Command =
        |command| command.env("VK_DRIVER_FILES", "none.json").env_remove("VK_ADD_DRIVER_FILES");
    for without in [without_driver, without_loader] {
        let auto = without(&mut shell.command("core --backend auto")).output().unwrap();
        assert!(String::from_utf8(auto.stdout).unwrap().contains("cpu backend"));
        for backend in ["wgpu", "vulkan"] {
            let text = refusal(without(&mut shell.command(&format!("core --backend {backend}"))));
            assert!(text.contains("backend is unavailable"), "{text}");
        }
    }
}

#[test]
fn a_full_disk_leaves_the_old_picture() {
    let shell = Shell::new();
    shell.ok("render core --size 8x8 -o a.png");
    let (old, render) = (shell.read("a.png"), shell.command("render splat -o a.png --backend cpu"));
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh"])
        .arg(render.get_program())
        .args(render.get_args());
    assert!(refusal(limited.current_dir(shell.0.path())).contains("a.png"));
    assert_eq!((shell.read("a.png"), names(&shell)), (old, vec!["a.png".into(), "scan.ply".into()]));
    for line in ["render core -o -", "info scan.ply", "backends --json", "graph water", "completions fish"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert!(refusal(shell.command(line).stdout(full)).contains("standard output"), "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_the_run() {
    let shell = Shell::new();
    let closed = Stdio::from(std::io::pipe().unwrap().1);
    assert!(refusal(shell.command("render core --frames 0..1000000 -o -").stdout(closed)).contains("standard output"));
}

#[test]
fn ctrl_c_leaves_whole_pictures_and_the_trace() {
    let shell = Shell::new();
    let mut program = shell.start(&mut shell.command("render core --frames 0..1000000 -o f%d.png --trace t.json"));
    eventually("frames are written", || shell.0.path().join("f9.png").exists().then_some(()));
    program.signal("INT");
    assert_eq!(program.status(), Some(130));
    let trace: serde_json::Value = serde_json::from_slice(&shell.read("t.json")).unwrap();
    assert!(trace["traceEvents"].as_array().unwrap().len() > 50);
    names(&shell)
        .iter()
        .filter(|it| it.ends_with(".png"))
        .for_each(|it| assert_eq!(shell.picture(it).len(), 640 * 360));
}
