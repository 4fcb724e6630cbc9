//! An [`Engine`] as a person uses it: the keys, the label, and the size of the frames. A window or
//! a page adds only its events, its clock and its files.

mod resolution;
mod rest;
mod status;
mod subject;

use std::collections::VecDeque;
use std::time::Duration;

use glam::{DVec2, UVec2, Vec2};
use resolution::DynamicResolution;
use rest::Rest;
use status::Status;
pub use subject::Subject;

use crate::components::{Camera, Flight, Orbit, TestCard, dropped_splats, single};
use crate::scene::Scene;
use crate::{
    Backend, Button, Engine, Event, Frame, Key, Label, Readback, RenderError, Runtime, Screen,
    Size, Target, Versioned, Wait, one_line, systems,
};

/// After a longer stall the world carries on from where it was.
const MAX_STEP: Duration = Duration::from_secs(1);
/// A press this close to the last, in time and in unscaled pixels, makes a double click.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(400);
const DOUBLE_CLICK_PX: f32 = 5.0;

/// What the user has asked for that only the host can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Change to the next backend.
    NextBackend,
    /// Save a [`Viewer::screenshot`]. An [embedded](Fit::is_embedded) viewer draws its next frame
    /// at the full size, so its host may save that instead.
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
    /// Whether it is larger than dynamic resolution allows, and so is left out of the figures.
    is_oversized: bool,
}

/// Shows one subject at a time on a screen.
pub struct Viewer {
    engine: Engine,
    subject: Option<Subject>,
    fixed_size: Option<Size>,
    is_embedded: bool,
    /// Only a viewer that is not embedded names the function, so a page does not download the font.
    draw_label: Option<fn(&str, f64, UVec2) -> Label>,
    never_rests: bool,
    screen: Screen,
    display_scale: f64,
    resolution: DynamicResolution,
    /// Whether the last frame was smaller than the full size.
    is_reduced: bool,
    /// Whether the host will save the next frame.
    saves_next_frame: bool,
    status: Status,
    rest: Rest,
    /// Whether a button is down.
    is_dragging: bool,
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
            saves_next_frame: false,
            status: Status::default(),
            rest: Rest::default(),
            is_dragging: false,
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
        subject.show(&mut self.engine, size);
        self.subject = Some(subject);
        self.pick = None;
        for frame in &mut self.in_flight {
            frame.pick = None;
        }
        self.status.hush();
        if let Some(line) = dropped_splats(&self.engine.world) {
            self.say(&line);
        }
        self.rest.disturb();
        self.status.restart();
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

    /// The subject, the backend and the frame rate.
    pub fn title(&self) -> String {
        let name = self.subject.as_ref().map(|it| one_line(&it.name));
        let parts = [
            name,
            Some(self.engine.adapter().backend.to_string()),
            self.status.frame_rate(),
            Some("Tidemark".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" - ")
    }

    /// Whether another frame would show nothing new. The host may then wait until it has something
    /// to tell the viewer.
    pub fn is_at_rest(&self) -> bool {
        self.is_idle() && !self.is_reduced
    }

    /// Whether nothing has changed for a while. One frame at the full size then ends the drawing.
    fn is_idle(&self) -> bool {
        !self.never_rests && self.rest.is_idle() && !self.status.has_message()
    }

    /// Advances the world to a time on the host's clock.
    pub fn advance(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.now).min(MAX_STEP);
        self.engine.step(elapsed);
        self.rest.watch(&self.engine.world, elapsed);
        self.now = self.now.max(now);
    }

    /// Takes an event in the screen's pixels, with the time at which it happened. However slow the
    /// frames are, a tap is then still a tap, and a key flies for as long as it was held.
    pub fn event(&mut self, event: Event, time: Duration) -> Option<Request> {
        if matches!(event, Event::PointerMove(_))
            && !self.is_dragging
            && single::<TestCard>(&self.engine.world).is_none()
        {
            return None;
        }
        if self.is_at_rest() {
            self.wake(time);
        }
        self.rest.disturb();
        self.is_dragging = matches!(event, Event::PointerDown(..))
            || (self.is_dragging && !matches!(event, Event::PointerUp(..) | Event::PointerCancel));
        if !matches!(
            event,
            Event::PointerMove(_) | Event::Wheel(_) | Event::Pinch(_)
        ) {
            self.advance(time);
        }
        if matches!(
            event,
            Event::PointerDown(..) | Event::Wheel(_) | Event::Pinch(_)
        ) || matches!(event, Event::KeyDown(key) if Flight::key(key).is_some())
        {
            subject::leave_path(&mut self.engine.world);
        }
        // The controls count pixels, and must not follow dynamic resolution. The test card wants
        // the frame's own.
        let size = if single::<TestCard>(&self.engine.world).is_some() {
            self.engine.size
        } else {
            self.full_size()
        };
        systems::input(
            &mut self.engine.world,
            size,
            event.moved(|at| self.screen.to_picture(size, at)),
        );
        let reach = DOUBLE_CLICK_PX * self.display_scale as f32;
        match event {
            Event::KeyDown(Key::Character(key)) => return self.command(key),
            Event::PointerDown(at, Button::First) => self.press(at, reach, time),
            Event::PointerMove(at) => {
                _ = self
                    .last_press
                    .take_if(|(last, _)| last.distance(at) > reach)
            }
            _ => {}
        }
        None
    }

