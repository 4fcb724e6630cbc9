//! The large decoders, as a module of their own for `page/codecs.js` to fetch on need.

#![cfg(target_arch = "wasm32")]
#![forbid(unsafe_code)]

use tidemark_codecs::Codec;
use wasm_bindgen::prelude::*;

/// As [`tidemark_codecs::decode`], with a codec by its index.
#[wasm_bindgen]
pub fn decode(codec: usize, parameters: &[u32], input: &[u8]) -> Result<Vec<u8>, JsError> {
    let codec = Codec::ALL
        .get(codec)
        .ok_or_else(|| JsError::new("no such codec"))?;
    tidemark_codecs::decode(*codec, parameters, input).map_err(|cause| JsError::new(&cause))
}
