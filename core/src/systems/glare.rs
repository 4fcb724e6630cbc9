//! Keeps each lens's diffraction pattern, and its spectrum, in step with the lens and the frame.

use hecs::World;

use crate::components::Lens;
use crate::lens::Diffraction;
use crate::{Runtime, Size};

/// Rebuilds only what a change of aperture or size has outdated. Gives false if the world has no lens.
pub fn glare(world: &mut World, size: Size, runtime: &Runtime) -> bool {
    let _span = tracing::info_span!("glare").entered();
    let lenses = world.query_mut::<(&Lens, &mut Diffraction)>().into_iter();
    lenses.map(|(lens, diffraction)| diffraction.follow(lens.within_ranges().aperture_angle, size, runtime)).count() > 0
}
