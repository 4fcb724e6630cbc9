//! Gaussian splats, in compute tiles.
//!
//! Splats are drawn in [`waves`] of depth. A wave's splats are projected and sorted by depth. The
//! sorted list is then split into slices of a fixed length, and each is binned and blended into the
//! layer, which carries transmittance from one to the next. So only footprints, bounding boxes and
//! keys take memory for each splat.

mod blend;
mod project;
mod waves;

use blend::{Target, blend_segments, blend_tiles};
use project::Projection;
use tidemark_graph::{FrameGraph, RenderError, SplatsPass};
use tidemark_layout::dispatch::{RADIX_BITS, Slice};
use tidemark_layout::splats::{CHUNK_SPLATS, DEPTH_KEY_BITS, Footprint};
use tidemark_shaders::launch::{ClearLayer, CloseLayer, GatherFootprints, GatherSplats};
use waves::Waves;

use super::bins::{Item, bin, plan};
use super::resources::{layer_depths, layer_pixels, mesh_planes, opaque_buffer};
use super::sort::{Lists, PASS_BYTES, Unsorted, sort};
use crate::{BufferId, Recorder};

/// The depth sort's traffic for each splat. Its first pass reads no values, and its last writes no
/// keys.
const SORT_BYTES: usize = (DEPTH_KEY_BITS / RADIX_BITS) as usize * PASS_BYTES - 8;

pub(super) fn lower<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    pass: &'a SplatsPass,
) -> Result<(), RenderError> {
    let opaque = opaque_target(recorder, graph, pass)?;
    lower_over(recorder, graph, pass, opaque)
}

/// The buffer of a pass's meshes, and its planes: none if it has no meshes.
pub(super) fn opaque_target(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    pass: &SplatsPass,
) -> Result<(BufferId, u32), RenderError> {
    Ok(match pass.opaque {
        Some(opaque) => (
            opaque_buffer(recorder, graph, opaque)?,
            mesh_planes(graph, opaque),
        ),
        None => (recorder.buffer::<u32>("no opaque target", 0)?, 0),
    })
}

pub(super) fn lower_over<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    pass: &'a SplatsPass,
    (opaque, planes): (BufferId, u32),
) -> Result<(), RenderError> {
    let size = graph.layers[pass.layer.index()];
    let frame = Slice {
        keep_depth: pass.depths.median.into(),
        keep_expected: pass.depths.expected.into(),
        has_opaque: planes,
        ..plan(recorder, size.sides(), 0)
    };
    let target @ Target {
        opaque,
        layer,
        depths,
        open_tiles,
    } = Target {
        opaque,
        layer: layer_pixels(recorder, graph, pass.layer)?,
        depths: layer_depths(recorder, pass.layer, pass.depths.count() * size.area())?,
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
        draw_waves(recorder, pass, frame, target)?;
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

fn draw_waves<'a>(
    recorder: &mut Recorder<'_, 'a>,
    pass: &'a SplatsPass,
    frame: Slice,
    target: Target,
) -> Result<(), RenderError> {
    let slots = pass.slots();
    let waves = Waves::plan(recorder, pass, frame.tiles)?;
    let most_slots = waves.ranges.iter().map(|range| range.slots).max();
    let lists = Lists::two(recorder, "depth keys", most_slots.unwrap_or(0))?;
    let projection = Projection::new(recorder, pass)?;
    let bytes = projection.bytes + slots * SORT_BYTES;
    recorder.count_bytes(bytes);
    let mut keys = lists[0].keys;
    if waves.can_cull() {
        // These must outlast each wave's sort.
        keys = recorder.buffer::<u32>("keys of all waves", slots)?;
        recorder.count_occluded(waves.chunk_flags, bytes / slots * CHUNK_SPLATS as usize);
        // Each further wave reads them twice.
        recorder.count_bytes((waves.ranges.len() - 1) * slots * 8);
    }

    for range in &waves.ranges {
        recorder.zone(pass.stage("project"));
        waves.cull(recorder, range.wave, target.open_tiles);
        projection.run(recorder, &waves, range, keys, target.open_tiles);

        recorder.zone(pass.stage("sort"));
        let unsorted = Unsorted {
            keys,
            len: slots as u32,
            kept: range.keys.clone(),
        };
        let lists = lists.map(|lists| lists.limited_to(range.slots as u32));
        let order = sort(recorder, lists, DEPTH_KEY_BITS, Some(unsorted))?;
        draw_slices(recorder, pass, frame, &projection, order, target)?;
    }
    Ok(())
}

/// Bins and blends a wave's sorted splats.
fn draw_slices(
    recorder: &mut Recorder<'_, '_>,
    pass: &SplatsPass,
    frame: Slice,
    projection: &Projection,
    order: Lists,
    target: Target,
) -> Result<(), RenderError> {
    let items = order
        .capacity
        .min(recorder.tuning.slice_items)
        .min(recorder.max_len::<Footprint>());
    let sizes = plan(recorder, frame.size, items);
    for first in (0..order.capacity).step_by(items as usize) {
        recorder.zone(pass.stage("bin"));
        let slice = Slice {
            first,
            items: items.min(order.capacity - first),
            keep_depth: frame.keep_depth,
            keep_expected: frame.keep_expected,
            has_opaque: frame.has_opaque,
            ..sizes
        };
        let [items, footprints] = gather(recorder, slice, projection, order, target.open_tiles)?;
        let binned = bin(recorder, slice, items, size_of::<Footprint>())?;
        recorder.zone(pass.stage("blend"));
        blend_tiles(recorder, slice, binned, footprints, target);
        if let Some(later) = binned.later {
            blend_segments(recorder, slice, binned, later, footprints, target)?;
        }
    }
    Ok(())
}

/// Returns a slice's items, and the footprints that they index.
fn gather(
    recorder: &mut Recorder<'_, '_>,
    slice: Slice,
    projection: &Projection,
    order: Lists,
    open_tiles: BufferId,
) -> Result<[BufferId; 2], RenderError> {
    let Projection {
        boxes,
        ref pages,
        page_slots,
        ..
    } = *projection;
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
