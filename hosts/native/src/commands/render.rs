//! `render`.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tidemark_core::scene::Scene;
use tidemark_core::{Engine, Frame, Readback, Wait};

use super::frame_progress;
use crate::cli::{RenderArgs, StillArgs};
use crate::files::Files;
use crate::output::Output;
use crate::subject::Subject;
use crate::usage::UsageError;

pub(super) struct Job {
    pub(super) engine: Engine,
    scene: Scene,
}

impl Job {
    pub(super) fn new(
        subject: &Path,
        args: &StillArgs,
        is_still: bool,
        files: &Files,
    ) -> Result<Self> {
        let runtime = args.common.threads.runtime()?;
        let backend = tidemark_backends::open(&args.common.choice(args.backend.0), &runtime)?;
        let subject = Subject::find(subject, files, &runtime)?
            .at(args.time)
            .with(&args.common)?;
        let (scene, world) = subject.spawn(is_still)?;
        Ok(Self {
            engine: Engine::new(world, scene.size, backend, runtime),
            scene,
        })
    }

    pub(super) fn still(
        &mut self,
        readback: Readback,
        outputs: &[Output],
        files: &Files,
    ) -> Result<()> {
        let mut frame = Frame::default();
        self.engine.seek(Duration::from_secs_f64(self.scene.time));
        self.engine.draw(readback, &mut frame)?;
        warn_of_parts(&mut self.engine);
        outputs
            .iter()
            .try_for_each(|output| output.write(&frame, None, Some(&self.scene), files))
    }
}

/// Says which parts of a streamed scan a frame has gone without.
pub(super) fn warn_of_parts(engine: &mut Engine) {
    for line in engine.streaming().take_messages() {
        crate::warn(line);
    }
}

pub(crate) fn render(args: &RenderArgs, files: &Files) -> Result<()> {
    let is_sequence = args.frames.as_ref().is_some_and(|frames| frames.len() > 1);
    let mut outputs = vec![Output::pictures(&args.output, is_sequence)?];
    outputs.extend(
        args.depth
            .as_deref()
            .map(|path| Output::depths(path, is_sequence))
            .transpose()?,
    );
    let readback = if args.depth.is_some() {
        Readback::PixelsAndDepth
    } else {
        Readback::Pixels
    };
    let mut job = Job::new(&args.subject, &args.still, args.frames.is_none(), files)?;
    outputs[0].check_alpha(job.scene.transparent)?;
    let Some(frames) = args.frames.clone() else {
        return job.still(readback, &outputs, files);
    };

    // A GPU draws the next frame while this one is written.
    let engine = &mut job.engine;
    let mut frame = Frame::default();
    let mut to_submit = frames.clone();
    for number in frame_progress("render", frames.len())?.wrap_iter(frames) {
        while !engine.is_busy()
            && let Some(next) = to_submit.next()
        {
            let clock = Duration::try_from_secs_f64(f64::from(next) / args.fps);
            engine.seek(clock.map_err(|_| {
                UsageError(format!(
                    "at this --fps, frame {next} is past the clock's end"
                ))
            })?);
            engine.submit(readback)?;
            warn_of_parts(engine);
        }
        engine.collect(Wait::Yes, &mut frame)?;
        outputs
            .iter()
            .try_for_each(|output| output.write(&frame, Some(number), None, files))?;
    }
    Ok(())
}
