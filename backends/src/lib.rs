//! Chooses a backend and an adapter at run time.

#![forbid(unsafe_code)]

use tidemark_core::{Adapter, Backend, BackendKind, DeviceKind, RenderError, Runtime};
use tidemark_cpu::CpuBackend;
use tidemark_gpu::GpuBackend;

/// What a user asked for.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// `None` takes a real GPU if there is one, else the CPU.
    pub backend: Option<BackendKind>,
    /// Part of a GPU's name, in any case.
    pub adapter: Option<String>,
}

type Open = Box<dyn Fn(&Runtime) -> Result<Box<dyn Backend>, RenderError>>;

/// An adapter, and the way to draw on it.
struct Candidate {
    adapter: Adapter,
    open: Open,
}

/// The most wanted first.
fn candidates(kind: BackendKind) -> Result<Vec<Candidate>, RenderError> {
    let mut found: Vec<_> = match kind {
        BackendKind::Cpu => vec![Candidate {
            adapter: CpuBackend::new(Runtime::default()).adapter().clone(),
            open: Box::new(|runtime| Ok(Box::new(CpuBackend::new(runtime.clone())))),
        }],
        BackendKind::Wgpu => {
            Vec::from_iter(pollster::block_on(tidemark_wgpu::adapters())?.into_iter().map(|it| Candidate {
                adapter: it.description.clone(),
                open: Box::new(move |runtime| {
                    Ok(Box::new(GpuBackend::new(pollster::block_on(it.open())?, runtime.clone())))
                }),
            }))
        }
        BackendKind::Vulkan => Vec::from_iter(tidemark_vulkan::adapters(None)?.into_iter().map(|it| Candidate {
            adapter: it.description.clone(),
            open: Box::new(move |runtime| Ok(Box::new(GpuBackend::new(it.open()?, runtime.clone())))),
        })),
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
    let name = choice.adapter.as_deref();
    if let Some(kind) = choice.backend {
        return (best(kind, name.filter(|_| kind != BackendKind::Cpu))?.open)(runtime);
    }
    if name.is_some() {
        return (best(BackendKind::Wgpu, name)?.open)(runtime);
    }
    // wgpu first, since it reaches a GPU on every platform. A software GPU is always slower than the CPU backend.
    let gpus = [BackendKind::Wgpu, BackendKind::Vulkan].into_iter().flat_map(candidates).flatten();
    let gpu = gpus.filter(|it| it.adapter.kind != DeviceKind::Software).find_map(|it| (it.open)(runtime).ok());
    Ok(gpu.unwrap_or_else(|| Box::new(CpuBackend::new(runtime.clone()))))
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
