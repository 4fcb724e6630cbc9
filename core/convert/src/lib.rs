//! Edits scans, and writes them.

#![forbid(unsafe_code)]
