//! KTX2 textures that hold Basis Universal.

use glam::UVec2;
use tidemark_codecs::Codec;
use tidemark_graph::memory;

use crate::{Cause, corrupt, decode_with, field};

pub(crate) const MAGIC: &[u8] = b"\xabKTX 20\xbb";

/// The header, and the first entry of the level index.
const HEADER_BYTES: usize = 104;
const SIZE_AT: usize = 20;
/// The finest level's offset, its length, and its length once inflated.
const LEVEL_AT: usize = 80;
/// No format takes more for a block of 4×4 texels.
const BLOCK_BYTES: u64 = 16;

pub(crate) fn size(file: &[u8]) -> Result<UVec2, Cause> {
    let header = file.get(..HEADER_BYTES).ok_or(Cause::CutOff)?;
    Ok(field(header, SIZE_AT))
}

/// The finest level as RGBA. Its [`size`] must have been found acceptable.
pub(crate) fn decode(file: &[u8]) -> Result<Vec<u8>, Cause> {
    let size = size(file)?;
    let [start, len, inflated] = field::<[u64; 3]>(file, LEVEL_AT);
    if start.saturating_add(len) > file.len() as u64 {
        return Err(Cause::CutOff);
    }
    // The decoder would allocate this much unchecked.
    let blocks = size
        .map(|side| side.div_ceil(4))
        .as_u64vec2()
        .element_product();
    if inflated > blocks * BLOCK_BYTES {
        return Err(corrupt(
            "the KTX2 texture claims more data than one picture of its size has",
        ));
    }
    let bytes = 4 * size.element_product() as usize;
    memory::claim(bytes + inflated as usize)?;
    let pixels = decode_with(Codec::Ktx2, &[], file)?;
    if pixels.len() != bytes {
        return Err(corrupt(
            "the KTX2 texture is not of the size that it states",
        ));
    }
    Ok(pixels)
}
