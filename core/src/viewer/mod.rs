//! An [`Engine`] as a person uses it: the keys, the label, and the size of the frames. A window or
//! a page adds only its events, its clock and its files.

mod budget;
mod detail;
mod input;
mod remote;
mod resolution;
mod rest;
mod status;
mod subject;
mod views;

use std::collections::VecDeque;
use std::time::Duration;

use detail::Detail;
use glam::{UVec2, Vec2};
pub use remote::ViewState;
use resolution::DynamicResolution;
use rest::Rest;
use status::Status;
pub use subject::Subject;
use views::Views;

use crate::cameras::View;
use crate::components::{Camera, Clock, camera_entity, omissions, single};
use crate::scene::{Library, Scene};
use crate::streaming::Load;
use crate::{
    Backend, Engine, Frame, Label, Readback, RenderError, Runtime, Screen, Size, Target, Versioned,
    Wait, one_line,
};

/// After a longer stall the world carries on from where it was.
const MAX_STEP: Duration = Duration::from_secs(1);

/// What the user has asked for that only the host can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Change to the next backend.
    NextBackend,
    /// Save a [`Viewer::screenshot`], once the viewer is no longer [refining](Viewer::is_refining).
    /// An [embedded](Fit::is_embedded) viewer's last frame is then at the full size, so its host
    /// may save that instead.
    Screenshot,
}

/// How frames are fitted to the screen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    /// The size of every frame. Without one, dynamic resolution holds 30 frames a second, and an
    /// idle view is drawn at the screen's size.
    pub size: Option<Size>,
    /// Whether scaling is nearest-neighbour.
    pub crisp: bool,
    /// Whether the host scales the frames and shows the [label](Viewer::label) itself, as a page
    /// does.
    pub is_embedded: bool,
    /// Whether a still view is redrawn continuously, as it is for a measurement.
    pub never_rests: bool,
}

/// A frame that has been submitted and not collected.
struct InFlight {
    /// The point whose depth is wanted, as a fraction of the frame, and the camera that saw it.
    pick: Option<(Vec2, Camera)>,
    /// Whether it is larger or finer than a moving view's, and so is left out of the figures.
    is_oversized: bool,
}

/// Shows one subject at a time on a screen.
pub struct Viewer {
    engine: Engine,
    subject: Option<Subject>,
    views: Views,
    fixed_size: Option<Size>,
    is_embedded: bool,
    /// Only a viewer that is not embedded names the function, so a page does not download the font.
    draw_label: Option<fn(&str, f64, UVec2) -> Label>,
    never_rests: bool,
    screen: Screen,
    display_scale: f64,
    resolution: DynamicResolution,
    detail: Detail,
    /// Whether the last frame had less than the full size, or less than all detail.
    is_reduced: bool,
    status: Status,
    rest: Rest,
    /// Whether a button is down.
    is_dragging: bool,
    /// Whether the camera has been moved since the subject was framed.
    is_moved: bool,
    /// What the screen's label says, if it is up to date.
    label_text: Option<String>,
    /// The host's clock, as far as the world has followed it.
    now: Duration,
    last_press: Option<(Vec2, Duration)>,
    /// A point whose depth is wanted, as a fraction of the frame.
    pick: Option<Vec2>,
    in_flight: VecDeque<InFlight>,
}

impl Viewer {
    /// It shows an empty world until a subject is opened.
    #[inline(always)]
    pub fn new(backend: Box<dyn Backend>, runtime: Runtime, fit: Fit) -> Self {
        let size = fit.size.unwrap_or_default();
        Self {
            engine: Engine::new(hecs::World::new(), size, backend, runtime),
            subject: None,
            views: Views::default(),
            fixed_size: fit.size,
            is_embedded: fit.is_embedded,
            draw_label: if fit.is_embedded {
                None
            } else {
                Some(Label::new)
            },
            never_rests: fit.never_rests,
            screen: Screen {
                crisp: fit.crisp,
                ..Screen::new(size.sides())
            },
            display_scale: 1.0,
            resolution: DynamicResolution::default(),
            is_reduced: false,
            detail: Detail::default(),
            status: Status::default(),
            rest: Rest::default(),
            is_dragging: false,
            is_moved: false,
            label_text: None,
            now: Duration::ZERO,
            last_press: None,
            pick: None,
            in_flight: VecDeque::new(),
        }
    }

