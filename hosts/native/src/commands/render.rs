//! `render`, and `view` where there is no window.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tidemark_backends::Choice;
use tidemark_core::scene::Scene;
use tidemark_core::{Engine, Frame, Readback, Wait};

use super::{frame_progress, print};
use crate::cli::{RenderArgs, StillArgs, UsageError, ViewArgs};
use crate::output::Output;
use crate::subject::Subject;

struct Job {
    engine: Engine,
    scene: Scene,
    inputs: Vec<PathBuf>,
}

impl Job {
    fn new(subject: &Path, args: &StillArgs, is_still: bool) -> Result<Self> {
        let runtime = args.common.threads.runtime()?;
        let backend = tidemark_backends::open(
            &Choice { backend: args.backend.0, adapter: args.common.adapter.clone() },
            &runtime,
        )?;
        let Subject { mut scene, world, inputs } = Subject::open(subject, &args.common, is_still, &runtime)?;
        scene.time = args.time.unwrap_or(scene.time);
        Ok(Self { engine: Engine::new(world, scene.size, backend, runtime), scene, inputs })
    }

    fn still(&mut self, readback: Readback, outputs: &[Output]) -> Result<()> {
        let mut frame = Frame::default();
        self.engine.seek(Duration::from_secs_f64(self.scene.time));
        self.engine.draw(readback, &mut frame)?;
        let text = outputs[0].is_png().then(|| self.scene.to_png_text()).transpose().unwrap_or_else(|cause| {
            _ = writeln!(io::stderr(), "tidemark: the picture will not carry its scene: {cause}");
            None
        });
        outputs.iter().try_for_each(|output| output.write(&frame, None, text.as_deref(), &self.inputs))
    }
}

pub(crate) fn view(args: &ViewArgs) -> Result<()> {
    let mut names =
        (1..=u32::MAX).map(|n| PathBuf::from(if n == 1 { "tidemark.png".into() } else { format!("tidemark-{n}.png") }));
    let path = names.find(|path| !path.exists()).context("no free name for a picture")?;
    let mut job = Job::new(&args.subject, &args.still, true)?;
    job.still(Readback::Pixels, &[Output::pictures(&path, false)?])?;
    let (subject, backend) = (args.subject.display(), job.engine.adapter().backend);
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
    let mut job = Job::new(&args.subject, &args.still, args.frames.is_none())?;
    outputs[0].check_alpha(job.scene.transparent)?;
    let Some(frames) = args.frames.clone() else { return job.still(readback, &outputs) };

    // A GPU draws the next frame while this one is written.
    let (engine, mut frame, mut to_submit) = (&mut job.engine, Frame::default(), frames.clone());
    for number in frame_progress("render", frames.len())?.wrap_iter(frames) {
        while !engine.is_busy()
            && let Some(next) = to_submit.next()
        {
            let clock = Duration::try_from_secs_f64(f64::from(next) / args.fps);
            engine.seek(clock.map_err(|_| UsageError(format!("at this --fps, frame {next} is past the clock's end")))?);
            engine.submit(readback)?;
        }
        engine.collect(Wait::Yes, &mut frame)?;
        outputs.iter().try_for_each(|output| output.write(&frame, Some(number), None, &job.inputs))?;
    }
    Ok(())
}
