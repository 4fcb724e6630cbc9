//! A host's Vulkan handles, as the Vulkan backend's.

use tidemark_core::Engine;
use tidemark_vulkan::vk::{self, Handle};
use tidemark_vulkan::{DepthEncoding, HostDevice, HostImage, HostRenderer, HostTarget};

use crate::failure::{Result, argument};
use crate::structs::*;

pub(crate) struct OnVulkan(HostRenderer);

impl OnVulkan {
    /// # Safety
    /// The handles are NULL, or as the header says.
    pub(crate) unsafe fn new(given: &tm_vulkan_device) -> Result<Self> {
        let handles = [
            given.instance,
            given.physical_device,
            given.device,
            given.queue,
        ];
        if handles.iter().any(|it| it.is_null()) {
            return Err(argument("a Vulkan handle is NULL"));
        }
        let [instance, physical_device, device, queue] =
            handles.map(|it| it.expose_provenance() as u64);
        let host = HostDevice {
            instance: Handle::from_raw(instance),
            physical_device: Handle::from_raw(physical_device),
            device: Handle::from_raw(device),
            queue: Handle::from_raw(queue),
            queue_family: given.queue_family,
        };
        let cache = tidemark_backends::cache_folder();
        // SAFETY: the caller's promise.
        Ok(Self(unsafe { HostRenderer::new(&host, cache.as_deref()) }?))
    }

    /// # Safety
    /// The images and the semaphores are 0, or as the header says.
    pub(crate) unsafe fn draw(
        &mut self,
        engine: &mut Engine,
        given: &tm_vulkan_target,
        depth_encoding: DepthEncoding,
    ) -> Result<()> {
        let semaphore = |raw: u64| (raw != 0).then(|| vk::Semaphore::from_raw(raw));
        let target = HostTarget {
            colour: image(&given.colour).ok_or_else(|| argument("the colour image is 0"))?,
            depth: image(&given.depth),
            gives_depth: given.depth_exchange.gives != 0,
            takes_depth: given.depth_exchange.takes != 0,
            depth_encoding,
            wait: semaphore(given.wait_semaphore),
            signal: semaphore(given.signal_semaphore),
        };
        let readback = target.format()?.readback();
        // SAFETY: the caller's promise.
        Ok(engine.with_graph(readback, |graph| unsafe { self.0.draw(graph, &target) })?)
    }
}

fn image(given: &tm_vulkan_image) -> Option<HostImage> {
    let final_layout = Some(given.final_layout as i32).filter(|&it| it != 0);
    (given.image != 0).then(|| HostImage {
        image: vk::Image::from_raw(given.image),
        format: vk::Format::from_raw(given.format),
        layout: vk::ImageLayout::from_raw(given.layout),
        final_layout: vk::ImageLayout::from_raw(final_layout.unwrap_or(given.layout)),
    })
}
