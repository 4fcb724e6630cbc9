//! What Tidemark embeds in its binary.

#![forbid(unsafe_code)]

/// A seamless JPEG of stones: the water's default bed. `examples/pebbles.rs` makes it.
/// It is empty in WebAssembly with the feature `fetch-pebbles`.
pub static PEBBLES: &[u8] = if cfg!(all(target_arch = "wasm32", feature = "fetch-pebbles")) {
    &[]
} else {
    include_bytes!("../pebbles.jpg")
};

/// The scene file of the `scene` app.
pub static CUBES: &str = include_str!("../cubes.toml");
