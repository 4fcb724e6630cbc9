//! A finished frame: its pixels and timings.

use std::hash::Hasher;
use std::time::Duration;

use smallvec::SmallVec;

use crate::Size;

/// Counts an engine's frames from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameId(pub u64);

/// What a host wants back from a frame, besides its timings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Readback {
    /// Nothing. The frame is still drawn in full.
    Nothing,
    /// The picture.
    #[default]
    Pixels,
    /// The picture and its median depth.
    PixelsAndDepth,
    /// The picture, its colour and alpha as floats, and these depths.
    Floats(DepthKinds),
}

impl Readback {
    /// The depths that it asks for.
    pub fn depths(self) -> DepthKinds {
        match self {
            Self::Nothing | Self::Pixels => DepthKinds::NONE,
            Self::PixelsAndDepth => DepthKinds::MEDIAN,
            Self::Floats(depths) => depths,
        }
    }
}

/// Which depths to compute. Each costs a little in the blend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DepthKinds {
    /// For [`Frame::depth`].
    pub median: bool,
    /// For [`Frame::expected_depth`].
    pub expected: bool,
}

impl DepthKinds {
    /// No depth.
    pub const NONE: Self = Self {
        median: false,
        expected: false,
    };
    /// Only the median depth.
    pub const MEDIAN: Self = Self {
        median: true,
        ..Self::NONE
    };
    /// Only the expected depth.
    pub const EXPECTED: Self = Self {
        expected: true,
        ..Self::NONE
    };
    /// Both depths.
    pub const BOTH: Self = Self {
        median: true,
        expected: true,
    };

    /// How many are asked for.
    pub fn count(self) -> usize {
        usize::from(self.median) + usize::from(self.expected)
    }
}

/// Time spent under each name, in order of first use. Those of a frame fit without allocating.
#[derive(Clone, Debug, Default)]
pub struct Stages(SmallVec<[(&'static str, Duration); 24]>);

impl Stages {
    /// Adds time to a stage.
    pub fn add(&mut self, name: &'static str, time: Duration) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => self.0.push((name, time)),
        }
    }

    /// Forgets every stage.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Names and times.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        self.0.iter().copied()
    }
}

impl Extend<(&'static str, Duration)> for Stages {
    fn extend<I: IntoIterator<Item = (&'static str, Duration)>>(&mut self, stages: I) {
        for (name, time) in stages {
            self.add(name, time);
        }
    }
}

/// How much work a frame was. Unlike times, counts do not depend on the machine's speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Splats that were projected, in all of the frame's views.
    pub splats: u64,
    /// `None` on the CPU backend.
    pub gpu: Option<GpuCounts>,
}

/// The part of [`Counts`] that only a GPU backend has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuCounts {
    /// Kernel dispatches.
    pub dispatches: u32,
    /// The most entries of a tile's list that one workgroup was given to walk.
    pub longest_list: u32,
    /// An estimate of the bytes that kernels read and wrote, as if no cache lasted from one
    /// dispatch to the next.
    pub bytes_moved: u64,
    /// The thread count of the smallest direct dispatch.
    pub narrowest_dispatch: u64,
}

/// A finished frame. Collect into the same one again to reuse its memory.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Which frame it is.
    pub id: FrameId,
    /// Its size.
    pub size: Size,
    /// RGBA, top row first: opaque unless the background is transparent, and never premultiplied.
    /// Empty unless asked for.
    pub pixels: Vec<[u8; 4]>,
    /// The picture before it is rounded to bytes: display (sRGB-encoded) red, green and blue from 0
    /// to 1, over the background, or over black if that is transparent. The fourth channel is
    /// alpha: the share of the pixel in which the background is hidden. Empty unless asked for.
    pub colour: Vec<[f32; 4]>,
    /// The median depth: the distance along the view axis at which each pixel's transmittance falls
    /// below a half, or infinity if it never does. Empty unless asked for.
    pub depth: Vec<f32>,
    /// The expected depth, Σwz / Σw, where w is each splat's or surface's blending weight: gsplat's
    /// "ED". Zero where a pixel is empty. Empty unless asked for.
    pub expected_depth: Vec<f32>,
    /// What a [`Target::Window`](crate::Target::Window) shows, unless the backend has a window.
    pub screen: Vec<[u8; 4]>,
    /// The time of each system and pass.
    pub stages: Stages,
    /// The CPU time that a GPU backend spent recording and submitting the frame.
    pub submit_time: Duration,
    /// How much work it was.
    pub counts: Counts,
}

/// The 64-bit FNV-1a hash of a picture, by which hosts compare frames.
pub fn fnv1a(pixels: &[[u8; 4]]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(pixels.as_flattened());
    hasher.finish()
}
