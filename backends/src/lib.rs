//! Chooses a backend and an adapter at run time.
//!
//! ```
#![doc = include_str!("../examples/frame.rs")]
//! ```

#![forbid(unsafe_code)]

mod cpu_window;

use std::path::PathBuf;

use cpu_window::CpuWindow;
use etcetera::BaseStrategy;
use pollster::block_on;
use tidemark_cpu::CpuBackend;
use tidemark_gpu::{Device, GpuBackend};
pub use tidemark_gpu::{Handles, Window};
use tidemark_graph::{Adapter, Backend, BackendKind, DeviceKind, RenderError, Runtime};
pub use tidemark_vulkan::{is_device_select_noisy, quiet_device_select};
pub use tidemark_wgpu::is_caught;

/// The backend and adapter that a user asked for.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// `None` takes a real GPU if there is one, else the CPU.
    pub backend: Option<BackendKind>,
    /// Part of a GPU's name, in any case.
    pub adapter: Option<String>,
}

type OpenDevice = Box<dyn Fn() -> Result<Box<dyn Device>, RenderError> + Send>;

/// In order of preference. A backend's adapters are enumerated lazily.
type Candidates = Box<dyn Iterator<Item = Candidate> + Send>;

/// An adapter and, if it is a GPU, the way to open it.
struct Candidate {
    adapter: Adapter,
    device: Option<OpenDevice>,
}

impl Candidate {
    fn gpu<D: Device + 'static>(
        adapter: Adapter,
        open: impl Fn() -> Result<D, RenderError> + Send + 'static,
    ) -> Self {
        Self {
            adapter,
            device: Some(Box::new(move || Ok(Box::new(open()?)))),
        }
    }

    /// Returns `None` for the CPU.
    fn open(&self) -> Result<Option<Box<dyn Device>>, RenderError> {
        self.device.as_ref().map(|open| open()).transpose()
    }

    /// A software GPU is always slower than the CPU backend, so it is never a fallback.
    fn is_hardware(&self) -> bool {
        self.adapter.kind != DeviceKind::Software
    }
}

/// A backend whose device is open. Opening is slow and suits any thread; attaching a window is
/// quick, and belongs on the window's thread. The default is the CPU.
#[derive(Default)]
pub struct Prepared(Option<Gpu>);

struct Gpu {
    device: Box<dyn Device>,
    /// The other GPUs that suit the choice.
    fallbacks: Candidates,
}

impl Gpu {
    /// The first device that can present in the window: a laptop's discrete GPU may have no way to
    /// the display. If none can, the error is that of the preferred device.
    fn attach(mut self, window: &Window) -> Result<Box<dyn Device>, RenderError> {
        let Err(error) = self.device.attach(window) else {
            return Ok(self.device);
        };
        drop(self.device);
        for candidate in self.fallbacks {
            if let Ok(Some(mut device)) = candidate.open()
                && device.attach(window).is_ok()
            {
                return Ok(device);
            }
        }
        Err(error)
    }
}

impl Prepared {
    /// The backend of its device. If the choice named none, [`finish`](Self::finish) may fall back
    /// to another.
    pub fn kind(&self) -> BackendKind {
        self.0
            .as_ref()
            .map_or(BackendKind::Cpu, |gpu| gpu.device.adapter().backend)
    }

    /// Creates the backend, presenting in `window` if there is one. Any other backend in that
    /// window must be gone. If the GPU cannot present there, the next one that suits the choice and
    /// can is opened in its place.
    pub fn finish(
        self,
        runtime: &Runtime,
        window: Option<&Window>,
    ) -> Result<Box<dyn Backend>, RenderError> {
        let device = match (self.0, window) {
            (Some(gpu), Some(window)) => gpu.attach(window)?,
            (Some(gpu), None) => gpu.device,
            (None, Some(window)) => {
                return Ok(Box::new(CpuWindow::new(
                    CpuBackend::new(runtime.clone()),
                    window,
                )?));
            }
            (None, None) => return Ok(Box::new(CpuBackend::new(runtime.clone()))),
        };
        let name = device.adapter().name.clone();
        Ok(Box::new(
            GpuBackend::new(device, runtime.clone()).with_memory(move || memory_bytes(&name)),
        ))
    }
}

