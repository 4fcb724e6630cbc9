//! Replays recordings on wgpu: Vulkan, Metal, DirectX 12 or WebGPU.

#![forbid(unsafe_code)]

mod adapters;
mod failures;
mod frame;
mod host;
mod kernels;
mod replay;
mod surface;
mod timestamps;

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub use adapters::{WgpuAdapter, adapters};
use failures::Failures;
pub use failures::is_caught;
use frame::FrameSlot;
pub use host::{HostRenderer, HostTarget};
use replay::Replay;
use surface::Surface;
pub use tidemark_gpu::DepthEncoding;
use tidemark_gpu::{BufferId, Device, Finished, Recording, ScreenLayout, Window};
use tidemark_graph::{Adapter, RenderError, Wait};
use timestamps::TimestampFilter;
pub use wgpu;

type Buffers = HashMap<BufferId, wgpu::Buffer>;

/// wgpu holds a copy of each write until a submission has finished, so larger uploads go in parts
/// of this size.
const MAX_STAGING_BYTES: usize = 32 << 20;

const IS_BROWSER: bool = cfg!(target_arch = "wasm32");

/// A wgpu device and its queue. [`WgpuAdapter::open`] makes one.
pub struct WgpuDevice {
    surface: Option<Surface>,
    adapter: WgpuAdapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    replay: Replay,
    in_flight: VecDeque<FrameSlot>,
    idle: Vec<FrameSlot>,
    failures: Arc<Failures>,
    timestamps: TimestampFilter,
}

impl WgpuDevice {
    fn new(adapter: WgpuAdapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let failures = Failures::of(&device);
        let (replay, in_flight, idle) = Default::default();
        Self {
            surface: None,
            adapter,
            device,
            queue,
            replay,
            in_flight,
            idle,
            failures,
            timestamps: TimestampFilter::default(),
        }
    }

    /// As [`Device::attach`], for anything that wgpu presents in, such as a canvas.
    pub fn attach_target(
        &mut self,
        target: wgpu::SurfaceTarget<'static>,
        vsync: bool,
    ) -> Result<(), RenderError> {
        let surface = self
            .adapter
            .instance
            .create_surface(target)
            .map_err(|cause| self.error(cause))?;
        self.surface = Some(
            Surface::new(surface, &self.adapter.adapter, vsync)
                .map_err(|cause| self.error(cause))?,
        );
        Ok(())
    }

    fn error(&self, cause: impl ToString) -> RenderError {
        let one_line = cause
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        RenderError::Device(
            format!("{} (wgpu): {one_line}", self.adapter().name)
                .trim_start()
                .into(),
        )
    }

    fn check(&self) -> Result<(), RenderError> {
        self.failures.check().map_err(|cause| self.error(cause))
    }

    fn poll(&self, how: wgpu::PollType) -> Result<(), RenderError> {
        // See `is_caught`.
        let polled = catch_unwind(AssertUnwindSafe(|| self.device.poll(how)));
        self.check()?;
        polled
            .map_err(|_| self.error("waiting for a frame failed"))?
            .map(drop)
            .map_err(|error| self.error(error))
    }

    fn update_buffers(&mut self, recording: &Recording<'_>) -> Result<(), RenderError> {
        self.replay.release_buffers(recording);
        if recording.frees_first && !IS_BROWSER {
            self.poll(wgpu::PollType::wait_indefinitely())?;
        }
        self.replay.create_buffers(&self.device, recording);
        self.check()
    }

    fn upload(&self, recording: &Recording<'_>) -> Result<(), RenderError> {
        let mut staged = 0;
        for upload in &recording.uploads {
            let mut offset = upload.offset;
            for part in upload.bytes.chunks(MAX_STAGING_BYTES) {
                if staged + part.len() > MAX_STAGING_BYTES {
                    self.flush_uploads()?;
                    staged = 0;
                }
                self.queue
                    .write_buffer(&self.replay.buffers[&upload.buffer], offset, part);
                offset += part.len() as u64;
                staged += part.len();
            }
        }
        Ok(())
    }

    /// Frees the staging memory of the writes so far. A browser cannot wait, and frees it when the
    /// copies are done.
    fn flush_uploads(&self) -> Result<(), RenderError> {
        self.queue.submit([]);
        self.check()?;
        if IS_BROWSER {
            Ok(())
        } else {
            self.poll(wgpu::PollType::wait_indefinitely())
        }
    }
}

fn create_buffer(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}

impl Device for WgpuDevice {
    fn adapter(&self) -> &Adapter {
        &self.adapter.description
    }

    fn max_buffer_bytes(&self) -> u64 {
        replay::max_buffer_bytes(&self.device)
    }

    fn attach(&mut self, window: &Window) -> Result<(), RenderError> {
        self.attach_target(
            wgpu::SurfaceTarget::DisplayAndWindow(Box::new(window.handles.clone())),
            window.vsync,
        )
    }

    fn screen_layout(&self) -> Option<ScreenLayout> {
        self.surface.as_ref().map(Surface::layout)
    }

    fn submit(&mut self, recording: &Recording<'_>) -> Result<(), RenderError> {
        self.update_buffers(recording)?;
        self.upload(recording)?;
        let mut slot = self
            .idle
            .pop()
            .unwrap_or_else(|| FrameSlot::new(&self.device));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.replay
            .dispatch(&self.device, &mut encoder, recording, |zone| {
                slot.timestamp_writes(zone)
            });
        slot.read_back(&self.device, &self.replay.buffers, recording, &mut encoder);
        slot.submission = self.queue.submit([encoder.finish()]);
        if let Some((surface, shown)) = self.surface.as_mut().zip(recording.shown) {
            surface
                .show(
                    &self.device,
                    &self.queue,
                    &self.failures,
                    &self.replay.buffers[&shown.buffer],
                    shown,
                )
                .map_err(|cause| self.error(cause))?;
        }
        self.check()?;
        self.in_flight.push_back(slot);
        Ok(())
    }

    fn collect(
        &mut self,
        wait: Wait,
        read: &mut dyn FnMut(Finished<'_>),
    ) -> Result<bool, RenderError> {
        let Some(slot) = self.in_flight.front() else {
            return Ok(false);
        };
        let poll = match wait {
            Wait::No => wgpu::PollType::Poll,
            Wait::Yes => wgpu::PollType::Wait {
                submission_index: slot.submission.clone(),
                timeout: None,
            },
        };
        self.poll(poll)?;
        let tick_ns = self.queue.get_timestamp_period();
        let is_finished = slot
            .read(&mut self.timestamps, tick_ns, read)
            .map_err(|cause| self.error(cause))?;
        if is_finished {
            self.idle.extend(self.in_flight.pop_front());
        } else if IS_BROWSER {
            // Firefox looks for finished work when something is submitted, and otherwise only every
            // 100 ms.
            self.queue.submit([]);
        }
        Ok(is_finished)
    }
}
