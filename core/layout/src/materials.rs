//! glTF's metallic-roughness materials, their texture maps, and the light that falls on them.

use glam::{UVec2, Vec2, Vec3, Vec4};

shared! {
    constants {
        /// A mesh's flag: back faces are not culled.
        pub const DOUBLE_SIDED: u32 = 1;
        /// A mesh's flag: its colour ignores lighting.
        pub const UNLIT: u32 = 2;
        /// A mesh's flag: it is Lambertian, with no specular term.
        pub const MATT: u32 = 4;
        /// A mesh's flag: pixels whose alpha is below a cutoff are discarded.
        pub const ALPHA_TESTED: u32 = 8;
        /// A mesh's flag: its alpha is its opacity.
        pub const ALPHA_BLENDED: u32 = 16;
        /// A mesh's flag: what is behind it shows, by its alpha or by transmission.
        pub const TRANSPARENT: u32 = 32;
        /// A mesh's flag: each pair of triangles stands for a line.
        pub const LINES: u32 = 64;
        /// A mesh's flag: each pair of triangles stands for a point.
        pub const POINTS: u32 = 128;
        /// A mesh's flag: it is drawn into shadow maps.
        pub const CASTS_SHADOW: u32 = 256;
        /// A blended surface is discarded below this alpha, so that it takes no layer there.
        pub const LEAST_ALPHA: f32 = 1.0 / 255.0;
        /// Lowers every cutoff, so that an alpha which equals it passes whatever the rounding.
        pub const CUTOFF_SLACK: f32 = 0.000_5;
        /// A blended surface casts a shadow from this alpha up.
        pub const SHADOW_ALPHA: f32 = 0.5;
        /// The most transparent surfaces in a sample. Farther ones are left out.
        pub const TRANSPARENT_LAYERS: u32 = 8;
        /// Scales the opaque inverse depth that they must pass, so that a coplanar decal shows.
        pub const DECAL_BIAS: f32 = 0.999_99;

        /// The map of base colour and alpha.
        pub const MAP_COLOUR: u32 = 0;
        /// The map with roughness in green, and metalness in blue.
        pub const MAP_METAL_ROUGH: u32 = 1;
        /// The tangent-space normal map.
        pub const MAP_NORMAL: u32 = 2;
        /// The map with ambient occlusion in red.
        pub const MAP_OCCLUSION: u32 = 3;
        /// The map of emitted colour.
        pub const MAP_EMISSION: u32 = 4;
        /// The map with transmission in red.
        pub const MAP_TRANSMISSION: u32 = 5;
        /// The map with the clear coat's weight in red.
        pub const MAP_CLEAR_COAT: u32 = 6;
        /// The map of a dielectric's specular colour.
        pub const MAP_SPECULAR_COLOUR: u32 = 7;
        /// The map of sheen colour.
        pub const MAP_SHEEN_COLOUR: u32 = 8;
        /// The number of kinds of map.
        pub const MAPS: u32 = 9;

        /// A sampler's flag: clamp to edge along u. Shifted left by one, along v.
        pub const CLAMP_U: u32 = 1;
        /// A sampler's flag: mirrored repeat along u. Shifted left by one, along v.
        pub const MIRROR_U: u32 = 4;
        /// A sampler's flag: a magnified texture is not interpolated.
        pub const NEAREST: u32 = 16;
        /// A sampler's flag: it takes two taps along the footprint.
        pub const ANISOTROPIC: u32 = 32;
        /// A sampler's flag: it reads the second set of texture coordinates.
        pub const SECOND_UV: u32 = 64;
        /// A sampler's flag: each byte is the square root of its channel.
        pub const SQUARE_ROOTS: u32 = 128;
        /// A sampler's flag: a colour is its bytes over 255, times 2 to the power of the fourth byte
        /// less 127.
        pub const SHARED_EXPONENT: u32 = 256;
        /// A sampler's flag: a minified texture is not interpolated within a mip level.
        pub const NEAREST_MINIFIED: u32 = 512;

        /// A smoother surface would have a highlight too small for a pixel to find.
        pub const MIN_ROUGHNESS: f32 = 0.0525;
        /// Specular antialiasing: roughness grows by this times the normal's change over a pixel.
        pub const CURVATURE_ROUGHNESS: f32 = 0.85;
        /// The reflectance of a clear coat at normal incidence.
        pub const COAT_REFLECTANCE: f32 = 0.04;
        /// A layer's transmittance has no colour, so tinted glass scatters this part of its tint.
        pub const TINT_SCATTERING: f32 = 0.1;
        /// Layers are blended in display colour. For glass that is exact over this radiance.
        pub const TYPICAL_BACKDROP: f32 = 0.04;
        /// The same in display colour.
        pub const TYPICAL_BACKDROP_DISPLAY: f32 = 0.221;

        /// An environment's coarsest mip level has a roughness of 1. The level for a roughness r is
        /// this many times (1 − √r) finer.
        pub const ROUGHNESS_LEVELS: f32 = 6.0;
        /// The most punctual lights in a frame.
        pub const MAX_LIGHTS: u32 = 16;
        /// Radiance is clipped at 1.
        pub const TONE_CLIP: u32 = 0;
        /// Khronos PBR Neutral tone mapping.
        pub const TONE_NEUTRAL: u32 = 1;
        /// The ACES filmic curve, as Narkowicz fitted it.
        pub const TONE_ACES: u32 = 2;
        /// PBR Neutral subtracts this, the radiance that a dielectric's Fresnel term adds.
        pub const NEUTRAL_FRESNEL: f32 = 0.04;
        /// It compresses what is brighter than this.
        pub const NEUTRAL_KNEE: f32 = 0.76;
        /// It desaturates highlights at this rate.
        pub const NEUTRAL_DESATURATION: f32 = 0.15;
    }

    /// A material's numbers. Each is multiplied by its map, if there is one. Colours are linear.
    pub struct Factors {
        /// The base colour and alpha.
        pub colour: Vec4,
        /// The emitted radiance.
        pub emission: Vec3,
        /// 0 for a dielectric, and 1 for a metal.
        pub metallic: f32,
        /// A dielectric's reflectance at normal incidence, before `specular` scales it.
        pub specular_colour: Vec3,
        /// Scales a dielectric's specular reflection.
        pub specular: f32,
        /// The colour of the sheen. Black is none.
        pub sheen_colour: Vec3,
        /// Its perceptual roughness.
        pub sheen_roughness: f32,
        /// The perceptual roughness.
        pub roughness: f32,
        /// Scales the x and y of the normal map.
        pub normal_scale: f32,
        /// How far the occlusion map applies.
        pub occlusion_strength: f32,
        /// The alpha below which a masked surface is discarded.
        pub alpha_cutoff: f32,
        /// The fraction of the light that enters a dielectric which passes through it.
        pub transmission: f32,
        /// The weight of the clear coat.
        pub clear_coat: f32,
        /// Its perceptual roughness.
        pub clear_coat_roughness: f32,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: u32,
    }

    /// How a map is read. Mip levels follow one another from the finest, and each repeats its first
    /// column and row after its last, so that a bilinear tap never wraps.
    pub struct MapSampler {
        /// The map's u is the dot product of this and a vertex's (u, v, 1).
        pub u_row: Vec3,
        /// [`CLAMP_U`] and the other flags of a sampler.
        pub flags: u32,
        /// See `u_row`.
        pub v_row: Vec3,
        /// The index of its first texel in a GPU's buffer.
        pub first_texel: u32,
        /// The size of its finest mip level.
        pub size: UVec2,
        /// The mip levels in use. 0 stands for no map.
        pub levels: u32,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: u32,
    }

    /// A point, spot or directional light, as in `KHR_lights_punctual`. It casts no shadow.
    pub struct PunctualLight {
        /// Its position, relative to the anchor.
        pub position: Vec3,
        /// One over its range: 0 if that is unlimited, and −1 for a directional light.
        pub inverse_range: f32,
        /// The radiance of a white surface that faces it from a distance of 1.
        pub radiance: Vec3,
        /// The cone's falloff is `saturate(cosine * cone_scale + cone_offset)²`.
        pub cone_scale: f32,
        /// The unit vector along which it shines.
        pub direction: Vec3,
        /// See `cone_scale`. Without a cone, the scale is 0 and this is 1.
        pub cone_offset: f32,
    }

    /// Image-based light, from the frame graph's environment.
    pub struct EnvironmentLight {
        /// The radiance of a white surface with the normal (x, y, z), in the picture's frame, as
        /// the coefficients of 1, x, y, z, xy, yz, zx, x² − z² and y².
        pub irradiance: [Vec4; 9],
        /// Turns a direction's (x, z) into the picture's frame, as a complex factor.
        pub turn: Vec2,
        /// Multiplies all of its light. 0 is no environment.
        pub gain: f32,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: u32,
    }

    /// The environment, as a camera sees it behind everything.
    pub struct Panorama {
        /// Its radiance.
        pub map: MapSampler,
        /// Its turn and its gain.
        pub light: EnvironmentLight,
        /// The direction through the centre of the first pixel.
        pub first_ray: Vec3,
        /// The mip level that is shown.
        pub level: f32,
        /// What each column adds to that direction.
        pub per_column: Vec3,
        /// Multiplies radiance before it is tone-mapped.
        pub exposure: f32,
        /// What each row adds.
        pub per_row: Vec3,
        /// [`TONE_CLIP`], or one of the constants after it.
        pub tone_mapping: u32,
        /// The frame, in pixels.
        pub size: UVec2,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: UVec2,
    }

    /// Least-squares fits of directional albedos, to 0.02 RMS. Each is a polynomial: the element
    /// `[i][j]` is the coefficient of (1 − N·V)²ⁱ × roughnessʲ.
    pub struct AlbedoFits {
        /// Of single-scattering GGX with a Fresnel term of 1.
        pub specular: [Vec4; 4],
        /// The part of that which Schlick's (1 − V·H)⁵ weights.
        pub grazing: [Vec4; 4],
        /// Of the Charlie sheen lobe.
        pub sheen: [Vec4; 4],
    }
}

/// The fits that both backends use.
pub const ALBEDO_FITS: AlbedoFits = AlbedoFits {
    specular: [
        Vec4::new(0.9453, 0.6957, -1.8595, 0.5135),
        Vec4::new(0.0346, 0.0063, -2.45, 3.2784),
        Vec4::new(0.5389, -6.1499, 16.485, -11.9478),
        Vec4::new(-0.5343, 4.8168, -10.5967, 7.1742),
    ],
    grazing: [
        Vec4::new(0.0018, 0.0032, -0.0187, 0.0144),
        Vec4::new(-0.0872, -0.1777, 1.1617, -0.9189),
        Vec4::new(0.5455, 3.8497, -12.2245, 8.0049),
        Vec4::new(0.7914, -7.4355, 15.0904, -8.555),
    ],
    sheen: [
        Vec4::new(0.007, -0.1778, 0.7177, -0.3878),
        Vec4::new(0.0691, -0.0148, 4.9322, -4.4405),
        Vec4::new(-2.7992, 23.5962, -52.4276, 31.3882),
        Vec4::new(4.3187, -25.251, 47.2645, -26.1633),
    ],
};
