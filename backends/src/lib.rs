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
use tidemark_core::{Adapter, Backend, BackendKind, DeviceKind, RenderError, Runtime};
use tidemark_cpu::CpuBackend;
use tidemark_gpu::{Device, GpuBackend};
pub use tidemark_gpu::{Handles, Window};
pub use tidemark_wgpu::is_caught;

/// What a user asked for.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// `None` takes a real GPU if there is one, else the CPU.
    pub backend: Option<BackendKind>,
    /// Part of a GPU's name, in any case.
    pub adapter: Option<String>,
}

type OpenDevice = Box<dyn Fn() -> Result<Box<dyn Device>, RenderError>>;

/// An adapter and, if it is a GPU, the way to open it.
struct Candidate {
    adapter: Adapter,
    device: Option<OpenDevice>,
}

impl Candidate {
    fn gpu<D: Device + 'static>(adapter: Adapter, open: impl Fn() -> Result<D, RenderError> + 'static) -> Self {
        Self { adapter, device: Some(Box::new(move || Ok(Box::new(open()?)))) }
    }

    fn open(&self) -> Result<Prepared, RenderError> {
        Ok(Prepared(self.device.as_ref().map(|open| open()).transpose()?))
    }
}

/// A backend whose device is open. Opening is slow and suits any thread; attaching a window is quick, and belongs on
/// the window's thread. The default is the CPU.
#[derive(Default)]
pub struct Prepared(Option<Box<dyn Device>>);

impl Prepared {
    /// The backend that it will be.
    pub fn kind(&self) -> BackendKind {
        self.0.as_ref().map_or(BackendKind::Cpu, |device| device.adapter().backend)
    }

    /// Makes the backend, presenting in `window` if there is one. Any other backend in that window must be gone.
    pub fn finish(self, runtime: &Runtime, window: Option<&Window>) -> Result<Box<dyn Backend>, RenderError> {
        Ok(match (self.0, window) {
            (Some(mut device), _) => {
                window.map(|window| device.attach(window)).transpose()?;
                let name = device.adapter().name.clone();
                Box::new(GpuBackend::new(device, runtime.clone()).with_memory(move || memory_bytes(&name)))
            }
            (None, Some(window)) => Box::new(CpuWindow::new(CpuBackend::new(runtime.clone()), window)?),
            (None, None) => Box::new(CpuBackend::new(runtime.clone())),
        })
    }
}

/// Where compiled pipelines are kept: the folder that `TIDEMARK_CACHE` names, or nowhere if that is empty.
fn cache_folder() -> Option<PathBuf> {
    match std::env::var_os("TIDEMARK_CACHE") {
        Some(folder) => (!folder.is_empty()).then(|| folder.into()),
        None => Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("tidemark")),
    }
}

/// wgpu does not tell, so Vulkan is asked for both.
fn memory_bytes(adapter: &str) -> Option<u64> {
    tidemark_vulkan::adapters(None).ok()?.iter().find(|it| it.description.name == adapter).map(|it| it.memory_bytes())
}

/// The most wanted first.
fn candidates(kind: BackendKind) -> Result<Vec<Candidate>, RenderError> {
    let mut found = match kind {
        BackendKind::Cpu => {
            vec![Candidate { adapter: CpuBackend::new(Runtime::default()).adapter().clone(), device: None }]
        }
        BackendKind::Wgpu => {
            let adapters = block_on(tidemark_wgpu::adapters())?.into_iter();
            adapters.map(|it| Candidate::gpu(it.description.clone(), move || block_on(it.open()))).collect()
        }
        BackendKind::Vulkan => {
            let adapters = tidemark_vulkan::adapters(None)?.into_iter();
            adapters
                .map(|it| Candidate::gpu(it.description.clone(), move || it.open(cache_folder().as_deref())))
                .collect()
        }
    };
    found.sort_by_key(|candidate| candidate.adapter.kind);
    Ok(found)
}

/// A backend's adapters, the most wanted first, or why it has none.
pub fn adapters(kind: BackendKind) -> Result<Vec<Adapter>, RenderError> {
    Ok(candidates(kind)?.into_iter().map(|candidate| candidate.adapter).collect())
}

/// Makes the backend that was asked for. One that was named is never replaced by another.
pub fn open(choice: &Choice, runtime: &Runtime) -> Result<Box<dyn Backend>, RenderError> {
    prepare(choice)?.finish(runtime, None)
}

/// The first half of [`open`].
pub fn prepare(choice: &Choice) -> Result<Prepared, RenderError> {
    let name = choice.adapter.as_deref();
    if let Some(kind) = choice.backend {
        return best(kind, name.filter(|_| kind != BackendKind::Cpu))?.open();
    }
    if name.is_some() {
        return best(BackendKind::Wgpu, name)?.open();
    }
    // wgpu first, since it reaches a GPU on every platform. A software GPU is always slower than the CPU backend.
    let gpus = [BackendKind::Wgpu, BackendKind::Vulkan].into_iter().flat_map(candidates).flatten();
    let gpu = gpus.filter(|it| it.adapter.kind != DeviceKind::Software).find_map(|it| it.open().ok());
    Ok(gpu.unwrap_or_default())
}

fn best(kind: BackendKind, name: Option<&str>) -> Result<Candidate, RenderError> {
    let mut found = candidates(kind)?;
    let wanted = name.unwrap_or_default();
    match found.iter().position(|it| it.adapter.name.to_lowercase().contains(&wanted.to_lowercase())) {
        Some(index) => Ok(found.swap_remove(index)),
        None => {
            let names: Vec<_> = found.iter().map(|it| it.adapter.name.as_str()).collect();
            Err(RenderError::Unavailable(
                kind,
                format!("no adapter is named {wanted:?}; there is {}", names.join(", ")),
            ))
        }
    }
}
