//! Reloads a scene file, and what it names, when one of them is saved.
//!
//! The files are polled. Unlike a system's notifications, that sees an editor's rename and a
//! network drive alike.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Origin, Session};
use crate::files::{Stamp, stamp};
use crate::subject::Subject;

pub(super) const POLL_PERIOD: Duration = Duration::from_millis(200);

/// A scene file and then its other files, each as it was at one moment.
#[derive(Clone, PartialEq)]
pub(super) struct Stamps(Vec<(PathBuf, Stamp)>);

impl Stamps {
    /// `None` unless `path` is a scene file.
    pub(super) fn of(path: &Path, subject: &Subject) -> Option<Self> {
        path.extension()
            .filter(|it| it.eq_ignore_ascii_case("toml"))?;
        let named = subject.library.files_of(&subject.scene).into_iter();
        let paths = [path.to_owned()]
            .into_iter()
            .chain(named.map(PathBuf::from));
        Some(Self::now(paths))
    }

    fn now(paths: impl Iterator<Item = PathBuf>) -> Self {
        Self(paths.map(|path| (path.clone(), stamp(&path))).collect())
    }

    fn again(&self) -> Self {
        Self::now(self.0.iter().map(|(path, _)| path.clone()))
    }
}

/// The files of the scene on show.
pub(super) struct Watch {
    /// Whether the command line's options apply to it.
    has_options: bool,
    shown: Stamps,
    /// As they were when they were last read, which may have failed.
    tried: Stamps,
    /// As they were at the last poll.
    seen: Stamps,
    last_poll: Instant,
}

impl Watch {
    pub(super) fn new(stamps: Stamps, has_options: bool) -> Self {
        Self {
            has_options,
            shown: stamps.clone(),
            tried: stamps.clone(),
            seen: stamps,
            last_poll: Instant::now(),
        }
    }

    /// A file that is still being written is left until it has stayed the same for one period.
    fn has_been_saved(&mut self) -> bool {
        if self.last_poll.elapsed() < POLL_PERIOD {
            return false;
        }
        self.last_poll = Instant::now();
        let before = std::mem::replace(&mut self.seen, self.tried.again());
        self.seen == before && self.seen != self.tried
    }
}

impl Session<'_> {
    /// A mistake is told, and leaves the last good scene on show.
    pub(super) fn reload_if_saved(&mut self) -> Result<()> {
        let is_loading = self.loader.monitor(&()).is_some();
        let Some(watch) = self.watch.as_mut().filter(|_| !is_loading) else {
            return Ok(());
        };
        if !watch.has_been_saved() {
            return Ok(());
        }
        watch.tried = watch.seen.clone();
        let path = watch.tried.0[0].0.clone();
        let has_options = watch.has_options;
        let still = &self.args.still;
        let mut subject = Subject::open(&path, self.files, &self.load_runtime);
        if has_options {
            subject = subject.and_then(|it| it.at(still.time).with(&still.common));
        }
        if let Ok(subject) = &mut subject {
            watch.tried = Stamps::of(&path, subject).unwrap_or_else(|| watch.seen.clone());
            let are_others_as_shown = watch.shown.again().0[1..] == watch.shown.0[1..];
            if let Some(shown) = self.viewer.library().filter(|_| are_others_as_shown) {
                subject.library.reuse(shown, &subject.scene);
            }
        }
        self.load(&path, Origin::Reload { has_options }, move || subject)
    }
}
