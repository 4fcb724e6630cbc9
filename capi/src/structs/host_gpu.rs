//! The structs with which a host draws frames on its own GPU.

use std::ffi::{c_char, c_void};

/// A host's Vulkan handles, from the system's loader.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_vulkan_device {
    /// Its sizeof.
    pub size: u32,
    /// That of `queue`.
    pub queue_family: u32,
    /// A VkInstance of Vulkan 1.1 or later.
    pub instance: *mut c_void,
    /// Its VkPhysicalDevice.
    pub physical_device: *mut c_void,
    /// A VkDevice with robustBufferAccess enabled.
    pub device: *mut c_void,
    /// A VkQueue that computes. To take depth in a depth format, it must also be a graphics queue.
    pub queue: *mut c_void,
}

/// A 2D image with one sample and the frame's size. It has no size, and will not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_vulkan_image {
    /// A VkImage, with TRANSFER_SRC usage if it is read and TRANSFER_DST if it is written.
    pub image: u64,
    /// Its VkFormat.
    pub format: i32,
    /// Its VkImageLayout before the frame. UNDEFINED suits one that is only written.
    pub layout: i32,
    /// The layout to leave it in. 0 is `layout`.
    pub final_layout: i64,
}

/// What a host does with depth. It has no size, and will not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_depth_exchange {
    /// 1 if its depth image has what it has drawn, so that its geometry and the app's hide each other.
    pub gives: i32,
    /// 1 if the app's depth is written there, wherever it is nearer than any that was given.
    pub takes: i32,
    /// The view depths that the image stores as 0 and as 1, through the camera's projection: {near, far}, or
    /// {INFINITY, near} for reversed Z. With both 0 it stores view depths, and 0 or at least 3e38 for nothing.
    pub range: [f32; 2],
}

/// A host's Vulkan images.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_vulkan_target {
    /// Its sizeof.
    pub size: u32,
    /// 0.
    pub reserved: u32,
    /// 8-bit RGBA or BGRA, UNORM or sRGB; or R16G16B16A16_SFLOAT, as TM_FORMAT_RGBA16F. If the host gives its depth
    /// or the background is transparent, it is also read, and the frame is blended over it.
    pub colour: tm_vulkan_image,
    /// D32_SFLOAT or a 24-bit depth, with or without stencil; R32_SFLOAT; or all 0.
    pub depth: tm_vulkan_image,
    /// What is done with that.
    pub depth_exchange: tm_depth_exchange,
    /// A binary VkSemaphore to wait for before the images are touched, or 0.
    pub wait_semaphore: u64,
    /// One to signal when they are finished, or 0.
    pub signal_semaphore: u64,
}

/// The device that will replay a command stream.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_stream_desc {
    /// Its sizeof.
    pub size: u32,
    /// TM_STREAM_VERSION.
    pub version: i32,
    /// Its largest storage buffer. The default is WebGPU's least: 128 MiB.
    pub max_buffer_bytes: i64,
    /// 1 for a driver that runs on the CPU, for which kernels have another shape.
    pub is_software: i64,
}

/// What a host's images are like.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_stream_target {
    /// Its sizeof.
    pub size: u32,
    /// A TM_FORMAT_ number.
    pub format: i32,
    /// What is done with its depth, which is one float for each pixel.
    pub depth_exchange: tm_depth_exchange,
}

/// A compute shader with WebGPU's least limits. In group or set 0 it has a uniform buffer at binding 0, and storage
/// buffers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_kernel {
    /// Its sizeof.
    pub size: u32,
    /// The size of its uniform.
    pub uniform_bytes: u32,
    /// At most 8.
    pub storage_count: u32,
    /// Bit n is set if storage buffer n is declared read_write.
    pub writable: u32,
    /// The binding number of each storage buffer.
    pub storage_bindings: [u32; 8],
    /// Its name in both forms.
    pub entry_point: [c_char; 64],
    /// The length of `wgsl`, which also ends in a NUL.
    pub wgsl_bytes: u32,
    /// The length of `spirv`.
    pub spirv_bytes: u32,
    /// Its whole module.
    pub wgsl: *const c_char,
    /// SPIR-V 1.3, which needs robust buffer access.
    pub spirv: *const u32,
}

/// One step of a frame. Its layout is the same in WebAssembly, and changes only with TM_STREAM_VERSION. Buffers are named
/// by numbers that a stream never uses twice.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct tm_command {
    /// A TM_COMMAND_ number, which says which other fields count.
    pub kind: i32,
    /// See the kind.
    pub buffer: u32,
    /// An index for tm_get_kernel().
    pub kernel: u32,
    /// 1 if a dispatch must wait for all before it, and see what they wrote. Copies always need barriers.
    pub after_barrier: u32,
    /// Along x, y and z.
    pub groups: [u32; 3],
    /// The buffer of the uniform, and then the kernel's storage buffers, whole.
    pub bindings: [u32; 9],
    /// In `buffer`; or for a dispatch that of its uniform, a multiple of 256.
    pub offset: u64,
    /// See the kind.
    pub bytes: u64,
    /// The address of an upload's bytes.
    pub data: u64,
}
