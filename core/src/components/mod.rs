//! All that a world can hold. Space is y-up and right-handed.

mod budget;
mod camera;
mod environment;
mod flight;
pub(crate) mod float;
mod inspection;
mod light;
mod look;
mod model;
mod orbit;
mod overhead;
mod path;
mod projection;
mod transform;
mod water;

use std::sync::Arc;
use std::time::Duration;

pub use budget::{Budget, MemoryLimit};
pub use camera::{Camera, FittedNear, Roll};
pub(crate) use environment::EnvironmentFile;
pub use environment::{EnvironmentMap, ToneCurve, ToneMapping};
pub use flight::Flight;
pub use float::Float;
use glam::{DAffine3, DMat3, DVec3, Vec2, Vec3};
pub use inspection::Inspection;
pub use light::Light;
pub use look::{Look, Sway};
pub use model::{Animation, Model, ModelLights};
pub use orbit::{Orbit, Turntable};
pub use path::{CameraPath, Keyframe};
pub use projection::{OpenCvDistortion, Projection, SplatOrder};
pub use transform::{GlobalTransform, Offset, Parent, Spin, Transform};
pub(crate) use water::BedFile;
pub use water::{Bed, Diagnostic, Lens, Water};

use crate::colour::Srgb;
use crate::mesh::Mesh;
use crate::place::Place;
use crate::scan::{Crop, MAX_SH_DEGREE, Scan};
use crate::{RenderError, Versioned};

/// The world's time. Space pauses it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// The time so far.
    pub elapsed: Duration,
    /// Whether steps leave it alone.
    pub paused: bool,
}

impl Clock {
    /// The fixed timestep's rate: simulation state advances this many times a second.
    pub const TICKS_PER_SECOND: u32 = 60;

    /// Whole ticks so far. A microsecond's tolerance lets steps that were rounded down still reach
    /// their tick.
    pub fn ticks(&self) -> u64 {
        let ticks =
            (self.elapsed.as_nanos() + 1000) * u128::from(Self::TICKS_PER_SECOND) / 1_000_000_000;
        ticks.try_into().unwrap_or(u64::MAX)
    }
}

/// The colour behind everything; `None` is transparent. Without one, it is black.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Background(pub Option<Srgb>);

/// Hides what lies behind a plane, in a world without water. A splat is clipped by its centre.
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
    /// The splats, which entities may share. For a scan that [streams](Self::is_streamed), they are
    /// its coarsest level.
    pub scan: Versioned<Scan>,
    /// The highest SH band to draw, if the scan has it.
    pub sh_degree: u32,
    /// Rotates the scan's frame into the entity's.
    pub upright: DMat3,
    /// The part that is drawn.
    pub crop: Crop,
    /// Multiplies its colours.
    pub tint: Srgb,
    /// The levels of detail in its file, if that is a streamed SOG.
    pub place: Option<Arc<Place>>,
}

impl Splats {
    /// Draws all of a scan's bands, and rotates it upright as its file says.
    pub fn new(scan: Versioned<Scan>) -> Self {
        Self {
            sh_degree: scan.sh_degree(),
            upright: scan.traits.upright,
            crop: Crop::default(),
            tint: Srgb([255; 3]),
            place: None,
            scan,
        }
    }

    /// Draws a place, whose parts are read as frames need them.
    pub fn streamed(place: Arc<Place>) -> Self {
        let overview = Self::new(place.overview.clone());
        Self {
            sh_degree: MAX_SH_DEGREE,
            place: Some(place),
            ..overview
        }
    }

    /// Whether its finer levels are read as frames need them.
    pub fn is_streamed(&self) -> bool {
        self.place.is_some() && self.overview().generation() == self.scan.generation()
    }

    /// A fair sample of the scan, which is the same whether or not that streams. It may have
    /// invisible splats as padding.
    pub fn overview(&self) -> &Versioned<Scan> {
        self.place.as_ref().map_or(&self.scan, |it| &it.overview)
    }

    /// The number of splats at its finest level.
    pub fn splat_count(&self) -> u64 {
        let place = self.place.as_ref().filter(|_| self.is_streamed());
        place.map_or(self.scan.len() as u64, |place| place.splat_count())
    }

