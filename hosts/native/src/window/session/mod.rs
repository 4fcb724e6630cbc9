//! The engine's thread: it takes messages and draws frames. Loading and opening a device each get
//! one more thread.

mod backend;
mod cameras;
mod pacer;
mod reload;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use cameras::CameraFiles;
use glam::UVec2;
use pacer::{FramePacer, SystemClock};
use reload::{POLL_PERIOD, Stamps, Watch};
use tidemark_backends::Prepared;
use tidemark_core::cameras::Cameras;
use tidemark_core::loader::Loader;
use tidemark_core::supervisor::{Policy, Supervisor};
use tidemark_core::viewer::{self, Fit, Request, Viewer};
use tidemark_core::{BackendKind, Event, Frame, Readback, RenderError, Runtime, Wait, fnv1a};

use super::requests::{RequestSender, WindowRequest};
use crate::cli::{CommonArgs, ViewArgs};
use crate::files::{Files, PROGRESS_BYTES, free_picture_name};
use crate::output::Outputs;
use crate::subject::Subject;

/// Under `--frames` the clock moves by this, so that the last frame can be repeated.
const FIXED_STEP: Duration = Duration::from_micros(16_667);
/// The most parts that are decoded at once.
const MAX_LOADS: usize = 6;

pub(crate) struct Plan<'a> {
    pub(crate) args: &'a ViewArgs,
    pub(crate) files: &'a Files,
    pub(crate) subject: Subject,
    pub(crate) cameras: Option<Cameras>,
    pub(crate) backend: Prepared,
    pub(crate) dump: Option<Outputs>,
}

pub(super) enum Message {
    Event(Event, Instant),
    Window {
        size: UVec2,
        scale: f64,
        period: Duration,
        is_hidden: bool,
    },
    Open(PathBuf),
    /// A load's job has ended, so the loader may have a result.
    JobEnded,
    /// The same for a level of detail.
    LoadEnded,
    /// The next backend that would open, and why any before it would not.
    Opened(Prepared, Vec<RenderError>),
    Quit,
}

struct Loaded {
    /// With the file of its first scan, and the files to watch if it is a scene file.
    subject: Result<(viewer::Subject, Option<String>, Option<Stamps>)>,
    origin: Origin,
}

/// Why a subject is loaded.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    CommandLine,
    Drop,
    /// The one on show has been saved. The command line's options apply if they did before.
    Reload {
        has_options: bool,
    },
}

struct Session<'a> {
    args: &'a ViewArgs,
    files: &'a Files,
    window: &'a RequestSender,
    messages: Sender<Message>,
    viewer: Viewer,
    frame: Frame,
    title: String,
    start: Instant,
    /// The display's time for one frame.
    period: Duration,
    is_hidden: bool,
    /// It has one key, so each load supersedes the last.
    loader: Loader<(), Loaded>,
    /// Those of the command line, until its subject is shown.
    first_cameras: Option<Cameras>,
    camera_files: CameraFiles,
    watch: Option<Watch>,
    /// What the label says of the newest load.
    load_label: String,
    /// The threads that merge levels of detail. A frame would queue behind that in its own.
    load_runtime: Runtime,
    /// Whether the user has asked for a screenshot that is not yet saved.
    owes_screenshot: bool,
    /// Frames since the first subject was opened.
    drawn: Option<u32>,
    /// The backend that was last tried, unless another is being opened.
    tried: Option<BackendKind>,
    /// A backend that was named is pinned, until the user changes it or the subject.
    supervisor: Supervisor,
}

