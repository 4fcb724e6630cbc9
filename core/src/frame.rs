//! A finished frame: its size, pixels and timings.

use std::fmt;
use std::hash::Hasher;
use std::str::FromStr;
use std::time::Duration;

use glam::UVec2;

/// The size of a frame in pixels, within the limits that every backend can draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(try_from = "[u32; 2]")]
pub struct Size(UVec2);

/// Why a size was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SizeError {
    /// The text is not two whole numbers around an `x`.
    #[error("write a size as WIDTHxHEIGHT, such as 640x360")]
    Spelling,
    /// A side is zero, or the frame is past a limit.
    #[error("each side must be 1 to {} pixels, and the area at most that of 4096x4096", Size::MAX_SIDE)]
    Range,
}

impl Size {
    /// The longest side.
    pub const MAX_SIDE: u32 = 8192;
    /// The largest area: at eight bytes a pixel, the 128 MiB that WebGPU promises for one binding.
    pub const MAX_PIXELS: u32 = 4096 * 4096;

    /// Checks a size against the limits.
    pub fn new(width: u32, height: u32) -> Result<Self, SizeError> {
        let sides = 1..=Self::MAX_SIDE;
        let fits = sides.contains(&width) && sides.contains(&height) && width * height <= Self::MAX_PIXELS;
        fits.then_some(Self(UVec2::new(width, height))).ok_or(SizeError::Range)
    }

    /// Pixels in a row.
    pub fn width(self) -> u32 {
        self.0.x
    }

    /// Rows.
    pub fn height(self) -> u32 {
        self.0.y
    }

    /// Width and height.
    pub fn sides(self) -> UVec2 {
        self.0
    }

    /// The same shape, with each side divided and rounded up.
    pub(crate) fn divided(self, divisor: u32) -> Self {
        Self(self.0.map(|side| side.div_ceil(divisor)))
    }

    pub(crate) const fn square(side: u32) -> Self {
        Self(UVec2::splat(side))
    }

    /// The nearest size within the limits to `sides`, in the same shape.
    pub fn fitting(sides: glam::Vec2) -> Self {
        let scale = (Self::MAX_SIDE as f32 / sides.max_element())
            .min((Self::MAX_PIXELS as f32 / sides.element_product()).sqrt());
        let sides = (sides * scale.min(1.0)).round();
        let width = (sides.x as u32).clamp(1, Self::MAX_SIDE);
        Self(UVec2::new(width, (sides.y as u32).clamp(1, Self::MAX_SIDE.min(Self::MAX_PIXELS / width))))
    }

    /// Pixels in all.
    pub fn area(self) -> usize {
        self.0.element_product() as usize
    }
}

impl Default for Size {
    fn default() -> Self {
        Self(UVec2::new(640, 360))
    }
}

impl TryFrom<[u32; 2]> for Size {
    type Error = SizeError;

    fn try_from([width, height]: [u32; 2]) -> Result<Self, SizeError> {
        Self::new(width, height)
    }
}

impl FromStr for Size {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let (width, height) = text.split_once(['x', 'X', '×']).ok_or(SizeError::Spelling)?;
        let side = |text: &str| text.trim().parse().map_err(|_| SizeError::Spelling);
        Self::new(side(width)?, side(height)?)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}x{}", self.width(), self.height())
    }
}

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
    /// The picture and its depth.
    PixelsAndDepth,
}

/// Time spent under each name, in order of first use.
#[derive(Clone, Debug, Default)]
pub struct Stages(Vec<(&'static str, Duration)>);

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
        stages.into_iter().for_each(|(name, time)| self.add(name, time));
    }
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
    /// Each pixel's distance along the view axis, infinite where nothing has one. Empty unless asked for.
    pub depth: Vec<f32>,
    /// What [`Engine::screen`](crate::Engine::screen) shows, unless the backend has a window to show it in.
    pub screen: Vec<[u8; 4]>,
    /// The time of each system and pass.
    pub stages: Stages,
    /// The CPU time that a GPU backend spent recording and submitting the frame.
    pub submit_time: Duration,
}

/// The 64-bit FNV-1a hash of a picture, by which hosts compare frames.
pub fn fnv1a(pixels: &[[u8; 4]]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(pixels.as_flattened());
    hasher.finish()
}
