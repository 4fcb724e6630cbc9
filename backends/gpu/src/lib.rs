//! The half of a GPU backend that knows about passes: it lowers a frame graph to a [`Recording`],
//! and owns pooling, uploads and hazards. The other half, a [`Device`], only replays recordings,
//! and names no effect.

#![forbid(unsafe_code)]

mod device;
mod downloads;
mod host;
mod passes;
mod pool;
mod recorder;
mod recording;
mod tally;
mod timeline;
mod tuning;
mod window;

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::time::Duration;

pub use device::{Device, FRAMES_IN_FLIGHT, Finished, ticks};
use downloads::Downloads;
pub use host::{ColourFormat, DepthEncoding, HostBuffer, HostCopies, HostFormat, HostLowering};
pub use passes::sort::{Lists, Unsorted, sort};
pub use pool::Pool;
pub use recorder::Recorder;
pub use recording::{
    BufferId, Dispatch, Groups, MAX_ZONES, NewBuffer, Recording, Shown, Upload, Zone,
};
pub use tally::Tally;
use tidemark_graph::{Adapter, Backend, Frame, FrameGraph, RenderError, Runtime, Wait, trace};
use timeline::Timeline;
pub use tuning::Tuning;
pub use window::{Handles, ScreenLayout, Window};

/// No device has less, so a frame within this skips the memory query.
const LEAST_MEMORY_BYTES: u64 = 128 << 20;

type Memory = LazyLock<Option<u64>, Box<dyn FnOnce() -> Option<u64> + Send>>;

/// Draws frame graphs on a [`Device`].
pub struct GpuBackend {
    device: Box<dyn Device>,
    tuning: Tuning,
    runtime: Runtime,
    pool: Pool,
    in_flight: VecDeque<InFlight>,
    timeline: Timeline,
    memory_bytes: Memory,
}

struct InFlight {
    zones: Vec<&'static str>,
    tally: Tally,
    downloads: Downloads,
    submitted_at: Duration,
    submit_time: Duration,
}

impl GpuBackend {
    /// Uses the tuning that suits the kind of device.
    pub fn new(device: Box<dyn Device>, runtime: Runtime) -> Self {
        let tuning = Tuning::for_device(device.adapter().kind);
        Self::with_tuning(device, tuning, runtime)
    }

    /// Uses the given tuning. Every tuning draws the same picture.
    pub fn with_tuning(device: Box<dyn Device>, tuning: Tuning, runtime: Runtime) -> Self {
        let (in_flight, timeline) = Default::default();
        Self {
            pool: Pool::new(device.max_buffer_bytes()),
            device,
            tuning,
            runtime,
            in_flight,
            timeline,
            memory_bytes: Memory::new(Box::new(|| None)),
        }
    }

    /// Refuses frames that need more memory than `bytes` returns. It is called once, at the first
    /// large frame.
    pub fn with_memory(self, bytes: impl FnOnce() -> Option<u64> + Send + 'static) -> Self {
        Self {
            memory_bytes: Memory::new(Box::new(bytes)),
            ..self
        }
    }

    fn check_memory(&self) -> Result<(), RenderError> {
        let needed = self.pool.bytes();
        trace::plot("device memory", || needed);
        match (needed > LEAST_MEMORY_BYTES)
            .then(|| *self.memory_bytes)
            .flatten()
        {
            Some(limit) if needed > limit => Err(RenderError::TooLarge {
                what: "MB of memory".into(),
                needed: needed.div_ceil(1_000_000),
                limit: limit / 1_000_000,
            }),
            _ => Ok(()),
        }
    }
}

/// Lowers a frame graph to the commands that draw it.
pub fn lower<'a>(
    graph: &'a FrameGraph,
    pool: &mut Pool,
    tuning: Tuning,
    screen_layout: Option<ScreenLayout>,
) -> Result<Recording<'a>, RenderError> {
    let mut recorder = Recorder::new(pool, tuning);
    recorder.screen_layout = screen_layout;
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
        let submitted_at = self.runtime.now();
        let submitted = lower(
            graph,
            &mut self.pool,
            self.tuning,
            self.device.screen_layout(),
        )
        .and_then(|recording| {
            self.check_memory()?;
            let explain = |error| match error {
                RenderError::Device(cause) if self.pool.bytes() > LEAST_MEMORY_BYTES => {
                    RenderError::Device(format!(
                        "{cause} (the frame needs {} MB of memory)",
                        self.pool.bytes() / 1_000_000
                    ))
                }
                other => other,
            };
            tracing::info_span!("submit")
                .in_scope(|| self.device.submit(&recording))
                .map_err(explain)
                .map(|()| recording)
        });
        // After a failure it is unknown which buffers were created or filled, so the next frame
        // starts afresh.
        let recording = submitted.inspect_err(|_| self.pool.forget_all())?;
        self.pool.frame_submitted();
        trace::plot("bytes uploaded", || {
            recording
                .uploads
                .iter()
                .map(|upload| upload.bytes.len() as u64)
                .sum()
        });

        self.in_flight.push_back(InFlight {
            zones: recording.zones.iter().map(|zone| zone.name).collect(),
            downloads: Downloads::of(graph, &recording),
            tally: recording.tally,
            submitted_at,
            submit_time: self.runtime.now().saturating_sub(submitted_at),
        });
        Ok(())
    }

    fn collect(&mut self, wait: Wait, frame: &mut Frame) -> Result<bool, RenderError> {
        let Some(oldest) = self.in_flight.front() else {
            return Ok(false);
        };
        let backend = self.adapter().backend;
        let is_finished = self.device.collect(wait, &mut |finished| {
            let zones = oldest.zones.iter().copied().zip(
                finished
                    .zone_times
                    .iter()
                    .map(|it| it.end.saturating_sub(it.start)),
            );
            let began = self
                .timeline
                .place(oldest.submitted_at..self.runtime.now(), finished.zone_times);
            zones
                .clone()
                .zip(began)
                .for_each(|((name, length), ago)| trace::device_zone(backend, name, ago, length));
            let images = oldest
                .tally
                .complete(finished.downloaded, &mut frame.counts);
            oldest.downloads.unpack(images, frame);
            frame.stages.extend(zones);
            frame.submit_time = oldest.submit_time;
        })?;
        if is_finished {
            self.in_flight.pop_front();
        }
        Ok(is_finished)
    }
}
