//! Lowers frames for a host that has its own device and its own images.

use glam::UVec2;
use tidemark_graph::{FrameGraph, Readback, RenderError};

use crate::{BufferId, Pool, Recorder, Recording, Tuning, passes};

/// Rows of a host's images start on a multiple of this many bytes, which suits every API's copies.
pub(crate) const ROW_ALIGNMENT: u32 = 256;

/// The pixels of a host's colour image. Alpha is premultiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColourFormat {
    /// Display-encoded bytes, as in a `Frame`. It suits both UNORM and sRGB images.
    #[default]
    Rgba8,
    /// The same, blue first.
    Bgra8,
    /// Linear half floats. Water is HDR radiance, before bloom, glare and tone mapping. Scans and
    /// meshes are their display colours, decoded.
    Rgba16Float,
}

/// What a host's depth images hold.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DepthEncoding {
    /// The distance along the view axis. Where there is nothing it is 0 or at least 3e38.
    #[default]
    View,
    /// A perspective projection's: the view depths that are stored as 0 and as 1. Either may be
    /// infinite. So `[near, far]` is usual, and `[INFINITY, near]` is reversed Z.
    Perspective([f32; 2]),
    /// The same for an orthographic projection.
    Orthographic([f32; 2]),
}

/// What a host's images are like. Each has the frame's size, with the top row first.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostFormat {
    /// That of its colour.
    pub colour: ColourFormat,
    /// That of its depth.
    pub depth: DepthEncoding,
    /// Whether a depth is a 24-bit fraction in a word, and not a float.
    pub is_unorm24: bool,
    /// Whether it gives its depth, so that its geometry and ours hide each other.
    pub gives_depth: bool,
    /// Whether it takes ours: the nearer of the two, if it gave its own.
    pub takes_depth: bool,
}

impl HostFormat {
    /// What the frame graph must have been packed for. Nothing is in fact read back.
    pub fn readback(&self) -> Readback {
        if self.gives_depth || self.takes_depth {
            Readback::PixelsAndDepth
        } else {
            Readback::Nothing
        }
    }

    fn check(&self) -> Result<(), RenderError> {
        let is_sound = match self.depth {
            DepthEncoding::View => !self.is_unorm24,
            DepthEncoding::Perspective([a, b]) => a > 0.0 && b > 0.0 && a != b,
            DepthEncoding::Orthographic([a, b]) => (a - b).is_normal(),
        };
        let cause = "the depth range must be two different view depths, above 0 in perspective";
        is_sound
            .then_some(())
            .ok_or_else(|| RenderError::Unsupported(cause.into()))
    }
}

/// A buffer that stands for one of a host's images.
#[derive(Clone, Copy, Debug)]
pub struct HostBuffer {
    /// The buffer.
    pub buffer: BufferId,
    /// The bytes from one row to the next: a multiple of 256.
    pub row_bytes: u32,
    /// Whether to copy the image to it, before the frame's dispatches.
    pub is_read: bool,
    /// Whether to copy it to the image, after them.
    pub is_written: bool,
}

/// The copies that join a recording with a host's images.
#[derive(Clone, Copy, Debug)]
pub struct HostCopies {
    /// The images' size.
    pub size: UVec2,
    /// For its colour.
    pub colour: HostBuffer,
    /// For its depth.
    pub depth: HostBuffer,
}

/// Keeps track of the buffers on a host's device.
pub struct HostLowering {
    pool: Pool,
    tuning: Tuning,
}

impl HostLowering {
    /// For a device whose storage buffers may have this size.
    pub fn new(max_buffer_bytes: u64, tuning: Tuning) -> Self {
        Self {
            pool: Pool::new(max_buffer_bytes),
            tuning,
        }
    }

    /// Which variant of each kernel its recordings run.
    pub fn config(&self) -> tidemark_layout::dispatch::WorkgroupConfig {
        self.tuning.config
    }

    /// Lowers a frame, and gives it to `replay`. The recording has no downloads. After any failure,
    /// the next frame makes all its buffers anew.
    pub fn record<'a, T>(
        &mut self,
        graph: &'a FrameGraph,
        format: &HostFormat,
        replay: impl FnOnce(Recording<'a>, HostCopies) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        format.check()?;
        let mut recorder = Recorder::new(&mut self.pool, self.tuning);
        let replayed = passes::lower_for_host(&mut recorder, graph, format).and_then(|copies| {
            let mut recording = recorder.finish()?;
            recording.downloads.clear();
            replay(recording, copies)
        });
        match replayed {
            Ok(_) => self.pool.frame_submitted(),
            Err(_) => self.pool.forget_all(),
        }
        replayed
    }
}
