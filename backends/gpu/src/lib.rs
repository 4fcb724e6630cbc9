//! The half of a GPU backend that knows about passes: it lowers a frame graph to a [`Recording`], and owns pooling,
//! uploads and hazards. The other half, a [`Device`], only replays recordings, and names no effect.

#![forbid(unsafe_code)]

mod device;
mod passes;
mod pool;
mod recorder;
mod recording;
mod tuning;

use std::collections::VecDeque;
use std::time::Duration;

pub use device::{Device, FRAMES_IN_FLIGHT, Finished};
pub use passes::sort::{Lists, sort};
pub use pool::Pool;
pub use recorder::Recorder;
pub use recording::{BufferId, Dispatch, MAX_ZONES, NewBuffer, Recording, Upload, Zone};
use tidemark_core::graph::FrameGraph;
use tidemark_core::{Adapter, Backend, Frame, RenderError, Runtime, Wait};
pub use tuning::Tuning;

/// Draws frame graphs on a [`Device`].
pub struct GpuBackend {
    device: Box<dyn Device>,
    tuning: Tuning,
    runtime: Runtime,
    pool: Pool,
    in_flight: VecDeque<InFlight>,
}

struct InFlight {
    zones: Vec<&'static str>,
    picture_bytes: usize,
    submit_time: Duration,
}

impl GpuBackend {
    /// Cuts the work to suit the kind of device.
    pub fn new(device: Box<dyn Device>, runtime: Runtime) -> Self {
        let tuning = Tuning::for_device(device.adapter().kind);
        Self::with_tuning(device, tuning, runtime)
    }

    /// Cuts the work as told. Every tuning draws the same picture.
    pub fn with_tuning(device: Box<dyn Device>, tuning: Tuning, runtime: Runtime) -> Self {
        Self { pool: Pool::new(device.max_buffer_bytes()), device, tuning, runtime, in_flight: VecDeque::new() }
    }
}

/// The commands that draw a frame.
pub fn lower<'a>(graph: &'a FrameGraph, pool: &mut Pool, tuning: Tuning) -> Result<Recording<'a>, RenderError> {
    let mut recorder = Recorder::new(pool, tuning);
    passes::lower(&mut recorder, graph)?;
    recorder.finish()
}

impl Backend for GpuBackend {
    fn adapter(&self) -> &Adapter {
        self.device.adapter()
    }

    fn frames_in_flight(&self) -> usize {
        FRAMES_IN_FLIGHT
    }

    fn submit(&mut self, graph: &FrameGraph) -> Result<(), RenderError> {
        let mut stopwatch = self.runtime.stopwatch();
        let submitted = lower(graph, &mut self.pool, self.tuning).and_then(|recording| {
            tracing::info_span!("submit").in_scope(|| self.device.submit(&recording)).map(|()| recording)
        });
        // After a failure nobody knows which buffers were made or filled, so the next frame starts afresh.
        let recording = submitted.inspect_err(|_| self.pool.forget_all())?;
        self.pool.frame_submitted();
        self.in_flight.push_back(InFlight {
            zones: recording.zones.iter().map(|zone| zone.name).collect(),
            picture_bytes: recording.downloads.first().map_or(0, |&(_, bytes)| bytes as usize),
            submit_time: stopwatch.lap(),
        });
        Ok(())
    }

    fn collect(&mut self, wait: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        let Some(oldest) = self.in_flight.front() else { return Ok(false) };
        let is_finished = self.device.collect(wait, &mut |finished| {
            let (picture, depth) = finished.downloaded.split_at(oldest.picture_bytes);
            frame.pixels.clear();
            frame.pixels.extend_from_slice(picture.as_chunks().0);
            frame.depth.clear();
            frame.depth.extend(depth.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
            frame.stages.extend(oldest.zones.iter().copied().zip(finished.zone_times.iter().copied()));
            frame.submit_time = oldest.submit_time;
        })?;
        if is_finished {
            self.in_flight.pop_front();
        }
        Ok(is_finished)
    }
}
