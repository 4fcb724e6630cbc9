//! Blends one slice's binned splats into the layer.

use tidemark_graph::RenderError;
use tidemark_layout::dispatch::Slice;
use tidemark_shaders::launch::*;

use crate::passes::bins::{Binned, LaterSegments};
use crate::{BufferId, Recorder};

/// A layer's pixel, or a partial tile's.
type Pixel = [u16; 4];

/// What blending writes, and the meshes that it reads.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) opaque: BufferId,
    pub(super) layer: BufferId,
    pub(super) depths: BufferId,
    pub(super) open_tiles: BufferId,
}

pub(super) fn blend_tiles(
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
    if params.keep_expected != 0 {
        blend_with!(BlendTilesWithExpected);
    } else if params.has_opaque != 0 {
        blend_with!(BlendTilesWithOpaque);
    } else if params.keep_depth != 0 {
        blend_with!(BlendTilesWithDepth);
    } else {
        blend_with!(BlendTiles);
    }
    recorder.count_bytes(2 * size_of::<Pixel>() * params.size.element_product() as usize);
}

pub(super) fn blend_segments(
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
    let partial_tiles = params.max_segments * (1 + params.keep_expected);
    let partial_pixels = partial_tiles * recorder.tuning.config.tile_side.pow(2);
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
    if params.keep_expected != 0 {
        blend_with!(BlendSegmentsWithExpected);
    } else if params.has_opaque != 0 {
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
            opaque,
            depths,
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
