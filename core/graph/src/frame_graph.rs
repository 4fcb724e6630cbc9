//! A frame as plain data: passes in order, each declaring what to compute and not how.

use glam::UVec2;
use tidemark_layout::lens::{Blur, Downsample};
use tidemark_layout::materials::Panorama;
use tidemark_layout::meshes::{Instance, Lighting};
use tidemark_layout::splats::Backdrop;
use tidemark_layout::water::{CausticsParams, Mode, OCEAN_LEVEL, OceanTime};

use crate::convolution::Spectrum;
use crate::handle::{Handle, Image, Layer, OpaqueTarget, ShadowMap, declare};
use crate::mesh::{Environment, Mesh};
use crate::pass::{Cascades, MeshDraws, MeshesPass, Pass, ScanDraw, SplatsPass};
use crate::{DepthKinds, Purpose, Readback, Screen, Size, Texture, Versioned};

/// Where a frame's depths are.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// In a layer.
    Layer(Handle<Layer>),
    /// Beside the water's radiance, masked or not. Only a mask gives it an expected depth.
    Radiance(Handle<Image>),
}

/// Everything that a backend needs to draw one frame.
#[derive(Clone, Debug, Default)]
pub struct FrameGraph {
    /// The size of the picture.
    pub size: Size,
    /// What the host wants back.
    pub readback: Readback,
    /// The work, in order.
    pub passes: Vec<Pass>,
    /// The frame's depths, if the host wants any and anything has them.
    pub depth: Option<Depth>,
    /// Every mesh that an instance names.
    pub meshes: Versioned<Vec<Versioned<Mesh>>>,
    /// Every instance that a draw names.
    pub instances: Versioned<Vec<Instance>>,
    /// The picture that lights them, where a pass gives it a gain.
    pub environment: Option<Environment>,
    /// The size of each layer.
    pub layers: Vec<Size>,
    /// The size of each opaque target.
    pub opaque_targets: Vec<Size>,
    /// The size of each shadow map's cascades.
    pub shadow_maps: Vec<Size>,
    /// The finest mip level of each texture.
    pub textures: Vec<u32>,
    /// The size of each image.
    pub images: Vec<UVec2>,
}

impl FrameGraph {
    /// Drops the passes and their resources, so that the world may change its arrays in place.
    pub fn clear(&mut self) {
        self.passes.clear();
        self.depth = None;
        [
            &mut self.layers,
            &mut self.opaque_targets,
            &mut self.shadow_maps,
        ]
        .into_iter()
        .for_each(Vec::clear);
        self.textures.clear();
        self.images.clear();
    }

    /// A new image, for a pass to write.
    pub fn image(&mut self, size: UVec2) -> Handle<Image> {
        declare(&mut self.images, size)
    }

    /// Adds a [`Pass::Shadows`].
    pub fn shadows(&mut self, size: Size, cascades: Cascades) -> Handle<ShadowMap> {
        let map = declare(&mut self.shadow_maps, size);
        self.passes.push(Pass::Shadows { cascades, map });
        map
    }

    /// Adds a [`Pass::Meshes`].
    pub fn opaque(
        &mut self,
        purpose: Purpose,
        size: Size,
        seen: MeshDraws,
        lighting: Lighting,
        shadows: Option<Handle<ShadowMap>>,
    ) -> Handle<OpaqueTarget> {
        let opaque = declare(&mut self.opaque_targets, size);
        self.passes.push(Pass::Meshes(MeshesPass {
            purpose,
            seen,
            lighting,
            shadows,
            opaque,
        }));
        opaque
    }

    /// Adds a [`Pass::Splats`].
    pub fn splats(
        &mut self,
        purpose: Purpose,
        size: Size,
        scans: Versioned<Vec<ScanDraw>>,
        opaque: Option<Handle<OpaqueTarget>>,
        depths: DepthKinds,
    ) -> Handle<Layer> {
        let layer = declare(&mut self.layers, size);
        self.passes.push(Pass::Splats(SplatsPass {
            purpose,
            scans,
            opaque,
            depths,
            layer,
        }));
        layer
    }

    /// Adds a [`Pass::Panorama`], after which the layer is to be composited over black. The
    /// parameters' map and size are filled in.
    pub fn panorama(&mut self, layer: Handle<Layer>, environment: &Environment, params: Panorama) {
        let environment = environment.map();
        let params = Panorama {
            map: environment.sampler(),
            size: self.size.sides(),
            ..params
        };
        self.passes.push(Pass::Panorama {
            layer,
            environment,
            params,
        });
    }

    /// Makes the picture by compositing `layer` over a display colour, or over nothing.
    pub fn composite(&mut self, layer: Handle<Layer>, colour: Option<glam::Vec3>) {
        let width = self.size.width();
        let height = self.size.height();
        let transparent = colour.is_none().into();
        self.passes.push(Pass::Composite {
            layer,
            backdrop: Backdrop {
                colour: colour.unwrap_or_default(),
                width,
                height,
                transparent,
            },
        });
    }

    /// Adds a [`Pass::Present`], once the picture is made.
    pub fn present(&mut self, screen: &Screen) {
        let is_transparent = matches!(self.passes.last(), Some(Pass::Composite { backdrop, .. }) if backdrop.transparent != 0);
        self.passes.push(Pass::Present {
            params: screen.params(self.size, is_transparent),
            label: screen.label.clone(),
        });
    }

    /// Whether it draws a screen.
    pub fn is_presented(&self) -> bool {
        matches!(self.passes.last(), Some(Pass::Present { .. }))
    }

    /// Whether a backend is to give float colour. Test cards and swatches are drawn only as bytes.
    pub fn has_float_colour(&self) -> bool {
        let is_drawn_in_floats =
            |pass: &Pass| matches!(pass, Pass::Composite { .. } | Pass::Grade(_));
        matches!(self.readback, Readback::Floats(_)) && self.passes.iter().any(is_drawn_in_floats)
    }

    /// Adds a [`Pass::Ocean`].
    pub fn ocean(&mut self, modes: Versioned<Vec<Mode>>, time: OceanTime) -> Handle<Texture> {
        let surface = declare(&mut self.textures, OCEAN_LEVEL);
        self.passes.push(Pass::Ocean {
            modes,
            time,
            surface,
        });
        surface
    }

    /// Adds a [`Pass::Caustics`].
    pub fn caustics(&mut self, surface: Handle<Texture>, focus: CausticsParams) -> Handle<Texture> {
        let caustics = declare(&mut self.textures, focus.level);
        self.passes.push(Pass::Caustics {
            surface,
            focus,
            caustics,
        });
        caustics
    }

    /// Adds a [`Pass::Downsample`].
    pub fn downsample(
        &mut self,
        effect: &'static str,
        source: Handle<Image>,
        params: Downsample,
    ) -> Handle<Image> {
        let out = self.image(params.size);
        self.passes.push(Pass::Downsample {
            effect,
            source,
            params,
            out,
        });
        out
    }

    /// Adds a [`Pass::Blur`].
    pub fn blur(&mut self, source: Handle<Image>, params: Blur) -> Handle<Image> {
        let out = self.image(params.size);
        self.passes.push(Pass::Blur {
            source,
            params,
            out,
        });
        out
    }

    /// Adds a [`Pass::Glare`].
    pub fn glare(&mut self, source: Handle<Image>, spectrum: Versioned<Spectrum>) -> Handle<Image> {
        let out = self.image(spectrum.shape.size);
        self.passes.push(Pass::Glare {
            source,
            spectrum,
            out,
        });
        out
    }
}
