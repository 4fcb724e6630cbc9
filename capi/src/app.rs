//! What a handle points to.

use std::ffi::CString;
use std::io::{Cursor, ErrorKind};
use std::time::Duration;

use tidemark_core::components::{Bed, Splats, Water, omissions, single};
use tidemark_core::scene::{CameraSettings, Library, Scene, forget_guessed_up, guess_up};
use tidemark_core::supervisor::{Policy, Recovery, Supervisor};
use tidemark_core::{
    Engine, Frame, Readback, Runtime, Screen, Size, Stages, Target, Versioned, Wait, formats,
    memory,
};
use tidemark_cpu::CpuBackend;

use crate::detail::Detail;
use crate::entities::Entities;
use crate::failure::{Failure, Result, absent};
use crate::numbers::*;
use crate::platform::{self, Choice, Window};
use crate::resources::Resources;
use crate::ring::Ring;
use crate::splat_arrays::SplatArrays;
use crate::stream::Stream;
use crate::structs::tm_keyframe;
use crate::water_parts::WaterParts;

/// A world, a backend and their threads.
pub struct tm_app {
    pub(crate) engine: Engine,
    /// The scene's, as it was given.
    pub(crate) camera: CameraSettings,
    /// Whether the host has read the camera since the scan came, and so knows its coordinates.
    pub(crate) has_read_camera: bool,
    /// The path that the host last asked for.
    pub(crate) keyframes: Vec<tm_keyframe>,
    pub(crate) entities: Entities,
    pub(crate) resources: Resources,
    /// So that all boxes share one mesh.
    pub(crate) shapes: Library,
    pub(crate) stream: Option<Stream>,
    pub(crate) on_vulkan: Option<platform::OnVulkan>,
    /// Dropped after the engine, so that its jobs are cancelled before they are waited for.
    pub(crate) detail: Detail,
    pub(crate) splats: SplatArrays,
    pub(crate) water: WaterParts,
    pub(crate) ring: Ring,
    pub(crate) error: CString,
    /// The last frame that was read back.
    pub(crate) frame: Frame,
    /// The times of the last frame that was finished.
    pub(crate) stages: Stages,
    /// Whether something has moved since the last step.
    pub(crate) is_unsettled: bool,
    choice: Choice,
    window: Option<Window>,
    supervisor: Supervisor,
    /// Whether the backend must be opened again before it draws.
    is_broken: bool,
}

impl tm_app {
    /// Its world is empty.
    pub(crate) fn new(choice: Choice, runtime: Runtime) -> Result<Self> {
        let backend = platform::open(&choice, &runtime, None)?;
        let mut app = Self {
            keyframes: Vec::new(),
            entities: Entities::default(),
            resources: Resources::default(),
            shapes: Library::without_files(&runtime),
            stream: None,
            on_vulkan: None,
            engine: Engine::new(Default::default(), Size::default(), backend, runtime),
            camera: CameraSettings::default(),
            detail: Detail::default(),
            has_read_camera: false,
            splats: SplatArrays::default(),
            water: WaterParts::default(),
            ring: Ring::default(),
            error: CString::default(),
            frame: Frame::default(),
            stages: Stages::default(),
            is_unsettled: false,
            choice,
            window: None,
            supervisor: Supervisor::new(Policy::LIBRARY),
            is_broken: false,
        };
        app.log_adapter();
        Ok(app)
    }

    fn log_adapter(&mut self) {
        let adapter = self.engine.adapter();
        self.ring.log(
            0,
            [format!(
                "drawing with {} on {}",
                adapter.backend, adapter.name
            )],
        );
    }

    pub(crate) fn note(&mut self, failure: &Failure) {
        self.error = CString::new(failure.text.clone()).unwrap_or_default();
        match failure.status {
            TM_ERROR_DEVICE => self.ring.push(TM_MESSAGE_DEVICE_LOST, 0, Err(failure)),
            TM_ERROR_PANIC => {
                self.ring.push(TM_MESSAGE_LOG, 0, Err(failure));
                // It may have left the backend halfway through a frame.
                self.is_broken = true;
            }
            _ => {}
        }
        if let Some(error) = &failure.render_error {
            let backend = self.engine.adapter().backend;
            let now = self.engine.runtime().now();
            self.is_broken |= self.supervisor.frame_failed(backend, error, now) == Recovery::Reopen;
        }
    }

    /// Replaces the world, and takes the scene's size.
    pub(crate) fn open(&mut self, scene: Scene, mut library: Library) -> Result<()> {
        self.engine.world = scene.clone().spawn(&mut library, false)?;
        self.detail.carry_over(&mut self.engine);
        self.engine.size = scene.size;
        self.engine.seek(Duration::from_secs_f64(scene.time));
        self.camera = scene.camera;
        self.has_read_camera = false;
        self.entities
            .start_anew(&self.engine.world, &mut self.resources);
        self.ring.log(0, omissions(&self.engine.world));
        Ok(())
    }

