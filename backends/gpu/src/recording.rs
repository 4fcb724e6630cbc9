//! A frame's commands, independent of the graphics API.

use tidemark_layout::dispatch::WorkgroupConfig;
use tidemark_shaders::Kernel;

use crate::Tally;

/// A zone takes two timestamps, and WebGPU promises 4096 in a query set.
pub const MAX_ZONES: usize = 2048;

/// A buffer's identifier. None is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub(crate) u64);

impl BufferId {
    /// Buffers are numbered in the order in which they are created.
    pub fn number(self) -> u64 {
        self.0
    }
}

/// A buffer to create. It is used for storage, uniforms, indirect dispatches and copies, and starts
/// with unknown contents.
#[derive(Clone, Copy, Debug)]
pub struct NewBuffer {
    /// Its name in recordings.
    pub id: BufferId,
    /// Its name in debuggers.
    pub label: &'static str,
    /// Its size.
    pub bytes: u64,
}

/// Bytes to upload to a buffer.
#[derive(Clone, Debug)]
pub struct Upload<'a> {
    /// The buffer.
    pub buffer: BufferId,
    /// The destination offset, in bytes.
    pub offset: u64,
    /// A non-zero multiple of four bytes.
    pub bytes: std::borrow::Cow<'a, [u8]>,
}

/// A dispatch's workgroups along x, y and z.
#[derive(Clone, Copy, Debug)]
pub enum Groups {
    /// As given.
    Direct([u32; 3]),
    /// As an earlier dispatch wrote them to the start of this buffer.
    Indirect(BufferId),
}

/// One launch of a kernel.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The kernel.
    pub kernel: Kernel,
    /// The buffer that holds its uniform, and then one for each of [`Kernel::buffers`].
    pub buffers: Vec<BufferId>,
    /// Where the uniform starts.
    pub params_offset: u32,
    /// Its workgroups.
    pub groups: Groups,
    /// Whether it must wait for all earlier dispatches, and see what they wrote.
    pub after_barrier: bool,
}

/// Dispatches that are timed together.
#[derive(Clone, Debug)]
pub struct Zone {
    /// The stage that the time is attributed to.
    pub name: &'static str,
    /// In order.
    pub dispatches: Vec<Dispatch>,
}

/// A buffer of pixels in the device's [`ScreenLayout`](crate::ScreenLayout).
#[derive(Clone, Copy, Debug)]
pub struct Shown {
    /// The buffer.
    pub buffer: BufferId,
    /// The size that the window is thought to have.
    pub size: glam::UVec2,
    /// Pixels from one row to the next.
    pub stride: u32,
}

/// A frame's commands. A device processes the fields in order.
#[derive(Clone, Debug)]
pub struct Recording<'a> {
    /// Which variant of each kernel to run.
    pub config: WorkgroupConfig,
    /// Buffers that only earlier frames use, or that were never created. Each is destroyed once
    /// those frames are finished.
    pub released: Vec<BufferId>,
    /// Whether to wait for those frames, so that the memory is free before more is taken.
    pub frees_first: bool,
    /// Buffers to create.
    pub created: Vec<NewBuffer>,
    /// Every dispatch sees these.
    pub uploads: Vec<Upload<'a>>,
    /// The work: at most [`MAX_ZONES`].
    pub zones: Vec<Zone>,
    /// Buffers to read back, each with the number of bytes from its start.
    pub downloads: Vec<(BufferId, u64)>,
    /// What to copy to the window.
    pub shown: Option<Shown>,
    /// The frame's work counters. A device ignores them.
    pub tally: Tally,
}

impl Recording<'_> {
    /// The size of all downloads.
    pub fn download_bytes(&self) -> u64 {
        self.downloads.iter().map(|&(_, bytes)| bytes).sum()
    }
}
