//! `render`, and `view` where there is no window.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tidemark_backends::Choice;
use tidemark_core::{Engine, Frame, Readback, Wait};

use super::{frame_progress, print};
use crate::cli::{RenderArgs, StillArgs, UsageError, ViewArgs};
use crate::output::Output;
use crate::subject::Subject;

pub(crate) fn view(args: &ViewArgs) -> Result<()> {
    let mut names =
        (1..=u32::MAX).map(|n| PathBuf::from(if n == 1 { "tidemark.png".into() } else { format!("tidemark-{n}.png") }));
    let path = names.find(|path| !path.exists()).context("no free name for a picture")?;
    let (mut engine, mut frame) = (start(&args.subject, &args.still, true)?, Frame::default());
    engine.seek(args.still.time);
    engine.draw(Readback::Pixels, &mut frame)?;
    Output::pictures(&path, false)?.write(&frame, None, &args.subject)?;
    let (subject, backend) = (args.subject.display(), engine.adapter().backend);
    print(format_args!(
        "No window is available, so {subject} was drawn to {}, on the {backend} backend.",
        path.display()
    ))
}

pub(crate) fn render(args: &RenderArgs) -> Result<()> {
    let is_sequence = args.frames.as_ref().is_some_and(|frames| frames.len() > 1);
    let mut outputs = vec![Output::pictures(&args.output, is_sequence)?];
    outputs.extend(args.depth.as_deref().map(|path| Output::depths(path, is_sequence)).transpose()?);
    let readback = if args.depth.is_some() { Readback::PixelsAndDepth } else { Readback::Pixels };
    let write =
        |frame: &Frame, number| outputs.iter().try_for_each(|output| output.write(frame, number, &args.subject));

    let (mut engine, mut frame) = (start(&args.subject, &args.still, args.frames.is_none())?, Frame::default());
    let Some(frames) = args.frames.clone() else {
        engine.seek(args.still.time);
        engine.draw(readback, &mut frame)?;
        return write(&frame, None);
    };
    // A GPU draws the next frame while this one is written.
    let mut to_submit = frames.clone();
    for number in frame_progress("render", frames.len())?.wrap_iter(frames) {
        while !engine.is_busy()
            && let Some(next) = to_submit.next()
        {
            let clock = Duration::try_from_secs_f64(f64::from(next) / args.fps);
            engine.seek(clock.map_err(|_| UsageError(format!("at this --fps, frame {next} is past the clock's end")))?);
            engine.submit(readback)?;
        }
        engine.collect(Wait::Yes, &mut frame)?;
        write(&frame, Some(number))?;
    }
    Ok(())
}

fn start(subject: &Path, args: &StillArgs, is_still: bool) -> Result<Engine> {
    let runtime = args.common.threads.runtime()?;
    let options = args.common.options(is_still, &runtime)?;
    let backend =
        tidemark_backends::open(&Choice { backend: args.backend.0, adapter: args.common.adapter.clone() }, &runtime)?;
    let world = Subject::open(subject, &runtime)?.world(&options, &runtime)?;
    Ok(Engine::new(world, options.size, backend, runtime))
}
