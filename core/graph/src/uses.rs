//! What each pass reads and writes. This one declaration checks a graph, names its resources, and
//! is what is exported.

use glam::UVec2;
use smallvec::{SmallVec, smallvec};

use crate::{Depth, FrameGraph, Handle, Image, Layer, OpaqueTarget, Pass, ShadowMap, Texture};

/// Anything that a pass reads or writes. An index is that of a [`Handle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Something that the world holds, and no pass writes.
    Input(&'static str),
    /// A [`Layer`].
    Layer(usize),
    /// An [`OpaqueTarget`].
    OpaqueTarget(usize),
    /// A [`ShadowMap`].
    ShadowMap(usize),
    /// A [`Texture`].
    Texture(usize),
    /// An [`Image`].
    Image(usize),
    /// The frame's pixels.
    Picture,
    /// A window's pixels.
    Screen,
}

macro_rules! from_handles {
    ($($kind:ident),*) => {$(
        impl From<Handle<$kind>> for Resource {
            fn from(handle: Handle<$kind>) -> Self {
                Self::$kind(handle.index())
            }
        }
    )*};
}
from_handles!(Layer, OpaqueTarget, ShadowMap, Texture, Image);

/// The resources of one pass.
#[derive(Clone, Debug)]
pub struct Uses {
    /// What it reads.
    pub reads: SmallVec<[Resource; 8]>,
    /// What it writes.
    pub writes: Resource,
    /// The name of what it writes.
    pub output: &'static str,
}

impl Uses {
    fn writing(writes: impl Into<Resource>, output: &'static str) -> Self {
        Self {
            reads: smallvec![],
            writes: writes.into(),
            output,
        }
    }

    fn read(self, resource: impl Into<Resource>) -> Self {
        self.read_if(Some(resource))
    }

    fn read_if(mut self, resource: Option<impl Into<Resource>>) -> Self {
        self.reads.extend(resource.map(Into::into));
        self
    }
}

impl Pass {
    /// What it reads and writes.
    pub fn uses(&self) -> Uses {
        use Resource::Input;
        let picture = Uses::writing(Resource::Picture, "picture");
        match self {
            Self::TestCard(_) => picture,
            Self::Shadows { map, .. } => Uses::writing(*map, "shadow map").read(Input("meshes")),
            Self::Meshes(pass) => Uses::writing(pass.opaque, pass.purpose.names().opaque_target)
                .read(Input("meshes"))
                .read_if(pass.shadows),
            Self::Splats(pass) => Uses::writing(pass.layer, pass.purpose.names().layer)
                .read_if((!pass.scans.is_empty()).then_some(Input("scans")))
                .read_if(pass.opaque),
            Self::Panorama { layer, .. } => Uses::writing(*layer, "layer and surroundings")
                .read(*layer)
                .read(Input("environment")),
            Self::Composite { layer, .. } => picture.read(*layer),
            Self::Ocean { surface, .. } => {
                Uses::writing(*surface, "ocean surface").read(Input("wave spectrum"))
            }
            Self::Caustics {
                surface, caustics, ..
            } => Uses::writing(*caustics, "caustics").read(*surface),
            Self::Surround { layer, out, .. } => Uses::writing(*out, "surroundings").read(*layer),
            Self::Mask {
                source, layer, out, ..
            } => Uses::writing(*out, "masked radiance")
                .read(*source)
                .read(*layer),
            Self::Radiance(pass) => Uses::writing(pass.radiance, "radiance")
                .read(pass.surface)
                .read(pass.caustics)
                .read(Input("bed"))
                .read(Input("noise"))
                .read_if(pass.ripples[0].as_ref().map(|_| Input("ripples")))
                .read_if(pass.sky.as_ref().map(|_| Input("sky")))
                .read_if(pass.surroundings)
                .read_if(pass.layer),
            Self::Downsample { source, out, .. } => {
                Uses::writing(*out, "downsampled light").read(*source)
            }
            Self::Blur { source, out, .. } => Uses::writing(*out, "blurred light").read(*source),
            Self::Glare { source, out, .. } => Uses::writing(*out, "glare")
                .read(*source)
                .read(Input("lens spectrum")),
            Self::Grade(pass) => picture
                .read(pass.radiance)
                .read(pass.bloom)
                .read(pass.veil)
                .read(pass.glare)
                .read_if(pass.layer),
            Self::Swatch { texture, .. } => picture.read(*texture),
            Self::Present { .. } => Uses::writing(Resource::Screen, "screen")
                .read(Resource::Picture)
                .read(Input("label")),
        }
    }
}

