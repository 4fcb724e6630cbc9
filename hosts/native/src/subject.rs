//! What there is to draw: an app, or a file on disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use tidemark_core::apps::{self, App, Options};
use tidemark_core::formats::{self, Format};
use tidemark_core::hecs::World;
use tidemark_core::scan::Scan;
use tidemark_core::{Runtime, Versioned};

use crate::cli::UsageError;

pub(crate) enum Subject {
    App(App),
    Scan(Versioned<Scan>),
}

impl Subject {
    /// An app's name wins over a file's; `./core` names the file.
    pub(crate) fn open(subject: &Path, runtime: &Runtime) -> Result<Self> {
        if let Some(app) = subject.to_str().and_then(App::named) {
            return Ok(Self::App(app));
        }
        if subject.extension().is_none() && subject.components().count() == 1 && !subject.exists() {
            bail!("{}: no such file or app (the apps are {})", subject.display(), App::ALL.map(App::name).join(", "));
        }
        let (scan, _) = load_scan(subject, runtime)?;
        if scan.is_empty() {
            bail!("{}: it has no splats that can be drawn ({} were dropped)", subject.display(), scan.dropped());
        }
        Ok(Self::Scan(Versioned::new(scan)))
    }

    pub(crate) fn world(&self, options: &Options, runtime: &Runtime) -> Result<World> {
        Ok(match self {
            Self::App(App::Water) if options.eye.is_some_and(|eye| eye.y <= 0.0) => {
                bail!(UsageError("--eye must be above the water, whose surface is y = 0".into()))
            }
            Self::App(app) => app.world(options, runtime),
            Self::Scan(scan) => apps::splat(scan.clone(), options),
        })
    }
}

/// A folder stands for the SOG scan in it.
pub(crate) fn load_scan(path: &Path, runtime: &Runtime) -> Result<(Scan, Format)> {
    let path = if path.is_dir() { &path.join("meta.json") } else { path };
    let name = path.display().to_string();
    let file = File::open(path).context(name.clone())?;
    let sibling = |name: &str| -> io::Result<Box<dyn Read>> { Ok(Box::new(File::open(path.with_file_name(name))?)) };
    Ok(formats::load(&name, file, &sibling, runtime)?)
}
