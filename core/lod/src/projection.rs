//! How large the nodes of a tree are on screen.

use glam::Vec3;
use tidemark_graph::scan::{Chunk, Frustum};
use tidemark_layout::optics::*;
use tidemark_layout::splats::ScanView;

use crate::tree::{Content, Node};

/// A node's depth is taken this far from its front to its middle. Its nearest splats matter most.
const MIDDLE_WEIGHT: f32 = 0.3;

/// What a cut needs of one view.
pub(crate) struct Projection {
    frustum: Frustum,
    model: u32,
    /// The camera's units of length in one of the scan's.
    scale: f32,
    eye: Vec3,
    /// A unit vector, so that depths are in the scan's units.
    forward: Vec3,
    /// The least depth, for its distance, of anything in the frame.
    least_cosine: f32,
    focal_px: f32,
    low_pass: f32,
    antialiased: bool,
}

impl Projection {
    pub(crate) fn new(view: &ScanView) -> Self {
        let corner = (view.last_px / 2.0).extend(view.focal_px);
        Self {
            frustum: Frustum::new(view),
            model: view.optics.projection,
            scale: view.forward.length(),
            eye: view.eye,
            forward: view.forward.normalize(),
            least_cosine: view.focal_px / corner.length(),
            focal_px: view.focal_px,
            low_pass: view.low_pass,
            antialiased: view.antialiased != 0,
        }
    }

    /// Whether any splat of the node or its descendants may show.
    pub(crate) fn sees(&self, node: &Node) -> bool {
        self.frustum.sees(&node.bounds)
    }

    /// The squared error, summed over pixels, that the node's children remove.
    pub(crate) fn error(&self, node: &Node) -> f32 {
        let pixel_area = self.pixel_area(node);
        node.distortion.error(self.low_pass * pixel_area) / pixel_area
    }

    /// log₂ of the factor on opacity that makes the node cover what the finest splats would.
    pub(crate) fn log2_gain(&self, node: &Node) -> f32 {
        // The filter does not change an antialiased splat's mass.
        if node.level == 0 || self.antialiased {
            return 0.0;
        }
        node.distortion
            .log2_gain(self.low_pass * self.pixel_area(node))
    }

    /// Roughly the pixels that the node covers, for each chunk that it takes.
    pub(crate) fn coverage(&self, node: &Node) -> f32 {
        let Chunk { min, max, reach } = node.bounds;
        let chunk_count = match node.content {
            Content::Children => node.children.len() as u64,
            _ => node.chunk_count(),
        };
        (min.distance(max) + reach).powi(2) / self.pixel_area(node) / chunk_count.max(1) as f32
    }

    /// The area of a pixel at the node's depth, in the scan's units.
    fn pixel_area(&self, node: &Node) -> f32 {
        let Chunk { min, max, .. } = node.bounds;
        let middle = min.midpoint(max) - self.eye;
        let half = (max - min) / 2.0;
        let gap = (middle.abs() - half).max(Vec3::ZERO).length();
        let (front, half_depth) = match self.model {
            PROJECTION_ORTHOGRAPHIC => return (self.focal_px * self.scale).powi(-2),
            PROJECTION_FISHEYE | PROJECTION_EQUIRECTANGULAR => (gap, half.length()),
            _ => {
                let half_depth = self.forward.abs().dot(half);
                // Bounds that reach past the side of the camera have no depth, but what shows of
                // them has.
                let front = self.forward.dot(middle) - half_depth;
                (front.max(gap * self.least_cosine), half_depth)
            }
        };
        ((front + MIDDLE_WEIGHT * half_depth) / self.focal_px).powi(2)
    }
}
