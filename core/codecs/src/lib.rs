//! The decoders that are too large for a page's first download. All are reached through
//! [`decode`], from bytes to bytes, so that they can live in a WebAssembly module of their own.
//!
//! Every number in an output is little-endian.

#![forbid(unsafe_code)]

#[cfg(feature = "built-in")]
mod built_in;

use std::sync::OnceLock;

/// Whether the decoders are in this program. If not, one that is [installed](install) may only be
/// called on the thread that started the load.
pub const IS_BUILT_IN: bool = cfg!(feature = "built-in");

/// The modes of a meshopt buffer view, as glTF spells them.
pub const MESHOPT_MODES: [&str; 3] = ["ATTRIBUTES", "TRIANGLES", "INDICES"];
/// Its filters.
pub const MESHOPT_FILTERS: [&str; 5] = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];

/// A compressed format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// A Draco mesh. Its parameters are the most vertices and triangles to accept, then the unique
    /// ID and the number of components of each attribute that is wanted. The output is `u32` counts
    /// of vertices and triangles, `u32` indices, and then each attribute in `f32`s.
    Draco,
    /// A meshopt buffer view. Its parameters are an index of [`MESHOPT_MODES`], one of
    /// [`MESHOPT_FILTERS`], the count and the stride.
    Meshopt,
    /// The finest level of a Basis Universal texture in KTX2. The output is RGBA bytes.
    Ktx2,
    /// The first RGB layer of an OpenEXR picture. Its parameter is the most pixels to accept. The
    /// output is RGB in `f32`s, and then the width and the height as `u32`s.
    Exr,
}

impl Codec {
    /// Each is at the index that `as usize` gives it.
    pub const ALL: [Self; 4] = [Self::Draco, Self::Meshopt, Self::Ktx2, Self::Exr];

    fn name(self) -> &'static str {
        match self {
            Self::Draco => "Draco",
            Self::Meshopt => "meshopt",
            Self::Ktx2 => "KTX2",
            Self::Exr => "OpenEXR",
        }
    }
}

/// Takes a codec, its parameters and its input. An error says what is wrong.
pub type Decoder = fn(Codec, &[u32], &[u8]) -> Result<Vec<u8>, String>;

static INSTALLED: OnceLock<Decoder> = OnceLock::new();

/// Lends a decoder to a program that has none built in. Only the first call counts.
pub fn install(decoder: Decoder) {
    _ = INSTALLED.set(decoder);
}

/// Decodes `input`. An error names the codec and the cause.
pub fn decode(codec: Codec, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>, String> {
    #[cfg(feature = "built-in")]
    let decoder = Some(built_in::decode);
    #[cfg(not(feature = "built-in"))]
    let decoder = INSTALLED.get();
    let decoder =
        decoder.ok_or_else(|| format!("this build has no decoder for {}", codec.name()))?;
    decoder(codec, parameters, input)
}
