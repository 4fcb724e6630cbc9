//! What a viewer does with keys, presses and drags.

use std::time::Duration;

use glam::{DVec2, Vec2};

use super::{Request, Viewer, subject};
use crate::components::{Camera, Flight, Orbit, TestCard, single};
use crate::scan::UpAxis;
use crate::{Button, Event, Frame, Key, systems};

/// A press this close to the last, in time and in unscaled pixels, makes a double click.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(400);
const DOUBLE_CLICK_PX: f32 = 5.0;

impl Viewer {
    /// The characters that do something, in either case. The arrows do too.
    pub const KEYS: &str = "wasdqe nbpi[].,lh?ru";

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
            self.is_moved = true;
        }
        self.is_moved |= matches!(
            event,
            Event::KeyDown(Key::Up | Key::Down | Key::Left | Key::Right)
        );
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
        match key.to_ascii_lowercase() {
            'n' => {
                let line = subject::next_animation(&mut self.engine);
                self.say(&line);
            }
            'b' => return Some(Request::NextBackend),
            'p' => {
                self.detail.await_screenshot(self.is_embedded, self.now);
                return Some(Request::Screenshot);
            }
            'i' => match subject::next_inspection(&mut self.engine.world) {
                Some(inspection) => self.say(&format!("scans show their {inspection}")),
                None => self.status.hush(),
            },
            ']' | '.' => self.step_view(true),
            '[' | ',' => self.step_view(false),
            'l' => self.status.next_detail(),
            'h' | '?' => self.status.lists_keys ^= true,
            'r' => self.reset_view(),
            'u' => {
                let old = subject::up_axis(&self.engine.world);
                let Some(old) = UpAxis::ALL.iter().position(|&it| Some(it) == old) else {
                    self.say("only scans and models have an up axis");
                    return None;
                };
                // The list has each axis beside its opposite, and y before z.
                let turn = if key == 'U' { 2 } else { 1 };
                match self.turn_up_axes(|old| UpAxis::ALL[old ^ turn]) {
                    Ok(()) => self.say(&format!("the up axis is {}", UpAxis::ALL[old ^ turn])),
                    Err(error) => self.say(&error.to_string()),
                }
            }
            _ => {}
        }
        None
    }

    pub(super) fn orbit_about(&mut self, part: Vec2, seen_by: &Camera, frame: &Frame) {
        let pixel = (part * frame.size.sides().as_vec2())
            .as_uvec2()
            .min(frame.size.sides() - 1);
        let depth = f64::from(frame.depth[(pixel.y * frame.size.width() + pixel.x) as usize]);
        let offset = seen_by.offset_at(frame.size, pixel.as_dvec2() + DVec2::splat(0.5), depth);
        for (camera, orbit) in self.engine.world.query_mut::<(&Camera, &mut Orbit)>() {
            if depth.is_finite() {
                orbit.aim(seen_by.eye + offset, camera);
            }
        }
    }
}
