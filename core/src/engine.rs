//! A world and a backend: the one thing that every host adapts.

use std::collections::VecDeque;
use std::time::Duration;

use hecs::World;

use crate::components::{check_camera, single};
use crate::graph::{FrameGraph, Pass};
use crate::streaming::Streaming;
use crate::{
    Adapter, Backend, Counts, Event, Frame, FrameId, Readback, RenderError, Runtime, Size, Stages,
    Target, Wait, systems, trace,
};

/// Runs the systems on a world, and hands its frames to a backend.
pub struct Engine {
    /// All lasting state. A host may change it between any two calls.
    pub world: World,
    /// The size of the frames to come.
    pub size: Size,

    backend: Box<dyn Backend>,
    runtime: Runtime,
    packed: systems::Packed,
    /// The systems' timings since the last frame was submitted.
    stages: Stages,
    in_flight: VecDeque<Submitted>,
    next_id: FrameId,
}

struct Submitted {
    id: FrameId,
    size: Size,
    readback: Readback,
    stages: Stages,
    splats: u64,
}

impl Engine {
    /// An engine that has drawn nothing yet.
    pub fn new(world: World, size: Size, backend: Box<dyn Backend>, runtime: Runtime) -> Self {
        Self {
            world,
            size,

            backend,
            runtime,
            packed: systems::Packed::default(),
            stages: Stages::default(),
            in_flight: VecDeque::new(),
            next_id: FrameId(0),
        }
    }

    /// What the backend draws on.
    pub fn adapter(&self) -> &Adapter {
        self.backend.adapter()
    }

    /// The timer and the threads that the host provided.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Carries on with another backend. Frames in flight are dropped with the old one.
    pub fn set_backend(&mut self, backend: Box<dyn Backend>) {
        self.backend = backend;
        self.in_flight.clear();
    }

    /// The world's levels of detail: what is resident and loading, and any messages.
    pub fn streaming(&mut self) -> &mut Streaming {
        Streaming::of(&mut self.world, &self.runtime)
    }

    /// Reacts to input at once.
    pub fn event(&mut self, event: Event) {
        systems::input(&mut self.world, self.size, event);
    }

    /// Advances the world.
    pub fn step(&mut self, elapsed: Duration) {
        let mut stopwatch = self.runtime.stopwatch();
        systems::step(&mut self.world, elapsed, &self.runtime);
        self.stages.add("step", stopwatch.lap());
    }

    /// Sets the clock. The world is then as if it had been stepped there from 0.
    pub fn seek(&mut self, clock: Duration) {
        systems::seek(&mut self.world, clock, &self.runtime);
    }

    /// Whether [`submit`](Self::submit) would be refused until a frame is collected.
    pub fn is_busy(&self) -> bool {
        self.in_flight.len() >= self.backend.frames_in_flight()
    }

    /// Builds the frame graph for the world's current state.
    pub fn graph(&mut self, target: impl Into<Target>) -> FrameGraph {
        // A part that cannot be read changes no pass.
        _ = self.pack(&target.into());
        let graph = self.packed.graph.clone();
        self.packed.graph.clear();
        graph
    }

    /// Builds the frame graph and lends it to `draw`, in place of the engine's own backend. That is
    /// how a frame is drawn on a host's own device.
    pub fn with_graph<T>(
        &mut self,
        readback: Readback,
        draw: impl FnOnce(&FrameGraph) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        let drawn = self
            .pack(&readback.into())
            .and_then(|()| draw(&self.packed.graph));
        self.stages.clear();
        self.packed.graph.clear();
        trace::frame();
        drawn
    }

