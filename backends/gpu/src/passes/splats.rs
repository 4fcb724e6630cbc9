//! Gaussian splats, in compute tiles.
//!
//! Every splat in view is projected once, and all are sorted by depth. The sorted list is then
//! split into slices of a fixed length, and each is binned and blended into the layer, which
//! carries transmittance from one to the next. So only footprints, bounding boxes and keys take
//! memory for each splat. Scans and footprints are stored in pages that each fit one binding.

use tidemark_graph::scan::{PAGE_CHUNKS, Plane};
use tidemark_graph::{FrameGraph, RenderError, ScanDraw, SplatsPass};
use tidemark_layout::dispatch::{ProjectRun, RADIX_BITS, Slice};
use tidemark_layout::splats::{
    BATCH_SPLATS, CHUNK_SPLATS, DEPTH_KEY_BITS, Footprint, VisibleChunk,
};
use tidemark_shaders::launch::*;

use super::bins::{Binned, Item, LaterSegments, bin, plan};
use super::resources::{layer_depths, layer_pixels, opaque_buffer};
use super::sort::{Lists, PASS_BYTES, sort};
use crate::{BufferId, Recorder};

const CHUNK_SLOTS: usize = CHUNK_SPLATS as usize;
/// A layer's pixel, or a partial tile's.
type Pixel = [u16; 4];

/// What projection leaves for each slot.
struct Projected {
    boxes: BufferId,
    /// The pages of footprints.
    pages: Vec<BufferId>,
    page_slots: usize,
}

/// What blending writes, and the meshes that it reads.
#[derive(Clone, Copy)]
struct Target {
    opaque: BufferId,
    layer: BufferId,
    depths: BufferId,
    open_tiles: BufferId,
}

pub(super) fn lower<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    pass: &'a SplatsPass,
) -> Result<(), RenderError> {
    let size = graph.layers[pass.layer.index()];
    let items = pass.slots().min(recorder.tuning.slice_items as usize) as u32;
    let frame = Slice {
        keep_depth: pass.keep_depth.into(),
        has_opaque: pass.opaque.is_some().into(),
        ..plan(
            recorder,
            size.sides(),
            items.min(recorder.max_len::<Footprint>()),
        )
    };
    let target @ Target {
        opaque,
        layer,
        depths,
        open_tiles,
    } = Target {
        opaque: match pass.opaque {
            Some(opaque) => opaque_buffer(recorder, graph, opaque)?,
            None => recorder.buffer::<u32>("no opaque target", 0)?,
        },
        layer: layer_pixels(recorder, graph, pass.layer)?,
        depths: layer_depths(
            recorder,
            pass.layer,
            if pass.keep_depth { size.area() } else { 0 },
        )?,
        open_tiles: recorder.buffer::<u32>("open tiles", frame.tiles.element_product() as usize)?,
    };
    recorder.zone(pass.stage("project"));
    recorder.dispatch_pixels(
        size.sides(),
        ClearLayer {
            params: frame,
            opaque,
            open_tiles,
            layer,
            depths,
        },
    );
    if pass.slots() > 0 {
        let lists = Lists::two(recorder, "depth keys", pass.slots())?;
        let projected = project(recorder, pass, lists[0].keys)?;
        recorder.zone(pass.stage("sort"));
        let order = sort(recorder, lists, DEPTH_KEY_BITS, true)?;
        // The first pass reads no values, and the last writes no keys.
        recorder
            .count_bytes(pass.slots() * ((DEPTH_KEY_BITS / RADIX_BITS) as usize * PASS_BYTES - 8));
        for first in (0..order.capacity).step_by(frame.items as usize) {
            recorder.zone(pass.stage("bin"));
            let slice = Slice {
                first,
                items: frame.items.min(order.capacity - first),
                ..frame
            };
            let [items, footprints] = gather(recorder, slice, &projected, order, open_tiles)?;
            let binned = bin(recorder, slice, items, size_of::<Footprint>())?;
            recorder.zone(pass.stage("blend"));
            blend_tiles(recorder, slice, binned, footprints, target);
            if let Some(later) = binned.later {
                blend_segments(recorder, slice, binned, later, footprints, target)?;
            }
        }
    }
    if pass.opaque.is_some() {
        recorder.zone(pass.stage("blend"));
        recorder.dispatch_pixels(
            size.sides(),
            CloseLayer {
                params: frame,
                opaque,
                layer,
                depths,
            },
        );
    }
    Ok(())
}

