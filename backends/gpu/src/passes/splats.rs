//! Gaussian splats, in compute tiles.
//!
//! Every splat in view is projected once, and all are sorted by depth. The order is then cut into slices of a fixed
//! length, and each is binned and blended into the layer, which carries transmittance from one to the next. So only
//! footprints and keys take memory for each splat. Scans and footprints lie in pages that each fit one binding.

use tidemark_core::graph::{ScanDraw, SplatsPass};
use tidemark_core::{RenderError, Size};
use tidemark_layout::dispatch::{BIN_GROUP_SPLATS, BIN_LEVELS, MAX_CELLS, ProjectRun, Slice};
use tidemark_layout::splats::{CHUNK_SPLATS, DEPTH_KEY_BITS, Footprint};
use tidemark_shaders::launch::*;

use super::resources::{layer_depths, layer_pixels};
use super::sort::{Lists, sort};
use crate::{BufferId, Recorder};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;
/// A slice of few splats gets room as if it had this many, since those few may be large.
const MIN_ROOM_SPLATS: u32 = 1 << 18;

/// Where a frame's footprints lie.
struct Pages {
    buffers: Vec<BufferId>,
    slots: usize,
}

/// What blending writes.
#[derive(Clone, Copy)]
struct Target {
    layer: BufferId,
    depths: BufferId,
    open_tiles: BufferId,
}

pub(super) fn lower<'a>(recorder: &mut Recorder<'_, 'a>, pass: &'a SplatsPass, size: Size) -> Result<(), RenderError> {
    let tuning = recorder.tuning;
    let tiles = size.sides().map(|side| side.div_ceil(tuning.shape.tile_side));
    let frame = Slice { size: size.sides(), tiles, keep_depth: pass.keep_depth.into(), ..Slice::default() };
    let target @ Target { layer, depths, open_tiles } = Target {
        layer: layer_pixels(recorder, pass.layer, size)?,
        depths: layer_depths(recorder, pass.layer, if pass.keep_depth { size.area() } else { 0 })?,
        open_tiles: recorder.buffer::<u32>("open tiles", tiles.element_product() as usize)?,
    };
    recorder.zone("project");
    recorder.dispatch_pixels(size.sides(), ClearLayer { params: frame, open_tiles, layer, depths });
    let lists = Lists::two(recorder, "depth keys", pass.slots())?;
    let pages = project(recorder, pass, lists[0].keys)?;
    if pass.slots() == 0 {
        return Ok(());
    }
    recorder.zone("sort");
    let order = sort(recorder, lists, DEPTH_KEY_BITS, true)?;

    let splats = order.capacity.min(tuning.slice_splats);
    let max_pairs = splats.max(MIN_ROOM_SPLATS.min(tuning.slice_splats)) * tuning.pairs_per_splat;
    for first in (0..order.capacity).step_by(splats as usize) {
        let slice = Slice { first, splats, max_pairs, page_slots: pages.slots as u32, ..frame };
        bin_and_blend(recorder, slice, &pages, order, target)?;
    }
    Ok(())
}

fn project<'a>(recorder: &mut Recorder<'_, 'a>, pass: &'a SplatsPass, keys: BufferId) -> Result<Pages, RenderError> {
    let page_chunks = recorder.tuning.page_bytes as usize / size_of::<[Footprint; CHUNK_SLOTS]>();
    let (slots, page_slots) = (pass.slots(), page_chunks * CHUNK_SLOTS);
    let page = |(index, first)| recorder.nth_buffer::<Footprint>("footprints", index, page_slots.min(slots - first));
    let buffers = (0..slots).step_by(page_slots).enumerate().map(page).collect::<Result<Vec<_>, _>>()?;
    let visible_chunks = recorder.nth_buffer::<u32>("visible chunks", pass.layer.index(), slots / CHUNK_SLOTS)?;

    let mut rank = 0;
    for draw in &pass.scans {
        recorder.upload(visible_chunks, rank, &draw.chunks);
        let (scan_pages, scan_page_chunks) = upload_scan(recorder, draw)?;
        let mut rest = &draw.chunks[..];
        // A run ends where either kind of page does.
        while let Some(&chunk) = rest.first() {
            let scan_page = chunk as usize / scan_page_chunks;
            let in_scan_page = rest.partition_point(|&chunk| chunk as usize / scan_page_chunks == scan_page);
            let len = in_scan_page.min(page_chunks - rank % page_chunks);
            let params = ProjectRun {
                view: draw.view,
                first_visible: rank as u32,
                page_first_chunk: (scan_page * scan_page_chunks) as u32,
                page_first_slot: (rank / page_chunks * page_slots) as u32,
            };
            let (scan, footprints) = (scan_pages[scan_page], buffers[rank / page_chunks]);
            recorder.dispatch(len as u32, ProjectSplats { params, visible_chunks, scan, footprints, keys });
            (rank, rest) = (rank + len, &rest[len..]);
        }
    }
    Ok(Pages { buffers, slots: page_slots })
}

