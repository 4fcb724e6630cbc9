//! What a site's own code reads and sets of the viewer.

use glam::{DVec3, Vec2};
use js_sys::{Array, Function};
use tidemark_core::scan::UpAxis;
use tidemark_core::scene::spawned_entities;
use tidemark_core::viewer::Viewer;
use wasm_bindgen::prelude::*;

use crate::files::{self, Blobs};
use crate::{Host, duration};

fn point(numbers: Option<Vec<f64>>) -> Result<Option<DVec3>, JsError> {
    let coordinates = numbers.map(<[f64; 3]>::try_from).transpose();
    let coordinates = coordinates.map_err(|_| JsError::new("a point has three numbers"))?;
    Ok(coordinates.map(DVec3::from))
}

/// An uncompressed `iTXt` chunk of a PNG, with no language.
fn text_chunk(keyword: &str, text: &str) -> Vec<u8> {
    let data = format!("{keyword}\0\0\0\0\0{text}");
    let body = [b"iTXt", data.as_bytes()].concat();
    let mut crc = flate2::Crc::new();
    crc.update(&body);
    let len = (data.len() as u32).to_be_bytes();
    [&len, &body[..], &crc.sum().to_be_bytes()].concat()
}

#[wasm_bindgen]
impl Host {
    /// The characters that do something.
    pub fn keys(&self) -> String {
        Viewer::KEYS.into()
    }

    /// The field of view or NaN, the clock, 1 if that is paused, 1 if the camera has been moved,
    /// and then the coordinates of the eye and of the target.
    pub fn state(&self) -> Vec<f64> {
        let state = self.viewer.state();
        let scalars = [
            state.fov.unwrap_or(f64::NAN),
            state.time.as_secs_f64(),
            state.is_paused.into(),
            state.is_moved.into(),
        ];
        [&scalars[..], state.eye.as_ref(), state.target.as_ref()].concat()
    }

    /// That of the first scan or model.
    pub fn up_axis(&self) -> Option<String> {
        self.viewer.state().up_axis.map(|axis| axis.to_string())
    }

    /// As [`Viewer::look`].
    pub fn look(
        &mut self,
        eye: Option<Vec<f64>>,
        target: Option<Vec<f64>>,
        fov: Option<f64>,
    ) -> Result<(), JsError> {
        Ok(self.viewer.look(point(eye)?, point(target)?, fov)?)
    }

    /// As [`Viewer::reset_view`].
    pub fn reset_view(&mut self) {
        self.viewer.reset_view();
    }

    /// As [`Viewer::set_up_axis`].
    pub fn set_up_axis(&mut self, axis: &str) -> Result<(), JsError> {
        let axis = axis.parse::<UpAxis>();
        let axis = axis.map_err(|_| JsError::new("the up axis can be y, -y, z or -z"))?;
        Ok(self.viewer.set_up_axis(axis)?)
    }

    /// As [`Viewer::set_paused`].
    pub fn set_paused(&mut self, is_paused: bool) {
        self.viewer.set_paused(is_paused);
    }

    /// Sets the clock.
    pub fn seek(&mut self, milliseconds: f64) {
        self.viewer.seek(duration(milliseconds));
    }

    /// As [`Viewer::refine`].
    pub fn refine(&mut self, time: f64) {
        self.viewer.refine(duration(time));
    }

    /// As [`Viewer::show_figures`].
    pub fn show_figures(&mut self, is_shown: bool) {
        self.viewer.show_figures(is_shown);
    }

    /// Puts a line on the label for a few seconds.
    pub fn say(&mut self, text: &str) {
        self.viewer.say(text);
    }

    /// What shows at a pixel of the display: the point's coordinates, its depth, and the name of its
    /// entity if that has one.
    pub fn pick(&self, x: f32, y: f32) -> Option<Array> {
        let hit = self.viewer.pick(Vec2::new(x, y))?;
        let mut entities = spawned_entities(&self.viewer.engine().world).into_iter();
        let name = entities.find_map(|(name, id)| name.filter(|_| Some(id) == hit.entity));
        let numbers = hit.point.extend(hit.depth).to_array().map(JsValue::from);
        Some(numbers.into_iter().chain([name.into()]).collect())
    }

    /// The chunks in which a PNG of the last frame carries its scene. `find` is as for `run_job`.
    pub fn scene_chunks(&self, find: Function) -> Result<Vec<u8>, JsError> {
        let scene = self.viewer.scene();
        let scene = scene.ok_or_else(|| JsError::new("no scene file can name this view"))?;
        let blobs = Blobs {
            find,
            on_read: None,
            decode: None,
        };
        let library = files::library(&self.runtime());
        let texts = files::lend(blobs, || library.png_chunks(&scene, |name| Ok(name.into())))?;
        let chunks = texts
            .iter()
            .flat_map(|(keyword, text)| text_chunk(keyword, text));
        Ok(chunks.collect())
    }
}