    /// The world, the backend's adapter and the size of the last frame.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// For a host that edits the world, or adds systems to it. The viewer draws again.
    pub fn world_mut(&mut self) -> &mut hecs::World {
        self.rest.disturb();
        &mut self.engine.world
    }

    /// Replaces what is shown.
    pub fn open(&mut self, mut subject: Subject) {
        let size = self.full_size();
        subject.widens = self.follows_screen();
        subject.show(&mut self.engine, size);
        self.is_moved = false;
        self.detail.open(&mut self.engine);
        self.subject = Some(subject);
        self.views = Views::default();
        self.pick = None;
        for frame in &mut self.in_flight {
            frame.pick = None;
        }
        self.status.hush();
        if let Some(line) = omissions(&self.engine.world) {
            self.say(&line);
        }
        self.rest.disturb();
        self.status.restart();
    }

    /// Replaces what is shown by a later version of it. The camera and the clock go on as they
    /// were, each unless its settings have changed.
    pub fn reopen(&mut self, mut subject: Subject) {
        let Some(old) = self.subject.take() else {
            return self.open(subject);
        };
        let mut old_world = std::mem::take(&mut self.engine.world);
        let views = std::mem::take(&mut self.views);
        let is_moved = self.is_moved;
        let start = subject.start;
        let keeps_camera = subject.given_camera == old.given_camera;
        let clock = single::<Clock>(&old_world).filter(|_| start == old.start);
        subject.start = clock.map_or(start, |clock| clock.elapsed);
        self.open(subject);
        if let Some(subject) = &mut self.subject {
            subject.start = start;
        }
        if let Some(clock) = clock {
            self.set_paused(clock.paused);
        }
        self.views = views;
        if keeps_camera
            && let Some(new) = camera_entity(&self.engine.world)
            && let Some(old) = camera_entity(&old_world)
            && let Ok(camera) = old_world.take(old)
        {
            self.engine.world.spawn_at(new, camera);
            self.is_moved = is_moved;
        }
    }

    /// The files of what is shown.
    pub fn library(&self) -> Option<&Library> {
        self.subject.as_ref().map(|subject| &subject.library)
    }

    /// Goes to the first of a camera file's views, and lets keys step through them until another
    /// subject is opened. `near` is in the scan's units, as [`NEAR`](crate::cameras::NEAR) is.
    pub fn set_views(&mut self, views: Vec<View>, near: f64) {
        self.views = Views::new(views, near);
        self.step_view(true);
        self.rest.disturb();
    }

    fn step_view(&mut self, forward: bool) {
        if self.views.is_empty() {
            return self.say("there are no views to step through: drop a camera file here");
        }
        let size = self.full_size();
        self.views.step(forward, &mut self.engine.world, size);
        self.is_moved = true;
    }

    /// Makes frames go on without the levels of detail that they want, from the next subject on.
    /// One without a budget gets one that holds the frame rate, and is refined when the view rests.
    /// The host must then run each [`next_load`](Self::next_load).
    pub fn stream_in_background(&mut self) {
        self.detail.in_background = true;
    }

    /// As [`Streaming::next_load`](crate::streaming::Streaming::next_load).
    pub fn next_load(&mut self, runtime: &Runtime, at_once: usize) -> Option<Load> {
        self.engine.streaming().next_load(runtime, at_once)
    }

    /// Lines on parts that are missing, slow or damaged, each given once, for the host to
    /// [`say`](Self::say).
    pub fn take_messages(&mut self) -> Vec<String> {
        self.engine.streaming().take_messages()
    }

