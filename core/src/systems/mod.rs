//! Plain functions over a world. A frame is [`step`], [`sort`], then [`pack`].

mod pack;
mod sort;
mod step;

pub use pack::pack;
pub use sort::sort;
pub use step::{input, seek, step};
