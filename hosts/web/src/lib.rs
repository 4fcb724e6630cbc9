//! The web host's Rust half: a `Viewer` for `page/engine.js` to drive, in a worker.

#![cfg(target_arch = "wasm32")]
#![forbid(unsafe_code)]

mod contacts;
mod files;
mod jobs;
mod remote;
mod threads;

use std::time::Duration;

use glam::{UVec2, Vec2};
use js_sys::Uint8ClampedArray;
use tidemark_core::cameras::{Cameras, NEAR};
use tidemark_core::formats::{Cause, LoadError};
use tidemark_core::loader::{Loader, Monitor, Progress};
use tidemark_core::scene::SceneError;
use tidemark_core::supervisor::{Policy, Recovery, Supervisor};
use tidemark_core::viewer::{Fit, Request, Subject, Viewer};
use tidemark_core::{
    BackendKind, Button, Event, Frame, Key, Readback, RenderError, Runtime, Size, Wait, apps,
};
use tidemark_cpu::CpuBackend;
use tidemark_gpu::GpuBackend;
use tidemark_wgpu::WgpuDevice;
use wasm_bindgen::prelude::*;

/// A WebGPU device that presents in a canvas.
#[wasm_bindgen]
pub struct Gpu(WgpuDevice);

#[wasm_bindgen]
impl Gpu {
    /// Opens the fastest adapter.
    pub async fn open(canvas: web_sys::OffscreenCanvas) -> Result<Gpu, JsError> {
        let mut device = tidemark_wgpu::adapters().await?[0].open().await?;
        device.attach_target(wgpu::SurfaceTarget::OffscreenCanvas(canvas), true)?;
        Ok(Self(device))
    }
}

/// A viewer, on the CPU at first. Times are milliseconds on any one clock.
#[wasm_bindgen]
pub struct Host {
    viewer: Viewer,
    frame: Frame,
    supervisor: Supervisor,
    /// It has one key, so each load supersedes the last.
    loader: Loader<(), Result<Loaded, String>>,
    /// What its last job gave, until that is shown.
    loaded: Option<Result<Loaded, String>>,
    /// The threads that decode files.
    load_runtime: Runtime,
}

enum Loaded {
    Subject(Box<Subject>),
    Cameras(Cameras),
}

fn duration(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default()
}

/// Says what to do about a file that is too large.
fn explain(error: SceneError) -> String {
    match error {
        SceneError::File(LoadError {
            name,
            cause: Cause::OutOfMemory(_) | Cause::TooMany(_),
        }) => format!(
            "{name}: it does not fit in the memory that this browser gives a page. A scan of any \
             size streams after `tidemark convert FILE -o FOLDER/lod-meta.json`"
        ),
        _ => error.to_string(),
    }
}

/// An error for JavaScript. It is named "FallBack" if the CPU is to carry on.
fn backend_failure(cause: &str, recovery: Recovery) -> js_sys::Error {
    let error = js_sys::Error::new(cause);
    if recovery == Recovery::FallBack {
        error.set_name("FallBack");
    }
    error
}

#[wasm_bindgen]
impl Host {
    /// Each of the other `threads - 1` must then call `help`.
    #[wasm_bindgen(constructor)]
    pub fn new(threads: usize) -> Result<Self, JsError> {
        let runtime = threads::runtime(threads)?;
        let fit = Fit {
            is_embedded: true,
            ..Fit::default()
        };
        let backend = Box::new(CpuBackend::new(runtime.clone()));
        let mut viewer = Viewer::new(backend, runtime.clone(), fit);
        viewer.stream_in_background();
        Ok(Self {
            loader: Loader::default(),
            loaded: None,
            load_runtime: runtime,
            viewer,
            frame: Frame::default(),
            supervisor: Supervisor::new(Policy::PAGE),
        })
    }

    fn runtime(&self) -> Runtime {
        self.viewer.engine().runtime().clone()
    }

    /// Carries on with a GPU, or with none on the CPU.
    pub fn set_backend(&mut self, gpu: Option<Gpu>) {
        self.viewer.set_backend(match gpu {
            Some(Gpu(device)) => Box::new(GpuBackend::new(Box::new(device), self.runtime())),
            None => Box::new(CpuBackend::new(self.runtime())),
        });
    }

