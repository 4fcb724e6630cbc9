//! The CPU backend: each pass is a kernel that is generic over the SIMD level, which is chosen at run time.
//!
//! A kernel shares its file and function names with its twin in `shaders/wgsl`. Work is cut by the picture and the
//! data, never by the number of threads, so any number of them gives the same bytes.

#![forbid(unsafe_code)]

mod composite;
mod layer;
mod simd;
mod splats;
mod test_card;

pub use fearless_simd::Level;
use layer::Layer;
pub use simd::simd_levels;
use tidemark_core::graph::{FrameGraph, Pass};
use tidemark_core::{Adapter, Backend, BackendKind, DeviceKind, Frame, Readback, RenderError, Runtime, Wait};

/// Draws on the host's threads. A frame is finished when `submit` returns.
pub struct CpuBackend {
    adapter: Adapter,
    machine: Machine,
    splats: splats::Renderer,
    layers: Vec<Layer>,
    frame: Frame,
    /// What is wanted from `frame`, until it is collected.
    finished: Option<Readback>,
}

/// What every kernel runs on.
struct Machine {
    runtime: Runtime,
    level: Level,
}

impl CpuBackend {
    /// Uses the best SIMD level that this CPU has.
    pub fn new(runtime: Runtime) -> Self {
        Self::with_level(runtime, Level::new())
    }

    /// Uses one of [`simd_levels`].
    pub fn with_level(runtime: Runtime, level: Level) -> Self {
        let (name, driver) = (std::env::consts::ARCH.into(), simd::name(level));
        Self {
            adapter: Adapter { backend: BackendKind::Cpu, name, kind: DeviceKind::Cpu, driver },
            machine: Machine { runtime, level },
            splats: splats::Renderer::default(),
            layers: Vec::new(),
            frame: Frame::default(),
            finished: None,
        }
    }

    fn run(&mut self, pass: &Pass, graph: &FrameGraph) -> Result<(), RenderError> {
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        let (machine, Frame { pixels, stages, .. }) = (&self.machine, &mut self.frame);
        let mut stopwatch = machine.runtime.stopwatch();
        match pass {
            Pass::TestCard(card) => test_card::draw(machine, card, pixels),
            Pass::Splats(pass) => {
                let layer = slot(&mut self.layers, pass.layer.index());
                // It times its own stages.
                return self.splats.draw(machine, pass, graph.size, layer, stages);
            }
            Pass::Composite { layer, backdrop } => {
                composite::draw(machine, &self.layers[layer.index()], backdrop, pixels)
            }
        }
        stages.add(pass.name(), stopwatch.lap());
        Ok(())
    }
}

/// The resource that a handle names, made on first use.
fn slot<T: Default>(resources: &mut Vec<T>, index: usize) -> &mut T {
    resources.resize_with(resources.len().max(index + 1), T::default);
    &mut resources[index]
}

impl Backend for CpuBackend {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn frames_in_flight(&self) -> usize {
        1
    }

    fn submit(&mut self, graph: &FrameGraph) -> Result<(), RenderError> {
        self.frame.stages.clear();
        self.frame.pixels.resize(graph.size.area(), [0; 4]);
        graph.passes.iter().try_for_each(|pass| self.run(pass, graph))?;
        self.frame.depth.clear();
        if let Some(layer) = graph.depth {
            self.layers[layer.index()].read_depth(graph.size, &mut self.frame.depth);
        }
        self.finished = Some(graph.readback);
        Ok(())
    }

    fn collect(&mut self, _: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        let Some(readback) = self.finished.take() else { return Ok(false) };
        match readback {
            Readback::Nothing => frame.pixels.clear(),
            Readback::Pixels | Readback::PixelsAndDepth => std::mem::swap(&mut frame.pixels, &mut self.frame.pixels),
        }
        std::mem::swap(&mut frame.depth, &mut self.frame.depth);
        frame.stages.extend(self.frame.stages.iter());
        frame.submit_time = Default::default();
        Ok(true)
    }
}
