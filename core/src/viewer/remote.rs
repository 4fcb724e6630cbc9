//! What a host's own code reads and sets of a viewer, where a person would use keys and a pointer.

use std::time::Duration;

use glam::{DVec3, Vec2};

use super::{Viewer, subject};
use crate::components::{Camera, Clock, camera_target, single};
use crate::pick::{self, Hit};
use crate::scan::UpAxis;
use crate::scene::{CameraSettings, Scene, SceneError};

/// Where a viewer looks, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewState {
    /// The camera's position.
    pub eye: DVec3,
    /// The point that it looks at.
    pub target: DVec3,
    /// Its vertical field of view in degrees, if it has one.
    pub fov: Option<f64>,
    /// Whether the user or the host has moved it since the subject was framed.
    pub is_moved: bool,
    /// That of the first scan or model.
    pub up_axis: Option<UpAxis>,
    /// The world's clock.
    pub time: Duration,
    /// Whether that stands still.
    pub is_paused: bool,
}

impl Viewer {
    /// Where it looks, and when.
    pub fn state(&self) -> ViewState {
        let world = &self.engine.world;
        let camera = single::<Camera>(world).unwrap_or_default();
        let clock = single::<Clock>(world).unwrap_or_default();
        ViewState {
            eye: camera.eye,
            target: camera_target(world),
            fov: camera.fov().map(f64::to_degrees),
            is_moved: self.is_moved,
            up_axis: subject::up_axis(world),
            time: clock.elapsed,
            is_paused: clock.paused,
        }
    }

    /// Moves the camera, which then has no motion of its own until the view is reset. `fov` is in
    /// degrees. What is left out stays.
    pub fn look(
        &mut self,
        eye: Option<DVec3>,
        target: Option<DVec3>,
        fov: Option<f64>,
    ) -> Result<(), SceneError> {
        let now = self.state();
        let mut scene = Scene {
            camera: CameraSettings {
                eye: eye.or(Some(now.eye)),
                target: target.or(Some(now.target)),
                path: Vec::new(),
                ..single(&self.engine.world).unwrap_or_default()
            },
            size: self.full_size(),
            ..Scene::default()
        };
        if fov.is_some() {
            scene.camera.forget_focal_length();
            scene.camera.fov = fov;
        }
        scene.camera.turn = None;
        scene.camera.sway = false;
        scene.check()?;
        scene.spawn_camera(self.world_mut(), true);
        subject::give_flight(&mut self.engine.world);
        self.is_moved = true;
        Ok(())
    }

    /// Puts the camera back where it started.
    pub fn reset_view(&mut self) {
        if let Some(subject) = &mut self.subject {
            subject.reset_view(&mut self.engine.world);
        }
        self.is_moved = false;
        self.rest.disturb();
    }

    /// Stands every scan and model on this axis of its file, and frames them again.
    pub fn set_up_axis(&mut self, axis: UpAxis) -> Result<(), SceneError> {
        self.turn_up_axes(|_| axis)
    }

    /// `turn` gives each new axis, from the index of the old one in [`UpAxis::ALL`].
    pub(super) fn turn_up_axes(
        &mut self,
        turn: impl Fn(usize) -> UpAxis,
    ) -> Result<(), SceneError> {
        let size = self.full_size();
        if let Some(subject) = &mut self.subject {
            subject.turn_up_axes(&turn, &mut self.engine, size)?;
        }
        self.reset_view();
        Ok(())
    }

    /// Stops the clock, or lets it go on.
    pub fn set_paused(&mut self, is_paused: bool) {
        for clock in self.world_mut().query_mut::<&mut Clock>() {
            clock.paused = is_paused;
        }
    }

    /// Sets the clock.
    pub fn seek(&mut self, time: Duration) {
        self.engine.seek(time);
        self.rest.disturb();
    }

    /// What shows at a point, in the screen's pixels.
    pub fn pick(&self, at: Vec2) -> Option<Hit> {
        let size = self.full_size();
        let at = self.screen.to_picture(size, at);
        pick::pick(&self.engine.world, size, at.as_dvec2())
    }

    /// Asks for a frame at the full size and in full detail, as for a screenshot. It has been drawn
    /// once the viewer is no longer [refining](Self::is_refining).
    pub fn refine(&mut self, now: Duration) {
        self.detail.await_screenshot(self.is_embedded, now);
        self.rest.disturb();
    }

    /// Whether the label has the backend and its figures, or only messages.
    pub fn show_figures(&mut self, is_shown: bool) {
        self.status.show_figures(is_shown);
        self.rest.disturb();
    }
}
