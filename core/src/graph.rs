//! A frame as plain data: passes in order, each naming a result and not a way to reach it.

use std::marker::PhantomData;

use tidemark_layout::splats::{Backdrop, CHUNK_SPLATS, ScanView};
use tidemark_layout::test_card::Card;

use crate::scan::Scan;
use crate::{Readback, Size, Versioned};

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

/// One result. The last pass of a frame writes its picture.
#[derive(Clone, Debug)]
pub enum Pass {
    /// The test card, as the picture.
    TestCard(Card),
    /// Scans, into a layer.
    Splats(SplatsPass),
    /// A layer over a plain colour, as the picture.
    Composite {
        /// Read.
        layer: Handle<Layer>,
        /// The colour.
        backdrop: Backdrop,
    },
}

impl Pass {
    /// The name of its tracing span.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TestCard(_) => "test card",
            Self::Splats(_) => "splats",
            Self::Composite { .. } => "composite",
        }
    }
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
    /// The layer whose depth is the frame's, if the host wants depth and anything has it.
    pub depth: Option<Handle<Layer>>,
    layers: usize,
}

impl FrameGraph {
    /// A graph with no passes.
    pub fn new(size: Size, readback: Readback) -> Self {
        Self { size, readback, passes: Vec::new(), depth: None, layers: 0 }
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
}
