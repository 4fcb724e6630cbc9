//! Ways to draw scans that show what they are made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Changes how every scan is drawn. Meshes and water stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Inspection {
    /// Each splat is a dot at its centre.
    Points,
    /// Near splats are white and far ones black, by the logarithm of their depth.
    Depth,
    /// Splats are tinted by their level of detail. From the finest: blue, cyan, green, yellow, red
    /// and magenta, and then again.
    #[serde(alias = "levels")]
    Lod,
}

impl Inspection {
    /// The next of a cycle that starts and ends with none.
    pub fn after(current: Option<Self>) -> Option<Self> {
        match current {
            None => Some(Self::Points),
            Some(Self::Points) => Some(Self::Depth),
            Some(Self::Depth) => Some(Self::Lod),
            Some(Self::Lod) => None,
        }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Points => "points",
            Self::Depth => "depth",
            Self::Lod => "levels of detail",
        })
    }
}

impl FromStr for Inspection {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "points" => Ok(Self::Points),
            "depth" => Ok(Self::Depth),
            "lod" | "levels" => Ok(Self::Lod),
            _ => Err("expected points, depth or lod"),
        }
    }
}
