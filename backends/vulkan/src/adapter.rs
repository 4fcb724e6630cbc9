//! Enumerates the suitable physical devices.

use std::path::Path;
use std::sync::Arc;

use ash::vk;
use tidemark_graph::{Adapter, BackendKind, DeviceKind, RenderError};

use crate::VulkanDevice;
use crate::context::Context;
use crate::instance::{Instance, Validation};

/// A physical device that can run the kernels.
pub struct VulkanAdapter {
    /// Its name, kind and driver.
    pub description: Adapter,
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    pub(crate) queue_family: u32,
    pub(crate) timestamp_bits: u32,
}

pub(crate) fn unavailable(cause: impl ToString) -> RenderError {
    RenderError::Unavailable(BackendKind::Vulkan, cause.to_string())
}

/// Every suitable device, or why there is none.
pub fn adapters(validation: Option<&Validation>) -> Result<Vec<VulkanAdapter>, RenderError> {
    let instance = Arc::new(Instance::new(validation).map_err(unavailable)?);
    // SAFETY: the instance is alive.
    let devices = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
    let found: Vec<_> = devices
        .into_iter()
        .filter_map(|physical| VulkanAdapter::new(&instance, physical))
        .collect();
    if found.is_empty() {
        return Err(unavailable(
            "no device has Vulkan 1.1 with a compute queue, robust buffer access and WebGPU's limits",
        ));
    }
    Ok(found)
}

impl VulkanAdapter {
    pub(crate) fn new(instance: &Arc<Instance>, physical: vk::PhysicalDevice) -> Option<Self> {
        // SAFETY: this instance listed the device.
        let (properties, features, families) = unsafe {
            (
                instance.raw.get_physical_device_properties(physical),
                instance.raw.get_physical_device_features(physical),
                instance
                    .raw
                    .get_physical_device_queue_family_properties(physical),
            )
        };
        let version = properties.api_version;
        let limits = &properties.limits;
        // The kernels keep to WebGPU's limits, of which these two are above Vulkan's required
        // minimums.
        let is_roomy = limits
            .max_compute_work_group_invocations
            .min(limits.max_compute_work_group_size[0])
            >= 256
            && limits.max_per_stage_descriptor_storage_buffers >= 8;
        if version < vk::API_VERSION_1_1 || features.robust_buffer_access == vk::FALSE || !is_roomy
        {
            return None;
        }
        // The graphics queue family is the one that presents, and copies images of any size.
        let computing = (0..)
            .zip(families)
            .filter(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let (queue_family, family) =
            computing.min_by_key(|(_, it)| !it.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
        let description = Adapter {
            backend: BackendKind::Vulkan,
            name: properties
                .device_name_as_c_str()
                .ok()?
                .to_string_lossy()
                .into(),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                vk::PhysicalDeviceType::CPU => DeviceKind::Software,
                _ => DeviceKind::OtherGpu,
            },
            driver: format!(
                "Vulkan {}.{}",
                vk::api_version_major(version),
                vk::api_version_minor(version)
            ),
        };
        let instance = Arc::clone(instance);
        let limits = properties.limits;
        let timestamp_bits = family.timestamp_valid_bits;
        Some(Self {
            description,
            instance,
            physical,
            limits,
            queue_family,
            timestamp_bits,
        })
    }

    /// A discrete GPU's own memory, or all that another kind can use.
    pub fn memory_bytes(&self) -> u64 {
        // SAFETY: this instance listed the device.
        let memory = unsafe {
            self.instance
                .raw
                .get_physical_device_memory_properties(self.physical)
        };
        let counts = |heap: &&vk::MemoryHeap| {
            self.description.kind != DeviceKind::Discrete
                || heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
        };
        memory
            .memory_heaps_as_slice()
            .iter()
            .filter(counts)
            .map(|heap| heap.size)
            .sum()
    }

    /// Creates a logical device. With a folder, it caches its pipelines there for the next run.
    pub fn open(&self, cache_folder: Option<&Path>) -> Result<VulkanDevice, RenderError> {
        Context::new(self)
            .and_then(|context| VulkanDevice::new(self, context, cache_folder))
            .map_err(|cause| unavailable(format!("{}: {cause}", self.description.name)))
    }
}
