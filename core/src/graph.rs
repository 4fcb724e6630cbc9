//! A frame as plain data: passes in order, each naming a result and not a way to reach it.

use std::marker::PhantomData;

use glam::UVec2;
use tidemark_layout::lens::{Blur, Grade, Shrink};
use tidemark_layout::splats::{Backdrop, CHUNK_SPLATS, ScanView};
use tidemark_layout::test_card::Card;
use tidemark_layout::water::{Focus, Mode, OCEAN_LEVEL, OceanTime, Swatch, WaterView};

use crate::lens::Spectrum;
use crate::scan::Scan;
use crate::{Readback, Size, Texture, Versioned};

/// Names a resource that one pass writes and later passes read. Each kind is numbered from 0 in every frame.
#[derive(Debug)]
pub struct Handle<T>(usize, PhantomData<T>);

impl<T> Handle<T> {
    /// Its number among the frame's resources of this kind.
    pub fn index(self) -> usize {
        self.0
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

/// For each pixel: premultiplied display colour, transmittance and, if asked for, depth.
#[derive(Debug)]
pub enum Layer {}

/// Linear red, green and blue.
#[derive(Debug)]
pub enum Image {}

/// One scan's part in a [`Pass::Splats`].
#[derive(Clone, Debug)]
pub struct ScanDraw {
    /// The splats.
    pub scan: Versioned<Scan>,
    /// The chunks that may be seen, in rising order.
    pub chunks: Versioned<Vec<u32>>,
    /// The camera, in the scan's frame.
    pub view: ScanView,
}

/// Scans, blended together from front to back. Splats of equal depth keep the order in which they stand here.
#[derive(Clone, Debug)]
pub struct SplatsPass {
    /// The scans.
    pub scans: Vec<ScanDraw>,
    /// Whether the layer needs depth.
    pub keep_depth: bool,
    /// Written.
    pub layer: Handle<Layer>,
}

impl SplatsPass {
    /// The splats in all visible chunks. Counting through those chunks gives each splat its slot.
    pub fn slots(&self) -> usize {
        self.scans.iter().map(|draw| draw.chunks.len()).sum::<usize>() * CHUNK_SPLATS as usize
    }
}

/// The light that each pixel gets from the water and the sky.
#[derive(Clone, Debug)]
pub struct RadiancePass {
    /// The camera and the water's settings.
    pub view: WaterView,
    /// Read: what [`Pass::Ocean`] wrote.
    pub surface: Handle<Texture>,
    /// Read: what [`Pass::Caustics`] wrote.
    pub caustics: Handle<Texture>,
    /// As [`Ripples::field`](crate::water::Ripples::field) gives them.
    pub ripples: Option<Versioned<Texture>>,
    /// The stones.
    pub bed: Versioned<Texture>,
    /// As in [`Noise`](crate::water::Noise).
    pub noise: Versioned<Vec<[u8; 4]>>,
    /// Written.
    pub radiance: Handle<Image>,
}

/// Radiance and its lens effects, as the picture. It reads every handle.
#[derive(Clone, Copy, Debug)]
pub struct GradePass {
    /// Sizes and amounts.
    pub params: Grade,
    /// The water's light.
    pub radiance: Handle<Image>,
    /// A tight glow.
    pub bloom: Handle<Image>,
    /// A wide glow.
    pub veil: Handle<Image>,
    /// Streaks.
    pub glare: Handle<Image>,
}

/// One result. The last pass of a frame writes its picture.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Pass {
    /// The test card, as the picture.
    TestCard(Card),
    /// Scans, into a layer.
    Splats(SplatsPass),
    /// A layer over a plain colour, as the picture.
    Composite { layer: Handle<Layer>, backdrop: Backdrop },
    /// Sums the modes into `surface`: height, its slopes along x and z, and their summed squares.
    Ocean { modes: Versioned<Vec<Mode>>, time: OceanTime, surface: Handle<Texture> },
    /// Writes to `caustics` how much `surface` brightens the sunlight on the bed, in each colour.
    Caustics { surface: Handle<Texture>, focus: Focus, caustics: Handle<Texture> },
    /// Shades the water.
    Radiance(Box<RadiancePass>),
    /// Shrinks `source` into `out`, as part of the named effect.
    Shrink { effect: &'static str, source: Handle<Image>, params: Shrink, out: Handle<Image> },
    /// Blurs `source` into `out`.
    Blur { source: Handle<Image>, params: Blur, out: Handle<Image> },
    /// Convolves `source` into `out`.
    Glare { source: Handle<Image>, spectrum: Versioned<Spectrum>, out: Handle<Image> },
    /// Grades the water, as the picture.
    Grade(GradePass),
    /// A texture, as the picture.
    Swatch { texture: Handle<Texture>, params: Swatch },
}

impl Pass {
    /// The name of its tracing span, and of the stage to which its time goes.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TestCard(_) => "test card",
            Self::Splats(_) => "splats",
            Self::Composite { .. } => "composite",
            Self::Ocean { .. } => "ocean",
            Self::Caustics { .. } => "caustics",
            Self::Radiance(_) => "radiance",
            Self::Shrink { effect, .. } => effect,
            Self::Blur { .. } => "bloom",
            Self::Glare { .. } => "glare",
            Self::Grade(_) => "grade",
            Self::Swatch { .. } => "swatch",
        }
    }
}

