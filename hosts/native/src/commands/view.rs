//! `view`.

use anyhow::{Context, Result, bail};

use super::print;
use super::render::Job;
use crate::cli::ViewArgs;
use crate::files::{Files, free_picture_name};
use crate::output::Outputs;
use crate::subject::Subject;
use crate::usage::UsageError;
use crate::window::{self, Plan};

pub(crate) fn view(args: &ViewArgs, files: &Files) -> Result<()> {
    let common = &args.still.common;
    if args.dump.as_ref().is_some_and(|path| path == "-") {
        bail!(UsageError("--dump needs a .png or .ppm file".into()));
    }
    let mut dump = args.dump.as_deref().map(Outputs::picture).transpose()?;
    let display = match window::connect() {
        Err(_) if args.frames.is_none() && dump.is_none() => return without_display(args, files),
        display => display
            .ok()
            .context("no display is available; `tidemark render` draws without one")?,
    };
    // A load has threads of its own, or it would hold up the frames.
    let subject = Subject::find(&args.subject, files, &common.threads.runtime()?)?
        .at(args.still.time)
        .with(common)?;
    if let Some((dump, path)) = dump.as_mut().zip(args.dump.as_ref()) {
        dump.set_transparent(subject.scene.transparent)?;
        files.check(path)?;
    }
    let cameras = args.still.views.for_viewer(&subject.scene, files)?;
    let backend = tidemark_backends::prepare(&common.choice(args.still.backend.0))?;
    let summary = window::run(
        display,
        Plan {
            args,
            files,
            subject,
            cameras,
            backend,
            dump,
        },
    )?;
    summary.map_or(Ok(()), print)
}

fn without_display(args: &ViewArgs, files: &Files) -> Result<()> {
    let path = free_picture_name();
    let mut job = Job::new(&args.subject, &args.still, true, files)?;
    job.take_first_view(&args.still, files)?;
    job.still(&Outputs::picture(&path)?, files)?;
    let subject = args.subject.display();
    let backend = job.engine.adapter().backend;
    print(format_args!(
        "No display is available, so {subject} was drawn to {}, on the {backend} backend.",
        path.display()
    ))
}
