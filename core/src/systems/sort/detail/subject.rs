//! The world's scans as a cut takes them.

use std::sync::Arc;

use glam::DAffine3;
use tidemark_layout::splats::ScanView;

use crate::Versioned;
use crate::components::Splats;
use crate::place::Place;
use crate::scan::Scan;
use crate::streaming::Levels;

/// One resident scan of one entity: its own, or its place's overview or environment.
pub(super) struct Subject {
    pub(super) splats: Splats,
    pub(super) scan: Versioned<Scan>,
    /// If the scan is its overview.
    pub(super) place: Option<Arc<Place>>,
    pub(super) world_from_scan: DAffine3,
    /// An index into the streaming's assets.
    pub(super) asset: usize,
    /// The scan's own.
    pub(super) levels: Option<Levels>,
    /// The view that is being cut.
    pub(super) view: ScanView,
}