/// Where a frame's depth is.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// In a layer.
    Layer(Handle<Layer>),
    /// Beside the water's radiance.
    Radiance(Handle<Image>),
}

/// Everything that a backend needs to draw one frame.
#[derive(Clone, Debug)]
pub struct FrameGraph {
    /// The size of the picture and of each layer.
    pub size: Size,
    /// What the host wants back.
    pub readback: Readback,
    /// The work, in order.
    pub passes: Vec<Pass>,
    /// The frame's depth, if the host wants it and anything has it.
    pub depth: Option<Depth>,
    /// The number of layers.
    pub layers: usize,
    /// The largest level of each texture.
    pub textures: Vec<u32>,
    /// The size of each image.
    pub images: Vec<UVec2>,
}

fn declare<T, D>(resources: &mut Vec<D>, description: D) -> Handle<T> {
    resources.push(description);
    Handle(resources.len() - 1, PhantomData)
}

impl FrameGraph {
    /// A graph with no passes.
    pub fn new(size: Size, readback: Readback) -> Self {
        Self { size, readback, passes: Vec::new(), depth: None, layers: 0, textures: Vec::new(), images: Vec::new() }
    }

    /// A new image, for a pass to write.
    pub fn image(&mut self, size: UVec2) -> Handle<Image> {
        declare(&mut self.images, size)
    }

    /// Draws scans into a new layer.
    pub fn splats(&mut self, scans: Vec<ScanDraw>, keep_depth: bool) -> Handle<Layer> {
        let layer = Handle(self.layers, PhantomData);
        self.layers += 1;
        self.passes.push(Pass::Splats(SplatsPass { scans, keep_depth, layer }));
        layer
    }

    /// Makes the picture by laying `layer` over a display colour.
    pub fn composite(&mut self, layer: Handle<Layer>, colour: glam::Vec3) {
        let backdrop = Backdrop { colour, width: self.size.width(), height: self.size.height() };
        self.passes.push(Pass::Composite { layer, backdrop });
    }

    /// Adds a [`Pass::Ocean`].
    pub fn ocean(&mut self, modes: Versioned<Vec<Mode>>, time: OceanTime) -> Handle<Texture> {
        let surface = declare(&mut self.textures, OCEAN_LEVEL);
        self.passes.push(Pass::Ocean { modes, time, surface });
        surface
    }

    /// Adds a [`Pass::Caustics`].
    pub fn caustics(&mut self, surface: Handle<Texture>, focus: Focus) -> Handle<Texture> {
        let caustics = declare(&mut self.textures, focus.level);
        self.passes.push(Pass::Caustics { surface, focus, caustics });
        caustics
    }

    /// Adds a [`Pass::Shrink`].
    pub fn shrink(&mut self, effect: &'static str, source: Handle<Image>, params: Shrink) -> Handle<Image> {
        let out = self.image(params.size);
        self.passes.push(Pass::Shrink { effect, source, params, out });
        out
    }

    /// Adds a [`Pass::Blur`].
    pub fn blur(&mut self, source: Handle<Image>, params: Blur) -> Handle<Image> {
        let out = self.image(params.size);
        self.passes.push(Pass::Blur { source, params, out });
        out
    }

    /// Adds a [`Pass::Glare`].
    pub fn glare(&mut self, source: Handle<Image>, spectrum: Versioned<Spectrum>) -> Handle<Image> {
        let out = self.image(spectrum.shape.size);
        self.passes.push(Pass::Glare { source, spectrum, out });
        out
    }
}
