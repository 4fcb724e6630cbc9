//! Any one file, as a user opens it: every scan format, glTF, scene files, PNGs that carry one,
//! and environments.

#![no_main]

use std::time::Duration;

use tidemark_core::scene::Library;
use tidemark_core::{Runtime, systems};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut library =
        Library::in_memory(&Runtime::default(), [("file".into(), bytes.into())].into());
    _ = library.environment("file");
    if let Ok(mut scene) = library.scene("file") {
        // What is built in is slow to make, and holds no input.
        scene.water = None;
        scene.bed = None;
        scene.light = Default::default();
        scene.entities.retain(|it| {
            [&it.scan, &it.texture]
                .iter()
                .all(|name| name.as_deref().is_none_or(|it| it == "file"))
        });
        if let Ok(mut world) = scene.spawn(&mut library, true) {
            systems::seek(&mut world, Duration::from_millis(600), &Runtime::default());
        }
    }
});
