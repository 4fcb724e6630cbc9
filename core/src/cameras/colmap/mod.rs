//! The sparse models of COLMAP (Schönberger and Frahm 2016): world-to-camera poses with OpenCV's
//! axes in one file, and the intrinsics that they share in another. Points are skipped unread.

mod binary;
mod model;
mod plain;

use std::path::Path;

use model::Lenses;

use super::listing::{Format, Inputs, Listing, failure};
use super::view::View;
use crate::formats::{Cause, File, LoadError};

const STEMS: [&str; 5] = ["cameras", "images", "points3D", "rigs", "frames"];

type ReadViews = fn(Box<dyn File>, &Lenses) -> Result<Vec<View>, Cause>;

/// One of the two forms of a model, and its readers.
struct Form {
    files: [&'static str; 2],
    lenses: fn(Box<dyn File>) -> Result<Lenses, Cause>,
    views: ReadViews,
}

const BINARY: Form = Form {
    files: ["cameras.bin", "images.bin"],
    lenses: binary::lenses,
    views: binary::views,
};
const PLAIN: Form = Form {
    files: ["cameras.txt", "images.txt"],
    lenses: plain::lenses,
    views: plain::views,
};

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
    let form = if is_binary { &BINARY } else { &PLAIN };
    let [cameras, images] = form.files.map(|name| file.with_file_name(name));
    let lenses = inputs.read(&cameras, form.lenses)?;
    if lenses.is_empty() {
        return Err(failure(&cameras, Cause::Unknown("it lists no cameras")));
    }
    let mut views = inputs.read(&images, |file| (form.views)(file, &lenses))?;
    if views.is_empty() {
        return Err(failure(&images, Cause::Unknown("it lists no images")));
    }
    // The file's order is that of a hash table.
    views.sort_by(|a, b| a.photo.cmp(&b.photo));
    Ok(Listing::new(Format::Colmap, views))
}
