//! The water's state: an ocean that follows the clock, and ripples that advance in ticks.
//!
//! The model is Clearwater's, by Aurélien Gimazane.

pub(crate) mod bed;
pub(crate) mod daylight;
pub(crate) mod long_waves;
mod noise;
mod ocean;
mod ripples;
pub(crate) mod sky_picture;
mod surface;
mod swell;

pub use noise::Noise;
pub(crate) use ocean::GRAVITY;
pub use ocean::Ocean;
pub(crate) use ripples::RIPPLE_REACH;
pub use ripples::{MAX_METRES, Ripples};
pub use surface::{Surface, SurfacePoint};
pub use swell::Swell;

/// The surface's height at a point (x, z): the long waves that floating bodies ride, and any
/// ripples. `None` for a world with no water. [`Surface`] has the short waves too.
pub fn height_at(world: &hecs::World, point: glam::DVec2) -> Option<f32> {
    let clock = crate::components::single::<crate::components::Clock>(world)
        .unwrap_or_default()
        .elapsed;
    let height = |(ocean, ripples): (&Ocean, &Ripples)| {
        Swell::new(ocean, clock).height(point, 0.0) + ripples.height_at(point)
    };
    world
        .query::<(&Ocean, &Ripples)>()
        .iter()
        .next()
        .map(height)
}
