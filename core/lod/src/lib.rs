//! Levels of detail for scans.
//!
//! - [`thin`] and [`levels`] merge splats for a file.
//! - A [`Hierarchy`] is a [`Tree`] of merged splats over a scan that is in memory.
//! - A [`Cut`] chooses the nodes of trees that a view draws within a budget, and spends little on
//!   what [`Visibility`] finds to be hidden.
//!
//! Nothing here reads a file or depends on an earlier frame, and no result depends on the number
//! of threads.

#![forbid(unsafe_code)]

mod cut;
mod distortion;
mod hierarchy;
mod mass;
mod merge;
mod projection;
mod thin;
mod tree;
mod visibility;

pub use cut::{Budget, Choice, Cut, Instance, Root, VisibleFraction};
pub use distortion::Distortion;
pub use hierarchy::{BuildError, Hierarchy};
pub use merge::{Effort, MergeOptions};
pub use thin::{Level, levels, thin};
pub use tree::Tree;
pub use visibility::{Occluder, Visibility};
