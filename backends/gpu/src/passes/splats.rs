//! Gaussian splats, in compute tiles.
//!
//! Every splat in view is projected once, and all are sorted by depth. The order is then cut into slices of a fixed
//! length, and each is binned and blended into the layer, which carries transmittance from one to the next. So only
//! footprints and keys take memory for each splat. Scans and footprints lie in pages that each fit one binding.

use tidemark_core::RenderError;
use tidemark_core::graph::{FrameGraph, ScanDraw, SplatsPass};
use tidemark_layout::dispatch::{BIN_GROUP_ITEMS, ProjectRun, Slice};
use tidemark_layout::splats::{CHUNK_SPLATS, DEPTH_KEY_BITS, Footprint};
use tidemark_shaders::launch::*;

use super::bins::{bin, max_pairs};
use super::resources::{layer_depths, layer_pixels, solid_buffer};
use super::sort::{Lists, sort};
use crate::{BufferId, Recorder};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;

/// Where a frame's footprints lie.
struct Pages {
    buffers: Vec<BufferId>,
    slots: usize,
}

/// What blending writes.
#[derive(Clone, Copy)]
struct Target {
    solid: BufferId,
    layer: BufferId,
    depths: BufferId,
    open_tiles: BufferId,
}

pub(super) fn lower<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    pass: &'a SplatsPass,
) -> Result<(), RenderError> {
    let (tuning, size) = (recorder.tuning, graph.layers[pass.layer.index()]);
    let tiles = size.sides().map(|side| side.div_ceil(tuning.shape.tile_side));
    let frame = Slice {
        size: size.sides(),
        tiles,
        keep_depth: pass.keep_depth.into(),
        has_solid: pass.solid.is_some().into(),
        ..Slice::default()
    };
    let target @ Target { solid, layer, depths, open_tiles } = Target {
        solid: match pass.solid {
            Some(solid) => solid_buffer(recorder, graph, solid)?,
            None => recorder.buffer::<u32>("no solid", 0)?,
        },
        layer: layer_pixels(recorder, graph, pass.layer)?,
        depths: layer_depths(recorder, pass.layer, if pass.keep_depth { size.area() } else { 0 })?,
        open_tiles: recorder.buffer::<u32>("open tiles", tiles.element_product() as usize)?,
    };
    recorder.zone("project");
    recorder.dispatch_pixels(size.sides(), ClearLayer { params: frame, solid, open_tiles, layer, depths });
    let lists = Lists::two(recorder, "depth keys", pass.slots())?;
    let pages = project(recorder, pass, lists[0].keys)?;
    if pass.slots() > 0 {
        recorder.zone("sort");
        let order = sort(recorder, lists, DEPTH_KEY_BITS, true)?;
        let items = order.capacity.min(tuning.slice_splats);
        for first in (0..order.capacity).step_by(items as usize) {
            let slice =
                Slice { first, items, max_pairs: max_pairs(&tuning, items), page_slots: pages.slots as u32, ..frame };
            bin_and_blend(recorder, slice, &pages, order, target)?;
        }
    }
    if pass.solid.is_some() {
        recorder.zone("blend");
        recorder.dispatch_pixels(size.sides(), CloseLayer { params: frame, solid, layer, depths });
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
    for draw in pass.scans.iter() {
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
    Target { solid, layer, depths, open_tiles }: Target,
) -> Result<(), RenderError> {
    let footprints = recorder.buffer::<Footprint>("slice footprints", params.items as usize)?;
    let boxes = recorder.buffer::<[u16; 4]>("tile boxes", params.items as usize)?;
    let Lists { count: item_count, values: order, .. } = order;
    recorder.zone("bin");
    for (&page, page_first_slot) in pages.buffers.iter().zip((0..).step_by(pages.slots)) {
        let gather = GatherSplats {
            params: Slice { page_first_slot, ..params },
            item_count,
            order,
            page,
            open_tiles,
            footprints,
            boxes,
        };
        recorder.dispatch(params.items.div_ceil(BIN_GROUP_ITEMS), gather);
    }
    let [ranges, pair_items] = bin(recorder, params, item_count, boxes)?;

    recorder.zone("blend");
    if params.has_solid == 0 {
        recorder.dispatch_grid(
            params.tiles,
            BlendSplats { params, solid, ranges, pair_items, boxes, footprints, open_tiles, layer, depths },
        );
    } else {
        recorder.dispatch_grid(
            params.tiles,
            BlendSplatsWithSolid { params, solid, ranges, pair_items, boxes, footprints, open_tiles, layer, depths },
        );
    }
    Ok(())
}
