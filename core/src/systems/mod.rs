//! Plain functions over a world. A frame is [`step()`], [`sort()`], [`glare()`], then [`pack()`].
//! With levels of detail, [`stream()`] follows the sort, and may ask for it again.

mod animate;
mod derive;
mod glare;
mod hulls;
mod inputs;
mod pack;
mod sea;
mod sort;
mod step;
mod stream;

pub(crate) use derive::PartOf;
pub use derive::derive;
pub use glare::glare;
pub use pack::pack;
pub use sort::{DepthOrder, first_scan, sort};

pub(crate) use step::Collisions;
pub use step::{Tick, TickSystem, input, is_animated, seek, step};
pub use stream::stream;

/// What [`sort()`] leaves for [`pack()`], and the memory that both reuse from frame to frame. It is
/// only a cache.
#[derive(Default)]
pub struct Packed {
    size: crate::Size,
    inputs: inputs::Inputs,
    views: sort::Views,
    meshes: pack::MeshTable,
    /// Clear it once it is drawn, or the next step must copy the arrays that it shares.
    pub graph: crate::graph::FrameGraph,
}
