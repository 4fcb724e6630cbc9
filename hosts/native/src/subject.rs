//! What there is to draw: an app, or a file on disk.

use std::path::Path;

use anyhow::{Result, bail};
use tidemark_core::components::dropped_splats;
use tidemark_core::hecs::World;
use tidemark_core::scene::{Library, Scene};
use tidemark_core::{Runtime, apps};

use crate::cli::{CommonArgs, UsageError};
use crate::files::Files;

/// A scene whose scans and models are still to be loaded.
pub(crate) struct Subject {
    pub(crate) scene: Scene,
    pub(crate) library: Library,
}

impl Subject {
    /// An app's name wins over a file's; `./core` names the file.
    pub(crate) fn find(subject: &Path, files: &Files, runtime: &Runtime) -> Result<Self> {
        // A PNG needs a name for `.` too.
        let named = subject.file_name().is_none().then(|| subject.canonicalize().ok()).flatten();
        let subject = named.as_deref().unwrap_or(subject);
        let (name, library) = (subject.to_string_lossy(), files.library(subject, runtime));
        let scene = match apps::named(&name) {
            Ok(app) => app,
            Err(no_app) if subject.extension().is_none() && subject.components().count() == 1 && !subject.exists() => {
                bail!("{no_app}, and no such file")
            }
            Err(_) => library.scene(&name)?,
        };
        Ok(Self { scene, library })
    }

    pub(crate) fn with(mut self, args: &CommonArgs) -> Result<Self> {
        args.apply(&mut self.scene)?;
        self.scene.check().map_err(|error| UsageError(error.to_string()))?;
        Ok(self)
    }

    /// Gives the scene with its camera filled in.
    pub(crate) fn spawn(mut self, is_still: bool) -> Result<(Scene, World)> {
        let world = self.scene.spawn(&mut self.library, is_still)?;
        dropped_splats(&world).into_iter().for_each(crate::warn);
        Ok((self.scene, world))
    }
}
