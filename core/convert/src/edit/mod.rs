//! Edits to a scan.

mod deform;
mod floaters;
mod similarity;
mod thin;

pub(crate) use deform::deform;
pub(crate) use floaters::remove_floaters;
pub(crate) use similarity::Similarity;
pub(crate) use thin::thin;
