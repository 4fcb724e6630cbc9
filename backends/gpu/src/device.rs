//! What a graphics API must do.

use std::time::Duration;

use tidemark_core::{Adapter, RenderError, Wait};

use crate::Recording;

/// One frame is recorded while the one before it runs.
pub const FRAMES_IN_FLIGHT: usize = 2;

/// Replays recordings in order, on one queue.
pub trait Device {
    /// What it draws on.
    fn adapter(&self) -> &Adapter;

    /// The largest storage buffer that a kernel can bind.
    fn max_buffer_bytes(&self) -> u64;

    /// Starts a frame. It sees all that earlier frames wrote. Fewer than [`FRAMES_IN_FLIGHT`] are uncollected.
    fn submit(&mut self, recording: &Recording<'_>) -> Result<(), RenderError>;

    /// If the oldest uncollected frame is finished, hands its results to `read` and gives true.
    fn collect(&mut self, wait: Wait, read: &mut dyn FnMut(Finished<'_>)) -> Result<bool, RenderError>;
}

/// What a frame leaves for the host.
pub struct Finished<'a> {
    /// Its downloads, back to back.
    pub downloaded: &'a [u8],
    /// The device's time in each zone. Empty if the device has no timestamps.
    pub zone_times: &'a [Duration],
}
