//! Every kind of pass.

use glam::DVec2;
use tidemark_layout::lens::{Blur, Downsample, Grade};
use tidemark_layout::materials::Panorama;
use tidemark_layout::meshes::{Lighting, MAX_CASCADES, MeshDraw, MeshView};
use tidemark_layout::present::Present;
use tidemark_layout::splats::{Backdrop, CHUNK_SPLATS, ScanView, VisibleChunk};
use tidemark_layout::test_card::Card;
use tidemark_layout::water::{CausticsParams, Mask, Mode, OceanTime, Surround, Swatch, WaterView};

use crate::convolution::Spectrum;
use crate::mesh::Map;
use crate::scan::Scan;
use crate::{
    DepthKinds, Handle, Image, Label, Layer, OpaqueTarget, Purpose, RenderError, ShadowMap,
    Texture, Versioned,
};

/// The meshes that one view may see.
#[derive(Clone, Debug)]
pub struct MeshDraws {
    /// The camera.
    pub view: MeshView,
    /// The instances, in ascending order.
    pub draws: Versioned<Vec<MeshDraw>>,
    /// Their total number of triangles.
    pub triangles: u64,
}

impl MeshDraws {
    /// The total number of triangles, if it is within the limit on triangle indices.
    pub fn numbered(&self) -> Result<u32, RenderError> {
        const LIMIT: u64 = 1 << 30;
        let too_many = || RenderError::TooLarge {
            what: "triangles in view".into(),
            needed: self.triangles,
            limit: LIMIT,
        };
        (self.triangles <= LIMIT)
            .then_some(self.triangles as u32)
            .ok_or_else(too_many)
    }
}

/// The shadow casters of each cascade of a shadow map. Those that are in use come first.
pub type Cascades = [Option<MeshDraws>; MAX_CASCADES as usize];

/// Meshes, lit and antialiased.
#[derive(Clone, Debug)]
pub struct MeshesPass {
    /// What they are drawn for.
    pub purpose: Purpose,
    /// What to draw.
    pub seen: MeshDraws,
    /// The light.
    pub lighting: Lighting,
    /// Read.
    pub shadows: Option<Handle<ShadowMap>>,
    /// Written.
    pub opaque: Handle<OpaqueTarget>,
}

/// One scan's part in a [`Pass::Splats`].
#[derive(Clone, Debug)]
pub struct ScanDraw {
    /// The splats.
    pub scan: Versioned<Scan>,
    /// The chunks that survive culling, in ascending order.
    pub chunks: Versioned<Vec<VisibleChunk>>,
    /// The camera, in the scan's frame.
    pub view: ScanView,
}

/// Scans, blended together from front to back. Splats of equal depth keep the order in which they
/// are listed here.
#[derive(Clone, Debug)]
pub struct SplatsPass {
    /// What they are drawn for.
    pub purpose: Purpose,
    /// The scans.
    pub scans: Versioned<Vec<ScanDraw>>,
    /// Read: the meshes to depth-composite with the splats.
    pub opaque: Option<Handle<OpaqueTarget>>,
    /// The depths that the layer needs.
    pub depths: DepthKinds,
    /// Written.
    pub layer: Handle<Layer>,
}

