//! The options of `convert`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::value_parser;
use glam::{DQuat, DVec3, EulerRot};
use tidemark_convert::{Error, Input, Keep, Options, OutputFormat};
use tidemark_core::scan::{Crop, MAX_SH_DEGREE, UpAxis};

use crate::usage::UsageError;
use crate::values;

const EDITS: &str = "Edits, in the order in which they apply";

#[derive(clap::Args)]
pub(crate) struct ConvertArgs {
    /// Scans, as files or folders. Several are merged
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// A .ply, .compressed.ply, .spz, .sog or .glb file; DIR/meta.json; or DIR/lod-meta.json for
    /// streamed SOG, with levels of detail
    #[arg(short, long, value_name = "OUT", value_parser = output_name())]
    pub(crate) output: PathBuf,
    /// The axis that points up in the inputs: y, -y, z or -z. Give one for all, or a list with one
    /// for each [default: what each file says, or its format's habit]
    #[arg(
        long,
        value_name = "AXIS",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    up_axis: Vec<UpAxis>,
    /// Keep only the splats in this box, in each file's own coordinates
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", value_parser = values::corners, allow_hyphen_values = true, help_heading = EDITS)]
    crop: Option<[f64; 6]>,
    /// Keep only the splats in this sphere
    #[arg(long, value_name = "X,Y,Z,RADIUS", value_parser = values::sphere, allow_hyphen_values = true, help_heading = EDITS)]
    crop_sphere: Option<[f64; 4]>,
    /// The highest SH band to keep, from 0 to 3
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(0..=MAX_SH_DEGREE.into()), help_heading = EDITS)]
    sh_degree: Option<u32>,
    /// Scale about the origin
    #[arg(long, value_name = "FACTOR", value_parser = values::positive, allow_hyphen_values = true, help_heading = EDITS)]
    scale: Option<f64>,
    /// Turn about the first input's axes, in degrees: z first, then y, then x
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, help_heading = EDITS)]
    rotate: Option<DVec3>,
    /// Move along the first input's axes
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, help_heading = EDITS)]
    translate: Option<DVec3>,
    /// Remove splats that have fewer than N neighbours [default: 16]
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "16", help_heading = EDITS)]
    remove_floaters: Option<NonZeroUsize>,
    /// Merge splats until this many are left: a share such as 25%, or a count
    #[arg(long, value_name = "AMOUNT", value_parser = keep, allow_hyphen_values = true, help_heading = EDITS)]
    keep: Option<Keep>,
}

impl ConvertArgs {
    pub(crate) fn inputs(&self) -> Result<Vec<Input>, UsageError> {
        if self.up_axis.len() > 1 && self.up_axis.len() != self.inputs.len() {
            return Err(UsageError(
                "--up-axis takes one axis for all inputs, or one for each".into(),
            ));
        }
        let mut axes = self.up_axis.iter().copied().cycle();
        let input = |path: &PathBuf| Input {
            path: path.clone(),
            up_axis: axes.next(),
        };
        Ok(self.inputs.iter().map(input).collect())
    }

    pub(crate) fn options(&self) -> Options {
        let [x, y, z] = self
            .rotate
            .unwrap_or_default()
            .to_array()
            .map(f64::to_radians);
        Options {
            crop: Crop::new(self.crop, self.crop_sphere),
            sh_degree: self.sh_degree.unwrap_or(MAX_SH_DEGREE),
            scale: self.scale.unwrap_or(1.0),
            rotation: DQuat::from_euler(EulerRot::XYZ, x, y, z),
            translation: self.translate.unwrap_or_default(),
            floater_neighbours: self.remove_floaters,
            keep: self.keep,
        }
    }
}

fn output_name() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match OutputFormat::of(&path) {
        Some(_) => Ok(path),
        None => Err(Error::UnknownFormat),
    })
}

fn keep(text: &str) -> Result<Keep, &'static str> {
    let keep = match text.trim().strip_suffix('%') {
        Some(percent) => values::positive(percent)
            .ok()
            .filter(|&percent| percent <= 100.0)
            .map(|percent| Keep::Fraction(percent / 100.0)),
        None => text.trim().parse().ok().map(Keep::Count),
    };
    keep.ok_or("expected a share above 0% and up to 100%, such as 25%, or a count, such as 500000")
}
