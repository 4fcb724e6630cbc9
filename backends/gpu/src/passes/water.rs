//! The ocean, its caustics, and shading.

use glam::UVec2;
use half::slice::HalfFloatSliceExt;
use tidemark_graph::{
    FrameGraph, Handle, Image, Layer, RadiancePass, RenderError, Texture, Versioned,
};
use tidemark_layout::dispatch::{FUSED_MIPS, PIXEL_GROUP_SIDE};
use tidemark_layout::texture::{self, Mip, Texel};
use tidemark_layout::water::{
    COARSE_SIDE, CausticsParams, Mode, OCEAN_LEVEL, OCEAN_SIDE, OceanTime, RIPPLE_LEVEL,
};
use tidemark_shaders::Launch;
use tidemark_shaders::launch::*;

use super::lens::twiddles;
use super::resources::{
    HalfTexel, image_buffer, layer_depths, layer_pixels, radiance_depths, texture_buffer,
};
use crate::{BufferId, Recorder};

const OCEAN_TEXELS: usize = (OCEAN_SIDE * OCEAN_SIDE) as usize;

pub(super) fn ocean<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    modes: &'a Versioned<Vec<Mode>>,
    params: OceanTime,
    surface: Handle<Texture>,
) -> Result<(), RenderError> {
    let twiddles = twiddles(recorder)?;
    let surface = texture_buffer::<Texel>(recorder, graph, surface)?;
    let modes = recorder.cached("ocean modes", [0, 0], modes.generation(), modes)?;
    let columns = recorder.buffer::<[f32; 4]>("ocean columns", OCEAN_TEXELS)?;
    let lines = UVec2::new(OCEAN_SIDE, 2);
    recorder.dispatch_grid(
        lines,
        OceanColumns {
            params,
            twiddles,
            modes,
            columns,
        },
    );
    recorder.dispatch_grid(
        lines,
        OceanRows {
            params,
            twiddles,
            columns,
            surface,
        },
    );
    recorder.count_bytes(OCEAN_TEXELS * (size_of::<Mode>() + 3 * size_of::<Texel>()));
    build_mips::<Texel, _>(recorder, OCEAN_LEVEL, |params| OceanMips {
        params,
        texels: surface,
    });
    Ok(())
}

pub(super) fn caustics(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    surface: Handle<Texture>,
    params: CausticsParams,
    caustics: Handle<Texture>,
) -> Result<(), RenderError> {
    let surface = texture_buffer::<Texel>(recorder, graph, surface)?;
    let caustics = texture_buffer::<HalfTexel>(recorder, graph, caustics)?;
    let landings = recorder.buffer::<[i32; 2]>("caustic landings", OCEAN_TEXELS)?;
    let raster = recorder.buffer::<u32>("caustic raster", 4 << (2 * params.level))?;
    recorder.dispatch_pixels(
        UVec2::splat(OCEAN_SIDE),
        CausticsLand {
            params,
            surface,
            landings,
            raster,
        },
    );
    recorder.dispatch_pixels(
        UVec2::splat(OCEAN_SIDE),
        CausticsCover {
            params,
            landings,
            raster,
        },
    );
    recorder.dispatch_pixels(
        UVec2::splat(1 << params.level),
        CausticsDisperse {
            params,
            finished_raster: raster,
            caustics,
        },
    );
    build_mips::<HalfTexel, _>(recorder, params.level, |params| CausticsMips {
        params,
        texels: caustics,
    });
    Ok(())
}

fn build_mips<T, L: Launch<BufferId, Params = Mip>>(
    recorder: &mut Recorder<'_, '_>,
    top: u32,
    launch: impl Fn(Mip) -> L,
) {
    // The last dispatch reaches level 0, and repeats its edges as it writes it.
    for level in (1..=top).rev().step_by(FUSED_MIPS as usize) {
        let groups = UVec2::splat((1u32 << level).div_ceil(2 * PIXEL_GROUP_SIDE));
        recorder.dispatch_grid(groups, launch(Mip { level }));
    }
    recorder.count_bytes(texture::texels(top) * size_of::<T>());
}