    /// Carries on with another backend.
    pub fn set_backend(&mut self, backend: Box<dyn Backend>) {
        self.engine.set_backend(backend);
        self.in_flight.clear();
        self.resolution = DynamicResolution::default();
        self.rest.disturb();
        self.status.restart();
    }

    /// `size` is in physical pixels, and `display_scale` is physical pixels per logical pixel.
    pub fn resize(&mut self, size: UVec2, display_scale: f64) {
        self.rest.disturb();
        if (size, display_scale) != (self.screen.size, self.display_scale) {
            self.screen.size = size;
            self.display_scale = display_scale;
            self.label_text = None;
        }
        let size = self.full_size();
        let refits = self.follows_screen() && !self.is_moved;
        if let Some(subject) = self.subject.as_mut().filter(|_| refits) {
            subject.refit(&mut self.engine, size);
        }
    }

    /// Whether the framing follows the screen's shape, as it must where a phone is turned.
    fn follows_screen(&self) -> bool {
        self.is_embedded && self.fixed_size.is_none()
    }

    /// As [`Fit::size`].
    pub fn fix_size(&mut self, size: Option<Size>) {
        self.fixed_size = size;
        self.rest.disturb();
    }

    /// Resumes after a pause in which no frames were drawn.
    pub fn wake(&mut self, now: Duration) {
        self.now = now;
        self.status.skip_gap();
        self.rest.disturb();
    }

    /// The backend, the figures, and whatever else has been asked for.
    pub fn label(&self) -> String {
        self.status.text(self.engine.adapter(), !self.is_embedded)
    }

    /// Lines that stay on the label, below the figures.
    pub fn explain(&mut self, text: &str) {
        self.status.explanation = text.into();
        self.rest.disturb();
    }

    /// Puts a line on the label for a few seconds.
    pub fn say(&mut self, text: &str) {
        self.status.say(text, Some(self.engine.runtime().now()));
    }

    /// Puts a line on the label until the next, or until a subject is opened.
    pub fn say_busy(&mut self, text: &str) {
        self.status.say(text, None);
    }

