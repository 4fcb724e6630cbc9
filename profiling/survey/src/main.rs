//! Times every subject on every backend through every interface, and prints Markdown tables of
//! milliseconds.
//!
//! It runs from the repository's root, and finds the other programs beside itself.

#![forbid(unsafe_code)]

mod in_rust;
mod programs;
mod yardstick;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use tidemark_core::{BackendKind, Size, apps, one_line};

/// The largest frame that is timed on Chromium's software WebGPU, where it already takes seconds.
const SWIFTSHADER_PIXELS: usize = 640 * 360;

/// Times every subject on every backend through every interface.
#[derive(Parser)]
#[command(bin_name = "cargo xtask survey")]
struct Args {
    /// Apps and files [default: every app and example scene]
    subjects: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "cpu,wgpu,vulkan", value_parser = backend)]
    backend: Vec<BackendKind>,
    /// Rust is always timed, since it decides how many frames the others draw
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "command,c,python,window,wasm"
    )]
    interface: Vec<Interface>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "320x180,640x360,1920x1080,3840x2160"
    )]
    size: Vec<Size>,
    /// Instead, compare one CPU thread with this command on each scan. It gets
    /// `SCAN --eye=X,Y,Z --target=X,Y,Z --up-axis=AXIS --size=WxH`, turns 2 degrees a frame, and
    /// prints JSON with `frame_ms`
    #[arg(long, value_name = "COMMAND")]
    yardstick: Option<String>,
}

fn backend(text: &str) -> Result<BackendKind, &'static str> {
    BackendKind::parse(text)?.ok_or("expected cpu, wgpu or vulkan")
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Interface {
    Rust,
    Command,
    C,
    Python,
    Window,
    Wasm,
}

/// One subject on one backend.
struct Job<'a> {
    subject: &'a str,
    backend: BackendKind,
    /// Each with the number of frames to time.
    sizes: Vec<(Size, usize)>,
}

/// What one interface can tell.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Timings {
    load: Option<f64>,
    /// From nothing to the first frame at the first size.
    start: Option<f64>,
    /// From asking for a new backend of the same kind to its first frame, at that size.
    change: Option<f64>,
    /// A steady frame at each size.
    frames: Vec<f64>,
    /// The first frame after the change to each.
    resizes: Vec<f64>,
}

fn main() -> Result<()> {
    let mut args = Args::parse();
    if args.subjects.is_empty() {
        let mut scenes = std::fs::read_dir("assets/scenes")?
            .map(|it| Ok(it?.path()))
            .collect::<Result<Vec<_>>>()?;
        scenes.sort();
        args.subjects = apps::NAMES
            .map(String::from)
            .into_iter()
            .chain(scenes.iter().map(|it| it.display().to_string()))
            .collect();
    }
    if let Some(command) = &args.yardstick {
        return yardstick::compare(command, &args.subjects, &args.size);
    }
    let sizes = args
        .size
        .iter()
        .map(|size| format!(" {size} (first) |"))
        .collect::<String>();
    println!(
        "| Subject | Backend | Interface | Load | Start | New backend |{sizes}\n|{}",
        "---|".repeat(6 + args.size.len())
    );
    for subject in &args.subjects {
        for &backend in args.backend.iter() {
            survey(&args, subject, backend);
        }
    }
    Ok(())
}

fn survey(args: &Args, subject: &str, backend: BackendKind) {
    let mut job = Job {
        subject,
        backend,
        sizes: args.size.iter().map(|&size| (size, 0)).collect(),
    };
    let in_rust = in_rust::time(&mut job, 0);
    if !print_row(&job, "Rust", in_rust) {
        return;
    }
    for interface in &args.interface {
        _ = match interface {
            Interface::Command => print_row(&job, "command line", programs::command_line(&job)),
            Interface::C => print_row(&job, "C", programs::c(&job)),
            Interface::Python => print_row(&job, "Python, read back", programs::python(&job)),
            Interface::Window => print_row(&job, "window", programs::window(&job)),
            Interface::Wasm if backend == BackendKind::Cpu => {
                let alone = in_rust::time(&mut job, 1);
                print_row(&job, "Rust, one thread", alone)
                    && print_row(&job, "wasm, one thread", programs::wasm(&job))
            }
            Interface::Wasm if backend == BackendKind::Wgpu => {
                let sizes: Vec<_> = job
                    .sizes
                    .iter()
                    .copied()
                    .take_while(|it| it.0.area() <= SWIFTSHADER_PIXELS)
                    .collect();
                sizes.is_empty()
                    || print_row(
                        &job,
                        "wasm, on SwiftShader",
                        programs::wasm(&Job { sizes, ..job }),
                    )
            }
            Interface::Rust | Interface::Wasm => true,
        };
    }
}

fn file_name(subject: &str) -> String {
    PathBuf::from(subject)
        .file_name()
        .unwrap_or_default()
        .display()
        .to_string()
}

/// Gives false if there is only a failure to print.
fn print_row(job: &Job<'_>, interface: &str, timings: Result<Timings>) -> bool {
    let figure = |ms: f64| {
        format!(
            "{ms:.*}",
            if ms < 10.0 {
                2
            } else {
                usize::from(ms < 100.0)
            }
        )
    };
    let cells = timings.as_ref().map(|it| {
        let first = |index| {
            it.resizes
                .get(index)
                .map_or(String::new(), |&ms| format!(" ({})", figure(ms)))
        };
        let frames = it
            .frames
            .iter()
            .enumerate()
            .map(|(index, &ms)| figure(ms) + &first(index));
        [it.load, it.start, it.change]
            .map(|it| it.map_or(String::new(), figure))
            .into_iter()
            .chain(frames)
            .collect::<Vec<_>>()
    });
    let cells = cells.map_or_else(
        |error| one_line(&format!("{error:#}")),
        |cells| cells.join(" | "),
    );
    println!(
        "| {} | {} | {interface} | {cells} |",
        file_name(job.subject),
        job.backend
    );
    timings.is_ok()
}