fn project<'a>(
    recorder: &mut Recorder<'_, 'a>,
    pass: &'a SplatsPass,
    keys: BufferId,
) -> Result<Projected, RenderError> {
    let page_chunks = recorder.tuning.page_bytes as usize / size_of::<[Footprint; CHUNK_SLOTS]>();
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

    let mut rank = 0;
    for draw in pass.scans.iter() {
        recorder.upload(visible_chunks, rank, &draw.chunks);
        let (scan_pages, scan_page_chunks) = upload_scan(recorder, draw)?;
        // A splat's planes are read, and its footprint, bounding box and key written.
        let splat_bytes = draw.view.planes as usize * 4 + size_of::<Footprint>() + 8;
        recorder.count_bytes(draw.chunks.len() * CHUNK_SLOTS * splat_bytes);
        let mut rest = &draw.chunks[..];
        // A run ends where either kind of page does.
        while let Some(chunk) = rest.first() {
            let scan_page = chunk.index as usize / scan_page_chunks;
            let in_scan_page =
                rest.partition_point(|chunk| chunk.index as usize / scan_page_chunks == scan_page);
            let len = in_scan_page.min(page_chunks - rank % page_chunks);
            let params = ProjectRun {
                view: draw.view,
                first_visible: rank as u32,
                page_first_chunk: (scan_page * scan_page_chunks) as u32,
                page_first_slot: (rank / page_chunks * page_slots) as u32,
                wave: Default::default(),
                first_key: 0,
            };
            let scan = scan_pages[scan_page];
            let footprints = pages[rank / page_chunks];
            recorder.dispatch(
                len as u32,
                ProjectSplats {
                    params,
                    visible_chunks,
                    scan,
                    footprints,
                    keys,
                    boxes,
                },
            );
            rank += len;
            rest = &rest[len..];
        }
    }
    Ok(Projected {
        boxes,
        pages,
        page_slots,
    })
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

/// Returns a slice's items, and the footprints that they index.
fn gather(
    recorder: &mut Recorder<'_, '_>,
    slice: Slice,
    projected: &Projected,
    order: Lists,
    open_tiles: BufferId,
) -> Result<[BufferId; 2], RenderError> {
    let Projected {
        boxes,
        ref pages,
        page_slots,
    } = *projected;
    let Lists {
        count: visible_count,
        values: order,
        ..
    } = order;
    let len = slice.items as usize;
    let params = Slice {
        page_slots: if pages.len() > 1 {
            page_slots as u32
        } else {
            0
        },
        ..slice
    };
    let items = recorder.buffer::<Item>("items", len)?;
    recorder.dispatch_items(
        slice.items,
        GatherSplats {
            params,
            visible_count,
            order,
            boxes,
            open_tiles,
            items,
        },
    );
    recorder.count_bytes(len * 8);
    if let [footprints] = pages[..] {
        return Ok([items, footprints]);
    }
    let footprints = recorder.buffer::<Footprint>("slice footprints", len)?;
    for (&page, page_first_slot) in pages.iter().zip((0..).step_by(page_slots)) {
        let params = Slice {
            page_first_slot,
            ..params
        };
        recorder.dispatch_items(
            slice.items,
            GatherFootprints {
                params,
                order,
                page,
                items,
                footprints,
            },
        );
    }
    recorder
        .count_bytes(len * (pages.len() * (size_of::<Item>() + 4) + 2 * size_of::<Footprint>()));
    Ok([items, footprints])
}

fn blend_tiles(
    recorder: &mut Recorder<'_, '_>,
    params: Slice,
    binned: Binned,
    footprints: BufferId,
    target: Target,
) {
    let Binned {
        ranges,
        pair_keys,
        pair_items,
        ..
    } = binned;
    let Target {
        opaque,
        layer,
        depths,
        open_tiles,
    } = target;
    macro_rules! blend_with {
        ($launch:ident) => {
            recorder.dispatch_grid(
                params.tiles,
                $launch {
                    params,
                    opaque,
                    ranges,
                    pair_keys,
                    pair_items,
                    footprints,
                    open_tiles,
                    layer,
                    depths,
                },
            )
        };
    }
    if params.has_opaque != 0 {
        blend_with!(BlendTilesWithOpaque);
    } else if params.keep_depth != 0 {
        blend_with!(BlendTilesWithDepth);
    } else {
        blend_with!(BlendTiles);
    }
    recorder.count_bytes(2 * size_of::<Pixel>() * params.size.element_product() as usize);
}

fn blend_segments(
    recorder: &mut Recorder<'_, '_>,
    params: Slice,
    binned: Binned,
    later: LaterSegments,
    footprints: BufferId,
    target: Target,
) -> Result<(), RenderError> {
    let Binned {
        pair_keys,
        pair_items,
        ..
    } = binned;
    let LaterSegments { segments, groups } = later;
    let Target {
        opaque,
        layer,
        depths,
        open_tiles,
    } = target;
    let partial_pixels = params.max_segments * recorder.tuning.config.tile_side.pow(2);
    let partials = recorder.buffer::<Pixel>("partial tiles", partial_pixels as usize)?;
    macro_rules! blend_with {
        ($launch:ident) => {
            recorder.dispatch_groups(
                groups,
                $launch {
                    params,
                    opaque,
                    segments,
                    pair_keys,
                    pair_items,
                    footprints,
                    open_tiles,
                    layer,
                    partials,
                },
            )
        };
    }
    if params.has_opaque != 0 {
        blend_with!(BlendSegmentsWithOpaque);
    } else {
        blend_with!(BlendSegments);
    }
    recorder.dispatch_groups(
        groups,
        MergeSegments {
            params,
            segments,
            partials,
            open_tiles,
            layer,
        },
    );
    if params.keep_depth != 0 {
        let find_depths = FindSegmentDepths {
            params,
            segments,
            pair_keys,
            pair_items,
            footprints,
            open_tiles,
            depths,
            partials,
        };
        recorder.dispatch_groups(groups, find_depths);
    }
    Ok(())
}
