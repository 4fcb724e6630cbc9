//! Finds adapters, and opens one.

use tidemark_graph::{Adapter, BackendKind, DeviceKind, RenderError};

use crate::WgpuDevice;

/// An adapter that wgpu offers.
#[derive(Clone)]
pub struct WgpuAdapter {
    /// Its name, kind and driver.
    pub description: Adapter,
    pub(crate) adapter: wgpu::Adapter,
    pub(crate) instance: wgpu::Instance,
}

/// The APIs that `WGPU_BACKEND` lists, such as `dx12`. Without it a GPU that has several is reached
/// through Vulkan.
fn named_apis() -> Option<String> {
    std::env::var("WGPU_BACKEND")
        .ok()
        .filter(|list| !list.trim().is_empty())
}

/// Every adapter, or why there is none. A browser gives one: its fastest.
pub async fn adapters() -> Result<Vec<WgpuAdapter>, RenderError> {
    // The build step has validated every kernel, and a debug build would otherwise load the
    // validation layers.
    let flags = wgpu::InstanceFlags::empty().with_env();
    let named_apis = named_apis();
    let backends = named_apis
        .as_deref()
        .map_or(wgpu::Backends::PRIMARY, wgpu::Backends::from_comma_list);
    // Among these is `WGPU_DX12_COMPILER`. The default is DXC if `dxcompiler.dll` is found, and
    // otherwise FXC.
    let backend_options = wgpu::BackendOptions::from_env_or_default();
    let descriptor = wgpu::InstanceDescriptor {
        backends,
        flags,
        backend_options,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(descriptor);
    let found = if cfg!(target_arch = "wasm32") {
        let fastest = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        Vec::from_iter(instance.request_adapter(&fastest).await)
    } else {
        instance.enumerate_adapters(backends).await
    };
    if found.is_empty() {
        let cause = match named_apis {
            Some(list) => format!(
                "no adapter suits WGPU_BACKEND={list:?}; the APIs are vulkan, metal and dx12"
            ),
            None if cfg!(target_arch = "wasm32") => "no WebGPU adapter".into(),
            None => "no Vulkan, Metal or DirectX 12 adapter".into(),
        };
        return Err(RenderError::Unavailable(BackendKind::Wgpu, cause));
    }
    Ok(found
        .into_iter()
        .map(|adapter| WgpuAdapter {
            description: describe(adapter.get_info()),
            adapter,
            instance: instance.clone(),
        })
        .collect())
}

pub(crate) fn describe(info: wgpu::AdapterInfo) -> Adapter {
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => DeviceKind::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::OtherGpu,
        wgpu::DeviceType::Cpu => DeviceKind::Software,
    };
    let driver = match info.backend {
        wgpu::Backend::BrowserWebGpu => "WebGPU".into(),
        api => format!("{api:?} {}", info.driver_info).trim().into(),
    };
    Adapter {
        backend: BackendKind::Wgpu,
        name: info.name,
        kind,
        driver,
    }
}

impl WgpuAdapter {
    /// Requests WebGPU's default limits, timestamps where the adapter has them, and natively the
    /// adapter's own buffer and texture size limits.
    pub async fn open(&self) -> Result<WgpuDevice, RenderError> {
        let wgpu::Limits {
            max_buffer_size,
            max_storage_buffer_binding_size,
            max_texture_dimension_2d,
            ..
        } = if cfg!(target_arch = "wasm32") {
            wgpu::Limits::default()
        } else {
            self.adapter.limits()
        };
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("tidemark"),
            required_features: self.adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: wgpu::Limits {
                max_buffer_size,
                max_storage_buffer_binding_size,
                max_texture_dimension_2d,
                ..Default::default()
            },
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let unavailable = |error| {
            RenderError::Unavailable(
                BackendKind::Wgpu,
                format!("{}: {error}", self.description.name),
            )
        };
        let (device, queue) = self
            .adapter
            .request_device(&descriptor)
            .await
            .map_err(unavailable)?;
        Ok(WgpuDevice::new(self.clone(), device, queue))
    }
}
