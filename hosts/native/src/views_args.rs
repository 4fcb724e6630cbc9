//! The options that name a camera file, and pick its views.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use glam::{DAffine3, UVec2};
use tidemark_core::cameras::{self, Alignment, Cameras, SYNTHETIC_SIZE, View};
use tidemark_core::scene::Scene;

use crate::files::Files;
use crate::usage::UsageError;
use crate::values;

/// The options of a camera that a view would silently replace.
const POSING: [&str; 9] = [
    "eye",
    "target",
    "pitch",
    "roll",
    "fov",
    "projection",
    "intrinsics",
    "distortion",
    "ortho_height",
];

#[derive(Args, Default)]
#[command(next_help_heading = "Camera files")]
pub(crate) struct ViewsArgs {
    /// A 3DGS cameras.json, a COLMAP model or a Nerfstudio transforms.json; or the folder of a
    /// dataset or a training run
    #[arg(long, value_name = "PATH", conflicts_with_all = POSING)]
    pub(crate) cameras: Option<PathBuf>,
    /// Only these: names, which may have a *; numbers from 0; or ranges, such as 0..10, or ..:8 for
    /// every eighth
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "cameras")]
    views: Vec<String>,
    /// The dataparser_transforms.json of Nerfstudio's run; or none, for poses that match the scan
    /// as they are [default: it is looked for]
    #[arg(long, value_name = "FILE", requires = "cameras")]
    pose_transform: Option<PathBuf>,
    /// Turn the poses about x, as the scan was when it was converted: 180 from PLY to SPZ or GLB
    #[arg(long, value_name = "DEGREES", value_parser = values::finite, allow_hyphen_values = true, requires = "cameras")]
    turn_poses: Option<f64>,
}

impl ViewsArgs {
    /// Reads all of a file's views, and tells the user how their poses were moved.
    pub(crate) fn read(
        &self,
        path: &Path,
        scan: Option<&str>,
        photo_size: Option<UVec2>,
        files: &Files,
    ) -> Result<Cameras> {
        let alignment = match &self.pose_transform {
            None => Alignment::Auto,
            Some(word) if word == "none" => Alignment::AsWritten,
            Some(run) => Alignment::Run(run.clone()),
        };
        let options = cameras::Options {
            scan: scan.map(PathBuf::from),
            alignment,
            photo_size,
        };
        let mut cameras = cameras::read(path, &options)?;
        for file in &cameras.files {
            files.remember(file);
        }
        if let Some(note) = &cameras.note {
            crate::warn(format_args!("{note} (see --pose-transform)"));
        }
        if let Some(degrees) = self.turn_poses {
            for view in &mut cameras.views {
                view.transform(DAffine3::from_rotation_x(degrees.to_radians()));
            }
        }
        Ok(cameras)
    }

    /// The picked views of the camera file, if there is one, for keys to step through.
    pub(crate) fn for_viewer(&self, scene: &Scene, files: &Files) -> Result<Option<Cameras>> {
        let Some(path) = &self.cameras else {
            return Ok(None);
        };
        let mut cameras = self.read(path, scene.first_scan(), Some(SYNTHETIC_SIZE), files)?;
        let picked = self.pick(&cameras.views)?.into_iter();
        cameras.views = picked.map(|(_, view)| view.clone()).collect();
        Ok(Some(cameras))
    }

    /// The views that were asked for, each once and with its index, in the file's order.
    pub(crate) fn pick<'a>(&self, views: &'a [View]) -> Result<Vec<(usize, &'a View)>> {
        let mut is_picked = vec![self.views.is_empty(); views.len()];
        let all = || views.iter().enumerate();
        let by_photo = all().map(|(index, view)| (view.photo.as_str(), index));
        let by_name = all().map(|(index, view)| (view.name.as_str(), index));
        let named = HashMap::<_, _>::from_iter(by_photo.chain(by_name));
        for word in &self.views {
            let indices = match named.get(word.as_str()) {
                Some(&index) => vec![index],
                None => numbered(word.trim(), views.len()).unwrap_or_else(|| {
                    let matching = all().filter(|(_, view)| is_like(view, word.trim()));
                    matching.map(|(index, _)| index).collect()
                }),
            };
            if indices.is_empty() {
                bail!(UsageError(format!(
                    "--views {word} matches no view: they are numbered from 0 to {}, and the first \
                     is named {}",
                    views.len() - 1,
                    views[0].name
                )));
            }
            for index in indices {
                is_picked[index] = true;
            }
        }
        Ok(all().filter(|&(index, _)| is_picked[index]).collect())
    }
}

/// The indices below `count` in `N` or `A..B:STEP`, of which any number may be left out.
fn numbered(word: &str, count: usize) -> Option<Vec<usize>> {
    if let Ok(index) = word.parse() {
        return Some(Vec::from_iter((index < count).then_some(index)));
    }
    let number = |text: &str, default| match text {
        "" => Some(default),
        _ => text.parse::<usize>().ok(),
    };
    let (range, step) = word.split_once(':').unwrap_or((word, ""));
    let (first, end) = range.split_once("..")?;
    let step = number(step, 1).filter(|&step| step > 0)?;
    let range = number(first, 0)?..number(end, count)?.min(count);
    Some(range.step_by(step).collect())
}

/// Whether a view's name or its photo's fits a pattern, in which `*` stands for any text.
fn is_like(view: &View, pattern: &str) -> bool {
    let fits = |name: &str| {
        let Some((start, rest)) = pattern.split_once('*') else {
            return name == pattern;
        };
        let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        let inside = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
        let skip_past = |text: &'_ str, piece| Some(text.find::<&str>(piece)? + piece.len());
        inside.is_some_and(|inside| {
            let mut pieces = middle.split('*');
            let end = pieces.try_fold(0, |at, piece| Some(at + skip_past(&inside[at..], piece)?));
            end.is_some()
        })
    };
    fits(&view.name) || view.photo.rsplit(['/', '\\']).next().is_some_and(fits)
}
