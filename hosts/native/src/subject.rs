//! What there is to draw: an app, or a file on disk.

use std::path::Path;

use anyhow::{Result, bail};
use tidemark_core::components::omissions;
use tidemark_core::hecs::World;
use tidemark_core::scene::{Library, Scene, SceneError};
use tidemark_core::{Runtime, apps};

use crate::cli::CommonArgs;
use crate::files::Files;
use crate::usage::UsageError;

/// A scene whose scans and models are still to be loaded.
pub(crate) struct Subject {
    pub(crate) scene: Scene,
    pub(crate) library: Library,
}

impl Subject {
    /// An app's name wins over a file's; `./core` names the file.
    pub(crate) fn find(subject: &Path, files: &Files, runtime: &Runtime) -> Result<Self> {
        match apps::named(&subject.to_string_lossy()) {
            Ok(scene) => Ok(Self {
                scene,
                library: files.library(subject, runtime),
            }),
            Err(no_app)
                if subject.extension().is_none()
                    && subject.components().count() == 1
                    && !subject.exists() =>
            {
                bail!("{no_app}, and no such file")
            }
            Err(_) => Self::open(subject, files, runtime),
        }
    }

    pub(crate) fn open(file: &Path, files: &Files, runtime: &Runtime) -> Result<Self> {
        let library = files.library(file, runtime);
        let scene = match library.scene(&file.to_string_lossy()) {
            Err(lost @ SceneError::Lost { .. }) => {
                bail!("{lost}; if it is elsewhere, give its folder with --search")
            }
            scene => scene?,
        };
        for name in library.files_of(&scene) {
            files.remember(name.as_ref());
        }
        Ok(Self { scene, library })
    }

    /// Replaces the scene's own clock. Call it before [`with`](Self::with), which may need the
    /// camera at that time.
    pub(crate) fn at(mut self, time: Option<f64>) -> Self {
        self.scene.time = time.unwrap_or(self.scene.time);
        self
    }

    pub(crate) fn with(mut self, args: &CommonArgs) -> Result<Self> {
        args.apply(&mut self.scene)?;
        self.scene
            .check()
            .map_err(|error| UsageError(error.to_string()))?;
        Ok(self)
    }

    /// Returns the scene with its camera filled in.
    pub(crate) fn spawn(mut self, is_still: bool) -> Result<(Scene, World)> {
        let world = self.scene.spawn(&mut self.library, is_still)?;
        if let Some(line) = omissions(&world) {
            crate::warn(line);
        }
        Ok((self.scene, world))
    }
}
