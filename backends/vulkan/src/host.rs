//! Draws on a host's own device, into its own images.

use std::path::Path;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, Format, ImageAspectFlags as Aspect, ImageLayout};
use tidemark_gpu::{
    ColourFormat, DepthEncoding, Device, FRAMES_IN_FLIGHT, HostBuffer, HostCopies, HostFormat,
    HostLowering, Tuning,
};
use tidemark_graph::{FrameGraph, RenderError, Wait};

use crate::adapter::unavailable;
use crate::context::{Context, LogicalDevice};
use crate::instance::Instance;
use crate::{Buffers, VulkanAdapter, VulkanDevice};

/// A host's handles, from the system's loader.
#[derive(Clone, Copy, Debug)]
pub struct HostDevice {
    /// Of Vulkan 1.1 or later.
    pub instance: vk::Instance,
    /// The device's.
    pub physical_device: vk::PhysicalDevice,
    /// With `robustBufferAccess` enabled.
    pub device: vk::Device,
    /// One that computes. To take depth in a depth format, it must also be a graphics queue.
    pub queue: vk::Queue,
    /// That queue's.
    pub queue_family: u32,
}

/// A 2D image with one sample and the frame's size. Only its first level and layer are used.
#[derive(Clone, Copy, Debug)]
pub struct HostImage {
    /// It needs `TRANSFER_SRC` usage to be read, and `TRANSFER_DST` to be written.
    pub image: vk::Image,
    /// Its format.
    pub format: Format,
    /// Its layout before the frame. `UNDEFINED` suits one that is only written.
    pub layout: ImageLayout,
    /// The layout to leave it in.
    pub final_layout: ImageLayout,
}

/// A host's images, and what orders the frame among its own work on other queues.
#[derive(Clone, Copy, Debug)]
pub struct HostTarget {
    /// 8-bit RGBA or BGRA, or `R16G16B16A16_SFLOAT` for [linear HDR](ColourFormat::Rgba16Float). It
    /// is also read if the host gives its depth, or the background is transparent.
    pub colour: HostImage,
    /// `D32_SFLOAT` or a 24-bit depth, with or without stencil, or `R32_SFLOAT`.
    pub depth: Option<HostImage>,
    /// Whether that has the depth of what the host has drawn, so that its geometry and ours hide
    /// each other.
    pub gives_depth: bool,
    /// Whether our depth is written to it.
    pub takes_depth: bool,
    /// What it holds.
    pub depth_encoding: DepthEncoding,
    /// A binary semaphore to wait for, before the images are touched.
    pub wait: Option<vk::Semaphore>,
    /// One to signal when they are finished.
    pub signal: Option<vk::Semaphore>,
}

impl HostTarget {
    /// Fails, and names the cause, if an image's format or layout will not do.
    pub fn format(&self) -> Result<HostFormat, RenderError> {
        let refusal = |cause: &str| Err(RenderError::Unsupported(cause.into()));
        let colour = match self.colour.format {
            Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => ColourFormat::Rgba8,
            Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => ColourFormat::Bgra8,
            Format::R16G16B16A16_SFLOAT => ColourFormat::Rgba16Float,
            _ => return refusal("the colour image must be 8-bit RGBA or BGRA, or half-float RGBA"),
        };
        let is_unorm24 = match self.depth.map(|it| it.format) {
            None if !self.gives_depth && !self.takes_depth => false,
            Some(Format::D32_SFLOAT | Format::D32_SFLOAT_S8_UINT | Format::R32_SFLOAT) => false,
            Some(Format::D24_UNORM_S8_UINT | Format::X8_D24_UNORM_PACK32) => true,
            _ => return refusal("the depth image must have 32-bit floats, or 24-bit depths"),
        };
        let is_left_undefined = |it: HostImage| it.final_layout == ImageLayout::UNDEFINED;
        if is_left_undefined(self.colour) || self.depth.is_some_and(is_left_undefined) {
            return refusal("an image cannot be left in the undefined layout");
        }
        Ok(HostFormat {
            colour,
            depth: self.depth_encoding,
            is_unorm24,
            gives_depth: self.gives_depth,
            takes_depth: self.takes_depth,
        })
    }
}

/// Draws frame graphs on a device that a host owns. It reads nothing back, destroys only what it
/// has made, and waits only for its own fences.
pub struct HostRenderer {
    device: VulkanDevice,
    lowering: HostLowering,
}

impl HostRenderer {
    /// With a folder, it caches its pipelines there for the next run.
    ///
    /// # Safety
    /// The handles are as [`HostDevice`] describes, and outlive the result.
    pub unsafe fn new(host: &HostDevice, cache_folder: Option<&Path>) -> Result<Self, RenderError> {
        // SAFETY: the caller's promise.
        let instance = Arc::new(unsafe { Instance::borrowed(host.instance) }.map_err(unavailable)?);
        let adapter = VulkanAdapter::new(&instance, host.physical_device)
            .ok_or_else(|| unavailable("the device lacks Vulkan 1.1, or WebGPU's limits"))?;
        let adapter = VulkanAdapter {
            queue_family: host.queue_family,
            timestamp_bits: 0,
            ..adapter
        };
        let device = LogicalDevice {
            // SAFETY: the caller's promise.
            raw: unsafe { ash::Device::load(instance.raw.fp_v1_0(), host.device) },
            is_borrowed: true,
        };
        let device = Context::on(&adapter, device, host.queue)
            .and_then(|context| VulkanDevice::new(&adapter, context, cache_folder))
            .map_err(unavailable)?;
        let tuning = Tuning::for_device(adapter.description.kind);
        let lowering = HostLowering::new(device.max_buffer_bytes(), tuning);
        Ok(Self { device, lowering })
    }

