//! `publish`.

mod page;
mod scene_files;

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use tidemark_core::scene::{Controls, Scene};

use super::convert::Terminal;
use crate::cli::PublishArgs;
use crate::files::Files;
use crate::subject::Subject;

const SCENE_FILE: &str = "scene.toml";

pub(crate) fn publish(args: &PublishArgs, files: &Files) -> Result<()> {
    let name = args.output.display();
    let output = path::absolute(&args.output).context(name.to_string())?;
    let is_free = !output.exists() || fs::read_dir(&output).is_ok_and(|it| it.count() == 0);
    ensure!(is_free, "{name}: it is in use; name a new or empty folder");
    let built_page = page::find(args.page.as_deref())?;
    let runtime = args.common.threads.runtime()?;
    let mut scene = framed_scene(args, Subject::find(&args.subject, files, &runtime)?)?;

    // The site is built beside its place, so that a failure leaves nothing behind.
    let parent = output.parent().unwrap_or(&output);
    fs::create_dir_all(parent).context(name.to_string())?;
    let temporary = tempfile::Builder::new()
        .prefix(".tidemark")
        .tempdir_in(parent);
    let temporary = temporary.context(name.to_string())?;
    let site = temporary.path().join("site");
    let title = args
        .title
        .clone()
        .unwrap_or_else(|| title_of(&args.subject));
    page::write(&built_page, &site, &title).context(name.to_string())?;
    scene_files::move_into(&site, &mut scene, &runtime, &Terminal::new()?)?;
    fs::write(site.join(SCENE_FILE), scene.to_toml()).context(name.to_string())?;

    fs::create_dir_all(&output).context(name.to_string())?;
    for entry in fs::read_dir(&site)? {
        let entry = entry?;
        fs::rename(entry.path(), output.join(entry.file_name())).context(name.to_string())?;
    }
    super::print(format_args!("{name}: copy this folder to any web host"))
}

/// The scene with its camera and its up axes filled in, as `render` would draw it.
fn framed_scene(args: &PublishArgs, subject: Subject) -> Result<Scene> {
    let own = subject.scene.camera.clone();
    let mut subject = subject.at(args.time).with(&args.common)?;
    let given = &subject.scene.camera;
    let is_picture = args
        .subject
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("png"));
    let is_chosen = is_picture || (given.eye, given.target) != (own.eye, own.target);
    subject.library = subject.library.streaming();
    let (mut scene, _) = subject.spawn(true)?;
    // A view that somebody has chosen does not turn away, and nor does one in a place.
    if is_chosen || scene.camera.controls == Controls::Fly {
        scene.camera.turn = None;
    }
    Ok(scene)
}

/// A file's name without its ending. A SOG's index goes by its folder's.
fn title_of(subject: &Path) -> String {
    let is_index = tidemark_core::formats::SOG_FILES
        .iter()
        .any(|it| subject.ends_with(it));
    let named = subject.parent().filter(|_| is_index).unwrap_or(subject);
    let stem = named.file_stem().unwrap_or("Tidemark".as_ref());
    stem.to_string_lossy().into()
}
