//! Plain functions over a world. A frame is [`step`], [`sort`], [`glare()`], then [`pack`].

mod glare;
mod pack;
mod sort;
mod step;

pub use glare::glare;
pub use pack::pack;
pub use sort::sort;
pub use step::{input, seek, step};
