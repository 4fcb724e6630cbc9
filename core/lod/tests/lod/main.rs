//! Levels of detail through the crate's public interface, on generated scans.

mod cut;
mod fixtures;
mod hierarchy;
mod thin;
mod visibility;
