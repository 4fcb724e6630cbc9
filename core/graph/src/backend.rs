//! What the core asks of a renderer.

use std::fmt;

use crate::{Frame, FrameGraph, Runtime};

/// Draws frame graphs. It holds only caches, so one can replace another between any two frames.
pub trait Backend: SendNatively {
    /// What it draws on.
    fn adapter(&self) -> &Adapter;

    /// How many frames may be submitted and not yet collected.
    fn frames_in_flight(&self) -> usize;

    /// Starts drawing. The caller keeps within [`frames_in_flight`](Self::frames_in_flight).
    fn submit(&mut self, graph: &FrameGraph) -> Result<(), RenderError>;

    /// If the oldest frame in flight is finished: writes its pixels and depth to `frame`, adds the
    /// times of its passes, and returns true.
    fn collect(&mut self, wait: Wait, frame: &mut Frame) -> Result<bool, RenderError>;

    /// Another backend that draws the same pictures on `runtime`'s threads, so that several frames
    /// can be drawn side by side. `None` if that would gain nothing, as on one GPU.
    fn sibling(&self, _runtime: Runtime) -> Option<Box<dyn Backend>> {
        None
    }
}

/// [`Send`], except in a browser, where a GPU's objects stay on their thread.
#[cfg(not(target_arch = "wasm32"))]
pub trait SendNatively: Send {}
#[cfg(not(target_arch = "wasm32"))]
impl<T: Send> SendNatively for T {}

/// [`Send`], except in a browser, where a GPU's objects stay on their thread.
#[cfg(target_arch = "wasm32")]
pub trait SendNatively {}
#[cfg(target_arch = "wasm32")]
impl<T> SendNatively for T {}

/// Whether to wait for a frame. A browser cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// Return at once.
    No,
    /// Return when the frame is finished.
    Yes,
}

/// The three ways to draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendKind {
    /// SIMD kernels on the host's threads.
    Cpu,
    /// Vulkan, Metal, DirectX 12 or WebGPU, through wgpu.
    Wgpu,
    /// Vulkan, directly.
    Vulkan,
}

impl BackendKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Wgpu, Self::Vulkan];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Wgpu => "wgpu",
            Self::Vulkan => "vulkan",
        }
    }

    /// Reads what a user typed. `auto`, or nothing, gives `None`.
    pub fn parse(text: &str) -> Result<Option<Self>, &'static str> {
        let name = text.trim().to_ascii_lowercase();
        match Self::ALL.into_iter().find(|kind| kind.name() == name) {
            None if !matches!(&*name, "auto" | "") => Err("expected auto, cpu, wgpu or vulkan"),
            kind => Ok(kind),
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

/// Kinds of device, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A GPU that is virtual, or does not say.
    OtherGpu,
    /// The CPU backend.
    Cpu,
    /// A GPU driver that runs on the CPU.
    Software,
}

impl DeviceKind {
    /// A short human-readable name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Discrete => "discrete GPU",
            Self::Integrated => "integrated GPU",
            Self::OtherGpu => "GPU",
            Self::Cpu => "CPU",
            Self::Software => "software GPU",
        }
    }
}

/// A device, as one backend sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Adapter {
    /// The backend.
    pub backend: BackendKind,
    /// The device's own name.
    pub name: String,
    /// The kind of device.
    pub kind: DeviceKind,
    /// The API and driver beneath, or the SIMD level.
    pub driver: String,
}

/// Why a frame was not drawn, or a backend not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    /// The backend cannot run here.
    #[error("the {0} backend is unavailable: {1}")]
    Unavailable(BackendKind, String),
    /// As many frames are in flight as the backend takes.
    #[error("too many frames in flight: collect one first")]
    Busy,
    /// The frame is past a limit of the backend or the device.
    #[error("the frame needs {needed} {what}, and the device allows {limit}")]
    TooLarge {
        /// What is counted.
        what: String,
        /// How many the frame needs.
        needed: u64,
        /// How many there may be.
        limit: u64,
    },
    /// The host has no memory for the frame.
    #[error("out of memory for the frame")]
    OutOfMemory,
    /// An exact frame needs a part of a streamed scan that cannot be read.
    #[error("{0}")]
    Unreadable(String),
    /// The camera cannot draw this world.
    #[error("{0}")]
    Unsupported(String),
    /// The device failed, ran out of memory or was lost.
    #[error("{0}")]
    Device(String),
}
