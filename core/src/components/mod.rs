//! All that a world can hold. Space is y-up and right-handed.

mod camera;
mod look;
mod orbit;
mod water;

use std::time::Duration;

pub use camera::Camera;
use glam::{DAffine3, DVec3, Vec2};
pub use look::{Look, Sway};
pub use orbit::{Orbit, Turntable};
use tidemark_layout::splats::ScanView;
pub use water::{Bed, Diagnostic, Lens, Sun, Water};

use crate::Versioned;
use crate::scan::Scan;

/// The world's time. Space pauses it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// The time so far.
    pub elapsed: Duration,
    /// Whether steps leave it alone.
    pub paused: bool,
}

impl Clock {
    /// What carries state advances this many times a second.
    pub const TICKS_PER_SECOND: u32 = 60;

    /// Whole ticks so far. A microsecond's grace lets steps that were rounded down still reach their tick.
    pub fn ticks(&self) -> u64 {
        ((self.elapsed.as_nanos() + 1000) * u128::from(Self::TICKS_PER_SECOND) / 1_000_000_000) as u64
    }
}

/// The sRGB colour behind everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Background(pub [u8; 3]);

/// Takes an entity's own frame to the world's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transform(pub DAffine3);

/// Hides the splats whose centres lie behind a plane.
#[derive(Clone, Copy, Debug)]
pub struct ClipPlane {
    /// A point on the plane.
    pub point: DVec3,
    /// Points toward the side that is kept.
    pub normal: DVec3,
}

/// A scan, drawn where the entity's [`Transform`] puts it.
#[derive(Clone, Debug)]
pub struct Splats {
    /// The splats, which entities may share.
    pub scan: Versioned<Scan>,
    /// The highest SH band to draw, if the scan has it.
    pub sh_degree: u32,
    /// What `sort` found: the camera in the scan's frame, and the chunks that it may see.
    pub(crate) view: ScanView,
    pub(crate) visible: Versioned<Vec<u32>>,
}

impl Splats {
    /// Draws all of a scan's bands.
    pub fn new(scan: Versioned<Scan>) -> Self {
        Self { sh_degree: scan.sh_degree(), scan, view: ScanView::default(), visible: Versioned::default() }
    }
}

/// Replaces the picture with the test card.
#[derive(Clone, Copy, Debug, Default)]
pub struct TestCard {
    /// Where the pointer was last seen.
    pub pointer: Option<Vec2>,
}

/// The value of a component that a world holds at most once.
pub fn single<T: hecs::Component + Clone>(world: &hecs::World) -> Option<T> {
    world.query::<&T>().iter().next().cloned()
}