    /// The subject, any view of a camera file, the backend and the frame rate.
    pub fn title(&self) -> String {
        let name = self.subject.as_ref().map(|it| one_line(&it.name));
        let parts = [
            name,
            self.views.name(&self.engine.world).map(one_line),
            Some(self.engine.adapter().backend.to_string()),
            self.status.frame_rate(),
            Some("Tidemark".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" - ")
    }

    /// Whether another frame would show nothing new. The host may then wait until it has something
    /// to tell the viewer.
    pub fn is_at_rest(&self) -> bool {
        self.is_idle() && !self.is_reduced && self.detail.is_settled(&self.engine.world)
    }

    /// How long the host may wait for input or for the end of a load, if the next frame is not due
    /// at once. It should then look for loads to run, and draw unless the viewer is at rest.
    pub fn pause(&self) -> Option<Duration> {
        let pause = self.detail.pause(&self.engine.world, self.is_at_rest());
        pause.filter(|_| self.is_idle() || self.is_refining())
    }

    /// Whether a screenshot has been asked for, and the world stands still until its parts arrive.
    pub fn is_refining(&self) -> bool {
        self.detail.is_refining()
    }

    /// Whether nothing has changed for a while. One frame at the full size then ends the drawing.
    fn is_idle(&self) -> bool {
        !self.never_rests && self.rest.is_idle() && !self.status.has_message()
    }

    /// Advances the world to a time on the host's clock.
    pub fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.now).min(MAX_STEP);
        if !(self.is_refining() && self.detail.needs_prefetch()) {
            self.engine.step(elapsed);
        }
        if let Some(budget) = &mut self.detail.budget {
            budget.advance(elapsed);
        }
        self.rest.watch(&self.engine.world, elapsed);
        self.now = self.now.max(now);
    }

    fn full_size(&self) -> Size {
        self.fixed_size
            .unwrap_or_else(|| Size::fitting(self.screen.size.as_vec2()))
    }

    /// The size of a frame while things move.
    fn moving_size(&self) -> Size {
        self.fixed_size
            .unwrap_or_else(|| self.resolution.size(self.full_size()))
    }

    /// Starts drawing the world's current state, and the screen.
    pub fn submit(&mut self, readback: Readback) -> Result<(), RenderError> {
        let is_refining = self.is_idle() || self.is_refining();
        let is_refined = is_refining && self.detail.is_ready(&self.engine.world, self.now);
        let size = if is_refined {
            self.full_size()
        } else {
            self.moving_size()
        };
        self.engine.size = size;
        self.detail
            .prepare(&mut self.engine, is_refining, is_refined);
        let full_size = self.full_size();
        self.views.refit(&mut self.engine.world, full_size);
        self.status.view = self.views.describe(&self.engine.world);
        self.status.idle_size = self.is_idle().then_some(size);
        self.status.scans = self.detail.describe(&self.engine.world);
        if let Some(draw_label) = self.draw_label
            && let text = self.label()
            && self.label_text.as_ref() != Some(&text)
        {
            self.screen.label =
                Versioned::new(draw_label(&text, self.display_scale, self.screen.size));
            self.label_text = Some(text);
        }
        let screen = if self.is_embedded {
            Screen::new(size.sides())
        } else {
            self.screen.clone()
        };
        let readback = if self.pick.is_some() {
            Readback::PixelsAndDepth
        } else {
            readback
        };
        self.engine.submit(Target::Window(screen, readback))?;
        self.rest.count_frame();
        self.detail.record(&self.engine.world);
        self.is_reduced = size != self.full_size() || self.detail.is_reduced(&self.engine.world);
        let pick = self.pick.take().zip(single(&self.engine.world));
        self.in_flight.push_back(InFlight {
            pick,
            is_oversized: size != self.moving_size()
                || (is_refining && self.status.scans.is_some()),
        });
        Ok(())
    }

    /// As [`Engine::collect`].
    pub fn collect(&mut self, wait: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        if !self.engine.collect(wait, frame)? {
            return Ok(false);
        }
        let Some(InFlight { pick, is_oversized }) = self.in_flight.pop_front() else {
            return Ok(true);
        };
        if is_oversized {
            self.status.skip_gap();
        } else {
            self.measure(frame);
        }
        if let Some((part, camera)) = pick {
            self.orbit_about(part, &camera, frame);
        }
        Ok(true)
    }

    fn measure(&mut self, frame: &Frame) {
        if self.status.has_message() {
            self.rest.disturb();
        }
        let time = self.status.record(frame, self.engine.runtime().now());
        let (wanted, full) = (self.moving_size(), self.full_size());
        let Some(mut load) = time.and_then(|it| self.resolution.record(wanted, frame.size, it))
        else {
            return;
        };
        if let Some(budget) = &mut self.detail.budget {
            load = budget.approach_usual(load);
        }
        let is_handled = self.fixed_size.is_none() && self.resolution.adjust(full, load);
        if let Some(budget) = self.detail.budget.as_mut().filter(|_| !is_handled) {
            budget.absorb(load);
        }
    }

    /// Draws the present view at the full size, refined, and without the label. It waits for any
    /// parts that the last frame has not already waited for.
    pub fn screenshot(&mut self, frame: &mut Frame) -> Result<(), RenderError> {
        while self.collect(Wait::Yes, frame)? {}
        self.engine.size = self.full_size();
        self.detail.draw_refined(&mut self.engine, frame)
    }

    /// The scene whose still is the present view, at the size of the last frame.
    pub fn scene(&self) -> Option<Scene> {
        self.subject.as_ref()?;
        let mut scene = Scene::snapshot(&self.engine.world, self.engine.size).ok()?;
        scene
            .budget
            .take_if(|_| self.detail.is_exact(&self.engine.world));
        Some(scene)
    }
}