impl SplatsPass {
    /// The stage that a step's time is attributed to. Only the camera's pass has a stage for each
    /// step.
    pub fn stage(&self, step: &'static str) -> &'static str {
        if self.purpose == Purpose::Camera {
            step
        } else {
            self.purpose.names().splats
        }
    }

    /// The splats in all visible chunks. Counting through those chunks gives each splat its slot.
    pub fn slots(&self) -> usize {
        self.scans
            .iter()
            .map(|draw| draw.chunks.len())
            .sum::<usize>()
            * CHUNK_SPLATS as usize
    }
}

/// Shades the water and the sky into a radiance image.
#[derive(Clone, Debug)]
pub struct RadiancePass {
    /// The camera and the water's settings.
    pub view: WaterView,
    /// The world position (x, z) that `view` is relative to.
    pub origin: DVec2,
    /// Read: what [`Pass::Ocean`] wrote.
    pub surface: Handle<Texture>,
    /// Read: what [`Pass::Caustics`] wrote.
    pub caustics: Handle<Texture>,
    /// The height field of each window of ripples. Those in use come first.
    pub ripples: [Option<Versioned<Texture>>; tidemark_layout::water::MAX_RIPPLE_WINDOWS as usize],
    /// The bed's stone texture.
    pub bed: Versioned<Texture>,
    /// The lattice of value noise that varies the bed and the sky.
    pub noise: Versioned<Vec<[u8; 4]>>,
    /// The sky's picture, if the view has one.
    pub sky: Option<Versioned<Texture>>,
    /// Read: what [`Pass::Surround`] wrote.
    pub surroundings: Option<Handle<Image>>,
    /// Changed: the camera's layer, with expected depths. It is cut at the waterline, and what the
    /// eye sees of it through water moves into the radiance.
    pub layer: Option<Handle<Layer>>,
    /// Written.
    pub radiance: Handle<Image>,
}

/// Tone maps radiance and its lens effects into the picture. It reads every handle.
#[derive(Clone, Copy, Debug)]
pub struct GradePass {
    /// Sizes and amounts.
    pub params: Grade,
    /// The water's radiance.
    pub radiance: Handle<Image>,
    /// The narrow bloom.
    pub bloom: Handle<Image>,
    /// The wide bloom: veiling glare.
    pub veil: Handle<Image>,
    /// The diffraction streaks.
    pub glare: Handle<Image>,
    /// The objects above the water, composited over the graded picture and under the glare.
    pub layer: Option<Handle<Layer>>,
}

/// One result. A frame ends with a pass that writes its picture, and then with `Present` if there
/// is a screen.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
#[allow(
    clippy::large_enum_variant,
    reason = "a box would be allocated in every frame"
)]
pub enum Pass {
    /// The test card, as the picture.
    TestCard(Card),
    /// Renders the meshes' depth from the sun into `map`.
    Shadows {
        cascades: Cascades,
        map: Handle<ShadowMap>,
    },
    /// Meshes, into an opaque target.
    Meshes(MeshesPass),
    /// Scans, with any opaque target, into a layer.
    Splats(SplatsPass),
    /// Adds the environment to a layer's colour, as far as its transmittance lets that through.
    Panorama {
        layer: Handle<Layer>,
        environment: Map,
        params: Panorama,
    },
    /// Composites a layer over a solid colour, as the picture.
    Composite {
        layer: Handle<Layer>,
        backdrop: Backdrop,
    },
    /// Sums the modes into `surface`: height, its slopes along x and z, and their summed squares.
    Ocean {
        modes: Versioned<Vec<Mode>>,
        time: OceanTime,
        surface: Handle<Texture>,
    },
    /// Writes to `caustics` the factor by which `surface` focuses sunlight on the bed, in each
    /// colour.
    Caustics {
        surface: Handle<Texture>,
        focus: CausticsParams,
        caustics: Handle<Texture>,
    },
    /// Writes `layer` to one region of `out`, in the form that the water reads.
    Surround {
        layer: Handle<Layer>,
        params: Surround,
        out: Handle<Image>,
    },
    /// Writes to `out` the radiance in `source` times the transmittance of `layer`, and merges
    /// their depths.
    Mask {
        source: Handle<Image>,
        layer: Handle<Layer>,
        params: Mask,
        out: Handle<Image>,
    },
    /// Shades the water.
    Radiance(RadiancePass),
    /// Downsamples `source` into `out`, as part of the named effect.
    Downsample {
        effect: &'static str,
        source: Handle<Image>,
        params: Downsample,
        out: Handle<Image>,
    },
    /// Blurs `source` into `out`.
    Blur {
        source: Handle<Image>,
        params: Blur,
        out: Handle<Image>,
    },
    /// Convolves `source` into `out`.
    Glare {
        source: Handle<Image>,
        spectrum: Versioned<Spectrum>,
        out: Handle<Image>,
    },
    /// Grades the water, as the picture.
    Grade(GradePass),
    /// A texture, as the picture.
    Swatch {
        texture: Handle<Texture>,
        params: Swatch,
    },
    /// The picture under a label, as the screen.
    Present {
        params: Present,
        label: Versioned<Label>,
    },
}

impl Pass {
    /// The name of its tracing span, and of the stage that its time is attributed to.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TestCard(_) => "test card",
            Self::Shadows { .. } => "shadows",
            Self::Meshes(pass) => pass.purpose.names().meshes,
            Self::Surround { .. } | Self::Mask { .. } => "layers",
            Self::Splats(pass) => pass.purpose.names().splats,
            Self::Panorama { .. } => "panorama",
            Self::Composite { .. } => "composite",
            Self::Ocean { .. } => "ocean",
            Self::Caustics { .. } => "caustics",
            Self::Radiance(_) => "radiance",
            Self::Downsample { effect, .. } => effect,
            Self::Blur { .. } => "bloom",
            Self::Glare { .. } => "glare",
            Self::Grade(_) => "grade",
            Self::Swatch { .. } => "swatch",
            Self::Present { .. } => "present",
        }
    }
}
