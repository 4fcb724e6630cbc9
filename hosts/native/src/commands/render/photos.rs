//! Keeps outputs off the photos that a camera file names. `{name}.png` is easily one of them, and
//! they cannot be made again.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tidemark_core::cameras::Cameras;

use crate::output::SIGNATURE;

/// Where the tools keep photos, from a dataset's folder.
const FOLDERS: [&str; 6] = ["", "images", "images_2", "images_4", "images_8", "input"];
/// How many folders above a camera file its dataset may be, as for `colmap/sparse/0`.
const LEVELS: usize = 4;

/// Fails if an output is a file with a photo's name, and either is where the dataset keeps that
/// photo, or is a PNG that Tidemark did not write. A `cameras.json` does not say where its photos
/// are.
pub(super) fn check_spared(cameras: &Cameras, outputs: &[PathBuf]) -> Result<()> {
    // A photo's name may lack its extension.
    let photos = Vec::from_iter(cameras.views.iter().flat_map(|view| {
        ["", ".png"].map(|ending| PathBuf::from(view.photo.replace('\\', "/") + ending))
    }));
    let name_of = |path: &Path| path.file_name().map(OsStr::to_ascii_lowercase);
    let names = HashSet::<_>::from_iter(photos.iter().filter_map(|it| name_of(it)));
    let suspects = outputs.iter().filter_map(|output| {
        let real = output.canonicalize().ok()?;
        names.contains(&name_of(&real)?).then_some((output, real))
    });
    let mut in_dataset = None;
    for (output, real) in suspects {
        let in_dataset = in_dataset.get_or_insert_with(|| find(&cameras.files[0], &photos));
        if in_dataset.contains(&real) || is_foreign_png(&real) {
            bail!(
                "{}: the output would replace a photo, or its depth map or mask; write to another folder, or give --overwrite",
                output.display()
            );
        }
    }
    Ok(())
}

/// The canonical paths of the photos that are in a camera file's dataset.
fn find(camera_file: &Path, photos: &[PathBuf]) -> HashSet<PathBuf> {
    let file = std::path::absolute(camera_file).unwrap_or_default();
    let datasets = file.ancestors().skip(1).take(LEVELS);
    let folders = datasets.flat_map(|dataset| FOLDERS.map(|name| dataset.join(name)));
    let mut found = HashSet::new();
    for folder in folders.filter(|folder| folder.is_dir()) {
        // Nerfstudio's paths start with `images`, and its smaller copies' folders replace that.
        let paths = photos.iter().flat_map(|photo| {
            let inner = photo.strip_prefix(".").unwrap_or(photo);
            [photo, inner.strip_prefix("images").unwrap_or(inner)].map(|it| folder.join(it))
        });
        found.extend(paths.filter_map(|path| path.canonicalize().ok()));
    }
    found
}

fn is_foreign_png(path: &Path) -> bool {
    let file = File::open(path).map(BufReader::new);
    let reader = file.map(|file| png::Decoder::new(file).read_info());
    let Ok(Ok(reader)) = reader else {
        return false;
    };
    let is_ours = |chunk: &png::text_metadata::ITXtChunk| {
        let is_signature =
            chunk.keyword == SIGNATURE.0 && chunk.get_text().is_ok_and(|it| it == SIGNATURE.1);
        is_signature || chunk.keyword == tidemark_core::scene::PNG_KEYWORD
    };
    !reader.info().utf8_text.iter().any(is_ours)
}
