//! WebAssembly with no imports.

use tidemark_core::loader::Job;
use tidemark_core::{Adapter, Backend, BackendKind, Engine, RenderError, Runtime};
use tidemark_cpu::CpuBackend;
use tidemark_gpu::DepthEncoding;

use crate::failure::{Failure, Result};
use crate::numbers::TM_ERROR_UNAVAILABLE;
use crate::structs::{tm_vulkan_device, tm_vulkan_target, tm_window};

#[derive(Clone)]
pub(crate) struct Choice {
    pub(crate) backend: Option<BackendKind>,
    #[expect(dead_code, reason = "the CPU has one adapter")]
    pub(crate) adapter: Option<String>,
}

pub(crate) enum Window {}

pub(crate) enum OnVulkan {}

impl OnVulkan {
    pub(crate) unsafe fn new(_: &tm_vulkan_device) -> Result<Self> {
        Err(Failure::new(
            TM_ERROR_UNAVAILABLE,
            "WebAssembly has no Vulkan",
        ))
    }

    pub(crate) unsafe fn draw(
        &mut self,
        _: &mut Engine,
        _: &tm_vulkan_target,
        _: DepthEncoding,
    ) -> Result<()> {
        match *self {}
    }
}

/// There is no environment at run time, so the app's name is that of the build.
pub(crate) fn variable(name: &str) -> Option<String> {
    option_env!("TIDEMARK_APP")
        .filter(|_| name == "TIDEMARK_APP")
        .map(String::from)
}

pub(crate) fn runtime(_threads: usize) -> Result<Runtime> {
    Ok(Runtime::default())
}

/// There are none, so a job runs at once.
#[derive(Default)]
pub(crate) struct JobThreads {}

impl JobThreads {
    pub(crate) fn run(&mut self, job: Job) -> Result<()> {
        job();
        Ok(())
    }

    pub(crate) fn join_finished(&mut self) {}
}

pub(crate) fn adapters(kind: BackendKind) -> Result<Vec<Adapter>, RenderError> {
    Ok(vec![
        open(
            &Choice {
                backend: Some(kind),
                adapter: None,
            },
            &Runtime::default(),
            None,
        )?
        .adapter()
        .clone(),
    ])
}

pub(crate) fn open(
    choice: &Choice,
    runtime: &Runtime,
    _: Option<&Window>,
) -> Result<Box<dyn Backend>, RenderError> {
    match choice.backend {
        None | Some(BackendKind::Cpu) => Ok(Box::new(CpuBackend::new(runtime.clone()))),
        Some(kind) => Err(RenderError::Unavailable(
            kind,
            "WebAssembly has only the CPU backend".into(),
        )),
    }
}

pub(crate) unsafe fn window(_: &tm_window) -> Result<Window> {
    Err(Failure::new(
        TM_ERROR_UNAVAILABLE,
        "WebAssembly has no windows",
    ))
}
