//! The dispatches of each pass.

mod bins;
mod host;
mod lens;
mod meshes;
mod present;
mod resources;
pub(crate) mod sort;
mod splats;
mod water;

pub(crate) use host::lower_for_host;
use resources::{
    HalfTexel, colour_buffer, image_buffer, layer_depths, layer_pixels, radiance_depths,
    texture_buffer,
};
use tidemark_graph::{Depth, FrameGraph, Pass, Readback, RenderError};
use tidemark_shaders::launch::{
    BlurImage, Composite, CompositeColour, DownsampleImage, DrawSwatch, DrawTestCard, MaskRadiance,
};

use crate::{BufferId, Recorder};

pub(crate) fn lower<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &'a FrameGraph,
) -> Result<(), RenderError> {
    let area = graph.size.area();
    let picture = recorder.buffer::<[u8; 4]>("picture", area)?;
    for pass in &graph.passes {
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        recorder.zone(pass.name());
        lower_pass(recorder, graph, pass, picture)?;
    }
    if graph.readback != Readback::Nothing {
        recorder.download::<[u8; 4]>(picture, area);
    }
    if graph.has_float_colour() {
        let colour = colour_buffer(recorder, graph)?;
        recorder.download::<[u16; 4]>(colour, area);
    }
    let len = graph.readback.depths().count() * area;
    let depths = match graph.depth {
        Some(Depth::Layer(layer)) => layer_depths(recorder, layer, len)?,
        Some(Depth::Radiance(_)) => radiance_depths(recorder, len)?,
        None => return Ok(()),
    };
    recorder.download::<f32>(depths, len);
    Ok(())
}

fn lower_pass<'a>(
    recorder: &mut Recorder<'_, 'a>,
    graph: &'a FrameGraph,
    pass: &'a Pass,
    picture: BufferId,
) -> Result<(), RenderError> {
    let mut images = |source, out| {
        Ok([
            image_buffer(recorder, graph, source)?,
            image_buffer(recorder, graph, out)?,
        ])
    };
    match *pass {
        Pass::TestCard(params) => {
            recorder.dispatch_pixels(params.size, DrawTestCard { params, picture })
        }
        Pass::Splats(ref pass) => splats::lower(recorder, graph, pass)?,
        Pass::Shadows { ref cascades, map } => meshes::shadows(recorder, graph, cascades, map)?,
        Pass::Meshes(ref pass) => meshes::lower(recorder, graph, pass)?,
        Pass::Surround { layer, params, out } => {
            water::surround(recorder, graph, layer, params, out)?
        }
        Pass::Mask {
            source,
            layer,
            params,
            out,
        } => {
            let [source, out] = images(source, out)?;
            let layer_depths = layer_depths(recorder, layer, 0)?;
            let depths = radiance_depths(recorder, 0)?;
            let layer = layer_pixels(recorder, graph, layer)?;
            recorder.dispatch_pixels(
                params.size,
                MaskRadiance {
                    params,
                    source,
                    layer,
                    layer_depths,
                    out,
                    depths,
                },
            );
        }
        Pass::Panorama {
            layer,
            ref environment,
            params,
        } => {
            let bitmap = &environment.bitmap;
            let launch = tidemark_shaders::launch::DrawPanorama {
                params,
                texels: recorder.cached(
                    "panorama",
                    [0, 0],
                    bitmap.generation(),
                    bitmap.texels(),
                )?,
                layer: layer_pixels(recorder, graph, layer)?,
            };
            recorder.dispatch_pixels(params.size, launch);
        }
        Pass::Composite { layer, backdrop } => {
            let layer = layer_pixels(recorder, graph, layer)?;
            recorder.dispatch_pixels(
                graph.size.sides(),
                Composite {
                    params: backdrop,
                    layer,
                    picture,
                },
            );
            if graph.has_float_colour() {
                let launch = CompositeColour {
                    params: backdrop,
                    layer,
                    colours: colour_buffer(recorder, graph)?,
                };
                recorder.dispatch_pixels(graph.size.sides(), launch);
            }
        }
        Pass::Ocean {
            ref modes,
            time,
            surface,
        } => water::ocean(recorder, graph, modes, time, surface)?,
        Pass::Caustics {
            surface,
            focus,
            caustics,
        } => water::caustics(recorder, graph, surface, focus, caustics)?,
        Pass::Radiance(ref pass) => water::radiance(recorder, graph, pass)?,
        Pass::Downsample {
            source,
            params,
            out,
            ..
        } => {
            let [source, out] = images(source, out)?;
            recorder.dispatch_pixels(
                params.size,
                DownsampleImage {
                    params,
                    source,
                    out,
                },
            );
        }
        Pass::Blur {
            source,
            params,
            out,
        } => {
            let [source, out] = images(source, out)?;
            recorder.dispatch_pixels(
                params.size,
                BlurImage {
                    params,
                    source,
                    out,
                },
            );
        }
        Pass::Glare {
            source,
            ref spectrum,
            out,
        } => {
            let images = images(source, out)?;
            lens::glare(recorder, images, spectrum)?;
        }
        Pass::Grade(ref pass) => lens::grade(recorder, graph, pass, picture)?,
        Pass::Swatch { texture, params } => {
            let texels = texture_buffer::<HalfTexel>(recorder, graph, texture)?;
            recorder.dispatch_pixels(
                params.size,
                DrawSwatch {
                    params,
                    texels,
                    picture,
                },
            );
        }
        Pass::Present { params, ref label } => present::lower(recorder, params, label, picture)?,
    }
    Ok(())
}
