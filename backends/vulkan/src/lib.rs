//! Replays recordings on Vulkan 1.1, with its own memory, descriptors, pipelines and barriers.
//!
//! Every object is owned by a struct that destroys it when dropped, and holds the `Context` that
//! made it. A frame in flight holds whatever the GPU may still be using.

#![allow(unsafe_code, reason = "every Vulkan call is unsafe")]

mod adapter;
mod buffer;
mod context;
mod device_select;
mod frame;
mod host;
mod instance;
mod kernels;
mod loader;
mod pipeline_cache;
mod swapchain;

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

pub use adapter::{VulkanAdapter, adapters};
pub use ash::vk;
use buffer::Buffer;
use context::Context;
pub use device_select::{is_device_select_noisy, quiet_device_select};
use frame::{FrameSlot, Output};
use gpu_allocator::MemoryLocation;
pub use host::{HostDevice, HostImage, HostRenderer, HostTarget};
pub use instance::Validation;
use kernels::Kernels;
use pipeline_cache::PipelineCache;
use swapchain::Swapchain;
pub use tidemark_gpu::DepthEncoding;
use tidemark_gpu::{BufferId, Device, Finished, Recording, ScreenLayout, Window};
use tidemark_graph::{Adapter, RenderError, Wait};

type Buffers = HashMap<BufferId, Buffer>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Vulkan(#[from] vk::Result),
    #[error(transparent)]
    Memory(#[from] gpu_allocator::AllocationError),
    #[error("{0}")]
    Other(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// A Vulkan device and one compute queue. [`VulkanAdapter::open`] makes one.
pub struct VulkanDevice {
    adapter: Adapter,
    context: Arc<Context>,
    swapchain: Option<Swapchain>,
    buffers: Buffers,
    kernels: Kernels,
    in_flight: VecDeque<FrameSlot>,
    idle: Vec<FrameSlot>,
}

impl VulkanDevice {
    fn new(adapter: &VulkanAdapter, context: Context, cache_folder: Option<&Path>) -> Result<Self> {
        let context = Arc::new(context);
        let kernels = Kernels::new(PipelineCache::new(&context, cache_folder)?);
        let (buffers, in_flight, idle) = Default::default();
        Ok(Self {
            adapter: adapter.description.clone(),
            context,
            swapchain: None,
            buffers,
            kernels,
            in_flight,
            idle,
        })
    }

    fn error(&self, cause: Error) -> RenderError {
        RenderError::Device(format!("{} (Vulkan): {cause}", self.adapter.name))
    }

    /// Waits for all of its own work. A host's device may have other work, and is never idled.
    fn wait_idle(&self) {
        if self.context.device.is_borrowed {
            return self.in_flight.iter().for_each(FrameSlot::wait);
        }
        // SAFETY: only this thread uses the queue. If the wait fails the device is lost, and uses
        // nothing any more.
        _ = unsafe { self.context.device.device_wait_idle() };
    }

    fn try_submit(
        &mut self,
        recording: &Recording<'_>,
        host: Option<&host::Exchange>,
    ) -> Result<()> {
        if recording.frees_first {
            self.wait_idle();
        }
        for id in &recording.released {
            let retired = (self.buffers.remove(id), self.kernels.forget(*id));
            if let Some(newest) = self.in_flight.back_mut().filter(|_| !recording.frees_first) {
                newest.keep_until_finished(retired);
            }
        }
        for new in &recording.created {
            self.buffers.insert(
                new.id,
                Buffer::new(&self.context, new.label, new.bytes, MemoryLocation::GpuOnly)?,
            );
        }
        let mut slot = self
            .idle
            .pop()
            .map_or_else(|| FrameSlot::new(&self.context), Ok)?;
        let output = match host {
            Some(exchange) => Output::Host(exchange),
            None => Output::Window(self.swapchain.as_mut()),
        };
        // Part of a failed frame may be running, and its slot is about to be dropped.
        slot.submit(recording, &self.buffers, &mut self.kernels, output)
            .inspect_err(|_| self.wait_idle())?;
        self.in_flight.push_back(slot);
        Ok(())
    }
}

impl Device for VulkanDevice {
    fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    fn max_buffer_bytes(&self) -> u64 {
        self.context.max_buffer_bytes
    }

    fn attach(&mut self, window: &Window) -> Result<(), RenderError> {
        self.swapchain =
            Some(Swapchain::new(&self.context, window).map_err(|cause| self.error(cause))?);
        Ok(())
    }

    fn screen_layout(&self) -> Option<ScreenLayout> {
        self.swapchain.as_ref().map(Swapchain::layout)
    }

    fn submit(&mut self, recording: &Recording<'_>) -> Result<(), RenderError> {
        self.try_submit(recording, None)
            .map_err(|cause| self.error(cause))
    }

    fn collect(
        &mut self,
        wait: Wait,
        read: &mut dyn FnMut(Finished<'_>),
    ) -> Result<bool, RenderError> {
        let Some(oldest) = self.in_flight.front_mut() else {
            return Ok(false);
        };
        let is_finished = oldest
            .collect(wait, read)
            .map_err(|cause| self.error(cause))?;
        if is_finished {
            self.idle.extend(self.in_flight.pop_front());
        }
        Ok(is_finished)
    }
}

impl Drop for VulkanDevice {
    fn drop(&mut self) {
        self.wait_idle();
    }
}