/// Gives a scan's pages, and the chunks in each.
fn upload_scan<'a>(recorder: &mut Recorder<'_, 'a>, draw: &'a ScanDraw) -> Result<(Vec<BufferId>, usize), RenderError> {
    let (chunks, generation) = (draw.scan.chunks().len(), draw.scan.generation());
    let page_chunks =
        recorder.tuning.page_bytes as usize / (draw.view.planes as usize * size_of::<[u32; CHUNK_SLOTS]>());
    let page = |first: usize| {
        let planes = draw.scan.planes(first..chunks.min(first + page_chunks));
        recorder.cached("scan", [generation, first as u64], generation, planes)
    };
    Ok(((0..chunks).step_by(page_chunks).map(page).collect::<Result<_, _>>()?, page_chunks))
}

fn bin_and_blend(
    recorder: &mut Recorder<'_, '_>,
    params: Slice,
    pages: &Pages,
    order: Lists,
    Target { layer, depths, open_tiles }: Target,
) -> Result<(), RenderError> {
    let groups = params.splats.div_ceil(BIN_GROUP_SPLATS);
    let footprints = recorder.buffer::<Footprint>("slice footprints", params.splats as usize)?;
    let boxes = recorder.buffer::<[u16; 4]>("tile boxes", params.splats as usize)?;
    let group_pairs = recorder.buffer::<[u32; BIN_LEVELS as usize]>("group pairs", groups as usize)?;
    let group_starts = recorder.buffer::<u32>("group starts", groups as usize)?;
    let level = recorder.buffer::<u32>("cell level", 1)?;
    let cells = params.tiles.element_product().min(MAX_CELLS);
    let ranges = recorder.buffer::<[u32; 2]>("cell ranges", cells as usize)?;
    let pairs = Lists::two(recorder, "pairs", params.max_pairs as usize)?;
    let Lists { count: visible_count, values: order, .. } = order;
    let Lists { count: pair_count, keys: pair_cells, values: pair_splats, .. } = pairs[0];

    recorder.zone("bin");
    for (&page, page_first_slot) in pages.buffers.iter().zip((0..).step_by(pages.slots)) {
        let params = Slice { page_first_slot, ..params };
        recorder.dispatch(groups, BinGather { params, visible_count, order, page, open_tiles, footprints, boxes });
    }
    recorder.dispatch(groups, BinCount { params, visible_count, boxes, group_pairs });
    recorder.dispatch(1, BinPlan { params, group_pairs, group_starts, level, pair_count });
    recorder.dispatch(
        groups,
        BinPairs { params, visible_count, boxes, group_starts, level, pair_cells, pair_splats, ranges },
    );
    let sorted @ Lists { count: pair_count, keys: pair_cells, values: pair_splats, .. } =
        sort(recorder, pairs, cells.next_power_of_two().ilog2(), false)?;
    recorder.dispatch(sorted.groups(recorder), BinRanges { params, pair_count, pair_cells, ranges });

    recorder.zone("blend");
    let blend = BlendSplats { params, level, ranges, pair_splats, boxes, footprints, open_tiles, layer, depths };
    recorder.dispatch_grid(params.tiles, blend);
    Ok(())
}
