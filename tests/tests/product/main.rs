//! Whole-product tests, in one program so that they link once.

mod batch;
mod bed;
mod bodies;
mod camera_files;
mod camera_paths;
mod controls;
mod dynamic_resolution;
mod engine;
mod extremes;
mod far_water;
mod foreign_scans;
mod formats;
mod framing;
mod golden;
mod host_device;
mod intrinsics;
mod late_clock;
mod lenses;
mod long_lists;
mod lowering;
mod materials;
mod meshes;
mod models;
mod near_plane;
mod one_world;
mod open_world;
#[cfg(unix)]
mod packaging;
mod samples;
mod scan_dialects;
mod scene_files;
mod scenes;
mod screen;
mod sea;
mod shadows;
mod splats;
#[cfg(target_os = "linux")]
mod staging;
mod streaming;
mod test_card;
mod viewer;
mod water;
