//! Keeps Mesa's device-select layer from printing an error in a run that succeeds.
//!
//! The layer puts the display's GPU first. To find it, it connects to Wayland whenever an instance
//! has `VK_KHR_wayland_surface`, which wgpu always enables. Without `XDG_RUNTIME_DIR`, as in a
//! container or over SSH, libwayland then prints an error. The layer has no switch but the
//! environment.

use std::env::{set_var, var_os};
use std::fs;
use std::path::Path;

/// With one of these set, the user has told the layer what to do.
const LAYER_VARIABLES: [&str; 4] = [
    "NODEVICE_SELECT",
    "MESA_VK_DEVICE_SELECT",
    "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE",
    "DRI_PRIME",
];

/// Turns the layer off where it would only complain, by setting `NODEVICE_SELECT`. Call it before
/// any thread is started: with more than one it does nothing, since the environment cannot then be
/// changed safely.
pub fn quiet_device_select() {
    if is_device_select_noisy() && is_only_thread() {
        // SAFETY: no other thread can be using the environment, and only this one could start
        // another.
        unsafe { set_var("NODEVICE_SELECT", "1") };
    }
}

/// Whether the layer would only complain. A host that has its own way to change the environment can
/// then set `NODEVICE_SELECT` itself.
pub fn is_device_select_noisy() -> bool {
    let has_runtime_folder =
        var_os("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).is_absolute());
    let is_wanted = LAYER_VARIABLES.iter().any(|name| var_os(name).is_some());
    cfg!(target_os = "linux") && !has_runtime_folder && !is_wanted
}

fn is_only_thread() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().any(|line| {
        line.strip_prefix("Threads:")
            .is_some_and(|count| count.trim() == "1")
    })
}
