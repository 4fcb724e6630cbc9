//! Uploads scans, and projects their visible chunks. Scans and footprints are stored in pages that
//! each fit one binding.

use std::ops::Range;

use tidemark_graph::scan::{PAGE_CHUNKS, Plane};
use tidemark_graph::{RenderError, ScanDraw, SplatsPass};
use tidemark_layout::dispatch::ProjectRun;
use tidemark_layout::splats::{BATCH_SPLATS, CHUNK_SPLATS, Footprint, VisibleChunk};
use tidemark_shaders::launch::ProjectSplats;

use super::waves::{DepthRange, Waves};
use crate::{BufferId, Recorder};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;

/// What projection reads, and what it leaves for each slot.
pub(super) struct Projection {
    pub(super) boxes: BufferId,
    /// The pages of footprints.
    pub(super) pages: Vec<BufferId>,
    pub(super) page_slots: usize,
    /// The memory traffic of projecting every visible chunk.
    pub(super) bytes: usize,
    visible_chunks: BufferId,
    runs: Vec<Run>,
}

/// Visible chunks from one page of a scan, whose footprints go to one page.
struct Run {
    params: ProjectRun,
    ranks: Range<usize>,
    scan: BufferId,
    footprints: BufferId,
}

impl Projection {
    pub(super) fn new<'a>(
        recorder: &mut Recorder<'_, 'a>,
        pass: &'a SplatsPass,
    ) -> Result<Self, RenderError> {
        let page_chunks =
            recorder.tuning.page_bytes as usize / size_of::<[Footprint; CHUNK_SLOTS]>();
        let slots = pass.slots();
        let page_slots = page_chunks * CHUNK_SLOTS;
        let page = |(index, first)| {
            recorder.nth_buffer::<Footprint>("footprints", index, page_slots.min(slots - first))
        };
        let pages = (0..slots)
            .step_by(page_slots)
            .enumerate()
            .map(page)
            .collect::<Result<Vec<_>, _>>()?;
        let boxes = recorder.buffer::<u32>("tile boxes", slots)?;
        let visible_chunks = recorder.nth_buffer::<VisibleChunk>(
            "visible chunks",
            pass.layer.index(),
            slots / CHUNK_SLOTS,
        )?;

        let mut runs = Vec::new();
        let mut bytes = 0;
        let mut rank = 0;
        for draw in pass.scans.iter() {
            recorder.upload(visible_chunks, rank, &draw.chunks);
            let (scan_pages, scan_page_chunks) = upload_scan(recorder, draw)?;
            // A splat's planes are read, and its footprint, bounding box and key written.
            let splat_bytes = draw.view.planes as usize * 4 + size_of::<Footprint>() + 8;
            bytes += draw.chunks.len() * CHUNK_SLOTS * splat_bytes;
            let page_of = |chunk: &VisibleChunk| chunk.index as usize / scan_page_chunks;
            let mut rest = &draw.chunks[..];
            while let Some(scan_page) = rest.first().map(page_of) {
                let in_scan_page = rest.partition_point(|chunk| page_of(chunk) == scan_page);
                let len = in_scan_page.min(page_chunks - rank % page_chunks);
                runs.push(Run {
                    params: ProjectRun {
                        view: draw.view,
                        first_visible: rank as u32,
                        page_first_chunk: (scan_page * scan_page_chunks) as u32,
                        page_first_slot: (rank / page_chunks * page_slots) as u32,
                        ..ProjectRun::default()
                    },
                    ranks: rank..rank + len,
                    scan: scan_pages[scan_page],
                    footprints: pages[rank / page_chunks],
                });
                rank += len;
                rest = &rest[len..];
            }
        }
        Ok(Self {
            boxes,
            pages,
            page_slots,
            bytes,
            visible_chunks,
            runs,
        })
    }

    /// Projects the chunks that start in one wave.
    pub(super) fn run(
        &self,
        recorder: &mut Recorder<'_, '_>,
        waves: &Waves,
        range: &DepthRange,
        keys: BufferId,
        open_tiles: BufferId,
    ) {
        let is_due = |run: &&Run| waves.visits(range.wave, run.ranks.clone());
        for run in self.runs.iter().filter(is_due) {
            let launch = ProjectSplats {
                params: ProjectRun {
                    wave: range.wave,
                    first_key: range.keys.start,
                    ..run.params
                },
                visible_chunks: self.visible_chunks,
                scan: run.scan,
                footprints: run.footprints,
                keys,
                boxes: self.boxes,
                chunk_waves: waves.chunk_waves,
                chunk_flags: waves.chunk_flags,
                open_tiles,
            };
            recorder.dispatch(run.ranks.len() as u32, launch);
        }
    }
}

/// Returns a buffer for each of a scan's pages, and the chunks in each. On a device whose buffers
/// are smaller, a page is cut into equal parts.
fn upload_scan<'a>(
    recorder: &mut Recorder<'_, 'a>,
    draw: &'a ScanDraw,
) -> Result<(Vec<BufferId>, usize), RenderError> {
    let chunk_planes = draw.view.planes as usize * CHUNK_SLOTS / BATCH_SPLATS as usize;
    let most_chunks = recorder.tuning.page_bytes as usize / (chunk_planes * size_of::<Plane>());
    let part_chunks = PAGE_CHUNKS.min(1 << most_chunks.ilog2());
    let mut buffers = Vec::new();
    for page in draw.scan.pages() {
        let generation = page.generation();
        for (part, planes) in (0..).zip(page.planes().chunks(part_chunks * chunk_planes)) {
            buffers.push(recorder.cached("scan", [generation, part], generation, planes)?);
        }
    }
    Ok((buffers, part_chunks))
}