/// Gives a line to print.
pub(super) fn run(
    plan: Plan<'_>,
    window: &RequestSender,
    messages: Sender<Message>,
    inbox: &Receiver<Message>,
) -> Result<Option<String>> {
    let Plan {
        args,
        files,
        subject,
        cameras,
        backend,
        dump,
    } = plan;
    let runtime = args.still.common.threads.runtime()?;
    // Those who ask for a count of frames, or for no vsync, are measuring, and get every frame.
    let never_rests = args.frames.is_some() || args.no_vsync;
    let fit = Fit {
        size: args.still.common.size,
        crisp: args.crisp,
        is_embedded: false,
        never_rests,
    };
    let mut supervisor = Supervisor::new(Policy::WINDOW);
    supervisor.set_pinned(args.still.backend.0.is_some());
    let mut session = Session {
        args,
        files,
        window,
        messages,
        viewer: Viewer::new(Prepared::default().finish(&runtime, None)?, runtime, fit),
        frame: Frame::default(),
        title: String::new(),
        start: Instant::now(),
        period: Duration::ZERO,
        is_hidden: false,
        loader: Loader::default(),
        first_cameras: cameras,
        camera_files: CameraFiles::default(),
        watch: None,
        load_label: String::new(),
        load_runtime: args.still.common.threads.runtime()?,
        owes_screenshot: false,
        drawn: None,
        tried: None,
        supervisor,
    };
    // A count of frames ends in a hash, so each frame waits for all that it wants.
    if args.frames.is_none() {
        session.viewer.stream_in_background();
    }
    session.load(&args.subject, Origin::CommandLine, move || Ok(subject))?;
    session.change_backend(backend)?;
    let summary = session.draw_until_done(inbox)?;
    if let Some(dump) = dump.filter(|_| session.drawn.is_some()) {
        let scene = if summary.is_some() {
            session.viewer.scene()
        } else {
            session.screenshot()?
        };
        dump.write(&session.frame, Path::to_owned, scene.as_ref(), files)?;
    }
    Ok(summary)
}

