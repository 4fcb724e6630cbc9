//! What Tidemark embeds in its binary.

#![forbid(unsafe_code)]

/// A seamless JPEG of stones: the water's default bed. `examples/pebbles.rs` makes it.
pub static PEBBLES: &[u8] = include_bytes!("../pebbles.jpg");

/// The scene file of the `scene` app.
pub static CUBES: &str = include_str!("../cubes.toml");
