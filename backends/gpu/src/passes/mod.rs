//! The dispatches of each pass.

pub(crate) mod sort;
mod splats;

use tidemark_core::graph::{FrameGraph, Handle, Layer, Pass};
use tidemark_core::{Readback, RenderError, Size};
use tidemark_shaders::launch::{Composite, DrawTestCard};

use crate::{BufferId, Recorder};

pub(crate) fn lower<'a>(recorder: &mut Recorder<'_, 'a>, graph: &'a FrameGraph) -> Result<(), RenderError> {
    let size = graph.size;
    let picture = recorder.buffer::<[u8; 4]>("picture", size.area())?;
    for pass in &graph.passes {
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        recorder.zone(pass.name());
        match *pass {
            Pass::TestCard(params) => recorder.dispatch_pixels(size.sides(), DrawTestCard { params, picture }),
            Pass::Splats(ref pass) => splats::lower(recorder, pass, size)?,
            Pass::Composite { layer, backdrop } => {
                let layer = layer_pixels(recorder, layer, size)?;
                recorder.dispatch_pixels(size.sides(), Composite { params: backdrop, layer, picture });
            }
        }
    }
    if graph.readback != Readback::Nothing {
        recorder.download::<[u8; 4]>(picture, size.area());
    }
    if let Some(layer) = graph.depth {
        let depths = layer_depths(recorder, layer, size.area())?;
        recorder.download::<f32>(depths, size.area());
    }
    Ok(())
}

fn layer_pixels(recorder: &mut Recorder<'_, '_>, layer: Handle<Layer>, size: Size) -> Result<BufferId, RenderError> {
    recorder.nth_buffer::<[u16; 4]>("layer", layer.index(), size.area())
}

fn layer_depths(recorder: &mut Recorder<'_, '_>, layer: Handle<Layer>, len: usize) -> Result<BufferId, RenderError> {
    recorder.nth_buffer::<f32>("layer depths", layer.index(), len)
}
