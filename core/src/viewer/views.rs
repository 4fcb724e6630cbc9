//! The views of a camera file, which keys step through. Each leaves the camera under first-person
//! controls, so the user can fly on from there.

use hecs::World;

use super::subject::give_flight;
use crate::cameras::{View, in_world};
use crate::components::{Camera, Projection, camera_target, check_camera, single};
use crate::scene::{CameraSettings, Controls};
use crate::{Size, one_line};

/// A camera that is this close to a view, in radians, has not left it.
const STILL_RADIANS: f64 = 1e-6;

#[derive(Default)]
pub(super) struct Views {
    list: Vec<View>,
    /// In the scan's units.
    near: f64,
    shown: Option<Shown>,
}

/// The view that the camera was last put at.
#[derive(Clone, Copy)]
struct Shown {
    index: usize,
    camera: Camera,
    size: Size,
    /// Whether the world cannot be drawn through its lens.
    is_simplified: bool,
}

impl Views {
    pub(super) fn new(list: Vec<View>, near: f64) -> Self {
        Self {
            list,
            near,
            shown: None,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Goes to the next view or the one before, around the ends.
    pub(super) fn step(&mut self, forward: bool, world: &mut World, size: Size) {
        let last = self.list.len().saturating_sub(1);
        let index = match self.shown.map(|it| it.index) {
            Some(index) if forward && index < last => index + 1,
            Some(index) if !forward && index > 0 => index - 1,
            _ if forward => 0,
            _ => last,
        };
        self.show(index, world, size);
    }

    /// Fits the view to a frame that has changed its size, unless the camera has left it.
    pub(super) fn refit(&mut self, world: &mut World, size: Size) {
        if let Some(shown) = self.shown
            && shown.size != size
            && shown.is_current(world)
        {
            self.show(shown.index, world, size);
        }
    }

    fn show(&mut self, index: usize, world: &mut World, size: Size) {
        let Some(view) = self.list.get(index) else {
            return;
        };
        let before = single::<Camera>(world).unwrap_or_default();
        let mut camera = fitted(view, size).camera(size);
        camera.near = self.near;
        camera.order = before.order;
        camera = in_world(world, camera);
        let is_simplified = check_camera(&camera, world).is_err();
        if is_simplified {
            camera.projection = Projection::Pinhole;
        }
        // The distance to the target sets the speed of flight, which stays as it was.
        let distance = before.eye.distance(camera_target(world));
        let target = camera.eye + camera.world_from_camera.z_axis * distance;
        let Ok(mut settings) = CameraSettings::of(&camera, target, size) else {
            return;
        };
        settings.controls = Controls::Fly;
        settings.spawn(world, size, true);
        give_flight(world);
        self.shown = Some(Shown {
            index,
            camera,
            size,
            is_simplified,
        });
    }

    /// A line for the label.
    pub(super) fn describe(&self, world: &World) -> Option<String> {
        let shown = self.shown?;
        let verb = if shown.is_current(world) {
            "view"
        } else {
            "left view"
        };
        let name = one_line(&self.list[shown.index].name);
        let mut line = format!("{verb} {} of {}: {name}", shown.index + 1, self.list.len());
        if shown.is_simplified {
            line += " · as a pinhole";
        }
        Some(line + " · [ ] for others")
    }

    /// The name of the view that the camera is at.
    pub(super) fn name(&self, world: &World) -> Option<&str> {
        let shown = self.shown.filter(|it| it.is_current(world))?;
        Some(&self.list[shown.index].name)
    }
}

impl Shown {
    fn is_current(&self, world: &World) -> bool {
        let now = single::<Camera>(world).unwrap_or_default();
        let reach = STILL_RADIANS * now.eye.distance(camera_target(world));
        let axes = self.camera.world_from_camera;
        now.eye.distance(self.camera.eye) <= reach
            && now.world_from_camera.abs_diff_eq(axes, STILL_RADIANS)
    }
}

/// A view whose photo just fits in the middle of a frame. The rest of the frame sees past its edges.
fn fitted(view: &View, size: Size) -> View {
    let frame = size.sides().as_dvec2();
    let photo = view.size.as_dvec2();
    let scale = (frame / photo).min_element();
    View {
        size: size.sides(),
        focal_px: view.focal_px * scale,
        principal_px: (view.principal_px - photo / 2.0) * scale + frame / 2.0,
        ..view.clone()
    }
}
