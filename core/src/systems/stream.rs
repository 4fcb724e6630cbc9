//! Loads the levels of detail that the last sort wanted.

use hecs::World;

use crate::components::{Budget, single};
use crate::streaming::Streaming;
use crate::{RenderError, Runtime};

/// Returns true if it loaded anything, and [`sort`](super::sort()) must then run again. It does
/// nothing for a world that streams [in the background](Streaming::in_background).
///
/// With a [`Budget`], a part that cannot be read leaves a coarser level in its place, and a
/// [message](Streaming::take_messages). Without one it is an error.
pub fn stream(world: &World, runtime: &Runtime) -> Result<bool, RenderError> {
    let is_exact = single::<Budget>(world).is_none();
    match world.query::<&mut Streaming>().iter().next() {
        Some(streaming) if !streaming.in_background => streaming.wait(is_exact, runtime),
        _ => Ok(false),
    }
}
