//! Calibrated cameras, from the files that other tools write: the `cameras.json` of 3D Gaussian
//! Splatting, COLMAP's models, and Nerfstudio's `transforms.json`.
//!
//! A file gives [`View`]s in the coordinates of the scan's file, with OpenCV's axes: x right, y
//! down and z forward. [`in_world`] then follows that scan to wherever a world has put it.
//!
//! ```no_run
//! use tidemark_core::scene::Library;
//! use tidemark_core::{Runtime, cameras};
//!
//! let mut library = Library::on_disk(&Runtime::default());
//! let mut world = library.scene("garden.ply")?.spawn(&mut library, true)?;
//! for view in cameras::read("garden/sparse/0".as_ref(), &Default::default())?.views {
//!     let size = view.frame_size(0.25);
//!     let camera = cameras::in_world(&world, view.camera(size));
//!     cameras::look_through(&mut world, camera);
//!     // An engine draws the world at that size here.
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod colmap;
mod folders;
mod inria;
mod listing;
mod names;
mod nerfstudio;
mod placing;
mod text;
mod view;

use std::path::{Path, PathBuf};

pub use alignment::Alignment;
use glam::UVec2;
pub use listing::Format;
use listing::{Inputs, Listing};
pub use placing::{in_world, look_through};
pub use view::{NEAR, View, posed};

use crate::formats::{Cause, LoadError, Siblings};
use crate::scene::open_path;

/// The size of the synthetic NeRF scenes' photos. It suits [`Options::photo_size`] in a viewer,
/// which needs only their shape.
pub const SYNTHETIC_SIZE: UVec2 = UVec2::splat(800);

/// How to read a camera file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The scan that the cameras are for. Nerfstudio's run is looked for near it, and its header
    /// tells whether Nerfstudio exported it.
    pub scan: Option<PathBuf>,
    /// How the poses are brought into the scan's coordinates.
    pub alignment: Alignment,
    /// The size of a view whose file states none, and whose photo is missing.
    pub photo_size: Option<UVec2>,
}

/// What a camera file holds.
#[derive(Clone, Debug)]
pub struct Cameras {
    /// At least one. They are in the file's order, or for COLMAP in the order of their names.
    pub views: Vec<View>,
    /// The kind of file.
    pub format: Format,
    /// A line for the user on how the poses were moved, if they were.
    pub note: Option<String>,
    /// Every file that was read, starting with the camera file.
    pub files: Vec<PathBuf>,
}

/// Reads cameras from disk. `path` is a camera file, or the folder of a model, a dataset or a
/// training run.
pub fn read(path: &Path, options: &Options) -> Result<Cameras, LoadError> {
    let found = folders::camera_files(path)?;
    let inputs = Inputs::new(&|name| open_path(name.as_ref()));
    let mut listing = parse(&inputs, &found.first, options)?;
    for file in &found.more {
        listing.views.extend(parse(&inputs, file, options)?.views);
    }
    let mut options = options.clone();
    if let (Some(run), Alignment::Auto) = (found.run, &options.alignment) {
        options.alignment = Alignment::Run(run);
    }
    let search = || folders::run_of(&found.first, options.scan.as_deref());
    finish(inputs, &found.first, listing, &options, &search)
}

/// Reads a camera file through a host that cannot list folders. `open` takes whole paths.
/// Nerfstudio's run is looked for only beside the scan and beside `file`.
pub fn read_with(open: Siblings<'_>, file: &Path, options: &Options) -> Result<Cameras, LoadError> {
    let inputs = Inputs::new(open);
    let listing = parse(&inputs, file, options)?;
    finish(inputs, file, listing, options, &|| None)
}

/// Whether a path on disk holds cameras, going by the names that the tools give their files.
pub fn is_at(path: &Path) -> bool {
    folders::holds_cameras(path)
}

fn parse(inputs: &Inputs<'_>, file: &Path, options: &Options) -> Result<Listing, LoadError> {
    let listing = if colmap::is_named(file) {
        colmap::read(inputs, file)?
    } else {
        inputs.read(file, |source| {
            let json = text::json(source)?;
            match json.trim_start().as_bytes() {
                [b'[', ..] => inria::read(&json),
                [b'{', ..] => nerfstudio::read(&json, inputs, file, options.photo_size),
                _ => Err(text::NOT_CAMERAS),
            }
        })?
    };
    if listing.views.is_empty() {
        return Err(listing::failure(file, Cause::Unknown("it lists no views")));
    }
    Ok(listing)
}

fn finish(
    inputs: Inputs<'_>,
    file: &Path,
    mut listing: Listing,
    options: &Options,
    search: &dyn Fn() -> Option<PathBuf>,
) -> Result<Cameras, LoadError> {
    let scan = options.scan.as_deref();
    let note = options
        .alignment
        .apply(&mut listing, &inputs, file, scan, search)?;
    names::assign(&mut listing.views, listing.format);
    Ok(Cameras {
        views: listing.views,
        format: listing.format,
        note,
        files: inputs.into_opened(),
    })
}
