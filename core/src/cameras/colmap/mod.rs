//! The sparse models of COLMAP (Schönberger and Frahm 2016): world-to-camera poses with OpenCV's
//! axes in one file, and the intrinsics that they share in another. Points are skipped unread.

mod binary;
mod model;
mod plain;

use std::path::Path;

use super::listing::{Format, Inputs, Listing};
use crate::formats::LoadError;

const STEMS: [&str; 5] = ["cameras", "images", "points3D", "rigs", "frames"];

/// Whether a file has the name of one in a model's folder.
pub(super) fn is_named(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match name.split_once('.') {
        Some((stem, "bin" | "txt")) => STEMS.contains(&stem),
        other => matches!(other, Some(("project", "ini"))),
    }
}

/// Reads the model that `file` is part of, in that file's form if it has both.
pub(super) fn read(inputs: &Inputs<'_>, file: &Path) -> Result<Listing, LoadError> {
    let is_binary = match file.extension().and_then(|it| it.to_str()) {
        Some("bin") => true,
        Some("txt") => false,
        _ => inputs.has(&file.with_file_name("cameras.bin")),
    };
    let mut views = if is_binary {
        let lenses = inputs.read(&file.with_file_name("cameras.bin"), binary::lenses)?;
        let images = file.with_file_name("images.bin");
        inputs.read(&images, |file| binary::views(file, &lenses))?
    } else {
        let lenses = inputs.read(&file.with_file_name("cameras.txt"), plain::lenses)?;
        let images = file.with_file_name("images.txt");
        inputs.read(&images, |file| plain::views(file, &lenses))?
    };
    // The file's order is that of a hash table.
    views.sort_by(|a, b| a.photo.cmp(&b.photo));
    Ok(Listing::new(Format::Colmap, views))
}
