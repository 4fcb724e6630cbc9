//! How a mesh's surface looks.

use glam::{Affine2, Vec3, Vec4};
use tidemark_layout::materials::*;

use super::bitmap::{Bitmap, Encoding};
use crate::Versioned;

/// A texture's addressing mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// Repeat.
    #[default]
    Repeat,
    /// Clamp to edge.
    Clamp,
    /// Mirrored repeat.
    Mirror,
}

/// How a texture is filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Magnified texels have hard edges.
    Nearest,
    /// Bilinear within a mip level, and linear between two.
    #[default]
    Trilinear,
    /// The same with two taps, which keeps a slanted surface sharper.
    Anisotropic,
}

/// A texture, and how it lies on a mesh.
#[derive(Clone, Debug)]
pub struct Map {
    /// The texels, which maps may share.
    pub bitmap: Versioned<Bitmap>,
    /// Whether it reads [`Vertex::second_uv`](super::Vertex::second_uv).
    pub uses_second_uv: bool,
    /// Applied to the texture coordinates.
    pub transform: Affine2,
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// Its filter.
    pub filter: Filter,
    /// Whether it takes the nearest texel of a mip level where it is minified.
    pub is_nearest_minified: bool,
    /// Without them, only the finest level is read.
    pub uses_mips: bool,
}

impl Map {
    /// It repeats over the first texture coordinates, with trilinear filtering.
    pub fn new(bitmap: Versioned<Bitmap>) -> Self {
        Self {
            bitmap,
            uses_second_uv: false,
            transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            filter: Filter::Trilinear,
            is_nearest_minified: false,
            uses_mips: true,
        }
    }

    /// The map, as kernels read it.
    #[inline]
    pub fn sampler(&self) -> MapSampler {
        let wrap = |wrap| match wrap {
            Wrap::Repeat => 0,
            Wrap::Clamp => CLAMP_U,
            Wrap::Mirror => MIRROR_U,
        };
        let filter = match self.filter {
            Filter::Nearest => NEAREST,
            Filter::Trilinear => 0,
            Filter::Anisotropic => ANISOTROPIC,
        };
        let filter = filter | flag(self.is_nearest_minified, NEAREST_MINIFIED);
        let encoding = match self.bitmap.encoding() {
            Encoding::Linear => 0,
            Encoding::SquareRoots => SQUARE_ROOTS,
            Encoding::SharedExponent => SHARED_EXPONENT,
        };
        let uv_set = flag(self.uses_second_uv, SECOND_UV);
        let rows = glam::Mat3::from(self.transform).transpose();
        let levels = self.bitmap.levels().len() as u32;
        MapSampler {
            u_row: rows.x_axis,
            v_row: rows.y_axis,
            flags: wrap(self.wrap[0]) | wrap(self.wrap[1]) << 1 | filter | encoding | uv_set,
            size: self.bitmap.size(),
            levels: if self.uses_mips { levels } else { 1 },
            ..MapSampler::default()
        }
    }
}

/// A material's model of reflection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shading {
    /// The base colour, whatever the light.
    Unlit,
    /// Lambertian.
    #[default]
    Matt,
    /// glTF's metallic-roughness model.
    Physical,
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AlphaMode {
    /// It is ignored.
    #[default]
    Opaque,
    /// The surface is cut away where it is below [`Factors::alpha_cutoff`].
    Mask,
    /// It is the surface's opacity.
    Blend,
}

/// How a mesh's surface looks. The default is matt and white, with glTF's defaults for what only
/// [`Shading::Physical`] reads.
#[derive(Clone, Debug)]
pub struct Material {
    /// Its numbers.
    pub factors: Factors,
    /// Indexed by [`MAP_COLOUR`] and the constants after it.
    pub maps: [Option<Map>; MAPS as usize],
    /// Its model of reflection.
    pub shading: Shading,
    /// What its alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn. Front faces wind anticlockwise.
    pub double_sided: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            factors: Factors {
                colour: Vec4::ONE,
                metallic: 1.0,
                roughness: 1.0,
                specular_colour: Vec3::splat(0.04),
                specular: 1.0,
                normal_scale: 1.0,
                occlusion_strength: 1.0,
                alpha_cutoff: 0.5,
                ..Factors::default()
            },
            maps: Default::default(),
            shading: Shading::Matt,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
        }
    }
}

impl Material {
    /// The material's flags, as kernels read them.
    #[inline]
    pub(super) fn flags(&self) -> u32 {
        let shading = match self.shading {
            Shading::Unlit => UNLIT,
            Shading::Matt => MATT,
            Shading::Physical => 0,
        };
        let alpha = match self.alpha_mode {
            AlphaMode::Opaque => 0,
            AlphaMode::Mask => ALPHA_TESTED,
            AlphaMode::Blend => ALPHA_TESTED | ALPHA_BLENDED | TRANSPARENT,
        };
        let transmission = match self.shading {
            Shading::Physical => self.factors.transmission,
            _ => 0.0,
        };
        let is_clear =
            transmission >= SHADOW_ALPHA && self.maps[MAP_TRANSMISSION as usize].is_none();
        shading
            | alpha
            | flag(transmission > 0.0, TRANSPARENT)
            | flag(!is_clear, CASTS_SHADOW)
            | flag(self.double_sided, DOUBLE_SIDED)
    }
}

fn flag(is_set: bool, flag: u32) -> u32 {
    if is_set { flag } else { 0 }
}
