//! One function for each command.

mod backends;
mod bench;
mod check;
mod completions;
mod convert;
mod graph;
mod info;
mod publish;
mod render;
mod view;

use std::io::{self, Write};

use anyhow::{Context, Result};
pub(crate) use backends::backends;
pub(crate) use bench::bench;
pub(crate) use check::check;
pub(crate) use completions::completions;
pub(crate) use convert::convert;
pub(crate) use graph::graph;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub(crate) use info::info;
pub(crate) use publish::publish;
pub(crate) use render::render;
pub(crate) use view::view;

/// Unlike `println!`, it does not panic on a closed pipe.
fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").context("standard output")
}

/// It shows only on a terminal.
fn frame_progress(label: &'static str, frames: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg:7} {wide_bar} {pos}/{len} frames, {eta} left")?;
    Ok(ProgressBar::new(frames as u64)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear))
}