    /// A JPEG replaces the water's bed. A scan replaces the first scan, and a camera that was
    /// fitted is fitted again.
    pub(crate) fn take_asset(&mut self, bytes: &[u8]) -> Result<()> {
        const NAME: &str = "the asset";
        let runtime = self.engine.runtime().clone();
        let world = &mut self.engine.world;
        if bytes.starts_with(&[0xff, 0xd8]) {
            let bed = world
                .query_mut::<&mut Bed>()
                .into_iter()
                .next()
                .ok_or_else(|| absent("water"))?;
            bed.0 = formats::load_bed(NAME, Cursor::new(bytes), &runtime)?;
        } else {
            let splats = world
                .query_mut::<&mut Splats>()
                .into_iter()
                .next()
                .ok_or_else(|| absent("scan to replace"))?;
            let (scan, _) = formats::load(
                NAME,
                Cursor::new(bytes),
                &|_| Err(ErrorKind::NotFound.into()),
                &runtime,
            )?;
            *splats = Splats::new(Versioned::new(formats::drawable(NAME, scan)?));
            self.ring.log(0, omissions(world));
            forget_guessed_up(world);
            if self.camera.is_unplaced() {
                guess_up(world);
            }
            self.has_read_camera = false;
            self.engine.step(Duration::ZERO);
            let Engine { world, size, .. } = &mut self.engine;
            self.camera.clone().spawn(world, *size, false);
            self.is_unsettled = true;
        }
        self.ring.push(TM_MESSAGE_LOADED, 0, Ok(NAME));
        Ok(())
    }

    /// Replaces the camera by one that has been checked, with the scene's controls.
    pub(crate) fn set_camera(&mut self, mut camera: CameraSettings) {
        // A host that has not asked where the camera is cannot know how a place was turned.
        if !self.has_read_camera {
            forget_guessed_up(&mut self.engine.world);
        }
        camera.controls = self.camera.controls;
        camera.spawn(&mut self.engine.world, self.engine.size, true);
        self.is_unsettled = true;
    }

    pub(crate) fn has_water(&self) -> bool {
        single::<Water>(&self.engine.world).is_some()
    }

    pub(crate) fn step(&mut self, elapsed: Duration) {
        if let Some(stream) = &mut self.stream {
            stream.forget_frame();
        }
        self.engine.step(elapsed);
        self.is_unsettled = false;
    }

    /// Takes in finished loads, and places whatever has moved.
    pub(crate) fn settle(&mut self) {
        let has_loaded =
            self.entities
                .finish_loads(&mut self.engine.world, &mut self.resources, &mut self.ring);
        if std::mem::take(&mut self.is_unsettled) || has_loaded {
            self.engine.step(Duration::ZERO);
        }
    }

    /// After a failure the old backend draws on, or is opened again.
    pub(crate) fn set_backend(&mut self, choice: Choice) -> Result<()> {
        self.reopen(&choice)?;
        self.choice = choice;
        Ok(())
    }

    pub(crate) fn set_window(&mut self, window: Option<Window>) -> Result<()> {
        self.let_go_of_window();
        self.window = window;
        self.reopen(&self.choice.clone())
            .inspect_err(|_| self.window = None)
    }

    /// A window takes one backend at a time.
    fn let_go_of_window(&mut self) {
        if self.window.is_some() {
            self.engine
                .set_backend(Box::new(CpuBackend::new(self.engine.runtime().clone())));
            self.is_broken = true;
        }
    }

    fn reopen(&mut self, choice: &Choice) -> Result<()> {
        self.let_go_of_window();
        let backend = platform::open(choice, self.engine.runtime(), self.window.as_ref())?;
        self.engine.set_backend(backend);
        self.is_broken = false;
        self.log_adapter();
        Ok(())
    }

    pub(crate) fn mend(&mut self) -> Result<()> {
        if self.is_broken {
            self.reopen(&self.choice.clone())
        } else {
            Ok(())
        }
    }

    fn prepare_frame(&mut self) -> Result<()> {
        self.settle();

        self.mend()
    }

    fn submit(&mut self, target: Target) -> Result<()> {
        self.engine.submit(target)?;
        self.detail.follow_frame(&mut self.engine, &mut self.ring)
    }

    /// Frames that are not read back leave [`frame`](Self::frame) alone.
    fn collect_unread(&mut self, wait: impl Fn(&Engine) -> Wait) -> Result<()> {
        let mut unread = Frame::default();
        while self.engine.collect(wait(&self.engine), &mut unread)? {
            self.stages = std::mem::take(&mut unread.stages);
        }
        Ok(())
    }

    pub(crate) fn draw(&mut self, readback: Readback) -> Result<()> {
        self.prepare_frame()?;
        self.collect_unread(|_| Wait::Yes)?;
        self.submit(readback.into())?;
        if readback == Readback::Nothing {
            return self.collect_unread(|_| Wait::Yes);
        }
        self.engine.collect(Wait::Yes, &mut self.frame)?;
        self.stages.clone_from(&self.frame.stages);
        Ok(())
    }

    /// A GPU is left drawing.
    pub(crate) fn present(&mut self, screen: Screen) -> Result<()> {
        self.window
            .as_ref()
            .ok_or_else(|| absent("window: call tm_attach"))?;
        self.prepare_frame()?;
        self.submit(Target::Window(screen, Readback::Nothing))?;
        self.collect_unread(|engine| {
            if engine.is_busy() {
                Wait::Yes
            } else {
                Wait::No
            }
        })
    }

    /// The last picture, or black if none has the present size.
    pub(crate) fn picture(&mut self) -> Result<*const u8> {
        let size = self.engine.size;
        if self.frame.size != size || self.frame.pixels.len() != size.area() {
            self.frame.pixels.clear();
            memory::resize(&mut self.frame.pixels, size.area(), [0, 0, 0, 255])?;
            self.frame.size = size;
        }
        Ok(self.frame.pixels.as_ptr().cast())
    }
}