    /// Its scans that are always in memory, and with an overview its place.
    pub(crate) fn resident(&self) -> impl Iterator<Item = (&Versioned<Scan>, Option<&Arc<Place>>)> {
        let place = self.place.as_ref().filter(|_| self.is_streamed());
        let environment = place.and_then(|place| place.environment.as_ref());
        let environment = environment.map(|scan| (scan, None));
        [(&self.scan, place)].into_iter().chain(environment)
    }

    pub(crate) fn world_from_scan(&self, global: Option<&GlobalTransform>) -> DAffine3 {
        global.map_or(DAffine3::IDENTITY, GlobalTransform::affine)
            * DAffine3::from_mat3(self.upright)
    }
}

/// A mesh, drawn where the entity's [`Transform`] puts it.
#[derive(Clone, Debug)]
pub struct MeshInstance {
    /// The triangles, which entities may share.
    pub mesh: Versioned<Mesh>,
    /// Multiplies the mesh's linear colour.
    pub colour: Vec3,
}

impl MeshInstance {
    /// An instance of a new mesh, such as [`Mesh::cube`], in a linear colour.
    pub fn new(mesh: Mesh, colour: Vec3) -> Self {
        Self {
            mesh: Versioned::new(mesh),
            colour,
        }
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

/// The entity that has the [`Camera`].
pub fn camera_entity(world: &hecs::World) -> Option<hecs::Entity> {
    world
        .query::<hecs::With<hecs::Entity, &Camera>>()
        .iter()
        .next()
}

/// Fails, and names the cause, if a camera cannot draw what a world holds.
pub fn check_camera(camera: &Camera, world: &hecs::World) -> Result<(), RenderError> {
    let projection = camera.projection;
    if !projection.coefficients().iter().all(|it| it.is_finite()) {
        let cause = "the camera's distortion must be finite";
        return Err(RenderError::Unsupported(cause.into()));
    }
    let mut meshes = world.query::<hecs::Or<&MeshInstance, &Model>>();
    let has_water = single::<Water>(world).is_some();
    match projection.refusal(has_water, meshes.iter().next().is_some()) {
        Some(cause) => Err(RenderError::Unsupported(cause)),
        None => Ok(()),
    }
}

/// The point that the camera looks at: that of its path, or as far ahead as its controls say.
pub fn camera_target(world: &hecs::World) -> DVec3 {
    let mut camera = single::<Camera>(world).unwrap_or_default();
    let ahead = camera.world_from_camera.z_axis;
    let clock = single::<Clock>(world).unwrap_or_default();
    let on_path = world
        .query::<&CameraPath>()
        .iter()
        .next()
        .and_then(|path| path.place(clock.elapsed, &mut camera));
    let distance = single::<Orbit>(world)
        .map(|it| it.distance)
        .or(single::<Look>(world).map(|it| it.distance));
    on_path.unwrap_or(camera.eye + ahead * distance.unwrap_or(1.0))
}

/// A line for the user, if the world's scans or models have anything that is not drawn.
pub fn omissions(world: &hecs::World) -> Option<String> {
    let lines = Vec::from_iter(
        dropped_splats(world)
            .into_iter()
            .chain(model::left_out(world)),
    );
    (!lines.is_empty()).then(|| lines.join("; "))
}

/// A line for the user, if the world's scans had splats that cannot be drawn. A damaged file may
/// show only as that.
pub fn dropped_splats(world: &hecs::World) -> Option<String> {
    let scans: std::collections::HashMap<_, _> = world
        .query::<&Splats>()
        .iter()
        .map(|it| (it.scan.generation(), (it.scan.dropped(), it.scan.len())))
        .collect();
    let (dropped, kept) = scans
        .values()
        .fold((0, 0), |sums, scan| (sums.0 + scan.0, sums.1 + scan.1));
    (dropped > 0).then(|| {
        format!(
            "{dropped} of {} splats are left out: they hold a NaN, an infinity or no rotation",
            dropped + kept
        )
    })
}

/// Clamps to a range. Unlike `clamp`, it maps NaN to the range's start.
pub(crate) fn within(value: f32, range: std::ops::RangeInclusive<f32>) -> f32 {
    value.max(*range.start()).min(*range.end())
}
