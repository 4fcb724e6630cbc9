//! What differs between a native library and WebAssembly, which has one thread, one backend, and no
//! windows.

#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
mod vulkan;
#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native::*;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use vulkan::OnVulkan;
#[cfg(target_arch = "wasm32")]
pub(crate) use wasm::*;
