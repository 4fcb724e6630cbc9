//! What there is to draw: an app, or a file on disk.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tidemark_core::hecs::World;
use tidemark_core::scene::{self, Library, Scene};
use tidemark_core::{Runtime, apps};

use crate::cli::{CommonArgs, UsageError};

pub(crate) struct Subject {
    pub(crate) scene: Scene,
    pub(crate) world: World,
    /// Every file that was read, by its canonical path.
    pub(crate) inputs: Vec<PathBuf>,
}

impl Subject {
    /// An app's name wins over a file's; `./core` names the file.
    pub(crate) fn open(subject: &Path, args: &CommonArgs, is_still: bool, runtime: &Runtime) -> Result<Self> {
        // A PNG needs a name for `.` too.
        let named = subject.file_name().is_none().then(|| subject.canonicalize().ok()).flatten();
        let subject = named.as_deref().unwrap_or(subject);
        let (name, inputs) = (subject.to_string_lossy(), RefCell::new(Vec::new()));
        let mut library = library(subject, &inputs, runtime);
        let mut scene = match apps::named(&name) {
            Some(app) => app,
            None if subject.extension().is_none() && subject.components().count() == 1 && !subject.exists() => {
                bail!("{name}: no such file or app (the apps are {})", apps::NAMES.join(", "))
            }
            None => library.scene(&name)?,
        };
        args.apply(&mut scene)?;
        scene.check().map_err(|error| UsageError(error.to_string()))?;
        let world = scene.spawn(&mut library, is_still)?;
        Ok(Self { scene, world, inputs: inputs.take() })
    }
}

/// Files on disk. `subject` is found even if its name is not Unicode.
pub(crate) fn library<'a>(subject: &'a Path, opened: &'a RefCell<Vec<PathBuf>>, runtime: &'a Runtime) -> Library<'a> {
    Library::new(runtime, move |name| -> io::Result<Box<dyn scene::File>> {
        let path = if name == subject.to_string_lossy() { subject } else { Path::new(name) };
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        opened.borrow_mut().extend(path.canonicalize());
        Ok(Box::new(File::open(path)?))
    })
}
