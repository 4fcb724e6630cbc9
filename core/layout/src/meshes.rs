//! Triangle meshes. Positions are relative to an anchor near the camera, so that `f32` keeps their
//! precision.

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::materials::{EnvironmentLight, MAX_LIGHTS, PunctualLight};

shared! {
    constants {
        /// The standard 4× MSAA sample positions, relative to the pixel's centre.
        pub const SAMPLES_X: Vec4 = Vec4::new(-0.125, 0.375, -0.375, 0.125);
        /// See [`SAMPLES_X`].
        pub const SAMPLES_Y: Vec4 = Vec4::new(-0.375, -0.125, 0.125, 0.375);
        /// Widens a triangle's box to cover rounding, in pixels.
        pub const SAMPLE_SLACK: f32 = 0.025;
        /// The sRGB transfer function is linear up to this input.
        pub const SRGB_TOE_END: f32 = 0.003_130_8;
        /// Its slope there.
        pub const SRGB_TOE_SLOPE: f32 = 12.92;
        /// Above that it is `SRGB_SCALE * light^(1 / SRGB_GAMMA) - SRGB_OFFSET`.
        pub const SRGB_GAMMA: f32 = 2.4;
        /// See [`SRGB_GAMMA`].
        pub const SRGB_SCALE: f32 = 1.055;
        /// See [`SRGB_GAMMA`].
        pub const SRGB_OFFSET: f32 = 0.055;
        /// Words in a vertex: position, normal, two sets of texture coordinates, colour and tangent.
        pub const VERTEX_WORDS: u32 = 12;
        /// The shadow lookup's bias, along the normal and toward the sun, in texels.
        pub const SHADOW_BIAS: f32 = 1.5;
        /// The most cascades in a shadow map. At their largest, this many fill the binding that
        /// WebGPU promises.
        pub const MAX_CASCADES: u32 = 4;
        /// A cascade fades into the next over this last fraction of its depth.
        pub const CASCADE_BLEND: f32 = 0.1;
    }

    /// A mesh instance: its transform and its tint.
    pub struct Instance {
        /// The transform's x axis.
        pub x_axis: Vec3,
        /// Its index among the frame's meshes.
        pub mesh: u32,
        /// The transform's y axis.
        pub y_axis: Vec3,
        /// Multiplies its linear red.
        pub red: f32,
        /// The transform's z axis.
        pub z_axis: Vec3,
        /// Multiplies its linear green.
        pub green: f32,
        /// The transform's translation.
        pub origin: Vec3,
        /// Multiplies its linear blue.
        pub blue: f32,
    }

    /// An instance that survives a view's culling. Triangles are indexed from 0 across all of the
    /// view's draws.
    pub struct MeshDraw {
        /// Its index among the frame's instances.
        pub instance: u32,
        /// The index of its first triangle.
        pub first_triangle: u32,
    }

    /// The meshes as one camera sees them.
    pub struct MeshView {
        /// The camera's position.
        pub eye: Vec3,
        /// Nothing is drawn at this depth or less.
        pub near: f32,
        /// The view matrix's x row, applied to an offset from the eye.
        pub right: Vec3,
        /// The focal length.
        pub focal_px: f32,
        /// The view matrix's y row.
        pub down: Vec3,
        /// −1 if the view is mirrored, else 1.
        pub handedness: f32,
        /// The view matrix's z row, which gives depth.
        pub forward: Vec3,
        /// See `clip_normal`.
        pub clip_offset: f32,
        /// A point is kept where `dot(clip_normal, its view-space position) + clip_offset >= 0`.
        pub clip_normal: Vec3,
        /// The number of draws.
        pub draws: u32,
        /// The frame, in pixels.
        pub size: UVec2,
        /// Where the view axis meets the frame, in pixels.
        pub middle: Vec2,
        /// Makes the size a multiple of 16 bytes, as WGSL does.
        pub padding: Vec2,
        /// Multiplies [`SAMPLES_Y`]. OpenGL's rows run upward, so its pattern has −1.
        pub sample_sign: f32,
        /// 0 for a pinhole. An orthographic view maps (x, y, z) to (x, y, 1) / (1 - z / far), which
        /// keeps triangles flat and in order, and is then rasterised as a pinhole's. `near` and the
        /// clip plane are given after that map.
        pub far: f32,
    }

    /// One cascade of a shadow map.
    pub struct ShadowCascade {
        /// The position of the sun's camera for this cascade.
        pub eye: Vec3,
        /// The depth, in the view that is being shaded, at which the next cascade has taken over.
        pub far: f32,
    }

    /// All the light that falls on meshes, and how it is shown.
    pub struct Lighting {
        /// From the nearest to the farthest. They share their axes, their size and their focal
        /// length.
        pub cascades: [ShadowCascade; MAX_CASCADES as usize],
        /// The x axis of the sun's camera.
        pub shadow_right: Vec3,
        /// Texels along a cascade's side.
        pub shadow_side: u32,
        /// Its y axis.
        pub shadow_down: Vec3,
        /// Its focal length.
        pub shadow_focal_px: f32,
        /// Its z axis.
        pub shadow_forward: Vec3,
        /// The cascades in use: none without a shadow map.
        pub cascade_count: u32,
        /// The direction toward the sun.
        pub sun: Vec3,
        /// The punctual lights in use.
        pub light_count: u32,
        /// The radiance of a white surface that faces the sun.
        pub direct: Vec3,
        /// Multiplies radiance before it is tone-mapped.
        pub exposure: f32,
        /// The radiance of any white surface.
        pub ambient: Vec3,
        /// [`TONE_CLIP`](crate::materials::TONE_CLIP), or one of the constants after it.
        pub tone_mapping: u32,
        /// The punctual lights.
        pub lights: [PunctualLight; MAX_LIGHTS as usize],
        /// The image-based light.
        pub environment: EnvironmentLight,
    }

    /// A screen-space triangle, as plane equations in a pixel's offset (x, y, 1) from the frame's
    /// centre. Clipping is two more per-sample tests, so no triangle is ever split.
    pub struct Triangle {
        /// The x coefficients of its three edge functions and of the clip plane. All four functions
        /// are non-negative inside.
        pub edges_x: Vec4,
        /// Their y coefficients.
        pub edges_y: Vec4,
        /// Their constants.
        pub edges_1: Vec4,
        /// The plane equation of inverse depth.
        pub inverse_depth: Vec3,
        /// Its index in the view.
        pub number: u32,
    }
}
