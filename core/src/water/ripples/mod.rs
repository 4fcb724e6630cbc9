//! Ripples on the water: the wave equation in windows of cells, which open wherever the water is
//! touched, and follow what touches it. The equation is linear, so windows that overlap add up.

mod pre_roll;
mod window;

use glam::{DVec2, Vec2};
use tidemark_layout::water::MAX_RIPPLE_WINDOWS;
use window::{CELL_METRES, Window};

use crate::components::Clock;
use crate::{Texture, Versioned};

/// The room that ripples get around what makes them, in metres, and the most with its own radius.
const ROOM: f64 = 1.1;
const MOST_ROOM: f64 = 3.2;
/// The most that ripples move the surface, in metres.
pub(crate) const RIPPLE_REACH: f32 = 0.1;
/// Touches farther from the origin than this are ignored.
pub const MAX_METRES: f64 = 1e12;

/// A splash is a damped oscillator: the hole that a pebble leaves fills, overshoots and fills
/// again. Each swing sends out a ring.
const SPLASH_RADIUS: f32 = 0.085;
/// A splash claims the room of a body of this radius.
const SPLASH_REACH: f64 = 1.1;
const SPLASH_PUSH: f32 = 0.02;
/// The splash's squared angular frequency, in radians a tick, and its damping factor per tick.
const SPLASH_SPRING: f32 = 0.17;
const SPLASH_KEPT: f32 = 0.925;
const SPLASH_TICKS: u32 = 100;

#[derive(Clone, Debug)]
struct Splash {
    at: DVec2,
    push: f32,
    change: f32,
    ticks_left: u32,
}

/// The ripples on one water. `step` advances them.
#[derive(Clone, Debug, Default)]
pub struct Ripples {
    windows: Vec<Window>,
    splashes: Vec<Splash>,
    /// The index of the last splash's window.
    tapped: Option<usize>,
    /// The run that is about to replace this one, while `is_pre_rolling`. Otherwise it only keeps
    /// its memory.
    pre_roll: Option<Box<Self>>,
    is_pre_rolling: bool,
}

impl Ripples {
    /// Drops a pebble at a point (x, z).
    pub fn drop_pebble(&mut self, at: DVec2) {
        if let Some(index) = self.claim_index(at, SPLASH_REACH) {
            self.tapped = Some(index);
            self.windows[index].derive_field();
            self.splashes.push(Splash {
                at,
                push: -SPLASH_PUSH,
                change: 0.0,
                ticks_left: SPLASH_TICKS,
            });
        }
        if let Some(pre_roll) = self.pre_roll_mut() {
            pre_roll.drop_pebble(at);
        }
    }

    /// Each window's height, its slopes along x and z, and its Laplacian; with the point (x, z) at
    /// which the window starts. That of the last pebble comes first.
    pub fn fields(&self) -> impl Iterator<Item = (&Versioned<Texture>, DVec2)> {
        let (before, rest) = self.windows.split_at(self.tapped.unwrap_or(0));
        let windows = rest.iter().chain(before);
        windows.filter(|it| it.ticks_left > 0).map(Window::field)
    }

    /// The first of [`fields`](Self::fields). `None` while the water is calm.
    pub fn field(&self) -> Option<(&Versioned<Texture>, DVec2)> {
        self.fields().next()
    }

    fn awake(&self) -> impl Iterator<Item = &Window> {
        self.windows.iter().filter(|it| it.ticks_left > 0)
    }

    fn awake_mut(&mut self) -> impl Iterator<Item = &mut Window> {
        self.windows.iter_mut().filter(|it| it.ticks_left > 0)
    }

    pub(super) fn height_at(&self, point: DVec2) -> f32 {
        self.awake().map(|it| it.sample(&it.heights, point)).sum()
    }

    pub(super) fn slope_at(&self, point: DVec2) -> Vec2 {
        let rise = |axis: DVec2| {
            let step = axis * f64::from(CELL_METRES);
            self.height_at(point + step) - self.height_at(point - step)
        };
        Vec2::new(rise(DVec2::X), rise(DVec2::Y)) / (2.0 * CELL_METRES)
    }

    /// In metres a second.
    pub(super) fn rise_at(&self, point: DVec2) -> f32 {
        let speeds = self.awake().map(|it| it.sample(&it.speeds, point));
        speeds.sum::<f32>() * Clock::TICKS_PER_SECOND as f32
    }

    /// The window for something of this radius that touches the water in this tick. `None` if all
    /// are busy elsewhere.
    pub(crate) fn claim(&mut self, at: DVec2, radius: f64) -> Option<&mut Window> {
        let index = self.claim_index(at, radius)?;
        Some(&mut self.windows[index])
    }

    fn claim_index(&mut self, at: DVec2, radius: f64) -> Option<usize> {
        if !at.abs().cmplt(DVec2::splat(MAX_METRES)).all() {
            return None;
        }
        let cell = (at / f64::from(CELL_METRES)).floor().as_i64vec2();
        let room = ((radius + ROOM).min(MOST_ROOM) / f64::from(CELL_METRES)) as i64;
        let cells = [cell - room, cell + room];
        let awake = self
            .windows
            .iter()
            .zip(0..)
            .filter(|(it, _)| it.ticks_left > 0);
        let shifts =
            awake.filter_map(|(it, index)| Some((it.shift_for(cells)?.length_squared(), index)));
        let index = match shifts.min() {
            Some((_, index)) => index,
            None => {
                let index = self.spare_index()?;
                self.windows[index].open(cell);
                index
            }
        };
        self.windows[index].claim(cells);
        Some(index)
    }

    /// A calm window, or else a new one, or else the one that has been left alone for longest.
    fn spare_index(&mut self) -> Option<usize> {
        let count = self.windows.len();
        if self.awake().count() == count && count < MAX_RIPPLE_WINDOWS as usize {
            self.windows.push(Window::default());
        }
        let spare = self.windows.iter().zip(0..).filter(|(it, _)| it.is_spare());
        spare
            .map(|(it, index)| (it.ticks_left, index))
            .min()
            .map(|(_, index)| index)
    }

    /// Whether a pebble has fallen since the start: the one thing that seeking cannot replay.
    pub(crate) fn was_tapped(&self) -> bool {
        self.tapped.is_some()
    }

    pub(crate) fn is_calm(&self) -> bool {
        self.awake().next().is_none()
    }

    /// Advances by `ticks` with nothing touching the water.
    pub(crate) fn run_alone(&mut self, ticks: u64) {
        for _ in 0..ticks {
            if self.is_calm() {
                break;
            }
            self.tick();
        }
    }

    /// Call [`derive_fields`](Self::derive_fields) after the last of a run of ticks.
    pub(crate) fn tick(&mut self) {
        let mut splashes = std::mem::take(&mut self.splashes);
        splashes.retain_mut(|splash| {
            if let Some(index) = self.claim_index(splash.at, SPLASH_REACH) {
                self.tapped = Some(index);
                self.windows[index].press(splash.at, SPLASH_RADIUS, splash.push);
            }
            splash.change = SPLASH_KEPT * (splash.change - SPLASH_SPRING * splash.push);
            splash.push += splash.change;
            splash.ticks_left -= 1;
            splash.ticks_left > 0
        });
        self.splashes = splashes;
        self.awake_mut().for_each(Window::tick);
    }

    pub(crate) fn derive_fields(&mut self) {
        self.awake_mut().for_each(Window::derive_field);
    }
}