pub(super) fn radiance<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &FrameGraph,
    pass: &'a RadiancePass,
) -> Result<(), RenderError> {
    let surface = texture_buffer::<Texel>(recorder, graph, pass.surface)?;
    let depth_planes = graph
        .readback
        .depths()
        .count()
        .max(pass.view.keep_depth as usize);
    let launch = DrawRadiance {
        params: pass.view,
        surface,
        // Ripples and surroundings that are not there are not read, so any buffer will do.
        ripple_field: upload_ripples(recorder, pass)?.unwrap_or(surface),
        pictures: upload_pictures(recorder, pass)?,
        caustic_tile: texture_buffer::<HalfTexel>(recorder, graph, pass.caustics)?,
        lattice: recorder.cached("noise", [0, 0], pass.noise.generation(), &pass.noise)?,
        surroundings: pass
            .surroundings
            .map_or(Ok(surface), |image| image_buffer(recorder, graph, image))?,
        image: image_buffer(recorder, graph, pass.radiance)?,
        depths: radiance_depths(recorder, depth_planes * graph.size.area())?,
    };
    let DrawRadiance {
        ripple_field,
        caustic_tile,
        lattice,
        image,
        depths,
        ..
    } = launch;
    recorder.dispatch_pixels(pass.view.size, launch);
    if let Some(layer) = pass.layer {
        let launch = CutAtWaterline {
            params: pass.view,
            surface,
            ripple_field,
            caustic_tile,
            lattice,
            image,
            depths,
            layer: layer_pixels(recorder, graph, layer)?,
            layer_depths: layer_depths(recorder, layer, 0)?,
        };
        recorder.dispatch_pixels(pass.view.size, launch);
    }
    Ok(())
}

/// One window after another. `None` if the water is calm.
fn upload_ripples<'a>(
    recorder: &mut Recorder<'_, 'a>,
    pass: &'a RadiancePass,
) -> Result<Option<BufferId>, RenderError> {
    let fields = pass.ripples.iter().flatten();
    // A step changes every window, and a tap makes one newer than the rest.
    let Some(generation) = fields.clone().map(Versioned::generation).max() else {
        return Ok(None);
    };
    let window_len = texture::texels(RIPPLE_LEVEL);
    let len = fields.clone().count() * window_len;
    let (buffer, is_stale) = recorder.holding::<Texel>("ripples", [0, 0], generation, len)?;
    if is_stale {
        for (index, field) in fields.enumerate() {
            recorder.upload(buffer, index * window_len, field.texels());
        }
    }
    Ok(Some(buffer))
}

/// The bed's stones and then the sky's picture, as half floats, since a pixel reads dozens of their
/// texels.
fn upload_pictures(
    recorder: &mut Recorder<'_, '_>,
    pass: &RadiancePass,
) -> Result<BufferId, RenderError> {
    let pictures = || [&pass.bed].into_iter().chain(&pass.sky);
    let len = pictures().map(|it| it.texels().len()).sum();
    let generations =
        [Some(&pass.bed), pass.sky.as_ref()].map(|it| it.map_or(0, |it| it.generation()));
    let generation = tidemark_graph::fnv1a(bytemuck::cast_slice(&generations));
    let (buffer, is_stale) = recorder.holding::<HalfTexel>("bed", [0, 0], generation, len)?;
    if is_stale {
        let mut halves = vec![HalfTexel::default(); len];
        let mut rest = halves.as_flattened_mut();
        for floats in pictures().map(|it| it.texels().as_flattened()) {
            let own;
            (own, rest) = rest.split_at_mut(floats.len());
            own.convert_from_f32_slice(floats);
        }
        recorder.upload_owned(buffer, bytemuck::cast_slice(&halves).to_vec());
    }
    Ok(buffer)
}

pub(super) fn surround(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    layer: Handle<Layer>,
    params: tidemark_layout::water::Surround,
    out: Handle<Image>,
) -> Result<(), RenderError> {
    let depths = layer_depths(recorder, layer, 0)?;
    let out = image_buffer(recorder, graph, out)?;
    let layer = layer_pixels(recorder, graph, layer)?;
    recorder.dispatch_pixels(
        params.region.size,
        Surround {
            params,
            layer,
            depths,
            out,
        },
    );
    if params.region.has_depth != 0 {
        recorder.dispatch_grid(UVec2::splat(COARSE_SIDE), SurroundCoarsely { params, out });
    }
    Ok(())
}