    /// Submits a frame. Barriers order it after what the host has submitted to the queue, and before
    /// what it submits next. It first waits for the frame before the last.
    ///
    /// # Safety
    /// The target is as [`HostTarget`] describes, and lasts until the frame is finished. No other
    /// thread uses the queue meanwhile.
    pub unsafe fn draw(
        &mut self,
        graph: &FrameGraph,
        target: &HostTarget,
    ) -> Result<(), RenderError> {
        let Self { device, lowering } = self;
        let format = target.format()?;
        if device.in_flight.len() >= FRAMES_IN_FLIGHT {
            device.collect(Wait::Yes, &mut |_| {})?;
        }
        lowering.record(graph, &format, |recording, copies| {
            let target = *target;
            let submitted = device.try_submit(&recording, Some(&Exchange { target, copies }));
            submitted.map_err(|cause| device.error(cause))
        })
    }
}

/// The copies between a host's images and one frame's buffers.
pub(crate) struct Exchange {
    target: HostTarget,
    copies: HostCopies,
}

impl Exchange {
    pub(crate) fn semaphores(&self) -> [Option<vk::Semaphore>; 2] {
        [self.target.wait, self.target.signal]
    }

    fn images(&self) -> impl Iterator<Item = (HostImage, HostBuffer)> {
        let depth = self.target.depth.map(|image| (image, self.copies.depth));
        [(self.target.colour, self.copies.colour)]
            .into_iter()
            .chain(depth)
    }

    fn region(&self, image: HostImage, own: HostBuffer) -> vk::BufferImageCopy {
        let pixel_bytes = if image.format == Format::R16G16B16A16_SFLOAT {
            8
        } else {
            4
        };
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(aspects(image.format) & !Aspect::STENCIL)
            .layer_count(1);
        let [width, height] = self.copies.size.into();
        vk::BufferImageCopy::default()
            .buffer_row_length(own.row_bytes / pixel_bytes)
            .image_subresource(layers)
            .image_extent(vk::Extent2D { width, height }.into())
    }

    /// # Safety
    /// The commands are being recorded, for the target that `draw` was promised.
    pub(crate) unsafe fn read_images(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        buffers: &Buffers,
    ) {
        let source = ImageLayout::TRANSFER_SRC_OPTIMAL;
        for (image, own) in self.images().filter(|(_, own)| own.is_read) {
            let buffer = buffers[&own.buffer].raw();
            let regions = [self.region(image, own)];
            // SAFETY: the caller's promise. The buffer has room for every row.
            unsafe {
                transition(device, commands, image, [image.layout, source]);
                device.cmd_copy_image_to_buffer(commands, image.image, source, buffer, &regions);
            }
        }
    }

    /// # Safety
    /// As [`read_images`](Self::read_images), which has been recorded.
    pub(crate) unsafe fn write_images(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        buffers: &Buffers,
    ) {
        let destination = ImageLayout::TRANSFER_DST_OPTIMAL;
        for (image, own) in self.images() {
            let buffer = buffers[&own.buffer].raw();
            let regions = [self.region(image, own)];
            let mut layout = if own.is_read {
                ImageLayout::TRANSFER_SRC_OPTIMAL
            } else {
                image.layout
            };
            // SAFETY: the caller's promise. The buffer has every row.
            unsafe {
                if own.is_written {
                    transition(device, commands, image, [layout, destination]);
                    layout = destination;
                    device.cmd_copy_buffer_to_image(
                        commands,
                        buffer,
                        image.image,
                        layout,
                        &regions,
                    );
                }
                transition(device, commands, image, [layout, image.final_layout]);
            }
        }
    }
}

fn aspects(format: Format) -> Aspect {
    match format {
        Format::D32_SFLOAT | Format::X8_D24_UNORM_PACK32 => Aspect::DEPTH,
        Format::D32_SFLOAT_S8_UINT | Format::D24_UNORM_S8_UINT => Aspect::DEPTH | Aspect::STENCIL,
        _ => Aspect::COLOR,
    }
}

/// A full barrier, since what the host does with the image is unknown.
///
/// # Safety
/// The commands are being recorded, and the image will then be in the first layout.
unsafe fn transition(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: HostImage,
    [from, to]: [ImageLayout; 2],
) {
    let range = vk::ImageSubresourceRange::default()
        .aspect_mask(aspects(image.format))
        .level_count(1)
        .layer_count(1);
    let barrier = vk::ImageMemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
        .old_layout(from)
        .new_layout(to)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image.image)
        .subresource_range(range);
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    let flags = vk::DependencyFlags::empty();
    // SAFETY: the caller's promise.
    unsafe { device.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[barrier]) };
}