/// Where compiled pipelines are kept: the folder that `TIDEMARK_CACHE` names, or nowhere if that is
/// empty.
pub fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("TIDEMARK_CACHE") {
        Some(folder) => (!folder.is_empty()).then(|| folder.into()),
        None => Some(
            etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("tidemark"),
        ),
    }
}

/// wgpu does not report an adapter's memory, so Vulkan is queried for both backends.
fn memory_bytes(adapter: &str) -> Option<u64> {
    tidemark_vulkan::adapters(None)
        .ok()?
        .iter()
        .find(|it| it.description.name == adapter)
        .map(|it| it.memory_bytes())
}

/// In order of preference.
fn candidates(kind: BackendKind) -> Result<Vec<Candidate>, RenderError> {
    if kind != BackendKind::Cpu {
        quiet_device_select();
    }
    let mut found = match kind {
        BackendKind::Cpu => {
            vec![Candidate {
                adapter: CpuBackend::new(Runtime::default()).adapter().clone(),
                device: None,
            }]
        }
        BackendKind::Wgpu => {
            let adapters = block_on(tidemark_wgpu::adapters())?.into_iter();
            adapters
                .map(|it| Candidate::gpu(it.description.clone(), move || block_on(it.open())))
                .collect()
        }
        BackendKind::Vulkan => {
            let adapters = tidemark_vulkan::adapters(None)?.into_iter();
            adapters
                .map(|it| {
                    Candidate::gpu(it.description.clone(), move || {
                        it.open(cache_folder().as_deref())
                    })
                })
                .collect()
        }
    };
    found.sort_by_key(|candidate| candidate.adapter.kind);
    Ok(found)
}

/// A backend's adapters, in order of preference, or why it has none.
pub fn adapters(kind: BackendKind) -> Result<Vec<Adapter>, RenderError> {
    Ok(candidates(kind)?
        .into_iter()
        .map(|candidate| candidate.adapter)
        .collect())
}

/// Creates the backend that was asked for. One that was named is never replaced by another.
pub fn open(choice: &Choice, runtime: &Runtime) -> Result<Box<dyn Backend>, RenderError> {
    prepare(choice)?.finish(runtime, None)
}

/// The first half of [`open`].
pub fn prepare(choice: &Choice) -> Result<Prepared, RenderError> {
    match (choice.backend, choice.adapter.as_deref()) {
        (Some(BackendKind::Cpu), _) => Ok(Prepared::default()),
        (Some(kind), name) => prepare_named(kind, name.unwrap_or_default()),
        (None, Some(name)) => prepare_named(BackendKind::Wgpu, name),
        (None, None) => Ok(prepare_any()),
    }
}

/// The first real GPU that opens, or else the CPU.
fn prepare_any() -> Prepared {
    // wgpu first, since it reaches a GPU on every platform.
    let all = [BackendKind::Wgpu, BackendKind::Vulkan]
        .into_iter()
        .flat_map(candidates)
        .flatten();
    let mut gpus = all.filter(Candidate::is_hardware);
    let device = gpus.find_map(|candidate| candidate.open().ok().flatten());
    Prepared(device.map(|device| Gpu {
        device,
        fallbacks: Box::new(gpus),
    }))
}

/// The preferred adapter whose name contains `name`.
fn prepare_named(kind: BackendKind, name: &str) -> Result<Prepared, RenderError> {
    let is_named = |candidate: &Candidate| {
        candidate
            .adapter
            .name
            .to_lowercase()
            .contains(&name.to_lowercase())
    };
    let (named, others): (Vec<_>, Vec<_>) = candidates(kind)?.into_iter().partition(is_named);
    let mut named = named.into_iter();
    let Some(best) = named.next() else {
        let names: Vec<_> = others.iter().map(|it| it.adapter.name.as_str()).collect();
        let cause = format!(
            "no adapter is named {name:?}; there is {}",
            names.join(", ")
        );
        return Err(RenderError::Unavailable(kind, cause));
    };
    let fallbacks = Box::new(named.filter(Candidate::is_hardware));
    Ok(Prepared(
        best.open()?.map(|device| Gpu { device, fallbacks }),
    ))
}