impl Session<'_> {
    /// Gives the summary of `--frames`, if it got that far.
    fn draw_until_done(&mut self, inbox: &Receiver<Message>) -> Result<Option<String>> {
        let mut pacer = FramePacer::new(SystemClock);
        let mut first_drawn = None;
        loop {
            while let Some(message) = match self.pause() {
                Some(pause) => inbox.recv_timeout(pause).ok(),
                None => pacer.receive(inbox),
            } {
                if !self.handle(message)? {
                    return Ok(None);
                }
            }
            self.reload_if_saved()?;
            if self.rests() {
                self.start_loads()?;
                continue;
            }
            pacer.start_frame(self.frame_period());
            if let Err(error) = self.draw() {
                self.recover(error)?;
            } else if let Some(drawn @ 1..) = self.drawn {
                let elapsed = first_drawn.get_or_insert_with(Instant::now).elapsed();
                if Some(drawn) == self.args.frames {
                    return Ok(Some(self.summary(drawn, elapsed)));
                }
            }
            self.start_loads()?;
            self.save_screenshot_if_due();
            self.show_progress();
            let title = self.viewer.title();
            if title != self.title {
                self.title = title.clone();
                self.window.send(WindowRequest::SetTitle(title));
            }
        }
    }

    /// A count of frames is drawn even in a hidden window.
    fn rests(&self) -> bool {
        self.viewer.is_at_rest() || (self.is_hidden && self.args.frames.is_none())
    }

    /// How long to wait for a message, unless a frame is due.
    fn pause(&self) -> Option<Duration> {
        let for_ever = self.rests().then_some(Duration::MAX);
        let longest = self.watch.as_ref().map_or(Duration::MAX, |_| POLL_PERIOD);
        Some(self.viewer.pause().or(for_ever)?.min(longest))
    }

    /// Gives a thread to each load of levels of detail that may start.
    fn start_loads(&mut self) -> Result<()> {
        let at_once = (self.load_runtime.threads() / 2).clamp(2, MAX_LOADS);
        while let Some(load) = self.viewer.next_load(&self.load_runtime, at_once) {
            self.in_background("streamer", move || {
                (load.job)();
                Message::LoadEnded
            })?;
        }
        for line in self.viewer.take_messages() {
            self.say(&line);
        }
        Ok(())
    }

    /// A GPU's swapchain does the exact waiting, where the display lets it. softbuffer cannot.
    fn frame_period(&self) -> Duration {
        match self.viewer.engine().adapter().backend {
            _ if self.drawn.is_none() => Duration::from_millis(50),
            _ if self.args.no_vsync => Duration::ZERO,
            BackendKind::Cpu => self.period,
            BackendKind::Wgpu | BackendKind::Vulkan => self.period.mul_f64(0.9),
        }
    }

    fn clock(&self, at: Instant) -> Duration {
        if self.args.frames.is_some() {
            FIXED_STEP * self.drawn.unwrap_or(0)
        } else {
            at - self.start
        }
    }

    fn draw(&mut self) -> Result<(), RenderError> {
        let number = self.drawn.map(|drawn| drawn.saturating_add(1));
        let is_last = number.is_some() && number == self.args.frames;
        self.viewer.advance(
            self.args
                .frames
                .map_or(self.start.elapsed(), |_| FIXED_STEP * number.unwrap_or(0)),
        );
        self.viewer.submit(if is_last {
            Readback::Pixels
        } else {
            Readback::Nothing
        })?;
        // The first frame is waited for so that it stays out of the frame rate.
        let finishes = is_last || number == Some(1);
        while self.viewer.collect(
            if finishes || self.viewer.engine().is_busy() {
                Wait::Yes
            } else {
                Wait::No
            },
            &mut self.frame,
        )? {}
        self.drawn = number;
        Ok(())
    }

    fn summary(&self, frames: u32, since_first: Duration) -> String {
        let size = self.frame.size;
        let backend = self.viewer.engine().adapter().backend;
        let hash = fnv1a(&self.frame.pixels);
        let mean = since_first
            .checked_div(frames - 1)
            .map(|it| it.as_secs_f64());
        let speed = mean.map_or(String::new(), |mean| {
            format!(": {:.1} fps, {:.3} ms a frame", 1.0 / mean, 1e3 * mean)
        });
        format!("{frames} frames of {size} on {backend}{speed}, frame hash {hash}")
    }

    /// Gives false to quit.
    fn handle(&mut self, message: Message) -> Result<bool> {
        if self.rests() && !matches!(message, Message::Event(..) | Message::LoadEnded) {
            self.viewer.wake(self.clock(Instant::now()));
        }
        match message {
            Message::Event(event, at) => match self.viewer.event(event, self.clock(at)) {
                Some(Request::NextBackend) => self.open_next_backend()?,
                Some(Request::Screenshot) => {
                    self.owes_screenshot = true;
                    self.save_screenshot_if_due();
                }
                None => {}
            },
            Message::Window {
                size,
                scale,
                period,
                is_hidden,
            } => {
                self.period = period;
                self.is_hidden = is_hidden || size.min_element() == 0;
                if size.min_element() > 0 {
                    self.viewer.resize(size, scale);
                }
            }
            Message::Open(path) if tidemark_core::cameras::is_at(&path) => {
                self.drop_cameras(path)?
            }
            Message::Open(path) => {
                self.camera_files.expect_subject();
                let files = self.files.clone();
                let runtime = self.args.still.common.threads.runtime()?;
                let owned = path.clone();
                self.load(&path, Origin::Drop, move || {
                    Subject::find(&owned, &files, &runtime)
                })?;
            }
            Message::JobEnded => {
                if let Some(((), loaded)) = self.loader.poll() {
                    self.show(loaded)?;
                }
                self.poll_cameras();
            }
            Message::LoadEnded => self.start_loads()?,
            Message::Opened(backend, failures) => {
                self.supervisor.set_pinned(false);
                for failure in failures.iter() {
                    self.say(&failure.to_string());
                }
                self.change_backend(backend)?;
            }
            Message::Quit => return Ok(false),
        }
        Ok(true)
    }

    fn show_progress(&mut self) {
        if let Some(progress) = self.loader.progress(&())
            && progress.file_bytes >= PROGRESS_BYTES
        {
            let percent = (100.0 * progress.fraction()).floor();
            self.viewer
                .say_busy(&format!("{}: {percent}%", self.load_label));
        }
    }

    /// A failure ends the run only if nothing has been shown yet.
    fn show(&mut self, loaded: Loaded) -> Result<()> {
        match loaded.subject {
            Ok((subject, scan, stamps)) => {
                self.viewer.advance(self.clock(Instant::now()));
                let is_first = loaded.origin == Origin::CommandLine;
                if let Origin::Reload { has_options } = loaded.origin {
                    self.watch = stamps.map(|it| Watch::new(it, has_options));
                    self.viewer.reopen(subject);
                    return Ok(());
                }
                self.watch = stamps.map(|it| Watch::new(it, is_first));
                self.viewer.open(subject);
                if let Some(cameras) = self.first_cameras.take().filter(|_| is_first) {
                    self.show_cameras(cameras);
                }
                self.follow_subject(scan)?;
                self.drawn = self.drawn.or(Some(0));
                if !is_first {
                    self.supervisor.set_pinned(false);
                }
            }
            Err(error) if self.drawn.is_none() => return Err(error),
            Err(error) => self.say(&format!("{error:#}")),
        }
        Ok(())
    }

    fn say(&mut self, text: &str) {
        crate::warn(text);
        self.viewer.say(text);
    }

    /// Nobody waits for the thread, so quitting is quick.
    fn in_background(
        &self,
        name: &str,
        job: impl FnOnce() -> Message + Send + 'static,
    ) -> Result<()> {
        let messages = self.messages.clone();
        std::thread::Builder::new()
            .name(name.into())
            .spawn(move || _ = messages.send(job()))?;
        Ok(())
    }

    fn load(
        &mut self,
        path: &Path,
        origin: Origin,
        find: impl FnOnce() -> Result<Subject> + Send + 'static,
    ) -> Result<()> {
        let name = path
            .file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy()
            .into_owned();
        self.load_label = format!("loading {name}");
        self.viewer.say_busy(&self.load_label);
        let CommonArgs { budget, memory, .. } = self.args.still.common;
        let streams = self.args.frames.is_none();
        let path = path.to_owned();
        let job = self.loader.start((), move |monitor| {
            let subject = find().and_then(|subject| {
                let stamps = Stamps::of(&path, &subject).filter(|_| streams);
                let Subject { mut scene, library } = subject;
                scene.budget = budget.or(scene.budget);
                scene.memory = memory.or(scene.memory);
                let library = monitor.watch(if streams {
                    library.streaming()
                } else {
                    library
                });
                let scan = scene.first_scan().map(String::from);
                Ok((
                    viewer::Subject::load(&name, scene, library, false)?,
                    scan,
                    stamps,
                ))
            });
            Loaded { subject, origin }
        });
        self.in_background("loader", move || {
            job();
            Message::JobEnded
        })
    }

    fn screenshot(&mut self) -> Result<Option<tidemark_core::scene::Scene>> {
        self.viewer.screenshot(&mut self.frame)?;
        Ok(self.viewer.scene())
    }

    fn save_screenshot_if_due(&mut self) {
        if !self.viewer.is_refining() && std::mem::take(&mut self.owes_screenshot) {
            let line = match self.save_screenshot() {
                Ok(path) => format!("saved {}", path.display()),
                Err(error) => format!("{error:#}"),
            };
            self.say(&line);
        }
    }

    fn save_screenshot(&mut self) -> Result<PathBuf> {
        let scene = self.screenshot()?;
        let path = free_picture_name();
        Outputs::picture(&path)?.write(&self.frame, Path::to_owned, scene.as_ref(), self.files)?;
        Ok(path)
    }
}
