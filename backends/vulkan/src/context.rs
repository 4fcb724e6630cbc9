//! The logical device, and the ownership of the objects that it creates.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::{khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use tidemark_graph::DeviceKind;

use crate::instance::{Instance, offers};
use crate::{Result, VulkanAdapter};

/// Memory is taken from the driver in blocks of this size, and larger buffers get their own.
const MEMORY_BLOCK_BYTES: u64 = 16 << 20;

/// Its fields are dropped in order: the allocator needs the device, and the device the instance.
pub(crate) struct Context {
    allocator: Mutex<Allocator>,
    pub(crate) device: LogicalDevice,
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) is_discrete: bool,
    pub(crate) has_swapchains: bool,
    pub(crate) queue: vk::Queue,
    pub(crate) queue_family: u32,
    pub(crate) max_buffer_bytes: u64,
    /// The valid bits of a timestamp; zero if the queue has no timestamps.
    pub(crate) timestamp_bits: u32,
    pub(crate) tick_ns: f32,
}

pub(crate) struct LogicalDevice {
    pub(crate) raw: ash::Device,
    pub(crate) is_borrowed: bool,
}

impl Deref for LogicalDevice {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for LogicalDevice {
    fn drop(&mut self) {
        if !self.is_borrowed {
            // SAFETY: every object of the device holds the context, so all are already destroyed.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}

impl Context {
    pub(crate) fn new(adapter: &VulkanAdapter) -> Result<Self> {
        let VulkanAdapter {
            ref instance,
            physical,
            queue_family,
            ..
        } = *adapter;
        // SAFETY: this instance listed the device.
        let offered = unsafe { instance.raw.enumerate_device_extension_properties(physical) }?;
        // A device that is layered over another API requires the portability subset to be enabled.
        let portability = khr::portability_subset::NAME;
        let mut extensions =
            Vec::from_iter(offers(&offered, portability).then_some(portability.as_ptr()));
        let has_swapchains =
            instance.has(khr::surface::NAME) && offers(&offered, khr::swapchain::NAME);
        extensions.extend(has_swapchains.then_some(khr::swapchain::NAME.as_ptr()));
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&features)
            .enabled_extension_names(&extensions);
        // SAFETY: the adapter has this queue family, feature and extension, and all that `info`
        // points to is alive.
        let raw = unsafe { instance.raw.create_device(physical, &info, None) }?;
        let device = LogicalDevice {
            raw,
            is_borrowed: false,
        };
        // SAFETY: the device was made with this queue.
        let queue = unsafe { device.get_device_queue(queue_family, 0) };
        Ok(Self {
            has_swapchains,
            ..Self::on(adapter, device, queue)?
        })
    }

    /// `queue` is of the adapter's queue family.
    pub(crate) fn on(
        adapter: &VulkanAdapter,
        device: LogicalDevice,
        queue: vk::Queue,
    ) -> Result<Self> {
        let VulkanAdapter {
            ref instance,
            physical,
            queue_family,
            timestamp_bits,
            ref limits,
            ..
        } = *adapter;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: device.clone(),
            physical_device: physical,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(MEMORY_BLOCK_BYTES, MEMORY_BLOCK_BYTES),
        })?;
        let mut allocations = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut allocations);
        // SAFETY: the instance and the device both have Vulkan 1.1.
        unsafe {
            instance
                .raw
                .get_physical_device_properties2(physical, &mut properties)
        };
        Ok(Self {
            allocator: Mutex::new(allocator),
            device,
            instance: Arc::clone(instance),
            physical,
            is_discrete: adapter.description.kind == DeviceKind::Discrete,
            has_swapchains: false,
            queue,
            queue_family,
            max_buffer_bytes: allocations
                .max_memory_allocation_size
                .min(limits.max_storage_buffer_range.into()),
            timestamp_bits,
            tick_ns: limits.timestamp_period,
        })
    }

    pub(crate) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// A Vulkan object that is created from a create-info, and destroyed by one call.
pub(crate) trait Object: Copy {
    /// # Safety
    /// `device` made it, and neither the host nor the GPU uses it any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! objects {
    ($($type:ident => $destroy:ident),*) => {$(
        impl Object for vk::$type {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$destroy(self, None) };
            }
        }
    )*};
}
objects!(
    Buffer => destroy_buffer,
    CommandPool => destroy_command_pool,
    DescriptorPool => destroy_descriptor_pool,
    DescriptorSetLayout => destroy_descriptor_set_layout,
    Fence => destroy_fence,
    Pipeline => destroy_pipeline,
    PipelineCache => destroy_pipeline_cache,
    PipelineLayout => destroy_pipeline_layout,
    QueryPool => destroy_query_pool,
    Semaphore => destroy_semaphore,
    ShaderModule => destroy_shader_module
);

/// Destroys an object when dropped.
pub(crate) struct Owned<T: Object> {
    pub(crate) raw: T,
    pub(crate) context: Arc<Context>,
}

impl<T: Object> Owned<T> {
    /// # Safety
    /// The context's device made `raw`, nothing else destroys it, and the result outlives the GPU's
    /// use of it.
    pub(crate) unsafe fn new(context: &Arc<Context>, raw: T) -> Self {
        Self {
            raw,
            context: Arc::clone(context),
        }
    }
}

impl Owned<vk::Semaphore> {
    /// Its owner must outlive the GPU's use of it, as frame slots and swapchains do.
    pub(crate) fn semaphore(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the device has just made it.
        Ok(unsafe {
            Self::new(
                context,
                context.device.create_semaphore(&Default::default(), None)?,
            )
        })
    }
}

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { self.raw.destroy(&self.context.device) };
    }
}
