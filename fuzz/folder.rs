//! A scan or a model of several files, with no checksum in the way: SOG, streamed SOG, and glTF
//! with its buffers and pictures.
//!
//! An input is `contents`, or `name=contents` after the first, between `<FILE>` marks.

#![no_main]

use tidemark_core::Runtime;
use tidemark_core::scene::Library;

const MARK: &[u8] = b"<FILE>";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let marks: Vec<_> = (0..bytes.len())
        .filter(|&at| bytes[at..].starts_with(MARK))
        .chain([bytes.len()])
        .collect();
    let named = marks.windows(2).filter_map(|pair| {
        let part = &bytes[pair[0] + MARK.len()..pair[1]];
        let (name, contents) = part.split_at(part.iter().position(|&byte| byte == b'=')?);
        Some((String::from_utf8_lossy(name).into(), contents[1..].into()))
    });
    let files = named
        .chain([("first".into(), bytes[..marks[0]].into())])
        .collect();
    let mut library = Library::in_memory(&Runtime::default(), files).with_picture_root("");
    _ = library.read_scan("first");
    _ = library.model("first");
});