    fn press(&mut self, at: Vec2, reach: f32, time: Duration) {
        let is_close = |(last, then): (Vec2, Duration)| {
            last.distance(at) <= reach && time.saturating_sub(then) <= DOUBLE_CLICK_TIME
        };
        if self.last_press.replace((at, time)).is_some_and(is_close)
            && single::<Orbit>(&self.engine.world).is_some()
        {
            let part =
                self.screen.to_picture(self.engine.size, at) / self.engine.size.sides().as_vec2();
            self.pick = (part.min_element() >= 0.0 && part.max_element() < 1.0).then_some(part);
        }
    }

    fn command(&mut self, key: char) -> Option<Request> {
        let size = self.full_size();
        match key.to_ascii_lowercase() {
            'b' => return Some(Request::NextBackend),
            'p' => {
                self.saves_next_frame = self.is_embedded;
                return Some(Request::Screenshot);
            }
            'i' => match subject::next_inspection(&mut self.engine.world) {
                Some(inspection) => self.say(&format!("scans show their {inspection}")),
                None => self.status.hush(),
            },
            'l' => self.status.next_detail(),
            'h' | '?' => self.status.lists_keys ^= true,
            'r' => self.subject.as_mut()?.reset_view(&mut self.engine.world),
            'u' => match self
                .subject
                .as_mut()?
                .turn_up_axis(key == 'U', &mut self.engine, size)
            {
                Ok(Some(axis)) => self.say(&format!("the up axis is {axis}")),
                Ok(None) => self.say("only scans and models have an up axis"),
                Err(error) => self.say(&error.to_string()),
            },
            _ => {}
        }
        None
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
        let size = if self.is_idle() || self.saves_next_frame {
            self.full_size()
        } else {
            self.moving_size()
        };
        self.status.idle_size = self.is_idle().then_some(size);
        if let Some(draw_label) = self.draw_label
            && let text = self.label()
            && self.label_text.as_ref() != Some(&text)
        {
            self.screen.label =
                Versioned::new(draw_label(&text, self.display_scale, self.screen.size));
            self.label_text = Some(text);
        }
        self.engine.size = size;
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
        self.is_reduced = size != self.full_size();
        self.saves_next_frame = false;
        let pick = self.pick.take().zip(single(&self.engine.world));
        self.in_flight.push_back(InFlight {
            pick,
            is_oversized: size != self.moving_size(),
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
        if let Some(time) = time.filter(|_| self.fixed_size.is_none()) {
            self.resolution.record(self.full_size(), frame.size, time);
        }
    }

    fn orbit_about(&mut self, part: Vec2, seen_by: &Camera, frame: &Frame) {
        let pixel = (part * frame.size.sides().as_vec2())
            .as_uvec2()
            .min(frame.size.sides() - 1);
        let depth = f64::from(frame.depth[(pixel.y * frame.size.width() + pixel.x) as usize]);
        let ray = seen_by.ray(frame.size, pixel.as_dvec2() + DVec2::splat(0.5))
            / seen_by.focal_px(frame.size);
        for (camera, orbit) in self.engine.world.query_mut::<(&Camera, &mut Orbit)>() {
            if depth.is_finite() {
                orbit.aim(seen_by.eye + ray * depth, camera);
            }
        }
    }

    /// Draws the present view at the full size and without the label.
    pub fn screenshot(&mut self, frame: &mut Frame) -> Result<(), RenderError> {
        while self.collect(Wait::Yes, frame)? {}
        self.engine.size = self.full_size();

        self.engine.draw(Readback::Pixels, frame)
    }

    /// The scene whose still is the present view, at the size of the last frame.
    pub fn scene(&self) -> Option<Scene> {
        self.subject.as_ref()?;
        Scene::snapshot(&self.engine.world, self.engine.size).ok()
    }
}
