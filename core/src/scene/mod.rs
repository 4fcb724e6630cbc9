//! A scene: a world as people write it, in TOML. `docs/scene-files.md` describes every key.

mod camera;
mod check;
pub(crate) mod defaults;
mod fingerprint;
mod framing;
mod library;
mod light;
mod off_path;
mod picture;
mod picture_root;
mod recognise;
mod snapshot;
pub(crate) mod source;
mod spawn;
mod text;
pub(crate) mod upright;

use std::collections::BTreeSet;

pub use camera::{CameraSettings, Controls, Intrinsics, ProjectionKind};
use glam::{DVec3, Vec3};
pub use library::{Library, open_path};
pub use light::LightSettings;
pub use picture::PNG_KEYWORD;
use serde::{Deserialize, Serialize};
pub use source::{named_entities, spawned_entities};
pub use upright::{GuessedUp, forget_guessed_up, guess_up};

use crate::Size;
use crate::colour::Srgb;
use crate::components::{Animation, Inspection, Lens, Water};
pub use crate::formats::File;
use crate::formats::{LoadError, SOG_FILES};
use crate::scan::UpAxis;

/// The version that is written, and the newest that is read.
pub const VERSION: u32 = 1;
/// A name that starts with this is built in, and names no file.
pub const BUILT_IN: &str = "builtin:";

/// Why a scene could not be read or spawned.
#[derive(Debug, thiserror::Error)]
pub enum SceneError {
    /// The scene itself is wrong.
    #[error("{place}{cause}")]
    Invalid {
        /// Its file and line, with a separator after them, if it came from a file.
        place: String,
        /// What is wrong.
        cause: String,
    },
    /// A file that a PNG's scene needs is missing, or is not the one that the PNG shows.
    #[error("{picture}: its scene needs {file}, which {}", if *has_changed { "has changed since it was drawn" } else { "is missing" })]
    Lost {
        /// The PNG.
        picture: String,
        /// The file.
        file: String,
        /// Whether there is a file of that name, with other contents.
        has_changed: bool,
    },
    /// A file that it names could not be loaded.
    #[error(transparent)]
    File(#[from] LoadError),
}

/// All that a picture depends on. Angles are in degrees.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    /// The clock of a still, in seconds.
    pub time: f64,
    /// The frame.
    pub size: Size,
    /// The colour behind everything.
    pub background: Option<Srgb>,
    /// Whether there is nothing there instead.
    #[serde(skip_serializing_if = "is_default")]
    pub transparent: bool,
    /// Whether the test card replaces it all.
    #[serde(skip_serializing_if = "is_default")]
    pub test_card: bool,
    /// Draws the scans as points, by depth or by level of detail.
    pub inspect: Option<Inspection>,
    /// The most splats that a frame draws. Without one, it is exact.
    pub budget: Option<u32>,
    /// The most megabytes that the parts of streamed scans take, where there is a budget.
    pub memory: Option<u32>,
    /// A picture of the stones under the water.
    pub bed: Option<String>,
    /// The point of view.
    pub camera: CameraSettings,
    /// The sun, the ambient light, the environment and the tone mapping.
    pub light: LightSettings,
    /// The water, if there is any.
    pub water: Option<Water>,
    /// The lens through which water is seen.
    #[serde(skip_serializing_if = "is_default")]
    pub lens: Lens,
    /// Scans, meshes and their pivots.
    #[serde(rename = "entity", skip_serializing_if = "is_default")]
    pub entities: Vec<Entity>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A mesh that needs no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ShapeKind {
    /// A cube of side 1.
    Box,
    /// A sphere of diameter 1.
    Sphere,
    /// A horizontal square of side 1.
    Plane,
}

/// One number for all axes, or one for each.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected one number, or three in brackets")]
pub enum Scale {
    /// For all.
    Uniform(f32),
    /// For x, y and z.
    ByAxis(Vec3),
}

/// One object in a scene: a scan, a model, a shape, or only a transform for its children.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entity {
    /// The name by which its children refer to it.
    pub name: Option<String>,
    /// The name of the entity in whose frame it is.
    pub parent: Option<String>,
    /// A scan's file.
    pub scan: Option<String>,
    /// A glTF or GLB file.
    pub model: Option<String>,
    /// A shape.
    pub shape: Option<ShapeKind>,
    /// Where its origin is.
    pub position: Option<DVec3>,
    /// Euler angles: about x, then about its own y, then about its own z.
    pub rotation: Option<Vec3>,
    /// Its size.
    pub scale: Option<Scale>,
    /// Its angular velocity, as a vector in its own frame, in degrees a second.
    pub spin: Option<Vec3>,
    /// If it floats, its density relative to the water's.
    pub float: Option<f32>,
    /// Multiplies the colour of a shape, a model or a scan.
    #[serde(alias = "color")]
    pub colour: Option<Srgb>,
    /// A picture on a shape.
    pub texture: Option<String>,
    /// The axis of a scan or a model that points up.
    pub up_axis: Option<UpAxis>,
    /// What a model plays.
    pub animation: Option<Animation>,
    /// Whether a model's own lights are on.
    pub lights: Option<bool>,
    /// The highest SH band of a scan to draw.
    pub sh_degree: Option<u32>,
    /// Two opposite corners of the part of a scan to draw, in its file's coordinates.
    pub crop: Option<[f64; 6]>,
    /// The centre and the radius of that part.
    pub crop_sphere: Option<[f64; 4]>,
}

impl Scene {
    /// The same with no folders in the names of its files. A SOG scan goes by its folder's name.
    pub fn without_folders(mut self) -> Self {
        for name in self.files_mut() {
            let mut parts = name
                .rsplit(['/', '\\'])
                .filter(|part| !matches!(*part, "" | "." | ".."));
            *name = parts
                .clone()
                .find(|part| !SOG_FILES.contains(part))
                .or(parts.next())
                .unwrap_or_default()
                .into();
        }
        self
    }

    /// The file of its first scan, in whose coordinates a camera file's poses are.
    pub fn first_scan(&self) -> Option<&str> {
        self.entities.iter().find_map(|it| it.scan.as_deref())
    }

    /// The name of every file that it needs, each once.
    pub fn files(&self) -> BTreeSet<String> {
        self.clone().files_mut().map(std::mem::take).collect()
    }

    /// Each use of a file: the entities' in their order, then the bed's, then the environment's.
    /// PNGs rely on this order.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let of_entities = self
            .entities
            .iter_mut()
            .flat_map(|it| [&mut it.scan, &mut it.model, &mut it.texture]);
        of_entities
            .chain([&mut self.bed, &mut self.light.environment])
            .flatten()
            .filter(|name| !name.starts_with(BUILT_IN))
    }
}

impl Scale {
    /// The factors along x, y and z.
    pub fn by_axis(self) -> glam::Vec3 {
        match self {
            Self::Uniform(factor) => glam::Vec3::splat(factor),
            Self::ByAxis(factors) => factors,
        }
    }
}
