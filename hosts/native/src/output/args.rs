//! The options that name `render`'s files.

use std::path::PathBuf;

use clap::Args;

use crate::values;

#[derive(Args)]
pub(crate) struct OutputArgs {
    /// A .png or .ppm file, or .npy or .exr for floats, with %04d for the number of a frame; or -
    /// for raw RGBA
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: PathBuf,
    /// Also write the median depth, along the view axis: .npy, .exr, .pfm, or a 16-bit .png
    #[arg(long, value_name = "FILE", visible_alias = "median-depth")]
    pub(super) depth: Option<PathBuf>,
    /// Also write the expected depth, which is gsplat's "ED": .npy, .exr, .pfm, or a 16-bit .png
    #[arg(long, value_name = "FILE")]
    pub(super) expected_depth: Option<PathBuf>,
    /// A depth PNG's steps in one unit of the world; 1000 gives millimetres if that is a metre
    #[arg(long, value_name = "STEPS", default_value = "1000", value_parser = values::positive)]
    pub(super) depth_scale: f64,
    /// Also write how much of the background is hidden: .npy, .exr, .pfm, or an 8-bit .png
    #[arg(long, value_name = "FILE")]
    pub(super) alpha: Option<PathBuf>,
}