/// What is wrong with a frame graph. Passes are numbered from 1, as they are exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphError {
    /// A pass reads what no earlier one wrote.
    #[error("pass {0} reads {1:?}, which no earlier pass writes")]
    ReadBeforeWrite(usize, Resource),
    /// A pass has a handle from another graph.
    #[error("pass {0} writes {1:?}, which the graph has not declared")]
    Undeclared(usize, Resource),
    /// No pass writes one of the frame's results.
    #[error("no pass writes {0:?}")]
    NoResult(Resource),
}

impl FrameGraph {
    /// Checks that all that is read has been written, and that the frame has its results. An engine
    /// checks every frame in a debug build.
    pub fn check(&self) -> Result<(), GraphError> {
        let is_written = |passes: &[Pass], resource| {
            matches!(resource, Resource::Input(_))
                || passes.iter().any(|pass| pass.uses().writes == resource)
        };
        for (index, pass) in self.passes.iter().enumerate() {
            let Uses { reads, writes, .. } = pass.uses();
            if let Some(&read) = reads
                .iter()
                .find(|&&read| !is_written(&self.passes[..index], read))
            {
                return Err(GraphError::ReadBeforeWrite(index + 1, read));
            }
            if self.size_of(writes).is_none() {
                return Err(GraphError::Undeclared(index + 1, writes));
            }
        }
        let depth = self.depth.map(|depth| match depth {
            Depth::Layer(layer) => layer.into(),
            Depth::Radiance(image) => image.into(),
        });
        let mut results = depth.into_iter().chain([Resource::Picture]);
        results
            .find(|&result| !is_written(&self.passes, result))
            .map(GraphError::NoResult)
            .map_or(Ok(()), Err)
    }

    /// A resource's width and height, if the graph has it and a pass can write it.
    pub fn size_of(&self, resource: Resource) -> Option<UVec2> {
        match resource {
            Resource::Input(_) => None,
            Resource::Layer(index) => Some(self.layers.get(index)?.sides()),
            Resource::OpaqueTarget(index) => Some(self.opaque_targets.get(index)?.sides()),
            Resource::ShadowMap(index) => Some(self.shadow_maps.get(index)?.sides()),
            Resource::Texture(index) => Some(UVec2::splat(1 << self.textures.get(index)?)),
            Resource::Image(index) => self.images.get(index).copied(),
            Resource::Picture => Some(self.size.sides()),
            Resource::Screen => self.passes.iter().find_map(|pass| match pass {
                Pass::Present { params, .. } => Some(params.size),
                _ => None,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DepthKinds, Purpose};

    #[test]
    fn a_graph_is_checked_by_what_its_passes_declare() {
        let mut graph = FrameGraph::default();
        let layer = graph.splats(
            Purpose::Camera,
            graph.size,
            Default::default(),
            None,
            DepthKinds::NONE,
        );
        assert_eq!(graph.check(), Err(GraphError::NoResult(Resource::Picture)));
        graph.composite(layer, None);
        assert_eq!(graph.check(), Ok(()));
        graph.passes.reverse();
        assert_eq!(
            graph.check(),
            Err(GraphError::ReadBeforeWrite(1, Resource::Layer(0)))
        );
        graph.passes.reverse();
        graph.layers.clear();
        assert_eq!(
            graph.check(),
            Err(GraphError::Undeclared(1, Resource::Layer(0)))
        );
    }
}