    /// The error for a backend that would not open, named as those of `draw` are.
    pub fn open_failed(&self, is_gpu: bool, cause: &str) -> js_sys::Error {
        let backend = if is_gpu {
            BackendKind::Wgpu
        } else {
            BackendKind::Cpu
        };
        backend_failure(cause, self.supervisor.open_failed(backend))
    }

    /// Gives loads a pool of their own, so that frames do not queue behind them. Each of its
    /// `threads - 1` helpers must then call `help`.
    pub fn add_load_pool(&mut self, threads: usize) -> Result<(), JsError> {
        self.load_runtime = threads::runtime(threads)?;
        Ok(())
    }

    /// Starts loading an app or a file, in a job that some worker must then give to `run_job` by
    /// its `id`. With `still`, the clock stands at those seconds, as it does at a picture's own.
    /// `budget` and `memory` replace the scene's own.
    pub fn start_load(
        &mut self,
        id: u32,
        name: String,
        is_app: bool,
        still: Option<f64>,
        budget: Option<u32>,
        memory: Option<u32>,
    ) {
        let library = files::library(&self.load_runtime);
        let job = self.loader.start((), move |monitor| {
            let library = monitor.watch(library);
            let mut scene = if is_app {
                apps::named(&name).map_err(|error| error.to_string())?
            } else {
                library.scene(&name).map_err(|error| error.to_string())?
            };
            files::ask_for_all(&scene).map_err(|error| error.to_string())?;
            let is_still = still.is_some() || name.to_ascii_lowercase().ends_with(".png");
            scene.time = still.unwrap_or(scene.time);
            scene.budget = budget.or(scene.budget);
            scene.memory = memory.or(scene.memory);
            let subject = Subject::load(&name, scene, library, is_still).map_err(explain)?;
            Ok(Loaded::Subject(Box::new(subject)))
        });
        jobs::leave(id, job, Monitor::default());
    }

    /// As `start_load`, for the camera file of the scan that is shown. The job may ask for that
    /// scan too.
    pub fn start_cameras(&mut self, id: u32, name: String, scan: String) {
        let job = self.loader.start((), move |_| {
            let cameras = files::cameras(&name, &scan).map_err(|error| error.to_string())?;
            Ok(Loaded::Cameras(cameras))
        });
        jobs::leave(id, job, Monitor::default());
    }

    /// Starts the next load of a level of detail, unless `at_once` are under way, as a job for
    /// `run_job`. Gives the name of the first file that it will ask for, which is empty if none.
    pub fn start_part(&mut self, id: u32, at_once: usize) -> Option<String> {
        // The frames' helpers must stay free.
        let load = self.viewer.next_load(&Runtime::default(), at_once);
        for line in self.viewer.take_messages() {
            self.viewer.say(&line);
        }
        let load = load?;
        jobs::leave(id, load.job, load.monitor);
        Some(load.file.unwrap_or_default())
    }

    /// Cancels the load, if there is one.
    pub fn cancel_load(&mut self) {
        self.loader.cancel(&());
        self.loaded = None;
    }

    /// How much of its present file the load has read, from 0 to 1.
    pub fn load_progress(&self) -> Option<f64> {
        self.loader.progress(&()).map(Progress::fraction)
    }

    fn poll(&mut self) {
        if let Some(((), loaded)) = self.loader.poll() {
            self.loaded = Some(loaded);
        }
    }

    /// Whether what has been loaded needs `install_contacts` before it is shown.
    pub fn needs_contacts(&mut self) -> bool {
        self.poll();
        matches!(&self.loaded, Some(Ok(Loaded::Subject(subject))) if subject.has_floats())
    }

    /// Shows what has been loaded, if the job has ended.
    pub fn finish_load(&mut self) -> Result<(), JsError> {
        self.poll();
        let Some(loaded) = self.loaded.take() else {
            return Ok(());
        };
        match loaded.map_err(|cause| JsError::new(&cause))? {
            Loaded::Subject(subject) => self.viewer.open(*subject),
            Loaded::Cameras(cameras) => {
                self.viewer.set_views(cameras.views, NEAR);
                if let Some(note) = cameras.note {
                    self.viewer.say(&note);
                }
            }
        }
        Ok(())
    }

