//! `render --cameras`: one picture for each view of a camera file.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use tidemark_core::cameras::{self, Format, NEAR, View};
use tidemark_core::colour::Srgb;
use tidemark_core::components::{Camera, check_camera, single};
use tidemark_core::hecs::World;
use tidemark_core::scene::Scene;
use tidemark_core::{Batch, Frame, Size};

use super::writers::with_writers;
use super::{Job, Setup, paths, photos, warn_of_parts};
use crate::cli::RenderArgs;
use crate::commands::frame_progress;
use crate::files::Files;
use crate::output::Outputs;

/// A view sees nothing if less than this fraction of its pixels differ from the background.
const SEEN_FRACTION: f64 = 0.002;

pub(super) fn render(
    args: &RenderArgs,
    path: &Path,
    mut outputs: Outputs,
    files: &Files,
) -> Result<()> {
    // All that can be wrong with the cameras or the outputs shows before a large scan is loaded.
    let common = &args.still.common;
    let mut setup = Setup::new(&args.subject, &args.still, files)?;
    let scene = &mut setup.subject.scene;
    if !scene.transparent {
        // Trainers draw over black.
        scene.background.get_or_insert(Srgb([0; 3]));
    }
    outputs.set_transparent(scene.transparent)?;
    let photo_size = common.size.map(Size::sides);
    let cameras = (args.still.views).read(path, scene.first_scan(), photo_size, files)?;
    let views = args.still.views.pick(&cameras.views)?;
    let targets = paths::of_all(&outputs, &views)?;
    if !args.overwrite {
        photos::check_spared(&cameras, &targets)?;
    }
    let sizes = match common.size {
        Some(size) => vec![size; views.len()],
        None => frame_sizes(&views, args.scale.unwrap_or(1.0)),
    };

    let Job { mut engine, scene } = setup.load(true)?;
    engine.seek(Duration::from_secs_f64(scene.time));
    for (&(_, view), &size) in views.iter().zip(&sizes) {
        check_camera(&view.camera(size), &engine.world).context(format!("view {}", view.name))?;
    }
    paths::make_folders(&targets, files)?;

    // Each is kept only from the time that its view is drawn until that is written.
    let scenes = Mutex::new(HashMap::new());
    let scenes = || scenes.lock().unwrap_or_else(PoisonError::into_inner);
    let aim = |at: usize, world: &mut World| {
        look_from(world, views[at].1, sizes[at], common.near);
        let snapshot = Scene::snapshot(world, sizes[at]);
        scenes().insert(at, snapshot);
    };
    let progress = frame_progress("render", views.len())?;
    let blind = AtomicUsize::new(0);
    let write = |at: usize, frame: &Frame| {
        let (index, view) = views[at];
        let snapshot = scenes().remove(&at).transpose().unwrap_or_else(|cause| {
            crate::warn(format_args!(
                "{} will not carry its scene: {cause}",
                view.name
            ));
            None
        });
        let fill_in = |pattern: &Path| paths::fill_in(pattern, index, view);
        outputs.write(frame, fill_in, snapshot.as_ref(), files)?;
        blind.fetch_add(sees_nothing(frame, &scene).into(), Ordering::Relaxed);
        progress.inc(1);
        Ok(())
    };
    let threads = engine.runtime().threads();
    let drawn = with_writers(threads, &sizes, write, |hand_over| {
        Batch::default().draw(&mut engine, &sizes, outputs.readback(), aim, hand_over)
    });
    drop(progress);
    warn_of_parts(&mut engine);
    drawn?;
    warn_if_blind(blind.into_inner(), views.len(), cameras.format);
    Ok(())
}

/// Gives a world the camera of a view. `near` is in the scan's units.
pub(super) fn look_from(world: &mut World, view: &View, size: Size, near: Option<f64>) {
    let camera = Camera {
        near: near.unwrap_or(NEAR),
        order: single::<Camera>(world).unwrap_or_default().order,
        ..view.camera(size)
    };
    cameras::look_through(world, cameras::in_world(world, camera));
}

fn frame_sizes(views: &[(usize, &View)], scale: f64) -> Vec<Size> {
    let sizes = Vec::from_iter(views.iter().map(|(_, view)| view.frame_size(scale)));
    let mut wanted = views
        .iter()
        .map(|(_, view)| (view.size.as_dvec2() * scale).round());
    let is_shrunk = |size: &&Size| {
        (wanted.next()).is_some_and(|wanted| wanted.cmpgt(size.sides().as_dvec2()).any())
    };
    if let Some(size) = sizes.iter().find(is_shrunk) {
        crate::warn(format_args!(
            "views that are larger than a frame can be are drawn smaller, such as at {size}; \
             --scale or --size chooses a size"
        ));
    }
    sizes
}

fn sees_nothing(frame: &Frame, scene: &Scene) -> bool {
    let background = scene.background.filter(|_| !scene.transparent);
    let is_drawn = |&&[red, green, blue, alpha]: &&[u8; 4]| {
        background.map_or(alpha > 0, |it| it.0 != [red, green, blue])
    };
    let enough = (frame.pixels.len() as f64 * SEEN_FRACTION) as usize;
    frame.pixels.iter().filter(is_drawn).nth(enough).is_none()
}

fn warn_if_blind(blind: usize, all: usize, format: Format) {
    if 2 * blind <= all {
        return;
    }
    let cause = match format {
        Format::Nerfstudio => "Nerfstudio's training moves and scales them",
        Format::Inria | Format::Colmap => "If Nerfstudio trained it, that moved and scaled them",
    };
    crate::warn(format_args!(
        "{blind} of {all} cameras see nothing, so the poses do not seem to match the scan. {cause}: \
         give the run's dataparser_transforms.json with --pose-transform. A scan that was \
         converted may need --turn-poses"
    ));
}
