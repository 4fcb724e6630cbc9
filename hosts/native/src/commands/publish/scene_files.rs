//! Puts a scene's files into a site, under names that tell nothing of where they were.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tidemark_convert::{Input, Observer, Options};
use tidemark_core::Runtime;
use tidemark_core::formats::{inner_path, named_files};
use tidemark_core::scan::{Crop, UpAxis};
use tidemark_core::scene::{BUILT_IN, Entity, Scene};

/// Outside its folder a model may name only these, so that it cannot have other files published.
const PICTURES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "ktx2"];

/// Writes each scan as a streamed SOG and copies every other file. The scene then names those.
pub(super) fn move_into(
    site: &Path,
    scene: &mut Scene,
    runtime: &Runtime,
    observer: &dyn Observer,
) -> Result<()> {
    let is_file = |name: &mut String| !name.starts_with(BUILT_IN);
    let scans = Vec::from_iter(scene.entities.iter_mut().map(|it| it.scan.take_if(is_file)));

    let mut copies = HashMap::<String, String>::new();
    for name in scene.files_mut() {
        if !copies.contains_key(name) {
            let folder = format!("files/{}", copies.len());
            let path = copy(name.as_ref(), &site.join(&folder)).context(name.clone())?;
            copies.insert(name.clone(), format!("{folder}/{path}"));
        }
        *name = copies[name].clone();
    }

    let mut written = Vec::new();
    for (entity, scan) in scene.entities.iter_mut().zip(scans) {
        let Some(scan) = scan else { continue };
        let edits = take_edits(entity);
        let key = (scan, edits);
        let known = written.iter().position(|it| *it == key);
        let name = format!("scans/{}/lod-meta.json", known.unwrap_or(written.len()));
        if known.is_none() {
            stream(&key.0, edits, &site.join(&name), runtime, observer)?;
            written.push(key);
        }
        entity.scan = Some(name);
    }
    Ok(())
}

/// What is applied to a scan as it is written, so that what was cropped away is not published.
#[derive(Clone, Copy, PartialEq)]
struct Edits {
    up_axis: Option<UpAxis>,
    crop: Crop,
    sh_degree: Option<u32>,
}

fn take_edits(entity: &mut Entity) -> Edits {
    Edits {
        // A streamed SOG has this axis, and naming it keeps the viewer from guessing another.
        up_axis: entity.up_axis.replace(UpAxis::NegativeY),
        crop: Crop::new(entity.crop.take(), entity.crop_sphere.take()),
        sh_degree: entity.sh_degree.take(),
    }
}

fn stream(
    scan: &str,
    edits: Edits,
    output: &Path,
    runtime: &Runtime,
    observer: &dyn Observer,
) -> Result<()> {
    let input = Input {
        up_axis: edits.up_axis,
        ..Input::new(scan)
    };
    let mut options = Options {
        crop: edits.crop,
        ..Options::default()
    };
    options.sh_degree = edits.sh_degree.unwrap_or(options.sh_degree);
    fs::create_dir_all(output.parent().unwrap_or(output))?;
    tidemark_convert::convert(&[input], output, &options, runtime, observer)?;
    Ok(())
}

/// Copies a file into `folder`, with those that it names. Returns its path from there.
fn copy(file: &Path, folder: &Path) -> Result<String> {
    let parts = named_files(&mut fs::File::open(file)?);
    let parts = Vec::from_iter(parts.iter().map(|part| part.replace('\\', "/")));
    let is_picture = |part: &str| {
        let ending = Path::new(part).extension().unwrap_or_default();
        PICTURES.iter().any(|it| ending.eq_ignore_ascii_case(it))
    };
    let is_wanted = |part: &&String| inner_path(part).is_ok() || is_picture(part);
    let source = file.parent().unwrap_or(Path::new(""));
    let parts = parts.iter().filter(is_wanted);
    let parts = Vec::from_iter(parts.filter(|part| source.join(part).is_file()));

    // The copy lies deep enough for each `..` to stay within `folder`.
    let steps_up = |part: &&String| part.split('/').filter(|&it| it == "..").count();
    let inner = "in/".repeat(parts.iter().map(steps_up).max().unwrap_or(0));
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let copy_part = |part: &str| {
        ensure!(
            Path::new(part)
                .components()
                .all(|it| !matches!(it, Component::RootDir | Component::Prefix(_))),
            "it names {part} by an absolute path, which a site cannot have"
        );
        let copy: PathBuf = folder.join(&inner).join(part);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        // Unlike `fs::copy`, this gives the copy a new file's permissions, which a server can read.
        std::io::copy(
            &mut fs::File::open(source.join(part))?,
            &mut fs::File::create(copy)?,
        )?;
        Ok(())
    };
    copy_part(&name)?;
    parts.into_iter().try_for_each(|part| copy_part(part))?;
    Ok(format!("{inner}{name}"))
}
