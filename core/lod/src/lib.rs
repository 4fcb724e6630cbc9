//! Levels of detail for scans.

#![forbid(unsafe_code)]
