//! Camera files that are dropped on the window, with their scan or after it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tidemark_core::cameras::{Cameras, NEAR, SYNTHETIC_SIZE};
use tidemark_core::loader::Loader;

use super::{Message, Session};
use crate::views_args::ViewsArgs;

/// The files of one drop come one by one, in any order, and within this time.
const DROP_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct CameraFiles {
    /// The last that was dropped and when, unless it was for an earlier subject.
    dropped: Option<(PathBuf, Instant)>,
    loader: Loader<(), Result<Cameras>>,
    /// The file of the first scan on show.
    scan: Option<String>,
}

impl CameraFiles {
    /// Another subject is about to load, and takes only cameras of the same drop.
    pub(super) fn expect_subject(&mut self) {
        self.dropped.take_if(|(_, at)| at.elapsed() > DROP_TIME);
    }
}

impl Session<'_> {
    pub(super) fn drop_cameras(&mut self, path: PathBuf) -> Result<()> {
        self.camera_files.dropped = Some((path, Instant::now()));
        if self.loader.monitor(&()).is_some() {
            return Ok(());
        }
        self.load_cameras()
    }

    /// Gives a subject that has just opened any cameras that came with it.
    pub(super) fn follow_subject(&mut self, scan: Option<String>) -> Result<()> {
        self.camera_files.scan = scan;
        self.camera_files.loader.cancel_all();
        self.load_cameras()
    }

    fn load_cameras(&mut self) -> Result<()> {
        let Some((path, _)) = self.camera_files.dropped.clone() else {
            return Ok(());
        };
        let scan = self.camera_files.scan.clone();
        let files = self.files.clone();
        let job = self.camera_files.loader.start((), move |_| {
            ViewsArgs::default().read(&path, scan.as_deref(), Some(SYNTHETIC_SIZE), &files)
        });
        self.in_background("loader", move || {
            job();
            Message::JobEnded
        })
    }

    pub(super) fn poll_cameras(&mut self) {
        match self.camera_files.loader.poll() {
            Some(((), Ok(cameras))) => self.show_cameras(cameras),
            Some(((), Err(error))) => self.say(&format!("{error:#}")),
            None => {}
        }
    }

    pub(super) fn show_cameras(&mut self, cameras: Cameras) {
        let near = self.args.still.common.near.unwrap_or(NEAR);
        self.viewer.set_views(cameras.views, near);
        if let Some(note) = cameras.note {
            self.viewer.say(&note);
        }
    }
}
