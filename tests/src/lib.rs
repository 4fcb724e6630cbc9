//! What the whole-product tests share.
//!
//! A test that needs more than a CPU is `#[ignore]`d, and has the name of each suite, such as
//! `vulkan::`, in its path. `cargo xtask test` runs those whose needs it can meet, and names the
//! rest.

#![forbid(unsafe_code)]

pub mod camera_files;
pub mod display;
pub mod exact;
pub mod faults;
pub mod flat;
pub mod generate;
pub mod lenses;
pub mod meadow;
mod pictures;
mod process;
mod rig;
pub mod writers;

pub use pictures::{assert_psnr, read_png};
pub use process::{Running, eventually};
pub use rig::{Rig, draw, runtime, spawn, still, world_of};

/// The folder of real scans and reference pictures.
pub fn samples() -> std::path::PathBuf {
    std::env::var_os("TIDEMARK_SAMPLES")
        .expect("TIDEMARK_SAMPLES names the folder of samples")
        .into()
}

/// A quick, repeatable run of property tests.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Makes a test of each `fn(&Rig)` for each backend.
#[macro_export]
macro_rules! on_every_backend {
    ($(#[$cpu:meta])? [$($test:ident),* $(,)?]) => {
        $crate::on_every_backend!(@ cpu, Cpu, ($(#[$cpu])?), $($test)*);
        $crate::on_gpu_backends!([$($test),*]);
    };
    (@ $module:ident, $kind:ident, $attributes:tt, $($test:ident)*) => {
        mod $module {
            $($crate::on_every_backend!(@test $kind, $attributes, $test);)*
        }
    };
    (@test $kind:ident, ($($attributes:tt)*), $test:ident) => {
        #[test]
        $($attributes)*
        fn $test() {
            $crate::Rig::run(tidemark_core::BackendKind::$kind, super::$test);
        }
    };
}

/// Makes a test of each `fn(&Rig)` for wgpu and for Vulkan.
#[macro_export]
macro_rules! on_gpu_backends {
    ([$($test:ident),* $(,)?]) => {
        $crate::on_every_backend!(@ wgpu, Wgpu, (#[ignore = "needs a wgpu adapter"]), $($test)*);
        $crate::on_every_backend!(@ vulkan, Vulkan, (#[ignore = "needs a Vulkan driver"]), $($test)*);
    };
}

/// The README's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
