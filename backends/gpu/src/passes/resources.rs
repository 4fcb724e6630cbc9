//! The buffer behind each kind of handle.

use tidemark_graph::{FrameGraph, Handle, Image, Layer, OpaqueTarget, Pass, RenderError, Texture};
use tidemark_layout::dispatch::WITH_TRANSPARENT;
use tidemark_layout::materials::TRANSPARENT;
use tidemark_layout::meshes::MeshDraw;
use tidemark_layout::texture::texels;

use crate::{BufferId, Recorder};

pub(super) type HalfTexel = [half::f16; 4];

type Found = Result<BufferId, RenderError>;

pub(super) fn layer_pixels(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    layer: Handle<Layer>,
) -> Found {
    recorder.nth_buffer::<[u16; 4]>("layer", layer.index(), graph.layers[layer.index()].area())
}

/// The picture's colour and alpha in 16 bits, from which the host makes floats.
pub(super) fn colour_buffer(recorder: &mut Recorder<'_, '_>, graph: &FrameGraph) -> Found {
    recorder.buffer::<[u16; 4]>("colour", graph.size.area())
}

/// Its transparent surfaces follow, if the frame has any.
pub(super) fn opaque_buffer(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    opaque: Handle<OpaqueTarget>,
) -> Found {
    let len = mesh_planes(graph, opaque) as usize * graph.opaque_targets[opaque.index()].area();
    recorder.nth_buffer::<[u32; 2]>("opaque target", opaque.index(), len)
}

/// [`WITH_TRANSPARENT`] if the pass that writes a target draws any such mesh, and else 1.
pub(super) fn mesh_planes(graph: &FrameGraph, opaque: Handle<OpaqueTarget>) -> u32 {
    let is_transparent = |draw: &MeshDraw| {
        let mesh = graph.instances[draw.instance as usize].mesh;
        graph.meshes[mesh as usize].flags() & TRANSPARENT != 0
    };
    let has_any = graph.passes.iter().any(|pass| match pass {
        Pass::Meshes(pass) => {
            pass.opaque.index() == opaque.index() && pass.seen.draws.iter().any(is_transparent)
        }
        _ => false,
    });
    if has_any { WITH_TRANSPARENT } else { 1 }
}

pub(super) fn layer_depths(
    recorder: &mut Recorder<'_, '_>,
    layer: Handle<Layer>,
    len: usize,
) -> Found {
    recorder.nth_buffer::<f32>("layer depths", layer.index(), len)
}

pub(super) fn radiance_depths(recorder: &mut Recorder<'_, '_>, len: usize) -> Found {
    recorder.buffer::<f32>("water depths", len)
}

/// `T` is the texel type: `f32` channels for the ocean, and `f16` for the caustics.
pub(super) fn texture_buffer<T>(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    texture: Handle<Texture>,
) -> Found {
    recorder.nth_buffer::<T>(
        "texture",
        texture.index(),
        texels(graph.textures[texture.index()]),
    )
}

pub(super) fn image_buffer(
    recorder: &mut Recorder<'_, '_>,
    graph: &FrameGraph,
    image: Handle<Image>,
) -> Found {
    recorder.nth_buffer::<[u16; 4]>(
        "image",
        image.index(),
        graph.images[image.index()].element_product() as usize,
    )
}
