//! Drawing into a host's own images, which a GPU copies to and from buffers.

use glam::{UVec2, Vec3};

shared! {
    constants {
        /// Four display-encoded bytes, red first.
        pub const HOST_RGBA8: u32 = 0;
        /// The same, blue first.
        pub const HOST_BGRA8: u32 = 1;
        /// Four linear half floats.
        pub const HOST_RGBA16F: u32 = 2;
        /// Stands for a depth that nothing has.
        pub const NO_DEPTH: f32 = 3e38;
    }

    /// The host's images, and what the frame has to give them.
    pub struct HostFrame {
        /// The background's display colour.
        pub backdrop: Vec3,
        /// 1 if there is none, so that the host's image shows.
        pub is_transparent: u32,
        /// The frame, in pixels.
        pub size: UVec2,
        /// Words from one row of colour to the next.
        pub colour_stride: u32,
        /// The same for depth.
        pub depth_stride: u32,
        /// [`HOST_RGBA8`], or one of the two constants after it.
        pub format: u32,
        /// 1 if the host gives its depth.
        pub reads_depth: u32,
        /// 1 if it takes ours.
        pub writes_depth: u32,
        /// 1 if a depth is a 24-bit fraction, and not a float.
        pub is_unorm24: u32,
        /// The host stores `depth_bias + depth_scale * x`.
        pub depth_scale: f32,
        /// See `depth_scale`.
        pub depth_bias: f32,
        /// 1 if x is the inverse of the view depth, and 0 if it is that depth.
        pub is_inverse: u32,
        /// What the host stores where it has drawn nothing. It stores nothing beyond it.
        pub empty_depth: f32,
        /// The planes of the camera's opaque target that meshes have filled.
        pub mesh_planes: u32,
        /// 1 if the camera has a layer.
        pub has_layer: u32,
        /// 1 if the frame has depths.
        pub has_depths: u32,
        /// Multiplies the water's radiance. Negative if there is no water.
        pub water_exposure: f32,
    }
}
