//! The built-in apps. Each is a function that spawns entities; no system or backend knows which one is running.

mod splat;
mod still_life;
mod water;

use glam::DVec3;
use hecs::World;
pub use splat::splat;
pub use still_life::still_life;
pub use water::water;

use crate::components::{Bed, Clock, Lens, Sun, TestCard, Water};
use crate::scan::UpAxis;
use crate::{Runtime, Size, Versioned};

/// What a user may choose. An app takes what it has a use for, and has its own default for each.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The frame that the subject should fit.
    pub size: Size,
    /// Leaves out the camera's own motion.
    pub still: bool,
    /// The camera's position.
    pub eye: Option<DVec3>,
    /// The point that it looks at.
    pub target: Option<DVec3>,
    /// The vertical field of view, in radians.
    pub fov_y: Option<f64>,
    /// The depth of the near plane.
    pub near: Option<f64>,
    /// Replaces a file's own hint.
    pub up_axis: Option<UpAxis>,
    /// The sRGB colour behind everything.
    pub background: Option<[u8; 3]>,
    /// The highest SH band to draw.
    pub sh_degree: Option<u32>,
    /// The water's camera tilt, in radians, positive upward.
    pub pitch: Option<f64>,
    /// The water's settings.
    pub water: Water,
    /// The stones on its bed.
    pub bed: Option<Bed>,
    /// The sun.
    pub sun: Sun,
    /// The lens through which water is seen.
    pub lens: Lens,
}

/// An app that needs no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum App {
    /// The [`test_card`].
    Core,
    /// The [`water()`].
    Water,
    /// The [`still_life`], in the [`splat`] viewer.
    Splat,
}

impl App {
    /// Every app.
    pub const ALL: [Self; 3] = [Self::Core, Self::Water, Self::Splat];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::Water => "water",
            Self::Splat => "splat",
        }
    }

    /// The app of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|app| app.name() == name)
    }

    /// Its entities, at clock 0.
    pub fn world(self, options: &Options, runtime: &Runtime) -> World {
        match self {
            Self::Core => test_card(),
            Self::Water => water(options, runtime),
            Self::Splat => splat(Versioned::new(still_life(runtime)), options),
        }
    }
}

/// A triangle that moves, and follows the pointer: the smallest pass through every backend.
pub fn test_card() -> World {
    let mut world = World::new();
    world.spawn((Clock::default(), TestCard::default()));
    world
}
