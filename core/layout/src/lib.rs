//! Constants and struct layouts that Rust and WGSL kernels share.
//!
//! Each is declared once, here. The build step of `tidemark-shaders` writes the WGSL side from
//! [`MODULES`], and fails if naga lays a struct out differently. A `Vec3` starts on a multiple of
//! 16 bytes in WGSL, so a scalar follows each.

#![forbid(unsafe_code)]

#[macro_use]
pub mod describe;

pub mod dispatch;
pub mod host;
pub mod lens;
pub mod materials;
pub mod meshes;
pub mod optics;
pub mod present;
pub mod splats;
pub mod test_card;
pub mod texture;
pub mod water;

/// Everything that shaders can name.
pub const MODULES: &[describe::Module] = &[
    dispatch::MODULE,
    host::MODULE,
    lens::MODULE,
    materials::MODULE,
    meshes::MODULE,
    optics::MODULE,
    present::MODULE,
    splats::MODULE,
    test_card::MODULE,
    texture::MODULE,
    water::MODULE,
    water::bed::MODULE,
    water::dive::MODULE,
    water::foam::MODULE,
    water::long_waves::MODULE,
    water::radiance::MODULE,
    water::sky::MODULE,
    water::surface::MODULE,
    water::surroundings::MODULE,
    water::underwater::MODULE,
];
