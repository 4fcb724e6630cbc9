//! Limits on the detail of scans.

/// The most splats that a frame draws, of all scans together. A world without one is drawn exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// They are counted in whole chunks of 256.
    pub splats: u32,
}

impl Budget {
    /// Only the [`MemoryLimit`] holds detail back.
    pub const UNLIMITED: Self = Self { splats: u32::MAX };
}

/// The most memory that the parts of streamed scans take, in a world that has a [`Budget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLimit {
    /// In millions of bytes.
    pub megabytes: u32,
}

/// It is the same on every machine, so that a picture is too. WebAssembly has only 4 GiB for
/// everything.
impl Default for MemoryLimit {
    fn default() -> Self {
        let megabytes = if cfg!(target_arch = "wasm32") {
            1500
        } else {
            2500
        };
        Self { megabytes }
    }
}
