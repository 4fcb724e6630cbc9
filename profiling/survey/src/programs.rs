//! Times the interfaces that run as other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tidemark_core::Size;

use crate::in_rust::milliseconds;
use crate::{Job, Timings};

/// What a command prints.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .with_context(|| command.get_program().display().to_string())?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

fn beside(program: &str) -> Result<Command> {
    Ok(Command::new(
        std::env::current_exe()?.with_file_name(program),
    ))
}

/// Runs `tidemark`. `line` has the command and any options.
pub(crate) fn tidemark(line: &str, job: &Job<'_>, size: Size) -> Result<Vec<u8>> {
    let line = format!("{line} --backend {} --size {size}", job.backend);
    output(beside("tidemark")?.args(line.split(' ')).arg(job.subject))
}

/// The load and the mean frame of `tidemark bench`.
pub(crate) fn bench(options: &str, job: &Job<'_>, size: Size) -> Result<(f64, f64)> {
    let run = &serde_json::from_slice::<Value>(&tidemark(
        &format!("bench --json {options}"),
        job,
        size,
    )?)?["runs"][0];
    run["load_ms"]
        .as_f64()
        .zip(run["frame_ms"]["mean"].as_f64())
        .context("bench gave no times")
}

pub(crate) fn command_line(job: &Job<'_>) -> Result<Timings> {
    let start = milliseconds(|| tidemark("render -o -", job, job.sizes[0].0))?.0;
    let runs = job
        .sizes
        .iter()
        .map(|&(size, frames)| bench(&format!("--frames {frames}"), job, size));
    let (loads, frames): (Vec<_>, _) = runs.collect::<Result<_>>()?;
    Ok(Timings {
        load: Some(loads[0]),
        start: Some(start),
        frames,
        ..Timings::default()
    })
}

/// The first frame is not counted.
pub(crate) fn window(job: &Job<'_>) -> Result<Timings> {
    let view = |size, frames: usize| {
        tidemark(
            &format!("view --no-vsync --frames {}", frames + 1),
            job,
            size,
        )
    };
    let frame = |&(size, frames): &(Size, usize)| -> Result<f64> {
        let summary = String::from_utf8(view(size, frames)?)?;
        let (before, _) = summary
            .split_once(" ms a frame")
            .context("the window gave no time")?;
        Ok(before.rsplit(' ').next().unwrap_or_default().parse()?)
    };
    let start = Some(milliseconds(|| view(job.sizes[0].0, 0))?.0);
    Ok(Timings {
        start,
        frames: job.sizes.iter().map(frame).collect::<Result<_>>()?,
        ..Timings::default()
    })
}

/// A host takes `SUBJECT WxH:FRAMES...`, and prints [`Timings`] as JSON.
fn host(mut command: Command, job: &Job<'_>) -> Result<Timings> {
    command.arg(job.subject).args(
        job.sizes
            .iter()
            .map(|(size, frames)| format!("{size}:{frames}")),
    );
    Ok(serde_json::from_slice(&output(
        command.env("TIDEMARK_BACKEND", job.backend.name()),
    )?)?)
}

pub(crate) fn c(job: &Job<'_>) -> Result<Timings> {
    host(beside("survey-c")?, job)
}

pub(crate) fn python(job: &Job<'_>) -> Result<Timings> {
    let mut python = beside("survey-python/venv/bin/python")?;
    python.arg("profiling/survey/in_python.py");
    host(python, job)
}

pub(crate) fn wasm(job: &Job<'_>) -> Result<Timings> {
    let mut node = Command::new("node");
    node.arg("profiling/survey/in_wasm.mjs");
    host(node, job)
}