    /// An engine with an empty world, whose backend draws as this one's does, on other threads.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn sibling(&self, threads: Runtime) -> Option<Self> {
        let backend = self.backend.sibling(threads)?;
        let runtime = self.runtime.clone();
        Some(Self::new(World::new(), self.size, backend, runtime))
    }

    /// Adds the derived components of new entities, and places those.
    pub(crate) fn complete_world(&mut self) {
        if systems::derive(&mut self.world, &self.runtime) {
            systems::step(&mut self.world, Duration::ZERO, &self.runtime);
        }
    }

    /// The first half of [`submit`](Self::submit), which is all that needs the world.
    pub(crate) fn pack(&mut self, target: &Target) -> Result<(), RenderError> {
        let runtime = self.runtime.clone();
        let mut stopwatch = runtime.stopwatch();
        self.complete_world();
        check_camera(&single(&self.world).unwrap_or_default(), &self.world)?;
        let streamed = loop {
            systems::sort(&self.world, self.size, &mut self.packed);
            self.stages.add("sort", stopwatch.lap());
            match systems::stream(&self.world, &self.runtime) {
                Ok(true) => self.stages.add("stream", stopwatch.lap()),
                outcome => break outcome.map(drop),
            }
        };
        if systems::glare(&mut self.world, self.size, &self.runtime) {
            self.stages.add("glare", stopwatch.lap());
        }
        let graph = systems::pack(&self.world, &mut self.packed, target.readback());
        if let Target::Window(screen, _) = target {
            graph.present(screen);
        }
        debug_assert_eq!(graph.check(), Ok(()));
        self.stages.add("pack", stopwatch.lap());
        streamed
    }

    /// Starts drawing the world's current state.
    pub fn submit(&mut self, target: impl Into<Target>) -> Result<FrameId, RenderError> {
        if self.is_busy() {
            return Err(RenderError::Busy);
        }
        let target = target.into();
        if let Err(error) = self.pack(&target) {
            self.stages.clear();
            self.packed.graph.clear();
            return Err(error);
        }
        self.submit_packed(&target)
    }

    /// The second half of [`submit`](Self::submit).
    pub(crate) fn submit_packed(&mut self, target: &Target) -> Result<FrameId, RenderError> {
        let stages = std::mem::take(&mut self.stages);
        let splats = projected_splats(&self.packed.graph);
        let submitted = self.backend.submit(&self.packed.graph);
        self.packed.graph.clear();
        submitted?;

        let id = self.next_id;
        self.next_id.0 += 1;
        self.in_flight.push_back(Submitted {
            id,
            size: self.size,
            readback: target.readback(),
            stages,
            splats,
        });
        Ok(id)
    }

    /// Fills `frame` with the oldest frame in flight and returns true, if there is one and it is
    /// finished.
    pub fn collect(&mut self, wait: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        let Some(oldest) = self.in_flight.front() else {
            return Ok(false);
        };
        let earlier = std::mem::replace(&mut frame.stages, oldest.stages.clone());
        let earlier_counts = std::mem::replace(
            &mut frame.counts,
            Counts {
                splats: oldest.splats,
                gpu: None,
            },
        );
        if !self.backend.collect(wait, frame)? {
            frame.stages = earlier;
            frame.counts = earlier_counts;
            return Ok(false);
        }
        frame.id = oldest.id;
        frame.size = oldest.size;
        complete(frame, oldest.readback);
        self.in_flight.pop_front();
        trace::frame();
        Ok(true)
    }

    /// Draws the world's current state and waits for the frame. Earlier frames in flight are
    /// finished and dropped.
    pub fn draw(
        &mut self,
        target: impl Into<Target>,
        frame: &mut Frame,
    ) -> Result<(), RenderError> {
        while self.collect(Wait::Yes, frame)? {}
        self.submit(target)?;
        self.collect(Wait::Yes, frame).map(drop)
    }
}

/// A test card or a swatch has no depth, and is drawn only as bytes.
fn complete(frame: &mut Frame, readback: Readback) {
    let area = frame.size.area();
    if readback.depths().median {
        frame.depth.resize(area, f32::INFINITY);
    }
    if readback.depths().expected {
        frame.expected_depth.resize(area, 0.0);
    }
    if matches!(readback, Readback::Floats(_)) && frame.colour.is_empty() {
        let to_floats = |pixel: &[u8; 4]| pixel.map(|byte| f32::from(byte) / 255.0);
        frame.colour.extend(frame.pixels.iter().map(to_floats));
    }
}

fn projected_splats(graph: &FrameGraph) -> u64 {
    let slots = |pass: &Pass| match pass {
        Pass::Splats(pass) => pass.slots() as u64,
        _ => 0,
    };
    graph.passes.iter().map(slots).sum()
}
