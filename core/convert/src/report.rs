//! What a conversion did.

use std::fmt;

use glam::DVec3;
use tidemark_graph::scan::UpAxis;

/// What was written.
#[derive(Clone, Debug)]
pub struct Report {
    /// The number of splats. In streamed SOG, that of the finest level.
    pub splats: usize,
    /// Their highest SH band.
    pub sh_degree: u32,
    /// What the user should be told.
    pub notes: Vec<Note>,
}

/// A way in which the output differs from the inputs. It displays as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// This many splats were left out because they cannot be drawn.
    Undrawable(usize),
    /// This many splats were removed as floaters.
    Floaters(usize),
    /// The input of this name has meshes too.
    MeshesLeftOut(String),
    /// The input of this name has SH band 4.
    BandLeftOut(String),
    /// An input does not say which way is up, and seems not to keep to its format's habit.
    UpGuessed {
        /// The input's name.
        name: String,
        /// The axis that is nearest to up.
        axis: UpAxis,
        /// Whether the output was turned to suit.
        is_applied: bool,
    },
    /// Only some of the inputs are antialiased.
    MixedAntialiasing {
        /// Whether the output is.
        antialiased: bool,
    },
    /// The format has no antialiased flag.
    AntialiasingLost,
    /// The format holds no opacity above 1.
    OpacityClamped,
    /// The scan lies so far from the origin that 32-bit floats cannot place its splats.
    FarOff {
        /// A point in the middle of it.
        middle: DVec3,
    },
    /// The format cannot hold the scan where it was, so it was translated by this vector.
    Recentred(DVec3),
    /// This many splats were beyond the format's range, and were scaled toward the origin.
    PulledIn(usize),
    /// The format's steps of position or its range of sizes do not suit the scan.
    Coarse,
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let point = |at: &DVec3| format!("{},{},{}", at.x + 0.0, at.y + 0.0, at.z + 0.0);
        match self {
            Self::Undrawable(count) => write!(
                out,
                "splats dropped for a NaN, an infinity or a zero quaternion: {count}"
            ),
            Self::Floaters(count) => write!(out, "floaters removed: {count}"),
            Self::MeshesLeftOut(name) => write!(out, "{name}: its meshes are left out"),
            Self::BandLeftOut(name) => write!(out, "{name}: SH band 4 is left out"),
            Self::UpGuessed { name, axis, is_applied } => {
                let outcome = if *is_applied { "was turned to suit" } else { "was not turned to suit" };
                write!(out, "{name}: its up axis seems to be near {axis}, and the output {outcome}")
            }
            Self::MixedAntialiasing { antialiased } => write!(
                out,
                "only some inputs are antialiased; like most of the splats, the output is{}",
                if *antialiased { "" } else { " not" }
            ),
            Self::AntialiasingLost => out.write_str(
                "this format cannot keep the antialiased flag, so small splats will look bolder",
            ),
            Self::OpacityClamped => {
                out.write_str("this format holds no opacity above 1, so those are clamped")
            }
            Self::FarOff { middle } => write!(
                out,
                "the output lies around {}, too far off for viewers that use 32-bit floats",
                point(middle)
            ),
            Self::Recentred(by) => write!(
                out,
                "this format cannot hold coordinates so far off, so {} was added to the output's",
                point(by)
            ),
            Self::PulledIn(count) => write!(
                out,
                "distant splats brought within this format's range, and shrunk to match: {count}"
            ),
            Self::Coarse => out.write_str(
                "this format is too coarse for the scan's extent or the size of its splats, so detail is lost",
            ),
        }
    }
}