    /// The element's size, in the display's own pixels.
    pub fn resize(&mut self, width: u32, height: u32, display_scale: f64) {
        self.viewer.resize(UVec2::new(width, height), display_scale);
    }

    /// Fixes the size of the frames, written as `640x360`, or lets it follow the element.
    pub fn fix_size(&mut self, size: Option<String>) -> Result<(), JsError> {
        self.viewer
            .fix_size(size.map(|it| it.parse::<Size>()).transpose()?);
        Ok(())
    }

    /// Takes an event by its name in the DOM. `detail` is a button's number, a wheel's notches or a
    /// pinch's ratio. Gives "backend" or "screenshot" if the user has asked for that.
    pub fn event(
        &mut self,
        kind: &str,
        x: f32,
        y: f32,
        detail: f32,
        key: &str,
        time: f64,
    ) -> Option<String> {
        let at = Vec2::new(x, y);
        let button = [Button::First, Button::Middle, Button::Second]
            .get(detail as usize)
            .copied();
        let key = match key {
            "ArrowUp" => Some(Key::Up),
            "ArrowDown" => Some(Key::Down),
            "ArrowLeft" => Some(Key::Left),
            "ArrowRight" => Some(Key::Right),
            _ => key.parse().ok().map(Key::Character),
        };
        let event = match kind {
            "pointerdown" => Event::PointerDown(at, button?),
            "pointermove" => Event::PointerMove(at),
            "pointerup" => Event::PointerUp(at, button?),
            "pointercancel" => Event::PointerCancel,
            "pinch" => Event::Pinch(detail),
            "wheel" => Event::Wheel(detail),
            "keydown" => Event::KeyDown(key?),
            "keyup" => Event::KeyUp(key?),
            _ => return None,
        };
        self.viewer.event(event, duration(time)).map(|request| {
            if request == Request::NextBackend {
                "backend"
            } else {
                "screenshot"
            }
            .into()
        })
    }

    /// After a time without frames.
    pub fn wake(&mut self, time: f64) {
        self.viewer.wake(duration(time));
    }

    /// Draws a frame and gives true, unless the GPU is still busy. The CPU's is then in `screen`.
    /// An error is named "FallBack" if the CPU is to carry on.
    pub fn draw(&mut self, time: f64) -> Result<bool, js_sys::Error> {
        let now = duration(time);
        self.try_draw(now).map_err(|error| {
            let backend = self.viewer.engine().adapter().backend;
            let recovery = self.supervisor.frame_failed(backend, &error, now);
            backend_failure(&error.to_string(), recovery)
        })
    }

    fn try_draw(&mut self, now: Duration) -> Result<bool, RenderError> {
        while self.viewer.collect(Wait::No, &mut self.frame)? {}
        if self.viewer.engine().is_busy() {
            return Ok(false);
        }
        self.viewer.advance(now);
        self.viewer.submit(Readback::Nothing)?;
        self.viewer.collect(Wait::No, &mut self.frame)?;
        Ok(true)
    }

    /// Whether another frame would show nothing new.
    pub fn is_at_rest(&self) -> bool {
        self.viewer.is_at_rest()
    }

    /// How many milliseconds the next frame may wait, unless there is input or a job ends.
    pub fn pause(&self) -> Option<f64> {
        self.viewer.pause().map(|it| it.as_secs_f64() * 1e3)
    }

    /// Whether a screenshot is still waiting for its parts.
    pub fn is_refining(&self) -> bool {
        self.viewer.is_refining()
    }

    /// The last frame's width and height.
    pub fn size(&self) -> Vec<u32> {
        self.frame.size.sides().to_array().into()
    }

    /// Copies the CPU's last frame.
    pub fn screen(&self, out: &Uint8ClampedArray) {
        out.copy_from(self.frame.screen.as_flattened());
    }

    /// Lines for the label, on why it draws as it does.
    pub fn explain(&mut self, text: &str) {
        self.viewer.explain(text);
    }

    /// What the label says.
    pub fn label(&self) -> String {
        self.viewer.label()
    }
}
