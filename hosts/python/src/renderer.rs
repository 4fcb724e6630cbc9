//! Draws views of a world straight into NumPy's arrays.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use numpy::PyReadwriteArrayDyn;
use pyo3::prelude::*;
use tidemark_backends::Choice;
use tidemark_core::components::{Camera, SplatOrder};
use tidemark_core::loader::Monitor;
use tidemark_core::{BackendKind, Batch, DepthKinds, Engine, Frame, Readback, Size, hecs};

use crate::cameras::View;
use crate::failure::{Failure, Result};
use crate::fork::{self, ProcessLocal};
use crate::overrides::Overrides;
use crate::world::World;
use crate::{values, worker};

const FORKED: &str = "a GPU cannot be used in a process that was forked after its parent had looked \
    for one: use backend=\"cpu\" here, or start workers with multiprocessing's \"spawn\" method";

/// A backend and its threads.
#[pyclass(module = "tidemark._native")]
pub(crate) struct Renderer {
    /// The mutex is never locked. It only makes the class `Sync`.
    state: ProcessLocal<Mutex<(Engine, Batch)>>,
    #[pyo3(get)]
    backend: &'static str,
    #[pyo3(get)]
    device: String,
    #[pyo3(get)]
    threads: usize,
}

/// The views of one call.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Shots {
    views: Vec<View>,
    width: u32,
    height: u32,
    /// One for each view, in place of the world's.
    backgrounds: Option<Vec<[f32; 3]>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options {
    near_plane: f64,
    sh_degree: Option<u32>,
    budget: Option<u32>,
    median_depth: bool,
    by_distance: bool,
}

/// Contiguous arrays of colour, alpha and depth, with a row for each view.
type Outputs<'py> = [PyReadwriteArrayDyn<'py, f32>; 3];

/// One view's part of the outputs.
struct Image<'a> {
    rgb: &'a mut [f32],
    alpha: &'a mut [f32],
    depth: &'a mut [f32],
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(py: Python<'_>, backend: &str, adapter: Option<String>, threads: usize) -> Result<Self> {
        let backend = BackendKind::parse(backend)
            .map_err(|cause| Failure::value(format_args!("backend: {cause}")))?;
        let mut choice = Choice { backend, adapter };
        if choice.backend != Some(BackendKind::Cpu) && !fork::claim_gpus() {
            if choice.backend.is_some() || choice.adapter.is_some() {
                return Err(Failure::runtime(FORKED));
            }
            choice.backend = Some(BackendKind::Cpu);
        }
        worker::run(py, |_| {
            let runtime = worker::runtime(threads)?;
            let backend = tidemark_backends::open(&choice, &runtime)?;
            let engine = Engine::new(hecs::World::new(), Size::default(), backend, runtime);
            Ok(Self {
                backend: engine.adapter().backend.name(),
                device: engine.adapter().name.clone(),
                threads: engine.runtime().threads(),
                state: ProcessLocal::new(Mutex::new((engine, Batch::default()))),
            })
        })
    }

    /// Returns any warnings.
    fn render(
        &mut self,
        py: Python<'_>,
        world: &mut World,
        shots: Shots,
        options: Options,
        outputs: Outputs<'_>,
    ) -> Result<Vec<String>> {
        let state = self.state.get_mut();
        let state = state.ok_or_else(|| Failure::runtime("the renderer is another process's"))?;
        let (engine, batch) = state.get_mut().unwrap_or_else(PoisonError::into_inner);
        let size = values::size(shots.width, shots.height)?;
        world.settle(py)?;
        let cameras = cameras(&shots.views, size, &options)?;

        let [mut rgb, mut alpha, mut depth] = outputs;
        let rgb = rgb.as_slice_mut()?.chunks_exact_mut(3 * size.area());
        let alpha = alpha.as_slice_mut()?.chunks_exact_mut(size.area());
        let depth = depth.as_slice_mut()?.chunks_exact_mut(size.area());
        let image = |((rgb, alpha), depth)| Mutex::new(Image { rgb, alpha, depth });
        let job = Job {
            size,
            cameras,
            images: rgb.zip(alpha).zip(depth).map(image).collect(),
            backgrounds: shots.backgrounds,
            median_depth: options.median_depth,
        };

        std::mem::swap(&mut engine.world, &mut world.world);
        let overrides = Overrides::apply(
            &mut engine.world,
            options.budget,
            options.sh_degree,
            job.backgrounds.is_some(),
        );
        let drawn = worker::run(py, |monitor| job.draw(engine, batch, monitor));
        let warnings = engine.streaming().take_messages();
        overrides.undo(&mut engine.world);
        std::mem::swap(&mut engine.world, &mut world.world);
        drawn.map(|()| warnings)
    }
}

struct Job<'a> {
    size: Size,
    cameras: Vec<Camera>,
    images: Vec<Mutex<Image<'a>>>,
    backgrounds: Option<Vec<[f32; 3]>>,
    median_depth: bool,
}

impl Job<'_> {
    fn draw(&self, engine: &mut Engine, batch: &mut Batch, monitor: &Monitor) -> Result<()> {
        let readback = Readback::Floats(if self.median_depth {
            DepthKinds::MEDIAN
        } else {
            DepthKinds::EXPECTED
        });
        let aim = |index: usize, world: &mut hecs::World| {
            for camera in world.query_mut::<&mut Camera>() {
                *camera = self.cameras[index];
            }
        };
        let take = |index: usize, frame: &Frame| {
            self.store(index, frame);
            worker::check(monitor)
        };
        engine.streaming().monitor = monitor.clone();
        let sizes = vec![self.size; self.cameras.len()];
        batch.draw(engine, &sizes, readback, aim, take)
    }

    fn store(&self, index: usize, frame: &Frame) {
        let image = self.images[index].lock();
        let image = &mut *image.unwrap_or_else(PoisonError::into_inner);
        image.depth.copy_from_slice(if self.median_depth {
            &frame.depth
        } else {
            &frame.expected_depth
        });
        let rgb = image.rgb.as_chunks_mut::<3>().0;
        let pixels = rgb.iter_mut().zip(&mut *image.alpha);
        for ((rgb, alpha), &[red, green, blue, coverage]) in pixels.zip(&frame.colour) {
            *rgb = [red, green, blue];
            *alpha = coverage;
        }
        if let Some(backgrounds) = &self.backgrounds {
            let background = Vec3::from(backgrounds[index]);
            for (rgb, alpha) in rgb.iter_mut().zip(&*image.alpha) {
                let colour = Vec3::from(*rgb) + background * (1.0 - alpha);
                *rgb = colour.min(Vec3::ONE).into();
            }
        }
    }
}

fn cameras(views: &[View], size: Size, options: &Options) -> Result<Vec<Camera>> {
    let camera = |view: &View| {
        let mut camera = view.camera(size)?;
        camera.near = options.near_plane;
        if options.by_distance {
            camera.order = SplatOrder::Distance;
        }
        Ok(camera)
    };
    views.iter().map(camera).collect()
}

/// Fails for a frame that is past the limits.
#[pyfunction]
pub(crate) fn check_size(width: u32, height: u32) -> Result<()> {
    values::size(width, height).map(drop)
}

/// Whether a search for GPUs would make Mesa print an error, unless `NODEVICE_SELECT` is set.
#[pyfunction]
pub(crate) fn is_device_select_noisy() -> bool {
    tidemark_backends::is_device_select_noisy()
}
