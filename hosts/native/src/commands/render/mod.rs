//! `render`.

mod paths;
mod photos;
mod views;
mod writers;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use tidemark_core::scene::Scene;
use tidemark_core::{Backend, Engine, Frame, Runtime, Wait};

use super::frame_progress;
use crate::cli::{RenderArgs, StillArgs};
use crate::files::Files;
use crate::output::{Outputs, numbered};
use crate::subject::Subject;
use crate::usage::UsageError;

pub(super) struct Job {
    pub(super) engine: Engine,
    scene: Scene,
}

/// A job whose scans and models are still to be loaded.
struct Setup {
    subject: Subject,
    backend: Box<dyn Backend>,
    runtime: Runtime,
}

impl Setup {
    fn new(subject: &Path, args: &StillArgs, files: &Files) -> Result<Self> {
        let runtime = args.common.threads.runtime()?;
        let backend = tidemark_backends::open(&args.common.choice(args.backend.0), &runtime)?;
        let subject = Subject::find(subject, files, &runtime)?
            .at(args.time)
            .with(&args.common)?;
        Ok(Self {
            subject,
            backend,
            runtime,
        })
    }

    fn load(self, is_still: bool) -> Result<Job> {
        let (scene, world) = self.subject.spawn(is_still)?;
        Ok(Job {
            engine: Engine::new(world, scene.size, self.backend, self.runtime),
            scene,
        })
    }
}

impl Job {
    pub(super) fn new(
        subject: &Path,
        args: &StillArgs,
        is_still: bool,
        files: &Files,
    ) -> Result<Self> {
        Setup::new(subject, args, files)?.load(is_still)
    }

    /// Takes the first view of the camera file, if the options name one.
    pub(super) fn take_first_view(&mut self, args: &StillArgs, files: &Files) -> Result<()> {
        if let Some(cameras) = args.views.for_viewer(&self.scene, files)? {
            let view = &cameras.views[0];
            let size = args.common.size.unwrap_or(view.frame_size(1.0));
            self.engine.seek(Duration::from_secs_f64(self.scene.time));
            views::look_from(&mut self.engine.world, view, size, args.common.near);
            self.engine.size = size;
            self.scene = Scene::snapshot(&self.engine.world, size)?;
        }
        Ok(())
    }

    pub(super) fn still(&mut self, outputs: &Outputs, files: &Files) -> Result<()> {
        let mut frame = Frame::default();
        self.engine.seek(Duration::from_secs_f64(self.scene.time));
        self.engine.draw(outputs.readback(), &mut frame)?;
        warn_of_parts(&mut self.engine);
        outputs.write(&frame, Path::to_owned, Some(&self.scene), files)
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
    let mut outputs = Outputs::new(&args.outputs)?;
    if let Some(cameras) = &args.still.views.cameras {
        return views::render(args, cameras, outputs, files);
    }
    if is_sequence && let Some(pattern) = outputs.patterns().find(|it| numbered(it, 0).is_none()) {
        bail!(UsageError(format!(
            "{}: a range of frames needs a place for the number, such as f%04d",
            pattern.display()
        )));
    }
    let mut job = Job::new(&args.subject, &args.still, args.frames.is_none(), files)?;
    outputs.set_transparent(job.scene.transparent)?;
    let Some(frames) = args.frames.clone() else {
        return job.still(&outputs, files);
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
            engine.submit(outputs.readback())?;
            warn_of_parts(engine);
        }
        engine.collect(Wait::Yes, &mut frame)?;
        let fill_in = |pattern: &Path| numbered(pattern, number).unwrap_or_else(|| pattern.into());
        outputs.write(&frame, fill_in, None, files)?;
    }
    Ok(())
}
