//! The formats that can be written.

use std::path::Path;

use tidemark_graph::scan::UpAxis;

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// `.ply`, as training tools write it.
    Ply,
    /// `.compressed.ply`.
    CompressedPly,
    /// `.spz`.
    Spz,
    /// `.glb`, with `KHR_gaussian_splatting`.
    Glb,
    /// `.sog`: SOG in a zip.
    Sog,
    /// `DIR/meta.json`: SOG in a folder.
    SogFolder,
    /// `DIR/lod-meta.json`: SOG at several levels of detail.
    StreamedSog,
}

impl OutputFormat {
    /// The format that a file's name stands for.
    pub fn of(path: &Path) -> Option<Self> {
        const ENDINGS: [(&str, OutputFormat); 5] = [
            (".compressed.ply", OutputFormat::CompressedPly),
            (".ply", OutputFormat::Ply),
            (".spz", OutputFormat::Spz),
            (".glb", OutputFormat::Glb),
            (".sog", OutputFormat::Sog),
        ];
        match &*path.file_name()?.to_string_lossy() {
            "meta.json" => Some(Self::SogFolder),
            "lod-meta.json" => Some(Self::StreamedSog),
            name => {
                let name = name.to_ascii_lowercase();
                let known = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending));
                known.map(|&(_, format)| format)
            }
        }
    }

    /// The axis that viewers of this format take to be up.
    pub fn up_axis(self) -> UpAxis {
        match self {
            Self::Spz | Self::Glb => UpAxis::Y,
            _ => UpAxis::NegativeY,
        }
    }

    pub(super) fn is_folder(self) -> bool {
        matches!(self, Self::SogFolder | Self::StreamedSog)
    }
}
